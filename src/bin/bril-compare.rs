//! Checks and measures passes, analyses or back ends on a set of programs.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use brilkit::cli::testing::{self, CommandOptions};
use brilkit::cli::{self, Failure, OutputFile};
use brilkit::difftest::{Case, Comparison, Effort};

/// Run programs before and after each pass, and compare their output and instruction counts
///
/// An analysis or a back end is checked on them too. A program's arguments are those of its `# ARGS:` comment.
/// The exit status is 1 if anything failed.
#[derive(clap::Parser)]
#[command(
    name = "bril-compare",
    version,
    mut_group("command", |group| group.required(true)),
    after_help = "Example:\n  bril-compare --pass dce --pass 'python3 mypass.py' --plot ratios.svg benchmarks/"
)]
struct Options {
    /// Programs, or folders to search for `.bril` files with a `@main` [default: the brench file's benchmarks]
    #[arg(value_name = "PATH", required_unless_present = "brench")]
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
    /// How many instructions an original program may execute
    #[arg(long, value_name = "N", default_value_t = 1_000_000_000)]
    max_steps: u64,
    /// Once a command has run out of time on this many programs, try it on no more
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_timeouts: Option<u16>,
    /// Write a line to standard error as each program is done, in place of the bar that a terminal gets
    #[arg(long)]
    progress: bool,
    #[command(flatten)]
    command: CommandOptions,
}

fn main() -> ExitCode {
    cli::main(|options: Options| {
        let stop = testing::stop_flag()?;
        let chosen = options.command.choose(&stop)?;
        let inputs = match options.paths.is_empty() {
            true => chosen.benchmarks()?.into_iter().map(read).collect(),
            false => read_inputs(&options.paths)?,
        };
        if inputs.is_empty() {
            return Err(Failure::new("give some programs, since the brench file has no `benchmarks`"));
        }
        if let Some(plot) = &options.plot {
            let mut paths = inputs.iter().map(|(path, _)| path).chain(chosen.brench_paths());
            paths.try_for_each(|path| OutputFile::refuse_input(plot, Some(path)))?;
        }
        let plot = options.plot.as_deref().map(OutputFile::create).transpose()?;

        let (max_timeouts, jobs) = (options.max_timeouts.map(usize::from), testing::jobs(options.jobs));
        let effort = Effort { max_steps: options.max_steps, max_timeouts, jobs };
        let comparison = Comparison::of(&inputs, chosen.commands, effort, progress(inputs.len(), options.progress));
        if stop.load(Ordering::Relaxed) {
            return Err(Failure::new("interrupted"));
        }

        if let Some(mut plot) = plot {
            plot.write_all(comparison.to_svg().as_bytes()).map_err(|error| plot.failure(&error))?;
            plot.finish()?;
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

/// Shows each program's verdicts as they come, on a line of their own or beside a bar.
fn progress(programs: usize, in_lines: bool) -> impl Fn(&Path, &str) + Sync {
    let bar = (!in_lines).then(|| testing::progress_bar(Some(programs as u64), "{pos} of {len} programs{msg}"));
    let done = AtomicUsize::new(0);
    move |path, verdicts| match &bar {
        Some(bar) => {
            bar.set_message(format!(", {}: {verdicts}", path.file_stem().unwrap_or_default().display()));
            bar.inc(1);
        }
        None => {
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            cli::note(format_args!("[{done}/{programs}] {}: {verdicts}", path.display()));
        }
    }
}

type Input = (PathBuf, Result<Case, String>);

fn read(path: PathBuf) -> Input {
    let case = testing::read_case(&path).map_err(|failure| match failure {
        Failure::Message(message) => message,
        Failure::ClosedPipe => String::new(),
    });
    (path, case)
}

/// A file that does not parse is one failure among the results, but a path that is not there is a mistake of usage.
fn read_inputs(paths: &[PathBuf]) -> Result<Vec<Input>, Failure> {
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
