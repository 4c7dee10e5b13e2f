//! Passes over loads, stores and regions.

pub(crate) mod alias_analysis;
pub(crate) mod redundant_loads;
