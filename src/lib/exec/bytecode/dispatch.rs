//! The dispatch loop. It keeps its state in locals, and stops for anything that is not routine.
//!
//! Only a debug build checks registers and jumps. Leaving that out is sound because of how code is made and entered:
//! - The encoder names no register beyond a function's extent, and a call checks that the extent fits the stack.
//! - Every edge leads to a block, and the last block ends in an instruction that does not carry on.
//! - Only a call writes the first three registers of a frame.

#![allow(unsafe_code)]

use super::instruction::{Address, Binary, Call, Edge, Immediate, Instruction, Register, Sum, Test};
use super::{Activation, Machine};
use crate::exec::heap::{Heap, Pointer};
use crate::exec::limits::StackUse;
use crate::exec::lowered::{compute, require_alike};
use crate::exec::tag::Tag;
use crate::exec::trap::{Halt, Trap};
use crate::exec::value::{Kind, TaggedValue};
use crate::ir::Op;

/// Why the loop stopped. The instruction that it stopped at has not been executed.
pub enum Stop {
    Left,
    /// The callee's countdown is at 0.
    ColdCall(u32),
    HotLoop(u32),
    /// A call needs the stack to have this many words.
    NeedsWords(usize),
    OverLimit {
        count: u64,
        limit: u64,
    },
    Halt(Halt),
}

impl<T: Into<Trap>> From<T> for Stop {
    #[cold]
    fn from(trap: T) -> Self {
        Self::Halt(Halt::Trap(trap.into()))
    }
}

#[inline(never)]
pub fn run(machine: &mut Machine<'_>, activation: &mut Activation) -> Stop {
    let words = activation.words.as_mut_ptr_range();
    let mut cpu = Cpu {
        next: activation.next,
        frame: words.start.wrapping_add(activation.frame),
        count: machine.count,
        stack: activation.stack,
        words,
    };
    let Err(stop) = cpu.run(machine);
    activation.frame = (cpu.frame.addr() - cpu.words.start.addr()) / size_of::<u64>();
    (activation.next, activation.stack, machine.count) = (cpu.next, cpu.stack, cpu.count);
    stop
}

/// Tells the compiler that cells of this kind are one word, so that an access need not ask.
#[inline(always)]
fn word(kind: Kind) -> Kind {
    // SAFETY: the encoder gives the instructions for words no other kind. A debug build checks.
    unsafe { std::hint::assert_unchecked(matches!(kind, Kind::Int | Kind::Float | Kind::Char)) };
    kind
}

struct Cpu {
    next: *const Instruction,
    frame: *mut u64,
    count: u64,
    stack: StackUse,
    words: std::ops::Range<*mut u64>,
}

