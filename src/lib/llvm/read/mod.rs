//! Reads LLVM text.
