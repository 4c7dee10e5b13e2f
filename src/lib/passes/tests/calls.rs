//! Inlining, tail recursion, purity, parameters and dead functions.

use super::{assert_runs, optimized};

#[test]
fn a_function_with_several_returns_is_inlined_at_each_call() {
    let text = "@max(a: int, b: int): int { c: bool = gt a b; br c .a .b; .a: ret a; .b: ret b; }
        @main(x: int, y: int) { p: int = call @max x y; q: int = call @max y p; print p q; }";
    assert_runs("inline", text, "1 2", "call", [2, 0]);
}

#[test]
fn a_function_that_ends_without_its_result_still_fails() {
    let text = "@f(c: bool): bool { br c .a .b; .a: ret c; .b: } @main(c: bool) { r: bool = call @f c; print c; }";
    assert_runs("", text, "false", "print", [0, 0]);
}

#[test]
fn mutual_recursion_is_inlined_only_so_far() {
    let step = |name: &str, other: &str| {
        format!(
            "@{name}(n: int) {{ one: int = const 1; more: bool = ge n one; br more .go .end;
             .go: m: int = sub n one; call @{other} m; print n; .end: }}"
        )
    };
    let text = format!("{} {} @main(n: int) {{ call @ping n; }}", step("ping", "pong"), step("pong", "ping"));
    assert_runs("inline", &text, "11", "call", [12, 3]);
}

#[test]
fn tail_recursion_becomes_a_loop_and_other_recursion_does_not() {
    let text = |after: &str| {
        format!(
            "@sum(n: int, total: int): int {{ one: int = const 1; done: bool = lt n one; br done .end .more;
             .more: m: int = sub n one; t: int = add total n; total: int = call @sum m t; {after} .end: ret total; }}
             @main(n: int) {{ r: int = call @sum n n; print r; }}"
        )
    };
    assert_runs("tail-recursion", &text(""), "6", "call", [7, 1]);
    assert_runs("tail-recursion", &text("print n;"), "6", "call", [7, 7]);
}

#[test]
fn a_function_is_dead_only_in_a_program_with_a_main() {
    let names = |text| optimized("dead-functions", text).functions.into_iter().map(|it| it.name).collect::<Vec<_>>();
    assert_eq!(names("@unused { call @unused; } @used {} @main { call @used; }"), ["used", "main"]);
    assert_eq!(names("@unused {} @other {}"), ["unused", "other"]);
}

#[test]
fn only_a_sum_or_a_product_is_accumulated() {
    let text = |op: &str| {
        format!(
            "@f(n: int): int {{ two: int = const 2; done: bool = lt n two; br done .end .more;
             .more: m: int = sub n two; r: int = call @f m; s: int = {op} n r; ret s; .end: ret two; }}
             @main(n: int) {{ r: int = call @f n; print r; }}"
        )
    };
    assert_runs("tail-recursion", &text("add"), "7", "call", [4, 1]);
    assert_runs("tail-recursion", &text("mul"), "7", "call", [4, 1]);
    assert_runs("tail-recursion", &text("sub"), "7", "call", [4, 4]);
}

/// `@f` calls `@g`, which does `work`, and `@main` does `calls` with a cell at `p`.
fn with_callee(work: &str, calls: &str) -> String {
    format!(
        "@g(p: ptr<int>, x: int): int {{ {work} ret x; }} @f(p: ptr<int>, x: int): int {{ y: int = call @g p x; ret y; }}
         @main(n: int) {{ one: int = const 1; p: ptr<int> = alloc one; store p n; {calls} free p; }}"
    )
}

#[test]
fn an_unread_call_goes_only_if_it_cannot_print_fail_or_run_for_ever() {
    let text = |work| with_callee(work, "unread: int = call @f p n; print n;");
    assert_runs("pure-calls", &text("x: int = mul x x;"), "0", "mul", [1, 0]);
    assert_runs("pure-calls", &text("print x;"), "0", "print", [2, 2]);
    assert_runs("pure-calls", &text("x: int = div x x;"), "0", "print", [0, 0]);
    assert_runs("pure-calls", &text(".spin: c: bool = eq x x; br c .spin .on; .on:"), "0", "print", [0, 0]);
}

#[test]
fn a_repeated_call_is_reused_only_if_it_ignores_memory() {
    let text = |work| with_callee(work, "a: int = call @f p n; store p one; b: int = call @f p n; print a b;");
    assert_runs("gvn", &text("x: int = div x x;"), "5", "div", [2, 1]);
    assert_runs("gvn", &text("x: int = load p;"), "5", "load", [2, 2]);
}

#[test]
fn a_call_leaves_a_loop_only_if_the_loop_cannot_change_what_it_reads() {
    let text = |write: &str| {
        let calls = format!(
            ".top: a: int = call @f p one; print a; {write} n: int = sub n one;
            more: bool = gt n one; br more .top .end; .end:"
        );
        with_callee("x: int = load p;", &calls)
    };
    assert_runs("licm", &text(""), "5", "load", [4, 1]);
    assert_runs("licm", &text("store p n;"), "5", "load", [4, 4]);
}

#[test]
fn a_parameter_is_constant_only_if_every_call_agrees() {
    let params = |second: i64| {
        let text = format!(
            "@f(a: int, b: int, unread: int) {{ print a b; }}
             @main(n: int) {{ x: int = const 1; y: int = const {second}; call @f n x n; call @f n y n; }}"
        );
        assert_runs("constant-args", &text, "7", "print", [2, 2]);
        optimized("constant-args", &text).functions[0].args.len()
    };
    assert_eq!([params(1), params(2)], [1, 2]);
}

#[test]
fn a_function_that_others_may_call_keeps_its_parameters() {
    for (name, rest) in [("library", ""), ("main", "frob @f;"), ("main", "call @f;")] {
        let text = format!("@f(unread: int) {{ k: int = const 1; print k; }} @{name}(n: int) {{ call @f n; {rest} }}");
        let result = optimized("constant-args hoist-constants", &text);
        assert_eq!(result.functions[0].args[..], crate::testing::parse(&text).functions[0].args[..]);
    }
}

#[test]
fn recursion_makes_its_constants_once_unless_it_is_mutual() {
    let step = |name: &str, other: &str| {
        format!(
            "@{name}(n: int) {{ one: int = const 1; more: bool = ge n one; br more .go .end;
             .go: m: int = sub n one; call @{other} m; .end: }}"
        )
    };
    let text = |functions: String| format!("{functions} @main(n: int) {{ call @ping n; }}");
    assert_runs("hoist-constants", &text(step("ping", "ping")), "5", "const", [6, 1]);
    assert_runs("hoist-constants gvn", &text(step("ping", "pong") + &step("pong", "ping")), "5", "const", [6, 3]);
}
