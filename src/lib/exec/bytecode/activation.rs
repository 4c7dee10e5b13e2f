//! One call from outside the bytecode, with the stack of everything that it calls in turn. This is the slow half of
//! the engine: what happens whenever the dispatch loop stops.

#![allow(unsafe_code)]

use super::Machine;
use super::dispatch::{self, Stop};
use super::instruction::{Call, INLINE_ARGS, Instruction, Register};
use crate::exec::limits::StackUse;
use crate::exec::lowered::first_step_over_limit;
use crate::exec::trap::{Halt, Site, Trap};

/// Why [`Activation::resume`] came back.
pub enum Pause {
    /// The first call has returned. Only a pair uses the second word.
    Returned([u64; 2]),
    /// It is about to call this function, whose countdown has run out.
    HotCall(u32),
    /// It is at the head of this loop, whose countdown has run out.
    HotLoop(usize),
}

/// The first frame is a stand-in for the outside caller. It has two slots, for the result.
const FIRST_CALLEES_FRAME: Register = Register(Register::FIRST_SLOT.0 + 2);

pub struct Activation {
    /// The frames, end to end. There is always room for the extent of the running function.
    pub(super) words: Vec<u64>,
    /// Where the running function's frame starts.
    pub(super) frame: usize,
    /// The instruction to execute next: one of `prologue`, or of the running function.
    pub(super) next: *const Instruction,
    pub stack: StackUse,
    /// The first call and `Leave`. Frames point to it, so it is on the heap.
    prologue: Vec<Instruction>,
}

impl Default for Activation {
    fn default() -> Self {
        let prologue = vec![Instruction::Leave];
        let words = vec![0; FIRST_CALLEES_FRAME.0 as usize];
        Self { words, frame: 0, next: prologue.as_ptr(), stack: StackUse::default(), prologue }
    }
}

impl Activation {
    /// Gets ready to call `callee` on top of `stack`. The arguments must have its types.
    pub fn start(&mut self, callee: u32, args: &[u64], stack: StackUse) {
        let first = FIRST_CALLEES_FRAME.plus(Register::FIRST_SLOT.0);
        let needed = first.0 as usize + args.len().max(INLINE_ARGS);
        self.words.resize(self.words.len().max(needed), 0);
        self.words[first.0 as usize..][..args.len()].copy_from_slice(args);
        let args = std::array::from_fn(|index| first.plus(index as u32));
        let call = Call { callee, args, dest: Register::FIRST_SLOT, frame: FIRST_CALLEES_FRAME, resume_cost: 0 };
        self.prologue.clear();
        self.prologue.extend([Instruction::Call(call), Instruction::Leave]);
        (self.frame, self.next, self.stack) = (0, self.prologue.as_ptr(), stack);
    }

    /// Runs until a pause. If the whole run halts instead, this activation's calls are added to the machine's.
    #[inline]
    pub fn resume(&mut self, machine: &mut Machine<'_>) -> Result<Pause, Halt> {
        loop {
            match dispatch::run(machine, self) {
                Stop::Left => return Ok(Pause::Returned([self.slots()[0], self.slots()[1]])),
                Stop::HotLoop(number) => return Ok(Pause::HotLoop(number as usize)),
                Stop::ColdCall(callee) if machine.routine(callee).is_some() => return Ok(Pause::HotCall(callee)),
                Stop::ColdCall(callee) => machine.load(callee),
                Stop::NeedsWords(needed) => self.grow(needed).map_err(|trap| self.unwind(machine, trap.into()))?,
                Stop::OverLimit { count, limit } => {
                    let site = self.site(machine).expect("a check is in a function");
                    machine.calls.push(Site { index: first_step_over_limit(site.index, count, limit), ..site });
                    self.unwind_callers(machine);
                    return Err(Trap::TooManySteps.into());
                }
                Stop::Halt(halt) => return Err(self.unwind(machine, halt)),
            }
        }
    }

    /// A little at a time, since zeroing touches the pages. The vector itself still doubles.
    fn grow(&mut self, needed: usize) -> Result<(), Trap> {
        let size = needed + needed.min(1 << 16);
        self.words.try_reserve(size - self.words.len()).map_err(|_| Trap::HostOutOfMemory)?;
        self.words.resize(size, 0);
        Ok(())
    }

    /// The slots of the running function, and whatever follows them.
    pub fn slots(&mut self) -> &mut [u64] {
        &mut self.words[self.frame + Register::FIRST_SLOT.0 as usize..]
    }

    /// At a hot call: the argument at `index`.
    #[inline]
    pub fn argument(&self, index: usize) -> u64 {
        let call = self.call_at(self.next);
        let in_place = call.frame.plus(Register::FIRST_SLOT.0 + index as u32);
        self.words[self.frame + call.args.get(index).unwrap_or(&in_place).0 as usize]
    }

    /// At a hot call: carries on as if it had returned `result`.
    #[inline]
    pub fn complete_call(&mut self, machine: &mut Machine<'_>, result: &[u64]) {
        let call = self.call_at(self.next);
        result.iter().zip(self.frame + call.dest.0 as usize..).for_each(|(word, at)| self.words[at] = *word);
        machine.count += u64::from(call.resume_cost);
        self.next = self.next.wrapping_add(1);
    }

    /// At a hot loop: takes back what was paid on entering its head.
    pub fn refund_loop_head(&self, machine: &mut Machine<'_>, function: u32, block: usize) {
        machine.count -= u64::from(machine.code(function).entry_costs[block]);
    }

    /// At a hot loop of `function`: carries on at another of its blocks.
    pub fn jump(&mut self, machine: &mut Machine<'_>, function: u32, block: usize) {
        let code = machine.code(function);
        self.next = code.instructions[code.starts[block] as usize..].as_ptr();
        machine.count += u64::from(code.entry_costs[block]);
    }

    /// Records where the running function and its callers stand.
    pub fn unwind(&mut self, machine: &mut Machine<'_>, halt: Halt) -> Halt {
        if let Some(site) = self.site(machine) {
            machine.calls.push(site);
            self.unwind_callers(machine);
        }
        halt
    }

    /// Likewise, when the place in the running function has been recorded already.
    pub fn unwind_callers(&mut self, machine: &mut Machine<'_>) {
        while self.frame > 0 {
            self.next = self.maker();
            self.frame -= self.call_at(self.next).frame.0 as usize;
            self.site(machine).into_iter().for_each(|site| machine.calls.push(site));
        }
    }

    /// `None` in the stand-in frame.
    fn site(&self, machine: &Machine<'_>) -> Option<Site> {
        let function = (self.frame > 0).then(|| self.call_at(self.maker()).callee)?;
        let code = machine.code(function);
        let position = (self.next.addr() - code.instructions.as_ptr().addr()) / size_of::<Instruction>();
        Some(Site { function, index: code.sites[position] })
    }

    /// The call that made the running function's frame.
    fn maker(&self) -> *const Instruction {
        std::ptr::with_exposed_provenance(self.words[self.frame + Register::CALL.0 as usize] as usize)
    }

    #[inline]
    fn call_at(&self, instruction: *const Instruction) -> Call {
        // SAFETY: `next` and every frame's `CALL` point into the prologue or into code, which outlives the activation.
        match unsafe { &*instruction } {
            Instruction::Call(call) => *call,
            _ => unreachable!("only a call waits for a function"),
        }
    }
}
