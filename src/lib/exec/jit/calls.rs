//! Calls and returns in compiled code.
//!
//! Small functions are inlined, into themselves too. Frames are still charged for inlined calls, and a failure still
//! names them. Any other call follows the convention of [`native`](super::native).

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{BlockArg, InstBuilder, Value};
use smallvec::SmallVec;

use super::native::{Cause, REGISTER_ARGS};
use super::region::Region;
use super::translate::{Instance, Surroundings, Translator, signature};
use crate::exec::limits::StackUse;
use crate::exec::lowered::{Operand, Routine, Step};

/// The largest function, in steps, that is inlined at each depth.
pub const LARGEST_INLINED: [usize; 3] = [60, 24, 8];

impl<'a> Translator<'a, '_> {
    pub fn ret(&mut self, instance: &mut Instance<'a>, result: &[Operand]) {
        let operand = |index: usize| result.get(index).copied().unwrap_or(Operand::ZERO);
        if let Some(after) = instance.after {
            let mut args = SmallVec::<[BlockArg; 2]>::new();
            for (index, param) in self.builder.block_params(after).to_vec().into_iter().enumerate() {
                let value = self.read(instance, operand(index));
                args.push(self.cast(value, self.builder.func.dfg.value_type(param)).into());
            }
            self.builder.ins().jump(after, &args);
            return;
        }
        if result.len() > 1 {
            let second = self.word(instance, operand(1));
            self.store_shared(self.around.shared.second_result.as_ptr(), second);
        }
        let reply = [self.builder.use_var(self.count), self.word(instance, operand(0))];
        self.builder.ins().return_(&reply);
    }

    pub fn call(&mut self, instance: &mut Instance<'a>, step: &Step, callee: u32) {
        if let Some(routine) = self.idiom(callee) {
            return self.call_idiom(instance, step, routine);
        }
        // A function that is not loaded has never been called, so it is not worth the room.
        let largest = LARGEST_INLINED.get(instance.depth).map_or(0, |&largest| largest.min(self.inlining_budget));
        match (self.around.routines)(callee).filter(|it| it.blocks.len() <= largest && it.size() <= largest) {
            Some(routine) => self.inline(instance, step, routine),
            None => self.call_function(instance, step, callee),
        }
    }

    fn inline(&mut self, caller: &mut Instance<'a>, step: &Step, routine: &'a Routine) {
        self.inlining_budget -= routine.size();
        let mut instance = Instance::new(routine, caller.frames.plus(routine.frame));
        self.make_room(caller, instance.frames);
        let after = self.builder.create_block();
        for slot in step.dest.clone() {
            self.builder.append_block_param(after, if caller.routine.is_float[slot as usize] { F64 } else { I64 });
        }
        (instance.after, instance.depth, instance.is_in_loop) = (Some(after), caller.depth + 1, caller.is_in_loop);
        instance.caller = Some(self.failure(caller, Cause::Halted));
        for (slot, &argument) in (0..routine.param_words).zip(&step.args) {
            let value = self.read(caller, argument);
            self.write(&mut instance, slot, value);
        }
        self.blocks(&mut instance, &Region::whole(routine), None);
        self.start(after);
        for (index, slot) in step.dest.clone().enumerate() {
            self.write(caller, slot, self.builder.block_params(after)[index]);
        }
    }

    /// Sees to it that there is room for `frames` above the unit's stack.
    ///
    /// The check on entry to the unit covers them, unless the heap has grown since. While memory is assumed to be ample,
    /// whatever makes the heap grow checks that they are still covered.
    pub fn make_room(&mut self, instance: &Instance<'a>, frames: StackUse) {
        self.reach = StackUse(self.reach.0.max(frames.0));
        if self.around.changes_regions[self.unit.function as usize] && !self.around.program.assumptions.memory_is_ample
        {
            let (stack, most) = (self.stack_with(frames), self.load_shared(self.around.shared.most_stack.as_ptr()));
            let overflows = self.builder.ins().icmp(IntCC::UnsignedGreaterThan, stack, most);
            self.fail_if(overflows, instance, Cause::NoRoomForFrame, &[]);
        }
    }

    fn call_function(&mut self, instance: &mut Instance<'a>, step: &Step, callee: u32) {
        let Surroundings { shared, compiled, itself, changes_regions, .. } = self.around;
        let mut args = vec![self.builder.use_var(self.count), self.stack_with(instance.frames)];
        for (index, &argument) in step.args.iter().enumerate() {
            let word = self.word(instance, argument);
            match index.checked_sub(REGISTER_ARGS) {
                None => args.push(word),
                Some(index) => self.store_shared(shared.more_args[index].as_ptr(), word),
            }
        }
        let [count, first] = if callee == self.unit.function && self.unit.write_back.is_none() {
            let call = self.builder.ins().call(itself, &args);
            [0, 1].map(|index| self.builder.inst_results(call)[index])
        } else if let Some(code) = compiled[callee as usize] {
            self.call_address(code.address(), &args)
        } else {
            let number = self.constant(callee.into());
            self.store_shared(shared.callee.as_ptr(), number);
            let target = self.load_shared(shared.targets[callee as usize].as_ptr());
            self.call_value(target, &args)
        };
        self.fail_if_halted(count, instance);
        self.builder.def_var(self.count, count);
        for (index, slot) in step.dest.clone().enumerate() {
            let word = if index == 0 { first } else { self.load_shared(shared.second_result.as_ptr()) };
            self.write(instance, slot, word);
        }
        if changes_regions[callee as usize] {
            self.reload_table();
        }
    }

    /// Calls one of the helpers of `native`, and gives the word of its reply.
    pub fn call_helper(&mut self, instance: &Instance<'a>, helper: *const (), args: &[Value]) -> Value {
        let [status, word] = self.call_address(helper, args);
        self.fail_if_halted(status, instance);
        word
    }

    pub fn call_address(&mut self, address: *const (), args: &[Value]) -> [Value; 2] {
        let target = self.constant(address.expose_provenance() as u64);
        self.call_value(target, args)
    }

    fn call_value(&mut self, target: Value, args: &[Value]) -> [Value; 2] {
        let signature = self.builder.import_signature(signature(self.builder.func.signature.call_conv, args.len()));
        let call = self.builder.ins().call_indirect(signature, target, args);
        [0, 1].map(|index| self.builder.inst_results(call)[index])
    }
}
