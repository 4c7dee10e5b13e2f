//! Why a tool stopped early, and how it tells the user.

use std::fmt::Display;
use std::io;
use std::process::ExitCode;

use super::{ERROR, note};

/// The reason that a tool could not finish.
#[derive(Debug)]
pub enum Failure {
    /// A message for standard error, without the leading `error: `.
    Message(String),
    /// The reader of our output has gone, as `head` does. That is its choice, and no fault.
    ClosedPipe,
}

impl Failure {
    /// A failure with the given message.
    pub fn new(message: impl Display) -> Self {
        Self::Message(message.to_string())
    }

    /// The failure to write standard output.
    pub fn writing_output(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::new(format_args!("cannot write the output: {error}")),
        }
    }

    pub(super) fn report(self) -> ExitCode {
        match self {
            Self::ClosedPipe => ExitCode::SUCCESS,
            Self::Message(message) => {
                note(format_args!("error: {message}"));
                ExitCode::from(ERROR)
            }
        }
    }
}
