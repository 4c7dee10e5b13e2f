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

fn page(args: &[&str]) -> String {
    let done = cargo_bin_cmd!("bril-view").arg("-t").args(args).write_stdin(COUNTER).assert().success();
    String::from_utf8(done.get_output().stdout.clone()).unwrap()
}

fn data(args: &[&str]) -> Value {
    let page = page(args);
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
    assert!(page(&["--opt"]) == page(&["--opt"]));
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
