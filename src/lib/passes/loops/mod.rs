//! Passes over natural loops.

pub(crate) mod induction_variables;
pub(crate) mod licm;
pub(crate) mod loop_rotation;
pub(crate) mod safe_to_hoist;
