//! Hoisting constants out of functions. In Bril a `const` costs as much as any instruction, and an argument costs
//! nothing. So a function that runs many times does better to be handed its constants than to make them each time.
//!
//! ```bril
//! @stars(n: int) {
//!   one: int = const 1;
//!   more: bool = gt n one;
//!   br more .again .end;
//! .again:
//!   m: int = sub n one;
//!   call @stars m;
//! .end:
//!   print n;
//! }
//! @main(n: int) { call @stars n; }
//! ```
//!
//! `bril-opt --passes hoist-constants` gives:
//!
//! ```bril
//! @stars(n: int, one: int) {
//!   more: bool = gt n one;
//!   br more .again .end;
//! .again:
//!   m: int = sub n one;
//!   call @stars m one;
//! .end:
//!   print n;
//! }
//! @main(n: int) {
//!   one: int = const 1;
//!   call @stars n one;
//! }
//! ```
//!
//! This is loop-invariant code motion with recursion for the loop. A function is *busy* if it calls itself, or is
//! called from a loop or a busy function, and then all its constants move. Of any other function only those move that
//! every call would make, which cannot cost more. Callees go first, so a constant can climb through several callers.
//!
//! The change of signature is that of *lambda lifting* (Johnsson, 1985).

use cranelift_entity::{EntitySet, SecondaryMap};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::call_graph::{CallGraph, callees, private_functions};
use crate::analysis::{Definitions, UnionFind};
use crate::ir::{Constant, ENTRY, FuncId, Function, Inst, Module, Origin, Param, Var};
use crate::passes::context::Context;
use crate::passes::control::restructure::apply_replacements;
use crate::syntax::Name;

/// More would be hard to read, and would make a long chain of calls quadratic.
const MAX_ADDED: usize = 10;

pub(crate) fn hoist(module: &mut Module, context: &mut Context) -> usize {
    let private = private_functions(module);
    if private.is_empty() {
        return 0;
    }
    let graph = CallGraph::of(module);
    let busy = busy_functions(module, &graph, context);
    let mut added = SecondaryMap::<FuncId, Vec<(Constant, Name)>>::new();
    let (mut done, mut near_a_cycle) = (EntitySet::new(), EntitySet::new());
    for &id in &graph.callees_first {
        let function = &mut module.functions[id];
        pass_constants(function, &added);
        // In a cycle of several functions, one has a caller that is already done and so cannot pass it anything.
        // It goes on making constants for the others, which must then ask for no more than they are sure to use.
        let is_too_late = graph.callers[id].iter().any(|&caller| done.contains(caller));
        done.insert(id);
        if callees(function).any(|callee| !done.contains(callee) || near_a_cycle.contains(callee)) {
            near_a_cycle.insert(id);
        }
        if private.contains(id) && !is_too_late {
            added[id] = make_parameters(function, id, busy.contains(id) && !near_a_cycle.contains(id));
        }
    }
    added.values().map(Vec::len).sum()
}

fn make_parameters(function: &mut Function, id: FuncId, is_busy: bool) -> Vec<(Constant, Name)> {
    let definitions = Definitions::of(function);
    let is_recursive = callees(function).any(|callee| callee == id);
    let mut params = IndexMap::<Constant, Var, FxBuildHasher>::default();
    let mut replacements = UnionFind::default();
    for (_, data) in function.blocks.iter_mut().filter(|(block, _)| is_busy || *block == ENTRY) {
        data.body.retain(|inst| {
            let Some((dest, value)) = inst.dest.zip(inst.as_constant()) else { return true };
            // The first value of a variable that changes would only turn from a `const` into a copy.
            let is_initial = definitions[dest].in_phi && definitions[dest].reads == 1;
            let has_place = params.len() < MAX_ADDED || params.contains_key(&value);
            if inst.ty != Some(value.ty())
                || !has_place
                || is_initial && (is_recursive || definitions[dest].block != ENTRY)
            {
                return true;
            }
            replacements.merge(dest, *params.entry(value).or_insert(dest));
            false
        });
    }
    apply_replacements(function, replacements);
    function.params.extend(params.iter().map(|(value, &var)| Param { var, ty: value.ty(), origin: Origin::default() }));
    for call in function.insts_mut().filter(|inst| inst.callee() == Some(id)) {
        params.values().for_each(|&var| call.args.push(var));
    }
    params.into_iter().map(|(value, var)| (value, function.vars[var].clone())).collect()
}

/// Makes the constants just before each call. `licm` and `gvn` then move and merge them like any others.
fn pass_constants(function: &mut Function, added: &SecondaryMap<FuncId, Vec<(Constant, Name)>>) {
    for block in function.blocks.values_mut() {
        for mut inst in std::mem::take(&mut block.body) {
            for (value, name) in inst.callee().map_or(&[][..], |callee| &added[callee]) {
                let var = function.vars.push(name.clone());
                block.body.push(Inst::constant(var, *value));
                inst.args.push(var);
            }
            block.body.push(inst);
        }
    }
}

fn busy_functions(module: &Module, graph: &CallGraph, context: &mut Context) -> EntitySet<FuncId> {
    let mut busy = EntitySet::new();
    for &id in graph.callees_first.iter().rev() {
        let function = &module.functions[id];
        busy.extend(graph.callers[id].contains(&id).then_some(id));
        let (is_busy, blocks) = (busy.contains(id), context.graph(function));
        for (_, data) in function.blocks.iter().filter(|(block, _)| is_busy || blocks.loops().depth(*block) > 0) {
            busy.extend(data.insts().filter_map(Inst::callee));
        }
    }
    busy
}
