//! Terms: values written as formulas over unknowns, such as `2*n + 1` or "what `p` points to after this store".
//!
//! Every term is built by [`Terms::apply`], which first brings it to a *normal form* and then looks it up in a table.
//! So `a + b` and `b + a` are the very same number, and comparing two terms is comparing two integers. Equal terms
//! always mean equal values. Different terms may still mean equal values; that only costs a proof.

mod memory;
mod polynomial;
mod rules;
mod show;
mod sort;
mod substitution;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use polynomial::Polynomial;
pub use sort::Sort;
pub use substitution::Substitution;

use crate::ir::{Constant, Op};

/// A term's number. Its operands have lower ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

/// What a term does with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Constant(Constant),
    /// What a variable holds before anything is assigned to it.
    Unassigned,
    Undef,
    Null,
    /// A pointer to a region that was freed as soon as it was allocated.
    Dangling,
    /// A parameter of the function being proved, or the memory on entry to it.
    Input(u32, Sort),
    /// An unknown that stands for something that varies between arrivals at one place.
    Symbol(u32, Sort),

    /// An operation of Bril. `load`, `store`, `alloc` and `free` take the memory first, and all but `load` give the
    /// memory afterwards.
    Op(Op),
    /// Monomials, each followed by its coefficient.
    Sum,
    Product,

    /// The pointer that the `alloc` with this number gives, from the memory before it and the size.
    Region(u32, Sort),
    /// The memory after the call or unknown operation with this number, from the memory before it and the arguments.
    Called(u32),
    /// The result of the call that left the given memory.
    Returned(Sort),
    /// The first memory, except that the regions of the pointers that follow hold what they do in the second.
    Splice,

    /// Whether the operand is in the sort.
    Has(Sort),
    /// The operand itself, once it has been found to be in the sort.
    Cast(Sort),
    /// Whether two operands pass for the same type, as `select` demands.
    SameType,
    /// Whether an integer is the code point of a character.
    IsCharacter,
    /// Whether the call that would leave the given memory returns.
    Returns,
    /// Whether a load succeeds, given the memory and the pointer.
    Readable,
}

type Operands = SmallVec<[Term; 4]>;

/// A term, and a note of how the program computed it.
///
/// The normal form forgets that `0` was `i * n`, which is just what is needed to guess that it still is on the next
/// trip round a loop. Recipes serve only for guessing: no proof rests on one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub term: Term,
    recipe: Option<u32>,
}

impl From<Term> for Value {
    fn from(term: Term) -> Self {
        Self { term, recipe: None }
    }
}

#[derive(Clone)]
pub struct Recipe {
    pub head: Head,
    /// The number of a `store` or `free`. Two at different places seldom have anything in common.
    pub site: Option<u32>,
    pub operands: SmallVec<[Value; 2]>,
}

/// Every term of one attempt at a proof.
pub struct Terms {
    table: IndexMap<(Head, Operands), Sort, FxBuildHasher>,
    recipes: Vec<Recipe>,
    /// How much has been done so far. One unit is about one look into a table.
    pub work: u64,
}

/// What is kept is charged more than what is only looked at, so that the bound on work also bounds memory.
const WORK_TO_KEEP: u64 = 8;

impl Term {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);
    pub const ZERO: Self = Self(2);
    pub const ONE: Self = Self(3);
    pub const UNASSIGNED: Self = Self(4);
    pub const UNDEF: Self = Self(5);
    pub const NULL: Self = Self(6);
    pub const DANGLING: Self = Self(7);

    pub fn truth(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }
}

impl Terms {
    pub fn new() -> Self {
        let mut terms = Self { table: IndexMap::default(), recipes: Vec::new(), work: 0 };
        let constants = [Constant::Bool(false), Constant::Bool(true), Constant::Int(0), Constant::Int(1)];
        let others = [Head::Unassigned, Head::Undef, Head::Null, Head::Dangling];
        for head in constants.map(Head::Constant).into_iter().chain(others) {
            terms.intern(head, &[]);
        }
        terms
    }

