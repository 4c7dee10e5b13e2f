//! Values that know their type, and the kinds that run-time type checks tell apart.

use std::fmt;

use super::heap::Pointer;
use super::tag::Tag;
use crate::ir::Constant;
use crate::syntax::Type;

/// A value with its tag.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TaggedValue {
    /// An `int`, `bool`, `float` or `char`.
    Plain(Constant),
    /// A pointer of any type.
    Pointer(Pointer),
    /// The result of `undef`, which may only be copied.
    Undef,
}

/// A type without its pointee. Like `brili`, a run checks no more than this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub(super) enum Kind {
    Int,
    Bool,
    Float,
    Char,
    Pointer,
    Any,
}

impl Kind {
    /// `None` for a home-made type, which no value has.
    pub fn of(ty: &Type) -> Option<Self> {
        match ty {
            Type::Int => Some(Self::Int),
            Type::Bool => Some(Self::Bool),
            Type::Float => Some(Self::Float),
            Type::Char => Some(Self::Char),
            Type::Ptr(_) => Some(Self::Pointer),
            Type::Any => Some(Self::Any),
            Type::Custom(_) => None,
        }
    }

    /// Whether a value of this kind needs its head as well as its payload.
    #[inline]
    pub fn is_pair(self) -> bool {
        matches!(self, Self::Pointer | Self::Any)
    }

    pub fn admits(self, value: TaggedValue) -> bool {
        self == Self::Any || self == value.kind()
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Int => "an int",
            Self::Bool => "a bool",
            Self::Float => "a float",
            Self::Char => "a char",
            Self::Pointer => "a pointer",
            Self::Any => "any value",
        })
    }
}

impl TaggedValue {
    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Plain(Constant::Int(_)) => Kind::Int,
            Self::Plain(Constant::Bool(_)) => Kind::Bool,
            Self::Plain(Constant::Float(_)) => Kind::Float,
            Self::Plain(Constant::Char(_)) => Kind::Char,
            Self::Pointer(_) => Kind::Pointer,
            Self::Undef => Kind::Any,
        }
    }

    /// The value as a head and a payload; see [`Tag`].
    pub(super) fn to_pair(self) -> [u64; 2] {
        match self {
            Self::Plain(constant) => [Tag::of_kind(self.kind()).head(), constant.to_bits()],
            Self::Pointer(pointer) => [pointer.handle, pointer.offset as u64],
            Self::Undef => [Tag::Undef.head(), 0],
        }
    }

    /// Undoes [`to_pair`](Self::to_pair).
    #[inline]
    pub(super) fn from_pair([head, payload]: [u64; 2]) -> Self {
        match Tag::of_head(head) {
            Tag::Int => Self::Plain(Constant::Int(payload as i64)),
            Tag::Bool => Self::Plain(Constant::Bool(payload != 0)),
            Tag::Float => Self::Plain(Constant::Float(f64::from_bits(payload))),
            Tag::Char => Self::Plain(Constant::Char(char::from_u32(payload as u32).unwrap_or_default())),
            Tag::Pointer => Self::Pointer(Pointer::from_words([head, payload])),
            Tag::Unassigned | Tag::Undef => Self::Undef,
        }
    }
}
