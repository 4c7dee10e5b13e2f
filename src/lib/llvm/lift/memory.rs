//! Allocas, loads and stores. Each is a plain variable, a typed pointer or flat memory.

use smallvec::smallvec;

use super::classes::Cell;
use super::flat::{Frame, STACK_ALIGN};
use super::function::Translator;
use super::output::spellable;
use super::{Refusal, Vars, control, flat, integers};
use crate::ir::{Op, Var};
use crate::llvm::read::instruction::{Operand, Operation};
use crate::llvm::read::module::{BlockId, ValueId};
use crate::llvm::read::types::TypeId;
use crate::syntax::Type;

impl Translator<'_, '_> {
    /// What a typed pointer points to, or `None` for a flat one.
    pub fn cell(&self, pointer: Operand) -> Option<Cell> {
        self.shapes.cell(self.node(pointer.as_value()?))
    }

    /// Gives a place on the stack to each flat alloca of a fixed size, and to each parameter passed as a copy.
    pub fn open_frame(&mut self) {
        let (survey, types) = (self.survey, &self.survey.module.types);
        let mut frame = Frame::default();
        let mut places = Vec::new();
        for (value, parameter) in survey.function.values.keys().zip(&survey.function.parameters) {
            if let Some(ty) = parameter.attributes.byval {
                places.push((value, frame.place(types.size(ty), STACK_ALIGN), Some(ty)));
            }
        }
        for instruction in &survey.function.blocks[BlockId::ENTRY].instructions {
            if let (Some(value), &Operation::Alloca { ty, count, align }) = (instruction.result, &instruction.operation)
                && let Some(count) = survey.module.as_signed(count).filter(|&count| count >= 0 && align <= STACK_ALIGN)
                && survey.variable(Operand::Value(value)).is_none()
                && self.cell(Operand::Value(value)).is_none()
            {
                places.push((value, frame.place(types.size(ty).saturating_mul(count as u64), align), None));
            }
        }
        if places.is_empty() {
            return;
        }
        let start = flat::push_frame(&mut self.code, &frame);
        for (value, offset, copied) in places {
            let address = flat::displace(&mut self.code, start, offset as i64);
            if let Some(ty) = copied {
                let size = self.code.int(types.size(ty) as i64);
                flat::copy_bytes(&mut self.code, address, self.values[value][0], size, types.align(ty), false);
            }
            self.define(value, smallvec![address]);
        }
    }

    pub fn alloca(&mut self, result: ValueId, ty: TypeId, count: Operand, align: u64) -> Result<(), Refusal> {
        if self.survey.variable(Operand::Value(result)).is_some() {
            let name = &self.survey.function.values[result].name;
            let name = spellable(name.strip_suffix(".addr").unwrap_or(name), "v");
            self.values[result] = smallvec![self.code.undefined(&name, self.shapes.bril_type(ty, self.node(result)))];
        } else if self.values[result].is_empty() {
            let bits = self.survey.type_of(count).int_bits().unwrap_or(64);
            let count = self.operand(count)?;
            let (count, each) = (integers::unsigned(&mut self.code, count, bits), self.survey.module.types.size(ty));
            let pointer = match self.cell(Operand::Value(result)) {
                Some(cell) => {
                    let bytes = self.code.op_int(Op::Mul, count, each as i64);
                    self.cleared_region(cell, bytes)
                }
                None => flat::push_array(&mut self.code, count, each, align),
            };
            self.define(result, smallvec![pointer]);
        }
        Ok(())
    }

    pub fn load(&mut self, pointer: Operand, ty: TypeId, align: u64) -> Result<Vars, Refusal> {
        let address = self.operand(pointer)?;
        if self.survey.variable(pointer).is_some() {
            return Ok(smallvec![self.code.read(address)]);
        }
        if self.cell(pointer).is_some() {
            return Ok(smallvec![self.code.load(address)]);
        }
        Ok(flat::load_value(&mut self.code, address, ty, align))
    }

    pub fn store(&mut self, value: Operand, pointer: Operand, align: u64) -> Result<(), Refusal> {
        let (address, vars) = (self.operand(pointer)?, self.scalars(value)?);
        if self.survey.variable(pointer).is_some() {
            let ty = self.code.type_of(address).clone();
            let var = integers::convert(&mut self.code, vars[0], &ty);
            self.code.write(address, var);
        } else if let Some(cell) = self.cell(pointer) {
            let value = integers::convert(&mut self.code, vars[0], &self.shapes.cell_type(cell));
            self.code.effect(Op::Store, &[address, value]);
        } else {
            flat::store_value(&mut self.code, address, self.survey.type_of(value), &vars, align);
        }
        Ok(())
    }

    /// A typed region of at least this many bytes. C may read memory that it has not written, and Bril may not.
    pub fn cleared_region(&mut self, cell: Cell, bytes: Var) -> Var {
        let padded = self.code.op_int(Op::Add, bytes, width_of(cell) - 1);
        let count = self.code.op_int(Op::Div, padded, width_of(cell));
        let region = self.code.produce(Op::Alloc, self.shapes.cell_type(cell).pointer_to(), &[count]);
        self.fill_cells(cell, region, 0, count);
        region
    }

    /// `memset` of a typed region.
    pub fn fill(&mut self, cell: Cell, start: Var, byte: u8, bytes: Var) {
        let count = self.code.op_int(Op::Div, bytes, width_of(cell));
        self.fill_cells(cell, start, byte, count);
    }

    fn fill_cells(&mut self, cell: Cell, start: Var, byte: u8, count: Var) {
        let ty = match cell {
            Cell::Number(ty) => ty,
            Cell::Pointer(_) => TypeId::PTR,
        };
        let value = self.literal(ty, u64::from_le_bytes([byte; 8]));
        let value = integers::convert(&mut self.code, value, &self.shapes.cell_type(cell));
        control::repeat(&mut self.code, count, "fill", |code, index| {
            let place = code.op(Op::PtrAdd, &[start, index]);
            code.effect(Op::Store, &[place, value]);
        });
    }

    /// `memcpy` or `memmove` between typed regions.
    pub fn copy(&mut self, cell: Cell, to: Var, from: Var, bytes: Var, may_overlap: bool) {
        let count = self.code.op_int(Op::Div, bytes, width_of(cell));
        if !may_overlap {
            return self.copy_cells(to, from, count);
        }
        // Typed pointers cannot be compared to choose a direction. Bril's own interpreters cannot allocate nothing.
        let size = self.code.op_int(Op::Add, count, 1);
        let scratch = self.code.produce(Op::Alloc, Type::pointer_to(self.shapes.cell_type(cell)), &[size]);
        self.copy_cells(scratch, from, count);
        self.copy_cells(to, scratch, count);
        self.code.effect(Op::Free, &[scratch]);
    }

    fn copy_cells(&mut self, to: Var, from: Var, count: Var) {
        control::repeat(&mut self.code, count, "copy", |code, index| {
            let [source, target] = [from, to].map(|start| code.op(Op::PtrAdd, &[start, index]));
            let value = code.load(source);
            code.effect(Op::Store, &[target, value]);
        });
    }
}

pub fn width_of(cell: Cell) -> i64 {
    cell.width().expect("the cell of a typed pointer has a width") as i64
}
