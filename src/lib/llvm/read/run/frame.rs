//! Gives each value of a function its registers.
//!
//! Two things keep frames small and code fast. A scalar `alloca` that is only ever loaded and stored
//! whole needs no memory: its own register holds its contents. And a scalar that is used only in
//! the block that defines it hands its register on after its last use.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::code::Register;
use crate::llvm::read::instruction::{Operand, Operation};
use crate::llvm::read::module::{BlockId, Function, Module, ValueId};

pub(super) struct Frame {
    /// The first register of each value.
    pub registers: SecondaryMap<ValueId, Register>,
    /// The `alloca`s that live in their registers.
    pub promoted: EntitySet<ValueId>,
    /// The first of the registers in which an edge may save the old values of phis.
    pub scratch: Register,
    pub size: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum LastUse {
    /// A parameter, a phi, an aggregate, or a value that another block needs.
    #[default]
    Unknown,
    /// The position of an instruction in the block that defines the value.
    At(BlockId, usize),
}

impl Frame {
    pub fn new(module: &Module, function: &Function) -> Self {
        let promoted = promotable(module, function);
        let mut last_uses = last_uses(function, &promoted);
        let scalars = |value: ValueId| module.types.scalar_count(function.values[value].ty);
        let mut registers = SecondaryMap::new();
        let mut size = 0;
        // Parameters have the first ids, so they get the first registers.
        for value in function.values.keys().filter(|&value| last_uses[value] == LastUse::Unknown) {
            registers[value] = size as Register;
            size += scalars(value);
        }
        let mut free = Vec::new();
        let mut most_phis = 0;
        for (id, block) in function.blocks.iter() {
            most_phis = most_phis.max(block.phis.iter().map(|phi| scalars(phi.result)).sum());
            for (position, instruction) in block.instructions.iter().enumerate() {
                if let Some(result) = instruction.result.filter(|&result| last_uses[result] != LastUse::Unknown) {
                    registers[result] = free.pop().unwrap_or_else(|| {
                        size += 1;
                        (size - 1) as Register
                    });
                }
                let operands = instruction.operation.operands().into_iter().filter_map(Operand::as_value);
                for value in operands.chain(instruction.result) {
                    if last_uses[value] == LastUse::At(id, position) {
                        last_uses[value] = LastUse::Unknown;
                        free.push(registers[value]);
                    }
                }
            }
            if let Some(value) = block.terminator.operand().and_then(Operand::as_value)
                && last_uses[value] != LastUse::Unknown
            {
                free.push(registers[value]);
            }
        }
        Self { registers, promoted, scratch: size as Register, size: size + most_phis }
    }
}

fn promotable(module: &Module, function: &Function) -> EntitySet<ValueId> {
    // The entry block runs once in a call, so each of its `alloca`s is one object.
    let mut contents = SecondaryMap::new();
    for instruction in &function.blocks[BlockId::ENTRY].instructions {
        if let (Some(result), Operation::Alloca { ty, count, .. }) = (instruction.result, &instruction.operation) {
            contents[result] = Some(*ty).filter(|ty| ty.scalar_bits().is_some() && module.as_signed(*count) == Some(1));
        }
    }
    let mut used_as = |operand: Operand, accessed| {
        if let Some(value) = operand.as_value().filter(|&value| contents[value] != accessed) {
            contents[value] = None;
        }
    };
    for block in function.blocks.values() {
        let inputs = block.phis.iter().flat_map(|phi| &phi.inputs).map(|&(_, input)| input);
        inputs.chain(block.terminator.operand()).for_each(|operand| used_as(operand, None));
        for instruction in &block.instructions {
            match instruction.operation {
                Operation::Load { pointer, .. } => {
                    used_as(pointer, instruction.result.map(|result| function.values[result].ty))
                }
                Operation::Store { value, pointer, .. } => {
                    used_as(value, None);
                    used_as(pointer, Some(module.type_of(function, value)));
                }
                ref other => other.operands().into_iter().for_each(|operand| used_as(operand, None)),
            }
        }
    }
    let mut promoted = EntitySet::new();
    promoted.extend(function.values.keys().filter(|&value| contents[value].is_some()));
    promoted
}

fn last_uses(function: &Function, promoted: &EntitySet<ValueId>) -> SecondaryMap<ValueId, LastUse> {
    let mut last_uses = SecondaryMap::new();
    for (id, block) in function.blocks.iter() {
        for (position, instruction) in block.instructions.iter().enumerate() {
            let transient =
                |&value: &ValueId| function.values[value].ty.scalar_bits().is_some() && !promoted.contains(value);
            if let Some(result) = instruction.result.filter(transient) {
                last_uses[result] = LastUse::At(id, position);
            }
        }
    }
    let mut note = |operand: Operand, place: LastUse| {
        if let Some(value) = operand.as_value() {
            last_uses[value] = match (last_uses[value], place) {
                (LastUse::At(home, before), LastUse::At(block, now)) if home == block && before <= now => place,
                _ => LastUse::Unknown,
            };
        }
    };
    for (id, block) in function.blocks.iter() {
        block.phis.iter().flat_map(|phi| &phi.inputs).for_each(|&(_, input)| note(input, LastUse::Unknown));
        for (position, instruction) in block.instructions.iter().enumerate() {
            instruction.operation.operands().into_iter().for_each(|operand| note(operand, LastUse::At(id, position)));
        }
        block.terminator.operand().into_iter().for_each(|operand| note(operand, LastUse::At(id, usize::MAX)));
    }
    last_uses
}
