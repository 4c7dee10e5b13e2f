//! Loop-invariant code motion, on code that is not in SSA.

use std::collections::BTreeSet;

use super::graph::{Block, Graph, is_any, is_pure, jump};
use crate::syntax::{Instruction, Name};

pub const BUGS: &[&str] = &[
    "hoisted-twice-assigned",
    "hoisted-above-a-read",
    "hoisted-though-live-after",
    "hoisted-guarded-div",
    "hoisted-guarded-load",
    "hoisted-load-across-store",
    "hoisted-load-across-call",
    "hoisted-load-across-aliased-store",
    "hoisted-call",
    "hoisted-alloc",
    "one-operand-is-enough",
    "preheader-misses-an-entry",
    "loop-of-one-back-edge",
];

pub fn run(graph: &mut Graph, bug: &str) {
    for header in 0..graph.blocks.len() {
        let (predecessors, dominance) = (graph.predecessors(), graph.dominance());
        let (mut pending, entries): (Vec<usize>, Vec<usize>) =
            predecessors[header].iter().partition(|&&from| dominance[header][from]);
        if pending.is_empty() {
            continue;
        }
        if bug == "loop-of-one-back-edge" {
            pending.truncate(1);
        }
        let mut members = BTreeSet::from([header]);
        while let Some(block) = pending.pop() {
            if members.insert(block) {
                pending.extend(&predecessors[block]);
            }
        }
        let mut body = hoist(graph, header, &members, &dominance, bug);
        let target = graph.blocks[header].label.clone();
        let label = Name::from(format!("before {target}"));
        for &entry in entries.iter().take(if bug == "preheader-misses-an-entry" { 1 } else { usize::MAX }) {
            let labels = &mut graph.blocks[entry].body.last_mut().unwrap().labels;
            labels.iter_mut().filter(|it| **it == target).for_each(|it| *it = label.clone());
        }
        body.push(jump(&target));
        graph.blocks.push(Block { label, body });
    }
}

/// Takes the instructions that can move out of the loop, in an order that they can run in.
fn hoist(
    graph: &mut Graph,
    header: usize,
    members: &BTreeSet<usize>,
    dominance: &[Vec<bool>],
    bug: &str,
) -> Vec<Instruction> {
    let (successors, live_in) = (graph.successors(), graph.live_in(""));
    let edges = members.iter().flat_map(|&from| successors[from].iter().map(move |&to| (from, to)));
    let exits: Vec<(usize, usize)> = edges.filter(|(_, to)| !members.contains(to)).collect();
    let mut hoisted = Vec::new();
    for &block in members {
        let mut index = 0;
        while let Some(instruction) = graph.blocks[block].body.get(index) {
            let in_loop = || members.iter().flat_map(|&member| &graph.blocks[member].body);
            let assignments = |name: &Name| in_loop().filter(|it| it.dest.as_ref() == Some(name)).count();
            // A variable that may have no value yet is live into the entry.
            let is_steady = |arg: &Name| {
                assignments(arg) == 0
                    && (!live_in[0].contains(arg) || graph.parameters.iter().any(|it| it.name == *arg))
            };
            let is_invariant = match bug {
                "one-operand-is-enough" => instruction.args.iter().take(1).all(is_steady),
                _ => instruction.args.iter().all(is_steady),
            };
            let always_runs = exits.iter().all(|&(from, _)| dominance[block][from]);
            let clobbers = |it: &Instruction| match bug.strip_prefix("hoisted-load-across-") {
                Some("aliased-store") if it.op == "store" => it.args[0] == instruction.args[0],
                ignored => is_any(it, "store call") && ignored != Some(&it.op),
            };
            let is_safe = always_runs || bug.strip_prefix("hoisted-guarded-") == Some(&instruction.op);
            let may_move = match instruction.op.as_str() {
                "div" => is_safe,
                "load" => is_safe && !in_loop().any(clobbers),
                opcode => is_pure(instruction) || bug.strip_prefix("hoisted-") == Some(opcode),
            };
            let keeps_values = |dest: &Name| {
                let is_live_after = exits.iter().any(|&(_, to)| live_in[to].contains(dest));
                (assignments(dest) == 1 || bug == "hoisted-twice-assigned")
                    && match bug {
                        "hoisted-above-a-read" => always_runs || !is_live_after,
                        // Only a read within the loop counts.
                        "hoisted-though-live-after" if !in_loop().any(|it| it.args.contains(dest)) => true,
                        _ => !live_in[header].contains(dest),
                    }
            };
            if is_invariant && may_move && instruction.dest.as_ref().is_some_and(keeps_values) {
                hoisted.push(graph.blocks[block].body.remove(index));
            } else {
                index += 1;
            }
        }
    }
    hoisted
}
