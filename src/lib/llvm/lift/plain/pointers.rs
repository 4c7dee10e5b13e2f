//! Gives every pointer a Bril type, by putting those that meet in one [class](Classes).
//!
//! A class also tells two things that Bril cannot test at run time: whether its pointers can be null, and whether the
//! program ever frees one.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use super::Attempt;
use super::calls::Library;
use super::writer::number_type;
use crate::llvm::lift::classes::{Cell, Classes, Node};
use crate::llvm::lift::reach::Reach;
use crate::llvm::lift::survey::Survey;
use crate::llvm::read::instruction::{Argument, BinaryOp, Operand, Operation, Terminator};
use crate::llvm::read::module::{ConstantId, ConstantKind, FunctionId, GlobalId, Module, ValueId};
use crate::llvm::read::types::{Type as LlvmType, TypeId};
use crate::syntax::Type;

const MIXED: &str = "memory that is used as several types, as it is for a struct with mixed fields, a struct passed \
    or returned by value, a linked list, or a `void *` that serves two types";

#[derive(Default)]
pub(super) struct Pointers {
    classes: Classes,
    values: SecondaryMap<FunctionId, SecondaryMap<ValueId, Node>>,
    results: SecondaryMap<FunctionId, Node>,
    globals: SecondaryMap<GlobalId, Node>,
    /// A null has the type of wherever it goes, so it is in no class.
    receive_null: Vec<Node>,
    /// Their cells start as zero bytes.
    zeroed: Vec<Node>,
    freed: Vec<Node>,
    with_bit_fields: Vec<Node>,
    /// The two sides of each `memcpy`.
    copies: Vec<[Node; 2]>,
    /// The values that may point to a region that the program frees.
    pub is_freed: EntitySet<Node>,
}

impl Pointers {
    pub fn infer(reach: &Reach, surveys: &[Survey]) -> Self {
        let module = reach.module;
        let mut pointers = Self::default();
        for &id in &reach.functions {
            pointers.results[id] = pointers.classes.add();
            module.functions[id].values.keys().for_each(|value| pointers.values[id][value] = pointers.classes.add());
        }
        module.globals.keys().for_each(|global| pointers.globals[global] = pointers.classes.add());
        for (id, global) in module.globals.iter() {
            let node = pointers.globals[id];
            pointers.zeroed.push(node);
            pointers.suggest(module, node, global.ty);
            for (_, part) in global.initializer.map(|it| scalars_of(module, it)).unwrap_or_default() {
                if module.constants[part].ty == TypeId::PTR {
                    pointers.access(module, reach.entry, node, TypeId::PTR, Operand::Constant(part));
                }
            }
        }
        for (&id, survey) in reach.functions.iter().zip(surveys) {
            pointers.constrain(id, survey);
        }
        pointers.join_copies();
        pointers.classes.settle_all();
        pointers.classes.finish();
        pointers
    }

    /// The sides of a `memcpy` need one type, but freeing one does not free the other. So they share what they hold,
    /// and become one class only when it is known what is freed.
    fn join_copies(&mut self) {
        let (classes, mut pending) = (&mut self.classes, self.copies.clone());
        while let Some((index, cell)) = pending.iter().enumerate().find_map(|(index, sides)| {
            let roots = sides.map(|side| classes.find(side));
            Some((index, classes.cell(roots[0]).or(classes.cell(roots[1]))?))
        }) {
            pending.swap_remove(index).into_iter().for_each(|side| classes.access(side, cell));
        }
        let mut freed = EntitySet::new();
        freed.extend(self.freed.iter().map(|&node| classes.find(node)));
        let values = self.values.values().flat_map(|nodes| nodes.values().copied());
        self.is_freed.extend(values.filter(|&node| freed.contains(classes.find(node))));
        self.copies.iter().for_each(|&[to, from]| classes.unify(to, from));
    }

