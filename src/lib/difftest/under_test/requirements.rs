//! Forms that a pass's output can be required to have. Running it cannot show these: `cat` preserves every program,
//! and is still no conversion to SSA.

use rustc_hash::FxHashSet;

use super::spelling;
use crate::analysis::{check, check_ssa};
use crate::difftest::{Fault, FaultKind};
use crate::ir::Op;
use crate::syntax::{Code, Error, Function, Instruction, Literal, Name, Program, Type};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Requirement {
    /// It is in SSA, in either form
    Ssa,
    /// It passes bril-check
    Typed,
    /// It runs on today's brili
    Standard,
    /// It is out of SSA: it has no phi, set, get or undef
    Plain,
}

impl Requirement {
    pub(super) fn judge(self, program: &Program) -> Result<(), Fault> {
        let (complaint, breach) = match self {
            Self::Ssa => ("is not in SSA form", breach_of_ssa(program)),
            Self::Typed => ("does not pass bril-check", check(program).faults.into_iter().next()),
            Self::Standard => ("is not standard Bril", first_breach(program, nonstandard)),
            Self::Plain => ("is not out of SSA", first_breach(program, |_| left_of_ssa)),
        };
        let Some(error) = breach else { return Ok(()) };
        let name = spelling(&self);
        Err(Fault::new(FaultKind::IllFormed, format!("the output {complaint} (--require {name}): {error}"))
            .signed(name))
    }
}

/// What the checker finds only when it is asked about SSA. Its other faults are for [`Requirement::Typed`].
fn breach_of_ssa(program: &Program) -> Option<Error> {
    // The checker says nothing of SSA in a function that has no control-flow graph.
    crate::report::cfg(program).err().or_else(|| {
        let others: FxHashSet<String> = check(program).faults.iter().map(Error::to_string).collect();
        check_ssa(program).faults.into_iter().find(|fault| !others.contains(&fault.to_string()))
    })
}

/// `rule_for` gives each function's rule, which says what is wrong with an instruction.
fn first_breach<'a, Rule: Fn(&Instruction) -> Option<String>>(
    program: &'a Program,
    rule_for: impl Fn(&'a Function) -> Rule,
) -> Option<Error> {
    program.functions.iter().find_map(|function| {
        let rule = rule_for(function);
        function.instrs.iter().enumerate().find_map(|(index, code)| match code {
            Code::Instruction(instruction) => Some(Error::at_instruction(rule(instruction)?, function, index)),
            Code::Label(_) => None,
        })
    })
}

fn left_of_ssa(instruction: &Instruction) -> Option<String> {
    let is_ssa = matches!(Op::named(&instruction.op), Some(Op::Phi | Op::Set | Op::Get | Op::Undef));
    is_ssa.then(|| format!("`{}` is still there", instruction.op))
}

/// What we run rightly and `brili` does not.
fn nonstandard(function: &Function) -> impl Fn(&Instruction) -> Option<String> {
    let assignments = function.instructions().filter(|it| it.value != Some(Literal::Int(0)));
    let may_be_nonzero: FxHashSet<&Name> =
        assignments.filter_map(|it| it.dest.as_ref()).chain(function.args.iter().map(|it| &it.name)).collect();
    move |instruction| {
        let Instruction { op: opcode, dest, ty, args, value, .. } = instruction;
        let is_in_brili =
            |op: &Op| !op.info().is_extension && !matches!(op, Op::Phi | Op::FloatToBits | Op::BitsToFloat);
        let Some(op) = Op::named(opcode).filter(is_in_brili) else {
            return Some(format!("brili has no `{opcode}`"));
        };
        Some(match (op, value) {
            (Op::Alloc, _) if args.iter().any(|size| !may_be_nonzero.contains(size)) => {
                "brili has no null pointer, and refuses `alloc` of 0".into()
            }
            (Op::Alloc | Op::Call, _) if dest.is_some() && ty.is_none() => {
                format!("brili needs the type of the result of `{opcode}`")
            }
            (_, Some(Literal::Float(_))) if *ty != Some(Type::Float) => {
                "brili reads a number as an integer unless its type is `float`".into()
            }
            (_, &Some(Literal::Int(number)))
                if *ty != Some(Type::Float) && number as f64 as i128 != i128::from(number) =>
            {
                format!("brili reads literals as floats, and so rounds {number}")
            }
            _ => return None,
        })
    }
}
