//! Straight-line templates: what folding, value numbering, copy propagation and algebraic rules get wrong.

use super::{Builder, Feature, literals};
use crate::ir::{Op, Slot};
use crate::syntax::{Literal, Name, Type};

/// The operations on plain values that cannot fail, by the features that they need.
const OPERATIONS: &[(&[Feature], &[Op])] = &[
    (&[], &[Op::Add, Op::Add, Op::Add, Op::Sub, Op::Sub, Op::Sub, Op::Mul, Op::Mul, Op::Mul]),
    (&[], &[Op::Eq, Op::Lt, Op::Le, Op::Gt, Op::Ge, Op::Not, Op::And, Op::Or]),
    (&[Feature::Float], &[Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FEq, Op::FLt, Op::FLe, Op::FGt, Op::FGe]),
    (&[Feature::Char], &[Op::CEq, Op::CLt, Op::CLe, Op::CGt, Op::CGe, Op::CharToInt]),
    (&[Feature::Bits], &[Op::Shl, Op::Shr, Op::LShr, Op::BitAnd, Op::BitOr, Op::BitXor]),
    (&[Feature::Math], &[Op::Neg, Op::Abs, Op::SMin, Op::SMax]),
    (&[Feature::Math, Feature::Float], &[Op::FMin, Op::FMax, Op::FSqrt, Op::IntToFloat, Op::FloatToInt]),
    (&[Feature::Bitcast, Feature::Float], &[Op::BitsToFloat]),
];

fn operations(b: &Builder) -> Vec<Op> {
    let allowed = OPERATIONS.iter().filter(|(features, _)| features.iter().all(|feature| b.has(*feature)));
    allowed.flat_map(|(_, ops)| *ops).copied().collect()
}

fn any_operation(b: &mut Builder) -> Op {
    let ops = operations(b);
    b.random.pick(&ops)
}

fn result_type(op: Op) -> Type {
    plain_type(op.info().result.expect("these operations have results"))
}

fn plain_type(slot: Slot) -> Type {
    slot.resolve(None).expect("these operations have fixed types")
}

fn operand_types(op: Op) -> Vec<Type> {
    op.info().operands.unwrap_or_default().iter().copied().map(plain_type).collect()
}

fn apply(b: &mut Builder, op: Op, args: &[Name]) -> Name {
    let dest = b.compute(&result_type(op), op.name(), &args.iter().collect::<Vec<_>>());
    b.remember_expression();
    dest
}

/// Prints the values now, before anything overwrites them, or leaves them to chance.
pub(super) fn show(b: &mut Builder, names: &[&Name]) {
    if !b.is_quiet && b.random.chance(60) {
        b.effect("print", names);
    }
}

pub(super) fn operation(b: &mut Builder) {
    let op = any_operation(b);
    let args: Vec<Name> = operand_types(op).iter().map(|ty| b.operand(ty)).collect();
    apply(b, op, &args);
}

pub(super) fn constant(b: &mut Builder) {
    let ty = b.scalar_type();
    let dest = b.destination(&ty);
    b.assign_literal(&dest, &ty);
}

pub(super) fn print(b: &mut Builder) {
    if b.is_quiet {
        return;
    }
    let mut args = Vec::new();
    for _ in 0..b.random.pick(&[1, 1, 1, 1, 1, 2, 2, 2, 3, 6, 0]) {
        let ty = b.scalar_type();
        args.push(b.operand(&ty));
    }
    b.effect("print", &args.iter().collect::<Vec<_>>());
}

/// An earlier expression again. Its operands may be swapped, or have been overwritten since.
pub(super) fn repeated_expression(b: &mut Builder) {
    if b.random.chance(50) {
        operation(b);
    }
    let Some(earlier) = b.random.pick_recent(&b.expressions) else { return };
    let op = Op::named(&earlier.op).expect("only known operations are remembered");
    let (mut args, types) = (earlier.args, operand_types(op));
    if !args.iter().zip(&types).all(|(arg, ty)| b.variable_mut(arg).is_some_and(|variable| variable.ty == *ty)) {
        return;
    }
    if b.random.chance(50) {
        args.reverse();
    }
    let again = apply(b, op, &args);
    show(b, &[&again]);
}

pub(super) fn copy(b: &mut Builder) {
    let ty = b.scalar_type();
    let source = b.operand(&ty);
    b.compute(&ty, "id", &[&source]);
}

