//! The guesses that go beyond pairing values: which regions a loop leaves alone, which values keep in step with a
//! counter, what a missing value might as well be, and which facts survive.
//!
//! If `i` goes from 0 to 1 while `p` goes from 8 to 12, pairing gives two unrelated symbols, and the hunch is that `p`
//! is `8 + 4 * i`. A wrong hunch costs only time: the next arrival does not fit it, and a more general guess is made.

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::Facts;
use super::guess::{Guess, Pair, terms_of};
use super::state::{MAX_FACTS, may_stand_for};
use super::terms::{Head, Sort, Substitution, Term, Value};
use super::thread::Values;
use crate::ir::Op;

const MAX_REGIONS: usize = 8;

/// How many of the latest facts are restated, and how far into their recipes.
const MAX_RESTATED: usize = 12;
const MAX_DEPTH: usize = 4;

impl Guess<'_> {
    /// Something more telling than a symbol for two different terms.
    pub fn hunch(&mut self, values: [Term; 2], depth: usize) -> Option<Term> {
        let [[base, first], [other_base, second]] = values.map(|value| self.terms.base_and_offset(value));
        let guess = match values.map(|value| self.terms.sort(value)) {
            _ if !self.boldness.follows_recipes => return None,
            [Sort::MEMORY, _] => self.splice(values)?,
            [Sort::INT, Sort::INT] => self.in_step_with_counter(values)?,
            _ if base == other_base => {
                let offset = self.class([first, second], depth + 1);
                self.terms.operation(Op::PtrAdd, &[base, offset])
            }
            _ => return None,
        };
        self.fits(guess, values).then_some(guess)
    }

    /// Two memories that come from one by a few stores are that one, but for the regions stored to.
    fn splice(&mut self, memories: [Term; 2]) -> Option<Term> {
        let [first, second] = memories.map(|memory| self.terms.history(memory).collect::<Vec<_>>());
        self.terms.work += (first.len() + second.len()) as u64;
        let steps: FxHashMap<Term, usize> = first.iter().enumerate().map(|(step, (it, _))| (*it, step)).collect();
        let (back, common) = second.iter().map(|(it, _)| *it).enumerate().find(|(_, it)| steps.contains_key(it))?;
        let written = first[..=steps[&common]].iter().chain(&second[..=back]).flat_map(|(_, bases)| bases);
        let mut regions: Vec<Term> = written.copied().collect();
        regions.sort_unstable();
        regions.dedup();
        if regions.len() > MAX_REGIONS || regions.iter().any(|&region| region >= self.boldness.first_inner) {
            return None;
        }
        let operands = [vec![common, self.symbol(memories)], regions].concat();
        Some(self.terms.apply(Head::Splice, &operands))
    }

    /// Of the integers that have just gone up or down by a constant, the one with the least step gets a symbol first.
    pub fn choose_counter(&mut self, leaves: &[Pair]) {
        if !self.boldness.relates {
            return;
        }
        let steps = leaves.iter().map(|&pair| terms_of(pair)).filter_map(|values| {
            let is_int = values.map(|value| self.terms.sort(value)) == [Sort::INT; 2];
            let (_, step) = is_int.then(|| self.split_step(values)).flatten()?;
            Some((step.unsigned_abs(), values))
        });
        if let Some((_, values)) = steps.min_by_key(|(step, _)| *step) {
            let symbol = self.symbol(values);
            self.classes.insert(values, symbol);
            self.counter = Some((symbol, values));
        }
    }

    /// The second value as something plus a constant step. That is the first value, or a symbol of an earlier guess.
    fn split_step(&mut self, [first, second]: [Term; 2]) -> Option<(Term, i64)> {
        let monomials = self.terms.polynomial(second).into_iter().map(|(monomial, _)| monomial);
        let is_inner =
            |&it: &Term| it >= self.boldness.first_inner && matches!(self.terms.parts(it).0, Head::Symbol(..));
        let starts: Vec<Term> = [first].into_iter().chain(monomials.filter(is_inner)).collect();
        starts.into_iter().find_map(|start| {
            let step = self.terms.subtract(second, start);
            self.terms.as_int(step).filter(|&step| step != 0).map(|step| (start, step))
        })
    }

    /// If `i` went from 0 to 1 while `p` went from `b` to `b + n`, then perhaps `p` is `b + n*i`.
    fn in_step_with_counter(&mut self, [first, second]: [Term; 2]) -> Option<Term> {
        let (counter, values) = self.counter?;
        let (start, step) = self.split_step(values)?;
        if start != values[0] {
            let mut renaming = Substitution::default();
            let earlier = self.terms.combine(&[(counter, 1), (Term::ONE, step.wrapping_neg())]);
            renaming.bind(self.terms, start, earlier);
            return Some(renaming.apply(self.terms, second));
        }
        let change = self.terms.subtract(second, first);
        let divided = |(monomial, times): (Term, i64)| Some((monomial, times.checked_div(step)?));
        let rate: Vec<_> = self.terms.polynomial(change).into_iter().map(divided).collect::<Option<_>>()?;
        let (rate, progress) = (self.terms.combine(&rate), self.terms.subtract(counter, start));
        let moved = self.terms.multiply(rate, progress);
        Some(self.terms.combine(&[(first, 1), (moved, 1)]))
    }

    /// A variable of BEFORE that has no value on one way in may be taken to have had any there. The useful one is
    /// that of its twin in AFTER. `twins` are AFTER's variables, each with its guess and its name.
    pub fn fill_in<'n>(
        &mut self,
        pair: Pair,
        name: &str,
        twins: impl Iterator<Item = (Pair, Value, &'n str)>,
    ) -> Option<Value> {
        let is_missing = |term| matches!(term, Term::UNASSIGNED | Term::UNDEF);
        let values = terms_of(pair);
        let (present, absent) = match values.map(is_missing) {
            [false, true] => (0, 1),
            [true, false] => (1, 0),
            _ => return None,
        };
        let mut looked_at = 0;
        let candidates = twins.inspect(|_| looked_at += 1).filter(|(twin, ..)| {
            twin[present].term == values[present] && may_stand_for(self.terms, twin[absent].term, values[absent])
        });
        let best = candidates.max_by_key(|(twin, _, other_name)| {
            let stand_in = twin[absent].term;
            let is_placeholder = is_missing(stand_in)
                || matches!(stand_in, Term::NULL | Term::DANGLING)
                || self.terms.as_constant(stand_in).is_some_and(|constant| constant.to_bits() == 0);
            let stem = |name: &str| name.trim_end_matches(|it: char| it.is_ascii_digit() || "._".contains(it)).len();
            let in_common = name.bytes().zip(other_name.bytes()).take_while(|(a, b)| a == b).count();
            let is_namesake = in_common >= stem(name).max(stem(other_name));
            (is_namesake, is_placeholder, in_common, stand_in == values[absent])
        });
        self.terms.work += looked_at / 8;
        match best {
            Some((_, guess, _)) => Some(guess),
            None => may_stand_for(self.terms, values[present], values[absent]).then_some(pair[present]),
        }
    }

    /// The facts of either snapshot, as they stand or restated about the guess, that hold in both.
    pub fn facts(&mut self, given: [&[Value]; 2]) -> Vec<Value> {
        let mut candidates = given[0].to_vec();
        if self.boldness.relates {
            for (side, facts) in given.iter().enumerate() {
                let guesses = self.results.iter().map(|(pair, &guess)| (pair[side], guess)).collect();
                let latest = &facts[facts.len().saturating_sub(MAX_RESTATED)..];
                candidates.extend(latest.iter().map(|&fact| self.restate(fact, &guesses, 0)));
            }
        }
        let known = given.map(|facts| Facts::of(self.terms, facts));
        let mut seen = FxHashSet::from_iter([Term::TRUE]);
        candidates.retain(|fact| {
            let holds = |(substitution, known): (&mut Substitution, &Facts)| {
                let instance = substitution.apply(self.terms, fact.term);
                known.decide(self.terms, instance) == Some(true)
            };
            seen.insert(fact.term) && self.substitutions.iter_mut().zip(&known).all(holds)
        });
        candidates.split_off(candidates.len().saturating_sub(MAX_FACTS))
    }

    fn restate(&mut self, value: Value, guesses: &FxHashMap<Value, Value>, depth: usize) -> Value {
        match (guesses.get(&value), self.terms.recipe(value).cloned()) {
            (Some(&guess), _) => guess,
            (None, Some(recipe)) if depth < MAX_DEPTH => {
                let operands: Values = recipe.operands.iter().map(|&it| self.restate(it, guesses, depth + 1)).collect();
                self.terms.compute(recipe.head, &operands)
            }
            _ => value,
        }
    }
}
