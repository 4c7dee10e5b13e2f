//! What must hold on any control-flow graph, checked on random ones.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::{check, check_ssa};
use crate::difftest::Random;
use crate::exec::{ErrorKind, Options};
use crate::ir::{Module, split_version};
use crate::passes::{Form, Placement, dce, from_ssa, to_ssa};
use crate::syntax::{Code, Instruction, Name, Program};
use crate::testing::{Blocks, Graph, run};

const VARS: [&str; 4] = ["w", "x", "y", "z"];

const ROUTES: [(Form, Placement); 4] = [
    (Form::Phi, Placement::Pruned),
    (Form::Phi, Placement::Minimal),
    (Form::SetGet, Placement::Pruned),
    (Form::SetGet, Placement::Minimal),
];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    AllDefined,
    PartlyDefined,
    /// Phis with inputs that may be undefined or missing, and `set` and `get` anywhere.
    PartlyInSsa,
}

/// Each branch follows a random-number generator in the program, so that different arguments take different paths.
fn random_program(random: &mut Random, graph: &Graph, kind: Kind) -> Program {
    graph.program(|block| {
        let mut text = String::new();
        if block == 0 {
            text += "factor: int = const 6364136223846793005; zero: int = const 0;";
            if kind == Kind::AllDefined {
                text += "c: bool = const true; spare: int = const 0;";
            }
            for (var, value) in VARS.into_iter().zip(2..) {
                if kind == Kind::AllDefined || random.chance(70) {
                    text += &format!("{var}: int = const {value};");
                }
                if kind == Kind::PartlyInSsa && random.chance(80) {
                    text += &format!("set {var} seed;");
                }
            }
        } else if kind == Kind::PartlyInSsa {
            text += &random_phis(random, &graph.predecessors(block));
        }
        text.extend((0..random.below(5)).map(|_| random_instruction(random, kind)));
        if graph.successors[block].len() == 2 {
            text += "seed: int = mul seed factor; c: bool = lt seed zero;";
        }
        text
    })
}

fn random_phis(random: &mut Random, predecessors: &Blocks) -> String {
    let mut text = String::new();
    for dest in VARS {
        if random.chance(25) {
            let input = |from| random.chance(90).then(|| format!(" {} .b{from}", random.pick(&VARS)));
            text += &format!("{dest}: int = phi{};", predecessors.iter().filter_map(input).collect::<String>());
        }
    }
    text
}

fn random_instruction(random: &mut Random, kind: Kind) -> String {
    let [dest, a, b] = [(); 3].map(|()| random.pick(&VARS));
    match random.below(if kind == Kind::PartlyInSsa { 11 } else { 8 }) {
        0 => format!("{dest}: int = id seed;"),
        1 => format!("{dest}: int = sub {a} {b};"),
        2 => format!("{dest}: int = add {dest} seed;"),
        3 | 4 => format!("{dest}: int = id {a};"),
        5 => format!("spare: int = id {a}; {a}: int = id {b}; {b}: int = id spare;"),
        6 | 7 => format!("print {a};"),
        8 | 9 => format!("set {dest} {a};"),
        _ => format!("{dest}: int = get;"),
    }
}

