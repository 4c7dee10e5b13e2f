//! `interp` as a user meets it: flags, arguments, bad input and the files that it writes.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use assert_cmd::assert::Assert;
use assert_cmd::cargo::{cargo_bin, cargo_bin_cmd};
use brilkit::Program;
use serde_json::{Value, json};
use tempfile::TempDir;

fn interp(text: &str, args: &[&str]) -> Assert {
    cargo_bin_cmd!("interp").args(args).write_stdin(Program::from_text(text).unwrap().to_json()).assert()
}

fn stderr(run: &Assert) -> String {
    String::from_utf8_lossy(&run.get_output().stderr).into()
}

#[track_caller]
fn assert_error(run: Assert, stdout: &'static str, words: &str) {
    let message = stderr(&run);
    assert!(message.starts_with("error: ") && message.contains(words), "{message}");
    run.code(2).stdout(stdout);
}

const ECHO: &str = "@main(n: int, x: float, b: bool, c: char) { print n x b c; }";

const COUNTDOWN: &str = "@main(n: int) {
  one: int = const 1;
.top:
  n: int = call @less n one;
  more: bool = ge n one;
  br more .top .done;
.never:
  print one;
.done:
}
@less(a: int, b: int): int { c: int = sub a b; ret c; }";

#[test]
fn flags_may_stand_among_negative_arguments() {
    interp(ECHO, &["-9223372036854775808", "-p", "-2.5", "true", "-"])
        .success()
        .stdout("-9223372036854775808 -2.50000000000000000 true -\n")
        .stderr("total_dyn_inst: 1\n");
    interp(ECHO, &["1e3", "-1e-3", "false", "é", "-p"]).success().stdout("1000 -0.00100000000000000 false é\n");
    interp(ECHO, &["0", "-.5", "false", "x"]).success().stdout("0 -0.50000000000000000 false x\n");
    interp(ECHO, &["0", "-Infinity", "false", "x", "-p"]).success().stdout("0 -Infinity false x\n");
}

#[test]
fn text_comes_from_a_flag_or_a_file_name() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("countdown.bril");
    fs::write(&path, COUNTDOWN).unwrap();
    cargo_bin_cmd!("interp").args(["-p", "2", "-f"]).arg(path).assert().success().stderr("total_dyn_inst: 11\n");
    cargo_bin_cmd!("interp")
        .args(["-tp", "2"])
        .write_stdin(COUNTDOWN)
        .assert()
        .success()
        .stderr("total_dyn_inst: 11\n");
}

#[test]
fn wrong_arguments_are_named() {
    assert_error(interp(ECHO, &["1"]), "", "takes 4 arguments (n: int, x: float, b: bool, c: char), but was given 1");
    assert_error(interp(ECHO, &["1.5", "1", "true", "c"]), "", "`n` of @main must be an int");
    assert_error(interp(ECHO, &["9223372036854775808", "1", "true", "c"]), "", "at most 64 bits");
    assert_error(interp(ECHO, &["1", "NaN", "true", "c"]), "", "`x` of @main must be a float");
    assert_error(interp(ECHO, &["1", "1", "yes", "c"]), "", "`b` of @main must be `true` or `false`");
    assert_error(interp(ECHO, &["1", "1", "true", "cc"]), "", "`c` of @main must be one character");
}

