//! Dead code elimination by liveness, and of stores that are overwritten within their block.

use super::graph::{Graph, Names, is_any, is_pure};

pub const BUGS: &[&str] = &[
    "deleted-call",
    "deleted-overwritten-call",
    "kill-after-use",
    "liveness-in-one-sweep",
    "liveness-of-one-successor",
    "own-operand-is-no-use",
    "store-across-load",
    "store-across-aliased-load",
    "store-across-call",
    "store-across-new-pointer",
];

pub fn run(graph: &mut Graph, bug: &str) {
    let (successors, live_in) = (graph.successors(), graph.live_in(bug));
    for (block, successors) in graph.blocks.iter_mut().zip(successors) {
        let followed = successors.iter().take(if bug == "liveness-of-one-successor" { 1 } else { 2 });
        let mut live: Names = followed.flat_map(|&next| live_in[next].clone()).collect();
        // The variables that are assigned further down, and the pointers that are stored through before any load.
        let (mut assigned, mut stored) = (Names::new(), Names::new());
        block.body.reverse();
        block.body.retain(|instruction| {
            if let Some(dest) = &instruction.dest {
                let is_overwritten = !assigned.insert(dest.clone());
                let takes_calls = bug == "deleted-call" || (bug == "deleted-overwritten-call" && is_overwritten);
                if !live.remove(dest) && (is_pure(instruction) || (takes_calls && instruction.op == "call")) {
                    return false;
                }
                stored.retain(|pointer| pointer != dest || bug == "store-across-new-pointer");
            }
            if instruction.op == "store" && !stored.insert(instruction.args[0].clone()) {
                return false;
            }
            if is_any(instruction, "load call") && bug.strip_prefix("store-across-") != Some(&instruction.op) {
                let trusts_names = bug == "store-across-aliased-load" && instruction.op == "load";
                stored.retain(|pointer| trusts_names && *pointer != instruction.args[0]);
            }
            let is_lost = |arg| bug == "own-operand-is-no-use" && instruction.dest.as_ref() == Some(arg);
            live.extend(instruction.args.iter().filter(|arg| !is_lost(arg)).cloned());
            true
        });
        block.body.reverse();
    }
}
