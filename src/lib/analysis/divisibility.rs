//! What is known of a value: that it is a constant, or that some power of two always divides it.
//!
//! A multiple of four is not at least four: it may be zero. So nothing here takes a divisor for a lower bound, and a
//! shift by an unknown multiple of four may be a shift by nothing.
//!
//! Divisors are kept as exponents, the number of trailing zero bits, so they cannot overflow and they stay true when
//! the arithmetic wraps. The rules take the width of an integer as a parameter, so that the tests can try every case.

use crate::ir::{Constant, Op, evaluate};

/// What is true of every value that a variable takes. Each variant claims less than the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Fact {
    /// It takes none.
    #[default]
    Unreached,
    Constant(Constant),
    /// If it is an integer, it has at least this many trailing zeros.
    Multiple(u32),
}

impl Fact {
    pub const UNKNOWN: Self = Self::Multiple(0);

    /// 64 for a value that is always zero.
    pub fn trailing_zeros(self) -> u32 {
        match self {
            Self::Unreached => i64::BITS,
            Self::Constant(Constant::Int(number)) => number.trailing_zeros(),
            Self::Constant(_) => 0,
            Self::Multiple(zeros) => zeros,
        }
    }

    pub fn constant(self) -> Option<Constant> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }

    pub fn int(self) -> Option<i64> {
        if let Self::Constant(Constant::Int(number)) = self { Some(number) } else { None }
    }

    /// What is true of a value that may be either.
    pub fn merge(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unreached, fact) | (fact, Self::Unreached) => fact,
            _ if self == other => self,
            _ => Self::Multiple(self.trailing_zeros().min(other.trailing_zeros())),
        }
    }

    /// What is true of the result of `op`, if it has one.
    pub fn of_operation(op: Op, operands: &[Self]) -> Self {
        match (op, operands) {
            (Op::Select, &[Self::Constant(Constant::Bool(first)), a, b]) => return if first { a } else { b },
            (Op::Select, &[condition, a, b]) if condition != Self::Unreached => return a.merge(b),
            (Op::Id, &[fact]) => return fact,
            // When the first operand decides, a run does not look at the second, which may be undefined.
            (Op::And | Op::Or, &[first, Self::Unreached]) if first != Self::Unreached => {
                let decisive = Self::Constant(Constant::Bool(op == Op::Or));
                return if first == decisive || first.constant().is_none() { decisive } else { Self::Unreached };
            }
            _ if operands.contains(&Self::Unreached) => return Self::Unreached,
            _ => {}
        }
        let constants: Option<smallvec::SmallVec<[Constant; 2]>> = operands.iter().map(|it| it.constant()).collect();
        match constants.map(|constants| evaluate(op, &constants)) {
            Some(Ok(value)) => Self::Constant(value),
            _ => transfer(op, operands, i64::BITS),
        }
    }
}

/// The rules for operands that are not all constants, on integers of `bits` bits, a power of two.
fn transfer(op: Op, operands: &[Fact], bits: u32) -> Fact {
    let truth = |value: bool| Fact::Constant(Constant::Bool(value));
    let zeros = match (op, operands) {
        (Op::And, _) if operands.contains(&truth(false)) => return truth(false),
        (Op::Or, _) if operands.contains(&truth(true)) => return truth(true),
        (Op::Eq, &[a, b]) if cannot_equal(a, b) || cannot_equal(b, a) => return truth(false),
        (Op::Neg | Op::Abs, &[a]) => a.trailing_zeros(),
        (_, &[a, b]) => zeros_of_result(op, a, b, bits),
        _ => 0,
    };
    if zeros >= bits { Fact::Constant(Constant::Int(0)) } else { Fact::Multiple(zeros) }
}

fn cannot_equal(constant: Fact, other: Fact) -> bool {
    constant.int().is_some() && constant.trailing_zeros() < other.trailing_zeros()
}

