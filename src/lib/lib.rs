//! A toolchain for Bril.

pub mod syntax;

#[doc(hidden)]
pub mod analysis;
pub mod exec;
#[doc(hidden)]
pub mod ir;
pub mod llvm;
pub mod passes;
pub mod report;

#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod difftest;

#[cfg(test)]
mod testing;

pub use syntax::{Error, Program};
