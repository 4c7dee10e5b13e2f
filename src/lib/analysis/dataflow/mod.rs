//! Dataflow analysis as a course teaches it: one [solver], and four analyses that differ only in what they give it.
//!
//! | Analysis | Direction | A fact is a set of | Meet |
//! |---|---|---|---|
//! | [`liveness`] | Backward | Variables | Union |
//! | [`reaching_definitions`] | Forward | Assignments | Union |
//! | [`block_constants`] | Forward | Values that each variable may hold | Union |
//! | [`available_expressions`] | Forward | Expressions | Intersection |
//!
//! These are *dense*: they keep a fact for every block, so they can cost variables times blocks. That is right for
//! `bril-analyze`, whose output is those facts. The filters use the sparse `value_graph.rs` instead.
//!
//! The nodes are not quite blocks but [stretches](Stretches), so that a failed `guard` needs no special case.

pub mod available_expressions;
mod bit_set;
pub mod block_constants;
pub mod liveness;
pub mod reaching_definitions;
pub mod solver;

use cranelift_entity::EntityRef;

pub use self::bit_set::BitSet;
use self::solver::{Ends, Problem};
use super::{Stretch, Stretches};
use crate::ir::{Function, Inst, Origin, Var};

/// One function, ready to be analysed.
pub struct Flow<'a> {
    pub function: &'a Function,
    pub stretches: &'a Stretches,
    /// How many more members the sets may have in all. An analysis that would need more gives `None`.
    pub room: &'a mut usize,
}

/// A set for each end of each stretch.
pub type Solution = Vec<Ends<BitSet>>;

/// A phi or an instruction that has a result.
pub struct Assignment<'a> {
    pub var: Var,
    pub origin: &'a Origin,
    /// `None` for a phi.
    pub inst: Option<&'a Inst>,
}

impl<'a> Flow<'a> {
    /// The assignments of each stretch, in order.
    pub fn assignments(&self) -> Vec<Vec<Assignment<'a>>> {
        let of_stretch = |stretch: Stretch| {
            let phis = self.stretches.phis(self.function, stretch).iter();
            let insts = self.stretches.insts(self.function, stretch);
            phis.map(|phi| Assignment { var: phi.dest, origin: &phi.origin, inst: None })
                .chain(insts.filter_map(|it| Some(Assignment { var: it.dest?, origin: &it.origin, inst: Some(it) })))
                .collect()
        };
        self.stretches.all.keys().map(of_stretch).collect()
    }

    /// Runs the solver, unless the facts outgrow the room.
    fn solve<Fact: Clone + PartialEq>(
        &mut self,
        size: fn(&Fact) -> usize,
        problem: Problem<Fact, impl FnMut(usize, &Fact) -> Fact>,
    ) -> Option<Vec<Ends<Fact>>> {
        let mut successors = vec![Vec::new(); self.stretches.all.len()];
        self.stretches.edges.iter().for_each(|&(from, to)| successors[from.index()].push(to.index()));
        // Many guards may fail to one label, and their edges then all start at the same `speculate`.
        successors.iter_mut().for_each(Vec::dedup);

        let Problem { direction, boundary, initial, meet, mut transfer } = problem;
        let mut sizes = vec![0; successors.len()];
        let mut room = Some(*self.room);
        let transfer = |node: usize, fact: &Fact| {
            // Meeting with the initial fact changes nothing, so the solver soon stops.
            let Some(left) = room else { return initial.clone() };
            let result = transfer(node, fact);
            room = (left + std::mem::replace(&mut sizes[node], size(&result))).checked_sub(sizes[node]);
            result
        };
        let solution = Problem { direction, boundary, initial: initial.clone(), meet, transfer }.solve(&successors);
        *self.room = room?;
        Some(solution)
    }
}
