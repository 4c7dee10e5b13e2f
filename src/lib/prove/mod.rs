//! Proving that two programs do the same for all arguments, or finding arguments on which they do not.
//!
//! ```
//! use brilkit::Program;
//! use brilkit::prove::{Options, Verdict, prove};
//!
//! let before = Program::from_text("@main(n: int) { two: int = const 2; m: int = mul n two; print m; }")?;
//! let after = Program::from_text("@main(n: int) { m: int = add n n; print m; }")?;
//! assert_eq!(prove(&before, &after, &Options::default()), Verdict::Proved);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! This is translation validation, after Pnueli, Siegel and Singerman (1998) and Necula (2000), and it needs no
//! solver. The two programs, BEFORE and AFTER, run side by side on formulas in place of numbers. To read how:
//!
//! | Module | Its job |
//! |---|---|
//! | `terms` | Formulas, in a normal form that makes most equal ones identical |
//! | `program`, `thread` | One side, run until its next branch or effect |
//! | `facts`, `obligations` | What is known on a path, and what may fail |
//! | `lockstep`, `effects` | Both sides, kept level |
//! | `state`, `cuts` | Loops and joins: invariants, and the test that one holds |
//! | `guess`, `hunches`, `tactics` | Where invariants come from. Nothing here is trusted. |
//! | `functions` | The whole program |
//! | `search` | Real runs, when there is no proof |

mod cuts;
mod effects;
mod facts;
mod functions;
mod gap;
mod guess;
mod hunches;
mod lockstep;
mod obligations;
mod program;
mod search;
mod state;
mod tactics;
mod terms;
#[cfg(test)]
mod tests;
mod thread;
mod verdict;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use verdict::{Difference, Mismatch, Place, Verdict};

use crate::syntax::Program;
use functions::Proof;

/// How to prove. Start from `Options::default()` and set the fields that matter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Demands that AFTER also fails wherever BEFORE does, so the verdict is never [`Verdict::ProvedUnlessItFails`].
    pub strict: bool,
    /// Lists of arguments for `@main` that the search tries first, and makes others from.
    pub hints: Vec<Vec<String>>,
    /// How many lists of arguments the search may try when there is no proof. With 0, there is no search.
    pub tries: usize,
    /// The bound on the prover's work, in units of about one look into a table.
    pub max_work: u64,
    /// Whether the search's runs may end with regions that they have not freed.
    pub allow_leaks: bool,
    /// A flag that another thread or a signal handler may set to end the search, with nothing found.
    pub interrupt: Option<Arc<AtomicBool>>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            strict: false,
            hints: Vec::new(),
            tries: 400,
            max_work: 100_000_000,
            allow_leaks: false,
            interrupt: None,
        }
    }
}

/// Says whether `after` has the output, exit status and non-termination of `before`, for all arguments.
///
/// A run of `before` that reads an undefined variable or breaks the type rules is excused, and limits on steps and
/// memory are left out of account. The same programs and options always give the same verdict.
pub fn prove(before: &Program, after: &Program, options: &Options) -> Verdict {
    let mismatch = match functions::prove_program(before, after, options.max_work) {
        Ok(Proof { dropped: None }) => return Verdict::Proved,
        Ok(Proof { dropped: Some(Mismatch { before: Some(place), .. }) }) if !options.strict => {
            return Verdict::ProvedUnlessItFails(place);
        }
        Ok(Proof { dropped: Some(mismatch) }) => mismatch,
        Err(mismatch) => *mismatch,
    };
    match search::search([before, after], options) {
        Some((args, detail)) => Verdict::Differs(Difference { args, detail, mismatch: Some(mismatch) }),
        None => Verdict::Unknown(mismatch),
    }
}

const OUT_OF_WORK: &str = "it reached the bound on its work (--max-work)";

/// One of the two programs. As a number, it indexes a pair.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Side {
    Before,
    After,
}

impl Side {
    const BOTH: [Self; 2] = [Self::Before, Self::After];

    fn other(self) -> Self {
        if self == Self::Before { Self::After } else { Self::Before }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Before { "BEFORE" } else { "AFTER" })
    }
}

/// `program.functions[function].instrs[line]`. The line after the last is the end of the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Site {
    function: usize,
    line: usize,
}
