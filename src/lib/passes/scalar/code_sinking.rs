//! Sinking: a computation moves down to the latest block that still dominates all its readers, so the paths that do
//! not need it skip it.
//!
//! ```bril
//! @main(a: int, c: bool) {
//!   square: int = mul a a;
//!   br c .show .end;
//! .show:
//!   print square;
//! .end:
//! }
//! ```
//!
//! `bril-opt --passes sink` gives:
//!
//! ```bril
//! @main(a: int, c: bool) {
//!   br c .show .end;
//! .show:
//!   square: int = mul a a;
//!   print square;
//! .end:
//! }
//! ```
//!
//! Only what has no effect and cannot fail moves, and in SSA its operands still hold the same values further down. It
//! may leave a loop but never enters one, where it would run more often. Going backwards moves readers first, so a whole chain of
//! computations can follow its last reader.
//!
//! This is the "schedule late" step of Click, *Global code motion, global value numbering*, 1995.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::dce::is_observable;
use crate::analysis::{Cfg, Definitions, Dominators, Loops};
use crate::ir::{Block, Function, Inst, Op, Var};
use crate::passes::context::Context;

pub(crate) fn sink(function: &mut Function, context: &mut Context) -> usize {
    let graph = context.graph(function);
    let (cfg, dominators, loops) = (&graph.cfg, graph.dominators(), graph.loops());
    if has_irreducible_cycle(function, cfg, dominators) {
        return 0;
    }
    let definitions = Definitions::of(function);
    let mut readers = Readers { dominators, spans: SecondaryMap::new() };
    for phi in function.phis() {
        phi.inputs.iter().for_each(|&(from, var)| readers.add(var, from));
    }

    let mut arrivals = SecondaryMap::<Block, Vec<Inst>>::new();
    let mut changes = 0;
    for &block in dominators.preorder().iter().rev() {
        let data = &mut function.blocks[block];
        data.exit.args.iter().for_each(|&var| readers.add(var, block));
        // Were `c = lt i n` to sink below `i = add i one`, the old and the new `i` would be needed at once, and leaving
        // SSA would cost a copy. So what reads a variable of a phi moves one block at most, and past no such step.
        let mut may_pass_a_version = false;
        for inst in std::mem::take(&mut data.body).into_iter().rev() {
            let is_movable = inst.op != Op::Undef
                && !is_observable(&inst, inst.args.last().and_then(|&it| definitions[it].constant));
            let latest = inst.dest.filter(|_| is_movable).and_then(|dest| readers.common_dominator(dest));
            let mut home = latest.map_or(block, |latest| outside_new_loops(latest, block, loops, dominators));
            let is_next = !may_pass_a_version && cfg.predecessors(home) == [block];
            if !is_next && inst.args.iter().any(|&var| definitions[var].in_phi && definitions[var].constant.is_none()) {
                home = block;
            }
            inst.args.iter().for_each(|&var| readers.add(var, home));
            if home == block {
                may_pass_a_version |= inst.dest.is_some_and(|dest| definitions[dest].in_phi);
                data.body.push(inst);
            } else {
                arrivals[home].push(inst);
                changes += 1;
            }
        }
        data.body.reverse();
    }
    for (block, arrived) in arrivals.iter_mut() {
        function.blocks[block].body.splice(..0, arrived.drain(..).rev());
    }
    changes
}

/// The latest dominator of `latest` that is in no loop but those that `block` is in.
fn outside_new_loops(mut latest: Block, block: Block, loops: &Loops, dominators: &Dominators) -> Block {
    while let Some(id) = loops.innermost(latest).filter(|&id| !loops.contains(id, block)) {
        latest = dominators.immediate(loops.all[id].header).expect("the entry is no loop's header");
    }
    latest
}

/// Such a cycle is not among the loops, so nothing would keep code from sinking into it.
fn has_irreducible_cycle(function: &Function, cfg: &Cfg, dominators: &Dominators) -> bool {
    let mut seen = EntitySet::new();
    cfg.reverse_postorder().iter().any(|&block| {
        seen.insert(block);
        function.blocks[block].targets.iter().any(|&to| seen.contains(to) && !dominators.dominates(to, block))
    })
}

/// The first and last block in the dominator tree's preorder that read each variable.
struct Readers<'a> {
    dominators: &'a Dominators,
    spans: SecondaryMap<Var, Option<[Block; 2]>>,
}

impl Readers<'_> {
    fn add(&mut self, var: Var, block: Block) {
        let place = |block: &Block| self.dominators.subtree(*block).start;
        let [first, last] = self.spans[var].unwrap_or([block; 2]);
        self.spans[var] = Some([std::cmp::min_by_key(first, block, place), std::cmp::max_by_key(last, block, place)]);
    }

    fn common_dominator(&self, var: Var) -> Option<Block> {
        self.spans[var].map(|span| self.dominators.common_dominator(span.into_iter()))
    }
}
