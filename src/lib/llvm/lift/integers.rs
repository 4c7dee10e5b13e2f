//! LLVM's integers of every width, in Bril's one.
//!
//! An `i1` is a `bool`. Any other is an `int` that holds its value sign-extended, so signed comparison and division
//! need nothing more. Sums, products and bitwise operations do not look at the high bits of their operands, so a
//! chain of them works on the unextended results, and only the extensions that something else reads survive.
//!
//! Arithmetic wraps even where `nsw` would excuse it from doing so, because native code does too.

use super::builder::Builder;
use super::shapes::plain_type;
use crate::ir::{Constant, Op, Var};
use crate::llvm::read::instruction::{BinaryOp, CastOp, Flags, Predicate};
use crate::llvm::read::types::TypeId;
use crate::syntax::Type;

/// The number whose low `bits` are ones.
pub fn mask(bits: u32) -> i64 {
    (u64::MAX >> (64 - bits)) as i64
}

/// The integer of this width that has the low bits of `loose`.
pub fn wrap(code: &mut Builder, loose: Var, bits: u32) -> Var {
    if bits == 1 {
        return lowest_bit(code, loose);
    }
    if bits == 64 || code.bit_length(loose) < bits {
        return loose;
    }
    let loose = code.low_bits(loose, bits);
    let raised = code.op_int(Op::Shl, loose, (64 - bits).into());
    let extended = code.op_int(Op::Shr, raised, (64 - bits).into());
    code.note_low_bits(extended, loose, bits);
    extended
}

/// The value as an `int`, sign-extended.
pub fn signed(code: &mut Builder, value: Var) -> Var {
    if *code.type_of(value) == Type::Bool { number_of(code, value, -1) } else { value }
}

/// The value as an `int`, zero-extended from its low `bits`.
pub fn unsigned(code: &mut Builder, value: Var, bits: u32) -> Var {
    if *code.type_of(value) == Type::Bool {
        return number_of(code, value, 1);
    }
    let loose = code.low_bits(value, bits);
    if let Some(ready) = [loose, value].into_iter().find(|&var| code.bit_length(var) <= bits) {
        return ready;
    }
    let mask = code.int(mask(bits));
    let extended = code.shared_op(Op::BitAnd, loose, mask);
    code.note_low_bits(extended, loose, bits);
    extended
}

fn number_of(code: &mut Builder, truth: Var, when_true: i64) -> Var {
    let (yes, no) = (code.int(when_true), code.int(0));
    code.op(Op::Select, &[truth, yes, no])
}

/// The `bool` that an integer was made from, if it is odd when that is true and zero otherwise.
fn truth_behind(code: &Builder, number: Var) -> Option<Var> {
    let [truth, yes, no] = code.operands_of(number, Op::Select)?;
    (code.as_int(yes)? % 2 != 0 && code.as_int(no)? == 0).then_some(truth)
}

fn lowest_bit(code: &mut Builder, number: Var) -> Var {
    truth_behind(code, number).unwrap_or_else(|| {
        let bit = unsigned(code, number, 1);
        code.op_int(Op::Eq, bit, 1)
    })
}

/// Changes between the type that a value is kept in and the type that it is computed in.
pub fn convert(code: &mut Builder, value: Var, to: &Type) -> Var {
    match (code.type_of(value), to) {
        (Type::Int, Type::Char) => code.op(Op::IntToChar, &[value]),
        (Type::Char, Type::Int) => code.op(Op::CharToInt, &[value]),
        (Type::Int, Type::Float) => code.op(Op::BitsToFloat, &[value]),
        (Type::Float, Type::Int) => code.op(Op::FloatToBits, &[value]),
        // The only untyped values that meet a typed pointer are null and `undef`.
        (Type::Int, Type::Ptr(_)) if code.as_int(value) == Some(0) => code.produce(Op::Alloc, to.clone(), &[value]),
        (Type::Int, Type::Ptr(_)) => code.undefined("undefined", to.clone()),
        _ => value,
    }
}

/// A value as it is computed with, given the scalar type that it has in LLVM.
pub fn plain(code: &mut Builder, value: Var, ty: TypeId) -> Var {
    convert(code, value, &plain_type(ty))
}

