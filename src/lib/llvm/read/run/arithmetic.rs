//! What the instructions on numbers compute, by LLVM's language reference.

use std::cmp::Ordering;

use super::failure::Stop;
use super::word::{Cause, Taint, Word, mask};
use crate::llvm::read::instruction::{BinaryOp, CastOp, Flags, FloatOp, FloatPredicate, Predicate};
use crate::llvm::read::module::sign_extend;

/// An operation on integers of `width` bits. Only division can fail.
#[inline(always)]
pub(super) fn binary(op: BinaryOp, flags: Flags, width: u32, left: Word, right: Word) -> Result<Word, Stop> {
    let (a, b) = (left.bits, right.bits);
    let signed = |bits| sign_extend(bits, width);
    let mut taint = left.taint.join(right.taint);
    if matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) && b >= width.into() {
        return Ok(Word::tainted(0, taint.or_poison(true, Cause::Shift)));
    }
    if matches!(op, BinaryOp::UDiv | BinaryOp::URem | BinaryOp::SDiv | BinaryOp::SRem)
        && right.defined("a divisor")? == 0
    {
        return Err(Stop::undefined("division by zero"));
    }
    if matches!(op, BinaryOp::SDiv | BinaryOp::SRem) && signed(b) == -1 && a == 1 << (width - 1) {
        return Err(Stop::undefined(format_args!("division overflow: the least `i{width}` divided by -1")));
    }
    let bits = mask(width)
        & match op {
            BinaryOp::Add => a.wrapping_add(b),
            BinaryOp::Sub => a.wrapping_sub(b),
            BinaryOp::Mul => a.wrapping_mul(b),
            BinaryOp::UDiv => a / b,
            BinaryOp::URem => a % b,
            BinaryOp::SDiv => (signed(a) / signed(b)) as u64,
            BinaryOp::SRem => (signed(a) % signed(b)) as u64,
            BinaryOp::Shl => a << b,
            BinaryOp::LShr => a >> b,
            BinaryOp::AShr => (signed(a) >> b) as u64,
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            BinaryOp::Xor => a ^ b,
        };
    if flags != Flags::NONE {
        let inexact = || match op {
            BinaryOp::UDiv => a % b != 0,
            BinaryOp::SDiv => signed(a) % signed(b) != 0,
            _ => a.trailing_zeros() < b as u32,
        };
        taint = taint
            .or_poison(flags.has(Flags::NSW) && overflows(op, true, width, a, b), Cause::Nsw)
            .or_poison(flags.has(Flags::NUW) && overflows(op, false, width, a, b), Cause::Nuw)
            .or_poison(flags.has(Flags::EXACT) && inexact(), Cause::Exact)
            .or_poison(flags.has(Flags::DISJOINT) && a & b != 0, Cause::Disjoint);
    }
    Ok(Word::tainted(bits, taint))
}

/// Whether the true result of `add`, `sub`, `mul` or `shl` does not fit in `width` bits.
#[inline(always)]
pub(super) fn overflows(op: BinaryOp, signed: bool, width: u32, a: u64, b: u64) -> bool {
    let exact = exact(op, signed, width, a, b);
    exact != widen(exact as u64 & mask(width), signed, width)
}

/// The true result of `add`, `sub`, `mul` or `shl`. The greatest unsigned products wrap to negative
/// numbers, which still fit no unsigned type.
#[inline(always)]
pub(super) fn exact(op: BinaryOp, signed: bool, width: u32, a: u64, b: u64) -> i128 {
    let (left, right) = (widen(a, signed, width), widen(b, signed, width));
    match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        BinaryOp::Mul => left.wrapping_mul(right),
        _ => left << b,
    }
}

#[inline(always)]
fn widen(bits: u64, signed: bool, width: u32) -> i128 {
    if signed { sign_extend(bits, width).into() } else { bits.into() }
}

/// The least and greatest integers of a type.
pub(super) fn range(signed: bool, width: u32) -> (i128, i128) {
    if signed { (-1 << (width - 1), (1 << (width - 1)) - 1) } else { (0, (1 << width) - 1) }
}

/// An `icmp` or `fcmp`, as the set of outcomes that make it true, so that it runs without branches.
#[derive(Clone, Copy, Debug)]
pub(super) struct Comparison {
    /// A bit each for less, equal, greater and unordered.
    outcomes: u8,
    signed: bool,
}

