//! Optimises a program.

use std::process::ExitCode;

use brilkit::cli::{self, ProgramInput};
use brilkit::passes::{Goal, Pass, Step, run_pipeline};
use brilkit::prove::{self, Verdict};
use brilkit::{Error, Program};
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
    /// Do not unroll, and inline only as far as the program stays no longer than it was
    #[arg(long, conflicts_with = "passes")]
    size: bool,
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
    /// Check the invariants of the IR after every pass, and name the pass that breaks one
    #[arg(long)]
    verify: bool,
    /// Try to prove each step right for all arguments, and report on standard error those that are not proved
    #[arg(long)]
    prove: bool,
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
        let goal = if options.size { Goal::Size } else { Goal::Speed };
        let passes = options.passes.clone().unwrap_or_else(|| goal.pipeline());
        let mut validator = None;
        let outcome = cli::filter(&options.input, |program| {
            validator = options.prove.then(|| Validator { program: program.clone(), ..Validator::default() });
            if options.stats {
                cli::note(format_args!("{:16}{:>8}{:>14}", "pass", "changes", "instructions"));
                cli::note(format_args!("{:16}{:>22}", "(input)", program.instruction_count()));
            }
            run_pipeline(program, &passes, goal, |step| {
                if options.verify {
                    step.verify()?;
                }
                // A pipeline of ours repeats itself until nothing changes, and the idle part is not worth showing.
                if !step.is_conversion() && (options.passes.is_some() || !step.was_skipped()) {
                    report(step, &options);
                }
                validator.as_mut().map_or(Ok(()), |validator| validator.check(step))
            })
        });
        match validator {
            Some(Validator { has_found_a_bug: true, .. }) => return Ok(ExitCode::from(cli::FINDING)),
            Some(Validator { proved, steps, .. }) if outcome.is_ok() => {
                cli::note(format_args!("proved {proved} of {steps} steps that changed the program"));
            }
            _ => {}
        }
        outcome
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

/// Proves each step against the one before.
#[derive(Default)]
struct Validator {
    program: Program,
    steps: usize,
    proved: usize,
    has_found_a_bug: bool,
}

impl Validator {
    /// An error stops the pipeline, so that a wrong program is never written.
    fn check(&mut self, step: &Step) -> Result<(), Error> {
        // A pass's own count of changes is part of what is being checked.
        let Some(after) = (!step.was_skipped()).then(|| step.program()).filter(|after| *after != self.program) else {
            return Ok(());
        };
        let mut options = prove::Options::default();
        // The search for arguments is what takes time, and there may be many steps.
        (options.strict, options.tries) = (true, 20);
        let verdict = prove::prove(&self.program, &after, &options);
        self.program = after;
        self.steps += 1;
        if verdict.is_proved() {
            self.proved += 1;
            return Ok(());
        }
        cli::note(format_args!("step {}, {}: {verdict}", self.steps, step.pass().name()));
        self.has_found_a_bug = matches!(verdict, Verdict::Differs(_));
        if self.has_found_a_bug { Err(Error::new("a step changed what the program does")) } else { Ok(()) }
    }
}
