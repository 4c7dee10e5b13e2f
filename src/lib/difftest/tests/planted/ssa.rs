//! Into SSA by dominance frontiers, then copy propagation, and out again.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::Graph;
use crate::syntax::{Instruction, Name, Type};

pub const BUGS: &[&str] = &[
    "frontier-not-iterated",
    "frontier-lacks-itself",
    "phi-needs-two-assignments",
    "parameter-is-undefined",
    "result-renamed-first",
    "versions-not-popped",
    "undefined-input-copied",
    "lost-copy",
    "swapped-phis",
];

/// The variable, its version here, and the version that each predecessor passes.
struct Phi {
    variable: Name,
    dest: Name,
    inputs: Vec<(usize, Option<Name>)>,
}

pub fn run(graph: &mut Graph, bug: &str) {
    let assignments =
        graph.blocks.iter().flat_map(|block| &block.body).filter_map(|it| it.dest.clone().zip(it.ty.clone()));
    let types: BTreeMap<Name, Type> = assignments.collect();
    let mut phis = place_phis(graph, types.keys(), bug);
    rename(graph, &mut phis, bug);
    let copy = |dest: &Name, source: Option<&Name>, ty: &Type| match source {
        Some(source) => Instruction::assign(dest.clone(), ty.clone(), "id", [source.clone()]),
        None if bug == "undefined-input-copied" => Instruction::assign(dest.clone(), ty.clone(), "id", ["undefined"]),
        None => Instruction::assign(dest.clone(), ty.clone(), "undef", [""; 0]),
    };
    for (block, phis) in phis.iter().enumerate() {
        let mut before_exit = |from: usize, instruction| {
            let body = &mut graph.blocks[from].body;
            body.insert(body.len() - 1, instruction);
        };
        let carrier = |phi: &Phi| Name::from(format!("{} next", phi.dest));
        let is_swapped = |phi: &Phi, input: &Option<Name>| {
            bug == "swapped-phis"
                && phis.iter().any(|other| Some(&other.dest) == input.as_ref() && other.dest != phi.dest)
        };
        for (phi, (from, input)) in phis.iter().flat_map(|phi| phi.inputs.iter().map(move |input| (phi, input))) {
            // Copies made one after another read what an earlier one wrote.
            let source = input
                .as_ref()
                .map(|name| if is_swapped(phi, input) { format!("{name} next").into() } else { name.clone() });
            before_exit(*from, copy(&carrier(phi), source.as_ref(), &types[&phi.variable]));
        }
        for (phi, (from, _)) in phis.iter().flat_map(|phi| phi.inputs.iter().map(move |input| (phi, input))) {
            if bug == "lost-copy" {
                before_exit(*from, copy(&phi.dest, Some(&carrier(phi)), &types[&phi.variable]));
            }
        }
        let receivers = phis.iter().map(|phi| copy(&phi.dest, Some(&carrier(phi)), &types[&phi.variable]));
        graph.blocks[block].body.splice(0..0, receivers);
    }
}

fn place_phis<'a>(graph: &Graph, variables: impl Iterator<Item = &'a Name>, bug: &str) -> Vec<Vec<Phi>> {
    let (successors, dominance, live_in) = (graph.successors(), graph.dominance(), graph.live_in(""));
    let all = 0..graph.blocks.len();
    let frontier = |block: usize| -> BTreeSet<usize> {
        let exits = all.clone().filter(|&it| dominance[block][it]).flat_map(|it| successors[it].clone());
        exits.filter(|&it| !dominance[block][it] || (it == block && bug != "frontier-lacks-itself")).collect()
    };
    let frontiers: Vec<_> = all.clone().map(frontier).collect();
    let mut phis: Vec<Vec<Phi>> = all.clone().map(|_| Vec::new()).collect();
    for variable in variables {
        let assigns = |&block: &usize| graph.blocks[block].body.iter().any(|it| it.dest.as_ref() == Some(variable));
        let (mut pending, mut joins) = (Vec::from_iter(all.clone().filter(assigns)), BTreeSet::new());
        if bug == "phi-needs-two-assignments" && pending.len() < 2 {
            continue;
        }
        while let Some(block) = pending.pop() {
            pending
                .extend(frontiers[block].iter().filter(|&&join| joins.insert(join) && bug != "frontier-not-iterated"));
        }
        for join in joins.into_iter().filter(|&join| live_in[join].contains(variable)) {
            let dest = format!("{variable} at {join}").into();
            phis[join].push(Phi { variable: variable.clone(), dest, inputs: Vec::new() });
        }
    }
    phis
}

/// Walks down the dominator tree. A copy gets no version of its own: its readers take that of its source.
fn rename(graph: &mut Graph, phis: &mut [Vec<Phi>], bug: &str) {
    let (successors, dominance) = (graph.successors(), graph.dominance());
    let all = 0..graph.blocks.len();
    let depths: Vec<usize> = all.clone().map(|block| all.clone().filter(|&it| dominance[it][block]).count()).collect();
    let parameters: BTreeMap<Name, Name> =
        graph.parameters.iter().map(|it| (it.name.clone(), it.name.clone())).collect();
    let mut versions = parameters.clone();
    let mut pending = vec![(0, versions.clone())];
    while let Some((block, inherited)) = pending.pop() {
        if bug != "versions-not-popped" {
            versions = inherited;
        }
        versions.extend(phis[block].iter().map(|phi| (phi.variable.clone(), phi.dest.clone())));
        for (index, instruction) in graph.blocks[block].body.iter_mut().enumerate() {
            let assigned =
                instruction.dest.take().map(|dest| (dest.clone(), Name::from(format!("{dest} {block} {index}"))));
            versions.extend(assigned.clone().filter(|_| bug == "result-renamed-first"));
            instruction.args.iter_mut().for_each(|arg| *arg = versions.get(arg).unwrap_or(arg).clone());
            if let Some((variable, version)) = assigned {
                versions.insert(
                    variable,
                    if instruction.op == "id" { instruction.args[0].clone() } else { version.clone() },
                );
                instruction.dest = Some(version);
            }
        }
        for &next in &BTreeSet::from_iter(successors[block].clone()) {
            for phi in &mut phis[next] {
                let is_forgotten =
                    |version: &&Name| bug == "parameter-is-undefined" && parameters.contains_key(*version);
                phi.inputs.push((block, versions.get(&phi.variable).filter(|it| !is_forgotten(it)).cloned()));
            }
        }
        let children = all.clone().filter(|&it| dominance[block][it] && depths[it] == depths[block] + 1);
        pending.extend(children.map(|child| (child, versions.clone())));
    }
}
