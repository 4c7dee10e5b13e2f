//! Passes over natural loops.

mod copying;
pub(crate) mod exit_values;
pub(crate) mod full_unrolling;
pub(crate) mod induction_variables;
pub(crate) mod licm;
pub(crate) mod loop_deletion;
pub(crate) mod loop_rotation;
pub(crate) mod partial_unrolling;
pub(crate) mod safe_to_hoist;
mod trip_count;
pub(crate) mod variable_expansion;
