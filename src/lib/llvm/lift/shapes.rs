//! Recovers Bril's types from LLVM's.
//!
//! LLVM has one pointer type, so what a pointer points to is inferred from its uses across the whole module. Pointers
//! that meet in a phi, a call or a memory cell form a class. A class stays typed if its regions hold one kind of
//! value, it moves only by whole cells, and it is never compared or cast. Otherwise it is laid out flat, and the other
//! classes are unaffected.
//!
//! The emitter also holds a `char` in an `i32`, which `opt` may use for narrowed arithmetic as well. The same classes
//! tell them apart: an `i32` that is ever computed, and not just passed along, joins the flat class and is an `int`.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::c::externals::Heap;
use super::classes::{Cell, Classes, FLAT, Node};
use super::reach::{BRIL_PREFIX, Reach};
use super::runtime::Routine;
use super::survey::Survey;
use crate::ir::character;
use crate::llvm::read::instruction::{Argument, Instruction, Operand, Operation, Terminator};
use crate::llvm::read::intrinsic::Intrinsic;
use crate::llvm::read::module::{BlockId, ConstantKind, Function, FunctionId, ValueId};
use crate::llvm::read::types::TypeId;
use crate::syntax::Type;

pub struct Shapes {
    classes: Classes,
    is_bril: bool,
    /// The node of each function's result. Those of its values follow.
    results: SecondaryMap<FunctionId, Node>,
    /// The pointer and the result of each load of an `i32`, which is a `char` only if the pointer is typed.
    narrow_loads: Vec<(Node, Node)>,
}

impl Shapes {
    /// `surveys` are those of `reach.functions`.
    pub fn infer(reach: &Reach, surveys: &[Survey]) -> Self {
        let mut shapes = Self {
            classes: Classes::new(),
            is_bril: reach.is_bril,
            results: SecondaryMap::new(),
            narrow_loads: Vec::new(),
        };
        for &id in &reach.functions {
            shapes.results[id] = shapes.classes.add();
            for _ in reach.module.functions[id].values.keys() {
                shapes.classes.add();
            }
        }
        for (&id, survey) in reach.functions.iter().zip(surveys) {
            Inference { shapes: &mut shapes, reach, survey, id }.run();
        }
        shapes.classes.settle_all();
        for (pointer, result) in std::mem::take(&mut shapes.narrow_loads) {
            if shapes.classes.find(pointer) == FLAT {
                shapes.classes.unify(result, FLAT);
            }
        }
        shapes.classes.finish();
        shapes
    }

    pub fn result(&self, function: FunctionId) -> Node {
        self.results[function]
    }

    /// For an alloca that is a plain variable, this is the node of its contents.
    pub fn value(&self, function: FunctionId, value: ValueId) -> Node {
        Node::new(self.results[function].index() + 1 + value.index())
    }

    /// What a typed pointer points to, or `None` for a flat one.
    pub fn cell(&self, pointer: Node) -> Option<Cell> {
        self.classes.cell(pointer)
    }

    /// The Bril type of a scalar.
    pub fn bril_type(&self, ty: TypeId, node: Node) -> Type {
        match (ty, self.cell(node)) {
            (TypeId::PTR, Some(cell)) => self.cell_type(cell).pointer_to(),
            (TypeId::I32, Some(_)) if self.is_bril => Type::Char,
            _ => plain_type(ty),
        }
    }

    /// The Bril type of a parameter or result. An `i32` in the signature of a Bril function is always a `char`.
    pub fn signature_type(&self, function: &Function, ty: TypeId, node: Node) -> Type {
        match ty {
            TypeId::I32 if self.is_bril && function.name.starts_with(BRIL_PREFIX) => Type::Char,
            TypeId::PTR => self.bril_type(ty, node),
            _ => plain_type(ty),
        }
    }

    pub fn cell_type(&self, cell: Cell) -> Type {
        match cell {
            Cell::Pointer(pointee) => self.bril_type(TypeId::PTR, pointee),
            Cell::Number(TypeId::I32) if self.is_bril => Type::Char,
            Cell::Number(ty) => plain_type(ty),
        }
    }
}

