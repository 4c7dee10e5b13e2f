//! Calls that become an instruction or two. Bril has no single precision, so C's `float` is rounded by a function of
//! some twenty instructions, where the processor needs a conversion there and back.

use std::sync::LazyLock;

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::types::{F32, F64};

use super::translate::{Instance, Translator};
use crate::exec::lowered::{Action, Routine, Step};
use crate::ir::IDIOMS;
use crate::syntax::Program;

/// Which function is the rounding, if any is. A program may have its own by that name, so the text must be the same.
pub fn find_rounding(program: &Program) -> Option<u32> {
    static TEXT: LazyLock<String> =
        LazyLock::new(|| Program::from_text(IDIOMS).expect("the idioms are well formed").functions[0].to_string());
    program.functions.iter().position(|it| it.name == "f32.round" && it.to_string() == *TEXT).map(|index| index as u32)
}

impl<'a> Translator<'a, '_> {
    /// The callee, if it is an idiom that only computes. A run that counts blocks or limits steps adds steps to it.
    pub fn idiom(&self, callee: u32) -> Option<&'a Routine> {
        let routine = (self.around.routines)(self.around.rounding.filter(|&it| it == callee)?)?;
        let only_computes = |step: &Step| step.is_pure() || matches!(step.action, Action::Return | Action::Poll);
        routine.blocks[0].steps.iter().all(only_computes).then_some(routine)
    }

    /// The count and the frame are charged as for any call.
    pub fn call_idiom(&mut self, instance: &mut Instance<'a>, step: &Step, routine: &Routine) {
        self.make_room(instance, instance.frames.plus(routine.frame));
        self.pay(routine.blocks[0].cost);
        let value = self.read(instance, step.args[0]);
        let value = self.cast(value, F64);
        let single = self.builder.ins().fdemote(F32, value);
        let rounded = self.builder.ins().fpromote(F64, single);
        step.dest.clone().for_each(|slot| self.write(instance, slot, rounded));
    }
}
