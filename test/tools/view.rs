//! `bril-view` and `bril-analyze --svg`. What the page does in a browser is tested from `test/browser`.

use std::fs;
use std::path::Path;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::{Value, json};

const COUNTER: &str = "# ARGS: 3
@main(n: int) {
  i: int = const 0;
  one: int = const 1;
  unused: int = add one one;
.loop:
  i: int = add i one;
  more: bool = lt i n;
  br more .loop .end;
.end:
  print i;
}";

fn page(program: &str, args: &[&str]) -> String {
    let done = cargo_bin_cmd!("bril-view").arg("-t").args(args).write_stdin(program).assert().success();
    String::from_utf8(done.get_output().stdout.clone()).unwrap()
}

fn data(args: &[&str]) -> Value {
    data_of(COUNTER, args)
}

fn data_of(program: &str, args: &[&str]) -> Value {
    let page = page(program, args);
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

/// The headlines of each step's verdicts.
fn verdicts(data: &Value) -> Vec<String> {
    let of_step = |step: &Value| {
        let verdicts = [&step["broken"], &step["change"]["test"], &step["change"]["proof"]];
        Vec::from_iter(verdicts.iter().filter_map(|verdict| verdict["headline"].as_str())).join(", ")
    };
    data["steps"].as_array().unwrap().iter().map(of_step).collect()
}

#[test]
fn arguments_come_from_the_flag_or_else_the_comment() {
    assert_eq!(data(&[])["runs"][0]["printed"], json!([[12, "3\n"]]));
    assert_eq!(data(&["--args", "-5"])["runs"][0]["printed"], json!([[6, "1\n"]]));
    assert_eq!(data(&["--args", ""])["runs"][0]["ending"]["kind"], "refused");
    cargo_bin_cmd!("bril-view").args(["-t", "--args", "'1"]).write_stdin(COUNTER).assert().code(2).stdout("");
}

#[test]
fn the_page_goes_to_a_file_that_is_not_the_input() {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["counter.bril", "page.html"].map(|name| folder.path().join(name));
    fs::write(&input, COUNTER).unwrap();
    cargo_bin_cmd!("bril-view").arg(&input).arg("-o").arg(&output).assert().success().stdout("").stderr("");
    assert!(fs::read_to_string(&output).unwrap().contains("<h1>counter.bril</h1>"));
    cargo_bin_cmd!("bril-view").arg(&input).arg("-o").arg(&input).assert().code(2);
    assert_eq!(fs::read_to_string(&input).unwrap(), COUNTER);
}

#[cfg(unix)]
#[test]
fn each_pass_is_held_to_its_own_input() {
    let dce = shlex::try_quote(env!("CARGO_BIN_EXE_dce")).unwrap();
    let passes = ["cat", r#"sed 's/"lt"/"le"/'"#, "exit 1", "echo hello", &dce];
    let data = data(&passes.map(|pass| ["--pass", pass]).concat());
    assert_eq!(verdicts(&data), ["", "wrong output, differs", "crash", "invalid JSON", "same result, proved"]);
    assert_eq!(data["steps"][4]["change"]["size"], json!([7, 6]));
    assert_eq!(data["steps"][4]["change"]["executed"], json!([16, 15]));
}

#[cfg(unix)]
#[test]
fn testing_resumes_once_the_program_runs_again() {
    let passes = ["sed s/add/frob/g", "sed s/frob/add/g", "sed s/unused/spare/"];
    let data = data(&passes.map(|pass| ["--pass", pass]).concat());
    let tests = [0, 1, 2].map(|step| &data["steps"][step]["change"]["test"]["headline"]);
    assert_eq!(tests, ["new run-time error", "not run", "same result"]);
    assert_eq!(data["steps"][2]["change"]["executed"], json!([13, 13]));
}

#[cfg(unix)]
#[test]
fn a_pass_that_hangs_is_shown_with_its_standard_error() {
    let data = data(&["--timeout", "1", "--pass", "echo iter1 >&2; sleep 60"]);
    assert_eq!(verdicts(&data), ["timeout"]);
    assert_eq!(data["steps"][0]["broken"]["detail"], "the command was still running after 1s\nits stderr:\n  iter1");
}

#[cfg(unix)]
#[test]
fn a_verdict_names_no_flag_that_the_tool_lacks() {
    let program = "@main { go: bool = const false; .loop: br go .loop .done; .done: }";
    let data = data_of(program, &["--pass", "sed s/false/true/", "--pass", "sed s/go/on/g"]);
    let detail = |step: usize| data["steps"][step]["change"]["test"]["detail"].as_str().unwrap();
    assert!(detail(0).contains("the limit of 100100 steps was reached (in @main"), "{}", detail(0));
    assert!(detail(1).contains("the limit of 100000000 steps was reached (in @main"), "{}", detail(1));
}

#[cfg(unix)]
#[test]
fn a_failing_pair_is_recorded_to_just_past_where_it_parts() {
    let recorded = |n: &str| {
        let data = data(&["--args", n, "--record", "5", "--pass", r#"sed 's/"lt"/"le"/'"#]);
        let steps = |run: &Value| run["log"].as_array().unwrap().iter().filter(|it| it.is_number()).count();
        [0, 1].map(|side| (steps(&data["runs"][side]), data["runs"][side]["printed"].clone()))
    };
    assert_eq!(recorded("5000"), [(15_004, json!([[15_003, "5000\n"]])), (15_007, json!([[15_006, "5001\n"]]))]);
    assert_eq!(recorded("40000"), [(5, json!([])), (5, json!([]))]);
}

#[test]
fn a_loop_that_prints_for_ever_is_stopped_by_its_output() {
    let program = format!("@main {{ x: int = const 1234567890123; .l: print{}; jmp .l; }}", " x".repeat(100));
    let run = &data_of(&program, &["--record", "5"])["runs"][0];
    assert_eq!(run["ending"]["kind"], "stopped");
    // So many lines of 1,400 bytes fit in 4 MiB.
    assert_eq!(run["end"], json!({ "step": 1 + 2 * 2995, "site": [0, 2] }));
}

#[test]
fn the_optimisers_steps_end_in_what_bril_opt_writes() {
    let optimized = cargo_bin_cmd!("bril-opt").arg("-t").write_stdin(COUNTER).output().unwrap().stdout;
    let optimized = brilkit::Program::from_json(&String::from_utf8(optimized).unwrap()).unwrap();
    let data = data(&["--opt"]);
    let last = data["steps"].as_array().unwrap().iter().rfind(|step| step["change"].is_object()).unwrap();
    let at = |list: &str, index: &Value| &data[list][index.as_u64().unwrap() as usize];
    let lines = &at("functions", &at("programs", &last["change"]["programs"][1])[0])["lines"];
    let shown = Vec::from_iter(lines.as_array().unwrap().iter().map(|line| at("strings", line).as_str().unwrap()));
    assert_eq!(shown, Vec::from_iter(optimized.functions[0].instrs.iter().map(ToString::to_string)));
    assert!(verdicts(&data).iter().all(|it| it.is_empty() || it.starts_with("same result")));
}

#[test]
fn the_same_input_gives_the_same_page() {
    assert!(page(COUNTER, &["--opt"]) == page(COUNTER, &["--opt"]));
}

#[test]
fn bril_analyze_draws_both_graphs_as_svg() {
    for (analysis, edges, back_edges) in [("cfg", 3, 1), ("dom", 2, 0)] {
        let done =
            cargo_bin_cmd!("bril-analyze").args([analysis, "-t", "--svg"]).write_stdin(COUNTER).assert().success();
        let svg = String::from_utf8_lossy(&done.get_output().stdout);
        assert!(svg.starts_with("<svg ") && svg.contains(">more: bool = lt i n;<"), "{svg}");
        let counts = ["class=\"node", "class=\"edge", "class=\"edge back"].map(|class| svg.matches(class).count());
        assert_eq!(counts, [3, edges, back_edges]);
    }
    for args in [&["live", "--svg"][..], &["cfg", "--svg", "--dot"], &["cfg", "--svg", "--json"]] {
        cargo_bin_cmd!("bril-analyze").arg("-t").args(args).write_stdin(COUNTER).assert().code(2).stdout("");
    }
}

#[test]
#[ignore = "needs Chromium, Node, and `npm ci` in test/browser"]
fn the_page_works_in_a_browser() {
    let mut node = std::process::Command::new("node");
    node.args(["--test", "page.test.js"]).current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("test/browser"));
    assert!(node.env("BRIL_VIEW", env!("CARGO_BIN_EXE_bril-view")).status().unwrap().success());
}
