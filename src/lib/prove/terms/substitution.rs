//! Putting terms in the place of symbols: with `i` as 0, `i*n + 1` becomes 1.

use rustc_hash::FxHashMap;

use super::{Head, Operands, Term, Terms};

#[derive(Default)]
pub struct Substitution {
    /// What each symbol becomes, and each other term that has been worked out.
    results: FxHashMap<Term, Term>,
    /// The oldest symbol that changes. No term that is older still can mention one.
    oldest: Option<Term>,
}

impl Substitution {
    /// Replaces `symbol` by `term`, unless it is no symbol, is bound already, or has a sort that does not hold the
    /// term. No term that mentions the symbol may have been put through [`apply`](Self::apply) yet.
    pub fn bind(&mut self, terms: &Terms, symbol: Term, term: Term) {
        let fits = matches!(terms.parts(symbol).0, Head::Symbol(_, sort) if sort.includes(terms.sort(term)));
        if fits && !self.results.contains_key(&symbol) {
            self.results.insert(symbol, term);
            if symbol != term {
                self.oldest = Some(self.oldest.map_or(symbol, |oldest| oldest.min(symbol)));
            }
        }
    }

    /// The normal form of `root` with its symbols replaced.
    pub fn apply(&mut self, terms: &mut Terms, root: Term) -> Term {
        terms.work += 1;
        if let Some(result) = self.known(root) {
            return result;
        }
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let (head, operands) = terms.parts(term);
            let waiting = pending.len();
            pending.extend(operands.iter().filter(|&&operand| self.known(operand).is_none()));
            if pending.len() == waiting {
                pending.pop();
                let replaced: Operands = operands.iter().filter_map(|&operand| self.known(operand)).collect();
                let result = if *replaced == *operands { term } else { terms.apply(head, &replaced) };
                self.results.entry(term).or_insert(result);
            }
            terms.work += 1;
        }
        self.results[&root]
    }

    fn known(&self, term: Term) -> Option<Term> {
        if self.oldest.is_none_or(|oldest| term < oldest) { Some(term) } else { self.results.get(&term).copied() }
    }
}
