//! Phis as copies. Each edge first copies every input aside, and then the phis take them, which makes them parallel.
//!
//! Usually the second half is on the edge too, where `simplify` merges the halves. If a phi lacks an input, every edge
//! without one would have to say so. Instead the block itself takes the inputs, and marks them as used up.

use cranelift_entity::EntitySet;

use super::build::Builder;
use super::places::Holder;
use super::{Action, Operand, Requirement, UNASSIGNED};
use crate::analysis::{Cfg, Groups};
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
            self.transfer(Holder::Incoming(value, phi.dest), source, self.places.graph.inputs(value)[input]);
        }
        if let Some(slot) = self.came_from.filter(|_| !phis.is_empty()) {
            let label = self.function.blocks[self.block].origin.index();
            self.set(slot, Operand::Word(label.map_or(u64::MAX, |index| index as u64)));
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
            self.transfer(Holder::Var(phi.dest), Holder::Incoming(value, phi.dest), value);
        }
    }

    /// Goes past the phis that stand before source index `end`. The IR has moved them all to the head of the block,
    /// but under `--strict` each must fail where it was written.
    pub(super) fn pass_phis(&mut self, next: &mut usize, end: u32) {
        let phis = &self.function.blocks[self.block].phis;
        while let Some(site) = phis.get(*next).and_then(|phi| phi.origin.index()).filter(|site| *site < end as usize) {
            let value = self.places.graph.phi(self.block, *next);
            if self.places.may_be_unassigned(value) {
                let state = self.place(Holder::Incoming(value, phis[*next].dest)).state.expect("it is tracked");
                self.site = site as u32;
                if let Some(came_from) = self.came_from {
                    self.effect(Action::Require(Requirement::PhiInput), [state, came_from].map(Operand::Slot));
                }
                self.set(state, Operand::Word(UNASSIGNED));
            }
            *next += 1;
        }
    }
}
