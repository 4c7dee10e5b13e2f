//! Types, and how their values lie in memory.
//!
//! The layout is the one that x86-64 and AArch64 share: little-endian, with 64-bit pointers and
//! every scalar aligned to its size. Types are interned, so equal types have equal ids. A named
//! struct is the same type as its body.
//!
//! A vector, and an integer of more than 64 bits, count as made of members, as an array does: its
//! lanes, or its low 64 bits and the rest.

use std::fmt;

use cranelift_entity::{EntityRef, entity_impl};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// How deep types and constants may nest.
pub const MAX_NESTING: u32 = 64;

/// How many scalars a struct or array may hold when it is a value, rather than in memory.
pub const MAX_SCALARS_IN_VALUE: u64 = 256;

/// No type is larger, so sums of a few sizes cannot overflow.
const MAX_SIZE: u64 = 1 << 60;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeId(u32);
entity_impl!(TypeId, "type");

impl TypeId {
    pub const VOID: Self = Self(0);
    pub const I1: Self = Self(1);
    pub const I8: Self = Self(8);
    pub const I32: Self = Self(32);
    pub const I64: Self = Self(64);
    pub const I128: Self = Self(128);
    pub const FLOAT: Self = Self(129);
    pub const DOUBLE: Self = Self(130);
    pub const PTR: Self = Self(131);

    /// The integer type of 1 to 128 bits.
    pub fn int(bits: u32) -> Self {
        debug_assert!((1..=128).contains(&bits));
        Self(bits)
    }

    /// The width, if this is an integer type.
    pub fn int_bits(self) -> Option<u32> {
        (1..=128).contains(&self.0).then_some(self.0)
    }

    /// The width, if this is a floating-point or pointer type, or an integer of at most 64 bits.
    pub fn scalar_bits(self) -> Option<u32> {
        match self {
            Self::FLOAT => Some(32),
            Self::DOUBLE | Self::PTR => Some(64),
            _ => self.int_bits().filter(|&bits| bits <= 64),
        }
    }

    pub fn is_int(self) -> bool {
        self.int_bits().is_some()
    }

    /// Whether this is an integer of more than 64 bits.
    pub fn is_wide(self) -> bool {
        self.int_bits() > Some(64)
    }

    /// Whether this is `float` or `double`.
    pub fn is_floating(self) -> bool {
        self == Self::FLOAT || self == Self::DOUBLE
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// An integer of 1 to 128 bits.
    Int(u32),
    Float,
    Double,
    Ptr,
    Array {
        element: TypeId,
        length: u64,
    },
    /// It has at least one lane, and each is a number or a pointer.
    Vector {
        lane: TypeId,
        length: u64,
    },
    Struct {
        fields: Vec<TypeId>,
        packed: bool,
    },
    /// A type that is or holds a `long double`, an opaque struct or the like, with the message
    /// that refuses it. Only a declared function or an external global can have one.
    Unsupported(String),
}

#[derive(Clone, Debug, Default)]
struct Layout {
    size: u64,
    align: u64,
    field_offsets: Vec<u64>,
    scalar_count: u64,
    depth: u32,
    needs_splitting: bool,
    packs_bits: bool,
}

/// All the types of a module. Indexing by a [`TypeId`] gives its [`Type`].
#[derive(Clone, Debug)]
pub struct Types {
    layouts: IndexMap<Type, Layout, FxBuildHasher>,
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Self { layouts: IndexMap::default() };
        let integers = (1..=128).map(Type::Int);
        // In the order of the constants of `TypeId`.
        for ty in [Type::Void].into_iter().chain(integers).chain([Type::Float, Type::Double, Type::Ptr]) {
            types.intern(ty);
        }
        types
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        self.layouts.get_index(id.index()).expect("the id is of this module").0
    }
}

impl Types {
    /// The id of a type, unless it is nested too deeply or too large for an address space.
    pub fn intern(&mut self, ty: Type) -> Option<TypeId> {
        let index = match self.layouts.get_index_of(&ty) {
            Some(index) => index,
            None => {
                let layout = self.lay_out(&ty)?;
                if layout.depth > MAX_NESTING || layout.size > MAX_SIZE {
                    return None;
                }
                self.layouts.insert_full(ty, layout).0
            }
        };
        Some(TypeId::new(index))
    }

