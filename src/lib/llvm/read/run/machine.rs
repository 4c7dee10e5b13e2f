//! The loop that runs [`Code`].

use smallvec::SmallVec;

use super::Limits;
use super::arithmetic::{binary, cast, float_binary};
use super::code::{Access, Address, Call, Callee, Code, Op, Operands, Register, Source};
use super::failure::{Failure, Stop};
use super::intrinsics::{self, Outcome};
use super::libc::{Process, Routine};
use super::memory::{Kind, advance};
use super::word::{Cause, Taint, Word, mask};
use crate::llvm::read::instruction::{BinaryOp, Flags};
use crate::llvm::read::module::{FunctionId, Module, sign_extend};

/// How many calls an error lists.
const CALLS_SHOWN: usize = 10;

const NOUNDEF_LOAD: &str = "what a `!noundef` load reads";

pub(super) fn run(module: &Module, code: &Code, process: Process, limits: Limits) -> Stop {
    let mut machine =
        Machine { module, code, process, limits, callers: Vec::new(), locals: Vec::new(), registers: Vec::new() };
    // The constants lie below the first frame, in reverse, and that frame takes `main`'s result.
    machine.registers.extend(code.constants.iter().rev().chain([&Word::UNDEF]));
    let (mut stop, position) = machine.execute();
    if let Stop::Failed(error) = &mut stop {
        // The outermost caller is the operation that calls `main`.
        let callers = machine.callers.iter().skip(1).rev().map(|caller| caller.resume as usize - 1);
        error.stack =
            [position].into_iter().chain(callers).take(CALLS_SHOWN).map(|position| machine.place(position)).collect();
        error.omitted_calls = machine.callers.len().saturating_sub(CALLS_SHOWN);
    }
    stop
}

/// What is needed to go on with a function when the one that it called returns.
struct Caller {
    resume: u32,
    result: Register,
    base: usize,
    /// How many locals there were before the call.
    locals: usize,
}

struct Machine<'m, 'p> {
    module: &'m Module,
    code: &'m Code,
    process: Process<'p>,
    limits: Limits,
    callers: Vec<Caller>,
    /// The live objects that `alloca` made, oldest first.
    locals: Vec<Word>,
    registers: Vec<Word>,
}

/// Where the machine is. The loop keeps this by itself, so that it can stay in the processor.
#[derive(Clone, Copy)]
struct Cursor {
    /// The position of the next operation.
    next: usize,
    /// The first register of the current frame.
    base: usize,
    /// The first register after the constants.
    floor: usize,
}

impl Machine<'_, '_> {
    /// Gives the reason for stopping, and the position of the operation that stopped.
    fn execute(&mut self) -> (Stop, usize) {
        let (ops, floor) = (&self.code.ops[..], self.code.constants.len());
        let mut at = Cursor { next: 0, base: floor, floor };
        let max_steps = self.limits.max_steps.unwrap_or(u64::MAX);
        for _ in 0..max_steps {
            let op = &ops[at.next];
            at.next += 1;
            if let Err(stop) = self.step(op, &mut at) {
                return (stop, at.next - 1);
            }
        }
        (Stop::failed(Failure::Limit, format_args!("the run took more than {max_steps} steps")), at.next)
    }

