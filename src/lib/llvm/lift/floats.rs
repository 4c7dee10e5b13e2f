//! LLVM's `double` and `float`. Both are a Bril `float`; a `float` is rounded to single precision after each step.

use super::builder::Builder;
use crate::ir::{Constant, Op, Var};
use crate::llvm::read::instruction::{CastOp, Flags, FloatOp, FloatPredicate};
use crate::llvm::read::types::TypeId;

/// A double holds every integer of this many bits exactly.
const EXACT_BITS: u32 = 53;

/// How many more bits of fraction a double has than a float.
const EXTRA_BITS: i64 = 29;

/// 2^896: the exponent of a double is biased by 1023, and that of a float by 127.
const BIAS_RATIO: f64 = f64::from_bits((1023 + 896) << 52);

impl Builder<'_, '_> {
    /// The nearest value of a floating-point type.
    pub fn round_to(&mut self, ty: TypeId, value: Var) -> Var {
        match self.as_constant(value) {
            _ if ty == TypeId::DOUBLE => value,
            Some(Constant::Float(number)) => self.float((number as f32).into()),
            _ => self.round_to_single(value),
        }
    }

    /// The value of a scalar type whose encoding is the low bits of `bits`.
    pub fn decode(&mut self, ty: TypeId, bits: Var) -> Var {
        match (ty, self.as_int(bits)) {
            (TypeId::DOUBLE, _) => self.op(Op::BitsToFloat, &[bits]),
            (TypeId::FLOAT, Some(known)) => self.float(widen(known as u32)),
            (TypeId::FLOAT, None) => self.single_from_bits(self.low_bits(bits, 32)),
            _ => self.wrap(bits, ty.int_bits().unwrap_or(64)),
        }
    }

    /// An `int` whose low bits are the encoding of a scalar. It is sign-extended, except from one bit.
    pub fn encode(&mut self, ty: TypeId, value: Var) -> Var {
        match (ty, self.as_constant(value)) {
            (TypeId::DOUBLE, _) => self.op(Op::FloatToBits, &[value]),
            (TypeId::FLOAT, Some(Constant::Float(number))) if !number.is_nan() => {
                self.int(((number as f32).to_bits() as i32).into())
            }
            (TypeId::FLOAT, _) => self.single_to_bits(value),
            (TypeId::I1, _) => self.unsigned(value, 1),
            _ => value,
        }
    }

    /// Rounds the encoding, ties to even. Zero, and what is near either end of the range, go to the library.
    fn round_to_single(&mut self, value: Var) -> Var {
        let bits = self.op(Op::FloatToBits, &[value]);
        let kept = self.op_int(Op::LShr, bits, EXTRA_BITS);
        let parts = [self.op_int(Op::Add, bits, (1 << (EXTRA_BITS - 1)) - 1), self.op_int(Op::BitAnd, kept, 1)];
        let raised = self.op(Op::Add, &parts);
        let rounded = self.op_int(Op::BitAnd, raised, -1 << EXTRA_BITS);
        let usual = self.op(Op::BitsToFloat, &[rounded]);

        // Doubling drops the sign. One signed comparison then tests the range, if the range is moved to the bottom.
        let [least, greatest] = [f32::MIN_POSITIVE, f32::MAX].map(|bound| (f64::from(bound).to_bits() << 1) as i64);
        let (magnitude, shift) = (self.op(Op::Add, &[bits, bits]), i64::MIN.wrapping_sub(least));
        let moved = self.op_int(Op::Add, magnitude, shift);
        let is_unusual = self.op_int(Op::Gt, moved, greatest.wrapping_add(shift));
        self.unless(is_unusual, usual, "f32.round", value)
    }

    /// Moves each field to its place in a double, and corrects for the other bias of the exponent.
    fn single_from_bits(&mut self, bits: Var) -> Var {
        let raised = self.op_int(Op::Shl, bits, 32);
        let spread = self.op_int(Op::Shr, raised, 32 - EXTRA_BITS);
        let fields = self.op_int(Op::BitAnd, spread, i64::MIN | ((1 << (31 + EXTRA_BITS)) - 1));
        let factors = [self.op(Op::BitsToFloat, &[fields]), self.float(BIAS_RATIO)];
        let usual = self.op(Op::FMul, &factors);
        let not_finite = f32::INFINITY.to_bits().into();
        let exponent = self.op_int(Op::BitAnd, bits, not_finite);
        let is_unusual = self.op_int(Op::Eq, exponent, not_finite);
        self.unless(is_unusual, usual, "f32.special_from_bits", bits)
    }

    fn single_to_bits(&mut self, value: Var) -> Var {
        // Arithmetic could change the bits of a NaN.
        let factor = self.float(1.0 / BIAS_RATIO);
        let choices = [self.op(Op::FEq, &[value, value]), self.op(Op::FMul, &[value, factor]), value];
        let scaled = self.op(Op::Select, &choices);
        let wide = self.op(Op::FloatToBits, &[scaled]);
        let [low, high] = [self.op_int(Op::LShr, wide, EXTRA_BITS), self.op_int(Op::Shr, wide, 32)];
        let parts = [self.op_int(Op::BitAnd, low, i32::MAX.into()), self.op_int(Op::BitAnd, high, i32::MIN.into())];
        self.op(Op::BitOr, &parts)
    }

