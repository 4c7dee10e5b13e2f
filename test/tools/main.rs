//! Tests that run the built tools as a user would.

mod analyze;
mod check;
#[cfg(unix)]
mod docs;
mod engines;
mod formats;
mod interp;
mod lifting;
mod link;
mod manuals;
mod optimizer;
mod prove;
mod read_llvm_run;
mod standard;
#[cfg(unix)]
mod testers;
mod view;
