//! Tail duplication: a jump to a short *tail*, the code from its target up to the first branch or `ret`, is replaced
//! by a copy of that tail.
//!
//! ```bril
//! @f(c: bool, x: int): int {
//!   br c .double .square;
//! .double:
//!   x: int = add x x;
//!   jmp .end;
//! .square:
//!   x: int = mul x x;
//! .end:
//!   print x;
//!   ret x;
//! }
//! ```
//!
//! `bril-opt --passes copy-tails` gives:
//!
//! ```bril
//! @f(c: bool, x: int): int {
//!   br c .double .square;
//! .double:
//!   x: int = add x x;
//!   print x;
//!   ret x;
//! .square:
//!   x: int = mul x x;
//! .end:
//!   print x;
//!   ret x;
//! }
//! ```
//!
//! The same instructions run, less the jump. It comes after the layout, and deals with the jumps that are left.
//!
//! Mueller and Whalley, *Avoiding unconditional jumps by code replication*, 1992.

use crate::ir::{Block, BlockData, Function, Op};
use crate::passes::context::Context;

/// The longest tail worth copying to save one jump.
const MAX_COPIED: usize = 10;

pub(crate) fn copy_tails(function: &mut Function, context: &mut Context) -> usize {
    // A function grows by at most half, or by a few copies if it is small.
    let mut budget = (function.size() / 2).max(2 * MAX_COPIED);
    let mut changes = 0;
    for block in function.blocks.keys() {
        let Some(target) = function.blocks[block].jump_target().filter(|_| !function.falls_through(block)) else {
            continue;
        };
        let is_affordable = |tail: &BlockData| tail.body.len() <= budget && context.allows_small_copy(tail.body.len());
        if let Some(mut tail) = tail_from(function, target).filter(is_affordable) {
            budget -= tail.body.len();
            let data = &mut function.blocks[block];
            data.body.append(&mut tail.body);
            (data.exit, data.targets) = (tail.exit, tail.targets);
            changes += 1;
        }
    }
    function.remove_unreachable_blocks();
    changes
}

/// What runs from `start` up to the first branch or return, as one block.
fn tail_from(function: &Function, start: Block) -> Option<BlockData> {
    let mut body = Vec::new();
    for block in std::iter::successors(Some(start), |&block| function.blocks[block].jump_target()).take(MAX_COPIED) {
        let data = &function.blocks[block];
        if body.len() + data.body.len() > MAX_COPIED {
            return None;
        }
        body.extend_from_slice(&data.body);
        // Only the last block can run off the end of the function for free; a copy of that end is written as `ret`.
        // That saves nothing, so it is done only for a jump straight to the end, where `ret` reads better than `jmp`.
        let is_bare_end = data.exit.op == Op::End && body.is_empty() && function.return_type.is_none();
        if is_bare_end || matches!(data.exit.op, Op::Br | Op::Ret) {
            return Some(BlockData {
                body,
                exit: data.exit.clone(),
                targets: data.targets.clone(),
                ..BlockData::default()
            });
        }
    }
    None
}
