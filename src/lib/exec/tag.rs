//! Any value as two words, for the fast engines and the heap: a *head* that says what it is, and a *payload*.
//!
//! | Value | Head | Payload |
//! |---|---|---|
//! | A pointer | The handle of its region | Its offset |
//! | An `int`, `bool`, `float` or `char` | The tag of that kind | Its bits |
//! | `undef`, or no value yet | A tag of its own | Anything |
//!
//! Most heads are known before the run, and then only the payload is kept.
//!
//! A tag is written as a stale handle to row 0 of the heap's table, which is the null region. No pointer has such a
//! handle, and yet looking one up does no harm, so compiled code may do that before it has checked for a pointer.

use std::ops::{BitAnd, BitOr, Sub};

use super::value::Kind;

/// What a variable holds at some moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    Unassigned,
    Undef,
    Int,
    Bool,
    Float,
    Char,
    Pointer,
}

impl Tag {
    const ALL: [Self; 7] =
        [Self::Unassigned, Self::Undef, Self::Int, Self::Bool, Self::Float, Self::Char, Self::Pointer];

    /// `undef` is the one value that has no kind but `any`.
    #[inline]
    pub const fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Int => Self::Int,
            Kind::Bool => Self::Bool,
            Kind::Float => Self::Float,
            Kind::Char => Self::Char,
            Kind::Pointer => Self::Pointer,
            Kind::Any => Self::Undef,
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Int => Kind::Int,
            Self::Bool => Kind::Bool,
            Self::Float => Kind::Float,
            Self::Char => Kind::Char,
            Self::Pointer => Kind::Pointer,
            Self::Unassigned | Self::Undef => Kind::Any,
        }
    }

    /// The head of every value with this tag, which is not [`Pointer`](Self::Pointer).
    #[inline]
    pub const fn head(self) -> u64 {
        (self as u64 + 1) << 32
    }

    /// With its halves swapped, a tag is a small number from 1 up. A handle is either 0 or huge.
    #[inline]
    pub fn of_head(head: u64) -> Self {
        Self::ALL[head.rotate_right(32).wrapping_sub(1).min(Self::Pointer as u64) as usize]
    }
}

/// A set of tags, one bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tags(pub u8);

impl Tags {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << Tag::ALL.len()) - 1);
    /// What `id`, `set` and `get` can read.
    pub const COPYABLE: Self = Self(Self::ALL.0 & !Self::only(Tag::Unassigned).0);
    /// What any other instruction can read.
    pub const USABLE: Self = Self(Self::COPYABLE.0 & !Self::only(Tag::Undef).0);

    #[inline]
    pub const fn only(tag: Tag) -> Self {
        Self(1 << tag as u8)
    }

    /// The tags of the usable values of a kind.
    #[inline]
    pub fn of_kind(kind: Kind) -> Self {
        if kind == Kind::Any { Self::USABLE } else { Self::only(Tag::of_kind(kind)) }
    }

    #[inline]
    pub fn contains(self, tag: Tag) -> bool {
        self & Self::only(tag) != Self::NONE
    }

    /// The tag, if there is exactly one.
    pub fn single(self) -> Option<Tag> {
        self.0.is_power_of_two().then(|| Tag::ALL[self.0.ilog2() as usize])
    }

    /// The head of every value with one of these tags, if they all have the same.
    pub fn common_head(self) -> Option<u64> {
        let tag = if self == Self::NONE { Tag::Unassigned } else { self.single()? };
        (tag != Tag::Pointer).then(|| tag.head())
    }
}

impl BitOr for Tags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Tags {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Tags {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
