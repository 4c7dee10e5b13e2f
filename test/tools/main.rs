//! Tests that run the built tools as a user would.

mod formats;
mod lifting;
mod link;
mod optimizer;
mod read_llvm_run;
#[cfg(unix)]
mod testers;
