//! Inlining: a call is replaced by a copy of the callee, which saves the `call` and the `ret` and shows each side
//! what the other does.
//!
//! ```bril
//! @max(a: int, b: int): int {
//!   first: bool = gt a b;
//!   br first .a .b;
//! .a:
//!   ret a;
//! .b:
//!   ret b;
//! }
//! @main(x: int, y: int) {
//!   m: int = call @max x y;
//!   print m;
//! }
//! ```
//!
//! `bril-opt --passes inline,dead-functions,layout` gives:
//!
//! ```bril
//! @main(x: int, y: int) {
//!   first: bool = gt x y;
//!   br first .block .b;
//! .b:
//!   x: int = id y;
//! .block:
//!   print x;
//! }
//! ```
//!
//! The copy has variables of its own. In SSA it never assigns its parameters, so it can read the arguments directly, and
//! its `ret`s become the inputs of a phi.
//!
//! The choice is made from the leaves of the call graph up, where the size that each function will have is known.
//! A function with one caller costs no space, since the original then goes. Others are inlined while there is room.
//! The copying runs from the callers down, so that no code is copied twice over.
//!
//! In each cycle of calls one function stays a function. If it is small it is still inlined one level deep, into
//! itself too, which halves the calls that the recursion makes.
//!
//! Cooper and Torczon, *Engineering a Compiler*, 8.7.1.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::call_graph::{CallGraph, callees, fits};
use crate::analysis::Definitions;
use crate::ir::{Block, BlockData, ENTRY, FuncId, Function, Inst, Module, Op, Phi, Var};
use crate::passes::context::Context;
use crate::passes::control::restructure::tidy;

/// The largest function that is copied more than once.
const MAX_COPIED: usize = 120;
/// Each further level of a recursion saves less than the one before, and doubles the size at least.
const MAX_RECURSIVE: usize = 30;

pub(crate) fn inline_calls(module: &mut Module, context: &mut Context) -> usize {
    let Plan { inlined, recursive } = Plan::of(module, context.room / 2);
    let originals: FxHashMap<FuncId, Function> = inlined.iter().map(|id| (id, module.functions[id].clone())).collect();
    // What is inlined everywhere is about to be deleted, so expanding it too would be wasted, and could be quadratic.
    let callers = module.functions.iter_mut().filter(|&(id, _)| !inlined.contains(id) || recursive.contains(id));
    callers.map(|(_, caller)| expand(caller, &originals, &recursive)).sum()
}

struct Plan {
    inlined: EntitySet<FuncId>,
    /// One function of each cycle of calls.
    recursive: EntitySet<FuncId>,
}

impl Plan {
    fn of(module: &Module, mut budget: usize) -> Self {
        let CallGraph { callees_first, recursive, callers } = CallGraph::of(module);
        let mut plan = Self { inlined: EntitySet::new(), recursive };
        if module.functions.keys().all(|id| callers[id].is_empty()) {
            return plan;
        }
        let mut sizes = SecondaryMap::<FuncId, usize>::new();
        let main = module.main();
        let costly = costly_to_inline(module);
        for id in callees_first {
            let function = &module.functions[id];
            sizes[id] = function.size()
                + callees(function).filter(|&it| plan.inlined.contains(it)).map(|it| sizes[it]).sum::<usize>();
            let original_goes = main.is_some() && !plan.recursive.contains(id);
            let growth = callers[id].len().saturating_sub(original_goes.into()) * sizes[id];
            let max_size = if plan.recursive.contains(id) { MAX_RECURSIVE } else { MAX_COPIED };
            let is_affordable = growth == 0 || sizes[id] <= max_size && growth <= budget;
            if !callers[id].is_empty()
                && Some(id) != main
                && is_affordable
                && !costly.contains(id)
                && can_inline(function)
            {
                plan.inlined.insert(id);
                budget -= growth;
            }
        }
        plan
    }
}

