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
    let [once, twice] =
        ["rotate simplify-cfg", "rotate simplify-cfg rotate"].map(|it| super::optimized(it, &counted("", "", "")));
    assert_eq!(once, twice);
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
    assert_runs("rotate copy-prop licm induction sccp dce", &text, "9 8", "sub", [9, 1]);
}

#[test]
fn a_loop_with_a_float_counter_and_a_second_exit_is_written_out() {
    let text = |limit: u32| {
        format!(
            "@main(x: float) {{ step: float = const 0.5; limit: float = const {limit}; f: float = const 0;
             .top: hit: bool = feq f x; br hit .end .on; .on: print f; f: float = fadd f step;
             more: bool = flt f limit; br more .top .end; .end: print f; }}"
        )
    };
    assert_runs("unroll sccp dce", &text(3), "9", "flt", [6, 0]);
    assert_runs("unroll sccp dce", &text(3), "1", "print", [3, 3]);
    assert_runs("unroll sccp dce", &text(200), "-1", "flt", [400, 400]);
}

#[test]
fn a_triangular_nest_is_written_out_over_several_rounds() {
    let text = "@main(x: int) { one: int = const 1; n: int = const 4; i: int = const 0;
        .outer: j: int = const 0;
        .inner: x: int = mul x x; j: int = add j one; more: bool = le j i; br more .inner .next;
        .next: i: int = add i one; more: bool = lt i n; br more .outer .end; .end: print x; }";
    assert_runs("", text, "3", "br", [14, 0]);
}

#[test]
fn euclids_loop_moves_nothing_from_trip_to_trip() {
    let text = "@main(a: int, b: int) { zero: int = const 0;
        .top: q: int = div a b; m: int = mul q b; r: int = sub a m; a: int = id b; b: int = id r;
        done: bool = eq b zero; br done .end .top; .end: print a; }";
    assert_runs("copy-prop unroll-copies copy-prop", text, "144 89", "id", [20, 1]);
}

#[test]
fn a_few_constants_leave_a_branch_but_many_stay() {
    let text = |count: usize| {
        let prints: String = (0..count).map(|k| format!("k{k}: int = const {k}; print k{k};")).collect();
        format!(
            "@f(i: int, c: bool) {{ .top: br c .rare .on; .rare: {prints} .on: i: int = add i i;
             more: bool = lt i i; br more .top .end; .end: }} @main(i: int, c: bool) {{ call @f i c; }}"
        )
    };
    assert_runs("licm", &text(3), "1 false", "const", [0, 3]);
    assert_runs("licm licm", &text(30), "1 false", "const", [0, 0]);
}

#[test]
fn invariant_code_leaves_a_branch_only_if_the_condition_is_invariant() {
    let text = |tested: &str, op: &str| {
        counted("", &format!("c: bool = gt {tested} one; br c .a .b; .a: x: int = {op} n k; print x; .b:"), "")
    };
    assert_runs("rotate copy-prop licm", &text("k", "mul"), "5 3", "mul", [5, 1]);
    assert_runs("rotate copy-prop licm", &text("i", "mul"), "5 3", "mul", [3, 3]);
    assert_runs("rotate copy-prop licm", &text("k", "div"), "5 0", "div", [0, 0]);
}

#[test]
fn an_invariant_call_leaves_its_loop_before_it_is_inlined() {
    let square_up =
        "@up(x: int, n: int): int { .top: x: int = mul x x; c: bool = lt x n; br c .top .end; .end: ret x; }";
    assert_runs("", &(counted("", "x: int = call @up k n; print x;", "") + square_up), "20 2", "mul", [60, 3]);
}
