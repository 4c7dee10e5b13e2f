//! Answers as people print them. `@0` in one stands for the label that the first block is given.

use super::Analysis::{self, *};
use crate::difftest::Rejection;
use crate::syntax::Program;

/// A loop, and an unreachable block that jumps into it.
const LOOP: &str = "@main(n: int) {
  i: int = const 0; one: int = const 1;
.head: more: bool = lt i n; br more .body .end;
.body: i: int = add i one; jmp .head;
.dead: i: int = const 5; jmp .end;
.end: print i;
}";

/// `ok`, or the verdict and its details.
fn verdict(analysis: Analysis, program: &str, answer: &str) -> String {
    let program = analysis.prepared(&Program::from_text(program).unwrap());
    match analysis.judge_answer(&program, &answer.replace("@0", "unlabelled.0"), "") {
        Ok(()) => "ok".into(),
        Err(Rejection::Fault(fault)) => format!("{}: {}", fault.kind, fault.detail),
        Err(Rejection::Skipped) => unreachable!("nothing is run"),
    }
}

/// The answer is right, and with each of the edits it gets a verdict that has these words.
#[track_caller]
fn check(analysis: Analysis, program: &str, answer: &str, edits: &[(&str, &str, &str)]) {
    assert_eq!(verdict(analysis, program, answer), "ok");
    for (old, new, words) in edits {
        assert!(answer.contains(old), "no {old} in {answer}");
        let verdict = verdict(analysis, program, &answer.replace(old, new));
        assert!(if *words == "ok" { verdict == "ok" } else { verdict.contains(words) }, "with {new}: {verdict}");
    }
}

