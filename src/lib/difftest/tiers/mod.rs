//! Our own ways to run or transform a program, each of which must agree with the reference engine.

mod damaged;
mod engines;
pub(super) mod mutated;
mod through_llvm;

pub(super) use through_llvm::native;

use self::engines::{cut_short, eager_to_compile, forced, on_engine};
use self::through_llvm::{llvm_lift, llvm_run};
use super::{Fault, FaultKind, Rejection, Trial, claims};
use crate::analysis::{Findings, check, check_ssa};
use crate::exec::{Engine, Options};
use crate::ir::Op;
use crate::passes::{Form, Goal, Pass, Placement, dce, from_ssa, run_pipeline, to_ssa};
use crate::syntax::{Instruction, Literal, Program, Type};

type Verdict = Result<(), Rejection>;

/// One row of [`TIERS`].
pub struct Tier {
    pub name: &'static str,
    pub(super) judge: fn(&Trial) -> Verdict,
    /// Unless it is asked for by name, it takes one program in this many.
    pub(super) period: u64,
    variant: fn(&Trial) -> Option<Trial>,
}

pub(super) const fn tier(name: &'static str, judge: fn(&Trial) -> Verdict) -> Tier {
    Tier { name, judge, period: 1, variant: |_| None }
}

impl Tier {
    /// What the tier judges in place of a generated program, if not the program itself.
    pub(super) fn variant(&self, generated: &Trial) -> Option<Trial> {
        (self.variant)(generated)
    }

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
    tier("block-counts", engines::count_blocks).one_in(8),
    tier("ssa-phi", |trial| through_ssa(trial, &[Form::Phi], Placement::Pruned)),
    tier("ssa-phi-minimal", |trial| through_ssa(trial, &[Form::Phi], Placement::Minimal)).one_in(4),
    tier("ssa-set-get", |trial| through_ssa(trial, &[Form::SetGet], Placement::Pruned)).one_in(2),
    tier("ssa-set-get-minimal", |trial| through_ssa(trial, &[Form::SetGet], Placement::Minimal)).one_in(4),
    tier("ssa-convert", |trial| through_ssa(trial, &[Form::SetGet, Form::Phi], Placement::Pruned)).one_in(4),
    tier("from-ssa", |trial| leave_ssa(trial, input(trial))).one_in(4),
    tier("dce", |trial| transformed(trial, &dce(input(trial))?)),
    tier("ssa-dce", |trial| leave_ssa(trial, dce(ssa_of(trial)?)?)).one_in(4),
    tier("opt", |trial| optimized(trial, &Goal::Speed.pipeline(), Goal::Speed)).one_in(3),
    tier("opt-size", |trial| optimized(trial, &Goal::Size.pipeline(), Goal::Size)).one_in(16),
    tier("opt-each-pass", |trial| Pass::all().iter().try_for_each(|pass| optimized(trial, &[pass], Goal::Speed)))
        .one_in(32),
    // Each pass then meets code that others have prepared, as the pipeline never leaves it.
    tier("opt-other-orders", |trial| {
        optimized(trial, &Vec::from_iter(Pass::all()), Goal::Speed)?;
        optimized(trial, &Vec::from_iter(Pass::all().iter().rev()), Goal::Speed)
    })
    .one_in(8),
    // In SSA each assignment has a claim of its own, and so a stronger one.
    tier("facts", |trial| {
        claims::judge(trial, &trial.case.program).and_then(|()| claims::judge(trial, &ssa_of(trial)?))
    })
    .one_in(2),
    tier("llvm-run", |trial| llvm_run(trial, &trial.case.program)),
    tier("ssa-llvm-run", |trial| llvm_run(trial, &ssa_of(trial)?)).one_in(4),
    tier("llvm-lift", |trial| llvm_lift(trial, &trial.case.program)).one_in(2),
    tier("ssa-llvm-lift", |trial| llvm_lift(trial, &ssa_of(trial)?)).one_in(4),
    tier(mutated::NAME, mutated::judge).one_in(32),
    Tier { variant: damaged::variant, ..tier("damaged", damaged::judge).one_in(8) },
];

fn input(trial: &Trial) -> Program {
    trial.case.program.clone()
}

fn ssa_of(trial: &Trial) -> Result<Program, Rejection> {
    Ok(to_ssa(input(trial), Form::Phi, Placement::Pruned)?)
}

fn instructions(program: &Program) -> impl Iterator<Item = &Instruction> {
    program.functions.iter().flat_map(|function| function.instructions())
}

fn types(program: &Program) -> impl Iterator<Item = &Type> {
    let parameters = program.functions.iter().flat_map(|function| &function.args).map(|parameter| &parameter.ty);
    let results = program.functions.iter().flat_map(|function| &function.return_type);
    instructions(program).flat_map(|instruction| &instruction.ty).chain(parameters).chain(results)
}

fn find_opcode<'a>(program: &Program, opcodes: &[&'a str]) -> Option<&'a str> {
    instructions(program).find_map(|instruction| opcodes.iter().copied().find(|opcode| instruction.op == *opcode))
}

