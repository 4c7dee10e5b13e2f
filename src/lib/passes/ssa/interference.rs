//! Which variables of strict SSA cannot share a name: those where one is still live when the other is assigned.
//!
//! Only variables that might be merged are compared, one such *web* at a time. Walking back from each read of a
//! variable to its assignment passes exactly the assignments that it is live across. The walk skips from one
//! assignment or join of the web to the one before, so the blocks in between cost nothing.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::{Cfg, Dominators, Groups, Nearest, NearestDefinitions, Point};
use crate::ir::{Block, ENTRY, Function, Var};

/// A web in which everything is live at once has quadratically many conflicts. The search gives up on a web after
/// this many, and this many more for each member, which is far beyond what real programs have.
const CONFLICTS_PER_WEB: usize = 100_000;
const CONFLICTS_PER_MEMBER: usize = 16;

#[derive(Default)]
pub(super) struct Interference {
    pub conflicts: Vec<(Var, Var)>,
    /// The variables that the search gave up on. They must be taken to conflict with every other.
    pub unknown: EntitySet<Var>,
}

impl Interference {
    pub fn within<'w>(
        webs: impl Iterator<Item = &'w [Var]>,
        function: &Function,
        cfg: &Cfg,
        dominators: &Dominators,
    ) -> Self {
        let (assignments, reads) = locate(function);
        let mut found = Self::default();
        let mut nearest = NearestDefinitions::new(cfg, dominators);
        // The latest variable whose walk has passed each assignment and each join.
        let mut passed = SecondaryMap::<Var, Option<Var>>::new();
        let mut joined = SecondaryMap::<Block, Option<Var>>::new();
        let mut pending = Vec::new();
        for web in webs {
            let points = web.iter().map(|&var| assignments[var]);
            let scope = dominators.common_dominator(points.clone().map(|point| point.block));
            nearest.place_for(web.iter().flat_map(|&var| reads[var].iter().copied()), points, scope);
            let budget = found.conflicts.len() + CONFLICTS_PER_WEB + CONFLICTS_PER_MEMBER * web.len();
            for &var in web {
                if found.conflicts.len() > budget {
                    found.unknown.insert(var);
                    continue;
                }
                pending.extend(&reads[var]);
                while let Some(point) = pending.pop() {
                    match nearest.before(point) {
                        Nearest::Definition(index) => {
                            let other = web[index];
                            if other != var && passed[other].replace(var) != Some(var) {
                                found.conflicts.push((var, other));
                                pending.push(assignments[other]);
                            }
                        }
                        Nearest::Join(join) if joined[join].replace(var) != Some(var) => {
                            pending.extend(cfg.predecessors(join).iter().map(|&block| Point::end_of(block)));
                        }
                        Nearest::Join(_) | Nearest::Outside => {}
                    }
                }
            }
        }
        found
    }
}

/// Where each variable is assigned, and where it is read.
fn locate(function: &Function) -> (SecondaryMap<Var, Point>, Groups<Var, Point>) {
    let mut assignments = SecondaryMap::with_capacity(function.vars.len());
    let mut reads = Vec::new();
    for (block, data) in function.blocks.iter() {
        let params = function.params.iter().map(|param| param.var).take(if block == ENTRY { usize::MAX } else { 0 });
        let together = params.chain(data.phis.iter().map(|phi| phi.dest));
        let mut points = (1..).map(|step| Point { block, step });
        together.clone().zip(&mut points).for_each(|(var, point)| assignments[var] = point);
        // What is assigned at the same moment must be distinct even if it is never read, so count a read of each.
        reads.extend(points.next().into_iter().flat_map(|point| together.clone().map(move |var| (var, point))));

        reads.extend(data.phis.iter().flat_map(|phi| &phi.inputs).map(|&(from, var)| (var, Point::end_of(from))));
        for (inst, point) in data.insts().zip(points) {
            reads.extend(inst.args.iter().map(|&var| (var, point)));
            inst.dest.into_iter().for_each(|var| assignments[var] = point);
        }
    }
    (assignments, reads.into())
}
