//! Proving a whole program, one pair of functions at a time: `@main`, and then each that a proof has assumed.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::cuts::Cuts;
use super::effects::have_one_signature;
use super::gap::place;
use super::lockstep::Lockstep;
use super::obligations::Obligations;
use super::program::{Numbered, misannotated_constants};
use super::state::{Frame, State, Thread};
use super::tactics::{TACTICS, Tactic};
use super::terms::{Head, Sort, Terms, Value};
use super::verdict::Mismatch;
use super::{OUT_OF_WORK, Side, Site};
use crate::syntax::{Instruction, Program};

/// The work that an attempt may spend on fresh starts, for each line of the two functions and at least.
const FRESH_WORK_PER_LINE: u64 = 400;
const LEAST_FRESH_WORK: u64 = 400_000;

/// A proof. It is of the weaker claim if it holds a failure of BEFORE that AFTER may not have.
pub struct Proof {
    pub dropped: Option<Mismatch>,
}

pub fn prove_program(before: &Program, after: &Program, max_work: u64) -> Result<Proof, Box<Mismatch>> {
    let mut work = 0;
    let programs = [before, after].map(|program| Numbered::new(program, &mut work, max_work));
    let mut prover = Prover { programs: &programs, work_left: max_work.saturating_sub(work), dropped: None };
    if prover.work_left == 0 {
        return Err(Mismatch { reason: OUT_OF_WORK.into(), before: None, after: None }.into());
    }
    check_texts(&programs)?;
    // With no `@main` it is a library, and any function may be called.
    let has_main = before.functions.iter().any(|function| function.name == "main");
    let is_root = |&index: &usize| !has_main || before.functions[index].name == "main";
    let mut pending: Vec<usize> = (0..before.functions.len()).rev().filter(is_root).collect();
    if !has_main && after.functions.iter().any(|function| function.name == "main") {
        return Err(Mismatch { reason: "only AFTER has a function @main".into(), before: None, after: None }.into());
    }
    let mut seen: FxHashSet<usize> = pending.iter().copied().collect();
    while let Some(function) = pending.pop() {
        let callees = prover.prove_function([function, namesake(&programs, function)?])?;
        pending.extend(callees.into_iter().rev().filter(|&callee| seen.insert(callee)));
    }
    Ok(Proof { dropped: prover.dropped })
}

/// Refuses what spoils a program wherever it stands.
fn check_texts(programs: &[Numbered; 2]) -> Result<(), Box<Mismatch>> {
    let key = |it: &Instruction| (it.ty.clone(), it.value.as_ref().map(ToString::to_string));
    let inherited: FxHashSet<_> =
        programs[0].routines.iter().flat_map(misannotated_constants).map(|(_, it)| key(it)).collect();
    for (side, program) in Side::BOTH.into_iter().zip(programs) {
        for (function, routine) in program.routines.iter().enumerate() {
            let at = |line, reason: &str| {
                let mut places = [None, None];
                places[side as usize] = Some(place(program, Site { function, line }));
                let [before, after] = places;
                Err(Mismatch { reason: format!("{side} {reason}"), before, after }.into())
            };
            if let Some(line) = routine.duplicate_label {
                return at(line, "defines a label twice");
            }
            if let Some((line, _)) = misannotated_constants(routine).find(|(_, it)| !inherited.contains(&key(it))) {
                return at(line, "has a constant that does not suit its type");
            }
        }
    }
    Ok(())
}

/// The function of AFTER that must do what this one of BEFORE does.
fn namesake(programs: &[Numbered; 2], function: usize) -> Result<usize, Box<Mismatch>> {
    let source = programs[0].routines[function].source;
    let (name, start) = (&source.name, |side: usize, function| place(&programs[side], Site { function, line: 0 }));
    let (reason, after) = match programs.each_ref().map(|program| program.find(name)) {
        [Some(_), Some(other)] if have_one_signature(source, programs[1].routines[other].source) => return Ok(other),
        [Some(_), Some(other)] => (format!("the signature of @{name} differs"), Some(start(1, other))),
        [Some(_), None] => (format!("AFTER does not define @{name} exactly once"), None),
        [None, _] => (format!("BEFORE defines @{name} twice"), None),
    };
    Err(Mismatch { reason, before: Some(start(0, function)), after }.into())
}

struct Prover<'p, 'a> {
    programs: &'p [Numbered<'a>; 2],
    work_left: u64,
    dropped: Option<Mismatch>,
}

/// The proof of one pair of functions.
struct Lemma {
    dropped: Option<Mismatch>,
    callees: BTreeSet<usize>,
}

impl Prover<'_, '_> {
    /// Tries each tactic until one proves all that can still be claimed. Returns the functions that it assumed.
    fn prove_function(&mut self, functions: [usize; 2]) -> Result<BTreeSet<usize>, Box<Mismatch>> {
        let mut best = self.attempt(functions, &TACTICS[0]);
        for tactic in &TACTICS[1..] {
            if self.work_left == 0 || best.as_ref().is_ok_and(|it| it.dropped.is_none() || self.dropped.is_some()) {
                break;
            }
            match self.attempt(functions, tactic) {
                Ok(lemma) if best.is_err() || lemma.dropped.is_none() => best = Ok(lemma),
                _ => {}
            }
        }
        let lemma = best?;
        self.dropped = self.dropped.take().or(lemma.dropped);
        Ok(lemma.callees)
    }

    fn attempt(&mut self, functions: [usize; 2], tactic: &Tactic) -> Result<Lemma, Box<Mismatch>> {
        let programs = self.programs;
        let mut terms = Terms::new();
        let params = &programs[0].routines[functions[0]].source.args;
        let sorts = params.iter().map(|param| programs[0].sort_of(&param.ty)).chain([Sort::MEMORY]);
        let mut inputs: Vec<Value> =
            (0..).zip(sorts).map(|(n, it)| terms.apply(Head::Input(n, it), &[]).into()).collect();
        let memory = inputs.pop().expect("the memory is last");
        let threads = [0, 1].map(|side| Thread::new(vec![Frame::new(&programs[side], functions[side], &inputs)]));

        let mut lockstep = Lockstep {
            programs,
            tactic,
            terms,
            // An attempt that loses its way must leave something for the others.
            max_work: self.work_left - self.work_left / 3,
            dropped: None,
            is_lenient: self.dropped.is_some(),
            callees: BTreeSet::new(),
            sites: Default::default(),
        };
        let lines: usize = [0, 1].map(|side| programs[side].routines[functions[side]].lines.len()).iter().sum();
        let mut cuts = Cuts::new(&mut lockstep, LEAST_FRESH_WORK + FRESH_WORK_PER_LINE * lines as u64);
        let outcome = cuts.prove(State { threads, memory, obligations: Obligations::default(), doubt: None });
        let mut names = if outcome.is_err() { cuts.names() } else { Default::default() };
        names.extend(inputs.iter().zip(params).map(|(input, param)| (input.term, param.name.to_string())));

        self.work_left = self.work_left.saturating_sub(lockstep.terms.work);
        let describe = |gap: super::gap::Gap| gap.describe(programs, &lockstep.terms, &names);
        outcome.map_err(describe)?;
        Ok(Lemma { dropped: lockstep.dropped.map(describe), callees: lockstep.callees })
    }
}
