//! Legal oddities that trip up many a first pass, and that its author may want to leave for later.

use crate::difftest::reduce::cleanup;
use crate::syntax::{Code, Instruction, Program};

/// Something that a program can do without.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Trivia {
    /// The instruction `nop`
    Nop,
    /// A `print` with no operand
    BarePrint,
    /// Names such as `b0` and `x.1`, which a pass may make up too
    GeneratedNames,
    /// Code that no path from its function's entry reaches
    Unreachable,
    /// All four
    #[value(name = "trivia")]
    All,
}

impl Trivia {
    pub const EACH: [Self; 4] = [Self::Nop, Self::BarePrint, Self::Unreachable, Self::GeneratedNames];

    /// Rewrites the program to do without this. Only the loss of a bare `print` shows in a run's output.
    pub fn remove_from(self, program: &mut Program) {
        match self {
            Self::Nop => delete(program, |instruction| instruction.op == "nop"),
            Self::BarePrint => delete(program, |instruction| instruction.op == "print" && instruction.args.is_empty()),
            Self::GeneratedNames => cleanup::rename(program),
            Self::Unreachable => program.functions.iter_mut().for_each(cleanup::remove_unreachable),
            Self::All => Self::EACH.iter().for_each(|trivia| trivia.remove_from(program)),
        }
    }

    pub fn is_in(self, program: &Program) -> bool {
        let mut without = program.clone();
        self.remove_from(&mut without);
        without != *program
    }
}

pub(super) fn delete(program: &mut Program, is_doomed: impl Fn(&Instruction) -> bool) {
    for function in &mut program.functions {
        function.instrs.retain(|code| !matches!(code, Code::Instruction(instruction) if is_doomed(instruction)));
    }
}
