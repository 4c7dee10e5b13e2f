//! Tail recursion into loops: a function that calls itself and returns the result jumps back to its start instead,
//! with a phi for each parameter. The `call` and `ret` go, and the loop passes can then work on it.

use cranelift_entity::EntitySet;

use crate::ir::{Block, BlockData, ENTRY, FuncId, Function, Inst, Module, Op, Phi, Var};
use crate::passes::control::restructure::tidy;

/// How many empty blocks may lie between the call and the return. It bounds the search.
const MAX_BLOCKS_PASSED: usize = 8;

pub(crate) fn make_loops(module: &mut Module) -> usize {
    let mut changes = 0;
    for (id, function) in module.functions.iter_mut() {
        let sites: Vec<Block> =
            function.blocks.keys().filter(|&block| ends_in_tail_call(function, id, block)).collect();
        if !sites.is_empty() {
            make_loop(function, &sites);
            changes += sites.len();
        }
    }
    changes
}

fn ends_in_tail_call(function: &Function, id: FuncId, block: Block) -> bool {
    function.blocks[block].body.last().is_some_and(|call| {
        call.callee() == Some(id)
            && call.args.len() == function.params.len()
            && call.dest.is_some() == function.return_type.is_some()
            && returns_at_once(function, block, call.dest)
            && is_worthwhile(function, call)
    })
}

/// Whether leaving `block` does nothing but return `result`.
fn returns_at_once(function: &Function, mut block: Block, mut result: Option<Var>) -> bool {
    for _ in 0..MAX_BLOCKS_PASSED {
        let data = &function.blocks[block];
        let Some(next) = data.jump_target() else {
            return matches!(data.exit.op, Op::Ret | Op::End) && data.exit.args.as_slice() == result.as_slice();
        };
        if !function.blocks[next].body.is_empty() {
            return false;
        }
        let carrier = function.blocks[next].phis.iter().find(|phi| result.is_some() && phi.input_from(block) == result);
        (block, result) = (next, carrier.map(|phi| phi.dest).or(result));
    }
    false
}

/// Passing an argument is free, but moving one parameter into another takes a copy, and a swap takes three.
fn is_worthwhile(function: &Function, call: &Inst) -> bool {
    let mut taken = EntitySet::new();
    taken.extend(function.params.iter().map(|param| param.var));
    let moves = call.args.iter().zip(&function.params).filter(|&(&arg, param)| arg != param.var && !taken.insert(arg));
    moves.count() <= usize::from(call.dest.is_some())
}

fn make_loop(function: &mut Function, sites: &[Block]) {
    let old_entry = std::mem::take(&mut function.blocks[ENTRY]);
    let header = function.blocks.push(old_entry);
    function.blocks[ENTRY] = BlockData::leading_to(header);
    let moved = |block: Block| if block == ENTRY { header } else { block };
    function.phis_mut().flat_map(|phi| &mut phi.inputs).for_each(|(from, _)| *from = moved(*from));

    // The body goes on reading the old variables, which the phis now assign.
    let mut phis = Vec::new();
    for index in 0..function.params.len() {
        let inner = function.params[index].var;
        function.params[index].var = function.new_version(inner);
        let param = &function.params[index];
        phis.push(Phi::new(inner, Some(param.ty.clone()), vec![(ENTRY, param.var)]));
    }
    for site in sites.iter().copied().map(moved) {
        let call = function.blocks[site].body.pop().expect("the block ends in the call");
        phis.iter_mut().zip(call.args).for_each(|(phi, arg)| phi.inputs.push((site, arg)));
        function.blocks[site].go_to(header);
    }
    function.blocks[header].phis = phis;
    tidy(function);
}
