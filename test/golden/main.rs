//! Runs every program in test/golden and benchmarks through every pipeline in turnt.toml, with no need for turnt.
//!
//! Beside `NAME.bril`, `NAME.out` is its output and `NAME.prof` its instruction count. Comments in the program give
//! its arguments (`ARGS:`), a status other than 0 (`RETURN:`), and that only its output is compared (`OUT:`).
//! Unlike a shell, this also demands that every tool of a pipeline but the last succeeds.
//!
//! If `EARLIER_RELEASE` names a checkout of one, its programs and pipelines are run instead, with today's tools. What
//! it refused may since have become a right result.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Output};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use assert_cmd::Command;
use libtest_mimic::{Arguments, Failed, Trial};
use serde::Deserialize;

static EARLIER_RELEASE: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("EARLIER_RELEASE").ok());

fn root() -> &'static Path {
    Path::new(EARLIER_RELEASE.as_deref().unwrap_or(env!("CARGO_MANIFEST_DIR")))
}

/// Far longer than any program takes. It turns a miscompiled loop into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Deserialize)]
struct Config {
    envs: BTreeMap<String, Pipeline>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Pipeline {
    command: String,
    /// Its keys are the extensions of the files to compare with.
    output: BTreeMap<String, String>,
    #[serde(rename = "default")]
    _run_by_turnt_unasked: bool,
    refuses: Vec<String>,
    undefined: Vec<String>,
    needs: Option<String>,
    feature: Option<String>,
}

struct Case {
    path: PathBuf,
    folder: String,
    source: String,
}

fn main() -> ExitCode {
    let config = fs::read_to_string(root().join("turnt.toml")).expect("turnt.toml is readable");
    let Config { envs } = toml::from_str(&config).expect("turnt.toml is valid");
    let cases: Vec<Arc<Case>> = ["test/golden", "benchmarks"].into_iter().flat_map(cases_in).map(Arc::new).collect();
    let mut trials = Vec::new();
    for (name, pipeline) in envs.into_iter().filter(|(_, pipeline)| pipeline.is_built()) {
        let pipeline = Arc::new(pipeline);
        for case in cases.iter().filter(|case| !pipeline.undefined.contains(&case.folder)) {
            let title = format!("{name}::{}", case.path.strip_prefix(root()).expect("it was found there").display());
            let needs = pipeline.needs.as_ref().map(|program| format!("needs {program}"));
            let (pipeline, case) = (Arc::clone(&pipeline), Arc::clone(case));
            let trial = Trial::test(title, move || pipeline.check(&case));
            trials.push(trial.with_ignored_flag(needs.is_some()).with_kind(needs.unwrap_or_default()));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn cases_in(top: &str) -> Vec<Case> {
    let entries = |folder: &Path| {
        let listing = fs::read_dir(folder).expect("the folder is readable");
        listing.map(|entry| entry.expect("the folder is readable").path()).collect::<Vec<_>>()
    };
    let mut cases = Vec::new();
    for folder in entries(&root().join(top)).into_iter().filter(|path| path.is_dir()) {
        for path in entries(&folder).into_iter().filter(|path| path.extension().is_some_and(|it| it == "bril")) {
            let source = fs::read_to_string(&path).expect("the program is readable");
            let folder = folder.file_name().expect("it has a name").to_string_lossy().into();
            cases.push(Case { path, folder, source });
        }
    }
    assert!(!cases.is_empty(), "{top} holds no programs");
    cases.sort_by(|a, b| a.path.cmp(&b.path));
    cases
}

impl Case {
    /// The rest of the line after `KEY:`.
    fn option(&self, key: &str) -> Option<&str> {
        self.source
            .lines()
            .find_map(|line| line.strip_prefix("# ")?.strip_prefix(key)?.strip_prefix(':'))
            .map(str::trim)
    }

    fn compare(&self, extension: &str, actual: &[u8]) -> Result<(), Failed> {
        let path = self.path.with_extension(extension);
        let expected = fs::read(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        if actual != expected {
            let [expected, actual] = [&expected, actual].map(String::from_utf8_lossy);
            return Err(format!("{} holds\n{expected}\nbut the run gave\n{actual}", path.display()).into());
        }
        Ok(())
    }
}

impl Pipeline {
    fn is_built(&self) -> bool {
        match self.feature.as_deref() {
            None => true,
            Some("jit") => cfg!(feature = "jit"),
            Some(other) => panic!("turnt.toml names the unknown feature {other}"),
        }
    }

    fn check(&self, case: &Case) -> Result<(), Failed> {
        let mut filters = self.command.split('|');
        let last = filters.next_back().ok_or("the pipeline has no command")?;
        let must_refuse = self.refuses.contains(&case.folder);
        let mut input = Vec::new();
        for filter in filters {
            let output = run(filter, case, input)?;
            if !output.status.success() {
                return if must_refuse { check_refusal(&output) } else { Err(failure(filter, &output)) };
            }
            input = output.stdout;
        }
        let output = run(last, case, input)?;
        if must_refuse {
            let refusal = check_refusal(&output);
            if refusal.is_ok() || EARLIER_RELEASE.is_none() {
                return refusal;
            }
        }

        let status = case.option("RETURN").map_or(Ok(0), str::parse)?;
        if output.status.code() != Some(status) || status == 2 && !output.stderr.starts_with(b"error: ") {
            return Err(failure(last, &output));
        }
        case.compare("out", &output.stdout)?;
        if self.output.contains_key("prof") && case.option("OUT").is_none() {
            case.compare("prof", &output.stderr)?;
        }
        Ok(())
    }
}

/// Runs one tool of a pipeline: ours if we have one of that name, and otherwise one on `PATH`.
fn run(stage: &str, case: &Case, input: Vec<u8>) -> Result<Output, Failed> {
    let mut words = stage.split_whitespace();
    let tool = words.next().ok_or("the pipeline has an empty stage")?;
    let ours =
        Path::new(env!("CARGO_BIN_EXE_interp")).with_file_name(format!("{tool}{}", std::env::consts::EXE_SUFFIX));
    let mut command = Command::new(if ours.exists() { ours } else { tool.into() });
    for word in words {
        match word {
            "{filename}" => command.arg(&case.path),
            "{args}" => command.args(case.option("ARGS").unwrap_or("").split_whitespace()),
            _ => command.arg(word),
        };
    }
    let output = command.current_dir(root()).write_stdin(input).timeout(PATIENCE).output();
    output.map_err(|error| format!("cannot run {tool}: {error}").into())
}

/// Every program that may be refused prints something, so silence shows that it did not run.
fn check_refusal(output: &Output) -> Result<(), Failed> {
    let is_clean = output.status.code() == Some(2) && output.stdout.is_empty() && output.stderr.starts_with(b"error: ");
    if is_clean { Ok(()) } else { Err(failure("a pipeline that should refuse the program", output)) }
}

fn failure(stage: &str, output: &Output) -> Failed {
    format!("{} ended with {}:\n{}", stage.trim(), output.status, String::from_utf8_lossy(&output.stderr)).into()
}
