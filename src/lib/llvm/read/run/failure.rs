//! The ways in which a run can stop.

use std::{fmt, io};

/// Why a program did not reach its own end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// It did something to which LLVM or C gives no meaning.
    UndefinedBehaviour,
    /// It called `abort` or `llvm.trap`.
    Aborted,
    /// It has no `main`, or needs a function or format that is not provided.
    Unsupported,
    /// It reached one of the [`Limits`](super::Limits).
    Limit,
    /// Its output could not be written.
    Output(io::ErrorKind),
}

/// A run that failed, with the cause and the place.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub struct RunError {
    /// What kind of failure it was.
    pub failure: Failure,
    /// The cause.
    pub message: String,
    /// The innermost calls in progress, innermost first: each function's name and current line.
    pub stack: Vec<(String, u32)>,
    /// How many more calls were in progress.
    pub omitted_calls: usize,
}

impl fmt::Display for RunError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)?;
        for (function, line) in &self.stack {
            write!(out, "\n  in @{}, line {line}", function.escape_debug())?;
        }
        if self.omitted_calls > 0 {
            write!(out, "\n  and {} more calls", self.omitted_calls)?;
        }
        Ok(())
    }
}

/// The end of a run, passed up as an error so that `exit` unwinds as a failure does.
#[derive(Clone, Debug)]
pub(super) enum Stop {
    Exit(u8),
    Failed(Box<RunError>),
}

impl Stop {
    #[cold]
    pub fn failed(failure: Failure, message: impl fmt::Display) -> Self {
        Self::Failed(Box::new(RunError { failure, message: message.to_string(), stack: Vec::new(), omitted_calls: 0 }))
    }

    #[cold]
    pub fn undefined(message: impl fmt::Display) -> Self {
        Self::failed(Failure::UndefinedBehaviour, format_args!("undefined behaviour: {message}"))
    }

    #[cold]
    pub fn unsupported(what: impl fmt::Display) -> Self {
        Self::failed(Failure::Unsupported, format_args!("{what} is not supported"))
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::failed(Failure::Output(error.kind()), format_args!("cannot write the output: {error}"))
    }
}
