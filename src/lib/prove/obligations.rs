//! Keeping account of what can fail.
//!
//! `div a b` needs `b` not to be zero, and `add x y` needs two integers. All failures end a run alike, so the two
//! sides may make their checks in any order. But by the time that anything can be seen, each must have made those that
//! the other has. A check that both have made is a fact from then on: had it been false, both would have stopped.
//!
//! A run of BEFORE that reads an undefined variable or breaks the type rules is excused. So BEFORE's checks of those
//! kinds are facts at once.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::facts::Facts;
use super::terms::{Head, Term, Terms, Value};
use super::{Side, Site};

/// What it means for a check to come out false.
#[derive(Clone, Copy, PartialEq)]
pub enum Failure {
    /// An undefined variable or a wrong type, which a pass need not preserve.
    Misuse,
    /// Any other, such as a division by zero.
    Error,
}

#[derive(Clone, Copy)]
pub struct Check {
    pub condition: Value,
    pub site: Site,
}

#[derive(Clone, Default)]
pub struct Obligations {
    pub facts: Facts,
    /// For each side, the checks that only it has made.
    unshared: [IndexMap<Term, Check, FxBuildHasher>; 2],
}

impl Obligations {
    pub fn new(facts: Facts) -> Self {
        Self { facts, ..Self::default() }
    }

    /// Notes that `side` makes a check, and says whether it may pass.
    pub fn require(&mut self, terms: &mut Terms, side: Side, check: Check, failure: Failure) -> bool {
        let condition = check.condition.term;
        if let Some(truth) = self.facts.decide(terms, condition) {
            return truth;
        }
        if self.unshared[side.other() as usize].swap_remove(&condition).is_some() {
            self.facts.assume(terms, check.condition);
        } else if side == Side::After || failure == Failure::Error {
            self.unshared[side as usize].entry(condition).or_insert(check);
        } else if !self.has_unshared(Side::Before) || matches!(terms.parts(condition).0, Head::Has(_)) {
            // If BEFORE may have failed already, then it may never get here, and nothing is excused. A false fact
            // about a sort can only hide or invent a misuse by AFTER, but any other could steer a branch.
            self.facts.assume(terms, check.condition);
        }
        true
    }

    pub fn has_unshared(&self, side: Side) -> bool {
        !self.unshared[side as usize].is_empty()
    }

    /// A check of `side` that may fail though all those of the other side pass.
    pub fn unmatched(&self, terms: &mut Terms, side: Side) -> Option<Check> {
        if !self.has_unshared(side) {
            return None;
        }
        let mut facts = self.facts.clone();
        terms.work += facts.given.len() as u64;
        self.unshared[side.other() as usize].values().for_each(|check| facts.assume(terms, check.condition));
        let mut checks = self.unshared[side as usize].values().copied();
        checks.find(|check| facts.decide(terms, check.condition.term) != Some(true))
    }

    /// Goes on with just those runs in which every check so far has passed.
    pub fn assume_all(&mut self, terms: &mut Terms) {
        for check in std::mem::take(&mut self.unshared).iter().flat_map(IndexMap::values) {
            self.facts.assume(terms, check.condition);
        }
    }
}
