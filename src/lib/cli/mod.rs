//! What every binary shares: reading the input, writing the output, reporting an error and choosing the exit status.
//!
//! A binary's `main` is one call to [`main`]. Status 0 is success, [`FINDING`] means that a checker or tester found
//! fault, and 2 is an error.

mod failure;
mod imports;
mod input;
mod manuals;
mod output;
mod output_file;
pub mod testing;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

pub use failure::Failure;
pub use input::{Format, ProgramInput, Source};
pub use output::{note, write_stdout};
pub use output_file::OutputFile;

use crate::analysis::Findings;
use crate::ir::Module;
use crate::passes::Filter;
use crate::syntax::{Error, Program};

/// The exit status of a checker or tester that found fault.
pub const FINDING: u8 = 1;

/// The exit status for bad usage, bad input or a failure at run time.
pub const ERROR: u8 = 2;

/// Parses the command line, runs the tool and reports its failure, if any.
pub fn main<Options: clap::Parser>(tool: impl FnOnce(Options) -> Result<ExitCode, Failure>) -> ExitCode {
    main_with_args(std::env::args_os(), tool)
}

/// Like [`main`], for a tool that adjusts its command line first.
pub fn main_with_args<Options: clap::Parser>(
    args: impl Iterator<Item = OsString>,
    tool: impl FnOnce(Options) -> Result<ExitCode, Failure>,
) -> ExitCode {
    let mut command = manuals::with_flags(Options::command());
    if manuals::are_requested() {
        return manuals::write(command).unwrap_or_else(Failure::report);
    }
    let options =
        Options::from_arg_matches_mut(&mut command.try_get_matches_from_mut(args).unwrap_or_else(|error| error.exit()));
    tool(options.unwrap_or_else(|error| error.format(&mut command).exit())).unwrap_or_else(Failure::report)
}

/// Parses the value of an option that is a number of bytes, with an optional suffix K, M or G.
pub fn parse_size(text: &str) -> Result<u64, &'static str> {
    let (digits, suffix) = text.split_at(text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len()));
    let unit = match suffix.to_ascii_uppercase().as_str() {
        "" => Some(1),
        "K" | "KIB" => Some(1 << 10),
        "M" | "MIB" => Some(1 << 20),
        "G" | "GIB" => Some(1 << 30),
        _ => None,
    };
    let bytes = digits.parse::<u64>().ok().zip(unit).and_then(|(number, unit)| number.checked_mul(unit));
    bytes.ok_or("expected a size such as 65536, 512M or 8G")
}

/// Reads a program, transforms it and writes it as JSON. Nothing is written unless the transformation succeeds.
pub fn filter(
    input: &ProgramInput,
    transform: impl FnOnce(Program) -> Result<Program, Error>,
) -> Result<ExitCode, Failure> {
    let (source, program) = input.read()?;
    let mut program = transform(program).map_err(|error| source.failure(&error))?;
    // Text is read with positions for the sake of errors, but should give what `bril2json` piped in would.
    if source.format() == Format::Text {
        program.clear_positions();
    }
    write_json(program)
}

/// Like [`filter`], but JSON goes straight into the IR and out of it, which halves the memory.
pub fn run_filter(input: &ProgramInput, pass: Filter) -> Result<ExitCode, Failure> {
    if input.format() == Format::Text {
        return filter(input, |program| pass.run(program));
    }
    let (source, mut module) = input.read_with(Module::from_json)?;
    pass.run_on(&mut module).map_err(|error| source.failure(&error))?;
    let written = write_stdout(|out| module.write_json(out));
    forget_at_exit(module);
    written
}

/// Writes a tool's result as JSON to standard output.
pub fn write_json(program: Program) -> Result<ExitCode, Failure> {
    let written = write_stdout(|out| program.write_json(out));
    forget_at_exit(program);
    written
}

/// Writes a tool's result as text to standard output.
pub fn write_text(text: impl std::fmt::Display) -> Result<ExitCode, Failure> {
    let written = write_stdout(|out| write!(out, "{text}"));
    forget_at_exit(text);
    written
}

/// Writes the checker's faults and then its warnings to standard error, one a line.
pub fn report_findings(source: &Source, findings: &Findings) {
    let warnings = findings.warnings.iter().map(|warning| warning.prefixed("warning: "));
    let lines: Vec<String> = findings.faults.iter().cloned().chain(warnings).map(|it| source.describe(&it)).collect();
    if !lines.is_empty() {
        note(lines.join("\n"));
    }
}

/// The process is about to end, and freeing a large program piece by piece takes as long as printing it.
pub fn forget_at_exit<T>(value: T) {
    std::mem::forget(value);
}
