//! Sets the reducer to work on a failure, and then tries the command on a few more programs to learn its cause.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::command::Unfinished;
use super::fault::{Hint, Written};
use super::oracle::excerpt;
use super::reduce::Reducer;
use super::{Case, Fault, FaultKind, Finding, Reduction, Rejection, Role, Shell, Target, Trial, Trivia};
use crate::passes::{Form, Placement, to_ssa};
use crate::syntax::{Code, Position, Program};

/// A command that fails alike on both of these is taken to fail on every program.
const SIMPLEST: [&str; 2] =
    ["@main {}", "@main(n: int) { .start: one: int = const 1; m: int = add n one; print m; ret; }"];

/// Shrinks a failure, keeping its kind. `progress` hears of each smaller one.
pub fn reduce_failure(finding: Finding, limits: &Reduction, progress: impl FnMut(&Finding)) -> Finding {
    let Some(mut command) = finding.target.command() else {
        // Nothing could end a tier's next hang either.
        let hangs = finding.fault.kind == FaultKind::Timeout && matches!(finding.target, Target::Tier(_));
        let smaller = if hangs { None } else { search(&finding, limits, Arc::default(), progress) };
        return smaller.unwrap_or(finding);
    };
    if let Some(mut simplest) = on_simplest_programs(&finding) {
        simplest.fault.hints.push(Hint::FailsOnEveryProgram);
        return simplest;
    }

    // A failure that a plain run shows is easier to follow than one that takes other arguments, and quicker to shrink.
    // But a file's own arguments must fit on its `# ARGS:` line.
    let other_args = finding.fault.other_args.as_ref().filter(|other| !other.0.concat().contains(char::is_control));
    let plain_run = other_args.and_then(|other| {
        let case = Case { program: finding.case.program.clone(), args: other.0.clone() };
        finding.again(case, limits.max_steps).filter(|it| it.fault.other_args.is_none())
    });
    let finding = plain_run.unwrap_or(finding);
    if let (Role::Pass(demands), None) = (&mut command.role, &finding.fault.other_args) {
        (demands.varies_args, demands.proves) = (false, false);
    }

    // When time is up this reduction's commands must be killed, but later ones must still run.
    let over = Arc::new(AtomicBool::new(false));
    let target = Target::Command(command.clone());
    command.shell.stop = over.clone();
    let smaller = search(&Finding { target: Target::Command(command), ..finding.clone() }, limits, over, progress);
    explained(Finding { target, ..smaller.unwrap_or(finding) }, limits.max_steps)
}

fn search(
    original: &Finding,
    limits: &Reduction,
    over: Arc<AtomicBool>,
    progress: impl FnMut(&Finding),
) -> Option<Finding> {
    let (case, original) = (original.case.clone(), original.clone());
    // A missing guard is another bug than a rewrite that is wrong on the very arguments that the pass saw.
    let takes_other_args = |finding: &Finding| finding.fault.other_args.is_some();
    let judge = move |case: &Case, max_steps| {
        original.again(case.clone(), max_steps).filter(|it| takes_other_args(it) == takes_other_args(&original))
    };
    supervise(case, limits, over, judge, progress)
}

impl Finding {
    /// The same failure on another case, if it happens there.
    fn again(&self, case: Case, max_steps: u64) -> Option<Self> {
        let trial = self.target.trial(case, max_steps).ok()?;
        // A pass that is careless of errors has another bug than the one that we are after.
        if trial.expected.error().is_some() && self.expected.error().is_none() {
            return None;
        }
        let Err(Rejection::Fault(fault)) = self.target.judge(&trial) else { return None };
        let (target, origin, Trial { case, expected, .. }) = (self.target.clone(), self.origin.clone(), trial);
        fault.resembles(&self.fault).then_some(Self { case, expected, target, fault, origin })
    }
}

/// The failure on the empty program, if the command fails on all of [`SIMPLEST`].
fn on_simplest_programs(finding: &Finding) -> Option<Finding> {
    let fails_on = |text: &str| {
        let program = Program::from_text(text).expect("the programs are ours");
        let args = vec!["1".into(); program.functions[0].args.len()];
        finding.again(Case { program, args }, Trial::GENERATED_STEPS)
    };
    fails_on(SIMPLEST[0]).filter(|_| fails_on(SIMPLEST[1]).is_some())
}

/// Adds what makes the failure go away, and has errors cite the lines of the pass's output.
fn explained(mut finding: Finding, max_steps: u64) -> Finding {
    let Finding { case, target, .. } = &finding;
    let is_cured_by = |program: Program| {
        let trial =
            (program != case.program).then(|| target.trial(Case { program, args: case.args.clone() }, max_steps));
        trial.is_some_and(|trial| trial.is_ok_and(|trial| target.judge(&trial).is_ok()))
    };
    let is_cured_without = |trivia: &Trivia| {
        let mut program = case.program.clone();
        trivia.remove_from(&mut program);
        is_cured_by(program)
    };
    let mut hints: Vec<Hint> = Trivia::EACH.into_iter().filter(is_cured_without).map(Hint::GoesAwayWithout).collect();
    let may_be_overwriting = hints.is_empty() && finding.fault.kind.is_wrong_run();
    if may_be_overwriting && singly_assigned(&case.program).is_some_and(is_cured_by) {
        hints.push(Hint::GoesAwayWithSingleAssignment);
    }
    if let Some(fault) = with_lines(&finding, max_steps) {
        finding.fault = fault;
    }
    finding.fault.hints = hints;
    finding
}

