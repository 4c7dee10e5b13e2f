//! Sorts many failures by cause, so that the commonest bug does not hide the others.
//!
//! A large program does everything, and says little about why it fails. A shrunk one holds almost nothing but the
//! cause. But shrinking takes hundreds of runs, so only some failures are shrunk: first those that look like no group
//! so far, and then others until several in a row have brought nothing new. The rest are counted with the group that
//! they look most like. (Chen et al., "Taming Compiler Fuzzers", 2013, rank failures by how unlike they are too.)

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};

use super::fault::Hint;
use super::{FaultKind, Finding, Reduction, Trivia, reduce_failure};
use crate::syntax::{Instruction, Name, Program};

/// After this many failures in a row have shrunk to a known cause, the search for new causes ends.
const PATIENCE: usize = 8;

/// Failures that seem to have one cause.
pub struct Group {
    /// The smallest of them, shrunk.
    pub finding: Finding,
    /// Where each of them came from.
    pub origins: Vec<String>,
    cause: Cause,
    /// Those that were shrunk, as they were then.
    known: Vec<Finding>,
}

#[derive(Clone, PartialEq)]
enum Family {
    Trivia(Trivia),
    /// The pass forgets that a variable was assigned again. It may reuse a result, or a copy.
    Overwriting {
        loses_an_operation: bool,
    },
    WrongRun,
    Other(FaultKind, String),
}

struct Cause {
    family: Family,
    /// The opcodes that it takes, where the family alone says too little.
    opcodes: BTreeSet<Name>,
}

impl Cause {
    fn of(shrunk: &Finding) -> Self {
        let fault = &shrunk.fault;
        let (family, opcodes) = match fault.hints.first() {
            Some(Hint::GoesAwayWithout(trivia)) => (Family::Trivia(*trivia), BTreeSet::new()),
            Some(Hint::GoesAwayWithSingleAssignment) => {
                let lost = fault.program().map(|output| lost_opcodes(&shrunk.case.program, output));
                (Family::Overwriting { loses_an_operation: lost.is_some_and(|it| !it.is_empty()) }, BTreeSet::new())
            }
            _ if fault.kind.is_wrong_run() => (Family::WrongRun, suspects(shrunk)),
            _ => (Family::Other(fault.kind, fault.signature.clone()), suspects(shrunk)),
        };
        Self { family, opcodes }
    }

    /// Shrinking may leave more than the cause, so one that takes fewer opcodes covers one that takes those and more.
    fn covers(&self, other: &Self) -> bool {
        self.family == other.family
            && self.opcodes.is_subset(&other.opcodes)
            && self.opcodes.is_empty() == other.opcodes.is_empty()
    }
}

/// The instructions that could be a cause. Nearly every shrunk program has the others.
fn operations(program: &Program) -> impl Iterator<Item = &Instruction> {
    let instructions = program.functions.iter().flat_map(|function| function.instructions());
    instructions.filter(|it| !["const", "id", "print", "jmp", "ret"].contains(&it.op.as_str()))
}

/// The opcodes of the operations in `input` that have no match in `output`, where equal keys match.
fn unmatched(input: &Program, output: &Program, key: fn(&Instruction) -> String) -> BTreeSet<Name> {
    let mut spare: FxHashMap<String, isize> = FxHashMap::default();
    operations(output).for_each(|instruction| *spare.entry(key(instruction)).or_default() += 1);
    let is_unmatched = |instruction: &&Instruction| {
        let count = spare.entry(key(instruction)).or_default();
        *count -= 1;
        *count < 0
    };
    operations(input).filter(is_unmatched).map(|instruction| instruction.op.clone()).collect()
}

fn lost_opcodes(input: &Program, output: &Program) -> BTreeSet<Name> {
    unmatched(input, output, |instruction| instruction.op.to_string())
}

/// The opcodes that may be to blame: those that a pass changed, or failing that, all that the program has.
fn suspects(finding: &Finding) -> BTreeSet<Name> {
    fn variables(program: &Program) -> FxHashSet<&Name> {
        program.functions.iter().flat_map(|it| it.instructions()).filter_map(|it| it.dest.as_ref()).collect()
    }
    let input = &finding.case.program;
    match finding.fault.program() {
        _ if finding.fault.names_its_cause() => BTreeSet::new(),
        // A pass that renames variables changes every instruction, so there only a lost one stands out.
        Some(output) if !variables(output).is_subset(&variables(input)) => lost_opcodes(input, output),
        Some(output) => unmatched(input, output, Instruction::to_string),
        None => operations(input).map(|instruction| instruction.op.clone()).collect(),
    }
}

