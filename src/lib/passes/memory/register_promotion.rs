//! Register promotion: a cell that a loop keeps loading and storing lives in a variable while the loop runs.
//!
//! ```bril
//! @triple(p: ptr<int>, limit: int) {
//! .top:
//!   x: int = load p;
//!   y: int = add x x;
//!   z: int = add y x;
//!   store p z;
//!   more: bool = lt z limit;
//!   br more .top .end;
//! .end:
//! }
//! ```
//!
//! `bril-opt --passes promote,copy-prop,simplify-cfg` gives:
//!
//! ```bril
//! @triple(p: ptr<int>, limit: int) {
//!   x: int = load p;
//! .top:
//!   y: int = add x x;
//!   x: int = add y x;
//!   more: bool = lt x limit;
//!   br more .top .block;
//! .block:
//!   store p x;
//! }
//! ```
//!
//! The pointer must not change in the loop, and nothing else there may write the cell or free it. The first trip must
//! be sure to load it before anything is printed, so that loading it earlier fails only when the loop would have. Once
//! that load has worked, no access to the cell can fail, and the stores can wait for the exits. They stay where they
//! are if something else in the loop may read the cell.
//!
//! Lu and Cooper, *Register promotion in C programs*, 1997.

use cranelift_entity::EntitySet;
use indexmap::IndexMap;

use super::alias_analysis::{Aliasing, MAX_COMPARED, Overlap, accesses_in_loops};
use crate::analysis::Loop;
use crate::ir::{Block, Function, Inst, Op};
use crate::passes::calls::purity::Effects;
use crate::passes::context::{Context, Graph};
use crate::passes::ssa;

struct Cell {
    /// The loop's first load of it.
    load: Inst,
    has_other_readers: bool,
}

pub(crate) fn promote(function: &mut Function, context: &mut Context) -> usize {
    if !function.contains(Op::Store) {
        return 0;
    }
    let graph = context.graph_with_preheaders(function);
    let aliasing = Aliasing::of(function, &graph, context);
    let touches_memory = |inst: &Inst| context.effects(inst).reads_memory || context.effects(inst).writes_memory;
    let accesses = accesses_in_loops(function, &graph, touches_memory);
    let mut on_exits = IndexMap::<(Block, Block), Vec<Inst>>::new();
    let (mut is_stale, mut changes) = (EntitySet::new(), 0);
    for (id, data) in graph.loops().all.iter() {
        if !is_stale.contains(id) && accesses[id].len() <= MAX_COMPARED {
            let is_invariant = |cell: &Cell| !graph.loops().contains(id, aliasing.definitions[cell.load.args[0]].block);
            let cells = find_cells(&function.blocks[data.header].body, &accesses[id], &aliasing, context);
            for cell in cells.into_iter().filter(is_invariant) {
                rewrite(function, &graph, id, cell, &aliasing, &mut on_exits);
                is_stale.insert(id);
                changes += 1;
            }
        }
        is_stale.extend(data.parent.filter(|_| is_stale.contains(id)));
    }
    if changes > 0 {
        function.split_edges(on_exits.into_iter().collect());
        ssa::repair(function);
    }
    changes
}

fn find_cells(header: &[Inst], accesses: &[Inst], aliasing: &Aliasing, context: &Context) -> Vec<Cell> {
    let (mut cells, mut earlier, mut touched) = (Vec::new(), Effects::default(), Vec::new());
    for inst in header {
        let is_first = matches!(inst.op, Op::Load | Op::Store) && !touched.contains(&aliasing.address(inst.args[0]));
        touched.extend(is_first.then(|| aliasing.address(inst.args[0])));
        if is_first && inst.op == Op::Load && context.effects(inst).may_overtake(earlier) {
            let any = |overlap: Overlap, writes: bool| {
                let chosen = accesses.iter().filter(|it| context.effects(it).writes_memory == writes);
                chosen.into_iter().any(|access| aliasing.overlap(access, inst.args[0]) == overlap)
            };
            if any(Overlap::Always, true) && !any(Overlap::Maybe, true) {
                cells.push(Cell { load: inst.clone(), has_other_readers: any(Overlap::Maybe, false) });
            }
        }
        earlier = earlier | context.effects(inst);
    }
    cells
}

/// The new variable is assigned several times, which repairing SSA sorts out.
fn rewrite(
    function: &mut Function,
    graph: &Graph,
    id: Loop,
    Cell { load, has_other_readers }: Cell,
    aliasing: &Aliasing,
    on_exits: &mut IndexMap<(Block, Block), Vec<Inst>>,
) {
    let (pointer, var) = (load.args[0], function.new_version(load.dest.expect("a load has a destination")));
    for block in graph.blocks(id) {
        let data = &mut function.blocks[block];
        for mut inst in std::mem::take(&mut data.body) {
            if matches!(inst.op, Op::Load | Op::Store) && aliasing.overlap(&inst, pointer) == Overlap::Always {
                if inst.op == Op::Load {
                    inst.become_op(Op::Id, &[var]);
                } else {
                    data.body.push(Inst {
                        dest: Some(var),
                        ty: load.ty.clone(),
                        ..Inst::effect(Op::Id, &[inst.args[1]])
                    });
                    if !has_other_readers {
                        continue;
                    }
                }
            }
            data.body.push(inst);
        }
        for &exit in data.targets.iter().filter(|&&to| !has_other_readers && !graph.loops().contains(id, to)) {
            on_exits.entry((block, exit)).or_default().push(Inst::effect(Op::Store, &[pointer, var]));
        }
    }
    function.blocks[graph.preheader(id)].body.push(Inst { dest: Some(var), ..load });
}
