//! LLVM's `double` and `float`. Both are a Bril `float`; a `float` is rounded to single precision after each step.

use super::builder::Builder;
use super::{control, integers};
use crate::ir::{Constant, Op, Var};
use crate::llvm::read::instruction::{CastOp, Flags, FloatOp, FloatPredicate};
use crate::llvm::read::types::TypeId;

/// A double holds every integer of this many bits exactly.
const EXACT_BITS: u32 = 53;

/// How many more bits of fraction a double has than a float.
const EXTRA_BITS: i64 = 29;

/// 2^896: the exponent of a double is biased by 1023, and that of a float by 127.
const BIAS_RATIO: f64 = f64::from_bits((1023 + 896) << 52);

/// The nearest value of a floating-point type.
pub fn round_to(code: &mut Builder, ty: TypeId, value: Var) -> Var {
    match code.as_constant(value) {
        _ if ty == TypeId::DOUBLE => value,
        Some(Constant::Float(number)) => code.float((number as f32).into()),
        _ => code.library_value("f32.round", &[value]),
    }
}

/// The value of a scalar type whose encoding is the low bits of `bits`.
pub fn decode(code: &mut Builder, ty: TypeId, bits: Var) -> Var {
    match (ty, code.as_int(bits)) {
        (TypeId::DOUBLE, _) => code.op(Op::BitsToFloat, &[bits]),
        (TypeId::FLOAT, Some(known)) => code.float(widen(known as u32)),
        (TypeId::FLOAT, None) => single_from_bits(code, code.low_bits(bits, 32)),
        _ => integers::wrap(code, bits, ty.int_bits().unwrap_or(64)),
    }
}

/// An `int` whose low bits are the encoding of a scalar. It is sign-extended, except from one bit.
pub fn encode(code: &mut Builder, ty: TypeId, value: Var) -> Var {
    match (ty, code.as_constant(value)) {
        (TypeId::DOUBLE, _) => code.op(Op::FloatToBits, &[value]),
        (TypeId::FLOAT, Some(Constant::Float(number))) if !number.is_nan() => {
            code.int(((number as f32).to_bits() as i32).into())
        }
        (TypeId::FLOAT, _) => single_to_bits(code, value),
        (TypeId::I1, _) => integers::unsigned(code, value, 1),
        _ => value,
    }
}

/// Moves each field to its place in a double, and corrects for the other bias of the exponent.
fn single_from_bits(code: &mut Builder, bits: Var) -> Var {
    let raised = code.op_int(Op::Shl, bits, 32);
    let spread = code.op_int(Op::Shr, raised, 32 - EXTRA_BITS);
    let fields = code.op_int(Op::BitAnd, spread, i64::MIN | ((1 << (31 + EXTRA_BITS)) - 1));
    let factors = [code.op(Op::BitsToFloat, &[fields]), code.float(BIAS_RATIO)];
    let usual = code.op(Op::FMul, &factors);
    let not_finite = f32::INFINITY.to_bits().into();
    let exponent = code.op_int(Op::BitAnd, bits, not_finite);
    let is_unusual = code.op_int(Op::Eq, exponent, not_finite);
    control::unless(code, is_unusual, usual, "f32.special_from_bits", bits)
}

fn single_to_bits(code: &mut Builder, value: Var) -> Var {
    // Arithmetic could change the bits of a NaN.
    let factor = code.float(1.0 / BIAS_RATIO);
    let choices = [code.op(Op::FEq, &[value, value]), code.op(Op::FMul, &[value, factor]), value];
    let scaled = code.op(Op::Select, &choices);
    let wide = code.op(Op::FloatToBits, &[scaled]);
    let [low, high] = [code.op_int(Op::LShr, wide, EXTRA_BITS), code.op_int(Op::Shr, wide, 32)];
    let parts = [code.op_int(Op::BitAnd, low, i32::MAX.into()), code.op_int(Op::BitAnd, high, i32::MIN.into())];
    code.op(Op::BitOr, &parts)
}

pub fn float_binary(code: &mut Builder, op: FloatOp, ty: TypeId, left: Var, right: Var) -> Var {
    let op = match op {
        FloatOp::Add => Op::FAdd,
        FloatOp::Sub => Op::FSub,
        FloatOp::Mul => Op::FMul,
        FloatOp::Div => Op::FDiv,
        FloatOp::Rem => return code.library_value("libc.fmod", &[left, right]),
    };
    let exact = code.op(op, &[left, right]);
    round_to(code, ty, exact)
}

pub fn negate(code: &mut Builder, value: Var) -> Var {
    // Bril leaves the sign of a NaN open, and C prints it.
    if code.output.reach.is_bril {
        let minus_one = code.float(-1.0);
        return code.op(Op::FMul, &[value, minus_one]);
    }
    change_bits(code, value, Op::BitXor, i64::MIN)
}

pub fn magnitude(code: &mut Builder, value: Var) -> Var {
    change_bits(code, value, Op::BitAnd, i64::MAX)
}

fn change_bits(code: &mut Builder, value: Var, op: Op, mask: i64) -> Var {
    let bits = code.op(Op::FloatToBits, &[value]);
    let changed = code.op_int(op, bits, mask);
    code.op(Op::BitsToFloat, &[changed])
}

