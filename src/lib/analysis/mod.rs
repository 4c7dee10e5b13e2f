//! Facts about programs. An analysis never changes the code, and claims only what is true of every run.

mod cfg;
mod check;
mod definitions;
mod divisibility;
mod dominators;
mod frontiers;
#[cfg(test)]
mod graph_tests;
mod groups;
mod loops;
mod nearest;
mod propagation;
mod stretches;
mod type_rules;
mod types;
mod union_find;
mod values;

pub(crate) use cfg::Cfg;
pub use check::{Findings, check, check_ssa};
pub(crate) use definitions::Definitions;
pub(crate) use divisibility::Fact;
pub(crate) use dominators::Dominators;
pub(crate) use frontiers::Frontiers;
pub(crate) use groups::Groups;
pub(crate) use loops::{Loop, Loops};
pub(crate) use nearest::{Nearest, NearestDefinitions, Point};
pub(crate) use propagation::Propagation;
pub(crate) use stretches::{Stretch, Stretches};
pub(crate) use types::{Signature, Signatures, VarTypes, infer_types, signatures, static_types};
pub(crate) use union_find::UnionFind;
pub(crate) use values::{Source, Value, ValueGraph};