pub fn select(code: &mut Builder, condition: Var, if_true: Var, if_false: Var) -> Var {
    if let Some([opposite]) = code.operands_of(condition, Op::Not) {
        return select(code, opposite, if_false, if_true);
    }
    match (code.as_constant(if_true), code.as_constant(if_false)) {
        (Some(Constant::Bool(true)), _) => code.op(Op::Or, &[condition, if_false]),
        (_, Some(Constant::Bool(false))) => code.op(Op::And, &[condition, if_true]),
        _ => code.op(Op::Select, &[condition, if_true, if_false]),
    }
}

pub fn binary(code: &mut Builder, op: BinaryOp, flags: Flags, bits: u32, left: Var, right: Var) -> Var {
    if bits == 1 {
        return boolean(code, op, left, right);
    }
    let (loose_left, loose_right) = (code.low_bits(left, bits), code.low_bits(right, bits));
    let loose = match op {
        BinaryOp::Add => code.op(Op::Add, &[loose_left, loose_right]),
        BinaryOp::Sub => code.op(Op::Sub, &[loose_left, loose_right]),
        BinaryOp::Mul => code.op(Op::Mul, &[loose_left, loose_right]),
        BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => {
            // Bitwise operations keep an extension that both operands have.
            let is_extended = |var, loose| var == loose || code.bit_length(var) < bits;
            if is_extended(left, loose_left) && is_extended(right, loose_right) {
                return bitwise(code, op, flags, left, right);
            }
            bitwise(code, op, Flags::NONE, loose_left, loose_right)
        }
        BinaryOp::Shl => match code.as_int(right) {
            Some(distance) => code.op_int(Op::Mul, loose_left, 1 << (distance & 63)),
            None => code.op(Op::Shl, &[loose_left, distance(code, right)]),
        },
        BinaryOp::LShr => {
            let left = unsigned(code, left, bits);
            code.op(Op::LShr, &[left, distance(code, right)])
        }
        BinaryOp::AShr => return code.op(Op::Shr, &[left, distance(code, right)]),
        BinaryOp::SDiv => return code.shared_op(Op::Div, left, right),
        BinaryOp::SRem => {
            let quotient = code.shared_op(Op::Div, left, right);
            return remainder(code, left, right, quotient);
        }
        BinaryOp::UDiv | BinaryOp::URem => {
            let (left, right) = (unsigned(code, left, bits), unsigned(code, right, bits));
            let quotient = unsigned_quotient(code, left, right);
            if op == BinaryOp::UDiv { quotient } else { remainder(code, left, right, quotient) }
        }
    };
    wrap(code, loose, bits)
}

/// On one bit, the only defined shift is by 0 and the only defined division is by 1.
fn boolean(code: &mut Builder, op: BinaryOp, left: Var, right: Var) -> Var {
    match op {
        BinaryOp::And | BinaryOp::Mul => code.op(Op::And, &[left, right]),
        BinaryOp::Or => code.op(Op::Or, &[left, right]),
        BinaryOp::Xor | BinaryOp::Add | BinaryOp::Sub => differ(code, left, right),
        BinaryOp::URem | BinaryOp::SRem => code.bool(false),
        BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr | BinaryOp::UDiv | BinaryOp::SDiv => left,
    }
}

fn differ(code: &mut Builder, left: Var, right: Var) -> Var {
    for (known, other) in [(left, right), (right, left)] {
        if let Some(Constant::Bool(flips)) = code.as_constant(known) {
            return if flips { code.op(Op::Not, &[other]) } else { other };
        }
    }
    let (either, both) = (code.op(Op::Or, &[left, right]), code.op(Op::And, &[left, right]));
    let not_both = code.op(Op::Not, &[both]);
    code.op(Op::And, &[either, not_both])
}

/// Prefers a standard opcode where one does the job.
fn bitwise(code: &mut Builder, op: BinaryOp, flags: Flags, left: Var, right: Var) -> Var {
    match op {
        BinaryOp::Or if flags.has(Flags::DISJOINT) && code.output.reach.is_bril => code.op(Op::Add, &[left, right]),
        BinaryOp::Xor if code.as_int(right) == Some(-1) => code.op(Op::Sub, &[right, left]),
        BinaryOp::Or => code.op(Op::BitOr, &[left, right]),
        BinaryOp::Xor => code.op(Op::BitXor, &[left, right]),
        _ => code.op(Op::BitAnd, &[left, right]),
    }
}

/// A shift amount without the mask that Bril's shifts apply anyway.
fn distance(code: &Builder, amount: Var) -> Var {
    match code.operands_of(amount, Op::BitAnd) {
        Some([unmasked, mask]) if code.as_int(mask) == Some(63) => unmasked,
        _ => amount,
    }
}

