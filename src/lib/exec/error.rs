//! The error that a run ends in: its kind, its cause and place, and the calls that led there.

use std::collections::VecDeque;
use std::fmt;

use super::Options;
use super::trap::{Site, Trap};
use crate::syntax::{Error, Program, abridged};

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The engine that was asked for cannot take the program. Nothing ran.
    Refused,
    /// There is not exactly one `@main`, the arguments do not suit it, or a label is defined twice. Nothing ran.
    BadInput,
    /// The run reached its limit on steps, frames or memory.
    Limit,
    /// A value had the wrong type, or a call did not match its function.
    Type,
    /// An instruction had an unknown opcode or the wrong shape, or named a label or function that is not there.
    Malformed,
    /// An undefined variable was read.
    Undefined,
    /// A `load`, `store` or `free` was invalid. Native code would not have noticed.
    Memory,
    /// Any other failure of the program: division by zero, a bad code point, a negative size, a leak, or a misuse of
    /// speculation.
    Failed,
    /// The reader of the output has gone.
    OutputClosed,
    /// Writing failed for another reason.
    Io,
    /// The flag in [`Options::interrupt`] was set.
    Interrupted,
}

/// Why a run failed. `Display` gives the cause and then the call stack.
#[derive(Clone, Debug, PartialEq)]
pub struct RunError {
    kind: ErrorKind,
    cause: Error,
    call_stack: String,
    is_out_of_steps: bool,
}

impl RunError {
    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The message and its place.
    pub fn cause(&self) -> &Error {
        &self.cause
    }

    /// The lines that follow the cause, each after a newline. It is empty if no function was running.
    #[doc(hidden)]
    pub fn call_stack(&self) -> &str {
        &self.call_stack
    }

    /// Whether the limit that it reached is [`Options::max_steps`].
    pub(crate) fn is_out_of_steps(&self) -> bool {
        self.is_out_of_steps
    }

    pub(super) fn before_running(kind: ErrorKind, cause: Error) -> Self {
        Self { kind, cause, call_stack: String::new(), is_out_of_steps: false }
    }

    pub(super) fn from_trap(trap: Trap, calls: &CallStack, program: &Program, options: &Options) -> Self {
        let (site, call_stack) = match trap {
            Trap::Leak { allocated_at, .. } => (Some(allocated_at), String::new()),
            Trap::Output(_) | Trap::Observer(_) | Trap::Interrupted => (None, String::new()),
            _ => (calls.innermost.first().copied(), calls.describe(program)),
        };
        let message = trap.message(program, site, options);
        let cause = match site {
            Some(site) => {
                Error::at_instruction(message, &program.functions[site.function as usize], site.index as usize)
            }
            None => Error::new(message),
        };
        Self { kind: trap.kind(), cause, call_stack, is_out_of_steps: matches!(trap, Trap::TooManySteps) }
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.cause, self.call_stack)
    }
}

impl std::error::Error for RunError {}

/// Where each running function stood when the run stopped. Of a deep stack it keeps only the two ends.
#[derive(Default)]
pub(super) struct CallStack {
    innermost: Vec<Site>,
    omitted: usize,
    outermost: VecDeque<Site>,
}

impl CallStack {
    const KEPT_AT_EACH_END: usize = 8;

    /// Adds the caller of what has been added so far.
    pub fn push(&mut self, site: Site) {
        if self.innermost.len() < Self::KEPT_AT_EACH_END {
            return self.innermost.push(site);
        }
        if self.outermost.len() == Self::KEPT_AT_EACH_END {
            self.outermost.pop_front();
            self.omitted += 1;
        }
        self.outermost.push_back(site);
    }

    fn describe(&self, program: &Program) -> String {
        let line = |site: &Site| {
            let function = &program.functions[site.function as usize];
            let Some(code) = function.instrs.get(site.index as usize) else {
                return format!("\n  @{}, at its end", function.name);
            };
            let position = code.pos().map_or_else(String::new, |at| format!(" at {}:{}", at.row, at.col));
            format!("\n  @{}{position}: {}", function.name, abridged(code))
        };
        let heading = self.innermost.first().map(|_| "\ncall stack, innermost first:".to_string());
        let gap = (self.omitted > 0).then(|| format!("\n  ... {} more ...", self.omitted));
        heading
            .into_iter()
            .chain(self.innermost.iter().map(line))
            .chain(gap)
            .chain(self.outermost.iter().map(line))
            .collect()
    }
}
