//! `bril-compare`: its table, its other formats, and what it offers those who grade.

use serde_json::{Value, json};

use super::{COUNTDOWN, Folder, SUB_TO_ADD};

fn benchmarks() -> Folder {
    let idle = "@main { a: int = const 1; b: int = const 2; c: int = const 3; print a; }";
    Folder::with(&[("a.bril", COUNTDOWN), ("it's <b>, \"c\".bril", idle), ("library.bril", "@f {}"), ("notes.txt", "")])
}

#[test]
fn the_table_has_counts_ratios_and_their_mean() {
    let ran = benchmarks().run(&["bril-compare", "--pass", "dce", "."]).expect(0, "pass 1: 2 of 2 right: dce\n");
    let rows: Vec<Vec<&str>> = ran.stdout.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(rows[2], ["a", "6", "6", "5", "0.833", "5", "0.833"]);
    // The square root of 5/6 times 2/4.
    assert_eq!(rows[4], ["geometric", "mean", "0.645", "0.645"]);
}

#[test]
fn the_suggested_command_runs_as_printed() {
    let folder = Folder::with(&[("it's $a `b`.bril", COUNTDOWN)]);
    let ran = folder.run(&["bril-compare", "--pass", SUB_TO_ADD, "."]).expect(1, "line 2: expected \"2\", got \"4\"");
    let command = ran.stdout.split("to shrink it: ").nth(1).unwrap();
    folder.run(&["sh", "-c", command]).expect(0, "reduced from 6");
}