fn remainder(code: &mut Builder, dividend: Var, divisor: Var, quotient: Var) -> Var {
    let covered = code.op(Op::Mul, &[quotient, divisor]);
    code.op(Op::Sub, &[dividend, covered])
}

fn unsigned_quotient(code: &mut Builder, dividend: Var, divisor: Var) -> Var {
    if code.bit_length(dividend) < 64 && code.bit_length(divisor) < 64 {
        return code.shared_op(Op::Div, dividend, divisor);
    }
    if let Some(even) = code.as_int(divisor).filter(|&divisor| divisor > 0 && divisor % 2 == 0) {
        let half = code.op_int(Op::LShr, dividend, 1);
        return code.op_int(Op::Div, half, even / 2);
    }
    if code.bit_length(divisor) > 62 {
        return code.library_value("u64.div", &[dividend, divisor]);
    }
    // Halving makes the dividend positive, and leaves the quotient short by at most one.
    let one = code.int(1);
    let half = code.shared_op(Op::LShr, dividend, one);
    let halved = code.shared_op(Op::Div, half, divisor);
    let estimate = code.op(Op::Add, &[halved, halved]);
    let rest = remainder(code, dividend, divisor, estimate);
    let is_short = code.op(Op::Ge, &[rest, divisor]);
    let correction = number_of(code, is_short, 1);
    code.op(Op::Add, &[estimate, correction])
}

pub fn compare(code: &mut Builder, predicate: Predicate, bits: u32, left: Var, right: Var) -> Var {
    let (op, character_op) = match predicate {
        Predicate::Ne => {
            let equal = compare(code, Predicate::Eq, bits, left, right);
            return code.op(Op::Not, &[equal]);
        }
        Predicate::Eq => (Op::Eq, Op::CEq),
        Predicate::Slt | Predicate::Ult => (Op::Lt, Op::CLt),
        Predicate::Sle | Predicate::Ule => (Op::Le, Op::CLe),
        Predicate::Sgt | Predicate::Ugt => (Op::Gt, Op::CGt),
        Predicate::Sge | Predicate::Uge => (Op::Ge, Op::CGe),
    };
    if op == Op::Eq && bits == 1 {
        let differ = differ(code, left, right);
        return code.op(Op::Not, &[differ]);
    }
    if let (Op::Eq, Some(truth), Some(0)) = (op, truth_behind(code, left), code.as_int(right)) {
        return code.op(Op::Not, &[truth]);
    }
    if let Some(characters) = characters_behind(code, left, right) {
        return code.op(character_op, &characters);
    }
    let is_unsigned = matches!(predicate, Predicate::Ult | Predicate::Ule | Predicate::Ugt | Predicate::Uge);
    if !is_unsigned {
        let operands = [signed(code, left), signed(code, right)];
        return code.op(op, &operands);
    }
    let mut operands = [unsigned(code, left, bits), unsigned(code, right, bits)];
    if operands.iter().any(|&operand| code.bit_length(operand) == 64) {
        // Flipping the top bits turns the unsigned order into the signed one.
        operands = operands.map(|operand| code.op_int(Op::Add, operand, i64::MIN));
    }
    code.op(op, &operands)
}

/// The characters that two integers are the codes of.
fn characters_behind(code: &mut Builder, left: Var, right: Var) -> Option<[Var; 2]> {
    let is_code = |var| code.operands_of::<1>(var, Op::CharToInt).is_some();
    let could_be = |var| is_code(var) || code.as_int(var).is_some_and(|number| crate::ir::character(number).is_ok());
    let both = (is_code(left) || is_code(right)) && could_be(left) && could_be(right);
    both.then(|| [left, right].map(|number| code.op(Op::IntToChar, &[number])))
}

/// `trunc`, `zext`, `sext`, or a cast between an integer and a flat pointer.
pub fn resize(code: &mut Builder, op: CastOp, flags: Flags, value: Var, from: u32, to: u32) -> Var {
    if to < from {
        if to > 1 && flags.has(Flags::NSW) { value } else { wrap(code, value, to) }
    } else if let Some(character) = code.operands_of::<1>(value, Op::CharToInt) {
        // Converting again puts `char2int` where the program had it, and the earlier one is usually unread.
        code.op(Op::CharToInt, &character)
    } else if op == CastOp::SExt || to == from || from > 1 && flags.has(Flags::NNEG) {
        signed(code, value)
    } else {
        unsigned(code, value, from)
    }
}
