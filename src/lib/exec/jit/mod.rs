//! The JIT: it watches a run on bytecode, and replaces what gets hot by machine code from Cranelift.
//!
//! The *units* of compilation are whole functions and single loops. A loop is entered at its head with the
//! bytecode's own frame, and hands the frame back when it exits. So a hot loop in `@main` is compiled without the rest
//! of `@main`, and an outer loop only once it is hot in its own right.
//!
//! The bytecode is always there to fall back on. It runs whatever is not compiled, and any call that is too near a
//! limit for compiled code to judge, or too deep for the native stack.

mod calls;
mod carried_cells;
mod checks;
mod compiler;
mod idioms;
mod memory;
mod native;
mod operations;
mod polish;
mod region;
mod rows;
#[cfg(test)]
mod tests;
mod translate;

use std::rc::Rc;

use cranelift_jit::SystemMemoryProvider;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bytecode::{Activation, LoopHead, Machine, NEVER, Pause};
use super::lowered::{Action, Block, Lowerer, Step};
use super::trap::Halt;
use super::{Attempt, Engine, World};
use compiler::Compiler;
use native::{Code, Failure, Shared};
use region::{Predecessors, Region};
use translate::Unit;

/// Compiling an instruction takes about as long as interpreting it this many times.
const THRESHOLD: u64 = 3000;

/// A unit that runs at most this many times for each run of the code around it leaves the compiling to that.
const PATIENCE: u64 = 12;

/// A unit waits until the run has executed this many instructions for each step compiled, its own included. So a
/// large function that returns early does not get compiled for being called often.
const INSTRUCTIONS_PER_STEP: u64 = 1000;

/// Cranelift's time grows faster than the size of a unit. In a larger function only loops are compiled.
const LARGEST_UNIT: usize = 20_000;

/// Likewise for its [`pressure`](Region::pressure), which at this much takes some 70 MB.
const HIGHEST_PRESSURE: usize = 500_000;

/// How much pressure takes as long to compile as one step.
const PRESSURE_PER_STEP: usize = 8;

/// How often compiled code and bytecode may alternate on the native stack.
const DEEPEST_NESTING: u32 = 500;

pub(super) use compiler::is_available;

pub(super) fn run<'a>(world: World<'a>, program: &'a Lowerer<'a>, main: u32, args: &[u64]) -> Attempt {
    let is_forced = world.options.engine == Some(Engine::Jit);
    let threshold = if is_forced { Some(0) } else { world.options.jit_threshold.map(u64::from) };
    let mut machine = Machine::new(world, program, threshold.unwrap_or(THRESHOLD));
    if is_forced {
        // Only what is loaded can be inlined.
        program.module.functions.keys().for_each(|function| machine.load(function.as_u32()));
    }
    let mut activation = Activation::default();
    activation.start(main, args, Default::default());
    let halt = match activation.resume(&mut machine) {
        Ok(Pause::Returned(_)) => Halt::Finished,
        Err(halt) => halt,
        // Up to here the JIT has cost nothing.
        Ok(Pause::HotCall(_) | Pause::HotLoop(_)) => {
            native::on_large_stack(&mut machine, &mut activation, |machine, activation, has_stack| {
                let compiler = has_stack.then(|| Compiler::new(program, SystemMemoryProvider::new())).flatten();
                Runtime::new(machine, compiler, threshold.is_some()).drive(activation).err().unwrap_or(Halt::Finished)
            })
        }
    };
    machine.finish(halt)
}

struct Runtime<'r, 'a> {
    machine: &'r mut Machine<'a>,
    /// `None` where there can be no machine code.
    compiler: Option<Compiler>,
    /// Whether to compile a unit as soon as it is hot, however large it is.
    is_eager: bool,
    steps_compiled: usize,
    /// The units, by function and first block, that have had their one chance to wait for a larger unit.
    has_waited: FxHashSet<(u32, usize)>,
    shared: Rc<Shared>,
    functions: Vec<Option<Code>>,
    loops: Vec<Option<Code>>,
    predecessors: FxHashMap<u32, Predecessors>,
    /// Every way in which compiled code can fail. The code knows them by index.
    failures: Vec<Failure>,
    /// Why the compiled code that is now returning has failed.
    halt: Option<Halt>,
    nesting: u32,
    spare_activations: Vec<Activation>,
}

impl<'r, 'a> Runtime<'r, 'a> {
    fn new(machine: &'r mut Machine<'a>, compiler: Option<Compiler>, is_eager: bool) -> Self {
        let module = &machine.program.module;
        Self {
            shared: Rc::new(Shared::new(module)),
            functions: vec![None; module.functions.len()],
            machine,
            compiler,
            is_eager,
            steps_compiled: 0,
            has_waited: FxHashSet::default(),
            loops: Vec::new(),
            predecessors: FxHashMap::default(),
            failures: Vec::new(),
            halt: None,
            nesting: 0,
            spare_activations: Vec::new(),
        }
    }

    /// Runs the activation to its end, in machine code wherever there is some.
    fn drive(&mut self, activation: &mut Activation) -> Result<[u64; 2], Halt> {
        loop {
            match activation.resume(self.machine)? {
                Pause::Returned(result) => return Ok(result),
                Pause::HotCall(callee) => self.hot_call(activation, callee)?,
                Pause::HotLoop(number) => self.hot_loop(activation, number)?,
            }
        }
    }