    #[inline(always)]
    fn step(&mut self, op: &Op, at: &mut Cursor) -> Result<(), Stop> {
        match *op {
            Op::Copy { to, from } => self.set(*at, to, self.get(*at, from)),
            Op::CopyDefined { to, from } => {
                let value = self.get(*at, from);
                value.defined(NOUNDEF_LOAD)?;
                self.set(*at, to, value);
            }
            Op::RequireDefined { value, role } => drop(self.get(*at, value).defined(role)?),
            Op::Freeze { to, from } => self.set(*at, to, Word { taint: Taint::NONE, ..self.get(*at, from) }),
            Op::Add(ref operands) => self.binary(*at, BinaryOp::Add, operands)?,
            Op::Sub(ref operands) => self.binary(*at, BinaryOp::Sub, operands)?,
            Op::Mul(ref operands) => self.binary(*at, BinaryOp::Mul, operands)?,
            Op::Binary(op, ref operands) => self.binary(*at, op, operands)?,
            Op::FloatBinary(op, Operands { to, left, right, width, .. }) => {
                self.set(*at, to, float_binary(op, width.into(), self.get(*at, left), self.get(*at, right)));
            }
            Op::Compare(comparison, Operands { to, left, right, width, flags }) => {
                self.set_new(
                    *at,
                    to,
                    comparison.integers(flags, width.into(), self.get(*at, left), self.get(*at, right)),
                );
            }
            Op::FloatCompare(comparison, Operands { to, left, right, width, .. }) => {
                self.set(*at, to, comparison.floats(width.into(), self.get(*at, left), self.get(*at, right)));
            }
            Op::Cast { op, flags, from_width, to_width, to, from } => {
                self.set_new(*at, to, cast(op, flags, from_width.into(), to_width.into(), self.get(*at, from)));
            }
            Op::Select { to, condition, if_true, if_false } => {
                let condition = self.get(*at, condition);
                let chosen = self.get(*at, if condition.bits != 0 { if_true } else { if_false });
                self.set(*at, to, if condition.taint.is_poison() { Word::tainted(0, condition.taint) } else { chosen });
            }
            Op::Alloca { to, count, size } => {
                let count = self.get(*at, count).defined("the count of an `alloca`")?;
                let local = self.new_local(count.saturating_mul(size))?;
                self.set(*at, to, local);
            }
            Op::CopyByValue { parameter, size } => {
                let (copy, original) = (self.new_local(size)?, self.get(*at, Source::register(parameter)));
                self.process.memory.copy(copy, original, size, false)?;
                self.set(*at, parameter, copy);
            }
            Op::Load { to, ref access, noundef } => {
                let mut value =
                    self.process.memory.load(self.place_of(*at, access)?, access.width.div_ceil(8).into(), noundef)?;
                if noundef {
                    value.defined(NOUNDEF_LOAD)?;
                }
                value.bits &= mask(access.width.into());
                self.set_new(*at, to, value);
            }
            Op::Store { value, ref access } => {
                let (place, value) = (self.place_of(*at, access)?, self.get(*at, value));
                self.process.memory.store(place, access.width.div_ceil(8).into(), value)?;
            }
            Op::Address(ref address) => self.set_new(*at, address.to, self.address(*at, address)),
            Op::Intrinsic(ref call) => {
                let arguments = call.arguments.map(|source| self.get(*at, source));
                match intrinsics::call(call.intrinsic, call.widths, arguments, &mut self.process.memory)? {
                    Outcome::Nothing => {}
                    Outcome::One(value) => self.set_new(*at, call.to, value),
                    Outcome::Two(first, second) => {
                        self.set(*at, call.to, first);
                        self.set(*at, call.to + 1, second);
                    }
                    Outcome::SaveStack => self.set(*at, call.to, Word::new(self.locals.len() as u64)),
                    Outcome::RestoreStack(saved) => self.restore_stack(saved)?,
                }
            }
            Op::Call(function, ref call) => self.call(at, function, call)?,
            Op::CallPointer(pointer, ref call) => {
                let function = self.function_at(self.get(*at, pointer), call)?;
                self.call(at, function, call)?;
            }
            Op::Jump(target) => at.next = target as usize,
            Op::Branch { condition, if_true, if_false } => {
                if self.get(*at, condition).defined("the condition of a branch")? != 0 {
                    at.next = if_true as usize;
                } else {
                    // Without this hint the choice becomes a conditional move, which the processor
                    // waits for instead of predicting.
                    std::hint::cold_path();
                    at.next = if_false as usize;
                }
            }
            Op::Switch(ref switch) => {
                let value = self.get(*at, switch.value).defined("the value of a `switch`")?;
                let case = switch.cases.binary_search_by_key(&value, |&(case, _)| case);
                at.next = case.map_or(switch.default, |found| switch.cases[found].1) as usize;
            }
            Op::Return { first, count } => {
                let caller = self.callers.pop().expect("every function has a caller");
                let back = Cursor { next: caller.resume as usize, base: caller.base, ..*at };
                (0..count).for_each(|n| self.set(back, caller.result + n, self.get(*at, first.plus(n))));
                if self.locals.len() > caller.locals {
                    self.release_locals(caller.locals);
                }
                *at = back;
            }
            Op::Exit(status) => return Err(Stop::Exit(self.get(*at, status).defined("the result of `@main`")? as u8)),
            Op::Fail(ref stop) => return Err(Stop::clone(stop)),
        }
        Ok(())
    }

    #[inline(always)]
    fn get(&self, at: Cursor, source: Source) -> Word {
        let origin = if source.0 < 0 { at.floor } else { at.base };
        // Read field by field, as they were written: one wide read would wait for the narrow writes.
        let Word { bits, taint, drift } = self.registers[origin.wrapping_add_signed(source.0 as isize)];
        Word { bits, taint, drift }
    }

    #[inline(always)]
    fn set(&mut self, at: Cursor, register: Register, value: Word) {
        self.registers[at.base + register as usize] = value;
    }

    /// Sets the result of an operation that can make poison.
    #[inline(always)]
    fn set_new(&mut self, at: Cursor, register: Register, mut value: Word) {
        if value.taint.is_poison() {
            value.taint = value.taint.arisen_on(self.code.lines[at.next - 1]);
        }
        self.set(at, register, value);
    }

    #[inline(always)]
    fn binary(&mut self, at: Cursor, op: BinaryOp, operands: &Operands) -> Result<(), Stop> {
        let Operands { to, left, right, width, flags } = *operands;
        self.set_new(at, to, binary(op, flags, width.into(), self.get(at, left), self.get(at, right))?);
        Ok(())
    }

    #[inline(always)]
    fn place_of(&self, at: Cursor, access: &Access) -> Result<Word, Stop> {
        let pointer = self.get(at, access.pointer);
        if pointer.bits & u64::from(access.misalignment) != 0 && pointer.taint == Taint::NONE {
            let align = u32::from(access.misalignment) + 1;
            return Err(Stop::undefined(format_args!("an access with `align {align}` is misaligned")));
        }
        Ok(if access.offset == 0 { pointer } else { advance(pointer, access.offset.into()) })
    }

