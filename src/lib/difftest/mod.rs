//! Differential testing: run a program two ways and compare.
//!
//! The `generator` writes programs. A [`Trial`] holds one with its right result, by which a [`Target`] is judged: one
//! of our own [`TIERS`], or a user's [`CommandUnderTest`]. A [`Campaign`] does that many times over. `shrink` then has
//! `reduce` make a failure small, `groups` sorts many by cause, and `report` writes one up. `compare` judges commands
//! in the same way on the user's own programs.

mod campaign;
mod case;
mod claims;
mod command;
mod compare;
mod fault;
mod generator;
mod groups;
mod observe;
mod oracle;
mod panics;
mod random;
mod reduce;
mod report;
mod run;
mod shrink;
mod steps;
mod target;
#[cfg(test)]
mod tests;
mod tiers;
mod under_test;

pub use campaign::{Campaign, Summary};
pub use case::Case;
pub use command::{Shell, quote};
pub use compare::{Comparison, Effort};
pub use fault::{Fault, FaultKind, Rejection};
pub use generator::{Feature, Features, Trivia, generate};
pub use groups::{Group, group_failures};
pub use oracle::Trial;
pub use random::Random;
pub use reduce::Reduction;
pub use report::Finding;
pub use shrink::{reduce_failure, reduce_while_passing};
pub use steps::{Steps, page_of_failure};
pub use target::Target;
pub use tiers::{TIERS, Tier};
pub use under_test::{Analysis, CommandUnderTest, Demands, Requirement, Role};
