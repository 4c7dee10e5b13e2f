//! Checks the rules that a well-formed module obeys beyond its syntax: the types that each
//! instruction takes, one phi input for each edge, and definitions that dominate their uses.

mod dominance;
mod types;

use cranelift_entity::SecondaryMap;

use self::dominance::Dominators;
use super::Error;
use super::instruction::{Operand, Phi, Terminator};
use super::module::{BlockId, Function, Module, ValueId};

type Predecessors = SecondaryMap<BlockId, Vec<BlockId>>;

pub(super) fn verify(module: &Module) -> Result<(), Error> {
    for function in module.functions.values().filter(|function| !function.is_declaration()) {
        types::check(module, function)?;
        let predecessors = check_edges(function)?;
        for (id, block) in function.blocks.iter() {
            for phi in &block.phis {
                check_phi(function, phi, &predecessors[id]).map_err(|message| Error::on_line(phi.line, message))?;
            }
        }
        check_dominance(function, &predecessors)?;
    }
    Ok(())
}

/// Gives the source of each edge into each block, in order.
fn check_edges(function: &Function) -> Result<Predecessors, Error> {
    let mut predecessors = Predecessors::new();
    for (id, block) in function.blocks.iter() {
        for target in block.terminator.successors() {
            if target == BlockId::ENTRY {
                return Err(Error::on_line(block.terminator_line, "no branch may lead to the entry block"));
            }
            predecessors[target].push(id);
        }
        if let Terminator::Switch { cases, .. } = &block.terminator {
            let mut values: Vec<_> = cases.iter().map(|&(value, _)| value).collect();
            values.sort_unstable();
            if let Some([value, _]) = values.array_windows().find(|[first, second]| first == second) {
                return Err(Error::on_line(block.terminator_line, format!("the switch has two cases for {value}")));
            }
        }
    }
    match function.blocks[BlockId::ENTRY].phis.first() {
        Some(phi) => Err(Error::on_line(phi.line, "the entry block cannot have a phi")),
        None => Ok(predecessors),
    }
}

fn check_phi(function: &Function, phi: &Phi, predecessors: &[BlockId]) -> Result<(), String> {
    let name = |block: BlockId| &function.blocks[block].name;
    let mut inputs = phi.inputs.clone();
    inputs.sort_unstable_by_key(|&(block, _)| block);
    // Both lists are sorted, so where they first differ, the lesser block is absent from the other.
    for position in 0..inputs.len().max(predecessors.len()) {
        match (inputs.get(position).map(|&(block, _)| block), predecessors.get(position).copied()) {
            (input, Some(edge)) if input.is_none_or(|input| edge < input) => {
                return Err(format!("the phi lacks an input for an edge from `%{}`", name(edge)));
            }
            (Some(input), edge) if edge != Some(input) => {
                return Err(format!("the phi has an input from `%{}` with no edge to match", name(input)));
            }
            _ => {}
        }
    }
    match inputs.array_windows().find(|[first, second]| first.0 == second.0 && first.1 != second.1) {
        Some([(block, _), _]) => Err(format!("the phi has two different inputs from `%{}`", name(*block))),
        None => Ok(()),
    }
}

/// A point in a block: 0 is its head, where phis and parameters are defined.
type Point = (BlockId, usize);

fn check_dominance(function: &Function, predecessors: &Predecessors) -> Result<(), Error> {
    let dominators = Dominators::new(function.blocks.len(), predecessors);
    let mut definitions = SecondaryMap::<ValueId, Point>::with_default((BlockId::ENTRY, 0));
    for (id, block) in function.blocks.iter() {
        for phi in &block.phis {
            definitions[phi.result] = (id, 0);
        }
        for (position, instruction) in (1..).zip(&block.instructions) {
            if let Some(result) = instruction.result {
                definitions[result] = (id, position);
            }
        }
    }
    let check = |operand: Operand, (block, position): Point, line: u32| {
        // Code that cannot run may use any value.
        let Some(value) = operand.as_value().filter(|_| dominators.is_reachable(block)) else { return Ok(()) };
        let (home, defined_at) = definitions[value];
        if if home == block { defined_at < position } else { dominators.dominates(home, block) } {
            return Ok(());
        }
        let name = &function.values[value].name;
        Err(Error::on_line(line, format!("the definition of `%{name}` does not dominate this use")))
    };
    for (id, block) in function.blocks.iter() {
        for phi in &block.phis {
            phi.inputs.iter().try_for_each(|&(from, input)| check(input, (from, usize::MAX), phi.line))?;
        }
        for (position, instruction) in (1..).zip(&block.instructions) {
            let operands = instruction.operation.operands();
            operands.into_iter().try_for_each(|operand| check(operand, (id, position), instruction.line))?;
        }
        if let Some(operand) = block.terminator.operand() {
            check(operand, (id, usize::MAX), block.terminator_line)?;
        }
    }
    Ok(())
}