/// A program, with what it prints on those of a few arguments for which it ends and reads nothing undefined.
struct Sample {
    graph: Graph,
    program: Program,
    is_sound: bool,
    runs: Vec<(&'static str, String)>,
}

fn samples(seed: u64, count: usize, kind: Kind) -> Vec<Sample> {
    let sample = |stream| {
        let mut random = Random::new(seed, stream);
        let graph = Graph::random(&mut random, 9);
        let program = random_program(&mut random, &graph, kind);
        let good_run = |arg| match run(&program, &[arg], Options { max_steps: Some(300), ..Options::default() }) {
            (output, Ok(_)) => Some((arg, output)),
            (_, Err(ErrorKind::Undefined | ErrorKind::Limit)) => None,
            (_, Err(other)) => panic!("{other:?} in\n{program}"),
        };
        let runs: Vec<_> = ["1", "-7", "12345"].into_iter().filter_map(good_run).collect();
        let is_telling = runs.iter().any(|(_, output)| output.lines().count() >= 2);
        is_telling.then(|| Sample { is_sound: check(&program).faults.is_empty(), graph, program, runs })
    };
    let samples: Vec<Sample> = (0..).filter_map(sample).take(count).collect();
    assert!(samples.iter().any(|sample| sample.graph.is_irreducible()));
    assert!(kind == Kind::AllDefined || samples.iter().any(|sample| !check(&sample.program).warnings.is_empty()));
    samples
}

fn untidy_samples(seed: u64, count: usize) -> impl Iterator<Item = Sample> {
    [Kind::PartlyDefined, Kind::PartlyInSsa].into_iter().flat_map(move |kind| samples(seed, count, kind))
}

fn instructions(program: &Program) -> impl Iterator<Item = &Instruction> {
    program.functions[0].instructions()
}

impl Sample {
    #[track_caller]
    fn assert_same_output(&self, changed: &Program, strict: bool) {
        for (arg, expected) in &self.runs {
            let (output, result) =
                run(changed, &[arg], Options { strict, max_steps: Some(9999), ..Options::default() });
            assert!(result.is_ok() && output == *expected, "{result:?} on {arg}:\n{}became\n{changed}", self.program);
        }
    }

    #[track_caller]
    fn assert_ssa(&self, ssa: &Program, form: Form) {
        self.assert_same_output(ssa, true);
        let foreign: &[&str] = if form == Form::Phi { &["set", "get", "undef"] } else { &["phi"] };
        assert!(instructions(ssa).all(|it| !foreign.contains(&it.op.as_str())), "{ssa}");
        assert_eq!(check_ssa(ssa).faults, [], "{ssa}");
    }

    #[track_caller]
    fn assert_leaves(&self, ssa: Program) -> Program {
        let plain = from_ssa(ssa).unwrap();
        self.assert_same_output(&plain, false);
        assert!(instructions(&plain).all(|it| !["phi", "set", "get", "undef"].contains(&it.op.as_str())), "{plain}");
        assert!(!self.is_sound || check(&plain).faults.is_empty(), "{}became\n{plain}", self.program);
        plain
    }

