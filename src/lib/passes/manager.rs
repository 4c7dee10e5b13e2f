//! The one loop that runs optimisation passes.
//!
//! Most passes take and leave strict SSA. The last few work on the final shape of the code, and the loop converts
//! between the two as the passes ask.
//!
//! A pass that has found nothing to do in a function is *settled* there, and is skipped until something changes the
//! function. So a pipeline can repeat a stage several times, and pay only for the rounds that get somewhere.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;

use super::calls::purity::Summaries;
use super::context::{Context, Graph};
use super::control::block_layout;
use super::declarations::Declarations;
use super::pipeline::{ENTER_SSA, Goal, LEAVE_SSA, Pass, Run};
use super::scalar::copy_propagation;
use super::{Placement, ssa};
use crate::analysis::{Invariants, signatures, static_types, verify_module};
use crate::ir::{ENTRY, FuncId, Function, Module, Op};
use crate::syntax::{Error, Program};

/// The state of things just after one pass has run.
pub struct Step<'a> {
    pass: &'static Pass,
    /// `None` if the pass was skipped.
    changes: Option<usize>,
    is_ssa: bool,
    module: &'a Module,
}

impl Step<'_> {
    /// The pass that has just run.
    pub fn pass(&self) -> &'static Pass {
        self.pass
    }

    /// How many things it changed: instructions, blocks, loops or functions, according to the pass.
    pub fn changes(&self) -> usize {
        self.changes.unwrap_or(0)
    }

    /// Whether the pass was known to have nothing to do, so that the program is exactly as the step before left it.
    pub fn was_skipped(&self) -> bool {
        self.changes.is_none()
    }

    /// Whether this is a conversion into or out of SSA, which only [`run_pipeline`] reports.
    #[doc(hidden)]
    pub fn is_conversion(&self) -> bool {
        matches!(self.pass.run, Run::Conversion)
    }

    /// Whether [`program`](Self::program) is in SSA form, with `phi` and `undef`.
    pub fn is_ssa(&self) -> bool {
        self.is_ssa
    }

    /// A copy of the program as it now stands.
    pub fn program(&self) -> Program {
        self.module.clone().into_program()
    }

    /// Checks the invariants of the IR. An error is a bug in the pass, which it names.
    #[doc(hidden)]
    pub fn verify(&self) -> Result<(), Error> {
        if self.was_skipped() {
            return Ok(());
        }
        verify_module(self.module, if self.is_ssa { Invariants::StrictSsa } else { Invariants::Basic })
            .map_err(|fault| Error::new(format!("the pass `{}` broke the IR: {fault}", self.pass.name())))
    }
}

