//! To LLVM text and back.

pub mod read;
