//! Deletes dead code.

use std::process::ExitCode;

use brilkit::cli::{self, ProgramInput};
use brilkit::passes;

/// Delete the code of a Bril program that no effect and no failure depends on
#[derive(clap::Parser)]
#[command(name = "dce", version, after_help = "Example:\n  bril2json < program.bril | dce | interp -p")]
struct Options {
    #[command(flatten)]
    input: ProgramInput,
}

fn main() -> ExitCode {
    cli::main(|options: Options| cli::run_filter(&options.input, passes::Filter::Dce))
}
