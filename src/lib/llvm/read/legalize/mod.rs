//! Rewrites a function so that it computes only with scalars of at most 64 bits, and reads no `va_list` by magic.
//!
//! A vector or wide value is *split*: no instruction computes it, and its members are remembered instead.
//!
//! ```text
//! %v = load <2 x i64>, ptr %p              %v0 = load i64, ptr %p
//! %w = add <2 x i64> %v, <i64 1, i64 2>    %w0 = add i64 %v0, 1
//! %x = extractelement <2 x i64> %w, i32 0  ; %x is %w0, and nothing needs the other lane
//! ```
//!
//! Each rule goes down one level only, and what it writes is legalised in its turn. So a vector of `i128` needs no
//! rule of its own, and a wide `abs` can be written with a wide `sub`. This is what LLVM's back ends call type
//! legalisation. Between functions, a split value travels as a struct of its members.

mod memory;
mod splitter;
mod variadic;
mod vectors;
mod wide;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use self::splitter::{Splitter, legal_type};
pub(super) use self::variadic::reads_variadic_arguments;
use super::Error;
use super::editor::Editor;
use super::instruction::{Instruction, Operand, Operation, Phi, Predicate, Terminator};
use super::module::{Block, BlockId, ConstantId, Function, FunctionId, Module, ValueId};
use super::types::TypeId;

/// `has_va_lists` says whether any function of the module [`reads_variadic_arguments`].
pub(super) fn legalize(editor: &mut Editor, id: FunctionId, has_va_lists: bool) -> Result<(), Error> {
    let function = &editor.module.functions[id];
    if !function.is_declaration() && (has_va_lists || !is_legal(editor.module, function)) {
        editor.module.functions[id] = rewrite(editor, function.clone(), has_va_lists)?;
    }
    let Module { functions, types, .. } = &mut *editor.module;
    let function = &mut functions[id];
    for ty in function.parameters.iter_mut().map(|parameter| &mut parameter.ty).chain([&mut function.returns]) {
        function.intrinsic.take_if(|_| types.needs_splitting(*ty));
        *ty = legal_type(types, *ty);
    }
    Ok(())
}

fn is_legal(module: &Module, function: &Function) -> bool {
    let is_whole = |operand| !module.types.needs_splitting(module.type_of(function, operand));
    let is_simple = |instruction: &Instruction| {
        !splitter::is_always_rewritten(module, &instruction.operation)
            && instruction.operation.operands().into_iter().all(is_whole)
    };
    let has_simple_code =
        |block: &Block| block.instructions.iter().all(is_simple) && block.terminator.operand().is_none_or(is_whole);
    function.values.keys().map(Operand::Value).all(is_whole) && function.blocks.values().all(has_simple_code)
}

fn rewrite(editor: &mut Editor, mut function: Function, has_va_lists: bool) -> Result<Function, Error> {
    let order = function.reverse_postorder();
    empty_unreachable_blocks(&mut function, &order);
    let original_values = function.values.len();
    let mut splitter = Splitter::new(editor, std::mem::take(&mut function.values), function.line);
    splitter.prologue(&function, has_va_lists);

    // A phi's inputs may come from blocks that are yet to be rewritten.
    let mut split_phis = Vec::new();
    for &id in &order {
        let block = &mut function.blocks[id];
        for phi in block.phis.extract_if(.., |phi| splitter.is_split(Operand::Value(phi.result))).collect::<Vec<_>>() {
            let merged = splitter.unassigned(phi.result, splitter.type_of(Operand::Value(phi.result)));
            splitter.replace(phi.result, merged);
            split_phis.push((id, phi));
        }
        for instruction in std::mem::take(&mut block.instructions) {
            let line = instruction.line;
            splitter.instruction(instruction).map_err(|refusal| refusal.on_line(line))?;
        }
        terminator(&mut splitter, block);
        block.instructions = splitter.take_code();
    }
    for (_, input) in function.blocks.values_mut().flat_map(|block| &mut block.phis).flat_map(|phi| &mut phi.inputs) {
        *input = splitter.current(*input);
    }
    for (id, phi) in split_phis {
        let inputs: Vec<_> = phi.inputs.iter().map(|&(from, input)| (from, splitter.scalars(input))).collect();
        for (index, result) in splitter.scalars(Operand::Value(phi.result)).into_iter().enumerate() {
            let inputs = inputs.iter().map(|(from, scalars)| (*from, scalars[index])).collect();
            let result = result.as_value().expect("the members of a phi are values");
            function.blocks[id].phis.push(Phi { result, inputs, line: phi.line });
        }
    }
    splitter.finish(&mut function);
    drop_unused_members(&mut function, original_values);
    Ok(function)
}

