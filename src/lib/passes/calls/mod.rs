//! Passes that look across calls.

pub(crate) mod call_graph;
pub(crate) mod constant_arguments;
pub(crate) mod constant_hoisting;
pub(crate) mod dead_functions;
pub(crate) mod inlining;
pub(crate) mod purity;
pub(crate) mod tail_recursion;
