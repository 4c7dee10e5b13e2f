//! Converts Bril's JSON to the text format.

use std::process::ExitCode;

use brilkit::cli::{self, ProgramInput};

/// Convert a Bril program from JSON to the text format
#[derive(clap::Parser)]
#[command(name = "bril2txt", version, after_help = "Example:\n  to-ssa program.bril | bril2txt")]
struct Options {
    #[command(flatten)]
    input: ProgramInput,
}

fn main() -> ExitCode {
    cli::main(|options: Options| cli::write_text(options.input.read()?.1))
}