/// The Bril type that arithmetic on a scalar uses. A pointer is taken to be flat.
pub fn plain_type(ty: TypeId) -> Type {
    match ty {
        TypeId::I1 => Type::Bool,
        TypeId::FLOAT | TypeId::DOUBLE => Type::Float,
        _ => Type::Int,
    }
}

/// Gathers the constraints of one function.
struct Inference<'a> {
    shapes: &'a mut Shapes,
    reach: &'a Reach<'a>,
    survey: &'a Survey<'a>,
    id: FunctionId,
}

impl Inference<'_> {
    fn run(&mut self) {
        let survey = self.survey;
        self.signature();
        for &id in &survey.order {
            let block = &survey.function.blocks[id];
            for phi in &block.phis {
                phi.inputs.iter().for_each(|&(_, input)| self.flow(input, self.shapes.value(self.id, phi.result)));
            }
            block.instructions.iter().for_each(|instruction| self.instruction(id, instruction));
            if let Terminator::Return(Some(value)) = block.terminator {
                self.pass(value, self.shapes.result(self.id));
            }
        }
    }

    fn signature(&mut self) {
        let function = self.survey.function;
        let is_c_main = self.id == self.reach.entry && !self.reach.is_bril;
        let called_blindly = is_c_main || self.reach.address_taken.binary_search(&self.id).is_ok();
        let is_foreign = self.reach.is_bril && !function.name.starts_with(BRIL_PREFIX);
        if called_blindly || is_foreign {
            self.shapes.classes.unify(self.shapes.result(self.id), FLAT);
        }
        for (value, parameter) in function.values.keys().zip(&function.parameters) {
            if called_blindly || is_foreign || parameter.attributes.byval.is_some() {
                self.flow(Operand::Value(value), FLAT);
            }
        }
    }

    fn instruction(&mut self, block: BlockId, instruction: &Instruction) {
        let survey = self.survey;
        let result = instruction.result.map_or(FLAT, |result| self.shapes.value(self.id, result));
        let ty = survey.result_type(instruction);
        match instruction.operation {
            Operation::Select { if_true, if_false, .. } => {
                self.flow(if_true, result);
                self.flow(if_false, result);
            }
            Operation::Freeze(value) => self.flow(value, result),
            Operation::Alloca { count, .. } => {
                let is_variable =
                    instruction.result.is_some_and(|slot| survey.variable(Operand::Value(slot)).is_some());
                // Allocating a region on every call would be far slower than moving a stack pointer.
                let is_c_main = self.id == self.reach.entry && !self.reach.is_bril;
                let happens_once = is_c_main && block == BlockId::ENTRY && !self.reach.entry_is_called;
                if !(is_variable || happens_once && count.as_constant().is_some()) {
                    self.shapes.classes.unify(result, FLAT);
                }
            }
            Operation::Load { pointer, .. } => match survey.variable(pointer) {
                Some(slot) => self.shapes.classes.unify(result, self.shapes.value(self.id, slot)),
                None => {
                    self.access(pointer, ty, result);
                    let loaded = (self.address(pointer), result);
                    self.shapes.narrow_loads.extend((ty == TypeId::I32).then_some(loaded));
                }
            },
            Operation::Store { value, pointer, .. } => match survey.variable(pointer) {
                Some(slot) => self.flow(value, self.shapes.value(self.id, slot)),
                None => {
                    let node = self.node(value);
                    self.access(pointer, survey.type_of(value), node);
                }
            },
            Operation::GetElementPtr { source, base, offset, ref scaled, .. } => {
                self.flow(base, result);
                let terms = scaled.iter().map(|term| term.stride.trailing_zeros() + survey.trailing_zeros(term.index));
                self.shapes.classes.step(result, terms.fold(offset.trailing_zeros(), u32::min));
                if source == TypeId::DOUBLE || source == TypeId::I32 {
                    self.shapes.classes.suggest(result, source);
                }
            }
            Operation::Call { callee, ref arguments } => {
                let is_understood = survey.marks_lifetime(callee)
                    || survey.module.as_function(callee).is_some_and(|callee| self.call(callee, arguments, result));
                if !is_understood {
                    self.opaque(instruction, result);
                }
            }
            Operation::Cast { value, .. } if survey.type_of(value) == ty => self.flow(value, result),
            Operation::Cast { .. } if instruction.result.is_some_and(|code| survey.guards.is_character(code)) => {}
            _ => self.opaque(instruction, result),
        }
    }

    /// An instruction that treats pointers as numbers, and whose result need not be a character.
    fn opaque(&mut self, instruction: &Instruction, result: Node) {
        instruction.operation.operands().into_iter().for_each(|operand| self.pass(operand, FLAT));
        self.shapes.classes.unify(result, FLAT);
    }

    /// Says whether the call can work with typed pointers.
    fn call(&mut self, callee: FunctionId, arguments: &[Argument], result: Node) -> bool {
        let survey = self.survey;
        let target = &survey.module.functions[callee];
        let operands: Vec<Operand> = arguments.iter().map(|argument| argument.value).collect();
        if self.reach.is_lifted(callee) {
            for (&operand, parameter) in operands.iter().zip(target.values.keys().take(target.parameters.len())) {
                self.pass(operand, self.shapes.value(callee, parameter));
            }
            self.shapes.classes.unify(result, self.shapes.result(callee));
            return true;
        }
        match (self.reach.routine(callee), target.intrinsic, &operands[..]) {
            (Some(Routine::Alloc), _, &[_, width]) => match survey.module.as_signed(width) {
                Some(width) => self.shapes.classes.allocate(result, width as u64),
                None => return false,
            },
            (Some(_), ..) => {}
            (_, Some(Intrinsic::Memcpy | Intrinsic::Memmove), &[to, from, length, _]) => {
                let to = self.address(to);
                let from = self.address(from);
                self.shapes.classes.unify(to, from);
                self.shapes.classes.step(to, survey.trailing_zeros(length));
            }
            (_, Some(Intrinsic::Memset), &[to, byte, length, _]) => {
                let to = self.address(to);
                self.shapes.classes.step(to, survey.trailing_zeros(length));
                match survey.module.as_signed(byte) {
                    Some(0) => {}
                    // Whatever else it holds, a region that is filled with ones holds no pointers.
                    Some(_) => self.shapes.classes.forbid_pointers(to),
                    None => return false,
                }
            }
            _ => return !self.reach.is_bril && Heap::of(target).is_some(),
        }
        true
    }

    fn access(&mut self, pointer: Operand, ty: TypeId, value: Node) {
        let pointer = self.address(pointer);
        let cell = if ty == TypeId::PTR { Cell::Pointer(value) } else { Cell::Number(ty) };
        self.shapes.classes.access(pointer, cell);
    }

    /// The node of a pointer that is used to reach memory. Even null is flat then: nothing else would give it a type.
    fn address(&self, pointer: Operand) -> Node {
        pointer.as_value().map_or(FLAT, |value| self.shapes.value(self.id, value))
    }

    /// The operand becomes the value of `to`, with no instruction between them.
    fn flow(&mut self, from: Operand, to: Node) {
        let from = self.node(from);
        self.shapes.classes.unify(from, to);
    }

    /// The same, where an `int` can be converted to a `char` on the way, or back.
    fn pass(&mut self, from: Operand, to: Node) {
        if self.survey.type_of(from) == TypeId::PTR {
            self.flow(from, to);
        }
    }

    fn node(&mut self, operand: Operand) -> Node {
        match operand {
            Operand::Value(value) => self.shapes.value(self.id, value),
            Operand::Constant(constant) => match self.survey.module.constants[constant].kind {
                ConstantKind::Null | ConstantKind::Undef | ConstantKind::Poison => self.shapes.classes.add(),
                ConstantKind::Int(code) if character(code as i64).is_ok() => self.shapes.classes.add(),
                _ => FLAT,
            },
        }
    }
}