/// Runs the given passes in order, and calls `after_each` after each one. The result is out of SSA.
pub fn run_passes(
    program: Program,
    passes: &[&'static Pass],
    mut after_each: impl FnMut(&Step),
) -> Result<Program, Error> {
    run_pipeline(program, passes, Goal::Speed, |step| {
        if !step.is_conversion() {
            after_each(step);
        }
        Ok(())
    })
}

/// Like [`run_passes`], but the goal limits growth, conversions are steps too, and `after_each` can stop the run.
#[doc(hidden)]
pub fn run_pipeline(
    program: Program,
    passes: &[&'static Pass],
    goal: Goal,
    mut after_each: impl FnMut(&Step) -> Result<(), Error>,
) -> Result<Program, Error> {
    let max_size = goal.max_size(program.instruction_count());
    let mut manager = Manager { module: Module::from_program(&program)?, max_size, ..Manager::default() };
    drop(program);
    manager.context.is_frugal = goal == Goal::Size;
    for &pass in [&ENTER_SSA].iter().chain(passes).chain(&[&LEAVE_SSA]) {
        let needs_ssa = !matches!(pass.run, Run::Plain(_)) && pass.name() != LEAVE_SSA.name();
        if needs_ssa != manager.is_ssa {
            manager.convert()?;
            manager.report(if needs_ssa { &ENTER_SSA } else { &LEAVE_SSA }, Some(0), &mut after_each)?;
        }
        let changes = match pass.run {
            Run::Ssa(run) | Run::Plain(run) => manager.run_on_each(run, pass.bit()),
            Run::WholeProgram(run) => manager.run_on_all(run, pass.bit()),
            Run::Conversion => continue,
        };
        manager.report(pass, changes, &mut after_each)?;
    }
    for (id, function) in manager.module.functions.iter_mut() {
        Declarations::RET.restore(id, function);
        // `brilirs` crashes on a function with nothing at all in it, and a label costs nothing.
        if function.size() == 0 {
            function.blocks[ENTRY].label.get_or_insert("entry".into());
        }
    }
    Ok(manager.module.into_program())
}

#[derive(Default)]
struct Manager {
    module: Module,
    is_ssa: bool,
    max_size: usize,
    context: Context,
    records: SecondaryMap<FuncId, Record>,
}

/// What is remembered of a function between passes.
#[derive(Clone, Default)]
struct Record {
    /// A bit for each pass that is settled.
    settled: u64,
    graph: Option<Rc<Graph>>,
}

impl Manager {
    fn report(
        &self,
        pass: &'static Pass,
        changes: Option<usize>,
        after_each: &mut impl FnMut(&Step) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let step = Step { pass, changes, is_ssa: self.is_ssa, module: &self.module };
        debug_assert_eq!(step.verify().map_err(|error| error.to_string()), Ok(()));
        after_each(&step)
    }

    /// Gets ready to run a pass, unless it is settled everywhere.
    fn prepare(&mut self, bit: u64) -> Option<()> {
        self.module.functions.keys().find(|&id| self.records[id].settled & bit == 0)?;
        self.context.room = self.max_size.saturating_sub(self.module.functions.values().map(likely_size).sum());
        Some(())
    }

    fn run_on_each(&mut self, run: fn(&mut Function, &mut Context) -> usize, bit: u64) -> Option<usize> {
        self.prepare(bit)?;
        let mut total = 0;
        for (id, function) in self.module.functions.iter_mut() {
            let record = &mut self.records[id];
            if record.settled & bit == 0 {
                self.context.kept = record.graph.take();
                let changes = run(function, &mut self.context);
                record.graph = self.context.kept.take();
                record.settled = if changes == 0 { record.settled | bit } else { 0 };
                total += changes;
            }
        }
        Some(total)
    }

    fn run_on_all(&mut self, run: fn(&mut Module, &mut Context) -> usize, bit: u64) -> Option<usize> {
        self.prepare(bit)?;
        let changes = run(&mut self.module, &mut self.context);
        let summaries = Summaries::of(&self.module);
        if changes > 0 || summaries != self.context.summaries {
            self.records.clear();
        }
        self.context.summaries = summaries;
        if changes == 0 {
            self.module.functions.keys().for_each(|id| self.records[id].settled |= bit);
        }
        Some(changes)
    }

    fn convert(&mut self) -> Result<(), Error> {
        self.is_ssa = !self.is_ssa;
        self.records.clear();
        let module = &mut self.module;
        if !self.is_ssa {
            module.functions.values_mut().for_each(leave_ssa);
            return Ok(());
        }
        let signatures = signatures(module);
        for function in module.functions.values_mut() {
            ssa::construct(function, &signatures, Placement::Pruned)?;
            forget_layout(function);
        }
        self.context.summaries = Summaries::of(module);
        // Only what is said of memory is ever taken on trust, so without a load the check is not worth its time.
        self.context.annotations_hold = module.main().is_some()
            && module.functions.values().any(|function| function.contains(Op::Load))
            && module.functions.keys().all(|id| static_types(module, id, &signatures).is_ok());
        Ok(())
    }
}

/// How long the function may turn out: each phi may become a copy, and an edge that skips a block a jump.
fn likely_size(function: &Function) -> usize {
    function.size() + block_layout::count_jumps(function)
}

/// Forgets which edges were written as jumps and which returns as `ret`: that is for the layout to decide.
fn forget_layout(function: &mut Function) {
    for exit in function.blocks.values_mut().map(|block| &mut block.exit) {
        match exit.op {
            Op::Jmp => exit.op = Op::Fallthrough,
            Op::Ret if exit.args.is_empty() && function.return_type.is_none() => exit.op = Op::End,
            _ => {}
        }
    }
}

fn leave_ssa(function: &mut Function) {
    ssa::destruct(function);
    copy_propagation::restore_constants(function);
}
