//! Our own ways to run or transform a program, each of which must agree with the reference engine.

use super::command::Finished;
use super::observe::Observations;
use super::oracle::{excerpt, judge_engine};
use super::run::{Captured, Ending, Run};
use super::{Case, Fault, FaultKind, Rejection, Shell, Trial, claims};
use crate::analysis::{Findings, check, check_ssa};
use crate::exec::{Engine, ErrorKind, Options};
use crate::ir::Op;
use crate::llvm::{self, read};
use crate::passes::{Form, Pass, Placement, dce, from_ssa, run_passes, to_ssa};
use crate::syntax::Program;

type Verdict = Result<(), Rejection>;

/// One row of [`TIERS`].
pub struct Tier {
    pub name: &'static str,
    pub(super) judge: fn(&Trial) -> Verdict,
    /// Unless it is asked for by name, it takes one program in this many.
    pub(super) period: u64,
}

pub(super) const fn tier(name: &'static str, judge: fn(&Trial) -> Verdict) -> Tier {
    Tier { name, judge, period: 1 }
}

impl Tier {
    /// For a tier that is slow, or mostly repeats another's work. The time is better spent on more programs.
    const fn one_in(self, period: u64) -> Self {
        Self { period, ..self }
    }
}

/// Every tier. An `Error` that one meets with `?` is a refusal, which is a failure if the program is sound.
pub static TIERS: &[Tier] = &[
    tier("text", |trial| same_program(trial, &Program::from_text(&trial.case.program.to_string())?)),
    tier("json", |trial| same_program(trial, &Program::from_json(&trial.case.program.to_json())?)).one_in(4),
    tier("bytecode", |trial| on_engine(trial, &forced(Engine::Bytecode))),
    #[cfg(feature = "jit")]
    tier("jit", |trial| on_engine(trial, &forced(Engine::Jit))).one_in(8),
    tier("tiered", |trial| on_engine(trial, &eager_to_compile())).one_in(4),
    tier("step-limit", |trial| {
        cut_short(trial, |count| Options { max_steps: Some(count * 2 / 3), ..Options::default() })
    })
    .one_in(8),
    // The count only serves to vary the limit.
    tier("memory-limit", |trial| {
        cut_short(trial, |count| Options { max_memory: 500 + count * 97 % 8000, ..Options::default() })
    })
    .one_in(8),
    tier("strict", |trial| cut_short(trial, |_| Options { strict: true, ..Options::default() })).one_in(8),
    tier("ssa-phi", |trial| through_ssa(trial, &[Form::Phi], Placement::Pruned)),
    tier("ssa-phi-minimal", |trial| through_ssa(trial, &[Form::Phi], Placement::Minimal)).one_in(4),
    tier("ssa-set-get", |trial| through_ssa(trial, &[Form::SetGet], Placement::Pruned)).one_in(2),
    tier("ssa-set-get-minimal", |trial| through_ssa(trial, &[Form::SetGet], Placement::Minimal)).one_in(4),
    tier("ssa-convert", |trial| through_ssa(trial, &[Form::SetGet, Form::Phi], Placement::Pruned)).one_in(4),
    tier("from-ssa", |trial| leave_ssa(trial, input(trial))).one_in(4),
    tier("dce", |trial| transformed(trial, &dce(input(trial))?)),
    tier("ssa-dce", |trial| leave_ssa(trial, dce(ssa_of(trial)?)?)).one_in(4),
    tier("opt", |trial| optimized(trial, &Pass::default_pipeline())).one_in(2),
    tier("opt-each-pass", |trial| Pass::all().iter().try_for_each(|pass| optimized(trial, &[pass]))).one_in(16),
    // In SSA each assignment has a claim of its own, and so a stronger one.
    tier("facts", |trial| {
        claims::judge(trial, &trial.case.program).and_then(|()| claims::judge(trial, &ssa_of(trial)?))
    })
    .one_in(2),
    tier("llvm-run", |trial| llvm_run(trial, &trial.case.program)),
    tier("ssa-llvm-run", |trial| llvm_run(trial, &ssa_of(trial)?)).one_in(4),
    tier("llvm-lift", |trial| llvm_lift(trial, &trial.case.program)).one_in(2),
    tier("ssa-llvm-lift", |trial| llvm_lift(trial, &ssa_of(trial)?)).one_in(4),
];

fn input(trial: &Trial) -> Program {
    trial.case.program.clone()
}

fn ssa_of(trial: &Trial) -> Result<Program, Rejection> {
    Ok(to_ssa(input(trial), Form::Phi, Placement::Pruned)?)
}

fn find_opcode<'a>(program: &Program, opcodes: &[&'a str]) -> Option<&'a str> {
    let mut instructions = program.functions.iter().flat_map(|function| function.instructions());
    instructions.find_map(|instruction| opcodes.iter().copied().find(|opcode| instruction.op == *opcode))
}

fn ill_formed(detail: impl std::fmt::Display) -> Verdict {
    Err(Fault::new(FaultKind::IllFormed, detail).into())
}

fn same_program(trial: &Trial, read_back: &Program) -> Verdict {
    // As text too, because `0.0 == -0.0`.
    let is_same = *read_back == trial.case.program && read_back.to_string() == trial.case.program.to_string();
    if is_same { Ok(()) } else { ill_formed(format_args!("it was read back as:\n{read_back}")) }
}

