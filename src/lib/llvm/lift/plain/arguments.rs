//! Follows `argv` through `main`, so that `atoi(argv[2])` can become the second parameter.
//!
//! These values have no Bril counterpart. They may be copied, stepped and loaded from, and must end in `atoi`.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::llvm::lift::survey::Survey;
use crate::llvm::read::instruction::{Instruction, Operand, Operation};
use crate::llvm::read::module::ValueId;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Argv {
    /// `&argv[n]`
    Entry(i64),
    /// `argv[n]`
    Text(i64),
}

#[derive(Default)]
pub(super) struct Arguments(SecondaryMap<ValueId, Option<Argv>>);

impl Arguments {
    /// A variable that is assigned just once stands for what it was assigned.
    pub fn of_main(survey: &Survey) -> Self {
        let mut arguments = Self::default();
        if survey.function.parameters.len() < 2 {
            return arguments;
        }
        arguments.0[ValueId::new(1)] = Some(Argv::Entry(0));
        let mut stores = SecondaryMap::<ValueId, u32>::new();
        for instruction in survey.instructions() {
            if let Operation::Store { pointer, .. } = instruction.operation {
                survey.variable(pointer).into_iter().for_each(|variable| stores[variable] += 1);
            }
        }
        for instruction in survey.instructions() {
            let (holder, held) = match instruction.operation {
                Operation::Store { value, pointer, .. } => {
                    (survey.variable(pointer).filter(|&variable| stores[variable] == 1), arguments.of(value))
                }
                Operation::Load { pointer, .. } => match (survey.variable(pointer), arguments.of(pointer)) {
                    (Some(_), held) => (instruction.result, held),
                    (None, Some(Argv::Entry(index))) => (instruction.result, Some(Argv::Text(index))),
                    _ => continue,
                },
                Operation::GetElementPtr { base, offset, ref scaled, .. } => match arguments.of(base) {
                    Some(Argv::Entry(index)) if scaled.is_empty() && offset % 8 == 0 => {
                        (instruction.result, Some(Argv::Entry(index.saturating_add(offset / 8))))
                    }
                    _ => continue,
                },
                _ => continue,
            };
            holder.into_iter().for_each(|holder| arguments.0[holder] = held);
        }
        arguments
    }

    pub fn of(&self, operand: Operand) -> Option<Argv> {
        self.0[operand.as_value()?]
    }

    /// Whether the instruction only hands a part of `argv` on, and so needs no translation.
    pub fn hands_on(&self, survey: &Survey, instruction: &Instruction) -> bool {
        match instruction.operation {
            Operation::Store { pointer, .. } => survey.variable(pointer).is_some_and(|it| self.0[it].is_some()),
            _ => instruction.result.is_some_and(|result| self.0[result].is_some()),
        }
    }
}
