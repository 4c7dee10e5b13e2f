//! The graph along which variables keep their values.
//!
//! Without speculation that is the control-flow graph. But a failed `guard` puts every variable back as it was at the
//! `speculate`, so as far as variables can tell, control jumps to the guard's label straight from there. Blocks are
//! therefore cut into *stretches* after each `speculate` and `commit`, and a guard's failing edge is moved to start
//! at each `speculate` that it can undo.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::Groups;
use crate::ir::{Block, BlockData, Function, Inst, Op, Phi, Var};

/// Stretches are numbered in the order of the text.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Stretch(u32);
entity_impl!(Stretch);

impl Stretch {
    fn next(self) -> Self {
        Self::new(self.index() + 1)
    }
}

pub struct StretchData {
    pub block: Block,
    /// Indices into the block's body and exit.
    insts: Range<usize>,
    /// Those of its block, if it is the first there, each with the stretches from whose ends it takes its inputs.
    pub phi_inputs: Vec<Vec<(Stretch, Var)>>,
}

/// The stretches of the reachable blocks.
#[derive(Default)]
pub struct Stretches {
    pub all: PrimaryMap<Stretch, StretchData>,
    pub first: SecondaryMap<Block, Stretch>,
    pub last: SecondaryMap<Block, Stretch>,
    pub edges: Vec<(Stretch, Stretch)>,
}

impl Stretches {
    /// Very many guards could each undo very many `speculate`s, so this gives up after ten million such steps.
    pub fn of(function: &Function) -> Option<Self> {
        const LIMIT: usize = 10_000_000;
        let reachable = function.reachable_blocks();
        let blocks = || function.blocks.iter().filter(|(block, _)| reachable.contains(*block));
        let mut graph = Self::default();
        blocks().for_each(|(block, data)| graph.cut(block, data));

        let undone = graph.speculates_undone(function, LIMIT)?;
        let sources = |from: Block, to: Block| {
            let data = &function.blocks[from];
            let is_failure = data.exit.op == Op::Guard && data.targets[0] == to;
            if is_failure { &undone[from] } else { std::slice::from_ref(&graph.last[from]) }
        };
        let mut limit = LIMIT;
        for (block, data) in blocks() {
            for &target in &data.targets {
                graph.edges.extend(sources(block, target).iter().map(|&source| (source, graph.first[target])));
            }
            for phi in &data.phis {
                let mut inputs = Vec::new();
                for &(from, var) in phi.inputs.iter().filter(|(from, _)| reachable.contains(*from)) {
                    limit = limit.checked_sub(sources(from, block).len().saturating_sub(1))?;
                    inputs.extend(sources(from, block).iter().map(|&source| (source, var)));
                }
                graph.all[graph.first[block]].phi_inputs.push(inputs);
            }
        }
        Some(graph)
    }

    pub fn phis<'f>(&self, function: &'f Function, stretch: Stretch) -> &'f [Phi] {
        &function.blocks[self.all[stretch].block].phis[..self.all[stretch].phi_inputs.len()]
    }

    pub fn insts<'f>(&self, function: &'f Function, stretch: Stretch) -> impl DoubleEndedIterator<Item = &'f Inst> {
        let block = &function.blocks[self.all[stretch].block];
        self.all[stretch].insts.clone().map(|index| block.inst(index))
    }

    /// A function with a block for each stretch. It is for analyses to read, and could not be run or written.
    pub fn to_function(&self, function: &Function) -> Function {
        let as_block = |stretch: Stretch| Block::new(stretch.index());
        let targets: Groups<Stretch, Block> = self.edges.iter().map(|&(from, to)| (from, as_block(to))).collect();
        let rewire = |(phi, inputs): (&Phi, &Vec<(Stretch, Var)>)| Phi {
            inputs: inputs.iter().map(|&(from, var)| (as_block(from), var)).collect(),
            ..phi.clone()
        };
        let block = |(stretch, data): (Stretch, &StretchData)| BlockData {
            phis: self.phis(function, stretch).iter().zip(&data.phi_inputs).map(rewire).collect(),
            body: self.insts(function, stretch).cloned().collect(),
            targets: targets[stretch].into(),
            ..BlockData::default()
        };
        let (params, vars) = (function.params.clone(), function.vars.clone());
        Function { params, vars, blocks: self.all.iter().map(block).collect(), ..Function::default() }
    }

    fn cut(&mut self, block: Block, data: &BlockData) {
        self.first[block] = self.all.next_key();
        let mut start = 0;
        for (inst, end) in data.body.iter().zip(1..) {
            if matches!(inst.op, Op::Speculate | Op::Commit) {
                let stretch = self.all.push(StretchData { block, insts: start..end, phi_inputs: Vec::new() });
                self.edges.push((stretch, stretch.next()));
                start = end;
            }
        }
        self.last[block] =
            self.all.push(StretchData { block, insts: start..data.body.len() + 1, phi_inputs: Vec::new() });
    }

    /// For each block that ends in a guard, the stretches that end in a `speculate` which that guard can undo.
    ///
    /// This is matching brackets along paths. A walk starts from each `speculate`, and where it meets another, it
    /// carries on from wherever that one turns out to be closed.
    fn speculates_undone(&self, function: &Function, mut limit: usize) -> Option<Groups<Block, Stretch>> {
        let last_op = |stretch| self.insts(function, stretch).next_back().map(|inst| inst.op);
        let openers = self.all.keys().filter(|&stretch| last_op(stretch) == Some(Op::Speculate));
        let mut pending: Vec<(Stretch, Stretch)> = openers.map(|opener| (opener, opener.next())).collect();
        let mut seen = FxHashSet::default();
        let mut enclosing = SecondaryMap::<Stretch, Vec<Stretch>>::new();
        let mut after_closing = SecondaryMap::<Stretch, IndexSet<Stretch>>::new();
        let mut undone = Vec::new();
        while let Some((opener, stretch)) = pending.pop() {
            if !seen.insert((opener, stretch)) {
                continue;
            }
            let block = self.all[stretch].block;
            let targets = &function.blocks[block].targets;
            let already_pending = pending.len();
            let mut closed_before = None;
            match last_op(stretch) {
                Some(Op::Speculate) => {
                    enclosing[stretch].push(opener);
                    pending.extend(after_closing[stretch].iter().map(|&next| (opener, next)));
                }
                Some(Op::Commit) => closed_before = Some(stretch.next()),
                Some(Op::Guard) => {
                    undone.push((block, opener));
                    closed_before = Some(self.first[targets[0]]);
                    pending.push((opener, self.first[targets[1]]));
                }
                _ => pending.extend(targets.iter().map(|&target| (opener, self.first[target]))),
            }
            if let Some(next) = closed_before.filter(|&next| after_closing[opener].insert(next)) {
                pending.extend(enclosing[opener].iter().map(|&outer| (outer, next)));
            }
            limit = limit.checked_sub(pending.len() - already_pending)?;
        }
        Some(undone.into())
    }
}
