//! Loads and stores, with their checks inline.
//!
//! An access needs the [`Row`] of its region, which is looked up outside as many loops as possible. What is left is
//! one comparison of the offset, and for a load one test of what it has read. Both go too for a cell that has just
//! been used.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Opcode, Value};

use super::native::Cause;
use super::rows::{Lookup, Row};
use super::translate::{Instance, Translator};
use crate::exec::heap::{DISGUISE, cell_bytes};
use crate::exec::lowered::Step;
use crate::exec::value::Kind;

/// The cells that have been loaded or stored on the only path to here, latest last.
#[derive(Clone, Default)]
pub struct UsedCells(Vec<Cell>);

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
    layout: Kind,
    /// The handle and the offset, for a failure to report.
    pointer: [Value; 2],
    address: Value,
}

impl<'a> Translator<'a, '_> {
    pub fn reload_table(&mut self) {
        let table = self.load_shared(self.around.shared.table.as_ptr());
        self.tables.push(table);
        self.builder.def_var(self.table, table);
    }

    pub fn load(&mut self, instance: &mut Instance<'a>, step: &Step, layout: Kind) {
        let (cell, is_stored) = self.locate(instance, step, layout, Cause::Load);
        let flags = MemFlagsData::trusted();
        let held = match layout {
            Kind::Bool => self.builder.ins().uload8(I64, flags, cell.address, 0),
            _ => self.builder.ins().load(I64, flags, cell.address, 0),
        };
        if !is_stored {
            let is_empty = self.builder.ins().icmp_imm_u(IntCC::Equal, held, 0);
            self.fail_if(is_empty, instance, Cause::Load, &cell.pointer);
        }
        let first = match layout {
            Kind::Bool => self.builder.ins().iadd_imm_s(held, -1),
            // A second load keeps a float out of the integer registers, which would delay whatever waits for it.
            Kind::Float => {
                let held = self.builder.ins().load(F64, flags, cell.address, 0);
                self.disguise(held)
            }
            _ => self.disguise(held),
        };
        self.write(instance, step.dest.start, first);
        if layout.is_pair() {
            let second = self.builder.ins().load(I64, flags, cell.address, 8);
            self.write(instance, step.dest.start + 1, second);
        }
    }

    pub fn store(&mut self, instance: &mut Instance<'a>, step: &Step, layout: Kind) {
        let (cell, _) = self.locate(instance, step, layout, Cause::Store);
        let (flags, value) = (MemFlagsData::trusted(), self.read(instance, step.args[3]));
        let may_look_empty = self.may_be_the_disguise(value);
        let first = self.cast(value, if layout == Kind::Float && !may_look_empty { F64 } else { I64 });
        if layout == Kind::Bool {
            let held = self.builder.ins().iadd_imm_u(first, 1);
            self.builder.ins().istore8(flags, held, cell.address, 0);
            return;
        }
        let held = self.disguise(first);
        if may_look_empty {
            let looks_empty = self.builder.ins().icmp_imm_u(IntCC::Equal, held, 0);
            self.fail_if(looks_empty, instance, Cause::Store, &cell.pointer);
        }
        self.builder.ins().store(flags, held, cell.address, 0);
        if layout.is_pair() {
            let second = self.read(instance, step.args[4]);
            self.builder.ins().store(flags, second, cell.address, 8);
        }
    }

    /// Puts the disguise on a word, or takes it off.
    fn disguise(&mut self, word: Value) -> Value {
        static IN_MEMORY: u64 = DISGUISE;
        let disguise = if self.builder.func.dfg.value_type(word) == F64 {
            // Cranelift makes a float constant afresh in every block that uses it, but it hoists this out of loops.
            let address = self.constant((&raw const IN_MEMORY).expose_provenance() as u64);
            self.builder.ins().load(F64, MemFlagsData::trusted().with_readonly().with_can_move(), address, 0)
        } else {
            self.constant(DISGUISE)
        };
        self.builder.ins().bxor(word, disguise)
    }

    fn may_be_the_disguise(&self, value: Value) -> bool {
        let graph = &self.builder.func.dfg;
        match graph.value_def(value).inst().map(|inst| graph.insts[inst].opcode()) {
            Some(Opcode::Fadd | Opcode::Fsub | Opcode::Fmul | Opcode::Fdiv) => false,
            _ => self.as_constant(value).is_none_or(|word| word as u64 == DISGUISE),
        }
    }

    /// Checks that the step's cell exists, and says whether it is known to have been stored to.
    fn locate(&mut self, instance: &mut Instance<'a>, step: &Step, layout: Kind, cause: Cause) -> (Cell, bool) {
        let (table, [handle, base, index]) = (self.builder.use_var(self.table), self.words(instance, step));
        let key = [table, handle, base, index].map(|it| self.as_constant(it).map_or(Term::Value(it), Term::Constant));
        if let Some(&cell) = instance.used.0.iter().find(|cell| cell.key == key && cell.layout == layout) {
            return (cell, true);
        }
        let row = Row { cells: self.constant(0), start: self.constant(0) };
        self.lookups.push(Lookup { table, handle, layout, stand_in: row });
        let offset = if key[3] == Term::Constant(0) { base } else { self.builder.ins().iadd(base, index) };
        let is_outside = self.builder.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, offset, row.cells);
        self.fail_if(is_outside, instance, cause, &[handle, offset]);

        let bytes = self.builder.ins().ishl_imm_u(offset, i64::from(cell_bytes(layout).ilog2()));
        let cell = Cell { key, layout, pointer: [handle, offset], address: self.builder.ins().iadd(row.start, bytes) };
        let used = &mut instance.used.0;
        used.drain(..used.len().saturating_sub(REMEMBERED_CELLS));
        used.push(cell);
        (cell, false)
    }
}
