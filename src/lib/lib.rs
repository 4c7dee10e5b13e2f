//! A toolchain for Bril.

pub mod llvm;
