//! The rules that bring a term to normal form. Each holds for all operands: a wrong one would be a wrong proof.
//!
//! Integers wrap, so they obey the laws of arithmetic but not those that mix it with order: `a < b` is not
//! `a - b < 0`. Floats obey hardly any: `x + 0.0` is not `x` for `-0.0`, and `not (a < b)` is not `a >= b` for NaN.
//!
//! What an operation gives when it fails does not matter here. The failure is a separate obligation.

use smallvec::SmallVec;

use super::{Head, Operands, Polynomial, Sort, Term, Terms};
use crate::ir::{Constant, Op, character, evaluate};

impl Terms {
    /// The normal form of `head` applied to terms that are in normal form.
    pub fn apply(&mut self, head: Head, operands: &[Term]) -> Term {
        let simpler = match (head, operands) {
            (Head::Op(op), _) => return self.operation(op, operands),
            (Head::Sum, _) => {
                let parts: Polynomial = self.monomials(operands).collect();
                Some(self.combine(&parts))
            }
            (Head::Product, _) => Some(operands.iter().fold(Term::ONE, |product, &it| self.multiply(product, it))),
            (Head::Has(wanted), &[operand]) => Some(self.has(wanted, operand)),
            (Head::Cast(wanted), &[operand]) => Some(self.cast(wanted, operand)),
            (Head::SameType, &[a, b]) => {
                let sorts = [a, b].map(|term| self.sort(term).checked());
                (a == b || !sorts.contains(&Sort::DEFINED)).then(|| Term::truth(sorts[0] == sorts[1]))
            }
            (Head::IsCharacter, &[number]) => match self.as_int(number) {
                Some(number) => Some(Term::truth(character(number).is_ok())),
                None => self.made_by::<1>(Op::CharToInt, number).map(|_| Term::TRUE),
            },
            (Head::Readable, &[memory, pointer]) => Some(self.readable(memory, pointer)),
            (Head::Region(..), [_, Term::ZERO]) => Some(Term::NULL),
            (Head::Splice, [old, new, regions @ ..]) => self.differs_only_in(*old, *new, regions).then_some(*new),
            _ => None,
        };
        simpler.unwrap_or_else(|| self.intern(head, operands))
    }

    pub fn operation(&mut self, op: Op, operands: &[Term]) -> Term {
        let constants: Option<SmallVec<[Constant; 3]>> = operands.iter().map(|&it| self.as_constant(it)).collect();
        if let Some(Ok(result)) = constants.map(|constants| evaluate(op, &constants)) {
            return self.constant(result);
        }
        let mut operands = Operands::from(operands);
        if op.info().is_commutative {
            operands.sort_unstable();
        }
        let simpler = match operands[..] {
            [a] => self.unary(op, a),
            [a, b] => self.binary(op, a, b).or_else(|| self.with_constant(op, a, b)),
            [condition, a, b] if op == Op::Select => self.select(condition, a, b),
            _ => None,
        };
        simpler.unwrap_or_else(|| self.intern(Head::Op(op), &operands))
    }

    pub fn not(&mut self, condition: Term) -> Term {
        self.operation(Op::Not, &[condition])
    }

    fn unary(&mut self, op: Op, a: Term) -> Option<Term> {
        let undone = match op {
            Op::Neg => return Some(self.combine(&[(a, -1)])),
            Op::Not => Op::Not,
            Op::CharToInt => Op::IntToChar,
            Op::IntToChar => Op::CharToInt,
            Op::BitsToFloat => Op::FloatToBits,
            _ => return None,
        };
        self.made_by(undone, a).map(|[original]| original)
    }

