//! C's memory as Bril regions. LLVM counts in bytes and Bril in cells, so every size and offset is divided.

use super::calls::Library;
use super::function::Translation;
use super::pointers::{Region, scalars_of};
use super::writer::identifier;
use super::{Attempt, Unit};
use crate::ir::Op;
use crate::llvm::lift::classes::Node;
use crate::llvm::read::instruction::{BinaryOp, Instruction, Operand, Operation, Predicate, ScaledIndex};
use crate::llvm::read::module::{BlockId, ConstantId, ConstantKind};
use crate::llvm::read::types::TypeId;
use crate::syntax::{Name, Program, Type};

const CELL_ROUTINES: &str = include_str!("cell_routines.bril");

/// The variable that holds a pointer, and what it points to.
pub(super) fn pointer(unit: &Unit, it: &mut Translation, operand: Operand) -> Attempt<(Name, Region)> {
    let node = unit.pointers.node(it.survey.module, it.id, operand).ok_or("an address that is a constant")?;
    Ok((it.operand(unit, operand, node)?, unit.pointers.cell(node)?))
}

pub(super) fn load(unit: &Unit, it: &mut Translation, address: Operand, ty: TypeId) -> Attempt<Name> {
    if let Some(variable) = it.survey.variable(address) {
        return Ok(it.values[variable].clone());
    }
    let (address, region) = pointer(unit, it, address)?;
    region.holds(ty)?;
    Ok(it.out.typed(region.ty, Op::Load, &[&address]))
}

pub(super) fn store(unit: &Unit, it: &mut Translation, address: Operand, value: Operand) -> Attempt<()> {
    let is_variable = it.survey.variable(address).is_some();
    let (address, region) = pointer(unit, it, address)?;
    region.holds(it.survey.type_of(value))?;
    let (start, value) = (it.out.code.len(), it.operand(unit, value, region.held)?);
    if is_variable {
        it.out.name_result(&address, region.ty, &value, start);
    } else {
        it.out.effect(Op::Store, &[&address, &value]);
    }
    Ok(())
}

/// A `getelementptr` whose result has the class `node`.
pub(super) fn element(
    unit: &Unit,
    it: &mut Translation,
    node: Node,
    base: Operand,
    offset: i64,
    scaled: &[ScaledIndex],
) -> Attempt<Name> {
    let (mut address, region) = (it.operand(unit, base, node)?, unit.pointers.cell(node)?);
    for term in scaled {
        let index = it.number(unit, term.index)?;
        let cells = it.out.op_with(Op::Mul, &index, region.cells_in(term.stride as i64)?);
        address = it.out.typed(region.ty.clone().pointer_to(), Op::PtrAdd, &[&address, &cells]);
    }
    advance(it, &address, &region, offset)
}

pub(super) fn advance(it: &mut Translation, address: &Name, region: &Region, bytes: i64) -> Attempt<Name> {
    if bytes == 0 {
        return Ok(address.clone());
    }
    let cells = it.out.int(region.cells_in(bytes)?);
    Ok(it.out.typed(region.ty.clone().pointer_to(), Op::PtrAdd, &[address, &cells]))
}

/// Bril cannot compare pointers. But `malloc` never fails, so a pointer that no null reaches is not null.
pub(super) fn compare_pointers(
    unit: &mut Unit,
    it: &mut Translation,
    predicate: Predicate,
    left: Operand,
    right: Operand,
) -> Attempt<Name> {
    let module = it.survey.module;
    let is_null = |side: Operand| side.as_constant().is_some_and(|id| module.constants[id].kind == ConstantKind::Null);
    let other = if is_null(left) { right } else { left };
    let tested = (is_null(left) || is_null(right)) && matches!(predicate, Predicate::Eq | Predicate::Ne);
    let node = unit.pointers.node(module, it.id, other).filter(|_| tested).ok_or("a comparison of pointers")?;
    it.operand(unit, other, node)?;
    if unit.facts.may_be_null.contains(unit.pointers.class(node)) && !is_just_allocated(it, other) {
        return Err("a test of a pointer that can be null".into());
    }
    Ok(it.out.bool(predicate == Predicate::Ne))
}

/// Whether a pointer comes straight from `malloc`, or is loaded from where that was stored a moment ago.
fn is_just_allocated(it: &Translation, pointer: Operand) -> bool {
    let code = &it.survey.function.blocks[it.block].instructions;
    let stored = code.windows(2).find_map(|pair| match (&pair[0].operation, &pair[1].operation) {
        (&Operation::Store { value, pointer: to, .. }, &Operation::Load { pointer: from, .. }) if to == from => {
            Some(value).filter(|_| pair[1].result == pointer.as_value())
        }
        _ => None,
    });
    let source = it.survey.definition(stored.unwrap_or(pointer));
    matches!(source.and_then(|call| Library::called_by(it.survey, call)), Some(Library::Malloc | Library::Calloc))
}

