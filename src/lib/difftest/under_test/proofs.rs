//! Asks the prover about a pass's output, and counts its verdicts.

use std::collections::BTreeMap;
use std::fmt;

use super::other_args::judge_other;
use crate::difftest::{Fault, Trial};
use crate::prove::{Options, Verdict, prove};
use crate::syntax::Program;

/// More than any run that the prover's search sees to its end.
const REPLAY_STEPS: u64 = 100_000_000;

/// Gives the name of the verdict. A difference is run again here, so that it is reported and shrunk like any wrong run.
pub(super) fn judge_by_proof(trial: &Trial, output: &Program) -> Result<&'static str, Fault> {
    let (allow_leaks, interrupt) = (trial.options.allow_leaks, trial.options.interrupt.clone());
    let options = Options { hints: vec![trial.case.args.clone()], allow_leaks, interrupt, ..Options::default() };
    match prove(&trial.case.program, output, &options) {
        Verdict::Differs(difference) => {
            let other = trial.with_args(difference.args, REPLAY_STEPS);
            other.map_or(Ok(()), |other| judge_other(trial, other, output))?;
            // Only a run that shows it here can fail the pass.
            Ok("unknown")
        }
        verdict => Ok(verdict.name()),
    }
}

/// How often the prover gave each verdict.
#[derive(Clone, serde::Serialize)]
pub(in crate::difftest) struct ProofCounts(BTreeMap<&'static str, u64>);

const VERDICTS: [&str; 4] = ["proved", "proved-unless-it-fails", "unknown", "differs"];

impl Default for ProofCounts {
    fn default() -> Self {
        Self(VERDICTS.map(|verdict| (verdict, 0)).into())
    }
}

impl ProofCounts {
    pub fn add(&mut self, verdict: &'static str) {
        *self.0.entry(verdict).or_default() += 1;
    }
}

impl fmt::Display for ProofCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&VERDICTS.map(|verdict| format!("{} {verdict}", self.0[verdict])).join(", "))
    }
}
