//! Control-flow clean-up: skip empty blocks, turn a branch with one target into a jump, and join a block to its only
//! predecessor.
//!
//! ```bril
//! @main(c: bool) {
//!   br c .left .right;
//! .left:
//!   jmp .end;
//! .right:
//!   jmp .end;
//! .end:
//!   print c;
//! }
//! ```
//!
//! `bril-opt --passes simplify-cfg` gives:
//!
//! ```bril
//! @main(c: bool) {
//!   print c;
//! }
//! ```
//!
//! None of the three changes what else runs, or in what order. Little of this saves an instruction by itself, but other
//! passes see further in a tidy graph.
//!
//! Cooper and Torczon, *Engineering a Compiler*, 10.2.2, where it is called Clean.

use super::restructure::tidy;
use crate::analysis::{Cfg, UnionFind};
use crate::ir::{Block, ENTRY, Function, Inst, Op};
use crate::passes::context::Context;

pub(crate) fn simplify(function: &mut Function, context: &mut Context) -> usize {
    let skipped = skip_in_order(function, context.graph(function).cfg.reverse_postorder());
    let joined = join_straight_lines(function, &context.graph(function).cfg);
    if skipped + joined > 0 {
        tidy(function);
    }
    skipped + joined
}

pub(crate) fn skip_empty_blocks(function: &mut Function) -> usize {
    skip_in_order(function, Cfg::of(function).reverse_postorder())
}

/// An empty block before phis stays, since it tells them which way control came. Going backwards lets a whole nest
/// of empty conditionals collapse at once.
fn skip_in_order(function: &mut Function, reverse_postorder: &[Block]) -> usize {
    let mut destinations = UnionFind::<Block>::default();
    let mut changes = 0;
    for &block in reverse_postorder.iter().rev() {
        let data = &mut function.blocks[block];
        if data.exit.op == Op::Br && destinations.root(data.targets[0]) == destinations.root(data.targets[1]) {
            data.go_to(data.targets[0]);
            changes += 1;
        }
        let is_empty = block != ENTRY && data.phis.is_empty() && data.body.is_empty();
        if let Some(target) = data.jump_target().filter(|&target| is_empty && function.blocks[target].phis.is_empty()) {
            // In an empty endless loop this does nothing for the last block, so the loop remains.
            changes += usize::from(destinations.root(target) != block);
            destinations.merge(block, target);
        }
    }
    let targets = function.blocks.values_mut().flat_map(|block| &mut block.targets);
    targets.for_each(|target| *target = destinations.root(*target));
    changes
}

fn join_straight_lines(function: &mut Function, cfg: &Cfg) -> usize {
    let mut homes = UnionFind::<Block>::default();
    let mut changes = 0;
    for &block in cfg.reverse_postorder() {
        while let Some(next) = function.blocks[block].jump_target().filter(|&next| cfg.predecessors(next).len() == 1) {
            let mut absorbed = std::mem::take(&mut function.blocks[next]);
            let data = &mut function.blocks[block];
            data.body.extend(absorbed.phis.into_iter().map(|phi| {
                let input = phi.inputs.iter().find(|(from, _)| cfg.is_reachable(*from)).expect("the phi is complete");
                Inst { dest: Some(phi.dest), ty: phi.ty, ..Inst::effect(Op::Id, &[input.1]) }
            }));
            data.body.append(&mut absorbed.body);
            (data.exit, data.targets) = (absorbed.exit, absorbed.targets);
            homes.merge(next, block);
            changes += 1;
        }
    }
    function.rename_predecessors(|from| homes.root(from));
    changes
}
