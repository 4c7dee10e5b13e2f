//! Inlining, tail recursion and dead functions.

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