pub fn square_root(code: &mut Builder, ty: TypeId, value: Var) -> Var {
    let exact = code.op(Op::FSqrt, &[value]);
    round_to(code, ty, exact)
}

pub fn float_compare(code: &mut Builder, predicate: FloatPredicate, left: Var, right: Var) -> Var {
    // Bril's comparisons are false for a NaN, so one that is true for it is the negation of its complement.
    let outcomes = [predicate.less, predicate.equal, predicate.greater].map(|holds| holds != predicate.unordered);
    let ordered = match outcomes {
        [false, false, false] => code.bool(false),
        [true, false, false] => code.op(Op::FLt, &[left, right]),
        [true, true, false] => code.op(Op::FLe, &[left, right]),
        [false, true, false] => code.op(Op::FEq, &[left, right]),
        [false, true, true] => code.op(Op::FGe, &[left, right]),
        [false, false, true] => code.op(Op::FGt, &[left, right]),
        [true, equal, true] => {
            let below = code.op(if equal { Op::FLe } else { Op::FLt }, &[left, right]);
            let above = code.op(Op::FGt, &[left, right]);
            code.op(Op::Or, &[below, above])
        }
    };
    if predicate.unordered { code.op(Op::Not, &[ordered]) } else { ordered }
}

pub fn cast(code: &mut Builder, op: CastOp, flags: Flags, value: Var, from: TypeId, to: TypeId) -> Var {
    let [from_bits, to_bits] = [from, to].map(|ty| ty.scalar_bits().expect("casts are between scalars"));
    match op {
        CastOp::Trunc | CastOp::ZExt | CastOp::SExt | CastOp::PtrToInt | CastOp::IntToPtr => {
            integers::resize(code, op, flags, value, from_bits, to_bits)
        }
        CastOp::FpExt => value,
        CastOp::FpTrunc => round_to(code, to, value),
        CastOp::FpToUi if to_bits == 64 => code.library_value("f64.to_unsigned", &[value]),
        CastOp::FpToUi | CastOp::FpToSi => {
            let whole = code.op(Op::FloatToInt, &[value]);
            integers::wrap(code, whole, to_bits)
        }
        CastOp::SiToFp => {
            let number = integers::signed(code, value);
            if to == TypeId::FLOAT && from_bits > EXACT_BITS {
                return code.library_value("f32.from_signed", &[number]);
            }
            let converted = code.op(Op::IntToFloat, &[number]);
            round_to(code, to, converted)
        }
        CastOp::UiToFp => {
            let number = if flags.has(Flags::NNEG) {
                integers::signed(code, value)
            } else {
                integers::unsigned(code, value, from_bits)
            };
            if to == TypeId::FLOAT && from_bits > EXACT_BITS {
                return code.library_value("f32.from_unsigned", &[number]);
            }
            if !flags.has(Flags::NNEG) && code.bit_length(number) == 64 {
                return code.library_value("f64.from_unsigned", &[number]);
            }
            let converted = code.op(Op::IntToFloat, &[number]);
            round_to(code, to, converted)
        }
        CastOp::Bitcast if from == to => value,
        CastOp::Bitcast if to.is_int() => encode(code, from, value),
        CastOp::Bitcast => decode(code, to, value),
    }
}

/// `llvm.is.fpclass`. The bits of `classes` are the two kinds of NaN, then the rest in the order of their values.
pub fn is_in_classes(code: &mut Builder, ty: TypeId, value: Var, classes: i64) -> Var {
    let least_normal = if ty == TypeId::FLOAT { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    let [normal, infinity, quiet] = [least_normal, f64::INFINITY, f64::NAN].map(|bound| bound.to_bits() as i64);
    let bits = code.op(Op::FloatToBits, &[value]);
    let magnitude = code.op_int(Op::BitAnd, bits, i64::MAX);
    let is_negative = code.op_int(Op::Lt, bits, 0);
    // Where the magnitudes of each class begin, and its bit for a negative and for a positive value.
    let ranges = [(0, 5, 6), (1, 4, 7), (normal, 3, 8), (infinity, 2, 9), (infinity + 1, 0, 0), (quiet, 1, 1)];
    let mut class = code.int(0);
    for (start, negative, positive) in ranges {
        let choices = [is_negative, code.int(1 << negative), code.int(1 << positive)];
        let (reached, bit) = (code.op_int(Op::Ge, magnitude, start), code.op(Op::Select, &choices));
        class = code.op(Op::Select, &[reached, bit, class]);
    }
    let found = code.op_int(Op::BitAnd, class, classes);
    code.op_int(Op::Gt, found, 0)
}

/// The double for the encoding of a float. Unlike a conversion, this keeps every bit of a NaN.
pub fn widen(bits: u32) -> f64 {
    let number = f32::from_bits(bits);
    let sign = u64::from(bits >> 31) << 63;
    if number.is_nan() {
        f64::from_bits(sign | f64::INFINITY.to_bits() | u64::from(bits << 1) << 28)
    } else {
        number.into()
    }
}
