//! Whether an instruction can safely run where the program would not have run it. Not a pass: the loop passes
//! consult it before they put code in front of a loop.
//!
//! Besides a division by zero and its like, reading an undefined or ill-typed operand fails too, and the program may
//! have been guarding against just that.

use cranelift_entity::EntitySet;

use crate::analysis::{Definitions, ValueGraph, VarTypes};
use crate::ir::{Function, Inst, Op, Slot, Var};
use crate::passes::control::restructure::PreparedLoops;
use crate::passes::scalar::dce::is_observable;

pub(crate) struct EarlyRunning {
    types: VarTypes,
    may_be_undefined: EntitySet<Var>,
}

impl EarlyRunning {
    pub fn of(function: &Function, prepared: &PreparedLoops) -> Self {
        let mut may_be_undefined = EntitySet::new();
        if function.contains(Op::Undef) {
            let graph = ValueGraph::of(function, &prepared.cfg, &prepared.dominators);
            let tainted = graph.may_hold_undef(function);
            for value in graph.values() {
                let args = graph.instruction(value, function).into_iter().flat_map(|inst| &inst.args);
                let reads = args.zip(graph.inputs(value));
                may_be_undefined.extend(reads.filter(|(_, input)| tainted.contains(**input)).map(|(var, _)| *var));
            }
        }
        Self { types: VarTypes::declared(function), may_be_undefined }
    }

    pub fn cannot_fail(&self, inst: &Inst, definitions: &Definitions) -> bool {
        let slots = inst.op.info().operands.unwrap_or_default();
        !is_observable(inst, inst.args.last().and_then(|&var| definitions[var].constant))
            && inst.args.iter().zip(slots).all(|(&var, &slot)| self.is_sure_to_fit(var, slot))
    }

    /// Whether `var`, which some instruction reads, always has a value that suits `slot`.
    pub fn is_sure_to_fit(&self, var: Var, slot: Slot) -> bool {
        let suits = |ty| slot.bind(ty).is_some() || slot.resolve(None).as_ref() == Some(ty);
        !self.may_be_undefined.contains(var) && self.types.get(var).is_some_and(suits)
    }
}
