//! What every tool that reads a program has in common: encodings, errors, limits, pipes, and what passes through.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Output, Stdio};

use assert_cmd::Command;
use serde_json::{Value, json};

/// The tools that turn JSON into JSON.
const FILTERS: &[&str] = &["to-ssa", "to-ssa --form set-get", "from-ssa", "dce", "bril-opt", "bril-link"];

/// The other tools that read JSON, or text with `-t`.
const READERS: &[&str] =
    &["bril2txt", "interp", "emit-llvm", "bril-check", "bril-analyze live", "bril-analyze cfg --dot"];

const TEXT: &str = "# A comment.\n@main {\n  x: int = const 2;\n  e: char = const 'é';\n  jmp .end;\n.end:\n  x: int = add x x;\n  print x e;\n}\n";

fn json_tools() -> impl Iterator<Item = String> {
    FILTERS.iter().chain(READERS).map(|tool| tool.to_string())
}

fn text_tools() -> impl Iterator<Item = String> {
    json_tools().map(|tool| format!("{tool} -t")).chain(["bril2json".into()])
}

fn command(line: &str) -> std::process::Command {
    let mut words = line.split(' ');
    let name = format!("{}{}", words.next().unwrap(), std::env::consts::EXE_SUFFIX);
    let mut command = std::process::Command::new(Path::new(env!("CARGO_BIN_EXE_interp")).with_file_name(name));
    command.args(words);
    command
}

fn run(line: &str, input: impl Into<Vec<u8>>) -> Output {
    Command::from_std(command(line)).write_stdin(input).output().unwrap()
}

#[track_caller]
fn output_of(line: &str, input: impl Into<Vec<u8>>) -> String {
    let output = run(line, input);
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_refused(line: &str, output: &Output, message: &str) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{line}: {stderr}");
    assert!(stderr.starts_with("error: ") && stderr.contains(message), "{line}: {stderr}");
}

#[track_caller]
fn assert_all_refuse(tools: impl Iterator<Item = String>, input: impl AsRef<[u8]>, message: &str) {
    for tool in tools {
        assert_refused(&tool, &run(&tool, input.as_ref()), message);
    }
}

/// The same text as other editors and shells would save it.
fn untidy(text: &str) -> [Vec<u8>; 6] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.replace('\n', "\r\n").into(),
        format!("\u{feff}{text}").into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.replace(' ', "\t").into(),
        text.trim_end().into(),
    ]
}

#[test]
fn encodings_and_white_space_make_no_difference() {
    let json = output_of("bril2json", TEXT);
    for (tool, clean) in text_tools().map(|tool| (tool, TEXT)).chain(json_tools().map(|tool| (tool, json.as_str()))) {
        let expected = output_of(&tool, clean);
        for (index, variant) in untidy(clean).into_iter().enumerate() {
            assert_eq!(output_of(&tool, variant), expected, "{tool} on variant {index}");
        }
    }
}

#[test]
fn the_llvm_reader_takes_the_same_encodings() {
    for variant in untidy("; A comment.\ndefine i32 @main() {\n  ret i32 4\n}\n") {
        assert_eq!(run("read-llvm --run", variant).status.code(), Some(4));
    }
}

fn with_keys_reversed(value: &Value) -> String {
    let joined = |items: Vec<String>| items.join(",");
    match value {
        Value::Array(items) => format!("[{}]", joined(items.iter().map(with_keys_reversed).collect())),
        Value::Object(entries) => {
            let entry = |(key, value)| format!("{}:{}", json!(key), with_keys_reversed(value));
            format!("{{{}}}", joined(entries.iter().rev().map(entry).collect()))
        }
        _ => value.to_string(),
    }
}

#[test]
fn neither_the_order_of_keys_nor_the_format_makes_a_difference() {
    let json = output_of("bril2json", TEXT);
    let reversed = with_keys_reversed(&serde_json::from_str(&json).unwrap());
    for tool in json_tools() {
        let expected = output_of(&tool, json.as_str());
        assert_eq!(output_of(&tool, reversed.as_str()), expected, "{tool}");
        assert_eq!(output_of(&format!("{tool} -t"), TEXT), expected, "{tool} -t");
    }
}

