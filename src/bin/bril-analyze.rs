//! Prints the result of an analysis, or draws it.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use brilkit::cli::{self, Failure, ProgramInput, Source};
use brilkit::report::{self, Counts, Picture};
use brilkit::{Error, Program};

/// Analyse a Bril program, in or out of SSA, and print the result in the program's own names
#[derive(clap::Parser)]
#[command(
    name = "bril-analyze",
    version,
    after_help = "Examples:\n  bril-analyze live program.bril\n  bril-analyze cfg --svg program.bril > cfg.svg"
)]
struct Options {
    /// The analysis
    what: Analysis,
    #[command(flatten)]
    input: ProgramInput,
    /// Write JSON rather than text
    #[arg(long, conflicts_with_all = ["picture", "counts"])]
    json: bool,
    /// Draw `cfg` or `dom` in Graphviz's DOT language
    #[arg(long, group = "picture")]
    dot: bool,
    /// Draw `cfg` or `dom` as SVG, with no need of Graphviz
    #[arg(long, group = "picture")]
    svg: bool,
    /// Shade the hot blocks, going by a file from `interp --block-counts`
    #[arg(long, value_name = "FILE", requires = "picture")]
    counts: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Analysis {
    /// The predecessors and successors of each basic block
    Cfg,
    /// The dominator tree
    Dom,
    /// The dominance frontier of each block
    Frontier,
    /// The natural loops
    Loops,
    /// The variables that are live into and out of each block
    Live,
    /// The definitions that reach the start and the end of each block
    Reaching,
    /// The expressions that are available at the start and the end of each block
    Available,
    /// The variables that hold a literal at the start and the end of each block
    ConstBlocks,
    /// The values that are constant, and the blocks that never run
    Const,
    /// The largest power of two known to divide each `int` variable
    Divisibility,
}

fn main() -> ExitCode {
    cli::main(|options: Options| match options.what {
        Analysis::Cfg if options.dot || options.svg => draw(&options, Picture::ControlFlow),
        Analysis::Dom if options.dot || options.svg => draw(&options, Picture::DominatorTree),
        _ if options.dot => Err(Failure::new("--dot can draw only `cfg` and `dom`")),
        _ if options.svg => Err(Failure::new("--svg can draw only `cfg` and `dom`")),
        Analysis::Cfg => print(&options, report::cfg),
        Analysis::Dom => print(&options, report::dominators),
        Analysis::Frontier => print(&options, report::frontiers),
        Analysis::Loops => print(&options, report::loops),
        Analysis::Live => print(&options, report::liveness),
        Analysis::Reaching => print(&options, report::reaching_definitions),
        Analysis::Available => print(&options, report::available_expressions),
        Analysis::ConstBlocks => print(&options, report::block_constants),
        Analysis::Const => print(&options, report::constants),
        Analysis::Divisibility => print(&options, report::divisibility),
    })
}

fn print<Report: Display + serde::Serialize>(
    options: &Options,
    analyze: fn(&Program) -> Result<Report, Error>,
) -> Result<ExitCode, Failure> {
    let (source, program) = options.input.read()?;
    let report = analyze(&program).map_err(|error| source.failure(&error))?;
    cli::forget_at_exit(program);
    if !options.json {
        return cli::write_text(report);
    }
    cli::write_stdout(|out| {
        serde_json::to_writer_pretty(&mut *out, &report)?;
        writeln!(out)
    })
}

fn draw(options: &Options, picture: Picture) -> Result<ExitCode, Failure> {
    let counts = options.counts.as_deref().map(read_counts).transpose()?;
    let (source, program) = options.input.read()?;
    let draw = if options.svg { report::draw_svg } else { report::draw };
    cli::write_text(draw(&program, picture, counts.as_ref()).map_err(|error| source.failure(&error))?)
}

fn read_counts(path: &Path) -> Result<Counts, Failure> {
    let source = Source::read(Some(path))?;
    serde_json::from_str(source.text()).map_err(|error| {
        Failure::new(format_args!("{} is not what `interp --block-counts` writes: {error}", source.name()))
    })
}
