//! Converts a program to static single assignment form.

use std::process::ExitCode;

use brilkit::cli::{self, ProgramInput};
use brilkit::passes;

/// Convert a Bril program to static single assignment form
#[derive(clap::Parser)]
#[command(name = "to-ssa", version, after_help = "Example:\n  bril2json < program.bril | to-ssa | bril2txt")]
struct Options {
    #[command(flatten)]
    input: ProgramInput,
    /// How to say which value arrives at a join
    #[arg(long, value_enum, default_value_t = Form::Phi)]
    form: Form,
    /// Which joins get a phi
    #[arg(long, value_enum, default_value_t = Placement::Pruned)]
    placement: Placement,
}

#[derive(Clone, clap::ValueEnum)]
enum Form {
    /// `phi`, with an `__undefined.*` placeholder where a variable has no value
    Phi,
    /// `set`, `get` and `undef`, which brili and brilirs run
    SetGet,
}

#[derive(Clone, clap::ValueEnum)]
enum Placement {
    /// Where assignments to a variable meet and it is live
    Pruned,
    /// Wherever assignments to a variable meet, as in the textbook
    Minimal,
}

fn main() -> ExitCode {
    cli::main(|options: Options| {
        let form = match options.form {
            Form::Phi => passes::Form::Phi,
            Form::SetGet => passes::Form::SetGet,
        };
        let placement = match options.placement {
            Placement::Pruned => passes::Placement::Pruned,
            Placement::Minimal => passes::Placement::Minimal,
        };
        cli::run_filter(&options.input, passes::Filter::ToSsa(form, placement))
    })
}
