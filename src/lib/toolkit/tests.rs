use super::*;
use crate::difftest::Random;
use crate::exec::Options;
use crate::testing::{self, assert_program, parse, run};

#[test]
fn a_function_comes_back_as_it_was() {
    let text = "@main(c: bool) { .top: speculate; guard c .top; commit; br c .a .b; print c;
        .a: call @main c; jmp .b; .b: x: bool = phi c .a; hop x .top; }";
    let mut program = parse(text);
    program.functions[0].instrs = Graph::of(&program.functions[0]).unwrap().into_instrs();
    assert_program(&program, text);
}

#[test]
fn moved_blocks_get_the_jumps_that_they_need() {
    let mut program = parse("@main(n: int) { print n; .a: print n n; .b: print; }");
    let mut graph = Graph::of(&program.functions[0]).unwrap();
    graph.blocks.swap(1, 2);
    program.functions[0].instrs = graph.into_instrs();
    assert_program(&program, "@main(n: int) { print n; jmp .a; .b: print; ret; .a: print n n; jmp .b; }");
}

#[test]
fn dominance_is_as_defined_and_every_loop_can_have_a_preheader() {
    let mut loops = 0;
    for stream in 0..100 {
        let shape = testing::Graph::random(&mut Random::new(1, stream), 10);
        let function = &shape.program(|_| String::new()).functions[0];
        let flow = ControlFlow::of(&Graph::of(function).unwrap()).unwrap();
        assert_eq!(flow.successors(), shape.successors);
        for above in 0..shape.successors.len() {
            let dominated = (0..shape.successors.len()).filter(|&below| flow.dominates(above, below));
            assert!(dominated.eq(shape.dominated_by(above)), "{above} in {shape:?}");
        }
        let prepared = ControlFlow::of(&Graph::with_preheaders(function).unwrap()).unwrap().loops();
        assert!(prepared.len() == flow.loops().len() && prepared.iter().all(|it| it.preheader.is_some()), "{shape:?}");
        loops += prepared.len();
    }
    assert!(loops >= 50);
}

#[test]
fn a_preheader_takes_over_the_inputs_of_phis() {
    let mut program = parse(
        "@main(c: bool) { .top: a: int = const 1; b: int = const 3; ten: int = const 10; br c .other .loop;
         .other: .loop: i: int = phi a .top b .other j .loop; j: int = add i i; go: bool = lt j ten; br go .loop .end;
         .end: print j; }",
    );
    let graph = Graph::with_preheaders(&program.functions[0]).unwrap();
    let found = ControlFlow::of(&graph).unwrap().loops();
    assert_eq!(found, [Loop { header: 3, latches: vec![3], blocks: vec![3], preheader: Some(2) }]);
    program.functions[0].instrs = graph.into_instrs();
    assert_eq!(["true", "false"].map(|c| run(&program, &[c], Options::default()).0), ["12\n", "16\n"]);
}

#[test]
fn an_edit_that_breaks_the_graph_is_named() {
    let graph = Graph::of(&parse("@main { .top: .end: }").functions[0]).unwrap();
    for (target, message) in [("top", "which is the entry"), ("lost", ".lost is not defined")] {
        let mut broken = graph.clone();
        broken.blocks[1].falls_to = Some(target.into());
        assert!(ControlFlow::of(&broken).unwrap_err().message().contains(message));
    }
}

#[test]
fn only_what_can_move_is_pure() {
    let pure = |op: &str| Effects::of(&Instruction::effect(op, ["x"])).is_pure;
    assert!(["add", "const", "id", "fdiv", "ptradd"].into_iter().all(pure));
    assert!(!["div", "load", "alloc", "call", "phi", "get", "set", "undef", "br", "homemade"].into_iter().any(pure));
}

#[test]
fn fresh_names_avoid_the_function_and_each_other() {
    let mut names = Names::avoiding(&parse("@main(x: int) { .top: x.1: int = id y; }").functions[0]);
    assert_eq!(["x", "x", "y", "top", "z"].map(|name| names.fresh(name)), ["x.2", "x.3", "y.1", "top.1", "z"]);
}