/// Holds an engine to everything that the reference engine did.
fn on_engine(trial: &Trial, options: &Options) -> Verdict {
    let Case { program, args } = &trial.case;
    let actual = Run::of(program, args, options);
    if actual.failed_with(ErrorKind::Refused) && find_opcode(program, &["speculate", "guard", "commit"]).is_some() {
        return Err(Rejection::Skipped);
    }
    Ok(judge_engine(trial, actual)?)
}

fn forced(engine: Engine) -> Options {
    Options { engine: Some(engine), ..Options::default() }
}

/// The engines as `interp` chooses them, but moving on to machine code almost at once.
fn eager_to_compile() -> Options {
    Options { jit_threshold: Some(2), ..Options::default() }
}

/// A run that is cut short must stop at the same instruction on every engine.
fn cut_short(trial: &Trial, limits_for_count: fn(u64) -> Options) -> Verdict {
    let Case { program, args } = &trial.case;
    let limits = limits_for_count(trial.expected.count().ok_or(Rejection::Skipped)?);
    let expected = Run::of(program, args, &Options { engine: Some(Engine::Reference), ..limits.clone() });
    let actual = Run::of(program, args, &Options { jit_threshold: eager_to_compile().jit_threshold, ..limits });
    if actual == expected {
        return Ok(());
    }
    let (_, right) = expected.error().unwrap_or((ErrorKind::Limit, ""));
    let detail = format!("the reference engine stops after {} bytes of output with: {right}", expected.stdout.len());
    Err(Fault::new(FaultKind::WrongError, detail).shown_by(actual).into())
}

/// A sound program must stay sound by the given rules.
fn stays_sound(trial: &Trial, program: &Program, rules: fn(&Program) -> Findings) -> Verdict {
    match trial.is_sound.then(|| rules(program)).and_then(|findings| findings.faults.into_iter().next()) {
        Some(fault) => ill_formed(format_args!("{fault}\n{program}")),
        None => Ok(()),
    }
}

fn lacks(program: &Program, opcodes: &[&str]) -> Verdict {
    find_opcode(program, opcodes).map_or(Ok(()), |opcode| ill_formed(format_args!("a `{opcode}` remains\n{program}")))
}

/// Judges what a pass made of the program.
fn transformed(trial: &Trial, program: &Program) -> Verdict {
    stays_sound(trial, program, check)?;
    Ok(trial.judge_program(program, false).map(drop)?)
}

/// Converts to each form in turn, judges the last, and converts back.
fn through_ssa(trial: &Trial, forms: &[Form], placement: Placement) -> Verdict {
    let program = forms.iter().try_fold(input(trial), |program, form| to_ssa(program, *form, placement))?;
    lacks(&program, if forms.last() == Some(&Form::Phi) { &["set", "get", "undef"] } else { &["phi"] })?;
    stays_sound(trial, &program, check_ssa)?;
    trial.judge_program(&program, true)?;
    leave_ssa(trial, program)
}

fn leave_ssa(trial: &Trial, program: Program) -> Verdict {
    let program = from_ssa(program)?;
    lacks(&program, &["phi", "set", "get", "undef"])?;
    transformed(trial, &program)
}

/// Runs the checker after each pass that changes anything, and judges the result.
fn optimized(trial: &Trial, passes: &[&'static Pass]) -> Verdict {
    let mut verdict = Ok(());
    let mut has_changed = false;
    let program = run_passes(input(trial), passes, |step| {
        if verdict.is_ok() && step.changes() > 0 {
            has_changed = true;
            verdict = stays_sound(trial, &step.program(), if step.is_ssa() { check_ssa } else { check });
        }
    })?;
    verdict?;
    if !has_changed {
        return Ok(());
    }
    let is_extension = |opcode: &&str| Op::named(opcode).is_some_and(|op| op.info().is_extension);
    let opcodes = program.functions.iter().flat_map(|function| function.instructions()).map(|it| it.op.as_str());
    if let Some(new) = opcodes.filter(is_extension).find(|it| find_opcode(&trial.case.program, &[it]).is_none()) {
        return ill_formed(format_args!("the extension opcode `{new}` was added\n{program}"));
    }
    lacks(&program, &["phi", "set", "get", "undef"])?;
    transformed(trial, &program)
}

fn read_back(program: &Program) -> Result<read::Module, Rejection> {
    read::parse(&llvm::emit(program)?).map_err(|error| Fault::new(FaultKind::IllFormed, error).into())
}

/// Whether the run fails on an offset so large that, counted in bytes, it may wrap into bounds.
fn fails_beyond_addresses(trial: &Trial) -> bool {
    trial.expected.failed_with(ErrorKind::Memory)
        && Observations::of(&trial.case, trial.step_allowance()).made_huge_offset
}

fn llvm_run(trial: &Trial, program: &Program) -> Verdict {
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
    Ok(trial.judge_run(Run { stdout: stdout.0, ending })?)
}

fn llvm_lift(trial: &Trial, program: &Program) -> Verdict {
    let lifted = read::lift(&read_back(program)?, read::LiftOptions::default());
    transformed(trial, &lifted.map_err(|error| Fault::new(FaultKind::Refusal, error))?)
}

/// Runs the emitted module with LLVM itself, unless native code would be undefined.
pub(super) fn native(trial: &Trial, lli: &Shell) -> Verdict {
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
