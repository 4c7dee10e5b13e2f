//! Passes over single values: folding, numbering, moving and deleting them.

pub(crate) mod algebra;
pub(crate) mod code_hoisting;
pub(crate) mod code_sinking;
pub(crate) mod copy_propagation;
pub(crate) mod dce;
pub(crate) mod divisibility;
pub(crate) mod gvn;
pub(crate) mod pre;
pub(crate) mod sccp;
pub(crate) mod sources;
