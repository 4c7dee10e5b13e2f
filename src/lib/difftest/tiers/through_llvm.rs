//! The tiers that emit LLVM, and then run it or lift it back.

use super::{Verdict, transformed};
use crate::difftest::command::Finished;
use crate::difftest::observe::Observations;
use crate::difftest::oracle::excerpt;
use crate::difftest::run::{Captured, Ending, Run};
use crate::difftest::{Fault, FaultKind, Rejection, Shell, Trial};
use crate::exec::ErrorKind;
use crate::llvm::{self, read};
use crate::syntax::Program;

fn read_back(program: &Program) -> Result<read::Module, Rejection> {
    read::parse(&llvm::emit(program)?).map_err(|error| Fault::new(FaultKind::IllFormed, error).into())
}

/// Whether the run fails on an offset so large that, counted in bytes, it may wrap into bounds.
fn fails_beyond_addresses(trial: &Trial) -> bool {
    trial.expected.failed_with(ErrorKind::Memory)
        && Observations::of(&trial.case, trial.step_allowance()).made_huge_offset
}

pub(super) fn llvm_run(trial: &Trial, program: &Program) -> Verdict {
    let module = read_back(program)?;
    if fails_beyond_addresses(trial) {
        return Err(Rejection::Skipped);
    }
    let argv = [&["program".to_string()], &trial.case.args[..]].concat();
    let (mut stdout, mut stderr) = (Captured::default(), Captured::default());
    let limits = read::Limits { max_steps: Some(trial.step_allowance().saturating_mul(20)), ..Default::default() };
    let ending = match read::run(&module, &argv, &mut stdout, &mut stderr, limits) {
        Ok(status) => Ending::Exited { status, count: None },
        Err(error) => {
            let kind = match error.failure {
                read::Failure::Limit | read::Failure::Output(_) => ErrorKind::Limit,
                // Only a bad access or `free` may become undefined behaviour. Other errors must be tested for.
                read::Failure::UndefinedBehaviour if trial.expected.failed_with(ErrorKind::Memory) => ErrorKind::Memory,
                _ => ErrorKind::Undefined,
            };
            Ending::Failed { kind, message: error.to_string() }
        }
    };
    Ok(trial.judge_run(Run { stdout: stdout.bytes, ending })?)
}

pub(super) fn llvm_lift(trial: &Trial, program: &Program) -> Verdict {
    let lifted = read::lift(&read_back(program)?, read::LiftOptions::default());
    transformed(trial, &lifted.map_err(|error| Fault::new(FaultKind::Refusal, error))?)
}

/// Runs the emitted module with LLVM itself, unless native code would be undefined.
pub(in crate::difftest) fn native(trial: &Trial, lli: &Shell) -> Verdict {
    if trial.expected.failed_with(ErrorKind::Memory) {
        return Err(Rejection::Skipped);
    }
    let Finished { status, stdout, stderr } = trial.run_command(lli, llvm::emit(&trial.case.program)?)?;
    match status.code().and_then(|code| u8::try_from(code).ok()) {
        Some(status) if stderr.is_empty() || status == 2 => {
            Ok(trial.judge_run(Run { stdout, ending: Ending::Exited { status, count: None } })?)
        }
        _ => Err(Fault::new(FaultKind::Crash, format!("lli ended with {status}{}", excerpt(&stderr))).into()),
    }
}
