//! To LLVM text and back.

#[cfg(test)]
mod agreement;
mod emit;
pub mod read;

pub use emit::emit;
