//! What can be asked beyond a right run of a pass's output, and commands that run the program themselves.

use super::{COUNTDOWN, Folder};

const DIAMOND: &str = "# ARGS: true\n@main(c: bool) {\n  n: int = const 1;\n  p: ptr<int> = alloc n;\n  free p;\n  \
                       br c .yes .end;\n.yes:\n  n: int = const 2;\n  q: ptr<int> = alloc n;\n.end:\n  free q;\n  print n;\n}\n";

#[test]
fn each_requirement_can_be_met_and_missed() {
    let folder = Folder::with(&[("a.bril", DIAMOND), ("b.bril", COUNTDOWN)]);
    let untype = "bril2txt | sed 's/unused: int = const 7/unused = const 0.5/' | bril2json";
    for (requirement, file, meets, misses, complaint) in [
        ("ssa", "a", "to-ssa", "cat", "`n` is assigned more than once"),
        ("plain", "a", "to-ssa | from-ssa", "to-ssa --form set-get", "is still there"),
        ("standard", "a", "to-ssa --form set-get", "to-ssa", "brili has no"),
        ("standard", "a", "cat", "to-ssa | from-ssa", "refuses `alloc` of 0"),
        ("standard", "b", "sed 's/: 7/: 9007199254740992/'", "sed 's/: 7/: 9007199254740993/'", "rounds"),
        ("standard", "b", "cat", untype, "reads a number as an integer"),
        ("typed", "b", "cat", untype, "does not pass bril-check"),
    ] {
        let file = format!("{file}.bril");
        let compare = |pass| folder.run(&["bril-compare", "--require", requirement, "--pass", pass, &file]);
        compare(meets).expect(0, "1 of 1 right");
        compare(misses)
            .expect(1, "ill-formed result")
            .expect(1, complaint)
            .expect(1, &format!("--require {requirement} "));
    }
}

#[test]
fn cat_is_no_ssa_pass() {
    let folder = Folder::with(&[("a.bril", DIAMOND)]);
    folder.sh("bril-fuzz --require ssa --pass to-ssa --count 5").expect(0, "no failure");
    folder.sh("bril-fuzz --require ssa --pass cat --reduce-seconds 0").expect(1, "not in SSA form");
    assert_eq!(folder.sh("bril-reduce --require ssa --pass cat a.bril").expect(0, "not in SSA form").instructions(), 2);
    folder.sh("bril-fuzz --require ssa --backend cat").expect(2, "--pass");
}

/// Prints a different number when its argument is 10 or more.
const THRESHOLD: &str = "# ARGS: 3\n@main(n: int) {\n  ten: int = const 10;\n  small: bool = lt n ten;\n  \
                         br small .small .large;\n.small:\n  print n;\n  ret;\n.large:\n  print ten;\n}\n";

#[test]
fn other_arguments_show_a_missing_guard() {
    let folder = Folder::with(&[("a.bril", THRESHOLD)]);
    // Keeps only the way that the branch goes on the arguments given.
    let tracer = r#"way=.large; for n in {args}; do [ $n -lt 10 ] && way=.small; done
                    bril2txt | sed "s/br small .*/jmp $way;/" | bril2json"#;
    folder.run(&["bril-compare", "--pass", tracer, "a.bril"]).expect(0, "1 of 1 right");
    folder.run(&["bril-compare", "--vary-args", "--pass", "bril-opt", "a.bril"]).expect(0, "1 of 1 right");
    folder
        .run(&["bril-compare", "--vary-args", "--pass", tracer, "a.bril"])
        .expect(1, "right with the arguments `3`, but not with `100`: line 1: expected \"10\", got \"100\"");
    folder
        .run(&["bril-reduce", "--vary-args", "--pass", tracer, "a.bril"])
        .expect(0, "# it is right with the arguments")
        .expect(0, "# expected with those:");
}

#[test]
fn other_arguments_become_the_tests_own_if_the_pass_ignores_them() {
    let folder = Folder::with(&[("a.bril", THRESHOLD)]);
    let pass = "bril2txt | sed 's/br small .*/jmp .small;/' | bril2json";
    folder.run(&["bril-reduce", "--vary-args", "--pass", pass, "-o", "b.bril", "a.bril"]).expect(0, "");
    folder.run(&["bril-compare", "--pass", pass, "b.bril"]).expect(1, "wrong output");
}

#[test]
fn a_back_end_must_give_the_programs_output_and_status() {
    let folder =
        Folder::with(&[("a.bril", COUNTDOWN), ("fails.bril", "@main { z: int = const 0; q: int = div z z; }")]);
    for (file, backend, verdict, detail) in [
        ("a.bril", "interp {args}", "ok", ""),
        ("fails.bril", "interp", "ok", ""),
        ("a.bril", "sed s/sub/add/ | interp {args}", "wrong-output", "line 2"),
        ("a.bril", "interp {args}; exit 1", "wrong-status", "is 1, not 0"),
        ("fails.bril", "interp || true", "wrong-status", "is 0, not 2"),
        ("a.bril", "kill -SEGV $$", "crash", "SIGSEGV"),
        ("a.bril", "interp", "crash", "no `{args}`"),
    ] {
        let json = folder.run(&["bril-compare", "--json", "--backend", backend, file]).json();
        let result = &json["programs"][0]["results"][0];
        let says = result["detail"].as_str().unwrap_or("").contains(detail);
        assert!(result["verdict"] == verdict && says, "{backend}: {result}");
    }
    let ran =
        folder.run(&["bril-reduce", "--backend", "sed s/sub/add/ | interp {args}", "a.bril"]).expect(0, " = sub ");
    assert_eq!(ran.instructions(), 2);
    folder.sh("bril-fuzz --backend 'interp {args}' --features all --count 8").expect(0, "no failure");
}

#[test]
fn a_collector_is_tested_on_programs_that_never_free() {
    let folder = Folder::with(&[("a.bril", "@main { n: int = const 1; p: ptr<int> = alloc n; }")]);
    let fuzz = "bril-fuzz --features no-free --count 8 --reduce-seconds 0 --backend";
    folder.sh(&format!("{fuzz} 'interp --allow-leaks {{args}}'")).expect(0, "8  finished");
    folder.sh(&format!("{fuzz} 'interp {{args}}'")).expect(1, "the exit status is 2, not 0");
    folder.sh("bril-compare --allow-leaks --backend 'interp --allow-leaks' a.bril").expect(0, "1 of 1 right");
    folder.sh("bril-compare --backend 'interp --allow-leaks' a.bril").expect(1, "the exit status is 0, not 2");
}
