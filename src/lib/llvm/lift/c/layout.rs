//! Where everything lies in flat memory, and what it holds at the start.
//!
//! ```text
//! 0      nothing, so that an access through null is out of bounds
//! 4096   the library's state
//! 6272   globals, in the order of their first use
//!        the stack, growing upward
//!        the heap, growing upward
//! ```

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::externals;
use crate::llvm::read::error::Refusal;
use crate::llvm::read::instruction::{BinaryOp, CastOp};
use crate::llvm::read::module::{ConstantId, ConstantKind, FunctionId, GlobalId, Module, sign_extend};

/// The cells of the library's state that are also used from Rust. The others are 516 for the count of live regions,
/// 518 and 752 to 783 for `rand`, and 528 to 751 for the free lists.
pub mod state {
    pub const FIRST: u64 = 512;
    /// The address up to which the stack has been cleared.
    pub const STACK_READY: u64 = 512;
    pub const STACK_END: u64 = 513;
    pub const HEAP_TOP: u64 = 514;
    pub const HEAP_END: u64 = 515;
    /// What `printf` takes for the bits of a `long`, modulo 64. It is never 32, which stands for no modifier.
    pub const LONG_BITS: u64 = 519;
    pub const STDERR_SHOWN: u64 = 522;
    pub const END: u64 = 784;
}

const MAX_DATA_BYTES: u64 = 1 << 31;

pub struct Layout {
    /// The first address that is not in use.
    pub end: u64,
    /// The cells that do not start as zero.
    pub cells: BTreeMap<u64, u64>,
    globals: FxHashMap<GlobalId, u64>,
    functions: FxHashMap<FunctionId, u64>,
    transfer_areas: FxHashMap<u64, u64>,
    /// Initialisers that are yet to be written, and where. One global may lead to any number of others.
    unwritten: Vec<(u64, ConstantId)>,
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            end: state::END * 8,
            cells: BTreeMap::new(),
            globals: FxHashMap::default(),
            functions: FxHashMap::default(),
            transfer_areas: FxHashMap::default(),
            unwritten: Vec::new(),
        }
    }
}

impl Layout {
    /// The address of new bytes, which start a cell.
    pub fn reserve(&mut self, size: u64, align: u64) -> u64 {
        let address = self.end.next_multiple_of(align.max(8));
        self.end = (address + size.max(1)).next_multiple_of(8);
        address
    }

    /// Room that every call may use for a moment, to pass this many bytes.
    pub fn transfer_area(&mut self, size: u64) -> u64 {
        let address = self.transfer_areas.get(&size).copied().unwrap_or_else(|| self.reserve(size, 8));
        *self.transfer_areas.entry(size).or_insert(address)
    }

    /// A function has a cell of its own, only so that its address differs from every other.
    pub fn function_address(&mut self, function: FunctionId) -> u64 {
        let address = self.functions.get(&function).copied().unwrap_or_else(|| self.reserve(8, 16));
        *self.functions.entry(function).or_insert(address)
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        for (address, &byte) in (address..).zip(bytes).filter(|&(_, &byte)| byte != 0) {
            *self.cells.entry(address / 8).or_default() |= u64::from(byte) << (address % 8 * 8);
        }
    }

    /// The bits of a scalar constant. Any global that it leads to is given a place.
    pub fn encoding(&mut self, module: &Module, constant: ConstantId) -> Result<u64, Refusal> {
        let bits = self.evaluate(module, constant)?;
        while let Some((address, constant)) = self.unwritten.pop() {
            let ty = module.constants[constant].ty;
            match &module.constants[constant].kind {
                ConstantKind::Bytes(bytes) => self.write(address, bytes),
                ConstantKind::Aggregate(parts) => {
                    let offsets = (0..).map_while(|index| module.types.member(ty, index));
                    self.unwritten.extend(offsets.zip(parts).map(|((offset, _), &part)| (address + offset, part)));
                }
                _ => {
                    let bits = self.evaluate(module, constant)?;
                    self.write(address, &bits.to_le_bytes());
                }
            }
        }
        Ok(bits)
    }

    /// Zero-extends from the width of the type.
    fn evaluate(&mut self, module: &Module, id: ConstantId) -> Result<u64, Refusal> {
        let width = |id: ConstantId| module.constants[id].ty.scalar_bits().unwrap_or(64);
        let bits = match module.constants[id].kind {
            ConstantKind::Int(bits) | ConstantKind::Float(bits) => bits,
            ConstantKind::Global(global) => self.global_address(module, global)?,
            ConstantKind::Function(function) => self.function_address(function),
            ConstantKind::Offset { base, bytes } => self.evaluate(module, base)?.wrapping_add_signed(bytes),
            ConstantKind::Cast { op: CastOp::SExt, value } => {
                sign_extend(self.evaluate(module, value)?, width(value)) as u64
            }
            ConstantKind::Cast { value, .. } => self.evaluate(module, value)?,
            ConstantKind::Binary { op, left, right } => {
                let (left, right) = (self.evaluate(module, left)?, self.evaluate(module, right)?);
                match op {
                    BinaryOp::Add => left.wrapping_add(right),
                    BinaryOp::Sub => left.wrapping_sub(right),
                    BinaryOp::Mul => left.wrapping_mul(right),
                    BinaryOp::Xor => left ^ right,
                    _ => return Err(Refusal("this constant expression is not supported".into())),
                }
            }
            _ => 0,
        };
        Ok(bits & (u64::MAX >> (64 - width(id))))
    }

    fn global_address(&mut self, module: &Module, id: GlobalId) -> Result<u64, Refusal> {
        if let Some(&address) = self.globals.get(&id) {
            return Ok(address);
        }
        let global = &module.globals[id];
        let address = self.reserve(module.types.size(global.ty), global.align);
        if self.end > MAX_DATA_BYTES {
            return Err(Refusal(format!("with `@{}`, the globals take more than the limit of 2 GiB", global.name)));
        }
        match global.initializer {
            Some(initializer) => self.unwritten.push((address, initializer)),
            None => self.write(address, &[externals::stream_number(&global.name)?]),
        }
        self.globals.insert(id, address);
        Ok(address)
    }
}
