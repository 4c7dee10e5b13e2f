//! Deleting the functions that no run can call.
//!
//! ```bril
//! @unused { call @unused; call @used; }
//! @used { nop; }
//! @main { call @used; }
//! ```
//!
//! `bril-opt --passes dead-functions` gives:
//!
//! ```bril
//! @used {
//!   nop;
//! }
//! @main {
//!   call @used;
//! }
//! ```
//!
//! Bril has no function pointers, so a search from `main` along the calls finds every function that can run. A program
//! with no `main` is a library, and keeps them all.
//!
//! The graph that it searches is Ryder's, *Constructing the call graph of a program*, 1979.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::ir::{FuncId, Immediate, Module};
use crate::passes::context::Context;

pub(crate) fn remove(module: &mut Module, _: &mut Context) -> usize {
    let Some(main) = module.main() else { return 0 };
    let called = called_from(module, main);
    let before = module.functions.len();
    let mut renumbered = SecondaryMap::new();
    for (id, function) in std::mem::replace(&mut module.functions, PrimaryMap::new()) {
        if called.contains(id) {
            renumbered[id] = module.functions.push(function);
        }
    }
    for inst in module.functions.values_mut().flat_map(|function| function.insts_mut()) {
        if let Immediate::Callee(callee) = &mut inst.immediate {
            *callee = renumbered[*callee];
        }
    }
    before - module.functions.len()
}

/// An unknown instruction may call any function that it names.
fn called_from(module: &Module, main: FuncId) -> EntitySet<FuncId> {
    let mut by_name = FxHashMap::<&str, Vec<FuncId>>::default();
    module.functions.iter().for_each(|(id, function)| by_name.entry(&function.name).or_default().push(id));
    let mut called = EntitySet::new();
    let mut pending = vec![main];
    while let Some(id) = pending.pop() {
        if !called.insert(id) {
            continue;
        }
        for inst in module.functions[id].insts() {
            pending.extend(inst.callee());
            if let Immediate::Foreign(foreign) = &inst.immediate {
                pending.extend(foreign.funcs.iter().filter_map(|name| by_name.get(name.as_str())).flatten());
            }
        }
    }
    called
}
