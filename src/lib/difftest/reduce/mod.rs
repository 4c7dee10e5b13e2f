//! Shrinks a case while it stays interesting.
//!
//! Each strategy in `edits` proposes small changes, and a change is kept if the result is smaller, still well formed
//! and still interesting. Only that last question may be slow, as it runs the user's command, so it is asked last and
//! never twice. The values seen in a run let an instruction be replaced by its result, which cuts away all that led
//! up to it without changing what follows.

pub(super) mod cleanup;
mod control;
mod edits;
mod inline;
mod oddities;

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::time::Duration;

use rustc_hash::{FxBuildHasher, FxHashSet};

use self::edits::{STRATEGIES, Strategy};
use self::oddities::Oddities;
use super::Case;
use super::observe::Observations;
use crate::syntax::{Code, Literal};

/// The limits on a reduction.
#[derive(Clone)]
pub struct Reduction {
    /// The limit on a run of the original.
    pub max_steps: u64,
    pub duration: Option<Duration>,
    /// Whether to end by giving everything a short name.
    pub renames: bool,
    /// Once set, the reduction ends with the smallest so far.
    pub stop: Arc<AtomicBool>,
}

pub(super) struct Reducer<'a, T> {
    best: Case,
    /// What `best` does and has. No candidate may be odder.
    observed: Observations,
    oddities: Oddities,
    tried: FxHashSet<u64>,
    limits: &'a Reduction,
    judge: &'a dyn Fn(&Case, u64) -> Option<T>,
    /// Hears the evidence for each new `best`.
    listener: Sender<T>,
}

impl<'a, T> Reducer<'a, T> {
    pub(super) fn new(
        best: Case,
        limits: &'a Reduction,
        judge: &'a dyn Fn(&Case, u64) -> Option<T>,
        listener: Sender<T>,
    ) -> Self {
        let (observed, oddities) = (Observations::of(&best, limits.max_steps), Oddities::of(&best));
        Self { best, observed, oddities, tried: FxHashSet::default(), limits, judge, listener }
    }

    pub(super) fn run(mut self) {
        // Sweeping up after each edit saves many steps, but the failure may need what it would sweep away.
        while self.round(true) || self.round(false) {}
        if self.limits.renames {
            let mut renamed = self.best.clone();
            cleanup::rename(&mut renamed.program);
            self.consider(renamed);
        }
    }

    /// Tries every strategy, and says whether any helped.
    fn round(&mut self, may_sweep: bool) -> bool {
        let before = size(&self.best);
        for strategy in STRATEGIES {
            let mut swept = self.best.clone();
            cleanup::sweep(&mut swept.program);
            let sweeps = (swept == self.best || self.consider(swept)) && may_sweep;
            self.exhaust(*strategy, sweeps);
        }
        size(&self.best) < before
    }

    fn exhaust(&mut self, strategy: Strategy, sweeps: bool) {
        let mut edits = strategy(&self.best, &self.observed);
        let mut next = 0;
        while next < edits.len() && !self.limits.stop.load(Ordering::Relaxed) {
            let mut candidate = self.best.clone();
            edits[next](&mut candidate);
            cleanup::repair(&mut candidate.program, &self.best.program);
            self.oddities.absent_trivia.iter().for_each(|trivia| trivia.remove_from(&mut candidate.program));
            if sweeps {
                cleanup::sweep(&mut candidate.program);
            }
            if size(&candidate) < size(&self.best) && self.consider(candidate) {
                // The edits before this place have just failed, so carry on from the same share of the new list.
                let old_count = edits.len();
                edits = strategy(&self.best, &self.observed);
                next = next * edits.len() / old_count;
            } else {
                next += 1;
            }
        }
    }

    /// Makes the candidate the best, if it is valid and interesting.
    fn consider(&mut self, candidate: Case) -> bool {
        if self.limits.stop.load(Ordering::Relaxed) || !self.tried.insert(FxBuildHasher.hash_one(candidate.to_string()))
        {
            return false;
        }
        let oddities = Oddities::of(&candidate);
        if oddities.exceed(&self.oddities) {
            return false;
        }
        let max_steps = self.observed.steps.saturating_add(1000).min(self.limits.max_steps);
        let Some(evidence) = (self.judge)(&candidate, max_steps) else { return false };
        // This takes the slowest engine, so it waits until all else is settled.
        let observed = Observations::of(&candidate, max_steps);
        if oddities::run_exceeds(&observed, &self.observed) || self.listener.send(evidence).is_err() {
            return false;
        }
        (self.best, self.observed, self.oddities) = (candidate, observed, oddities);
        true
    }
}

/// What the reducer lowers, most important first. Every step lowers it, so reduction ends.
fn size(case: &Case) -> [usize; 5] {
    let functions = &case.program.functions;
    let (mut lines, mut operands, mut digits) = (0, 0, case.args.iter().map(|arg| intricacy(arg)).sum());
    for function in functions {
        lines += function.instrs.len();
        operands += function.args.len() + usize::from(function.return_type.is_some());
        for code in &function.instrs {
            if let Code::Instruction(instruction) = code {
                operands += instruction.args.len() + instruction.labels.len() + usize::from(instruction.op != "const");
                digits += instruction.value.as_ref().map_or(0, |value: &Literal| intricacy(&value.to_string()));
            }
        }
    }
    [functions.len(), case.program.instruction_count(), lines, operands, digits]
}

/// How hard a literal is to read: by its length, and then by its digits.
fn intricacy(literal: &str) -> usize {
    10 * literal.len() + literal.chars().filter_map(|letter| letter.to_digit(10)).max().unwrap_or(0).min(3) as usize
}
