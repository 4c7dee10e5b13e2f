//! Which function calls which. Not a pass: those that look across calls consult it.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;

use crate::analysis::Groups;
use crate::ir::{FuncId, Function, Immediate, Inst, Module};

pub(crate) struct CallGraph {
    /// A postorder: each function comes after those that it calls, except for a call that closes a cycle.
    pub callees_first: Vec<FuncId>,
    /// The functions that such a call leads to: at least one of each cycle.
    pub recursive: EntitySet<FuncId>,
    /// The caller of each call to a function.
    pub callers: Groups<FuncId, FuncId>,
}

impl CallGraph {
    pub fn of(module: &Module) -> Self {
        let calls = module.functions.iter().flat_map(|(id, it)| callees(it).map(move |callee| (callee, id)));
        let mut graph = Self { callees_first: Vec::new(), recursive: EntitySet::new(), callers: calls.collect() };
        let (mut entered, mut left) = (EntitySet::new(), EntitySet::new());
        for root in module.main().into_iter().chain(module.functions.keys()) {
            let mut path = Vec::from_iter(entered.insert(root).then(|| (root, callees(&module.functions[root]))));
            while let Some((id, unvisited)) = path.last_mut() {
                match unvisited.next() {
                    Some(callee) if entered.insert(callee) => path.push((callee, callees(&module.functions[callee]))),
                    Some(callee) => graph.recursive.extend((!left.contains(callee)).then_some(callee)),
                    None => {
                        left.insert(*id);
                        graph.callees_first.push(*id);
                        path.pop();
                    }
                }
            }
        }
        graph
    }
}

pub(crate) fn callees(function: &Function) -> impl Iterator<Item = FuncId> {
    function.insts().filter_map(Inst::callee)
}

/// Whether the call has as many arguments and results as `callee`. One that does not is an error when it runs.
pub(crate) fn fits(call: &Inst, callee: &Function) -> bool {
    callee.params.len() == call.args.len() && callee.return_type.is_some() == call.dest.is_some()
}

/// The functions whose parameters may be changed, because every use of them is a well-formed call in this program.
/// A program with no `main` is a library, and has none.
pub(crate) fn private_functions(module: &Module) -> EntitySet<FuncId> {
    let (mut private, mut exposed) = (EntitySet::new(), FxHashSet::from_iter(["main"]));
    for inst in module.functions.values().flat_map(Function::insts) {
        match &inst.immediate {
            Immediate::Callee(id) if fits(inst, &module.functions[*id]) => _ = private.insert(*id),
            Immediate::Callee(id) => _ = exposed.insert(&module.functions[*id].name),
            Immediate::Foreign(foreign) => exposed.extend(foreign.funcs.iter().map(|name| name.as_str())),
            _ => {}
        }
    }
    let is_library = module.main().is_none();
    for (id, _) in module.functions.iter().filter(|(_, it)| is_library || exposed.contains(it.name.as_str())) {
        private.remove(id);
    }
    private
}
