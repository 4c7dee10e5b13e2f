//! Running a program.
//!
//! ```
//! use brilkit::{Program, exec};
//!
//! let program = Program::from_text("@main(n: int) { m: int = add n n; print m; }")?;
//! let mut output = Vec::new();
//! let outcome = exec::run(&program, &["21"], &exec::Options::default(), &mut output)?;
//! assert_eq!((output.as_slice(), outcome.instruction_count), (&b"42\n"[..], 2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every [`Engine`] gives the same output, count and errors. They share the heap, the printing, the limits and the
//! wording of errors, and differ only in how they step through the code.
//!
//! Read `reference/` first: it walks the program as written, and is the definition. `lowered/` turns a function into
//! steps on plain words, which `bytecode/` interprets and `jit/` compiles. `restart.rs` says what happens when those
//! two meet something that they do not handle.

mod arguments;
// Part of it serves only the JIT.
#[cfg_attr(not(feature = "jit"), allow(dead_code, unused_imports))]
mod bytecode;
mod error;
mod heap;
#[cfg(feature = "jit")]
mod jit;
mod limits;
mod lowered;
mod output;
mod profile;
mod reference;
mod restart;
mod tag;
#[cfg(test)]
mod tests;
mod trap;
mod value;

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) use arguments::entry_point;
pub use error::{ErrorKind, RunError};
#[doc(hidden)]
pub use {
    heap::Pointer,
    profile::{BlockCounts, write_trace_line},
    reference::{Event, Observer},
    value::{TaggedValue, TaggedValue as Value},
};

use crate::ir::Constant;
use crate::syntax::{Error, Program};
use error::CallStack;
use heap::Heap;
use lowered::Lowerer;
use output::Output;
use restart::{Assumptions, Resumable, Surprise};
use trap::{Halt, Trap};

/// A way of executing programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Engine {
    /// The plain interpreter. It takes every program.
    Reference,
    /// The fast interpreter. It takes every program that can be cut into blocks and whose speculation nests in one way
    /// along every path.
    Bytecode,
    /// Machine code for every function that runs. It takes what [`Bytecode`](Self::Bytecode) takes.
    Jit,
}

/// How to run a program. Start from `Options::default()` and set the fields that matter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The engine to insist on. By default a run starts on bytecode and compiles what gets hot. It uses the
    /// reference engine if it comes to a function that the others cannot take.
    pub engine: Option<Engine>,
    /// Makes it an error to execute a phi whose input is undefined or missing.
    pub strict: bool,
    /// How many instructions the run may execute. By default there is no limit.
    pub max_steps: Option<u64>,
    /// How many bytes the heap and the call frames may take together. The default is 4 GiB.
    pub max_memory: u64,
    /// Flushes the writer after every line, as a terminal wants. By default output is written in batches.
    pub line_buffered: bool,
    /// Lets the run finish with regions that it has not freed, as a program written for a garbage collector does.
    pub allow_leaks: bool,
    /// A flag that another thread or a signal handler may set to end the run, with [`ErrorKind::Interrupted`].
    /// A run without one spends no time looking.
    pub interrupt: Option<Arc<AtomicBool>>,
    /// When no engine is forced: how often a function or loop runs on bytecode before it is compiled.
    #[doc(hidden)]
    pub jit_threshold: Option<u32>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            engine: None,
            strict: false,
            max_steps: None,
            max_memory: limits::DEFAULT_MAX_MEMORY,
            line_buffered: false,
            allow_leaks: false,
            interrupt: None,
            jit_threshold: None,
        }
    }
}

/// How a run ended, if not in an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// 0, unless the program ran `exit`.
    pub exit_status: u8,
    /// How many instructions it executed: `total_dyn_inst`.
    pub instruction_count: u64,
}

/// Runs `@main` on `args`, which are written as on a command line, and prints to `out`.
///
/// What the program printed before an error is in `out` too. The writer must be `Send` because compiled code runs
/// on a thread with a large stack.
pub fn run(
    program: &Program,
    args: &[impl AsRef<str>],
    options: &Options,
    out: &mut (impl Write + Send),
) -> Result<Outcome, RunError> {
    let args: Vec<&str> = args.iter().map(AsRef::as_ref).collect();
    run_on_best_engine(program, &args, options, None, out)
}

/// Like [`run`], and sets `counts`, which must be of this program, to how often each block ran.
#[doc(hidden)]
pub fn run_counted(
    program: &Program,
    args: &[impl AsRef<str>],
    options: &Options,
    out: &mut (impl Write + Send),
    counts: &mut BlockCounts,
) -> Result<Outcome, RunError> {
    let args: Vec<&str> = args.iter().map(AsRef::as_ref).collect();
    run_on_best_engine(program, &args, options, Some(counts), out)
}

