//! Puts a program through passes one after another and judges each, for the page of `bril-view`.
//!
//! A pass is held to its own input and not to the original program, so one wrong pass does not condemn those after it.

use super::run::{Captured, Run};
use super::{Case, Fault, FaultKind, Rejection, Shell, Trial, panics};
use crate::exec::{self, Options};
use crate::passes::{Goal, run_pipeline};
use crate::prove;
use crate::report::page::{Change, Grade, Outcome, Page, Step, Verdict, was_cut_short, without_flags};
use crate::syntax::Program;

/// About how many instructions the tests of all the optimiser's steps may execute together.
const OPTIMIZER_TEST_STEPS: u64 = 300_000_000;

/// The prover's work on each of the optimiser's many steps: a small part of what it gets for a user's pass.
const OPTIMIZER_PROOF_WORK: u64 = 2_000_000;

/// How much is done to judge a step.
#[derive(Clone, Copy, PartialEq)]
enum Effort {
    /// Test it, and if there is no proof, search for arguments that show a difference.
    Search,
    Test,
    ProofOnly,
}

/// A program on its way through passes.
pub struct Steps {
    input: Case,
    input_executed: Option<u64>,
    is_input_cut_short: bool,
    /// What the next pass will be given.
    current: Case,
    /// The result that the next pass must preserve, or why there is none.
    trial: Result<Trial, String>,
    steps: Vec<Step>,
}

impl Steps {
    pub fn new(case: Case) -> Self {
        let (trial, is_input_cut_short) = trial_of(&case, Page::MAX_STEPS);
        let input_executed = trial.as_ref().ok().and_then(|trial| trial.expected.count());
        Self { input: case.clone(), input_executed, is_input_cut_short, current: case, trial, steps: Vec::new() }
    }

    /// Runs a user's pass. Says whether it got to the end without being interrupted.
    #[must_use]
    pub fn run_command(&mut self, pass: &Shell) -> bool {
        let (outcome, stderr) = match pass.transform(&self.current) {
            Ok((program, stderr)) => (self.judge(program, Effort::Search), stderr),
            Err(Rejection::Fault(fault)) => (Outcome::Broken(verdict_of(&fault)), String::new()),
            Err(Rejection::Skipped) => return false,
        };
        self.steps.push(Step { name: pass.line.clone(), summary: String::new(), stderr, outcome });
        !pass.is_stopped()
    }

    /// Runs what `bril-opt` runs, as a step for each of its passes.
    pub fn run_optimizer(&mut self) {
        let (outputs, failure) = optimizer_outputs(self.current.program.clone());
        // Of a long run, only every few steps are tested, counting from the last. All are put to the prover.
        let length = self.trial.as_ref().map_or(0, |trial| trial.expected.count().unwrap_or(0));
        let mut untested = outputs.iter().filter(|(_, _, output)| output.is_some()).count() as u64;
        let stride = (length * untested).div_ceil(OPTIMIZER_TEST_STEPS).max(1);
        for (name, summary, output) in outputs {
            let outcome = output.map_or(Outcome::Unchanged, |program| {
                untested -= 1;
                self.judge(program, if untested.is_multiple_of(stride) { Effort::Test } else { Effort::ProofOnly })
            });
            self.steps.push(Step { name: name.into(), summary: summary.into(), stderr: String::new(), outcome });
        }
        let broken = |verdict| Step {
            name: "bril-opt".into(),
            summary: String::new(),
            stderr: String::new(),
            outcome: Outcome::Broken(verdict),
        };
        self.steps.extend(failure.map(broken));
    }

    /// The name of each pass that is at fault, with the verdict in a few words.
    pub fn failures(&self) -> impl Iterator<Item = (&str, &str)> {
        self.steps.iter().filter_map(|step| Some((step.name.as_str(), step.failure()?.headline.as_str())))
    }

    /// The page, in which `recorded_steps` instructions of each run can be stepped through.
    pub fn to_html(&self, title: &str, recorded_steps: usize) -> String {
        let (Case { program, args }, executed) = (&self.input, self.input_executed);
        let is_cut_short = self.is_input_cut_short;
        Page { title, program, args, executed, is_cut_short, steps: &self.steps, recorded_steps }.to_html()
    }

    /// Judges a pass's output, and makes it the current program.
    fn judge(&mut self, program: Program, effort: Effort) -> Outcome {
        let before = std::mem::replace(&mut self.current.program, program);
        let Case { program: after, args } = &self.current;
        // The text has all that the page shows, and none of the positions and extra keys that a pass may add or drop.
        if before.to_string() == after.to_string() {
            return Outcome::Unchanged;
        }
        let (test, executed) = match &self.trial {
            Err(reason) => (untested(format!("The pass's input has no result to compare with: {reason}")), None),
            Ok(_) if effort == Effort::ProofOnly => {
                (untested("The run is so long that only every few steps are tested, the last among them.".into()), None)
            }
            Ok(trial) => {
                let (actual, _) = run(&self.current, &limited_to(trial.step_allowance()));
                let count = actual.count();
                let same = Verdict { grade: Grade::Right, headline: "same result".into(), detail: String::new() };
                (trial.judge_run(actual).map_or_else(|fault| verdict_of(&fault), |()| same), count)
            }
        };
        let mut options = prove::Options { hints: vec![args.clone()], ..prove::Options::default() };
        if effort != Effort::Search {
            (options.tries, options.max_work) = (0, OPTIMIZER_PROOF_WORK);
        }
        let mut change = with_proof(&before, &self.current, test, &options);
        change.executed = executed;
        // The output may have another result than the input, or have one where that had none.
        if change.test.grade == Grade::Wrong || self.trial.is_err() {
            // A program that never ends would be run to the limit after each of the optimiser's many steps.
            let max_steps = if effort == Effort::Search { Page::MAX_STEPS / 10 } else { OPTIMIZER_TEST_STEPS / 100 };
            (self.trial, _) = trial_of(&self.current, max_steps);
            change.executed = self.trial.as_ref().ok().and_then(|trial| trial.expected.count());
        }
        Outcome::Changed(Box::new(change))
    }
}

