//! Integers of 65 to 128 bits, as two digits in base 2^64.
//!
//! Operands are extended to 128 bits, and the result is cut down again. Flags such as `nsw` are dropped, which only
//! gives a value where there would have been poison. Division needs a loop, so it is in the library.

use super::splitter::Splitter;
use crate::llvm::read::instruction::BinaryOp::{self, AShr, Add, And, LShr, Mul, Or, Shl, Sub, Xor};
use crate::llvm::read::instruction::CastOp::{self, SExt, ZExt};
use crate::llvm::read::instruction::{FloatOp, FloatPredicate, Operand, Operation, Predicate};
use crate::llvm::read::intrinsic::Intrinsic;
use crate::llvm::read::module::ConstantKind;
use crate::llvm::read::types::TypeId;

const DIGIT: TypeId = TypeId::I64;

/// The low digit and the high one.
type Digits = [Operand; 2];

pub fn operation(code: &mut Splitter, mut operation: Operation, ty: TypeId) -> Operand {
    match operation {
        Operation::Binary { op, left, right, .. } => binary(code, op, left, right),
        Operation::Compare { predicate, left, right, .. } => compare(code, predicate, left, right),
        Operation::Cast { op, value, .. } => cast(code, op, value, ty),
        // What is left is an index or a count, of which only the low digit matters.
        _ => {
            for operand in operation.operands_mut() {
                if code.is_split(*operand) {
                    *operand = code.members(*operand)[0];
                }
            }
            code.emit(operation, ty)
        }
    }
}

/// The digits of an integer of any width.
fn digits(code: &mut Splitter, extension: CastOp, value: Operand) -> Digits {
    if code.is_split(value) {
        let members = code.members(value);
        return [members[0], code.cast(extension, members[1], DIGIT)];
    }
    let low = code.cast(extension, value, DIGIT);
    [low, if extension == SExt { code.binary_int(AShr, low, 63) } else { code.int(DIGIT, 0) }]
}

fn from_digits(code: &mut Splitter, digits: Digits, ty: TypeId) -> Operand {
    if !ty.is_wide() {
        return code.cast(CastOp::Trunc, digits[0], ty);
    }
    code.build(ty, |code, index, _, member| code.cast(CastOp::Trunc, digits[index], member))
}

fn binary(code: &mut Splitter, op: BinaryOp, left: Operand, right: Operand) -> Operand {
    let ty = code.type_of(left);
    let extension = if matches!(op, AShr | BinaryOp::SDiv | BinaryOp::SRem) { SExt } else { ZExt };
    let ([a, a_high], [b, b_high]) = (digits(code, extension, left), digits(code, extension, right));
    let result = match op {
        And | Or | Xor => [code.binary(op, a, b), code.binary(op, a_high, b_high)],
        Add | Sub => {
            let (low, high) = (code.binary(op, a, b), code.binary(op, a_high, b_high));
            let wrapped =
                if op == Add { code.compare(Predicate::Ult, low, a) } else { code.compare(Predicate::Ult, a, b) };
            let carry = code.cast(ZExt, wrapped, DIGIT);
            [low, code.binary(op, high, carry)]
        }
        Mul => {
            let terms = [high_product(code, a, b), code.binary(Mul, a, b_high), code.binary(Mul, a_high, b)];
            [code.binary(Mul, a, b), sum(code, terms)]
        }
        Shl | LShr | AShr => shift(code, op, [a, a_high], b),
        BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem => {
            let operands = [left, right].map(|operand| code.cast(extension, operand, TypeId::I128));
            let quotient =
                code.call(if extension == SExt { "i128.sdiv" } else { "i128.udiv" }, &operands, TypeId::I128);
            let quotient = code.cast(CastOp::Trunc, quotient, ty);
            if matches!(op, BinaryOp::UDiv | BinaryOp::SDiv) {
                return quotient;
            }
            let covered = code.binary(Mul, quotient, right);
            return code.binary(Sub, left, covered);
        }
    };
    from_digits(code, result, ty)
}

fn sum(code: &mut Splitter, [first, second, third]: [Operand; 3]) -> Operand {
    let partial = code.binary(Add, first, second);
    code.binary(Add, partial, third)
}

