//! Optimises a program.

use std::process::ExitCode;

use brilkit::cli::{self, ProgramInput};
use brilkit::passes::{Pass, Step, run_passes};
use clap::builder::{PossibleValuesParser, TypedValueParser};

/// Make a Bril program execute fewer instructions
#[derive(clap::Parser)]
#[command(
    name = "bril-opt",
    version,
    after_help = "Examples:\n  bril-opt program.bril | interp -p\n  bril-opt --passes sccp,dce --print-after sccp program.bril"
)]
struct Options {
    #[command(flatten)]
    input: ProgramInput,
    /// Run these passes, in this order, instead of the default pipeline
    #[arg(long, value_name = "PASS,…", value_delimiter = ',', value_parser = pass(), hide_possible_values = true)]
    passes: Option<Vec<&'static Pass>>,
    /// List the passes, and exit
    #[arg(long)]
    list: bool,
    /// Show the program on standard error after these passes, or with no names after every pass
    #[arg(long, value_name = "PASS,…", num_args = 0..=1, value_delimiter = ',', value_parser = pass())]
    #[arg(hide_possible_values = true)]
    print_after: Option<Vec<&'static Pass>>,
    /// Show on standard error how much each pass changed, and the size that it left
    #[arg(long)]
    stats: bool,
}

fn pass() -> impl TypedValueParser<Value = &'static Pass> {
    PossibleValuesParser::new(Pass::all().iter().map(Pass::name))
        .map(|name| Pass::named(&name).expect("clap has checked the name"))
}

fn main() -> ExitCode {
    cli::main(|options: Options| {
        if options.list {
            let rows = Pass::all().iter().map(|pass| format!("{:16}{}\n", pass.name(), pass.summary()));
            return cli::write_text(rows.collect::<String>());
        }
        let passes = options.passes.clone().unwrap_or_else(Pass::default_pipeline);
        cli::filter(&options.input, |program| {
            if options.stats {
                cli::note(format_args!("{:16}{:>8}{:>14}", "pass", "changes", "instructions"));
                cli::note(format_args!("{:16}{:>22}", "(input)", program.instruction_count()));
            }
            run_passes(program, &passes, |step| report(step, &options))
        })
    })
}

fn report(step: &Step, options: &Options) {
    let name = step.pass().name();
    if options.stats {
        cli::note(format_args!("{name:16}{:>8}{:>14}", step.changes(), step.program().instruction_count()));
    }
    if options.print_after.as_ref().is_some_and(|it| it.is_empty() || it.iter().any(|pass| pass.name() == name)) {
        cli::note(format_args!("# after {name}\n{}", step.program()));
    }
}
