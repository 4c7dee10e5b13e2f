//! Loop rotation: `while (c) body` becomes `if (c) do body while (c)`.
//!
//! ```bril
//! @main(i: int, n: int) {
//! .test:
//!   more: bool = lt i n;
//!   br more .body .end;
//! .body:
//!   i: int = add i i;
//!   jmp .test;
//! .end:
//!   print i;
//! }
//! ```
//!
//! `bril-opt --passes rotate,copy-prop,simplify-cfg` gives:
//!
//! ```bril
//! @main(i: int, n: int) {
//!   more: bool = lt i n;
//!   br more .body .end;
//! .body:
//!   i: int = add i i;
//!   more: bool = lt i n;
//!   br more .body .end;
//! .end:
//!   print i;
//! }
//! ```
//!
//! The way into the loop gets its own copy of the test, and the original is left to follow the body. The same
//! instructions run in the same order, but each trip ends in a branch rather than a jump and a branch. The first test
//! often folds, and the body is sure to run once the loop is entered, which lets invariant code leave it.
//!
//! Muchnick, *Advanced Compiler Design and Implementation*, 18.5, calls it loop inversion.

use crate::ir::{Block, Function, Op};
use crate::passes::context::Context;
use crate::passes::control::restructure::{Duplicate, duplicate_blocks};

/// The longest test worth copying.
const MAX_COPIED: usize = 16;

pub(crate) fn rotate_loops(function: &mut Function, context: &mut Context) -> usize {
    let graph = context.graph(function);
    let (cfg, loops) = (&graph.cfg, graph.loops());
    let mut requests = Vec::new();
    for (id, data) in loops.all.iter() {
        let tests = |block: Block| {
            let block = &function.blocks[block];
            block.exit.op == Op::Br && block.targets.iter().any(|&target| !loops.contains(id, target))
        };
        let is_own_test = |latch: Block| tests(latch) && loops.innermost(latch) == Some(id);
        let is_rotated = data.latches.iter().all(|&latch| is_own_test(latch));
        let size = function.blocks[data.header].body.len();
        if tests(data.header) && !is_rotated && size <= MAX_COPIED && context.allows_small_copy(size + 1) {
            let entries = cfg.predecessors(data.header).iter().filter(|&&from| !loops.contains(id, from));
            requests.push(Duplicate { block: data.header, predecessors: entries.copied().collect(), goes_to: None });
        }
    }
    duplicate_blocks(function, &requests);
    requests.len()
}
