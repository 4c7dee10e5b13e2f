//! The flags of `bril-opt`.

use assert_cmd::cargo::cargo_bin_cmd;
use brilkit::passes::Pass;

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
