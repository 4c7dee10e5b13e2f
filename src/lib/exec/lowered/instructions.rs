//! The steps for each instruction of a block's body. Operands are checked in the order in which the reference engine
//! reads them, so that the same fault is met first.

use smallvec::SmallVec;

use super::arithmetic::canonical;
use super::build::Builder;
use super::inference::{kind_of_slot, passed_as};
use super::places::{Holder, Place};
use super::speculation::is_bookkeeping;
use super::{Action, Operand, Requirement, Slot};
use crate::analysis::SsaValue;
use crate::exec::tag::{Tag, Tags};
use crate::exec::value::Kind;
use crate::ir::{Inst, Op};

/// An operand that has passed its check.
#[derive(Clone, Copy)]
pub(super) struct Checked {
    pub head: Operand,
    pub payload: Operand,
    pub tags: Tags,
}

impl Checked {
    /// The word or two in which a value of this kind is passed and stored.
    pub fn words(self, kind: Kind) -> impl Iterator<Item = Operand> {
        [self.head, self.payload].into_iter().skip(usize::from(!kind.is_pair()))
    }

    fn kind(self) -> Option<Kind> {
        self.tags.single().map(Tag::kind)
    }
}

impl Builder<'_> {
    /// `value` stands for the instruction in the value graph.
    pub(super) fn lower_instruction(&mut self, inst: &Inst, value: SsaValue) {
        match inst.op {
            Op::Id if !self.places.is_needed(value) => return,
            Op::Id => return self.copy(inst, value, Requirement::Copyable(0)),
            Op::Set => return self.copy(inst, value, Requirement::Copyable(1)),
            Op::Get => return self.copy(inst, value, Requirement::ShadowSet),
            Op::Unknown => self.give_up(),
            Op::Call => self.call(inst, value),
            Op::And | Op::Or => self.connective(inst, value),
            Op::Select => self.select(inst, value),
            op => {
                let wanted = |index: usize| op.info().operands.map_or(Kind::Any, |slots| kind_of_slot(slots[index]));
                let operands: SmallVec<[Checked; 2]> =
                    (0..inst.args.len()).map(|index| self.operand(inst, value, index, wanted(index))).collect();
                self.operation(inst, &operands);
            }
        }
        // A head that is not known has been written with the payload.
        if let Some((dest, head)) = inst.dest.zip(self.places.tags[value].common_head())
            && let Some(slot) = self.place(Holder::Var(dest)).head
        {
            self.set(slot, Operand::Word(head));
        }
    }

    /// Checks that the argument at `index` is of the `wanted` kind.
    pub(super) fn operand(&mut self, inst: &Inst, value: SsaValue, index: usize, wanted: Kind) -> Checked {
        let (holder, tags) = (Holder::Var(inst.args[index]), self.tags_of_input(value, index));
        let [head, _] = self.pair(holder, tags);
        self.require(Requirement::Usable(index as u32, wanted), tags, [head, Operand::ZERO]);
        let tags = tags & Tags::of_kind(wanted);
        let [head, payload] = self.pair(holder, tags);
        Checked { head, payload, tags }
    }

    fn tags_of_input(&self, value: SsaValue, index: usize) -> Tags {
        self.places.tags[self.places.graph.inputs(value)[index]]
    }

    fn result(&mut self, inst: &Inst) -> Place {
        self.place(Holder::Var(inst.dest.expect("the operation has a result")))
    }

    fn copy(&mut self, inst: &Inst, value: SsaValue, requirement: Requirement) {
        let (source, dest) = Holder::read_by(inst).next().zip(Holder::written_by(inst)).expect("a copy has two ends");
        if !is_bookkeeping(inst) {
            let tags = self.tags_of_input(value, 0);
            let [head, _] = self.pair(source, tags);
            self.require(requirement, tags, [head, Operand::ZERO]);
        }
        self.transfer(dest, source, value);
    }

    fn operation(&mut self, inst: &Inst, operands: &[Checked]) {
        let payload = |index: usize| operands.get(index).map_or(Operand::ZERO, |operand| operand.payload);
        let speculations = self.depths.get(&self.site).copied().unwrap_or(0);
        match inst.op {
            Op::Nop | Op::Undef | Op::Commit => {}
            Op::Speculate => self.effect(Action::Speculate(speculations), []),
            Op::Const => {
                let dest = self.result(inst).payload;
                self.set(dest, Operand::Word(inst.as_constant().expect("`const` has a value").to_bits()));
            }
            Op::PtrAdd => {
                let dest = self.result(inst).slots(true);
                self.set(dest.start, operands[0].head);
                self.emit(Action::Compute(Op::Add), dest.start + 1..dest.end, [payload(0), payload(1)]);
            }
            Op::Alloc => {
                let Some(element) = self.annotations.element(inst) else { return self.give_up() };
                let handle = self.result(inst).slots(true).start;
                self.emit(Action::Alloc { element, speculations }, handle..handle + 1, [payload(0)]);
                self.set(handle + 1, Operand::ZERO);
            }
            Op::Free => self.effect(Action::Free, operands[0].words(Kind::Pointer)),
            Op::Load => self.load(inst, operands[0]),
            Op::Store => self.store(inst, operands[0], operands[1]),
            Op::Print if operands.is_empty() => self.effect(Action::PutByte, [Operand::Word(b'\n'.into())]),
            Op::Print => {
                for (position, operand) in (1..).zip(operands) {
                    self.effect(Action::Print { ends_line: position == operands.len() }, operand.words(Kind::Any));
                }
            }
            Op::PutByte => self.effect(Action::PutByte, [payload(0)]),
            Op::Exit => self.effect(Action::Exit, [payload(0)]),
            op => {
                let dest = self.result(inst).payload;
                self.compute(op, dest, payload(0), payload(1));
            }
        }
    }

    fn compute(&mut self, op: Op, dest: Slot, a: Operand, b: Operand) {
        let (action, operands) = canonical(op, a, b);
        self.emit(action, dest..dest + 1, operands.into_iter().take(if action == Action::Copy { 1 } else { 2 }));
    }

    fn load(&mut self, inst: &Inst, Checked { head, payload, .. }: Checked) {
        let dest = self.result(inst);
        match self.annotations.layout_of_load(inst) {
            Some(layout) => {
                self.emit(Action::Load(layout), dest.slots(layout.is_pair()), [head, payload, Operand::ZERO])
            }
            None => self.emit(Action::LoadUnknown, dest.slots(true), [head, payload]),
        }
    }

    fn store(&mut self, inst: &Inst, pointer: Checked, stored: Checked) {
        let layout = self.annotations.layout(inst.args[0], stored.kind());
        let address = pointer.words(Kind::Pointer);
        match layout.filter(|&layout| layout == Kind::Any || Some(layout) == stored.kind()) {
            Some(layout) => {
                self.effect(Action::Store(layout), address.chain([Operand::ZERO]).chain(stored.words(layout)))
            }
            None => self.effect(Action::StoreUnknown, address.chain(stored.words(Kind::Any))),
        }
    }

    /// `and` or `or`. As in `brili`, the second operand may hold anything when the first decides.
    fn connective(&mut self, inst: &Inst, value: SsaValue) {
        let first = self.operand(inst, value, 0, Kind::Bool).payload;
        let (dest, tags) = (self.result(inst).payload, self.tags_of_input(value, 1));
        let [head, second] = self.pair(Holder::Var(inst.args[1]), tags);
        if tags == Tags::only(Tag::Bool) {
            return self.compute(inst.op, dest, first, second);
        }
        let choose = |if_decided, otherwise| match inst.op {
            Op::Or => [first, if_decided, otherwise],
            _ => [first, otherwise, if_decided],
        };
        let slot = self.places.new_slot();
        self.emit(Action::Select, slot..slot + 1, choose(Operand::Word(Tag::Bool.head()), head));
        self.require(Requirement::Usable(1, Kind::Bool), tags, [Operand::Slot(slot), Operand::ZERO]);
        self.emit(Action::Select, dest..dest + 1, choose(first, second));
    }

    fn select(&mut self, inst: &Inst, value: SsaValue) {
        let condition = self.operand(inst, value, 0, Kind::Bool).payload;
        let if_true = self.operand(inst, value, 1, Kind::Any);
        let if_false = self.operand(inst, value, 2, if_true.kind().unwrap_or(Kind::Any));
        if if_true.kind().is_none() {
            self.effect(Action::RequireAlike, [if_true.head, if_false.head]);
        }
        let kind = if if_true.tags.common_head().is_some() { Kind::Int } else { Kind::Any };
        let dest = self.result(inst).slots(kind.is_pair());
        for ((slot, if_true), if_false) in dest.zip(if_true.words(kind)).zip(if_false.words(kind)) {
            self.emit(Action::Select, slot..slot + 1, [condition, if_true, if_false]);
        }
    }

    fn call(&mut self, inst: &Inst, value: SsaValue) {
        if !self.annotations.is_regular(inst) {
            self.end_stretch();
            return self.give_up();
        }
        let callee = inst.callee().expect("a call has a callee");
        let signature = &self.program.signatures[callee];
        let mut args = SmallVec::<[Operand; 4]>::new();
        for (index, kind) in signature.params.iter().map(passed_as).enumerate() {
            args.extend(self.operand(inst, value, index, kind).words(kind));
        }
        let action = Action::Call { callee: callee.as_u32(), resume_cost: self.end_stretch() };
        match signature.result.as_ref().map(passed_as).zip(inst.dest) {
            None => self.effect(action, args),
            // The call may expect more than `any`, and then its destination may have no head.
            Some((Kind::Any, dest)) => {
                let slots = self.places.new_place(true, Tags::USABLE).slots(true);
                let [head, payload] = [slots.start, slots.start + 1].map(Operand::Slot);
                self.emit(action, slots, args);
                let expected = inst.ty.as_ref().map_or(Kind::Any, passed_as);
                self.require(Requirement::Regular(expected), Tags::USABLE, [head, Operand::ZERO]);
                self.assign(Holder::Var(dest), [head, payload]);
            }
            Some((kind, _)) => {
                let dest = self.result(inst).slots(kind.is_pair());
                self.emit(action, dest, args);
            }
        }
    }
}
