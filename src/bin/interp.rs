//! Runs a Bril program.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use brilkit::Program;
use brilkit::analysis::check;
use brilkit::cli::{self, Failure, OutputFile, ProgramInput, Source};
use brilkit::difftest::Case;
use brilkit::exec::{self, BlockCounts, Engine, ErrorKind, Event, Outcome, RunError};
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
    /// Do not fail if the program ends with memory that it has not freed
    #[arg(long)]
    allow_leaks: bool,
    /// Write each executed instruction and its result to FILE, as JSON Lines
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Leave the first N instructions out of the trace
    #[arg(long, value_name = "N", requires = "trace")]
    trace_start: Option<u64>,
    /// Write at most N instructions to the trace; the run still goes on to its end
    #[arg(long, value_name = "N", requires = "trace")]
    trace_length: Option<u64>,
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
        settings.allow_leaks = options.allow_leaks;
        settings.max_steps = options.max_steps;
        settings.max_memory = options.max_memory.unwrap_or(settings.max_memory);
        settings.line_buffered = io::stdout().is_terminal();
        settings.jit_threshold = options.jit_threshold;
        let result = if options.trace.is_some() || options.block_counts.is_some() {
            run_observed(&source, &program, &options, &settings)?
        } else {
            exec::run(&program, &options.args, &settings, &mut io::stdout())
        };
        let outcome = match result {
            Ok(outcome) => outcome,
            Err(error) => return Err(explain(&source, program, &options, &error)),
        };
        cli::forget_at_exit(program);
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
    if options.trace.is_some() && options.engine.is_some_and(|engine| engine != Engine::Reference) {
        return Err(Failure::new("--trace needs the reference engine"));
    }
    let counts = options.block_counts.as_ref().map(|_| BlockCounts::new(program)).transpose();
    let mut counts = counts.map_err(|error| source.failure(&error))?;
    let create = |path: &Option<PathBuf>| {
        let Some(path) = path else { return Ok(None) };
        OutputFile::refuse_input(path, options.file.as_deref())?;
        OutputFile::create(path).map(Some)
    };
    let (mut trace, counts_file) = (create(&options.trace)?, create(&options.block_counts)?);
    if trace.as_ref().zip(counts_file.as_ref()).is_some_and(|(trace, counts)| trace.clashes_with(counts)) {
        return Err(Failure::new("--trace and --block-counts name the same file"));
    }
    let start = options.trace_start.unwrap_or(0);
    let window = start..start.saturating_add(options.trace_length.unwrap_or(u64::MAX));
    let (mut executed, mut trace_failure) = (0, None);
    let mut write_trace = |event| {
        let (Event::Executed { .. }, Some(trace)) = (event, &mut trace) else { return Ok(()) };
        executed += 1;
        if !window.contains(&(executed - 1)) {
            return Ok(());
        }
        exec::write_trace_line(program, event, trace).inspect_err(|error| trace_failure = Some(trace.failure(error)))
    };
    let (args, out) = (&options.args, &mut io::stdout());
    let result = match &mut counts {
        Some(counts) if options.trace.is_none() => exec::run_counted(program, args, settings, out, counts),
        counts => exec::run_observed(program, args, settings, out, &mut |event| {
            counts.iter_mut().for_each(|counts| counts.record(event));
            write_trace(event)
        }),
    };
    if let Some(failure) = trace_failure {
        return Err(failure);
    }
    trace.map(OutputFile::finish).transpose()?;
    if let Some((mut file, counts)) = counts_file.zip(counts) {
        counts.write_json(&mut file).map_err(|error| file.failure(&error))?;
        file.finish()?;
    }
    Ok(result)
}

fn explain(source: &Source, program: Program, options: &Options, error: &RunError) -> Failure {
    match (error.kind(), source.failure(error.cause())) {
        (ErrorKind::OutputClosed, _) | (_, Failure::ClosedPipe) => Failure::ClosedPipe,
        (ErrorKind::Io, _) => Failure::new(error),
        (ErrorKind::BadInput, Failure::Message(cause)) => {
            Failure::Message(cause + &suggest_arguments(source, program, options.args.len()))
        }
        (_, Failure::Message(cause)) => Failure::Message(cause + error.call_stack()),
    }
}

/// Test runners read a program's arguments from a comment, so people expect that we do.
fn suggest_arguments(source: &Source, program: Program, given: usize) -> String {
    let wanted = program.functions.iter().find(|function| function.name == "main").map_or(0, |main| main.args.len());
    let case = Case::from_source(program, source.text());
    if given >= wanted || case.args.is_empty() {
        return String::new();
    }
    format!("\nthe file has `# ARGS: {}`; interp takes those on its command line", case.quoted_args())
}
