//! Loads, stores and the stack in flat memory.
//!
//! In general an access finds its cell by shifting the address, and its bytes by shifting the cell. Both get cheaper
//! when the address is a whole number of cells from one that is known to start a cell, as fields and elements mostly
//! are. So each address is also remembered as a [`Place`], and only the form that an access reads survives.

use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::Builder;
use super::c::layout::state;
use super::integers::mask;
use super::{Vars, control, floats, integers};
use crate::ir::{Block, ENTRY, Op, Var};
use crate::llvm::read::instruction::Predicate;
use crate::llvm::read::types::TypeId;

/// The stack pointer is always a multiple of this.
pub const STACK_ALIGN: u64 = 16;

/// A size that is more than any memory, and still far from overflowing.
const TOO_LARGE: u64 = 1 << 48;

/// A `memset` or `memcpy` of more loads or stores than this is left to the library.
const MOST_PIECES: i64 = 16;

/// What one function knows of flat memory.
#[derive(Default)]
pub struct Memory {
    /// The `ptr<int>` that addresses count from.
    pub cells: Var,
    /// The variable that holds the first free address of the stack.
    pub stack: Var,
    places: FxHashMap<Var, Place>,
    /// The addresses that are known to start a cell in a scope. What holds in the entry holds everywhere.
    aligned: FxHashSet<(Block, Var)>,
    /// Those of them that we made ourselves, and need not take on trust.
    always_aligned: EntitySet<Var>,
}

impl Memory {
    pub fn new(cells: Var, stack: Var) -> Self {
        Self { cells, stack, ..Self::default() }
    }
}

/// The address `base + 8 * cells + offset`.
#[derive(Clone, Copy)]
struct Place {
    base: Option<Var>,
    cells: Option<Var>,
    offset: i64,
}

/// The locals of one function that have a fixed size.
#[derive(Default)]
pub struct Frame {
    size: u64,
}

impl Frame {
    /// The offset of a new local, which starts a cell.
    pub fn place(&mut self, size: u64, align: u64) -> u64 {
        let offset = self.size.next_multiple_of(align.max(8));
        self.size = offset.saturating_add(size.max(1)).min(TOO_LARGE);
        offset
    }
}

fn place_of(code: &Builder, address: Var) -> Place {
    match code.as_int(address) {
        Some(offset) => Place { base: None, cells: None, offset },
        None => {
            code.memory.places.get(&address).copied().unwrap_or(Place { base: Some(address), cells: None, offset: 0 })
        }
    }
}

pub fn note_aligned(code: &mut Builder, address: Var) {
    code.memory.aligned.insert((ENTRY, address));
    code.memory.always_aligned.insert(address);
}

/// `address + bytes`.
pub fn displace(code: &mut Builder, address: Var, bytes: i64) -> Var {
    let place = place_of(code, address);
    let moved = code.op_int(Op::Add, address, bytes);
    if moved != address {
        code.memory.places.insert(moved, Place { offset: place.offset.wrapping_add(bytes), ..place });
    }
    moved
}

/// `address + index * stride`.
pub fn index(code: &mut Builder, address: Var, index: Var, stride: i64) -> Var {
    if let Some(index) = code.as_int(index) {
        return displace(code, address, index.wrapping_mul(stride));
    }
    let size = code.int(stride);
    let bytes = code.shared_op(Op::Mul, index, size);
    let moved = code.op(Op::Add, &[address, bytes]);
    if stride % 8 == 0 && moved != bytes {
        let (place, size) = (place_of(code, address), code.int(stride / 8));
        let further = code.shared_op(Op::Mul, index, size);
        let cells = place.cells.map_or(further, |cells| code.op(Op::Add, &[cells, further]));
        code.memory.places.insert(moved, Place { cells: Some(cells), ..place });
    }
    moved
}

/// The cell that holds all `size` bytes at an address, and the bit at which they start. `None` if they may not
/// lie in one cell.
fn locate(code: &mut Builder, address: Var, size: u64, align: u64) -> Option<(Var, Var)> {
    let Place { base, cells, offset } = place_of(code, address);
    let three = code.int(3);
    if let Some(base) = base.filter(|_| align >= 8 && offset % 8 == 0) {
        code.memory.aligned.insert((code.scope, base));
    }
    let is_aligned = |base| [ENTRY, code.scope].iter().any(|&block| code.memory.aligned.contains(&(block, base)));
    if base.is_none_or(is_aligned) {
        let steps = [base.map(|base| cell_index(code, base, 8)), cells, Some(code.int(offset >> 3))];
        let cell =
            steps.into_iter().flatten().fold(code.memory.cells, |cell, step| code.shared_op(Op::PtrAdd, cell, step));
        return ((offset & 7) as u64 + size <= 8).then(|| (cell, code.int((offset & 7) * 8)));
    }
    if align < size {
        return None;
    }
    let index = cell_index(code, address, size.next_power_of_two());
    let cell = code.shared_op(Op::PtrAdd, code.memory.cells, index);
    // A shift counts modulo 64, so the bits of the address above its lowest three do no harm.
    Some((cell, if size == 8 { code.int(0) } else { code.shared_op(Op::Shl, address, three) }))
}

