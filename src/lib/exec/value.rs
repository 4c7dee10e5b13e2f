//! Values that know their type, and the kinds that run-time type checks tell apart.

use std::fmt;

use super::heap::Pointer;
use crate::ir::Constant;
use crate::syntax::Type;

/// A value with its tag.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// An `int`, `bool`, `float` or `char`.
    Plain(Constant),
    /// A pointer of any type.
    Pointer(Pointer),
    /// The result of `undef`, which may only be copied.
    Undef,
}

/// A type without its pointee. Like `brili`, a run checks no more than this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

    pub fn admits(self, value: Value) -> bool {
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

impl Value {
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

    /// The value without its tag. Only a pointer needs the second word.
    pub(super) fn to_words(self) -> [u64; 2] {
        match self {
            Self::Plain(constant) => [constant.to_bits(), 0],
            Self::Pointer(pointer) => [pointer.handle, pointer.offset as u64],
            Self::Undef => [0, 0],
        }
    }

    /// Undoes [`to_words`](Self::to_words).
    #[inline]
    pub(super) fn from_words(kind: Kind, [first, second]: [u64; 2]) -> Self {
        match kind {
            Kind::Int => Self::Plain(Constant::Int(first as i64)),
            Kind::Bool => Self::Plain(Constant::Bool(first != 0)),
            Kind::Float => Self::Plain(Constant::Float(f64::from_bits(first))),
            Kind::Char => Self::Plain(Constant::Char(char::from_u32(first as u32).unwrap_or_default())),
            Kind::Pointer => Self::Pointer(Pointer::from_words([first, second])),
            Kind::Any => Self::Undef,
        }
    }
}
