//! What the generator promises of its programs.

use std::collections::BTreeSet;

use crate::analysis::{Cfg, Dominators, check};
use crate::difftest::observe::Observations;
use crate::difftest::{Case, Feature, Features, Trial, Trivia, generate};
use crate::exec::Engine;
use crate::ir::{Module, Op};
use crate::passes::{Pass, Step, run_passes};
use crate::syntax::{Code, Instruction, Literal};

fn programs(features: &[Feature], count: u64) -> impl Iterator<Item = Case> {
    let features = Features::of(features);
    (0..count).map(move |index| generate(1, index, features))
}

fn instructions(case: &Case) -> impl Iterator<Item = &Instruction> {
    case.program.functions.iter().flat_map(|function| function.instructions())
}

fn opcodes(features: &[Feature]) -> BTreeSet<String> {
    programs(features, 150)
        .flat_map(|case| instructions(&case).map(|it| it.op.to_string()).collect::<Vec<_>>())
        .collect()
}

fn words(text: &str) -> BTreeSet<String> {
    text.split_whitespace().map(String::from).collect()
}

#[test]
fn without_traps_every_program_is_sound_and_succeeds() {
    use Feature::*;
    let features = [Mem, Float, Char, Bitcast, Bits, Math, Io, Null, Phi, SetGet, Speculate, Wide, OddNames];
    for case in programs(&features, 100) {
        assert_eq!(check(&case.program).faults, [], "{case}");
        assert!(!Observations::of(&case, Trial::GENERATED_STEPS).took_bits_of_nan, "{case}");
        let trial = Trial::new(case, None, Trial::GENERATED_STEPS).unwrap();
        assert_eq!(trial.expected.error(), None, "{trial}");
    }
}

#[test]
fn with_traps_runs_fail_in_many_ways() {
    let mut unseen =
        vec!["division by zero", "out of bounds", "has been freed", "double free", "uninitialized", "leak", "negative"];
    for case in programs(&[Feature::All], 3000) {
        let trial = Trial::new(case, Some(Engine::Reference), Trial::GENERATED_STEPS).unwrap();
        unseen.retain(|cause| !trial.expected.error().is_some_and(|(_, error)| error.contains(cause)));
        if unseen.is_empty() {
            return;
        }
    }
    panic!("no run failed with {unseen:?}");
}

/// A pass that never finds anything to do is not being tested.
#[test]
fn every_optimisation_finds_work() {
    let mut idle: BTreeSet<&str> = Pass::all().iter().map(Pass::name).collect();
    // Unlike the pipeline, the table's own order does not start by inlining the calls that some passes work on.
    let passes: Vec<_> = Pass::all().iter().chain(Pass::default_pipeline()).collect();
    for case in programs(&[Feature::Mem], 200) {
        let note_work = |step: &Step| idle.retain(|name| *name != step.pass().name() || step.changes() == 0);
        run_passes(case.program, &passes, note_work).unwrap();
        if idle.is_empty() {
            return;
        }
    }
    panic!("no program gave work to {idle:?}");
}

#[test]
fn features_decide_the_opcodes() {
    let core = words("const id nop print add sub mul div eq lt le gt ge not and or jmp br call ret");
    assert_eq!(opcodes(&[Feature::Core]), core);
    let coursework = &core | &words("alloc free store load ptradd fadd fsub fmul fdiv feq flt fle fgt fge");
    assert_eq!(opcodes(&Features::COURSEWORK), coursework);
    let all = opcodes(&[Feature::All]);
    let standard =
        words("ceq clt cle cgt cge char2int int2char float2bits bits2float phi set get undef speculate guard commit");
    let (extensions, others): (BTreeSet<_>, _) =
        all.into_iter().partition(|op| Op::named(op).unwrap().info().is_extension);
    assert_eq!((extensions.len(), others), (18, &coursework | &standard));
}

#[test]
fn coursework_has_only_integers_that_brili_reads_exactly() {
    for case in programs(&Features::COURSEWORK, 60) {
        let literals = instructions(&case)
            .filter_map(|it| if let Some(Literal::Int(number)) = it.value { Some(number) } else { None });
        let mut numbers = literals.chain(case.args.iter().filter_map(|arg| arg.parse().ok()));
        assert!(
            numbers.all(|number: i64| number as f64 as i64 == number && number.unsigned_abs() <= 1 << 53),
            "{case}"
        );
    }
}

#[test]
fn control_flow_takes_the_awkward_shapes() {
    let mut seen = BTreeSet::new();
    for case in programs(&[Feature::Core], 60) {
        seen.extend((!check(&case.program).warnings.is_empty()).then_some("partly defined"));
        for function in &case.program.functions {
            seen.extend(matches!(function.instrs.first(), Some(Code::Label(_))).then_some("entry label"));
            seen.extend(function.instructions().any(|it| it.funcs.contains(&function.name)).then_some("recursion"));
        }
        for mut function in Module::from_program(&case.program).unwrap().functions.into_iter().map(|(_, it)| it) {
            let blocks = function.blocks.len();
            function.remove_unreachable_blocks();
            seen.extend((function.blocks.len() < blocks).then_some("unreachable"));
            // Without its back edges a reducible graph has no cycle, so every block can be peeled off in order.
            let dominators = Dominators::of(&Cfg::of(&function));
            let mut edges: Vec<_> =
                function.blocks.iter().flat_map(|(from, it)| it.targets.iter().map(move |to| (from, *to))).collect();
            edges.retain(|&(from, to)| !dominators.dominates(to, from));
            for _ in 0..blocks {
                let targets: BTreeSet<_> = edges.iter().map(|(_, to)| *to).collect();
                edges.retain(|(from, _)| targets.contains(from));
            }
            seen.extend((!edges.is_empty()).then_some("irreducible"));
        }
    }
    assert_eq!(Vec::from_iter(seen), ["entry label", "irreducible", "partly defined", "recursion", "unreachable"]);
}

#[test]
fn each_trivium_can_be_left_out() {
    let features = Features::of(&Features::COURSEWORK);
    for trivia in Trivia::EACH {
        let has_it = |features, index| trivia.is_in(&generate(1, index, features).program);
        let index = (0..1000).find(|&index| has_it(features, index)).expect("some program has it");
        assert!([trivia, Trivia::All].iter().all(|it| !has_it(features.without(&[*it]), index)), "{trivia:?}");
    }
}

#[test]
fn programs_for_a_collector_allocate_and_never_free() {
    let opcodes = opcodes(&[Feature::NoFree]);
    assert!(opcodes.contains("alloc") && !opcodes.contains("free"));
}

/// A seed in a bug report must mean the same program elsewhere. Only a change to the generator may change this.
#[test]
fn a_seed_gives_the_same_programs_on_every_machine() {
    let text: String = programs(&[Feature::All], 20).map(|case| case.to_string()).collect();
    let checksum = text.bytes().fold(0_u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
    assert_eq!((text.len(), checksum), (65_069, 2_211_468_088));
}
