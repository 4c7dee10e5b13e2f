//! Short campaigns on our own tiers, and on tiers that are broken on purpose to show that each check can fail.

use std::time::Duration;

use crate::difftest::oracle::judge_engine;
use crate::difftest::run::{Ending, Run};
use crate::difftest::tiers::tier;
use crate::difftest::{
    Campaign, Case, FaultKind, Feature, Features, Finding, Reduction, Rejection, Summary, TIERS, Target, Tier, Trial,
    reduce_failure,
};
use crate::syntax::{Error, Program};

fn campaign(tiers: impl IntoIterator<Item = &'static Tier>, count: u64) -> Campaign {
    Campaign {
        targets: tiers.into_iter().map(Target::Tier).collect(),
        samples: false,
        saved: Vec::new(),
        features: Features::of(&[Feature::All]),
        seed: 0,
        programs: 0..count,
        duration: None,
        jobs: 2,
        timeout: Duration::MAX,
        stop: Default::default(),
    }
}

fn run(campaign: Campaign) -> Summary {
    campaign.run(|_| {}).unwrap()
}

fn reduced(finding: Finding) -> Finding {
    let limits =
        Reduction { max_steps: Trial::GENERATED_STEPS, duration: None, renames: true, stop: Default::default() };
    reduce_failure(finding, &limits, |_| {})
}

fn assert_clean(campaign: Campaign) {
    let count = campaign.programs.end;
    let summary = run(campaign);
    if let Some(finding) = summary.finding {
        panic!("{finding}");
    }
    assert!(summary.judged.iter().all(|(_, judged)| *judged > count / 2), "{summary}");
}

#[test]
fn every_tier_agrees_with_the_reference_engine() {
    assert_clean(campaign(TIERS, 30));
}

#[test]
fn ssa_and_dce_agree_on_many_programs() {
    let names = ["ssa-phi", "ssa-set-get", "from-ssa", "dce"];
    assert_clean(Campaign { seed: 1, ..campaign(TIERS.iter().filter(|tier| names.contains(&tier.name)), 250) });
}

#[test]
fn ssa_and_dce_agree_under_speculation() {
    let tiers = TIERS.iter().filter(|tier| ["ssa-phi", "dce"].contains(&tier.name));
    assert_clean(Campaign { features: Features::of(&[Feature::Speculate]), ..campaign(tiers, 250) });
}

fn first_failure(judge: fn(&Trial) -> Result<(), Rejection>) -> Finding {
    let tier = Box::leak(Box::new(tier("broken", judge)));
    reduced(run(campaign([&*tier], 200)).finding.expect("the tier is broken"))
}

fn uses(trial: &Trial, opcode: &str) -> bool {
    trial.case.program.functions.iter().flat_map(|function| function.instructions()).any(|it| it.op == opcode)
}

fn swap_subtractions(trial: &Trial) -> Result<(), Rejection> {
    let mut program = trial.case.program.clone();
    let instructions = program.functions.iter_mut().flat_map(|function| function.instructions_mut());
    instructions.filter(|it| it.op == "fsub").for_each(|it| it.args.reverse());
    Ok(trial.judge_program(&program, false).map(drop)?)
}

#[test]
fn a_miscompile_is_found_and_reduced() {
    let finding = first_failure(swap_subtractions);
    assert_eq!(finding.fault.kind, FaultKind::WrongOutput);
    assert!(finding.case.program.instruction_count() <= 5, "{finding}");
    let text = finding.to_string();
    assert_eq!(Case::from_source(Program::from_text(&text).unwrap(), &text), finding.case);
}

#[test]
fn the_failure_reported_does_not_depend_on_the_jobs() {
    static SWAPPER: Tier = tier("swapper", swap_subtractions);
    let found = [1, 7].map(|jobs| run(Campaign { jobs, ..campaign([&SWAPPER], 200) }).finding.unwrap().to_string());
    assert_eq!(found[0], found[1]);
}

#[test]
fn a_panic_is_a_failure_like_any_other() {
    let finding = first_failure(|trial| if uses(trial, "mul") { panic!("no `mul`, please") } else { Ok(()) });
    assert_eq!(finding.fault.kind, FaultKind::Panic);
    assert!(finding.fault.detail.contains("campaign.rs") && finding.fault.detail.ends_with("no `mul`, please"));
    assert!(finding.case.program.instruction_count() <= 3, "{finding}");
}

#[test]
fn refusing_a_sound_program_is_a_failure() {
    let finding = first_failure(|trial| if uses(trial, "alloc") { Err(Error::new("no").into()) } else { Ok(()) });
    assert_eq!(finding.fault.kind, FaultKind::Refusal);
}

#[test]
fn an_engine_must_match_the_count_and_the_words_of_an_error() {
    fn with_ending(trial: &Trial, change: fn(&mut Ending)) -> Result<(), Rejection> {
        let mut actual: Run = trial.expected.clone();
        change(&mut actual.ending);
        Ok(judge_engine(trial, actual)?)
    }
    let miscount = |trial: &Trial| {
        with_ending(trial, |ending| {
            if let Ending::Exited { count: Some(count), .. } = ending {
                *count += 1;
            }
        })
    };
    let reword = |trial: &Trial| {
        with_ending(trial, |ending| {
            if let Ending::Failed { message, .. } = ending {
                message.push('.');
            }
        })
    };
    assert_eq!(first_failure(miscount).fault.kind, FaultKind::WrongCount);
    assert_eq!(first_failure(reword).fault.kind, FaultKind::WrongError);
}

#[test]
fn a_tier_that_hangs_is_reported() {
    static STUCK: Tier = tier("stuck", |_| {
        loop {
            std::thread::park();
        }
    });
    let summary = run(Campaign { timeout: Duration::from_millis(50), ..campaign([&STUCK], 5) });
    assert_eq!(reduced(summary.finding.unwrap()).fault.kind, FaultKind::Timeout);
}

#[test]
fn the_summary_points_out_a_tier_that_judged_nothing() {
    static IDLE: Tier = tier("idle", |_| Err(Rejection::Skipped));
    let summary = run(campaign([&IDLE, &TIERS[0]], 3)).to_string();
    assert!(summary.contains("0  idle  (judged nothing)\n") && summary.contains("3  text\n"), "{summary}");
}

#[test]
fn a_sampled_tier_takes_its_share_unless_it_is_asked_for() {
    let json = || TIERS.iter().filter(|tier| tier.name == "json");
    let judged = [true, false].map(|samples| run(Campaign { samples, ..campaign(json(), 8) }).judged[0].1);
    assert_eq!(judged, [2, 8]);
}