fn ill_formed(detail: impl std::fmt::Display) -> Verdict {
    Err(Fault::new(FaultKind::IllFormed, detail).into())
}

fn same_program(trial: &Trial, read_back: &Program) -> Verdict {
    // As text too, because `0.0 == -0.0`.
    let is_same = *read_back == trial.case.program && read_back.to_string() == trial.case.program.to_string();
    if is_same { Ok(()) } else { ill_formed(format_args!("it was read back as:\n{read_back}")) }
}

/// A sound program must stay sound by the given rules, unless an `any` hides a fault that a pass may bring to light.
fn stays_sound(trial: &Trial, program: &Program, rules: fn(&Program) -> Findings) -> Verdict {
    let must_stay = trial.is_sound && types(&trial.case.program).all(|ty| *ty.innermost() != Type::Any);
    match must_stay.then(|| rules(program)).and_then(|findings| findings.faults.into_iter().next()) {
        Some(fault) => ill_formed(format_args!("{fault}\n{program}")),
        None => Ok(()),
    }
}

fn lacks(program: &Program, opcodes: &[&str]) -> Verdict {
    find_opcode(program, opcodes).map_or(Ok(()), |opcode| ill_formed(format_args!("a `{opcode}` remains\n{program}")))
}

/// `brili` reads a literal such as 2.5 as an integer unless its type is `float`, so a pass must write no other.
fn floats_stay_floats(trial: &Trial, program: &Program) -> Verdict {
    let is_misread = |it: &&Instruction| matches!(it.value, Some(Literal::Float(_))) && it.ty != Some(Type::Float);
    match instructions(program).find(is_misread) {
        Some(constant) if !instructions(&trial.case.program).any(|it| is_misread(&it)) => {
            ill_formed(format_args!("`brili` would read `{constant}` as an integer"))
        }
        _ => Ok(()),
    }
}

/// Judges what a pass made of the program, and gives the instructions that it executes.
fn count_transformed(trial: &Trial, program: &Program) -> Result<Option<u64>, Rejection> {
    stays_sound(trial, program, check)?;
    floats_stay_floats(trial, program)?;
    Ok(trial.judge_program(program, false)?)
}

fn transformed(trial: &Trial, program: &Program) -> Verdict {
    count_transformed(trial, program).map(drop)
}

/// Converts to each form in turn, judges the last, and converts back.
fn through_ssa(trial: &Trial, forms: &[Form], placement: Placement) -> Verdict {
    let program = forms.iter().try_fold(input(trial), |program, form| to_ssa(program, *form, placement))?;
    let has_undef = find_opcode(&program, &["undef"]).is_some();
    // A home-made type has no other placeholder than `undef`.
    let foreign: &[&str] = match forms.last() {
        Some(Form::Phi) if trial.is_sound => &["set", "get", "undef"],
        Some(Form::Phi) => &["set", "get"],
        _ => &["phi"],
    };
    lacks(&program, foreign)?;
    stays_sound(trial, &program, check_ssa)?;
    trial.judge_program(&program, true)?;
    let count = count_after_ssa(trial, program)?;
    // Versions that come straight from `to-ssa` never overlap, so they need no copies. Only an undefined one may.
    let is_free = forms == [Form::SetGet]
        && !has_undef
        && find_opcode(&trial.case.program, &["phi", "set", "get", "undef", "speculate", "guard", "commit"]).is_none();
    match count.zip(trial.expected.count()) {
        Some((after, before)) if is_free && after > before => {
            let detail = format!("into SSA and back, {before} executed instructions become {after}");
            Err(Fault::new(FaultKind::WrongCount, detail).into())
        }
        _ => Ok(()),
    }
}

fn leave_ssa(trial: &Trial, program: Program) -> Verdict {
    count_after_ssa(trial, program).map(drop)
}

/// Converts out of SSA, judges the result, and gives the instructions that it executes.
fn count_after_ssa(trial: &Trial, program: Program) -> Result<Option<u64>, Rejection> {
    let program = from_ssa(program)?;
    lacks(&program, &["phi", "set", "get", "undef"])?;
    count_transformed(trial, &program)
}

/// Verifies the IR after each pass, and judges the result. Neither depends on what a pass says that it did.
fn optimized(trial: &Trial, passes: &[&'static Pass], goal: Goal) -> Verdict {
    let mut is_broken = false;
    let result = run_pipeline(input(trial), passes, goal, |step| step.verify().inspect_err(|_| is_broken = true));
    let program = match result {
        Err(error) if is_broken => return ill_formed(error),
        result => result?,
    };
    let is_extension = |opcode: &&str| Op::named(opcode).is_some_and(|op| op.info().is_extension);
    let opcodes = instructions(&program).map(|it| it.op.as_str());
    if let Some(new) = opcodes.filter(is_extension).find(|it| find_opcode(&trial.case.program, &[it]).is_none()) {
        return ill_formed(format_args!("the extension opcode `{new}` was added\n{program}"));
    }
    lacks(&program, &["phi", "set", "get", "undef"])?;
    transformed(trial, &program)
}
