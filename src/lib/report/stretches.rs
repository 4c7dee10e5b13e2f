//! The graph along which variables keep their values.
//!
//! Without speculation that is the control-flow graph. But a failed `guard` puts every variable back as it was at the
//! `speculate`, so as far as variables can tell, control jumps to the guard's label straight from there. Blocks are
//! therefore cut into *stretches* after each `speculate` and `commit`, and a guard's failing edge is moved to start
//! at each `speculate` that it can undo.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::Budget;
use crate::analysis::Groups;
use crate::ir::{Block, Function, Op, Var};
use crate::syntax::Error;

/// Stretches are numbered in the order of the text.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Stretch(u32);
entity_impl!(Stretch);

impl Stretch {
    fn next(self) -> Self {
        Self::new(self.index() + 1)
    }
}

/// What happens to a variable in a stretch.
#[derive(Clone, Copy)]
pub(super) enum Access {
    Read(Var),
    /// By the instruction with this index in the source.
    Write(Var, usize),
}

pub(super) struct StretchData {
    pub block: Block,
    /// In order. The inputs of phis are not among them.
    pub accesses: Vec<Access>,
    /// The operation that ends it.
    last_op: Op,
}

/// The stretches of the reachable blocks.
pub(super) struct Stretches {
    pub all: PrimaryMap<Stretch, StretchData>,
    pub first: SecondaryMap<Block, Stretch>,
    pub last: SecondaryMap<Block, Stretch>,
    pub edges: Vec<(Stretch, Stretch)>,
    /// Each input of a phi, with the stretch from whose end it takes its value.
    pub phi_inputs: Vec<(Var, Stretch)>,
}

impl Stretches {
    pub fn of(function: &Function, budget: &mut Budget) -> Result<Self, Error> {
        let reachable = function.reachable_blocks();
        let blocks = || function.blocks.iter().filter(|(block, _)| reachable.contains(*block));
        let (first, last) = (SecondaryMap::new(), SecondaryMap::new());
        let mut graph = Self { all: PrimaryMap::new(), first, last, edges: Vec::new(), phi_inputs: Vec::new() };
        blocks().for_each(|(block, _)| graph.cut(function, block));

        let undone = graph.speculates_undone(function, budget)?;
        let sources = |from: Block, to: Block| {
            let data = &function.blocks[from];
            let is_failure = data.exit.op == Op::Guard && data.targets[0] == to;
            if is_failure { &undone[from] } else { std::slice::from_ref(&graph.last[from]) }
        };
        for (block, data) in blocks() {
            for &target in &data.targets {
                graph.edges.extend(sources(block, target).iter().map(|&source| (source, graph.first[target])));
            }
            let inputs = data.phis.iter().flat_map(|phi| &phi.inputs);
            for &(from, var) in inputs.filter(|(from, _)| reachable.contains(*from)) {
                budget.spend(sources(from, block).len(), function)?;
                graph.phi_inputs.extend(sources(from, block).iter().map(|&source| (var, source)));
            }
        }
        Ok(graph)
    }

    fn cut(&mut self, function: &Function, block: Block) {
        let data = &function.blocks[block];
        self.first[block] = self.all.next_key();
        let mut accesses = Vec::new();
        accesses.extend(data.phis.iter().filter_map(|phi| Some(Access::Write(phi.dest, phi.origin.index()?))));
        for inst in data.insts() {
            accesses.extend(inst.args.iter().copied().map(Access::Read));
            accesses.extend(inst.dest.zip(inst.origin.index()).map(|(var, index)| Access::Write(var, index)));
            if matches!(inst.op, Op::Speculate | Op::Commit) {
                let accesses = std::mem::take(&mut accesses);
                let stretch = self.all.push(StretchData { block, accesses, last_op: inst.op });
                self.edges.push((stretch, stretch.next()));
            }
        }
        self.last[block] = self.all.push(StretchData { block, accesses, last_op: data.exit.op });
    }

    /// For each block that ends in a guard, the stretches that end in a `speculate` which that guard can undo.
    ///
    /// This is matching brackets along paths. A walk starts from each `speculate`, and where it meets another, it
    /// carries on from wherever that one turns out to be closed.
    fn speculates_undone(&self, function: &Function, budget: &mut Budget) -> Result<Groups<Block, Stretch>, Error> {
        let openers = self.all.iter().filter(|(_, data)| data.last_op == Op::Speculate);
        let mut pending: Vec<(Stretch, Stretch)> = openers.map(|(opener, _)| (opener, opener.next())).collect();
        let mut seen = FxHashSet::default();
        let mut enclosing = SecondaryMap::<Stretch, Vec<Stretch>>::new();
        let mut after_closing = SecondaryMap::<Stretch, IndexSet<Stretch>>::new();
        let mut undone = Vec::new();
        while let Some((opener, stretch)) = pending.pop() {
            if !seen.insert((opener, stretch)) {
                continue;
            }
            let StretchData { block, last_op, .. } = self.all[stretch];
            let targets = &function.blocks[block].targets;
            let already_pending = pending.len();
            let mut closed_before = None;
            match last_op {
                Op::Speculate => {
                    enclosing[stretch].push(opener);
                    pending.extend(after_closing[stretch].iter().map(|&next| (opener, next)));
                }
                Op::Commit => closed_before = Some(stretch.next()),
                Op::Guard => {
                    undone.push((block, opener));
                    closed_before = Some(self.first[targets[0]]);
                    pending.push((opener, self.first[targets[1]]));
                }
                _ => pending.extend(targets.iter().map(|&target| (opener, self.first[target]))),
            }
            if let Some(next) = closed_before.filter(|&next| after_closing[opener].insert(next)) {
                pending.extend(enclosing[opener].iter().map(|&outer| (outer, next)));
            }
            budget.spend(pending.len() - already_pending, function)?;
        }
        Ok(undone.into())
    }
}
