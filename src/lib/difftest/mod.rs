//! Differential testing: run a program two ways and compare.
//!
//! The `generator` writes programs, and the `oracle` judges a [`Target`] on each: one of our own [`TIERS`], or a
//! user's command. A [`Campaign`] does that many times over, and `reduce` shrinks the first failure. `compare` uses the
//! same oracle on the user's own programs.

mod campaign;
mod case;
mod claims;
mod command;
mod compare;
mod generator;
mod observe;
mod oracle;
mod panics;
mod random;
mod reduce;
mod report;
mod run;
mod steps;
#[cfg(test)]
mod tests;
mod tiers;

pub use campaign::{Campaign, Summary};
pub use case::Case;
pub use command::Shell;
pub use compare::Comparison;
pub use generator::{Feature, Features, Trivia, generate};
pub use oracle::{Fault, FaultKind, Rejection, Target, Trial};
pub use random::Random;
pub use reduce::{Reduction, reduce_failure, reduce_while_passing};
pub use report::Finding;
pub use steps::{Steps, page_of_failure};
pub use tiers::{TIERS, Tier};
