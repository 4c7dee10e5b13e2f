//! Copy propagation: whoever reads a copy reads its source instead, and the copy goes.
//!
//! ```bril
//! @main(a: int) {
//!   b: int = id a;
//!   c: int = id b;
//!   a: int = add a a;
//!   print c a;
//! }
//! ```
//!
//! `bril-opt --passes copy-prop` gives:
//!
//! ```bril
//! @main(a: int) {
//!   a.1: int = add a a;
//!   print a a.1;
//! }
//! ```
//!
//! In SSA the source never changes, and its assignment dominates the copy and so every reader. That is why the second
//! `a` above, being another variable, does no harm. A phi whose inputs are all one variable, or the phi itself, is a
//! copy too.
//!
//! Appel, *Modern Compiler Implementation*, 19.3.

use cranelift_entity::EntitySet;

use super::algebra::suits;
use super::dce::{constant_values, eliminate_dead_code};
use crate::analysis::{Cfg, Dominators, Groups, UnionFind, ValueGraph};
use crate::ir::{Function, Op, Phi, Var};
use crate::passes::control::restructure::apply_replacements;

pub(crate) fn propagate(function: &mut Function) -> usize {
    let mut sources = UnionFind::default();
    let mut changes = 0;
    for block in function.blocks.values_mut() {
        for copy in block.body.extract_if(.., |inst| inst.op == Op::Id) {
            sources.merge(copy.dest.expect("a copy has a destination"), copy.args[0]);
            changes += 1;
        }
    }
    changes += merge_trivial_phis(function, &mut sources);
    if changes == 0 {
        return 0;
    }
    function.blocks.values_mut().for_each(|block| block.phis.retain(|phi| sources.root(phi.dest) == phi.dest));
    apply_replacements(function, sources);
    changes
}

/// Removing one phi can make those that read it trivial in turn.
fn merge_trivial_phis(function: &Function, sources: &mut UnionFind<Var>) -> usize {
    let mut readers = Vec::new();
    for phi in function.phis() {
        readers.extend(phi.inputs.iter().map(|&(_, input)| (sources.root(input), phi)));
    }
    let readers = Groups::from(readers);
    let mut pending: std::collections::VecDeque<&Phi> = function.phis().collect();
    let mut checked = EntitySet::new();
    let mut merged = 0;
    while let Some(phi) = pending.pop_front() {
        checked.insert(phi.dest);
        if sources.root(phi.dest) != phi.dest {
            continue;
        }
        let mut inputs = phi.inputs.iter().map(|&(_, input)| sources.root(input)).filter(|&input| input != phi.dest);
        if let Some(only) = inputs.next().filter(|&first| inputs.all(|input| input == first)) {
            sources.merge(phi.dest, only);
            pending.extend(readers[phi.dest].iter().filter(|reader| checked.remove(reader.dest)));
            merged += 1;
        }
    }
    merged
}

/// Leaving SSA turns a constant that several phis share into copies of it. Writing the constant again costs the
/// same as a copy, and may leave the shared one unread.
pub(crate) fn restore_constants(function: &mut Function) {
    if !function.contains(Op::Id) {
        return;
    }
    let cfg = Cfg::of(function);
    let dominators = Dominators::of(&cfg);
    let graph = ValueGraph::of(function, &cfg, &dominators);
    let constants = constant_values(function, &graph, &dominators);
    for (block, data) in function.blocks.iter_mut() {
        for (index, inst) in data.body.iter_mut().enumerate() {
            let value = constants[graph.inst(block, index)];
            if let Some(value) = value.filter(|&value| suits(value, inst.ty.as_ref())) {
                inst.become_constant(value);
            }
        }
    }
    eliminate_dead_code(function);
}
