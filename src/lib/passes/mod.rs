//! Transformations from one program to another.
//!
//! A pass preserves standard output, exit status and non-termination, for runs that fail as well as those that
//! succeed. The exceptions are runs that read an undefined variable, break the type rules or hit a limit.
//!
//! Each refuses a program with a duplicate label, or with reachable code that is malformed, such as an `add` with
//! one argument or a jump to no label.
//!
//! In the source there is a folder for each family: `ssa` converts, `scalar` rewrites values, `memory` loads and
//! stores, `control` edges, `loops` loops and `calls` whole functions. `pipeline.rs` puts them in order.

mod calls;
mod context;
pub(crate) mod control;
mod declarations;
pub(crate) mod link;
mod loops;
mod manager;
mod memory;
mod pipeline;
pub(crate) mod scalar;
mod size_limit;
pub(crate) mod ssa;
#[cfg(test)]
mod tests;

pub use manager::{Step, run_passes};
pub use pipeline::{Goal, Pass};
pub use size_limit::run_pipeline;
pub use ssa::{Form, Placement};

use crate::analysis::{Invariants, signatures, verify_module};
use crate::ir::Module;
use crate::syntax::{Error, Program};

/// Converts to static single assignment form. The input may already be in either form, whole or in part.
///
/// Missing types are inferred, unreachable blocks are dropped, and speculation is rewritten into ordinary code.
/// That is refused if the depth of speculation at some point depends on the path taken.
pub fn to_ssa(program: Program, form: Form, placement: Placement) -> Result<Program, Error> {
    Filter::ToSsa(form, placement).run(program)
}

/// Converts from either SSA form to a program with no `phi`, `set`, `get` or `undef`.
pub fn from_ssa(program: Program) -> Result<Program, Error> {
    Filter::FromSsa.run(program)
}

/// Deletes unreachable blocks, and the instructions that no effect and no failure depends on.
pub fn dce(program: Program) -> Result<Program, Error> {
    Filter::Dce.run(program)
}

/// Makes a program execute fewer instructions, by the [default pipeline](Pass::default_pipeline).
///
/// The result is out of SSA, and has no extension opcode that the input did not have. If there is a `main`, the
/// functions that it never calls are deleted.
pub fn optimize(program: Program) -> Result<Program, Error> {
    run_passes(program, &Pass::default_pipeline(), |_| {})
}

/// The passes that are tools of their own, which run them on the IR with no [`Program`] in between.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub enum Filter {
    ToSsa(Form, Placement),
    FromSsa,
    Dce,
}

impl Filter {
    pub(crate) fn run(self, program: Program) -> Result<Program, Error> {
        let mut module = Module::from_program(&program)?;
        drop(program);
        self.run_on(&mut module)?;
        Ok(module.into_program())
    }

    pub(crate) fn run_on(self, module: &mut Module) -> Result<(), Error> {
        let signatures = signatures(module);
        for (id, function) in module.functions.iter_mut() {
            let at_risk = declarations::Declarations::at_risk(function);
            match self {
                Self::ToSsa(form, placement) => ssa::enter(function, &signatures, form, placement)?,
                Self::FromSsa => ssa::leave(function, &signatures)?,
                Self::Dce => _ = scalar::dce::eliminate_dead_code(function),
            }
            // `brilirs` has no `phi`, so that form need not please it.
            if !matches!(self, Self::ToSsa(Form::Phi, _)) {
                at_risk.restore(id, function);
            }
        }
        debug_assert_eq!(verify_module(module, Invariants::Basic).map_err(|error| error.to_string()), Ok(()));
        Ok(())
    }
}
