//! Simplifications that hold because a value is a multiple of a power of two. If 8 divides `x`, then `x / 8 * 8`,
//! `x >> 3 << 3` and `x & -8` are all `x`.
//!
//! ```bril
//! @main(n: int) {
//!   four: int = const 4;
//!   twelve: int = const 12;
//!   x: int = mul n twelve;
//!   quarter: int = div x four;
//!   rounded: int = mul quarter four;
//!   print rounded;
//! }
//! ```
//!
//! `bril-opt --passes divisibility,copy-prop,dce` gives:
//!
//! ```bril
//! @main(n: int) {
//!   twelve: int = const 12;
//!   x: int = mul n twelve;
//!   print x;
//! }
//! ```
//!
//! Each of the three only clears low bits, and the analysis has shown those to be clear. It knows powers of two alone,
//! since no other factor survives wrapping. What comes out constant, such as `x & 7` or `x == 4`, is `sccp`'s to fold:
//! the two share a solver.
//!
//! The analysis is a case of Granger's, *Static analysis of arithmetical congruences*, 1989.

use crate::analysis::{Definitions, Propagation};
use crate::ir::{Function, Op, Var};
use crate::passes::context::Context;

pub(crate) fn simplify(function: &mut Function, _: &mut Context) -> usize {
    if !function.insts().any(|inst| matches!(inst.op, Op::Div | Op::Shl | Op::BitAnd)) {
        return 0;
    }
    let facts = Propagation::of(function);
    let definitions = Definitions::of(function);
    let mut changes = 0;
    for inst in function.insts_mut() {
        let &[a, b] = inst.args.as_slice() else { continue };
        let unchanged = |a, b| unchanged_operand(inst.op, a, b, &facts, &definitions);
        if let Some(original) = unchanged(a, b).or_else(|| unchanged(b, a).filter(|_| inst.op.info().is_commutative)) {
            inst.become_op(Op::Id, &[original]);
            changes += 1;
        }
    }
    changes
}

/// The `x` that `op value constant` is equal to, if it only clears low bits of `x` that are clear already.
fn unchanged_operand(op: Op, value: Var, constant: Var, facts: &Propagation, definitions: &Definitions) -> Option<Var> {
    let number = facts.fact(constant).int()?;
    let undone = |op: Op| {
        let [original, by] = definitions.made_by(op, value)?;
        (facts.fact(by).int() == Some(number)).then_some(original)
    };
    let (original, bits_cleared) = match op {
        Op::Mul if number.unsigned_abs().is_power_of_two() => (undone(Op::Div)?, number.trailing_zeros()),
        Op::Shl => (undone(Op::Shr).or_else(|| undone(Op::LShr))?, number as u32 % i64::BITS),
        Op::BitAnd => (value, i64::BITS - number.leading_ones()),
        _ => return None,
    };
    (facts.fact(original).trailing_zeros() >= bits_cleared).then_some(original)
}
