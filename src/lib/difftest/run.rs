//! One run of a program, kept for comparison.

use std::io::{self, Write};

use crate::exec::{self, ErrorKind, Options, Outcome, RunError};
use crate::syntax::Program;

/// What a run printed, and how it ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub stdout: Vec<u8>,
    pub ending: Ending,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// Native code does not count its instructions.
    Exited {
        status: u8,
        count: Option<u64>,
    },
    Failed {
        kind: ErrorKind,
        message: String,
    },
}

impl Run {
    pub fn of(program: &Program, args: &[String], options: &Options) -> Self {
        let mut stdout = Captured::default();
        let result = exec::run(program, args, options, &mut stdout);
        Self { stdout: stdout.0, ending: result.into() }
    }

    /// The exit status that `interp` would have.
    pub fn status(&self) -> u8 {
        match self.ending {
            Ending::Exited { status, .. } => status,
            Ending::Failed { .. } => 2,
        }
    }

    pub fn count(&self) -> Option<u64> {
        match self.ending {
            Ending::Exited { count, .. } => count,
            Ending::Failed { .. } => None,
        }
    }

    pub fn error(&self) -> Option<(ErrorKind, &str)> {
        match &self.ending {
            Ending::Exited { .. } => None,
            Ending::Failed { kind, message } => Some((*kind, message)),
        }
    }

    pub fn failed_with(&self, kind: ErrorKind) -> bool {
        self.error().is_some_and(|error| error.0 == kind)
    }
}

impl From<Result<Outcome, RunError>> for Ending {
    fn from(result: Result<Outcome, RunError>) -> Self {
        match result {
            Ok(outcome) => Self::Exited { status: outcome.exit_status, count: Some(outcome.instruction_count) },
            // The only writer here is `Captured`, whose one error is its limit.
            Err(error) if error.kind() == ErrorKind::Io => {
                Self::Failed { kind: ErrorKind::Limit, message: TOO_MUCH.into() }
            }
            Err(error) => Self::Failed { kind: error.kind(), message: error.to_string() },
        }
    }
}

const TOO_MUCH: &str = "it printed more than 256 MiB, the limit on output that is compared";

/// Output in memory, with a limit so that a loop that prints for ever cannot fill it.
#[derive(Default)]
pub(super) struct Captured(pub Vec<u8>);

impl Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > 256 << 20 {
            return Err(io::Error::other(TOO_MUCH));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
