//! Reads LLVM text: parses it, verifies it, and runs it or lifts it to Bril.
//!
//! This is a second opinion on the emitter, written from LLVM's language reference. It accepts what
//! clang 15 to 23 write for ordinary C, and refuses the rest by name.
//!
//! Whatever can be said in simpler LLVM is said so once, here, before anything runs or lifts the module: `link` gives
//! each platform's C library one spelling, and `legalize` leaves only scalars of at most 64 bits.

mod editor;
pub(super) mod error;
pub(super) mod instruction;
pub(super) mod intrinsic;
mod legalize;
pub(super) mod link;
pub(super) mod module;
mod parse;
mod run;
pub(super) mod target;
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
    let mut module = parse::parse(text)?;
    verify::verify(&module)?;
    link::complete(&mut module)?;
    Ok(module)
}
