//! What is known for certain of a value's type.
//!
//! Bril checks types as it runs, and an annotation may lie, so a *sort* is a set of values: "an int", "any pointer",
//! "a float, or nothing assigned yet". An operation wants its operand to be in one such set. If the operand's own
//! sort lies within it, the check cannot fail and the prover need not think about it.

use crate::syntax::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Base {
    /// No value at all. A pointer to it is one through which no load can succeed.
    Nothing,
    Int,
    Bool,
    Float,
    Char,
    Any,
    /// The whole heap, which the prover treats as one more value.
    Memory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sort {
    base: Base,
    /// How many `ptr<…>` surround the base.
    depth: u8,
    may_be_undef: bool,
    may_be_unassigned: bool,
}

impl Sort {
    pub const INT: Self = Self::plain(Base::Int);
    pub const BOOL: Self = Self::plain(Base::Bool);
    pub const MEMORY: Self = Self::plain(Base::Memory);
    pub const EMPTY: Self = Self::plain(Base::Nothing);
    /// Whatever may be printed or stored.
    pub const DEFINED: Self = Self::plain(Base::Any);
    /// Whatever may be copied.
    pub const ASSIGNED: Self = Self { may_be_undef: true, ..Self::DEFINED };
    pub const ANYTHING: Self = Self { may_be_unassigned: true, ..Self::ASSIGNED };
    pub const POINTER: Self = Self { depth: 1, ..Self::DEFINED };
    pub const NULL: Self = Self { depth: 1, ..Self::EMPTY };
    pub const UNDEF: Self = Self { may_be_undef: true, ..Self::EMPTY };
    pub const UNASSIGNED: Self = Self { may_be_unassigned: true, ..Self::EMPTY };

    const fn plain(base: Base) -> Self {
        Self { base, depth: 0, may_be_undef: false, may_be_unassigned: false }
    }

    /// The values that really have this type. A home-made type may hold anything.
    pub fn of(mut ty: &Type) -> Self {
        let mut depth = 0u8;
        while let Some(pointee) = ty.pointee() {
            (ty, depth) = (pointee, depth.saturating_add(1));
        }
        let base = match ty {
            Type::Int => Base::Int,
            Type::Bool => Base::Bool,
            Type::Float => Base::Float,
            Type::Char => Base::Char,
            Type::Any | Type::Ptr(_) | Type::Custom(_) => Base::Any,
        };
        Self { depth, ..Self::plain(base) }
    }

    /// As much of the sort as a run checks, which never looks at what a pointer points to.
    pub fn checked(self) -> Self {
        if self.depth > 0 { Self::POINTER } else { Self::plain(self.base) }
    }

    /// What a load through a pointer of this sort gives.
    pub fn pointee(self) -> Self {
        if self.depth > 0 { Self { depth: self.depth - 1, ..Self::plain(self.base) } } else { Self::DEFINED }
    }

    /// Whether all its values are of one type, known to the last `ptr<…>`.
    pub fn is_exact(self) -> bool {
        !matches!(self.base, Base::Any | Base::Nothing)
    }

    pub fn may_be_unassigned(self) -> bool {
        self.may_be_unassigned
    }

    /// A sort that holds the values of both.
    pub fn union(self, other: Self) -> Self {
        let (base, depth) = match [self, other].map(|sort| (sort.base, sort.depth)) {
            [left, right] if left == right => left,
            [(Base::Nothing, 0), ty] | [ty, (Base::Nothing, 0)] => ty,
            [(Base::Nothing, _), ty @ (_, 1..)] | [ty @ (_, 1..), (Base::Nothing, _)] => ty,
            [(_, 1..), (_, 1..)] => (Base::Any, 1),
            _ => (Base::Any, 0),
        };
        let may_be_undef = self.may_be_undef || other.may_be_undef;
        Self { base, depth, may_be_undef, may_be_unassigned: self.may_be_unassigned || other.may_be_unassigned }
    }

    pub fn includes(self, other: Self) -> bool {
        self.union(other) == self
    }

    /// What is left of this sort once a value has been found to be in `wanted`.
    pub fn within(self, wanted: Self) -> Self {
        let [own, other] = [self, wanted].map(|sort| Self { depth: sort.depth, ..Self::plain(sort.base) });
        let ty = if other.includes(own) {
            own
        } else if own.includes(other) || own.depth > 0 && other.depth > 0 {
            other
        } else {
            Self::EMPTY
        };
        let may_be_undef = self.may_be_undef && wanted.may_be_undef;
        Self { may_be_undef, may_be_unassigned: self.may_be_unassigned && wanted.may_be_unassigned, ..ty }
    }
}
