//! The user's command, and what it takes for that command to be right.
//!
//! Every command reads a program as JSON. Its [`Role`] says what it writes in return: another program, facts about
//! this one, or this one's own output. The fuzzer, the reducer and the comparison all ask the same question of it,
//! [`CommandUnderTest::judge`], and so work alike for every role.

mod analysis;
mod backend;
mod other_args;
mod pass;
mod proofs;
mod requirements;

pub use analysis::Analysis;
pub use pass::Demands;
pub(super) use proofs::ProofCounts;
pub use requirements::Requirement;

use clap::ValueEnum;

use super::command::{Finished, quote};
use super::{Case, Fault, Rejection, Shell, Trial};
use crate::exec::Options;

/// A user's command, with the job that it is to do.
#[derive(Clone, Debug)]
pub struct CommandUnderTest {
    /// What reports call it, if not by its command line.
    pub name: Option<String>,
    pub shell: Shell,
    pub role: Role,
    /// Whether a program may end with regions that it has not freed.
    pub allows_leaks: bool,
}

#[derive(Clone, Debug)]
pub enum Role {
    /// It writes a program that does the same.
    Pass(Demands),
    /// It writes facts about the program's blocks.
    Analysis(Analysis),
    /// It runs the program.
    Backend,
}

/// What was measured of a command that got a program right.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Success {
    /// How many instructions were run. A run that ends in an error has no count.
    pub executed: Option<u64>,
    /// How many instructions a pass wrote.
    pub written: Option<u64>,
    /// The prover's verdict, if it was asked.
    pub proof: Option<&'static str>,
}

impl From<Shell> for CommandUnderTest {
    fn from(shell: Shell) -> Self {
        Self { name: None, shell, role: Role::Pass(Demands::default()), allows_leaks: false }
    }
}

impl Role {
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Pass(_) => "pass",
            Self::Analysis(_) => "analysis",
            Self::Backend => "back end",
        }
    }
}

impl CommandUnderTest {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.shell.line)
    }

    pub(super) fn proves(&self) -> bool {
        matches!(self.role, Role::Pass(Demands { proves: true, .. }))
    }

    /// The case with the result that the command is held to. The error says why there is none.
    pub(super) fn trial(&self, case: Case, max_steps: u64) -> Result<Trial, String> {
        let (allow_leaks, interrupt) = (self.allows_leaks, Some(self.shell.stop.clone()));
        let options = |steps| Options { max_steps: Some(steps), allow_leaks, interrupt, ..Options::default() };
        match self.role {
            Role::Pass(_) | Role::Backend => Trial::with_options(case, options(max_steps)),
            // Facts hold of a program whether or not it runs, so it needs no arguments and need not end.
            Role::Analysis(_) => {
                crate::report::cfg(&case.program).map_err(|error| error.to_string())?;
                Ok(Trial::however_it_ends(case, options(max_steps.min(Trial::GENERATED_STEPS))))
            }
        }
    }

    pub(super) fn judge(&self, trial: &Trial) -> Result<Success, Rejection> {
        let verdict = match &self.role {
            Role::Pass(demands) => demands.judge(trial, &self.shell),
            Role::Analysis(analysis) => analysis.judge(&trial.case, &self.shell).map(|()| Success::default()),
            Role::Backend => backend::judge(trial, &self.shell),
        };
        // A run that was cut short is no evidence.
        if self.shell.is_stopped() { Err(Rejection::Skipped) } else { verdict }
    }

    /// The flags that choose this command, as a shell takes them.
    pub(super) fn flags(&self) -> String {
        let line = quote(&self.shell.line);
        let mut flags = match &self.role {
            Role::Pass(demands) => format!("--pass {line}{}", demands.flags()),
            Role::Analysis(analysis) => format!("--analysis {} {line}", spelling(analysis)),
            Role::Backend => format!("--backend {line}"),
        };
        flags.extend(self.allows_leaks.then_some(" --allow-leaks"));
        flags
    }
}

/// How a value is written on the command line.
fn spelling(value: &impl ValueEnum) -> String {
    value.to_possible_value().expect("no value is skipped").get_name().into()
}

/// Runs a command that is to succeed on any program, and gives its standard output and error.
fn filter(noun: &str, shell: &Shell, case: &Case) -> Result<(String, String), Rejection> {
    let finished = shell.run(case, case.program.to_json())?;
    if !finished.status.success() {
        return Err(Fault::crash(noun, &finished).into());
    }
    let Finished { stdout, stderr, .. } = finished;
    Ok((String::from_utf8_lossy(&stdout).into_owned(), stderr))
}

/// Says why a command's output cannot be read, and how it starts.
fn unreadable(text: &str, error: impl std::fmt::Display) -> String {
    let start: String = text.trim_start().chars().take(60).collect();
    if start.is_empty() { "it wrote nothing".into() } else { format!("{error}; it starts {start:?}") }
}
