//! The tier for programs that work although much is wrong with them, as `generator::damage` makes them.
//!
//! Nothing may panic, the engines must agree, and a filter must either keep the run or refuse the program.

use super::{TIERS, Verdict, engines};
use crate::analysis::check_ssa;
use crate::difftest::generator::damage;
use crate::difftest::observe::Observations;
use crate::difftest::{Case, Fault, FaultKind, Random, Rejection, Trial};
use crate::exec::{Engine, Options};
use crate::report::{self, Picture};
use crate::syntax::Program;

/// The tiers that a damaged program goes through.
const TIERS_TAKEN: &[&str] = &[
    "text",
    "tiered",
    "memory-limit",
    "block-counts",
    "ssa-phi",
    "ssa-set-get",
    "from-ssa",
    "dce",
    "opt",
    "facts",
    "llvm-run",
];

pub(super) fn variant(trial: &Trial) -> Option<Trial> {
    // Any numbers will do that depend on the program alone.
    let random = &mut Random::new(trial.case.program.instruction_count() as u64, trial.expected.stdout.len() as u64);
    Trial::new(damage(trial, random), Some(Engine::Reference), Trial::GENERATED_STEPS).ok()
}

pub(super) fn judge(trial: &Trial) -> Verdict {
    analyse(&trial.case.program);
    for name in TIERS_TAKEN {
        let tier = TIERS.iter().find(|tier| tier.name == *name).expect("it names a tier");
        if let Err(Rejection::Fault(mut fault)) = (tier.judge)(trial)
            && fault.kind != FaultKind::Refusal
        {
            fault.detail = format!("in the tier `{name}`: {}", fault.detail);
            return Err(fault.into());
        }
    }
    engines_agree_when_derailed(trial)
}

/// These may say what they like of such a program, as long as they say something.
fn analyse(program: &Program) {
    check_ssa(program);
    let _ = (report::cfg(program), report::dominators(program), report::frontiers(program), report::loops(program));
    let _ = (report::liveness(program), report::reaching_definitions(program));
    let _ = report::draw(program, Picture::ControlFlow, None);
}

/// Turns every branch round, so that the nonsense runs. However that ends, it must end so on every engine.
fn engines_agree_when_derailed(trial: &Trial) -> Verdict {
    let mut derailed: Case = trial.case.clone();
    let instructions = derailed.program.functions.iter_mut().flat_map(|function| function.instructions_mut());
    instructions.filter(|it| it.op == "br").for_each(|branch| branch.labels.reverse());
    let max_steps = 2000;
    if Observations::of(&derailed, max_steps).took_bits_of_nan {
        return Ok(());
    }
    let limits = Options { max_steps: Some(max_steps), max_memory: 1 << 20, ..Options::default() };
    engines::agree_under(&derailed, limits).map_err(|mut fault: Fault| {
        fault.detail = format!("with the labels of every `br` swapped, {}", fault.detail);
        fault.into()
    })
}