/// Passing an argument is free. Inlined, a parameter that the callee changes needs a copy unless the caller is done
/// with the argument. These are the functions where some call would need more copies than its `call` and `ret` cost.
fn costly_to_inline(module: &Module) -> EntitySet<FuncId> {
    let mut changed = SecondaryMap::<FuncId, Vec<bool>>::new();
    let mut sites = Vec::new();
    for (id, function) in module.functions.iter() {
        let definitions = Definitions::of(function);
        changed[id] = function.params.iter().map(|param| definitions[param.var].in_phi).collect();
        for (block, data) in function.blocks.iter() {
            let is_spare = |arg: &Var| {
                let made = &definitions[*arg];
                made.reads == 1 && made.op.is_some() && made.block == block
            };
            let site = |call: &Inst| Some((call.callee()?, call.args.iter().map(is_spare).collect::<Vec<_>>()));
            sites.extend(data.body.iter().filter_map(site));
        }
    }
    let mut costly = EntitySet::new();
    for (callee, spare) in sites {
        let copies = changed[callee].iter().zip(spare).filter(|&(&is_changed, is_spare)| is_changed && !is_spare);
        let saved = 1 + usize::from(module.functions[callee].return_type.is_some());
        costly.extend((copies.count() > saved).then_some(callee));
    }
    costly
}

/// Ending without the declared result is an error that only a real call reports. An unknown opcode may care which
/// function it is in.
fn can_inline(function: &Function) -> bool {
    function.insts().all(|inst| match inst.op {
        Op::Ret | Op::End => inst.args.is_empty() == function.return_type.is_none(),
        op => op != Op::Unknown,
    })
}

fn expand(caller: &mut Function, originals: &FxHashMap<FuncId, Function>, recursive: &EntitySet<FuncId>) -> usize {
    // Each block to scan, and whether it lies inside a copy of a recursive function.
    let mut pending: Vec<(Block, bool)> = caller.blocks.keys().map(|block| (block, false)).collect();
    // The block that has taken over each split block's exit.
    let mut tails = SecondaryMap::<Block, Option<Block>>::new();
    let mut changes = 0;
    while let Some((first, is_nested)) = pending.pop() {
        let mut block = first;
        for inst in std::mem::take(&mut caller.blocks[first].body) {
            let id = inst.callee().filter(|&id| !(is_nested && recursive.contains(id)));
            let Some((id, callee)) =
                id.and_then(|id| Some((id, originals.get(&id).filter(|callee| fits(&inst, callee))?)))
            else {
                caller.blocks[block].body.push(inst);
                continue;
            };
            let after = splice(caller, block, &inst, callee);
            let copied = (after.as_u32() + 1..caller.blocks.len() as u32).map(Block::from_u32);
            pending.extend(copied.map(|copy| (copy, is_nested || recursive.contains(id))));
            (block, tails[first]) = (after, Some(after));
            changes += 1;
        }
    }
    if changes > 0 {
        caller.rename_predecessors(|from| tails[from].unwrap_or(from));
        tidy(caller);
    }
    changes
}

/// Makes `block` go on to a copy of `callee`. Returns the block that the copy returns to, which has taken over the
/// exit of `block`. The copy's blocks follow it.
fn splice(caller: &mut Function, block: Block, call: &Inst, callee: &Function) -> Block {
    let mut copy = callee.clone();
    let mut vars = SecondaryMap::<Var, Option<Var>>::new();
    callee.params.iter().zip(&call.args).for_each(|(param, &arg)| vars[param.var] = Some(arg));
    copy.replace_vars(|var| *vars[var].get_or_insert_with(|| caller.vars.push(callee.vars[var].clone())));

    let after = caller.blocks.push(BlockData::default());
    let relocated = |block: Block| Block::from_u32(after.as_u32() + 1 + block.as_u32());
    let mut results = Vec::new();
    for (old, mut data) in copy.blocks {
        data.targets.iter_mut().for_each(|target| *target = relocated(*target));
        data.rename_predecessors(relocated);
        if matches!(data.exit.op, Op::Ret | Op::End) {
            results.extend(data.exit.args.first().map(|&result| (relocated(old), result)));
            data.go_to(after);
        }
        caller.blocks.push(data);
    }
    let phis = call.dest.map(|dest| Phi::new(dest, call.ty.clone(), results)).into_iter().collect();
    let BlockData { exit, targets, .. } = &caller.blocks[block];
    caller.blocks[after] = BlockData { phis, exit: exit.clone(), targets: targets.clone(), ..BlockData::default() };
    caller.blocks[block].go_to(relocated(ENTRY));
    after
}
