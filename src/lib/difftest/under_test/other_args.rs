//! Runs a pass's output on arguments that the pass did not see.
//!
//! A tracing pass runs the program, and rewrites the path that it took on the assumption that it will be taken again.
//! On the same arguments that always holds, so only other arguments can show that a guard is missing.

use indexmap::IndexSet;

use crate::difftest::{Case, Fault, Trial};
use crate::syntax::{Literal, Program, Type};

/// The most argument lists that are tried on one program.
const MOST_VARIATIONS: usize = 64;

pub(super) fn judge_variations(trial: &Trial, output: &Program) -> Result<(), Fault> {
    // Other arguments can make a run far longer, or endless.
    let steps = trial.expected.count().unwrap_or(0).saturating_mul(4).saturating_add(100_000);
    variations(&trial.case).into_iter().try_for_each(|args| judge_on(trial, output, args, steps.min(trial.max_steps())))
}

/// Arguments on which the original does not end within `max_steps` prove nothing. Nor do those on which it fails,
/// unless it fails on its own arguments too: whether a pass must keep errors is for the choice of programs to say.
fn judge_on(trial: &Trial, output: &Program, args: Vec<String>, max_steps: u64) -> Result<(), Fault> {
    let other = trial.with_args(args, max_steps).ok();
    let other = other.filter(|it| it.expected.error().is_none() || trial.expected.error().is_some());
    other.map_or(Ok(()), |other| judge_other(trial, other, output))
}

/// `other` is the program of `trial` with other arguments, which a fault names.
pub(super) fn judge_other(trial: &Trial, other: Trial, output: &Program) -> Result<(), Fault> {
    other.judge_program(output, false).map(drop).map_err(|fault| {
        let (own, others) = (trial.case.quoted_args(), other.case.quoted_args());
        let detail = format!("it is right with the arguments `{own}`, but not with `{others}`: {}", fault.detail);
        Fault { detail, other_args: Some(Box::new((other.case.args, other.expected))), ..fault }
    })
}

/// Argument lists that differ from the case's own in one place or in all, the nearest first.
fn variations(case: &Case) -> Vec<Vec<String>> {
    let Some(main) = case.program.functions.iter().find(|function| function.name == "main") else { return Vec::new() };
    let choices: Vec<Vec<String>> = main
        .args
        .iter()
        .zip(&case.args)
        .map(|(parameter, arg)| neighbours(&parameter.ty, arg, &case.program))
        .collect();
    let mut lists = IndexSet::from([case.args.clone()]);
    for round in 0..choices.iter().map(Vec::len).max().unwrap_or(0) {
        let mut all_changed = case.args.clone();
        for (place, choice) in choices.iter().enumerate().filter_map(|(place, it)| Some((place, it.get(round)?))) {
            let mut one_changed = case.args.clone();
            one_changed[place].clone_from(choice);
            all_changed[place].clone_from(choice);
            lists.insert(one_changed);
        }
        lists.insert(all_changed);
    }
    lists.into_iter().skip(1).take(MOST_VARIATIONS).collect()
}

/// Values near `arg`, and on both sides of the constants that it may be compared with.
fn neighbours(ty: &Type, arg: &str, program: &Program) -> Vec<String> {
    let literals = program.functions.iter().flat_map(|it| it.instructions()).filter(|it| it.ty.as_ref() == Some(ty));
    let constants: IndexSet<String> = literals.filter_map(|it| it.value.as_ref()).map(as_argument).collect();
    let values: IndexSet<String> = match ty {
        Type::Int => {
            let own: i64 = arg.parse().unwrap_or(0);
            let around = |value: i64| [value.wrapping_add(1), value.wrapping_sub(1), value];
            let far = [0, own.wrapping_neg(), own.wrapping_mul(2), 100, -100];
            let constants = constants.iter().filter_map(|it| it.parse().ok()).flat_map(around);
            around(own).into_iter().chain(far).chain(constants).map(|it| it.to_string()).collect()
        }
        Type::Float => {
            let own: f64 = arg.parse().unwrap_or(0.0);
            let near = [own + 1.0, own - 1.0, 0.0, -own, own * 2.0, own / 2.0, 100.0, -100.0];
            near.into_iter().filter(|it| it.is_finite()).map(|it| format!("{it:?}")).chain(constants).collect()
        }
        Type::Bool => ["true", "false"].map(String::from).into(),
        _ => ["a", "z", "0"].map(String::from).into_iter().chain(constants).collect(),
    };
    values.into_iter().filter(|value| value != arg).collect()
}

fn as_argument(literal: &Literal) -> String {
    match literal {
        Literal::Char(letter) => letter.to_string(),
        _ => literal.to_string(),
    }
}