/// The high digit of the product of two digits, by long multiplication of their 32-bit halves.
fn high_product(code: &mut Splitter, a: Operand, b: Operand) -> Operand {
    let halve =
        |code: &mut Splitter, whole| [code.binary_int(And, whole, u32::MAX.into()), code.binary_int(LShr, whole, 32)];
    let ([a0, a1], [b0, b1]) = (halve(code, a), halve(code, b));
    let [lowest, first, second, highest] =
        [(a0, b0), (a1, b0), (a0, b1), (a1, b1)].map(|(x, y)| code.binary(Mul, x, y));
    let ([_, carry], [first_low, first_high]) = (halve(code, lowest), halve(code, first));
    // This cannot overflow: it is at most (2^32 - 1)^2 + 2 (2^32 - 1).
    let middle = sum(code, [second, first_low, carry]);
    let carry = code.binary_int(LShr, middle, 32);
    sum(code, [highest, first_high, carry])
}

/// Bits cross from the `giver` digit to the `taker`. A shift by 64 or more moves the one into the other's place.
fn shift(code: &mut Splitter, op: BinaryOp, [low, high]: Digits, amount: Operand) -> Digits {
    let (giver, taker, onward, back) = if op == Shl { (low, high, Shl, LShr) } else { (high, low, LShr, Shl) };
    let distance = code.binary_int(And, amount, 63);
    // Two steps, since one could be by 64.
    let steps = [code.binary_int(back, giver, 1), code.binary_int(Xor, distance, 63)];
    let parts = [code.binary(onward, taker, distance), code.binary(back, steps[0], steps[1])];
    let (given, taken) = (code.binary(op, giver, distance), code.binary(Or, parts[0], parts[1]));
    let filling = if op == AShr { code.binary_int(AShr, high, 63) } else { code.int(DIGIT, 0) };
    let is_far = code.compare_int(Predicate::Ugt, amount, 63);
    let (giver, taker) = (code.select(is_far, filling, given), code.select(is_far, given, taken));
    if op == Shl { [giver, taker] } else { [taker, giver] }
}

/// The high digits decide, unless they are equal. The low ones have no sign.
fn compare(code: &mut Splitter, predicate: Predicate, left: Operand, right: Operand) -> Operand {
    let unsigned = match predicate {
        Predicate::Slt => Predicate::Ult,
        Predicate::Sle => Predicate::Ule,
        Predicate::Sgt => Predicate::Ugt,
        Predicate::Sge => Predicate::Uge,
        other => other,
    };
    let (a, b) = (code.members(left), code.members(right));
    let is_tie = code.compare(Predicate::Eq, a[1], b[1]);
    let (low, high) = (code.compare(unsigned, a[0], b[0]), code.compare(predicate, a[1], b[1]));
    code.select(is_tie, low, high)
}

fn cast(code: &mut Splitter, op: CastOp, value: Operand, ty: TypeId) -> Operand {
    match op {
        CastOp::PtrToInt | CastOp::IntToPtr => {
            let address = code.cast(if op == CastOp::PtrToInt { op } else { CastOp::Trunc }, value, DIGIT);
            code.cast(if op == CastOp::PtrToInt { ZExt } else { op }, address, ty)
        }
        CastOp::UiToFp => to_float(code, value, ty),
        CastOp::SiToFp => {
            let is_negative = code.compare_int(Predicate::Slt, value, 0);
            let size = negate_if(code, is_negative, value);
            let size = to_float(code, size, ty);
            negate_if(code, is_negative, size)
        }
        CastOp::FpToUi | CastOp::FpToSi => from_float(code, value, ty),
        _ => {
            let digits = digits(code, if op == SExt { SExt } else { ZExt }, value);
            from_digits(code, digits, ty)
        }
    }
}

fn negate_if(code: &mut Splitter, condition: Operand, value: Operand) -> Operand {
    let ty = code.type_of(value);
    let zero = code.constant(ty, ConstantKind::zero(ty));
    let negated =
        if ty.is_int() { code.binary(Sub, zero, value) } else { code.emit(Operation::FloatNegate(value), ty) };
    code.select(condition, negated, value)
}

fn float_binary(code: &mut Splitter, op: FloatOp, left: Operand, right: Operand) -> Operand {
    code.emit(Operation::FloatBinary { op, left, right }, code.type_of(left))
}

