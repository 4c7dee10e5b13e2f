//! `--prove` in the three testers.

use serde_json::json;

use super::{COUNTDOWN, Folder};

/// Only one value of `n`, far from its own argument, takes the first way.
const RARE: &str = "# ARGS: 3\n@main(n: int) {\n  key: int = const 4711;\n  hit: bool = eq n key;\n  \
                    br hit .rare .usual;\n.rare:\n  d: int = sub n key;\n  print d;\n.usual:\n  print n;\n}\n";

const IDLE_DIVISION: &str = "# ARGS: 3\n@main(n: int) { q: int = div n n; print n; }";

/// Deleting the store is right, but beyond the prover.
const IDLE_STORE: &str = "# ARGS: 3\n@main(n: int) {\n  one: int = const 1;\n  p: ptr<int> = alloc one;\n  \
                          store p one;\n  print n;\n  store p n;\n  m: int = load p;\n  free p;\n  print m;\n}\n";

/// It is wrong only on `RARE`.
const PASS: &str = "bril2txt | sed '/ = div /d; /store p one/d; s/sub n key/add n key/' | bril2json";

#[test]
fn a_comparison_gives_each_verdict_in_each_format() {
    let folder =
        Folder::with(&[("a.bril", COUNTDOWN), ("b.bril", IDLE_DIVISION), ("c.bril", IDLE_STORE), ("d.bril", RARE)]);
    let compare = |flags: &[&str]| folder.run(&[&["bril-compare", "--pass", PASS, "."], flags].concat());
    compare(&[]).expect(0, "4 of 4 right").lacks("proof");
    compare(&["--prove"])
        .expect(1, "1 proved, 1 proved-unless-it-fails, 1 unknown, 1 differs")
        .expect(1, "right with the arguments `3`, but not with `4711`")
        .expect(1, " --prove ./d.bril");
    compare(&["--prove", "--csv"]).expect(1, "benchmark,run,result,proof\r\n").expect(1, ",incorrect,differs\r\n");

    let json = compare(&["--prove", "--json"]).json();
    let verdicts = [0, 1, 2, 3].map(|index| &json["programs"][index]["results"][0]["proof"]);
    assert_eq!(verdicts, ["proved", "proved-unless-it-fails", "unknown", "differs"]);
    let counts = json!({ "proved": 1, "proved-unless-it-fails": 1, "unknown": 1, "differs": 1 });
    assert_eq!(json["passes"][0]["proofs"], counts);
    folder.run(&["bril-compare", "--prove", "--pass", PASS, "b.bril", "c.bril"]).expect(0, "2 of 2 right");
}

#[test]
fn a_difference_shrinks_to_a_test_that_fails_with_no_prover() {
    let folder = Folder::with(&[("a.bril", RARE)]);
    folder.run(&["bril-reduce", "--pass", PASS, "a.bril"]).expect(2, "gets a.bril right");
    let ran = folder.run(&["bril-reduce", "--prove", "--pass", PASS, "a.bril"]).expect(0, "# wrong output");
    assert!(ran.instructions() <= 3, "{}", ran.stdout);
    Folder::with(&[("b.bril", &ran.stdout)]).run(&["bril-compare", "--pass", PASS, "b.bril"]).expect(1, "wrong output");
}

#[test]
fn the_fuzzer_counts_its_proofs_and_finds_what_one_run_hides() {
    let folder = Folder::with(&[("found/a.bril", RARE)]);
    folder.sh("bril-fuzz --prove --pass dce --features core --count 5").expect(0, "dce: 5 proved, ");
    let replay = ["bril-fuzz", "--pass", PASS, "--out", "found", "--count", "0"];
    folder.run(&replay).expect(0, "no failure").lacks("proved");
    folder.run(&[&replay[..], &["--prove"]].concat()).expect(1, "0 unknown, 1 differs").expect(1, "# wrong output");
    folder.sh("bril-fuzz --prove --backend cat").expect(2, "--pass");
}

#[test]
fn a_leak_that_is_allowed_is_no_difference_and_hides_none() {
    let allocating = RARE.replace("  hit:", "  p: ptr<int> = alloc key;\n  free p;\n  hit:");
    let folder = Folder::with(&[("a.bril", IDLE_STORE), ("b.bril", &allocating)]);
    let pass = "bril2txt | sed '/free p/d; s/sub/add/' | bril2json";
    folder.run(&["bril-compare", "--prove", "--allow-leaks", "--pass", pass, "b.bril"]).expect(1, "not with `4711`");
    folder.run(&["bril-compare", "--prove", "--allow-leaks", "--pass", pass, "a.bril"]).expect(0, "1 unknown");
}

#[test]
fn an_argument_that_breaks_a_line_leaves_the_report_a_program() {
    let text = "# ARGS: q\n@main(c: char) { k: char = const '\\n'; h: bool = ceq c k; print h; }";
    let folder = Folder::with(&[("a.bril", text)]);
    for flag in ["--prove", "--vary-args"] {
        let ran = folder.run(&["bril-reduce", flag, "--pass", "sed s/ceq/clt/", "a.bril"]).expect(0, "# wrong output");
        assert!(ran.instructions() > 0);
    }
}
