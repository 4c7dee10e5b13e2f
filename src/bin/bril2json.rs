//! Converts Bril's text format to JSON.

use std::path::PathBuf;
use std::process::ExitCode;

use brilkit::cli::{self, ProgramInput};

/// Convert a Bril program from the text format to JSON
#[derive(clap::Parser)]
#[command(name = "bril2json", version, after_help = "Example:\n  bril2json < program.bril | interp")]
struct Options {
    /// The program; standard input if absent or `-`
    #[arg(value_name = "FILE")]
    path: Option<PathBuf>,
    /// Record the row and column of each function, label and instruction
    #[arg(short, long, alias = "position")]
    positions: bool,
    /// Accepted like the other tools do; the input is always text
    #[arg(short, long, hide = true)]
    text: bool,
}

fn main() -> ExitCode {
    cli::main(|options: Options| {
        let (_, mut program) = ProgramInput { path: options.path, text: true }.read()?;
        if !options.positions {
            program.clear_positions();
        }
        cli::write_json(program)
    })
}
