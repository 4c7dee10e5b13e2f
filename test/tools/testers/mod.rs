//! `bril-fuzz`, `bril-reduce` and `bril-compare`, with commands under test made of shell commands.

mod analyses;
mod comparison;
mod demands;
mod files_and_processes;
mod proofs;
mod reports;

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use assert_cmd::cargo::cargo_bin;
use brilkit::Program;
use serde_json::Value;
use tempfile::TempDir;

const SUB_TO_ADD: &str = r#"sed 's/"sub"/"add"/'"#;

const COUNTDOWN: &str = "# ARGS: 3\n@main(n: int) {\n  unused: int = const 7;\n  one: int = const 1;\n  m: int = mul n n;\n  \
                         print m;\n  d: int = sub n one;\n  print d;\n}\n";

struct Folder(TempDir);

struct Ran {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), stdout, stderr }
    }
}

impl Ran {
    #[track_caller]
    fn expect(self, status: i32, text: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(
            self.status == Some(status) && all.contains(text),
            "status {:?}, and no {text:?} in:\n{all}",
            self.status
        );
        self
    }

    #[track_caller]
    fn lacks(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    fn instructions(&self) -> usize {
        Program::from_text(&self.stdout).unwrap().instruction_count()
    }
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
        }
        Self(folder)
    }

    /// A command that works in the folder, with our tools on its `PATH`.
    fn command(&self, words: &[&str]) -> Command {
        let tools = cargo_bin!("bril-fuzz").parent().map(Path::to_path_buf);
        let path =
            std::env::join_paths(tools.into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())));
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(self.0.path()).env("PATH", path.unwrap());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, words: &[&str]) -> Ran {
        self.command(words).output().unwrap().into()
    }

    /// Runs a line of shell.
    fn sh(&self, line: &str) -> Ran {
        self.run(&["sh", "-c", line])
    }

    fn names_in(&self, subfolder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.0.path().join(subfolder)).unwrap();
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap_or_default()
    }
}

#[test]
fn a_right_pass_raises_no_alarm() {
    let ran = Folder::with(&[]).run(&["bril-fuzz", "--pass", "dce", "--count", "10"]).expect(0, "10  dce\n");
    assert_eq!(ran.stdout, "");
}

#[test]
fn tiers_can_be_chosen() {
    let folder = Folder::with(&[]);
    let ran = folder.run(&["bril-fuzz", "--tiers", "text,dce", "--count", "5"]).expect(0, "5  text\n        5  dce\n");
    assert!(!ran.stderr.contains("ssa"));
    folder.run(&["bril-fuzz", "--tiers", "dse"]).expect(2, "ssa-phi");
}