    /// The distance in bytes between neighbours in an array of this type, padding included.
    pub fn size(&self, ty: TypeId) -> u64 {
        self.layout(ty).size
    }

    /// How many bytes a `load` or `store` touches: 3 for `i24`, whose [`size`](Self::size) is 4.
    pub fn store_size(&self, ty: TypeId) -> u64 {
        ty.int_bits().map_or(self.size(ty), |bits| bits.div_ceil(8).into())
    }

    pub fn align(&self, ty: TypeId) -> u64 {
        self.layout(ty).align
    }

    /// The byte offset and type of one member.
    pub fn member(&self, ty: TypeId, index: u64) -> Option<(u64, TypeId)> {
        match &self[ty] {
            Type::Array { element, length } if index < *length => Some((index * self.size(*element), *element)),
            Type::Vector { lane, length } if index < *length => Some((index * self.store_size(*lane), *lane)),
            Type::Int(65..) if index == 0 => Some((0, TypeId::I64)),
            Type::Int(bits @ 65..) if index == 1 => Some((8, TypeId::int(bits - 64))),
            Type::Struct { fields, .. } => {
                let index = usize::try_from(index).ok()?;
                Some((*self.layout(ty).field_offsets.get(index)?, fields[index]))
            }
            _ => None,
        }
    }

    pub fn members(&self, ty: TypeId) -> impl Iterator<Item = (u64, TypeId)> {
        (0..).map_while(move |index| self.member(ty, index))
    }

    /// The type of a vector's lanes and their number. Any other type is its own lane.
    pub fn lanes(&self, ty: TypeId) -> (TypeId, Option<u64>) {
        match self[ty] {
            Type::Vector { lane, length } => (lane, Some(length)),
            _ => (ty, None),
        }
    }

    /// How many bits a number, a pointer or a vector has.
    pub fn bits(&self, ty: TypeId) -> Option<u64> {
        let (lane, length) = self.lanes(ty);
        Some(u64::from(lane.int_bits().or(lane.scalar_bits())?) * length.unwrap_or(1))
    }

    /// Whether it is or holds a vector or a wide integer. No value of a finished module has such a type.
    pub fn needs_splitting(&self, ty: TypeId) -> bool {
        self.layout(ty).needs_splitting
    }

    /// Whether it is or holds a vector such as `<8 x i1>`, whose lanes share bytes and so have no offsets.
    pub fn packs_bits(&self, ty: TypeId) -> bool {
        self.layout(ty).packs_bits
    }

    /// How many scalars a value of this type consists of.
    pub fn scalar_count(&self, ty: TypeId) -> u64 {
        self.layout(ty).scalar_count
    }

    /// The byte offset and type of each scalar in a value, in order. This is for the types of
    /// values, which hold at most [`MAX_SCALARS_IN_VALUE`].
    pub fn scalars(&self, ty: TypeId) -> Vec<(u64, TypeId)> {
        let mut scalars = Vec::new();
        let mut pending = vec![(0, ty)];
        while let Some((start, ty)) = pending.pop() {
            if ty.scalar_bits().is_some() {
                scalars.push((start, ty));
            } else if self.scalar_count(ty) > 0 {
                let first = pending.len();
                pending.extend(self.members(ty).map(|(offset, member)| (start + offset, member)));
                pending[first..].reverse();
            }
        }
        scalars
    }

    /// Follows the indices of an `extractvalue` or `insertvalue`: gives the position among
    /// [`scalars`](Self::scalars) at which the member starts, and its type.
    pub fn follow(&self, mut ty: TypeId, indices: &[u32]) -> Option<(u64, TypeId)> {
        let mut position = 0;
        for &index in indices {
            let is_aggregate = matches!(self[ty], Type::Struct { .. } | Type::Array { .. });
            let (_, member) = self.member(ty, index.into()).filter(|_| is_aggregate)?;
            position += match &self[ty] {
                Type::Struct { fields, .. } => {
                    fields[..index as usize].iter().map(|&field| self.scalar_count(field)).sum()
                }
                _ => u64::from(index) * self.scalar_count(member),
            };
            ty = member;
        }
        Some((position, ty))
    }

