//! Judges a back end: an interpreter, a collector, or a compiler together with a run of what it compiled.

use super::Success;
use crate::difftest::command::Finished;
use crate::difftest::oracle::excerpt;
use crate::difftest::run::{Ending, Run};
use crate::difftest::{Fault, FaultKind, Rejection, Shell, Trial};

/// The command's standard output and exit status must be the program's.
pub(super) fn judge(trial: &Trial, shell: &Shell) -> Result<Success, Rejection> {
    judge_run(trial, shell).map_err(|mut rejection| {
        if let Rejection::Fault(fault) = &mut rejection {
            // What a back end floods its output with is the program's output.
            if fault.kind == FaultKind::InvalidJson {
                fault.kind = FaultKind::NonTermination;
            }
            if !trial.case.args.is_empty() && !shell.takes_args() && !fault.could_not_start {
                fault.detail += "\nthe program has arguments, but the command has no `{args}` to take them";
            }
        }
        rejection
    })
}

fn judge_run(trial: &Trial, shell: &Shell) -> Result<Success, Rejection> {
    let finished = trial.run_command(shell, trial.case.program.to_json())?;
    let gave_up = |status: u8| status != 0 && trial.expected.status() == 0 && finished.stdout != trial.expected.stdout;
    let Some(status) = finished.status.code().and_then(|code| u8::try_from(code).ok()).filter(|&it| !gave_up(it))
    else {
        return Err(Fault { could_not_start: false, ..Fault::crash("back end", &finished) }.into());
    };
    let Finished { stdout, stderr, .. } = finished;
    let verdict = trial.judge_run(Run { stdout, ending: Ending::Exited { status, count: None } });
    verdict.map_err(|fault| Fault { detail: format!("{}{}", fault.detail, excerpt(&stderr)), ..fault })?;
    let executed = stderr.lines().rev().find_map(|line| line.strip_prefix("total_dyn_inst:")?.trim().parse().ok());
    Ok(Success { executed, ..Success::default() })
}
