//! Shrinks a program while it shows a failure.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use brilkit::cli::{self, Failure, ProgramInput, testing};
use brilkit::difftest::{self, Case, Finding, Reduction, Rejection, Shell, Target, Trial};

/// Shrink a program while a pass still gets it wrong, or while a test still succeeds
///
/// The result is Bril text. Ctrl-C ends the search and gives the smallest so far.
#[derive(clap::Parser)]
#[command(
    name = "bril-reduce",
    version,
    group = clap::ArgGroup::new("goal").required(true),
    after_help = "Example:\n  bril-reduce --pass 'python3 mypass.py' program.bril > small.bril"
)]
struct Options {
    #[command(flatten)]
    input: ProgramInput,
    /// A shell command from Bril JSON to Bril JSON, which must go on failing in the same way
    #[arg(long, value_name = "CMD", group = "goal")]
    pass: Option<String>,
    /// A shell command that reads Bril JSON and exits 0 if it is still of interest; `{args}` stands for the arguments
    #[arg(long, value_name = "CMD", group = "goal")]
    test: Option<String>,
    /// The program's arguments, in one word [default: those of its `# ARGS:` comment]
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    args: Option<String>,
    /// Write to this file, each time that the program gets smaller, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Stop after this long, with the smallest so far
    #[arg(long, value_name = "S", value_parser = testing::seconds)]
    seconds: Option<Duration>,
    /// How long the command may take on one program
    #[arg(long, value_name = "S", default_value = "10", value_parser = testing::seconds)]
    timeout: Duration,
    /// How many instructions the program may execute
    #[arg(long, value_name = "N", default_value_t = 1_000_000_000)]
    max_steps: u64,
}

fn main() -> ExitCode {
    cli::main(|options: Options| {
        let (source, program) = options.input.read()?;
        let comment = options.args.as_ref().map(|args| format!("# ARGS: {args}"));
        let case = Case::from_source(program, comment.as_deref().unwrap_or(source.text()));
        let (name, original_size) = (source.name(), case.program.instruction_count());
        let cannot_run = |error| Failure::new(format_args!("cannot run {name}: {error}"));
        let trial = options.pass.as_ref().map(|_| Trial::new(case.clone(), None, options.max_steps));
        let trial = trial.transpose().map_err(cannot_run)?;

        let stop = testing::stop_flag()?;
        let line = options.pass.or(options.test).expect("clap requires one");
        let shell = Shell { line, timeout: options.timeout, stop: stop.clone() };
        let limits = Reduction { max_steps: options.max_steps, duration: options.seconds, renames: false, stop };
        let bar = testing::progress_bar(None, "reducing: {pos} instructions");
        bar.set_position(original_size as u64);
        let keep = |case: &Case, text: String| {
            bar.set_position(case.program.instruction_count() as u64);
            // An error here will come again at the end, where it is reported.
            let _ = options.output.as_ref().map(|path| testing::write_file(path, text));
        };
        let (text, case) = match trial {
            Some(trial) => {
                let target = Target::Pass(shell);
                let fault = match target.judge(&trial) {
                    Ok(()) => return Err(Failure::new(format_args!("the pass gets {name} right: nothing to reduce"))),
                    Err(Rejection::Skipped) => return Err(Failure::new("interrupted")),
                    Err(Rejection::Fault(fault)) => fault,
                };
                let finding = Finding { case, expected: trial.expected, target, fault, origin: name.into() };
                let finding = difftest::reduce_failure(finding, &limits, |it| keep(&it.case, it.to_string()));
                (finding.to_string(), finding.case)
            }
            None => {
                let reduced = difftest::reduce_while_passing(case, shell, &limits, |it| keep(it, it.to_string()));
                let case =
                    reduced.map_err(|why| Failure::new(format_args!("the test must succeed on {name}, but {why}")))?;
                (case.to_string(), case)
            }
        };
        drop(bar);
        cli::note(format_args!("reduced from {original_size} instructions to {}", case.program.instruction_count()));
        match &options.output {
            Some(path) => testing::write_file(path, text).map(|()| ExitCode::SUCCESS),
            None => cli::write_text(text),
        }
    })
}
