//! Phis as copies on the edges that lead to them.
//!
//! The phis of a block read all their inputs before any of them writes: `a = phi b …; b = phi a …` swaps. So each phi
//! has a spare *incoming* variable. An edge first *sends* every input to its incoming variable, and only then does each
//! phi *take* its own:
//!
//! ```text
//! a.incoming = b;  b.incoming = a;      send
//! a = a.incoming;  b = b.incoming;      take
//! ```
//!
//! Usually both halves go on the edge, where `simplify` removes the copies that were not needed.
//!
//! A phi with no input for some predecessor leaves its variable unassigned when control comes from there. To say so on
//! every such edge could cost phis times predecessors. Instead those edges send nothing, and the taking moves into the
//! phi's own block. That then marks each incoming variable as unassigned, which is how the next arrival finds it if
//! its edge has not sent anything.

use cranelift_entity::EntitySet;

use super::build::Builder;
use super::places::Holder;
use super::{Operand, Requirement};
use crate::analysis::{Cfg, Groups};
use crate::exec::tag::Tag;
use crate::ir::{Block, Function};

pub(super) struct Phis {
    /// The inputs that leave each block: the target, the index of the phi there, and the index of the input.
    leaving: Groups<Block, (Block, usize, usize)>,
    /// The blocks where some phi has no input for some predecessor.
    incomplete: EntitySet<Block>,
}

impl Phis {
    pub fn of(function: &Function, cfg: &Cfg) -> Self {
        let (mut leaving, mut incomplete) = (Vec::new(), EntitySet::new());
        for &block in cfg.reverse_postorder() {
            for (index, phi) in function.blocks[block].phis.iter().enumerate() {
                let before = leaving.len();
                let taken = phi.inputs.iter().enumerate().filter(|(_, (from, _))| cfg.is_reachable(*from));
                leaving.extend(taken.map(|(input, (from, _))| (*from, (block, index, input))));
                if leaving.len() - before < cfg.predecessors(block).len() {
                    incomplete.insert(block);
                }
            }
        }
        Self { leaving: leaving.into(), incomplete }
    }
}

impl Builder<'_> {
    /// The copies on the edge from the current block to `target`.
    pub(super) fn send_phis(&mut self, target: Block) {
        let phis = &self.function.blocks[target].phis;
        for &(_, index, input) in self.phis.leaving[self.block].iter().filter(|(to, ..)| *to == target) {
            let (phi, value) = (&phis[index], self.places.graph.phi(target, index));
            let source = Holder::Var(phi.inputs[input].1);
            self.transfer(Holder::Incoming(value), source, self.places.graph.inputs(value)[input]);
        }
        if let Some(slot) = self.came_from.filter(|_| !phis.is_empty()) {
            self.set(slot, Operand::Word(self.lines.0[self.block].label.map_or(u64::MAX, u64::from)));
        }
        if !self.phis.incomplete.contains(target) {
            self.take_inputs(target);
        }
    }

    /// The copies at the head of the current block.
    pub(super) fn receive_phis(&mut self) {
        if self.phis.incomplete.contains(self.block) {
            self.take_inputs(self.block);
        }
    }

    fn take_inputs(&mut self, block: Block) {
        for (index, phi) in self.function.blocks[block].phis.iter().enumerate() {
            let value = self.places.graph.phi(block, index);
            self.transfer(Holder::Var(phi.dest), Holder::Incoming(value), value);
        }
    }

    /// Goes past the phis that stand before source index `end`. The IR has moved them all to the head of the block,
    /// but under `--strict` each must fail where it was written.
    pub(super) fn pass_phis(&mut self, next: &mut usize, end: u32) {
        let phis = &self.function.blocks[self.block].phis;
        while let Some(site) = phis.get(*next).and_then(|phi| phi.origin.index()).filter(|site| *site < end as usize) {
            let value = self.places.graph.phi(self.block, *next);
            let (incoming, tags) = (Holder::Incoming(value), self.places.tags[value]);
            if tags.contains(Tag::Unassigned) {
                self.site = site as u32;
                if let Some(came_from) = self.came_from {
                    let [head, _] = self.pair(incoming, tags);
                    self.require(Requirement::PhiInput, tags, [head, Operand::Slot(came_from)]);
                }
                if let Some(head) = self.place(incoming).head {
                    self.set(head, Operand::Word(Tag::Unassigned.head()));
                }
            }
            *next += 1;
        }
    }
}