    fn hot_call(&mut self, activation: &mut Activation, callee: u32) -> Result<(), Halt> {
        let Some(code) = self.functions[callee as usize] else {
            if self.waits_for_its_caller(callee) {
                self.machine.entries[callee as usize].countdown = PATIENCE * THRESHOLD;
                return Ok(());
            }
            self.machine.world.output.flush()?;
            let region = Region::whole(self.machine.loaded_routine(callee));
            let compiled = self.compile(Unit { function: callee, region, write_back: None });
            self.functions[callee as usize] = compiled.ok();
            compiled.into_iter().for_each(|code| self.shared.publish(callee, code));
            self.machine.entries[callee as usize].countdown = compiled.err().unwrap_or(0);
            return Ok(());
        };
        if !self.may_enter(activation) {
            self.machine.entries[callee as usize].countdown = 1;
            return Ok(());
        }
        let words = self.machine.loaded_routine(callee).param_words as usize;
        let args = self.shared.pass_arguments((0..words).map(|index| activation.argument(index)));
        let first = self.enter(code, activation.stack, args).map_err(|halt| activation.unwind(self.machine, halt))?;
        let is_pair = self.machine.loaded_routine(callee).returns_pair;
        activation.complete_call(self.machine, &[first, self.shared.second_result.get()][..1 + usize::from(is_pair)]);
        Ok(())
    }

    fn hot_loop(&mut self, activation: &mut Activation, number: usize) -> Result<(), Halt> {
        let LoopHead { function, block, .. } = self.machine.loops[number];
        self.loops.resize(self.machine.loops.len(), None);
        let Some(code) = self.loops[number] else {
            if self.makes_way_for_its_surroundings(number) {
                self.machine.loops[number].countdown = THRESHOLD;
                return Ok(());
            }
            // The loop may never end, and what was printed before it should not wait for that.
            self.machine.world.output.flush()?;
            let routine = self.machine.loaded_routine(function);
            let predecessors = self.predecessors.entry(function).or_insert_with(|| Predecessors::of(routine));
            let compiled = match Region::of_loop(routine, predecessors, block, LARGEST_UNIT) {
                Some(region) => {
                    let write_back = Some(region.results(routine, predecessors));
                    self.compile(Unit { function, region, write_back })
                }
                None => Err(NEVER),
            };
            self.loops[number] = compiled.ok();
            self.machine.loops[number].countdown = compiled.err().unwrap_or(0);
            return Ok(());
        };
        if !self.may_enter(activation) {
            self.machine.loops[number].countdown = 1;
            return Ok(());
        }
        activation.refund_loop_head(self.machine, function, block);
        let slots = activation.slots().as_mut_ptr().expose_provenance() as u64;
        let exit = self
            .enter(code, activation.stack, [slots, 0, 0, 0])
            .inspect_err(|_| activation.unwind_callers(self.machine))?;
        activation.jump(self.machine, function, exit as usize);
        Ok(())
    }

    /// A small function is usually called by a loop that is about to be hot, and will inline it.
    fn waits_for_its_caller(&mut self, callee: u32) -> bool {
        let routine = self.machine.loaded_routine(callee);
        let calls_itself = |step: &Step| matches!(step.action, Action::Call { callee: it, .. } if it == callee);
        let is_quick = |block: &Block| block.loop_depth == 0 && !block.steps.iter().any(calls_itself);
        let is_small = routine.size() <= calls::LARGEST_INLINED[1] && routine.blocks.iter().all(is_quick);
        // A caller that is compiled already has had its chance.
        !self.is_eager && is_small && self.nesting == 0 && self.has_waited.insert((callee, 0))
    }

    /// A loop that makes only a few trips at a time is not worth entering from bytecode. So the loop around it, or else
    /// its function, is made hot instead.
    fn makes_way_for_its_surroundings(&mut self, number: usize) -> bool {
        let LoopHead { function, block, .. } = self.machine.loops[number];
        if self.is_eager || !self.has_waited.insert((function, block)) {
            return false;
        }
        let countdown = self.machine.countdown_around(number);
        let is_short = (1..=THRESHOLD - THRESHOLD / PATIENCE).contains(countdown);
        if is_short {
            *countdown = 0;
        }
        is_short
    }

    fn may_enter(&self, activation: &Activation) -> bool {
        self.shared.refresh(&self.machine.world.heap);
        self.nesting < DEEPEST_NESTING && self.shared.has_room_above(activation.stack)
    }

    /// The error is how many more times the unit should run on bytecode before asking again.
    fn compile(&mut self, unit: Unit) -> Result<Code, u64> {
        let compiler =
            self.compiler.as_mut().filter(|it| it.has_memory() && unit.region.size <= LARGEST_UNIT).ok_or(NEVER)?;
        let results = unit.write_back.as_deref().unwrap_or_default();
        let pressure = unit.region.pressure(self.machine.loaded_routine(unit.function), results);
        if pressure > HIGHEST_PRESSURE {
            return Err(NEVER);
        }
        let size = unit.region.size + pressure / PRESSURE_PER_STEP;
        if !self.is_eager && self.machine.count < (self.steps_compiled + size) as u64 * INSTRUCTIONS_PER_STEP {
            return Err(THRESHOLD + 10 * unit.region.size as u64);
        }
        self.steps_compiled += size;
        compiler.compile(&unit, self.machine, &self.functions, &self.shared, &mut self.failures).ok_or(NEVER)
    }
}
