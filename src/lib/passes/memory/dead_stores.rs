//! Dead-store elimination: a store goes if its cell is overwritten or freed, later in the block, before any read.
//!
//! ```bril
//! @set(p: ptr<int>, a: int, b: int) {
//!   store p a;
//!   store p b;
//!   print a;
//!   store p a;
//! }
//! ```
//!
//! `bril-opt --passes dead-stores` keeps the second, since it may fail and so prevent the `print`:
//!
//! ```bril
//! @set(p: ptr<int>, a: int, b: int) {
//!   store p b;
//!   print a;
//!   store p a;
//! }
//! ```
//!
//! If a deleted store would have failed, so does the one that overwrites it, and nothing is printed in between. A
//! `free` vouches for less, so before one the store must be plainly within bounds.
//!
//! This is liveness for cells, as in Aho, Lam, Sethi and Ullman, *Compilers*, 8.5.3 and 8.5.5.

use super::alias_analysis::{Aliasing, MAX_COMPARED, Overlap};
use crate::ir::{Function, Inst, Op, Var};
use crate::passes::context::Context;

pub(crate) fn remove(function: &mut Function, context: &mut Context) -> usize {
    if !function.contains(Op::Store) {
        return 0;
    }
    let aliasing = Aliasing::of(function, &context.graph(function), context);
    let before = function.size();
    for block in function.blocks.values_mut() {
        // The stores and frees that are still to come, with no read of what they destroy on the way.
        let mut ahead: Vec<Inst> = Vec::new();
        block.body.reverse();
        block.body.retain(|inst| {
            if inst.op == Op::Store && ahead.iter().any(|later| destroys(later, inst.args[0], &aliasing)) {
                return false;
            }
            let effects = context.effects(inst);
            if effects.writes_output || effects.may_not_end || effects.reads_memory && inst.op != Op::Load {
                ahead.clear();
            } else if inst.op == Op::Load {
                ahead.retain(|later| aliasing.overlap(later, inst.args[0]) == Overlap::Never);
            } else if matches!(inst.op, Op::Store | Op::Free) && ahead.len() < MAX_COMPARED {
                ahead.push(inst.clone());
            }
            true
        });
        block.body.reverse();
    }
    before - function.size()
}

fn destroys(later: &Inst, pointer: Var, aliasing: &Aliasing) -> bool {
    match later.op {
        Op::Free => aliasing.is_in_bounds(pointer) && aliasing.address(pointer).base == later.args[0],
        _ => aliasing.overlap(later, pointer) == Overlap::Always,
    }
}
