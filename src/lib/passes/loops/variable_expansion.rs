//! Unrolling to get rid of copies. A loop such as Euclid's hands a value from one variable to another on every trip.
//! Written twice, the second half can use the variables the other way round, and nothing has to move.
//!
//! ```bril
//! @main(a: int, b: int, limit: int) {
//! .top:
//!   sum: int = add a b;
//!   a: int = id b;
//!   b: int = id sum;
//!   more: bool = lt b limit;
//!   print a;
//!   br more .top .end;
//! .end:
//! }
//! ```
//!
//! `bril-opt --passes copy-prop,unroll-copies,copy-prop` gives:
//!
//! ```bril
//! @main(a: int, b: int, limit: int) {
//! .top:
//!   a: int = add a b;
//!   more: bool = lt a limit;
//!   print b;
//!   br more .top.1 .end;
//! .top.1:
//!   b: int = add b a;
//!   more: bool = lt b limit;
//!   print a;
//!   br more .top .end;
//! .end:
//! }
//! ```
//!
//! In SSA the handing over shows as a phi that takes, from the latch, another phi of the same header. The pass only
//! doubles the body, with every test, which changes nothing that runs. Leaving SSA then finds the better naming.
//! Counted loops are left to `unroll-counted`, which has the same effect.
//!
//! Lam calls this *modulo variable expansion*, in *Software pipelining*, 1988.

use super::copying::Copier;
use super::trip_count::CountedLoop;
use crate::analysis::Definitions;
use crate::ir::{Function, Op};
use crate::passes::context::Context;

const MAX_COPIED: usize = 20;

pub(crate) fn unroll(function: &mut Function, context: &mut Context) -> usize {
    let graph = context.graph_with_preheaders(function);
    if graph.loops().all.is_empty() {
        return 0;
    }
    let (definitions, sizes) = (Definitions::of(function), graph.loop_sizes(function));
    let mut copier = Copier::default();
    let mut changes = 0;
    for id in graph.innermost_loops() {
        let data = &graph.loops().all[id];
        let is_phi_here = |var| definitions[var].op == Some(Op::Phi) && definitions[var].block == data.header;
        let hands_over = function.blocks[data.header]
            .phis
            .iter()
            .any(|phi| phi.inputs.iter().any(|&(_, input)| input != phi.dest && is_phi_here(input)));
        if hands_over
            && sizes[id] <= MAX_COPIED
            && CountedLoop::of(function, &graph, &definitions, id).is_none()
            && context.spend(sizes[id])
        {
            let second = copier.copy_trip(function, graph.parts(id), data.header);
            data.latches.iter().for_each(|&latch| function.blocks[latch].retarget(data.header, second.header));
            changes += 1;
        }
    }
    copier.finish(function);
    changes
}
