//! Reads LLVM text, and lifts it to Bril or runs it.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use brilkit::cli::{self, Failure, Source};
use brilkit::llvm::read::{self, LiftOptions, Limits, Module};
use brilkit::syntax::{self, Position};

/// Turn LLVM text into Bril JSON, or run it, without LLVM
#[derive(clap::Parser)]
#[command(
    name = "read-llvm",
    version,
    after_help = "Examples:
  clang -O2 -S -emit-llvm program.c -o - | read-llvm | interp
  bril2json < program.bril | emit-llvm | read-llvm --run - 10 -3"
)]
struct Options {
    /// Give a C program's `@main` this many `int` parameters, which reach `argv` as text
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "run")]
    int_args: u8,
    /// Room for the locals of a C program that have their address taken [default: 16M]
    #[arg(long, value_name = "SIZE", value_parser = parse_area_size, conflicts_with = "run")]
    stack_size: Option<u32>,
    /// Room for what a C program allocates in flat memory [default: 256M]
    #[arg(long, value_name = "SIZE", value_parser = parse_area_size, conflicts_with = "run")]
    heap_size: Option<u32>,
    /// Send what a C program writes to stderr to standard output, instead of dropping it
    #[arg(long, conflicts_with = "run")]
    show_stderr: bool,
    /// Write small, standard Bril that `brili` runs, from simple C compiled at -O0; refuse the rest
    #[arg(long, conflicts_with_all = ["run", "stack_size", "heap_size", "show_stderr"])]
    standard: bool,
    /// Run the module's `main` by LLVM's rules; undefined behaviour is an error
    #[arg(long)]
    run: bool,
    /// Stop the run after this many steps; an LLVM instruction is about one
    #[arg(long, value_name = "N", requires = "run")]
    max_steps: Option<u64>,
    /// The limit on memory and call frames together, in bytes or with a suffix K, M or G [default: 4G]
    #[arg(long, value_name = "SIZE", value_parser = cli::parse_size, requires = "run")]
    max_memory: Option<u64>,
    /// The module; standard input if absent or `-`
    #[arg(value_name = "FILE")]
    path: Option<PathBuf>,
    /// Arguments for the program
    #[arg(allow_hyphen_values = true, trailing_var_arg = true, requires = "run")]
    args: Vec<String>,
}

fn main() -> ExitCode {
    cli::main(|options: Options| {
        let source = Source::read(options.path.as_deref())?;
        let module = read::parse(source.text()).map_err(|error| refusal(&source, error))?;
        if options.run { run(&module, &source, options) } else { lift(module, &source, &options) }
    })
}

fn parse_area_size(text: &str) -> Result<u32, &'static str> {
    cli::parse_size(text)?.try_into().map_err(|_| "the size must be under 4G")
}

fn lift(module: Module, source: &Source, options: &Options) -> Result<ExitCode, Failure> {
    let mut settings = LiftOptions::default();
    settings.int_args = options.int_args;
    settings.stack_size = options.stack_size.unwrap_or(settings.stack_size);
    settings.heap_size = options.heap_size.unwrap_or(settings.heap_size);
    settings.show_stderr = options.show_stderr;
    settings.standard = options.standard;
    let program = read::lift(&module, settings).map_err(|error| refusal(source, error))?;
    cli::forget_at_exit(module);
    cli::write_json(program)
}

fn run(module: &Module, source: &Source, options: Options) -> Result<ExitCode, Failure> {
    let mut limits = Limits::default();
    limits.max_steps = options.max_steps;
    limits.max_memory = options.max_memory.unwrap_or(limits.max_memory);
    let argv = [vec![source.name().to_owned()], options.args].concat();
    // Someone who is watching should see each line as it is printed.
    let buffer = if io::stdout().is_terminal() { 0 } else { 1 << 16 };
    let mut stdout = io::BufWriter::with_capacity(buffer, io::stdout().lock());
    match read::run(module, &argv, &mut stdout, &mut io::stderr(), limits) {
        Ok(status) => Ok(status.into()),
        Err(error) if error.failure == read::Failure::Output(io::ErrorKind::BrokenPipe) => Err(Failure::ClosedPipe),
        Err(error) => Err(Failure::new(format_args!("{}: {error}", source.name()))),
    }
}

/// Shows the line at fault. An error about a whole line points at its first word.
fn refusal(source: &Source, error: read::Error) -> Failure {
    let line = source.text().lines().nth(error.line.saturating_sub(1) as usize).unwrap_or("");
    let col = error.column.unwrap_or(1 + line.chars().take_while(|letter| letter.is_whitespace()).count() as u32);
    source.failure(&syntax::Error::in_input(error.message, Position { row: error.line, col }))
}
