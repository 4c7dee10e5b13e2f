//! Reaching definitions: the assignments from which some path leads here with no other assignment to their variable
//! (Aho, Lam, Sethi and Ullman, *Compilers*, section 9.2.4). Each assignment *kills* all others to its variable, and
//! *generates* itself.

use cranelift_entity::SecondaryMap;

use super::solver::{Direction, Problem};
use super::{BitSet, Flow, Solution};
use crate::ir::Var;

/// A variable that is assigned, and the number by which the sets know that assignment.
pub type Numbered = (Var, usize);

/// The caller numbers the parameters, and the assignments of each stretch.
pub fn solve(flow: &mut Flow, params: &[Numbered], assignments: &[Vec<Numbered>]) -> Option<Solution> {
    let mut of_variable = SecondaryMap::<Var, BitSet>::new();
    params.iter().chain(assignments.iter().flatten()).for_each(|&(var, number)| of_variable[var].insert(number));
    let after = |assignments: &[Numbered], before: &BitSet| {
        let mut reaching = before.clone();
        for &(var, number) in assignments {
            reaching.remove_all(&of_variable[var]);
            reaching.insert(number);
        }
        reaching
    };
    let problem = Problem {
        direction: Direction::Forward,
        boundary: after(params, &BitSet::default()),
        initial: BitSet::default(),
        meet: BitSet::union,
        transfer: |node, before| after(&assignments[node], before),
    };
    flow.solve(BitSet::count, problem)
}
