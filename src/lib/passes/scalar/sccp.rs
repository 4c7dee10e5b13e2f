//! Sparse conditional constant propagation: find the variables that always hold one value, and the branches that this
//! decides.
//!
//! ```bril
//! @main(n: int) {
//!   x: int = const 1;
//!   one: int = const 1;
//! .top:
//!   changed: bool = gt x one;
//!   br changed .double .next;
//! .double:
//!   x: int = add x x;
//! .next:
//!   n: int = sub n one;
//!   more: bool = gt n x;
//!   br more .top .end;
//! .end:
//! }
//! ```
//!
//! `x` changes only if it has changed already. `bril-opt --passes sccp,gvn,dce,simplify-cfg` sees that it never does:
//!
//! ```bril
//! @main(n: int) {
//!   x: int = const 1;
//! .top:
//!   n: int = sub n x;
//!   more: bool = gt n x;
//!   br more .top .end;
//! .end:
//! }
//! ```
//!
//! The solver in `analysis/sccp_solver.rs` assumes that nothing runs until it is shown a way, so its facts hold of
//! every run. This file writes them down. An instruction with a constant result becomes a `const`, unless it could
//! fail instead. A branch on a constant becomes a jump, and the blocks that this strands go.
//!
//! Wegman and Zadeck, *Constant propagation with conditional branches*, 1991.

use super::algebra::can_write;
use super::dce::is_observable;
use crate::analysis::Propagation;
use crate::ir::{Constant, Function, Inst, Op, Var};
use crate::passes::context::Context;
use crate::syntax::Type;

pub(crate) fn propagate(function: &mut Function, _: &mut Context) -> usize {
    let facts = Propagation::of(function);
    let constant = |var: Var| facts.fact(var).constant();
    let literal = |var: Var, ty: &Option<Type>| constant(var).filter(|&value| can_write(value, ty.as_ref()));
    let (mut folded, mut decided) = (0, 0);
    for block in function.blocks.values_mut() {
        for inst in block.body.iter_mut().filter(|inst| inst.op != Op::Const) {
            if let Some(value) = inst.dest.and_then(|dest| literal(dest, &inst.ty))
                && !is_observable(inst, inst.args.last().and_then(|&var| constant(var)))
            {
                inst.become_constant(value);
                folded += 1;
            }
        }
        let mut former_phis = Vec::new();
        block.phis.retain(|phi| {
            let Some(value) = literal(phi.dest, &phi.ty) else { return true };
            former_phis.push(Inst { ty: phi.ty.clone(), ..Inst::constant(phi.dest, value) });
            false
        });
        folded += former_phis.len();
        block.body.splice(..0, former_phis);

        if block.exit.op == Op::Br
            && let Some(Constant::Bool(truth)) = constant(block.exit.args[0])
        {
            block.go_to(block.targets[usize::from(!truth)]);
            decided += 1;
        }
    }
    if decided > 0 {
        function.remove_unreachable_blocks();
    }
    folded + decided
}
