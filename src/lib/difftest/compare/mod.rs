//! Measures passes on the user's own programs: is each still right, and how many instructions did it save?

mod formats;
mod plot;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use super::{Case, Fault, Rejection, Shell, Trial};
use crate::syntax::Program;

/// The size of a program, run and written.
#[derive(Clone, Copy, Debug)]
struct Counts {
    /// A run that ends in an error has none.
    executed: Option<u64>,
    written: u64,
}

impl Counts {
    fn new(program: &Program, executed: Option<u64>) -> Self {
        Self { executed, written: program.instruction_count() as u64 }
    }

    /// The dynamic and the static ratio to `baseline`. A count of nothing is taken as one, so both are finite.
    fn ratios(self, baseline: Self) -> [Option<f64>; 2] {
        let ratio = |after: u64, before: u64| after.max(1) as f64 / before.max(1) as f64;
        let dynamic = self.executed.zip(baseline.executed).map(|(after, before)| ratio(after, before));
        [dynamic, Some(ratio(self.written, baseline.written))]
    }
}

/// One program.
struct Row {
    path: PathBuf,
    /// The error says why the program itself cannot be run.
    baseline: Result<Counts, String>,
    /// One for each pass, if there is a baseline.
    results: Vec<Result<Counts, Fault>>,
}

impl Row {
    fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn ratios(&self, pass: usize) -> [Option<f64>; 2] {
        match (&self.baseline, self.results.get(pass)) {
            (Ok(baseline), Some(Ok(counts))) => counts.ratios(*baseline),
            _ => [None; 2],
        }
    }
}

/// What each pass did to each program. `Display` gives a table.
pub struct Comparison {
    passes: Vec<Shell>,
    rows: Vec<Row>,
}

impl Comparison {
    /// Calls `progress` after each program. An input's error says why it could not be read. If the passes are told to
    /// stop, the comparison is incomplete.
    pub fn run(
        inputs: &[(PathBuf, Result<Case, String>)],
        passes: Vec<Shell>,
        max_steps: u64,
        jobs: usize,
        progress: impl Fn() + Sync,
    ) -> Self {
        let (next, done) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let work = || {
            while !passes.iter().any(|pass| pass.stop.load(Ordering::Relaxed)) {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some((path, case)) = inputs.get(index) else { return };
                let trial = case.clone().and_then(|case| Trial::new(case, None, max_steps));
                let results =
                    trial.iter().flat_map(|trial| passes.iter().map_while(|pass| measure(trial, pass))).collect();
                let baseline = trial.map(|trial| Counts::new(&trial.case.program, trial.expected.count()));
                let row = Row { path: path.clone(), baseline, results };
                done.lock().unwrap_or_else(PoisonError::into_inner).push((index, row));
                progress();
            }
        };
        thread::scope(|scope| {
            // If the system refuses a thread, the others do its share.
            (1..jobs.min(inputs.len())).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
            work();
        });
        let mut rows = done.into_inner().unwrap_or_else(PoisonError::into_inner);
        rows.sort_by_key(|(index, _)| *index);
        Self { passes, rows: rows.into_iter().map(|(_, row)| row).collect() }
    }

    pub fn has_failures(&self) -> bool {
        self.rows.iter().any(|row| row.baseline.is_err() || row.results.iter().any(Result::is_err))
    }

    /// The geometric means of a pass's dynamic and static ratios, over the programs that it got right.
    fn means(&self, pass: usize) -> [Option<f64>; 2] {
        [0, 1].map(|which| {
            let logarithms: Vec<f64> =
                self.rows.iter().filter_map(|row| row.ratios(pass)[which]).map(f64::ln).collect();
            (!logarithms.is_empty()).then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
        })
    }

    fn failure_count(&self, pass: usize) -> usize {
        self.rows.iter().filter(|row| matches!(row.results.get(pass), Some(Err(_)))).count()
    }
}

fn measure(trial: &Trial, pass: &Shell) -> Option<Result<Counts, Fault>> {
    match trial.judge_pass(pass) {
        Ok((program, executed)) => Some(Ok(Counts::new(&program, executed))),
        Err(Rejection::Fault(fault)) => Some(Err(fault)),
        Err(Rejection::Skipped) => None,
    }
}
