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

pub use cfg::Cfg;
pub use check::{Findings, check, check_ssa};
pub use definitions::Definitions;
pub use divisibility::Fact;
pub use dominators::Dominators;
pub use frontiers::Frontiers;
pub use groups::Groups;
pub use loops::{Loop, LoopData, Loops};
pub use nearest::{Nearest, NearestDefinitions, Point};
pub use propagation::Propagation;
pub use stretches::{Stretch, Stretches};
pub use types::{Signature, Signatures, VarTypes, infer_types, signatures, static_types};
pub use union_find::UnionFind;
pub use values::{Source, Value, ValueGraph};