/// Like [`count_cells`], but the run fails if bytes are left over, since Bril cannot write part of a cell.
pub(super) fn count_whole_cells(unit: &Unit, it: &mut Translation, region: &Region, bytes: Operand) -> Attempt<Name> {
    if it.survey.trailing_zeros(bytes) < region.width.ilog2() {
        if bytes.as_constant().is_some() {
            return Err("`memset` or `memcpy` of part of an element".into());
        }
        let (bytes, width) = (it.number(unit, bytes)?, it.out.int(region.width));
        it.out.call("c.check_size", None, &[&bytes, &width]);
    }
    count_cells(unit, it, region, bytes)
}

/// The number of whole cells in `bytes` bytes. `n * sizeof(int)` is the usual case, and needs no division.
pub(super) fn count_cells(unit: &Unit, it: &mut Translation, region: &Region, bytes: Operand) -> Attempt<Name> {
    let cells_in = |factor| it.survey.module.as_signed(factor).map(|bytes| region.cells_in(bytes));
    if let Some(&Operation::Binary { op: BinaryOp::Mul, left, right, .. }) = it.survey.definition(bytes) {
        let each = |(count, size)| Some((count, cells_in(size)?.ok()?));
        if let Some((count, cells)) = [(left, right), (right, left)].into_iter().find_map(each) {
            let count = it.number(unit, count)?;
            return Ok(it.out.op_with(Op::Mul, &count, cells));
        }
    }
    let bytes = it.number(unit, bytes)?;
    Ok(it.out.op_with(Op::Div, &bytes, region.width))
}

pub(super) fn allocate_local(
    unit: &mut Unit,
    it: &mut Translation,
    alloca: &Instruction,
    ty: TypeId,
    count: Operand,
) -> Attempt<()> {
    let result = alloca.result.expect("an alloca has a result");
    if it.survey.variable(Operand::Value(result)).is_some() {
        return Ok(());
    }
    let (name, node) = (it.values[result].clone(), unit.pointers.value(it.id, result));
    let region = unit.pointers.cell(node)?;
    let (count, size) = (it.number(unit, count)?, it.survey.module.types.size(ty) as i64);
    let cells = it.out.op_with(Op::Mul, &count, region.cells_in(size)?.max(1));
    allocate_owned(it, &name, &region, &cells);
    if unit.facts.has_bit_fields.contains(unit.pointers.class(node)) {
        clear(unit, it, &name, &region, &cells);
    }
    Ok(())
}

/// Allocates a region that the function frees when it returns, or when it comes this way again.
pub(super) fn allocate_owned(it: &mut Translation, name: &Name, region: &Region, cells: &Name) {
    let ty = region.ty.clone().pointer_to();
    if it.block != BlockId::ENTRY {
        it.allocated_later.push((name.clone(), ty.clone()));
        it.out.effect(Op::Free, &[name]);
    }
    it.out.assign(name, ty, Op::Alloc, &[cells]);
    it.owned.push(name.clone());
}

/// Calls the routine `fill` or `copy` for cells of this type.
pub(super) fn for_each_cell(unit: &mut Unit, it: &mut Translation, routine: &str, cell: &Type, args: &[&Name]) {
    let name_of =
        |routine: &str| Name::from(format!("c.{routine}.{}", identifier(&cell.to_string()).trim_matches('_')));
    if unit.routines.iter().all(|function| function.name != name_of(routine)) {
        let text = CELL_ROUTINES.replace("CELL", &cell.to_string());
        for mut function in Program::from_text(&text).expect("the routines are Bril").functions {
            function.name = name_of(&function.name);
            unit.routines.push(function);
        }
    }
    it.out.call(&name_of(routine), None, args);
}

pub(super) fn clear(unit: &mut Unit, it: &mut Translation, address: &Name, region: &Region, cells: &Name) {
    let zero = it.out.zero(&region.ty);
    for_each_cell(unit, it, "fill", &region.ty, &[address, cells, &zero]);
}

/// Stores a constant, which may be a whole array, at `address`.
pub(super) fn initialize(
    unit: &mut Unit,
    it: &mut Translation,
    address: &Name,
    region: &Region,
    whole: ConstantId,
) -> Attempt<()> {
    let module = it.survey.module;
    for (offset, part) in scalars_of(module, whole) {
        let (constant, cell) = (&module.constants[part], advance(it, address, region, offset)?);
        match &constant.kind {
            ConstantKind::Zero | ConstantKind::Undef if constant.ty.scalar_bits().is_none() => {
                let cells = it.out.int(region.cells_in(module.types.size(constant.ty) as i64)?);
                clear(unit, it, &cell, region, &cells);
            }
            ConstantKind::Bytes(bytes) => {
                region.holds(TypeId::I8)?;
                for (index, byte) in (0..).zip(bytes) {
                    let (cell, byte) = (advance(it, &cell, region, index)?, it.out.int(byte.cast_signed().into()));
                    it.out.effect(Op::Store, &[&cell, &byte]);
                }
            }
            _ => {
                region.holds(constant.ty)?;
                let value = it.operand(unit, Operand::Constant(part), region.held)?;
                it.out.effect(Op::Store, &[&cell, &value]);
            }
        }
    }
    Ok(())
}
