//! What a program may have that some passes and interpreters cannot take.
//!
//! A reduction must add none of it. Otherwise it could drift from the user's bug to a limit that they know of, or end
//! with a program that `brili` refuses.

use crate::analysis::check;
use crate::difftest::generator::LARGEST_PORTABLE;
use crate::difftest::observe::Observations;
use crate::difftest::{Case, Trivia};
use crate::syntax::Literal;

/// What shows in a program's text. No edit brings in an opcode but `const`, `id`, `jmp` and `print`.
pub(super) struct Oddities {
    faults: usize,
    has_warnings: bool,
    has_wide_integer: bool,
    /// The trivia that an edit could leave behind, and that the program is free of.
    pub absent_trivia: Vec<Trivia>,
}

impl Oddities {
    pub fn of(case: &Case) -> Self {
        let findings = check(&case.program);
        let instructions = case.program.functions.iter().flat_map(|function| function.instructions());
        let literals =
            instructions.filter_map(|it| if let Some(Literal::Int(number)) = it.value { Some(number) } else { None });
        let mut integers = literals.chain(case.args.iter().filter_map(|arg| arg.parse().ok()));
        let trivia = [Trivia::Unreachable, Trivia::BarePrint].into_iter();
        Self {
            faults: findings.faults.len(),
            has_warnings: !findings.warnings.is_empty(),
            has_wide_integer: integers.any(|number| number.unsigned_abs() > LARGEST_PORTABLE as u64),
            absent_trivia: trivia.filter(|trivia| !trivia.is_in(&case.program)).collect(),
        }
    }

    pub fn exceed(&self, other: &Self) -> bool {
        self.faults > other.faults
            || (self.has_warnings && !other.has_warnings)
            || (self.has_wide_integer && !other.has_wide_integer)
    }
}

/// Whether one run does something odd that the other does not.
pub(super) fn run_exceeds(run: &Observations, other: &Observations) -> bool {
    (run.took_bits_of_nan && !other.took_bits_of_nan) || (run.allocated_null && !other.allocated_null)
}
