//! Constants, multiples, copies, common expressions and loads.

use super::assert_runs;

#[test]
fn a_constant_is_seen_through_a_loop_whose_other_path_never_runs() {
    let text = "@main(n: int) { x: int = const 1; one: int = const 1; zero: int = const 0;
        .top: same: bool = eq x one; br same .keep .change;
        .change: x: int = add x one;
        .keep: n: int = sub n one; more: bool = gt n zero; br more .top .end;
        .end: print x; }";
    assert_runs("sccp dce", text, "5", "eq", [5, 0]);
}

#[test]
fn a_decided_branch_goes_the_way_of_its_condition() {
    for truth in [true, false] {
        let text = format!("@main {{ c: bool = const {truth}; br c .a .b; .a: print c c; .b: print c; }}");
        assert_runs("sccp", &text, "", "br", [1, 0]);
    }
}

#[test]
fn a_division_with_a_known_result_stays_if_it_can_fail() {
    let text = "@main(d: int) { zero: int = const 0; q: int = div zero d; print q; }";
    assert_runs("", text, "7", "div", [1, 1]);
    assert_runs("", text, "0", "print", [0, 0]);
}

#[test]
fn an_infinity_is_not_written_as_a_constant() {
    let text = "@main { one: float = const 1; zero: float = const 0; x: float = fdiv one zero; print x; }";
    assert_runs("", text, "", "fdiv", [1, 1]);
}

#[test]
fn an_integer_that_brili_would_round_is_not_written_as_a_constant() {
    let square = |root: i64| format!("@main {{ a: int = const {root}; x: int = mul a a; print x; }}");
    assert_runs("", &square(1 << 30), "", "mul", [1, 0]);
    assert_runs("", &square((1 << 30) + 1), "", "mul", [1, 1]);
}

fn remainder_of_multiple(factor: i64, divisor: i64) -> String {
    format!(
        "@main(n: int) {{ f: int = const {factor}; d: int = const {divisor}; x: int = mul n f;
         q: int = div x d; whole: int = mul q d; rest: int = sub x whole; print rest; }}"
    )
}

#[test]
fn a_remainder_folds_only_when_the_power_of_two_divides() {
    assert_runs("", &remainder_of_multiple(24, 8), "-3", "div", [1, 0]);
    assert_runs("", &remainder_of_multiple(24, -8), "-3", "div", [1, 0]);
    assert_runs("", &remainder_of_multiple(12, 8), "-3", "div", [1, 1]);
    // Wrapping keeps powers of two, and no other factor.
    assert_runs("", &remainder_of_multiple(3, 3), "4611686018427387904", "div", [1, 1]);
}

#[test]
fn masks_and_equalities_that_a_multiple_decides_fold() {
    let text = "@main(n: int) { eight: int = const 8; x: int = mul n eight; low: int = const 7; high: int = const -8;
        wide: int = const -16; four: int = const 4; zero: int = const 0;
        a: int = bitand x low; b: int = bitand high x; c: int = bitand x wide;
        never: bool = eq x four; maybe: bool = eq x zero; print a b c never maybe; }";
    assert_runs("", text, "3", "bitand", [3, 1]);
    assert_runs("", text, "0", "eq", [2, 1]);
}

#[test]
fn a_chain_of_copies_goes() {
    assert_runs("copy-prop", "@main(a: int) { b: int = id a; c: int = id b; print c; }", "1", "id", [2, 0]);
}

#[test]
fn swapped_operands_are_the_same_only_if_the_operation_commutes() {
    let text = "@main(a: int, b: int) { p: int = mul a b; q: int = mul b a; r: int = div a b; s: int = div b a;
        t: bool = lt a b; u: bool = gt b a; print p q r s t u; }";
    assert_runs("gvn", text, "6 3", "mul", [2, 1]);
    assert_runs("gvn", text, "6 3", "div", [2, 2]);
    assert_runs("gvn", text, "6 3", "gt", [1, 0]);
}