/// A copy that is read after its source has changed.
pub(super) fn overwritten_copy(b: &mut Builder) {
    let ty = b.scalar_type();
    let source = b.accumulator(&ty);
    let copy = b.temporary(&ty, "id", &[&source]);
    if ty == Type::Int && b.random.chance(50) {
        let step = b.operand(&ty);
        b.assign(&source, &ty, "add", &[&source, &step]);
    } else {
        b.assign_literal(&source, &ty);
    }
    show(b, &[&copy, &source]);
}

/// Swaps or rotates variables. In a loop, this becomes phis that depend on each other in a cycle.
pub(super) fn rotation(b: &mut Builder) {
    let ty = b.scalar_type();
    let mut ring: Vec<Name> =
        b.scope.iter().filter(|each| each.is_assignable && each.ty == ty).map(|each| each.name.clone()).collect();
    ring.truncate(b.random.between(2, 4) as usize);
    b.random.shuffle(&mut ring);
    if let [first, .., last] = &ring[..] {
        let saved = b.temporary(&ty, "id", &[first]);
        ring.windows(2).for_each(|pair| b.assign(&pair[0], &ty, "id", &[&pair[1]]));
        b.assign(last, &ty, "id", &[&saved]);
    }
}

fn nonzero(b: &mut Builder) -> Name {
    if b.random.chance(30) {
        let value = b.operand(&Type::Int);
        let even = b.with_constant("mul", &value, 2);
        return b.with_constant("add", &even, -1);
    }
    let value = literals::integer(b.random, b.plan.features);
    b.integer(if value == 0 { -1 } else { value })
}

pub(super) fn division(b: &mut Builder) {
    let dividend = b.operand(&Type::Int);
    if b.takes_risk() {
        let divisor = if b.random.chance(40) { b.integer(0) } else { b.operand(&Type::Int) };
        b.compute(&Type::Int, "div", &[&dividend, &divisor]);
    } else if b.random.chance(30) {
        // Only the branch makes it safe, so it must not be hoisted.
        let (divisor, quotient) = (b.operand(&Type::Int), b.accumulator(&Type::Int));
        let is_zero = b.with_constant("eq", &divisor, 0);
        b.when(&is_zero, false, |b| b.assign(&quotient, &Type::Int, "div", &[&dividend, &divisor]));
    } else {
        let dividend = if b.random.chance(25) { nonzero(b) } else { dividend };
        let divisor = nonzero(b);
        let quotient = b.compute(&Type::Int, "div", &[&dividend, &divisor]);
        show(b, &[&quotient]);
    }
}

/// An operation that may fail and whose result nothing reads, which tempts a pass to delete it.
pub(super) fn unused_failure(b: &mut Builder) {
    let (value, unused) = (b.operand(&Type::Int), b.unused_name());
    if b.has(Feature::Char) && b.random.chance(30) {
        let code_point = if b.random.chance(50) { b.integer(0xd800) } else { value };
        b.assign(&unused, &Type::Char, "int2char", &[&code_point]);
    } else {
        let divisor = if b.random.chance(60) { b.integer(0) } else { b.bounded(1) };
        b.assign(&unused, &Type::Int, "div", &[&value, &divisor]);
    }
}

/// An operation with its operands in both orders, which only some may be merged in.
pub(super) fn both_ways(b: &mut Builder) {
    for _ in 0..b.random.between(1, 2) {
        let op = if b.random.chance(15) { Op::Div } else { any_operation(b) };
        let mut args = match &operand_types(op)[..] {
            _ if op == Op::Div => [nonzero(b), nonzero(b)],
            [ty, _] if b.random.chance(50) => [b.operand(ty), b.operand(ty)],
            [ty, _] => [b.operand(ty), fresh_constant(b, ty)],
            _ => continue,
        };
        let one_way = b.temporary(&result_type(op), op.name(), &args.each_ref());
        args.reverse();
        let other_way = b.compute(&result_type(op), op.name(), &args.each_ref());
        show(b, &[&one_way, &other_way]);
    }
}

fn power_of_two(b: &mut Builder) -> i64 {
    let most = b.random.pick(&[3, 3, 3, 6, 63]);
    let power = 1_i64 << b.random.between(0, most);
    if b.random.chance(12) { power.wrapping_neg() } else { power }
}

/// An integer that is often, but not always, a provable multiple of a power of two.
fn multiple(b: &mut Builder) -> Name {
    let value = b.operand(&Type::Int);
    if b.random.chance(25) {
        return value;
    }
    let factor = power_of_two(b).wrapping_mul(b.random.pick(&[1, 1, 1, 3]));
    let product = b.with_constant("mul", &value, factor);
    let offset = power_of_two(b);
    if b.random.chance(25) { b.with_constant("add", &product, offset) } else { product }
}

