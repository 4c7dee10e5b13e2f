//! Writes a web page that shows a program, what passes do to it, and a run.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use brilkit::cli::{self, Failure, OutputFile, ProgramInput, testing};
use brilkit::difftest::{Case, Shell, Steps};
use brilkit::report::page::Page;

/// Write one HTML page that shows a Bril program, what passes do to it, and a run
#[derive(clap::Parser)]
#[command(
    name = "bril-view",
    version,
    after_help = "Examples:\n  bril-view program.bril -o page.html\n  bril-view program.bril --pass 'python3 lvn.py' --pass dce -o page.html\n  bril-view program.bril --opt --args '10 true' -o page.html"
)]
struct Options {
    #[command(flatten)]
    input: ProgramInput,
    /// Show a pass: a shell command from JSON to JSON. Repeat it for more; each is given the last one's output
    #[arg(long, value_name = "CMD")]
    pass: Vec<String>,
    /// Show each pass of bril-opt, after any --pass
    #[arg(long)]
    opt: bool,
    /// The program's arguments, instead of those in its `# ARGS:` comment
    #[arg(long, value_name = "'A B'", allow_hyphen_values = true)]
    args: Option<String>,
    /// Write the page here instead of to standard output
    #[arg(short, long, value_name = "PAGE")]
    output: Option<PathBuf>,
    /// How many instructions of a run can be stepped through
    #[arg(long, value_name = "N", default_value_t = Page::RECORDED_STEPS as u32)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    record: u32,
    /// How long a pass may take, in seconds
    #[arg(long, value_name = "S", default_value = "10", value_parser = testing::seconds)]
    timeout: Duration,
}

fn main() -> ExitCode {
    cli::main(|options: Options| {
        let input = options.input.path.as_deref();
        options.output.iter().try_for_each(|path| OutputFile::refuse_input(path, input))?;
        let (source, program) = options.input.read()?;
        let mut case = Case::from_source(program, source.text());
        if let Some(words) = &options.args {
            case.args = shlex::split(words).ok_or_else(|| Failure::new("--args has a quote that is not closed"))?;
        }
        let steps = run_passes(case, &options)?;
        steps.failures().for_each(|(pass, verdict)| cli::note(format_args!("`{pass}` fails: {verdict}")));

        // The page may be mailed, and need not tell where the file was kept.
        let title = Path::new(source.name()).file_name().unwrap_or_default().to_string_lossy();
        let page = steps.to_html(&title, options.record as usize);
        match &options.output {
            Some(path) => OutputFile::replace(path, page).map(|()| ExitCode::SUCCESS),
            None => cli::write_stdout(|out| out.write_all(page.as_bytes())),
        }
    })
}

fn run_passes(case: Case, options: &Options) -> Result<Steps, Failure> {
    let mut steps = Steps::new(case);
    if !options.pass.is_empty() {
        let stop = testing::stop_flag()?;
        let shell = |line: &String| Shell { line: line.clone(), timeout: options.timeout, stop: stop.clone() };
        if !options.pass.iter().all(|line| steps.run_command(&shell(line))) {
            return Err(Failure::new("interrupted"));
        }
    }
    if options.opt {
        steps.run_optimizer();
    }
    Ok(steps)
}
