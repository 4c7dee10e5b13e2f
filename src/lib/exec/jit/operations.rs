//! The steps within a block, in Cranelift's IR.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I8, I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value};

use super::native::{self, Cause};
use super::polish::constant_of;
use super::translate::{Instance, Translator};
use crate::exec::lowered::{Action, Step, respelled};
use crate::exec::tag::{Tag, Tags};
use crate::ir::{Op, not_arithmetic};

impl<'a> Translator<'a, '_> {
    pub fn step(&mut self, instance: &mut Instance<'a>, step: &Step) {
        instance.site = step.site;
        let dest = step.dest.start;
        match step.action {
            Action::Copy => {
                let [value] = self.operands(instance, step);
                self.write(instance, dest, value);
            }
            Action::Compute(op) => {
                let operands = self.operands(instance, step);
                let result = self.compute(instance, op, operands);
                self.write(instance, dest, result);
            }
            Action::Select => {
                let [condition, if_true, if_false] = self.operands(instance, step);
                let ty = if instance.routine.is_float[dest as usize] { F64 } else { I64 };
                let [if_true, if_false] = [if_true, if_false].map(|value| self.cast(value, ty));
                let condition = self.cast(condition, I64);
                let result = self.builder.ins().select(condition, if_true, if_false);
                self.write(instance, dest, result);
            }
            Action::Load(kind) => self.load(instance, step, kind),
            Action::Store(kind) => self.store(instance, step, kind),
            Action::LoadUnknown => {
                let pointer: [Value; 2] = self.words(instance, step);
                let head = self.call_helper(instance, native::load as *const (), &pointer);
                let payload = self.load_shared(self.around.shared.second_result.as_ptr());
                self.write(instance, dest, head);
                self.write(instance, dest + 1, payload);
            }
            Action::StoreUnknown => {
                let words: [Value; 4] = self.words(instance, step);
                self.call_helper(instance, native::store as *const (), &words);
            }
            Action::Speculate(depth) => {
                self.make_room(instance, instance.frames.plus(instance.routine.frame.times(depth)))
            }
            Action::Alloc { element, speculations } => {
                let [cells] = self.words(instance, step);
                let stack = self.stack_with(instance.frames.plus(instance.routine.frame.times(speculations)));
                let [declared, layout, function, index] = [
                    element.declared as u64,
                    element.layout as u64,
                    instance.routine.function.into(),
                    step.site.into(),
                ]
                .map(|it| self.constant(it));
                let args = [declared, layout, cells, stack, function, index];
                let handle = self.call_helper(instance, native::allocate as *const (), &args);
                self.write(instance, dest, handle);
                self.reload_table();
            }
            Action::Free => {
                let pointer: [Value; 2] = self.words(instance, step);
                self.call_helper(instance, native::free as *const (), &pointer);
                self.reload_table();
            }
            Action::Print { ends_line } => {
                let [head, payload] = self.words(instance, step);
                let args = [self.builder.use_var(self.count), self.constant(ends_line.into()), head, payload];
                self.call_helper(instance, native::print as *const (), &args);
            }
            Action::PutByte => {
                let args = [self.builder.use_var(self.count), self.word(instance, step.args[0])];
                self.call_helper(instance, native::put_byte as *const (), &args);
            }
            Action::Call { callee, resume_cost } => {
                self.call(instance, step, callee);
                self.pay(resume_cost);
            }
            Action::Require { requirement, offending } => {
                let words: [Value; 2] = self.words(instance, step);
                let offends = self.offends(words[0], requirement.allowed(), offending);
                self.fail_if(offends, instance, Cause::Unmet(requirement), &words);
            }
            Action::RequireAlike => {
                let heads: [Value; 2] = self.words(instance, step);
                let [first, second] = heads.map(|head| self.tag_of(head));
                let differ = self.builder.ins().icmp(IntCC::NotEqual, first, second);
                self.fail_if(differ, instance, Cause::Unlike, &heads);
            }
            Action::Count(block) => {
                let counts = self.around.program.counts.expect("only a run with counts counts blocks");
                let counter = counts.counter(instance.routine.function, block).as_ptr();
                let count = self.load_shared(counter);
                let count = self.builder.ins().iadd_imm_u(count, 1);
                self.store_shared(counter, count);
            }
            Action::CheckSteps { prepaid, limit } => {
                let (count, limit) = (self.builder.use_var(self.count), self.constant(limit));
                let count = self.builder.ins().iadd_imm_s(count, -i64::from(prepaid));
                let is_over = self.builder.ins().icmp(IntCC::UnsignedGreaterThan, count, limit);
                self.fail_if(is_over, instance, Cause::OverLimit, &[count, limit]);
            }
            Action::Poll => {
                let flag = self.around.program.options.interrupt.as_ref().expect("only a run with a flag polls");
                let address = self.constant(flag.as_ptr().expose_provenance() as u64);
                let is_set = self.builder.ins().atomic_load(I8, MemFlagsData::trusted(), address);
                self.fail_if(is_set, instance, Cause::Interrupted, &[]);
            }
            Action::Jump | Action::Branch(_) | Action::Return | Action::WrongReturn { .. } | Action::Exit => {
                unreachable!("{:?} leaves the block", step.action)
            }
        }
    }

    /// Whether the head has one of the `offending` tags, given that otherwise it has one that is `allowed`.
    fn offends(&mut self, head: Value, allowed: Tags, offending: Tags) -> Value {
        let (comparison, constant) = match (offending.common_head(), allowed.common_head()) {
            (Some(wrong), _) => (IntCC::Equal, wrong),
            (_, Some(right)) => (IntCC::NotEqual, right),
            (None, None) => {
                let (set, tag) = (self.constant(offending.0.into()), self.tag_of(head));
                let shifted = self.builder.ins().ushr(set, tag);
                return self.builder.ins().band_imm_u(shifted, 1);
            }
        };
        let constant = self.constant(constant);
        self.builder.ins().icmp(comparison, head, constant)
    }

    /// [`Tag::of_head`], as a number.
    fn tag_of(&mut self, head: Value) -> Value {
        let swapped = self.builder.ins().rotr_imm_u(head, 32);
        let (number, last) = (self.builder.ins().iadd_imm_s(swapped, -1), self.constant(Tag::Pointer as u64));
        self.builder.ins().umin(number, last)
    }

    fn compute(&mut self, instance: &Instance<'a>, op: Op, operands: [Value; 2]) -> Value {
        let takes_floats = op.info().operands.is_some_and(|slots| slots[0] == crate::ir::Slot::Float);
        let [a, b] = operands.map(|value| self.cast(value, if takes_floats { F64 } else { I64 }));
        match op {
            Op::Eq | Op::Lt | Op::Le | Op::FEq | Op::FLt | Op::FLe => {
                let holds = self.compare(op, [a, b], false);
                self.builder.ins().uextend(I64, holds)
            }
            Op::Add => self.builder.ins().iadd(a, b),
            Op::Sub => self.builder.ins().isub(a, b),
            Op::Mul => self.builder.ins().imul(a, b),
            Op::Div => self.divide(instance, a, b),
            Op::Abs => self.builder.ins().iabs(a),
            Op::SMin => self.builder.ins().smin(a, b),
            Op::SMax => self.builder.ins().smax(a, b),
            Op::Shl => self.builder.ins().ishl(a, b),
            Op::Shr => self.builder.ins().sshr(a, b),
            Op::LShr => self.builder.ins().ushr(a, b),
            Op::BitAnd => self.builder.ins().band(a, b),
            Op::BitOr => self.builder.ins().bor(a, b),
            Op::BitXor => self.builder.ins().bxor(a, b),
            Op::FAdd => self.builder.ins().fadd(a, b),
            Op::FSub => self.builder.ins().fsub(a, b),
            Op::FMul => self.builder.ins().fmul(a, b),
            Op::FDiv => self.builder.ins().fdiv(a, b),
            Op::FSqrt => self.builder.ins().sqrt(a),
            Op::FMin | Op::FMax => {
                let a_wins = self.compare(Op::FLt, if op == Op::FMin { [a, b] } else { [b, a] }, false);
                self.builder.ins().select(a_wins, a, b)
            }
            Op::IntToFloat => self.builder.ins().fcvt_from_sint(F64, a),
            Op::FloatToInt => self.builder.ins().fcvt_to_sint_sat(I64, a),
            Op::IntToChar => {
                let is_too_high = self.builder.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, a, char::MAX as i64);
                let among_surrogates = self.builder.ins().iadd_imm_s(a, -0xd800);
                let is_surrogate = self.builder.ins().icmp_imm_u(IntCC::UnsignedLessThan, among_surrogates, 0x800);
                let is_invalid = self.builder.ins().bor(is_too_high, is_surrogate);
                self.fail_if(is_invalid, instance, Cause::Arithmetic(op), &[a]);
                a
            }
            not_arithmetic!() | respelled!() => unreachable!("lowering leaves no `{}`", op.name()),
        }
    }

    /// Small operands need no check, and many processors divide them faster.
    fn divide(&mut self, instance: &Instance<'a>, dividend: Value, divisor: Value) -> Value {
        if self.as_constant(divisor).is_some_and(|divisor| divisor != 0 && divisor != -1) {
            return self.builder.ins().sdiv(dividend, divisor);
        }
        let [small, large, done] = [(); 3].map(|()| self.builder.create_block());
        let quotient = self.builder.append_block_param(done, I64);
        let less_one = self.builder.ins().iadd_imm_s(divisor, -1);
        let bits = self.builder.ins().bor(dividend, less_one);
        let is_large = self.builder.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, bits, i64::from(i32::MAX));
        self.builder.ins().brif(is_large, large, &[], small, &[]);
        let was_cold = std::mem::replace(&mut self.is_cold, true);
        self.start(large);
        let result = self.divide_in_full(instance, dividend, divisor);
        self.is_cold = was_cold;
        self.builder.ins().jump(done, &[result.into()]);
        self.start(small);
        let [dividend, divisor] = [dividend, divisor].map(|word| self.builder.ins().ireduce(I32, word));
        let result = self.builder.ins().udiv(dividend, divisor);
        let result = self.builder.ins().uextend(I64, result);
        self.builder.ins().jump(done, &[result.into()]);
        self.start(done);
        quotient
    }

    /// The processor faults on the least integer over -1, so any division by -1 becomes a negation over 1.
    fn divide_in_full(&mut self, instance: &Instance<'a>, dividend: Value, divisor: Value) -> Value {
        let is_zero = self.builder.ins().icmp_imm_s(IntCC::Equal, divisor, 0);
        self.fail_if(is_zero, instance, Cause::Arithmetic(Op::Div), &[divisor, divisor]);
        let negates = self.builder.ins().icmp_imm_s(IntCC::Equal, divisor, -1);
        let (negated, one) = (self.builder.ins().ineg(dividend), self.constant(1));
        let dividend = self.builder.ins().select(negates, negated, dividend);
        let divisor = self.builder.ins().select(negates, one, divisor);
        self.builder.ins().sdiv(dividend, divisor)
    }

    pub fn compare(&mut self, op: Op, operands: [Value; 2], is_negated: bool) -> Value {
        fn negated_if<Code: CondCode>(is_negated: bool, code: Code) -> Code {
            if is_negated { code.complement() } else { code }
        }
        let [a, b] =
            operands.map(|value| self.cast(value, if matches!(op, Op::Eq | Op::Lt | Op::Le) { I64 } else { F64 }));
        let insert = self.builder.ins();
        match op {
            Op::Eq => insert.icmp(negated_if(is_negated, IntCC::Equal), a, b),
            Op::Lt => insert.icmp(negated_if(is_negated, IntCC::SignedLessThan), a, b),
            Op::Le => insert.icmp(negated_if(is_negated, IntCC::SignedLessThanOrEqual), a, b),
            Op::FEq => insert.fcmp(negated_if(is_negated, FloatCC::Equal), a, b),
            Op::FLt => insert.fcmp(negated_if(is_negated, FloatCC::LessThan), a, b),
            Op::FLe => insert.fcmp(negated_if(is_negated, FloatCC::LessThanOrEqual), a, b),
            _ => unreachable!("`{}` is not a comparison", op.name()),
        }
    }

    fn operands<const N: usize>(&mut self, instance: &mut Instance<'a>, step: &Step) -> [Value; N] {
        std::array::from_fn(|index| self.read(instance, step.args[index]))
    }

    pub fn words<const N: usize>(&mut self, instance: &mut Instance<'a>, step: &Step) -> [Value; N] {
        std::array::from_fn(|index| self.word(instance, step.args[index]))
    }

    /// The same bits, as a word or as a float.
    pub fn cast(&mut self, value: Value, ty: Type) -> Value {
        if self.builder.func.dfg.value_type(value) == ty {
            return value;
        }
        match self.as_constant(value) {
            Some(bits) => self.builder.ins().f64const(f64::from_bits(bits as u64)),
            None => self.builder.ins().bitcast(ty, MemFlagsData::new(), value),
        }
    }

    pub fn constant(&mut self, word: u64) -> Value {
        self.builder.ins().iconst(I64, word as i64)
    }

    pub fn as_constant(&self, value: Value) -> Option<i64> {
        constant_of(self.builder.func, value)
    }

    /// Reads a word of `Shared`, or another that stays where it is for the whole run.
    pub fn load_shared<T>(&mut self, cell: *mut T) -> Value {
        let address = self.constant(cell.expose_provenance() as u64);
        self.builder.ins().load(I64, MemFlagsData::trusted(), address, 0)
    }

    pub fn store_shared(&mut self, cell: *mut u64, word: Value) {
        let address = self.constant(cell.expose_provenance() as u64);
        self.builder.ins().store(MemFlagsData::trusted(), word, address, 0);
    }
}
