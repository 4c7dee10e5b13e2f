//! Runs a Bril program.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use brilkit::Program;
use brilkit::analysis::check;
use brilkit::cli::{self, Failure, ProgramInput, Source};
use brilkit::exec::{self, BlockCounts, Engine, ErrorKind, Outcome, RunError};
use clap::builder::{PossibleValuesParser, TypedValueParser};

/// Run a Bril program
#[derive(clap::Parser)]
#[command(
    name = "interp",
    version,
    after_help = "Examples:\n  bril2json < program.bril | interp -p 10 -3\n  interp -f program.bril --trace trace.jsonl 10 -3"
)]
struct Options {
    /// The arguments of @main
    #[arg(allow_negative_numbers = true)]
    args: Vec<String>,
    /// The program; standard input if absent or `-`
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// Read the text format rather than JSON; a path ending in `.bril` implies this
    #[arg(short, long)]
    text: bool,
    /// Print `total_dyn_inst: N` on standard error after a successful run
    #[arg(short, long)]
    profile: bool,
    /// Do not run the program: report every fault in it, and exit 2 if there is one
    #[arg(short, long)]
    check: bool,
    /// Use this engine, or fail if it cannot take the program [default: the fastest that can]
    #[arg(long, value_name = "NAME", value_parser = engine_parser())]
    engine: Option<Engine>,
    /// Fail at a phi whose input is undefined or missing
    #[arg(long)]
    strict: bool,
    /// Fail rather than execute more than N instructions
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// The limit on heap and call frames together, in bytes or with a suffix K, M or G [default: 4G]
    #[arg(long, value_name = "SIZE", value_parser = cli::parse_size)]
    max_memory: Option<u64>,
    /// Write each executed instruction and its result to FILE, as JSON Lines
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write how often each basic block ran to FILE, as JSON
    #[arg(long, value_name = "FILE")]
    block_counts: Option<PathBuf>,
    /// Compile a function or loop once it has run N times
    #[arg(long, value_name = "N", hide = true, conflicts_with = "engine")]
    jit_threshold: Option<u32>,
}

fn engine_parser() -> impl TypedValueParser<Value = Engine> {
    PossibleValuesParser::new(["reference", "bytecode", "jit"]).map(|name| match name.as_str() {
        "reference" => Engine::Reference,
        "bytecode" => Engine::Bytecode,
        _ => Engine::Jit,
    })
}

/// clap takes `-.5`, `-1e-3` and `-Infinity` for flags, so they are written in a way that it knows as a number.
fn respell_negative_float(arg: OsString) -> OsString {
    let is_unusual =
        |text: &&str| text.strip_prefix('-').is_some_and(|rest| !rest.bytes().all(|it| it.is_ascii_digit()));
    match arg.to_str().filter(is_unusual).and_then(|text| text.parse::<f64>().ok()) {
        Some(f64::NEG_INFINITY) => "-1e999".into(),
        Some(number) => number.to_string().into(),
        None => arg,
    }
}

fn main() -> ExitCode {
    cli::main_with_args(std::env::args_os().map(respell_negative_float), |options: Options| {
        let (source, program) = ProgramInput { path: options.file.clone(), text: options.text }.read()?;
        if options.check {
            let findings = check(&program);
            cli::report_findings(&source, &findings);
            return Ok(if findings.faults.is_empty() { ExitCode::SUCCESS } else { cli::ERROR.into() });
        }
        let mut settings = exec::Options::default();
        settings.engine = options.engine;
        settings.strict = options.strict;
        settings.max_steps = options.max_steps;
        settings.max_memory = options.max_memory.unwrap_or(settings.max_memory);
        settings.line_buffered = io::stdout().is_terminal();
        settings.jit_threshold = options.jit_threshold;
        let result = if options.trace.is_some() || options.block_counts.is_some() {
            run_observed(&source, &program, &options, &settings)?
        } else {
            exec::run(&program, &options.args, &settings, &mut io::stdout())
        };
        cli::forget_at_exit(program);
        let outcome = result.map_err(|error| explain(&source, &error))?;
        if options.profile {
            cli::note(format_args!("total_dyn_inst: {}", outcome.instruction_count));
        }
        Ok(ExitCode::from(outcome.exit_status))
    })
}

/// The files are written even if the run fails, since that is when they are most wanted.
fn run_observed(
    source: &Source,
    program: &Program,
    options: &Options,
    settings: &exec::Options,
) -> Result<Result<Outcome, RunError>, Failure> {
    if options.engine.is_some_and(|engine| engine != Engine::Reference) {
        return Err(Failure::new("--trace and --block-counts need the reference engine"));
    }
    let counts = options.block_counts.as_ref().map(|_| BlockCounts::new(program)).transpose();
    let mut counts = counts.map_err(|error| source.failure(&error))?;
    let create = |path: &Option<PathBuf>| path.as_deref().map(Report::create).transpose().map_err(Failure::new);
    let (mut trace, counts_file) = (create(&options.trace)?, create(&options.block_counts)?);
    let result = exec::run_observed(program, &options.args, settings, &mut io::stdout(), &mut |event| {
        counts.iter_mut().for_each(|counts| counts.record(event));
        trace.iter_mut().try_for_each(|trace| trace.write(|out| exec::write_trace_line(program, event, out)))
    });
    if let Some(mut trace) = trace {
        trace.write(Write::flush).map_err(Failure::new)?;
    }
    if let Some((mut file, counts)) = counts_file.zip(counts) {
        file.write(|out| counts.write_json(out).and_then(|()| out.flush())).map_err(Failure::new)?;
    }
    Ok(result)
}

fn explain(source: &Source, error: &RunError) -> Failure {
    match (error.kind(), source.failure(error.cause())) {
        (ErrorKind::OutputClosed, _) | (_, Failure::ClosedPipe) => Failure::ClosedPipe,
        (ErrorKind::Io, _) => Failure::new(error),
        (_, Failure::Message(cause)) => Failure::Message(cause + error.call_stack()),
    }
}

/// A file to write, whose errors name it.
struct Report {
    path: PathBuf,
    out: BufWriter<File>,
}

impl Report {
    fn create(path: &Path) -> io::Result<Self> {
        let file = File::create(path).map_err(|error| cannot_write(path, error))?;
        Ok(Self { path: path.into(), out: BufWriter::new(file) })
    }

    fn write(&mut self, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> io::Result<()> {
        write(&mut self.out).map_err(|error| cannot_write(&self.path, error))
    }
}

fn cannot_write(path: &Path, error: io::Error) -> io::Error {
    io::Error::other(format!("cannot write {}: {error}", path.display()))
}
