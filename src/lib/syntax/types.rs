//! Types, and their JSON form: a name such as `"int"`, or a one-key object such as `{"ptr": "int"}`.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value, json};

/// How many times one type may nest. The bound keeps every walk over a type shallow.
pub(super) const MAX_DEPTH: usize = 64;

pub(super) fn too_deep() -> String {
    format!("this type is nested more than {MAX_DEPTH} deep, which is the limit")
}

/// The type of a variable. `Display` gives the text format.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// A wrapping 64-bit integer.
    Int,
    /// `true` or `false`.
    Bool,
    /// An IEEE double.
    Float,
    /// A Unicode scalar value.
    Char,
    /// Any value; operations check it at run time.
    Any,
    /// A pointer into a region of the given type.
    Ptr(Box<Type>),
    /// A home-made type, as its JSON has it.
    Custom(Box<Value>),
}

impl Type {
    /// `ptr<self>`.
    pub fn pointer_to(self) -> Self {
        Self::Ptr(Box::new(self))
    }

    /// What this type points to, if it is a pointer.
    pub fn pointee(&self) -> Option<&Self> {
        match self {
            Self::Ptr(pointee) => Some(pointee),
            _ => None,
        }
    }

    /// What is left when every `ptr<…>` is peeled off.
    pub(crate) fn innermost(&self) -> &Self {
        self.pointee().map_or(self, Self::innermost)
    }

    /// Whether one value can have both types: `any` stands for every type, at any depth.
    pub(crate) fn is_compatible_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Any, _) | (_, Self::Any) => true,
            (Self::Ptr(left), Self::Ptr(right)) => left.is_compatible_with(right),
            _ => self == other,
        }
    }

    pub(super) fn named(name: &str) -> Self {
        match name {
            "int" => Self::Int,
            "bool" => Self::Bool,
            "float" => Self::Float,
            "char" => Self::Char,
            "any" => Self::Any,
            _ => Self::Custom(Box::new(name.into())),
        }
    }

    /// `name<parameter>`.
    pub(super) fn parameterized(name: &str, parameter: Self) -> Self {
        if name == "ptr" { parameter.pointer_to() } else { Self::Custom(Box::new(json!({ name: parameter }))) }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int => f.write_str("int"),
            Self::Bool => f.write_str("bool"),
            Self::Float => f.write_str("float"),
            Self::Char => f.write_str("char"),
            Self::Any => f.write_str("any"),
            Self::Ptr(pointee) => write!(f, "ptr<{pointee}>"),
            Self::Custom(json) => write_custom(json, f),
        }
    }
}

fn write_custom(json: &Value, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match json {
        Value::String(name) => write!(f, "{}", super::Spelled(name)),
        Value::Object(entries) if entries.len() == 1 => entries.iter().try_for_each(|(name, parameter)| {
            write!(f, "{}<", super::Spelled(name))?;
            write_custom(parameter, f)?;
            f.write_str(">")
        }),
        // The text format cannot hold it, but a reader should still see it.
        _ => write!(f, "{json}"),
    }
}

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Ptr(pointee) => serializer.collect_map([("ptr", pointee)]),
            Self::Custom(json) => json.serialize(serializer),
            _ => serializer.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        TypeReader { depth: 0 }.deserialize(deserializer)
    }
}

struct TypeReader {
    depth: usize,
}

impl<'de> DeserializeSeed<'de> for TypeReader {
    type Value = Type;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Type, D::Error> {
        if self.depth > MAX_DEPTH {
            return Err(de::Error::custom(too_deep()));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for TypeReader {
    type Value = Type;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a type, such as "int" or {"ptr": "int"}"#)
    }

    fn visit_str<E>(self, name: &str) -> Result<Type, E> {
        Ok(Type::named(name))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Type, A::Error> {
        let mut pointee = None;
        let mut others = Map::new();
        while let Some(key) = entries.next_key::<super::Name>()? {
            if key == "ptr" {
                pointee = Some(entries.next_value_seed(TypeReader { depth: self.depth + 1 })?);
            } else {
                others.insert(key.to_string(), entries.next_value()?);
            }
        }
        match pointee {
            Some(pointee) if others.is_empty() => Ok(pointee.pointer_to()),
            _ => {
                others.extend(pointee.map(|pointee| ("ptr".into(), json!(pointee))));
                Ok(Type::Custom(Box::new(others.into())))
            }
        }
    }
}
