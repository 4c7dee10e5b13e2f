//! SSA destruction: each phi becomes a copy on each edge into its block, unless coalescing has made that needless.
//!
//! ```bril
//! @main(a: int, b: int, c: bool) {
//! .top:
//!   br c .left .right;
//! .left:
//!   jmp .join;
//! .right:
//! .join:
//!   x: int = phi a .left b .right;
//!   print a b x;
//! }
//! ```
//!
//! `from-ssa` gives:
//!
//! ```bril
//! @main(a: int, b: int, c: bool) {
//! .top:
//!   br c .left .right;
//! .left:
//!   x: int = id a;
//!   jmp .join;
//! .right:
//!   x: int = id b;
//! .join:
//!   print a b x;
//! }
//! ```
//!
//! That is what a phi means, so it is right as long as two classic mistakes are avoided (Briggs, Cooper, Harvey and
//! Simpson, *Practical Improvements to the Construction and Destruction of Static Single Assignment Form*, 1998).
//! - The *swap*. The phis of a block happen at once, so their copies must be put in an order that has the same effect.
//! - The *lost copy*. A copy must run only on its own edge, or it overwrites a value that another successor reads. An
//!   edge from a branch to a join, called *critical*, has no place for one, so it gets a new block.
//!
//! An `undef` input needs no copy, since any value will do. Reading an unassigned variable is an error even for a
//! copy, though, so the few variables where that could happen get a value at the entry.

use cranelift_entity::{EntitySet, SecondaryMap};
use indexmap::IndexSet;

use super::coalesce::coalesce;
use super::parallel_copy::sequence;
use super::versions::{Families, vars_in_phis};
use crate::analysis::{Cfg, Dominators, Groups, ValueGraph, VarTypes};
use crate::ir::{Block, Constant, ENTRY, Function, Inst, Op, Var};
use crate::syntax::Type;

pub(crate) fn destruct(function: &mut Function) {
    // Even a phi that nothing reads shows which names are versions.
    let in_phis = vars_in_phis(function);
    remove_unread_phis(function);
    let families = Families::of(function, &in_phis);
    let cfg = Cfg::of(function);
    let mut undefined = EntitySet::new();
    undefined.extend(function.insts().filter(|inst| inst.op == Op::Undef).filter_map(|inst| inst.dest));
    coalesce(function, &cfg, &families, &undefined);
    let types = VarTypes::declared(function);
    let temporaries = replace_phis_with_copies(function, &cfg, &types, &undefined);
    if !undefined.is_empty() {
        function.blocks.values_mut().for_each(|block| block.body.retain(|inst| inst.op != Op::Undef));
        initialize_what_copies_read(function, |var| types.get(temporaries[var].unwrap_or(var)).cloned());
    }
}

/// An unread phi would cost copies, and keep its inputs alive for nothing.
fn remove_unread_phis(function: &mut Function) {
    let inputs: Groups<Var, Var> =
        function.phis().flat_map(|phi| phi.inputs.iter().map(|&(_, input)| (phi.dest, input))).collect();
    let mut read = EntitySet::with_capacity(function.vars.len());
    let mut pending: Vec<Var> = function.insts().flat_map(|inst| inst.args.iter().copied()).collect();
    while let Some(var) = pending.pop() {
        if read.insert(var) {
            pending.extend(&inputs[var]);
        }
    }
    function.blocks.values_mut().for_each(|block| block.phis.retain(|phi| read.contains(phi.dest)));
}

/// Returns the variable that each new temporary saves.
fn replace_phis_with_copies(
    function: &mut Function,
    cfg: &Cfg,
    types: &VarTypes,
    undefined: &EntitySet<Var>,
) -> SecondaryMap<Var, Option<Var>> {
    let mut temporaries = SecondaryMap::new();
    let mut critical_edges = Vec::new();
    for block in function.blocks.keys() {
        let mut copies: Vec<(Block, (Var, Var))> = Vec::new();
        for phi in std::mem::take(&mut function.blocks[block].phis) {
            let needed = phi.inputs.iter().filter(|&&(_, input)| input != phi.dest && !undefined.contains(input));
            copies.extend(needed.map(|&(from, input)| (from, (phi.dest, input))));
        }
        copies.sort_by_key(|&(from, _)| from);
        for edge in copies.chunk_by(|a, b| a.0 == b.0) {
            let from = edge[0].0;
            let ordered = sequence(&edge.iter().map(|&(_, copy)| copy).collect::<Vec<_>>(), |saved| {
                let temporary = function.new_version(saved);
                temporaries[temporary] = Some(saved);
                temporary
            });
            let code = ordered.into_iter().map(|(to, source)| Inst {
                dest: Some(to),
                ty: types.get(temporaries[to].unwrap_or(to)).cloned(),
                ..Inst::effect(Op::Id, &[source])
            });
            if function.blocks[from].jump_target().is_some() {
                function.blocks[from].body.extend(code);
            } else if cfg.predecessors(block).len() == 1 {
                function.blocks[block].body.splice(..0, code);
            } else {
                critical_edges.push(((from, block), code.collect()));
            }
        }
    }
    function.split_edges(critical_edges);
    temporaries
}

/// Also initialises a variable that is read but no longer assigned anywhere, which a type checker would reject.
fn initialize_what_copies_read(function: &mut Function, type_of: impl Fn(Var) -> Option<Type>) {
    let cfg = Cfg::of(function);
    let graph = ValueGraph::of(function, &cfg, &Dominators::of(&cfg));
    let unassigned = graph.may_be_unassigned(function, &cfg);
    let mut assigned = EntitySet::new();
    assigned.extend(function.assignments().map(|(var, _)| var));

    let mut lacking = IndexSet::new();
    for (value, inst) in graph.values().filter_map(|value| Some((value, graph.instruction(value, function)?))) {
        for (&var, &input) in inst.args.iter().zip(graph.inputs(value)) {
            if unassigned.contains(input) && (inst.op == Op::Id || !assigned.contains(var)) {
                lacking.insert(var);
            }
        }
    }
    let mut code = Vec::new();
    let mut one = None;
    for var in lacking {
        let ty = type_of(var).unwrap_or(Type::Any);
        if ty.pointee().is_none() {
            let zero = Constant::zero(&ty).unwrap_or(Constant::Int(0));
            code.push(Inst { ty: Some(ty), ..Inst::constant(var, zero) });
            continue;
        }
        // Bril's own interpreters have no null, so a pointer to a freed cell has to serve.
        let size = *one.get_or_insert_with(|| {
            let size = function.vars.push("one".into());
            code.push(Inst::constant(size, Constant::Int(1)));
            size
        });
        code.extend([Inst::assign(var, ty, Op::Alloc, &[size]), Inst::effect(Op::Free, &[var])]);
    }
    function.blocks[ENTRY].body.splice(..0, code);
}
