//! Conditional constant propagation: write down what the sparse solver has proved.
//!
//! An instruction with a constant result becomes a `const`, unless it could fail instead. A branch on a constant
//! becomes a jump, and the blocks that this strands go.

use super::dce::is_observable;
use crate::analysis::Propagation;
use crate::ir::{Constant, Function, Inst, Op, Var};

pub(crate) fn propagate(function: &mut Function) -> usize {
    let facts = Propagation::of(function);
    let constant = |var: Var| facts.fact(var).constant().filter(|value| value.is_portable());
    let mut changes = 0;
    for block in function.blocks.values_mut() {
        for inst in block.body.iter_mut().filter(|inst| inst.op != Op::Const) {
            let last_operand = inst.args.last().and_then(|&var| constant(var));
            if let Some(value) = inst.dest.and_then(constant).filter(|_| !is_observable(inst, last_operand)) {
                inst.become_constant(value);
                changes += 1;
            }
        }
        let folded = block.phis.extract_if(.., |phi| constant(phi.dest).is_some());
        let folded =
            folded.filter_map(|phi| Some(Inst { ty: phi.ty, ..Inst::constant(phi.dest, constant(phi.dest)?) }));
        let folded: Vec<Inst> = folded.collect();
        changes += folded.len();
        block.body.splice(..0, folded);

        if block.exit.op == Op::Br
            && let Some(Constant::Bool(truth)) = constant(block.exit.args[0])
        {
            block.go_to(block.targets[usize::from(!truth)]);
            changes += 1;
        }
    }
    function.remove_unreachable_blocks();
    changes
}
