//! `bril-link`, on files in a temporary folder.

use std::fs;

use assert_cmd::Command;
use assert_cmd::cargo::cargo_bin_cmd;
use brilkit::Program;
use tempfile::TempDir;

struct Project(TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self(folder)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = cargo_bin_cmd!("bril-link");
        command.current_dir(self.0.path()).args(args);
        command
    }

    fn link(&self, args: &[&str]) -> String {
        String::from_utf8(self.command(args).assert().success().get_output().stdout.clone()).unwrap()
    }

    #[track_caller]
    fn assert_links(&self, args: &[&str], functions: &[&str], output: &'static str) {
        let json = self.link(args);
        let program = Program::from_json(&json).unwrap();
        assert_eq!(program.functions.iter().map(|it| it.name.as_str()).collect::<Vec<_>>(), functions);
        assert!(program.imports.is_empty() && !json.contains("\"pos\""));
        cargo_bin_cmd!("interp").write_stdin(json).assert().success().stdout(output);
    }

    #[track_caller]
    fn assert_refused(&self, message: &str) {
        let assert = self.command(&["main.bril"]).assert().code(2).stdout("");
        let stderr = String::from_utf8_lossy(&assert.get_output().stderr);
        assert!(stderr.starts_with("error: ") && stderr.contains(message), "{stderr}");
    }
}

fn printer(name: &str, number: i64) -> String {
    format!("@{name} {{ x: int = const {number}; print x; }}")
}

#[test]
fn each_file_keeps_its_own_meaning_of_a_name() {
    let main =
        format!("from \"lib.bril\" import @f as @g; @main {{ call @g; call @helper; }} {}", printer("helper", 1));
    let library =
        format!("@f {{ call @helper; call @main; }} {} {} @unused {{}}", printer("helper", 2), printer("main", 3));
    let project = Project::new(&[("main.bril", &main), ("lib.bril", &library)]);
    project.assert_links(&["main.bril"], &["main", "helper", "g", "helper.1", "main.1"], "2\n3\n1\n");
}

#[test]
fn a_diamond_has_one_copy_of_its_base_by_whatever_path() {
    let project = Project::new(&[
        ("main.bril", r#"from "left.bril" import @l; from "sub/right.bril" import @r; @main { call @l; call @r; }"#),
        ("left.bril", r#"from "base.json" import @b; @l { call @b; }"#),
        ("sub/right.bril", r#"from "../base.json" import @b as @base; @r { call @base; }"#),
        ("base.json", r#"{"functions": [{"name": "b", "instrs": [{"op": "print"}]}]}"#),
    ]);
    project.assert_links(&["main.bril"], &["main", "l", "r", "b"], "\n\n");
}

#[test]
fn files_may_import_from_each_other_and_pass_imports_on() {
    let main = format!("from \"middle.bril\" import @far; @main {{ call @far; }} {}", printer("near", 4));
    let project = Project::new(&[
        ("main.bril", &main),
        ("middle.bril", r#"from "far.bril" import @f as @far;"#),
        ("far.bril", r#"from "main.bril" import @near; @f { call @near; }"#),
    ]);
    project.assert_links(&["main.bril"], &["main", "near", "far"], "4\n");
}

#[test]
fn the_search_starts_beside_the_importing_file_and_then_follows_the_flags() {
    let main = r#"from "a.bril" import @a; from "b.bril" import @b; @main { call @a; call @b; }"#;
    let project = Project::new(&[
        ("src/main.bril", main),
        ("src/a.bril", &printer("a", 1)),
        ("first/a.bril", &printer("a", 2)),
        ("first/b.bril", &printer("b", 3)),
        ("second/b.bril", &printer("b", 4)),
    ]);
    project.assert_links(&["-L", "first", "-L", "second", "src/main.bril"], &["main", "a", "b"], "1\n3\n");
    project.assert_links(&["-L", "second", "-L", "first", "src/main.bril"], &["main", "a", "b"], "1\n4\n");
    let from_stdin = project.command(&["-t", "-L", "src", "-L", "first"]).write_stdin(main).assert().success();
    from_stdin.stdout(project.link(&["-L", "first", "src/main.bril"]));
}

#[test]
fn what_cannot_be_resolved_is_named_with_the_file_at_fault() {
    let import = r#"from "lib.bril" import @f;"#;
    let cases = [
        (r#"from "gone.bril" import @f;"#, "", r#"main.bril: cannot find "gone.bril" in `.`"#),
        (import, "@g {}", r#"main.bril: "lib.bril" has no function @f"#),
        (r#"from "lib.bril" import @f; @f {}"#, "@f {}", "main.bril: the name @f is taken"),
        (r#"from "lib.bril" import @f, @g as @f;"#, "@f {} @g {}", "main.bril: the name @f is taken"),
        (import, r#"from "main.bril" import @f;"#, "in a circle"),
        (import, "@f {}\n@f {}", "lib.bril:2:1: @f is defined twice"),
        (import, "@f { print }", "lib.bril:1:"),
        (
            r#"from "lib.bril" import @f; @g {}"#,
            "@f {\n  call @g;\n}",
            "lib.bril:2:3: @g is neither defined nor imported",
        ),
    ];
    for (main, library, message) in cases {
        Project::new(&[("main.bril", main), ("lib.bril", library)]).assert_refused(message);
    }
}

#[test]
fn running_an_unlinked_import_names_it() {
    let unlinked = r#"from "lib.bril" import @f; @main { call @f; }"#;
    for mut tool in [cargo_bin_cmd!("interp"), cargo_bin_cmd!("emit-llvm")] {
        let assert = tool.arg("-t").write_stdin(unlinked).assert().code(2);
        let stderr = String::from_utf8_lossy(&assert.get_output().stderr);
        assert!(stderr.contains("@f is imported") && stderr.contains("bril-link"), "{stderr}");
    }
}
