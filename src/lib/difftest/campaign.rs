//! Judges many programs in parallel, until one fails or enough have.
//!
//! Workers take the programs in order, and those before a failure are always finished. So the failure reported is the
//! first, however many workers there are.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::run::Run;
use super::tiers::mutated;
use super::under_test::ProofCounts;
use super::{Case, Fault, FaultKind, Features, Finding, Rejection, Target, Trial, generate};
use crate::exec::ErrorKind;

/// What to test, and for how long.
#[derive(Clone)]
pub struct Campaign {
    /// At least one.
    pub targets: Vec<Target>,
    /// Whether a tier that mostly repeats another's work takes only its share of the generated programs.
    pub samples: bool,
    /// Cases to judge before any is generated, each with where it came from.
    pub saved: Vec<(String, Case)>,
    pub features: Features,
    pub seed: u64,
    /// Which of the seed's programs to generate.
    pub programs: Range<u64>,
    pub duration: Option<Duration>,
    pub jobs: usize,
    /// A tier that takes longer than this on one program has hung.
    pub timeout: Duration,
    pub stop: Arc<AtomicBool>,
}

/// What a campaign did. `Display` gives a table.
#[derive(Default)]
pub struct Summary {
    pub programs: u64,
    /// How many runs ended in each way.
    pub endings: BTreeMap<&'static str, u64>,
    /// The name of each target, and how many programs it judged.
    pub judged: Vec<(String, u64)>,
    pub elapsed: Duration,
    /// The first failure in the order.
    pub finding: Option<Finding>,
    /// The others, if the campaign went on.
    pub later_findings: Vec<Finding>,
    /// The prover's verdicts on each target that it was asked about.
    proofs: BTreeMap<usize, ProofCounts>,
}

/// The news of one program.
struct Report {
    place: u64,
    ending: &'static str,
    was_judged: Vec<bool>,
    /// The prover's verdicts, each with its target's index.
    proofs: Vec<(usize, &'static str)>,
    findings: Vec<Finding>,
}

/// A tier at work: on which place in the order, since when, and its index among the targets.
type Activity = Option<(u64, Instant, usize)>;

struct Shared {
    campaign: Campaign,
    keeps_going: bool,
    started: Instant,
    next: AtomicU64,
    end: AtomicU64,
    activities: Vec<Mutex<Activity>>,
}

impl Campaign {
    /// Calls `progress` with the number of programs done. The error is that of a case that cannot be run.
    pub fn run(self, progress: impl FnMut(u64)) -> Result<Summary, String> {
        self.run_until(1, progress)
    }

    /// Like [`run`](Self::run), but goes on until there are `enough` failures.
    pub fn run_until(self, enough: usize, mut progress: impl FnMut(u64)) -> Result<Summary, String> {
        let judged = self.targets.iter().map(|target| (target.name().to_string(), 0)).collect();
        let mut summary = Summary { judged, ..Summary::default() };
        let count = self.programs.end.saturating_sub(self.programs.start).saturating_add(self.saved.len() as u64);
        let activities = (0..self.jobs).map(|_| Mutex::new(None)).collect();
        let (started, next, end) = (Instant::now(), AtomicU64::new(0), AtomicU64::new(count));
        let shared = Arc::new(Shared { campaign: self, keeps_going: enough > 1, started, next, end, activities });

        // The threads are not joined, since one that hangs cannot be ended.
        let (sender, receiver) = mpsc::channel();
        for worker in 0..shared.campaign.jobs {
            let (shared, sender) = (shared.clone(), sender.clone());
            let spawned = thread::Builder::new().spawn(move || shared.work(worker, &sender));
            spawned.map_err(|error| format!("cannot start job {}: {error}", worker + 1))?;
        }
        drop(sender);

        let (mut failures, mut refusal) = (Vec::new(), None);
        loop {
            match receiver.recv_timeout(Duration::from_millis(100)) {
                Ok(Ok(report)) => {
                    summary.count(&report);
                    progress(summary.programs);
                    failures.extend(report.findings.into_iter().map(|finding| (report.place, finding)));
                    if shared.keeps_going && failures.len() >= enough {
                        shared.end.store(0, Ordering::Relaxed);
                    }
                }
                // A run that was interrupted did not end as it should.
                Ok(Err(_)) if shared.campaign.stop.load(Ordering::Relaxed) => {}
                Ok(Err(message)) => refusal = Some(message),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => {}
            }
            if let Some(finding) = shared.find_hang() {
                shared.campaign.stop.store(true, Ordering::Relaxed);
                failures.push((u64::MAX, finding));
                break;
            }
        }
        failures.sort_by_key(|(place, _)| *place);
        let mut findings = failures.into_iter().map(|(_, finding)| finding).take(enough);
        (summary.finding, summary.later_findings) = (findings.next(), findings.collect());
        summary.elapsed = started.elapsed();
        refusal.map_or(Ok(summary), Err)
    }

    /// The number of the generated program at `place` in the order, unless a saved case is there.
    fn program_at(&self, place: u64) -> Option<u64> {
        place.checked_sub(self.saved.len() as u64).map(|generated| self.programs.start + generated)
    }

    fn leaves_out(&self, target: &Target, place: u64) -> bool {
        match (target, self.program_at(place)) {
            (Target::Tier(tier), Some(index)) => self.samples && index % tier.period != 0,
            _ => false,
        }
    }

    /// What the target judges in place of a generated program. A saved one is judged as it is.
    fn variant(&self, target: &Target, place: u64, trial: &Trial) -> Option<Trial> {
        match (target, self.program_at(place)) {
            (Target::Tier(tier), Some(_)) => tier.variant(trial),
            _ => None,
        }
    }

