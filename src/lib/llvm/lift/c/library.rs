//! The routines that are written in Bril. One joins the program, with all that it calls, when it is first called.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::ir::{FuncId, Function, Module};
use crate::syntax::{Name, Program};

const SOURCES: [&str; 11] = [
    crate::ir::IDIOMS,
    include_str!("library/decimal.bril"),
    include_str!("library/errors.bril"),
    include_str!("library/floats.bril"),
    include_str!("library/format.bril"),
    include_str!("library/heap.bril"),
    include_str!("library/integers.bril"),
    include_str!("library/memory.bril"),
    include_str!("library/output.bril"),
    include_str!("library/stdlib.bril"),
    include_str!("library/strings.bril"),
];

struct Library {
    module: Module,
    ids: FxHashMap<Name, FuncId>,
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let program = Program::from_text(&SOURCES.concat()).expect("the library parses");
    let module = Module::from_program(&program).expect("the library is well formed");
    let ids = module.functions.iter().map(|(id, function)| (function.name.clone(), id)).collect();
    Library { module, ids }
});

pub fn id_of(name: &str) -> Option<FuncId> {
    LIBRARY.ids.get(name).copied()
}

pub fn routine(id: FuncId) -> &'static Function {
    &LIBRARY.module.functions[id]
}

/// How many of a routine's first parameters are flat memory and the stack pointer.
pub fn context_length(routine: &Function) -> usize {
    routine.params.iter().zip(["mem", "sp"]).take_while(|(param, name)| routine.vars[param.var] == **name).count()
}
