//! Reads the configuration file of brench, Bril's benchmark runner.
//!
//! Each of its runs is a pipeline from a program's text to that program's output, such as `bril2json`,
//! `python3 lvn.py`, `brili -p {args}`. We parse and run programs ourselves, so the pass is what lies between the two
//! ends. A pipeline that ends in some other interpreter is a back end as a whole.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use crate::cli::{Failure, Source};
use crate::difftest::quote;
use crate::syntax::{Error, Position};

/// The name of the run that stands in for those of a file that cannot be read.
pub(super) const UNREADABLE: &str = "unreadable";

pub(super) struct Brench {
    pub path: PathBuf,
    /// In the order of the file.
    pub runs: Vec<Run>,
    pub timeout: Option<Duration>,
    patterns: Vec<String>,
}

pub(super) struct Run {
    pub name: String,
    /// A command that reads JSON. It starts by going to the file's folder.
    pub line: String,
    pub is_pass: bool,
}

#[derive(Deserialize)]
struct File {
    runs: BTreeMap<String, RunTable>,
    benchmarks: Option<Patterns>,
    timeout: Option<f64>,
}

#[derive(Deserialize)]
struct RunTable {
    pipeline: Spanned<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a pattern or a list of patterns")]
enum Patterns {
    One(String),
    Several(Vec<String>),
}

impl Brench {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let source = Source::read(Some(path))?;
        let File { runs, benchmarks, timeout } = toml::from_str(source.text()).map_err(|error| {
            let before = &source.text()[..error.span().map_or(0, |span| span.start)];
            let (row, col) = (before.split('\n').count(), before.rsplit('\n').next().unwrap_or("").chars().count() + 1);
            source.failure(&Error::in_input(error.message(), Position { row: row as u32, col: col as u32 }))
        })?;
        let refuse = |problem| Failure::new(format_args!("{}: {problem}", source.name()));
        let timeout = timeout.map(Duration::try_from_secs_f64).transpose();
        let timeout = timeout.map_err(|_| refuse("`timeout` must be a number of seconds"))?;

        let mut tables: Vec<(String, RunTable)> = runs.into_iter().collect();
        tables.sort_by_key(|(_, table)| table.pipeline.span().start);
        let runs =
            tables.into_iter().filter_map(|(name, table)| Run::new(name, table.pipeline.get_ref(), folder_of(path)));
        let runs: Vec<Run> = runs.collect();
        if runs.is_empty() {
            return Err(refuse("there is no run to test besides the baseline"));
        }
        let patterns = match benchmarks {
            Some(Patterns::One(pattern)) => vec![pattern],
            Some(Patterns::Several(patterns)) => patterns,
            None => Vec::new(),
        };
        Ok(Self { path: path.into(), runs, timeout, patterns })
    }

    /// Stands in for a file that cannot be read. Its one run cannot start, and says why.
    pub fn unreadable(path: &Path, reason: &str) -> Self {
        let line = format!("printf '%s\\n' {} >&2; exit 127", quote(reason));
        let runs = vec![Run { name: UNREADABLE.into(), line, is_pass: true }];
        Self { path: path.into(), runs, timeout: None, patterns: Vec::new() }
    }

    /// The files that `benchmarks` matches, from the file's own folder.
    pub fn benchmarks(&self) -> Result<Vec<PathBuf>, Failure> {
        let folder = PathBuf::from(glob::Pattern::escape(&folder_of(&self.path).to_string_lossy()));
        let mut paths = Vec::new();
        for pattern in &self.patterns {
            let refuse = |problem: &dyn ToString| {
                Failure::new(format_args!("{}: `{pattern}`: {}", self.path.display(), problem.to_string()))
            };
            let matches = glob::glob(&folder.join(pattern).to_string_lossy()).map_err(|error| refuse(&error))?;
            let matches: Vec<PathBuf> = matches.collect::<Result<_, _>>().map_err(|error| refuse(&error))?;
            if matches.is_empty() {
                return Err(refuse(&"no file matches this, starting from the folder of the brench file"));
            }
            paths.extend(matches);
        }
        Ok(paths)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

impl Run {
    /// There is none for a baseline that only runs the program, since every comparison has that.
    fn new(name: String, pipeline: &[String], folder: &Path) -> Option<Self> {
        // brench fills in `{args}` with Python's `format`, which also halves doubled braces.
        let unescaped = pipeline.iter().map(|stage| stage.replace("{{", "{").replace("}}", "}"));
        let mut stages: Vec<String> = unescaped.flat_map(|stage| simple_commands(&stage)).collect();
        match stages.first() {
            Some(first) if runs_one_of(first, &["bril2json"]) => drop(stages.remove(0)),
            _ => stages.insert(0, "bril2txt".into()),
        }
        // With nothing before it, an interpreter that is named by a path is itself the work to be judged.
        let is_own = |last: &str| stages.len() == 1 && name != "baseline" && program_of(last).contains('/');
        let is_pass = stages.last().is_some_and(|it| runs_one_of(it, &["brili", "brilirs", "interp"]) && !is_own(it));
        if stages.pop_if(|_| is_pass).is_some_and(|interpreter| reads_text(&interpreter))
            && stages.pop_if(|last| runs_one_of(last, &["bril2txt"])).is_none()
        {
            stages.push("bril2json".into());
        }
        if stages.is_empty() && name == "baseline" {
            return None;
        }
        let mut line = if stages.is_empty() { "cat".into() } else { stages.join(" | ") };
        if folder != Path::new("") {
            // With a bare name, `cd` might search `CDPATH` and print what it found.
            line = format!("cd {} && {line}", quote(&Path::new(".").join(folder).to_string_lossy()));
        }
        Some(Self { name, line, is_pass })
    }
}

/// A stage as commands that can be joined by pipes. Only a plain pipeline is taken apart.
fn simple_commands(stage: &str) -> Vec<String> {
    // `2>&1` is no reason for brackets, which would hide the name of the program.
    let is_list = stage.replace(">&", "").contains([';', '&']) || stage.contains("||");
    if stage.contains(['#', '\n']) {
        vec![format!("( {stage}\n)")]
    } else if is_list {
        vec![format!("( {stage} )")]
    } else if stage.contains(['\'', '"', '(', '`', '\\']) {
        vec![stage.trim().into()]
    } else {
        stage.split('|').map(|command| command.trim().into()).collect()
    }
}

fn program_of(command: &str) -> &str {
    command.split_whitespace().next().unwrap_or("")
}

/// Whether the command is nothing but one of these programs with its flags.
fn runs_one_of(command: &str, programs: &[&str]) -> bool {
    let program = Path::new(program_of(command)).file_name().and_then(|name| name.to_str());
    program.is_some_and(|program| programs.contains(&program)) && !command.contains('|')
}

fn reads_text(interpreter: &str) -> bool {
    interpreter.split_whitespace().any(|word| ["--text", "-t", "-tp", "-pt"].contains(&word))
}
