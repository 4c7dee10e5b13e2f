//! The reports on small examples, and the dataflow analyses against their equations on random graphs.

use std::collections::BTreeSet;

use serde_json::{json, to_value};

use super::*;
use crate::difftest::Random;
use crate::passes::{Form, Placement, to_ssa};
use crate::testing::{Graph, parse};

fn of_main<T: Serialize>(analyze: fn(&Program) -> Result<ByName<T>, Error>, body: &str) -> serde_json::Value {
    to_value(&analyze(&parse(&format!("@main(n: int, c: bool) {{ {body} }}"))).unwrap()["main"]).unwrap()
}

#[test]
fn the_divisibility_table() {
    const GIVEN: &str = "zero: int = const 0; one: int = const 1; two: int = const 2; four: int = const 4;
        eight: int = const 8; sixteen: int = const 16;";
    for (body, zeros) in [
        ("a: int = mul n four; b: int = mul m four; x: int = shl a b;", 2),
        ("b: int = mul m two; x: int = shl n b;", 0),
        ("x: int = shl n one;", 1),
        ("a: int = mul n sixteen; x: int = shr a two;", 2),
        ("a: int = mul n sixteen; x: int = shr a m;", 0),
        ("x: int = const 0;", 64),
        ("x: int = shl zero n;", 64),
        ("x: int = shr zero n;", 64),
        ("x: int = lshr zero n;", 64),
        ("x: int = const 0; .loop: x: int = add x eight; c: bool = lt x n; br c .loop .end; .end:", 3),
    ] {
        let program = parse(&format!("@main(n: int, m: int) {{ {GIVEN} {body} }}"));
        assert_eq!(divisibility(&program).unwrap()["main"]["x"], zeros, "{body}");
    }
}

#[test]
fn divisibility_lists_every_reachable_int_of_the_input_and_nothing_else() {
    let body = "u: int = undef; set g u; untyped = const 4; b: bool = const false; br c .a .b;
        .a: partly: int = const 8; set g partly;
        .b: g: int = get; print partly; br b .never .end;
        .never: untyped = const 1; skipped: int = const 1; ret;
        .dead: lost: int = const 1;
        .end: speculate; ret;";
    assert_eq!(of_main(divisibility, body), json!({"n": 0, "u": 64, "untyped": 2, "partly": 3, "g": 3}));
}

#[test]
fn facts_are_the_same_in_either_form_of_ssa() {
    let program = parse("@main(c: bool) { i: int = const 4; .loop: i: int = add i i; br c .loop .end; .end: }");
    for form in [Form::Phi, Form::SetGet] {
        let ssa = to_ssa(program.clone(), form, Placement::Pruned).unwrap();
        assert_eq!(to_value(divisibility(&ssa).unwrap()).unwrap(), json!({"main": {"i": 2, "i.1": 2, "i.2": 2}}));
    }
}

#[test]
fn constants_are_by_variable_and_by_definition() {
    let body = "x: int = const 1; t: bool = eq x x; br t .a .b; .a: x: int = add x x; ret; .b: t: bool = id c;";
    let known = |block, index, text: &str, value| json!({"definition": {"block": block, "index": index, "text": text, "variable": text[..1]}, "value": value});
    let definitions = [
        known("entry", 0, "x: int = const 1;", json!(1)),
        known("entry", 1, "t: bool = eq x x;", json!(true)),
        known("a", 4, "x: int = add x x;", json!(2)),
    ];
    let expected = json!({"definitions": definitions, "never_run": ["b"], "variables": {"t": true}});
    assert_eq!(of_main(constants, body), expected);
}

#[test]
fn a_constant_holds_in_every_run() {
    let variables = |body| of_main(constants, body)["variables"].clone();
    assert_eq!(variables("n: int = const 1; z: float = const 0; nan: float = fdiv z z;"), json!({"z": 0.0}));
    assert_eq!(variables("z: float = const 0.0; z: float = const -0.0;"), json!({}));
    let restored = "x: int = const 1; speculate; x: int = const 2; guard c .out; commit; ret; .out: y: int = id x;";
    assert_eq!(variables(restored), json!({"y": 1}));
}

#[test]
fn a_run_gets_past_an_undefined_operand_that_it_does_not_look_at() {
    for (op, never_run) in [("and", "yes"), ("or", "no")] {
        let body = format!("u: bool = undef; x: bool = {op} c u; br x .yes .no; .yes: ret; .no:");
        assert_eq!(of_main(constants, &body)["never_run"], json!([never_run]));
    }
}

const NEST: &str = ".outer: br c .inner .end; .inner: br c .inner .latch; .latch: jmp .outer; print n; .end:";