#[test]
fn a_repeated_test_is_decided_but_not_the_opposite_of_a_float_test() {
    let text = |ty: &str, less: &str, at_least: &str| {
        format!(
            "@main(a: {ty}, b: {ty}) {{ c: bool = {less} a b; br c .end .again;
             .again: print a; d: bool = {at_least} a b; br d .yes .end; .yes: print b; .end: }}"
        )
    };
    assert_runs("gvn", &text("int", "lt", "ge"), "2 1", "br", [2, 1]);
    assert_runs("gvn", &text("float", "flt", "fge"), "2 1", "br", [2, 2]);
}

#[test]
fn a_load_is_reused_past_a_store_only_if_the_cells_surely_differ() {
    let text = "@main(i: int) { one: int = const 1; two: int = const 2; p: ptr<int> = alloc two;
        other: ptr<int> = alloc one; next: ptr<int> = ptradd p one; unknown: ptr<int> = ptradd p i;
        store p i; store next two; store other two; a: int = load p;
        store unknown one; b: int = load p; c: int = load p;
        free other; free p; print a b c; }";
    assert_runs("loads", text, "0", "load", [3, 1]);
}

#[test]
fn a_load_after_a_free_still_fails() {
    let text = "@main { one: int = const 1; p: ptr<int> = alloc one; store p one; free p; x: int = load p; print x; }";
    assert_runs("", text, "", "print", [0, 0]);
}

#[test]
fn a_value_is_computed_only_on_the_path_that_needs_it() {
    let text = "@main(a: int, c: bool) { x: int = mul a a; br c .use .end; .use: print x; .end: }";
    assert_runs("sink", text, "3 false", "mul", [1, 0]);
}

#[test]
fn a_comparison_decides_only_the_tests_that_it_implies() {
    let text = |first: &str, second: &str| {
        format!(
            "@main(a: int, b: int) {{ c: bool = {first}; br c .again .end;
             .again: print a; d: bool = {second}; br d .yes .end; .yes: print b; .end: }}"
        )
    };
    assert_runs("gvn", &text("lt a b", "ge b a"), "1 2", "br", [2, 1]);
    assert_runs("gvn", &text("gt b a", "eq b a"), "1 2", "br", [2, 1]);
    assert_runs("gvn", &text("le a b", "gt b a"), "2 2", "br", [2, 2]);
}

#[test]
fn a_partly_redundant_division_does_not_overtake_output() {
    let text = |between: &str| {
        format!(
            "@main(a: int, b: int, c: bool) {{ br c .left .right; .left: x: int = div a b; print x; jmp .join;
             .right: a: int = add a a; .join: {between} y: int = div a b; print y; }}"
        )
    };
    assert_runs("pre", &text(""), "6 2 true", "div", [2, 1]);
    assert_runs("pre", &text(""), "6 2 false", "div", [1, 1]);
    assert_runs("pre", &text("print c;"), "6 0 false", "print", [1, 1]);
}

#[test]
fn only_what_every_path_computes_and_cannot_fail_is_hoisted() {
    let text = |op: &str, last: &str| {
        format!(
            "@main(a: int, c: bool) {{ br c .extra .next; .extra: x: int = {op} a a; print x;
             .next: print c; {last} .last: y: int = {op} a a; print y; .end: }}"
        )
    };
    assert_runs("hoist", &text("mul", ""), "3 true", "mul", [2, 1]);
    assert_runs("hoist", &text("mul", "br c .last .end;"), "3 false", "mul", [0, 0]);
    assert_runs("hoist", &text("div", ""), "0 false", "print", [1, 1]);
}

#[test]
fn a_division_does_not_sink_out_of_a_path_where_it_fails() {
    let text = "@main(a: int, c: bool) { x: int = div a a; br c .use .end; .use: print x; .end: print c; }";
    assert_runs("sink", text, "0 false", "print", [0, 0]);
}

#[test]
fn a_store_that_may_be_to_another_cell_gives_a_load_nothing() {
    let text = "@main(i: int) { two: int = const 2; p: ptr<int> = alloc two; q: ptr<int> = ptradd p i;
        store p i; store q two; x: int = load p; print x; free p; }";
    assert_runs("loads", text, "1", "load", [1, 1]);
}
