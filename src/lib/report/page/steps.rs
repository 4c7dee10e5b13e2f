//! What each pass did: the verdicts on it, the difference that it made, and where the two programs part if it is wrong.

use std::time::{Duration, Instant};

use serde::Serialize;
use similar::{Algorithm, DiffTag};

use super::Page;
use super::functions::{FunctionView, Library, Text};
use super::recording::{Moment, Recording, Site};
use crate::report::svg::layout::WORK_LIMIT;
use crate::syntax::{Name, Program};

/// How many failing steps come with recorded runs. The later ones are seldom more than consequences.
const RECORDED_FAILURES: usize = 3;

/// A failing run is logged to where it parts from the other if that is no later than this: some 1.5 MB of the page.
const LATEST_LOGGED_PARTING: usize = 100_000;

/// How many steps past that point, to show what comes of it.
const STEPS_PAST_PARTING: usize = 500;

/// After this long, a diff settles for one that is right but not the shortest.
const DIFF_PATIENCE: Duration = Duration::from_millis(500);

/// One pass, and what came of it.
pub struct Step {
    /// The command, or the name of one of our passes.
    pub name: String,
    /// What the pass is for, if that is known.
    pub summary: String,
    /// What it wrote on standard error.
    pub stderr: String,
    /// What it did to the program.
    pub outcome: Outcome,
}

/// What a pass did to the program.
pub enum Outcome {
    /// Nothing.
    Unchanged,
    /// It wrote no program: it crashed, hung or wrote something else.
    Broken(Verdict),
    /// It wrote a different program.
    Changed(Box<Change>),
}

/// A pass's output, and what is known of it.
pub struct Change {
    /// The output.
    pub program: Program,
    /// How many instructions it executes.
    pub executed: Option<u64>,
    /// Of running it.
    pub test: Verdict,
    /// Of `bril-prove`.
    pub proof: Verdict,
    /// Arguments on which it differs from the pass's input.
    pub witness: Option<Vec<String>>,
    /// The function and index of the instructions that the prover could not match, before and after.
    pub unmatched: [Option<(Name, usize)>; 2],
}

/// One opinion of a pass's output.
#[derive(Serialize)]
pub struct Verdict {
    /// Whether that is good.
    pub grade: Grade,
    /// In a few words.
    pub headline: String,
    /// In full, if there is more to say.
    pub detail: String,
}

/// How a verdict counts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Grade {
    Right,
    Wrong,
    Unknown,
}

impl Step {
    /// The verdict that shows the pass to be at fault, if one does.
    pub fn failure(&self) -> Option<&Verdict> {
        match &self.outcome {
            Outcome::Unchanged => None,
            Outcome::Broken(verdict) => Some(verdict),
            Outcome::Changed(change) => [&change.test, &change.proof].into_iter().find(|it| it.grade == Grade::Wrong),
        }
    }

    fn change(&self) -> Option<&Change> {
        if let Outcome::Changed(change) = &self.outcome { Some(change) } else { None }
    }
}

#[derive(Serialize)]
pub struct StepView<'a> {
    name: &'a str,
    summary: &'a str,
    stderr: &'a str,
    broken: Option<&'a Verdict>,
    change: Option<ChangeView<'a>>,
}

/// Every pair is before and after.
#[derive(Serialize)]
struct ChangeView<'a> {
    programs: [usize; 2],
    size: [usize; 2],
    executed: [Option<u64>; 2],
    test: &'a Verdict,
    proof: &'a Verdict,
    diffs: Vec<Diff>,
    unmatched: [Option<Site>; 2],
    parting: Option<[(usize, Moment); 2]>,
}

/// How one function changed.
#[derive(Serialize)]
struct Diff {
    /// One is missing if the pass added or deleted the function.
    functions: [Option<usize>; 2],
    /// In turn: how many lines are the same, how many then go, and how many come in their place.
    hunks: Vec<[usize; 3]>,
}

