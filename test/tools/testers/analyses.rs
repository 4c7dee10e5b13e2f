//! `--analysis` through the tools. The library's own tests go through the layouts and the rules.

use super::Folder;

const LOOP: &str = "@main(n: int) {\n  i: int = const 0;\n.head:\n  more: bool = lt i n;\n  br more .body .end;\n\
                    .body:\n  i: int = add i n;\n  jmp .head;\n.end:\n  print i;\n}\n";

#[test]
fn our_own_reports_are_right_answers() {
    let folder = Folder::with(&[]);
    for what in ["cfg", "dom", "idom", "frontier", "live", "reaching", "const-blocks"] {
        let report = if what == "idom" { "dom" } else { what };
        folder
            .sh(&format!("bril-fuzz --count 4 --analysis {what} 'bril-analyze {report} --json'"))
            .expect(0, "no failure");
    }
    folder.sh("bril-fuzz --analysis alive cat").expect(2, "one of cfg, dom, idom");
}

#[test]
fn a_wrong_analysis_is_found_compared_and_shrunk() {
    let folder = Folder::with(&[("a.bril", LOOP)]);
    let blind_to_print = "'sed s/print/free/ | bril2txt | grep -v free | bril2json | bril-analyze live --json'";
    folder.sh(&format!("bril-fuzz --reduce-seconds 0 --analysis live {blind_to_print}")).expect(1, "# unsound result");
    // The program has no `# ARGS:`, and needs none.
    let ran = folder.sh(&format!("bril-compare --analysis live {blind_to_print} a.bril"));
    let ran = ran.expect(1, "@main, block .end: `i` is missing from the live variables at its start (unsound)");
    let ran = folder.sh(ran.stdout.split("to shrink it: ").nth(1).unwrap()).expect(0, "# unsound result");
    assert!(ran.instructions() <= 2, "{}", ran.stdout);
    folder.sh("bril-compare --csv --analysis cfg 'bril-analyze cfg --json' a.bril").expect(0, "--json,ok\r\n");
}

#[test]
#[ignore = "needs python3"]
fn a_students_analyses_are_judged_as_they_print() {
    let folder = Folder::with(&[("analyses.py", include_str!("../../coursework/analyses.py"))]);
    let python = folder.run(&["python3", "-c", "import sys; print(sys.executable)"]).stdout;
    let fuzz = |what: &str, bug: &str| {
        let command = format!("'{}' -S analyses.py {what} {bug}", python.trim());
        folder.run(&["bril-fuzz", "--count", "100", "--analysis", what, &command])
    };
    for (what, bug, verdict) in [
        ("cfg", "no-fall-through", "unsound"),
        ("dom", "one-round", "unsound"),
        ("dom", "unreachable-predecessor", "imprecise"),
        // The farthest is always the entry that it added, which does dominate.
        ("idom", "farthest", "imprecise"),
        ("frontier", "not-strict", "unsound"),
        ("live", "kill-after-gen", "unsound"),
        ("reaching", "no-kill", "imprecise"),
        ("const-blocks", "no-parameters", "unsound"),
    ] {
        fuzz(what, "").expect(0, "100 programs");
        let ran = fuzz(what, bug).expect(1, &format!("# {verdict} result"));
        assert!(ran.instructions() <= 12, "{}", ran.stdout);
    }
}