fn limited_to(max_steps: u64) -> Options {
    Options { max_steps: Some(max_steps), ..Options::default() }
}

/// A run within the page's limit on output, and whether it was cut short.
fn run(case: &Case, options: &Options) -> (Run, bool) {
    let mut stdout = Captured::at_most(Page::MAX_OUTPUT);
    let result = exec::run(&case.program, &case.args, options, &mut stdout);
    let is_cut_short = result.as_ref().is_err_and(was_cut_short);
    (stdout.into_run(result), is_cut_short)
}

/// The result that a pass must preserve or why there is none, and whether the run was cut short.
fn trial_of(case: &Case, max_steps: u64) -> (Result<Trial, String>, bool) {
    let options = limited_to(max_steps);
    let (expected, is_cut_short) = run(case, &options);
    (Trial::expecting(case.clone(), expected, options).if_binding().map_err(|why| without_flags(&why)), is_cut_short)
}

/// The page for a failure that a tester has found. `output` is what the command wrote, if that was a program.
pub fn page_of_failure(case: &Case, name: &str, output: Option<&Program>, fault: &Fault) -> String {
    let mut steps = Steps::new(case.clone());
    let mut outcome = output.map_or(Outcome::Unchanged, |program| steps.judge(program.clone(), Effort::Search));
    match &mut outcome {
        // The fault may be of a kind that neither running nor proving finds, such as not being in SSA form.
        Outcome::Changed(change) if ![change.test.grade, change.proof.grade].contains(&Grade::Wrong) => {
            change.test = verdict_of(fault);
        }
        Outcome::Changed(_) => {}
        _ => outcome = Outcome::Broken(verdict_of(fault)),
    }
    steps.steps.push(Step { name: name.into(), summary: String::new(), stderr: String::new(), outcome });
    steps.to_html(&fault.kind.to_string(), Page::RECORDED_STEPS)
}

/// A pass's name and summary, and its output if that differs from its input.
type Output = (&'static str, &'static str, Option<Program>);

/// The steps that the optimiser took, and why it stopped if it did not finish.
fn optimizer_outputs(program: Program) -> (Vec<Output>, Option<Verdict>) {
    let (mut outputs, mut latest) = (Vec::new(), program.clone());
    let result = panics::catch(|| {
        run_pipeline(program, &Goal::Speed.pipeline(), Goal::Speed, |step| {
            if step.was_skipped() {
                return Ok(());
            }
            let output = Some(step.program()).filter(|output| *output != latest);
            output.iter().for_each(|output| latest = output.clone());
            outputs.push((step.pass().name(), step.pass().summary(), output));
            Ok(())
        })
    });
    let (headline, detail) = match result {
        Ok(Ok(_)) => return (outputs, None),
        Ok(Err(refusal)) => ("refusal", refusal.to_string()),
        Err((place, message)) => ("panic", format!("{place}: {message}")),
    };
    (outputs, Some(Verdict { grade: Grade::Wrong, headline: headline.into(), detail }))
}

/// What the prover says of a pass's output, beside what testing said.
fn with_proof(before: &Program, after: &Case, test: Verdict, options: &prove::Options) -> Change {
    let verdict = prove::prove(before, &after.program, options);
    let (grade, mismatch, found) = match &verdict {
        prove::Verdict::Proved | prove::Verdict::ProvedUnlessItFails(_) => (Grade::Right, None, None),
        prove::Verdict::Differs(it) => (Grade::Wrong, it.mismatch.as_ref(), Some(&it.args)),
        prove::Verdict::Unknown(mismatch) => (Grade::Unknown, Some(mismatch), None),
    };
    let places = mismatch.map_or([&None; 2], |mismatch| [&mismatch.before, &mismatch.after]);
    // The first line is the name.
    let detail = verdict.to_string().split_once('\n').map_or_else(String::new, |(_, rest)| rest.into());
    Change {
        program: after.program.clone(),
        executed: None,
        witness: if test.grade == Grade::Wrong { Some(&after.args) } else { found }.cloned(),
        test,
        proof: Verdict { grade, headline: verdict.name().replace('-', " "), detail },
        unmatched: places.map(|place| place.as_ref().map(|place| (place.function.clone(), place.index))),
    }
}

fn verdict_of(fault: &Fault) -> Verdict {
    let detail =
        if fault.kind == FaultKind::NonTermination { without_flags(&fault.detail) } else { fault.detail.clone() };
    Verdict { grade: Grade::Wrong, headline: fault.kind.to_string(), detail }
}

fn untested(detail: String) -> Verdict {
    Verdict { grade: Grade::Unknown, headline: "not run".into(), detail }
}
