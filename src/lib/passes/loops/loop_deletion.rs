//! Loop deletion: a loop goes if it surely ends, has no effect, and makes nothing that is read afterwards.
//!
//! ```bril
//! @main(n: int) {
//!   one: int = const 1;
//!   i: int = const 0;
//! .top:
//!   i: int = add i one;
//!   more: bool = lt i n;
//!   br more .top .end;
//! .end:
//!   print n;
//! }
//! ```
//!
//! `bril-opt --passes delete-loops,dce,simplify-cfg` gives:
//!
//! ```bril
//! @main(n: int) {
//!   print n;
//! }
//! ```
//!
//! `dce` alone cannot do that, since a branch may be all that keeps a program running for ever. With `le` for `lt`
//! this very loop stays, as it never ends when `n` is the greatest integer.
//!
//! Nobody can tell how many trips such a loop makes, so the pass just cuts it to one, and leaves that to `dce`.
//!
//! Cooper and Torczon, *Engineering a Compiler*, 10.2, has the dead-code elimination that assumes every loop ends.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;

use super::trip_count::CountedLoop;
use crate::analysis::{Definitions, Loop};
use crate::ir::{Function, Inst, Op};
use crate::passes::context::{Context, Graph};
use crate::passes::scalar::dce::is_observable;

pub(crate) fn delete_loops(function: &mut Function, context: &mut Context) -> usize {
    let graph = context.graph_with_preheaders(function);
    if graph.loops().all.is_empty() {
        return 0;
    }
    let definitions = Definitions::of(function);
    let productive = loops_with_results(function, &graph, &definitions);
    let mut changes = 0;
    for id in graph.innermost_loops().into_iter().filter(|&id| !productive.contains(id)) {
        let Some(counted) = CountedLoop::of(function, &graph, &definitions, id) else { continue };
        let is_idle = |inst: &Inst| !is_observable(inst, inst.args.last().and_then(|&var| definitions[var].constant));
        let mut seen = FxHashSet::default();
        let does_nothing = graph.parts(id).iter().all(|&block| {
            let data = &function.blocks[block];
            seen.insert(block);
            // An edge back to any other block would close a cycle that nothing counts.
            let goes_on = |&target| graph.loops().contains(id, target) && !seen.contains(&target);
            data.body.iter().all(is_idle)
                && data.exit.op != Op::Unknown
                && (block == counted.latch || data.targets.iter().all(goes_on))
        });
        if does_nothing && counted.surely_ends(&definitions) {
            function.blocks[counted.latch].go_to(counted.exit);
            changes += 1;
        }
    }
    if changes > 0 {
        function.remove_unreachable_blocks();
    }
    changes
}

/// Each loop that is the innermost around an assignment which is read outside it.
fn loops_with_results(function: &Function, graph: &Graph, definitions: &Definitions) -> EntitySet<Loop> {
    let (loops, mut productive) = (graph.loops(), EntitySet::new());
    for (block, data) in function.blocks.iter() {
        let inputs = data.phis.iter().flat_map(|phi| phi.inputs.iter().map(|(_, var)| var));
        for &var in inputs.chain(data.insts().flat_map(|inst| inst.args.iter())) {
            productive.extend(loops.innermost(definitions[var].block).filter(|&id| !loops.contains(id, block)));
        }
    }
    productive
}
