//! Three small passes over Cranelift's IR, which do what its own optimiser leaves undone in code that is mostly checks.

use cranelift_codegen::Context;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, BlockArg, Function, Inst, InstBuilder, InstructionData, Opcode, Value};

use super::rows::block_of;

/// Joins each block to the one before it, if that only jumps there and nothing else does. Inlining makes many such
/// blocks, and every later pass costs time for each.
pub fn join_blocks(context: &mut Context) {
    let Context { func, cfg, .. } = context;
    let mut next = func.layout.entry_block();
    while let Some(block) = next {
        let jump = func.layout.last_inst(block).expect("a block has an exit");
        let lone_target = match func.dfg.insts[jump] {
            InstructionData::Jump { destination, .. } => Some(destination),
            _ => None,
        };
        let pool = &func.dfg.value_lists;
        let Some(edge) = lone_target.filter(|edge| cfg.pred_iter(edge.block(pool)).nth(1).is_none()) else {
            next = func.layout.next_block(block);
            continue;
        };
        let (target, args): (_, Vec<BlockArg>) = (edge.block(pool), edge.args(pool).collect());
        let params = func.dfg.detach_block_params(target).as_slice(&func.dfg.value_lists).to_vec();
        for (param, arg) in params.into_iter().zip(args) {
            func.dfg.change_to_alias(param, arg.as_value().expect("only a call has other arguments"));
        }
        func.layout.remove_inst(jump);
        while let Some(inst) = func.layout.first_inst(target) {
            func.layout.remove_inst(inst);
            func.layout.append_inst(inst, block);
        }
        func.layout.remove_block(target);
    }
    context.flowgraph();
}

/// In a loop, makes `base + (row + index)` into `(base + row) + index`, where only `index` changes, and moves the
/// first sum out. That is the offset of nearly every access to a matrix. It must follow Cranelift's hoisting.
pub fn regroup_sums(context: &mut Context) {
    let Context { func, loop_analysis: loops, domtree, .. } = context;
    let sums: Vec<(Block, Inst)> =
        func.layout.blocks().flat_map(|block| func.layout.block_insts(block).map(move |inst| (block, inst))).collect();
    for (block, inst) in sums {
        let Some(innermost) = loops.innermost_loop(block) else { continue };
        let varies = |value| block_of(func, value).is_some_and(|home| loops.is_in_loop(home, innermost));
        // The invariant term of a sum that has one, and then the other.
        let terms = |inst: Inst| match func.dfg.insts[inst] {
            InstructionData::Binary { opcode: Opcode::Iadd, args: [a, b] } if varies(a) != varies(b) => {
                Some(if varies(a) { (b, a) } else { (a, b) }).filter(|&(it, _)| constant_of(func, it).is_none())
            }
            _ => None,
        };
        let Some((base, inner)) = terms(inst) else { continue };
        let Some((row, index)) = func.dfg.value_def(inner).inst().and_then(terms) else { continue };
        let Some(before) = domtree.idom(loops.loop_header(innermost)).and_then(|it| func.layout.last_inst(it)) else {
            continue;
        };
        let hoisted = FuncCursor::new(func).at_inst(before).ins().iadd(base, row);
        func.dfg.inst_args_mut(inst).copy_from_slice(&[hoisted, index]);
    }
}

/// Gives each branch to `fail` a cold block of its own that makes the constants, so that a check that passes does
/// nothing towards reporting a failure. Cranelift would hoist less if the blocks were there sooner; see
/// [`translate`](super::translate).
pub fn chill_failures(context: &mut Context, fail: Block) {
    let Context { func, cfg, .. } = context;
    if !func.layout.is_block_inserted(fail) {
        return;
    }
    for branch in cfg.pred_iter(fail).map(|source| source.inst) {
        let InstructionData::Brif { blocks: edges, .. } = func.dfg.insts[branch] else { continue };
        let pool = &func.dfg.value_lists;
        let failing = usize::from(edges[1].block(pool) == fail);
        let args: Vec<Value> = edges[failing].args(pool).filter_map(|arg| arg.as_value()).collect();
        // Only the branch that is never taken has something other than the index of a failure to pass.
        if args.first().is_some_and(|&index| constant_of(func, index).is_none()) {
            func.dfg.insts[branch] = InstructionData::Jump { opcode: Opcode::Jump, destination: edges[1 - failing] };
            continue;
        }
        let cold = func.dfg.make_block();
        func.layout.append_block(cold);
        func.layout.set_cold(cold);
        let mut cursor = FuncCursor::new(func).at_bottom(cold);
        let mut remake = |arg| constant_of(cursor.func, arg).map_or(arg, |word| cursor.ins().iconst(I64, word)).into();
        let args: Vec<BlockArg> = args.into_iter().map(&mut remake).collect();
        cursor.ins().jump(fail, &args);
        let edge = func.dfg.block_call(cold, &[]);
        if let InstructionData::Brif { blocks, .. } = &mut func.dfg.insts[branch] {
            blocks[failing] = edge;
        }
    }
}

pub fn constant_of(function: &Function, value: Value) -> Option<i64> {
    match function.dfg.insts[function.dfg.value_def(value).inst()?] {
        InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm.bits()),
        _ => None,
    }
}
