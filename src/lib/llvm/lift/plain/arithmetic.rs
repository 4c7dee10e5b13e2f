//! LLVM's arithmetic in terms of Bril's `add`, `sub`, `mul` and `div`.
//!
//! An integer of any width is held sign-extended, and an `i1` is a `bool`. So signed operations need nothing more:
//! they would overflow only where C's behaviour is undefined, which clang marks `nsw`. Any other result is wrapped back
//! into its width, and an unsigned operation first takes its operands' unsigned values.

use super::writer::Writer;
use crate::ir::Op;
use crate::llvm::read::instruction::{BinaryOp, CastOp, Flags, FloatPredicate, Predicate};
use crate::syntax::{Name, Type};

/// An integer operand, with its value if it is a literal.
pub(super) struct Integer {
    pub name: Name,
    pub literal: Option<i64>,
}

pub(super) fn binary(out: &mut Writer, op: BinaryOp, flags: Flags, width: u32, a: &Name, b: &Integer) -> Name {
    let exact = match op {
        BinaryOp::Add => out.op(Op::Add, &[a, &b.name]),
        BinaryOp::Sub => out.op(Op::Sub, &[a, &b.name]),
        BinaryOp::Mul => out.op(Op::Mul, &[a, &b.name]),
        BinaryOp::Shl => {
            let power = power_of_two(out, b);
            out.op(Op::Mul, &[a, &power])
        }
        BinaryOp::SDiv => return out.op(Op::Div, &[a, &b.name]),
        BinaryOp::SRem => {
            let quotient = out.op(Op::Div, &[a, &b.name]);
            return remainder(out, a, &b.name, &quotient);
        }
        BinaryOp::UDiv | BinaryOp::URem | BinaryOp::LShr => {
            let a = unsigned(out, a, width);
            let b = match op {
                BinaryOp::LShr => power_of_two(out, b),
                _ if b.literal.is_some_and(|it| it >= 0) => b.name.clone(),
                _ => unsigned(out, &b.name, width),
            };
            let quotient =
                if width < 64 { out.op(Op::Div, &[&a, &b]) } else { out.routine("c.unsigned_div", &[&a, &b]) };
            if op == BinaryOp::URem { remainder(out, &a, &b, &quotient) } else { quotient }
        }
        BinaryOp::AShr if b.literal.is_some_and(|amount| amount < 63) => {
            let power = power_of_two(out, b);
            return out.routine("c.floor_div", &[a, &power]);
        }
        BinaryOp::AShr => return out.routine("c.shift_right", &[a, &b.name]),
        BinaryOp::Xor if b.literal == Some(-1) => return out.op(Op::Sub, &[&b.name, a]),
        BinaryOp::And => return both_bits(out, a, b),
        // A sum counts twice the bits that are in both.
        BinaryOp::Or | BinaryOp::Xor => {
            let (sum, both) = (out.op(Op::Add, &[a, &b.name]), both_bits(out, a, b));
            let either = out.op(Op::Sub, &[&sum, &both]);
            return if op == BinaryOp::Or { either } else { out.op(Op::Sub, &[&either, &both]) };
        }
    };
    if flags.has(Flags::NSW) { exact } else { wrap(out, &exact, width) }
}

fn remainder(out: &mut Writer, dividend: &Name, divisor: &Name, quotient: &Name) -> Name {
    let multiple = out.op(Op::Mul, &[quotient, divisor]);
    out.op(Op::Sub, &[dividend, &multiple])
}

fn power_of_two(out: &mut Writer, exponent: &Integer) -> Name {
    match exponent.literal {
        Some(exponent) => out.int(1 << (exponent & 63)),
        None => out.routine("c.power_of_two", &[&exponent.name]),
    }
}

fn both_bits(out: &mut Writer, a: &Name, b: &Integer) -> Name {
    match b.literal.and_then(|mask| mask.checked_add(1)).filter(|&it| it > 0 && it.count_ones() == 1) {
        Some(modulus) => {
            let modulus = out.int(modulus);
            let quotient = out.routine("c.floor_div", &[a, &modulus]);
            remainder(out, a, &modulus, &quotient)
        }
        None => out.routine("c.bit_and", &[a, &b.name]),
    }
}

/// The signed number that the low `width` bits spell.
pub(super) fn wrap(out: &mut Writer, value: &Name, width: u32) -> Name {
    within(out, "c.wrap", value, width)
}

/// The unsigned number that a sign-extended one stands for. At 64 bits there is no room for it, and nothing changes.
pub(super) fn unsigned(out: &mut Writer, value: &Name, width: u32) -> Name {
    within(out, "c.unsigned", value, width)
}

fn within(out: &mut Writer, routine: &str, value: &Name, width: u32) -> Name {
    if width == 64 {
        return value.clone();
    }
    let half = out.int(1 << (width - 1));
    out.routine(routine, &[value, &half])
}

