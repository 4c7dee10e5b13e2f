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
        stdout.into_run(result)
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
            Err(error) => Self::Failed { kind: error.kind(), message: error.to_string() },
        }
    }
}

/// Output in memory, with a limit so that a loop that prints for ever cannot fill it.
pub(super) struct Captured {
    pub bytes: Vec<u8>,
    limit: usize,
}

impl Captured {
    pub fn at_most(limit: usize) -> Self {
        Self { bytes: Vec::new(), limit }
    }

    /// The run that printed this, and ended so.
    pub fn into_run(self, result: Result<Outcome, RunError>) -> Run {
        let ending = match result {
            // This writer's one error is its limit.
            Err(error) if error.kind() == ErrorKind::Io => {
                Ending::Failed { kind: ErrorKind::Limit, message: self.too_much() }
            }
            result => result.into(),
        };
        Run { stdout: self.bytes, ending }
    }

    fn too_much(&self) -> String {
        format!("it printed more than {} MiB, the limit on output that is compared", self.limit >> 20)
    }
}

impl Default for Captured {
    fn default() -> Self {
        Self::at_most(256 << 20)
    }
}

impl Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + bytes.len() > self.limit {
            return Err(io::Error::other(self.too_much()));
        }
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