/// Only where code can run does each definition come before its uses.
fn empty_unreachable_blocks(function: &mut Function, order: &[BlockId]) {
    let mut reachable = EntitySet::new();
    reachable.extend(order.iter().copied());
    for (id, block) in function.blocks.iter_mut() {
        block.phis.iter_mut().for_each(|phi| phi.inputs.retain(|&(from, _)| reachable.contains(from)));
        if !reachable.contains(id) {
            (block.phis, block.instructions, block.terminator) = (vec![], vec![], Terminator::Unreachable);
        }
    }
}

fn terminator(splitter: &mut Splitter, block: &mut Block) {
    splitter.editor.line = block.terminator_line;
    block.terminator.operand_mut().into_iter().for_each(|operand| *operand = splitter.current(*operand));
    match &mut block.terminator {
        Terminator::Return(Some(value)) => *value = splitter.pack(*value),
        // Each case is the number of a wide constant, so find the number of the one that the value equals.
        Terminator::Switch { value, cases, .. } if splitter.is_split(*value) => {
            let (wide, none) = (*value, splitter.int(TypeId::I64, u128::MAX));
            *value = cases.iter().fold(none, |otherwise, &(case, _)| {
                let is_case = splitter.compare(Predicate::Eq, wide, Operand::Constant(ConstantId::new(case as usize)));
                let number = splitter.int(TypeId::I64, case.into());
                splitter.select(is_case, number, otherwise)
            });
        }
        _ => {}
    }
}

/// Removes what was written for members that nothing needs. This is more than tidiness: a vector may be loaded for
/// the sake of half its lanes, and in Bril it is an error to load a cell that was never stored.
fn drop_unused_members(function: &mut Function, original_values: usize) {
    let mut inputs = SecondaryMap::<ValueId, Vec<Operand>>::new();
    let mut pending: Vec<Operand> = (0..original_values).map(|index| Operand::Value(ValueId::new(index))).collect();
    for block in function.blocks.values() {
        block.phis.iter().for_each(|phi| inputs[phi.result].extend(phi.inputs.iter().map(|&(_, input)| input)));
        for Instruction { result, operation, .. } in &block.instructions {
            match *result {
                Some(result) => inputs[result].extend(operation.operands()),
                None => pending.extend(operation.operands()),
            }
            pending.extend(result.filter(|_| matches!(operation, Operation::Call { .. })).map(Operand::Value));
        }
        pending.extend(block.terminator.operand());
    }
    let mut needed = EntitySet::new();
    while let Some(operand) = pending.pop() {
        if let Some(value) = operand.as_value().filter(|&value| needed.insert(value)) {
            pending.append(&mut inputs[value]);
        }
    }
    for block in function.blocks.values_mut() {
        block.phis.retain(|phi| needed.contains(phi.result));
        block.instructions.retain(|instruction| instruction.result.is_none_or(|result| needed.contains(result)));
    }
    // A value of this type takes no room in a frame.
    function.values.iter_mut().filter(|(value, _)| !needed.contains(*value)).for_each(|(_, it)| it.ty = TypeId::VOID);
}
