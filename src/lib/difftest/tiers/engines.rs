//! The tiers that run a program on the fast engines.

use super::Verdict;
use crate::difftest::oracle::judge_engine;
use crate::difftest::run::{Captured, Run};
use crate::difftest::{Case, Fault, FaultKind, Rejection, Trial};
use crate::exec::{self, BlockCounts, Engine, ErrorKind, Options};

/// Holds an engine to everything that the reference engine did.
pub(super) fn on_engine(trial: &Trial, options: &Options) -> Verdict {
    let Case { program, args } = &trial.case;
    Ok(judge_engine(trial, Run::of(program, args, options))?)
}

pub(super) fn forced(engine: Engine) -> Options {
    Options { engine: Some(engine), ..Options::default() }
}

/// The engines as `interp` chooses them, but moving on to machine code almost at once.
pub(super) fn eager_to_compile() -> Options {
    Options { jit_threshold: Some(2), ..Options::default() }
}

/// A run that is cut short must stop at the same instruction on every engine.
pub(super) fn cut_short(trial: &Trial, limits_for_count: fn(u64) -> Options) -> Verdict {
    Ok(agree_under(&trial.case, limits_for_count(trial.expected.count().ok_or(Rejection::Skipped)?))?)
}

pub(super) fn agree_under(Case { program, args }: &Case, limits: Options) -> Result<(), Fault> {
    let expected = Run::of(program, args, &Options { engine: Some(Engine::Reference), ..limits.clone() });
    let actual = Run::of(program, args, &Options { jit_threshold: eager_to_compile().jit_threshold, ..limits });
    if actual == expected {
        return Ok(());
    }
    let (_, right) = expected.error().unwrap_or((ErrorKind::Limit, "no error"));
    let detail = format!("the reference engine stops after {} bytes of output with: {right}", expected.stdout.len());
    Err(Fault::new(FaultKind::WrongError, detail).shown_by(actual))
}

/// Counting blocks must not change the run, and every engine must count alike, also up to an error.
pub(super) fn count_blocks(trial: &Trial) -> Verdict {
    let Case { program, args } = &trial.case;
    let counted = |options: Options| -> Result<_, Rejection> {
        let (mut stdout, mut counts) = (Captured::default(), BlockCounts::new(program)?);
        let result = exec::run_counted(program, args, &options, &mut stdout, &mut counts);
        judge_engine(trial, stdout.into_run(result))?;
        Ok(counts.by_name())
    };
    let (expected, actual) = (counted(forced(Engine::Reference))?, counted(eager_to_compile())?);
    match expected.iter().zip(actual.values()).find(|((_, right), wrong)| right != wrong) {
        Some(((function, right), wrong)) => {
            let detail = format!("the blocks of @{function} ran {right:?} times, but were counted as {wrong:?}");
            Err(Fault::new(FaultKind::WrongCount, detail).into())
        }
        None => Ok(()),
    }
}
