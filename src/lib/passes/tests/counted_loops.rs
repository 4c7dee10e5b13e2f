//! The passes that reason about trip counts, on every kind of test and at the edges where counters wrap.

use super::{assert_runs, optimized};
use crate::exec::{ErrorKind, Options};
use crate::passes::{Pass, run_passes};
use crate::testing::{parse, run};

/// A loop from `start` to `n` in each form. It is guarded unless it tests the counter from before the step.
fn loops(start: &str, bound: &str, body: &str, after: &str) -> Vec<String> {
    let mut texts = Vec::new();
    for (test, ways) in
        [("lt I n", ".top .end"), ("lt n I", ".end .top"), ("ge I n", ".top .end"), ("eq n I", ".end .top")]
    {
        for (step, tested) in [(1, "i"), (1, "old"), (3, "i"), (2, "old"), (-1, "i"), (-2, "i")] {
            let (first, again) = (test.replace('I', "i"), test.replace('I', tested));
            let guard = if step == 2 { String::new() } else { format!("go: bool = {first}; br go {ways};") };
            texts.push(format!(
                "@main(a: int, b: int) {{ i: int = {start}; n: int = {bound}; step: int = const {step}; s: int = id b; {guard}
                 .top: {body} old: int = id i; i: int = add i step; go: bool = {again}; br go {ways}; .end: {after} }}"
            ));
        }
    }
    texts
}

/// Compares each run that ends soon. Of one that does not, the output so far must agree.
#[track_caller]
fn assert_kept(pass: &str, body: &str, after: &str) {
    let (max, min) = (i64::MAX, i64::MIN);
    let ranges = [
        (0, 9),
        (9, 0),
        (2, 6),
        (5, 5),
        (max - 9, max),
        (max - 6, max - 1),
        (min + 9, min),
        (min, min + 1),
        (max, min + 2),
        (max - 2, 9),
        (min + 2, -9),
    ];
    let passes = ["copy-prop", pass].map(|name| Pass::named(name).unwrap());
    let mut fired = 0;
    for (start, bound) in
        [("id a", "id b"), ("const 1", "id b"), ("id a", "const 2"), ("const 2", "const 25"), ("id a", "add a b")]
    {
        for text in loops(start, bound, body, after) {
            let (program, mut changes) = (parse(&text), 0);
            let result = run_passes(program.clone(), &passes, |step| changes = step.changes()).unwrap();
            fired += changes;
            for (a, b) in ranges.into_iter().filter(|_| changes > 0) {
                let limited = |max_steps| Options { max_steps: Some(max_steps), ..Options::default() };
                let args: [&str; 2] = [&a.to_string(), &b.to_string()];
                let (old, new) = (run(&program, &args, limited(200)), run(&result, &args, limited(250)));
                let agrees = if old.1.is_ok() { new.1.is_ok() && old.0 == new.0 } else { new.0.starts_with(&old.0) };
                assert!(agrees, "with {a} {b}, {old:?} became {new:?}:\n{program}\n{result}");
            }
        }
    }
    assert!(fired >= 10, "`{pass}` fired only {fired} times");
}

#[test]
fn partial_unrolling_keeps_every_trip() {
    assert_kept("unroll-counted", "print i;", "print i s;");
}

#[test]
fn the_formulas_agree_with_the_loops() {
    assert_kept("exit-values", "s: int = sub s a;", "print i s;");
    assert_kept("exit-values", "t: int = sub a i; u: int = mul t i; v: int = add u s; s: int = add v i;", "print i s;");
}

#[test]
fn a_sum_of_squares_wraps_as_the_loop_would() {
    let text = &loops("const 0", "id b", "t: int = mul i i; s: int = add s t;", "print s;")[0];
    let n: i128 = 7_000_000_001;
    let expected = (n + (n - 1) * n * (2 * n - 1) / 6) as i64;
    let options = Options { max_steps: Some(100), ..Options::default() };
    assert_eq!(run(&optimized("", text), &["0", &n.to_string()], options).0, format!("{expected}\n"));
}

#[test]
fn a_loop_that_never_ends_still_does_not() {
    // At most the greatest integer, stepping over it, at least the least, and stepping over an odd bound.
    for (form, a, b) in [(6, 0, i64::MAX), (3, 0, i64::MAX), (16, 0, i64::MIN), (23, 0, 1)] {
        for (body, after) in [("", ""), ("s: int = add s i;", "print s;")] {
            let text = &loops("const 0", "id b", body, after)[form];
            let options = Options { max_steps: Some(500), ..Options::default() };
            let ending = run(&optimized("", text), &[&a.to_string(), &b.to_string()], options).1;
            assert_eq!(ending, Err(ErrorKind::Limit), "{text}");
        }
    }
}

#[test]
fn a_loop_goes_only_if_it_leaves_no_trace() {
    let text = |body, after| loops("id a", "id b", body, after).swap_remove(0);
    assert_runs("copy-prop delete-loops dce", &text("s: int = mul s s;", ""), "0 9", "add", [9, 0]);
    assert_runs("copy-prop delete-loops dce", &text("s: int = mul s s;", "print s;"), "0 9", "mul", [9, 9]);
    assert_runs("copy-prop delete-loops dce", &text("q: int = div b i;", "print b;"), "-2 9", "print", [0, 0]);
}

#[test]
fn a_long_loop_is_tested_once_in_four_trips() {
    assert_runs("", &loops("const 0", "id b", "print i;", "")[0], "0 400", "br", [401, 103]);
}

#[test]
fn a_sum_over_any_range_wraps_as_the_loop_would() {
    let program = optimized("", &loops("id a", "id b", "s: int = add s i;", "print s;")[0]);
    let (max, min) = (i64::MAX, i64::MIN);
    for (a, b) in [(-7, 1000), (-7, 1001), (3, 4), (min, max), (min, max - 1), (min, 0), (min, 1), (-5, max)] {
        let [low, high] = [a, b].map(i128::from);
        let expected = (high + (high - low) * (low + high - 1) / 2) as i64;
        let options = Options { max_steps: Some(100), ..Options::default() };
        assert_eq!(run(&program, &[&a.to_string(), &b.to_string()], options).0, format!("{expected}\n"), "{a} {b}");
    }
}

#[test]
fn a_short_loop_of_invariant_length_costs_one_branch_more() {
    let text = "@main(n: int, m: int) { one: int = const 1; i: int = const 0; .outer: j: int = id i; k: int = add i m;
        .inner: print j; j: int = add j one; c: bool = lt j k; br c .inner .on;
        .on: i: int = add i one; c: bool = lt i n; br c .outer .end; .end: }";
    assert_runs("", text, "100 1", "lt", [200, 201]);
    assert_runs("", text, "100 1", "sub", [0, 0]);
}
