//! Short-circuit evaluation: a branch on `a and b` becomes a branch on `a` and then one on `b`, and likewise `or`.
//!
//! ```bril
//! @main(x: int, low: int, high: int) {
//!   above: bool = ge x low;
//!   below: bool = lt x high;
//!   inside: bool = and above below;
//!   br inside .yes .no;
//! .yes:
//!   print x;
//! .no:
//! }
//! ```
//!
//! `bril-opt --passes short-circuit,dce,sink` gives:
//!
//! ```bril
//! @main(x: int, low: int, high: int) {
//!   above: bool = ge x low;
//!   br above .block .no;
//! .block:
//!   below: bool = lt x high;
//!   br below .yes .no;
//! .yes:
//!   print x;
//! .no:
//! }
//! ```
//!
//! Both operands are already computed, so only the branching changes. The second branch takes the place of the `and`,
//! so no path gets longer. When `a` decides, one instruction is saved, and after sinking so is everything that only
//! `b` needed.
//!
//! Aho, Lam, Sethi and Ullman, *Compilers*, 6.6.2.

use cranelift_entity::SecondaryMap;

use super::restructure::tidy;
use crate::analysis::Definitions;
use crate::ir::{Block, BlockData, Function, Op};
use crate::passes::context::Context;

pub(crate) fn short_circuit(function: &mut Function, _: &mut Context) -> usize {
    if !function.insts().any(|inst| matches!(inst.op, Op::And | Op::Or)) {
        return 0;
    }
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
    if changes > 0 {
        function.share_phi_inputs(&parts);
        tidy(function);
    }
    changes
}