impl Cpu {
    #[inline(always)]
    fn run(&mut self, machine: &mut Machine<'_>) -> Result<std::convert::Infallible, Stop> {
        loop {
            match self.fetch() {
                Instruction::Copy(dest, source) => self.finish(*dest, self.get(*source)),
                Instruction::Constant(dest, word) => self.finish(*dest, *word),
                Instruction::Select(condition, Binary { dest, left, right }) => {
                    self.finish(*dest, self.get(if self.get(*condition) != 0 { *left } else { *right }));
                }

                Instruction::Add(operands) => self.binary(Op::Add, operands)?,
                Instruction::Sub(operands) => self.binary(Op::Sub, operands)?,
                Instruction::Mul(operands) => self.binary(Op::Mul, operands)?,
                Instruction::Div(operands) => self.binary(Op::Div, operands)?,
                Instruction::And(operands) => self.binary(Op::BitAnd, operands)?,
                Instruction::Or(operands) => self.binary(Op::BitOr, operands)?,
                Instruction::Xor(operands) => self.binary(Op::BitXor, operands)?,
                Instruction::Eq(operands) => self.binary(Op::Eq, operands)?,
                Instruction::Lt(operands) => self.binary(Op::Lt, operands)?,
                Instruction::FAdd(operands) => self.binary(Op::FAdd, operands)?,
                Instruction::FSub(operands) => self.binary(Op::FSub, operands)?,
                Instruction::FMul(operands) => self.binary(Op::FMul, operands)?,
                Instruction::FDiv(operands) => self.binary(Op::FDiv, operands)?,
                Instruction::AddConstant(operands) => self.immediate(Op::Add, operands)?,
                Instruction::MulConstant(operands) => self.immediate(Op::Mul, operands)?,
                Instruction::DivConstant(operands) => self.immediate(Op::Div, operands)?,
                Instruction::AndConstant(operands) => self.immediate(Op::BitAnd, operands)?,
                Instruction::XorConstant(operands) => self.immediate(Op::BitXor, operands)?,
                Instruction::ShlConstant(operands) => self.immediate(Op::Shl, operands)?,
                Instruction::ShrConstant(operands) => self.immediate(Op::Shr, operands)?,
                Instruction::LShrConstant(operands) => self.immediate(Op::LShr, operands)?,
                Instruction::EqConstant(operands) => self.immediate(Op::Eq, operands)?,
                Instruction::FAddConstant(operands) => self.immediate(Op::FAdd, operands)?,
                Instruction::FMulConstant(operands) => self.immediate(Op::FMul, operands)?,
                Instruction::Other(op, operands) => self.binary(*op, operands)?,
                Instruction::OtherConstant(op, operands) => self.immediate(*op, operands)?,
                Instruction::OtherReversed(op, Immediate { dest, operand, constant }) => {
                    self.finish(*dest, compute(*op, *constant, self.get(*operand))?);
                }

                Instruction::AddConstantThenIfLt(operands) => {
                    self.immediate(Op::Add, operands)?;
                    if let Instruction::IfLt(test) = self.fetch() {
                        self.branch(Op::Lt, test, self.get(test.right));
                    }
                }
                Instruction::AddConstantThenIfLtConstant(operands) => {
                    self.immediate(Op::Add, operands)?;
                    if let Instruction::IfLtConstant(test) = self.fetch() {
                        self.branch(Op::Lt, test, test.right as u64);
                    }
                }
                Instruction::AddConstantThenCall(operands) => {
                    self.immediate(Op::Add, operands)?;
                    if let Instruction::Call(call) = self.fetch() {
                        self.call(machine, call)?;
                    }
                }
                Instruction::AddThenAdd(operands) => {
                    self.binary(Op::Add, operands)?;
                    if let Instruction::Add(operands) = self.fetch() {
                        self.binary(Op::Add, operands)?;
                    }
                }
                Instruction::MulThenAdd(operands) => {
                    self.binary(Op::Mul, operands)?;
                    if let Instruction::Add(operands) = self.fetch() {
                        self.binary(Op::Add, operands)?;
                    }
                }
                Instruction::MulThenSub(operands) => {
                    self.binary(Op::Mul, operands)?;
                    if let Instruction::Sub(operands) = self.fetch() {
                        self.binary(Op::Sub, operands)?;
                    }
                }
                Instruction::FMulThenFAdd(operands) => {
                    self.binary(Op::FMul, operands)?;
                    if let Instruction::FAdd(operands) = self.fetch() {
                        self.binary(Op::FAdd, operands)?;
                    }
                }
                Instruction::LoadWordThenLoadWord(kind, dest, address) => {
                    self.load(&machine.world.heap, word(*kind), *dest, address)?;
                    if let Instruction::LoadWord(kind, dest, address) = self.fetch() {
                        self.load(&machine.world.heap, word(*kind), *dest, address)?;
                    }
                }

                Instruction::LoadWord(kind, dest, address) => {
                    self.load(&machine.world.heap, word(*kind), *dest, address)?
                }
                Instruction::LoadBool(dest, address) => self.load(&machine.world.heap, Kind::Bool, *dest, address)?,
                Instruction::LoadPair(kind, dest, address) => self.load(&machine.world.heap, *kind, *dest, address)?,
                Instruction::LoadUnknown(dest, pointer) => {
                    let [head, payload] = machine.world.heap.load(Pointer::from_words(self.pair(pointer)))?.to_pair();
                    self.set(dest.plus(1), payload);
                    self.finish(*dest, head);
                }
                Instruction::StoreWord(kind, address, value) => {
                    self.store(&mut machine.world.heap, word(*kind), address, [self.sum(value), 0])?;
                }
                Instruction::StoreBool(address, value) => {
                    self.store(&mut machine.world.heap, Kind::Bool, address, [self.sum(value), 0])?;
                }
                Instruction::StorePair(kind, address, value) => {
                    self.store(&mut machine.world.heap, *kind, address, self.pair(value))?;
                }
                Instruction::StoreUnknown(pointer, value) => {
                    let value = TaggedValue::from_pair(self.pair(value));
                    machine.world.heap.store(Pointer::from_words(self.pair(pointer)), value)?;
                    self.advance();
                }
                Instruction::Alloc { element, dest, cells, site, speculations } => {
                    let (cells, stack) = (self.get(*cells) as i64, self.stack.plus(*speculations));
                    self.finish(*dest, machine.world.heap.allocate(*element, cells, stack, *site)?.handle);
                }
                Instruction::Speculate(frames) => {
                    self.stack.push(*frames, machine.world.heap.room())?;
                    self.advance();
                }
                Instruction::Free(pointer) => {
                    machine.world.heap.free(Pointer::from_words(self.pair(pointer)))?;
                    self.advance();
                }

                Instruction::Print { ends_line, tag, pair } => {
                    let [head, payload] = self.pair(pair);
                    machine.world.output.print_pair([head + tag, payload], *ends_line, self.count)?;
                    self.advance();
                }
                Instruction::PutByte(byte) => {
                    machine.world.output.put_byte(self.sum(byte) as u8, self.count)?;
                    self.advance();
                }
                Instruction::Require(offending, requirement, operands) => {
                    let [head, came_from] = self.pair(operands);
                    if offending.contains(Tag::of_head(head)) {
                        return Err(requirement.trap(head, came_from).into());
                    }
                    self.advance();
                }
                Instruction::RequireAlike(heads) => {
                    require_alike(self.pair(heads))?;
                    self.advance();
                }
                Instruction::Count { function, block } => {
                    machine.program.counts.iter().for_each(|counts| counts.add_one(*function, *block));
                    self.advance();
                }
                Instruction::CheckSteps { prepaid, limit } => {
                    let count = self.count - u64::from(*prepaid);
                    if count > *limit {
                        return Err(Stop::OverLimit { count, limit: *limit });
                    }
                    self.advance();
                }
                Instruction::Poll => {
                    machine.world.check_interrupt()?;
                    self.advance();
                }

                Instruction::Jump(edge) => self.follow(edge),
                Instruction::IfEq(test) => self.branch(Op::Eq, test, self.get(test.right)),
                Instruction::IfLt(test) => self.branch(Op::Lt, test, self.get(test.right)),
                Instruction::IfFLt(test) => self.branch(Op::FLt, test, self.get(test.right)),
                Instruction::IfFLe(test) => self.branch(Op::FLe, test, self.get(test.right)),
                Instruction::IfEqConstant(test) => self.branch(Op::Eq, test, test.right as u64),
                Instruction::IfLtConstant(test) => self.branch(Op::Lt, test, test.right as u64),

                Instruction::Call(call) => self.call(machine, call)?,
                Instruction::Return(value) => {
                    let word = self.sum(value);
                    let dest = self.pop_frame();
                    self.finish(dest, word);
                }
                Instruction::ReturnPair(pair) => {
                    let [head, payload] = self.pair(pair);
                    let dest = self.pop_frame();
                    self.set(dest.plus(1), payload);
                    self.finish(dest, head);
                }
                Instruction::WrongReturn { has_value } => {
                    return Err(Stop::Halt(Halt::wrong_return(*has_value, self.stack)));
                }
                Instruction::Exit(status) => return Err(Stop::Halt(Halt::Exit(self.sum(status) as u8))),
                Instruction::Loop(number) => {
                    let countdown = &mut machine.loops[*number as usize].countdown;
                    *countdown = countdown.checked_sub(1).ok_or(Stop::HotLoop(*number))?;
                    self.advance();
                }
                Instruction::Leave => return Err(Stop::Left),
            }
        }
    }

