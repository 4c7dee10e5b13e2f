//! The rewrites that value numbering tries on each instruction. Not a pass.
//!
//! First come the laws of `ir/identities.rs`, which remove an operation and so always pay. The rules here trade one
//! instruction for another, as `(x + 1) + 2` becomes `x + 3`. That pays only if it leaves something unread, so they
//! look at how often an operand is read. None brings in an extension opcode.

use crate::analysis::Definitions;
use crate::ir::{self, Constant, Inst, Op, Simpler, Var};
use crate::syntax::Type;

/// A simpler way to get an instruction's result.
pub(crate) enum Rewrite {
    Same(Var),
    Constant(Constant),
    Operation(Op, [Var; 2]),
    /// An operation whose second operand is a new constant.
    WithInt(Op, Var, i64),
}

/// `a > b` is `b < a`.
pub(crate) fn mirrored(op: Op) -> Option<Op> {
    Some(match op {
        Op::Gt => Op::Lt,
        Op::Ge => Op::Le,
        Op::FGt => Op::FLt,
        Op::FGe => Op::FLe,
        Op::CGt => Op::CLt,
        Op::CGe => Op::CLe,
        _ => return None,
    })
}

/// `a < b` is `not (a >= b)`. That is false of floats, where NaN fails both.
pub(crate) fn opposite(op: Op) -> Option<Op> {
    let pairs = [(Op::Lt, Op::Ge), (Op::Le, Op::Gt), (Op::CLt, Op::CGe), (Op::CLe, Op::CGt)];
    pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|&(a, _)| a == op).map(|(_, b)| b)
}

/// Whether `const value` can stand under this annotation. No run checks that of an `add`, so it may be wrong, but that
/// of a `const` says whether the number is an `int` or a `float`.
pub(crate) fn suits(value: Constant, annotation: Option<&Type>) -> bool {
    annotation.is_none_or(|ty| *ty == value.ty() || *ty == Type::Any)
}

/// Whether a value that folding has found can be written so that every tool reads it back.
pub(crate) fn can_write(value: Constant, annotation: Option<&Type>) -> bool {
    value.is_portable() && suits(value, annotation)
}

pub(crate) fn simplify(inst: &Inst, definitions: &Definitions) -> Option<Rewrite> {
    let rules = Rules { definitions, user: inst.dest? };
    match ir::simplify(inst.op, &inst.args, |var| definitions[var].constant, |op, var| rules.made_by(op, var)) {
        Some(Simpler::Same(var)) => Some(Rewrite::Same(var)),
        Some(Simpler::Constant(value)) => can_write(value, inst.ty.as_ref()).then_some(Rewrite::Constant(value)),
        None => match (inst.op, &inst.args[..]) {
            (Op::Not, &[a]) => rules.negated_comparison(a),
            (op, &[a, b]) => rules
                .with_constant(op, a, b)
                .or_else(|| op.info().is_commutative.then(|| rules.with_constant(op, b, a))?),
            _ => None,
        },
    }
}

struct Rules<'a> {
    definitions: &'a Definitions,
    /// The result of the instruction that is being rewritten.
    user: Var,
}

impl Rules<'_> {
    fn negated_comparison(&self, comparison: Var) -> Option<Rewrite> {
        let made = &self.definitions[comparison];
        let opposite = opposite(made.op?).filter(|_| made.reads == 1)?;
        Some(Rewrite::Operation(opposite, self.made_by(made.op?, comparison)?))
    }

    fn with_constant(&self, op: Op, a: Var, b: Var) -> Option<Rewrite> {
        use Constant::{Float, Int};
        Some(match (op, self.definitions[b].constant?) {
            // These two cost the same, but may leave the constant unread.
            (Op::Mul, Int(2)) => Rewrite::Operation(Op::Add, [a, a]),
            (Op::FMul, Float(2.0)) => Rewrite::Operation(Op::FAdd, [a, a]),
            (Op::Eq, Int(0)) => Rewrite::Operation(Op::Eq, self.only_use_of(Op::Sub, a)?),
            (Op::Add | Op::Sub | Op::Mul | Op::PtrAdd, Int(outer)) => self.combine_constants(op, a, outer)?,
            _ => return None,
        })
    }

    /// `(x + 1) + 2` is `x + 3`.
    fn combine_constants(&self, op: Op, a: Var, outer: i64) -> Option<Rewrite> {
        let inner_op = self.definitions[a].op?;
        let [mut x, mut inner] = self.only_use_of(inner_op, a)?;
        if inner_op.info().is_commutative && self.definitions.int(x).is_some() {
            (x, inner) = (inner, x);
        }
        let inner = self.definitions.int(inner)?;
        let combined = match (inner_op, op) {
            (Op::Add, Op::Add) | (Op::Sub, Op::Sub) | (Op::PtrAdd, Op::PtrAdd) => outer.wrapping_add(inner),
            (Op::Add, Op::Sub) | (Op::Sub, Op::Add) => outer.wrapping_sub(inner),
            (Op::Mul, Op::Mul) => outer.wrapping_mul(inner),
            _ => return None,
        };
        if combined == 0 && op != Op::Mul {
            return Some(Rewrite::Same(x));
        }
        Constant::Int(combined).is_portable().then_some(Rewrite::WithInt(op, x, combined))
    }

    fn made_by(&self, op: Op, var: Var) -> Option<[Var; 2]> {
        self.definitions.look_through(op, var, self.definitions[self.user].block)
    }

    /// The arguments of the `op` that makes `var`, if it will be dead once this instruction stops reading it. Being
    /// in the same block, it runs just as often.
    fn only_use_of(&self, op: Op, var: Var) -> Option<[Var; 2]> {
        let (made, user) = (&self.definitions[var], &self.definitions[self.user]);
        self.definitions.made_by(op, var).filter(|_| made.reads == 1 && made.block == user.block)
    }
}
