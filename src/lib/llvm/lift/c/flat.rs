//! Loads, stores and the stack in flat memory.
//!
//! In general an access finds its cell by shifting the address, and its bytes by shifting the cell. Both get cheaper
//! when the address is a whole number of cells from one that is known to start a cell, as fields and elements mostly
//! are. So each address is also remembered as a [`Place`], and only the form that an access reads survives.

use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::state;
use crate::ir::{Block, ENTRY, Op, Var};
use crate::llvm::lift::Vars;
use crate::llvm::lift::builder::Builder;
use crate::llvm::lift::integers::mask;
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

impl Builder<'_, '_> {
    fn place_of(&self, address: Var) -> Place {
        match self.as_int(address) {
            Some(offset) => Place { base: None, cells: None, offset },
            None => self.memory.places.get(&address).copied().unwrap_or(Place {
                base: Some(address),
                cells: None,
                offset: 0,
            }),
        }
    }

    pub fn note_aligned(&mut self, address: Var) {
        self.memory.aligned.insert((ENTRY, address));
        self.memory.always_aligned.insert(address);
    }

    /// `address + bytes`.
    pub fn displace(&mut self, address: Var, bytes: i64) -> Var {
        let place = self.place_of(address);
        let moved = self.op_int(Op::Add, address, bytes);
        if moved != address {
            self.memory.places.insert(moved, Place { offset: place.offset.wrapping_add(bytes), ..place });
        }
        moved
    }

    /// `address + index * stride`.
    pub fn index(&mut self, address: Var, index: Var, stride: i64) -> Var {
        if let Some(index) = self.as_int(index) {
            return self.displace(address, index.wrapping_mul(stride));
        }
        let size = self.int(stride);
        let bytes = self.shared_op(Op::Mul, index, size);
        let moved = self.op(Op::Add, &[address, bytes]);
        if stride % 8 == 0 && moved != bytes {
            let (place, size) = (self.place_of(address), self.int(stride / 8));
            let further = self.shared_op(Op::Mul, index, size);
            let cells = place.cells.map_or(further, |cells| self.op(Op::Add, &[cells, further]));
            self.memory.places.insert(moved, Place { cells: Some(cells), ..place });
        }
        moved
    }

    /// The cell that holds all `size` bytes at an address, and the bit at which they start. `None` if they may not
    /// lie in one cell.
    fn locate(&mut self, address: Var, size: u64, align: u64) -> Option<(Var, Var)> {
        let Place { base, cells, offset } = self.place_of(address);
        let three = self.int(3);
        if let Some(base) = base.filter(|_| align >= 8 && offset % 8 == 0) {
            self.memory.aligned.insert((self.scope, base));
        }
        let is_aligned = |base| [ENTRY, self.scope].iter().any(|&block| self.memory.aligned.contains(&(block, base)));
        if base.is_none_or(is_aligned) {
            let steps = [base.map(|base| self.cell_index(base, 8)), cells, Some(self.int(offset >> 3))];
            let cell = steps
                .into_iter()
                .flatten()
                .fold(self.memory.cells, |cell, step| self.shared_op(Op::PtrAdd, cell, step));
            return ((offset & 7) as u64 + size <= 8).then(|| (cell, self.int((offset & 7) * 8)));
        }
        if align < size {
            return None;
        }
        let index = self.cell_index(address, size.next_power_of_two());
        let cell = self.shared_op(Op::PtrAdd, self.memory.cells, index);
        // A shift counts modulo 64, so the bits of the address above its lowest three do no harm.
        Some((cell, if size == 8 { self.int(0) } else { self.shared_op(Op::Shl, address, three) }))
    }

    /// The cell of an address that should be a multiple of `align`.
    ///
    /// C that breaks that promise is undefined, but runs on most machines, and here it would touch the wrong bytes.
    /// So the bits that should be zero are moved to the top of the index, which puts the access out of bounds.
    fn cell_index(&mut self, address: Var, align: u64) -> Var {
        let three = self.int(3);
        let index = self.shared_op(Op::Shr, address, three);
        if align == 1 || self.memory.always_aligned.contains(address) {
            return index;
        }
        let distance = self.int(64 - i64::from(align.ilog2()));
        let stray = self.shared_op(Op::Shl, address, distance);
        self.shared_op(Op::BitOr, index, stray)
    }

    /// An `int` whose low bytes are those at the address.
    fn load_bytes(&mut self, address: Var, size: u64, align: u64) -> Var {
        let Some((cell, start)) = self.locate(address, size, align) else {
            if (size, align) != (8, 4) {
                return self.library_value("mem.word", &[address]);
            }
            let [low, high] = [address, self.displace(address, 4)].map(|half| self.load_bytes(half, 4, 4));
            let parts = [self.unsigned(low, 32), self.op_int(Op::Shl, high, 32)];
            return self.op(Op::BitOr, &parts);
        };
        let word = self.load(cell);
        self.op(Op::Shr, &[word, start])
    }

    fn store_bytes(&mut self, address: Var, size: u64, align: u64, bytes: Var) {
        let bits = size as u32 * 8;
        let mask = self.int(mask(bits));
        let Some((cell, start)) = self.locate(address, size, align) else {
            if (size, align) == (8, 4) {
                let (upper, high) = (self.displace(address, 4), self.op_int(Op::LShr, bytes, 32));
                self.store_bytes(address, 4, 4, bytes);
                self.store_bytes(upper, 4, 4, high);
            } else {
                self.library("mem.set_bits", &[address, self.low_bits(bytes, bits), mask]);
            }
            return;
        };
        let mut word = bytes;
        if size < 8 {
            let field = self.shared_op(Op::Shl, mask, start);
            let others = [self.load(cell), self.op_int(Op::BitXor, field, -1)];
            let bytes = self.unsigned(bytes, bits);
            let parts = [self.op(Op::BitAnd, &others), self.op(Op::Shl, &[bytes, start])];
            word = self.op(Op::BitOr, &parts);
        }
        self.effect(Op::Store, &[cell, word]);
    }

