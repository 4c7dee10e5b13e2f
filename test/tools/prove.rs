//! `bril-prove`: each verdict with its words, JSON and status, and bad input.

use std::fs;

use assert_cmd::assert::Assert;
use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::{Value, json};
use tempfile::TempDir;

const BEFORE: &str = "@main(n: int) {\n  q: int = div n n;\n  m: int = add n n;\n  print m;\n}\n";

/// Runs the tool in a folder that holds `before.bril` and `after.bril`.
fn prove(before: &str, after: &str, args: &[&str]) -> Assert {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("before.bril"), before).unwrap();
    fs::write(folder.path().join("after.bril"), after).unwrap();
    cargo_bin_cmd!("bril-prove").current_dir(folder.path()).arg("before.bril").args(args).assert()
}

fn json_of(run: &Assert) -> Value {
    serde_json::from_slice(&run.get_output().stdout).unwrap()
}

#[track_caller]
fn assert_error(run: Assert, words: &str) {
    let stderr = String::from_utf8_lossy(&run.code(2).stdout("").get_output().stderr).into_owned();
    assert!(stderr.starts_with("error: ") && stderr.contains(words), "{stderr}");
}

#[test]
fn a_proof_has_status_0_and_names_a_dropped_failure() {
    prove(BEFORE, BEFORE, &["after.bril", "--strict"]).success().stdout("proved\n");
    let after = BEFORE.replace("div", "sub");
    let words =
        "proved-unless-it-fails\nBEFORE may fail here, where AFTER may not:\n  @main at 2:3: q: int = div n n;\n";
    prove(BEFORE, &after, &["after.bril"]).success().stdout(words);
    assert_eq!(json_of(&prove(BEFORE, &after, &["after.bril", "--strict", "--json"]).code(1))["args"], json!(["0"]));
}

#[test]
fn a_difference_starts_from_the_arguments_given() {
    let (before, after) = (format!("# ARGS: 30\n{BEFORE}"), BEFORE.replace("add", "mul"));
    let verdict = json_of(&prove(&before, &after, &["after.bril", "--json"]).code(1));
    assert_eq!((&verdict["verdict"], &verdict["args"]), (&json!("differs"), &json!(["30"])));
    assert_eq!(verdict["detail"], r#"line 1: BEFORE prints "60", but AFTER prints "900""#);
    assert_eq!(json_of(&prove(&before, &after, &["after.bril", "--json", "--args", "-7"]))["args"], json!(["-7"]));
}

#[test]
fn unknown_has_status_3_and_both_places() {
    let verdict =
        json_of(&prove(BEFORE, &BEFORE.replace("add", "mul"), &["after.bril", "--json", "--tries=0"]).code(3));
    let place = |computes| json!({"function": "main", "index": 2, "position": {"row": 4, "col": 3}, "instruction": "print m;", "computes": computes});
    let expected =
        json!({"verdict": "unknown", "reason": "an operand differs", "before": place("2*n"), "after": place("n*n")});
    assert_eq!(verdict, expected);
}

#[cfg(unix)]
#[test]
fn a_pass_is_a_shell_command() {
    prove(BEFORE, "", &["--pass", "cat"]).success().stdout("proved\n");
    prove(BEFORE, "", &["--pass", "sed s/add/mul/"]).code(1);
    assert_error(prove(BEFORE, "", &["--pass", "echo oops >&2; exit 1"]), "oops");
}

#[test]
fn bad_input_is_an_error() {
    assert_error(prove(BEFORE, "@main {", &["after.bril"]), "after.bril:1");
    assert_error(prove(BEFORE, "", &["missing.json"]), "cannot read missing.json");
    assert_error(prove("@main { .a: .a: }", BEFORE, &["after.bril"]), "defined twice");
    assert_error(prove(BEFORE, "", &[]), "AFTER");
}