    #[inline(always)]
    fn fetch<'code>(&self) -> &'code Instruction {
        // SAFETY: `next` is always an instruction of loaded code, which outlives the loop; see the top of the file.
        unsafe { &*self.next }
    }

    #[inline(always)]
    fn get(&self, register: Register) -> u64 {
        debug_assert!(self.words.contains(&self.frame.wrapping_add(register.0 as usize)));
        // SAFETY: the register is within the running function's extent, which fits the stack.
        unsafe { self.frame.add(register.0 as usize).read() }
    }

    #[inline(always)]
    fn set(&mut self, register: Register, word: u64) {
        debug_assert!(self.words.contains(&self.frame.wrapping_add(register.0 as usize)));
        // SAFETY: as for `get`.
        unsafe { self.frame.add(register.0 as usize).write(word) }
    }

    #[inline(always)]
    fn pair(&self, [first, second]: &[Register; 2]) -> [u64; 2] {
        [self.get(*first), self.get(*second)]
    }

    #[inline(always)]
    fn sum(&self, sum: &Sum) -> u64 {
        self.get(sum.register).wrapping_add(sum.constant as u64)
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.next = self.next.wrapping_add(1);
    }

    #[inline(always)]
    fn finish(&mut self, dest: Register, result: u64) {
        self.set(dest, result);
        self.advance();
    }