/// The cell of an address that should be a multiple of `align`.
///
/// C that breaks that promise is undefined, but runs on most machines, and here it would touch the wrong bytes.
/// So the bits that should be zero are moved to the top of the index, which puts the access out of bounds.
fn cell_index(code: &mut Builder, address: Var, align: u64) -> Var {
    let three = code.int(3);
    // With a logical shift, the three steps for a whole cell are one rotation, which a compiler can see.
    let index = code.shared_op(Op::LShr, address, three);
    if align == 1 || code.memory.always_aligned.contains(address) {
        return index;
    }
    let distance = code.int(64 - i64::from(align.ilog2()));
    let stray = code.shared_op(Op::Shl, address, distance);
    code.shared_op(Op::BitOr, index, stray)
}

/// An `int` whose low bytes are those at the address.
fn load_bytes(code: &mut Builder, address: Var, size: u64, align: u64) -> Var {
    let Some((cell, start)) = locate(code, address, size, align) else {
        if size < 8 {
            return code.library_value("mem.word", &[address]);
        }
        if align != 4 {
            // Where LLVM has lost track of an address, it is usually aligned all the same.
            let (index, stray) = (cell_index(code, address, 1), code.op_int(Op::BitAnd, address, 7));
            let cell = code.op(Op::PtrAdd, &[code.memory.cells, index]);
            let (word, straddles) = (code.load(cell), code.op_int(Op::Gt, stray, 0));
            return control::unless(code, straddles, word, "mem.word", address);
        }
        let [low, high] = [address, displace(code, address, 4)].map(|half| load_bytes(code, half, 4, 4));
        let parts = [integers::unsigned(code, low, 32), code.op_int(Op::Shl, high, 32)];
        return code.op(Op::BitOr, &parts);
    };
    let word = code.load(cell);
    code.op(Op::Shr, &[word, start])
}

fn store_bytes(code: &mut Builder, address: Var, size: u64, align: u64, bytes: Var) {
    let bits = size as u32 * 8;
    let mask = code.int(mask(bits));
    let Some((cell, start)) = locate(code, address, size, align) else {
        if (size, align) == (8, 4) {
            let (upper, high) = (displace(code, address, 4), code.op_int(Op::LShr, bytes, 32));
            store_bytes(code, address, 4, 4, bytes);
            store_bytes(code, upper, 4, 4, high);
        } else {
            code.library("mem.set_bits", &[address, code.low_bits(bytes, bits), mask]);
        }
        return;
    };
    let mut word = bytes;
    if size < 8 {
        let field = code.shared_op(Op::Shl, mask, start);
        let others = [code.load(cell), code.op_int(Op::BitXor, field, -1)];
        let bytes = integers::unsigned(code, bytes, bits);
        let parts = [code.op(Op::BitAnd, &others), code.op(Op::Shl, &[bytes, start])];
        word = code.op(Op::BitOr, &parts);
    }
    code.effect(Op::Store, &[cell, word]);
}

/// The address, size, alignment and type of each scalar of a value.
fn scalars_at(code: &mut Builder, address: Var, ty: TypeId, align: u64) -> Vec<(Var, u64, u64, TypeId)> {
    let types = &code.output.reach.module.types;
    let scalar =
        |(offset, ty)| (displace(code, address, offset as i64), types.store_size(ty), align_at(align, offset), ty);
    types.scalars(ty).into_iter().map(scalar).collect()
}

pub fn load_value(code: &mut Builder, address: Var, ty: TypeId, align: u64) -> Vars {
    let scalars = scalars_at(code, address, ty, align).into_iter();
    scalars
        .map(|(address, size, align, ty)| {
            let bytes = load_bytes(code, address, size, align);
            floats::decode(code, ty, bytes)
        })
        .collect()
}

