//! What `dce` promises, by example.

use crate::passes::dce;
use crate::testing::{assert_program, parse};

/// What stands in square brackets must go, and the rest must stay.
#[track_caller]
fn assert_removes(body: &str) {
    let program = |body: &str| format!("@main(n: int, c: bool) {{ {body} }} @f: int {{ r: int = const 1; ret r; }}");
    let kept: String = body.split(['[', ']']).step_by(2).collect();
    assert_program(&dce(parse(&program(&body.replace(['[', ']'], "")))).unwrap(), &program(&kept));
}

#[test]
fn unread_and_overwritten_values_go() {
    assert_removes("[x: int = const 1; y: int = add x x; nop;] print n;");
    assert_removes("[x: int = const 1;] br c .a .b; .a: x: int = const 2; jmp .c; .b: x: int = id n; .c: print x;");
    assert_removes("x: int = const 1; br c .a .b; .a: x: int = const 2; .b: print x; [x: int = const 3;]");
}

#[test]
fn a_cycle_that_feeds_only_itself_goes() {
    assert_removes("[x: int = id n;] .loop: [y: int = id x; x: int = add y n;] br c .loop .end; .end:");
    assert_removes(".top: .loop: [a: int = phi n .top b .loop; b: int = phi n .top a .loop;] br c .loop .end; .end:");
    assert_removes("[set a n;] .loop: [a: int = get; set a a;] br c .loop .end; .end:");
}

#[test]
fn a_set_stays_just_if_a_needed_get_can_see_it() {
    assert_removes("[x: int = const 1; set a x;] set a n; a: int = get; [set a a;] print a;");
}

#[test]
fn unreachable_blocks_go_with_their_phi_inputs() {
    assert_removes(".top: jmp .end; [.dead: print n; jmp .end;] .end: x: int = phi n .top [n .dead]; print x;");
}

#[test]
fn unused_placeholders_go_and_null_too() {
    assert_removes(
        "[__undefined.zero: int = const 0; __undefined.ptr.int: ptr<int> = alloc __undefined.zero;
          __undefined.int: int = const 0; u: bool = undef;]",
    );
}

#[test]
fn effects_stay() {
    assert_removes("x: int = call @f; p: ptr<int> = alloc n; store p n; free p; y: int = mystery n;");
    assert_removes("one: int = const 1; leak: ptr<int> = alloc one;");
    assert_removes(".forever: jmp .forever;");
}

#[test]
fn what_may_fail_stays() {
    assert_removes("x: int = div n n; h: char = int2char n; p: ptr<int> = alloc n; y: int = load p;");
    assert_removes("zero: int = const 0; x: int = div n zero; bad: int = const -1; h: char = int2char bad;");
    assert_removes("d: int = const 0; br c .a .b; .a: d: int = const 2; .b: x: int = div n d;");
}

#[test]
fn what_cannot_fail_goes() {
    assert_removes("[two: int = const 2; d: int = id two; x: int = div n d; h: char = int2char two;]");
}

#[test]
fn a_value_that_a_failed_guard_brings_back_stays() {
    assert_removes(
        "x: int = const 1; [y: int = const 1;] speculate; x: int = const 2; guard c .out; commit; .out: print x;",
    );
}