#[test]
fn what_is_unknown_passes_through_every_filter() {
    let made =
        json!({"op": "splat", "dest": "v", "type": {"vector": "half"}, "args": ["n"], "value": [1, 2], "cost": 3});
    let used = json!({"op": "launch", "args": ["v"], "funcs": ["kernel"], "pos": {"row": 7, "col": 1}});
    let print = json!({"op": "print", "args": ["n"], "note": {"hot": true}});
    let program = json!({"version": "x", "functions": [{
        "name": "main",
        "inline": false,
        "args": [{"name": "n", "type": "int", "unit": "m"}],
        "instrs": [{"label": "top", "colour": "red"}, made, used, print],
    }]});
    for tool in FILTERS {
        let filtered: Value = serde_json::from_str(&output_of(tool, program.to_string())).unwrap();
        assert_eq!(filtered, program, "{tool}");
    }
}

#[test]
fn imports_pass_through_every_filter_but_the_linker() {
    let json = output_of("bril2json", "from \"lib.bril\" import @f as @g;\n@main { call @g; }");
    for tool in FILTERS.iter().filter(|tool| **tool != "bril-link") {
        assert_eq!(output_of(tool, json.as_str()), json, "{tool}");
    }
}

#[test]
fn a_syntax_error_shows_its_line_with_a_caret() {
    let caret = "2 |   x: int = const 1 ?;\n  |                    ^";
    assert_all_refuse(text_tools(), "@main {\n  x: int = const 1 ?;\n}", caret);
    let caret = "2 |   \"functions\": [}\n  |                 ^";
    assert_all_refuse(json_tools(), "{\n  \"functions\": [}\n", caret);
}

