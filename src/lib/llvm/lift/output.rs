//! The Bril program as it grows.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::c::layout::Layout;
use super::c::library;
use super::indirect::Dispatchers;
use super::reach::{BRIL_PREFIX, Reach};
use super::shapes::Shapes;
use super::{LiftOptions, tidy};
use crate::ir::{FreshNames, FuncId, Function, Immediate, Module};
use crate::llvm::read::module::FunctionId;

pub struct Output<'m> {
    pub reach: &'m Reach<'m>,
    pub shapes: &'m Shapes,
    pub options: LiftOptions,
    pub module: Module,
    /// The functions that a builder wrote, which are still in SSA. The others are the library's.
    pub built: EntitySet<FuncId>,
    pub layout: Layout,
    pub dispatchers: Dispatchers,
    lifted: SecondaryMap<FunctionId, FuncId>,
    /// Where each routine of the library is in the program, if it is.
    linked: SecondaryMap<FuncId, Option<FuncId>>,
}

impl<'m> Output<'m> {
    pub fn new(reach: &'m Reach<'m>, shapes: &'m Shapes, options: LiftOptions) -> Self {
        let mut output = Self {
            reach,
            shapes,
            options,
            module: Module::default(),
            built: EntitySet::new(),
            layout: Layout::default(),
            linked: SecondaryMap::new(),
            dispatchers: Dispatchers::default(),
            lifted: SecondaryMap::new(),
        };
        for &id in &reach.functions {
            output.lifted[id] = output.declare();
        }
        output
    }

    /// Makes room for a function, so that it can be called before it is written.
    pub fn declare(&mut self) -> FuncId {
        self.module.functions.push(Function::default())
    }

    pub fn define(&mut self, id: FuncId, function: Function) {
        self.module.functions[id] = function;
        self.built.insert(id);
    }

    /// The Bril function for one of [`Reach::functions`].
    pub fn lifted(&self, function: FunctionId) -> FuncId {
        self.lifted[function]
    }

    /// What to call it.
    pub fn name_of(&self, function: FunctionId) -> String {
        let name = &self.reach.module.functions[function].name;
        match name.strip_prefix(BRIL_PREFIX).filter(|_| self.reach.is_bril) {
            Some(original) => original.to_owned(),
            None if name == "main" => "c.main".to_owned(),
            None => spellable(name, "f"),
        }
    }

    /// Adds a routine of the library, with all that it calls. The depth of this recursion is that of those calls.
    pub fn link(&mut self, original: FuncId) -> FuncId {
        if let Some(id) = self.linked[original] {
            return id;
        }
        let mut routine = library::routine(original).clone();
        let id = self.declare();
        self.linked[original] = Some(id);
        for inst in routine.insts_mut() {
            if let Immediate::Callee(callee) = &mut inst.immediate {
                *callee = self.link(*callee);
            }
        }
        self.module.functions[id] = routine;
        id
    }

    pub fn has_linked(&self, name: &str) -> bool {
        !self.linked.is_empty() && library::id_of(name).is_some_and(|id| self.linked[id].is_some())
    }

    pub fn finish(mut self) -> Module {
        let mut names = FreshNames::default();
        for (id, function) in self.module.functions.iter_mut() {
            function.name = names.fresh(&function.name);
            if self.built.contains(id) {
                tidy::leave_ssa(function);
            }
        }
        self.module
    }
}

/// A name that Bril's text format can hold. LLVM numbers what has no name, and those numbers get `prefix`.
pub fn spellable(name: &str, prefix: &str) -> String {
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphabetic() || matches!(first, '_' | '%'));
    let letters = name
        .chars()
        .map(|letter| if letter.is_ascii_alphanumeric() || matches!(letter, '.' | '%') { letter } else { '_' });
    if starts_well { "" } else { prefix }.chars().chain(letters).collect()
}
