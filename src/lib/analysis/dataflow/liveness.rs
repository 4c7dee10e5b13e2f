//! Live variables: those that some path reads before it assigns them (Aho, Lam, Sethi and Ullman, *Compilers*,
//! section 9.2.5). Going backward, an assignment ends a variable's life and a read begins it.
//!
//! A phi reads each input at the end of the block that it comes from, and not in its own.

use cranelift_entity::EntityRef;

use super::solver::{Direction, Problem};
use super::{BitSet, Flow, Solution};

/// The sets hold the indices of variables.
pub fn solve(flow: &mut Flow) -> Option<Solution> {
    let (function, stretches) = (flow.function, flow.stretches);
    let mut read_by_phis = vec![BitSet::default(); stretches.all.len()];
    for &(from, var) in stretches.all.values().flat_map(|data| &data.phi_inputs).flatten() {
        read_by_phis[from.index()].insert(var.index());
    }
    let transfer = |node: usize, live_after: &BitSet| {
        let mut live = live_after.union(&read_by_phis[node]);
        for inst in stretches.insts(function, EntityRef::new(node)).rev() {
            inst.dest.iter().for_each(|var| live.remove(var.index()));
            inst.args.iter().for_each(|var| live.insert(var.index()));
        }
        stretches.phis(function, EntityRef::new(node)).iter().for_each(|phi| live.remove(phi.dest.index()));
        live
    };
    let (boundary, initial) = Default::default();
    let problem = Problem { direction: Direction::Backward, boundary, initial, meet: BitSet::union, transfer };
    let mut solution = flow.solve(BitSet::count, problem)?;
    solution.iter_mut().zip(&read_by_phis).for_each(|(ends, read)| ends.at_end = ends.at_end.union(read));
    Some(solution)
}
