//! Guessing an invariant: one snapshot that includes two others. `cuts.rs` says what those words mean.
//!
//! Look at the pair of values that each variable has in the two. If they are equal, keep the value. If both were
//! computed the same way, guess the operands and compute it again. Otherwise use a symbol, the same for the same pair:
//!
//! ```text
//!            first   second        guess
//! BEFORE i   0       1             I
//! AFTER  i.1 0       1             I
//! AFTER  t   0 * n   1 * n         I * n
//! ```
//!
//! No proof rests on this file or on `hunches`. [`Snapshot::includes`] checks every guess.

use rustc_hash::{FxHashMap, FxHashSet};

use super::state::Snapshot;
use super::terms::{Head, Recipe, Substitution, Term, Terms, Value};
use super::thread::Values;
use crate::ir::Op;

/// How far back into recipes to look.
const MAX_DEPTH: usize = 40;

pub type Pair = [Value; 2];

/// How hard to try. Bold guesses may never settle, so a cut point that keeps changing gets plainer ones.
#[derive(Clone, Copy)]
pub struct Boldness {
    pub follows_recipes: bool,
    pub trusts_recipes: bool,
    pub relates: bool,
    /// Terms from this one on were made inside the loop, if this is one.
    pub first_inner: Term,
}

pub struct Guess<'t> {
    pub terms: &'t mut Terms,
    pub boldness: Boldness,
    /// What turns the guess into the first snapshot, and into the second.
    pub substitutions: [Substitution; 2],
    /// The guess for each pair of different terms.
    pub classes: FxHashMap<[Term; 2], Term>,
    /// For a pair of different terms, two values with those terms and like recipes.
    pub witnesses: FxHashMap<[Term; 2], Pair>,
    /// The pairs whose witness is being looked into.
    open: FxHashSet<[Term; 2]>,
    /// What each pair of values with like recipes gives when it is computed again.
    recomputed: FxHashMap<Pair, Value>,
    pub results: FxHashMap<Pair, Value>,
    /// The first symbol for an integer that changes, with its two values.
    pub counter: Option<(Term, [Term; 2])>,
}

/// A snapshot that should include both, and the substitutions that should show it. `names` are those of the variables.
pub fn generalize(
    snapshots: [&Snapshot; 2],
    names: &[Vec<&str>; 2],
    boldness: Boldness,
    terms: &mut Terms,
) -> (Snapshot, [Substitution; 2]) {
    let mut guess = Guess {
        terms,
        boldness,
        substitutions: Default::default(),
        classes: FxHashMap::default(),
        witnesses: FxHashMap::default(),
        open: FxHashSet::default(),
        recomputed: FxHashMap::default(),
        results: FxHashMap::default(),
        counter: None,
    };
    let [before, after] = [0, 1].map(|side| pairs(snapshots.map(|it| &it.values[side])));
    let memories = snapshots.map(|it| it.memory);
    let leaves = guess.find_witnesses(before.iter().chain(&after).chain([&memories]).copied().collect());
    guess.choose_counter(&leaves);

    let memory = guess.value(memories, 0);
    let for_after: Vec<Value> = after.iter().map(|&pair| guess.value(pair, 0)).collect();
    let for_before = (before.iter().zip(&names[0]))
        .map(|(&pair, name)| {
            let twins = after.iter().zip(&for_after).zip(&names[1]).map(|((pair, value), name)| (*pair, *value, *name));
            guess.fill_in(pair, name, twins).unwrap_or_else(|| guess.value(pair, 0))
        })
        .collect();
    let facts = guess.facts(snapshots.map(|it| &it.facts[..]));
    let doubt = snapshots[0].doubt.clone().or_else(|| snapshots[1].doubt.clone());
    (Snapshot { values: [for_before, for_after], memory, facts, doubt }, guess.substitutions)
}

/// The substitution that would turn `general` into `specific`, if any would.
pub fn instantiate(general: &Snapshot, specific: &Snapshot, terms: &mut Terms) -> Substitution {
    let mut substitution = Substitution::default();
    // AFTER's values come first, since BEFORE's may be missing.
    general.values[1].iter().zip(&specific.values[1]).for_each(|(a, b)| substitution.bind(terms, a.term, b.term));
    let roots = [0, 1].into_iter().flat_map(|side| pairs([&general.values[side], &specific.values[side]]));
    for (pair, _) in walk(roots.chain([[general.memory, specific.memory]]).collect(), true, terms) {
        let [general, specific] = pair.map(|value| value.term);
        let (symbol, term) = match (terms.parts(general), terms.base_and_offset(specific)) {
            ((Head::Splice, &[_, new, ..]), _) => (new, specific),
            ((Head::Op(Op::PtrAdd), &[base, offset]), [same, other]) if base == same => (offset, other),
            _ => (general, specific),
        };
        substitution.bind(terms, symbol, term);
    }
    substitution
}

fn pairs([first, second]: [&Vec<Value>; 2]) -> Vec<Pair> {
    first.iter().zip(second).map(|(&first, &second)| [first, second]).collect()
}