#[test]
fn control_flow_is_reported_by_label() {
    let edges = |from: &[&str], to: &[&str]| json!({"predecessors": from, "reachable": true, "successors": to});
    let expected = json!({
        "entry": edges(&[], &["outer"]),
        "outer": edges(&["entry", "latch"], &["inner", "end"]),
        "inner": edges(&["outer", "inner"], &["inner", "latch"]),
        "latch": edges(&["inner"], &["outer"]),
        "block": {"predecessors": [], "reachable": false, "successors": ["end"]},
        "end": edges(&["outer", "block"], &[]),
    });
    assert_eq!(of_main(cfg, NEST), expected);
    let expected = json!({
        "entry": {"children": ["outer"], "idom": null},
        "outer": {"children": ["inner", "end"], "idom": "entry"},
        "inner": {"children": ["latch"], "idom": "outer"},
        "latch": {"children": [], "idom": "inner"},
        "end": {"children": [], "idom": "outer"},
    });
    assert_eq!(of_main(dominators, NEST), expected);
    let expected = json!({"entry": [], "outer": ["outer"], "inner": ["outer", "inner"], "latch": ["outer"], "end": []});
    assert_eq!(of_main(frontiers, NEST), expected);
    let expected = json!({
        "outer": {"blocks": ["outer", "inner", "latch"], "depth": 1, "latches": ["latch"], "parent": null},
        "inner": {"blocks": ["inner"], "depth": 2, "latches": ["inner"], "parent": "outer"},
    });
    assert_eq!(of_main(loops, NEST), expected);
}

#[test]
fn a_phi_input_is_live_out_of_its_own_predecessor_only() {
    let body = "br c .a .b; .a: x: int = id n; jmp .j; .b: y: int = id n; .j: z: int = phi x .a y .b; print z n;";
    let expected = json!({
        "entry": {"in": ["c", "n"], "out": ["n"]},
        "a": {"in": ["n"], "out": ["n", "x"]},
        "b": {"in": ["n"], "out": ["n", "y"]},
        "j": {"in": ["n"], "out": []},
    });
    assert_eq!(of_main(liveness, body), expected);
}

#[test]
fn a_failed_guard_goes_back_to_its_own_speculate() {
    let body = ".top: x: int = const 2;
        .outer: speculate; x: int = const 3; speculate; x: int = const 4; guard c .inner_failed;
        .passed: commit; x: int = const 5; guard c .outer_failed;
        .done: commit; ret;
        .inner_failed: print x; guard c .outer_failed; jmp .done;
        .outer_failed: print x;";
    let (live, reaching) = (of_main(liveness, body), of_main(reaching_definitions, body));
    assert_eq!(live["outer"], json!({"in": ["c", "x"], "out": ["c"]}));
    assert_eq!(reaching["blocks"]["inner_failed"]["in"], json!([0, 1, 3]));
    assert_eq!(reaching["blocks"]["outer_failed"]["in"], json!([0, 1, 2]));
    assert_eq!(reaching["definitions"][3]["text"], "x: int = const 3;");
}

#[test]
fn speculation_may_be_deeper_on_one_path() {
    let body = "speculate; n: int = const 1; br c .deeper .test; .deeper: speculate; n: int = const 2;
        .test: guard c .failed; ret; .failed:";
    assert_eq!(of_main(reaching_definitions, body)["blocks"]["failed"]["in"], json!([0, 1, 2]));
}

