//! Pairs of programs with the verdict that each must get, and the prover's independence.

mod normal_form;

use std::fmt::Write;

use super::{Options, Verdict, prove};
use crate::passes::{Form, Pass, Placement, from_ssa, run_passes, to_ssa};
use crate::testing::{mentions, parse, sources};

/// Each pair is `== VERDICT: title`, then one text in which `[[ before || after ]]` marks what differs.
fn check_pairs(table: &str) {
    let mut wrong = String::new();
    for pair in table.split("\n== ").skip(1) {
        let (heading, text) = pair.split_once('\n').unwrap();
        let [before, after] = [0, 1].map(|side| {
            let pieces = text.split("[[").flat_map(|piece| piece.split("]]")).enumerate();
            let chosen = pieces.map(|(index, it)| if index % 2 == 0 { it } else { it.split("||").nth(side).unwrap() });
            parse(&chosen.collect::<String>())
        });
        let expected = heading.split_once(':').unwrap().0;
        let options = Options { tries: if expected == "differs" { 400 } else { 0 }, ..Options::default() };
        let verdict = prove(&before, &after, &options);
        if verdict.name() != expected {
            writeln!(wrong, "{heading}\n{verdict}\n").unwrap();
        }
    }
    assert!(table.contains("\n== ") && wrong.is_empty(), "{wrong}");
}

#[test]
fn right_transformations_are_proved() {
    check_pairs(include_str!("../../../../test/prove/right.txt"));
}

#[test]
fn wrong_transformations_are_not() {
    check_pairs(include_str!("../../../../test/prove/wrong.txt"));
}

const MATRIX: &str = "
    @main(n: int) {
      zero: int = const 0; one: int = const 1; size: int = mul n n;
      a: ptr<int> = alloc size; scale: ptr<int> = alloc one; store scale n; i: int = id zero;
    .rows: more: bool = lt i n; br more .row .done;
    .row: j: int = id zero;
    .cells: more: bool = lt j n; br more .cell .next;
    .cell: k: int = load scale; at: int = mul i n; at: int = add at j; p: ptr<int> = ptradd a at;
      last: int = call @times k j; store p last; j: int = add j one; jmp .cells;
    .next: print last; i: int = add i one; jmp .rows;
    .done: free a; free scale;
    }
    @times(x: int, y: int): int { z: int = mul x y; ret z; }";

#[test]
fn our_own_passes_are_proved_strictly() {
    let (before, strict) = (parse(MATRIX), Options { strict: true, tries: 0, ..Options::default() });
    let mut outputs = Vec::new();
    for form in [Form::Phi, Form::SetGet] {
        let ssa = to_ssa(before.clone(), form, Placement::Pruned).unwrap();
        outputs.extend([from_ssa(ssa.clone()).unwrap(), ssa]);
    }
    let passes = ["inline", "copy-prop", "rotate", "licm", "induction", "dce"].map(|name| Pass::named(name).unwrap());
    outputs.extend((1..=passes.len()).map(|count| run_passes(before.clone(), &passes[..count], |_| ()).unwrap()));
    for after in outputs {
        let verdict = prove(&before, &after, &strict);
        assert!(verdict == Verdict::Proved, "{verdict}\n{after}");
    }
}

#[test]
fn work_is_bounded_and_the_bound_is_named() {
    let program = parse(MATRIX);
    for max_work in [0, 300] {
        let verdict = prove(&program, &program, &Options { max_work, tries: 0, ..Options::default() });
        assert!(matches!(&verdict, Verdict::Unknown(it) if it.reason.contains("--max-work")), "{verdict}");
    }
}

#[test]
fn strictness_turns_a_dropped_failure_into_a_difference() {
    let (before, after) = (parse("@main(n: int) { q: int = div n n; print n; }"), parse("@main(n: int) { print n; }"));
    let verdict = prove(&before, &after, &Options::default());
    assert!(matches!(&verdict, Verdict::ProvedUnlessItFails(place) if place.index == 0), "{verdict}");
    let verdict = prove(&before, &after, &Options { strict: true, ..Options::default() });
    assert!(matches!(&verdict, Verdict::Differs(it) if it.args == ["0"]), "{verdict}");
}

#[test]
fn a_dropped_failure_is_excused_with_no_proof_too_but_lost_output_is_not() {
    let verdict = |before, after, strict| {
        prove(&parse(before), &parse(after), &Options { strict, max_work: 0, ..Options::default() }).name()
    };
    let (divides_first, prints_first) =
        ("@main(n: int) { q: int = div n n; print n; }", "@main(n: int) { print n; q: int = div n n; }");
    assert_eq!(verdict(divides_first, "@main(n: int) { print n; }", false), "unknown");
    assert_eq!(verdict(divides_first, "@main(n: int) { print n; }", true), "differs");
    assert_eq!(verdict(divides_first, prints_first, false), "unknown");
    assert_eq!(verdict(prints_first, divides_first, false), "differs");
}

#[test]
fn an_interrupted_search_finds_nothing() {
    let [before, after] = ["", "print n;"].map(|extra| parse(&format!("@main(n: int) {{ jmp .a; .a: {extra} }}")));
    for (is_set, verdict) in [(false, "differs"), (true, "unknown")] {
        let options = Options { interrupt: Some(std::sync::Arc::new(is_set.into())), ..Options::default() };
        assert_eq!(prove(&before, &after, &options).name(), verdict);
    }
}

#[test]
fn a_run_that_reaches_a_limit_or_is_excused_shows_no_difference() {
    let options = Options { tries: 1, ..Options::default() };
    for (before, after) in [
        ("@main { }", "@main { .a: jmp .a; }"),
        ("@main { .a: jmp .a; }", "@main { }"),
        ("@main { x: int = const 1; print x; print y; }", "@main { x: int = const 2; print x; }"),
    ] {
        assert_eq!(prove(&parse(before), &parse(after), &options).name(), "unknown", "{before}");
    }
}

#[test]
fn the_prover_uses_nothing_of_the_passes_or_of_what_they_rest_on() {
    for (path, code) in sources("prove").into_iter().filter(|(path, _)| !path.contains("prove/tests/")) {
        for module in ["passes", "analysis", "toolkit", "difftest"] {
            assert!(!mentions(&code, module), "{path} uses `{module}`");
        }
        assert!(!code.contains("Simpler") && !code.contains("Module"), "{path} uses the passes' identities or IR");
    }
}

#[test]
fn a_search_gives_up_on_endless_output() {
    let printing = |digit| {
        parse(&format!("@main {{ x: int = const 12345678{digit}; .top: print {}; jmp .top; }}", "x ".repeat(100)))
    };
    assert_eq!(prove(&printing(1), &printing(2), &Options::default()).name(), "unknown");
}