/// Division, remainders and comparisons that simplify only for the right multiples, signs and sizes.
pub(super) fn power_of_two_idiom(b: &mut Builder) {
    let (value, power) = (multiple(b), power_of_two(b));
    let result = match b.random.below(6) {
        0 => b.with_constant("div", &value, power),
        1 => b.remainder(&value, power),
        2 => {
            let quotient = b.with_constant("div", &value, power);
            let factor = if b.random.chance(70) { power } else { power_of_two(b) };
            b.with_constant("mul", &quotient, factor)
        }
        3 => {
            let remainder = b.remainder(&value, power);
            b.with_constant("eq", &remainder, 0)
        }
        4 => {
            let other = b.random.pick(&[0, 1, power]);
            b.with_constant("eq", &value, other)
        }
        _ => {
            let other = multiple(b);
            let op = b.random.pick(&["add", "sub", "mul"]);
            let combined = b.temporary(&Type::Int, op, &[&value, &other]);
            b.remainder(&combined, power)
        }
    };
    show(b, &[&result]);
}

/// Shifts by amounts that may be zero or oversized, and masks of their low bits.
pub(super) fn shift_idiom(b: &mut Builder) {
    let value = multiple(b);
    let amount = match b.random.pick(&[None, None, Some(0), Some(1), Some(2), Some(3), Some(63), Some(64), Some(-1)]) {
        Some(amount) => b.integer(amount),
        None => multiple(b),
    };
    let mut result = value;
    for _ in 0..b.random.between(1, 2) {
        let op = b.random.pick(&["shl", "shl", "shr", "lshr", "bitor", "bitxor"]);
        result = b.temporary(&Type::Int, op, &[&result, &amount]);
    }
    let power = power_of_two(b);
    result = match b.random.below(4) {
        0 => b.with_constant("bitand", &result, power.wrapping_sub(1)),
        1 => b.with_constant("bitand", &result, power.wrapping_neg()),
        2 => b.remainder(&result, power),
        _ => result,
    };
    show(b, &[&result]);
}

/// How lifted C spells a narrow integer: extended by its sign, masked, or picked out of a word and put back.
pub(super) fn narrow_integer(b: &mut Builder) {
    let (word, width) = (b.operand(&Type::Int), b.random.pick(&[8, 16, 32, 32, 1, 31]));
    let mask = (1 << width) - 1;
    let result = if b.random.chance(50) {
        let raised = b.with_constant("shl", &word, 64 - width);
        let (op, slip) = (b.random.pick(&["shr", "shr", "lshr"]), b.random.pick(&[0, 0, 0, 0, 1]));
        b.with_constant(op, &raised, 64 - width - slip)
    } else {
        let address = b.operand(&Type::Int);
        let shift = b.with_constant("shl", &address, 3);
        let lowered = b.temporary(&Type::Int, "lshr", &[&word, &shift]);
        b.with_constant("bitand", &lowered, mask)
    };
    show(b, &[&result]);
}

/// `x - x`, `x * 0`, `x + 0.0` and their like: laws for integers that floats do not all obey.
pub(super) fn identities(b: &mut Builder) {
    let ty = if b.has(Feature::Float) && b.random.chance(40) { Type::Float } else { b.scalar_type() };
    let value = if ty == Type::Float && b.random.chance(80) { special_float(b) } else { b.operand(&ty) };
    let ops: Vec<Op> = operations(b).into_iter().filter(|op| operand_types(*op)[0] == ty).collect();
    for _ in 0..b.random.between(1, if ty == Type::Float { 7 } else { 3 }) {
        let op = b.random.pick(&ops);
        let is_comparison = ty != Type::Bool && result_type(op) == Type::Bool;
        let other =
            if b.random.chance(if is_comparison { 70 } else { 25 }) { value.clone() } else { neutral(b, &ty, op) };
        let mut args = [&value, &other];
        if b.random.chance(30) {
            args.reverse();
        }
        let mut result = b.temporary(&result_type(op), op.name(), &args[..operand_types(op).len()]);
        if result_type(op) == Type::Bool && b.random.chance(25) {
            result = b.temporary(&Type::Bool, "not", &[&result]);
        }
        show(b, &[&result]);
    }
}

/// A constant with which `op` may seem to do nothing, or always the same.
fn neutral(b: &mut Builder, ty: &Type, op: Op) -> Name {
    match ty {
        Type::Int => {
            let value = b.random.pick(&[0, 0, 1, -1, 2]);
            b.integer(value)
        }
        Type::Float => {
            let scales = matches!(op, Op::FMul | Op::FDiv);
            let value = b.random.pick(if scales { &[0.0, 1.0, -1.0, 2.0][..] } else { &[0.0, 0.0, -0.0] });
            b.literal(ty, Literal::Float(value))
        }
        _ => fresh_constant(b, ty),
    }
}

