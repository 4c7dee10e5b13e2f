//! A table of how each variable of strict SSA is made and how often it is read, for passes that match patterns.

use std::ops::Index;

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Constant, Function, Inst, Op, Var};

#[derive(Clone, Copy, Debug, Default)]
pub struct Definition {
    pub block: Block,
    /// `None` for a parameter.
    pub op: Option<Op>,
    /// The first two arguments, as far as there are any.
    pub args: [Var; 2],
    pub constant: Option<Constant>,
    pub reads: u32,
    /// It is the result or an input of a phi, and so hopes to share a variable with its other versions.
    pub in_phi: bool,
}

/// A copy, so a pass can consult it while it edits the function.
pub struct Definitions(SecondaryMap<Var, Definition>);

impl Definitions {
    pub fn of(function: &Function) -> Self {
        let mut table = Self(SecondaryMap::with_capacity(function.vars.len()));
        for (block, data) in function.blocks.iter() {
            for phi in &data.phis {
                table.0[phi.dest] = Definition { block, op: Some(Op::Phi), ..Definition::default() };
            }
            data.insts().for_each(|inst| table.record(block, inst));
        }
        for phi in function.phis() {
            phi.inputs.iter().map(|(_, var)| *var).chain([phi.dest]).for_each(|var| table.0[var].in_phi = true);
        }
        function.reads().for_each(|var| table.0[var].reads += 1);
        table
    }

    /// Notes an instruction that is new, or has been changed or moved.
    pub fn record(&mut self, block: Block, inst: &Inst) {
        if let Some(dest) = inst.dest {
            let args = [0, 1].map(|index| inst.args.get(index).copied().unwrap_or_default());
            self.0[dest] = Definition { block, op: Some(inst.op), args, constant: inst.as_constant(), ..self.0[dest] };
        }
    }

    /// Notes that the readers of `old` now read `new`.
    pub fn redirect_reads(&mut self, old: Var, new: Var) {
        self.0[new].reads += self.0[old].reads;
        self.0[new].in_phi |= self.0[old].in_phi;
    }

    /// The arguments of the instruction that makes `var`, if it is an `op`.
    pub fn made_by(&self, op: Op, var: Var) -> Option<[Var; 2]> {
        (self.0[var].op == Some(op)).then_some(self.0[var].args)
    }

    /// Like [`made_by`](Self::made_by), if an instruction in `block` can read those arguments instead of `var` for free.
    ///
    /// After a loop that steps `i`, rewriting `(i + 1) - 1` to `i` would keep the old `i` alive beside the new one,
    /// at the price of a copy on every trip.
    pub fn look_through(&self, op: Op, var: Var, block: Block) -> Option<[Var; 2]> {
        let args = self.made_by(op, var)?;
        let is_versioned = |arg: &Var| self.0[*arg].in_phi && self.0[*arg].constant.is_none();
        let is_local = self.0[var].block == block && !self.0[var].in_phi;
        (is_local || !args.iter().take(op.info().operands?.len()).any(is_versioned)).then_some(args)
    }

    pub fn int(&self, var: Var) -> Option<i64> {
        if let Some(Constant::Int(number)) = self.0[var].constant { Some(number) } else { None }
    }
}

impl Index<Var> for Definitions {
    type Output = Definition;

    fn index(&self, var: Var) -> &Definition {
        &self.0[var]
    }
}
