//! Facts about programs. An analysis never changes the code, and claims only what is true of every run.
//!
//! | To learn | Read |
//! |---|---|
//! | The shape of a function | `cfg`, `dominators`, `dominance_frontiers`, `loops` |
//! | Dataflow as a textbook has it, with a set for each block | `dataflow/solver`, then the problems beside it |
//! | The sparse way, which SSA construction takes | `phi_placement`, then `value_graph` |
//! | Constants and multiples | `divisibility` for the facts, `sccp_solver` for finding them |
//! | What is wrong with a user's program, or with a pass's output | `check`, `verifier` |

mod cfg;
mod check;
pub(crate) mod dataflow;
mod definitions;
mod divisibility;
mod dominance_frontiers;
mod dominators;
#[cfg(test)]
mod graph_tests;
mod lists_by_id;
mod loops;
mod phi_placement;
mod sccp_solver;
mod type_rules;
mod types;
mod union_find;
mod value_graph;
mod variable_flow;
mod verifier;

pub(crate) use cfg::Cfg;
pub use check::{Findings, check, check_ssa};
pub(crate) use definitions::Definitions;
pub(crate) use divisibility::Fact;
pub(crate) use dominance_frontiers::Frontiers;
pub(crate) use dominators::Dominators;
pub(crate) use lists_by_id::Groups;
pub(crate) use loops::{Loop, Loops};
pub(crate) use phi_placement::{Nearest, NearestDefinitions, Point};
pub(crate) use sccp_solver::Propagation;
pub(crate) use types::{Signature, Signatures, VarTypes, infer_types, signatures, static_types};
pub(crate) use union_find::UnionFind;
pub(crate) use value_graph::{Source, SsaValue, ValueGraph};
pub(crate) use variable_flow::{Stretch, Stretches};
pub(crate) use verifier::{Invariants, verify, verify_module};
