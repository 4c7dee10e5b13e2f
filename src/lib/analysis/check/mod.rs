//! The checker: everything that is wrong with a program, found without running it.
//!
//! `declarations` looks at each instruction as it was written, reachable or not. `flow` then follows the paths
//! through each function whose instructions make sense.

mod declarations;
mod flow;
mod single_assignment;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

use super::{Cfg, Dominators, Signature};
use crate::ir::Module;
use crate::syntax::{Error, Function, Program};

/// What [`check`] or [`check_ssa`] found, in the order of the program.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Findings {
    /// The program is sound if there are none.
    pub faults: Vec<Error>,
    /// What goes wrong on some path, though no run need ever take that path.
    pub warnings: Vec<Error>,
}

/// Checks types, arity, labels, calls, returns, duplicates and undefined variables.
pub fn check(program: &Program) -> Findings {
    check_with(program, false)
}

/// Like [`check`], and also demands single assignment, assignments that dominate their reads, and one phi input for
/// each predecessor.
pub fn check_ssa(program: &Program) -> Findings {
    check_with(program, true)
}

/// The signature of each function that may be called. That of an imported one is not known.
type Callees<'a> = FxHashMap<&'a str, Option<Signature>>;

/// The findings in one function, each by its index in `instrs`, or `None` for the function as a whole.
#[derive(Default)]
struct Report {
    faults: Vec<(Option<usize>, String)>,
    warnings: Vec<(Option<usize>, String)>,
}

fn check_with(program: &Program, ssa: bool) -> Findings {
    let mut findings = Findings::default();
    let mut callees = Callees::default();
    for name in program.imports.iter().flat_map(|import| &import.functions).map(|it| it.local_name()) {
        if callees.insert(name, None).is_some() {
            findings.faults.push(Error::new(format!("@{name} is imported twice")));
        }
    }
    let is_duplicate: Vec<bool> = program.functions.iter().map(|function| declare(&mut callees, function)).collect();

    for ((source, lowered), is_duplicate) in
        program.functions.iter().zip(Module::functions_of(program)).zip(is_duplicate)
    {
        let mut report = Report::default();
        if is_duplicate {
            report.faults.push((None, format!("function @{} is already defined", source.name)));
        }
        declarations::check(source, &callees, &mut report);
        match lowered {
            Ok(function) => {
                let cfg = Cfg::of(&function);
                let dominators = Dominators::of(&cfg);
                flow::check(&function, &cfg, &dominators, &mut report);
                if ssa {
                    single_assignment::check(source, &function, &cfg, &dominators, &mut report);
                }
            }
            // Almost whatever keeps a function from having a control-flow graph has been reported already.
            Err(error) if report.faults.is_empty() => findings.faults.push(error),
            Err(_) => {}
        }
        let faulty: rustc_hash::FxHashSet<Option<usize>> = report.faults.iter().map(|(index, _)| *index).collect();
        report.warnings.retain(|(index, _)| !faulty.contains(index));
        findings.faults.extend(located(report.faults, source));
        findings.warnings.extend(located(report.warnings, source));
    }
    findings
}

/// Says whether the name was taken. Calls to such a name are then not checked against either definition.
fn declare<'a>(callees: &mut Callees<'a>, function: &'a Function) -> bool {
    let is_duplicate = callees.contains_key(function.name.as_str());
    callees.insert(&function.name, (!is_duplicate).then(|| signature_of(function)));
    is_duplicate
}

fn signature_of(function: &Function) -> Signature {
    Signature { params: function.args.iter().map(|it| it.ty.clone()).collect(), result: function.return_type.clone() }
}

fn located(mut found: Vec<(Option<usize>, String)>, function: &Function) -> impl Iterator<Item = Error> {
    found.sort_by_key(|(index, _)| *index);
    found.dedup();
    found.into_iter().map(move |(index, message)| match index {
        Some(index) => Error::at_instruction(message, function, index),
        None => Error::in_function(message, function),
    })
}
