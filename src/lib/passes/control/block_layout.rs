//! Block layout. A branch costs the same wherever its targets are, but a jump to the very next block is free, and so
//! is a return at the very end of a function with no result.
//!
//! ```bril
//! @main(a: int) {
//!   jmp .first;
//! .second:
//!   print a a;
//!   ret;
//! .first:
//!   print a;
//!   jmp .second;
//! }
//! ```
//!
//! `bril-opt --passes layout` gives:
//!
//! ```bril
//! @main(a: int) {
//! .first:
//!   print a;
//! .second:
//!   print a a;
//! }
//! ```
//!
//! Only one block can stand above another, so of the blocks that jump to one place, the one likely to run most
//! often is chosen. That links the blocks into chains, which are then written one after another. No edge changes, so
//! a bad guess costs a jump and nothing else.
//!
//! Pettis and Hansen, *Profile guided code positioning*, 1990, with guesses for a profile.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::simplify_cfg::skip_empty_blocks;
use crate::ir::{Block, BlockData, ENTRY, Function, Op};
use crate::passes::context::{Context, Graph};

/// How many trips a loop is guessed to make.
const TRIPS: f64 = 8.0;

/// Says how many jumps it saved.
pub(crate) fn lay_out(function: &mut Function, context: &mut Context) -> usize {
    let before = count_jumps(function);
    let end = share_one_end(function);
    skip_empty_blocks(function);
    let graph = context.graph(function);
    let (cfg, frequencies) = (&graph.cfg, estimate_frequencies(function, &graph));

    let mut below = SecondaryMap::<Block, Option<Block>>::new();
    let mut has_above = EntitySet::new();
    for &block in cfg.reverse_postorder() {
        let jumpers = cfg.predecessors(block).iter().filter(|&&from| function.blocks[from].jump_target().is_some());
        // On a tie the last in the text wins, which is the one that fell through in the source.
        if let Some(&above) = jumpers.max_by(|&&a, &&b| frequencies[a].total_cmp(&frequencies[b])) {
            below[above] = Some(block);
            has_above.insert(block);
        }
    }

    let mut placed = EntitySet::new();
    let mut chain_from = |head: Block| -> Vec<Block> {
        std::iter::successors(Some(head), |&block| below[block]).take_while(|&block| placed.insert(block)).collect()
    };
    // An endless loop of jumps is a chain with no head, and is picked up by the second sweep.
    let blocks = || cfg.reverse_postorder().iter().copied();
    let heads = blocks().filter(|&block| !has_above.contains(block)).chain(blocks());
    let mut chains: Vec<Vec<Block>> = heads.map(&mut chain_from).filter(|chain| !chain.is_empty()).collect();
    chains.sort_by_key(|chain| chain[0] != ENTRY && chain.last() == Some(&end));
    function.arrange(&chains.concat());
    before.saturating_sub(count_jumps(function))
}

pub(crate) fn count_jumps(function: &Function) -> usize {
    function
        .blocks
        .iter()
        .filter(|(block, data)| data.jump_target().is_some() && !function.falls_through(*block))
        .count()
}

/// Makes every block that would run off the end go to one new block, the last, which does.
pub(crate) fn share_one_end(function: &mut Function) -> Block {
    let end = function.blocks.next_key();
    function.blocks.values_mut().filter(|block| block.exit.op == Op::End).for_each(|block| block.go_to(end));
    function.blocks.push(BlockData::default())
}

/// Guesses that a branch goes either way equally often, unless one way leaves a loop.
fn estimate_frequencies(function: &Function, graph: &Graph) -> SecondaryMap<Block, f64> {
    let (cfg, loops) = (&graph.cfg, graph.loops());
    let mut frequencies = SecondaryMap::<Block, f64>::new();
    let mut done = EntitySet::new();
    frequencies[ENTRY] = 1.0;
    for &block in cfg.reverse_postorder() {
        done.insert(block);
        let innermost = loops.innermost(block);
        if innermost.is_some_and(|id| loops.all[id].header == block) {
            frequencies[block] *= TRIPS;
        }
        let targets = &function.blocks[block].targets;
        let weight =
            |target: Block| if innermost.is_some_and(|id| !loops.contains(id, target)) { 1.0 } else { TRIPS - 1.0 };
        let share = frequencies[block] / targets.iter().map(|&target| weight(target)).sum::<f64>();
        for &target in targets.iter().filter(|&&target| !done.contains(target)) {
            frequencies[target] += share * weight(target);
        }
    }
    frequencies
}
