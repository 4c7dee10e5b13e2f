//! The four verdicts, in words and as JSON.

use std::fmt;

use serde::Serialize;

use crate::syntax::{Name, Position};

/// What [`prove`](super::prove) found. `Display` gives lines of words, of which the first is its [`name`](Self::name).
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "verdict", rename_all = "kebab-case")]
pub enum Verdict {
    /// For all arguments, AFTER has the output, exit status and non-termination of BEFORE.
    Proved,
    /// The same, for every run in which BEFORE does not fail. It may fail at this place, where AFTER may not.
    ProvedUnlessItFails(Place),
    /// The two really ran, and differed.
    Differs(Difference),
    /// Neither a proof nor a difference was found.
    Unknown(Mismatch),
}

/// Two runs on the reference engine that differ.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The arguments of `@main`, as on a command line.
    pub args: Vec<String>,
    /// The first line of output that differs, or else how the two runs end.
    pub detail: String,
    /// Where the proof stopped, which is often where the fault is.
    pub mismatch: Option<Mismatch>,
}

/// Where a proof stopped.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// Why, in one line.
    pub reason: String,
    /// What BEFORE was about to do.
    pub before: Option<Place>,
    /// What AFTER was about to do.
    pub after: Option<Place>,
}

/// An instruction of one of the two programs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The name of its function.
    pub function: Name,
    /// Its index in that function's `instrs`. The index after the last is the end of the function.
    pub index: usize,
    /// Where it stands in its source text.
    pub position: Option<Position>,
    /// Its text.
    pub instruction: String,
    /// The operand or condition in question, as a formula.
    pub computes: Option<String>,
}

impl Verdict {
    /// `proved`, `proved-unless-it-fails`, `differs` or `unknown`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::ProvedUnlessItFails(_) => "proved-unless-it-fails",
            Self::Differs(_) => "differs",
            Self::Unknown(_) => "unknown",
        }
    }

    /// Whether it is a proof of either grade.
    pub fn is_proved(&self) -> bool {
        matches!(self, Self::Proved | Self::ProvedUnlessItFails(_))
    }

    /// The status that `bril-prove` exits with: 0 for a proof, 1 for a difference, and otherwise 3.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Proved | Self::ProvedUnlessItFails(_) => 0,
            Self::Differs(_) => 1,
            Self::Unknown(_) => 3,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        match self {
            Self::Proved => Ok(()),
            Self::ProvedUnlessItFails(place) => write!(f, "\nBEFORE may fail here, where AFTER may not:\n  {place}"),
            Self::Differs(Difference { args, detail, mismatch }) => {
                let args = shlex::try_join(args.iter().map(String::as_str)).unwrap_or_else(|_| args.join(" "));
                write!(f, "\narguments: {}\n{detail}", if args.is_empty() { "none" } else { &args })?;
                mismatch.iter().try_for_each(|mismatch| write!(f, "\nthe proof stopped because {mismatch}"))
            }
            Self::Unknown(mismatch) => write!(f, "\nthe proof stopped because {mismatch}"),
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)?;
        for (side, place) in [("BEFORE", &self.before), ("AFTER ", &self.after)] {
            let Some(place) = place else { continue };
            write!(f, "\n  {side} {place}")?;
            place.computes.iter().try_for_each(|formula| write!(f, "\n         computes {formula}"))?;
        }
        Ok(())
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.position {
            Some(Position { row, col }) => write!(f, "@{} at {row}:{col}: {}", self.function, self.instruction),
            None => write!(f, "@{}, instrs[{}]: {}", self.function, self.index, self.instruction),
        }
    }
}
