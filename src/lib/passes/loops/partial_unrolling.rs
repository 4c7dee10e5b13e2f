//! Partial unrolling: a counted loop makes several trips for each test, while it knows that there are that many left.
//!
//! ```bril
//! @main(n: int) {
//!   one: int = const 1;
//!   i: int = const 0;
//! .top:
//!   print n;
//!   i: int = add i one;
//!   more: bool = lt i n;
//!   br more .top .end;
//! .end:
//! }
//! ```
//!
//! `bril-opt --passes unroll-counted,copy-prop,simplify-cfg,dce,gvn,dce,licm` gives:
//!
//! ```bril
//! @main(n: int) {
//!   one: int = const 1;
//!   i: int = const 0;
//!   constant: int = const 3;
//!   enough: bool = lt constant n;
//!   br enough .block .block.2;
//! .block:
//!   limit: int = sub n constant;
//!   constant: int = const 4;
//! .top:
//!   print n;
//!   print n;
//!   print n;
//!   print n;
//!   i: int = add i constant;
//!   enough: bool = lt i limit;
//!   br enough .top .block.1;
//! .block.1:
//!   more: bool = lt i n;
//!   br more .block.2 .end;
//! .block.2:
//! .top.1:
//!   print n;
//!   i: int = add i one;
//!   more: bool = lt i n;
//!   br more .top.1 .end;
//! .end:
//! }
//! ```
//!
//! If `i < n - 3`, the next three tests would pass, so the fast loop leaves them out. The old loop makes the trips
//! that remain. For an `n` near the least integer `n - 3` wraps, so the way in also makes sure that it has not.
//! A loop from `i` to `i + m` asks first whether `3 < m`, which an outer loop can often work out once.
//!
//! When the number of trips is a constant, the odd ones are written out in front and no second loop is needed.
//!
//! Dongarra and Hinds, *Unrolling loops in Fortran*, 1979; Cooper and Torczon, *Engineering a Compiler*, 8.5.2.

use super::copying::{Arithmetic, Copier};
use super::safe_to_hoist::EarlyRunning;
use super::trip_count::{CountedLoop, Test};
use crate::analysis::Definitions;
use crate::ir::{Block, BlockData, Constant, Function, Op, Slot};
use crate::passes::context::Context;

/// How many trips the fast loop makes at once, if the count is unknown. Short loops never get to use a longer one.
const FACTOR: usize = 4;
const MAX_FACTOR: usize = 10;
/// Beyond this, the test is too small a part of a trip to be worth the space.
const MAX_UNROLLED_SIZE: usize = 100;

pub(crate) fn unroll(function: &mut Function, context: &mut Context) -> usize {
    let graph = context.graph_with_preheaders(function);
    if graph.loops().all.is_empty() {
        return 0;
    }
    let (definitions, sizes) = (Definitions::of(function), graph.loop_sizes(function));
    let (early, mut copier) = (EarlyRunning::of(function, context), Copier::default());
    let mut changes = 0;
    for id in graph.innermost_loops() {
        let Some(counted) = CountedLoop::of(function, &graph, &definitions, id) else { continue };
        let (blocks, size) = (graph.parts(id), sizes[id]);
        let calls = blocks.iter().any(|&block| function.blocks[block].insts().any(|inst| inst.op == Op::Call));
        let most = (MAX_UNROLLED_SIZE.min(context.room) / size).min(MAX_FACTOR);
        // A loop that starts at its bound is one that `exit-values` has been at.
        if calls || counted.start == counted.bound {
            continue;
        }
        let mut unroller = Unroller { function, copier: &mut copier, counted: &counted, blocks };
        let copies = match counted.trips(&definitions).and_then(|trips| usize::try_from(trips).ok()) {
            Some(trips) => {
                let Some(factor) = (2..=most.min(trips)).rfind(|factor| factor + trips % factor <= most) else {
                    continue;
                };
                unroller.unroll_exactly(factor, trips % factor);
                factor + trips % factor
            }
            // The new tests read these two before the loop would have.
            None if most >= FACTOR
                && [counted.start, counted.bound].iter().all(|&it| early.is_sure_to_fit(it, Slot::Int)) =>
            {
                unroller.add_fast_loop(&definitions);
                FACTOR
            }
            None => continue,
        };
        context.spend(copies * size);
        changes += 1;
    }
    copier.finish(function);
    changes
}