    fn binary(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        Some(match op {
            Op::Add => self.combine(&[(a, 1), (b, 1)]),
            Op::Sub => self.subtract(a, b),
            Op::Mul => self.multiply(a, b),

            // Every comparison of integers or characters is written with `eq`, `lt` and `not`.
            Op::Eq => self.equal(a, b),
            Op::Gt => self.operation(Op::Lt, &[b, a]),
            Op::Le => self.negated(Op::Lt, [b, a]),
            Op::Ge => self.negated(Op::Lt, [a, b]),
            Op::CEq => self.on_code_points(Op::Eq, [a, b]),
            Op::CLt => self.on_code_points(Op::Lt, [a, b]),
            Op::CLe => self.on_code_points(Op::Le, [a, b]),
            Op::CGt => self.on_code_points(Op::Gt, [a, b]),
            Op::CGe => self.on_code_points(Op::Ge, [a, b]),
            Op::FGt => self.operation(Op::FLt, &[b, a]),
            Op::FGe => self.operation(Op::FLe, &[b, a]),

            Op::Or => {
                let neither = [self.not(a), self.not(b)];
                self.negated(Op::And, neither)
            }
            Op::And if self.made_by(Op::Not, b) == Some([a]) => Term::FALSE,
            Op::And | Op::BitAnd | Op::BitOr | Op::SMin | Op::SMax | Op::FMin | Op::FMax if a == b => a,
            Op::Lt | Op::FLt if a == b => Term::FALSE,
            Op::BitXor if a == b => Term::ZERO,
            // An operand is older than its term, so only `b` can have been made from `a`.
            Op::BitXor => match self.made_by(Op::BitXor, b)? {
                [same, other] | [other, same] if same == a => other,
                _ => return None,
            },

            Op::PtrAdd => self.advance(a, b),
            Op::Load => self.load(a, b),
            Op::Alloc if b == Term::ZERO => a,
            Op::Free if b == Term::NULL => a,
            _ => return None,
        })
    }

    fn with_constant(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        use Constant::{Bool, Float, Int};
        let (a, b) = if op.info().is_commutative && self.as_constant(a).is_some() { (b, a) } else { (a, b) };
        Some(match (op, self.as_constant(b)?) {
            (Op::Div, Int(sign @ (1 | -1))) => self.combine(&[(a, sign)]),
            (Op::Shl, Int(amount)) => self.combine(&[(a, 1 << (amount & 63))]),
            (Op::Shr | Op::LShr | Op::BitOr | Op::BitXor, Int(0)) | (Op::BitAnd, Int(-1)) | (Op::And, Bool(true)) => a,
            (Op::BitAnd, Int(0)) | (Op::BitOr, Int(-1)) | (Op::And, Bool(false)) => b,
            (Op::FMul | Op::FDiv, Float(1.0)) => a,
            (Op::FSub, Float(zero)) if zero.to_bits() == 0 => a,
            (Op::FMul, Float(2.0)) => self.operation(Op::FAdd, &[a, a]),
            _ => return None,
        })
    }

    fn select(&mut self, condition: Term, a: Term, b: Term) -> Option<Term> {
        match condition {
            Term::FALSE => Some(b),
            _ if condition == Term::TRUE || a == b => Some(a),
            _ => self.made_by(Op::Not, condition).map(|[opposite]| self.operation(Op::Select, &[opposite, b, a])),
        }
    }

    fn negated(&mut self, op: Op, operands: [Term; 2]) -> Term {
        let opposite = self.operation(op, &operands);
        self.not(opposite)
    }

    fn on_code_points(&mut self, op: Op, characters: [Term; 2]) -> Term {
        let numbers = characters.map(|character| self.operation(Op::CharToInt, &[character]));
        self.operation(op, &numbers)
    }

    fn has(&mut self, wanted: Sort, operand: Term) -> Term {
        match self.sort(operand).within(wanted) {
            narrowed if narrowed == self.sort(operand) => Term::TRUE,
            Sort::EMPTY => Term::FALSE,
            narrowed => self.intern(Head::Has(narrowed), &[self.uncast(operand)]),
        }
    }

    fn cast(&mut self, wanted: Sort, operand: Term) -> Term {
        let narrowed = self.sort(operand).within(wanted);
        if narrowed == self.sort(operand) {
            operand
        } else {
            self.intern(Head::Cast(narrowed), &[self.uncast(operand)])
        }
    }

    /// The same value, without what has been found out about its sort.
    pub fn uncast(&self, term: Term) -> Term {
        if let (Head::Cast(_), &[operand]) = self.parts(term) { operand } else { term }
    }
}
