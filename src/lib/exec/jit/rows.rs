//! Looking up the region of a pointer, once and outside loops.
//!
//! A region's row in the table changes only at an `alloc` or a `free`, and compiled code reads the table's address
//! afresh after each. So in SSA form, two lookups with the same value for the address and the same handle give the
//! same row, and a loop that defines neither can do its lookup beforehand. A loop that allocates on only some of its
//! paths has the address as a block parameter. Then the row is *carried* as a parameter too, and is looked up again
//! only on those paths.
//!
//! Cranelift would do that only for loads that are `readonly`, which is a promise that the memory never changes during
//! the whole call. So the translator leaves stand-ins, and this pass replaces them by ordinary loads in the best place.
//!
//! A lookup that has been moved may run although its access does not. That is safe, because a lookup cannot fail and
//! every head, even one that is not a pointer's, indexes the table.

use std::collections::VecDeque;
use std::mem::offset_of;

use cranelift_codegen::Context;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, Function, Inst, InstBuilder, MemFlagsData, TrapCode, Value, ValueDef};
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

/// How many loops a lookup may be moved out of.
const FURTHEST_HOIST: usize = 8;

/// How many rows may be carried into blocks, for each access.
const CARRIES_PER_ACCESS: usize = 4;

/// The table, the handle and the layout.
type Question = (Value, Value, Kind);

/// The context must know its dominators and loops, and have no block parameter that always gets the same value.
pub fn place_lookups(context: &mut Context, lookups: &[Lookup], shared: &Shared) {
    let (looked_up, carried, unsent) = Default::default();
    let mut placer =
        Placer { context, shared, looked_up, carried, unsent, carries_left: lookups.len() * CARRIES_PER_ACCESS };
    for &Lookup { table, handle, layout, stand_in } in lookups {
        let function = &placer.context.func;
        if block_of(function, stand_in.cells).is_none() {
            continue;
        }
        let question = (function.dfg.resolve_aliases(table), function.dfg.resolve_aliases(handle), layout);
        let row = placer.row(question, function.dfg.value_def(stand_in.cells).unwrap_inst());
        let function = &mut placer.context.func;
        for (stand_in, value) in [(stand_in.cells, row.cells), (stand_in.start, row.start)] {
            let constant = function.dfg.value_def(stand_in).unwrap_inst();
            function.layout.remove_inst(constant);
            function.dfg.clear_results(constant);
            function.dfg.change_to_alias(stand_in, value);
        }
    }
    // In the order of the parameters, since each adds arguments to the same branches.
    while let Some(question) = placer.unsent.pop_front() {
        placer.send(question);
    }
}

struct Placer<'a> {
    context: &'a mut Context,
    shared: &'a Shared,
    looked_up: FxHashMap<Question, Vec<Row>>,
    /// The rows that are parameters of a block, beside their table.
    carried: FxHashMap<Question, Row>,
    /// Those that the branches to the block do not pass yet.
    unsent: VecDeque<Question>,
    carries_left: usize,
}

impl Placer<'_> {
    /// The answer, in values that the instruction `user` can read.
    fn row(&mut self, question: Question, user: Inst) -> Row {
        if let Some(row) = self.carried.get(&question).copied().or_else(|| self.carry(question)) {
            return row;
        }
        let (Context { func, domtree, .. }, earlier) = (&*self.context, self.looked_up.entry(question).or_default());
        let dominates = |row: &&Row| domtree.dominates(func.dfg.value_def(row.cells).unwrap_inst(), user, &func.layout);
        if let Some(&row) = earlier.iter().rev().take(CANDIDATES).find(dominates) {
            return row;
        }
        let (table, handle, layout) = question;
        let place = outside_loops(self.context, user, [table, handle]).unwrap_or(user);
        let row =
            look_up(&mut FuncCursor::new(&mut self.context.func).at_inst(place), table, handle, layout, self.shared);
        earlier.push(row);
        row
    }

    /// Makes the row a parameter beside the table, if that is a parameter in a loop that leaves the handle alone.
    fn carry(&mut self, question @ (table, handle, _): Question) -> Option<Row> {
        let Context { func, domtree, loop_analysis: loops, .. } = &mut *self.context;
        let ValueDef::Param(join, _) = func.dfg.value_def(table) else { return None };
        let home = block_of(func, handle)?;
        if loops.is_in_loop(home, loops.innermost_loop(join)?) || !domtree.block_dominates(home, join) {
            return None;
        }
        self.carries_left = self.carries_left.checked_sub(1)?;
        let [cells, start] = [(); 2].map(|()| func.dfg.append_block_param(join, I64));
        self.carried.insert(question, Row { cells, start });
        self.unsent.push_back(question);
        Some(Row { cells, start })
    }

    /// Has each branch that passes a table pass the row in that table too.
    fn send(&mut self, (table, handle, layout): Question) {
        let ValueDef::Param(join, position) = self.context.func.dfg.value_def(table) else {
            unreachable!("a row is carried only beside a parameter")
        };
        for branch in self.context.cfg.pred_iter(join).map(|source| source.inst).collect::<Vec<_>>() {
            for which in 0..2 {
                let graph = &self.context.func.dfg;
                let edges = graph.insts[branch].branch_destination(&graph.jump_tables, &graph.exception_tables);
                let edge = edges.get(which).filter(|edge| edge.block(&graph.value_lists) == join);
                let Some(passed) = edge.and_then(|edge| edge.args(&graph.value_lists).nth(position)?.as_value()) else {
                    continue;
                };
                let row = self.row((graph.resolve_aliases(passed), handle, layout), branch);
                let graph = &mut self.context.func.dfg;
                let edges =
                    graph.insts[branch].branch_destination_mut(&mut graph.jump_tables, &mut graph.exception_tables);
                edges[which].extend([row.cells, row.start], &mut graph.value_lists);
            }
        }
    }
}

/// `None` in code that has been found unreachable.
pub fn block_of(function: &Function, value: Value) -> Option<Block> {
    match function.dfg.value_def(value) {
        ValueDef::Result(inst, _) => function.layout.inst_block(inst),
        ValueDef::Param(block, _) => Some(block),
        ValueDef::Union(..) => unreachable!("only the optimiser sees its own alternatives"),
    }
}

/// The branch that leads to the outermost loop around `user` that defines neither operand.
fn outside_loops(context: &Context, user: Inst, operands: [Value; 2]) -> Option<Inst> {
    let Context { func, domtree, loop_analysis: loops, .. } = context;
    let homes = operands.map(|value| block_of(func, value));
    let innermost = loops.innermost_loop(func.layout.inst_block(user)?);
    let around = std::iter::successors(innermost, |&inner| loops.loop_parent(inner)).take(FURTHEST_HOIST);
    let outermost = around.take_while(|&it| !homes.iter().flatten().any(|&home| loops.is_in_loop(home, it))).last()?;
    func.layout.last_inst(domtree.idom(loops.loop_header(outermost))?)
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
