//! `bril-analyze`: its text, its JSON and its pictures.

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::json;
use tempfile::NamedTempFile;

const COUNTER: &str = "@main(n: int) {
  i: int = const 0;
  step: int = const 8;
.loop:
  i: int = add i step;
  more: bool = lt i n;
  br more .loop .end;
.end:
  print i;
}";

fn stdout_of(command: &mut Command, input: &str) -> String {
    String::from_utf8(command.write_stdin(input).assert().success().get_output().stdout.clone()).unwrap()
}

fn analyze(args: &[&str], input: &str) -> String {
    stdout_of(cargo_bin_cmd!("bril-analyze").args(args), input)
}

#[track_caller]
fn assert_refuses(args: &[&str], input: &str, complaint: &str) {
    let refusal = cargo_bin_cmd!("bril-analyze").args(args).write_stdin(input).assert().code(2).stdout("");
    let stderr = String::from_utf8_lossy(&refusal.get_output().stderr);
    assert!(stderr.starts_with("error: ") && stderr.contains(complaint), "{stderr}");
}

#[test]
fn the_manual_shows_what_each_analysis_prints() {
    let manual = include_str!("../../docs/analyses.md");
    assert!(manual.contains(COUNTER));
    for what in ["cfg", "dom", "frontier", "loops", "live", "reaching", "const", "divisibility"] {
        let shown = format!("$ bril-analyze {what} counter.bril\n{}```", analyze(&[what, "-t"], COUNTER));
        assert!(manual.contains(&shown), "{shown}");
    }
}

#[test]
fn json_has_sorted_keys_and_trailing_zeros() {
    let expected = "{\n  \"main\": {\n    \"i\": 3,\n    \"n\": 0,\n    \"step\": 3\n  }\n}\n";
    assert_eq!(analyze(&["divisibility", "--json", "-t"], COUNTER), expected);
}

#[test]
fn bad_usage_and_bad_programs_are_errors() {
    assert_refuses(&["live", "--dot", "-t"], COUNTER, "only `cfg` and `dom`");
    assert_refuses(&["cfg", "--dot", "--json", "-t"], COUNTER, "cannot be used with");
    assert_refuses(&["cfg", "--counts", "counts.json", "-t"], COUNTER, "--dot");
    assert_refuses(&["dom", "-t"], "@main {\n  jmp .a;\n}", "<stdin>:2:3: label .a is not defined");
}

#[test]
fn pictures_label_branches_and_mark_back_edges() {
    let edges = |what| {
        let picture = analyze(&[what, "--dot", "-t"], COUNTER);
        assert!(picture.contains("i: int = add i step;"));
        Vec::from_iter(picture.lines().filter(|line| line.contains(" -> ")).map(|line| line.trim().to_string()))
    };
    let flow = edges("cfg");
    assert_eq!([&flow[0], &flow[2]], ["f0b0 -> f0b1;", r#"f0b1 -> f0b2 [label=" false "];"#]);
    assert!(flow[1].starts_with(r#"f0b1 -> f0b1 [label=" true ", class="back", style=dashed"#), "{flow:?}");
    assert_eq!(edges("dom"), ["f0b0 -> f0b1;", "f0b1 -> f0b2;"]);
}

#[test]
fn counts_from_the_interpreter_shade_the_hot_blocks() {
    let file = NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    stdout_of(cargo_bin_cmd!("interp").args(["-t", "--block-counts", path, "800"]), COUNTER);
    let args = ["cfg", "--dot", "-t", "--counts", path];
    let picture = analyze(&args, COUNTER);
    let is_hottest = |label| picture.lines().find(|line| line.contains(label)).unwrap().contains("#ff9150");
    assert!(is_hottest(".loop  × 100<") && !is_hottest(".end  × 1<"), "{picture}");

    assert_refuses(&args, "@main { .loop: }", "another program, whose @main has a block .end");
    assert_refuses(&args, "@other { }", "another program, which has a function @main");
    fs::write(path, "[1]").unwrap();
    assert_refuses(&args, COUNTER, "is not what `interp --block-counts` writes");
}

/// Names with everything that DOT, HTML or SVG could take for markup, a huge name and a huge block.
fn awkward_program() -> String {
    let huge = "w".repeat(40_000);
    let names = ["a\"b", r"\N\l\", "{x|y}", "</td>&amp;]]>", "\0\u{1}\n\u{7f}\u{ffff}", "é漢😀", "]", "", &huge];
    let block = |name: &&str| {
        let value = name.chars().next().unwrap_or('x');
        [json!({"label": name}), json!({"op": "const", "dest": name, "type": "char", "value": value})]
    };
    let instrs = Vec::from_iter(names.iter().flat_map(block).chain(std::iter::repeat_n(json!({"op": "nop"}), 5000)));
    json!({"functions": [{"name": names[3], "instrs": instrs}, {"name": "", "instrs": []}]}).to_string()
}

#[test]
fn any_name_stays_text() {
    let picture = analyze(&["cfg", "--dot"], &awkward_program());
    for text in [r"&quot;\\\\N\\\\l\\\\&quot;", "&lt;/td&gt;&amp;amp;&#93;&#93;&gt;", r"\\u{7f}\\u{ffff}", "more lines"]
    {
        assert!(picture.contains(text), "{text}");
    }
    assert!(picture.chars().all(|character| character == '\n' || !character.is_control()));
}

/// Graphviz only warns of some bad labels, so it must also be silent.
fn render(picture: &str) -> String {
    let rendered = Command::new("dot").arg("-Tsvg").write_stdin(picture).assert().success().stderr("");
    String::from_utf8(rendered.get_output().stdout.clone()).unwrap()
}

#[test]
#[ignore = "needs dot"]
fn graphviz_shows_awkward_names_as_they_are() {
    let svg = render(&analyze(&["cfg", "--dot"], &awkward_program()));
    for text in [r"\\N\\l\\", "{x|y}", "&lt;/td&gt;&amp;amp;]]&gt;", "é漢😀", r"\u0000\u0001\n"] {
        assert!(svg.contains(text), "{text}");
    }
}

#[test]
#[ignore = "needs dot"]
fn graphviz_renders_every_benchmark() {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let folders = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("benchmarks"));
    let files = folders.flat_map(|folder| entries(&folder));
    let programs = Vec::from_iter(files.filter(|path| path.extension().is_some_and(|it| it == "bril")));
    assert!(programs.len() >= 12);
    for path in programs {
        for what in ["cfg", "dom"] {
            assert!(render(&analyze(&[what, "--dot", path.to_str().unwrap()], "")).contains("@main"));
        }
    }
}
