//! From the IR to steps, one instruction at a time. It makes copies freely, and leaves them to `simplify`.

use std::collections::BTreeSet;
use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::arithmetic::canonical;
use super::phis::Phis;
use super::places::{Holder, Place, Places};
use super::{Action, Block, DEFINED, Operand, Requirement, Routine, Slot, Step, TypedProgram, UNDEF};
use crate::analysis::{Cfg, Dominators, Loops, Value};
use crate::exec::Options;
use crate::exec::limits::StackUse;
use crate::ir::{self, ENTRY, FuncId, Inst, Op, Var};

pub(super) struct Builder<'a> {
    pub function: &'a ir::Function,
    max_steps: Option<u64>,
    pub places: Places<'a>,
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
    /// The source index just past each stretch of the block that is paid for at once, last first. A call ends one.
    stretch_ends: Vec<u32>,
    /// The latest site that has been checked against `--max-steps`.
    metered: Option<u32>,
}

pub(super) fn build(program: &TypedProgram<'_>, id: FuncId, options: &Options) -> Routine {
    let (function, source) = (&program.module.functions[id], &program.source.functions[id.index()]);
    let cfg = Cfg::of(function);
    let dominators = Dominators::of(&cfg);
    let mut places = Places::new(function, &program.types[id], &cfg, &dominators);
    let param_words = places.is_float.len() as u32;
    let mut positions = SecondaryMap::with_capacity(function.blocks.len());
    let mut block_count = 0;
    for &block in cfg.reverse_postorder() {
        positions[block] = block_count;
        block_count += 1 + targets_needing_an_edge_block(function, block).count();
    }
    let mut builder = Builder {
        function,
        max_steps: options.max_steps,
        came_from: options.strict.then(|| places.new_slot()),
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
    for param in &function.params {
        builder.define(param.var);
    }
    for &block in cfg.reverse_postorder() {
        builder.lower_block(block);
    }

    let Builder { mut blocks, places, positions, .. } = builder;
    let cleared = places.slots_to_clear(param_words, &cfg, &dominators);
    let loops = Loops::of(&cfg, &dominators);
    for &block in cfg.reverse_postorder() {
        let depth = loops.depth(block);
        let edge_depths = targets_needing_an_edge_block(function, block).map(|target| loops.depth(target).min(depth));
        blocks[positions[block]..]
            .iter_mut()
            .zip([depth].into_iter().chain(edge_depths))
            .for_each(|(it, depth)| it.loop_depth = depth);
        let clear = |&slot: &Slot| Step::new(Action::Copy, slot..slot + 1, [Operand::ZERO], 0);
        blocks[positions[block]].steps.splice(..0, cleared[block].iter().map(clear));
    }
    let frame = StackUse::of_frame(source);
    let mut routine =
        Routine { function: id.as_u32(), blocks, param_words, is_float: places.is_float, exposed_reads: vec![], frame };
    if options.interrupt.is_some() {
        poll_for_interrupts(&mut routine);
    }
    routine
}

/// A long run keeps calling functions or jumping backward, so those are the places to look.
fn poll_for_interrupts(routine: &mut Routine) {
    let loop_heads = routine.edges().filter(|(source, target)| target <= source).map(|(_, head)| head);
    for block in loop_heads.chain([0]).collect::<BTreeSet<_>>() {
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
    fn lower_block(&mut self, block: ir::Block) {
        let data = &self.function.blocks[block];
        self.block = block;
        // A block's instructions stand together in the source, just after its label.
        let start = data.origin.index().map_or(0, |label| label as u32 + 1);
        let exits_at = data.body.iter().position(|inst| inst.op == Op::Exit);
        let body = &data.body[..exits_at.map_or(data.body.len(), |index| index + 1)];
        let whole = (data.phis.len() + data.body.len() + usize::from(data.exit.is_counted())) as u32;
        let end = exits_at.map_or(start + whole, |index| site_of(&body[index]) + 1);
        let calls = body.iter().filter(|inst| inst.op == Op::Call);
        self.stretch_ends.clear();
        self.stretch_ends.extend(calls.map(|call| site_of(call) + 1).chain([end]).rev());
        let cost = self.stretch_end() - start;

        self.receive_phis();
        let mut next_phi = 0;
        for (index, inst) in body.iter().enumerate() {
            self.pass_phis(&mut next_phi, site_of(inst));
            self.lower_inst(inst, self.places.graph.inst(block, index));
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
        self.require_usable(&data.exit, self.places.graph.inst(block, data.body.len()));
        let args = self.words_of(&data.exit.args);
        match data.exit.op {
            Op::Br => {
                let mut edge_blocks = self.positions[block] + 1..;
                let [if_true, if_false] = [data.targets[0], data.targets[1]].map(|target| {
                    let has_phis = !function.blocks[target].phis.is_empty();
                    has_phis.then(|| edge_blocks.next()).flatten().unwrap_or(self.positions[target])
                });
                self.effect(Action::Branch(Op::Eq), [args[0], Operand::ZERO]);
                self.finish_block(cost, [if_false, if_true]);
                targets_needing_an_edge_block(function, block).for_each(|target| self.jump(0, target));
            }
            Op::Jmp | Op::Fallthrough => self.jump(cost, data.targets[0]),
            Op::End if function.return_type.is_some() => {
                self.site = end;
                self.steps.push(Step::new(Action::MissingReturn, 0..0, [], end));
                self.finish_block(cost, []);
            }
            _ => {
                self.steps.push(Step::new(Action::Return, 0..0, args, self.site));
                self.finish_block(cost, []);
            }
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

    fn lower_inst(&mut self, inst: &Inst, value: Value) {
        self.site = site_of(inst);
        match (inst.op, inst.dest, inst.shadow()) {
            (Op::Id, Some(dest), _) => {
                self.copy(Holder::Var(dest), Holder::Var(inst.args[0]), value, Requirement::Copyable(0))
            }
            (Op::Get, Some(dest), _) => {
                self.copy(Holder::Var(dest), Holder::Shadow(dest), value, Requirement::ShadowSet)
            }
            (Op::Set, _, Some(var)) => {
                self.copy(Holder::Shadow(var), Holder::Var(inst.args[0]), value, Requirement::Copyable(1))
            }
            (Op::Undef, Some(dest), _) => {
                let place = self.place(Holder::Var(dest));
                self.assign(place, [Operand::ZERO; 2], Operand::Word(UNDEF));
            }
            _ => {
                self.require_usable(inst, value);
                self.lower_operation(inst);
                inst.dest.into_iter().for_each(|dest| self.define(dest));
            }
        }
    }

    /// An instruction whose operands are known by now to be defined.
    fn lower_operation(&mut self, inst: &Inst) {
        let args = self.words_of(&inst.args);
        let dest = inst.dest.map_or(0..0, |dest| self.place(Holder::Var(dest)).slots());
        let (first, second) = (dest.start..dest.start + 1, dest.start + 1..dest.end);
        let dest_var = || inst.dest.expect("the operation has a result");
        match inst.op {
            Op::Nop => {}
            Op::Const => self.emit(Action::Copy, dest, inst.as_constant().map(|value| Operand::Word(value.to_bits()))),
            Op::PtrAdd => {
                self.emit(Action::Copy, first, [args[0]]);
                self.emit(Action::Compute(Op::Add), second, [args[1], args[2]]);
            }
            Op::Select => {
                let [if_true, if_false] = [1, 2].map(|operand| self.words_of(&inst.args[operand..=operand]));
                for ((slot, if_true), if_false) in dest.zip(if_true).zip(if_false) {
                    self.emit(Action::Select, slot..slot + 1, [args[0], if_true, if_false]);
                }
            }
            Op::Alloc => {
                self.emit(Action::Alloc(self.places.element(dest_var())), first, [args[0]]);
                self.emit(Action::Copy, second, [Operand::ZERO]);
            }
            Op::Free => self.effect(Action::Free, args),
            Op::Load => self.emit(Action::Load(self.places.kind(dest_var())), dest, [args[0], args[1], Operand::ZERO]),
            Op::Store => {
                let address = [args[0], args[1], Operand::ZERO];
                self.effect(Action::Store(self.places.kind(inst.args[1])), address.iter().chain(&args[2..]).copied());
            }
            Op::Print if inst.args.is_empty() => self.effect(Action::PutByte, [Operand::Word(b'\n'.into())]),
            Op::Print => {
                for (position, &var) in (1..).zip(&inst.args) {
                    let words = self.place(Holder::Var(var)).operands().chain([Operand::ZERO]).take(2);
                    self.effect(
                        Action::Print { kind: self.places.kind(var), ends_line: position == inst.args.len() },
                        words,
                    );
                }
            }
            Op::PutByte => self.effect(Action::PutByte, [args[0]]),
            Op::Exit => self.effect(Action::Exit, [args[0]]),
            Op::Call => {
                self.meter();
                self.stretch_ends.pop();
                let callee = inst.callee().expect("a call has a callee").as_u32();
                self.emit(Action::Call { callee, resume_cost: self.stretch_end() - self.site - 1 }, dest, args);
            }
            op => {
                let (action, operands) = canonical(op, args[0], args.get(1).copied().unwrap_or(Operand::ZERO));
                self.emit(action, dest, operands.into_iter().take(if action == Action::Copy { 1 } else { 2 }));
            }
        }
    }

    fn require_usable(&mut self, inst: &Inst, value: Value) {
        for (operand, &var) in inst.args.iter().enumerate() {
            let mut state = self.state(Holder::Var(var), self.places.graph.inputs(value)[operand]);
            if state.slot().is_none() {
                continue;
            }
            // As in `brili`, the second operand does not matter when the first decides.
            if operand == 1 && matches!(inst.op, Op::And | Op::Or) {
                let (first, excused) = (self.words_of(&inst.args)[0], Operand::Word(DEFINED));
                let slot = self.places.new_slot();
                let choices = if inst.op == Op::And { [first, state, excused] } else { [first, excused, state] };
                self.emit(Action::Select, slot..slot + 1, choices);
                state = Operand::Slot(slot);
            }
            self.effect(Action::Require(Requirement::Usable(operand as u32)), [state, Operand::ZERO]);
        }
    }

    /// `id`, `set` or `get`: the instruction `value`, which has one input.
    fn copy(&mut self, dest: Holder, source: Holder, value: Value, requirement: Requirement) {
        let input = self.places.graph.inputs(value)[0];
        if self.places.may_be_unassigned(input) {
            let state = self.state(source, input);
            self.effect(Action::Require(requirement), [state, Operand::ZERO]);
        }
        self.transfer(dest, source, input);
    }

    /// Copies `source`, which holds `value`, with its state.
    pub fn transfer(&mut self, dest: Holder, source: Holder, value: Value) {
        let (dest, words, state) = (self.place(dest), self.place(source).operands(), self.state(source, value));
        self.assign(dest, words, state);
    }

    fn assign(&mut self, dest: Place, words: impl IntoIterator<Item = Operand>, state: Operand) {
        for (slot, word) in dest.slots().zip(words).chain(dest.state.zip(Some(state))) {
            self.set(slot, word);
        }
    }

    fn define(&mut self, var: Var) {
        if let Some(state) = self.place(Holder::Var(var)).state {
            self.set(state, Operand::Word(DEFINED));
        }
    }

    /// The state of `holder`, at a read that sees `value`.
    fn state(&mut self, holder: Holder, value: Value) -> Operand {
        if !self.places.is_doubtful(value) {
            return Operand::Word(DEFINED);
        }
        Operand::Slot(self.place(holder).state.expect("whatever has a doubtful read is tracked"))
    }

    pub fn place(&mut self, holder: Holder) -> Place {
        self.places.of(holder, self.block)
    }

    fn words_of(&mut self, vars: &[Var]) -> SmallVec<[Operand; 4]> {
        vars.iter().flat_map(|&var| self.place(Holder::Var(var)).operands()).collect()
    }

    pub fn set(&mut self, slot: Slot, word: Operand) {
        self.emit(Action::Copy, slot..slot + 1, [word]);
    }

    pub fn effect(&mut self, action: Action, args: impl IntoIterator<Item = Operand>) {
        self.emit(action, 0..0, args);
    }

    fn emit(&mut self, action: Action, dest: Range<Slot>, args: impl IntoIterator<Item = Operand>) {
        let step = Step::new(action, dest, args, self.site);
        if !step.is_pure() {
            self.meter();
        }
        self.steps.push(step);
    }

    /// Nobody can tell that a pure step ran beyond the limit, so only the others and the ends of blocks are checked.
    fn meter(&mut self) {
        if let Some(limit) = self.max_steps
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

fn site_of(inst: &Inst) -> u32 {
    inst.origin.index().expect("an instruction of a body comes from the source") as u32
}
