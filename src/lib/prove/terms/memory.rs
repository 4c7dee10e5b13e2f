//! The normal form of pointers and loads.
//!
//! A pointer is a base and one offset from it. The memory is a term that lists what has been done to it, latest
//! outermost. A load looks back past every write that cannot have touched its cell:
//!
//! ```text
//! store p x;  q: ptr<int> = ptradd p one;  store q y;  v: int = load p;    # v is x
//! ```

use super::{Head, Term, Terms};
use crate::ir::Op;

/// How many writes one look back may pass.
const MAX_WRITES_PASSED: usize = 128;

impl Terms {
    pub fn base_and_offset(&self, pointer: Term) -> [Term; 2] {
        self.made_by(Op::PtrAdd, pointer).unwrap_or([pointer, Term::ZERO])
    }

    pub(super) fn advance(&mut self, pointer: Term, cells: Term) -> Term {
        let [base, offset] = self.base_and_offset(pointer);
        match self.combine(&[(offset, 1), (cells, 1)]) {
            Term::ZERO => base,
            offset => self.intern(Head::Op(Op::PtrAdd), &[base, offset]),
        }
    }

    pub(super) fn load(&mut self, memory: Term, pointer: Term) -> Term {
        let memory = self.last_to_matter(memory, pointer);
        self.just_stored(memory, pointer).unwrap_or_else(|| self.intern(Head::Op(Op::Load), &[memory, pointer]))
    }

    pub(super) fn readable(&mut self, memory: Term, pointer: Term) -> Term {
        let memory = self.last_to_matter(memory, pointer);
        match self.base_and_offset(pointer) {
            [Term::NULL | Term::DANGLING, _] => Term::FALSE,
            _ if self.just_stored(memory, pointer).is_some() => Term::TRUE,
            _ => self.intern(Head::Readable, &[memory, pointer]),
        }
    }

    fn just_stored(&self, memory: Term, pointer: Term) -> Option<Term> {
        self.made_by(Op::Store, memory).and_then(|[_, written, value]| (written == pointer).then_some(value))
    }

    /// The earliest memory in which a load through `pointer` is known to do what it does in `memory`.
    fn last_to_matter(&mut self, mut memory: Term, pointer: Term) -> Term {
        for _ in 0..MAX_WRITES_PASSED {
            self.work += 1;
            memory = match self.parts(memory) {
                // The new cells could not be read before, for not being there, and cannot now, for being empty.
                (Head::Op(Op::Alloc), &[earlier, _]) => earlier,
                (Head::Op(Op::Free), &[earlier, freed]) if self.in_other_regions(freed, pointer) => earlier,
                (Head::Splice, [earlier, _, regions @ ..])
                    if regions.iter().all(|&region| self.in_other_regions(region, pointer)) =>
                {
                    *earlier
                }
                (Head::Op(Op::Store), &[earlier, written, _]) => {
                    if !self.at_other_cells(written, pointer) {
                        break;
                    }
                    earlier
                }
                _ => break,
            };
        }
        memory
    }

    fn at_other_cells(&mut self, a: Term, b: Term) -> bool {
        let ([base, offset], [other_base, other_offset]) = (self.base_and_offset(a), self.base_and_offset(b));
        if base == other_base { self.equal(offset, other_offset) == Term::FALSE } else { self.in_other_regions(a, b) }
    }

    /// Two `alloc`s never give one region, a parameter is older than any `alloc` that the function runs, and a region
    /// has one type. Two regions from the same `alloc` are not told apart.
    fn in_other_regions(&self, a: Term, b: Term) -> bool {
        let [left, right] = [a, b].map(|pointer| self.sort(pointer));
        let have_other_types = left != right && left.is_exact() && right.is_exact();
        match [a, b].map(|pointer| self.parts(self.uncast(self.base_and_offset(pointer)[0])).0) {
            [Head::Region(site, _), Head::Region(other_site, _)] => site != other_site,
            [Head::Region(..), Head::Input(..)] | [Head::Input(..), Head::Region(..)] => true,
            _ => have_other_types,
        }
    }

    /// Each earlier memory that only stores separate from `memory`, with the bases that the next step wrote through.
    pub fn history(&self, memory: Term) -> impl Iterator<Item = (Term, Vec<Term>)> {
        let step_back = |(memory, _): &(Term, _)| match self.parts(*memory) {
            (Head::Op(Op::Store), &[earlier, written, _]) => Some((earlier, vec![self.base_and_offset(written)[0]])),
            (Head::Splice, [earlier, _, regions @ ..]) => Some((*earlier, regions.to_vec())),
            _ => None,
        };
        std::iter::successors(Some((memory, Vec::new())), step_back).take(MAX_WRITES_PASSED)
    }

    /// Whether `new` is `old` after stores to these regions and no others.
    pub(super) fn differs_only_in(&self, old: Term, new: Term, regions: &[Term]) -> bool {
        let is_listed = |base: &Term| regions.iter().any(|&region| self.base_and_offset(region)[0] == *base);
        self.history(new).take_while(|(_, written)| written.iter().all(is_listed)).any(|(memory, _)| memory == old)
    }
}
