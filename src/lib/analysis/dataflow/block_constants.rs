//! Constants at the ends of each block, in the simplest version of constant propagation: `x = const 4` gives `x` the
//! value 4, and any other assignment gives it an unknown one. Nothing is computed and every branch may go either way;
//! `sccp_solver.rs` does better on both counts.
//!
//! A variable is constant where all the assignments that reach give it the same value. So this is reaching
//! definitions, with one number for all the assignments of one value to one variable.

use cranelift_entity::{EntitySet, SecondaryMap};
use indexmap::IndexSet;

use super::solver::Ends;
use super::{Assignment, BitSet, Flow, reaching_definitions};
use crate::ir::{Constant, Var};

type Known = Vec<(Var, Constant)>;

/// For each end of each stretch, the variables that hold a known value if they hold any.
pub fn solve(flow: &mut Flow) -> Option<Vec<Ends<Known>>> {
    let assignments = flow.assignments();
    let value = |assignment: &Assignment| assignment.inst?.as_constant();
    // To follow the other variables would only make the sets larger.
    let mut candidates = EntitySet::new();
    candidates.extend(assignments.iter().flatten().filter(|it| value(it).is_some()).map(|it| it.var));

    let mut values = IndexSet::<(Var, Option<Constant>)>::new();
    let mut number = |var: Var, value| candidates.contains(var).then(|| (var, values.insert_full((var, value)).0));
    let params: Vec<_> = flow.function.params.iter().filter_map(|param| number(param.var, None)).collect();
    let mut numbered = |stretch: &[Assignment]| stretch.iter().filter_map(|it| number(it.var, value(it))).collect();
    let assignments: Vec<Vec<_>> = assignments.iter().map(|stretch| numbered(stretch)).collect();
    let solution = reaching_definitions::solve(flow, &params, &assignments)?;

    let mut counts = SecondaryMap::<Var, u32>::new();
    let mut constants = |reaching: &BitSet| {
        let held = || reaching.iter().map(|number| values[number]);
        held().for_each(|(var, _)| counts[var] += 1);
        let sole = held().filter(|&(var, _)| std::mem::take(&mut counts[var]) == 1);
        sole.filter_map(|(var, value)| Some((var, value?))).collect()
    };
    Some(solution.iter().map(|it| Ends { at_start: constants(&it.at_start), at_end: constants(&it.at_end) }).collect())
}
