//! The normal form of integer arithmetic: a polynomial with coefficients modulo 2^64.
//!
//! Wrapping `add`, `sub` and `mul` obey all the laws of a ring, so `(a + 1) * (a - 1)` and `a * a - 1` expand to one
//! list of monomials. Whatever is not a sum or a product, such as a quotient or a load, is an *atom*. So is a
//! polynomial that has grown too long, which keeps every step cheap.

use smallvec::{SmallVec, smallvec};

use super::{Head, Operands, Term, Terms};
use crate::ir::{Constant, Op};

const MAX_MONOMIALS: usize = 16;
const MAX_DEGREE: usize = 8;

/// Monomials with their coefficients. The constant part is a multiple of [`Term::ONE`].
pub type Polynomial = SmallVec<[(Term, i64); 4]>;

impl Terms {
    pub fn polynomial(&self, term: Term) -> Polynomial {
        match self.parts(term) {
            (Head::Constant(Constant::Int(0)), _) => smallvec![],
            (Head::Constant(Constant::Int(number)), _) => smallvec![(Term::ONE, number)],
            (Head::Sum, operands) if operands.len() <= 2 * MAX_MONOMIALS => self.monomials(operands).collect(),
            _ => smallvec![(term, 1)],
        }
    }

    /// The monomials and coefficients among the operands of a [`Head::Sum`].
    pub(super) fn monomials(&self, operands: &[Term]) -> impl Iterator<Item = (Term, i64)> {
        operands.chunks(2).map(|pair| (pair[0], self.as_int(pair[1]).expect("a coefficient is a constant")))
    }

    /// The sum of each term times its factor.
    pub fn combine(&mut self, parts: &[(Term, i64)]) -> Term {
        let mut sum = Polynomial::new();
        for &(term, factor) in parts {
            sum.extend(self.polynomial(term).into_iter().map(|(monomial, it)| (monomial, it.wrapping_mul(factor))));
        }
        self.work += sum.len() as u64;
        sum.sort_unstable();
        sum.dedup_by(|next, kept| {
            let is_alike = next.0 == kept.0;
            kept.1 = kept.1.wrapping_add(if is_alike { next.1 } else { 0 });
            is_alike
        });
        sum.retain(|(_, coefficient)| *coefficient != 0);
        match sum[..] {
            [] => Term::ZERO,
            [(Term::ONE, number)] => self.int(number),
            [(monomial, 1)] => monomial,
            _ => {
                let operands: Operands = sum.iter().flat_map(|&(monomial, it)| [monomial, self.int(it)]).collect();
                self.intern(Head::Sum, &operands)
            }
        }
    }

    pub fn subtract(&mut self, a: Term, b: Term) -> Term {
        self.combine(&[(a, 1), (b, -1)])
    }

    pub fn multiply(&mut self, a: Term, b: Term) -> Term {
        let (left, right) = (self.polynomial(a), self.polynomial(b));
        if left.len() * right.len() > MAX_MONOMIALS {
            return self.intern(Head::Op(Op::Mul), &[a.min(b), a.max(b)]);
        }
        let mut product = Polynomial::new();
        for &(x, x_times) in &left {
            for &(y, y_times) in &right {
                product.push((self.multiply_monomials(x, y), x_times.wrapping_mul(y_times)));
            }
        }
        self.combine(&product)
    }

    fn multiply_monomials(&mut self, a: Term, b: Term) -> Term {
        let mut atoms = Operands::new();
        for monomial in [a, b].into_iter().filter(|&monomial| monomial != Term::ONE) {
            match self.parts(monomial) {
                (Head::Product, factors) if factors.len() < MAX_DEGREE => atoms.extend_from_slice(factors),
                _ => atoms.push(monomial),
            }
        }
        atoms.sort_unstable();
        match atoms[..] {
            [] => Term::ONE,
            [atom] => atom,
            _ => self.intern(Head::Product, &atoms),
        }
    }

    /// `a == b` is `a - b == 0`, even when the difference wraps. Of that and `b - a`, always the same is chosen.
    pub(super) fn equal(&mut self, a: Term, b: Term) -> Term {
        let difference = self.subtract(a, b);
        if let Some(number) = self.as_int(difference) {
            return Term::truth(number == 0);
        }
        let negated = self.subtract(b, a);
        let coefficients = |term| self.polynomial(term).into_iter().rev().map(|(_, coefficient)| coefficient);
        let chosen = if coefficients(difference).ge(coefficients(negated)) { difference } else { negated };
        self.intern(Head::Op(Op::Eq), &[chosen, Term::ZERO])
    }
}
