//! No pass may believe an annotation that a run does not check.

use super::assert_runs;

#[test]
fn pointers_of_two_types_differ_only_in_a_well_typed_program() {
    let text = |ty: &str, second: &str| {
        format!(
            "@main {{ one: int = const 1; p: ptr<{ty}> = alloc one; q: ptr<float> = alloc one; call @f p {second};
               free p; free q; }}
             @f(a: ptr<int>, b: ptr<float>) {{ x: int = const 1; y: float = const 2.5; store a x; store b y;
               v: int = load a; print v; }}"
        )
    };
    assert_runs("loads", &text("int", "q"), "", "load", [1, 0]);
    assert_runs("loads", &text("any", "p"), "", "load", [1, 1]);
}

#[test]
fn a_folded_number_does_not_take_the_type_of_a_wrong_annotation() {
    let text = "@main(c: bool) { i: int = const 3; f: float = const 1.25; a: float = add i i; b: int = fadd f f;
        d: float = id i; br c .x .y; .x: d: float = id i; .y: print a b d; }";
    for passes in ["sccp", "gvn", "layout", ""] {
        assert_runs(passes, text, "true", "print", [1, 1]);
        assert_runs(passes, "@main(n: int) { zero: float = sub n n; print zero; }", "3", "sub", [1, 1]);
    }
}

#[test]
fn an_operand_is_not_read_early_on_the_word_of_its_annotation() {
    for source in ["id c", "load p"] {
        let text = format!(
            "@main(c: bool) {{ one: int = const 1; i: int = const 0; p: ptr<bool> = alloc one; store p c; n: int = {source};
             .top: br c .end .on; .on: x: int = mul n n; print x; i: int = add i one; more: bool = lt i n;
             br more .top .end; .end: print i; free p; }}"
        );
        assert_runs("licm", &text, "true", "print", [1, 1]);
        assert_runs("unroll-counted", &text, "true", "print", [1, 1]);
    }
}

#[test]
fn a_breach_of_the_type_rules_does_not_overtake_a_failure() {
    let text = "@main(c: bool) { one: int = const 1; zero: int = const 0;
        .top: p: ptr<int> = alloc one; q: ptr<int> = ptradd p one; free q; x: bool = eq c zero; br x .top .end; .end: }";
    assert_runs("licm", text, "true", "alloc", [1, 1]);
}