    /// The type as LLVM writes it, shortened if it is large.
    pub fn display(&self, ty: TypeId) -> impl fmt::Display {
        fmt::from_fn(move |out| self.write(out, ty, 0))
    }

    fn write(&self, out: &mut fmt::Formatter, ty: TypeId, depth: u32) -> fmt::Result {
        match &self[ty] {
            Type::Void => out.write_str("void"),
            Type::Int(bits) => write!(out, "i{bits}"),
            Type::Float => out.write_str("float"),
            Type::Double => out.write_str("double"),
            Type::Ptr => out.write_str("ptr"),
            Type::Vector { lane, length } => write!(out, "<{length} x {}>", self.display(*lane)),
            Type::Array { element, length } if depth < 3 => {
                write!(out, "[{length} x ")?;
                self.write(out, *element, depth + 1)?;
                out.write_str("]")
            }
            Type::Struct { fields, packed } if depth < 3 && fields.len() <= 8 => {
                out.write_str(if *packed { "<{" } else { "{" })?;
                for (index, &field) in fields.iter().enumerate() {
                    out.write_str(if index == 0 { " " } else { ", " })?;
                    self.write(out, field, depth + 1)?;
                }
                out.write_str(if *packed { " }>" } else { " }" })
            }
            Type::Struct { .. } => out.write_str("{ ... }"),
            Type::Array { .. } | Type::Unsupported(_) => out.write_str("..."),
        }
    }

    fn layout(&self, ty: TypeId) -> &Layout {
        &self.layouts[ty.index()]
    }

    fn lay_out(&self, ty: &Type) -> Option<Layout> {
        let scalar = |size| Layout { size, align: size, scalar_count: 1, ..Layout::default() };
        let empty = Layout { align: 1, ..Layout::default() };
        Some(match ty {
            Type::Void | Type::Unsupported(_) => empty,
            Type::Int(65..) => Layout { scalar_count: 2, depth: 1, needs_splitting: true, ..scalar(16) },
            Type::Int(bits) => scalar(bits.div_ceil(8).next_power_of_two().into()),
            Type::Float => scalar(4),
            Type::Double | Type::Ptr => scalar(8),
            Type::Array { element, length } => {
                let element = self.layout(*element);
                Layout {
                    size: element.size.checked_mul(*length)?,
                    align: element.align,
                    field_offsets: Vec::new(),
                    scalar_count: element.scalar_count.checked_mul(*length)?,
                    depth: element.depth + 1,
                    needs_splitting: element.needs_splitting && *length > 0,
                    packs_bits: element.packs_bits,
                }
            }
            Type::Vector { lane, length } => {
                let bits = self.bits(*lane)?;
                Layout {
                    scalar_count: self.scalar_count(*lane).checked_mul(*length)?,
                    depth: self.layout(*lane).depth + 1,
                    needs_splitting: true,
                    packs_bits: bits % 8 != 0,
                    ..scalar(bits.checked_mul(*length)?.div_ceil(8).next_power_of_two())
                }
            }
            Type::Struct { fields, packed } => {
                let mut layout = empty;
                for &field in fields {
                    let field = self.layout(field);
                    let align = if *packed { 1 } else { field.align };
                    let offset = layout.size.checked_next_multiple_of(align)?;
                    layout.field_offsets.push(offset);
                    layout.size = offset.checked_add(field.size)?;
                    layout.align = layout.align.max(align);
                    layout.needs_splitting |= field.needs_splitting;
                    layout.packs_bits |= field.packs_bits;
                    layout.scalar_count += field.scalar_count;
                    layout.depth = layout.depth.max(field.depth + 1);
                }
                layout.size = layout.size.checked_next_multiple_of(layout.align)?;
                layout
            }
        })
    }
}
