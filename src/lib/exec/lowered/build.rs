//! From the IR to steps: the blocks, their costs and their exits. It makes copies freely, and leaves them to `simplify`.

use std::collections::BTreeSet;
use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::inference::{Annotations, passed_as};
use super::lowerer::Prepared;
use super::phis::Phis;
use super::places::{Holder, Place, Places};
use super::speculation::{Depths, Lines};
use super::{Action, Block, Lowerer, Operand, Requirement, Routine, Slot, Step};
use crate::analysis::{Cfg, Dominators, Loops, SsaValue};
use crate::exec::limits::StackUse;
use crate::exec::tag::{Tag, Tags};
use crate::exec::value::Kind;
use crate::ir::{self, ENTRY, FuncId, Inst, Op};

pub(super) struct Builder<'a> {
    pub program: &'a Lowerer<'a>,
    pub function: &'a ir::Function,
    pub lines: &'a Lines,
    pub depths: &'a Depths,
    pub annotations: Annotations<'a>,
    pub places: Places,
    pub phis: &'a Phis,
    /// In strict mode, the slot that holds the index of the label that control came from.
    pub came_from: Option<Slot>,
    /// Where each block of the IR goes.
    positions: SecondaryMap<ir::Block, usize>,
    blocks: Vec<Block>,
    /// The block being lowered, and its steps so far.
    pub block: ir::Block,
    steps: Vec<Step>,
    /// The source index of the instruction being lowered.
    pub site: u32,
    /// A *stretch* is a part of a block that is paid for at once; a call ends one. These are the source indices just
    /// past each stretch that is still to come, last first.
    stretch_ends: Vec<u32>,
    /// The latest site that has been checked against `--max-steps`.
    metered: Option<u32>,
}

pub(super) fn build(program: &Lowerer<'_>, id: FuncId, prepared: &Prepared<'_>) -> Routine {
    let function = &*prepared.function;
    let cfg = Cfg::of(function);
    let dominators = Dominators::of(&cfg);
    let annotations = Annotations::of(&program.module.functions[id], program);
    let mut places = Places::new(function, &annotations, &cfg, &dominators);
    let param_words = places.is_float.len() as u32;
    let mut positions = SecondaryMap::with_capacity(function.blocks.len());
    let mut block_count = 0;
    for &block in cfg.reverse_postorder() {
        positions[block] = block_count;
        block_count += 1 + targets_needing_an_edge_block(function, block).count();
    }
    let mut builder = Builder {
        program,
        function,
        lines: &prepared.lines,
        depths: &prepared.depths,
        annotations,
        came_from: program.options.strict.then(|| places.new_slot()),
        places,
        phis: &Phis::of(function, &cfg),
        positions,
        blocks: Vec::with_capacity(block_count),
        block: ENTRY,
        steps: Vec::new(),
        site: 0,
        stretch_ends: Vec::new(),
        metered: None,
    };
    builder.receive_arguments();
    for &block in cfg.reverse_postorder() {
        if program.counts.is_some() && program.module.functions[id].blocks.is_valid(block) {
            builder.steps.push(Step::new(Action::Count(block.as_u32()), 0..0, [], 0));
        }
        builder.lower_block(block);
    }

    let Builder { mut blocks, places, positions, .. } = builder;
    let cleared = places.heads_to_clear(&cfg, &dominators);
    let loops = Loops::of(&cfg, &dominators);
    for &block in cfg.reverse_postorder() {
        let depth = loops.depth(block);
        let edge_depths = targets_needing_an_edge_block(function, block).map(|target| loops.depth(target).min(depth));
        blocks[positions[block]..]
            .iter_mut()
            .zip([depth].into_iter().chain(edge_depths))
            .for_each(|(it, depth)| it.loop_depth = depth);
        let clear = |&slot: &Slot| Step::new(Action::Copy, slot..slot + 1, [Operand::Word(Tag::Unassigned.head())], 0);
        blocks[positions[block]].steps.splice(..0, cleared[block].iter().map(clear));
    }
    let mut routine = Routine {
        function: id.as_u32(),
        blocks,
        param_words,
        returns_pair: function.return_type.as_ref().is_some_and(|ty| passed_as(ty).is_pair()),
        is_float: places.is_float,
        exposed_reads: Vec::new(),
        frame: StackUse::of_frame(&program.source.functions[id.index()]),
    };
    if program.options.interrupt.is_some() {
        poll_for_interrupts(&mut routine);
    }
    routine
}

