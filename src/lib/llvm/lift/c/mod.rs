//! What lifting C needs beyond lifting Bril: flat memory, function pointers, a start-up function and a C library.
//!
//! Flat memory is one Bril region of 8-byte cells, and a flat pointer is an `int` that counts bytes in it. A module
//! emitted from Bril uses it too, for any pointers that LLVM's optimiser has left without a type.

pub(super) mod externals;
pub(super) mod flat;
pub(super) mod indirect;
pub(super) mod layout;
pub(super) mod library;
pub(super) mod start;