#[test]
fn bad_json_is_an_error_that_names_the_fault() {
    assert_all_refuse(json_tools(), "", "is empty");
    assert_all_refuse(json_tools(), r#"{"functions": [{"name": "main", "ins"#, "<stdin>:1:36");
    assert_all_refuse(json_tools(), r#"{"functions": [{"name": "main"}]}"#, "`instrs`");
    assert_all_refuse(json_tools(), b"{\"functions\":\n[\xff]}", "<stdin>:2: this is not valid UTF-8");
    assert_all_refuse(text_tools(), "@main { x: int = const 9223372036854775808; }", "out of range");
}

#[test]
fn one_format_given_for_the_other_is_pointed_out() {
    assert_all_refuse(json_tools(), TEXT, "is in Bril's text format, but JSON was expected");
    assert_all_refuse(text_tools(), r#"{"functions": []}"#, "is JSON, but Bril's text format was expected");
}

#[test]
fn types_nest_64_deep_and_no_deeper() {
    let text = |depth: usize| format!("@f(p: {}int{}) {{}} @main {{}}", "ptr<".repeat(depth), ">".repeat(depth));
    let json = |depth: usize| {
        let ty = format!("{}\"int\"{}", r#"{"ptr":"#.repeat(depth), "}".repeat(depth));
        let function = format!(r#"{{"name": "f", "args": [{{"name": "p", "type": {ty}}}], "instrs": []}}"#);
        format!(r#"{{"functions": [{function}, {{"name": "main", "instrs": []}}]}}"#)
    };
    for tool in json_tools() {
        assert_eq!(output_of(&tool, json(64)), output_of(&format!("{tool} -t"), text(64)));
    }
    for depth in [65, 100_000] {
        assert_all_refuse(text_tools(), text(depth), "nested more than 64 deep");
        assert_all_refuse(json_tools(), json(depth), "nested more than 64 deep");
    }
}

#[test]
fn deep_json_under_an_unknown_key_is_an_error_and_no_crash() {
    assert_all_refuse(json_tools(), format!(r#"{{"functions": [], "note": {}"#, "[".repeat(100_000)), "limit");
}

#[test]
fn a_file_over_1_gib_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("huge");
    // The file is sparse, so it takes no room.
    File::create(&path).unwrap().set_len((1 << 30) + 1).unwrap();
    for tool in json_tools().chain(["bril2json".into(), "read-llvm --run".into()]) {
        let flag = (tool == "interp").then_some("-f");
        assert_refused(&tool, &command(&tool).args(flag).arg(&path).output().unwrap(), "larger than 1 GiB");
    }
}

#[test]
fn a_closed_pipe_ends_a_tool_quietly() {
    for tool in text_tools() {
        let mut child =
            command(&tool).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A tool writes nothing until it has read everything, so the pipe is closed by then.
        drop(child.stdout.take());
        child.stdin.take().unwrap().write_all(TEXT.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(0), "".into()), "{tool}");
    }
}

#[test]
fn null_stands_for_an_absent_key() {
    let json = r#"{"imports": null, "functions": [{"name": "main", "args": null, "type": null,
        "instrs": [{"op": "ret", "args": null, "labels": null, "funcs": null, "dest": null, "pos": null}]}]}"#;
    assert_eq!(brilkit::Program::from_json(json), brilkit::Program::from_text("@main { ret; }"));
}

#[test]
fn a_file_from_an_old_editor_keeps_its_format_and_its_arguments() {
    let folder = tempfile::TempDir::new().unwrap();
    std::fs::write(folder.path().join("OLD.BRIL"), "# ARGS: 3\r@main(n: int) {\r  print n; # it\r}\r").unwrap();
    let mut compare = assert_cmd::cargo::cargo_bin_cmd!("bril-compare");
    let table = "benchmark,run,result\r\nOLD,baseline,1\r\nOLD,cat,1\r\n";
    compare.args(["--csv", "--pass", "cat"]).arg(folder.path()).assert().success().stdout(table);
}

#[test]
fn an_error_with_no_position_quotes_the_whole_instruction() {
    let program = brilkit::Program::from_text("@main(n: int) { call @f n; } @f(n: int): int { ret n; }").unwrap();
    assert!(brilkit::llvm::emit(&program).unwrap_err().to_string().ends_with("(in @main at `call @f n;`)"));
}

fn printing(literal: &str, pos: &str) -> String {
    let constant = format!(r#"{{"op": "const", "dest": "x", "type": "int", "value": {literal}, "pos": {pos}}}"#);
    let print = format!(r#"{{"label": "l", "pos": {pos}}}, {{"op": "print", "args": ["x"], "pos": {pos}}}"#);
    format!(r#"{{"functions": [{{"name": "main", "pos": {pos}, "instrs": [{constant}, {print}]}}]}}"#)
}

#[test]
fn a_position_may_be_anything_and_passes_through() {
    for pos in [r#"{"row": -1, "col": -1}"#, r#"{"row": 3}"#, r#"{"row": 1.5, "col": 1e99}"#, r#""a.c:3""#, "7"] {
        let program = printing("1", pos);
        assert_eq!(output_of("interp", program.clone()), "1\n");
        let written: Value = serde_json::from_str(&output_of("dce", program.clone())).unwrap();
        assert_eq!(written, serde_json::from_str::<Value>(&program).unwrap());
    }
}

#[test]
fn the_least_integer_is_read_as_javascript_spells_it_but_its_neighbour_is_not() {
    let least = format!("{}\n", i64::MIN);
    assert_eq!(output_of("interp", printing("-9223372036854776000", "null")), least);
    assert_eq!(output_of("interp -t", "@main { x: int = const -9223372036854776000; print x; }"), least);
    for beyond in ["-9223372036854775809", "-92233720368547760000", "9223372036854776000"] {
        assert_refused("interp", &run("interp", printing(beyond, "null")), "out of range");
    }
}

#[test]
fn a_label_without_its_dot_is_explained() {
    for rest in ["print x; }", "\n x: int = const 1; }", "}"] {
        let output = run("bril2json", format!("@main {{ top: {rest}"));
        assert_refused("bril2json", &output, "if `top` is a label, it needs a dot: `.top:`");
    }
}
