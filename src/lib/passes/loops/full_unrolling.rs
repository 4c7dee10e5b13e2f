//! Full unrolling: a loop that constants show to make few trips is written out, one copy for each.
//!
//! ```bril
//! @main(x: int) {
//!   one: int = const 1;
//!   three: int = const 3;
//!   i: int = const 0;
//! .top:
//!   x: int = mul x x;
//!   i: int = add i one;
//!   more: bool = lt i three;
//!   br more .top .end;
//! .end:
//!   print x;
//! }
//! ```
//!
//! `bril-opt --passes unroll,sccp,copy-prop,dce,simplify-cfg` gives:
//!
//! ```bril
//! @main(x: int) {
//!   x: int = mul x x;
//!   x: int = mul x x;
//!   x: int = mul x x;
//!   print x;
//! }
//! ```
//!
//! The pass only *peels*: it puts copies of the body, tests and all, in front of the loop. That is right however many
//! there are. Constant propagation then decides each test and deletes what is left of the loop.
//!
//! To learn how many to make, it folds the loop's constants on paper, trip by trip, until no way leads round again.
//! So the counter may be a float or may double, and the loop may have other exits. It also learns how much will not
//! fold, which must fit in the room that the program has to grow. A loop with others inside it is unrolled only if
//! they can all follow, which they do in a later round.
//!
//! Muchnick, *Advanced Compiler Design and Implementation*, 17.4.3. LLVM estimates the gain in the same way.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::copying::Copier;
use crate::analysis::{Definitions, Loop};
use crate::ir::{Block, Constant, Function, Op, Var, evaluate};
use crate::passes::context::{Context, Graph};

/// The most instructions that the copies of one loop may hold before they are folded.
const MAX_COPIED: usize = 2000;
/// Even a copy that folds away takes time to compile, so this many of its instructions count as one.
const FOLDED_PER_INSTRUCTION: usize = 10;
const MAX_NESTING: u32 = 4;

pub(crate) fn unroll(function: &mut Function, context: &mut Context) -> usize {
    let graph = context.graph_with_preheaders(function);
    let loops = graph.loops();
    if loops.all.is_empty() {
        return 0;
    }
    let (definitions, sizes) = (Definitions::of(function), graph.loop_sizes(function));
    let mut deepest_first: Vec<Loop> = loops.all.keys().rev().collect();
    deepest_first.sort_by_key(|&id| std::cmp::Reverse(loops.all[id].depth));
    let (mut copier, mut is_stale) = (Copier::default(), EntitySet::new());
    let mut changes = 0;
    for id in deepest_first {
        let mut forecast = Forecast::new(function, &graph, &definitions, context.room + sizes[id]);
        let header = loops.all[id].header;
        forecast.arrivals.insert(header, vec![graph.preheader(id)]);
        if !is_stale.contains(id)
            && sizes[id] <= MAX_COPIED
            && let Some(trips) = forecast.follow(id, MAX_NESTING).filter(|&trips| trips > 1)
            && trips * sizes[id] <= MAX_COPIED
            && context.spend(forecast.cost().saturating_sub(sizes[id]))
        {
            // The loop itself serves as the last trip.
            let blocks = graph.blocks(id);
            let first = (1..trips).fold(header, |next, _| copier.copy_trip(function, &blocks, next).header);
            function.blocks[graph.preheader(id)].retarget(header, first);
            is_stale.insert(id);
            changes += 1;
        }
        is_stale.extend(loops.all[id].parent.filter(|_| is_stale.contains(id)));
    }
    copier.finish(function);
    changes
}

/// What constant propagation will find in the copies. A mistake here can only waste space.
struct Forecast<'a> {
    function: &'a Function,
    graph: &'a Graph,
    definitions: &'a Definitions,
    values: FxHashMap<Var, Option<Constant>>,
    /// For each block still to be followed, the blocks that may lead to it.
    arrivals: FxHashMap<Block, Vec<Block>>,
    copied: usize,
    unfolded: usize,
    max_cost: usize,
    decided_exits: usize,
}

impl<'a> Forecast<'a> {
    fn new(function: &'a Function, graph: &'a Graph, definitions: &'a Definitions, max_cost: usize) -> Self {
        let (values, arrivals) = Default::default();
        Self { function, graph, definitions, values, arrivals, copied: 0, unfolded: 0, max_cost, decided_exits: 0 }
    }

    fn cost(&self) -> usize {
        self.unfolded.max(self.copied / FOLDED_PER_INSTRUCTION)
    }

    /// How many trips the loop makes at most.
    fn follow(&mut self, id: Loop, nesting_left: u32) -> Option<usize> {
        let header = self.graph.loops().all[id].header;
        let mut trips = 0;
        while self.arrivals.contains_key(&header) {
            let decided_before = self.decided_exits;
            for &block in self.graph.parts(id) {
                match self.graph.loop_headed_by(block).filter(|&inner| inner != id) {
                    Some(inner) => _ = self.follow(inner, nesting_left.checked_sub(1)?)?,
                    None => self.follow_block(block, id),
                }
            }
            if self.decided_exits == decided_before || self.copied > MAX_COPIED || self.cost() > self.max_cost {
                return None;
            }
            trips += 1;
        }
        Some(trips)
    }

    fn follow_block(&mut self, block: Block, id: Loop) {
        self.copied += 1;
        let Some(sources) = self.arrivals.remove(&block) else { return };
        let data = &self.function.blocks[block];
        let merged = data.phis.iter().map(|phi| {
            let mut inputs = phi.inputs.iter().filter(|(from, _)| sources.contains(from)).map(|it| self.value(it.1));
            (phi.dest, inputs.next().flatten().filter(|&first| inputs.all(|input| input == Some(first))))
        });
        self.values.extend(merged.collect::<Vec<_>>());
        for inst in &data.body {
            let operands: Option<SmallVec<[Constant; 3]>> = inst.args.iter().map(|&var| self.value(var)).collect();
            let value = inst.as_constant().or_else(|| evaluate(inst.op, &operands?).ok());
            self.values.extend(inst.dest.map(|dest| (dest, value)));
            self.unfolded += usize::from(!value.is_some_and(Constant::is_portable));
        }
        self.copied += data.body.len();
        let mut taken = &data.targets[..];
        if data.exit.op == Op::Br {
            if let Some(Constant::Bool(truth)) = self.value(data.exit.args[0]) {
                self.decided_exits += taken.iter().filter(|&&to| !self.graph.loops().contains(id, to)).count();
                taken = std::slice::from_ref(&taken[usize::from(!truth)]);
            } else {
                self.unfolded += 1;
            }
        }
        taken.iter().for_each(|&to| self.arrivals.entry(to).or_default().push(block));
    }

    fn value(&self, var: Var) -> Option<Constant> {
        self.values.get(&var).copied().unwrap_or(self.definitions[var].constant)
    }
}
