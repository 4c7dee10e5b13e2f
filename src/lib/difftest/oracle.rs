//! The right result for a program, and the rules by which another run of it is compared with that.

use super::command::Finished;
use super::run::{Ending, Run};
use super::{Case, Fault, FaultKind, Rejection, Shell};
use crate::analysis::check;
use crate::exec::{Engine, ErrorKind, Options};
use crate::syntax::Program;

/// A case, with the result that everything else is held to.
pub struct Trial {
    pub case: Case,
    pub expected: Run,
    /// Whether the checker finds no fault. Only then must every tier take the program.
    pub(super) is_sound: bool,
    /// How the case was run. What a pass makes of it is run in the same way.
    pub(super) options: Options,
}

impl Trial {
    /// The limit on a run of a generated program, which is far above what any takes.
    pub const GENERATED_STEPS: u64 = 1_000_000;

    /// Runs the case on `engine`. The error says why the run is not one that a pass must preserve.
    pub fn new(case: Case, engine: Option<Engine>, max_steps: u64) -> Result<Self, String> {
        Self::with_options(case, Options { engine, max_steps: Some(max_steps), ..Options::default() })
    }

    /// Like [`new`](Self::new), with every choice of how to run it.
    pub fn with_options(case: Case, options: Options) -> Result<Self, String> {
        Self::however_it_ends(case, options).if_binding()
    }

    /// The same program on other arguments.
    pub(super) fn with_args(&self, args: Vec<String>, max_steps: u64) -> Result<Self, String> {
        let options = Options { max_steps: Some(max_steps), ..self.options.clone() };
        let expected = Run::of(&self.case.program, &args, &options);
        let case = Case { program: self.case.program.clone(), args };
        Self { case, expected, is_sound: self.is_sound, options }.if_binding()
    }

    pub(super) fn if_binding(self) -> Result<Self, String> {
        match self.expected.error() {
            None | Some((ErrorKind::Memory | ErrorKind::Failed, _)) => Ok(self),
            Some((_, message)) => Err(message.into()),
        }
    }

    pub(super) fn however_it_ends(case: Case, options: Options) -> Self {
        let expected = Run::of(&case.program, &case.args, &options);
        Self::expecting(case, expected, options)
    }

    /// For a case that has been run already.
    pub(super) fn expecting(case: Case, expected: Run, options: Options) -> Self {
        Self { is_sound: check(&case.program).faults.is_empty(), case, expected, options }
    }

    pub(super) fn max_steps(&self) -> u64 {
        self.options.max_steps.unwrap_or(u64::MAX)
    }

    /// A run of a transformed program that takes more steps than this is taken never to end.
    pub(super) fn step_allowance(&self) -> u64 {
        let steps = self.expected.count().map_or(u64::MAX, |count| count.saturating_mul(50)).min(self.max_steps());
        steps.max(self.expected.count().unwrap_or(0).saturating_mul(4)).saturating_add(100_000)
    }

    /// Runs what a pass made of the program, and gives its instruction count if it is right.
    pub(super) fn judge_program(&self, program: &Program, strict: bool) -> Result<Option<u64>, Fault> {
        let options = Options { strict, max_steps: Some(self.step_allowance()), ..self.options.clone() };
        let actual = Run::of(program, &self.case.args, &options);
        let count = actual.count();
        self.judge_run(actual).map(|()| count)
    }

    /// Compares what a pass must preserve: the output and the exit status.
    pub(super) fn judge_run(&self, actual: Run) -> Result<(), Fault> {
        let expected = &self.expected;
        let is_same_output = actual.stdout == expected.stdout;
        let (kind, detail) = match actual.error() {
            Some((ErrorKind::Limit, message)) => (FaultKind::NonTermination, message.into()),
            // Breaking the language's rules is never a way to preserve an error.
            Some((ErrorKind::Undefined | ErrorKind::Type | ErrorKind::Malformed | ErrorKind::BadInput, message)) => {
                (FaultKind::RunTimeError, message.into())
            }
            _ if is_same_output && actual.status() == expected.status() => return Ok(()),
            Some((_, message)) if expected.error().is_none() => (FaultKind::RunTimeError, message.into()),
            _ if actual.status() != expected.status() && actual.stdout.starts_with(&expected.stdout) => {
                (FaultKind::WrongStatus, format!("the exit status is {}, not {}", actual.status(), expected.status()))
            }
            _ => (FaultKind::WrongOutput, first_difference(&expected.stdout, &actual.stdout)),
        };
        Err(Fault::new(kind, detail).shown_by(actual))
    }

    /// Runs a command that is to run the program, and so may rightly end with any status.
    pub(super) fn run_command(&self, shell: &Shell, input: String) -> Result<Finished, Rejection> {
        let finished = shell.run(&self.case, input)?;
        let is_expected = finished.status.code() == Some(self.expected.status().into());
        if finished.could_not_start() && finished.stdout.is_empty() && !is_expected {
            return Err(Fault::crash("command", &finished).into());
        }
        Ok(finished)
    }
}

/// Compares all that engines must agree on: the output, the status, the count and the very words of an error.
pub(super) fn judge_engine(trial: &Trial, actual: Run) -> Result<(), Fault> {
    let expected = &trial.expected;
    if actual == *expected {
        return Ok(());
    }
    let (kind, detail) = match (&expected.ending, &actual.ending) {
        (_, Ending::Failed { kind: ErrorKind::Refused, message }) => (FaultKind::Refusal, message.clone()),
        _ if actual.stdout != expected.stdout || actual.status() != expected.status() => {
            return trial.judge_run(actual);
        }
        (Ending::Exited { count: Some(right), .. }, Ending::Exited { count: Some(wrong), .. }) => {
            (FaultKind::WrongCount, format!("total_dyn_inst is {wrong}, not {right}"))
        }
        _ => (FaultKind::WrongError, "the run does not end with the reference engine's error".into()),
    };
    Err(Fault::new(kind, detail).shown_by(actual))
}

fn first_difference(expected: &[u8], actual: &[u8]) -> String {
    let same = expected.iter().zip(actual).take_while(|(left, right)| left == right).count();
    let start = expected[..same].iter().rposition(|byte| *byte == b'\n').map_or(0, |newline| newline + 1);
    let row = expected[..start].iter().filter(|byte| **byte == b'\n').count() + 1;
    let line = |output: &[u8]| match output[start..].split(|byte| *byte == b'\n').next() {
        Some(line) if start < output.len() => {
            let from = (same - start).saturating_sub(100);
            format!("{:?}", String::from_utf8_lossy(&line[from..line.len().min(from + 200)]))
        }
        _ => "the end of the output".into(),
    };
    format!("line {row}: expected {}, got {}", line(expected), line(actual))
}

/// The last lines of a command's standard error, to follow a message.
pub(super) fn excerpt(stderr: &str) -> String {
    let lines: Vec<&str> = stderr.trim_end().lines().collect();
    let last = lines[lines.len().saturating_sub(20)..].iter();
    let shown: String = last.map(|line| format!("\n  {}", &line[..line.floor_char_boundary(300)])).collect();
    if shown.is_empty() { shown } else { format!("\nits stderr:{shown}") }
}
