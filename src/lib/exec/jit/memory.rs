//! Loads and stores, with their checks inline.
//!
//! A region's row changes only at an `alloc` or a `free`, and the table's address is read afresh after each. So for
//! one value of that address, what a handle's row says is a pure function of the handle, and Cranelift is told so. It
//! then shares the lookups and hoists them out of loops. A freed region counts as having no cells, which leaves one
//! comparison of the offset and one test of the tag. Both go too for a cell that has just been used.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I8, I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};

use super::native::Cause;
use super::translate::{Instance, Translator};
use crate::exec::heap::{NEVER_STORED, Region, tag_of, words_per_cell};
use crate::exec::lowered::Step;
use crate::exec::value::Kind;

/// The cells that have been loaded or stored on the only path to here, latest last.
#[derive(Clone, Default)]
pub struct Checked(Vec<Cell>);

const REMEMBERED_CELLS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Term {
    Constant(i64),
    Value(Value),
}

#[derive(Clone, Copy)]
struct Cell {
    /// The table, the handle and the two terms of the offset.
    key: [Term; 4],
    row: Row,
    handle: Value,
    offset: Value,
}

#[derive(Clone, Copy)]
struct Row {
    cells: Value,
    words: Value,
    tags: Value,
}

impl<'a> Translator<'a, '_> {
    pub fn reload_table(&mut self) {
        let table = self.load_shared(self.around.shared.table.as_ptr());
        self.builder.def_var(self.table, table);
    }

    pub fn load(&mut self, instance: &mut Instance<'a>, step: &Step, kind: Kind) {
        let (cell, is_stored) = self.locate(instance, step);
        if !is_stored || kind == Kind::Bool {
            let address = self.builder.ins().iadd(cell.row.tags, cell.offset);
            let tag = self.builder.ins().uload8(I64, MemFlagsData::trusted(), address, 0);
            let is_empty = self.builder.ins().icmp_imm_u(IntCC::Equal, tag, i64::from(NEVER_STORED));
            self.fail_if(is_empty, instance, Cause::Access, &[cell.handle, cell.offset]);
            if kind == Kind::Bool {
                let truth = self.builder.ins().iadd_imm_s(tag, -i64::from(tag_of(Kind::Bool)));
                return self.write(instance, step.dest.start, truth);
            }
        }
        let address = self.address_of_words(cell, kind);
        for (slot, at) in step.dest.clone().zip([0, 8]) {
            let ty = if kind == Kind::Float { F64 } else { I64 };
            let value = self.builder.ins().load(ty, MemFlagsData::trusted(), address, at);
            self.write(instance, slot, value);
        }
    }

    pub fn store(&mut self, instance: &mut Instance<'a>, step: &Step, kind: Kind) {
        let (cell, is_stored) = self.locate(instance, step);
        if !is_stored || kind == Kind::Bool {
            let mut tag = self.builder.ins().iconst(I8, i64::from(tag_of(kind)));
            if kind == Kind::Bool {
                let truth = self.word(instance, step.args[3]);
                let truth = self.builder.ins().ireduce(I8, truth);
                tag = self.builder.ins().iadd(tag, truth);
            }
            let address = self.builder.ins().iadd(cell.row.tags, cell.offset);
            self.builder.ins().store(MemFlagsData::trusted(), tag, address, 0);
        }
        for (&operand, at) in step.args[3..].iter().zip([0, 8]).take(words_per_cell(kind)) {
            let (value, address) = (self.read(instance, operand), self.address_of_words(cell, kind));
            self.builder.ins().store(MemFlagsData::trusted(), value, address, at);
        }
    }

    fn address_of_words(&mut self, cell: Cell, kind: Kind) -> Value {
        let bytes = self.builder.ins().ishl_imm_u(cell.offset, i64::from((8 * words_per_cell(kind)).ilog2()));
        self.builder.ins().iadd(cell.row.words, bytes)
    }

    /// Checks that the step's cell exists, and says whether it is known to have been stored to.
    fn locate(&mut self, instance: &mut Instance<'a>, step: &Step) -> (Cell, bool) {
        let (table, [handle, base, index]) = (self.builder.use_var(self.table), self.words(instance, step));
        let key = [table, handle, base, index].map(|it| self.as_constant(it).map_or(Term::Value(it), Term::Constant));
        let checked = &instance.checked.0;
        if let Some(&cell) = checked.iter().find(|cell| cell.key == key) {
            return (cell, true);
        }
        let neighbour = checked.iter().find(|cell| cell.key[..2] == key[..2]);
        let row = neighbour.map_or_else(|| self.row(table, handle), |cell| cell.row);
        let offset = if key[3] == Term::Constant(0) { base } else { self.builder.ins().iadd(base, index) };
        let is_outside = self.builder.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, offset, row.cells);
        self.fail_if(is_outside, instance, Cause::Access, &[handle, offset]);

        let (cell, checked) = (Cell { key, row, handle, offset }, &mut instance.checked.0);
        checked.drain(..checked.len().saturating_sub(REMEMBERED_CELLS));
        checked.push(cell);
        (cell, false)
    }

    /// Every handle that compiled code can hold indexes the table, so this is safe to do early.
    fn row(&mut self, table: Value, handle: Value) -> Row {
        let index = self.builder.ins().ireduce(I32, handle);
        let index = self.builder.ins().uextend(I64, index);
        let bytes = self.builder.ins().imul_imm_u(index, size_of::<Region>() as i64);
        let row = self.builder.ins().iadd(table, bytes);
        let pure = MemFlagsData::trusted().with_readonly().with_can_move();
        let fields = [
            offset_of!(Region, handle),
            offset_of!(Region, cells),
            offset_of!(Region, words),
            offset_of!(Region, tags),
        ];
        let [valid_handle, cells, words, tags] =
            fields.map(|field| self.builder.ins().load(I64, pure, row, field as i32));
        let (is_live, none) = (self.builder.ins().icmp(IntCC::Equal, handle, valid_handle), self.constant(0));
        Row { cells: self.builder.ins().select(is_live, cells, none), words, tags }
    }
}
