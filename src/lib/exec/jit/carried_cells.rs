//! Keeps a cell's value in a register from one trip of a loop to the next.
//!
//! A loop like `sum[i] += a[k] * b[k]` waits on every trip for its own last store to come back from memory. If that is
//! the only store in the loop, and every trip makes it, then the next trip's load gives just what was stored. The store
//! stays, and so does every check. This is partial redundancy elimination of a load, across the back edge.

use cranelift_codegen::Context;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::F64;
use cranelift_codegen::ir::{Block, Function, Inst, InstBuilder, InstructionData, Opcode, Value};
use cranelift_codegen::loop_analysis::Loop;
use rustc_hash::FxHashMap;

use super::rows::block_of;

/// A float that a loop loads and then stores. Processors pass an integer from a store to a load fast enough.
struct Update {
    header: Block,
    load: Inst,
    stored: Value,
    /// The branches to the header, and whether each comes from inside the loop.
    entries: Vec<(Inst, bool)>,
}

/// The context must know its dominators and loops, which this spoils. Invariant addresses must have been hoisted.
pub fn carry_cells(context: &mut Context) {
    let Context { func, loop_analysis: loops, .. } = &*context;
    let mut bodies = FxHashMap::<Loop, Vec<Inst>>::default();
    for block in func.layout.blocks() {
        if let Some(innermost) = loops.innermost_loop(block) {
            bodies.entry(innermost).or_default().extend(func.layout.block_insts(block));
        }
    }
    for outer in loops.loops().filter_map(|it| loops.loop_parent(it)) {
        bodies.remove(&outer);
    }
    let updates = Vec::from_iter(bodies.iter().filter_map(|(&it, body)| find_update(context, it, body)));
    updates.into_iter().for_each(|update| carry(&mut context.func, update));
}

fn find_update(context: &Context, innermost: Loop, body: &[Inst]) -> Option<Update> {
    let Context { func, cfg, domtree, loop_analysis: loops, .. } = context;
    let data = |inst: Inst| func.dfg.insts[inst];
    let mut writers = body.iter().filter(|&&inst| data(inst).opcode().can_store() || data(inst).opcode().is_call());
    let (&store, None) = (writers.next()?, writers.next()) else { return None };
    let InstructionData::Store { opcode: Opcode::Store, args: [stored, address], offset, .. } = data(store) else {
        return None;
    };
    let reads_it = |&inst: &Inst| {
        matches!(data(inst), InstructionData::Load { opcode: Opcode::Load, arg, offset: at, .. } if (arg, at) == (address, offset))
            && func.dfg.value_type(func.dfg.first_result(inst)) == F64
            && domtree.dominates(inst, store, &func.layout)
    };
    let (load, header) = (body.iter().copied().find(reads_it)?, loops.loop_header(innermost));
    let entries = Vec::from_iter(cfg.pred_iter(header).map(|it| (it.inst, loops.is_in_loop(it.block, innermost))));
    let is_carried = func.dfg.value_type(stored) == F64
        && !loops.is_in_loop(block_of(func, address)?, innermost)
        && entries.iter().all(|&(branch, is_inside)| !is_inside || domtree.dominates(store, branch, &func.layout));
    is_carried.then_some(Update { header, load, stored, entries })
}

/// The first trip must read memory, and not before its bounds are checked. So it starts with a NaN, and any trip that
/// has a NaN takes a detour through the load.
fn carry(func: &mut Function, Update { header, load, stored, entries }: Update) {
    let carried = func.dfg.append_block_param(header, F64);
    for (branch, is_inside) in entries {
        let passed = if is_inside { stored } else { FuncCursor::new(func).at_inst(branch).ins().f64const(f64::NAN) };
        let graph = &mut func.dfg;
        for edge in graph.insts[branch].branch_destination_mut(&mut graph.jump_tables, &mut graph.exception_tables) {
            if edge.block(&graph.value_lists) == header {
                edge.append_argument(passed, &mut graph.value_lists);
            }
        }
    }
    let before = func.layout.inst_block(load).expect("the load is in the loop");
    let [detour, after] = [(); 2].map(|()| func.dfg.make_block());
    func.layout.split_block(after, load);
    func.layout.remove_inst(load);
    func.layout.append_block(detour);
    func.layout.set_cold(detour);
    func.layout.append_inst(load, detour);
    let result = func.dfg.first_result(load);
    let loaded = func.dfg.replace_result(result, F64);
    func.dfg.attach_block_param(after, result);

    let mut cursor = FuncCursor::new(func).at_bottom(detour);
    cursor.ins().jump(after, &[loaded.into()]);
    cursor.goto_bottom(before);
    let is_nan = cursor.ins().fcmp(FloatCC::Unordered, carried, carried);
    cursor.ins().brif(is_nan, detour, &[], after, &[carried.into()]);
}