pub(super) fn fresh_constant(b: &mut Builder, ty: &Type) -> Name {
    let value = literals::literal(b.random, b.plan.features, ty);
    b.literal(ty, value)
}

/// Something for a folder to compute, which may overflow.
pub(super) fn constant_expression(b: &mut Builder) {
    let op = any_operation(b);
    let args: Vec<Name> = operand_types(op).iter().map(|ty| fresh_constant(b, ty)).collect();
    let result = apply(b, op, &args);
    show(b, &[&result]);
}

/// `(x + 1) + 2`, `(x + y) - y` and `x + 1 > x`, which invite reassociation.
pub(super) fn chain_of_constants(b: &mut Builder) {
    let (ty, ops, comparisons) = match b.scalar_type() {
        Type::Float => (Type::Float, ["fadd", "fsub", "fmul", "fdiv"], ["flt", "fge", "feq"]),
        _ => (Type::Int, ["add", "sub", "mul", "add"], ["lt", "ge", "eq"]),
    };
    let start = b.operand(&ty);
    let mut other = if b.random.chance(50) { b.operand(&ty) } else { fresh_constant(b, &ty) };
    let mut result = start.clone();
    for _ in 0..b.random.between(1, 3) {
        let (op, mut args) = (b.random.pick(&ops), [&result, &other]);
        if b.random.chance(25) {
            args.reverse();
        }
        result = b.temporary(&ty, op, &args);
        if b.random.chance(50) {
            other = fresh_constant(b, &ty);
        }
    }
    if b.random.chance(30) {
        let (op, against) = (b.random.pick(&comparisons), b.random.pick(&[&start, &other]));
        result = b.temporary(&Type::Bool, op, &[&result, against]);
    }
    show(b, &[&result]);
}

/// NaN, an infinity or a negative zero.
fn special_float(b: &mut Builder) -> Name {
    let (dividend, divisor) =
        b.random.pick(&[(0.0, 0.0), (0.0, 0.0), (1.0, 0.0), (-1.0, 0.0), (0.0, -1.0), (0.0, -1.0)]);
    let [dividend, divisor] = [dividend, divisor].map(|value| b.literal(&Type::Float, Literal::Float(value)));
    b.compute(&Type::Float, "fdiv", &[&dividend, &divisor])
}

pub(super) fn extreme_value(b: &mut Builder) {
    if b.scalar_type() == Type::Float {
        special_float(b);
        return;
    }
    let value = b.random.pick(&[i64::MIN, i64::MIN, i64::MAX, i64::MIN + 1, 1 << 62]);
    let (op, other) = b.random.pick(&[("div", -1), ("mul", -1), ("add", 1), ("sub", 1), ("mul", 2), ("div", 2)]);
    let (value, other) = (b.integer(value), b.integer(other));
    let result = b.compute(&Type::Int, op, &[&value, &other]);
    show(b, &[&result]);
}

pub(super) fn select(b: &mut Builder) {
    let (ty, condition) = (b.scalar_type(), b.condition());
    let (if_true, if_false) = (b.operand(&ty), b.operand(&ty));
    b.compute(&ty, "select", &[&condition, &if_true, &if_false]);
}

pub(super) fn character(b: &mut Builder) {
    let code_point = if b.takes_risk() {
        let invalid = b.random.pick(&[-1, 0xd800, 0xdfff, 0x11_0000, (1 << 32) + 65]);
        if b.random.chance(50) { b.integer(invalid) } else { b.operand(&Type::Int) }
    } else {
        let (offset, base) = (b.bounded(15), b.random.pick(&[0, 65, 0x78, 0x7f8, 0xd7f0, 0xe000, 0xfff8, 0x10_fff0]));
        b.with_constant("add", &offset, base)
    };
    b.compute(&Type::Char, "int2char", &[&code_point]);
}

/// The bits of a NaN are unspecified, so only those of other floats are taken.
pub(super) fn bits_of_float(b: &mut Builder) {
    if b.has(Feature::Float) {
        let (value, bits) = (b.operand(&Type::Float), b.accumulator(&Type::Int));
        let is_number = b.temporary(&Type::Bool, "feq", &[&value, &value]);
        b.when(&is_number, true, |b| b.assign(&bits, &Type::Int, "float2bits", &[&value]));
    }
}

pub(super) fn put_byte(b: &mut Builder) {
    let value = b.operand(&Type::Int);
    b.effect("putbyte", &[&value]);
}
