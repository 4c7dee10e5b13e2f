//! Why a module was refused.

/// A fault in LLVM text, or something in it that is not supported.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
#[non_exhaustive]
pub struct Error {
    /// The line of the text, from 1.
    pub line: u32,
    /// The column in characters, from 1, unless the whole line is at fault.
    pub column: Option<u32>,
    /// The cause.
    pub message: String,
}

impl Error {
    pub(crate) fn on_line(line: u32, message: impl Into<String>) -> Self {
        Self { line, column: None, message: message.into() }
    }
}

/// Why something is not supported. Whoever knows the line adds it.
pub(crate) struct Refusal(pub String);

impl Refusal {
    pub fn on_line(self, line: u32) -> Error {
        Error::on_line(line, self.0)
    }
}
