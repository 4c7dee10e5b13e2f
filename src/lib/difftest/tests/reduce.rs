//! What the reducer must not do on its way to a smaller program.

use std::sync::{Arc, mpsc};

use crate::difftest::reduce::Reducer;
use crate::difftest::{Case, Reduction, Trial, Trivia};
use crate::exec::Engine;
use crate::testing::{assert_program, parse};

/// Reduces for as long as the run succeeds and the trial is interesting.
pub(super) fn reduced(case: &Case, is_interesting: impl Fn(&Trial) -> bool) -> Case {
    let judge = |case: &Case, max_steps| {
        let trial = Trial::new(case.clone(), Some(Engine::Reference), max_steps).ok()?;
        (trial.expected.error().is_none() && is_interesting(&trial)).then_some(trial.case)
    };
    let limits = Reduction { max_steps: Trial::GENERATED_STEPS, duration: None, renames: true, stop: Arc::default() };
    let (sender, smaller) = mpsc::channel();
    Reducer::new(case.clone(), &limits, &judge, sender).run();
    smaller.into_iter().last().unwrap_or_else(|| case.clone())
}

fn case(text: &str) -> Case {
    Case { program: parse(text), args: Vec::new() }
}

fn has(trial: &Trial, word: &str) -> bool {
    trial.case.program.to_string().contains(word)
}

#[test]
fn no_region_becomes_null() {
    let case = reduced(&case("@main { n: int = const 30; p: ptr<int> = alloc n; free p; }"), |it| has(it, "alloc"));
    assert_program(&case.program, "@main { a: int = const 1; b: ptr<int> = alloc a; free b; }");
}

#[test]
fn no_literal_becomes_too_wide_for_brili() {
    let text = "@main { a: int = const 2147483648; b: int = mul a a; print b; }";
    assert_program(&reduced(&case(text), |it| it.expected.stdout == b"4611686018427387904\n").program, text);
}

#[test]
fn no_code_becomes_unreachable() {
    let original = case("@main { t: bool = const true; br t .a .b; .a: nop; ret; .b: print t t; }");
    let case = reduced(&original, |it| has(it, "nop") && has(it, "print") && has(it, "ret"));
    assert!(case != original && !Trivia::Unreachable.is_in(&case.program), "{case}");
}

#[test]
fn a_callee_becomes_main_with_the_arguments_that_it_had() {
    let original = case("@main { a: int = const 7; call @f a; } @f(x: int) { print x; }");
    let case = reduced(&original, |it| it.expected.stdout == b"7\n");
    assert_eq!(case.to_string(), "# ARGS: 7\n@main(a: int) {\n  print a;\n}\n");
}
