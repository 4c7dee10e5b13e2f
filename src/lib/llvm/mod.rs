//! To LLVM text and back.

#[cfg(test)]
mod agreement;
mod emit;
mod lift;
#[cfg(test)]
mod lifted;
pub mod read;

pub use emit::emit;
