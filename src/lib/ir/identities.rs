//! The laws of algebra that give an operation's result without running it: `x + 0` is `x`, `x - x` is 0, and
//! `(x + y) - y` is `x`. The optimiser, the fast engines and the lifter all take them from here.
//!
//! Integers wrap, so the laws of addition and multiplication hold but those of order do not: `a - b < 0` is not
//! `a < b`. Floats keep few laws: `x + 0.0` is not `x` for `-0.0`, and `x * 0.0` is not zero for an infinity.
//! No law hides a failure: `0 / x` is left alone.

use smallvec::SmallVec;

use super::{Constant, Op, evaluate};

/// A result that takes no operation to get.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Simpler<Operand> {
    Same(Operand),
    Constant(Constant),
}

/// The result of `op args` on well-typed operands, if a law gives it.
///
/// Each user has its own kind of `Operand`; equal ones must hold the same value. It says what it knows of them:
/// `constant(x)` is the value of `x`, and `made_by(op, x)` the first two operands of the `op` that computed `x`.
pub fn simplify<Operand: Copy + PartialEq>(
    op: Op,
    args: &[Operand],
    constant: impl Fn(Operand) -> Option<Constant>,
    made_by: impl Fn(Op, Operand) -> Option<[Operand; 2]>,
) -> Option<Simpler<Operand>> {
    let constants: Option<SmallVec<[Constant; 3]>> = args.iter().map(|&arg| constant(arg)).collect();
    if let Some(constants) = constants.filter(|_| op != Op::Id) {
        return evaluate(op, &constants).ok().map(Simpler::Constant);
    }
    let binary = |a, b| {
        let by_itself = if a == b { with_itself(op, a) } else { None };
        let by_constant = || with_constant(op, a, b, constant(b)?).map(Simpler::Same);
        by_itself.or_else(by_constant).or_else(|| cancelled(op, a, b, &made_by).map(Simpler::Same))
    };
    match (op, args) {
        (Op::Id, &[a]) => Some(Simpler::Same(a)),
        (Op::Select, &[condition, a, b]) => match constant(condition) {
            Some(Constant::Bool(first)) => Some(Simpler::Same(if first { a } else { b })),
            _ => (a == b).then_some(Simpler::Same(a)),
        },
        (_, &[a]) => made_by(inverse(op)?, a).map(|[original, _]| Simpler::Same(original)),
        (_, &[a, b]) => binary(a, b).or_else(|| op.info().is_commutative.then(|| binary(b, a))?),
        _ => None,
    }
}

/// The operation of one operand that `op` undoes.
fn inverse(op: Op) -> Option<Op> {
    Some(match op {
        Op::Not | Op::Neg => op,
        Op::CharToInt => Op::IntToChar,
        Op::IntToChar => Op::CharToInt,
        Op::BitsToFloat => Op::FloatToBits,
        Op::FloatToBits => Op::BitsToFloat,
        _ => return None,
    })
}

/// `op a a`
fn with_itself<Operand>(op: Op, a: Operand) -> Option<Simpler<Operand>> {
    Some(match op {
        Op::Sub | Op::BitXor => Simpler::Constant(Constant::Int(0)),
        Op::Eq | Op::Le | Op::Ge | Op::CEq | Op::CLe | Op::CGe => Simpler::Constant(Constant::Bool(true)),
        Op::Lt | Op::Gt | Op::CLt | Op::CGt | Op::FLt | Op::FGt => Simpler::Constant(Constant::Bool(false)),
        Op::And | Op::Or | Op::BitAnd | Op::BitOr | Op::SMin | Op::SMax | Op::FMin | Op::FMax => Simpler::Same(a),
        _ => return None,
    })
}

