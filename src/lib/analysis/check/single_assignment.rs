//! The rules of SSA. This uses nothing of what builds SSA but the dominator tree, so it can catch that out.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::Report;
use crate::analysis::{Cfg, Dominators, Point};
use crate::ir::{Block, ENTRY, Function, Phi, Var};
use crate::syntax::{self, Code};

pub(super) fn check(
    source: &syntax::Function,
    function: &Function,
    cfg: &Cfg,
    dominators: &Dominators,
    report: &mut Report,
) {
    let assignments = find_assignments(function, report);
    let mut check_read = |var: Var, read: Point, index: Option<usize>| {
        // A variable with no assignment, or with several, has been reported for that.
        if let Assigned::Once(point) = assignments[var]
            && !(cfg.is_reachable(point.block) && point.strictly_dominates(read, dominators))
        {
            let message = format!("the assignment to `{}` does not dominate this read", function.vars[var]);
            report.faults.push((index, message));
        }
    };
    let reachable = || function.blocks.iter().filter(|(block, _)| cfg.is_reachable(*block));
    for (block, data) in reachable() {
        for phi in &data.phis {
            for &(from, var) in phi.inputs.iter().filter(|(from, _)| cfg.is_reachable(*from)) {
                check_read(var, Point::end_of(from), phi.origin.index());
            }
        }
        for (inst, step) in data.insts().zip(1..) {
            inst.args.iter().for_each(|&var| check_read(var, Point { block, step }, inst.origin.index()));
        }
    }
    for (block, data) in reachable() {
        for phi in &data.phis {
            let faults = phi_faults(source, function, phi, cfg.predecessors(block));
            report.faults.extend(faults.into_iter().map(|fault| (phi.origin.index(), fault)));
        }
    }
}

#[derive(Clone, Copy, Default)]
enum Assigned {
    #[default]
    Never,
    Once(Point),
    Often,
}

fn find_assignments(function: &Function, report: &mut Report) -> SecondaryMap<Var, Assigned> {
    let mut assignments = SecondaryMap::with_capacity(function.vars.len());
    for param in &function.params {
        assignments[param.var] = Assigned::Once(Point { block: ENTRY, step: 0 });
    }
    for (block, data) in function.blocks.iter() {
        let phis = data.phis.iter().map(|phi| (phi.dest, 0, &phi.origin));
        let insts = data.insts().zip(1..).filter_map(|(inst, step)| Some((inst.dest?, step, &inst.origin)));
        for (var, step, origin) in phis.chain(insts) {
            assignments[var] = if let Assigned::Never = assignments[var] {
                Assigned::Once(Point { block, step })
            } else {
                report.faults.push((origin.index(), format!("`{}` is assigned more than once", function.vars[var])));
                Assigned::Often
            };
        }
    }
    assignments
}

/// The IR keeps only the inputs that belong to an edge, so the others show only in the source.
fn phi_faults(source: &syntax::Function, function: &Function, phi: &Phi, predecessors: &[Block]) -> Vec<String> {
    // A block that a guard has cut off goes by the label above it.
    let label_of = |block: Block| {
        (0..=block.as_u32()).rev().find_map(|earlier| function.blocks[Block::from_u32(earlier)].label.as_deref())
    };
    let mut faults = Vec::new();
    let served: FxHashSet<Block> = phi.inputs.iter().map(|(from, _)| *from).collect();
    for &missing in predecessors.iter().filter(|block| !served.contains(block)) {
        faults.push(match label_of(missing) {
            Some(label) => format!("the phi has no input for its predecessor .{label}"),
            None => "the phi has no input for the entry block, which has no label".into(),
        });
    }
    if let Some(Code::Instruction(written)) = phi.origin.index().map(|index| &source.instrs[index]) {
        let mut unclaimed: FxHashSet<&str> = phi.inputs.iter().filter_map(|(from, _)| label_of(*from)).collect();
        for label in written.labels.iter().filter(|label| !unclaimed.remove(label.as_str())) {
            faults.push(format!("the phi has an input too many for .{label}: it needs one for each predecessor"));
        }
    }
    faults
}
