//! Induction-variable simplification. A *counter* is a phi of a loop's header that each trip changes by the same step.
//! Two counters with the same start and step are one, and *strength reduction* turns what is derived from a counter
//! into a counter of its own.
//!
//! ```bril
//! @main(i: int, step: int, width: int, base: int) {
//! .top:
//!   row: int = mul i width;
//!   place: int = add base row;
//!   print place;
//!   i: int = add i step;
//!   more: bool = lt i width;
//!   br more .top .end;
//! .end:
//! }
//! ```
//!
//! `bril-opt --passes induction,dce` runs the `mul` and `add` once before the loop, and one `add` on each trip:
//!
//! ```bril
//! @main(i: int, step: int, width: int, base: int) {
//!   row: int = mul i width;
//!   row.1: int = mul step width;
//!   place: int = add base row;
//! .top:
//!   print place;
//!   i: int = add i step;
//!   more: bool = lt i width;
//!   place: int = add place row.1;
//!   br more .top .end;
//! .end:
//! }
//! ```
//!
//! A value made from a counter by adding and multiplying invariants changes by the same amount on each trip, even when
//! the arithmetic wraps. In Bril a `mul` costs no more than an `add`, so only a chain of two or more is worth replacing.
//!
//! Cooper, Simpson and Vick, *Operator strength reduction*, 2001.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::safe_to_hoist::EarlyRunning;
use crate::analysis::{Definitions, Loop, UnionFind};
use crate::ir::{Block, Function, Inst, Op, Phi, Slot, Var};
use crate::passes::context::{Context, Graph};
use crate::passes::control::restructure::apply_replacements;
use crate::syntax::Type;

/// Bounds the search, so that the pass stays linear.
const MAX_CHAIN: usize = 6;

pub(crate) fn simplify(function: &mut Function, context: &mut Context) -> usize {
    let graph = context.graph_with_preheaders(function);
    if graph.loops().all.is_empty() {
        return 0;
    }
    let mut finder = Finder { definitions: Definitions::of(function), graph: &graph, counters: FxHashMap::default() };
    let mut replacements = UnionFind::default();
    let mut changes = finder.find_counters(function, &mut replacements);
    for chain in finder.find_chains(function, &EarlyRunning::of(function, context)) {
        let derived = chain.links.last().and_then(|(inst, _)| inst.dest).expect("a chain has links");
        replacements.merge(derived, make_counter(function, &graph, chain));
        changes += 1;
    }
    apply_replacements(function, replacements);
    changes
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Counter {
    of: Loop,
    start: Var,
    /// `add`, `sub` or `ptradd`.
    op: Op,
    step: Var,
}

/// Instructions that each take the result of the one before, or at first the counter, as the argument at that index.
struct Chain {
    counter: Counter,
    links: Vec<(Inst, usize)>,
}

struct Finder<'a> {
    graph: &'a Graph,
    definitions: Definitions,
    counters: FxHashMap<Var, Counter>,
}