    #[inline(always)]
    fn binary(&mut self, op: Op, operands: &Binary) -> Result<(), Stop> {
        self.finish(operands.dest, compute(op, self.get(operands.left), self.get(operands.right))?);
        Ok(())
    }

    #[inline(always)]
    fn immediate(&mut self, op: Op, operands: &Immediate) -> Result<(), Stop> {
        self.finish(operands.dest, compute(op, self.get(operands.operand), operands.constant)?);
        Ok(())
    }

    #[inline(always)]
    fn pointer(&self, address: &Address) -> Pointer {
        Pointer::from_words([self.get(address.handle), self.get(address.base).wrapping_add(self.sum(&address.index))])
    }

    #[inline(always)]
    fn load(&mut self, heap: &Heap, kind: Kind, dest: Register, address: &Address) -> Result<(), Stop> {
        let pointer = self.pointer(address);
        let [first, second] = heap.load_words(pointer, kind).ok_or_else(|| heap.load_fault(pointer))?;
        if kind.is_pair() {
            self.set(dest.plus(1), second);
        }
        self.finish(dest, first);
        Ok(())
    }

    #[inline(always)]
    fn store(&mut self, heap: &mut Heap, kind: Kind, address: &Address, words: [u64; 2]) -> Result<(), Stop> {
        let pointer = self.pointer(address);
        heap.store_words(pointer, kind, words).ok_or_else(|| heap.store_fault(pointer))?;
        self.advance();
        Ok(())
    }

    #[inline(always)]
    fn follow(&mut self, edge: &Edge) {
        self.count += u64::from(edge.cost);
        self.next = self.next.wrapping_offset(edge.distance as isize);
    }

    #[inline(always)]
    fn branch<Right>(&mut self, op: Op, test: &Test<Right>, right: u64) {
        if compute(op, self.get(test.left), right) == Ok(1) {
            self.follow(&test.edges[0]);
        } else {
            // Keeps this a real branch. With a conditional move, every later instruction would wait for the test.
            std::hint::black_box(());
            self.follow(&test.edges[1]);
        }
    }

    #[inline(always)]
    fn call(&mut self, machine: &mut Machine<'_>, call: &Call) -> Result<(), Stop> {
        let entry = &mut machine.entries[call.callee as usize];
        if entry.countdown == 0 {
            return Err(Stop::ColdCall(call.callee));
        }
        let stack = self.stack.push(entry.frame, machine.world.heap.room())?;
        let frame = self.frame.wrapping_add(call.frame.0 as usize);
        let end = frame.wrapping_add(entry.extent as usize);
        if end > self.words.end {
            return Err(Stop::NeedsWords((end.addr() - self.words.start.addr()) / size_of::<u64>()));
        }
        entry.countdown -= 1;
        let args = call.args.map(|register| self.get(register));
        self.frame = frame;
        self.set(Register::CALL, self.next.expose_provenance() as u64);
        self.set(Register::CALLERS_STACK, self.stack.0);
        self.set(Register::ZERO, 0);
        (0..).zip(args).for_each(|(index, word)| self.set(Register::FIRST_SLOT.plus(index), word));
        self.count += u64::from(entry.cost);
        (self.next, self.stack) = (entry.start, stack);
        Ok(())
    }

    /// Goes back to the call that made this frame, and gives its destination.
    #[inline(always)]
    fn pop_frame(&mut self) -> Register {
        self.next = std::ptr::with_exposed_provenance(self.get(Register::CALL) as usize);
        self.stack = StackUse(self.get(Register::CALLERS_STACK));
        // SAFETY: a call stored its own address there, and nothing else writes that register.
        let call = unsafe {
            let Instruction::Call(call) = &*self.next else { std::hint::unreachable_unchecked() };
            call
        };
        self.frame = self.frame.wrapping_sub(call.frame.0 as usize);
        self.count += u64::from(call.resume_cost);
        call.dest
    }
}
