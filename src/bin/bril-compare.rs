//! Checks and measures passes on a set of programs.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::time::Duration;

use brilkit::cli::{self, Failure, testing};
use brilkit::difftest::{Case, Comparison, Shell};

/// Run programs before and after each pass, and compare their output and instruction counts
///
/// A program's arguments are those of its `# ARGS:` comment. The exit status is 1 if anything failed.
#[derive(clap::Parser)]
#[command(
    name = "bril-compare",
    version,
    after_help = "Example:\n  bril-compare --pass dce --pass 'python3 mypass.py' --plot ratios.svg benchmarks/"
)]
struct Options {
    /// A shell command from Bril JSON to Bril JSON; `{args}` in it stands for the program's arguments
    #[arg(long = "pass", value_name = "CMD", required = true)]
    passes: Vec<String>,
    /// Programs, or folders to search for `.bril` files with a `@main`
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Write brench's three columns in place of the table
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Write everything as JSON in place of the table
    #[arg(long)]
    json: bool,
    /// Also draw the dynamic ratios in this SVG file
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// How many programs to work on at once [default: one for each processor]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// How long a pass may take on one program
    #[arg(long, value_name = "S", default_value = "10", value_parser = testing::seconds)]
    timeout: Duration,
    /// How many instructions an original program may execute
    #[arg(long, value_name = "N", default_value_t = 1_000_000_000)]
    max_steps: u64,
}

fn main() -> ExitCode {
    cli::main(|options: Options| {
        let inputs = read_inputs(&options.paths)?;
        let stop = testing::stop_flag()?;
        let shell = |line| Shell { line, timeout: options.timeout, stop: stop.clone() };
        let passes = options.passes.into_iter().map(shell).collect();
        let bar = testing::progress_bar(Some(inputs.len() as u64), "{pos} of {len} programs");
        let comparison =
            Comparison::run(&inputs, passes, options.max_steps, testing::jobs(options.jobs), move || bar.inc(1));
        if stop.load(Ordering::Relaxed) {
            return Err(Failure::new("interrupted"));
        }

        if let Some(path) = &options.plot {
            testing::write_file(path, comparison.to_svg())?;
        }
        let failures = comparison.failures();
        testing::write_verdict(|out| match (options.csv, options.json) {
            (true, _) => out.write_all(&comparison.to_csv()),
            (_, true) => writeln!(out, "{:#}", comparison.to_json()),
            _ => write!(out, "{comparison}{failures}"),
        })?;
        if options.csv && comparison.has_failures() {
            cli::note(failures.trim());
        }
        Ok(if comparison.has_failures() { ExitCode::from(cli::FINDING) } else { ExitCode::SUCCESS })
    })
}

type Input = (PathBuf, Result<Case, String>);

/// A file that does not parse is one failure among the results, but a path that is not there is a mistake of usage.
fn read_inputs(paths: &[PathBuf]) -> Result<Vec<Input>, Failure> {
    let read = |path: PathBuf| {
        let case = testing::read_case(&path).map_err(|failure| match failure {
            Failure::Message(message) => message,
            Failure::ClosedPipe => String::new(),
        });
        (path, case)
    };
    let is_library =
        |(_, case): &Input| case.as_ref().is_ok_and(|it| it.program.functions.iter().all(|it| it.name != "main"));
    let mut inputs = Vec::new();
    for path in paths {
        let metadata =
            path.metadata().map_err(|error| Failure::new(format_args!("cannot read {}: {error}", path.display())))?;
        let before = inputs.len();
        match metadata.is_dir() {
            true => {
                inputs.extend(testing::programs_under(path)?.into_iter().map(read).filter(|input| !is_library(input)))
            }
            false => inputs.push(read(path.clone())),
        }
        if inputs.len() == before {
            return Err(Failure::new(format_args!("{} holds no .bril file with a @main", path.display())));
        }
    }
    Ok(inputs)
}