impl Comparison {
    pub fn of_integers(predicate: Predicate) -> Self {
        let outcomes = match predicate {
            Predicate::Ult | Predicate::Slt => 0b001,
            Predicate::Eq => 0b010,
            Predicate::Ule | Predicate::Sle => 0b011,
            Predicate::Ugt | Predicate::Sgt => 0b100,
            Predicate::Ne => 0b101,
            Predicate::Uge | Predicate::Sge => 0b110,
        };
        Self {
            outcomes,
            signed: matches!(predicate, Predicate::Slt | Predicate::Sle | Predicate::Sgt | Predicate::Sge),
        }
    }

    pub fn of_floats(FloatPredicate { less, equal, greater, unordered }: FloatPredicate) -> Self {
        let outcomes = u8::from(less) | u8::from(equal) << 1 | u8::from(greater) << 2 | u8::from(unordered) << 3;
        Self { outcomes, signed: false }
    }

    #[inline(always)]
    pub fn integers(self, flags: Flags, width: u32, left: Word, right: Word) -> Word {
        // Flipping the sign bit turns signed order into unsigned order.
        let flip = u64::from(self.signed) << (width - 1);
        let signs_differ = flags.has(Flags::SAMESIGN) && (left.bits ^ right.bits) >> (width - 1) != 0;
        let taint = left.taint.join(right.taint).or_poison(signs_differ, Cause::SameSign);
        self.result(Some((left.bits ^ flip).cmp(&(right.bits ^ flip))), taint)
    }

    #[inline(always)]
    pub fn floats(self, width: u32, left: Word, right: Word) -> Word {
        self.result(to_float(left.bits, width).partial_cmp(&to_float(right.bits, width)), left.taint.join(right.taint))
    }

    #[inline(always)]
    fn result(self, order: Option<Ordering>, taint: Taint) -> Word {
        let position = order.map_or(3, |order| order as i8 + 1);
        Word::tainted((self.outcomes >> position & 1).into(), taint)
    }
}

/// The number that a `float` (32 bits) or `double` (64) holds.
#[inline(always)]
pub(super) fn to_float(bits: u64, width: u32) -> f64 {
    if width == 64 { f64::from_bits(bits) } else { f32::from_bits(bits as u32).into() }
}

/// Rounds to `float` or `double`. A `double` has more than twice the digits of a `float`, so doing
/// one basic operation in `double` and then rounding gives the same as doing it in `float`.
#[inline(always)]
pub(super) fn from_float(number: f64, width: u32) -> u64 {
    if width == 64 { number.to_bits() } else { (number as f32).to_bits().into() }
}

#[inline(always)]
pub(super) fn float_binary(op: FloatOp, width: u32, left: Word, right: Word) -> Word {
    let (a, b) = (to_float(left.bits, width), to_float(right.bits, width));
    let result = match op {
        FloatOp::Add => a + b,
        FloatOp::Sub => a - b,
        FloatOp::Mul => a * b,
        FloatOp::Div => a / b,
        FloatOp::Rem => a % b,
    };
    Word::tainted(from_float(result, width), left.taint.join(right.taint))
}

/// Converts a scalar of `from` bits to one of `to` bits.
#[inline(always)]
pub(super) fn cast(op: CastOp, flags: Flags, from: u32, to: u32, value: Word) -> Word {
    let (unsigned, signed) = (value.bits, sign_extend(value.bits, from));
    let mut taint = value.taint.spread();
    let bits = mask(to)
        & match op {
            CastOp::Bitcast | CastOp::PtrToInt | CastOp::IntToPtr if from == to => return value,
            CastOp::Bitcast | CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Trunc => unsigned,
            CastOp::ZExt => unsigned,
            CastOp::SExt => signed as u64,
            CastOp::FpTrunc | CastOp::FpExt => from_float(to_float(unsigned, from), to),
            CastOp::FpToSi | CastOp::FpToUi => {
                let (number, (least, greatest)) = (to_float(unsigned, from), range(op == CastOp::FpToSi, to));
                let whole = number as i128;
                taint = taint.or_poison(number.is_nan() || whole < least || whole > greatest, Cause::Conversion);
                whole as u64
            }
            // Going through `double` would round twice.
            CastOp::SiToFp if to == 32 => (signed as f32).to_bits().into(),
            CastOp::UiToFp if to == 32 => (unsigned as f32).to_bits().into(),
            CastOp::SiToFp => (signed as f64).to_bits(),
            CastOp::UiToFp => (unsigned as f64).to_bits(),
        };
    if flags != Flags::NONE {
        taint = taint
            .or_poison(flags.has(Flags::NSW) && sign_extend(bits, to) != signed, Cause::Nsw)
            .or_poison(flags.has(Flags::NUW) && bits != unsigned, Cause::Nuw)
            .or_poison(flags.has(Flags::NNEG) && signed < 0, Cause::Nneg);
    }
    Word::tainted(bits, taint)
}
