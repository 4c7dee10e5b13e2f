//! The results of the four analyses of `analysis/dataflow`, by block and in the program's own names.

use cranelift_entity::EntityRef;
use serde::Serialize;

use super::{Budget, ByName, Definition, Subject, each_function};
use crate::analysis::Stretches;
use crate::analysis::dataflow::solver::Ends;
use crate::analysis::dataflow::{self, BitSet, Flow};
use crate::ir::{Constant, ENTRY, Var};
use crate::syntax::{Error, Literal, Name, Program, Spelled};

/// What holds at the two ends of a block. Both lists are sorted.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct InOut<T> {
    /// Before its first instruction, even if that is a phi.
    #[serde(rename = "in")]
    pub at_start: Vec<T>,
    /// After its last instruction.
    #[serde(rename = "out")]
    pub at_end: Vec<T>,
}

/// The variables that some path reads before assigning them, by function and block.
///
/// A phi's input is live out of its own predecessor, and not for that reason live into the phi's block. What is live
/// at a guard's label is live at the `speculate` that the guard undoes. Shadow variables are not listed.
pub fn liveness(program: &Program) -> Result<ByName<ByName<InOut<Name>>>, Error> {
    each_flow(program, |subject, flow| {
        let names = |live: &BitSet| sorted(live.iter().map(|index| subject.function.vars[Var::new(index)].clone()));
        let solution = dataflow::liveness::solve(flow)?;
        Some(by_block(subject, flow, &solution, |start, end| InOut { at_start: names(start), at_end: names(end) }))
    })
}

/// The reaching definitions of one function.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reaching {
    /// For each block, indices into `definitions`.
    pub blocks: ByName<InOut<usize>>,
    /// The parameters, and then every assignment in a reachable block.
    pub definitions: Vec<Definition>,
}

/// The assignments from which some path leads to a block's start or end with no other assignment to their variable.
///
/// What reaches a guard's label is what reached the `speculate` that the guard undoes.
pub fn reaching_definitions(program: &Program) -> Result<ByName<Reaching>, Error> {
    each_flow(program, |subject, flow| {
        let mut definitions = Vec::new();
        let mut number = |var: Var, definition: Definition| {
            definitions.push(definition);
            (var, definitions.len() - 1)
        };
        let mut params = Vec::new();
        for (param, written) in subject.function.params.iter().zip(&subject.source.args) {
            let (text, variable) = (written.to_string(), written.name.clone());
            params.push(number(param.var, Definition { block: subject.label(ENTRY), index: None, text, variable }));
        }
        let mut assignments = Vec::new();
        for (stretch, data) in flow.assignments().iter().zip(flow.stretches.all.values()) {
            let written = stretch.iter().filter_map(|it| Some((it.var, it.origin.index()?)));
            assignments.push(written.map(|(var, at)| number(var, subject.definition(var, data.block, at))).collect());
        }
        let solution = dataflow::reaching_definitions::solve(flow, &params, &assignments)?;
        let lists =
            |start: &BitSet, end: &BitSet| InOut { at_start: start.iter().collect(), at_end: end.iter().collect() };
        Some(Reaching { blocks: by_block(subject, flow, &solution, lists), definitions })
    })
}

/// The variables that are constant at the two ends of a block, sorted by name.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BlockConstants {
    /// Before its first instruction, even if that is a phi.
    #[serde(rename = "in")]
    pub at_start: ByName<Literal>,
    /// After its last instruction.
    #[serde(rename = "out")]
    pub at_end: ByName<Literal>,
}

/// By function and block, each variable whose reaching definitions are all a `const` of the same value.
///
/// Nothing is computed or copied, and every branch may go either way: [`constants`](super::constants) finds more. A
/// parameter is unknown. A path on which a variable has no value weakens nothing.
pub fn block_constants(program: &Program) -> Result<ByName<ByName<BlockConstants>>, Error> {
    each_flow(program, |subject, flow| {
        let table = |constants: &[(Var, Constant)]| {
            let writable = constants.iter().filter(|(_, value)| value.is_writable());
            let mut table =
                ByName::new(writable.map(|&(var, it)| (subject.function.vars[var].clone(), it.to_literal())));
            table.0.sort_unstable_keys();
            table
        };
        let solution = dataflow::block_constants::solve(flow)?;
        Some(by_block(subject, flow, &solution, |start, end| BlockConstants {
            at_start: table(start),
            at_end: table(end),
        }))
    })
}

/// By function and block, the expressions that every path has computed with no assignment to an operand since.
///
/// Each is written as in the text format, such as `add a b`, and differs from `add b a`. Constants, copies, and
/// operations that touch memory or call a function are not expressions.
pub fn available_expressions(program: &Program) -> Result<ByName<ByName<InOut<String>>>, Error> {
    each_flow(program, |subject, flow| {
        let (expressions, solution) = dataflow::available_expressions::solve(flow)?;
        let operand = |&var: &Var| format!(" {}", Spelled(&subject.function.vars[var]));
        let texts: Vec<String> = expressions
            .iter()
            .map(|(op, args)| format!("{}{}", op.name(), String::from_iter(args.iter().map(operand))))
            .collect();
        let list = |available: &BitSet| sorted(available.iter().map(|number| texts[number].clone()));
        Some(by_block(subject, flow, &solution, |start, end| InOut { at_start: list(start), at_end: list(end) }))
    })
}

/// `analyze` gives `None` if its result would be too large.
fn each_flow<T>(program: &Program, analyze: impl Fn(&Subject, &mut Flow) -> Option<T>) -> Result<ByName<T>, Error> {
    let mut budget = Budget::new();
    each_function(program, |subject| {
        let function = subject.function;
        Stretches::of(function)
            .and_then(|stretches| analyze(subject, &mut Flow { function, stretches: &stretches, room: &mut budget.0 }))
            .ok_or_else(|| Budget::exceeded(function))
    })
}

/// What `describe` makes of the facts at the start and the end of each block.
fn by_block<Fact, T>(
    subject: &Subject,
    flow: &Flow,
    solution: &[Ends<Fact>],
    describe: impl Fn(&Fact, &Fact) -> T,
) -> ByName<T> {
    let Stretches { first, last, .. } = flow.stretches;
    subject
        .each_block(|block| describe(&solution[first[block].index()].at_start, &solution[last[block].index()].at_end))
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_unstable();
    items
}
