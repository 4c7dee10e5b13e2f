//! Converts a program out of static single assignment form.

use std::process::ExitCode;

use brilkit::cli::{self, ProgramInput};
use brilkit::passes;

/// Convert a Bril program out of either SSA form, leaving no phi, set, get or undef
#[derive(clap::Parser)]
#[command(name = "from-ssa", version, after_help = "Example:\n  to-ssa program.bril | from-ssa | bril2txt")]
struct Options {
    #[command(flatten)]
    input: ProgramInput,
}

fn main() -> ExitCode {
    cli::main(|options: Options| cli::run_filter(&options.input, passes::Filter::FromSsa))
}
