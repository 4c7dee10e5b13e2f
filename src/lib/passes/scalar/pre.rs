//! Partial redundancy elimination. An instruction at a join is *partially redundant* if some ways in have already
//! computed its value. Computing it on the other ways too makes it wholly redundant, and a phi replaces it.
//!
//! ```bril
//! @main(a: int, b: int, c: bool) {
//!   br c .left .right;
//! .left:
//!   x: int = mul a b;
//!   print x;
//!   jmp .join;
//! .right:
//!   a: int = add a b;
//! .join:
//!   y: int = mul a b;
//!   print y;
//! }
//! ```
//!
//! `bril-opt --passes pre` gives:
//!
//! ```bril
//! @main(a: int, b: int, c: bool) {
//!   br c .left .right;
//! .left:
//!   y: int = mul a b;
//!   print y;
//!   jmp .join;
//! .right:
//!   a: int = add a b;
//!   y: int = mul a b;
//! .join:
//!   print y;
//! }
//! ```
//!
//! An operand that is a phi of the join is first *translated* into the input that each way in gives it. The new
//! instruction runs just when the old one would have, so no path gets longer; one that can fail must not overtake any
//! output of the join. Nothing is put on an edge out of a branch, where it would need a block and so a jump.
//!
//! Morel and Renvoise, 1979. This form for SSA follows VanDrunen and Hosking, *Value-based partial redundancy
//! elimination*, 2004, one join at a time.

use rustc_hash::FxHashMap;

use super::gvn::Expression;
use crate::analysis::Definitions;
use crate::ir::{Block, Function, Inst, Phi, Var};
use crate::passes::calls::purity::Effects;
use crate::passes::context::Context;
use crate::passes::loops::safe_to_hoist::EarlyRunning;

/// These bound the work for one instruction, and the copies made of it.
const MAX_WAYS_IN: usize = 4;
const MAX_EARLIER_TRIED: usize = 8;

pub(crate) fn remove_partial_redundancy(function: &mut Function, context: &mut Context) -> usize {
    let graph = context.graph(function);
    let (dominators, mut definitions) = (graph.dominators(), Definitions::of(function));
    let mut computed = FxHashMap::<Expression, Vec<Var>>::default();
    let (early, mut changes) = (EarlyRunning::of(function, context), 0);
    for &block in graph.cfg.reverse_postorder() {
        let sources = graph.cfg.predecessors(block);
        // At a loop's header the value would come from the trip before, and keeping it would cost a copy.
        let is_join = (2..=MAX_WAYS_IN).contains(&sources.len()) && graph.loop_headed_by(block).is_none();
        let inputs = function.blocks[block].phis.iter().filter(|_| is_join);
        let inputs = inputs.flat_map(|phi| phi.inputs.iter().map(|&(from, var)| ((phi.dest, from), var)));
        let mut inputs: FxHashMap<(Var, Block), Var> = inputs.collect();
        let mut earlier = Effects::default();
        for inst in std::mem::take(&mut function.blocks[block].body) {
            let translated = |from: Block| {
                let translate =
                    |&arg: &Var| inputs.get(&(arg, from)).copied().or((definitions[arg].block != block).then_some(arg));
                let copy = Inst { args: inst.args.iter().map(translate).collect::<Option<_>>()?, ..inst.clone() };
                // A variable that lives on past the join, or serves another phi, could not share this one's name.
                let is_at_hand = |&&var: &&Var| {
                    let home = definitions[var].block;
                    dominators.dominates(home, from) && !dominators.dominates(home, block) && !definitions[var].in_phi
                };
                let candidates = computed.get(&Expression::of(&copy, context)?).into_iter().flatten();
                let found = candidates.rev().take(MAX_EARLIER_TRIED).find(is_at_hand).copied();
                (found.is_some() || function.blocks[from].jump_target().is_some()).then_some((from, found, copy))
            };
            let may_move = is_join && inst.as_constant().is_none() && early.may_overtake(&inst, earlier, context);
            let ways: Option<Vec<_>> = may_move.then(|| sources.iter().copied().map(translated).collect()).flatten();
            let Some((dest, ways)) = inst.dest.zip(ways.filter(|ways| ways.iter().any(|way| way.1.is_some()))) else {
                if let Some((expression, dest)) = Expression::of(&inst, context).zip(inst.dest) {
                    computed.entry(expression).or_default().push(dest);
                }
                earlier = earlier | context.effects(&inst);
                function.blocks[block].body.push(inst);
                continue;
            };
            let mut phi = Phi::new(dest, inst.ty.clone(), Vec::new());
            for (from, found, mut copy) in ways {
                let input = found.unwrap_or_else(|| {
                    let var = *copy.dest.insert(function.new_version(dest));
                    definitions.record(from, &copy);
                    function.blocks[from].body.push(copy);
                    var
                });
                phi.inputs.push((from, input));
                inputs.insert((dest, from), input);
            }
            function.blocks[block].phis.push(phi);
            changes += 1;
        }
    }
    changes
}