#[test]
fn csv_is_brenchs_and_names_stay_text() {
    let folder = benchmarks();
    let ran =
        folder.run(&["bril-compare", "--csv", "--plot", "p.svg", "--pass", "dce && true", "--pass", SUB_TO_ADD, "."]);
    let (name, sed) = (r#""it's <b>, ""c""""#, r#""sed 's/""sub""/""add""/'""#);
    let expected = format!(
        "benchmark,run,result\na,baseline,6\na,dce && true,5\na,{sed},incorrect\n\
         {name},baseline,4\n{name},dce && true,2\n{name},{sed},4\n"
    );
    assert_eq!(ran.expect(1, "to shrink it").stdout, expected.replace('\n', "\r\n"));
    let svg = folder.read("p.svg");
    for text in [">it's &lt;b&gt;, \"c\"<", ">dce &amp;&amp; true<", ">0.645<", ">wrong output<"] {
        assert!(svg.contains(text), "no {text} in {svg}");
    }
}

#[test]
fn a_program_that_cannot_run_is_a_failure_and_a_missing_path_an_error() {
    let folder = Folder::with(&[("a.bril", "@main(n: int) {}"), ("b.bril", "@main {")]);
    let ran = folder.run(&["bril-compare", "--json", "--pass", "cat", "."]).expect(1, "b.bril:1:8");
    let json: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(
        json["passes"],
        json!([{ "command": "cat", "failures": 0, "dynamic_geomean": null, "static_geomean": null }])
    );
    folder.run(&["bril-compare", "--pass", "cat", "a.bril"]).expect(1, "a.bril: cannot run, even with no pass");
    folder.run(&["bril-compare", "--pass", "cat", "c.bril"]).expect(2, "error: cannot read c.bril");
    Folder::with(&[]).run(&["bril-compare", "--pass", "cat", "."]).expect(2, "no .bril file");
}

#[test]
fn a_cell_is_never_a_formula() {
    let folder = Folder::with(&["=1.bril", "+2.bril", "-3.bril", "@4.bril", "5=.bril"].map(|name| (name, "@main {}")));
    let ran = folder.run(&["bril-compare", "--csv", "--pass", "=x", "."]).expect(1, "\n'=1,'=x,incorrect");
    let names: Vec<&str> = ran.stdout.lines().filter_map(|line| line.strip_suffix(",baseline,0")).collect();
    assert_eq!(names, ["'+2", "'-3", "5=", "'=1", "'@4"]);
}

const BRENCH: &str = r#"
extract = 'total_dyn_inst: (\d+)'
benchmarks = '../programs/**/*.bril'
timeout = 600

[runs.baseline]
pipeline = ["bril2json", "brili -p {args}"]

[runs.tidy]
pipeline = ["bril2json", "sh own.sh", "true; awk '{{ print }}'", "brili -p {args}"]

[runs.broken]
pipeline = ["bril2json -p | sed s/sub/add/ | ../target/brilirs -p {args}"]

[runs.native]
pipeline = ["bril2json", "dce", "env interp -p {args}"]
"#;

fn submissions() -> Folder {
    Folder::with(&[
        ("programs/core/a.bril", COUNTDOWN),
        ("first one/brench.toml", BRENCH),
        ("first one/own.sh", "dce"),
        ("second/brench.toml", BRENCH),
        ("second/own.sh", "cat"),
    ])
}

#[test]
fn a_brench_file_gives_names_folders_and_programs() {
    let folder = submissions();
    let ran = folder.sh("bril-compare --csv --brench 'first one/brench.toml'").expect(1, "wrong output from `broken`");
    assert_eq!(ran.stdout, "benchmark,run,result\r\na,baseline,6\r\na,tidy,5\r\na,broken,incorrect\r\na,native,5\r\n");
    folder.sh(ran.stderr.split("to shrink it: ").nth(1).unwrap()).expect(0, "reduced from 6");

    let ran = folder.sh("bril-compare --json --run tidy --brench 'first one/brench.toml' --brench second/brench.toml");
    let json = ran.expect(0, "").json();
    assert_eq!(json["passes"][1]["name"], "second/brench.toml:tidy");
    assert_eq!(json["programs"].as_array().unwrap().len(), 1);
    assert_eq!([0, 1].map(|pass| json["programs"][0]["results"][pass]["dynamic"].clone()), [5, 6]);
}

#[test]
fn a_brench_file_serves_the_other_tools() {
    let folder = submissions();
    folder.sh("cd second; bril-fuzz --brench brench.toml --run tidy --count 2").expect(0, "2  tidy\n");
    let reduce = "bril-reduce --brench second/brench.toml programs/core/a.bril";
    folder.sh(&format!("{reduce} --run broken")).expect(0, "# wrong output from `broken`");
    folder.sh(reduce).expect(2, "choose one with --run");
    folder.sh(&format!("{reduce} --run tidier")).expect(2, "there are: tidy, broken, native");
}

#[test]
fn a_bad_brench_file_is_an_error_that_says_where() {
    for (text, complaint) in [
        ("[runs.a]\npipeline = 3", "b.toml:2:12: "),
        ("[runs.baseline]\npipeline = ['bril2json', 'brili']", "no run to test"),
        ("[runs.a]\npipeline = ['bril2json', 'cat', 'brili']", "no `benchmarks`"),
        ("benchmarks = 'no/*.bril'\n[runs.a]\npipeline = ['bril2json', 'cat', 'brili']", "no file matches"),
    ] {
        Folder::with(&[("b.toml", text)]).sh("bril-compare --brench b.toml").expect(2, complaint);
    }
}

#[test]
fn a_brench_run_is_judged_on_what_the_student_wrote() {
    let runs = "[runs.own]\npipeline = ['bril2json', './brili -p {args}']\n\
                [runs.text]\npipeline = ['bril2json', 'dce', 'bril2txt', 'brilirs -t -p {args}']";
    let files = [("a.bril", COUNTDOWN), ("b.toml", runs), ("brili", "#!/bin/sh\necho wrong"), ("c.toml", "not toml")];
    let ran = Folder::with(&files).sh("chmod +x brili; bril-compare --csv --brench c.toml --brench b.toml a.bril");
    let rows = "a,baseline,6\r\na,c.toml:unreadable,incorrect\r\na,b.toml:own,incorrect\r\na,b.toml:text,5\r\n";
    assert_eq!(ran.expect(1, "c.toml:1:").stdout, format!("benchmark,run,result\r\n{rows}"));
}

#[test]
fn a_pass_that_keeps_hanging_is_given_up() {
    let folder = Folder::with(&["a.bril", "b.bril", "c.bril"].map(|name| (name, COUNTDOWN)));
    let ran = folder.sh("bril-compare -j1 --json --progress --timeout 0.05 --max-timeouts 2 --pass 'sleep 600' .");
    assert_eq!(ran.stderr, "[1/3] ./a.bril: timeout\n[2/3] ./b.bril: timeout\n[3/3] ./c.bril: skipped\n");
    let json = ran.expect(1, "").json();
    assert_eq!(json["programs"][2]["results"][0]["verdict"], "skipped");
    assert_eq!(json["passes"][0]["failures"], 3);
}
