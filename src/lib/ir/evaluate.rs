//! What each operation on plain values computes. The reference interpreter and the constant folder both call
//! [`evaluate`], so they cannot disagree.

use std::hash::{Hash, Hasher};

use super::{Op, not_arithmetic};
use crate::syntax::{Literal, Type};

/// A value that is not a pointer. Floats are equal when their bits are, so `0.0` differs from `-0.0`.
#[derive(Clone, Copy, Debug)]
pub enum Constant {
    Int(i64),
    Bool(bool),
    Float(f64),
    Char(char),
}

impl Constant {
    /// The value of `const literal` with the given annotation, or `None` for a home-made literal.
    /// A number takes the annotated numeric type, rounding down to an `int` as `brili` does.
    pub fn of_literal(literal: &Literal, ty: Option<&Type>) -> Option<Self> {
        Some(match (literal, ty) {
            (Literal::Int(number), Some(Type::Float)) => Self::Float(*number as f64),
            (Literal::Float(number), Some(Type::Int)) => Self::Int(number.floor() as i64),
            (Literal::Int(number), _) => Self::Int(*number),
            (Literal::Float(number), _) => Self::Float(*number),
            (Literal::Bool(truth), _) => Self::Bool(*truth),
            (Literal::Char(character), _) => Self::Char(*character),
            (Literal::Custom(_), _) => return None,
        })
    }

    /// The annotation that a computed constant needs: `wanted`, unless that would change its meaning. `brili` takes
    /// a number for a float under `float`, and otherwise for an integer, even under `any`.
    pub fn annotation(self, wanted: Option<Type>) -> Option<Type> {
        if matches!(self, Self::Float(_)) || wanted == Some(Type::Float) { Some(self.ty()) } else { wanted }
    }

    /// The value that stands in for an undefined variable of this type, if it has constants.
    pub fn zero(ty: &Type) -> Option<Self> {
        match ty {
            Type::Int | Type::Any => Some(Self::Int(0)),
            Type::Bool => Some(Self::Bool(false)),
            Type::Float => Some(Self::Float(0.0)),
            Type::Char => Some(Self::Char('\0')),
            Type::Ptr(_) | Type::Custom(_) => None,
        }
    }

    /// Whether a `const` can hold it: JSON has no infinity and no NaN.
    pub fn is_writable(self) -> bool {
        !matches!(self, Self::Float(number) if !number.is_finite())
    }

    /// Whether every tool reads it back from a `const` unchanged. `brili` reads integers as floats, so folding must not
    /// write one that a float cannot hold.
    pub fn is_portable(self) -> bool {
        self.is_writable() && !matches!(self, Self::Int(number) if number as f64 as i128 != number.into())
    }

    pub fn to_literal(self) -> Literal {
        match self {
            Self::Int(number) => Literal::Int(number),
            Self::Bool(truth) => Literal::Bool(truth),
            Self::Float(number) => Literal::Float(number),
            Self::Char(character) => Literal::Char(character),
        }
    }

    pub fn ty(self) -> Type {
        match self {
            Self::Int(_) => Type::Int,
            Self::Bool(_) => Type::Bool,
            Self::Float(_) => Type::Float,
            Self::Char(_) => Type::Char,
        }
    }

    /// The value without its type, as a 64-bit word.
    pub fn to_bits(self) -> u64 {
        match self {
            Self::Int(number) => number as u64,
            Self::Bool(truth) => truth.into(),
            Self::Float(number) => number.to_bits(),
            Self::Char(character) => character.into(),
        }
    }
}

impl PartialEq for Constant {
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other) && self.to_bits() == other.to_bits()
    }
}

impl Eq for Constant {}

impl Hash for Constant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.to_bits().hash(state);
    }
}

/// Why an operation on plain values has no result.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum ArithmeticFault {
    #[error("division by zero")]
    DivisionByZero,
    #[error("{0} is not the code point of a character")]
    NotACharacter(i64),
    /// The operands do not have the operation's types, or it is not an operation on plain values.
    #[error("the operands have the wrong types")]
    WrongOperands,
}

/// Bril's `div`: it truncates toward zero, and the least integer over -1 wraps.
#[inline]
pub fn divide(dividend: i64, divisor: i64) -> Result<i64, ArithmeticFault> {
    if divisor == 0 {
        return Err(ArithmeticFault::DivisionByZero);
    }
    Ok(dividend.wrapping_div(divisor))
}

/// Bril's `int2char`.
#[inline]
pub fn character(code_point: i64) -> Result<char, ArithmeticFault> {
    u32::try_from(code_point).ok().and_then(char::from_u32).ok_or(ArithmeticFault::NotACharacter(code_point))
}

