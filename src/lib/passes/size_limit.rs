//! Holding a pipeline for size to its word.
//!
//! While passes run, the size of the result is only an estimate: a pass may add code that the next one was expected to
//! merge, and leaving SSA adds copies. So the result is measured, and one that is too long is thrown away.

use super::manager::{self, Step};
use super::pipeline::{Goal, Pass};
use crate::syntax::{Error, Program};

/// The passes of the pipeline for size that can add instructions.
const MAY_ADD_CODE: &[&str] =
    &["inline", "tail-recursion", "hoist-constants", "promote", "regions", "rotate", "short-circuit", "copy-tails"];

/// What no result may hold, so that a program with one cannot be handed back as it came.
const REWRITTEN: &[&str] = &["phi", "set", "get", "undef", "speculate", "commit", "guard"];

/// Like [`run_passes`](super::run_passes), but the goal limits growth, conversions are steps too, and `after_each` can
/// stop the run. For [`Goal::Size`] the steps may start over from the input, with fewer passes.
#[doc(hidden)]
pub fn run_pipeline(
    program: Program,
    passes: &[&'static Pass],
    goal: Goal,
    mut after_each: impl FnMut(&Step) -> Result<(), Error>,
) -> Result<Program, Error> {
    if goal != Goal::Size {
        return manager::run_pipeline(program, passes, goal, after_each);
    }
    let written = program.instruction_count();
    let result = manager::run_pipeline(program.clone(), passes, goal, &mut after_each)?;
    if result.instruction_count() <= written {
        return Ok(result);
    }
    let cautious: Vec<_> = passes.iter().copied().filter(|pass| !MAY_ADD_CODE.contains(&pass.name())).collect();
    let second = manager::run_pipeline(program.clone(), &cautious, goal, after_each)?;
    let is_plain =
        program.functions.iter().flat_map(|it| it.instructions()).all(|it| !REWRITTEN.contains(&it.op.as_str()));
    // Of equals the first is taken, which is the most optimised.
    let candidates = [result, second].into_iter().chain(is_plain.then_some(program));
    Ok(candidates.min_by_key(Program::instruction_count).expect("there are at least two"))
}
