//! How compiled code leaves when a check fails. Each unit has one cold block that reports a failure by its index.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value};

use super::native::{Cause, Failure};
use super::translate::{Instance, Translator};
use crate::exec::trap::Site;

impl<'a> Translator<'a, '_> {
    pub fn fail_if(&mut self, condition: Value, instance: &Instance<'a>, cause: Cause, words: &[Value]) {
        if instance.is_in_loop {
            let args = self.failure_args(instance, cause, words);
            self.branch_to_failure(condition, args);
        } else {
            self.leave_if(condition, |this| this.fail(instance, cause, words));
        }
    }

    fn branch_to_failure(&mut self, condition: Value, args: [BlockArg; 3]) {
        let next = self.builder.create_block();
        self.builder.ins().brif(condition, self.fail, &args, next, &[]);
        self.start(next);
    }

    /// A branch that is never taken. It keeps the block for failures out from under the loops in the dominator tree.
    pub fn reach_failure_from_here(&mut self) {
        let never = self.builder.ins().icmp_imm_s(IntCC::Equal, self.stack, -1);
        self.branch_to_failure(never, [self.stack.into(); 3]);
    }

    pub fn fail_if_halted(&mut self, count: Value, instance: &Instance<'a>) {
        let has_halted = self.builder.ins().icmp_imm_s(IntCC::SignedLessThan, count, 0);
        self.fail_if(has_halted, instance, Cause::Halted, &[]);
    }

    pub fn fail(&mut self, instance: &Instance<'a>, cause: Cause, words: &[Value]) {
        let args = self.failure_args(instance, cause, words);
        self.builder.ins().jump(self.fail, &args);
    }

    fn failure_args(&mut self, instance: &Instance<'a>, cause: Cause, words: &[Value]) -> [BlockArg; 3] {
        let index = self.failure(instance, cause);
        let index = self.constant(index as u64);
        [Some(&index), words.first(), words.get(1)].map(|word| BlockArg::from(*word.unwrap_or(&index)))
    }

    pub fn failure(&mut self, instance: &Instance<'a>, cause: Cause) -> usize {
        let site = Site { function: instance.routine.function, index: instance.site };
        self.failures.push(Failure { cause, site, caller: instance.caller });
        self.failures.len() - 1
    }

    /// Branches to a cold block, which `leave` fills and ends.
    pub fn leave_if(&mut self, condition: Value, leave: impl FnOnce(&mut Self)) {
        let [cold, next] = [(); 2].map(|()| self.builder.create_block());
        self.builder.ins().brif(condition, cold, &[], next, &[]);
        self.start_cold(cold);
        leave(self);
        self.start(next);
    }

    /// Carries on in a block whose predecessors are all known.
    pub fn start(&mut self, block: Block) {
        if self.is_cold {
            self.builder.set_cold_block(block);
        }
        self.builder.switch_to_block(block);
        self.builder.seal_block(block);
    }

    pub fn start_cold(&mut self, block: Block) {
        self.builder.set_cold_block(block);
        self.start(block);
    }
}