/// Each instruction is `dest = id source`.
type Copies = Vec<Vec<[&'static str; 2]>>;

fn random_copies(stream: u64) -> (Graph, Copies, Program) {
    let mut random = Random::new(1, stream);
    let graph = Graph::random(&mut random, 10);
    let block = |_| (0..random.below(4)).map(|_| [(); 2].map(|()| random.pick(&["seed", "c", "x", "y"]))).collect();
    let copies: Copies = graph.successors.iter().map(block).collect();
    let program = graph.program(|block| copies[block].iter().map(|[to, from]| format!("{to} = id {from};")).collect());
    (graph, copies, program)
}

#[test]
fn liveness_is_the_least_solution_of_its_equations() {
    for (graph, copies, program) in (0..200).map(random_copies) {
        let mut solution = vec![[BTreeSet::new(), BTreeSet::new()]; copies.len()];
        for block in (0..copies.len()).flat_map(|_| 0..copies.len()) {
            let successors = &graph.successors[block];
            let live_out: BTreeSet<&str> = successors.iter().flat_map(|&next| solution[next][0].clone()).collect();
            let mut live = live_out.clone();
            live.extend((successors.len() == 2).then_some("c"));
            for [to, from] in copies[block].iter().rev() {
                live.remove(to);
                live.insert(from);
            }
            solution[block] = [live, live_out];
        }
        let found = to_value(liveness(&program).unwrap()).unwrap();
        for block in graph.reachable() {
            let expected = json!({"in": solution[block][0], "out": solution[block][1]});
            assert_eq!(found["main"][format!("b{block}")], expected, "{block} in\n{program}");
        }
    }
}

#[test]
fn reaching_definitions_are_the_least_solution_of_their_equations() {
    for (graph, copies, program) in (0..200).map(random_copies) {
        let mut solution = vec![[BTreeSet::new(), BTreeSet::new()]; copies.len()];
        let mut assigned = vec!["seed"];
        assigned.extend(graph.reachable().iter().flat_map(|&block| &copies[block]).map(|[to, _]| to));
        for _ in 0..copies.len() {
            let mut numbers = 1..;
            for block in graph.reachable() {
                let inherited = graph.predecessors(block).into_iter().flat_map(|from| solution[from][1].clone());
                let reach_in: BTreeSet<usize> = inherited.chain((block == 0).then_some(0)).collect();
                let mut reach = reach_in.clone();
                for [to, _] in &copies[block] {
                    reach.retain(|&number| assigned[number] != *to);
                    reach.extend(numbers.next());
                }
                solution[block] = [reach_in, reach];
            }
        }
        let found = to_value(reaching_definitions(&program).unwrap()).unwrap();
        for block in graph.reachable() {
            let expected = json!({"in": solution[block][0], "out": solution[block][1]});
            assert_eq!(found["main"]["blocks"][format!("b{block}")], expected, "{block} in\n{program}");
        }
    }
}

#[test]
fn a_block_constant_is_the_same_literal_on_every_path_that_assigns_it() {
    let body = "same: int = const 1; zero: float = const 0.0; one: int = const 1; sum: int = const 2; br c .a .b;
        .a: same: int = const 1; zero: float = const -0.0; one: bool = const true; n: int = const 5;
            partly: int = const 7; sum: int = add same same;
        .b: speculate; same: int = const 9; guard c .failed; commit; ret;
        .failed: partly: int = id same;";
    let found = of_main(block_constants, body);
    assert_eq!(found["a"]["out"], json!({"n": 5, "one": true, "partly": 7, "same": 1, "zero": -0.0}));
    assert_eq!(found["b"], json!({"in": {"partly": 7, "same": 1}, "out": {"partly": 7, "same": 9}}));
    assert_eq!(found["failed"], json!({"in": {"partly": 7, "same": 1}, "out": {"same": 1}}));
}

#[test]
fn only_what_depends_on_its_operands_alone_is_an_expression() {
    let body = "k: int = const 1; m: int = id n; p: ptr<int> = alloc n; v: int = load p; q: int = div n k;
        m: int = add m k; speculate; d: bool = not c; guard c .failed; commit; ret; .failed:";
    let found = of_main(available_expressions, body);
    assert_eq!(found["entry"]["out"], json!(["div n k", "not c"]));
    assert_eq!(found["failed"]["in"], json!(["div n k"]));
}

#[test]
fn an_expression_is_available_unless_some_path_arrives_without_it() {
    for (graph, copies, program) in (0..200).map(random_copies) {
        let program = parse(&program.to_string().replace("= id", "= neg"));
        let found = to_value(available_expressions(&program).unwrap()).unwrap();
        for operand in ["seed", "c", "x", "y"] {
            // Every pair of a block and whether `neg operand` is at hand on entering it.
            let (mut arrivals, mut pending) = (BTreeSet::new(), vec![(0, false)]);
            while let Some((block, at_hand)) = pending.pop() {
                if arrivals.insert((block, at_hand)) {
                    let after =
                        copies[block].iter().fold(at_hand, |it, &[to, from]| (it || from == operand) && to != operand);
                    pending.extend(graph.successors[block].iter().map(|&next| (next, after)));
                }
            }
            for block in graph.reachable() {
                let listed = found["main"][format!("b{block}")]["in"].as_array().unwrap();
                let is_listed = listed.contains(&json!(format!("neg {operand}")));
                assert_eq!(is_listed, !arrivals.contains(&(block, false)), "{operand} at {block} in\n{program}");
            }
        }
    }
}

#[test]
fn the_sets_of_an_analysis_must_fit_in_its_room() {
    use crate::analysis::dataflow::{Flow, liveness};
    let program = parse("@main(a: int, b: int) { .x: print a; .y: print b; }");
    let function = &Module::functions_of(&program).next().unwrap().unwrap();
    let stretches = &crate::analysis::Stretches::of(function).unwrap();
    let fits = |mut room| liveness::solve(&mut Flow { function, stretches, room: &mut room }).is_some();
    assert_eq!([fits(2), fits(3)], [false, true]);
}

#[test]
fn two_functions_of_one_name_are_refused() {
    assert_eq!(cfg(&parse("@f { } @f { }")).unwrap_err().message(), "function @f is already defined");
}

#[test]
fn a_result_that_is_too_large_is_refused() {
    const DEPTH: usize = 3200;
    let headers = (0..DEPTH).map(|level| format!(".h{level}:"));
    let latches = (0..DEPTH).rev().map(|level| format!("br c .h{level} .l{level}; .l{level}:"));
    let program = parse(&format!("@main(c: bool) {{ {} }}", headers.chain(latches).collect::<String>()));
    assert!(loops(&program).unwrap_err().message().contains("more than 10000000 entries"));
}