/// An operation on `i1`s, if it is one that C needs.
pub(super) fn logical(out: &mut Writer, op: BinaryOp, a: &Name, b: &Integer) -> Option<Name> {
    Some(match op {
        BinaryOp::And => out.op(Op::And, &[a, &b.name]),
        BinaryOp::Or => out.op(Op::Or, &[a, &b.name]),
        BinaryOp::Xor if b.literal == Some(-1) => out.op(Op::Not, &[a]),
        BinaryOp::Xor => {
            let flipped = out.op(Op::Not, &[a]);
            out.typed(Type::Bool, Op::Select, &[&b.name, &flipped, a])
        }
        _ => return None,
    })
}

pub(super) fn compare(out: &mut Writer, predicate: Predicate, a: &Name, b: &Name) -> Name {
    let (op, is_unsigned) = match predicate {
        Predicate::Eq => (Op::Eq, false),
        Predicate::Ne => {
            let equal = out.op(Op::Eq, &[a, b]);
            return out.op(Op::Not, &[&equal]);
        }
        Predicate::Slt | Predicate::Ult => (Op::Lt, predicate == Predicate::Ult),
        Predicate::Sle | Predicate::Ule => (Op::Le, predicate == Predicate::Ule),
        Predicate::Sgt | Predicate::Ugt => (Op::Gt, predicate == Predicate::Ugt),
        Predicate::Sge | Predicate::Uge => (Op::Ge, predicate == Predicate::Uge),
    };
    // Flipping the top bit turns unsigned order into signed order, and sign extension keeps unsigned order.
    let [a, b] = [a, b].map(|it| if is_unsigned { out.op_with(Op::Add, it, i64::MIN) } else { it.clone() });
    out.op(op, &[&a, &b])
}

pub(super) fn compare_floats(out: &mut Writer, predicate: FloatPredicate, a: &Name, b: &Name) -> Name {
    // Bril's comparisons are all false for a NaN, so one that is true for it is the negation of its opposite.
    let FloatPredicate { less, equal, greater, unordered } = predicate;
    let ordered = match [less, equal, greater].map(|outcome| outcome != unordered) {
        [false, false, false] => out.bool(false),
        [false, true, false] => out.op(Op::FEq, &[a, b]),
        [true, or_equal, false] => out.op(if or_equal { Op::FLe } else { Op::FLt }, &[a, b]),
        [false, or_equal, true] => out.op(if or_equal { Op::FGe } else { Op::FGt }, &[a, b]),
        [true, or_equal, true] => {
            let below = out.op(if or_equal { Op::FLe } else { Op::FLt }, &[a, b]);
            let above = out.op(Op::FGt, &[a, b]);
            out.op(Op::Or, &[&below, &above])
        }
    };
    if unordered { out.op(Op::Not, &[&ordered]) } else { ordered }
}

/// A conversion between integers and doubles of these widths, if it is one that Bril can say.
pub(super) fn convert(out: &mut Writer, op: CastOp, value: &Name, from: u32, to: u32) -> Option<Name> {
    Some(match op {
        CastOp::ZExt | CastOp::SExt | CastOp::UiToFp | CastOp::SiToFp if from == 1 => {
            let truth = if matches!(op, CastOp::SExt | CastOp::SiToFp) { -1 } else { 1 };
            let (ty, yes, no) = match op {
                CastOp::ZExt | CastOp::SExt => (Type::Int, out.int(truth.into()), out.int(0)),
                _ => (Type::Float, out.float(truth.into()), out.float(0.0)),
            };
            out.typed(ty, Op::Select, &[value, &yes, &no])
        }
        CastOp::Trunc if to == 1 => {
            let half = out.op_with(Op::Div, value, 2);
            let even = out.op(Op::Add, &[&half, &half]);
            compare(out, Predicate::Ne, &even, value)
        }
        CastOp::SExt => value.clone(),
        CastOp::ZExt => unsigned(out, value, from),
        CastOp::Trunc => wrap(out, value, to),
        CastOp::SiToFp | CastOp::UiToFp if from > 53 => {
            let value = if op == CastOp::UiToFp { unsigned(out, value, from) } else { value.clone() };
            let is_unsigned = out.bool(op == CastOp::UiToFp);
            out.call("c.long_to_float", Some(Type::Float), &[&value, &is_unsigned])
        }
        CastOp::SiToFp | CastOp::UiToFp => {
            let value = if op == CastOp::UiToFp { unsigned(out, value, from) } else { value.clone() };
            out.call("c.to_float", Some(Type::Float), &[&value])
        }
        CastOp::FpToSi | CastOp::FpToUi if to > 1 => {
            let whole = out.routine("c.to_int", &[value]);
            if op == CastOp::FpToUi { wrap(out, &whole, to) } else { whole }
        }
        _ => return None,
    })
}