impl Finder<'_> {
    fn is_invariant(&self, var: Var, id: Loop) -> bool {
        !self.graph.loops().contains(id, self.definitions[var].block)
    }

    /// Says how many were the same as another.
    fn find_counters(&mut self, function: &Function, replacements: &mut UnionFind<Var>) -> usize {
        let mut firsts = FxHashMap::default();
        for (id, data) in self.graph.loops().all.iter() {
            for phi in &function.blocks[data.header].phis {
                if let Some(counter) = self.as_counter(phi, id) {
                    replacements.merge(phi.dest, *firsts.entry(counter).or_insert(phi.dest));
                    self.counters.insert(phi.dest, counter);
                }
            }
        }
        self.counters.len() - firsts.len()
    }

    fn as_counter(&self, phi: &Phi, of: Loop) -> Option<Counter> {
        let &[latch] = self.graph.loops().all[of].latches.as_slice() else { return None };
        let next = &self.definitions[phi.input_from(latch)?];
        let (op, step) = match (next.op?, next.args) {
            (op @ (Op::Add | Op::Sub | Op::PtrAdd), [counter, step]) if counter == phi.dest => (op, step),
            (Op::Add, [step, counter]) if counter == phi.dest => (Op::Add, step),
            _ => return None,
        };
        let start = phi.input_from(self.graph.preheader(of))?;
        self.is_invariant(step, of).then_some(Counter { of, start, op, step })
    }

    /// The longest chains that are worth replacing: of two or more links that every trip runs, each read only by the
    /// next, and the last read only inside the loop.
    fn find_chains(&self, function: &Function, early: &EarlyRunning) -> Vec<Chain> {
        let (loops, dominators) = (self.graph.loops(), self.graph.dominators());
        let read_outside = self.read_outside_their_loop(function);
        let mut chains = SecondaryMap::<Var, Option<usize>>::new();
        let mut found: Vec<Chain> = Vec::new();
        for &block in dominators.preorder() {
            let Some(id) = loops.innermost(block) else { continue };
            if !dominators.dominates(block, loops.all[id].latches[0]) {
                continue;
            }
            for inst in &function.blocks[block].body {
                let Some((dest, index)) = inst.dest.zip(self.varying_argument(inst, id)) else { continue };
                let varying = inst.args[index];
                if read_outside.contains(dest) || !early.cannot_fail(inst, &self.definitions) {
                    continue;
                }
                if let Some(&counter) = self.counters.get(&varying).filter(|it| it.of == id && it.op != Op::PtrAdd) {
                    chains[dest] = Some(found.len());
                    found.push(Chain { counter, links: vec![(inst.clone(), index)] });
                } else if let Some(chain) = chains[varying].filter(|_| self.definitions[varying].reads == 1)
                    && found[chain].links.len() < MAX_CHAIN
                {
                    chains[dest] = Some(chain);
                    found[chain].links.push((inst.clone(), index));
                }
            }
        }
        found.retain(|chain| chain.links.len() >= 2 && early.is_sure_to_fit(chain.counter.step, Slot::Int));
        found
    }

    /// The index of the one argument that changes in the loop, if the result is a linear function of it.
    fn varying_argument(&self, inst: &Inst, id: Loop) -> Option<usize> {
        let &[a, b] = inst.args.as_slice() else { return None };
        match (inst.op, self.is_invariant(a, id), self.is_invariant(b, id)) {
            (Op::Add | Op::Sub | Op::Mul | Op::PtrAdd, false, true) => Some(0),
            (Op::Add | Op::Sub | Op::Mul | Op::PtrAdd, true, false) => Some(1),
            _ => None,
        }
    }

    /// After the loop, a new counter has already been stepped, so keeping the old value would cost a copy a trip.
    fn read_outside_their_loop(&self, function: &Function) -> EntitySet<Var> {
        let mut vars = EntitySet::new();
        let loops = self.graph.loops();
        let leaves = |var: Var, to: Block| {
            loops.innermost(self.definitions[var].block).is_some_and(|id| !loops.contains(id, to))
        };
        for (block, data) in function.blocks.iter() {
            vars.extend(data.insts().flat_map(|inst| inst.args.iter().copied()).filter(|&var| leaves(var, block)));
        }
        vars.extend(function.phis().flat_map(|phi| phi.inputs.iter().map(|(_, var)| *var)));
        vars
    }
}

/// Returns the new counter, which has the value of the chain's last link. The old links are left dead.
fn make_counter(function: &mut Function, graph: &Graph, Chain { counter, links }: Chain) -> Var {
    let (preheader, data) = (graph.preheader(counter.of), &graph.loops().all[counter.of]);
    let mut emit = |model: &Inst, op: Op, args: &[Var]| {
        let dest = function.new_version(model.dest.expect("a link has a result"));
        function.blocks[preheader].body.push(Inst { dest: Some(dest), ty: model.ty.clone(), ..Inst::effect(op, args) });
        dest
    };
    let (mut start, mut step, mut op) = (counter.start, counter.step, counter.op);
    // Running each link on the counter's start gives the new start. What the link does to the step depends on it.
    for (link, index) in &links {
        let mut args = link.args.clone();
        args[*index] = start;
        start = emit(link, link.op, &args);
        match (link.op, index) {
            (Op::Mul, _) => step = emit(link, Op::Mul, &[step, link.args[1 - index]]),
            // `k - i` goes down as `i` goes up.
            (Op::Sub, 1) => op = if op == Op::Add { Op::Sub } else { Op::Add },
            // The new counter is a pointer. Nothing subtracts from one, so to go down it must add `0 - step`.
            (Op::PtrAdd, _) if op == Op::Sub => {
                op = Op::PtrAdd;
                let as_int = Inst { ty: Some(Type::Int), ..link.clone() };
                let zero = emit(&as_int, Op::Sub, &[step, step]);
                step = emit(&as_int, Op::Sub, &[zero, step]);
            }
            (Op::PtrAdd, _) => op = Op::PtrAdd,
            _ => {}
        }
    }
    let ty = links.last().and_then(|(link, _)| link.ty.clone());
    let (current, next) = (function.new_version(start), function.new_version(start));
    let latch = data.latches[0];
    function.blocks[latch].body.push(Inst { dest: Some(next), ty: ty.clone(), ..Inst::effect(op, &[current, step]) });
    function.blocks[data.header].phis.push(Phi::new(current, ty, vec![(preheader, start), (latch, next)]));
    current
}