pub fn store_value(code: &mut Builder, address: Var, ty: TypeId, vars: &[Var], align: u64) {
    for ((address, size, align, ty), &var) in scalars_at(code, address, ty, align).into_iter().zip(vars) {
        let bytes = floats::encode(code, ty, var);
        store_bytes(code, address, size, align, bytes);
    }
}

/// The offset and size of each access that covers a short, constant number of bytes.
fn pieces(code: &Builder, bytes: Var, align: u64) -> Option<Vec<(u64, u64)>> {
    // Below four bytes a piece, it is quicker to let whole words straddle cells.
    let step = if align == 4 { 4 } else { 8 };
    let total = code.as_int(bytes).filter(|total| (0..=MOST_PIECES * step).contains(total))? as u64;
    Some((0..total).step_by(step as usize).map(|offset| (offset, (total - offset).min(step as u64))).collect())
}

pub fn fill_bytes(code: &mut Builder, to: Var, byte: Var, bytes: Var, align: u64) {
    let Some(pieces) = pieces(code, bytes, align) else {
        code.library("libc.memset", &[to, byte, bytes]);
        return;
    };
    let byte = integers::unsigned(code, byte, 8);
    let word = code.op_int(Op::Mul, byte, i64::from_le_bytes([1; 8]));
    for (offset, size) in pieces {
        let address = displace(code, to, offset as i64);
        store_bytes(code, address, size, align_at(align, offset), word);
    }
}

pub fn copy_bytes(code: &mut Builder, to: Var, from: Var, bytes: Var, align: u64, may_overlap: bool) {
    let Some(pieces) = pieces(code, bytes, align) else {
        code.library(if may_overlap { "libc.memmove" } else { "libc.memcpy" }, &[to, from, bytes]);
        return;
    };
    // Everything is read before anything is written, so an overlap does not matter.
    let mut words = Vec::new();
    for &(offset, size) in &pieces {
        let address = displace(code, from, offset as i64);
        words.push(load_bytes(code, address, size, align_at(align, offset)));
    }
    for ((offset, size), word) in pieces.into_iter().zip(words) {
        let address = displace(code, to, offset as i64);
        store_bytes(code, address, size, align_at(align, offset), word);
    }
}

/// The address of room that a call may use for a moment.
pub fn transfer_area(code: &mut Builder, size: u64) -> Var {
    let address = code.output.layout.transfer_area(size);
    code.int(address as i64)
}

/// The unsigned `count * each`, or a size that is merely too large if that would overflow.
pub fn clamp_size(code: &mut Builder, count: Var, each: u64) -> Var {
    let limit = code.int((TOO_LARGE / each.max(1)) as i64);
    let is_sane = integers::compare(code, Predicate::Ult, 64, count, limit);
    let choices = [is_sane, code.op_int(Op::Mul, count, each as i64), code.int(TOO_LARGE as i64)];
    code.op(Op::Select, &choices)
}

/// Takes room for the frame from the stack, and gives its address.
pub fn push_frame(code: &mut Builder, frame: &Frame) -> Var {
    let size = code.int(frame.size as i64);
    push_bytes(code, size, STACK_ALIGN)
}

pub fn push_array(code: &mut Builder, count: Var, each: u64, align: u64) -> Var {
    let size = clamp_size(code, count, each);
    push_bytes(code, size, align)
}

/// The stack pointer is passed by value, so returning gives the room back.
fn push_bytes(code: &mut Builder, size: Var, align: u64) -> Var {
    let mut start = code.read(code.memory.stack);
    if align > STACK_ALIGN {
        start = round_up(code, start, align);
    }
    note_aligned(code, start);
    let size = round_up(code, size, STACK_ALIGN);
    let top = code.op(Op::Add, &[start, size]);
    code.suggest_name(top, "top".into());
    code.write(code.memory.stack, top);
    let ready = code.op_int(Op::PtrAdd, code.memory.cells, state::STACK_READY as i64);
    let ready = code.load(ready);
    let is_new = code.op(Op::Gt, &[top, ready]);
    control::when(code, is_new, "grow", |inner| _ = inner.library("stack.grow", &[top]));
    start
}

fn round_up(code: &mut Builder, number: Var, multiple: u64) -> Var {
    let raised = code.op_int(Op::Add, number, multiple as i64 - 1);
    code.op_int(Op::BitAnd, raised, -(multiple as i64))
}

/// The alignment of what lies at `offset` from an address with the given one.
fn align_at(align: u64, offset: u64) -> u64 {
    1 << (align | offset | 8).trailing_zeros()
}