    pub fn float_binary(&mut self, op: FloatOp, ty: TypeId, left: Var, right: Var) -> Var {
        let op = match op {
            FloatOp::Add => Op::FAdd,
            FloatOp::Sub => Op::FSub,
            FloatOp::Mul => Op::FMul,
            FloatOp::Div => Op::FDiv,
            FloatOp::Rem => return self.library_value("libc.fmod", &[left, right]),
        };
        let exact = self.op(op, &[left, right]);
        self.round_to(ty, exact)
    }

    pub fn negate(&mut self, value: Var) -> Var {
        // Bril leaves the sign of a NaN open, and C prints it.
        if self.output.reach.is_bril {
            let minus_one = self.float(-1.0);
            return self.op(Op::FMul, &[value, minus_one]);
        }
        self.change_bits(value, Op::BitXor, i64::MIN)
    }

    pub fn magnitude(&mut self, value: Var) -> Var {
        self.change_bits(value, Op::BitAnd, i64::MAX)
    }

    fn change_bits(&mut self, value: Var, op: Op, mask: i64) -> Var {
        let bits = self.op(Op::FloatToBits, &[value]);
        let changed = self.op_int(op, bits, mask);
        self.op(Op::BitsToFloat, &[changed])
    }

    pub fn square_root(&mut self, ty: TypeId, value: Var) -> Var {
        let exact = self.op(Op::FSqrt, &[value]);
        self.round_to(ty, exact)
    }

    pub fn float_compare(&mut self, predicate: FloatPredicate, left: Var, right: Var) -> Var {
        // Bril's comparisons are false for a NaN, so one that is true for it is the negation of its complement.
        let outcomes = [predicate.less, predicate.equal, predicate.greater].map(|holds| holds != predicate.unordered);
        let ordered = match outcomes {
            [false, false, false] => self.bool(false),
            [true, false, false] => self.op(Op::FLt, &[left, right]),
            [true, true, false] => self.op(Op::FLe, &[left, right]),
            [false, true, false] => self.op(Op::FEq, &[left, right]),
            [false, true, true] => self.op(Op::FGe, &[left, right]),
            [false, false, true] => self.op(Op::FGt, &[left, right]),
            [true, equal, true] => {
                let below = self.op(if equal { Op::FLe } else { Op::FLt }, &[left, right]);
                let above = self.op(Op::FGt, &[left, right]);
                self.op(Op::Or, &[below, above])
            }
        };
        if predicate.unordered { self.op(Op::Not, &[ordered]) } else { ordered }
    }

    pub fn cast(&mut self, op: CastOp, flags: Flags, value: Var, from: TypeId, to: TypeId) -> Var {
        let [from_bits, to_bits] = [from, to].map(|ty| ty.scalar_bits().expect("casts are between scalars"));
        match op {
            CastOp::Trunc | CastOp::ZExt | CastOp::SExt | CastOp::PtrToInt | CastOp::IntToPtr => {
                self.resize(op, flags, value, from_bits, to_bits)
            }
            CastOp::FpExt => value,
            CastOp::FpTrunc => self.round_to(to, value),
            CastOp::FpToUi if to_bits == 64 => self.library_value("f64.to_unsigned", &[value]),
            CastOp::FpToUi | CastOp::FpToSi => {
                let whole = self.op(Op::FloatToInt, &[value]);
                self.wrap(whole, to_bits)
            }
            CastOp::SiToFp => {
                let number = self.signed(value);
                if to == TypeId::FLOAT && from_bits > EXACT_BITS {
                    return self.library_value("f32.from_signed", &[number]);
                }
                let converted = self.op(Op::IntToFloat, &[number]);
                self.round_to(to, converted)
            }
            CastOp::UiToFp => {
                let number = if flags.has(Flags::NNEG) { self.signed(value) } else { self.unsigned(value, from_bits) };
                if to == TypeId::FLOAT && from_bits > EXACT_BITS {
                    return self.library_value("f32.from_unsigned", &[number]);
                }
                if !flags.has(Flags::NNEG) && self.bit_length(number) == 64 {
                    return self.library_value("f64.from_unsigned", &[number]);
                }
                let converted = self.op(Op::IntToFloat, &[number]);
                self.round_to(to, converted)
            }
            CastOp::Bitcast if from == to => value,
            CastOp::Bitcast if to.is_int() => self.encode(from, value),
            CastOp::Bitcast => self.decode(to, value),
        }
    }

    /// `llvm.is.fpclass`. The bits of `classes` are the two kinds of NaN, then the rest in the order of their values.
    pub fn is_in_classes(&mut self, ty: TypeId, value: Var, classes: i64) -> Var {
        let least_normal = if ty == TypeId::FLOAT { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
        let [normal, infinity, quiet] = [least_normal, f64::INFINITY, f64::NAN].map(|bound| bound.to_bits() as i64);
        let bits = self.op(Op::FloatToBits, &[value]);
        let magnitude = self.op_int(Op::BitAnd, bits, i64::MAX);
        let is_negative = self.op_int(Op::Lt, bits, 0);
        // Where the magnitudes of each class begin, and its bit for a negative and for a positive value.
        let ranges = [(0, 5, 6), (1, 4, 7), (normal, 3, 8), (infinity, 2, 9), (infinity + 1, 0, 0), (quiet, 1, 1)];
        let mut class = self.int(0);
        for (start, negative, positive) in ranges {
            let choices = [is_negative, self.int(1 << negative), self.int(1 << positive)];
            let (reached, bit) = (self.op_int(Op::Ge, magnitude, start), self.op(Op::Select, &choices));
            class = self.op(Op::Select, &[reached, bit, class]);
        }
        let found = self.op_int(Op::BitAnd, class, classes);
        self.op_int(Op::Gt, found, 0)
    }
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
