//! From phis to the set/get form: each predecessor ends by setting a shadow variable, and the phi becomes a `get`.
//!
//! A `set` changes nothing but the shadow, so it does no harm before a branch that then goes another way, and
//! several of them need no particular order.

use indexmap::IndexMap;

use crate::ir::{Function, Immediate, Inst, Op};

pub(super) fn replace_phis(function: &mut Function) {
    let mut on_edges = IndexMap::<_, Vec<Inst>>::new();
    for block in function.blocks.keys() {
        let mut gets = Vec::new();
        for phi in std::mem::take(&mut function.blocks[block].phis) {
            for (from, input) in phi.inputs {
                let set = Inst { immediate: Immediate::Shadow(phi.dest), ..Inst::effect(Op::Set, &[input]) };
                // A home-made jump can have a result, which does not exist until it has jumped.
                if function.blocks[from].exit.dest == Some(input) {
                    on_edges.entry((from, block)).or_default().push(set);
                } else {
                    function.blocks[from].body.push(set);
                }
            }
            gets.push(Inst { dest: Some(phi.dest), ty: phi.ty, origin: phi.origin, ..Inst::effect(Op::Get, &[]) });
        }
        function.blocks[block].body.splice(..0, gets);
    }
    function.split_edges(on_edges.into_iter().collect());
}