#[test]
fn bad_programs_are_refused_before_they_run() {
    let json = |text: &'static str| cargo_bin_cmd!("interp").write_stdin(text).assert();
    assert_error(json(r#"{"functions": [{"name": "ma"#), "", "<stdin>:1:");
    assert_error(json(r#"{"functions": [{"name": "main"}]}"#), "", "instrs");
    let huge =
        r#"{"functions": [{"name": "main", "instrs": [{"op": "const", "dest": "x", "type": "int", "value": 1e30}]}]}"#;
    assert_error(json(huge), "", "out of range");
    assert_error(interp("@f {}", &[]), "", "no function @main");
    assert_error(interp("@main { print; } @unused { .a: .a: }", &[]), "", "label .a is defined twice");
}

#[test]
fn a_fault_matters_only_if_it_runs_or_is_checked_for() {
    let text = "@main(go: bool) { x = const 1; print x; br go .bad .end; .bad: frobnicate x; jmp .nowhere; .end: }";
    interp(text, &["false"]).success().stdout("1\n");
    assert_error(interp(text, &["true"]), "1\n", "unknown opcode `frobnicate`");
    let checked = interp(text, &["--check"]).code(2).stdout("");
    assert!(stderr(&checked).contains("nowhere"));
    interp(ECHO, &["-c"]).success().stdout("").stderr("");
}

#[test]
fn an_unlinked_import_is_named() {
    let text = r#"from "lib.bril" import @gcd as @g; @main { print; call @g; }"#;
    assert_error(interp(text, &[]), "\n", r#"@g is imported from "lib.bril", but not linked"#);
}

#[test]
fn a_forced_engine_refuses_what_it_cannot_take() {
    for text in [
        "@main { x: int = const 1; print x; } @unused { jmp .nowhere; }",
        "@main { no: bool = const false; .top: speculate; br no .top .on; .on: commit; x: int = const 1; print x; }",
    ] {
        interp(text, &[]).success().stdout("1\n");
        assert_error(interp(text, &["--engine", "bytecode"]), "", "only the reference engine can run this program");
    }
}

#[test]
fn exit_sets_the_status_and_skips_the_leak_check() {
    let text = "@main { n: int = const 263; p: ptr<int> = alloc n; exit n; print n; }";
    interp(text, &["-p"]).code(7).stdout("").stderr("total_dyn_inst: 3\n");
}

#[test]
fn an_error_shows_its_line_and_the_calls() {
    let text = "@main {\n  z: int = const 0;\n  call @f z;\n}\n@f(z: int) {\n  q: int = div z z;\n}";
    let message = stderr(&cargo_bin_cmd!("interp").arg("-t").write_stdin(text).assert().code(2));
    assert!(message.starts_with("error: <stdin>:6:3: division by zero\n"), "{message}");
    assert!(message.ends_with("first:\n  @f at 6:3: q: int = div z z;\n  @main at 3:3: call @f z;\n"), "{message}");
}

#[test]
fn limits_name_themselves_and_keep_earlier_output() {
    interp(COUNTDOWN, &["2", "--max-steps", "11"]).success();
    assert_error(interp(COUNTDOWN, &["2", "--max-steps", "10"]), "", "limit of 10 steps");
    let allocates = "@main(n: int) { print; p: ptr<int> = alloc n; free p; }";
    interp(allocates, &["100", "--max-memory", "1K"]).success();
    assert_error(interp(allocates, &["128", "--max-memory", "1K"]), "\n", "memory limit of 1024 bytes");
    assert_error(interp(allocates, &["9223372036854775807"]), "\n", "memory limit of 4294967296 bytes");
    assert_error(interp(allocates, &["1", "--max-memory", "lots"]), "", "512M");
}

#[test]
fn runaway_recursion_stops_at_ten_million_frames() {
    let run = interp("@main { print; call @f; } @f { call @f; }", &[]);
    assert!(stderr(&run).contains("... 9999984 more ..."));
    assert_error(run, "\n", "limit of 10000000 call frames");
}

#[test]
fn a_million_allocations_fit_the_room_for_one() {
    let text = "@main { one: int = const 1; n: int = const 1000000;
        .top: p: ptr<int> = alloc one; free p; n: int = sub n one; more: bool = ge n one; br more .top .end; .end: }";
    interp(text, &["-p", "--max-memory", "200"]).success().stderr("total_dyn_inst: 5000002\n");
}

#[test]
fn an_endless_printer_reaches_its_reader_and_stops_quietly_when_that_leaves() {
    for engine in [&[][..], &["--engine", "bytecode"], &["--engine", "reference"]] {
        let mut command = std::process::Command::new(cargo_bin!("interp"));
        command.arg("-t").args(engine).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(b"@main { x: int = const 7; .top: print x; jmp .top; }").unwrap();
        let first = BufReader::new(child.stdout.take().unwrap()).lines().next();
        let ending = child.wait_with_output().unwrap();
        assert_eq!((first.unwrap().unwrap().as_str(), ending.status.code(), ending.stderr), ("7", Some(0), vec![]));
    }
}

/// Runs with a flag that takes a file, and reads the file.
fn report(text: &str, flag: &str, args: &[&str], status: i32) -> String {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("report");
    interp(text, &[&[flag, path.to_str().unwrap()], args].concat()).code(status);
    fs::read_to_string(path).unwrap()
}

#[test]
fn a_trace_has_a_line_for_each_instruction_that_ran() {
    let trace = report(COUNTDOWN, "--trace", &["2"], 0);
    let lines: Vec<Value> = trace.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.len(), 11);
    let sub = json!({"op": "sub", "dest": "c", "type": "int", "args": ["a", "b"]});
    assert_eq!(lines[2], json!({"depth": 2, "function": "less", "index": 0, "instr": sub, "value": 1}));
    assert_eq!([&lines[1]["value"], &lines[3]["value"], &lines[10]["value"]], [&Value::Null, &json!(1), &json!(false)]);
    assert_eq!(report(COUNTDOWN, "--trace", &["2", "--max-steps", "4"], 2).lines().count(), 4);
    assert_error(interp(COUNTDOWN, &["2", "--trace", "no/such/folder"]), "", "cannot write no/such/folder");
}

#[test]
fn a_trace_may_be_a_window_on_the_run() {
    let whole = report(COUNTDOWN, "--trace", &["2"], 0);
    let lines: Vec<&str> = whole.split_inclusive('\n').collect();
    let part = |flags: &[&str]| report(COUNTDOWN, "--trace", &[&["2"], flags].concat(), 0);
    assert_eq!(part(&["--trace-start", "3", "--trace-length", "4"]), lines[3..7].concat());
    assert_eq!(part(&["--trace-start", "9"]), lines[9..].concat());
    assert_eq!(part(&["--trace-length", "0"]), "");
}

#[test]
fn one_report_never_replaces_the_other() {
    let folder = TempDir::new().unwrap();
    let [trace, counts] = ["x", "./x"].map(|name| folder.path().join(name).to_str().unwrap().to_string());
    assert_error(interp(COUNTDOWN, &["2", "--trace", &trace, "--block-counts", &counts]), "", "name the same file");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    interp(COUNTDOWN, &["2", "--trace", &trace, "--block-counts", &format!("{counts}y")]).success();
}

#[test]
fn a_report_never_replaces_the_program() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("countdown.bril");
    fs::write(&path, COUNTDOWN).unwrap();
    for flag in ["--trace", "--block-counts"] {
        assert_error(
            cargo_bin_cmd!("interp").args(["2", flag]).arg(&path).arg("-f").arg(&path).assert(),
            "",
            "is an input",
        );
        assert_eq!(fs::read_to_string(&path).unwrap(), COUNTDOWN);
    }
}

#[cfg(unix)]
#[test]
fn a_trace_may_go_to_standard_output() {
    let run = interp(COUNTDOWN, &["2", "--trace", "/dev/stdout"]).success();
    assert_eq!(run.get_output().stdout.lines().count(), 11);
}

#[test]
fn leaks_can_be_allowed() {
    let text = "@main { n: int = const 1; p: ptr<int> = alloc n; }";
    assert_error(interp(text, &[]), "", "memory leak");
    interp(text, &["--allow-leaks", "-p"]).success().stderr("total_dyn_inst: 2\n");
}

#[test]
fn missing_arguments_point_to_the_comment_that_has_them() {
    let run = cargo_bin_cmd!("interp").arg("-t").write_stdin(format!("# ARGS: 12\n{COUNTDOWN}")).assert();
    assert_error(run, "", "was given 0\nthe file has `# ARGS: 12`");
}

#[test]
fn a_slip_of_the_keyboard_gets_a_guess() {
    for (body, words) in [
        ("print totl;", "undefined variable `totl`; did you mean `total`?"),
        ("jmp .dnoe; .done:", "did you mean `.done`?"),
        ("call @mian;", "did you mean `@main`?"),
        ("prnt total;", "did you mean `print`?"),
        ("jmp done; .done:", "as in `.done`"),
        ("call main;", "as in `@main`"),
        ("print total2; total2: int = id total;", "undefined variable `total2` ("),
    ] {
        assert_error(interp(&format!("@main {{ total: int = const 1; {body} }}"), &[]), "", words);
    }
}

#[test]
fn block_counts_cover_every_block() {
    let counts = |text, args| serde_json::from_str::<Value>(&report(text, "--block-counts", args, 0)).unwrap();
    let expected = json!({"main": {"entry": 1, "top": 3, "never": 0, "done": 1}, "less": {"entry": 3}});
    assert_eq!(counts(COUNTDOWN, &["3"]), expected);
    let guarded = "@main(ok: bool) { .start: speculate; guard ok .out; commit; .out: }";
    assert_eq!(counts(guarded, &["true"]), json!({"main": {"start": 1, "block": 1, "out": 1}}));
    assert_eq!(counts(guarded, &["false"]), json!({"main": {"start": 1, "block": 0, "out": 1}}));
}
