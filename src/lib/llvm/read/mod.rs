//! Reads LLVM text: parses it, verifies it, and runs it or lifts it to Bril.
//!
//! This is a second opinion on the emitter, written from LLVM's language reference. It accepts the
//! scalar part of the language as versions 15 to 22 print it, and refuses the rest by name.

pub(super) mod error;
pub(super) mod instruction;
pub(super) mod intrinsic;
pub(super) mod module;
mod parse;
mod run;
#[cfg(test)]
mod tests;
pub(super) mod types;
mod verify;

pub use super::lift::{LiftOptions, lift};
pub use error::Error;
pub use module::Module;
pub use run::{Failure, Limits, RunError, run};

/// Parses and verifies a module.
///
/// # Errors
/// If the text is malformed, breaks one of LLVM's rules, or uses something that is not supported.
pub fn parse(text: &str) -> Result<Module, Error> {
    let module = parse::parse(text)?;
    verify::verify(&module)?;
    Ok(module)
}
