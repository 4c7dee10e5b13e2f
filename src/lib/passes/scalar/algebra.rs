//! The algebraic rules of value numbering.
//!
//! Integers wrap, so the laws of addition and multiplication hold but those of order do not: `a - b < 0` is not
//! `a < b`. Floats keep few laws: `x + 0.0` is not `x` for `-0.0`, and `x * 0.0` is not zero for an infinity.
//! No rule replaces an instruction by more than it leaves dead, and none brings in an extension opcode.

use smallvec::{SmallVec, smallvec};

use crate::analysis::Definitions;
use crate::ir::{Constant, Inst, Op, Var, evaluate};

/// A simpler way to get an instruction's result.
pub(crate) enum Rewrite {
    Same(Var),
    Constant(Constant),
    Operation(Op, SmallVec<[Var; 2]>),
    /// An operation whose second operand is a new constant.
    WithInt(Op, Var, i64),
}

/// `a > b` is `b < a`.
pub(crate) fn mirrored(op: Op) -> Option<Op> {
    let pairs = [
        (Op::Gt, Op::Lt),
        (Op::Ge, Op::Le),
        (Op::FGt, Op::FLt),
        (Op::FGe, Op::FLe),
        (Op::CGt, Op::CLt),
        (Op::CGe, Op::CLe),
    ];
    pairs.into_iter().find(|&(greater, _)| greater == op).map(|(_, less)| less)
}

/// `a < b` is `not (a >= b)`. That is false of floats, where NaN fails both.
pub(crate) fn opposite(op: Op) -> Option<Op> {
    let pairs = [(Op::Lt, Op::Ge), (Op::Le, Op::Gt), (Op::CLt, Op::CGe), (Op::CLe, Op::CGt)];
    pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|&(a, _)| a == op).map(|(_, b)| b)
}

pub(crate) fn simplify(inst: &Inst, definitions: &Definitions) -> Option<Rewrite> {
    let rules = Rules { definitions, inst };
    let constants: Option<SmallVec<[Constant; 3]>> = inst.args.iter().map(|&var| definitions[var].constant).collect();
    if let Some(value) = constants.filter(|_| inst.op != Op::Id).and_then(|it| evaluate(inst.op, &it).ok()) {
        return value.is_portable().then_some(Rewrite::Constant(value));
    }
    match (inst.op, inst.args.as_slice()) {
        (op, &[a]) => rules.unary(op, a),
        (op, &[a, b]) => rules.binary(op, a, b).or_else(|| op.info().is_commutative.then(|| rules.binary(op, b, a))?),
        (Op::Select, &[condition, a, b]) => match definitions[condition].constant {
            Some(Constant::Bool(first)) => Some(Rewrite::Same(if first { a } else { b })),
            _ => (a == b).then_some(Rewrite::Same(a)),
        },
        _ => None,
    }
}

struct Rules<'a> {
    definitions: &'a Definitions,
    inst: &'a Inst,
}

impl Rules<'_> {
    fn unary(&self, op: Op, a: Var) -> Option<Rewrite> {
        let undoes = match op {
            Op::Id => return Some(Rewrite::Same(a)),
            Op::Not | Op::Neg => op,
            Op::CharToInt => Op::IntToChar,
            Op::IntToChar => Op::CharToInt,
            Op::BitsToFloat => Op::FloatToBits,
            _ => return None,
        };
        let made = &self.definitions[a];
        if let Some([original, _]) = self.made_by(undoes, a) {
            return Some(Rewrite::Same(original));
        }
        let opposite = opposite(made.op?).filter(|_| op == Op::Not && made.reads == 1)?;
        Some(Rewrite::Operation(opposite, self.made_by(made.op?, a)?.into()))
    }

    fn binary(&self, op: Op, a: Var, b: Var) -> Option<Rewrite> {
        self.with_itself(op, a)
            .filter(|_| a == b)
            .or_else(|| self.with_constant(op, a, b))
            .or_else(|| self.nested(op, a, b))
    }

    fn with_itself(&self, op: Op, a: Var) -> Option<Rewrite> {
        Some(match op {
            Op::Sub | Op::BitXor => Rewrite::Constant(Constant::Int(0)),
            Op::Eq | Op::Le | Op::Ge | Op::CEq | Op::CLe | Op::CGe => Rewrite::Constant(Constant::Bool(true)),
            Op::Lt | Op::Gt | Op::CLt | Op::CGt | Op::FLt | Op::FGt => Rewrite::Constant(Constant::Bool(false)),
            Op::And | Op::Or | Op::BitAnd | Op::BitOr | Op::SMin | Op::SMax | Op::FMin | Op::FMax => Rewrite::Same(a),
            _ => return None,
        })
    }

    fn with_constant(&self, op: Op, a: Var, b: Var) -> Option<Rewrite> {
        use Constant::{Bool, Float, Int};
        Some(match (op, self.definitions[b].constant?) {
            (Op::Add | Op::Sub | Op::PtrAdd | Op::BitOr | Op::BitXor | Op::Shl | Op::Shr | Op::LShr, Int(0))
            | (Op::Mul | Op::Div, Int(1))
            | (Op::BitAnd, Int(-1))
            | (Op::And, Bool(true))
            | (Op::Or, Bool(false))
            | (Op::FMul | Op::FDiv, Float(1.0)) => Rewrite::Same(a),
            (Op::FSub, Float(zero)) if zero.to_bits() == 0 => Rewrite::Same(a),
            (Op::Mul | Op::BitAnd, Int(0)) | (Op::BitOr, Int(-1)) | (Op::And, Bool(false)) | (Op::Or, Bool(true)) => {
                Rewrite::Same(b)
            }
            // These two cost the same, but may leave the constant unread.
            (Op::Mul, Int(2)) => Rewrite::Operation(Op::Add, smallvec![a, a]),
            (Op::FMul, Float(2.0)) => Rewrite::Operation(Op::FAdd, smallvec![a, a]),
            (Op::Eq, Int(0)) => Rewrite::Operation(Op::Eq, self.only_use_of(Op::Sub, a)?.into()),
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

    /// An operation that undoes the one that made an operand.
    fn nested(&self, op: Op, a: Var, b: Var) -> Option<Rewrite> {
        let made_by = |op, var| self.made_by(op, var);
        let other_than = |[x, y]: [Var; 2], known: Var| (y == known).then_some(x).or((x == known).then_some(y));
        let same = match op {
            // (x - b) + b
            Op::Add => made_by(Op::Sub, a).filter(|[_, y]| *y == b).map(|[x, _]| x),
            // (x + b) - b, and a - (a - y)
            Op::Sub => made_by(Op::Add, a)
                .and_then(|args| other_than(args, b))
                .or_else(|| made_by(Op::Sub, b).filter(|[x, _]| *x == a).map(|[_, y]| y)),
            Op::BitXor => other_than(made_by(Op::BitXor, a)?, b),
            _ => None,
        };
        same.map(Rewrite::Same)
    }

    fn made_by(&self, op: Op, var: Var) -> Option<[Var; 2]> {
        self.definitions.look_through(op, var, self.definitions[self.inst.dest?].block)
    }

    /// The arguments of the `op` that makes `var`, if it will be dead once this instruction stops reading it. Being
    /// in the same block, it runs just as often.
    fn only_use_of(&self, op: Op, var: Var) -> Option<[Var; 2]> {
        let (made, user) = (&self.definitions[var], &self.definitions[self.inst.dest?]);
        self.definitions.made_by(op, var).filter(|_| made.reads == 1 && made.block == user.block)
    }
}
