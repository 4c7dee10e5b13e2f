//! Looking up the region of a pointer, once and outside loops.
//!
//! A region's row in the table changes only at an `alloc` or a `free`, and compiled code reads the table's address
//! afresh after each. So in SSA form, two lookups with the same value for the address and the same handle give the
//! same row, and a loop that defines neither can do its lookup beforehand.
//!
//! Cranelift would do that only for loads that are `readonly`, which is a promise that the memory never changes during
//! the whole call. So the translator leaves stand-ins, and this pass replaces them by ordinary loads in the best place.
//!
//! A lookup that has been moved may run although its access does not. That is safe, because a lookup cannot fail and
//! every head, even one that is not a pointer's, indexes the table.

use std::mem::offset_of;

use cranelift_codegen::Context;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, Function, Inst, InstBuilder, MemFlagsData, TrapCode, Value, ValueDef};
use cranelift_codegen::isa::TargetIsa;
use rustc_hash::FxHashMap;

use super::native::Shared;
use crate::exec::heap::{Region, key_of};
use crate::exec::value::Kind;

/// What an access needs to know of a region. One that has been freed, or has another layout, counts as having no cells.
#[derive(Clone, Copy)]
pub struct Row {
    pub cells: Value,
    pub start: Value,
}

pub struct Lookup {
    pub table: Value,
    pub handle: Value,
    pub layout: Kind,
    /// Two constants, just before the access.
    pub stand_in: Row,
}

/// How many earlier lookups of a handle are tried for one that dominates.
const CANDIDATES: usize = 8;

pub fn place_lookups(context: &mut Context, isa: &dyn TargetIsa, lookups: &[Lookup], shared: &Shared) -> Option<()> {
    if lookups.is_empty() {
        return Some(());
    }
    context.flowgraph();
    context.eliminate_unreachable_code(isa).ok()?;
    // A loop that leaves a variable alone may still have been given a parameter for it.
    context.remove_constant_phis(isa).ok()?;
    context.compute_loop_analysis();
    let mut placed = FxHashMap::<_, Vec<(Inst, Row)>>::default();
    for lookup in lookups {
        let Some(block) = block_of(&context.func, lookup.stand_in.cells) else { continue };
        let [table, handle] = [lookup.table, lookup.handle].map(|value| context.func.dfg.resolve_aliases(value));
        let access = context.func.dfg.value_def(lookup.stand_in.cells).unwrap_inst();
        let earlier = placed.entry((table, handle, lookup.layout as u8)).or_default();
        let dominates = |(load, _): &&(Inst, Row)| context.domtree.dominates(*load, access, &context.func.layout);
        let row = earlier.iter().rev().take(CANDIDATES).find(dominates).map(|&(_, row)| row).unwrap_or_else(|| {
            let before =
                outside_loops(context, block, [table, handle]).and_then(|it| context.func.layout.last_inst(it));
            let mut cursor = FuncCursor::new(&mut context.func).at_inst(before.unwrap_or(access));
            let row = look_up(&mut cursor, table, handle, lookup.layout, shared);
            earlier.push((context.func.dfg.value_def(row.cells).unwrap_inst(), row));
            row
        });
        for (stand_in, value) in [(lookup.stand_in.cells, row.cells), (lookup.stand_in.start, row.start)] {
            let constant = context.func.dfg.value_def(stand_in).unwrap_inst();
            context.func.layout.remove_inst(constant);
            context.func.dfg.clear_results(constant);
            context.func.dfg.change_to_alias(stand_in, value);
        }
    }
    Some(())
}

/// `None` in code that has been found unreachable.
fn block_of(function: &Function, value: Value) -> Option<Block> {
    match function.dfg.value_def(value) {
        ValueDef::Result(inst, _) => function.layout.inst_block(inst),
        ValueDef::Param(block, _) => Some(block),
        ValueDef::Union(..) => unreachable!("the optimiser has not run"),
    }
}

/// The block that leads to the outermost loop around `block` that defines neither operand.
fn outside_loops(context: &Context, block: Block, operands: [Value; 2]) -> Option<Block> {
    let loops = &context.loop_analysis;
    let homes = operands.map(|value| block_of(&context.func, value));
    let around = std::iter::successors(loops.innermost_loop(block), |&inner| loops.loop_parent(inner));
    let outermost = around.take_while(|&it| !homes.iter().flatten().any(|&home| loops.is_in_loop(home, it))).last()?;
    context.domtree.idom(loops.loop_header(outermost))
}

fn look_up(cursor: &mut FuncCursor<'_>, table: Value, handle: Value, layout: Kind, shared: &Shared) -> Row {
    let flags = MemFlagsData::trusted();
    let index = cursor.ins().ireduce(I32, handle);
    let index = cursor.ins().uextend(I64, index);
    if cfg!(debug_assertions) {
        let address = cursor.ins().iconst(I64, shared.rows.as_ptr().expose_provenance() as i64);
        let rows = cursor.ins().load(I64, flags, address, 0);
        let is_inside = cursor.ins().icmp(IntCC::UnsignedLessThan, index, rows);
        cursor.ins().trapz(is_inside, TrapCode::HEAP_OUT_OF_BOUNDS);
    }
    let bytes = cursor.ins().imul_imm_u(index, size_of::<Region>() as i64);
    let row = cursor.ins().iadd(table, bytes);
    let [key, cells, start] = [offset_of!(Region, key), offset_of!(Region, cells), offset_of!(Region, start)]
        .map(|field| cursor.ins().load(I64, flags, row, field as i32));
    let [mark, none] = [key_of(0, layout), 0].map(|word| cursor.ins().iconst(I64, word as i64));
    let expected = cursor.ins().bxor(handle, mark);
    let fits = cursor.ins().icmp(IntCC::Equal, key, expected);
    Row { cells: cursor.ins().select(fits, cells, none), start }
}
