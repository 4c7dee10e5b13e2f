//! Which variables can be LLVM registers. A register is assigned once, at a point that dominates every use; any other
//! variable lives in a stack slot, which LLVM's `mem2reg` can promote later.

use cranelift_entity::SecondaryMap;

use super::spelling::Scalar;
use crate::analysis::{Cfg, Dominators, Point};
use crate::ir::{Constant, ENTRY, Function, Var};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Storage {
    /// Nothing assigns the variable.
    #[default]
    Nowhere,
    Register,
    Slot,
}

/// What the emitter needs to know of a variable.
#[derive(Clone, Copy, Default)]
pub struct Variable {
    pub storage: Storage,
    pub ty: Scalar,
    /// Its value, if it is a register that a `const` assigns.
    pub constant: Option<Constant>,
}

/// The function must have no unreachable block, and one type for each variable.
pub fn classify(function: &Function) -> SecondaryMap<Var, Variable> {
    let mut variables = SecondaryMap::<Var, Variable>::with_capacity(function.vars.len());
    for (var, ty) in function.assignments() {
        let storage = if variables[var].storage == Storage::Nowhere { Storage::Register } else { Storage::Slot };
        variables[var] = Variable { storage, ty: Scalar::of(ty.expect("types have been inferred")), constant: None };
    }

    // Parameters and phis are at step 0 of their block, and instructions count from 1.
    let mut assigned_at = SecondaryMap::<Var, Point>::with_default(Point { block: ENTRY, step: 0 });
    for (block, data) in function.blocks.iter() {
        data.phis.iter().for_each(|phi| assigned_at[phi.dest] = Point { block, step: 0 });
        for (inst, step) in data.insts().zip(1..) {
            inst.dest.into_iter().for_each(|dest| assigned_at[dest] = Point { block, step });
        }
    }

    let dominators = Dominators::of(&Cfg::of(function));
    let mut read = |var: Var, point: Point| {
        if variables[var].storage == Storage::Register && !assigned_at[var].strictly_dominates(point, &dominators) {
            variables[var].storage = Storage::Slot;
        }
    };
    for (block, data) in function.blocks.iter() {
        // A phi reads each input at the end of the predecessor that it comes from.
        data.phis.iter().flat_map(|phi| &phi.inputs).for_each(|&(from, var)| read(var, Point::end_of(from)));
        for (inst, step) in data.insts().zip(1..) {
            inst.args.iter().for_each(|&var| read(var, Point { block, step }));
        }
    }

    for inst in function.insts() {
        if let Some(dest) = inst.dest.filter(|dest| variables[*dest].storage == Storage::Register) {
            variables[dest].constant = inst.as_constant();
        }
    }
    variables
}
