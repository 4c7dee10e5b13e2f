//! Tests of the way into SSA and out again.

mod entering;
mod leaving;
mod properties;
mod untidy;
