//! Scalar replacement: a region that never escapes, and is used only at constant offsets, becomes one variable for
//! each cell.
//!
//! ```bril
//! @main(a: int, c: bool) {
//!   one: int = const 1;
//!   p: ptr<int> = alloc one;
//!   store p one;
//!   br c .change .show;
//! .change:
//!   store p a;
//! .show:
//!   x: int = load p;
//!   print x;
//!   free p;
//! }
//! ```
//!
//! `bril-opt --passes regions,copy-prop,layout` gives:
//!
//! ```bril
//! @main(a: int, c: bool) {
//!   br c .show .block;
//! .block:
//!   a: int = const 1;
//! .show:
//!   print a;
//! }
//! ```
//!
//! Variables never fail as memory can, so the region must be shown never to: each access is within bounds, each load
//! has a store to its cell that dominates it, and on every path the region is freed once, after its last use.
//!
//! Muchnick, *Advanced Compiler Design and Implementation*, 12.2. LLVM calls it SROA.

use cranelift_entity::EntitySet;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::alias_analysis::{Address, Aliasing};
use crate::ir::{Block, Function, Inst, Op, Var};
use crate::passes::context::{Context, Graph};
use crate::passes::ssa;

/// All the searches together visit at most this many blocks for each of the function's, so the pass stays linear.
const VISITS_PER_BLOCK: usize = 32;

#[derive(Default)]
struct Region {
    may_fail: bool,
    /// The loads, stores and frees of each block, in order.
    uses: FxHashMap<Block, Vec<Op>>,
}

pub(crate) fn replace_regions(function: &mut Function, context: &mut Context) -> usize {
    if !function.contains(Op::Alloc) {
        return 0;
    }
    let graph = context.graph(function);
    let aliasing = Aliasing::of(function, &graph, context);
    let mut visits = VISITS_PER_BLOCK * function.blocks.len();
    let mut replaced = EntitySet::new();
    for (var, region) in survey(function, &graph, &aliasing) {
        let home = aliasing.definitions[var].block;
        if !region.may_fail && is_freed_properly(function, &graph, home, &region, &mut visits) {
            replaced.insert(var);
        }
    }
    if !replaced.is_empty() {
        rewrite(function, &aliasing, &replaced);
        ssa::repair(function);
    }
    replaced.iter().count()
}

/// The pointer that `inst` makes or uses as an address, if it is into a region that does not escape, and that region.
fn pointer_of(inst: &Inst, aliasing: &Aliasing) -> Option<(Var, Var)> {
    let pointer = if matches!(inst.op, Op::Load | Op::Store | Op::Free) { inst.args[0] } else { inst.dest? };
    Some((pointer, aliasing.private_region(pointer)?))
}

fn survey(function: &Function, graph: &Graph, aliasing: &Aliasing) -> IndexMap<Var, Region, FxBuildHasher> {
    let mut regions = IndexMap::<Var, Region, FxBuildHasher>::default();
    // In preorder, a store that does not dominate this block dominates no later one, and can be forgotten.
    let mut stored_in = FxHashMap::<Address, Block>::default();
    for &block in graph.dominators().preorder() {
        let data = &function.blocks[block];
        for var in data.phis.iter().filter_map(|phi| aliasing.private_region(phi.dest)) {
            regions.entry(var).or_default().may_fail = true;
        }
        for (inst, (pointer, var)) in data.body.iter().filter_map(|inst| Some((inst, pointer_of(inst, aliasing)?))) {
            let (region, address) = (regions.entry(var).or_default(), aliasing.address(pointer));
            let is_stored = stored_in.get(&address).is_some_and(|&above| graph.dominators().dominates(above, block));
            let works = match inst.op {
                Op::Load => is_stored,
                Op::Store => true,
                Op::Free => address.offset == 0,
                _ => continue,
            };
            if inst.op == Op::Store && !is_stored {
                stored_in.insert(address, block);
            }
            region.may_fail |= !works || !aliasing.is_in_bounds(pointer);
            region.uses.entry(block).or_default().push(inst.op);
        }
    }
    regions
}

/// Follows every path from the `alloc` in `home`, noting whether the region has been freed.
fn is_freed_properly(function: &Function, graph: &Graph, home: Block, region: &Region, visits: &mut usize) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![(home, false)]);
    while let Some((block, mut is_freed)) = pending.pop() {
        let Some(left) = visits.checked_sub(1) else { return false };
        *visits = left;
        for &op in region.uses.get(&block).into_iter().flatten() {
            if std::mem::replace(&mut is_freed, op == Op::Free) {
                return false;
            }
        }
        // Where the `alloc` runs again or no longer dominates, this region is out of reach for good.
        let targets = &function.blocks[block].targets;
        let keeps_it = |&&to: &&Block| to != home && graph.dominators().dominates(home, to);
        if !is_freed && (targets.is_empty() || !targets.iter().all(|to| keeps_it(&to))) {
            return false;
        }
        pending.extend(targets.iter().filter(keeps_it).map(|&to| (to, is_freed)).filter(|&state| seen.insert(state)));
    }
    // A region with no `free` has passed only by never coming to an end, and its size may be anything.
    region.uses.values().flatten().any(|&op| op == Op::Free)
}

fn rewrite(function: &mut Function, aliasing: &Aliasing, replaced: &EntitySet<Var>) {
    let mut cells = FxHashMap::<Address, Var>::default();
    let mut types = FxHashMap::default();
    for inst in function.insts().filter(|inst| inst.op == Op::Alloc) {
        types.insert(inst.dest, inst.ty.as_ref().and_then(|ty| ty.pointee()).cloned());
    }
    let Function { blocks, vars, .. } = function;
    for block in blocks.values_mut() {
        block.body.retain_mut(|inst| {
            let Some((pointer, region)) = pointer_of(inst, aliasing).filter(|it| replaced.contains(it.1)) else {
                return true;
            };
            let address = aliasing.address(pointer);
            let new_cell = || vars.push(format!("{}_{}", vars[region], address.offset).into());
            match inst.op {
                Op::Load => inst.become_op(Op::Id, &[*cells.entry(address).or_insert_with(new_cell)]),
                Op::Store => {
                    (inst.dest, inst.ty) =
                        (Some(*cells.entry(address).or_insert_with(new_cell)), types[&Some(region)].clone());
                    inst.become_op(Op::Id, &[inst.args[1]]);
                }
                _ => return false,
            }
            true
        });
    }
}
