//! Tests that run the built tools as a user would.

mod read_llvm_run;
