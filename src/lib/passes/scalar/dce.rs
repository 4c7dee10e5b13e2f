//! Dead code elimination, in or out of SSA: delete what nothing observable depends on.
//!
//! ```bril
//! @main(n: int) {
//!   x: int = const 1;
//!   x: int = const 2;
//!   half: int = div n x;
//!   risky: int = div x n;
//!   print x;
//! }
//! ```
//!
//! `dce` gives:
//!
//! ```bril
//! @main(n: int) {
//!   x: int = const 2;
//!   risky: int = div x n;
//!   print x;
//! }
//! ```
//!
//! It is *mark and sweep* (Cooper and Torczon, *Engineering a Compiler*, section 10.2): mark each instruction that
//! can be observed, then each one whose result a marked one reads, and delete the rest. That is right because all
//! that is left reads the same values as before. It finds more than deleting unread variables would: a value that is
//! overwritten before any read, and a cycle of phis or copies that only feeds itself.
//!
//! A failure is observable, so an unused `div` stays unless its divisor is known not to be zero. Every branch is
//! marked too, since a loop that computes nothing may still never end.

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use crate::analysis::{Cfg, Dominators, Source, SsaValue, ValueGraph};
use crate::ir::{Constant, Function, Inst, Op, Var, character};

/// Says how many instructions it deleted from the reachable blocks.
pub(crate) fn eliminate_dead_code(function: &mut Function) -> usize {
    function.remove_unreachable_blocks();
    let cfg = Cfg::of(function);
    let dominators = Dominators::of(&cfg);
    let graph = ValueGraph::of(function, &cfg, &dominators);

    let needed = if function.speculates() {
        needed_by_name(function, &graph)
    } else {
        let constants = constant_values(function, &graph, &dominators);
        let observable = graph.values().filter(|&value| {
            let last_operand = graph.inputs(value).last().and_then(|&input| constants[input]);
            graph.instruction(value, function).is_some_and(|inst| is_observable(inst, last_operand))
        });
        needed_by_value(function, &graph, observable.collect())
    };

    let before = function.size();
    for (block, data) in function.blocks.iter_mut() {
        let mut phis = (0..).map(|index| graph.phi(block, index));
        data.phis.retain(|_| phis.next().is_some_and(|value| needed.contains(value)));
        let mut insts = (0..).map(|index| graph.inst(block, index));
        data.body.retain(|_| insts.next().is_some_and(|value| needed.contains(value)));
    }
    before - function.size()
}

/// Whether `inst` matters even if nothing reads its result, given its last operand if that is a constant.
pub(crate) fn is_observable(inst: &Inst, last_operand: Option<Constant>) -> bool {
    match (inst.op, last_operand) {
        (Op::Div, Some(Constant::Int(divisor))) => divisor == 0,
        (Op::IntToChar, Some(Constant::Int(code_point))) => character(code_point).is_err(),
        // Null is no region, so it cannot leak.
        (Op::Alloc, Some(Constant::Int(size))) => size != 0,
        (op, _) => !op.is_pure(),
    }
}

/// The values that are a `const`, or a copy of one.
pub(crate) fn constant_values(
    function: &Function,
    graph: &ValueGraph,
    dominators: &Dominators,
) -> SecondaryMap<SsaValue, Option<Constant>> {
    let mut constants = SecondaryMap::new();
    for &block in dominators.preorder() {
        for (index, inst) in function.blocks[block].insts().enumerate() {
            let value = graph.inst(block, index);
            constants[value] = if inst.op == Op::Id { constants[graph.inputs(value)[0]] } else { inst.as_constant() };
        }
    }
    constants
}

/// A read that no assignment reaches may be on a path that never runs. A type checker still wants its variable to be
/// assigned somewhere, so one assignment stays.
fn needed_by_value(function: &Function, graph: &ValueGraph, mut roots: Vec<SsaValue>) -> EntitySet<SsaValue> {
    loop {
        let needed = graph.needed_by(roots.iter().copied());
        if !needed.contains(SsaValue::UNASSIGNED) {
            return needed;
        }
        let mut lacking = EntitySet::new();
        needed.iter().for_each(|value| lacking.extend(variables_of(function, graph, value).1));
        let assigned = |value| variables_of(function, graph, value).0;
        let params = function.params.iter().map(|param| param.var);
        needed.iter().filter_map(assigned).chain(params).for_each(|var| _ = lacking.remove(var));
        let before = roots.len();
        roots.extend(graph.values().filter(|&value| assigned(value).is_some_and(|var| lacking.remove(var))));
        if roots.len() == before {
            return needed;
        }
    }
}

/// What the phi or instruction `value` assigns, and what it reads.
fn variables_of(function: &Function, graph: &ValueGraph, value: SsaValue) -> (Option<Var>, SmallVec<[Var; 4]>) {
    if let Source::Phi(block, index) = graph.source(value) {
        let phi = &function.blocks[block].phis[index as usize];
        return (Some(phi.dest), phi.inputs.iter().map(|(_, var)| *var).collect());
    }
    graph.instruction(value, function).map(|inst| (inst.dest, inst.args.clone())).unwrap_or_default()
}

/// A failed guard brings back values that the graph takes to be overwritten. So under speculation, to need a
/// variable is to need every assignment to it.
fn needed_by_name(function: &Function, graph: &ValueGraph) -> EntitySet<SsaValue> {
    let mut assignments = SecondaryMap::<Var, Vec<SsaValue>>::new();
    let mut pending = Vec::new();
    for value in graph.values() {
        let inst = graph.instruction(value, function);
        // A `get` is needed only if its variable is, so the `set`s of its shadow count as assignments too.
        if let Some(var) = variables_of(function, graph, value).0.or(inst.and_then(Inst::shadow)) {
            assignments[var].push(value);
        }
        pending.extend(inst.is_some_and(|inst| is_observable(inst, None)).then_some(value));
    }
    let mut needed = EntitySet::new();
    while let Some(value) = pending.pop() {
        if needed.insert(value) {
            variables_of(function, graph, value).1.into_iter().for_each(|var| pending.append(&mut assignments[var]));
        }
    }
    needed
}

#[cfg(test)]
mod tests;
