//! Rotation, invariant code and counters.

use super::assert_runs;

/// `for i in 0..n { body }`, after `setup`.
fn counted(setup: &str, body: &str, finish: &str) -> String {
    format!(
        "@main(n: int, k: int) {{ i: int = const 0; one: int = const 1; {setup}
         .test: more: bool = lt i n; br more .body .end;
         .body: {body} i: int = add i one; jmp .test;
         .end: {finish} }}"
    )
}

#[test]
fn a_rotated_loop_has_no_jump() {
    assert_runs("rotate", &counted("", "print i;", ""), "5 0", "jmp", [5, 0]);
}

#[test]
fn invariant_code_runs_once_and_not_at_all_if_the_loop_does_not() {
    let text = counted("", "x: int = mul k k; print x;", "");
    assert_runs("rotate licm", &text, "5 3", "mul", [5, 1]);
    assert_runs("rotate licm", &text, "0 3", "mul", [0, 0]);
}

#[test]
fn a_division_leaves_a_loop_only_if_no_output_comes_before_it() {
    assert_runs("", &counted("", "q: int = div n k; print q;", ""), "5 2", "div", [5, 1]);
    assert_runs("", &counted("", "print i; q: int = div n k; print q;", ""), "5 0", "print", [1, 1]);
}

#[test]
fn a_load_leaves_a_loop_only_if_the_loop_cannot_change_its_cell() {
    let setup = "p: ptr<int> = alloc n; q: ptr<int> = alloc n; cell: ptr<int> = ptradd p k; store cell n;";
    let text =
        |stored: &str| counted(setup, &format!("x: int = load p; store {stored} i; print x;"), "free p; free q;");
    assert_runs("rotate copy-prop licm", &text("q"), "5 0", "load", [5, 1]);
    assert_runs("rotate copy-prop licm", &text("cell"), "5 0", "load", [5, 5]);
}

#[test]
fn what_may_be_undefined_or_ill_typed_is_not_read_early() {
    let maybe = "big: bool = gt k one; br big .set .go; .set: late: int = add k k; .go:";
    let body = "stop: bool = ge i k; br stop .end .on; .on: x: int = mul late late; print x;";
    assert_runs("", &counted(maybe, body, "print i;"), "5 0", "print", [1, 1]);
    assert_runs("", &counted("late: any = lt k one;", body, "print i late;"), "5 0", "print", [1, 1]);
}

#[test]
fn equal_counters_become_one() {
    let text = counted("j: int = const 0;", "print j; j: int = add j one;", "");
    assert_runs("gvn induction gvn dce", &text, "5 0", "add", [10, 5]);
}

#[test]
fn a_linear_function_of_a_counter_is_stepped() {
    let text = counted("", "x: int = mul i k; y: int = sub n x; print y;", "");
    assert_runs("", &text, "5 -3", "mul", [5, 0]);
}

#[test]
fn an_address_is_stepped_downward_too() {
    let body = "j: int = sub k i; q: ptr<int> = ptradd p j; store q i;";
    let text = counted("p: ptr<int> = alloc n;", body, "x: int = load p; print x; free p;");
    assert_runs("", &text, "9 8", "sub", [9, 0]);
}
