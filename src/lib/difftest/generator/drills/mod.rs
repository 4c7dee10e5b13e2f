//! Deals each program a few *drills*: tiny functions that each put one question to a pass.
//!
//! Random code meets every classic bug in the end, but some only once in hundreds of programs, and a user's pass may
//! take a tenth of a second on each. Drills are dealt like cards, without replacement, so any [`ROUND`] programs in a
//! row hold them all.

mod deck;

use std::sync::LazyLock;

use self::deck::{DRILLS, HELPERS, LOCALS, LOOPS, PARAMETERS};
use super::{Feature, Features};
use crate::difftest::Random;
use crate::syntax::{Code, Function, Instruction, Program, Type};

/// How many programs it takes to deal the whole deck.
pub(in crate::difftest) const ROUND: usize = 40;

/// A drill with its choices made.
struct Card {
    function: Function,
    helpers: Vec<Function>,
    /// The code that calls it, once with each list of arguments.
    calls: Vec<Code>,
    needs: Vec<Feature>,
}

static DECK: LazyLock<Vec<Card>> = LazyLock::new(|| {
    let bodies = DRILLS.iter().flat_map(|drill| choices(drill)).flat_map(|body| with_loops(&body));
    bodies.enumerate().map(|(number, (body, may_skip_loop))| Card::new(number, body, may_skip_loop)).collect()
});

/// Adds the drills of program number `index`, and has `@main` call them first.
pub(in crate::difftest) fn deal(program: &mut Program, seed: u64, index: u64, features: Features) {
    let mut deck: Vec<&Card> = DECK.iter().filter(|card| card.needs.iter().all(|it| features.has(*it))).collect();
    Random::new(seed, u64::MAX).shuffle(&mut deck);
    // Our own tiers are fast enough to take many programs instead, and they are what gets every feature.
    let hand = if features == Features::of(&[Feature::All]) { 1 } else { deck.len().div_ceil(ROUND) };
    let first = (index % deck.len() as u64) as usize * hand;
    for card in (first..first + hand).map(|place| deck[place % deck.len()]) {
        for function in card.helpers.iter().chain([&card.function]) {
            if program.functions.iter().all(|other| other.name != function.name) {
                program.functions.push(function.clone());
            }
        }
        let main = program.functions.iter_mut().find(|function| function.name == "main").expect("there is one");
        // A label at the very top stays there, since a loop back to it is a test of its own.
        let top = usize::from(matches!(main.instrs.first(), Some(Code::Label(_))));
        main.instrs.splice(top..top, card.calls.iter().cloned());
    }
}

/// Every way to make the choices `{a|b}`.
fn choices(drill: &str) -> Vec<String> {
    let (mut made, mut pending) = (Vec::new(), vec![drill.to_string()]);
    while let Some(text) = pending.pop() {
        match text.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?))) {
            Some((before, (options, after))) => {
                pending
                    .extend(options.split('|').map(|option| format!("{before}{option}{}", after.replace('$', option))));
            }
            None => made.push(text),
        }
    }
    made
}

/// The drill with each shape of loop, and whether that shape can make no trip.
fn with_loops(body: &str) -> Vec<(String, bool)> {
    let shapes = LOOPS.iter().zip([true, false]).take(if body.contains('[') { 2 } else { 1 });
    shapes.map(|((head, tail), may_skip)| (body.replace('[', head).replace(']', tail), may_skip)).collect()
}

fn mentions(text: &str, word: &str) -> bool {
    text.split(|letter: char| !letter.is_alphanumeric()).any(|it| it == word)
}

fn parse(text: &str) -> Function {
    let mut function = Program::from_text(text).expect("the drills are well formed").functions.remove(0);
    let unannotated = |it: &&mut Instruction| it.dest.is_some() && it.ty.is_none();
    function.instructions_mut().filter(unannotated).for_each(|instruction| instruction.ty = Some(Type::Int));
    function
}

impl Card {
    fn new(number: usize, mut body: String, may_skip_loop: bool) -> Self {
        for (name, before, after) in LOCALS {
            if mentions(&body, name) {
                body = format!("{before} {body} {after}");
            }
        }
        let (mut parameters, mut names, mut settings) = (Vec::new(), String::new(), vec![String::new()]);
        for &(name, ty, values) in PARAMETERS.iter().filter(|(name, ..)| mentions(&body, name)) {
            parameters.push(format!("{name}: {ty}"));
            names += &format!(" arg_{name}");
            let values = values.iter().chain((name == "n" && may_skip_loop).then_some(&"0"));
            let extended =
                |value| settings.iter().map(move |others| format!("{others} arg_{name}: {ty} = const {value};"));
            settings = values.flat_map(extended).collect();
        }
        let calls: String = settings.iter().map(|setting| format!("{setting} call @drill{number}{names};")).collect();
        let needs = [(Feature::Mem, "alloc"), (Feature::Float, "float")];
        Self {
            function: parse(&format!("@drill{number}({}) {{ {body} }}", parameters.join(", "))),
            helpers: HELPERS.iter().filter(|(name, _)| mentions(&body, name)).map(|(_, text)| parse(text)).collect(),
            calls: parse(&format!("@main {{ {calls} }}")).instrs,
            needs: needs.into_iter().filter(|(_, word)| mentions(&body, word)).map(|(feature, _)| feature).collect(),
        }
    }
}