    #[inline(always)]
    fn address(&self, at: Cursor, address: &Address) -> Word {
        let mut base = self.get(at, address.base);
        let (mut bytes, mut wrapped) = (address.offset, false);
        for term in &address.terms {
            let index = self.get(at, term.index);
            if index.taint.is_poison() {
                base.taint = base.taint.join(index.taint);
            }
            let (scaled, product_wrapped) = sign_extend(index.bits, term.width).overflowing_mul(term.stride);
            let (sum, sum_wrapped) = bytes.overflowing_add(scaled);
            (bytes, wrapped) = (sum, wrapped | product_wrapped | sum_wrapped);
        }
        base.taint = base.taint.or_poison(wrapped && address.flags.has(Flags::INBOUNDS | Flags::NUSW), Cause::Address);
        self.process.memory.displace(base, bytes, address.flags)
    }

    #[inline(always)]
    fn call(&mut self, at: &mut Cursor, function: FunctionId, call: &Call) -> Result<(), Stop> {
        let (entry, frame_size) = match self.code.functions[function] {
            Callee::Defined { entry, frame_size } => (entry, frame_size),
            Callee::Library(routine) => return self.call_library(*at, routine, call),
            Callee::Missing => unreachable!("the call was checked"),
        };
        let base = at.base + call.frame_size as usize;
        // A variadic function may get more arguments than it has registers.
        let end = base + call.arguments.len().max(frame_size as usize);
        if end > self.registers.len() || self.callers.len() == self.callers.capacity().min(self.limits.max_frames) {
            self.grow_stack(end)?;
        }
        for (register, &argument) in (base..).zip(&call.arguments) {
            self.registers[register] = self.get(*at, argument);
        }
        self.callers.push(Caller { resume: at.next as u32, result: call.to, base: at.base, locals: self.locals.len() });
        (at.next, at.base) = (entry as usize, base);
        Ok(())
    }

    /// Makes room for one more call, with registers up to `end`.
    #[cold]
    fn grow_stack(&mut self, end: usize) -> Result<(), Stop> {
        if self.callers.len() >= self.limits.max_frames {
            let message = format!("the call stack is more than {} frames deep", self.limits.max_frames);
            return Err(Stop::failed(Failure::Limit, message));
        }
        let memory = &mut self.process.memory;
        let (more_registers, capacity) = (end.saturating_sub(self.registers.len()), self.callers.capacity());
        memory.charge((more_registers * size_of::<Word>()) as u64)?;
        self.registers.try_reserve(more_registers).and(self.callers.try_reserve(1)).map_err(|_| memory.exhausted())?;
        self.registers.resize(self.registers.len() + more_registers, Word::UNDEF);
        memory.charge(((self.callers.capacity() - capacity) * size_of::<Caller>()) as u64)
    }

    #[inline(never)]
    fn call_library(&mut self, at: Cursor, routine: &Routine, call: &Call) -> Result<(), Stop> {
        let arguments: SmallVec<[Word; 8]> = call.arguments.iter().map(|&source| self.get(at, source)).collect();
        if let Some(result) = routine.call(&mut self.process, &arguments, &call.argument_types)? {
            self.set(at, call.to, result);
        }
        Ok(())
    }

    #[inline(never)]
    fn function_at(&self, pointer: Word, call: &Call) -> Result<FunctionId, Stop> {
        pointer.defined("the function of a call")?;
        let Some(Kind::Function(function)) = self.process.memory.kind_at(pointer) else {
            return Err(Stop::undefined("a call through a pointer that is not to a function"));
        };
        call.check(&self.module.functions[function], self.code.functions[function])?;
        Ok(function)
    }

    fn new_local(&mut self, size: u64) -> Result<Word, Stop> {
        let local = self.process.memory.allocate(Kind::Stack, size)?;
        self.locals.push(local);
        Ok(local)
    }

    fn release_locals(&mut self, keep: usize) {
        self.locals.drain(keep..).for_each(|local| self.process.memory.release(local));
    }

    /// What `llvm.stacksave` gave is how many locals there were.
    fn restore_stack(&mut self, saved: u64) -> Result<(), Stop> {
        let own = self.callers.last().map_or(0, |caller| caller.locals) as u64..=self.locals.len() as u64;
        if !own.contains(&saved) {
            return Err(Stop::undefined("`llvm.stackrestore` is given no live result of `llvm.stacksave`"));
        }
        self.release_locals(saved as usize);
        Ok(())
    }

    /// The function and line of an operation.
    fn place(&self, position: usize) -> (String, u32) {
        let starts_before =
            |callee: &Callee| matches!(*callee, Callee::Defined { entry, .. } if entry as usize <= position);
        let function = self.code.functions.iter().rev().find(|(_, callee)| starts_before(callee));
        (function.map_or("main", |(id, _)| &self.module.functions[id].name).into(), self.code.lines[position])
    }
}
