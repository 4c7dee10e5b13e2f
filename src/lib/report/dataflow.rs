//! Live variables and reaching definitions, as textbooks define them.
//!
//! Both are found by following paths, one variable or definition at a time: back from each read until an assignment,
//! or on from each assignment until the next. That gives the least solution of the usual equations, in time
//! proportional to the size of the answer.

use cranelift_entity::SecondaryMap;
use serde::Serialize;

use super::{Budget, ByName, Definition, Subject, each_function};
use crate::analysis::{Groups, Stretch, Stretches};
use crate::ir::{ENTRY, Function, Var};
use crate::syntax::{Error, Name, Program};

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
    let mut budget = Budget::new();
    each_function(program, |subject| live_variables(subject, &mut budget))
}

fn live_variables(subject: &Subject, budget: &mut Budget) -> Result<ByName<InOut<Name>>, Error> {
    let function = subject.function;
    let graph = Stretches::of(function).ok_or_else(|| Budget::exceeded(function))?;
    let predecessors: Groups<Stretch, Stretch> = graph.edges.iter().map(|&(from, to)| (to, from)).collect();
    let phi_inputs = graph.all.values().flat_map(|data| &data.phi_inputs).flatten();
    let read_at_end: Groups<Var, Stretch> = phi_inputs.map(|&(from, var)| (var, from)).collect();
    let (read_at_start, writers) = first_reads_and_writers(function, &graph);

    let mut vars: Vec<Var> = function.vars.keys().collect();
    vars.sort_unstable_by_key(|&var| &function.vars[var]);
    let mut found = Solution::default();
    let mut assigns = SecondaryMap::<Stretch, Option<Var>>::new();
    for var in vars {
        writers[var].iter().for_each(|&stretch| assigns[stretch] = Some(var));
        let mut live_in = read_at_start[var].to_vec();
        let mut live_out = read_at_end[var].to_vec();
        while !live_in.is_empty() || !live_out.is_empty() {
            for stretch in live_in.drain(..).filter(|&stretch| add(&mut found.at_start[stretch], var)) {
                budget.spend(predecessors[stretch].len().max(1), function)?;
                live_out.extend(&predecessors[stretch]);
            }
            let newly_live = live_out.drain(..).filter(|&stretch| add(&mut found.at_end[stretch], var));
            live_in.extend(newly_live.filter(|&stretch| assigns[stretch] != Some(var)));
        }
    }
    Ok(found.by_block(subject, &graph, |var| function.vars[var].clone()))
}

/// For each variable, the stretches that read it before assigning it, and those that assign it.
fn first_reads_and_writers(function: &Function, graph: &Stretches) -> (Groups<Var, Stretch>, Groups<Var, Stretch>) {
    let (mut readers, mut writers) = (Vec::new(), Vec::new());
    let mut latest_writer = SecondaryMap::<Var, Option<Stretch>>::new();
    for stretch in graph.all.keys() {
        let phis = graph.phis(function, stretch).iter().map(|phi| (&[][..], Some(phi.dest)));
        for (args, dest) in phis.chain(graph.insts(function, stretch).map(|inst| (&inst.args[..], inst.dest))) {
            readers.extend(args.iter().filter(|&&var| latest_writer[var] != Some(stretch)).map(|&var| (var, stretch)));
            if let Some(var) = dest {
                latest_writer[var] = Some(stretch);
                writers.push((var, stretch));
            }
        }
    }
    (readers.into(), writers.into())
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
    let mut budget = Budget::new();
    each_function(program, |subject| reaching(subject, &mut budget))
}

fn reaching(subject: &Subject, budget: &mut Budget) -> Result<Reaching, Error> {
    let function = subject.function;
    let graph = Stretches::of(function).ok_or_else(|| Budget::exceeded(function))?;
    let successors: Groups<Stretch, Stretch> = graph.edges.iter().copied().collect();

    // Each variable's definitions in order, by number, with the stretch of each that is not a parameter.
    let mut sites: Vec<(Var, (usize, Option<Stretch>))> = Vec::new();
    let mut definitions = Vec::new();
    for (param, written) in function.params.iter().zip(&subject.source.args) {
        sites.push((param.var, (definitions.len(), None)));
        let (text, variable) = (written.to_string(), written.name.clone());
        definitions.push(Definition { block: subject.label(ENTRY), index: None, text, variable });
    }
    for (stretch, data) in graph.all.iter() {
        let phis = graph.phis(function, stretch).iter().map(|phi| (Some(phi.dest), &phi.origin));
        let lines = phis.chain(graph.insts(function, stretch).map(|inst| (inst.dest, &inst.origin)));
        for (var, index) in lines.filter_map(|(dest, origin)| dest.zip(origin.index())) {
            sites.push((var, (definitions.len(), Some(stretch))));
            definitions.push(subject.definition(var, data.block, index));
        }
    }
    let sites = Groups::from(sites);

    let mut found = Solution::default();
    let mut assigns = SecondaryMap::<Stretch, Option<Var>>::new();
    for var in function.vars.keys() {
        sites[var].iter().filter_map(|site| site.1).for_each(|stretch| assigns[stretch] = Some(var));
        let last_in_each_stretch = sites[var].chunk_by(|a, b| a.1 == b.1).filter_map(<[_]>::last);
        for &(number, stretch) in last_in_each_stretch {
            let mut entered = Vec::from_iter(stretch.is_none().then_some(graph.first[ENTRY]));
            let mut left = Vec::from_iter(stretch);
            while !entered.is_empty() || !left.is_empty() {
                for stretch in left.drain(..).filter(|&stretch| add(&mut found.at_end[stretch], number)) {
                    budget.spend(successors[stretch].len().max(1), function)?;
                    entered.extend(&successors[stretch]);
                }
                let newly_reached = entered.drain(..).filter(|&stretch| add(&mut found.at_start[stretch], number));
                left.extend(newly_reached.filter(|&stretch| assigns[stretch] != Some(var)));
            }
        }
    }
    found.at_start.values_mut().chain(found.at_end.values_mut()).for_each(|numbers| numbers.sort_unstable());
    Ok(Reaching { blocks: found.by_block(subject, &graph, |number| number), definitions })
}

/// What has been found to hold at the two ends of each stretch.
#[derive(Default)]
struct Solution<Item: Clone> {
    at_start: SecondaryMap<Stretch, Vec<Item>>,
    at_end: SecondaryMap<Stretch, Vec<Item>>,
}

impl<Item: Copy> Solution<Item> {
    fn by_block<T>(&self, subject: &Subject, graph: &Stretches, describe: impl Fn(Item) -> T) -> ByName<InOut<T>> {
        let list = |items: &[Item]| items.iter().copied().map(&describe).collect();
        subject.each_block(|block| InOut {
            at_start: list(&self.at_start[graph.first[block]]),
            at_end: list(&self.at_end[graph.last[block]]),
        })
    }
}

/// Says whether `item` is new to the set. Items are followed one at a time, so it can only be the latest.
fn add<Item: PartialEq>(set: &mut Vec<Item>, item: Item) -> bool {
    let is_new = set.last() != Some(&item);
    set.extend(is_new.then_some(item));
    is_new
}