/// Converts the top 64 bits and scales the result. The lowest of those says whether any bit was lost, which is all
/// that rounding needs to know.
fn to_float(code: &mut Splitter, value: Operand, ty: TypeId) -> Operand {
    let value = code.cast(ZExt, value, TypeId::I128);
    let [_, high] = digits(code, ZExt, value);
    let (all, unused) = (code.int(DIGIT, 64), count_zeros(code, "llvm.ctlz", high));
    let excess = code.binary(Sub, all, unused);
    let distance = code.cast(ZExt, excess, TypeId::I128);
    let kept = code.binary(LShr, value, distance);
    let restored = code.binary(Shl, kept, distance);
    let is_inexact = code.compare(Predicate::Ne, restored, value);
    let parts = [code.cast(CastOp::Trunc, kept, DIGIT), code.cast(ZExt, is_inexact, DIGIT)];
    let top = code.binary(Or, parts[0], parts[1]);
    let exponent = code.binary_int(Add, excess, 1023);
    let scale = code.binary_int(Shl, exponent, 52);
    let scale = code.cast(CastOp::Bitcast, scale, TypeId::DOUBLE);
    let factors = [code.cast(CastOp::UiToFp, top, ty), code.cast(CastOp::FpTrunc, scale, ty)];
    float_binary(code, FloatOp::Mul, factors[0], factors[1])
}

/// Each step is exact, since the high digit has no more bits than the number had.
fn from_float(code: &mut Splitter, value: Operand, ty: TypeId) -> Operand {
    let number = code.cast(CastOp::FpExt, value, TypeId::DOUBLE);
    let [zero, base] =
        [0.0, 2_f64.powi(64)].map(|it: f64| code.constant(TypeId::DOUBLE, ConstantKind::Float(it.to_bits())));
    let predicate = FloatPredicate { less: true, equal: false, greater: false, unordered: false };
    let is_negative = code.emit(Operation::FloatCompare { predicate, left: number, right: zero }, TypeId::I1);
    let size = negate_if(code, is_negative, number);
    let scaled = float_binary(code, FloatOp::Div, size, base);
    let high = code.cast(CastOp::FpToUi, scaled, DIGIT);
    let whole = code.cast(CastOp::UiToFp, high, TypeId::DOUBLE);
    let covered = float_binary(code, FloatOp::Mul, whole, base);
    let rest = float_binary(code, FloatOp::Sub, size, covered);
    let low = code.cast(CastOp::FpToUi, rest, DIGIT);
    let size = from_digits(code, [low, high], ty);
    negate_if(code, is_negative, size)
}

fn count_zeros(code: &mut Splitter, name: &str, value: Operand) -> Operand {
    let zero_is_poison = code.int(TypeId::I1, 0);
    code.call(name, &[value, zero_is_poison], code.type_of(value))
}

