//! The one error type for a program that cannot be read or processed: a cause and a place.

use std::fmt;

use super::{Code, Function, Position};

/// Why a program was refused, and where.
///
/// `Display` gives `row:col: message` when the position is known, and otherwise names the function and instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    message: String,
    place: Place,
}

#[derive(Clone, Debug, PartialEq)]
enum Place {
    Unknown,
    /// In the very text that was being parsed, be it JSON or not.
    Input(Position),
    /// In the source text that the program was once parsed from.
    Source(Position),
    /// Described in words, for want of a position.
    Described(String),
}

impl Error {
    /// An error about no particular place.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: Place::Unknown }
    }

    /// An error at a position in the text being parsed.
    #[doc(hidden)]
    pub fn in_input(message: impl Into<String>, position: Position) -> Self {
        Self { message: message.into(), place: Place::Input(position) }
    }

    /// An error about a function as a whole.
    pub fn in_function(message: impl Into<String>, function: &Function) -> Self {
        let place = function.pos.map_or_else(|| Place::Described(format!("in @{}", function.name)), Place::Source);
        Self { message: message.into(), place }
    }

    /// An error about `function.instrs[index]`.
    pub fn at_instruction(message: impl Into<String>, function: &Function, index: usize) -> Self {
        let Some(code) = function.instrs.get(index) else {
            return Self::in_function(message, function);
        };
        let described = || Place::Described(format!("in @{} at `{}`", function.name, abridged(code)));
        Self { message: message.into(), place: code.pos().map_or_else(described, Place::Source) }
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The row and column, where they are known.
    pub fn position(&self) -> Option<Position> {
        match self.place {
            Place::Input(position) | Place::Source(position) => Some(position),
            Place::Unknown | Place::Described(_) => None,
        }
    }

    /// The same error, with `prefix` before its message.
    pub(crate) fn prefixed(&self, prefix: &str) -> Self {
        Self { message: format!("{prefix}{}", self.message), place: self.place.clone() }
    }

    /// Whether the position is in the text that was parsed just now, rather than one that the program records.
    pub(crate) fn is_in_input(&self) -> bool {
        matches!(self.place, Place::Input(_))
    }
}

/// A phi or a `print` can have any number of operands, and a message should stay one line.
pub(crate) fn abridged(code: &Code) -> String {
    const LONGEST: usize = 100;
    let mut text = code.to_string();
    if text.len() > LONGEST {
        text.truncate(text.floor_char_boundary(LONGEST));
        text.push('…');
    }
    text
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Unknown => f.write_str(&self.message),
            Place::Input(at) | Place::Source(at) => write!(f, "{}:{}: {}", at.row, at.col, self.message),
            Place::Described(place) => write!(f, "{} ({place})", self.message),
        }
    }
}

impl std::error::Error for Error {}
