//! The conditions that are known to hold on a path: the branches that it took, and the checks that it passed.

use rustc_hash::FxHashMap;

use super::terms::{Head, Sort, Term, Terms, Value};
use crate::ir::Op;

/// How far into nested `and`s and `or`s to look.
const MAX_DEPTH: usize = 6;

#[derive(Clone, Default)]
pub struct Facts {
    /// The conditions as they were given, oldest first.
    pub given: Vec<Value>,
    /// What follows from them. No key is a `not`.
    truths: FxHashMap<Term, bool>,
    sorts: FxHashMap<Term, Sort>,
}

impl Facts {
    pub fn of(terms: &mut Terms, conditions: &[Value]) -> Self {
        let mut facts = Self::default();
        conditions.iter().for_each(|&condition| facts.assume(terms, condition));
        facts
    }

    pub fn assume(&mut self, terms: &mut Terms, condition: Value) {
        self.given.push(condition);
        let mut pending = vec![(condition.term, true), (self.simplify(terms, condition.term), true)];
        while let Some((term, truth)) = pending.pop() {
            terms.work += 1;
            match terms.parts(term) {
                (Head::Op(Op::Not), &[opposite]) => pending.push((opposite, !truth)),
                (Head::Constant(_), _) => {}
                _ if self.truths.insert(term, truth).is_some() || !truth => {}
                (Head::Op(Op::And), &[a, b]) => pending.extend([(a, true), (b, true)]),
                (Head::Op(Op::Lt), &[a, b]) => {
                    pending.extend([Op::Gt, Op::Eq].map(|op| (terms.operation(op, &[a, b]), false)));
                }
                (Head::Has(sort), &[operand]) => _ = self.sorts.insert(operand, self.sort(terms, operand).within(sort)),
                _ => {}
            }
        }
    }

    /// Whether the condition is known to be true or false.
    pub fn decide(&self, terms: &mut Terms, condition: Term) -> Option<bool> {
        match self.simplify(terms, condition) {
            Term::TRUE => Some(true),
            Term::FALSE => Some(false),
            _ => None,
        }
    }

    /// The condition without the parts that are known: if `a` holds, `a and b` is `b`.
    pub fn simplify(&self, terms: &mut Terms, condition: Term) -> Term {
        self.simplify_within(terms, condition, MAX_DEPTH)
    }

    fn simplify_within(&self, terms: &mut Terms, condition: Term, depth: usize) -> Term {
        terms.work += 1;
        if let Some(&truth) = self.truths.get(&condition) {
            return Term::truth(truth);
        }
        match terms.parts(condition) {
            (Head::Op(Op::Not), &[opposite]) => match self.simplify_within(terms, opposite, depth) {
                same if same == opposite => condition,
                simpler => terms.not(simpler),
            },
            (Head::Op(Op::And), &[a, b]) if depth > 0 => {
                let operands = [a, b].map(|operand| self.simplify_within(terms, operand, depth - 1));
                let simpler = terms.operation(Op::And, &operands);
                self.truths.get(&simpler).map_or(simpler, |&truth| Term::truth(truth))
            }
            (Head::Has(sort), &[operand]) if sort.includes(self.sort(terms, operand)) => Term::TRUE,
            _ => condition,
        }
    }

    fn sort(&self, terms: &Terms, term: Term) -> Sort {
        self.sorts.get(&term).copied().unwrap_or_else(|| terms.sort(term))
    }

    /// The same value, marked with all that is known of its sort, so that it has one spelling on this path.
    pub fn narrow(&self, terms: &mut Terms, value: Value) -> Value {
        match self.sorts.get(&terms.uncast(value.term)) {
            Some(&sort) if !sort.includes(terms.sort(value.term)) => terms.compute(Head::Cast(sort), &[value]),
            _ => value,
        }
    }

    /// Whether two values are known to be equal.
    pub fn are_equal(&self, terms: &mut Terms, a: Term, b: Term) -> bool {
        if terms.uncast(a) == terms.uncast(b) {
            return true;
        }
        match [a, b].map(|it| terms.sort(it)) {
            [Sort::BOOL, Sort::BOOL] => self.simplify(terms, a) == self.simplify(terms, b),
            [Sort::INT, Sort::INT] => {
                let equality = terms.operation(Op::Eq, &[a, b]);
                self.decide(terms, equality) == Some(true)
            }
            _ => false,
        }
    }
}