/// A long run keeps calling functions or jumping backward, so those are the places to look.
fn poll_for_interrupts(routine: &mut Routine) {
    for block in routine.loop_heads().into_iter().chain([0]) {
        routine.blocks[block].steps.insert(0, Step::new(Action::Poll, 0..0, [], 0));
    }
}

/// The copies for a phi go on the edge. After a `br` that takes a block of its own, which follows the branch.
fn targets_needing_an_edge_block(function: &ir::Function, block: ir::Block) -> impl Iterator<Item = ir::Block> {
    let data = &function.blocks[block];
    let branches = data.exit.op == Op::Br && data.body.iter().all(|inst| inst.op != Op::Exit);
    data.targets.iter().copied().filter(move |&target| branches && !function.blocks[target].phis.is_empty())
}

impl Step {
    pub(super) fn new(action: Action, dest: Range<Slot>, args: impl IntoIterator<Item = Operand>, site: u32) -> Self {
        Self { action, dest, args: args.into_iter().collect(), site }
    }
}

impl Builder<'_> {
    /// Last first, because of two parameters with one name the later counts.
    fn receive_arguments(&mut self) {
        let mut received = BTreeSet::new();
        for (index, param) in self.function.params.iter().enumerate().rev().filter(|(_, it)| received.insert(it.var)) {
            let Place { head, payload } = self.places.arguments[index];
            let tag = Operand::Word(Tag::of_kind(passed_as(&param.ty)).head());
            if self.place(Holder::Var(param.var)).payload != payload {
                self.assign(Holder::Var(param.var), [head.map_or(tag, Operand::Slot), Operand::Slot(payload)]);
            }
        }
    }

    fn lower_block(&mut self, block: ir::Block) {
        let data = &self.function.blocks[block];
        self.block = block;
        let Range { start, end } = self.lines.0[block].instructions;
        let exits_at = data.body.iter().position(|inst| inst.op == Op::Exit);
        let body = &data.body[..exits_at.map_or(data.body.len(), |index| index + 1)];
        let end = exits_at.and_then(|index| site_of(&body[index])).map_or(end, |site| site + 1);
        let calls = body.iter().filter(|inst| inst.op == Op::Call).filter_map(site_of);
        self.stretch_ends.clear();
        self.stretch_ends.extend(calls.map(|site| site + 1).chain([end]).rev());
        let cost = self.stretch_end() - start;

        self.receive_phis();
        let mut next_phi = 0;
        for (index, inst) in body.iter().enumerate() {
            if let Some(site) = site_of(inst) {
                self.pass_phis(&mut next_phi, site);
                self.site = site;
            }
            self.lower_instruction(inst, self.places.graph.inst(block, index));
        }
        if exits_at.is_some() {
            return self.finish_block(cost, []);
        }
        self.pass_phis(&mut next_phi, end);
        if end > start {
            self.site = end - 1;
            self.meter();
        }
        self.lower_exit(cost, end);
    }

    fn lower_exit(&mut self, cost: u32, end: u32) {
        let (function, block) = (self.function, self.block);
        let data = &function.blocks[block];
        let value = self.places.graph.inst(block, data.body.len());
        match data.exit.op {
            Op::Br => {
                let condition = self.operand(&data.exit, value, 0, Kind::Bool).payload;
                let mut edge_blocks = self.positions[block] + 1..;
                let [if_true, if_false] = [data.targets[0], data.targets[1]].map(|target| {
                    let has_phis = !function.blocks[target].phis.is_empty();
                    has_phis.then(|| edge_blocks.next()).flatten().unwrap_or(self.positions[target])
                });
                self.effect(Action::Branch(Op::Eq), [condition, Operand::ZERO]);
                self.finish_block(cost, [if_false, if_true]);
                targets_needing_an_edge_block(function, block).for_each(|target| self.jump(0, target));
            }
            Op::Jmp | Op::Fallthrough => self.jump(cost, data.targets[0]),
            Op::Ret | Op::End => {
                let step = self.lower_return(&data.exit, value, site_of(&data.exit).unwrap_or(end));
                self.steps.push(step);
                self.finish_block(cost, []);
            }
            _ => {
                self.give_up();
                self.steps.push(Step::new(Action::Return, 0..0, [], self.site));
                self.finish_block(cost, []);
            }
        }
    }

    fn lower_return(&mut self, exit: &Inst, value: SsaValue, site: u32) -> Step {
        let result = exit.args.first().map(|_| self.operand(exit, value, 0, Kind::Any));
        match (result, self.function.return_type.as_ref().map(Kind::of)) {
            (None, None) => Step::new(Action::Return, 0..0, [], site),
            (Some(result), Some(Some(kind))) => {
                self.require(Requirement::Regular(kind), result.tags, [result.head, Operand::ZERO]);
                Step::new(Action::Return, 0..0, result.words(kind), site)
            }
            _ => Step::new(Action::WrongReturn { has_value: result.is_some() }, 0..0, [], site),
        }
    }

    fn jump(&mut self, cost: u32, target: ir::Block) {
        self.send_phis(target);
        self.steps.push(Step::new(Action::Jump, 0..0, [], self.site));
        self.finish_block(cost, [self.positions[target]]);
    }

    fn finish_block<const N: usize>(&mut self, cost: u32, targets: [usize; N]) {
        self.blocks.push(Block {
            cost,
            steps: self.steps.drain(..).collect(),
            targets: targets.into_iter().collect(),
            loop_depth: 0,
        });
    }

    /// Checks a head that has one of `tags`, unless they are all allowed.
    pub fn require(&mut self, requirement: Requirement, tags: Tags, operands: [Operand; 2]) {
        let offending = tags - requirement.allowed();
        if offending != Tags::NONE {
            self.effect(Action::Require { requirement, offending }, operands);
        }
    }

    /// Leaves the run to the reference engine, which will also see to `--max-steps`.
    pub fn give_up(&mut self) {
        let action = Action::Require { requirement: Requirement::Regular(Kind::Any), offending: Tags::ALL };
        self.steps.push(Step::new(action, 0..0, [Operand::ZERO; 2], self.site));
    }

    /// Copies `source`, which holds `value`, whatever that is.
    pub fn transfer(&mut self, dest: Holder, source: Holder, value: SsaValue) {
        let pair = self.pair(source, self.places.tags[value]);
        self.assign(dest, pair);
    }

    pub fn assign(&mut self, dest: Holder, [head, payload]: [Operand; 2]) {
        let place = self.place(dest);
        place.head.into_iter().for_each(|slot| self.set(slot, head));
        self.set(place.payload, payload);
    }

    pub fn place(&mut self, holder: Holder) -> Place {
        self.places.of(holder, self.block)
    }

    pub fn pair(&mut self, holder: Holder, tags: Tags) -> [Operand; 2] {
        self.places.pair(holder, tags, self.block)
    }

    /// Ends the stretch at a call, and gives the cost of the next.
    pub fn end_stretch(&mut self) -> u32 {
        self.meter();
        self.stretch_ends.pop();
        self.stretch_end() - self.site - 1
    }

    pub fn set(&mut self, slot: Slot, word: Operand) {
        self.emit(Action::Copy, slot..slot + 1, [word]);
    }

    pub fn effect(&mut self, action: Action, args: impl IntoIterator<Item = Operand>) {
        self.emit(action, 0..0, args);
    }

    pub fn emit(&mut self, action: Action, dest: Range<Slot>, args: impl IntoIterator<Item = Operand>) {
        let step = Step::new(action, dest, args, self.site);
        if !step.is_pure() {
            self.meter();
        }
        self.steps.push(step);
    }

    /// Nobody can tell that a pure step ran beyond the limit, so only the others and the ends of blocks are checked.
    fn meter(&mut self) {
        if let Some(limit) = self.program.options.max_steps
            && self.metered.replace(self.site) != Some(self.site)
        {
            let prepaid = self.stretch_end() - self.site - 1;
            self.steps.push(Step::new(Action::CheckSteps { prepaid, limit }, 0..0, [], self.site));
        }
    }

    fn stretch_end(&self) -> u32 {
        *self.stretch_ends.last().expect("the end of the block ends a stretch")
    }
}

/// `None` for what the removal of speculation has added, and for an exit that is no instruction.
fn site_of(inst: &Inst) -> Option<u32> {
    inst.origin.index().map(|index| index as u32)
}