/// The pairs, then the pairs of operands of those with like recipes, and so on; each with whether it has such.
fn walk(roots: Vec<Pair>, follows_recipes: bool, terms: &mut Terms) -> Vec<(Pair, bool)> {
    let (mut found, mut seen, mut level) = (Vec::new(), FxHashSet::default(), roots);
    for _ in 0..=MAX_DEPTH {
        terms.work += level.len() as u64;
        for pair in std::mem::take(&mut level).into_iter().filter(|&pair| pair[0] != pair[1] && seen.insert(pair)) {
            let recipes = like_recipes(terms, pair).filter(|_| follows_recipes);
            level.extend(recipes.iter().flat_map(|[a, b]| a.operands.iter().zip(&b.operands).map(|(&a, &b)| [a, b])));
            found.push((pair, recipes.is_some()));
        }
    }
    found
}

fn like_recipes(terms: &Terms, [first, second]: Pair) -> Option<[&Recipe; 2]> {
    let (first, second) = (terms.recipe(first)?, terms.recipe(second)?);
    ((first.head, first.site, first.operands.len()) == (second.head, second.site, second.operands.len()))
        .then_some([first, second])
}

impl Guess<'_> {
    /// Returns the pairs of different terms that have no witness.
    fn find_witnesses(&mut self, roots: Vec<Pair>) -> Vec<Pair> {
        let mut leaves = Vec::new();
        for (pair, has_recipes) in walk(roots, self.boldness.follows_recipes, self.terms) {
            if !has_recipes {
                leaves.push(pair);
            } else if self.witnesses.get(&terms_of(pair)).is_none_or(|&witness| self.is_load(witness)) {
                self.witnesses.insert(terms_of(pair), pair);
            }
        }
        leaves.retain(|&pair| pair[0].term != pair[1].term);
        leaves
    }

    /// What a load gave says more than that it was loaded: the other side may have it without loading it.
    fn is_load(&self, pair: Pair) -> bool {
        self.terms.recipe(pair[0]).is_some_and(|recipe| recipe.head == Head::Op(Op::Load))
    }

    fn value(&mut self, pair: Pair, depth: usize) -> Value {
        if pair[0] == pair[1] {
            return pair[0];
        }
        if let Some(&result) = self.results.get(&pair) {
            return result;
        }
        let (terms, recomputed) = (terms_of(pair), self.recompute(pair, depth));
        let may_be_chance = terms[0] == terms[1] || terms.iter().all(|&it| self.terms.as_constant(it).is_some());
        let is_trusted = self.boldness.trusts_recipes && may_be_chance && !self.is_load(pair);
        let result = match recomputed {
            Some(value) if is_trusted && self.fits(value.term, terms) => value,
            Some(value) => value.with_term(self.class(terms, depth)),
            None => self.class(terms, depth).into(),
        };
        *self.results.entry(pair).or_insert(result)
    }

    fn recompute(&mut self, pair: Pair, depth: usize) -> Option<Value> {
        if let Some(&value) = self.recomputed.get(&pair) {
            return Some(value);
        }
        let recipes = like_recipes(self.terms, pair).filter(|_| self.boldness.follows_recipes && depth < MAX_DEPTH)?;
        let [first, second] = recipes.map(Recipe::clone);
        let operands = first.operands.iter().zip(&second.operands).map(|(&a, &b)| self.value([a, b], depth + 1));
        let operands: Values = operands.collect();
        let value = self.terms.compute_at(first.site, first.head, &operands);
        Some(*self.recomputed.entry(pair).or_insert(value))
    }

    /// The one term for every variable that has this pair of values.
    pub fn class(&mut self, terms: [Term; 2], depth: usize) -> Term {
        if terms[0] == terms[1] {
            return terms[0];
        }
        if let Some(&term) = self.classes.get(&terms) {
            return term;
        }
        let witness = self.witnesses.get(&terms).copied().filter(|_| self.open.insert(terms));
        let recomputed = witness.and_then(|witness| self.recompute(witness, depth + 1));
        // A value may have been computed from itself, as `x` is from `(x + 1) - 1`, and so have its term by now.
        if let Some(&term) = self.classes.get(&terms) {
            return term;
        }
        let term = recomputed.map(|value| value.term).filter(|&term| self.fits(term, terms));
        let term = term.or_else(|| self.hunch(terms, depth)).unwrap_or_else(|| self.symbol(terms));
        self.classes.insert(terms, term);
        term
    }

    pub fn symbol(&mut self, values: [Term; 2]) -> Term {
        let symbol = self.terms.symbol(self.terms.sort(values[0]).union(self.terms.sort(values[1])));
        self.substitutions.iter_mut().zip(values).for_each(|(it, value)| it.bind(self.terms, symbol, value));
        symbol
    }

    pub fn fits(&mut self, guess: Term, values: [Term; 2]) -> bool {
        self.substitutions.iter_mut().zip(values).all(|(it, value)| it.apply(self.terms, guess) == value)
    }
}

pub fn terms_of(pair: Pair) -> [Term; 2] {
    pair.map(|value| value.term)
}
