//! Redundant-load removal: a load gets its value from a store or an earlier load of the same cell.
//!
//! ```bril
//! @f(p: ptr<int>, x: int) {
//!   one: int = const 1;
//!   next: ptr<int> = ptradd p one;
//!   store p x;
//!   store next one;
//!   y: int = load p;
//!   print y;
//! }
//! ```
//!
//! `bril-opt --passes loads,copy-prop` gives:
//!
//! ```bril
//! @f(p: ptr<int>, x: int) {
//!   one: int = const 1;
//!   next: ptr<int> = ptradd p one;
//!   store p x;
//!   store next one;
//!   print x;
//! }
//! ```
//!
//! Think of memory as one variable that every `store`, `free` and call assigns. From a load, walk back through those
//! assignments while they provably leave its cell alone. A store to the very cell gives the value. Otherwise the
//! place where the walk stops names the state of memory that the load sees, and an earlier load that saw the same
//! state gives the value. Either way the earlier access has shown that this one cannot fail.
//!
//! Novillo, *Memory SSA: a unified approach for sparsely representing memory operations*, 2007.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::alias_analysis::{Aliasing, MAX_COMPARED, Overlap};
use crate::analysis::{Nearest, NearestDefinitions, Point};
use crate::ir::{Block, ENTRY, Function, Inst, Op, Var};
use crate::passes::context::Context;

pub(crate) fn remove_redundant(function: &mut Function, context: &mut Context) -> usize {
    if !function.contains(Op::Load) {
        return 0;
    }
    let graph = context.graph(function);
    let (dominators, loops, aliasing) = (graph.dominators(), graph.loops(), Aliasing::of(function, &graph, context));
    let with_points =
        |block: Block| function.blocks[block].insts().zip(1..).map(move |(inst, step)| (Point { block, step }, inst));
    let in_order = || dominators.preorder().iter().flat_map(|&block| with_points(block));
    let writes: Vec<(Point, &Inst)> = in_order().filter(|(_, inst)| context.effects(inst).writes_memory).collect();
    let mut nearest = NearestDefinitions::new(&graph.cfg, dominators);
    nearest.place(writes.iter().map(|(point, _)| *point), ENTRY);

    // Reading an old version of a variable after its loop would cost a copy on every trip.
    let is_free_to_keep = |value: Var, until: Block| {
        let made = &aliasing.definitions[value];
        !made.in_phi || loops.innermost(made.block).is_none_or(|id| loops.contains(id, until))
    };
    let mut loaded = FxHashMap::default();
    let mut sources = SecondaryMap::<Var, Option<Var>>::new();
    for (point, load) in in_order().filter(|(_, inst)| inst.op == Op::Load) {
        let (pointer, dest) = (load.args[0], load.dest.expect("a load has a destination"));
        let mut state = nearest.before(point);
        for _ in 0..MAX_COMPARED {
            let Nearest::Definition(index) = state else { break };
            let (write_point, write) = writes[index];
            match aliasing.overlap(write, pointer) {
                Overlap::Never => state = nearest.before(write_point),
                overlap => {
                    let stored = (overlap == Overlap::Always).then(|| write.args[1]);
                    sources[dest] = stored.filter(|&value| is_free_to_keep(value, point.block));
                    break;
                }
            }
        }
        if sources[dest].is_none() {
            let earlier = loaded.entry((aliasing.address(pointer), state)).or_insert((point, dest));
            if earlier.0.strictly_dominates(point, dominators) {
                sources[dest] = Some(earlier.1);
            } else {
                *earlier = (point, dest);
            }
        }
    }

    let mut changes = 0;
    for inst in function.insts_mut() {
        if let Some(source) = inst.dest.and_then(|dest| sources[dest]) {
            inst.become_op(Op::Id, &[source]);
            changes += 1;
        }
    }
    changes
}