fn run_on_best_engine(
    program: &Program,
    args: &[&str],
    options: &Options,
    mut counts: Option<&mut BlockCounts>,
    out: &mut (dyn Write + Send),
) -> Result<Outcome, RunError> {
    let mut out = Resumable::new(out);
    let mut assumptions = (options.engine != Some(Engine::Reference)).then_some(Assumptions::ALL);
    loop {
        out.rewind();
        counts.iter_mut().for_each(|counts| counts.reset());
        let Some(assumed) = assumptions else {
            let world = World::new(program, options, &mut out);
            let Some(counts) = counts else { return reference::run(world, args, None) };
            let mut count = |event| {
                counts.record(event);
                Ok(())
            };
            return reference::run(world, args, Some(&mut count));
        };
        match run_on_fast_engine(&Lowerer::new(program, options, assumed, counts.as_deref()), args, &mut out)? {
            Ok(outcome) => return Ok(outcome),
            Err(surprise) => assumptions = assumed.after(surprise),
        }
    }
}

/// How one start of a run on a fast engine ends: in an error, or in an outcome, or in a reason to start again.
type Attempt = Result<Result<Outcome, Surprise>, RunError>;

fn run_on_fast_engine(lowerer: &Lowerer<'_>, args: &[&str], out: &mut (dyn Write + Send)) -> Attempt {
    let (program, options) = (lowerer.source, lowerer.options);
    let world = World::new(program, options, out);
    let refuse = |reason| RunError::before_running(ErrorKind::Refused, reason);
    if let Some(reason) = options.engine.and_then(|_| lowerer.refusal()) {
        return Err(refuse(reason.prefixed("only the reference engine can run this program: ")));
    }
    if lowerer.has_unreadable_function() {
        reference::check_labels(program)?;
    }
    let (main, args) = entry_point(program, args)?;
    let args: Vec<u64> = args.into_iter().map(Constant::to_bits).collect();
    #[cfg(feature = "jit")]
    if options.engine != Some(Engine::Bytecode) && jit::is_available() {
        return jit::run(world, lowerer, main as u32, &args);
    }
    if options.engine == Some(Engine::Jit) {
        return Err(refuse(Error::new("this build of brilkit has no JIT")));
    }
    bytecode::run(world, lowerer, main as u32, &args)
}

/// Runs on the reference engine, whatever `options` says, and tells `observer` of every step.
#[doc(hidden)]
pub fn run_observed(
    program: &Program,
    args: &[impl AsRef<str>],
    options: &Options,
    out: &mut (impl Write + Send),
    observer: &mut Observer<'_>,
) -> Result<Outcome, RunError> {
    let args: Vec<&str> = args.iter().map(AsRef::as_ref).collect();
    reference::run(World::new(program, options, out), &args, Some(observer))
}

/// The part of a run that is the same in every engine.
struct World<'a> {
    program: &'a Program,
    options: &'a Options,
    heap: Heap,
    output: Output<'a>,
}

impl<'a> World<'a> {
    fn new(program: &'a Program, options: &'a Options, out: &'a mut (dyn Write + Send)) -> Self {
        Self { program, options, heap: Heap::new(options.max_memory), output: Output::new(out, options.line_buffered) }
    }

    #[inline]
    fn check_interrupt(&self) -> Result<(), Trap> {
        match &self.options.interrupt {
            Some(flag) if flag.load(Ordering::Relaxed) => Err(Trap::Interrupted),
            _ => Ok(()),
        }
    }

    /// Ends the run: writes what is left of the output, looks for leaks and words the error, if there is one.
    fn finish(&mut self, halt: Halt, calls: &CallStack, instruction_count: u64) -> Result<Outcome, RunError> {
        let flushed = self.output.flush();
        let fail = |trap, calls| RunError::from_trap(trap, calls, self.program, self.options);
        let no_calls = CallStack::default();
        let exit_status = match halt {
            Halt::Trap(trap) => return Err(fail(trap, calls)),
            Halt::Exit(status) => status,
            Halt::Finished if self.options.allow_leaks => 0,
            Halt::Finished => self.heap.check_for_leaks().map(|()| 0).map_err(|trap| fail(trap, &no_calls))?,
        };
        flushed.map_err(|trap| fail(trap, &no_calls))?;
        Ok(Outcome { exit_status, instruction_count })
    }
}