/// The result of `op` on these operands.
#[inline]
pub fn evaluate(op: Op, operands: &[Constant]) -> Result<Constant, ArithmeticFault> {
    use Constant::{Bool, Char, Float, Int};
    // The result if the operands fit the patterns.
    macro_rules! on {
        ($($operand:pat),+ => $result:expr) => {
            if let &[$($operand),+] = operands { $result } else { return Err(ArithmeticFault::WrongOperands) }
        };
    }
    Ok(match op {
        Op::Id => on!(a => a),
        Op::Select => on!(Bool(condition), a, b => if condition { a } else { b }),

        Op::Add => on!(Int(a), Int(b) => Int(a.wrapping_add(b))),
        Op::Sub => on!(Int(a), Int(b) => Int(a.wrapping_sub(b))),
        Op::Mul => on!(Int(a), Int(b) => Int(a.wrapping_mul(b))),
        Op::Div => on!(Int(a), Int(b) => Int(divide(a, b)?)),
        Op::Neg => on!(Int(a) => Int(a.wrapping_neg())),
        Op::Abs => on!(Int(a) => Int(a.wrapping_abs())),
        Op::SMin => on!(Int(a), Int(b) => Int(a.min(b))),
        Op::SMax => on!(Int(a), Int(b) => Int(a.max(b))),
        Op::Shl => on!(Int(a), Int(b) => Int(a << (b & 63))),
        Op::Shr => on!(Int(a), Int(b) => Int(a >> (b & 63))),
        Op::LShr => on!(Int(a), Int(b) => Int((a as u64 >> (b & 63)) as i64)),
        Op::BitAnd => on!(Int(a), Int(b) => Int(a & b)),
        Op::BitOr => on!(Int(a), Int(b) => Int(a | b)),
        Op::BitXor => on!(Int(a), Int(b) => Int(a ^ b)),

        Op::Eq => on!(Int(a), Int(b) => Bool(a == b)),
        Op::Lt => on!(Int(a), Int(b) => Bool(a < b)),
        Op::Le => on!(Int(a), Int(b) => Bool(a <= b)),
        Op::Gt => on!(Int(a), Int(b) => Bool(a > b)),
        Op::Ge => on!(Int(a), Int(b) => Bool(a >= b)),
        Op::Not => on!(Bool(a) => Bool(!a)),
        Op::And => on!(Bool(a), Bool(b) => Bool(a && b)),
        Op::Or => on!(Bool(a), Bool(b) => Bool(a || b)),

        Op::FAdd => on!(Float(a), Float(b) => Float(a + b)),
        Op::FSub => on!(Float(a), Float(b) => Float(a - b)),
        Op::FMul => on!(Float(a), Float(b) => Float(a * b)),
        Op::FDiv => on!(Float(a), Float(b) => Float(a / b)),
        Op::FMin => on!(Float(a), Float(b) => Float(if a < b { a } else { b })),
        Op::FMax => on!(Float(a), Float(b) => Float(if a > b { a } else { b })),
        Op::FSqrt => on!(Float(a) => Float(a.sqrt())),
        Op::FEq => on!(Float(a), Float(b) => Bool(a == b)),
        Op::FLt => on!(Float(a), Float(b) => Bool(a < b)),
        Op::FLe => on!(Float(a), Float(b) => Bool(a <= b)),
        Op::FGt => on!(Float(a), Float(b) => Bool(a > b)),
        Op::FGe => on!(Float(a), Float(b) => Bool(a >= b)),

        Op::CEq => on!(Char(a), Char(b) => Bool(a == b)),
        Op::CLt => on!(Char(a), Char(b) => Bool(a < b)),
        Op::CLe => on!(Char(a), Char(b) => Bool(a <= b)),
        Op::CGt => on!(Char(a), Char(b) => Bool(a > b)),
        Op::CGe => on!(Char(a), Char(b) => Bool(a >= b)),

        Op::CharToInt => on!(Char(a) => Int(u32::from(a).into())),
        Op::IntToChar => on!(Int(a) => Char(character(a)?)),
        Op::FloatToBits => on!(Float(a) => Int(a.to_bits() as i64)),
        Op::BitsToFloat => on!(Int(a) => Float(f64::from_bits(a as u64))),
        Op::IntToFloat => on!(Int(a) => Float(a as f64)),
        // Rust's cast truncates, saturates and gives 0 for NaN, which is the definition.
        Op::FloatToInt => on!(Float(a) => Int(a as i64)),

        not_arithmetic!() => return Err(ArithmeticFault::WrongOperands),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Slot;

    #[test]
    fn every_operation_on_plain_values_is_computed_and_has_the_type_of_its_row() {
        for &op in Op::ALL.iter().filter(|&&op| op.is_repeatable() && op != Op::Const) {
            let (Some(slots), Some(result)) = (op.info().operands, op.info().result) else { continue };
            let example = |slot: &Slot| match slot.resolve(Some(&Type::Int))? {
                Type::Int => Some(Constant::Int(1)),
                ty => Constant::zero(&ty),
            };
            if let Some(operands) = slots.iter().map(example).collect::<Option<Vec<_>>>() {
                let computed = evaluate(op, &operands).ok().map(Constant::ty);
                assert_eq!(computed, result.resolve(Some(&Type::Int)), "`evaluate` must compute `{}`", op.name());
            }
        }
    }
}
