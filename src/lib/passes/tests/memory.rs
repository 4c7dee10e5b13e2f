//! Stores, cells that live in variables, and regions that do.

use super::assert_runs;

/// `body` has two cells at `p` and `next`, and `other` is one or the other as `k` is 0 or 1.
fn with_cells(body: &str) -> String {
    format!(
        "@main(k: int, c: bool) {{ one: int = const 1; two: int = const 2; p: ptr<int> = alloc two;
         next: ptr<int> = ptradd p one; other: ptr<int> = ptradd p k; {body} }}"
    )
}

#[test]
fn a_store_is_dead_only_if_nothing_can_tell() {
    let text = |between: &str| with_cells(&format!("store other one; {between} store other two; print k;"));
    assert_runs("dead-stores", &text(""), "0 true", "store", [2, 1]);
    assert_runs("dead-stores", &text("x: int = load p;"), "0 true", "store", [2, 2]);
    assert_runs("dead-stores", &text("print c;"), "5 true", "print", [0, 0]);
}

#[test]
fn a_store_before_a_free_goes_only_if_it_is_within_bounds() {
    assert_runs("dead-stores", &with_cells("store next one; free p;"), "0 true", "store", [1, 0]);
    let beyond = with_cells("end: ptr<int> = ptradd next one; store end one; free p;");
    assert_runs("dead-stores", &beyond, "0 true", "free", [0, 0]);
}

#[test]
fn neighbouring_elements_differ_whatever_the_index() {
    let text = with_cells(
        "j: int = add k one; after: ptr<int> = ptradd p j; same: ptr<int> = ptradd next k;
         store other one; store after two; x: int = load other; y: int = load same; print x y; free p;",
    );
    assert_runs("loads", &text, "0 true", "load", [2, 0]);
}

#[test]
fn a_region_that_has_escaped_may_be_written_through_any_pointer() {
    let text = with_cells(
        "box: ptr<ptr<int>> = alloc one; store box p; br c .on .on; .on: q: ptr<int> = load box;
         store p one; store q two; x: int = load p; print x; free box; free p;",
    );
    assert_runs("loads", &text, "0 true", "print", [1, 1]);
}

#[test]
fn a_cell_lives_in_a_variable_as_far_as_the_loop_allows() {
    let text = |setup: &str, first: &str, last: &str| {
        with_cells(&format!(
            "{setup} limit: int = const 30; .top: {first} x: int = load p; y: int = add x x; store p y; {last}
             more: bool = lt y limit; br more .top .end; .end: z: int = load p; print z; free p;"
        ))
    };
    let (set, reads) = ("store p one;", "w: int = load other; print w;");
    assert_runs("promote", &text(set, "", ""), "0 true", "store", [6, 2]);
    assert_runs("promote", &text(set, "", reads), "0 true", "store", [6, 6]);
    assert_runs("promote", &text(set, "", reads), "0 true", "load", [11, 7]);
    assert_runs("promote", &text(set, "", "store other limit;"), "0 true", "load", [3, 3]);
    assert_runs("promote", &text("", "print c;", ""), "0 true", "print", [1, 1]);
}

#[test]
fn a_region_becomes_variables_only_if_it_can_never_fail() {
    let good = "store p k; store next one; br c .a .b; .a: store p two; .b: x: int = load p; print x; free p;";
    assert_runs("regions", &with_cells(good), "7 true", "alloc", [1, 0]);
    for faulty in [
        "br c .a .b; .a: store p one; .b: x: int = load p; free p;",
        "br c .a .b; .a: free p; .b:",
        "free p; br c .b .a; .a: free p; .b:",
        "store p one; free p; x: int = load p;",
        "free next;",
        "store other one; free p;",
        "free p; .a: q: ptr<int> = alloc one; c: bool = not c; br c .a .b; .b: free q;",
    ] {
        let result = super::optimized("regions", &with_cells(faulty));
        assert_eq!(super::trace(&result, "7 false").1, None, "{result}");
    }
}

#[test]
fn a_cell_that_is_updated_under_a_condition_must_be_known_to_be_sound() {
    let text = |setup: &str, end: &str| {
        with_cells(&format!(
            "{setup} .top: br c .add .on; .add: x: int = load p; y: int = add x k; store p y;
             .on: k: int = sub k one; more: bool = gt k one; br more .top .end; .end: print k; {end}"
        ))
    };
    assert_runs("promote", &text("store p one;", "z: int = load p; print z; free p;"), "6 true", "store", [6, 2]);
    assert_runs("promote", &text("store next one;", "free p;"), "6 false", "load", [0, 0]);
    assert_runs("promote", &text("store p one; free p;", ""), "6 false", "load", [0, 0]);
}