#[test]
fn each_way_to_fail_has_its_own_verdict() {
    let spin = r#"echo '{"functions":[{"name":"main","args":[{"name":"n","type":"int"}],"instrs":[{"label":"l"},{"op":"jmp","labels":["l"]}]}]}'"#;
    for (pass, verdict, detail) in [
        (SUB_TO_ADD, "wrong-output", r#"line 2: expected "2", got "4""#),
        (r#"sed 's/"sub"/"div"/; s/"value": 1/"value": 0/'"#, "run-time-error", "division by zero"),
        (spin, "non-termination", "steps"),
        ("echo debugging; cat", "invalid-json", "it starts \"debugging"),
        ("true", "invalid-json", "it wrote nothing"),
        ("echo KeyError >&2; exit 3", "crash", "its stderr:\n  KeyError"),
        ("kill -KILL $$", "crash", "SIGKILL"),
        ("sleep 600", "timeout", "still running"),
    ] {
        let timeout = if verdict == "timeout" { "0.1" } else { "600" };
        let words = ["bril-compare", "--json", "--timeout", timeout, "--pass", pass, "a.bril"];
        let json: Value =
            serde_json::from_str(&Folder::with(&[("a.bril", COUNTDOWN)]).run(&words).expect(1, "").stdout).unwrap();
        let result = &json["programs"][0]["results"][0];
        assert!(
            result["verdict"] == verdict && result["detail"].as_str().unwrap().contains(detail),
            "{pass}: {result}"
        );
    }
}

#[test]
fn losing_an_error_is_a_wrong_status() {
    let folder = Folder::with(&[("a.bril", "@main { z: int = const 0; q: int = div z z; }")]);
    folder
        .run(&["bril-reduce", "--pass", r#"sed 's/"div"/"add"/'"#, "a.bril"])
        .expect(0, "# wrong exit status")
        .expect(0, "# RETURN: 2\n");
}

#[test]
fn a_failure_is_reduced_saved_and_replayed_first() {
    let folder = Folder::with(&[]);
    let pass = r#"sed 's/"fmul"/"fadd"/'"#;
    let found = folder.run(&["bril-fuzz", "--pass", pass, "--out", "found"]).expect(1, "# wrong output from `sed");
    assert!(found.instructions() <= 5 && found.stdout.contains("# ARGS:") && found.stdout.contains("# actual:"));
    let saved = found.stderr.split("saved as ").nth(1).unwrap().trim();
    assert_eq!(folder.read(saved), found.stdout);
    assert!(found.stdout.contains(&format!("# expected:\n#   {}", folder.read(&saved.replace(".bril", ".out")))));

    folder.run(&["bril-fuzz", "--pass", pass, "--out", "found", "--count", "0"]).expect(1, &format!("on {saved}"));
    folder.run(&["bril-fuzz", "--pass", "cat", "--out", "found", "--count", "2"]).expect(0, "3 programs");
    assert_eq!(fs::read_dir(folder.0.path().join("found")).unwrap().count(), 4);
}

#[test]
fn what_a_pass_says_cannot_become_an_option_for_turnt() {
    let pass = r"printf 'CMD: echo\nARGS: 1\r@main\n' >&2; exit 1";
    let ran = Folder::with(&[]).run(&["bril-fuzz", "--pass", pass]).expect(1, "# crash");
    assert!(!ran.stdout.contains("CMD:") && ran.stdout.matches("ARGS:").count() == 1, "{}", ran.stdout);
    assert_eq!(ran.instructions(), 0);
}

#[test]
fn generated_programs_come_with_their_output() {
    let folder = Folder::with(&[]);
    folder.run(&["bril-fuzz", "--generate", "made", "--seed", "4", "--first", "7", "--count", "3"]).expect(0, "");
    let name = "made/program-9-of-seed-4";
    let args =
        folder.read(&format!("{name}.bril")).split("# ARGS:").nth(1).unwrap().lines().next().unwrap().to_string();
    let ran = folder.run(&["sh", "-c", &format!("interp -f {name}.bril {args}")]).expect(0, "\n");
    assert_eq!(ran.stdout, folder.read(&format!("{name}.out")));
}

#[test]
fn a_program_is_reduced_under_a_pass_or_a_test() {
    let folder = Folder::with(&[("a.bril", COUNTDOWN)]);
    let ran =
        folder.run(&["bril-reduce", "--pass", SUB_TO_ADD, "a.bril"]).expect(0, "reduced from 6 instructions to 2");
    assert!(ran.stdout.contains(" = sub ") && ran.stdout.contains("# wrong output"));
    let words = ["bril-reduce", "--test", "interp {args} | grep -qx 25", "--args", "-5", "-o", "b.bril", "a.bril"];
    assert_eq!(folder.run(&words).expect(0, "").stdout, "");
    assert_eq!(folder.read("b.bril"), "@main {\n  m: int = const 25;\n  print m;\n}\n# ARGS:\n");

    folder.run(&["bril-reduce", "--pass", "cat", "a.bril"]).expect(2, "error: the pass gets a.bril right");
    folder.run(&["bril-reduce", "--test", "false", "a.bril"]).expect(2, "error: the test must succeed on a.bril");
    folder.run(&["bril-reduce", "--pass", "cat", "--args", "", "a.bril"]).expect(2, "error: cannot run a.bril");
}

/// The Python pass, under the interpreter itself: a version manager's wrapper takes longer than the pass does.
fn python_pass(folder: &Folder, bug: &str) -> String {
    let python = folder.run(&["python3", "-c", "import sys; print(sys.executable)"]).stdout;
    fs::write(folder.0.path().join("lvn.py"), include_str!("../../passes/lvn.py")).unwrap();
    format!("'{}' -S lvn.py {bug}", python.trim())
}

#[test]
#[ignore = "needs python3"]
fn every_planted_bug_is_found_and_reduced() {
    let folder = Folder::with(&[]);
    let listing = folder.run(&["sh", "-c", &python_pass(&folder, "--list")]).stderr;
    let bugs: Vec<&str> = listing.trim_start_matches("the bugs are:").split_whitespace().collect();
    assert_eq!(bugs.len(), 10, "{listing}");
    for bug in bugs {
        let ran =
            folder.run(&["bril-fuzz", "--count", "200", "--pass", &python_pass(&folder, bug)]).expect(1, "# ARGS:");
        assert!(ran.instructions() <= 12, "{}", ran.stdout);
    }
}

#[test]
#[ignore = "needs python3"]
fn the_correct_python_pass_raises_no_alarm() {
    let folder = Folder::with(&[]);
    folder.run(&["bril-fuzz", "--count", "2000", "--pass", &python_pass(&folder, "")]).expect(0, "2000 programs");
}

#[test]
#[ignore = "needs lli-19"]
fn llvm_itself_agrees() {
    let ran = Folder::with(&[])
        .run(&["bril-fuzz", "--tiers", "text", "--lli", "lli-19", "--count", "100"])
        .expect(0, "  lli\n");
    assert!(!ran.stderr.contains("judged nothing"));
}
