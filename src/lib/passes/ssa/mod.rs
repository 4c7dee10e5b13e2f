//! Into static single assignment form, and out again.
//!
//! Every route goes through *strict SSA*: each variable is assigned once, that assignment dominates every read, each
//! phi has an input for every predecessor, and there is no `set`, `get`, speculation or unreachable block. Where a
//! variable has no value, an `undef` at the top of the entry block stands for it.

mod coalesce;
mod construct;
mod destruct;
mod interference;
mod parallel_copy;
mod placeholders;
mod set_get;
mod speculation;
#[cfg(test)]
mod tests;
mod versions;

pub(crate) use construct::{construct, repair};
pub(crate) use destruct::destruct;

use crate::analysis::Signatures;
use crate::ir::{ENTRY, Function, Op};
use crate::syntax::Error;

/// How a program in SSA says which value arrives at a join.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// With `phi`. Where a variable has no value, a placeholder such as `__undefined.int` is passed.
    #[default]
    Phi,
    /// With `set`, `get` and `undef`, which `brili` and `brilirs` run.
    SetGet,
}

/// Which joins get a phi.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placement {
    /// Those where assignments to a variable meet and the variable is live.
    #[default]
    Pruned,
    /// Those where assignments to a variable meet, as in the textbook: its iterated dominance frontier.
    Minimal,
}

/// Converts any function to the given form. Variables keep their ids where they can, and new ones are added.
pub(crate) fn enter(
    function: &mut Function,
    signatures: &Signatures,
    form: Form,
    placement: Placement,
) -> Result<(), Error> {
    let stand_ins = construct(function, signatures, placement)?;
    match form {
        Form::Phi => {
            placeholders::define(function, stand_ins);
            label_entry(function);
        }
        Form::SetGet => set_get::replace_phis(function),
    }
    Ok(())
}

/// What phis call an entry block that had no label. It goes again when they do.
const ENTRY_LABEL: &str = "ssa.entry";

fn label_entry(function: &mut Function) {
    let is_named = function.phis().flat_map(|phi| &phi.inputs).any(|(from, _)| *from == ENTRY);
    if is_named && function.blocks.values().all(|block| block.label.as_deref() != Some(ENTRY_LABEL)) {
        function.blocks[ENTRY].label.get_or_insert(ENTRY_LABEL.into());
    }
}

/// Converts a function out of either form. One that is in neither is left exactly as it is.
pub(crate) fn leave(function: &mut Function, signatures: &Signatures) -> Result<(), Error> {
    let has_ssa_instructions = [Op::Phi, Op::Set, Op::Get, Op::Undef].into_iter().any(|op| function.contains(op));
    // Straight-line code needs no phi, so only its names show that it has been through SSA.
    if has_ssa_instructions || versions::is_versioned(function) && !function.speculates() {
        construct(function, signatures, Placement::Pruned)?;
        destruct(function);
        function.blocks[ENTRY].label.take_if(|label| *label == ENTRY_LABEL);
    }
    Ok(())
}
