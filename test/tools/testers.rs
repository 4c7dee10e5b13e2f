//! `bril-fuzz`, `bril-reduce` and `bril-compare`, with passes made of shell commands.

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use assert_cmd::cargo::cargo_bin;
use brilkit::Program;
use serde_json::{Value, json};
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

    fn instructions(&self) -> usize {
        Program::from_text(&self.stdout).unwrap().instruction_count()
    }
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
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
    assert_eq!(fs::read_dir(folder.0.path().join("found")).unwrap().count(), 3);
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

#[test]
fn large_streams_do_not_deadlock() {
    let long = format!("@main {{\n  x: int = const 1;\n{}}}\n", "  print x;\n".repeat(5000));
    let noisy = "head -c 1000000 /dev/zero >&2; head -c 1000000 /dev/zero | tr '\\0' ' '; cat";
    Folder::with(&[("a.bril", &long)])
        .run(&["bril-compare", "--timeout", "600", "--pass", noisy, "a.bril"])
        .expect(0, "1 of 1 right");
}

/// A command that leaves a grandchild running. That holds the pipe `alive` open for as long as it lives.
const LINGERING: &str = "(echo started; sleep 600) > alive & wait";

/// Starts a tool, calls `meanwhile` once [`LINGERING`] runs, and returns only when all of that command has gone.
fn run_lingering(folder: &Folder, words: &[&str], meanwhile: impl FnOnce(u32)) -> Ran {
    use std::io::{BufRead, BufReader};
    folder.run(&["mkfifo", "alive"]).expect(0, "");
    let tool = folder.command(words).spawn().unwrap();
    let mut lines = BufReader::new(fs::File::open(folder.0.path().join("alive")).unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "started");
    meanwhile(tool.id());
    let (sender, gone) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(lines.count()));
    gone.recv_timeout(Duration::from_secs(120)).expect("the command outlived the tool");
    tool.wait_with_output().unwrap().into()
}

fn interrupt(process: u32) {
    assert!(Command::new("sh").arg("-c").arg(format!("kill -INT {process}")).status().unwrap().success());
}

#[test]
fn a_timeout_kills_the_whole_command() {
    let words = ["bril-compare", "--timeout", "2", "--pass", LINGERING, "a.bril"];
    run_lingering(&Folder::with(&[("a.bril", COUNTDOWN)]), &words, |_| {}).expect(1, "timeout");
}

#[test]
fn an_interrupt_kills_the_whole_command() {
    let fuzz = ["bril-fuzz", "-j1", "--timeout", "600", "--pass", LINGERING];
    let compare = ["bril-compare", "--timeout", "600", "--pass", LINGERING, "a.bril"];
    for words in [fuzz, compare] {
        run_lingering(&Folder::with(&[("a.bril", COUNTDOWN)]), &words, interrupt).expect(2, "error: interrupted");
    }
}

#[test]
fn an_interrupted_reduction_gives_the_smallest_so_far() {
    let test = format!("echo >> calls; [ $(wc -l < calls) -le 2 ] || {{ {LINGERING}; }}");
    let words = ["bril-reduce", "--timeout", "600", "--test", &test, "a.bril"];
    let ran = run_lingering(&Folder::with(&[("a.bril", COUNTDOWN)]), &words, interrupt).expect(0, "# ARGS: 3\n");
    assert_eq!(ran.instructions(), 5);
}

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

/// The Python pass, under the interpreter itself: a version manager's wrapper takes longer than the pass does.
fn python_pass(folder: &Folder, bug: &str) -> String {
    let python = folder.run(&["python3", "-c", "import sys; print(sys.executable)"]).stdout;
    fs::write(folder.0.path().join("lvn.py"), include_str!("../passes/lvn.py")).unwrap();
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
