//! Available expressions: those that every path has computed, with no assignment to an operand since (Aho, Lam, Sethi
//! and Ullman, *Compilers*, section 9.2.6). To compute one again is redundant.
//!
//! The claim is about *every* path, so the meet is intersection, and a block starts by believing that everything is
//! available. Starting from nothing would lose, at the head of each loop, what was computed before the loop.

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;

use super::solver::{Direction, Ends, Problem};
use super::{Assignment, BitSet, Flow, Solution};
use crate::ir::{Op, Var};

/// An operation whose result depends on its operands alone, other than a constant or a copy.
pub type Expression<'a> = (Op, &'a [Var]);

fn computed_by<'a>(assignment: &Assignment<'a>) -> Option<Expression<'a>> {
    let inst = assignment.inst.filter(|inst| inst.op.is_repeatable() && !matches!(inst.op, Op::Const | Op::Id))?;
    Some((inst.op, &inst.args))
}

/// The sets hold indices into the list of expressions.
pub fn solve<'a>(flow: &mut Flow<'a>) -> Option<(IndexSet<Expression<'a>>, Solution)> {
    let assignments = flow.assignments();
    let expressions: IndexSet<Expression> = assignments.iter().flatten().filter_map(computed_by).collect();
    let mut reading = SecondaryMap::<Var, BitSet>::new();
    for (number, (_, operands)) in expressions.iter().enumerate() {
        operands.iter().for_each(|&var| reading[var].insert(number));
    }
    // `None` is the set of all expressions.
    let problem = Problem {
        direction: Direction::Forward,
        boundary: Some(BitSet::default()),
        initial: None,
        meet: |a, b| a.as_ref().zip(b.as_ref()).map(|(a, b)| a.intersection(b)).or_else(|| a.clone().or(b.clone())),
        transfer: |node, before: &Option<BitSet>| {
            let mut available = before.clone()?;
            for assignment in &assignments[node] {
                let number = computed_by(assignment).and_then(|it| expressions.get_index_of(&it));
                number.into_iter().for_each(|number| available.insert(number));
                // This comes second, since `i = add i one` spoils the very expression that it computes.
                available.remove_all(&reading[assignment.var]);
            }
            Some(available)
        },
    };
    let solution = flow.solve(|fact| fact.as_ref().map_or(0, BitSet::count), problem)?;
    let finite = |it: Ends<Option<BitSet>>| Ends {
        at_start: it.at_start.unwrap_or_default(),
        at_end: it.at_end.unwrap_or_default(),
    };
    Some((expressions, solution.into_iter().map(finite).collect()))
}