    /// The address, size, alignment and type of each scalar of a value.
    fn scalars_at(&mut self, address: Var, ty: TypeId, align: u64) -> Vec<(Var, u64, u64, TypeId)> {
        let types = &self.output.reach.module.types;
        let scalar =
            |(offset, ty)| (self.displace(address, offset as i64), types.store_size(ty), align_at(align, offset), ty);
        types.scalars(ty).into_iter().map(scalar).collect()
    }

    pub fn load_value(&mut self, address: Var, ty: TypeId, align: u64) -> Vars {
        let scalars = self.scalars_at(address, ty, align).into_iter();
        scalars
            .map(|(address, size, align, ty)| {
                let bytes = self.load_bytes(address, size, align);
                self.decode(ty, bytes)
            })
            .collect()
    }

    pub fn store_value(&mut self, address: Var, ty: TypeId, vars: &[Var], align: u64) {
        for ((address, size, align, ty), &var) in self.scalars_at(address, ty, align).into_iter().zip(vars) {
            let bytes = self.encode(ty, var);
            self.store_bytes(address, size, align, bytes);
        }
    }

    /// The offset and size of each access that covers a short, constant number of bytes.
    fn pieces(&self, bytes: Var, align: u64) -> Option<Vec<(u64, u64)>> {
        // Below four bytes a piece, it is quicker to let whole words straddle cells.
        let step = if align == 4 { 4 } else { 8 };
        let total = self.as_int(bytes).filter(|total| (0..=MOST_PIECES * step).contains(total))? as u64;
        Some((0..total).step_by(step as usize).map(|offset| (offset, (total - offset).min(step as u64))).collect())
    }

    pub fn fill_bytes(&mut self, to: Var, byte: Var, bytes: Var, align: u64) {
        let Some(pieces) = self.pieces(bytes, align) else {
            self.library("libc.memset", &[to, byte, bytes]);
            return;
        };
        let byte = self.unsigned(byte, 8);
        let word = self.op_int(Op::Mul, byte, i64::from_le_bytes([1; 8]));
        for (offset, size) in pieces {
            let address = self.displace(to, offset as i64);
            self.store_bytes(address, size, align_at(align, offset), word);
        }
    }

    pub fn copy_bytes(&mut self, to: Var, from: Var, bytes: Var, align: u64, may_overlap: bool) {
        let Some(pieces) = self.pieces(bytes, align) else {
            self.library(if may_overlap { "libc.memmove" } else { "libc.memcpy" }, &[to, from, bytes]);
            return;
        };
        // Everything is read before anything is written, so an overlap does not matter.
        let mut words = Vec::new();
        for &(offset, size) in &pieces {
            let address = self.displace(from, offset as i64);
            words.push(self.load_bytes(address, size, align_at(align, offset)));
        }
        for ((offset, size), word) in pieces.into_iter().zip(words) {
            let address = self.displace(to, offset as i64);
            self.store_bytes(address, size, align_at(align, offset), word);
        }
    }

    /// The address of room that a call may use for a moment.
    pub fn transfer_area(&mut self, size: u64) -> Var {
        let address = self.output.layout.transfer_area(size);
        self.int(address as i64)
    }

    /// The unsigned `count * each`, or a size that is merely too large if that would overflow.
    pub fn clamp_size(&mut self, count: Var, each: u64) -> Var {
        let limit = self.int((TOO_LARGE / each.max(1)) as i64);
        let is_sane = self.compare(Predicate::Ult, 64, count, limit);
        let choices = [is_sane, self.op_int(Op::Mul, count, each as i64), self.int(TOO_LARGE as i64)];
        self.op(Op::Select, &choices)
    }

    /// Takes room for the frame from the stack, and gives its address.
    pub fn push_frame(&mut self, frame: &Frame) -> Var {
        let size = self.int(frame.size as i64);
        self.push_bytes(size, STACK_ALIGN)
    }

    pub fn push_array(&mut self, count: Var, each: u64, align: u64) -> Var {
        let size = self.clamp_size(count, each);
        self.push_bytes(size, align)
    }

    /// The stack pointer is passed by value, so returning gives the room back.
    fn push_bytes(&mut self, size: Var, align: u64) -> Var {
        let mut start = self.read(self.memory.stack);
        if align > STACK_ALIGN {
            start = self.round_up(start, align);
        }
        self.note_aligned(start);
        let size = self.round_up(size, STACK_ALIGN);
        let top = self.op(Op::Add, &[start, size]);
        self.suggest_name(top, "top".into());
        self.write(self.memory.stack, top);
        let ready = self.op_int(Op::PtrAdd, self.memory.cells, state::STACK_READY as i64);
        let ready = self.load(ready);
        let is_new = self.op(Op::Gt, &[top, ready]);
        self.when(is_new, "grow", |code| _ = code.library("stack.grow", &[top]));
        start
    }

    fn round_up(&mut self, number: Var, multiple: u64) -> Var {
        let raised = self.op_int(Op::Add, number, multiple as i64 - 1);
        self.op_int(Op::BitAnd, raised, -(multiple as i64))
    }
}

/// The alignment of what lies at `offset` from an address with the given one.
fn align_at(align: u64, offset: u64) -> u64 {
    1 << (align | offset | 8).trailing_zeros()
}