    fn in_ssa(&self, (form, placement): (Form, Placement)) -> Program {
        to_ssa(self.program.clone(), form, placement).unwrap()
    }
}

#[test]
fn every_route_into_ssa_and_back_keeps_the_output() {
    for sample in untidy_samples(1, 80) {
        sample.assert_leaves(sample.program.clone());
        for route in ROUTES {
            let ssa = sample.in_ssa(route);
            sample.assert_ssa(&ssa, route.0);
            sample.assert_leaves(ssa);
        }
    }
}

#[test]
fn either_form_converts_to_either() {
    for (sample, first) in untidy_samples(2, 60).zip(ROUTES.into_iter().cycle()) {
        for (form, placement) in ROUTES {
            sample.assert_ssa(&to_ssa(sample.in_ssa(first), form, placement).unwrap(), form);
        }
    }
}

/// Makes versions overlap, which is where the swap and lost-copy problems come from.
fn propagate_copies(mut ssa: Program) -> Program {
    let copies = instructions(&ssa).filter(|it| it.op == "id");
    let sources: BTreeMap<Name, Name> = copies.map(|it| (it.dest.clone().unwrap(), it.args[0].clone())).collect();
    ssa.functions[0].instrs.retain(|code| !matches!(code, Code::Instruction(it) if it.op == "id"));
    for instruction in ssa.functions[0].instructions_mut() {
        for arg in &mut instruction.args {
            while let Some(source) = sources.get(arg) {
                *arg = source.clone();
            }
        }
    }
    ssa
}

#[test]
fn leaving_is_right_after_copy_propagation() {
    let (mut with_copies, mut with_split_edges) = (0, 0);
    for (sample, route) in untidy_samples(3, 200).zip(ROUTES.into_iter().cycle()) {
        let ssa = propagate_copies(sample.in_ssa(route));
        sample.assert_ssa(&ssa, route.0);
        let plain = sample.assert_leaves(ssa);
        with_copies += usize::from(instructions(&plain).any(|it| it.op == "id"));
        with_split_edges += usize::from(plain.to_string().contains(".block:"));
    }
    assert!(with_copies >= 50 && with_split_edges >= 20, "{with_copies} and {with_split_edges} prove little");
}

#[test]
fn dead_code_can_go_before_during_and_after() {
    for (sample, (form, placement)) in untidy_samples(4, 80).zip(ROUTES.into_iter().cycle()) {
        let before = dce(sample.program.clone()).unwrap();
        sample.assert_same_output(&before, false);
        assert_eq!(dce(before.clone()).unwrap(), before, "once was not enough for\n{}", sample.program);
        let during = dce(to_ssa(before, form, placement).unwrap()).unwrap();
        sample.assert_ssa(&during, form);
        sample.assert_same_output(&dce(sample.assert_leaves(during)).unwrap(), false);
    }
}

#[test]
fn the_round_trip_gives_back_the_very_program_when_all_is_defined() {
    for sample in samples(5, 100, Kind::AllDefined) {
        let mut reachable = Module::from_program(&sample.program).unwrap();
        reachable.functions.values_mut().for_each(|function| function.remove_unreachable_blocks());
        let expected = reachable.into_program();
        for route in ROUTES {
            let back = from_ssa(sample.in_ssa(route)).unwrap();
            assert!(back == expected, "{route:?} made\n{back}of\n{expected}");
        }
    }
}

/// For each variable, as it was named before SSA, the blocks where an instruction that `counts` assigns it.
fn assigning_blocks(program: &Program, counts: impl Fn(&Instruction) -> bool) -> BTreeMap<&str, Blocks> {
    let mut blocks = BTreeMap::<&str, Blocks>::new();
    let mut block = 0;
    for code in &program.functions[0].instrs {
        match code {
            Code::Label(label) => block = label.name[1..].parse().unwrap(),
            Code::Instruction(it @ Instruction { dest: Some(dest), .. }) if counts(it) => {
                let is_new = blocks.entry(split_version(dest).unwrap_or(dest)).or_default().insert(block);
                assert!(is_new || it.op != "phi", "{dest} has two phis in one block of\n{program}");
            }
            Code::Instruction(_) => {}
        }
    }
    blocks
}

#[test]
fn minimal_placement_is_the_iterated_frontier() {
    for sample in samples(6, 100, Kind::PartlyDefined) {
        let mut expected = assigning_blocks(&sample.program, |_| true);
        expected.values_mut().for_each(|blocks| *blocks = sample.graph.iterated_frontier(blocks));
        expected.retain(|_, joins| !joins.is_empty());
        for (form, opcode) in [(Form::Phi, "phi"), (Form::SetGet, "get")] {
            let ssa = sample.in_ssa((form, Placement::Minimal));
            assert_eq!(assigning_blocks(&ssa, |it| it.op == opcode), expected, "{ssa}");
        }
    }
}

#[test]
fn pruned_placement_leaves_no_dead_phi_and_no_unused_placeholder() {
    for sample in samples(7, 150, Kind::PartlyDefined) {
        let ssa = sample.in_ssa((Form::Phi, Placement::Pruned));
        let (phis, others): (Vec<_>, Vec<_>) = instructions(&ssa).partition(|it| it.op == "phi");
        let mut needed = BTreeSet::new();
        let mut pending: Vec<&Name> = others.iter().flat_map(|it| &it.args).collect();
        while let Some(var) = pending.pop() {
            if needed.insert(var) {
                pending.extend(phis.iter().filter(|phi| phi.dest.as_ref() == Some(var)).flat_map(|phi| &phi.args));
            }
        }
        let placeholders = others.iter().filter_map(|it| it.dest.as_ref()).filter(|it| it.starts_with("__undefined"));
        let mut added = phis.iter().filter_map(|phi| phi.dest.as_ref()).chain(placeholders);
        assert!(added.all(|var| needed.contains(var)), "{ssa}");
    }
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    for (sample, route) in untidy_samples(8, 40).zip(ROUTES.into_iter().cycle()) {
        let stages = || {
            let ssa = sample.in_ssa(route);
            [ssa.to_json(), from_ssa(dce(propagate_copies(ssa)).unwrap()).unwrap().to_json()]
        };
        assert_eq!(stages(), stages());
    }
}
