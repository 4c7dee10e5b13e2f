//! Loads, stores and bit casts of values that are split.

use super::splitter::Splitter;
use crate::llvm::read::instruction::{BinaryOp, CastOp, Flags, Operand, Operation};
use crate::llvm::read::types::TypeId;

/// What the optimiser makes of a loop that stores one value in every element.
pub const FILL_PATTERN: &str = "experimental.memset.pattern";

pub fn displace(code: &mut Splitter, base: Operand, bytes: u64) -> Operand {
    let (flags, offset) = (Flags::NONE, bytes as i64);
    let address = Operation::GetElementPtr { source: TypeId::I8, flags, base, offset, scaled: Vec::new() };
    if bytes == 0 { base } else { code.emit(address, TypeId::PTR) }
}

/// The alignment of what lies at `offset` from an address with the given one.
fn align_at(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros()
}

/// The integer that a vector is in memory, if its lanes share bytes.
fn packed_form(code: &mut Splitter, ty: TypeId) -> Option<TypeId> {
    let bits = code.types().bits(ty).filter(|_| code.types().packs_bits(ty))?;
    if bits > 128 {
        code.refuse(ty, format!("keeping `{}` in memory", code.types().display(ty)));
    }
    (bits <= 128).then(|| TypeId::int(bits as u32))
}

pub fn load(code: &mut Splitter, pointer: Operand, ty: TypeId, align: u64, noundef: bool) -> Operand {
    if let Some(integer) = packed_form(code, ty) {
        let bits = code.emit(Operation::Load { pointer, align, noundef }, integer);
        return reinterpret(code, bits, ty);
    }
    code.build(ty, |code, _, offset, member| {
        let pointer = displace(code, pointer, offset);
        code.emit(Operation::Load { pointer, align: align_at(align, offset), noundef }, member)
    })
}

pub fn store(code: &mut Splitter, value: Operand, pointer: Operand, align: u64) -> Operand {
    let ty = code.type_of(value);
    if let Some(integer) = packed_form(code, ty) {
        let value = reinterpret(code, value, integer);
        return code.emit(Operation::Store { value, pointer, align }, TypeId::VOID);
    }
    let offsets: Vec<_> = code.types().members(ty).map(|(offset, _)| offset).collect();
    for (offset, value) in offsets.into_iter().zip(code.members(value)) {
        let pointer = displace(code, pointer, offset);
        code.emit(Operation::Store { value, pointer, align: align_at(align, offset) }, TypeId::VOID);
    }
    code.nothing()
}

pub fn fill_with_pattern(code: &mut Splitter, operands: &[Operand]) -> Option<Operand> {
    let &[start, value, count, _] = operands else { return None };
    if code.type_of(start) != TypeId::PTR || !code.type_of(count).is_int() {
        return None;
    }
    let size = code.types().size(code.type_of(value));
    let pattern = code.scratch(size);
    code.emit(Operation::Store { value, pointer: pattern, align: 16 }, TypeId::VOID);
    let count = code.resize(CastOp::ZExt, count, TypeId::I64);
    let sizes = [code.int(TypeId::I64, size.into()), code.binary_int(BinaryOp::Mul, count, size.into())];
    Some(code.call("memory.repeat", &[start, pattern, sizes[0], sizes[1]], TypeId::VOID))
}

/// A `bitcast`. Both types are rows of scalars, the first in the lowest bits, and each scalar of the result gathers
/// the bits of those that it overlaps.
pub fn reinterpret(code: &mut Splitter, value: Operand, ty: TypeId) -> Operand {
    let (scalars, mut end) = (code.scalars(value), 0);
    let place = |scalar| {
        end += width(code.type_of(scalar));
        (scalar, end - width(code.type_of(scalar)), end)
    };
    let pieces: Vec<_> = scalars.into_iter().map(place).collect();
    gather(code, &pieces, &mut 0, ty)
}

fn width(scalar: TypeId) -> u32 {
    scalar.scalar_bits().expect("only rows of scalars are cast")
}

/// A value of this type from the bits at `position`, which moves past them.
fn gather(code: &mut Splitter, pieces: &[(Operand, u32, u32)], position: &mut u32, ty: TypeId) -> Operand {
    if code.types().needs_splitting(ty) {
        return code.build(ty, |code, _, _, member| gather(code, pieces, position, member));
    }
    let (start, end, integer) = (*position, *position + width(ty), TypeId::int(width(ty)));
    *position = end;
    let mut gathered = None;
    for &(piece, first, last) in pieces.iter().filter(|&&(_, first, last)| first < end && start < last) {
        if (first, last) == (start, end) {
            return code.cast(CastOp::Bitcast, piece, ty);
        }
        let mut bits = code.cast(CastOp::Bitcast, piece, TypeId::int(last - first));
        if first < start {
            bits = code.binary_int(BinaryOp::LShr, bits, (start - first).into());
        }
        bits = code.resize(CastOp::ZExt, bits, integer);
        if first > start {
            bits = code.binary_int(BinaryOp::Shl, bits, (first - start).into());
        }
        gathered = Some(gathered.map_or(bits, |lower| code.binary(BinaryOp::Or, lower, bits)));
    }
    code.cast(CastOp::Bitcast, gathered.expect("both types have the same width"), ty)
}
