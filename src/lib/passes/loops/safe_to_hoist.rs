//! Whether an instruction can safely run where the program would not have run it. Not a pass: those that move code
//! up consult it.
//!
//! Besides a division by zero and its like, reading an undefined or ill-typed operand fails too, and the program may
//! have been guarding against just that. Annotations are little help: nothing checks that of `x: int = id b`. So the
//! type of a value is taken from the operation that made it, or from a check that a run makes, as on every call.

use cranelift_entity::SecondaryMap;

use crate::analysis::Definitions;
use crate::ir::{Function, Inst, Op, Slot, Var};
use crate::passes::calls::purity::Effects;
use crate::passes::context::Context;
use crate::passes::scalar::dce::is_observable;
use crate::passes::scalar::sources::{Source, agreed_facts};
use crate::syntax::Type;

/// The type that each variable is sure to have. All pointers count as one type.
pub(crate) struct EarlyRunning(SecondaryMap<Var, Option<Slot>>);

impl EarlyRunning {
    pub fn of(function: &Function, context: &Context) -> Self {
        let of_inst = |inst: &Inst| match (inst.op, inst.op.info().result) {
            (Op::Id, _) => Source::Operand(inst.args[0]),
            (Op::Const, _) => Source::Own(inst.as_constant().and_then(|value| slot_for(&value.ty()))),
            (Op::Call, _) => Source::Own(inst.ty.as_ref().and_then(slot_for)),
            (Op::Load, _) if context.annotations_hold => Source::Own(inst.ty.as_ref().and_then(slot_for)),
            (_, result) => Source::Own(result.filter(|&slot| slot != Slot::T)),
        };
        Self(agreed_facts(function, function.params.iter().map(|param| slot_for(&param.ty)), of_inst))
    }

    pub fn cannot_fail(&self, inst: &Inst, definitions: &Definitions) -> bool {
        !is_observable(inst, inst.args.last().and_then(|&var| definitions[var].constant)) && self.operands_fit(inst)
    }

    /// Whether an instruction that is sure to run can run before what has the effects `earlier`. An ordinary failure
    /// must not give way to a breach of the type rules, after which nothing is promised of a run.
    pub fn may_overtake(&self, inst: &Inst, earlier: Effects, context: &Context) -> bool {
        let is_checked_call =
            || inst.op == Op::Call && context.annotations_hold && inst.args.iter().all(|&var| self.0[var].is_some());
        context.effects(inst).may_overtake(earlier)
            && (!earlier.can_fail || inst.op != Op::Call && self.operands_fit(inst) || is_checked_call())
    }

    fn operands_fit(&self, inst: &Inst) -> bool {
        // The operands of type `T` must all have the same one.
        let last = inst.args.last().and_then(|&var| self.0[var]);
        let fits = |(&var, &slot): (&Var, &Slot)| {
            if slot == Slot::T { last.is_some() && self.0[var] == last } else { self.is_sure_to_fit(var, slot) }
        };
        inst.args.iter().zip(inst.op.info().operands.unwrap_or_default()).all(fits)
    }

    pub fn is_sure_to_fit(&self, var: Var, slot: Slot) -> bool {
        self.0[var] == Some(slot)
    }
}

fn slot_for(ty: &Type) -> Option<Slot> {
    let mut plain = [Slot::Int, Slot::Bool, Slot::Float, Slot::Char].into_iter();
    ty.pointee().map(|_| Slot::PtrT).or_else(|| plain.find(|slot| slot.resolve(None).as_ref() == Some(ty)))
}
