//! Short-circuit evaluation: a branch on `a and b` becomes a branch on `a` and then one on `b`, and likewise `or`.
//!
//! The second branch takes the place of the `and`, so no path gets longer. When `a` decides, one instruction is
//! saved, and after sinking so is everything that only `b` needed.

use cranelift_entity::SecondaryMap;

use super::restructure::{share_phi_inputs, tidy};
use crate::analysis::Definitions;
use crate::ir::{Block, BlockData, Function, Op};

pub(crate) fn short_circuit(function: &mut Function) -> usize {
    let definitions = Definitions::of(function);
    // For each block that was split, the blocks that now share its edges.
    let mut parts = SecondaryMap::<Block, Vec<Block>>::new();
    let mut changes = 0;
    for block in function.blocks.keys() {
        let mut pending = vec![block];
        while let Some(first) = pending.pop() {
            let data = &function.blocks[first];
            let Some(made) = data.exit.args.first().filter(|_| data.exit.op == Op::Br).map(|&it| &definitions[it])
            else {
                continue;
            };
            if !matches!(made.op, Some(Op::And | Op::Or)) || made.reads > 1 || made.block != block {
                continue;
            }
            let mut second =
                BlockData { exit: data.exit.clone(), targets: data.targets.clone(), ..BlockData::default() };
            second.exit.args[0] = made.args[1];
            let second = function.blocks.push(second);
            let data = &mut function.blocks[first];
            data.exit.args[0] = made.args[0];
            data.targets[usize::from(made.op == Some(Op::Or))] = second;
            parts[block].push(second);
            pending.extend([first, second]);
            changes += 1;
        }
    }
    share_phi_inputs(function, &parts);
    tidy(function);
    changes
}
