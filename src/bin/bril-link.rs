//! Resolves a program's imports.

use std::path::PathBuf;
use std::process::ExitCode;

use brilkit::cli::{self, ProgramInput};

/// Merge a Bril program with the functions that it imports
#[derive(clap::Parser)]
#[command(name = "bril-link", version, after_help = "Example:\n  bril-link -L lib program.bril | interp")]
struct Options {
    #[command(flatten)]
    input: ProgramInput,
    /// Look for imports in this folder when they are not beside the importing file; may be repeated
    #[arg(short = 'L', long = "library-path", value_name = "DIR")]
    folders: Vec<PathBuf>,
}

fn main() -> ExitCode {
    cli::main(|options: Options| cli::write_json(options.input.read_linked(&options.folders)?))
}
