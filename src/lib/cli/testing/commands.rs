//! The flags that name the command under test and its job, which are the same in every testing tool.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use clap::ValueEnum;

use super::brench::{Brench, UNREADABLE};
use super::seconds;
use crate::cli::Failure;
use crate::difftest::{Analysis, CommandUnderTest, Demands, Fault, Requirement, Role, Shell};

/// The group `command` holds the flags that give a command. Each tool says whether one is needed.
#[derive(clap::Args)]
#[command(
    next_help_heading = "The command under test",
    group = clap::ArgGroup::new("command").multiple(true),
    group = clap::ArgGroup::new("passes").multiple(true)
)]
pub struct CommandOptions {
    /// A shell command from Bril JSON to Bril JSON; `{args}` in it stands for the program's arguments
    #[arg(long, value_name = "CMD", groups = ["command", "passes"])]
    pass: Vec<String>,
    /// A shell command that reads Bril JSON and prints WHAT: cfg, dom, idom, frontier, live, reaching or const-blocks
    #[arg(long, num_args = 2, value_names = ["WHAT", "CMD"], group = "command", conflicts_with_all = ["passes", "backend"])]
    analysis: Vec<String>,
    /// A shell command that reads Bril JSON and runs it on `{args}`
    #[arg(long, value_name = "CMD", group = "command")]
    backend: Vec<String>,
    /// Take commands from the runs of this brench file, and run them in its folder
    #[arg(long, value_name = "FILE.toml", groups = ["command", "passes"])]
    brench: Vec<PathBuf>,
    /// Take only these runs of the brench file
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "brench")]
    run: Vec<String>,
    /// What else must hold of a pass's output
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "passes")]
    require: Vec<Requirement>,
    /// Also run a pass's output on arguments that the pass did not see
    #[arg(long, requires = "passes")]
    vary_args: bool,
    /// Also try to prove a pass's output right for all arguments, and with no proof search for some that show it wrong
    #[arg(long, requires = "passes")]
    prove: bool,
    /// Let programs end with memory that they have not freed
    #[arg(long, requires = "command")]
    pub allow_leaks: bool,
    /// How long a command may take on one program [default: 10, or the brench file's]
    #[arg(long, value_name = "S", value_parser = seconds)]
    timeout: Option<Duration>,
}

/// What the flags chose.
pub struct Chosen {
    pub commands: Vec<CommandUnderTest>,
    brench_files: Vec<Brench>,
}

impl CommandOptions {
    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_secs(10))
    }

    /// Whether any command was given.
    pub fn is_given(&self) -> bool {
        !(self.pass.is_empty() && self.analysis.is_empty() && self.backend.is_empty() && self.brench.is_empty())
    }

    /// Reads the brench files. Setting `stop` will kill the commands.
    pub fn choose(&self, stop: &Arc<AtomicBool>) -> Result<Chosen, Failure> {
        let demands = Demands { requirements: self.require.clone(), varies_args: self.vary_args, proves: self.prove };
        let command = |line: &String, role| {
            let shell = Shell { line: line.clone(), timeout: self.timeout(), stop: stop.clone() };
            CommandUnderTest { name: None, shell, role, allows_leaks: self.allow_leaks }
        };
        let read = |path: &PathBuf| match Brench::read(path) {
            // One student's broken file must not stop the grading of the others.
            Err(Failure::Message(reason)) if self.brench.len() > 1 => Ok(Brench::unreadable(path, &reason)),
            result => result,
        };
        let brench_files: Vec<Brench> = self.brench.iter().map(read).collect::<Result<_, _>>()?;
        let runs = || brench_files.iter().flat_map(|file| file.runs.iter().map(move |run| (file, run)));
        if let Some(unknown) = self.run.iter().find(|name| runs().all(|(_, run)| run.name != **name)) {
            let names: Vec<&str> = runs().map(|(_, run)| run.name.as_str()).collect();
            return Err(Failure::new(format_args!(
                "there is no run `{unknown}` to test; there are: {}",
                names.join(", ")
            )));
        }

        let mut commands = Vec::new();
        for (file, run) in
            runs().filter(|(_, run)| self.run.is_empty() || self.run.contains(&run.name) || run.name == UNREADABLE)
        {
            let mut command = command(&run.line, if run.is_pass { Role::Pass(demands.clone()) } else { Role::Backend });
            command.shell.timeout = self.timeout.or(file.timeout).unwrap_or(command.shell.timeout);
            // The files of different students are likely to use the same names.
            let prefix = if brench_files.len() > 1 { format!("{}:", file.path.display()) } else { String::new() };
            commands.push(CommandUnderTest { name: Some(prefix + &run.name), ..command });
        }
        commands.extend(self.pass.iter().map(|line| command(line, Role::Pass(demands.clone()))));
        commands.extend(self.backend.iter().map(|line| command(line, Role::Backend)));
        for [what, line] in self.analysis.as_chunks().0 {
            commands.push(command(line, Role::Analysis(analysis_named(what)?)));
        }
        Ok(Chosen { commands, brench_files })
    }
}

impl Chosen {
    pub fn brench_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.brench_files.iter().map(|file| &file.path)
    }

    /// The programs that the brench files name, each once.
    pub fn benchmarks(&self) -> Result<Vec<PathBuf>, Failure> {
        let lists: Vec<Vec<PathBuf>> = self.brench_files.iter().map(Brench::benchmarks).collect::<Result<_, _>>()?;
        let mut seen = std::collections::BTreeSet::new();
        Ok(lists.concat().into_iter().filter(|path| seen.insert(path.canonicalize().unwrap_or(path.clone()))).collect())
    }
}

fn analysis_named(name: &str) -> Result<Analysis, Failure> {
    Analysis::from_str(name, false).map_err(|_| {
        let values = Analysis::value_variants().iter().filter_map(Analysis::to_possible_value);
        let names: Vec<String> = values.map(|value| value.get_name().into()).collect();
        Failure::new(format_args!("`{name}` is not an analysis; --analysis takes one of {}", names.join(", ")))
    })
}

/// A command that never ran has no bug to find. That is a mistake of usage.
pub fn refuse_if_it_cannot_start(name: &str, fault: &Fault) -> Result<(), Failure> {
    match fault.could_not_start() {
        true => Err(Failure::new(format_args!("`{name}` cannot start: {}", fault.detail))),
        false => Ok(()),
    }
}
