//! How LLVM text spells types, constants, names and strings.

use std::fmt::{self, Display, Write};

use crate::ir::Constant;
use crate::syntax::{Name, Type};

/// A Bril type as LLVM sees it. Pointers are opaque, so all of them are one type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Scalar {
    #[default]
    Int,
    Bool,
    Float,
    Char,
    Ptr,
}

impl Scalar {
    pub fn of(ty: &Type) -> Self {
        match ty {
            Type::Int => Self::Int,
            Type::Bool => Self::Bool,
            Type::Float => Self::Float,
            Type::Char => Self::Char,
            Type::Ptr(_) => Self::Ptr,
            Type::Any | Type::Custom(_) => unreachable!("`prepare` refuses the type {ty}"),
        }
    }

    /// Its size in memory, in bytes, which is also its alignment.
    pub fn width(self) -> u8 {
        match self {
            Self::Bool => 1,
            Self::Char => 4,
            Self::Int | Self::Float | Self::Ptr => 8,
        }
    }

    /// What the runtime's routines call it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Int => "int",
            Self::Bool => "bool",
            Self::Float => "float",
            Self::Char => "char",
            Self::Ptr => "ptr",
        }
    }

    /// What stands in where a variable may have no value. LLVM's own `undef` would make more than that undefined.
    pub fn zero(self) -> Spelling {
        Spelling::literal(match self {
            Self::Int | Self::Char => "0",
            Self::Bool => "false",
            Self::Float => "0.0",
            Self::Ptr => "null",
        })
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Int => "i64",
            Self::Bool => "i1",
            Self::Float => "double",
            Self::Char => "i32",
            Self::Ptr => "ptr",
        })
    }
}

/// The type that a function returns.
pub fn return_type(ty: Option<&Type>) -> impl Display {
    let scalar = ty.map(Scalar::of);
    fmt::from_fn(move |f| match scalar {
        Some(scalar) => scalar.fmt(f),
        None => f.write_str("void"),
    })
}

/// The text of an operand: a register, a label, a global or a constant.
#[derive(Clone, Debug, Default)]
pub struct Spelling(Name);

impl Spelling {
    pub fn literal(text: impl Into<Name>) -> Self {
        Self(text.into())
    }

    pub fn constant(constant: Constant) -> Self {
        Self::literal(match constant {
            Constant::Int(number) => number.to_string(),
            Constant::Bool(truth) => truth.to_string(),
            Constant::Char(character) => u32::from(character).to_string(),
            Constant::Float(number) => float(number),
        })
    }

    /// `%name` or `@name`, in quotes if it needs them.
    pub fn named(sigil: char, name: &str) -> Self {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_');
        let is_bare = name.bytes().all(is_plain) && !name.starts_with(|first: char| first.is_ascii_digit());
        Self::literal(if is_bare { format!("{sigil}{name}") } else { format!("{sigil}\"{}\"", Escaped(name)) })
    }

    /// A label as it is written where it is defined.
    pub fn without_sigil(&self) -> &str {
        &self.0[1..]
    }
}

impl Display for Spelling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The shortest decimal that reads back as the same double. LLVM demands a point in it, and has only hexadecimal for
/// what is not finite.
fn float(number: f64) -> String {
    let shortest = format!("{number:?}");
    match (number.is_finite(), shortest.contains('.')) {
        (true, true) => shortest,
        (true, false) => shortest.replace('e', ".0e"),
        (false, _) => format!("0x{:016X}", number.to_bits()),
    }
}

/// The nearest thing to `name` that LLVM accepts: it is not empty, holds no NUL, and stays well under the 1,024 bytes
/// at which LLVM cuts a name short. Two names may give the same result, so uniqueness is settled afterwards.
pub fn acceptable(name: &Name) -> Name {
    const LONGEST: usize = 512;
    match &name[..name.floor_char_boundary(LONGEST)] {
        "" => "_".into(),
        kept if kept.contains('\0') => kept.replace('\0', "_").into(),
        kept => kept.into(),
    }
}

/// Text as it stands between double quotes.
pub struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.bytes().try_for_each(|byte| match byte {
            b' '..=b'~' if !matches!(byte, b'"' | b'\\') => f.write_char(byte.into()),
            _ => write!(f, "\\{byte:02X}"),
        })
    }
}

/// The items, with commas between them.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_always_have_a_point() {
        assert_eq!([0.1, -0.0, 3.0, 1e300, 5e-324].map(float), ["0.1", "-0.0", "3.0", "1.0e300", "5.0e-324"]);
    }

    #[test]
    fn odd_names_are_quoted() {
        let spelled = ["x.1", "7", "a b", "\"\\\n", "é"].map(|name| Spelling::named('%', name).to_string());
        assert_eq!(spelled, ["%x.1", "%\"7\"", "%\"a b\"", r#"%"\22\5C\0A""#, r#"%"\C3\A9""#]);
    }
}
