//! The routines that are written in Bril. One joins the program, with all that it calls, when it is first called.

use std::sync::LazyLock;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{FuncId, Function, Immediate, Module, Var};
use crate::llvm::lift::builder::Builder;
use crate::llvm::lift::output::Output;
use crate::syntax::{Name, Program};

const SOURCES: [&str; 11] = [
    include_str!("library/ctype.bril"),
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

/// The routine through which the library calls a comparison function of the program's.
const COMPARE: &str = "indirect.compare";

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

pub fn routine(name: &str) -> Option<&'static Function> {
    LIBRARY.ids.get(name).map(|&id| &LIBRARY.module.functions[id])
}

/// How many of a routine's first parameters are flat memory and the stack pointer.
pub fn context_length(routine: &Function) -> usize {
    routine.params.iter().zip(["mem", "sp"]).take_while(|(param, name)| routine.vars[param.var] == **name).count()
}

/// Where each routine of the library is in the program, if it is.
#[derive(Default)]
pub struct Linked {
    ids: SecondaryMap<FuncId, Option<FuncId>>,
    is_used: bool,
}

impl Linked {
    pub fn contains(&self, name: &str) -> bool {
        self.is_used && self.ids[LIBRARY.ids[name]].is_some()
    }
}

impl Output<'_> {
    /// The depth of this recursion is that of the library's calls.
    fn link(&mut self, original: FuncId) -> FuncId {
        if let Some(id) = self.linked.ids[original] {
            return id;
        }
        let mut routine = LIBRARY.module.functions[original].clone();
        if routine.name == COMPARE {
            return self.comparison_dispatcher();
        }
        let id = self.declare();
        self.linked.ids[original] = Some(id);
        self.linked.is_used = true;
        for inst in routine.insts_mut() {
            if let Immediate::Callee(callee) = &mut inst.immediate {
                *callee = self.link(*callee);
            }
        }
        self.module.functions[id] = routine;
        id
    }
}

impl Builder<'_, '_> {
    /// Calls a routine, passing flat memory and the stack pointer first if it takes them.
    pub fn library(&mut self, name: &str, args: &[Var]) -> Option<Var> {
        let original = LIBRARY.ids[name];
        let routine = &LIBRARY.module.functions[original];
        let mut passed = match context_length(routine) {
            0 => vec![],
            1 => vec![self.memory.cells],
            _ => self.context().to_vec(),
        };
        passed.extend(args);
        let id = self.output.link(original);
        self.call(id, &passed, routine.return_type.clone())
    }

    pub fn library_value(&mut self, name: &str, args: &[Var]) -> Var {
        self.library(name, args).expect("this routine returns a value")
    }
}
