//! What a C program finds ready when it starts: its globals laid out in memory, and a library.
//!
//! These are data and tables. The rest of the lifter uses them, and they use nothing of it.

pub(super) mod externals;
pub(super) mod layout;
pub(super) mod library;
pub(super) mod maths;
