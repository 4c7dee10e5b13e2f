//! Something to test: one of our own tiers, or a user's command.

use super::command::quote;
use super::under_test::Success;
use super::{Case, CommandUnderTest, Fault, FaultKind, Rejection, Shell, Tier, Trial, panics, tiers};
use crate::exec::Engine;

#[derive(Clone)]
pub enum Target {
    Tier(&'static Tier),
    /// Short for a [`Command`](Self::Command) that is a pass, with no name and no further demands.
    Pass(Shell),
    /// A command that runs LLVM text.
    Lli(Shell),
    Command(CommandUnderTest),
}

impl Target {
    /// LLVM's `lli` at `path`. The line of `shell` is replaced.
    pub fn lli(path: &str, shell: Shell) -> Self {
        Self::Lli(Shell { line: format!("{} - {{args}}", quote(path)), ..shell })
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Tier(tier) => tier.name,
            Self::Pass(shell) => &shell.line,
            Self::Lli(_) => "lli",
            Self::Command(command) => command.name(),
        }
    }

    /// The user's command, unless the target is ours.
    pub(super) fn command(&self) -> Option<CommandUnderTest> {
        match self {
            Self::Pass(shell) => Some(shell.clone().into()),
            Self::Command(command) => Some(command.clone()),
            Self::Tier(_) | Self::Lli(_) => None,
        }
    }

    /// Users' programs may be long, so they get the fastest engine. Our own tiers are held to the plainest.
    pub fn engine(&self) -> Option<Engine> {
        matches!(self, Self::Tier(_) | Self::Lli(_)).then_some(Engine::Reference)
    }

    /// The case with the result that this target is held to. The error says why there is none.
    pub fn trial(&self, case: Case, max_steps: u64) -> Result<Trial, String> {
        match self.command() {
            Some(command) => command.trial(case, max_steps),
            None => Trial::new(case, self.engine(), max_steps),
        }
    }

    pub fn judge(&self, trial: &Trial) -> Result<(), Rejection> {
        self.assess(trial).map(drop)
    }

    /// Like [`judge`](Self::judge), but also gives what was measured on the way.
    pub(super) fn assess(&self, trial: &Trial) -> Result<Success, Rejection> {
        let verdict = panics::catch(|| match self {
            Self::Tier(tier) => (tier.judge)(trial).map(|()| Success::default()),
            Self::Pass(shell) => CommandUnderTest::from(shell.clone()).judge(trial),
            Self::Lli(shell) => tiers::native(trial, shell).map(|()| Success::default()),
            Self::Command(command) => command.judge(trial),
        });
        match verdict {
            Ok(Err(Rejection::Fault(fault))) if fault.kind == FaultKind::Refusal && !trial.is_sound => {
                Err(Rejection::Skipped)
            }
            Ok(verdict) => verdict,
            Err((place, message)) => {
                Err(Fault::new(FaultKind::Panic, format!("{place}: {message}")).signed(place).into())
            }
        }
    }
}
