//! The flags of `bril-opt`, and what other tools see of its passes. The passes' own tests are in the library.

use assert_cmd::cargo::cargo_bin_cmd;
use brilkit::Program;
use brilkit::passes::{Pass, run_passes};

/// Standard output and standard error.
fn run(args: &[&str]) -> [String; 2] {
    let program = "@main { a: int = const 2; b: int = add a a; print b; }";
    let assert = cargo_bin_cmd!("bril-opt").arg("-t").args(args).write_stdin(program).assert().success();
    [&assert.get_output().stdout, &assert.get_output().stderr].map(|bytes| String::from_utf8_lossy(bytes).into())
}

#[test]
fn the_list_names_every_pass_and_the_pipeline_uses_every_pass() {
    let [list, _] = run(&["--list"]);
    let listed: Vec<&str> = list.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(listed, Pass::all().iter().map(Pass::name).collect::<Vec<_>>());
    assert!(listed.iter().all(|name| Pass::default_pipeline().iter().any(|pass| pass.name() == *name)));
}

#[test]
fn the_text_after_a_pass_goes_to_standard_error() {
    let [json, shown] = run(&["--passes", "sccp,dce", "--print-after", "sccp"]);
    assert_eq!(shown, "# after sccp\n@main {\n  a: int = const 2;\n  b: int = const 4;\n  print b;\n}\n\n");
    assert_eq!(brilkit::Program::from_json(&json).unwrap().instruction_count(), 2);
    assert_eq!(run(&["--passes", "sccp,dce", "--print-after"])[1].matches("# after").count(), 2);
}

#[test]
fn the_statistics_give_changes_and_sizes() {
    let [_, table] = run(&["--passes", "sccp,dce", "--stats"]);
    let words: Vec<&str> = table.split_whitespace().collect();
    assert_eq!(words, ["pass", "changes", "instructions", "(input)", "3", "sccp", "1", "3", "dce", "1", "2"]);
}

#[test]
fn an_unknown_pass_is_an_error_that_lists_the_known_ones() {
    let assert = cargo_bin_cmd!("bril-opt").args(["--passes", "magic"]).assert().code(2).stdout("");
    assert!(String::from_utf8_lossy(&assert.get_output().stderr).contains("licm"));
}

#[test]
fn a_chain_of_loops_under_one_condition_is_not_threaded_into_a_ladder() {
    let frontier_entries = |length: usize| {
        let rung =
            |k| format!(".g{k}: br c .l{k} .g{0}; .l{k}: n: int = add n n; t: bool = lt n m; br t .l{k} .g{0};", k + 1);
        let rungs: String = (0..length).map(rung).collect();
        let text = format!("@main(c: bool, n: int, m: int) {{ {rungs} .g{length}: print n; }}");
        let threaded = run_passes(Program::from_text(&text).unwrap(), &[Pass::named("thread").unwrap(); 2], |_| {});
        let frontiers = brilkit::report::frontiers(&threaded.unwrap()).unwrap();
        serde_json::to_string(&frontiers).unwrap().matches(',').count()
    };
    assert!(frontier_entries(200) < 3 * frontier_entries(100));
}

#[test]
fn the_emitter_marks_just_the_proven_divisions_exact() {
    let emit = |factor| {
        let text = format!(
            "@main(n: int) {{ f: int = const {factor}; d: int = const 8; x: int = mul n f; q: int = div x d; print q; }}"
        );
        brilkit::llvm::emit(&Program::from_text(&text).unwrap()).unwrap()
    };
    assert!(emit(24).contains("%q = sdiv exact i64"));
    assert!(emit(12).contains("%q = sdiv i64"));
}

#[test]
fn the_pipeline_for_size_does_not_unroll() {
    let program = "@main(n: int) { one: int = const 1; i: int = const 0;
        .top: print i; i: int = add i one; more: bool = lt i n; br more .top .end; .end: }";
    let size = |args: &[&str]| {
        let assert = cargo_bin_cmd!("bril-opt").args(["-t", "--verify"]).args(args).write_stdin(program).assert();
        Program::from_json(&String::from_utf8_lossy(&assert.success().get_output().stdout)).unwrap().instruction_count()
    };
    assert_eq!(size(&["--size"]), 6);
    assert!(size(&[]) > 12);
}

#[test]
fn the_rounds_that_change_nothing_are_not_shown() {
    let [_, table] = run(&["--stats"]);
    assert!(table.lines().count() < Pass::default_pipeline().len() / 2, "{table}");
}

#[test]
fn the_steps_that_are_not_proved_are_named() {
    let [json, report] = run(&["--passes", "sccp,licm,dce", "--prove"]);
    assert_eq!(report, "proved 2 of 2 steps that changed the program\n");
    assert_eq!(json, run(&["--passes", "sccp,licm,dce"])[0]);

    let sum = "@main(n: int) { one: int = const 1; i: int = const 0; s: int = const 0; more: bool = lt i n; br more .top .end;
        .top: s: int = add s i; i: int = add i one; more: bool = lt i n; br more .top .end; .end: print s; }";
    let assert =
        cargo_bin_cmd!("bril-opt").args(["-t", "--prove", "--passes", "exit-values"]).write_stdin(sum).assert();
    let report = String::from_utf8_lossy(&assert.success().get_output().stderr).into_owned();
    assert!(report.contains("step 2, exit-values: unknown") && report.contains("proved 2 of 3 steps"), "{report}");
}

#[test]
fn the_pipeline_for_size_never_lengthens_a_program() {
    let call = |k| format!("n: int = add n m; c: bool = lt n m; br c .a{k} .b{k}; .a{k}: call @f n; .b{k}:");
    let prints: String = (0..4).map(|k| format!("k: int = const {k}; print k;")).collect();
    let calls: String = (0..4).map(call).collect();
    let constants_at_each_call = format!("@f(n: int) {{ {prints} print n; }} @main(n: int, m: int) {{ nop; {calls} }}");
    let accumulator = "@f(n: int, one: int): int { c: bool = le n one; br c .b .s; .b: ret n;
        .s: m: int = sub n one; r: int = call @f m one; p: int = mul n r; ret p; }
        @main(n: int, o: int) { x: int = call @f n o; y: int = call @f x n; print y; }";
    let store_at_each_exit = "@f(p: ptr<int>, a: int, b: int) { .t: x: int = load p; x: int = add x a; store p x;
        c: bool = eq x b; br c .e1 .n; .n: c: bool = lt x a; br c .e2 .m; .m: c: bool = gt x b; br c .e3 .t;
        .e1: print a; .e2: print b; .e3: }";
    // The `nop` still goes when the first result is thrown away.
    for (text, size) in [(&constants_at_each_call[..], 25), (accumulator, 10), (store_at_each_exit, 11)] {
        let assert = cargo_bin_cmd!("bril-opt").args(["-t", "--size", "--prove"]).write_stdin(text).assert().success();
        let result = Program::from_json(&String::from_utf8_lossy(&assert.get_output().stdout)).unwrap();
        assert_eq!(result.instruction_count(), size, "{result}");
    }
}