/// `op a b`, where the value of `b` either changes nothing or decides everything.
fn with_constant<Operand>(op: Op, a: Operand, b: Operand, value: Constant) -> Option<Operand> {
    use Constant::{Bool, Float, Int};
    match (op, value) {
        (Op::Add | Op::Sub | Op::PtrAdd | Op::BitOr | Op::BitXor | Op::Shl | Op::Shr | Op::LShr, Int(0))
        | (Op::Mul | Op::Div, Int(1))
        | (Op::BitAnd, Int(-1))
        | (Op::And, Bool(true))
        | (Op::Or, Bool(false))
        | (Op::FMul | Op::FDiv, Float(1.0)) => Some(a),
        (Op::FSub, Float(zero)) if zero.to_bits() == 0 => Some(a),
        (Op::Mul | Op::BitAnd, Int(0)) | (Op::BitOr, Int(-1)) | (Op::And, Bool(false)) | (Op::Or, Bool(true)) => {
            Some(b)
        }
        _ => None,
    }
}

/// `op a b`, where it undoes the operation that made one of the two.
fn cancelled<Operand: Copy + PartialEq>(
    op: Op,
    a: Operand,
    b: Operand,
    made_by: impl Fn(Op, Operand) -> Option<[Operand; 2]>,
) -> Option<Operand> {
    let other_than_b = |[x, y]: [Operand; 2]| (y == b).then_some(x).or((x == b).then_some(y));
    match op {
        // (x - b) + b
        Op::Add => made_by(Op::Sub, a).filter(|[_, y]| *y == b).map(|[x, _]| x),
        // (x + b) - b, and a - (a - y)
        Op::Sub => made_by(Op::Add, a)
            .and_then(other_than_b)
            .or_else(|| made_by(Op::Sub, b).filter(|[x, _]| *x == a).map(|[_, y]| y)),
        Op::BitXor => other_than_b(made_by(Op::BitXor, a)?),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::ArithmeticFault;

    /// Operands 0 and 1 take awkward values, 0 is perhaps known to be constant, and 2 is any operation of those.
    #[test]
    fn every_law_agrees_with_evaluation() {
        let ints = [0, 1, -1, 2, 64, i64::MIN].map(Constant::Int);
        let floats = [0.0, -0.0, 1.0, f64::INFINITY, f64::NAN].map(Constant::Float);
        let groups = [&ints[..], &floats, &[true, false].map(Constant::Bool), &['a', 'b'].map(Constant::Char)];
        let pairs = groups.iter().flat_map(|group| group.iter().flat_map(|&x| group.iter().map(move |&y| [x, y])));
        let is_nan = |value| matches!(value, Constant::Float(number) if number.is_nan());
        let mut applied = 0;
        for ([x, y], &inner) in pairs.flat_map(|pair| Op::ALL.iter().map(move |op| (pair, op))) {
            let Ok(made) = evaluate(inner, &[x, y]).or(evaluate(inner, &[x])) else { continue };
            let values = [x, y, made];
            let constant = |operand: usize| (operand == 0).then_some(x);
            let made_by = |op, operand| (op == inner && operand == 2).then_some([0, 1]);
            for args in [&[2][..], &[1, 1], &[0, 1], &[1, 0], &[2, 0], &[2, 1], &[0, 2], &[1, 2]] {
                let operands: Vec<Constant> = args.iter().map(|&arg| values[arg]).collect();
                for &op in Op::ALL {
                    let actual = evaluate(op, &operands);
                    if actual == Err(ArithmeticFault::WrongOperands) {
                        continue;
                    }
                    let claimed = match simplify(op, args, constant, made_by) {
                        Some(Simpler::Same(operand)) => values[operand],
                        Some(Simpler::Constant(value)) => value,
                        None => continue,
                    };
                    let agrees = actual.is_ok_and(|actual| actual == claimed || is_nan(actual) && is_nan(claimed));
                    assert!(agrees, "{op:?} of {args:?} in {values:?}, the last by {inner:?}, is not {claimed:?}");
                    applied += 1;
                }
            }
        }
        assert!(applied > 1000);
    }
}
