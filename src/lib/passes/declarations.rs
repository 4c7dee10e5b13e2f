//! Keeping a function acceptable to a type checker that reads unreachable code too, as that of `brilirs` does.
//!
//! It wants a `ret` in every function with a result, even one that never returns, and an assignment for every variable
//! that is read, even on a path that never runs. Deleting unreachable code can take away the only one. A block that
//! nothing reaches puts it back, and costs nothing at run time.

use cranelift_entity::EntitySet;

use super::control::block_layout::share_one_end;
use crate::ir::{Block, BlockData, FuncId, Function, Immediate, Inst, Op, Var};
use crate::syntax::Type;

/// What a checker should still find after a pass.
pub(super) struct Declarations {
    has_ret: bool,
    vars: Vec<(Var, Type)>,
}

impl Declarations {
    /// The `ret` that a function with a result needs.
    pub const RET: Self = Self { has_ret: true, vars: Vec::new() };

    /// Those in unreachable blocks.
    pub fn at_risk(function: &Function) -> Self {
        let reached = function.reachable_blocks();
        let insts = || function.blocks.iter().filter(|it| !reached.contains(it.0)).flat_map(|(_, data)| data.insts());
        let vars = insts().filter_map(|inst| inst.dest.zip(inst.ty.clone())).collect();
        Self { has_ret: insts().any(|inst| inst.op == Op::Ret), vars }
    }

    pub fn restore(self, id: FuncId, function: &mut Function) {
        let stub = function.blocks.next_key();
        let mut data = BlockData { label: Some("unreachable".into()), ..BlockData::leading_to(stub) };
        if !self.vars.is_empty() {
            let mut lacking = EntitySet::new();
            lacking.extend(function.reads());
            function.assignments().for_each(|(var, _)| _ = lacking.remove(var));
            let vars = self.vars.into_iter().filter(|(var, _)| lacking.remove(*var));
            data.body.extend(vars.map(|(var, ty)| Inst::assign(var, ty, Op::Id, &[var])));
        }
        let needs_ret = self.has_ret && function.name != "main" && !function.contains(Op::Ret);
        if let Some(ty) = function.return_type.clone().filter(|_| needs_ret) {
            // Calling the function itself is the one way to get a value that works for every type.
            let (result, params) = (function.vars.push("result".into()), function.params.iter().map(|param| param.var));
            let call = Inst::assign(result, ty, Op::Call, &params.collect::<Vec<_>>());
            data.body.push(Inst { immediate: Immediate::Callee(id), ..call });
            data.exit = Inst::effect(Op::Ret, &[result]);
            data.targets.clear();
        }
        if !data.body.is_empty() {
            insert(function, data);
        }
    }
}

/// Puts the block where it comes between no two that fall through, if there is such a place.
fn insert(function: &mut Function, data: BlockData) {
    let has_gap_below = |&block: &Block| !function.falls_through(block) && function.blocks[block].exit.op != Op::End;
    let above = function.blocks.keys().rfind(has_gap_below);
    function.blocks.push(data);
    let Some(above) = above else {
        share_one_end(function);
        return;
    };
    let mut order: Vec<Block> = function.blocks.keys().collect();
    order[above.as_u32() as usize + 1..].rotate_right(1);
    function.arrange(&order);
}
