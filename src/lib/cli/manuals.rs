//! The `--completions` and `--man` flags of every tool. Both are generated from the tool's clap definition.

use std::io::Write;
use std::process::ExitCode;

use clap::{Arg, ArgAction, Command};
use clap_complete::Shell;

use super::{Failure, write_stdout};

/// Adds the two flags, so that help lists them.
pub(super) fn with_flags(command: Command) -> Command {
    let flag = |name| Arg::new(name).long(name).exclusive(true).help_heading("Installing");
    let completions = flag("completions").value_name("SHELL").value_parser(clap::value_parser!(Shell));
    command
        .arg(completions.help("Write a completion script for the shell"))
        .arg(flag("man").action(ArgAction::SetTrue).help("Write the manual page"))
}

/// Whether the command line starts with one of the flags. They are parsed apart from the tool's own arguments, some
/// of which may be required.
pub(super) fn are_requested() -> bool {
    let first = std::env::args_os().nth(1).unwrap_or_default();
    matches!(first.to_str().and_then(|flag| flag.split('=').next()), Some("--completions" | "--man"))
}

/// Writes what the command line asks for.
pub(super) fn write(mut tool: Command) -> Result<ExitCode, Failure> {
    let request = with_flags(Command::default()).get_matches();
    write_stdout(|out| {
        let Some(&shell) = request.get_one::<Shell>("completions") else {
            return clap_mangen::Man::new(tool).render(out);
        };
        // The generator panics if it cannot write.
        let (name, mut script) = (tool.get_name().to_string(), Vec::new());
        clap_complete::generate(shell, &mut tool, name, &mut script);
        out.write_all(&script)
    })
}
