//! The library behind brilkit, a toolchain for [Bril](https://capra.cs.cornell.edu/bril/), the teaching compiler IR.
//!
//! Everything takes and gives a [`Program`], which mirrors Bril's JSON.
//!
//! ```
//! use brilkit::{Program, exec, passes};
//!
//! let program = Program::from_text("@main { a: int = const 6; b: int = mul a a; print b; }")?;
//! let program = passes::optimize(program)?;
//! let mut output = Vec::new();
//! let outcome = exec::run(&program, &[""; 0], &exec::Options::default(), &mut output)?;
//! assert_eq!((output.as_slice(), outcome.instruction_count), (&b"36\n"[..], 2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! What is documented here keeps working in later releases. Items hidden from the documentation serve only the
//! binaries, and may change.

// The layers, each using only those above it.
pub mod syntax;

mod ir;

pub mod analysis;

pub mod passes;

pub mod toolkit;

pub mod exec;

pub mod prove;

pub mod report;

pub mod llvm;

#[doc(hidden)]
pub mod difftest;

#[doc(hidden)]
pub mod cli;

#[cfg(test)]
mod testing;

pub use syntax::{Error, Program};
