//! Code hoisting: two computations of one value, neither of which dominates the other, become one above them both.
//!
//! ```bril
//! @main(a: int, c: bool) {
//!   br c .extra .end;
//! .extra:
//!   x: int = mul a a;
//!   print x c;
//! .end:
//!   y: int = mul a a;
//!   print y;
//! }
//! ```
//!
//! `bril-opt --passes hoist` gives:
//!
//! ```bril
//! @main(a: int, c: bool) {
//!   x: int = mul a a;
//!   br c .extra .end;
//! .extra:
//!   print x c;
//! .end:
//!   print x;
//! }
//! ```
//!
//! It is done only if the expression is *very busy* at the end of their nearest common dominator: every path from there
//! reaches one of the two. So no path gets longer, and one that met both gets shorter. Only what cannot fail moves.
//! The operands are assigned above both computations, and so above that block's end too.
//!
//! Muchnick, *Advanced Compiler Design and Implementation*, 13.5.

use rustc_hash::FxHashMap;

use super::gvn::Expression;
use crate::analysis::{Definitions, UnionFind};
use crate::ir::{Block, Function, Inst, Var};
use crate::passes::context::Context;
use crate::passes::control::restructure::apply_replacements;
use crate::passes::loops::safe_to_hoist::EarlyRunning;

/// Bounds the searches, so that the pass stays linear.
const MAX_BLOCKS: usize = 24;

pub(crate) fn hoist(function: &mut Function, context: &mut Context) -> usize {
    let graph = context.graph(function);
    let (dominators, definitions) = (graph.dominators(), Definitions::of(function));
    let early = EarlyRunning::of(function, context);
    let mut latest = FxHashMap::<Expression, (Block, Var)>::default();
    let mut replacements = UnionFind::default();
    let mut changes = 0;
    for &block in dominators.preorder() {
        for index in 0..function.blocks[block].body.len() {
            let mut inst = function.blocks[block].body[index].clone();
            // The input of a phi hopes to be computed straight into the phi's variable, and two cannot share that.
            let is_movable = |dest: &Var| !definitions[*dest].in_phi && early.cannot_fail(&inst, &definitions);
            let Some(dest) = inst.dest.filter(is_movable) else { continue };
            inst.args.iter_mut().for_each(|var| *var = replacements.root(*var));
            let Some(expression) = Expression::of(&inst, context) else { continue };
            let Some((other_block, other)) = latest.insert(expression.clone(), (block, dest)) else { continue };
            let mut above = std::iter::successors(Some(other_block), |&it| dominators.immediate(it)).take(MAX_BLOCKS);
            let Some(top) = above.find(|&it| dominators.dominates(it, block)) else { continue };
            if top != other_block {
                if !always_reaches(function, top, [other_block, block]) {
                    continue;
                }
                let shared = function.new_version(other);
                function.blocks[top].body.push(Inst { dest: Some(shared), ..inst });
                replacements.merge(other, shared);
            }
            replacements.merge(dest, other);
            latest.insert(expression, (top, replacements.root(other)));
            changes += 1;
        }
    }
    for block in function.blocks.values_mut() {
        block.body.retain(|inst| inst.dest.is_none_or(|dest| replacements.root(dest) == dest));
    }
    apply_replacements(function, replacements);
    changes
}

/// Whether every path out of `start` comes to one of the `goals` before it returns or is back at `start`.
fn always_reaches(function: &Function, start: Block, goals: [Block; 2]) -> bool {
    let (mut found, mut done) = (vec![start], 0);
    while let Some(&block) = found.get(done) {
        let targets = &function.blocks[block].targets;
        if targets.is_empty() || targets.contains(&start) || found.len() + targets.len() > MAX_BLOCKS {
            return false;
        }
        for target in targets {
            found.extend((!goals.contains(target) && !found.contains(target)).then_some(target));
        }
        done += 1;
    }
    true
}
