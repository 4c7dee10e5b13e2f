//! Decides whether something treats a program rightly, and if not, in what way it is wrong.

use std::fmt;

use super::command::{Finished, Unfinished, quote};
use super::run::{Ending, Run};
use super::{Case, Shell, Tier, panics, tiers};
use crate::analysis::check;
use crate::exec::{Engine, ErrorKind, Options};
use crate::syntax::{Error, Program};

/// A case, with the result that everything else is held to.
pub struct Trial {
    pub case: Case,
    pub expected: Run,
    /// Whether the checker finds no fault. Only then must every tier take the program.
    pub(super) is_sound: bool,
    engine: Option<Engine>,
    max_steps: u64,
}

impl Trial {
    /// The limit on a run of a generated program, which is far above what any takes.
    pub const GENERATED_STEPS: u64 = 1_000_000;

    /// Runs the case on `engine`. The error says why the run is not one that a pass must preserve.
    pub fn new(case: Case, engine: Option<Engine>, max_steps: u64) -> Result<Self, String> {
        let options = Options { engine, max_steps: Some(max_steps), ..Options::default() };
        let expected = Run::of(&case.program, &case.args, &options);
        match expected.error() {
            None | Some((ErrorKind::Memory | ErrorKind::Failed, _)) => {}
            Some((_, message)) => return Err(message.into()),
        }
        Ok(Self { is_sound: check(&case.program).faults.is_empty(), case, expected, engine, max_steps })
    }

    /// A run of a transformed program that takes more steps than this is taken never to end.
    pub(super) fn step_allowance(&self) -> u64 {
        let steps = self.expected.count().map_or(self.max_steps, |count| count.saturating_mul(50).min(self.max_steps));
        steps.max(self.expected.count().unwrap_or(0).saturating_mul(4)).saturating_add(100_000)
    }

    /// Runs what a pass made of the program, and gives its instruction count if it is right.
    pub(super) fn judge_program(&self, program: &Program, strict: bool) -> Result<Option<u64>, Fault> {
        let max_steps = Some(self.step_allowance());
        let options = Options { engine: self.engine, strict, max_steps, ..Options::default() };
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

    /// Pipes the program through a user's pass, and gives the result with its instruction count if it is right.
    pub(super) fn judge_pass(&self, pass: &Shell) -> Result<(Program, Option<u64>), Rejection> {
        let (program, _) = pass.transform(&self.case)?;
        let count = self.judge_program(&program, false)?;
        Ok((program, count))
    }

    pub(super) fn run_command(&self, shell: &Shell, input: String) -> Result<Finished, Rejection> {
        shell.finish(&self.case, input)
    }
}

impl Shell {
    /// Pipes the program through a pass, and gives what it wrote: a program, and its standard error.
    pub fn transform(&self, case: &Case) -> Result<(Program, String), Rejection> {
        let Finished { status, stdout, stderr } = self.finish(case, case.program.to_json())?;
        if !status.success() {
            // Most languages end with the kind of error: `KeyError: 'x'`.
            let last_word = stderr.lines().last().and_then(|line| line.split([':', ' ']).next()).unwrap_or("");
            let fault = Fault::new(FaultKind::Crash, format!("the pass ended with {status}{}", excerpt(&stderr)));
            let could_not_start = matches!(status.code(), Some(126 | 127));
            return Err(Fault { signature: format!("{status} {last_word}"), could_not_start, ..fault }.into());
        }
        let text = String::from_utf8_lossy(&stdout);
        let program = Program::from_json(&text).map_err(|error| {
            let start: String = text.trim_start().chars().take(60).collect();
            let problem =
                if start.is_empty() { "it wrote nothing".into() } else { format!("{error}; it starts {start:?}") };
            Fault::new(FaultKind::InvalidJson, format!("{problem}{}", excerpt(&stderr)))
        })?;
        Ok((program, stderr))
    }

