//! Asks the prover about a pass's output, and counts its verdicts.

use std::collections::BTreeMap;
use std::fmt;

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
