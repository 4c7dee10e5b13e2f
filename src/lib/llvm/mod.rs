//! To LLVM text and back.

#[cfg(test)]
mod agreement;
mod emit;
mod lift;
pub mod read;

pub use emit::emit;
