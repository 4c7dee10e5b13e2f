//! Lifts an LLVM module to Bril.
//!
//! Two kinds of module arrive: what the emitter wrote, perhaps optimised since, and what clang made of C. They share
//! everything here, down to [`flat`] memory for pointers that have no Bril type. C's globals and library are in [`c`].
//!
//! The steps are: find what a run can [`reach`], infer the [`shapes`] of pointers, translate each [`function`] into
//! SSA with a simplifying [`builder`], and [`tidy`] the result on the way out of SSA.

mod addresses;
mod builder;
mod c;
mod calls;
mod classes;
mod context;
mod control;
mod flat;
mod floats;
mod function;
mod guards;
mod indirect;
mod integers;
mod intrinsics;
mod library_calls;
mod memory;
mod output;
mod plain;
mod reach;
mod runtime;
mod shapes;
mod standard;
mod start;
mod survey;
mod tidy;

use smallvec::SmallVec;

use super::read::error::Refusal;
use super::read::{Error, Module};
use crate::ir::Var;
use crate::syntax::Program;
use output::Output;
use reach::Reach;
use shapes::Shapes;
use survey::Survey;

/// How a C program is given its arguments and its memory.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LiftOptions {
    /// How many `int` parameters Bril's `@main` takes. They reach C's `argv` as decimal text.
    pub int_args: u8,
    /// The bytes of flat memory for locals whose address is taken.
    pub stack_size: u32,
    /// The bytes of flat memory for `malloc`.
    pub heap_size: u32,
    /// Whether what is written to `stderr` goes to standard output. Otherwise it is dropped.
    pub show_stderr: bool,
    /// Whether to write small, standard Bril with `print`, and refuse any C that needs more. The C must have no
    /// undefined behaviour. Of the other options, only `int_args` then counts.
    pub standard: bool,
}

impl Default for LiftOptions {
    fn default() -> Self {
        Self { int_args: 0, stack_size: 16 << 20, heap_size: 256 << 20, show_stderr: false, standard: false }
    }
}

/// Translates a module into a self-contained Bril program that is not in SSA form.
///
/// The program starts at `@bril.main` if the module defines it, and otherwise at C's `main`.
///
/// # Errors
/// If a run could reach something that has no translation, such as an unknown external function.
pub fn lift(module: &Module, options: LiftOptions) -> Result<Program, Error> {
    if options.standard {
        return plain::lift(module, options.int_args);
    }
    let reach = Reach::of(module)?;
    let linked = c::maths::with_maths(module, &reach.externals)?;
    let reach = linked.as_ref().map_or(Ok(reach), Reach::of)?;
    let module = reach.module;
    let surveys: Vec<Survey> = reach.functions.iter().map(|&id| Survey::of(&reach, &module.functions[id])).collect();
    let shapes = Shapes::infer(&reach, &surveys);

    let mut output = Output::new(&reach, &shapes, options);
    for (&id, survey) in reach.functions.iter().zip(surveys) {
        function::translate(&mut output, id, &survey)?;
    }
    indirect::write_dispatchers(&mut output)?;
    context::drop_unused(&mut output);
    start::write(&mut output).map_err(|refusal| refusal.on_line(module.functions[reach.entry].line))?;

    let mut lifted = output.finish();
    standard::prefer_standard_opcodes(&mut lifted);
    Ok(lifted.into_program())
}

/// The scalars that make up one LLVM value.
pub(super) type Vars = SmallVec<[Var; 2]>;