fn zeros_of_result(op: Op, a: Fact, b: Fact, bits: u32) -> u32 {
    let (zeros_a, zeros_b) = (a.trailing_zeros(), b.trailing_zeros());
    let amount = b.int().map(|amount| amount as u32 % bits);
    let without_low_bits = |number: i64, count: u32| number & (-1i64).checked_shl(count).unwrap_or(0);
    match op {
        Op::Add | Op::Sub | Op::BitOr | Op::BitXor | Op::SMin | Op::SMax => zeros_a.min(zeros_b),
        Op::Mul => zeros_a + zeros_b,
        Op::BitAnd => match (a.int(), b.int()) {
            (Some(mask), _) => without_low_bits(mask, zeros_b).trailing_zeros(),
            (_, Some(mask)) => without_low_bits(mask, zeros_a).trailing_zeros(),
            _ => zeros_a.max(zeros_b),
        },
        // An unknown amount may be zero.
        Op::Shl => zeros_a + amount.unwrap_or(0),
        Op::Shr | Op::LShr | Op::Div if a.int() == Some(0) => bits,
        Op::Shr | Op::LShr => match (a.int(), amount) {
            (_, Some(amount)) => zeros_a.saturating_sub(amount),
            (Some(number), None) => {
                let unsigned = number as u64 & (u64::MAX >> (u64::BITS - bits));
                let shifted = |by: u32| if op == Op::Shr { number >> by } else { (unsigned >> by) as i64 };
                let amounts = (0..bits).step_by(1 << zeros_b.min(bits.ilog2()));
                amounts.map(|by| shifted(by).trailing_zeros()).min().unwrap_or(0)
            }
            // An unknown amount may be the largest that its own zeros allow.
            (None, None) => zeros_a.saturating_sub(without_low_bits((bits - 1).into(), zeros_b) as u32),
        },
        Op::Div if b.int().is_some_and(|divisor| divisor.unsigned_abs().is_power_of_two()) => {
            zeros_a.saturating_sub(zeros_b)
        }
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BINARY: [Op; 12] = {
        use Op::*;
        [Add, Sub, Mul, Div, BitAnd, BitOr, BitXor, Shl, Shr, LShr, SMin, SMax]
    };

    /// The operations at eight bits, by Rust's own arithmetic.
    fn compute(op: Op, a: i8, b: i8) -> Option<i8> {
        let amount = b as u32 % 8;
        Some(match op {
            Op::Add => a.wrapping_add(b),
            Op::Sub => a.wrapping_sub(b),
            Op::Mul => a.wrapping_mul(b),
            Op::Div => (b != 0).then(|| a.wrapping_div(b))?,
            Op::BitAnd => a & b,
            Op::BitOr => a | b,
            Op::BitXor => a ^ b,
            Op::Shl => a << amount,
            Op::Shr => a >> amount,
            Op::LShr => (a as u8 >> amount) as i8,
            Op::SMin => a.min(b),
            Op::SMax => a.max(b),
            Op::Neg => a.wrapping_neg(),
            Op::Abs => a.wrapping_abs(),
            _ => unreachable!("{op:?} is not tested"),
        })
    }

    /// Every fact about an eight-bit integer, with every value that it allows.
    fn facts() -> Vec<(Fact, Vec<i8>)> {
        let all = || i8::MIN..=i8::MAX;
        let multiples =
            (0..8).map(|zeros| (Fact::Multiple(zeros), all().filter(|n| n.trailing_zeros() >= zeros).collect()));
        multiples.chain(all().map(|n| (Fact::Constant(Constant::Int(n.into())), vec![n]))).collect()
    }

    fn for_every_pair(mut visit: impl FnMut([Fact; 2], &mut dyn Iterator<Item = (i8, i8)>)) {
        let facts = facts();
        for (a, lefts) in &facts {
            for (b, rights) in facts.iter().filter(|(b, _)| a.int().is_none() || b.int().is_none()) {
                visit([*a, *b], &mut lefts.iter().flat_map(|&left| rights.iter().map(move |&right| (left, right))));
            }
        }
    }

    #[test]
    fn every_rule_is_sound_at_eight_bits_and_most_are_the_best_possible() {
        for op in BINARY {
            for_every_pair(|operands, values| {
                let claimed = transfer(op, &operands, 8).trailing_zeros().min(8);
                let Some(least) = values.filter_map(|(a, b)| compute(op, a, b)).map(i8::trailing_zeros).min() else {
                    return;
                };
                assert!(claimed <= least, "{op:?} {operands:?} claims {claimed} zeros, but can have {least}");
                let may_be_loose = matches!(op, Op::Div | Op::SMin | Op::SMax);
                assert!(claimed == least || may_be_loose, "{op:?} {operands:?} claims {claimed} zeros of {least}");
            });
        }
    }

    #[test]
    fn negation_and_absolute_value_keep_their_zeros() {
        for op in [Op::Neg, Op::Abs] {
            for (fact, values) in facts() {
                let least = values.iter().filter_map(|&a| compute(op, a, 0)).map(i8::trailing_zeros).min();
                assert_eq!(Some(transfer(op, &[fact], 8).trailing_zeros().min(8)), least, "{op:?} {fact:?}");
            }
        }
    }

    #[test]
    fn an_equality_is_ruled_out_exactly_when_it_cannot_hold() {
        for_every_pair(|operands, values| {
            let is_ruled_out = transfer(Op::Eq, &operands, 8) == Fact::Constant(Constant::Bool(false));
            assert_eq!(is_ruled_out, values.filter(|(a, b)| a == b).count() == 0, "{operands:?}");
        });
    }

    #[test]
    fn a_merge_allows_the_values_of_both_sides() {
        let facts = facts();
        for (a, lefts) in &facts {
            for (b, rights) in &facts {
                let least = lefts.iter().chain(rights).map(|it| it.trailing_zeros()).min();
                assert_eq!(Some(a.merge(*b).trailing_zeros().min(8)), least);
                assert_eq!(a.merge(*b).constant().is_some(), a == b && a.constant().is_some());
            }
        }
    }
}