    /// The term exactly as given. Only the rules may call this, since it must be in normal form already.
    fn intern(&mut self, head: Head, operands: &[Term]) -> Term {
        let (sort, count) = (self.sort_of(head, operands), self.table.len());
        let (index, _) = self.table.insert_full((head, operands.into()), sort);
        self.work += if index == count { WORK_TO_KEEP } else { 1 };
        Term(index as u32)
    }

    fn sort_of(&self, head: Head, operands: &[Term]) -> Sort {
        match head {
            Head::Constant(constant) => Sort::of(&constant.ty()),
            Head::Unassigned => Sort::UNASSIGNED,
            Head::Undef => Sort::UNDEF,
            Head::Null | Head::Dangling => Sort::NULL,
            Head::Input(_, sort) | Head::Symbol(_, sort) | Head::Region(_, sort) => sort,
            Head::Returned(sort) | Head::Cast(sort) => sort,
            Head::Sum | Head::Product => Sort::INT,
            Head::Has(_) | Head::SameType | Head::IsCharacter | Head::Readable | Head::Returns => Sort::BOOL,
            Head::Called(_) | Head::Splice | Head::Op(Op::Store | Op::Alloc | Op::Free) => Sort::MEMORY,
            Head::Op(Op::Load) => self.sort(operands[1]).pointee(),
            Head::Op(Op::PtrAdd) => self.sort(operands[0]),
            Head::Op(Op::Select) => self.sort(operands[1]).union(self.sort(operands[2])),
            Head::Op(op) => op.info().result.and_then(|it| it.resolve(None)).map_or(Sort::DEFINED, |ty| Sort::of(&ty)),
        }
    }

    pub fn constant(&mut self, constant: Constant) -> Term {
        self.intern(Head::Constant(constant), &[])
    }

    pub fn int(&mut self, number: i64) -> Term {
        self.constant(Constant::Int(number))
    }

    /// An unknown that no term has mentioned yet.
    pub fn symbol(&mut self, sort: Sort) -> Term {
        self.intern(Head::Symbol(self.next().0, sort), &[])
    }

    /// The number that the next new term will have.
    pub fn next(&self) -> Term {
        Term(self.table.len() as u32)
    }

    /// Applies `head` to the values' terms, and notes the recipe.
    pub fn compute(&mut self, head: Head, operands: &[Value]) -> Value {
        self.compute_at(None, head, operands)
    }

    pub fn compute_at(&mut self, site: Option<u32>, head: Head, operands: &[Value]) -> Value {
        let term = self.apply(head, &operands.iter().map(|value| value.term).collect::<Operands>());
        self.work += WORK_TO_KEEP;
        self.recipes.push(Recipe { head, site, operands: operands.into() });
        Value { term, recipe: Some(self.recipes.len() as u32 - 1) }
    }

    pub fn recipe(&self, value: Value) -> Option<&Recipe> {
        value.recipe.map(|index| &self.recipes[index as usize])
    }

    /// The head and the operands.
    pub fn parts(&self, term: Term) -> (Head, &[Term]) {
        let ((head, operands), _) = self.table.get_index(term.0 as usize).expect("the term is of this table");
        (*head, operands)
    }

    pub fn sort(&self, term: Term) -> Sort {
        self.table[term.0 as usize]
    }

    pub fn as_constant(&self, term: Term) -> Option<Constant> {
        if let (Head::Constant(constant), _) = self.parts(term) { Some(constant) } else { None }
    }

    pub fn as_int(&self, term: Term) -> Option<i64> {
        if let Constant::Int(number) = self.as_constant(term)? { Some(number) } else { None }
    }

    /// The operands, if the term is `op` of that many.
    pub fn made_by<const N: usize>(&self, op: Op, term: Term) -> Option<[Term; N]> {
        let (head, operands) = self.parts(term);
        operands.try_into().ok().filter(|_| head == Head::Op(op))
    }
}

impl Value {
    /// The same recipe, for a term that was found some other way.
    pub fn with_term(self, term: Term) -> Self {
        Self { term, ..self }
    }
}