/// A failure that has not been shrunk.
struct Pending {
    finding: Finding,
    suspects: BTreeSet<Name>,
    trivia: Vec<Trivia>,
}

/// How much a failure looks like a group, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Unlike,
    /// It fails in the same way, but lacks what the group's cause takes.
    SameSymptom,
    /// It also has what the cause takes, which is this many opcodes.
    HasCause(usize),
    /// The fault itself names its cause, as a stack trace does.
    Certain,
}

impl Group {
    fn likeness(&self, pending: &Pending) -> Likeness {
        let Finding { target, fault, .. } = &pending.finding;
        let is_alike = |known: &Finding| {
            known.fault.resembles(fault) || (known.fault.kind.is_wrong_run() && fault.kind.is_wrong_run())
        };
        if target.name() != self.finding.target.name() || !self.known.iter().any(is_alike) {
            return Likeness::Unlike;
        }
        match self.cause.family {
            Family::Trivia(trivia) if !pending.trivia.contains(&trivia) => Likeness::SameSymptom,
            _ if !self.cause.opcodes.is_subset(&pending.suspects) => Likeness::SameSymptom,
            _ if fault.kind == FaultKind::Crash && fault.names_its_cause() => Likeness::Certain,
            _ => Likeness::HasCause(self.cause.opcodes.len()),
        }
    }

    /// Wrong results come first and trivia last, and otherwise the commoner first.
    fn rank(&self) -> impl Ord + use<> {
        let kind = self.finding.fault.kind;
        let gravity = match kind {
            _ if kind.is_wrong_run() => 0,
            FaultKind::InvalidJson => 2,
            FaultKind::Crash | FaultKind::Timeout | FaultKind::Panic | FaultKind::Refusal => 3,
            _ => 1,
        };
        (matches!(self.cause.family, Family::Trivia(_)), gravity, Reverse(self.origins.len()))
    }
}

/// Groups failures by cause. `limits` bound each reduction, and `progress` hears how many groups there are so far.
pub fn group_failures(findings: Vec<Finding>, limits: &Reduction, mut progress: impl FnMut(usize)) -> Vec<Group> {
    let describe = |finding: Finding| {
        let trivia = Trivia::EACH.into_iter().filter(|trivia| trivia.is_in(&finding.case.program)).collect();
        Pending { suspects: suspects(&finding), trivia, finding }
    };
    let mut pending: Vec<Pending> = findings.into_iter().map(describe).collect();
    pending.sort_by_cached_key(|it| it.finding.case.program.instruction_count());

    let (mut shrunk, mut groups, mut fruitless) = (Vec::new(), Vec::<Group>::new(), 0);
    loop {
        let likeness = |it| groups.iter().map(|group| group.likeness(it)).max().unwrap_or(Likeness::Unlike);
        let Some((least, next)) = pending.iter().map(likeness).zip(0..).min() else { break };
        let is_patient = fruitless < PATIENCE && !limits.stop.load(Ordering::Relaxed);
        if least == Likeness::Certain || (least != Likeness::Unlike && !is_patient) {
            break;
        }
        shrunk.push(reduce_failure(pending.remove(next).finding, limits, |_| {}));
        let before = groups.len();
        groups = gather(&shrunk);
        fruitless = if groups.len() > before { 0 } else { fruitless + 1 };
        progress(groups.len());
    }
    for failure in pending {
        let likest = groups.iter_mut().max_by_key(|group| (group.likeness(&failure), group.known.len()));
        likest.expect("the first failure was shrunk").origins.push(failure.finding.origin);
    }
    groups.sort_by_key(Group::rank);
    groups
}

/// Puts shrunk failures into groups.
fn gather(shrunk: &[Finding]) -> Vec<Group> {
    let mut causes: Vec<(Cause, &Finding)> = shrunk.iter().map(|finding| (Cause::of(finding), finding)).collect();
    causes.sort_by_key(|(cause, finding)| (cause.opcodes.len(), finding.case.program.instruction_count()));
    let mut groups: Vec<Group> = Vec::new();
    for (cause, finding) in causes {
        let covers = |group: &Group| group.finding.target.name() == finding.target.name() && group.cause.covers(&cause);
        let place = groups.iter().position(covers).unwrap_or_else(|| {
            groups.push(Group { finding: finding.clone(), origins: Vec::new(), cause, known: Vec::new() });
            groups.len() - 1
        });
        groups[place].origins.push(finding.origin.clone());
        groups[place].known.push(finding.clone());
    }
    groups
}
