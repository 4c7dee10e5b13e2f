//! Shrinks a program while it shows a failure.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::time::Duration;

use brilkit::cli::testing::{self, CommandOptions};
use brilkit::cli::{self, Failure, OutputFile, ProgramInput};
use brilkit::difftest::{self, Case, Finding, Reduction, Rejection, Shell, Target};

/// Shrink a program while a pass, analysis or back end still gets it wrong, or while a test still succeeds
///
/// The result is Bril text. Ctrl-C ends the search and gives the smallest so far.
#[derive(clap::Parser)]
#[command(
    name = "bril-reduce",
    version,
    group = clap::ArgGroup::new("goal").args(["pass", "analysis", "backend", "brench", "test"]).required(true),
    after_help = "Example:\n  bril-reduce --pass 'python3 mypass.py' program.bril > small.bril"
)]
struct Options {
    #[command(flatten)]
    input: ProgramInput,
    /// A shell command that reads Bril JSON and exits 0 if it is still of interest; `{args}` stands for the arguments
    #[arg(long, value_name = "CMD")]
    test: Option<String>,
    /// The program's arguments, in one word [default: those of its `# ARGS:` comment]
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    args: Option<String>,
    /// Write to this file, each time that the program gets smaller, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write the failure as a page of bril-view
    #[arg(long, value_name = "FILE.html", conflicts_with = "test")]
    page: Option<PathBuf>,
    /// Stop after this long, with the smallest so far
    #[arg(long, value_name = "S", value_parser = testing::seconds)]
    seconds: Option<Duration>,
    /// How many instructions the program may execute
    #[arg(long, value_name = "N", default_value_t = 1_000_000_000)]
    max_steps: u64,
    #[command(flatten)]
    command: CommandOptions,
}

fn main() -> ExitCode {
    cli::main(|options: Options| {
        let (source, program) = options.input.read()?;
        let comment = options.args.as_ref().map(|args| format!("# ARGS: {args}"));
        let case = Case::from_source(program, comment.as_deref().unwrap_or(source.text()));
        let (name, original_size) = (source.name(), case.program.instruction_count());
        if let Some(page) = &options.page {
            OutputFile::refuse_input(page, options.input.path.as_deref())?;
            if options.output.as_ref() == Some(page) {
                return Err(Failure::new("--page and --output name the same file"));
            }
        }

        let stop = testing::stop_flag()?;
        let limits = Reduction { max_steps: options.max_steps, duration: options.seconds, renames: false, stop };
        let bar = testing::progress_bar(None, "reducing: {pos} instructions");
        bar.set_position(original_size as u64);
        let keep = |case: &Case, text: String| {
            bar.set_position(case.program.instruction_count() as u64);
            // An error here will come again at the end, where it is reported.
            let _ = options.output.as_ref().map(|path| testing::write_file(path, text));
        };
        let mut page = None;
        let (text, case) = match &options.test {
            None => {
                let finding = failure(&options.command, case, name, &limits)?;
                let finding = difftest::reduce_failure(finding, &limits, |it| keep(&it.case, it.to_string()));
                page = options.page.as_ref().and_then(|path| Some((path, finding.to_page()?)));
                (finding.to_string(), finding.case)
            }
            Some(line) => {
                let shell = Shell { line: line.clone(), timeout: options.command.timeout(), stop: limits.stop.clone() };
                let reduced = difftest::reduce_while_passing(case, shell, &limits, |it| keep(it, it.to_string()));
                let case =
                    reduced.map_err(|why| Failure::new(format_args!("the test must succeed on {name}, but {why}")))?;
                (case.to_string(), case)
            }
        };
        drop(bar);
        cli::note(format_args!("reduced from {original_size} instructions to {}", case.program.instruction_count()));
        match &options.output {
            Some(path) => testing::write_file(path, text)?,
            None => testing::write_verdict(|out| out.write_all(text.as_bytes()))?,
        }
        page.map_or(Ok(()), |(path, html)| testing::write_file(path, html)).map(|()| ExitCode::SUCCESS)
    })
}

/// How the command fails on the whole program. It is an error if it does not.
fn failure(options: &CommandOptions, case: Case, name: &str, limits: &Reduction) -> Result<Finding, Failure> {
    let Ok([command]) = <[_; 1]>::try_from(options.choose(&limits.stop)?.commands) else {
        return Err(Failure::new("a reduction follows one command; of a brench file, choose one with --run"));
    };
    let (noun, target) = (command.role.noun(), Target::Command(command));
    let trial = target.trial(case, limits.max_steps);
    if limits.stop.load(Ordering::Relaxed) {
        return Err(Failure::new("interrupted"));
    }
    let trial = trial.map_err(|error| Failure::new(format_args!("cannot run {name}: {error}")))?;
    match target.judge(&trial) {
        Ok(()) => Err(Failure::new(format_args!("the {noun} gets {name} right: nothing to reduce"))),
        Err(Rejection::Skipped) => Err(Failure::new("interrupted")),
        Err(Rejection::Fault(fault)) => {
            testing::refuse_if_it_cannot_start(target.name(), &fault)?;
            Ok(Finding { case: trial.case, expected: trial.expected, target, fault, origin: name.into() })
        }
    }
}
