//! Passes over loads, stores and regions.

pub(crate) mod alias_analysis;
pub(crate) mod dead_stores;
pub(crate) mod redundant_loads;
pub(crate) mod register_promotion;
pub(crate) mod scalar_replacement;
