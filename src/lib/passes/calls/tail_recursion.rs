//! Tail recursion into loops: a function that calls itself and returns the result jumps back to its start instead,
//! with a phi for each parameter. The `call` and `ret` go, and the loop passes can then work on it.
//!
//! ```bril
//! @factorial(n: int): int {
//!   one: int = const 1;
//!   small: bool = le n one;
//!   br small .base .step;
//! .base:
//!   ret one;
//! .step:
//!   m: int = sub n one;
//!   rest: int = call @factorial m;
//!   product: int = mul n rest;
//!   ret product;
//! }
//! ```
//!
//! `bril-opt --passes tail-recursion` gives:
//!
//! ```bril
//! @factorial(n: int): int {
//!   total: int = const 1;
//! .block:
//!   one: int = const 1;
//!   small: bool = le n one;
//!   br small .base .step;
//! .base:
//!   total: int = mul total one;
//!   ret total;
//! .step:
//!   total: int = mul total n;
//!   n: int = sub n one;
//!   jmp .block;
//! }
//! ```
//!
//! Nothing is left to do after a tail call, so the caller's variables can be reused. Here one `mul` is left, but wrapping
//! sums and products can be taken in any order. So an *accumulator* gathers the factors on the way down, and each
//! remaining `ret` multiplies by it.
//!
//! Steele, *Lambda: the ultimate GOTO*, 1977; the accumulator is from Burstall and Darlington, *A transformation system
//! for developing recursive programs*, 1977.

use cranelift_entity::EntitySet;

use super::call_graph::{callees, fits};
use crate::ir::{Block, BlockData, Constant, ENTRY, FuncId, Function, Inst, Module, Op, Phi, Slot, Var};
use crate::passes::context::Context;
use crate::passes::control::restructure::tidy;
use crate::passes::loops::safe_to_hoist::EarlyRunning;
use crate::syntax::Type;

/// How many empty blocks may lie between the call and the return. It bounds the search.
const MAX_BLOCKS_PASSED: usize = 8;

pub(crate) fn make_loops(module: &mut Module, context: &mut Context) -> usize {
    let mut changes = 0;
    for (id, function) in module.functions.iter_mut() {
        let calls = callees(function).filter(|&callee| callee == id).count();
        if calls == 0 {
            continue;
        }
        let mut sites: Vec<Site> = function.blocks.keys().filter_map(|block| tail_call(function, id, block)).collect();
        // The accumulator reads its operand before a call that might have ended the run.
        let early = EarlyRunning::of(function, context);
        sites.retain(|site| site.pending.is_none_or(|(_, operand)| early.is_sure_to_fit(operand, Slot::Int)));
        // An accumulator has a price on every real call, so it must put an end to the recursion.
        let mut op = sites.iter().find_map(|site| site.pending).map(|(op, _)| op);
        if sites.len() < calls || sites.iter().any(|site| site.pending.is_some_and(|it| Some(it.0) != op)) {
            sites.retain(|site| site.pending.is_none());
            op = None;
        }
        if !sites.is_empty() {
            let header = make_loop(function, &mut sites);
            op.into_iter().for_each(|op| add_accumulator(function, header, &sites, op));
            tidy(function);
            changes += sites.len();
        }
    }
    changes
}

/// A block that ends in a tail call.
struct Site {
    block: Block,
    /// The `add` or `mul` that is still applied to the result, and its other operand.
    pending: Option<(Op, Var)>,
}

fn tail_call(function: &Function, id: FuncId, block: Block) -> Option<Site> {
    let (call, last, pending) = match &function.blocks[block].body[..] {
        [.., call, last] if matches!(last.op, Op::Add | Op::Mul) && function.return_type == Some(Type::Int) => {
            let other = *last.args.iter().find(|&&arg| Some(arg) != call.dest)?;
            last.args.contains(&call.dest?).then_some((call, last, Some((last.op, other))))?
        }
        [.., call] => (call, call, None),
        [] => return None,
    };
    let is_tail_call = call.callee() == Some(id) && fits(call, function) && returns_at_once(function, block, last.dest);
    (is_tail_call && is_worthwhile(function, call)).then_some(Site { block, pending })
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

/// Returns the loop's header, which has taken over the code of the entry block.
fn make_loop(function: &mut Function, sites: &mut [Site]) -> Block {
    let old_entry = std::mem::take(&mut function.blocks[ENTRY]);
    let header = function.blocks.push(old_entry);
    function.blocks[ENTRY] = BlockData::leading_to(header);
    let moved = |block: Block| if block == ENTRY { header } else { block };
    function.rename_predecessors(moved);

    // The body goes on reading the old variables, which the phis now assign.
    let mut phis = Vec::new();
    for index in 0..function.params.len() {
        let inner = function.params[index].var;
        function.params[index].var = function.new_version(inner);
        let param = &function.params[index];
        phis.push(Phi::new(inner, Some(param.ty.clone()), vec![(ENTRY, param.var)]));
    }
    for site in sites {
        site.block = moved(site.block);
        let data = &mut function.blocks[site.block];
        data.body.truncate(data.body.len() - usize::from(site.pending.is_some()));
        let call = data.body.pop().expect("the block ends in the call");
        phis.iter_mut().zip(call.args.iter()).for_each(|(phi, &arg)| phi.inputs.push((site.block, arg)));
        data.go_to(header);
    }
    function.blocks[header].phis = phis;
    header
}

fn add_accumulator(function: &mut Function, header: Block, sites: &[Site], op: Op) {
    let [neutral, total] = [(); 2].map(|()| function.vars.push("total".into()));
    function.blocks[ENTRY].body.push(Inst::constant(neutral, Constant::Int((op == Op::Mul).into())));
    let combine = |function: &mut Function, block: Block, operand: Var| {
        let dest = function.new_version(total);
        // As early as it can go, so that the operand is not kept while its next value is made.
        let body = &mut function.blocks[block].body;
        let place =
            body.iter().rposition(|inst| inst.dest == Some(operand) || !inst.op.is_pure()).map_or(0, |it| it + 1);
        body.insert(place, Inst::assign(dest, Type::Int, op, &[total, operand]));
        dest
    };
    let mut inputs = vec![(ENTRY, neutral)];
    for &Site { block, pending } in sites {
        inputs.push((block, pending.map_or(total, |(_, operand)| combine(function, block, operand))));
    }
    function.blocks[header].phis.push(Phi::new(total, Some(Type::Int), inputs));
    for block in function.blocks.keys() {
        if let (Op::Ret, &[result]) = (function.blocks[block].exit.op, &function.blocks[block].exit.args[..]) {
            function.blocks[block].exit.args[0] = combine(function, block, result);
        }
    }
}
