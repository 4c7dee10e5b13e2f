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
//! The pointer must not change in the loop, and nothing else there may write the cell or free it. Loading it early
//! must fail only when the loop would have: either the first trip is sure to load it before anything is printed, or the
//! code just before the loop has used it. Once that load has worked, no access to the cell can fail, and the stores can
//! wait for the exits. They stay where they are if something else in the loop may read the cell.
//!
//! Lu and Cooper, *Register promotion in C programs*, 1997.

use cranelift_entity::EntitySet;
use indexmap::IndexMap;

use super::alias_analysis::{Address, Aliasing, MAX_COMPARED, Overlap, accesses_in_loops};
use crate::analysis::Loop;
use crate::ir::{Block, Function, Inst, Op};
use crate::passes::calls::purity::Effects;
use crate::passes::context::{Context, Graph};
use crate::passes::loops::safe_to_hoist::EarlyRunning;
use crate::passes::ssa;

struct Cell {
    /// One of the loop's loads of it.
    load: Inst,
    has_other_readers: bool,
}

pub(crate) fn promote(function: &mut Function, context: &mut Context) -> usize {
    if !function.contains(Op::Store) {
        return 0;
    }
    let graph = context.graph_with_preheaders(function);
    let (aliasing, early) = (Aliasing::of(function, &graph, context), EarlyRunning::of(function, context));
    let touches_memory = |inst: &Inst| context.effects(inst).reads_memory || context.effects(inst).writes_memory;
    let accesses = accesses_in_loops(function, &graph, touches_memory);
    let mut on_exits = IndexMap::<(Block, Block), Vec<Inst>>::new();
    let (mut is_stale, mut changes) = (EntitySet::new(), 0);
    for (id, data) in graph.loops().all.iter() {
        if !is_stale.contains(id) && accesses[id].len() <= MAX_COMPARED {
            let mut loads = opening_loads(&function.blocks[data.header].body, &aliasing, &early, context);
            // Nothing has checked the type of a load that may never run.
            if context.annotations_hold && !accesses[id].is_empty() {
                let sound = sound_cells(function, &graph, graph.preheader(id), &aliasing, context);
                let is_safe = |it: &&Inst| it.op == Op::Load && sound.contains(&aliasing.address(it.args[0]));
                loads.extend(accesses[id].iter().filter(is_safe));
            }
            loads.retain(|load| !graph.loops().contains(id, aliasing.definitions[load.args[0]].block));
            for cell in find_cells(loads, &accesses[id], &aliasing, context) {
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

/// The loads that come first to their cells on entering a loop, with nothing before them that a failure would hide.
fn opening_loads<'a>(
    header: &'a [Inst],
    aliasing: &Aliasing,
    early: &EarlyRunning,
    context: &Context,
) -> Vec<&'a Inst> {
    let (mut loads, mut earlier, mut touched) = (Vec::new(), Effects::default(), Vec::new());
    for inst in header {
        let is_first = matches!(inst.op, Op::Load | Op::Store) && !touched.contains(&aliasing.address(inst.args[0]));
        touched.extend(is_first.then(|| aliasing.address(inst.args[0])));
        if is_first && inst.op == Op::Load && early.may_overtake(inst, earlier, context) {
            loads.push(inst);
        }
        earlier = earlier | context.effects(inst);
    }
    loads
}

/// The cells that were loaded or stored on the one way to the end of `block`, with nothing freed since.
fn sound_cells(
    function: &Function,
    graph: &Graph,
    block: Block,
    aliasing: &Aliasing,
    context: &Context,
) -> Vec<Address> {
    let only_way_in = |&block: &Block| if let &[from] = graph.cfg.predecessors(block) { Some(from) } else { None };
    let blocks = std::iter::successors(Some(block), only_way_in).take(MAX_COMPARED);
    let before = blocks.flat_map(|block| function.blocks[block].body.iter().rev()).take(MAX_COMPARED);
    let since_free = before.take_while(|inst| inst.op == Op::Alloc || !context.effects(inst).changes_regions);
    since_free
        .filter(|inst| matches!(inst.op, Op::Load | Op::Store))
        .map(|inst| aliasing.address(inst.args[0]))
        .collect()
}

fn find_cells(loads: Vec<&Inst>, accesses: &[Inst], aliasing: &Aliasing, context: &Context) -> Vec<Cell> {
    let mut cells = Vec::<Cell>::new();
    for load in loads {
        let any = |overlap: Overlap, writes: bool| {
            let chosen = accesses.iter().filter(|it| context.effects(it).writes_memory == writes);
            chosen.into_iter().any(|access| aliasing.overlap(access, load.args[0]) == overlap)
        };
        let is_new = cells.iter().all(|cell| aliasing.overlap(&cell.load, load.args[0]) != Overlap::Always);
        if is_new && any(Overlap::Always, true) && !any(Overlap::Maybe, true) {
            cells.push(Cell { load: load.clone(), has_other_readers: any(Overlap::Maybe, false) });
        }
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
