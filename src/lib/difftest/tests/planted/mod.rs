//! The passes of a compilers course, each with the bugs that people really write in it. They measure the generator
//! and the reducer: every bug must be found within a few programs, and shrink to a few instructions.
//!
//! The passes are written as a student would write them, on names and lists, and use nothing of our own optimiser.

mod dce;
mod folding;
mod graph;
mod licm;
mod lvn;
mod ssa;

use std::cell::Cell;

use self::graph::Graph;
use crate::analysis::check;
use crate::difftest::generator::{ROUND, deal};
use crate::difftest::{Case, Features, Trial, generate};
use crate::syntax::Program;

/// Each bug must be found among this many programs of any seed,
const MOST_PROGRAMS: u64 = 60;
/// and shrink to this many instructions.
const MOST_INSTRUCTIONS: usize = 12;

/// A pass takes the name of the bug to have, or `""` to be right.
type Pass = fn(&mut Graph, &str);

const PASSES: &[(Pass, &[&str])] = &[
    (lvn::run, lvn::BUGS),
    (dce::run, dce::BUGS),
    (folding::run, folding::BUGS),
    (ssa::run, ssa::BUGS),
    (licm::run, licm::BUGS),
];

fn bugs() -> impl Iterator<Item = (Pass, &'static str)> {
    PASSES.iter().flat_map(|&(pass, bugs)| bugs.iter().map(move |&bug| (pass, bug)))
}

fn apply(pass: Pass, bug: &str, program: &Program) -> Program {
    let mut program = program.clone();
    for function in &mut program.functions {
        let mut graph = Graph::of(function);
        pass(&mut graph, bug);
        function.instrs = graph.into_code();
    }
    program
}

fn goes_wrong(pass: Pass, bug: &str, trial: &Trial) -> bool {
    trial.judge_program(&apply(pass, bug, &trial.case.program), false).is_err()
}

/// What `bril-fuzz --pass` tries.
fn trials(seed: u64, count: u64) -> Vec<Trial> {
    let case = |index| generate(seed, index, Features::of(&Features::COURSEWORK));
    (0..count).map(|index| trial(case(index)).unwrap()).collect()
}

fn trial(case: Case) -> Option<Trial> {
    Trial::new(case, Some(crate::exec::Engine::Reference), Trial::GENERATED_STEPS)
        .ok()
        .filter(|it| it.expected.error().is_none())
}

/// The reduced case, and how many times the pass ran.
fn reduced(pass: Pass, bug: &str, case: &Case) -> (Case, usize) {
    let runs = Cell::new(0);
    let case = super::reduce::reduced(case, |trial| {
        runs.set(runs.get() + 1);
        goes_wrong(pass, bug, trial)
    });
    (case, runs.get())
}

/// One round of programs with nothing but their drills.
fn drills() -> Vec<Trial> {
    let hand = |index| {
        let mut program = Program::from_text("@main {}").unwrap();
        deal(&mut program, 0, index, Features::of(&Features::COURSEWORK));
        assert_eq!(check(&program).faults, [], "{program}");
        trial(Case { program, args: Vec::new() }).expect("every drill succeeds")
    };
    (0..ROUND as u64).map(hand).collect()
}

#[test]
fn with_no_bug_the_passes_are_right() {
    for trial in drills().into_iter().chain(trials(0, 5)) {
        assert!(!PASSES.iter().any(|(pass, _)| goes_wrong(*pass, "", &trial)), "{trial}");
    }
}

#[test]
fn the_drills_alone_find_every_bug() {
    let drills = drills();
    let is_missed = |&(pass, bug): &(Pass, &str)| !drills.iter().any(|trial| goes_wrong(pass, bug, trial));
    assert_eq!(Vec::from_iter(bugs().filter(is_missed).map(|(_, bug)| bug)), [""; 0]);
}

/// Prints, for each bug and seed, the programs needed, the instructions left and the runs of the pass in reducing.
#[test]
#[ignore = "needs a release build, or some minutes"]
fn on_every_seed_every_bug_is_found_soon_and_shrinks() {
    let seeds: Vec<Vec<Trial>> = (0..8).map(|seed| trials(seed, MOST_PROGRAMS)).collect();
    let mut shortfalls = Vec::new();
    for (pass, bug) in bugs() {
        print!("{bug:36}");
        for trials in &seeds {
            let Some(index) = trials.iter().position(|trial| goes_wrong(pass, bug, trial)) else {
                shortfalls.push(format!("{bug} was not found"));
                continue;
            };
            let (case, runs) = reduced(pass, bug, &trials[index].case);
            let size = case.program.instruction_count();
            print!(" | {:2} {size:2} {runs:4}", index + 1);
            shortfalls.extend((size > MOST_INSTRUCTIONS).then(|| format!("{bug} shrank only to\n{case}")));
        }
        println!();
    }
    assert!(shortfalls.is_empty(), "{}", shortfalls.join("\n"));
}