    /// The case at `place` in the order, where it came from, and its right result.
    fn trial(&self, place: u64) -> Result<(String, Trial), String> {
        let (origin, case, max_steps) = match self.program_at(place) {
            None => {
                let (origin, case) = self.saved[place as usize].clone();
                (origin, case, 100 * Trial::GENERATED_STEPS)
            }
            Some(index) => {
                let origin = format!("program {index} of seed {}", self.seed);
                (origin, generate(self.seed, index, self.features), Trial::GENERATED_STEPS)
            }
        };
        match self.targets[0].trial(case, max_steps) {
            Ok(trial) => Ok((origin, trial)),
            Err(error) => Err(format!("cannot run {origin}: {error}")),
        }
    }
}

impl Shared {
    fn work(&self, worker: usize, reports: &Sender<Result<Report, String>>) {
        let campaign = &self.campaign;
        let is_out_of_time = || campaign.duration.is_some_and(|duration| self.started.elapsed() >= duration);
        while !campaign.stop.load(Ordering::Relaxed) && !is_out_of_time() {
            let place = self.next.fetch_add(1, Ordering::Relaxed);
            if place >= self.end.load(Ordering::Relaxed) {
                return;
            }
            let report = campaign.trial(place).map(|(origin, trial)| self.judge(worker, place, origin, trial));
            let is_last = |finding: &Finding| !self.keeps_going || finding.fault.could_not_start();
            if report.as_ref().map_or(true, |report| report.findings.iter().any(is_last)) {
                self.end.fetch_min(place, Ordering::Relaxed);
            }
            if reports.send(report).is_err() {
                return;
            }
        }
    }

    fn judge(&self, worker: usize, place: u64, origin: String, trial: Trial) -> Report {
        let (was_judged, proofs, findings) = Default::default();
        let mut report = Report { place, ending: ending(&trial.expected), was_judged, proofs, findings };
        let set_activity =
            |activity| *self.activities[worker].lock().expect("nothing panics while holding it") = activity;
        for (index, target) in self.campaign.targets.iter().enumerate() {
            // A command has its own timeout.
            set_activity(matches!(target, Target::Tier(_)).then(|| (place, Instant::now(), index)));
            if self.campaign.leaves_out(target, place) {
                report.was_judged.push(false);
                continue;
            }
            let variant = self.campaign.variant(target, place, &trial);
            let trial = variant.as_ref().unwrap_or(&trial);
            let verdict = target.assess(trial);
            report.was_judged.push(!matches!(verdict, Err(Rejection::Skipped)));
            match verdict {
                Ok(success) => report.proofs.extend(success.proof.map(|proof| (index, proof))),
                Err(Rejection::Skipped) => {}
                Err(Rejection::Fault(fault)) => {
                    let differs = fault.kind.is_wrong_run() && target.command().is_some_and(|it| it.proves());
                    report.proofs.extend(differs.then_some((index, "differs")));
                    let (case, expected, origin) = (trial.case.clone(), trial.expected.clone(), origin.clone());
                    report.findings.push(Finding { case, expected, target: target.clone(), fault, origin });
                    if !self.keeps_going {
                        break;
                    }
                }
            }
        }
        set_activity(None);
        report
    }

    fn find_hang(&self) -> Option<Finding> {
        let campaign = &self.campaign;
        let mut activities = self.activities.iter().filter_map(|activity| *activity.lock().ok()?);
        let (place, _, index) = activities.find(|(_, since, _)| since.elapsed() > campaign.timeout)?;
        let (origin, trial) = campaign.trial(place).ok()?;
        let Trial { case, expected, .. } = campaign.variant(&campaign.targets[index], place, &trial).unwrap_or(trial);
        let fault = Fault::new(FaultKind::Timeout, format!("the tier was still running after {:?}", campaign.timeout));
        Some(Finding { case, expected, target: campaign.targets[index].clone(), fault, origin })
    }
}

fn ending(run: &Run) -> &'static str {
    match run.error() {
        None if run.status() == 0 => "finished",
        None => "exited with a status",
        Some((ErrorKind::Memory, _)) => "made a bad access or free",
        Some(_) => "failed otherwise",
    }
}

impl Summary {
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.finding.iter().chain(&self.later_findings)
    }

    fn count(&mut self, report: &Report) {
        self.programs += 1;
        *self.endings.entry(report.ending).or_default() += 1;
        for ((_, judged), was_judged) in self.judged.iter_mut().zip(&report.was_judged) {
            *judged += u64::from(*was_judged);
        }
        report.proofs.iter().for_each(|&(target, verdict)| self.proofs.entry(target).or_default().add(verdict));
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:>9}  tested", "judged")?;
        for (name, judged) in &self.judged {
            writeln!(f, "{judged:>9}  {name}{}", if *judged == 0 { "  (judged nothing)" } else { "" })?;
        }
        writeln!(f, "{:>9}  ending", "runs")?;
        self.endings.iter().try_for_each(|(ending, runs)| writeln!(f, "{runs:>9}  {ending}"))?;
        for (&target, counts) in &self.proofs {
            writeln!(f, "{}: {counts}", self.judged[target].0)?;
        }
        if self.judged.iter().any(|(name, judged)| name == mutated::NAME && *judged > 0) {
            let [tried, proved] = mutated::counts();
            writeln!(f, "{}: {tried} mutants tried, {proved} proved and run", mutated::NAME)?;
        }
        let seconds = self.elapsed.as_secs_f64();
        let verdict = match self.findings().count() {
            0 => "no failure".into(),
            1 => "found a failure".into(),
            failures => format!("found {failures} failures"),
        };
        let (programs, plural) = (self.programs, if self.programs == 1 { "" } else { "s" });
        write!(f, "{programs} program{plural} in {seconds:.1} s ({:.0} a second): {verdict}", programs as f64 / seconds)
    }
}
