//! What `from-ssa` promises, by example.

use crate::exec::Options;
use crate::passes::from_ssa;
use crate::syntax::Program;
use crate::testing::{assert_program, parse, run};

/// Also demands the same output for each argument.
#[track_caller]
fn leave(text: &str, args: [&str; 2]) -> Program {
    let (ssa, plain) = (parse(text), from_ssa(parse(text)).unwrap());
    for arg in args {
        let [before, after] = [&ssa, &plain].map(|program| run(program, &[arg], Options::default()));
        assert!(before.1.is_ok() && after.1.is_ok() && before.0 == after.0, "{before:?}, then {after:?}:\n{plain}");
    }
    plain
}

fn count(program: &Program, opcode: &str) -> usize {
    program.functions[0].instructions().filter(|it| it.op == opcode).count()
}

#[test]
fn a_critical_edge_that_needs_no_copy_is_not_split() {
    let ssa = "@main(c: bool) {
        .top: x: int = const 1; br c .a .b;
        .a: x.1: int = const 2;
        .b: x.2: int = phi x .top x.1 .a; print x.2; }";
    let expected = "@main(c: bool) { .top: x: int = const 1; br c .a .b; .a: x: int = const 2; .b: print x; }";
    assert_program(&leave(ssa, ["true", "false"]), expected);
}

#[test]
fn a_copy_where_control_falls_through_adds_no_jump() {
    let ssa = "@main(c: bool) {
        .top: x: int = const 1; y: int = const 2; br c .a .b;
        .a: jmp .end;
        .b: print c;
        .end: z: int = phi x .a y .b; print x y z; }";
    let expected = "@main(c: bool) {
        .top: x: int = const 1; y: int = const 2; br c .a .b;
        .a: z: int = id x; jmp .end;
        .b: print c; z: int = id y;
        .end: print x y z; }";
    assert_program(&leave(ssa, ["true", "false"]), expected);
}

#[test]
fn the_lost_copy_goes_on_an_edge_of_its_own() {
    let ssa = "@main(n: int) {
        .top: one: int = const 1; i: int = const 0;
        .loop: i.1: int = phi i .top i.2 .loop; i.2: int = add i.1 one; c: bool = lt i.2 n; br c .loop .end;
        .end: print i.1; }";
    let plain = leave(ssa, ["1", "5"]);
    assert_eq!((count(&plain, "id"), count(&plain, "jmp")), (1, 1), "{plain}");
    assert!(plain.to_string().contains("br c .block .end;"), "{plain}");
}

#[test]
fn a_swap_takes_three_copies() {
    let ssa = "@main(n: int) {
        .top: one: int = const 1; a: int = const 10; b: int = const 20;
        .loop: a.1: int = phi a .top b.1 .body; b.1: int = phi b .top a.1 .body; n.1: int = phi n .top n.2 .body;
               print a.1 b.1; c: bool = gt n.1 one; br c .body .end;
        .body: n.2: int = sub n.1 one; jmp .loop;
        .end: }";
    let plain = leave(ssa, ["2", "3"]);
    assert_eq!((count(&plain, "id"), count(&plain, "jmp")), (3, 1), "{plain}");
}

#[test]
fn an_undef_that_no_copy_reads_is_dropped() {
    let ssa = "@main(c: bool) {
            u: ptr<int> = undef; set p.1 u; br c .a .b;
        .a: one: int = const 1; p: ptr<int> = alloc one; set p.1 p;
        .b: p.1: ptr<int> = get; br c .use .end;
        .use: free p.1;
        .end: }";
    let expected = "@main(c: bool) {
        br c .a .b; .a: one: int = const 1; p: ptr<int> = alloc one; .b: br c .use .end; .use: free p; .end: }";
    assert_program(&leave(ssa, ["true", "false"]), expected);
}

#[test]
fn a_pointer_undef_that_a_copy_reads_is_one_freed_cell() {
    let plain = leave("@main(c: bool) { p: ptr<bool> = undef; q: ptr<bool> = id p; print c; }", ["true", "false"]);
    let expected = "@main(c: bool) {
        one: int = const 1; __undefined.ptr.bool: ptr<bool> = alloc one; free __undefined.ptr.bool;
        q: ptr<bool> = id __undefined.ptr.bool; print c; }";
    assert_program(&plain, expected);
}

#[test]
fn an_undefined_or_missing_input_is_never_copied() {
    for inputs in ["x .a", "x .a nowhere .top", "x .a x .top"] {
        let ssa = format!(
            "@main(c: bool) {{
             .top: br c .a .b;
             .a: x: int = const 1;
             .b: y: int = phi {inputs};
             .c: z: int = phi y .b; br c .use .end;
             .use: w: int = add z z; print x y z w;
             .end: }}"
        );
        assert_eq!(count(&leave(&ssa, ["true", "false"]), "phi"), 0);
    }
}

#[test]
fn a_placeholder_is_kept_like_any_other_definition() {
    let ssa = "@main(c: bool) {
        .top: __undefined.int: int = const 0; br c .a .b;
        .a: x: int = const 1;
        .b: x.1: int = phi __undefined.int .top x .a; print x.1; }";
    let expected = "@main(c: bool) { .top: x: int = const 0; br c .a .b; .a: x: int = const 1; .b: print x; }";
    assert_program(&leave(ssa, ["true", "false"]), expected);
}

#[test]
fn versions_get_their_name_back_from_a_phi_that_nothing_reads() {
    let ssa = "@main(c: bool) {
        .top: .loop: x: bool = phi c .top x.1 .loop; x.1: bool = const false; br x.1 .loop .end; .end: }";
    let expected = "@main(c: bool) { .top: .loop: x: bool = const false; br x .loop .end; .end: }";
    assert_program(&leave(ssa, ["true", "false"]), expected);
}

#[test]
fn a_program_that_was_never_in_ssa_is_left_alone() {
    let text = "@main(c: bool) { x = const 1; x = add x x; print x; ret; .dead: print c; }";
    assert_program(&leave(text, ["true", "false"]), text);
}