/// Gives nothing for an intrinsic that has no wide form here.
pub fn intrinsic(code: &mut Splitter, intrinsic: Intrinsic, operands: &[Operand], ty: TypeId) -> Option<Operand> {
    let first = operands.first().copied().filter(|&first| code.type_of(first).is_wide())?;
    let second = operands.get(1).copied().unwrap_or(first);
    let width = u128::from(code.type_of(first).int_bits()?);
    let [low, high] = digits(code, ZExt, first);
    Some(match intrinsic {
        Intrinsic::Expect => first,
        Intrinsic::SMin | Intrinsic::SMax | Intrinsic::UMin | Intrinsic::UMax => {
            let is_signed = matches!(intrinsic, Intrinsic::SMin | Intrinsic::SMax);
            let is_less = code.compare(less(is_signed), first, second);
            let is_min = matches!(intrinsic, Intrinsic::SMin | Intrinsic::UMin);
            if is_min { code.select(is_less, first, second) } else { code.select(is_less, second, first) }
        }
        Intrinsic::SCmp | Intrinsic::UCmp => {
            let [greater, lesser] = [(second, first), (first, second)].map(|(left, right)| {
                let holds = code.compare(less(intrinsic == Intrinsic::SCmp), left, right);
                code.cast(ZExt, holds, ty)
            });
            code.binary(Sub, greater, lesser)
        }
        Intrinsic::Abs => {
            let is_negative = code.compare_int(Predicate::Slt, first, 0);
            negate_if(code, is_negative, first)
        }
        Intrinsic::CtPop => {
            let [low, high] = [low, high].map(|digit| code.call("llvm.ctpop", &[digit], DIGIT));
            let total = code.binary(Add, low, high);
            code.cast(ZExt, total, ty)
        }
        Intrinsic::Ctlz | Intrinsic::Cttz => {
            let mut members = code.members(first);
            let name = if intrinsic == Intrinsic::Cttz { "llvm.cttz" } else { "llvm.ctlz" };
            members.rotate_left(usize::from(intrinsic == Intrinsic::Ctlz));
            let [near, far] = [members[0], members[1]].map(|member| {
                let count = count_zeros(code, name, member);
                code.cast(ZExt, count, DIGIT)
            });
            let (is_clear, both) = (code.compare_int(Predicate::Eq, members[0], 0), code.binary(Add, near, far));
            let count = code.select(is_clear, both, near);
            code.cast(ZExt, count, ty)
        }
        Intrinsic::BSwap | Intrinsic::BitReverse => {
            let name = if intrinsic == Intrinsic::BSwap { "llvm.bswap" } else { "llvm.bitreverse" };
            let reversed = [high, low].map(|digit| code.call(name, &[digit], DIGIT));
            let reversed = from_digits(code, reversed, TypeId::I128);
            let lowered = code.binary_int(LShr, reversed, 128 - width);
            code.cast(CastOp::Trunc, lowered, ty)
        }
        Intrinsic::FShl | Intrinsic::FShr => {
            let (op, modulus) = if width == 128 { (And, 127) } else { (BinaryOp::URem, width) };
            let (distance, last) = (code.binary_int(op, operands[2], modulus), code.int(ty, width - 1));
            let (near, onward, far, back) =
                if intrinsic == Intrinsic::FShl { (first, Shl, second, LShr) } else { (second, LShr, first, Shl) };
            let steps = [code.binary_int(back, far, 1), code.binary(Sub, last, distance)];
            let parts = [code.binary(onward, near, distance), code.binary(back, steps[0], steps[1])];
            code.binary(Or, parts[0], parts[1])
        }
        Intrinsic::WithOverflow { op, signed } => {
            let members = with_overflow(code, op, signed, first, second);
            code.compose(ty, members.into())
        }
        Intrinsic::Saturating { op, signed } => {
            let [result, overflowed] = with_overflow(code, op, signed, first, second);
            let limit = if signed {
                let signs = code.binary_int(AShr, first, width - 1);
                code.binary_int(Xor, signs, u128::MAX >> (129 - width))
            } else {
                code.int(ty, if op == Add { u128::MAX } else { 0 })
            };
            code.select(overflowed, limit, result)
        }
        _ => return None,
    })
}

fn less(signed: bool) -> Predicate {
    if signed { Predicate::Slt } else { Predicate::Ult }
}

/// The result, and whether it overflowed.
fn with_overflow(code: &mut Splitter, op: BinaryOp, signed: bool, left: Operand, right: Operand) -> [Operand; 2] {
    let result = code.binary(op, left, right);
    let is_negative = |code: &mut Splitter, value| code.compare_int(less(signed), value, 0);
    let overflowed = if op == Mul {
        // Dividing undoes a product that fits. It also undoes -1 times the least integer, where all three are negative.
        let (is_zero, one) = (code.compare_int(Predicate::Eq, left, 0), code.int(code.type_of(left), 1));
        let (divisor, expected) = (code.select(is_zero, one, left), code.select(is_zero, left, right));
        let quotient = code.binary(if signed { BinaryOp::SDiv } else { BinaryOp::UDiv }, result, divisor);
        let signs = [left, right].into_iter().fold(result, |signs, operand| code.binary(And, signs, operand));
        let faults = [code.compare(Predicate::Ne, quotient, expected), is_negative(code, signs)];
        code.binary(Or, faults[0], faults[1])
    } else {
        // Adding goes down, and subtracting up, exactly if the second operand is negative.
        let (lower, upper) = if op == Add { (result, left) } else { (left, result) };
        let facts = [code.compare(less(signed), lower, upper), is_negative(code, right)];
        code.binary(Xor, facts[0], facts[1])
    };
    [result, overflowed]
}
