//! Loop-invariant code motion: an instruction whose operands come from outside a loop runs once, before it.
//!
//! ```bril
//! @main(i: int, k: int) {
//! .top:
//!   square: int = mul k k;
//!   print i;
//!   quotient: int = div square k;
//!   i: int = sub i quotient;
//!   more: bool = gt i k;
//!   br more .top .end;
//! .end:
//! }
//! ```
//!
//! `bril-opt --passes licm` moves the `mul`. The `div` stays, since for `k` = 0 it must fail after the `print`:
//!
//! ```bril
//! @main(i: int, k: int) {
//!   square: int = mul k k;
//! .top:
//!   print i;
//!   quotient: int = div square k;
//!   i: int = sub i quotient;
//!   more: bool = gt i k;
//!   br more .top .end;
//! .end:
//! }
//! ```
//!
//! An instruction that cannot fail can run early at no risk. One that can, such as `div`, `load` or a call that only
//! computes, moves only if entering the loop is sure to run it before anything is printed. What reads memory also
//! needs the loop to leave that memory alone.
//!
//! Moving what every complete trip would have run is sure to pay. Moving anything else is a *bet*, and just two kinds
//! are made: on constants, and on code under an invariant condition, which runs on every trip or on none. A lost bet is
//! paid for on each call, so a loop that offers many gets none, unless it is in `main`.
//!
//! Appel, *Modern Compiler Implementation*, 18.2.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashSet;

use super::safe_to_hoist::EarlyRunning;
use crate::analysis::Loop;
use crate::ir::{Block, Function, Inst, Op, Var};
use crate::passes::calls::purity::Effects;
use crate::passes::context::{Context, Graph};
use crate::passes::memory::alias_analysis::{Aliasing, MAX_COMPARED, Overlap, accesses_in_loops};

/// Bounds the work for one instruction, so that the pass stays linear.
const MAX_LOOPS_LEFT: usize = 8;
/// All or none are made, since a share of them on each run of the pass would add up.
const MAX_BETS: usize = 16;

pub(crate) fn hoist(function: &mut Function, context: &mut Context) -> usize {
    let graph = context.graph_with_preheaders(function);
    let loops = graph.loops();
    if loops.all.is_empty() {
        return 0;
    }
    let latches = loops.all.values().map(|data| data.latches.iter().copied());
    let mut hoister = Hoister {
        last_certain: latches.map(|latches| graph.dominators().common_dominator(latches)).collect(),
        writes: accesses_in_loops(function, &graph, |inst| context.effects(inst).writes_memory),
        aliasing: Aliasing::of(function, &graph, context),
        early: EarlyRunning::of(function, context),
        graph: &graph,
        bets: SecondaryMap::new(),
        steady: EntitySet::new(),
    };
    hoister.find_bets(function);
    let mut changes = 0;
    for &block in graph.dominators().preorder().iter().filter(|&&block| loops.depth(block) > 0) {
        let is_header = graph.loop_headed_by(block).is_some();
        let mut earlier = Effects::default();
        for inst in std::mem::take(&mut function.blocks[block].body) {
            let effects = context.effects(&inst);
            let home = hoister.best_block(
                &inst,
                effects,
                block,
                is_header && hoister.early.may_overtake(&inst, earlier, context),
            );
            if home == block {
                earlier = earlier | effects;
            } else {
                hoister.aliasing.definitions.record(home, &inst);
                changes += 1;
            }
            function.blocks[home].body.push(inst);
        }
    }
    changes
}

struct Hoister<'a> {
    graph: &'a Graph,
    /// For each loop, the last block that every complete trip passes through. So do the blocks that dominate it.
    last_certain: PrimaryMap<Loop, Block>,
    writes: SecondaryMap<Loop, Vec<Inst>>,
    aliasing: Aliasing,
    early: EarlyRunning,
    /// How many instructions each entry to a loop might run for nothing.
    bets: SecondaryMap<Loop, usize>,
    /// The invariants that are computed under an invariant condition.
    steady: EntitySet<Var>,
}

impl Hoister<'_> {
    fn is_certain(&self, block: Block, id: Loop) -> bool {
        self.graph.dominators().dominates(block, self.last_certain[id])
    }

    /// One that feeds a phi would leave a copy in its place.
    fn is_shared_constant(&self, inst: &Inst) -> bool {
        inst.op == Op::Const && inst.dest.is_some_and(|dest| !self.aliasing.definitions[dest].in_phi)
    }

    fn find_bets(&mut self, function: &Function) {
        let (graph, definitions) = (self.graph, &self.aliasing.definitions);
        let (loops, mut leaving, mut constants) = (graph.loops(), EntitySet::new(), FxHashSet::default());
        for &block in graph.dominators().preorder() {
            let Some(id) = loops.innermost(block) else { continue };
            let is_invariant = |var: Var, leaving: &EntitySet<Var>| {
                leaving.contains(var) || !loops.contains(id, definitions[var].block)
            };
            let is_certain = self.is_certain(block, id);
            let is_steady = matches!(graph.cfg.predecessors(block), &[from] if !is_certain && self.is_certain(from, id)
                && function.blocks[from].exit.args.iter().all(|&var| is_invariant(var, &leaving)));
            for (inst, dest) in function.blocks[block].body.iter().filter_map(|inst| Some((inst, inst.dest?))) {
                if self.is_shared_constant(inst) {
                    leaving.insert(dest);
                    // Value numbering will merge the equal ones.
                    for id in std::iter::successors(Some(id), |&id| loops.all[id].parent).take(MAX_LOOPS_LEFT) {
                        let is_new = !self.is_certain(block, id) && constants.insert((id, inst.as_constant()));
                        self.bets[id] += usize::from(is_new);
                    }
                } else if (is_certain || is_steady && !definitions[dest].in_phi)
                    && inst.args.iter().all(|&var| is_invariant(var, &leaving))
                    && self.early.cannot_fail(inst, definitions)
                {
                    leaving.insert(dest);
                    self.steady.extend(is_steady.then_some(dest));
                    self.bets[id] += usize::from(is_steady);
                }
            }
        }
        if function.name == "main" {
            self.bets.clear();
        }
    }

    fn best_block(&self, inst: &Inst, effects: Effects, mut block: Block, may_fail_early: bool) -> Block {
        if inst.dest.is_none() || !effects.only_computes() {
            return block;
        }
        let (loops, definitions) = (self.graph.loops(), &self.aliasing.definitions);
        let may_bet = self.is_shared_constant(inst) || inst.dest.is_some_and(|dest| self.steady.contains(dest));
        let loops_to_leave =
            if self.early.cannot_fail(inst, definitions) { MAX_LOOPS_LEFT } else { may_fail_early.into() };
        for _ in 0..loops_to_leave {
            let Some(id) = loops.innermost(block) else { break };
            if !(self.is_certain(block, id) || may_bet && self.bets[id] <= MAX_BETS)
                || inst.args.iter().any(|&var| loops.contains(id, definitions[var].block))
                || effects.reads_memory && self.may_be_overwritten(inst, id)
            {
                break;
            }
            block = self.graph.preheader(id);
        }
        block
    }

    fn may_be_overwritten(&self, reader: &Inst, id: Loop) -> bool {
        let is_harmless =
            |write| reader.op == Op::Load && self.aliasing.overlap(write, reader.args[0]) == Overlap::Never;
        self.writes[id].len() > MAX_COMPARED || !self.writes[id].iter().all(is_harmless)
    }
}
