//! Constants and divisibility. The solver needs SSA, so it runs on a converted copy of each function, and every
//! instruction there that came from the program carries its fact back to the variable that it assigned.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{ByName, Definition, Subject, each_function};
use crate::analysis::{Fact, Propagation};
use crate::ir::{Block, Constant, Function, Inst, Op, Var};
use crate::passes::Placement;
use crate::passes::ssa::construct;
use crate::syntax::{Error, Literal, Name, Program, Type};

/// What conditional constant propagation finds in one function. Infinities and NaN have no literal, and are left out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Constants {
    /// The instructions that give the same value whenever they run.
    pub definitions: Vec<ConstantDefinition>,
    /// The blocks that a path reaches but no run does, because of a branch whose condition is known.
    pub never_run: Vec<Name>,
    /// The variables that only ever hold one value.
    pub variables: ByName<Literal>,
}

/// An instruction whose result is known.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ConstantDefinition {
    /// The instruction.
    pub definition: Definition,
    /// Its result.
    pub value: Literal,
}

/// The constants of each function. Like [`to_ssa`](crate::passes::to_ssa), it refuses speculation whose depth depends
/// on the path taken.
pub fn constants(program: &Program) -> Result<ByName<Constants>, Error> {
    let literal = |fact: Fact| fact.constant().filter(|value| value.is_writable()).map(Constant::to_literal);
    each_function(program, |subject| {
        let facts = Facts::of(subject)?;
        let definitions = facts.assignments.iter().filter_map(|&(var, block, index, fact)| {
            literal(fact).map(|value| ConstantDefinition { definition: subject.definition(var, block, index), value })
        });
        let variables =
            subject.function.vars.iter().filter_map(|(var, name)| Some((name.clone(), literal(facts.vars[var].fact)?)));
        Ok(Constants {
            definitions: definitions.collect(),
            never_run: subject.labels(&facts.never_run),
            variables: ByName::new(variables),
        })
    })
}

/// By function and `int` variable, how many trailing zero bits each of its values is sure to have: 3 for a multiple of
/// eight, and 64 for one that is always zero.
///
/// Assignments in blocks that never run do not count, and a variable that has no others is left out. It refuses what
/// [`constants`] refuses.
pub fn divisibility(program: &Program) -> Result<ByName<ByName<u32>>, Error> {
    each_function(program, |subject| {
        let facts = Facts::of(subject)?;
        let ints = subject.function.vars.iter().filter(|(var, _)| facts.vars[*var].is_int);
        Ok(ByName::new(ints.map(|(var, name)| (name.clone(), facts.vars[var].fact.trailing_zeros()))))
    })
}

/// In terms of the function as it was written.
#[derive(Default)]
struct Facts {
    /// Each instruction that may run and has a result: its variable, block and index, and the result's fact.
    assignments: Vec<(Var, Block, usize, Fact)>,
    vars: SecondaryMap<Var, Known>,
    never_run: Vec<Block>,
}

/// What the assignments that may run say about a variable.
#[derive(Clone, Copy, Default)]
struct Known {
    fact: Fact,
    is_int: bool,
}

impl Facts {
    fn of(subject: &Subject) -> Result<Self, Error> {
        let function = subject.function;
        let mut ssa = function.clone();
        copy_folded_results(&mut ssa);
        construct(&mut ssa, subject.signatures, Placement::Pruned)?;
        let solved = Propagation::of(&ssa);

        // Blocks have been renumbered and variables split, but labels and indices in the source are as they were.
        let mut running = FxHashSet::default();
        let mut results = vec![None; subject.source.instrs.len()];
        for (block, data) in ssa.blocks.iter().filter(|(block, _)| solved.may_run(*block)) {
            running.extend(&data.label);
            for (index, var, ty) in written_assignments(&ssa, block) {
                results[index] = Some(Known { fact: solved.fact(var), is_int: ty == Some(&Type::Int) });
            }
        }

        let mut facts = Self::default();
        for param in &function.params {
            facts.learn(param.var, Known { fact: Fact::UNKNOWN, is_int: param.ty == Type::Int });
        }
        let reachable = function.reachable_blocks();
        for block in function.blocks.keys().filter(|block| reachable.contains(*block)) {
            facts.never_run.extend((!running.contains(&subject.label(block))).then_some(block));
            for (index, var, _) in written_assignments(function, block) {
                if let Some(result) = results[index] {
                    facts.assignments.push((var, block, index, result.fact));
                    facts.learn(var, result);
                }
            }
        }
        Ok(facts)
    }

    fn learn(&mut self, var: Var, also: Known) {
        let Known { fact, is_int } = self.vars[var];
        self.vars[var] = Known { fact: fact.merge(also.fact), is_int: is_int || also.is_int };
    }
}

/// Conversion to SSA folds `get` and `undef` away. A copy of the result to itself stays, and answers for them.
fn copy_folded_results(function: &mut Function) {
    let with_copy = |inst: Inst| {
        let folded = inst.dest.filter(|_| matches!(inst.op, Op::Get | Op::Undef));
        let copy = folded.map(|var| Inst { op: Op::Id, args: [var][..].into(), ..inst.clone() });
        std::iter::once(inst).chain(copy)
    };
    for block in function.blocks.values_mut() {
        block.body = std::mem::take(&mut block.body).into_iter().flat_map(with_copy).collect();
    }
}

/// The assignments of a block that came from the source: the index there, the variable and its type.
fn written_assignments(function: &Function, block: Block) -> impl Iterator<Item = (usize, Var, Option<&Type>)> {
    let data = &function.blocks[block];
    let phis = data.phis.iter().filter_map(|phi| Some((phi.origin.index()?, phi.dest, phi.ty.as_ref())));
    phis.chain(data.insts().filter_map(|inst| Some((inst.origin.index()?, inst.dest?, inst.ty.as_ref()))))
}