#[test]
fn a_missing_edge_is_unsound() {
    let answer = r#"{"main": {"@0": ["head"], "head": ["body", "end"], "body": ["head"], "dead": ["end"], "end": []}}"#;
    let edits = [
        (r#""dead": ["end"], "#, "", "ok"),
        (r#""end": []"#, r#""end": ["exit"], "exit": []"#, "ok"),
        ("head", ".head", "ok"),
        (r#""body", "end""#, r#""body""#, "unsound result: @main, block .head: .end is missing from its successors"),
        (r#""end": []"#, r#""end": ["<exit>"]"#, "ok"),
        (r#""end": []"#, r#""end": ["body"]"#, "imprecise result: @main, block .end: .body is extra"),
        (r#""body": ["head"]"#, r#""body": ["head", "more"]"#, "imprecise result: @main, block .body: .more is extra"),
        (r#""body": ["head"], "#, "", "block .body, which the result does not list"),
    ];
    check(Cfg, LOOP, answer, &edits);
}

#[test]
fn an_extra_dominator_is_unsound_and_other_blocks_do_not_matter() {
    let answer =
        r#"{"@0": ["@0"], "head": ["@0", "head"], "body": ["@0", "head", "body"], "end": ["@0", "head", "end"]}"#;
    let edits = [
        ("@0", "b1", "ok"),
        (r#"["@0""#, r#"["my_entry", "@0""#, "ok"),
        (r#""end"]}"#, r#""end", "dead"], "dead": ["head", "body"], "b2": []}"#, "ok"),
        (r#""head", "end""#, r#""head", "body", "end""#, "unsound result: @main, block .end: .body is extra"),
        (r#""@0", "head", "end""#, r#""end""#, "imprecise result: @main, block .end: .head is missing"),
    ];
    check(Dom, LOOP, answer, &edits);
    let renamed = answer.replace("@0", "b1");
    check(Dom, LOOP, &renamed, &[(r#""b1", "head", "end""#, r#""head", "end""#, ".unlabelled.0 is missing")]);
}

#[test]
fn the_dominator_tree_may_point_either_way() {
    let upward = r#"{"@0": null, "head": "@0", "body": ["head"], "end": "head"}"#;
    check(Idom, LOOP, upward, &[(r#""end": "head""#, r#""end": "body""#, ".body is extra in its immediate dominator")]);
    check(Idom, LOOP, upward, &[("null", r#""@0""#, "ok"), (r#"["head"]"#, r#""body""#, ".body is extra")]);
    let downward = r#"{"@0": ["head"], "head": ["body", "end", "dead"], "body": [], "end": []}"#;
    check(Idom, LOOP, downward, &[(r#""body": []"#, r#""body": ["end"]"#, ".end is extra in its children")]);
}

#[test]
fn a_first_block_that_is_jumped_to_needs_no_entry_before_it() {
    let program = "@main(c: bool) { .top: br c .top .end; .end: }";
    let answer = r#"{"top": ["top"]}"#;
    check(Frontier, program, answer, &[(r#"["top"]"#, "[]", "unsound result: @main, block .top: .top is missing")]);
    check(Dom, program, r#"{"top": ["top"], "end": ["top", "end"]}"#, &[]);
    check(Dom, program, r#"{"e": ["e"], "top": ["e", "top"], "end": ["e", "top", "end"]}"#, &[]);
}

#[test]
fn blocks_in_lines_are_shared_out_among_the_functions() {
    let program = "@f(a: int) { jmp .x; .y: ret; .x: print a; } @g(b: int) { .y: jmp .x; .x: print b; } @main { nop; }";
    let block = |name: &str, start: &str, end: &str| format!("{name}:\n  in:  {start}\n  out: {end}\n");
    let dead = block("y", "dead", "∅");
    let answer =
        [block("@0", "a", "a"), dead.clone(), block("x", "a", "∅"), block("y", "b", "b"), block("x", "b", "∅")];
    let edits = [
        (dead.as_str(), "", "ok"),
        ("@0", "b1", "ok"),
        ("\n", "\r\n", "ok"),
        ("∅", "set()", "ok"),
        ("in:  b", "in:  {'b'}", "ok"),
        ("in:  b\n  out: ∅", "in:  ∅\n  out: ∅", "unsound result: @g, block .x: `b` is missing"),
        ("in:  b\n  out: ∅", "in:  b\n  out: a, b", "imprecise result: @g, block .x: `a` is extra"),
    ];
    check(Live, program, &(answer.concat() + &block("@0", "∅", "∅")), &edits);
}

#[test]
fn a_definition_is_a_variable_and_a_block_however_it_is_written() {
    let program = "@main(c: bool) { x: int = const 1; br c .a .b; .a: x: int = const 2; .b: }";
    let answer = r#"{"main": {"@0": {"in": [], "out": [["x", "@0"]]},
                              "a": {"in": [{"var": "x", "block": "@0"}], "out": ["x@a"]},
                              "b": {"in": {"x": ["@0", "a"]}, "out": ["x: @0", "x: a"]}}}"#;
    let edits = [
        ("@0", "entry", "ok"),
        (r#""x@a""#, r#""x@a", "c@args""#, "ok"),
        (r#""x@a""#, r#""x@a", ["c", "@0"]"#, "ok"),
        (r#""x@a""#, r#""x@a", "c@a""#, "ok"),
        (r#""x@a""#, r#""x@a", "x@b""#, "`x` of .b is extra"),
        (r#"["@0", "a"]"#, r#"["@0"]"#, "unsound result: @main, block .b: `x` of .a is missing"),
    ];
    check(Reaching, program, answer, &edits);
}

#[test]
fn constants_may_be_found_by_a_weak_analysis_or_a_strong_one() {
    let program =
        "@main(p: int) { t: bool = const true; f: float = const 2; z: float = const -0.0; s: float = fadd f f;
                   br t .a .b; .a: p: int = const 3; late: int = const 4; .b: }";
    let block = |start: &str, end: &str| format!(r#"{{"in": {{{start}}}, "out": {{{end}}}}}"#);
    let known = r#""t": "True", "f": 2.0, "z": -0.0, "s": "?""#;
    let (first, a) = (block("", known), block(known, &format!(r#"{known}, "p": 3, "late": 4"#)));
    let answer = format!(r#"{{"@0": {first}, "a": {a}, "b": {}}}"#, block(known, &format!(r#""end": null, {known}"#)));
    let edits = [
        (r#""?""#, "4", "ok"),
        (r#""?""#, "NaN", "ok"),
        (r#": "?""#, ":[-Infinity]", "ok"),
        (r#""end": null"#, r#""p": 3, "late": 4"#, "ok"),
        (r#""?""#, "5", "unsound result: @main, block .unlabelled.0: `s` = 5 is extra"),
        ("-0.0", "0.0", "`z` = 0 is extra"),
        (r#""in": {}"#, r#""in": {"p": 3}"#, "`p` = 3 is extra"),
        ("2.0", r#""?""#, "imprecise result: @main, block .unlabelled.0: `f` = 2 is missing"),
    ];
    check(ConstBlocks, program, &answer, &edits);
    let undecided = program.replace("(p: int)", "(p: int, c: bool)").replace("br t", "br c");
    check(ConstBlocks, &undecided, &answer, &[(r#""end": null"#, r#""p": 3"#, "block .b: `p` = 3 is extra")]);
}

#[test]
fn what_is_no_answer_is_said_to_be_none() {
    for (answer, words) in [
        ("", "it wrote nothing"),
        ("{\"main\": ", "EOF"),
        ("computing dominators", "neither JSON nor"),
        ("{} {}", "more results than functions"),
        ("[3]", "not a JSON object"),
    ] {
        let verdict = verdict(Dom, LOOP, answer);
        assert!(verdict.starts_with("invalid JSON") && verdict.contains(words), "{verdict}");
    }
}
