//! Branches, jumps and the order of blocks.

use super::{assert_runs, optimized};

#[test]
fn a_branch_around_nothing_goes() {
    let text = "@main(c: bool) { br c .a .b; .a: jmp .end; .b: jmp .end; .end: print c; }";
    assert_runs("simplify-cfg", text, "true", "br", [1, 0]);
}

#[test]
fn an_empty_endless_loop_stays() {
    let result = optimized("", "@main { .a: jmp .b; .b: jmp .a; }");
    let opcodes: Vec<_> = result.functions[0].instructions().map(|it| it.op.as_str()).collect();
    assert_eq!(opcodes, ["jmp"]);
}

#[test]
fn a_flag_that_was_just_set_is_not_tested() {
    let text = "@main(c: bool) { br c .a .b; .a: print c; found: bool = const true; jmp .join;
        .b: found: bool = const false; .join: br found .yes .no; .yes: print c c; .no: }";
    assert_runs("thread", text, "true", "br", [2, 1]);
}

#[test]
fn the_second_half_of_a_conjunction_is_skipped() {
    let text = "@main(a: int, b: int) { p: bool = lt a b; q: bool = eq a b; both: bool = and p q;
        br both .yes .no; .yes: print a; .no: }";
    assert_runs("short-circuit dce sink", text, "2 1", "eq", [1, 0]);
}

#[test]
fn blocks_are_ordered_to_fall_through() {
    let text = "@main(a: int) { jmp .first; .second: print a a; ret; .first: print a; jmp .second; }";
    assert_runs("layout", text, "1", "jmp", [2, 0]);
    assert_runs("layout", text, "1", "ret", [1, 0]);
}

#[test]
fn the_way_in_that_runs_most_is_the_one_that_falls_through() {
    let text = "@main(n: int) { one: int = const 1; .top: more: bool = ge n one; br more .body .end;
        .body: n: int = sub n one; jmp .top; .end: print n; }";
    assert_runs("layout", text, "5", "jmp", [5, 1]);
}

#[test]
fn a_jump_to_a_short_tail_becomes_a_copy_of_it() {
    let text = "@f(c: bool): bool { br c .a .b; .a: print c; jmp .end; .b: print c c; .end: ret c; }
        @main(c: bool) { r: bool = call @f c; print r; }";
    assert_runs("copy-tails", text, "true", "jmp", [1, 0]);
}

#[test]
fn an_unknown_instruction_keeps_its_operands_labels_and_functions() {
    let text = "@helper {} @main(a: int) { x: int = add a a; y: int = frob @helper x .there; print y;
        .there: print a; }";
    let result = optimized("", text).to_string();
    assert!(result.contains("y: int = frob @helper x .there;") && result.contains("@helper {"), "{result}");
}

#[test]
fn a_function_that_never_returns_keeps_a_ret_for_brilirs() {
    for other in ["jmp .other;", ""] {
        let text = format!(
            "@f(x: int): int {{ no: bool = const false; br no .end .other; .end: ret x; .other: print x; {other} }}"
        );
        let result = crate::passes::optimize(crate::testing::parse(&text)).unwrap();
        let returns = result.functions[0].instructions().filter(|it| it.op == "ret");
        assert_eq!(returns.map(|it| it.args.len()).collect::<Vec<_>>(), [1], "{result}");
    }
}

#[test]
fn dce_leaves_a_declaration_for_what_only_unreachable_code_assigned() {
    let text = "@f(x: int): int { .spin: jmp .spin; ret x; }
        @main(c: bool) { br c .end .show; late: int = const 1; .show: print late; .end: }";
    let expected = "@f(x: int): int { .spin: jmp .spin; .unreachable: result: int = call @f x; ret result; }
        @main(c: bool) { br c .end .show; .unreachable: late: int = id late; jmp .unreachable; .show: print late; .end: }";
    crate::testing::assert_program(&crate::passes::dce(crate::testing::parse(text)).unwrap(), expected);
}
