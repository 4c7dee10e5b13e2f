//! Bril has no globals, so flat memory and the stack pointer are passed to every function that is built. This takes
//! them away again from those that only hand them on to others that have no use for them.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::output::Output;
use crate::ir::FuncId;

pub fn drop_unused(output: &mut Output) {
    // The later one goes first, so that the other keeps its position.
    for position in [1, 0] {
        let needing = functions_needing(output, position);
        let loses = |id| output.built.contains(id) && !needing.contains(id);
        for (id, function) in output.module.functions.iter_mut() {
            if loses(id) {
                function.params.remove(position);
            }
            for call in function.insts_mut().filter(|inst| inst.callee().is_some_and(loses)) {
                call.args.remove(position);
            }
        }
    }
}

fn functions_needing(output: &Output, position: usize) -> EntitySet<FuncId> {
    let mut callers = SecondaryMap::<FuncId, Vec<FuncId>>::new();
    let mut pending = Vec::new();
    for (id, function) in output.module.functions.iter().filter(|&(id, _)| output.built.contains(id)) {
        let parameter = function.params[position].var;
        let mut reads = function.reads().filter(|&var| var == parameter).count();
        for call in function.insts().filter(|inst| inst.args.get(position) == Some(&parameter)) {
            if let Some(callee) = call.callee().filter(|&callee| output.built.contains(callee)) {
                callers[callee].push(id);
                reads -= 1;
            }
        }
        pending.extend((reads > 0).then_some(id));
    }
    let mut needing = EntitySet::new();
    while let Some(id) = pending.pop() {
        if needing.insert(id) {
            pending.append(&mut callers[id]);
        }
    }
    needing
}