struct Unroller<'a> {
    function: &'a mut Function,
    copier: &'a mut Copier,
    counted: &'a CountedLoop,
    blocks: &'a [Block],
}

impl Unroller<'_> {
    /// Puts `count` trips with no test in front of `next`, and returns the way into them.
    fn untested_trips(&mut self, count: usize, next: Block) -> Block {
        (0..count).fold(next, |next, _| {
            let trip = self.copier.copy_trip(self.function, self.blocks, next);
            self.function.blocks[trip.copy_of(self.counted.latch)].go_to(next);
            trip.header
        })
    }

    fn unroll_exactly(&mut self, factor: usize, odd_trips: usize) {
        let header = self.blocks[0];
        let top = self.untested_trips(factor - 1, header);
        let first = self.untested_trips(odd_trips, top);
        self.function.blocks[self.counted.latch].retarget(header, top);
        self.function.blocks[self.counted.preheader].retarget(header, first);
    }

    fn add_fast_loop(&mut self, definitions: &Definitions) {
        let &CountedLoop { preheader, latch, start, next, step, test, bound, .. } = self.counted;
        let (counted, slow) = (self.counted, self.blocks[0]);
        // How far beyond the counter the last of the omitted tests may look.
        let reach = (FACTOR as i64 - 1) * step;
        let passes = |code: &mut Arithmetic, near, far| {
            let [low, high] = counted.ascending(near, far);
            code.op(if test == Test::ShortOrAt { Op::Le } else { Op::Lt }, low, high)
        };
        let last = self.copier.copy_trip(self.function, self.blocks, slow);
        let fast = self.untested_trips(FACTOR - 1, last.header);
        let mut code = Arithmetic::new(self.function, "limit");
        let limit = code.op_int(Op::Sub, bound, reach);
        let mut set_limit = code.code;

        // The last trip asks for another round first, and only then makes the old test. One that looks at the counter
        // from before the step is within `reach`, and need not be made at all.
        let bottom = last.copy_of(latch);
        let old_test = if counted.lead == 0 {
            slow
        } else {
            let BlockData { exit, targets, .. } = self.function.blocks[bottom].clone();
            let mut insts = self.blocks.iter().flat_map(|&block| &self.function.blocks[block].body);
            let body = Vec::from_iter(insts.find(|inst| inst.dest == Some(exit.args[0])).cloned());
            self.copier.add(self.function, latch, BlockData { body, exit, targets, ..BlockData::default() })
        };
        let mut code = Arithmetic::new(self.function, "limit");
        let again = passes(&mut code, next, limit);
        let new_test = code.branch(again, [fast, old_test]);
        let new_test = self.copier.add(self.function, latch, new_test);
        self.function.blocks[bottom].go_to(new_test);

        let mut code = Arithmetic::new(self.function, "limit");
        let reached = definitions.int(start).and_then(|start| start.checked_add(reach));
        let way_in = if let Some(reached) = reached.filter(|&it| Constant::Int(it).is_portable()) {
            // A bound beyond `start + reach` is far enough from the edge.
            let reached = code.int(reached);
            let is_long = passes(&mut code, reached, bound);
            let mut way_in = code.branch(is_long, [fast, slow]);
            let setup = BlockData { body: set_limit, ..BlockData::leading_to(fast) };
            way_in.targets[0] = self.copier.add(self.function, preheader, setup);
            way_in
        } else if let Some([a, b]) = definitions.made_by(Op::Add, bound).filter(|it| it.contains(&start)) {
            code.code.append(&mut set_limit);
            let has_not_wrapped = passes(&mut code, start, bound);
            let check = code.branch(has_not_wrapped, [fast, slow]);
            let check = self.copier.add(self.function, preheader, check);
            let mut code = Arithmetic::new(self.function, "limit");
            let reach = code.int(reach);
            let is_long = passes(&mut code, reach, if a == start { b } else { a });
            code.branch(is_long, [check, slow])
        } else {
            let has_not_wrapped = passes(&mut code, limit, bound);
            let check = code.branch(has_not_wrapped, [fast, slow]);
            let check = self.copier.add(self.function, preheader, check);
            let mut code = Arithmetic::new(self.function, "limit");
            code.code.append(&mut set_limit);
            let is_long = passes(&mut code, start, limit);
            code.branch(is_long, [check, slow])
        };
        let way_in = self.copier.add(self.function, preheader, way_in);
        self.function.blocks[preheader].retarget(slow, way_in);
    }
}
