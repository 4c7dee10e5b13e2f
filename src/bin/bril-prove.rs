//! Proves that two programs do the same, or finds arguments on which they do not.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::time::Duration;

use brilkit::cli::{self, Failure, ProgramInput, Source, testing};
use brilkit::difftest::{Case, Rejection, Shell};
use brilkit::syntax::Code;
use brilkit::{Error, Program, prove};

/// Prove that a pass's output does what its input does, for all arguments
///
/// The verdict is `proved` or `proved-unless-it-fails` (status 0), `differs` with the arguments (status 1), or
/// `unknown` with the two places that could not be matched (status 3).
#[derive(clap::Parser)]
#[command(
    name = "bril-prove",
    version,
    after_help = "Examples:\n  bril-prove --pass 'python3 lvn.py' program.bril\n  \
                  bril-prove before.bril after.json\n  dce program.bril | bril-prove --strict program.bril -"
)]
struct Options {
    /// The original program; standard input if `-`, or if absent with --pass
    #[arg(required_unless_present = "pass")]
    before: Option<PathBuf>,
    /// What a pass made of it; standard input if `-`
    #[arg(required_unless_present = "pass")]
    after: Option<PathBuf>,
    /// Make AFTER with this shell command, from Bril JSON to Bril JSON
    #[arg(long, value_name = "CMD", conflicts_with = "after")]
    pass: Option<String>,
    /// Read the text format rather than JSON; a path ending in `.bril` implies this
    #[arg(short, long)]
    text: bool,
    /// Demand that AFTER also fails wherever BEFORE does
    #[arg(long)]
    strict: bool,
    /// Write the verdict as JSON
    #[arg(long)]
    json: bool,
    /// Arguments to try first if there is no proof, in one word; may be repeated [default: the `# ARGS:` comment]
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    args: Vec<String>,
    /// How many lists of arguments to try if there is no proof
    #[arg(long, value_name = "N", default_value_t = prove::Options::default().tries)]
    tries: usize,
    /// The bound on the work of the proof
    #[arg(long, value_name = "N", default_value_t = prove::Options::default().max_work)]
    max_work: u64,
    /// How long the command may take
    #[arg(long, value_name = "S", value_parser = testing::seconds, default_value = "10")]
    timeout: Duration,
}

fn main() -> ExitCode {
    cli::main(|options: Options| {
        if [&options.before, &options.after].iter().all(|path| path.as_deref() == Some(Path::new("-"))) {
            return Err(Failure::new("only one of the two programs can come from standard input"));
        }
        let read = |path: &Option<PathBuf>| ProgramInput { path: path.clone(), text: options.text }.read();
        let (source, before) = read(&options.before)?;
        refuse_duplicate_labels(&source, &before)?;
        let args_in = |text: &str| Case::from_source(Program::default(), text).args;
        let mut hints: Vec<_> = options.args.iter().map(|args| args_in(&format!("# ARGS: {args}"))).collect();
        hints.push(args_in(source.text()));
        let mut settings = prove::Options::default();
        let after = match &options.pass {
            Some(line) => {
                let case = Case { args: hints[0].clone(), ..Case::from_source(before.clone(), "") };
                let stop = settings.interrupt.insert(testing::stop_flag()?).clone();
                transform(&Shell { line: line.clone(), timeout: options.timeout, stop }, &case)?
            }
            None => read(&options.after)?.1,
        };

        (settings.strict, settings.tries, settings.max_work) = (options.strict, options.tries, options.max_work);
        settings.hints = hints;
        let verdict = prove::prove(&before, &after, &settings);
        if settings.interrupt.is_some_and(|stop| stop.load(Ordering::Relaxed)) {
            return Err(Failure::new("interrupted"));
        }
        testing::write_verdict(|out| match options.json {
            true => writeln!(out, "{:#}", serde_json::json!(verdict)),
            false => writeln!(out, "{verdict}"),
        })?;
        Ok(ExitCode::from(verdict.exit_status()))
    })
}

/// In BEFORE that is bad input. In AFTER it is the pass's fault, and so a matter for the verdict.
fn refuse_duplicate_labels(source: &Source, program: &Program) -> Result<(), Failure> {
    for function in &program.functions {
        let mut labels = HashSet::new();
        for (index, code) in function.instrs.iter().enumerate() {
            if let Code::Label(label) = code
                && !labels.insert(&label.name)
            {
                let message = format!("label .{} is defined twice", label.name);
                return Err(source.failure(&Error::at_instruction(message, function, index)));
            }
        }
    }
    Ok(())
}

fn transform(pass: &Shell, case: &Case) -> Result<Program, Failure> {
    match pass.transform(case) {
        Ok((program, _)) => Ok(program),
        Err(Rejection::Skipped) => Err(Failure::new("interrupted")),
        Err(Rejection::Fault(fault)) => {
            testing::refuse_if_it_cannot_start(&pass.line, &fault)?;
            Err(Failure::new(format_args!("`{}` gave no program: {}: {}", pass.line, fault.kind, fault.detail)))
        }
    }
}
