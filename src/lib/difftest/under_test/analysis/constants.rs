//! What a constant propagation must find, and what more it may.
//!
//! The analysis comes in several strengths. An answer must have what [`report::block_constants`] finds with no folding,
//! of the variables that are surely assigned. It may have whatever [`report::constants`] finds by folding operations
//! and branches: a variable is constant where all the definitions that reach it give one value.

use std::collections::{BTreeMap, BTreeSet};

use super::Fact;
use super::expected::{Blocks, Expected, Side, both_ends};
use crate::report::{self, Constants, Definition, Reaching};
use crate::syntax::{Code, Error, Function, Instruction, Literal, Name, Parameter, Program, Type};

pub(super) fn expected(program: &Program, functions: &[Blocks]) -> Result<Vec<Vec<Expected>>, Error> {
    let (plain, folded) = (report::block_constants(program)?, report::constants(program)?);
    let on_all_paths = report::reaching_definitions(&with_every_variable_a_parameter(program))?;
    let in_runs = report::reaching_definitions(&with_known_branches_taken(program)?)?;
    let of_function = |blocks: &Blocks| {
        let function = blocks.function.as_str();
        let values = values_by_index(&folded[function]);
        let value = |definition: &Definition| Some(fact(&definition.variable, values.get(&definition.index?)?));
        // Anything holds in a block that never runs, and those are not listed here.
        let expect = |(block, side, in_a_run): (&Name, Side, &[usize])| {
            let mut expected = Expected::new(block, side, "the constants", BTreeSet::new());
            let in_a_run = by_variable(&in_runs[function], in_a_run);
            let (plain, on_all_paths) = (&plain[function][block], &on_all_paths[function]);
            let plain = if side == Side::Out { &plain.at_end } else { &plain.at_start };
            for (variable, definitions) in by_variable(on_all_paths, side.of(&on_all_paths.blocks[block])) {
                let is_assigned = definitions.iter().all(|definition| definition.index.is_some());
                let facts = if is_assigned { &mut expected.required } else { &mut expected.optional };
                facts.extend(plain.get(variable).map(|literal| fact(variable, literal)));
                match in_a_run.get(variable) {
                    Some(definitions) => expected.optional.extend(unanimous(definitions.iter().map(|it| value(it)))),
                    None => expected.valueless.extend([variable.to_string()]),
                }
            }
            expected
        };
        both_ends(blocks, &in_runs[function].blocks).map(expect).collect()
    };
    Ok(functions.iter().map(of_function).collect())
}

/// The claim that `variable` has the value written as `text`, unless that is a word for "not constant", like `?`.
pub(super) fn claim(expected: &Expected, variable: String, text: &str) -> Option<Fact> {
    match normal_number_or_truth(text) {
        Some(value) => Some((variable, value)),
        None => Some((variable, text.into())).filter(|character| expected.allows(character)),
    }
}

/// One spelling for each value, whatever language printed it: `True` is `true`, and `2.0` is `2`.
fn normal_number_or_truth(text: &str) -> Option<String> {
    if let Ok(truth) = text.to_ascii_lowercase().parse::<bool>() {
        return Some(truth.to_string());
    }
    if let Ok(integer) = text.parse::<i64>() {
        return Some(integer.to_string());
    }
    let float = text.parse::<f64>().ok().filter(|float| float.is_finite())?;
    let is_integer = (float as i64 as f64).to_bits() == float.to_bits() && float < 2f64.powi(63);
    Some(if is_integer { (float as i64).to_string() } else { format!("{float:?}") })
}

fn fact(variable: &Name, literal: &Literal) -> Fact {
    let text = match literal {
        Literal::Char(letter) => letter.to_string(),
        _ => literal.to_string(),
    };
    (variable.to_string(), normal_number_or_truth(&text).unwrap_or(text))
}

fn values_by_index(constants: &Constants) -> BTreeMap<usize, &Literal> {
    constants.definitions.iter().filter_map(|it| Some((it.definition.index?, &it.value))).collect()
}

fn by_variable<'a>(reaching: &'a Reaching, numbers: &[usize]) -> BTreeMap<&'a Name, Vec<&'a Definition>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for definition in numbers.iter().map(|&number| &reaching.definitions[number]) {
        groups.entry(&definition.variable).or_default().push(definition);
    }
    groups
}

/// The fact that all of `facts` are, if there is one.
fn unanimous(mut facts: impl Iterator<Item = Option<Fact>>) -> Option<Fact> {
    let first = facts.next()??;
    facts.all(|other| other.as_ref() == Some(&first)).then_some(first)
}

/// In this program, a parameter's definition reaches wherever the variable may be unassigned in the original.
fn with_every_variable_a_parameter(program: &Program) -> Program {
    let mut program = program.clone();
    for function in &mut program.functions {
        let mut variables: BTreeSet<Name> = function.instructions().filter_map(|it| it.dest.clone()).collect();
        variables.retain(|variable| function.args.iter().all(|parameter| parameter.name != *variable));
        function.args.extend(variables.into_iter().map(|variable| Parameter::new(variable, Type::Any)));
    }
    program
}

/// The program with a `jmp` in place of each `br` that always goes one way.
fn with_known_branches_taken(program: &Program) -> Result<Program, Error> {
    fn branches(function: &mut Function) -> impl Iterator<Item = (usize, &mut Instruction)> {
        function.instrs.iter_mut().enumerate().filter_map(|(index, code)| match code {
            Code::Instruction(it) if it.op == "br" && it.args.len() == 1 && it.labels.len() == 2 => Some((index, it)),
            _ => None,
        })
    }
    // The report gives the values of assignments, so each condition is copied to itself just before its branch.
    let mut probed = program.clone();
    for function in &mut probed.functions {
        let conditions: BTreeMap<usize, Name> = branches(function).map(|(at, it)| (at, it.args[0].clone())).collect();
        let with_probe = |(index, code)| {
            let probe =
                conditions.get(&index).map(|it| Instruction::assign(it.clone(), Type::Bool, "id", [it.clone()]));
            probe.map(Code::from).into_iter().chain([code])
        };
        function.instrs = std::mem::take(&mut function.instrs).into_iter().enumerate().flat_map(with_probe).collect();
    }
    let (found, mut program) = (report::constants(&probed)?, program.clone());
    for function in &mut program.functions {
        let values = values_by_index(&found[&function.name]);
        for (earlier_probes, (index, branch)) in branches(function).enumerate() {
            if let Some(Literal::Bool(truth)) = values.get(&(index + earlier_probes)) {
                let labels = vec![branch.labels[usize::from(!truth)].clone()];
                *branch = Instruction { op: "jmp".into(), labels, ..Instruction::default() };
            }
        }
    }
    Ok(program)
}
