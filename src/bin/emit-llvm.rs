//! Translates a Bril program to LLVM text.

use std::process::ExitCode;

use brilkit::cli::{self, ProgramInput};

/// Translate a Bril program to one LLVM module that needs only libc and libm
#[derive(clap::Parser)]
#[command(
    name = "emit-llvm",
    version,
    after_help = "Example:\n  emit-llvm program.bril > program.ll && clang -O2 program.ll -lm && ./a.out"
)]
struct Options {
    #[command(flatten)]
    input: ProgramInput,
}

fn main() -> ExitCode {
    cli::main(|options: Options| {
        let (source, program) = options.input.read()?;
        cli::write_text(brilkit::llvm::emit(&program).map_err(|error| source.failure(&error))?)
    })
}
