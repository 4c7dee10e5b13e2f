//! Reports what is wrong with a program.

use std::process::ExitCode;

use brilkit::analysis::{check, check_ssa};
use brilkit::cli::{self, ProgramInput};

/// Report every fault of a Bril program without running it; exit 1 if there is one
#[derive(clap::Parser)]
#[command(name = "bril-check", version, after_help = "Example:\n  to-ssa program.bril | bril-check --ssa")]
struct Options {
    #[command(flatten)]
    input: ProgramInput,
    /// Also demand single assignment, assignments that dominate their reads, and complete phis
    #[arg(long)]
    ssa: bool,
}

fn main() -> ExitCode {
    cli::main(|options: Options| {
        let (source, program) = options.input.read()?;
        let findings = if options.ssa { check_ssa(&program) } else { check(&program) };
        cli::report_findings(&source, &findings);
        Ok(if findings.faults.is_empty() { ExitCode::SUCCESS } else { cli::FINDING.into() })
    })
}
