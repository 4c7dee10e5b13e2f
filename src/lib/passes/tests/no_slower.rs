//! Programs with nothing to spare, where a rewrite that looks like a gain would cost a copy on every trip.

use crate::Program;

use super::{optimized, trace};

#[track_caller]
fn assert_no_slower(text: &str, args: &str) {
    let result = optimized("", text);
    let [old, new] = [&Program::from_text(text).unwrap(), &result].map(|program| trace(program, args));
    assert_eq!((old.0, old.1), (new.0, new.1), "{result}");
    assert!(new.2.len() <= old.2.len(), "{} instructions became {}:\n{result}", old.2.len(), new.2.len());
}

#[test]
fn the_last_step_of_a_loop_is_not_undone_by_keeping_the_old_value() {
    for (step, after) in [
        ("", "j: int = sub i one; print j;"),
        ("b: bool = not b;", "c: bool = not b; print c;"),
        ("b: bool = not b;", "br b .yes .no; .yes: print n; .no:"),
        ("store p i;", "j: int = load p; print j;"),
    ] {
        let text = format!(
            "@main(n: int, b: bool) {{ one: int = const 1; i: int = const 0; p: ptr<int> = alloc one;
             .top: {step} i: int = add i one; more: bool = lt i n; br more .top .end; .end: {after} free p; }}"
        );
        assert_no_slower(&text, "100 true");
    }
}

#[test]
fn a_call_stays_if_inlining_would_have_to_copy_its_arguments() {
    let text = "@main(n: int, a: int, b: int, c: int) { one: int = const 1;
        .top: call @g n a b c; n: int = sub n one; done: bool = lt n one; br done .end .top; .end: }
        @g(n: int, a: int, b: int, c: int) { small: bool = lt n a; br small .grow .show;
        .grow: a: int = add a n; b: int = add b n; c: int = add c n; .show: print a b c; }";
    assert_no_slower(text, "100 5 6 7");
}
