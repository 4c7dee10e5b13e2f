//! Measures commands on the user's own programs: is each still right, and how many instructions did it save?

mod formats;
mod plot;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use super::under_test::Success;
use super::{Case, CommandUnderTest, Fault, FaultKind, Rejection, Shell, Trial};

/// One program.
struct Row {
    path: PathBuf,
    /// The error says why the program itself cannot be run.
    baseline: Result<Success, String>,
    /// One for each command, if there is a baseline.
    results: Vec<Result<Success, Fault>>,
}

impl Row {
    fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The dynamic and the static ratio to the baseline. A count of nothing is taken as one, so both are finite.
    fn ratios(&self, command: usize) -> [Option<f64>; 2] {
        let (Ok(before), Some(Ok(after))) = (&self.baseline, self.results.get(command)) else { return [None; 2] };
        let ratio = |(after, before): (u64, u64)| after.max(1) as f64 / before.max(1) as f64;
        [after.executed.zip(before.executed), after.written.zip(before.written)].map(|counts| counts.map(ratio))
    }
}

/// What each command did with each program. `Display` gives a table.
pub struct Comparison {
    commands: Vec<CommandUnderTest>,
    rows: Vec<Row>,
}

/// The limits on a comparison.
#[derive(Clone, Copy)]
pub struct Effort {
    /// The limit on a run of an original program.
    pub max_steps: u64,
    /// A command that has run out of time on this many programs is tried on no more.
    pub max_timeouts: Option<usize>,
    pub jobs: usize,
}

impl Comparison {
    /// Short for [`of`](Self::of), with plain passes.
    pub fn run(
        inputs: &[(PathBuf, Result<Case, String>)],
        passes: Vec<Shell>,
        max_steps: u64,
        jobs: usize,
        progress: impl Fn() + Sync,
    ) -> Self {
        let commands = passes.into_iter().map(CommandUnderTest::from).collect();
        Self::of(inputs, commands, Effort { max_steps, max_timeouts: None, jobs }, |_, _| progress())
    }

    /// An input's error says why it could not be read. After each program, `progress` hears its path and the verdicts
    /// on it. If the commands are told to stop, the comparison is incomplete.
    pub fn of(
        inputs: &[(PathBuf, Result<Case, String>)],
        commands: Vec<CommandUnderTest>,
        Effort { max_steps, max_timeouts, jobs }: Effort,
        progress: impl Fn(&Path, &str) + Sync,
    ) -> Self {
        let (next, done) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let timeouts: Vec<AtomicUsize> = commands.iter().map(|_| AtomicUsize::new(0)).collect();
        let work = || {
            while !commands.iter().any(|command| command.shell.is_stopped()) {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some((path, case)) = inputs.get(index) else { return };
                // Commands that are compared with each other are all held to the same run.
                let trial = case.clone().and_then(|case| match commands.first() {
                    Some(command) => command.trial(case, max_steps),
                    None => Trial::new(case, None, max_steps),
                });
                let mut row = Row { path: path.clone(), baseline: Err(String::new()), results: Vec::new() };
                row.baseline = trial.map(|trial| {
                    let measure = |(command, timeouts)| measure(&trial, command, timeouts, max_timeouts);
                    row.results.extend(commands.iter().zip(&timeouts).map_while(measure));
                    let written = Some(trial.case.program.instruction_count() as u64);
                    Success { executed: trial.expected.count(), written, proof: None }
                });
                progress(path, &row.verdicts());
                done.lock().unwrap_or_else(PoisonError::into_inner).push((index, row));
            }
        };
        thread::scope(|scope| {
            // If the system refuses a thread, the others do its share.
            (1..jobs.min(inputs.len())).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
            work();
        });
        let mut rows = done.into_inner().unwrap_or_else(PoisonError::into_inner);
        rows.sort_by_key(|(index, _)| *index);
        Self { commands, rows: rows.into_iter().map(|(_, row)| row).collect() }
    }

    pub fn has_failures(&self) -> bool {
        self.rows.iter().any(|row| row.baseline.is_err() || row.results.iter().any(Result::is_err))
    }

    /// The geometric means of a command's dynamic and static ratios, over the programs that it got right.
    fn means(&self, command: usize) -> [Option<f64>; 2] {
        [0, 1].map(|which| {
            let logarithms: Vec<f64> =
                self.rows.iter().filter_map(|row| row.ratios(command)[which]).map(f64::ln).collect();
            (!logarithms.is_empty()).then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
        })
    }

    /// A command's result on each program that can be run.
    fn results(&self, command: usize) -> impl Iterator<Item = &Result<Success, Fault>> {
        self.rows.iter().filter_map(move |row| row.results.get(command))
    }

    fn faults(&self, command: usize) -> impl Iterator<Item = &Fault> {
        self.results(command).filter_map(|result| result.as_ref().err())
    }
}

/// The command's result, unless the user interrupted. `timeouts` counts the programs on which it ran out of time.
fn measure(
    trial: &Trial,
    command: &CommandUnderTest,
    timeouts: &AtomicUsize,
    max_timeouts: Option<usize>,
) -> Option<Result<Success, Fault>> {
    if let Some(most) = max_timeouts.filter(|&most| timeouts.load(Ordering::Relaxed) >= most) {
        let detail = format!("the {} reached the limit of --max-timeouts {most}", command.role.noun());
        return Some(Err(Fault::new(FaultKind::Skipped, detail)));
    }
    match command.judge(trial) {
        Ok(success) => Some(Ok(success)),
        Err(Rejection::Fault(fault)) => {
            timeouts.fetch_add(usize::from(fault.kind == FaultKind::Timeout), Ordering::Relaxed);
            // No report here shows these, and they may be large.
            Some(Err(Fault { actual: None, written: None, other_args: None, ..fault }))
        }
        Err(Rejection::Skipped) => None,
    }
}
