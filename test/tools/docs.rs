//! Runs every command that the documentation shows with its output.
//!
//! In a `console` block a line that starts with `$ ` is a command, and the lines below it are what it writes to both
//! streams, where `...` stands for any lines. `cat` of a file that is not there yet creates it. The commands of a page
//! run in order in one folder, which starts with a copy of the repository's examples.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A page that shows one of these is run only with the ignored tests.
const OUTSIDE_PROGRAMS: &[&str] = &["python3", "clang", "opt", "lli", "dot", "turnt"];

struct Shown<'a> {
    command: String,
    output: Vec<&'a str>,
}

fn commands_shown(page: &str) -> Vec<Shown<'_>> {
    let mut shown: Vec<Shown> = Vec::new();
    let mut lines = page.lines();
    while lines.any(|line| line == "```console") {
        for line in lines.by_ref().take_while(|line| *line != "```") {
            match (line.strip_prefix("$ "), shown.last_mut()) {
                (_, Some(last)) if last.command.ends_with('\\') => last.command += &format!("\n{line}"),
                (Some(command), _) => shown.push(Shown { command: command.into(), output: vec![] }),
                (None, last) => last.expect("a block starts with a command").output.push(line),
            }
        }
    }
    shown
}

fn fits(pattern: &[&str], lines: &[&str]) -> bool {
    match (pattern, lines) {
        ([first, rest @ ..], _) if first.trim() == "..." => (0..=lines.len()).any(|skip| fits(rest, &lines[skip..])),
        ([first, rest @ ..], [line, later @ ..]) => first.trim_end() == line.trim_end() && fits(rest, later),
        _ => pattern.is_empty() && lines.iter().all(|line| line.is_empty()),
    }
}

fn needs_outside_program(shown: &Shown) -> bool {
    let mut words = shown.command.split([' ', '\'', '"']);
    words.any(|word| OUTSIDE_PROGRAMS.contains(&word.trim_end_matches("-19")))
}

fn folder_with_examples() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let sources = ["benchmarks", "examples", "test"].map(|name| Path::new(ROOT).join(name));
    assert!(Command::new("cp").arg("-R").args(sources).arg(folder.path()).status().unwrap().success());
    folder
}

/// Runs the pages that need an outside program, or else the others. Gives how many commands it ran.
fn run_pages(outside: bool) -> usize {
    let tools = Path::new(env!("CARGO_BIN_EXE_interp")).parent().unwrap().to_path_buf();
    let path = env::join_paths([tools].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<PathBuf> = docs.filter(|path| path.extension().is_some_and(|it| it == "md")).collect();
    let (mut count, mut faults) = (0, String::new());
    for page in pages.into_iter().chain([Path::new(ROOT).join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let commands = commands_shown(&text);
        if commands.is_empty() || commands.iter().any(needs_outside_program) != outside {
            continue;
        }
        let folder = folder_with_examples();
        for Shown { command, output } in commands {
            let file = command.strip_prefix("cat ").filter(|name| !name.contains([' ', '*']));
            if let Some(file) = file.map(|name| folder.path().join(name)).filter(|file| !file.exists()) {
                fs::write(file, output.join("\n") + "\n").unwrap();
                continue;
            }
            let mut shell = Command::new("sh");
            shell.arg("-c").arg(format!("exec 2>&1\n{command}")).env("PATH", &path).current_dir(&folder);
            let actual = String::from_utf8(shell.output().unwrap().stdout).unwrap();
            if !fits(&output, &Vec::from_iter(actual.lines())) {
                faults += &format!("\n{}: `{command}` wrote:\n{actual}", page.display());
            }
            count += 1;
        }
    }
    assert!(faults.is_empty(), "{faults}");
    count
}

#[test]
fn commands_write_what_the_documentation_shows() {
    assert!(run_pages(false) > 0);
}

#[test]
#[ignore = "needs Python, turnt, Graphviz and LLVM"]
fn so_do_those_that_need_other_programs() {
    assert!(run_pages(true) > 0);
}

#[test]
fn only_dots_excuse_a_difference() {
    assert!(fits(&["a", "...", "d"], &["a", "b", "c", "d"]) && fits(&["a", "..."], &["a"]));
    assert!(!fits(&["a", "...", "d"], &["a", "d", "e"]) && !fits(&["a"], &["a", "b"]) && !fits(&["a", "b"], &["a"]));
}
