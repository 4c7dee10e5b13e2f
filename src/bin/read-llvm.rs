//! Reads LLVM text, and runs it.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use brilkit::cli::{self, Failure, Source};
use brilkit::llvm::read::{self, Limits, Module};
use brilkit::syntax::{self, Position};

/// Read, verify and run LLVM text, without LLVM
#[derive(clap::Parser)]
#[command(
    name = "read-llvm",
    version,
    after_help = "Example:\n  bril2json < program.bril | emit-llvm | read-llvm --run - 10 -3"
)]
struct Options {
    /// Run the module's `main` by LLVM's rules; undefined behaviour is an error
    #[arg(long, required = true)]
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
        run(&module, &source, options)
    })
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
