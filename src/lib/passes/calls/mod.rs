//! Passes that see the whole program.

pub(crate) mod dead_functions;
pub(crate) mod inlining;
pub(crate) mod tail_recursion;