/// Adds the passes' outputs to `library`, and to `runs` those that show a failure.
pub fn views<'a>(page: &Page<'a>, library: &mut Library, runs: &mut Vec<Recording>) -> Vec<StepView<'a>> {
    draw_what_matters_most(page, library);
    let (mut before, mut number, mut executed) = (page.program, 0, page.executed);
    let mut failures_left = RECORDED_FAILURES;
    let mut view_of = |change: &'a Change| {
        let (versions, programs) = ([before, &change.program], [number, library.add_program(&change.program)]);
        let mut parting = None;
        if let Some(args) = change.witness.as_ref().filter(|_| failures_left > 0) {
            failures_left -= 1;
            let pair = [0, 1].map(|side| {
                runs.iter().position(|run| run.is_of(programs[side], args)).unwrap_or_else(|| {
                    let strings = &mut library.strings;
                    runs.push(Recording::of(versions[side], programs[side], args, page.recorded_steps, strings));
                    runs.len() - 1
                })
            });
            parting = runs[pair[0]].parting(&runs[pair[1]]).map(|[left, right]| [(pair[0], left), (pair[1], right)]);
            for ((run, moment), version) in parting.into_iter().flatten().zip(versions) {
                if moment.step <= LATEST_LOGGED_PARTING {
                    runs[run].log_up_to(moment.step + STEPS_PAST_PARTING, version, &mut library.strings);
                }
            }
        }
        let view = ChangeView {
            programs,
            size: versions.map(Program::instruction_count),
            executed: [executed, change.executed],
            test: &change.test,
            proof: &change.proof,
            diffs: diffs(library, programs),
            unmatched: [0, 1].map(|side| site_in(versions[side], change.unmatched[side].as_ref()?)),
            parting,
        };
        (before, number, executed) = (&change.program, programs[1], change.executed);
        view
    };
    let view = |step: &'a Step| StepView {
        name: &step.name,
        summary: &step.summary,
        stderr: &step.stderr,
        broken: if let Outcome::Broken(verdict) = &step.outcome { Some(verdict) } else { None },
        change: step.change().map(&mut view_of),
    };
    page.steps.iter().map(view).collect()
}

/// There may not be time to draw every version well. The first failure and the final result each get time of their own.
fn draw_what_matters_most(page: &Page, library: &mut Library) {
    let ends = page.steps.iter().position(|step| step.failure().is_some()).map(|failure| [failure, failure + 1]);
    for end in ends.into_iter().flatten().chain([page.steps.len()]) {
        if let Some(change) = page.steps[..end].iter().rev().find_map(Step::change) {
            library.layouts.allowance = WORK_LIMIT / 4;
            library.add_program(&change.program);
        }
    }
    library.layouts.allowance = WORK_LIMIT / 4;
}

fn site_in(program: &Program, (name, index): &(Name, usize)) -> Option<Site> {
    Some((program.functions.iter().position(|function| function.name == *name)?, *index))
}

/// Functions are matched by name. Those that are the same on both sides are left out.
fn diffs(library: &Library, [before, after]: [usize; 2]) -> Vec<Diff> {
    type Numbered<'a> = Option<(usize, &'a FunctionView)>;
    let mut pairs = indexmap::IndexMap::<Text, [Numbered; 2]>::new();
    for (side, program) in [(1, after), (0, before)] {
        for (number, function) in library.functions_of(program) {
            pairs.entry(function.name).or_default()[side] = Some((number, function));
        }
    }
    let diff = |pair: [Numbered; 2]| {
        let functions = pair.map(|side| side.map(|(number, _)| number));
        let [old, new] = pair.map(|side| side.map_or(&[][..], |(_, function)| &function.lines));
        (functions[0] != functions[1]).then(|| Diff { functions, hunks: hunks(old, new) })
    };
    pairs.into_values().filter_map(diff).collect()
}

fn hunks(old: &[Text], new: &[Text]) -> Vec<[usize; 3]> {
    let mut hunks = vec![[0; 3]];
    let deadline = Some(Instant::now() + DIFF_PATIENCE);
    for operation in similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, deadline) {
        let last = hunks.len() - 1;
        match operation.as_tag_tuple() {
            (DiffTag::Equal, same, _) if hunks[last] == [0; 3] => hunks[last][0] = same.len(),
            (DiffTag::Equal, same, _) => hunks.push([same.len(), 0, 0]),
            (_, gone, come) => hunks[last] = [hunks[last][0], hunks[last][1] + gone.len(), hunks[last][2] + come.len()],
        }
    }
    hunks
}
