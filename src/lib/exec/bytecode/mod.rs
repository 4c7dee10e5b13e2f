//! The bytecode engine: a register machine over untagged words, with its call stack in a vector.
//!
//! A function is lowered and encoded when it is first called. The engine knows nothing of the JIT, except that it can
//! count calls and loop iterations, and pause when a count runs out.

mod activation;
mod dispatch;
mod encode;
mod instruction;

pub use activation::{Activation, Pause};

use super::error::CallStack;
use super::limits::StackUse;
use super::lowered::{Lowerer, Routine};
use super::trap::{Halt, Trap};
use super::{Attempt, World};
use encode::Code;
use instruction::Instruction;

/// A countdown that does not run out.
pub const NEVER: u64 = u64::MAX;

pub(super) fn run<'a>(world: World<'a>, program: &'a Lowerer<'a>, main: u32, args: &[u64]) -> Attempt {
    let mut machine = Machine::new(world, program, NEVER);
    let mut activation = Activation::default();
    activation.start(main, args, StackUse::default());
    let halt = activation.resume(&mut machine).err().unwrap_or(Halt::Finished);
    machine.finish(halt)
}

pub struct Machine<'a> {
    pub(super) world: World<'a>,
    pub program: &'a Lowerer<'a>,
    /// How many instructions have been paid for.
    pub count: u64,
    /// Filled as the run unwinds.
    pub(super) calls: CallStack,
    /// How many calls of a function or iterations of a loop go by before a pause.
    threshold: u64,
    pub entries: Vec<Entry>,
    loaded: Vec<Option<Box<(Routine, Code)>>>,
    pub loops: Vec<LoopHead>,
}

/// What a call needs to know of its function.
#[derive(Clone, Copy)]
pub struct Entry {
    /// How many more calls may go ahead without a pause. It is 0 until the function is loaded.
    pub countdown: u64,
    start: *const Instruction,
    frame: StackUse,
    extent: u32,
    cost: u32,
}

#[derive(Clone, Copy)]
pub struct LoopHead {
    pub countdown: u64,
    pub function: u32,
    pub block: usize,
}

impl<'a> Machine<'a> {
    pub(super) fn new(world: World<'a>, program: &'a Lowerer<'a>, threshold: u64) -> Self {
        let count = program.module.functions.len();
        let unloaded = Entry { countdown: 0, start: std::ptr::null(), frame: StackUse::default(), extent: 0, cost: 0 };
        Self {
            world,
            program,
            count: 0,
            calls: CallStack::default(),
            threshold,
            entries: vec![unloaded; count],
            loaded: std::iter::repeat_with(|| None).take(count).collect(),
            loops: Vec::new(),
        }
    }

    /// Lowers and encodes the function, unless that has been done.
    pub fn load(&mut self, function: u32) {
        if self.routine(function).is_some() {
            return;
        }
        let routine = self.program.lower(function);
        let code = encode::encode(&routine, |block| {
            (self.threshold != NEVER).then(|| {
                self.loops.push(LoopHead { countdown: self.threshold, function, block });
                self.loops.len() as u32 - 1
            })
        });
        let (routine, code) = &**self.loaded[function as usize].insert(Box::new((routine, code)));
        self.entries[function as usize] = Entry {
            countdown: self.threshold,
            start: code.instructions.as_ptr(),
            frame: routine.frame,
            extent: code.extent,
            cost: code.entry_costs[0],
        };
    }

    /// The countdown of the loop around this one, or else of its function.
    pub fn countdown_around(&mut self, number: usize) -> &mut u64 {
        let LoopHead { function, block, .. } = self.loops[number];
        let blocks = &self.loaded_routine(function).blocks;
        // Loops are numbered in the order of their heads, and an outer head comes first.
        let mut earlier = (0..number).rev().take_while(|&it| self.loops[it].function == function);
        match earlier.find(|&it| blocks[self.loops[it].block].loop_depth < blocks[block].loop_depth) {
            Some(outer) => &mut self.loops[outer].countdown,
            None => &mut self.entries[function as usize].countdown,
        }
    }

    /// `None` until the function is loaded.
    pub fn routine(&self, function: u32) -> Option<&Routine> {
        self.loaded[function as usize].as_ref().map(|loaded| &loaded.0)
    }

    pub fn loaded_routine(&self, function: u32) -> &Routine {
        self.routine(function).expect("a function that has been called is loaded")
    }

    fn code(&self, function: u32) -> &Code {
        &self.loaded[function as usize].as_ref().expect("a function that has started is loaded").1
    }

    pub(super) fn finish(&mut self, halt: Halt) -> Attempt {
        match halt {
            Halt::Trap(Trap::Surprise(surprise)) => Ok(Err(surprise)),
            halt => self.world.finish(halt, &self.calls, self.count).map(Ok),
        }
    }
}