    fn finish(&self, case: &Case, input: String) -> Result<Finished, Rejection> {
        self.run(case, input).map_err(|unfinished| match unfinished {
            Unfinished::Stopped => Rejection::Skipped,
            Unfinished::TimedOut => {
                Fault::new(FaultKind::Timeout, format!("the command was still running after {:?}", self.timeout)).into()
            }
            Unfinished::Broken(error) => Fault::new(FaultKind::Crash, format!("cannot run `sh`: {error}")).into(),
        })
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

/// Something to test.
#[derive(Clone)]
pub enum Target {
    Tier(&'static Tier),
    /// A command from JSON to JSON.
    Pass(Shell),
    /// A command that runs LLVM text.
    Lli(Shell),
}

impl Target {
    /// LLVM's `lli` at `path`. The line of `shell` is replaced.
    pub fn lli(path: &str, shell: Shell) -> Self {
        Self::Lli(Shell { line: format!("{} - {{args}}", quote(path)), ..shell })
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Tier(tier) => tier.name,
            Self::Pass(shell) => &shell.line,
            Self::Lli(_) => "lli",
        }
    }

    /// Users' programs may be long, so they get the fastest engine. Our own tiers are held to the plainest.
    pub fn engine(&self) -> Option<Engine> {
        (!matches!(self, Self::Pass(_))).then_some(Engine::Reference)
    }

    pub fn judge(&self, trial: &Trial) -> Result<(), Rejection> {
        let verdict = panics::catch(|| match self {
            Self::Tier(tier) => (tier.judge)(trial),
            Self::Pass(shell) => trial.judge_pass(shell).map(drop),
            Self::Lli(shell) => tiers::native(trial, shell),
        });
        match verdict {
            Ok(Err(Rejection::Fault(fault))) if fault.kind == FaultKind::Refusal && !trial.is_sound => {
                Err(Rejection::Skipped)
            }
            Ok(verdict) => verdict,
            Err((place, message)) => {
                let fault = Fault::new(FaultKind::Panic, format!("{place}: {message}"));
                Err(Fault { signature: place, ..fault }.into())
            }
        }
    }
}

/// Why a target did not pass a trial.
#[derive(Debug)]
pub enum Rejection {
    /// It was not judged: the program is not one for it, or the user interrupted.
    Skipped,
    Fault(Fault),
}

impl From<Fault> for Rejection {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<Error> for Rejection {
    fn from(error: Error) -> Self {
        Fault::new(FaultKind::Refusal, error).into()
    }
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub detail: String,
    /// The run that went wrong, if things got that far.
    pub(super) actual: Option<Box<Run>>,
    /// Tells apart crashes that have different causes.
    signature: String,
    could_not_start: bool,
}

impl Fault {
    pub(super) fn new(kind: FaultKind, detail: impl fmt::Display) -> Self {
        Self { kind, detail: detail.to_string(), actual: None, signature: String::new(), could_not_start: false }
    }

    /// Whether the command never ran, which says nothing of the program or of the pass.
    pub fn could_not_start(&self) -> bool {
        self.could_not_start
    }

    pub(super) fn shown_by(self, actual: Run) -> Self {
        Self { actual: Some(Box::new(actual)), ..self }
    }

    /// Whether a reducer that went from one to the other is still after the same bug, as far as can be told.
    pub(super) fn resembles(&self, other: &Self) -> bool {
        let error_kind = |fault: &Self| fault.actual.as_ref()?.error().map(|(kind, _)| kind);
        let is_same_error = self.kind != FaultKind::RunTimeError || error_kind(self) == error_kind(other);
        self.kind == other.kind && self.signature == other.signature && is_same_error
    }
}

/// The ways to be wrong.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    #[error("wrong output")]
    WrongOutput,
    #[error("wrong exit status")]
    WrongStatus,
    #[error("new run-time error")]
    RunTimeError,
    #[error("non-termination")]
    NonTermination,
    #[error("invalid JSON")]
    InvalidJson,
    #[error("crash")]
    Crash,
    #[error("timeout")]
    Timeout,
    #[error("wrong instruction count")]
    WrongCount,
    #[error("wrong error message")]
    WrongError,
    #[error("ill-formed result")]
    IllFormed,
    #[error("false claim")]
    FalseClaim,
    #[error("refusal")]
    Refusal,
    #[error("panic")]
    Panic,
}
