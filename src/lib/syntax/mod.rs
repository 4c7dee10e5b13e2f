//! A Bril program as its JSON has it, and the two formats that hold one.
//!
//! These types keep whatever a file says, right or wrong: unknown opcodes, types and keys, missing annotations,
//! jumps to nowhere. Judging a program is left to the layers below.

mod error;
pub(crate) mod json;
mod lexer;
mod name;
mod parser;
mod printer;
mod program;
pub(crate) mod suggestion;
mod types;

pub use error::Error;
pub use name::Name;
pub use program::{
    Code, Extra, Function, Import, ImportedFunction, Instruction, Label, Literal, Parameter, Position, Program,
};
pub use types::Type;

pub(crate) use error::abridged;
pub(crate) use printer::Spelled;
