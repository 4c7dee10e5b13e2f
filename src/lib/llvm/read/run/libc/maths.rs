//! math.h for `double`. Rust's functions are those of the host's C library, but for the inverse hyperbolic ones.

use super::{Arguments, DOUBLE, Routine, fixed, number};
use crate::llvm::read::run::failure::Stop;
use crate::llvm::read::run::word::Word;
use crate::llvm::read::types::TypeId;

const ONE: &[TypeId] = &[DOUBLE];
const TWO: &[TypeId] = &[DOUBLE, DOUBLE];

pub(super) static ROUTINES: &[Routine] = &[
    fixed("sqrt", DOUBLE, ONE, |_, args| unary(args, f64::sqrt)),
    fixed("cbrt", DOUBLE, ONE, |_, args| unary(args, f64::cbrt)),
    fixed("fabs", DOUBLE, ONE, |_, args| unary(args, f64::abs)),
    fixed("floor", DOUBLE, ONE, |_, args| unary(args, f64::floor)),
    fixed("ceil", DOUBLE, ONE, |_, args| unary(args, f64::ceil)),
    fixed("trunc", DOUBLE, ONE, |_, args| unary(args, f64::trunc)),
    fixed("round", DOUBLE, ONE, |_, args| unary(args, f64::round)),
    fixed("rint", DOUBLE, ONE, |_, args| unary(args, f64::round_ties_even)),
    fixed("sin", DOUBLE, ONE, |_, args| unary(args, f64::sin)),
    fixed("cos", DOUBLE, ONE, |_, args| unary(args, f64::cos)),
    fixed("tan", DOUBLE, ONE, |_, args| unary(args, f64::tan)),
    fixed("asin", DOUBLE, ONE, |_, args| unary(args, f64::asin)),
    fixed("acos", DOUBLE, ONE, |_, args| unary(args, f64::acos)),
    fixed("atan", DOUBLE, ONE, |_, args| unary(args, f64::atan)),
    fixed("sinh", DOUBLE, ONE, |_, args| unary(args, f64::sinh)),
    fixed("cosh", DOUBLE, ONE, |_, args| unary(args, f64::cosh)),
    fixed("tanh", DOUBLE, ONE, |_, args| unary(args, f64::tanh)),
    fixed("exp", DOUBLE, ONE, |_, args| unary(args, f64::exp)),
    fixed("exp2", DOUBLE, ONE, |_, args| unary(args, f64::exp2)),
    fixed("expm1", DOUBLE, ONE, |_, args| unary(args, f64::exp_m1)),
    fixed("log", DOUBLE, ONE, |_, args| unary(args, f64::ln)),
    fixed("log2", DOUBLE, ONE, |_, args| unary(args, f64::log2)),
    fixed("log10", DOUBLE, ONE, |_, args| unary(args, f64::log10)),
    fixed("log1p", DOUBLE, ONE, |_, args| unary(args, f64::ln_1p)),
    fixed("asinh", DOUBLE, ONE, |_, args| unary(args, libm::asinh)),
    fixed("acosh", DOUBLE, ONE, |_, args| unary(args, libm::acosh)),
    fixed("atanh", DOUBLE, ONE, |_, args| unary(args, libm::atanh)),
    fixed("exp10", DOUBLE, ONE, |_, args| unary(args, |x| 10_f64.powf(x))),
    fixed("pow", DOUBLE, TWO, |_, args| binary(args, f64::powf)),
    fixed("atan2", DOUBLE, TWO, |_, args| binary(args, f64::atan2)),
    fixed("hypot", DOUBLE, TWO, |_, args| binary(args, f64::hypot)),
    fixed("fmod", DOUBLE, TWO, |_, args| binary(args, |x, y| x % y)),
    fixed("fmin", DOUBLE, TWO, |_, args| binary(args, f64::min)),
    fixed("fmax", DOUBLE, TWO, |_, args| binary(args, f64::max)),
    fixed("copysign", DOUBLE, TWO, |_, args| binary(args, f64::copysign)),
];

fn unary(args: Arguments, function: fn(f64) -> f64) -> Result<Word, Stop> {
    number(function(f64::from_bits(args[0].bits)).to_bits())
}

fn binary(args: Arguments, function: fn(f64, f64) -> f64) -> Result<Word, Stop> {
    number(function(f64::from_bits(args[0].bits), f64::from_bits(args[1].bits)).to_bits())
}