    fn constrain(&mut self, id: FunctionId, survey: &Survey) {
        let module = survey.module;
        for block in survey.order.iter().map(|&block| &survey.function.blocks[block]) {
            for phi in &block.phis {
                phi.inputs.iter().for_each(|&(_, input)| self.flow(module, id, input, self.values[id][phi.result]));
            }
            if let Terminator::Return(Some(value)) = block.terminator {
                self.flow(module, id, value, self.results[id]);
            }
        }
        for instruction in survey.instructions() {
            let result = instruction.result.map(|result| self.values[id][result]);
            match (&instruction.operation, result) {
                (&Operation::Alloca { ty, .. }, Some(result)) => self.suggest(module, result, ty),
                (&Operation::Load { pointer, .. }, _) if let Some(node) = self.node(module, id, pointer) => {
                    let loaded = Operand::Value(instruction.result.expect("a load has a result"));
                    self.access(module, id, node, survey.type_of(loaded), loaded);
                }
                (&Operation::Store { value, pointer, .. }, _) if let Some(node) = self.node(module, id, pointer) => {
                    self.access(module, id, node, survey.type_of(value), value);
                    self.with_bit_fields.extend(keeps_bits(survey, value, pointer).then_some(node));
                }
                (&Operation::GetElementPtr { base, source, .. }, Some(result)) => {
                    self.flow(module, id, base, result);
                    self.suggest(module, result, source);
                }
                (&Operation::Select { if_true, if_false, .. }, Some(result)) => {
                    [if_true, if_false].into_iter().for_each(|side| self.flow(module, id, side, result));
                }
                (Operation::Call { callee, arguments }, _) if let Some(callee) = module.as_function(*callee) => {
                    self.call(module, id, callee, arguments, result);
                }
                _ => {}
            }
        }
    }

    fn call(&mut self, module: &Module, id: FunctionId, callee: FunctionId, given: &[Argument], result: Option<Node>) {
        let function = &module.functions[callee];
        let node = |index: usize| self.node(module, id, given.get(index)?.value);
        match Library::of(function) {
            Some(Library::Calloc) => self.zeroed.extend(result),
            Some(Library::Memset) => self.zeroed.extend(node(0)),
            Some(Library::Free) => self.freed.extend(node(0)),
            Some(Library::Memcpy) if let (Some(to), Some(from)) = (node(0), node(1)) => self.copies.push([to, from]),
            Some(_) => {}
            _ if function.is_declaration() => {}
            _ => {
                for (index, argument) in given.iter().enumerate().take(function.parameters.len()) {
                    self.flow(module, id, argument.value, self.values[callee][ValueId::new(index)]);
                }
                result.into_iter().for_each(|result| self.classes.unify(result, self.results[callee]));
            }
        }
    }

    fn flow(&mut self, module: &Module, id: FunctionId, from: Operand, to: Node) {
        match self.node(module, id, from) {
            Some(from) => self.classes.unify(from, to),
            None => self.receive_null.push(to),
        }
    }

    /// Notes that `value`, of type `ty`, is loaded or stored through a pointer of the class `region`.
    fn access(&mut self, module: &Module, id: FunctionId, region: Node, ty: TypeId, value: Operand) {
        if ty != TypeId::PTR {
            return self.classes.access(region, Cell::Number(ty));
        }
        let held = self.classes.add();
        self.flow(module, id, value, held);
        self.classes.access(region, Cell::Pointer(held));
    }

    /// The first scalar of `ty` is the cell of a region that is never read or written.
    fn suggest(&mut self, module: &Module, region: Node, mut ty: TypeId) {
        while let LlvmType::Array { element, .. } = module.types[ty] {
            ty = element;
        }
        let first = std::iter::successors(Some(ty), |&ty| module.types.member(ty, 0).map(|(_, first)| first)).last();
        if let Some(number) = first.filter(|&ty| ty != TypeId::PTR && ty.scalar_bits().is_some()) {
            self.classes.suggest(region, number);
        }
    }

    /// The class of a value, or of the address of a global. Other constants have none.
    pub fn node(&self, module: &Module, id: FunctionId, operand: Operand) -> Option<Node> {
        match operand {
            Operand::Value(value) => Some(self.values[id][value]),
            Operand::Constant(constant) => address_of(module, constant).map(|(global, _)| self.globals[global]),
        }
    }

    pub fn value(&self, id: FunctionId, value: ValueId) -> Node {
        self.values[id][value]
    }

    pub fn result(&self, id: FunctionId) -> Node {
        self.results[id]
    }

    pub fn global(&self, global: GlobalId) -> Node {
        self.globals[global]
    }

