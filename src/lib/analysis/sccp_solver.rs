//! Sparse conditional propagation (Wegman and Zadeck, 1991), which finds constants and divisibility together.
//!
//! It starts by believing that nothing runs, and gives up a belief only when forced to. *Sparse*: when the fact of a
//! variable weakens, only its readers are looked at again. *Conditional*: a branch on a known condition opens just
//! one edge, and a phi ignores the edges not yet open.
//!
//! A [`Fact`] goes from "never assigned" to a constant, and then to a multiple of ever smaller powers of two, down to
//! one. So it can weaken only 65 times, and loops need no special care. `passes/scalar/sccp.rs` has an example, and
//! rewrites the program with what is found here.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Fact, Groups};
use crate::ir::{Block, Constant, ENTRY, Function, Op, Var};

/// The facts about the variables of a function in strict SSA.
pub struct Propagation {
    facts: SecondaryMap<Var, Fact>,
    reached: EntitySet<Block>,
}

impl Propagation {
    pub fn of(function: &Function) -> Self {
        let mut solver = Solver {
            function,
            found: Self { facts: SecondaryMap::with_capacity(function.vars.len()), reached: EntitySet::new() },
            open_edges: FxHashSet::default(),
            pending: Vec::new(),
            readers: readers(function),
            edge_inputs: function.blocks.iter().flat_map(|(block, _)| phi_inputs(function, block)).collect(),
        };
        function.params.iter().for_each(|param| solver.weaken(param.var, Fact::UNKNOWN));
        solver.reach(ENTRY);
        while let Some(site) = solver.pending.pop() {
            solver.visit(site);
        }
        solver.found
    }

    pub fn fact(&self, var: Var) -> Fact {
        self.facts[var]
    }

    /// `false` only for a block that no run enters.
    pub fn may_run(&self, block: Block) -> bool {
        self.reached.contains(block)
    }
}

/// A place where a variable is read.
#[derive(Clone, Copy)]
enum Site {
    Inst(Block, u32),
    /// One input of a phi. Taking them one by one keeps a phi with very many from being read again for each.
    PhiInput {
        edge: (Block, Block),
        dest: Var,
        input: Var,
    },
}

/// The inputs of a block's phis, each by the block it comes from.
fn phi_inputs(function: &Function, block: Block) -> impl Iterator<Item = (Block, Site)> {
    function.blocks[block].phis.iter().flat_map(move |phi| {
        phi.inputs
            .iter()
            .map(move |&(from, input)| (from, Site::PhiInput { edge: (from, block), dest: phi.dest, input }))
    })
}

fn readers(function: &Function) -> Groups<Var, Site> {
    let mut readers = Vec::new();
    for (block, data) in function.blocks.iter() {
        for (_, site) in phi_inputs(function, block) {
            if let Site::PhiInput { input, .. } = site {
                readers.push((input, site));
            }
        }
        for (inst, index) in data.insts().zip(0..) {
            readers.extend(inst.args.iter().map(|&var| (var, Site::Inst(block, index))));
        }
    }
    readers.into()
}

struct Solver<'a> {
    function: &'a Function,
    found: Propagation,
    open_edges: FxHashSet<(Block, Block)>,
    pending: Vec<Site>,
    readers: Groups<Var, Site>,
    edge_inputs: Groups<Block, Site>,
}

impl Solver<'_> {
    fn weaken(&mut self, var: Var, also: Fact) {
        let merged = self.found.facts[var].merge(also);
        if std::mem::replace(&mut self.found.facts[var], merged) != merged {
            self.pending.extend(&self.readers[var]);
        }
    }

    fn reach(&mut self, block: Block) {
        if self.found.reached.insert(block) {
            let count = self.function.blocks[block].body.len() as u32;
            self.pending.extend((0..=count).rev().map(|index| Site::Inst(block, index)));
        }
    }

    fn visit(&mut self, site: Site) {
        match site {
            Site::PhiInput { edge, dest, input } if self.open_edges.contains(&edge) => {
                self.weaken(dest, self.found.facts[input]);
            }
            Site::Inst(block, index) if self.found.may_run(block) => self.visit_inst(block, index as usize),
            _ => {}
        }
    }

    fn visit_inst(&mut self, block: Block, index: usize) {
        let data = &self.function.blocks[block];
        let inst = data.inst(index);
        if let Some(dest) = inst.dest {
            let fact = match inst.op {
                Op::Const => inst.as_constant().map_or(Fact::UNKNOWN, Fact::Constant),
                // No run gets to use it, so it is no evidence against the other inputs of a phi.
                Op::Undef => Fact::Unreached,
                Op::Call | Op::Unknown => Fact::UNKNOWN,
                op => {
                    let operands: SmallVec<[Fact; 3]> = inst.args.iter().map(|&var| self.found.facts[var]).collect();
                    Fact::of_operation(op, &operands)
                }
            };
            self.weaken(dest, fact);
        }
        if index == data.body.len() {
            let taken = match inst.args.first().filter(|_| inst.op == Op::Br).map(|&var| self.found.facts[var]) {
                Some(Fact::Unreached) => &[],
                Some(Fact::Constant(Constant::Bool(truth))) => std::slice::from_ref(&data.targets[usize::from(!truth)]),
                _ => &data.targets[..],
            };
            for &target in taken {
                if self.open_edges.insert((block, target)) {
                    self.reach(target);
                    self.pending.extend(&self.edge_inputs[block]);
                }
            }
        }
    }
}
