//! What is worth knowing about one LLVM function before translating it.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::guards::Guards;
use super::reach::Reach;
use crate::llvm::read::instruction::{BinaryOp, CastOp, Instruction, Operand, Operation};
use crate::llvm::read::intrinsic::Intrinsic;
use crate::llvm::read::module::{BlockId, Function, Module, ValueId};
use crate::llvm::read::types::TypeId;

/// How many instructions back to look for a value's trailing zeros.
const SEARCH_DEPTH: u32 = 6;

pub struct Survey<'m> {
    pub module: &'m Module,
    pub function: &'m Function,
    /// The reachable blocks, each after those that dominate it.
    pub order: Vec<BlockId>,
    pub guards: Guards,
    definitions: SecondaryMap<ValueId, Option<&'m Operation>>,
    /// The allocas whose address is used for more than loading and storing the whole value.
    escaping: EntitySet<ValueId>,
}

impl<'m> Survey<'m> {
    pub fn of(reach: &Reach<'m>, function: &'m Function) -> Self {
        let (module, order) = (reach.module, function.reverse_postorder());
        let mut survey = Self {
            module,
            function,
            order,
            guards: Guards::default(),
            definitions: SecondaryMap::new(),
            escaping: EntitySet::new(),
        };
        for block in function.blocks.values() {
            for instruction in &block.instructions {
                if let Some(result) = instruction.result {
                    survey.definitions[result] = Some(&instruction.operation);
                }
            }
        }
        survey.escaping = survey.find_escapes();
        survey.guards = Guards::of(reach, &survey);
        survey
    }

    /// The instructions of the reachable blocks, definitions before their uses.
    pub fn instructions(&self) -> impl Iterator<Item = &'m Instruction> {
        self.order.iter().flat_map(|&block| &self.function.blocks[block].instructions)
    }

    pub fn type_of(&self, operand: Operand) -> TypeId {
        self.module.type_of(self.function, operand)
    }

    pub fn result_type(&self, instruction: &Instruction) -> TypeId {
        instruction.result.map_or(TypeId::VOID, |result| self.function.values[result].ty)
    }

    /// The instruction that computes an operand, unless it is a constant, a parameter or a phi.
    pub fn definition(&self, operand: Operand) -> Option<&'m Operation> {
        self.definitions[operand.as_value()?]
    }

    /// The alloca that a pointer is, if it can be a plain variable.
    pub fn variable(&self, pointer: Operand) -> Option<ValueId> {
        pointer.as_value().filter(|&value| self.slot_type(pointer).is_some() && !self.escaping.contains(value))
    }

    /// How many of the low bits of an integer are certain to be zero.
    pub fn trailing_zeros(&self, operand: Operand) -> u32 {
        self.trailing_zeros_within(operand, SEARCH_DEPTH)
    }

    fn trailing_zeros_within(&self, operand: Operand, depth: u32) -> u32 {
        if let Some(number) = self.module.as_signed(operand) {
            return number.trailing_zeros();
        }
        let zeros = |operand| self.trailing_zeros_within(operand, depth - 1);
        match self.definition(operand).filter(|_| depth > 0) {
            Some(&Operation::Binary { op, left, right, .. }) => match (op, self.module.as_signed(right)) {
                (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or | BinaryOp::Xor, _) => zeros(left).min(zeros(right)),
                (BinaryOp::And, _) => zeros(left).max(zeros(right)),
                (BinaryOp::Mul, _) => zeros(left) + zeros(right),
                (BinaryOp::Shl, Some(distance @ 0..64)) => zeros(left) + distance as u32,
                _ => 0,
            },
            Some(&Operation::Cast { op: CastOp::ZExt | CastOp::SExt, value, .. }) => zeros(value),
            Some(&Operation::Select { if_true, if_false, .. }) => zeros(if_true).min(zeros(if_false)),
            _ => 0,
        }
    }

    /// The type of the one scalar that a pointer has room for, if it is such an alloca.
    fn slot_type(&self, pointer: Operand) -> Option<TypeId> {
        match *self.definition(pointer)? {
            Operation::Alloca { ty, count, .. } if self.module.as_signed(count) == Some(1) => {
                ty.scalar_bits().map(|_| ty)
            }
            _ => None,
        }
    }

    fn find_escapes(&self) -> EntitySet<ValueId> {
        let mut escaping = EntitySet::new();
        for instruction in self.instructions() {
            let mut operands = instruction.operation.operands();
            match instruction.operation {
                Operation::Load { pointer, .. } if self.slot_type(pointer) == Some(self.result_type(instruction)) => {
                    continue;
                }
                Operation::Store { value, pointer, .. } if self.slot_type(pointer) == Some(self.type_of(value)) => {
                    operands.truncate(1);
                }
                Operation::Call { callee, .. } if self.marks_lifetime(callee) => continue,
                _ => {}
            }
            escaping.extend(operands.into_iter().filter_map(Operand::as_value));
        }
        for block in self.function.blocks.values() {
            let inputs = block.phis.iter().flat_map(|phi| phi.inputs.iter().map(|&(_, input)| input));
            escaping.extend(inputs.chain(block.terminator.operand()).filter_map(Operand::as_value));
        }
        escaping
    }

    pub fn marks_lifetime(&self, callee: Operand) -> bool {
        let intrinsic = self.module.as_function(callee).and_then(|id| self.module.functions[id].intrinsic);
        matches!(intrinsic, Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
    }
}
