//! Arithmetic on untagged words. It shares no table with the reference engine, which is its check.

use super::{Action, Operand};
use crate::ir::{self, ArithmeticFault, Op, not_arithmetic};

/// A pattern for the operations that lowering says in other words, and so never reach an engine.
#[rustfmt::skip]
macro_rules! respelled {
    () => {
        Op::Id | Op::Select | Op::CharToInt | Op::FloatToBits | Op::BitsToFloat | Op::Not | Op::And | Op::Or | Op::Neg
            | Op::Gt | Op::Ge | Op::FGt | Op::FGe | Op::CEq | Op::CLt | Op::CLe | Op::CGt | Op::CGe
    };
}
#[cfg(feature = "jit")]
pub(crate) use respelled;

/// Says `op` with one of the few operations that [`compute`] knows: a `bool` or `char` is just a small integer, and
/// "greater" is "less" turned round.
pub(super) fn canonical(op: Op, a: Operand, b: Operand) -> (Action, [Operand; 2]) {
    let (op, operands) = match op {
        Op::CharToInt | Op::FloatToBits | Op::BitsToFloat => return (Action::Copy, [a, b]),
        Op::CEq => (Op::Eq, [a, b]),
        Op::CLt => (Op::Lt, [a, b]),
        Op::CLe => (Op::Le, [a, b]),
        Op::Gt | Op::CGt => (Op::Lt, [b, a]),
        Op::Ge | Op::CGe => (Op::Le, [b, a]),
        Op::FGt => (Op::FLt, [b, a]),
        Op::FGe => (Op::FLe, [b, a]),
        Op::Not => (Op::Eq, [a, Operand::ZERO]),
        Op::And => (Op::BitAnd, [a, b]),
        Op::Or => (Op::BitOr, [a, b]),
        Op::Neg => (Op::Sub, [Operand::ZERO, a]),
        _ => (op, [a, b]),
    };
    (Action::Compute(op), operands)
}

/// Always inlined, so that a caller with a fixed `op` gets just that line.
#[inline(always)]
pub fn compute(op: Op, a: u64, b: u64) -> Result<u64, ArithmeticFault> {
    let (signed_a, signed_b) = (a as i64, b as i64);
    let (float_a, float_b) = (f64::from_bits(a), f64::from_bits(b));
    Ok(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::Div => ir::divide(signed_a, signed_b)? as u64,
        Op::Abs => signed_a.unsigned_abs(),
        Op::SMin => signed_a.min(signed_b) as u64,
        Op::SMax => signed_a.max(signed_b) as u64,
        Op::Shl => a.wrapping_shl(b as u32),
        Op::Shr => signed_a.wrapping_shr(b as u32) as u64,
        Op::LShr => a.wrapping_shr(b as u32),
        Op::BitAnd => a & b,
        Op::BitOr => a | b,
        Op::BitXor => a ^ b,
        Op::Eq => (a == b).into(),
        Op::Lt => (signed_a < signed_b).into(),
        Op::Le => (signed_a <= signed_b).into(),
        Op::FAdd => (float_a + float_b).to_bits(),
        Op::FSub => (float_a - float_b).to_bits(),
        Op::FMul => (float_a * float_b).to_bits(),
        Op::FDiv => (float_a / float_b).to_bits(),
        Op::FMin if float_a < float_b => a,
        Op::FMax if float_a > float_b => a,
        Op::FMin | Op::FMax => b,
        Op::FSqrt => float_a.sqrt().to_bits(),
        Op::FEq => (float_a == float_b).into(),
        Op::FLt => (float_a < float_b).into(),
        Op::FLe => (float_a <= float_b).into(),
        Op::IntToChar => ir::character(signed_a)?.into(),
        Op::IntToFloat => (signed_a as f64).to_bits(),
        Op::FloatToInt => float_a as i64 as u64,
        not_arithmetic!() | respelled!() => return Err(ArithmeticFault::WrongOperands),
    })
}