/// The program with a variable for each assignment, if it overwrites any and can do without and with no phi.
fn singly_assigned(program: &Program) -> Option<Program> {
    let overwrites = program.functions.iter().any(|function| {
        let mut assigned: FxHashSet<_> = function.args.iter().map(|parameter| &parameter.name).collect();
        function.instructions().filter_map(|it| it.dest.as_ref()).any(|dest| !assigned.insert(dest))
    });
    let ssa = overwrites.then(|| to_ssa(program.clone(), Form::Phi, Placement::Pruned).ok()).flatten()?;
    let has_phi = ssa.functions.iter().flat_map(|function| function.instructions()).any(|it| it.op == "phi");
    (!has_phi).then_some(ssa)
}

/// The fault once more, with each instruction of the pass's output knowing the line on which it is printed.
fn with_lines(finding: &Finding, max_steps: u64) -> Option<Fault> {
    let (command, output) = (finding.target.command()?, finding.fault.program()?);
    let Role::Pass(demands) = &command.role else { return None };
    let mut numbered = output.clone();
    // A function takes a line for each of its `instrs`, and one above and below. Imports come before the first.
    let function_lines: usize = output.functions.iter().map(|function| function.instrs.len() + 2).sum();
    let mut row = output.to_string().lines().count().checked_sub(function_lines)? as u32;
    for function in &mut numbered.functions {
        row += 1;
        function.pos = Some(Position { row, col: 1 });
        for code in &mut function.instrs {
            row += 1;
            match code {
                Code::Label(label) => label.pos = Some(Position { row, col: 1 }),
                Code::Instruction(instruction) => instruction.pos = Some(Position { row, col: 3 }),
            }
        }
        row += 1;
    }
    let fault = demands.judge_output(&command.trial(finding.case.clone(), max_steps).ok()?, &numbered).err()?;
    (fault.resembles(&finding.fault) && !command.shell.is_stopped())
        .then(|| fault.caused_by(Written::Program(output.clone())))
}

/// Shrinks a case for as long as `test` succeeds on it. The error says why it does not succeed to begin with.
pub fn reduce_while_passing(
    case: Case,
    test: Shell,
    limits: &Reduction,
    progress: impl FnMut(&Case),
) -> Result<Case, String> {
    match test.run(&case, case.program.to_json()) {
        Ok(finished) if finished.status.success() => {}
        Ok(finished) => return Err(format!("it ended with {}{}", finished.status, excerpt(&finished.stderr))),
        Err(Unfinished::TimedOut { limit, stderr }) => {
            return Err(format!("it was still running after {limit:?} (--timeout){}", excerpt(&stderr)));
        }
        Err(Unfinished::Stopped) => return Ok(case),
        Err(why) => return Err(why.to_string()),
    }
    // A program that runs must go on running, and one that succeeds must go on succeeding.
    let health = |runner: &Target, case: &Case, max_steps| {
        runner.trial(case.clone(), max_steps).ok().map(|trial| trial.expected.error().is_none())
    };
    let original_health = health(&Target::Pass(test.clone()), &case, limits.max_steps);
    let test = Shell { stop: Arc::default(), ..test };
    let (over, runner) = (test.stop.clone(), Target::Pass(test.clone()));
    let judge = move |case: &Case, max_steps| {
        let is_healthy = original_health.is_none() || health(&runner, case, max_steps) >= original_health;
        let passes = || test.run(case, case.program.to_json()).is_ok_and(|finished| finished.status.success());
        (is_healthy && passes()).then(|| case.clone())
    };
    Ok(supervise(case.clone(), limits, over, judge, progress).unwrap_or(case))
}

/// Reduces on another thread, so that an answer comes in time even if a candidate hangs there. `judge` is given a
/// candidate and a limit on its steps, and gives evidence if it is interesting. The result is the last evidence.
/// `over` is set when time is up or the user interrupts, and should end whatever `judge` runs.
fn supervise<T: Send + 'static>(
    case: Case,
    limits: &Reduction,
    over: Arc<AtomicBool>,
    judge: impl Fn(&Case, u64) -> Option<T> + Send + 'static,
    mut progress: impl FnMut(&T),
) -> Option<T> {
    /// Long enough for a running command to be killed.
    const GRACE: Duration = Duration::from_secs(1);
    let started = Instant::now();
    let is_time_up =
        || limits.stop.load(Ordering::Relaxed) || limits.duration.is_some_and(|it| started.elapsed() >= it);
    if is_time_up() {
        return None;
    }
    let (sender, receiver) = mpsc::channel();
    let own_limits = Reduction { stop: over.clone(), ..limits.clone() };
    thread::spawn(move || Reducer::new(case, &own_limits, &judge, sender).run());
    let (mut ended, mut last) = (None, None);
    while ended.is_none_or(|since: Instant| since.elapsed() < GRACE) {
        if is_time_up() {
            over.store(true, Ordering::Relaxed);
            ended.get_or_insert_with(Instant::now);
        }
        match receiver.recv_timeout(Duration::from_millis(50)) {
            Ok(evidence) => progress(last.insert(evidence)),
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
    last
}