    /// What the pointers of a class point to.
    pub fn cell(&self, pointer: Node) -> Attempt<Region> {
        let cell = self.classes.cell(pointer).ok_or(MIXED)?;
        let (stored, held) = match cell {
            Cell::Number(ty) => (ty, pointer),
            Cell::Pointer(held) => (TypeId::PTR, held),
        };
        Ok(Region { stored, held, width: cell.width().ok_or(MIXED)? as i64, ty: self.bril_type(stored, held)? })
    }

    /// The Bril type of a value of the class. Settled classes nest no deeper than Bril's types may.
    pub fn bril_type(&self, ty: TypeId, node: Node) -> Attempt<Type> {
        if ty == TypeId::PTR { Ok(self.cell(node)?.ty.pointer_to()) } else { number_type(ty) }
    }

    pub fn facts(&mut self) -> ClassFacts {
        let held_by = |&region: &Node| match self.classes.cell(region) {
            Some(Cell::Pointer(held)) => Some(held),
            _ => None,
        };
        let null: Vec<Node> = self.zeroed.iter().filter_map(held_by).chain(self.receive_null.clone()).collect();
        let mut facts = ClassFacts::default();
        facts.may_be_null.extend(null.into_iter().map(|node| self.classes.find(node)));
        facts.has_bit_fields.extend(self.with_bit_fields.iter().map(|&node| self.classes.find(node)));
        facts
    }

    pub fn class(&mut self, node: Node) -> Node {
        self.classes.find(node)
    }
}

/// Sets of classes, each named by [`Pointers::class`].
#[derive(Default)]
pub(super) struct ClassFacts {
    pub may_be_null: EntitySet<Node>,
    /// Setting a bit-field loads its cell first, so these regions must start as zeros.
    pub has_bit_fields: EntitySet<Node>,
}

/// Whether `value` is `*pointer & mask | bits`, which is how clang sets a bit-field.
fn keeps_bits(survey: &Survey, value: Operand, pointer: Operand) -> bool {
    let left_of = |wanted, operand| match *survey.definition(operand)? {
        Operation::Binary { op, left, .. } if op == wanted => Some(left),
        _ => None,
    };
    let old = left_of(BinaryOp::Or, value).and_then(|kept| survey.definition(left_of(BinaryOp::And, kept)?));
    matches!(old, Some(&Operation::Load { pointer: from, .. }) if from == pointer)
}

/// The cells of one class of pointers.
pub(super) struct Region {
    /// Their type in LLVM.
    pub stored: TypeId,
    /// Their class, if they are pointers.
    pub held: Node,
    /// Their size in bytes.
    pub width: i64,
    /// Their type in Bril.
    pub ty: Type,
}

impl Region {
    /// Fails unless the cells are read and written as what they are.
    pub fn holds(&self, ty: TypeId) -> Attempt<()> {
        if self.stored == ty { Ok(()) } else { Err(MIXED.into()) }
    }

    /// The number of cells that take this many bytes.
    pub fn cells_in(&self, bytes: i64) -> Attempt<i64> {
        if bytes % self.width == 0 { Ok(bytes / self.width) } else { Err(MIXED.into()) }
    }
}

/// The global that a constant points into, and how many bytes into it.
pub(super) fn address_of(module: &Module, mut constant: ConstantId) -> Option<(GlobalId, i64)> {
    let mut offset = 0_i64;
    loop {
        match module.constants[constant].kind {
            ConstantKind::Global(global) => return Some((global, offset)),
            ConstantKind::Offset { base, bytes } => (constant, offset) = (base, offset.wrapping_add(bytes)),
            _ => return None,
        }
    }
}

/// The parts of a constant that are no aggregates, in order, each with its offset in bytes.
pub(super) fn scalars_of(module: &Module, whole: ConstantId) -> Vec<(i64, ConstantId)> {
    let (mut pending, mut scalars) = (vec![(0, whole)], Vec::new());
    while let Some((start, id)) = pending.pop() {
        let constant = &module.constants[id];
        let ConstantKind::Aggregate(parts) = &constant.kind else {
            scalars.push((start, id));
            continue;
        };
        let offset = |index: usize| module.types.member(constant.ty, index as u64).map_or(0, |(it, _)| it as i64);
        pending.extend(parts.iter().enumerate().rev().map(|(index, &part)| (start + offset(index), part)));
    }
    scalars
}
