//! The ways in which something under test can be wrong, with the evidence that a report needs.

use std::fmt;
use std::sync::Arc;

use super::Trivia;
use super::command::{Finished, Unfinished};
use super::oracle::excerpt;
use super::run::Run;
use crate::syntax::{Error, Position, Program};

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

impl From<Unfinished> for Rejection {
    fn from(why: Unfinished) -> Self {
        match why {
            Unfinished::Stopped => Self::Skipped,
            Unfinished::TimedOut { .. } => Fault::new(FaultKind::Timeout, why).into(),
            Unfinished::Flooded { .. } => Fault::new(FaultKind::InvalidJson, why).signed("flood").into(),
            Unfinished::Broken(_) => Fault { could_not_start: true, ..Fault::new(FaultKind::Crash, why) }.into(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub detail: String,
    /// The run that went wrong, if things got that far.
    pub(super) actual: Option<Box<Run>>,
    pub(super) written: Option<Arc<Written>>,
    /// If the run that went wrong had other arguments than the case: those, and the right result for them.
    pub(super) other_args: Option<Box<(Vec<String>, Run)>>,
    pub(super) hints: Vec<Hint>,
    /// Tells apart faults of one kind that have different causes. It is empty if nothing does.
    pub(super) signature: String,
    pub(super) could_not_start: bool,
}

/// What the command under test wrote.
#[derive(Debug)]
pub(super) enum Written {
    Program(Program),
    /// The text of what would be a program, but for a literal that is out of range.
    AlmostProgram(String),
    /// Anything else, with the place where reading it failed.
    Other(String, Option<Position>),
}

/// What was learnt of a failure by trying the command on other programs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Hint {
    FailsOnEveryProgram,
    GoesAwayWithout(Trivia),
    GoesAwayWithSingleAssignment,
}

impl Fault {
    pub(super) fn new(kind: FaultKind, detail: impl fmt::Display) -> Self {
        Self {
            kind,
            detail: detail.to_string(),
            actual: None,
            written: None,
            other_args: None,
            hints: Vec::new(),
            signature: String::new(),
            could_not_start: false,
        }
    }

    /// The fault of a command that ended badly. `noun` says what the command is.
    pub(super) fn crash(noun: &str, finished: &Finished) -> Self {
        let Finished { status, stderr, .. } = finished;
        // Most languages end with the kind of error: `KeyError: 'x'`.
        let last_word = stderr.lines().last().and_then(|line| line.split([':', ' ']).next()).unwrap_or("");
        let fault = Self::new(FaultKind::Crash, format!("the {noun} ended with {status}{}", excerpt(stderr)));
        let place = place_of_crash(stderr).map(|place| format!("{AT}{place}")).unwrap_or_default();
        Self { could_not_start: finished.could_not_start(), ..fault }.signed(format!("{status} {last_word}{place}"))
    }

    pub(super) fn shown_by(self, actual: Run) -> Self {
        Self { actual: Some(Box::new(actual)), ..self }
    }

    pub(super) fn signed(self, signature: impl Into<String>) -> Self {
        Self { signature: signature.into(), ..self }
    }

    pub(super) fn caused_by(self, written: Written) -> Self {
        Self { written: Some(Arc::new(written)), ..self }
    }

    /// Whether the command never ran, which says nothing of the program or of the pass.
    pub fn could_not_start(&self) -> bool {
        self.could_not_start
    }

    /// The program that a pass wrote.
    pub fn program(&self) -> Option<&Program> {
        match self.written.as_deref()? {
            Written::Program(program) => Some(program),
            Written::AlmostProgram(_) | Written::Other(..) => None,
        }
    }

    /// What the command wrote, with a program in the text format.
    pub fn written_text(&self) -> Option<String> {
        self.written.as_deref().map(|written| match written {
            Written::Program(program) => program.to_string(),
            Written::AlmostProgram(text) | Written::Other(text, _) => text.clone(),
        })
    }

    /// Whether all the faults that resemble this one can be taken to have its cause.
    pub(super) fn names_its_cause(&self) -> bool {
        match self.kind {
            FaultKind::Crash => self.signature.contains(AT),
            FaultKind::Unsound | FaultKind::Imprecise | FaultKind::InvalidJson => true,
            _ => !self.signature.is_empty(),
        }
    }

    /// Whether a reducer that went from one to the other is still after the same bug, as far as can be told.
    pub(super) fn resembles(&self, other: &Self) -> bool {
        let error_kind = |fault: &Self| fault.actual.as_ref()?.error().map(|(kind, _)| kind);
        let is_same_error = self.kind != FaultKind::RunTimeError || error_kind(self) == error_kind(other);
        self.kind == other.kind && self.signature == other.signature && is_same_error
    }
}

/// In a crash's signature, what comes before its place.
const AT: &str = "\nat ";

/// The innermost place in a stack trace as Python, Rust, or Java and JavaScript print one.
fn place_of_crash(stderr: &str) -> Option<&str> {
    let lines = || stderr.lines().map(str::trim);
    let python = lines().rev().find_map(|line| line.strip_prefix("File \""));
    let rust = || lines().find_map(|line| Some(line.split_once("panicked at ")?.1));
    python.or_else(rust).or_else(|| lines().find_map(|line| line.strip_prefix("at ")))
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
    #[error("unsound result")]
    Unsound,
    #[error("imprecise result")]
    Imprecise,
    /// The command was not tried, having run out of time too often.
    #[error("skipped")]
    Skipped,
}

impl FaultKind {
    /// Whether a program was run, and did not do what it should. One bug can show in any of these ways.
    pub(super) fn is_wrong_run(self) -> bool {
        matches!(self, Self::WrongOutput | Self::WrongStatus | Self::RunTimeError | Self::NonTermination)
    }
}
