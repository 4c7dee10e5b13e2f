//! To LLVM text and back.

mod emit;
pub mod read;

pub use emit::emit;
