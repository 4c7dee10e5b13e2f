//! What a run can reach. Only that is lifted, so the rest of a module may use anything.

use cranelift_entity::EntitySet;

use super::runtime::Routine;
use crate::llvm::read::Error;
use crate::llvm::read::instruction::{Operand, Operation};
use crate::llvm::read::module::{ConstantId, ConstantKind, Function, FunctionId, Module};

/// The prefix that the emitter gives to the functions of a Bril program.
pub const BRIL_PREFIX: &str = "bril.";

pub struct Reach<'m> {
    pub module: &'m Module,
    /// Whether the module was emitted from Bril. Anything else is taken for C.
    pub is_bril: bool,
    pub entry: FunctionId,
    /// The definitions to lift, in the order of the text.
    pub functions: Vec<FunctionId>,
    /// The declarations that they use.
    pub externals: Vec<FunctionId>,
    /// The functions, declared or defined, that may be called through a pointer.
    pub address_taken: Vec<FunctionId>,
    /// Whether the entry function can run more than once.
    pub entry_is_called: bool,
}

impl<'m> Reach<'m> {
    pub fn of(module: &'m Module) -> Result<Self, Error> {
        let defined = |name| module.function_named(name).filter(|&id| !module.functions[id].is_declaration());
        let bril_main = defined("bril.main");
        let from_bril = |function: &Function| !function.is_declaration() && function.name.starts_with(BRIL_PREFIX);
        let Some(entry) = bril_main.or_else(|| defined("main")) else {
            let advice = if module.functions.is_empty() {
                ", or any other function"
            } else {
                "; link its parts with `llvm-link -S`"
            };
            return Err(Error::on_line(1, format!("the module does not define `@main`{advice}")));
        };
        let is_hook = |name: &str| matches!(name, "llvm.global_ctors" | "llvm.global_dtors");
        if let Some(hook) = module.globals.values().find(|global| is_hook(&global.name)) {
            let message = format!("constructors and destructors (`@{}`) are not supported", hook.name);
            return Err(Error::on_line(hook.line, message));
        }

        let is_bril = bril_main.is_some();
        let mut reach = Self {
            module,
            is_bril,
            entry,
            functions: vec![],
            externals: vec![],
            address_taken: vec![],
            entry_is_called: false,
        };
        let mut roots = vec![entry];
        if is_bril {
            roots.extend(module.functions.iter().filter(|(_, function)| from_bril(function)).map(|(id, _)| id));
        }
        reach.explore(roots);
        Ok(reach)
    }

    /// The routine of the emitter's runtime that a function is, if any.
    pub fn routine(&self, function: FunctionId) -> Option<Routine> {
        Routine::of(&self.module.functions[function]).filter(|_| self.is_bril)
    }

    /// Whether calls to the function stay calls to its lifted body.
    pub fn is_lifted(&self, function: FunctionId) -> bool {
        !self.module.functions[function].is_declaration() && self.routine(function).is_none()
    }

    fn explore(&mut self, mut functions: Vec<FunctionId>) {
        let module = self.module;
        let mut seen_functions = EntitySet::new();
        let mut seen_constants = EntitySet::new();
        let mut constants: Vec<ConstantId> = Vec::new();
        while let Some(id) = functions.pop() {
            let is_new = seen_functions.insert(id);
            if is_new && module.functions[id].is_declaration() {
                self.externals.push(id);
            } else if is_new && self.is_lifted(id) {
                self.functions.push(id);
                self.scan(&module.functions[id], &mut functions, &mut constants);
            }
            while let Some(constant) = constants.pop() {
                if !seen_constants.insert(constant) {
                    continue;
                }
                match module.constants[constant].kind {
                    ConstantKind::Function(function) => {
                        self.entry_is_called |= function == self.entry;
                        self.address_taken.push(function);
                        functions.push(function);
                    }
                    ConstantKind::Global(global) => constants.extend(module.globals[global].initializer),
                    ConstantKind::Aggregate(ref parts) => constants.extend(parts),
                    ConstantKind::Offset { base: value, .. } | ConstantKind::Cast { value, .. } => {
                        constants.push(value);
                    }
                    ConstantKind::Binary { left, right, .. } => constants.extend([left, right]),
                    _ => {}
                }
            }
        }
        self.functions.sort();
        self.address_taken.sort();
    }

    fn scan(&mut self, function: &Function, callees: &mut Vec<FunctionId>, constants: &mut Vec<ConstantId>) {
        for block in function.blocks.values() {
            let inputs = block.phis.iter().flat_map(|phi| phi.inputs.iter().map(|&(_, input)| input));
            constants.extend(inputs.chain(block.terminator.operand()).filter_map(Operand::as_constant));
            for instruction in &block.instructions {
                let callee = match instruction.operation {
                    Operation::Call { callee, .. } => self.module.as_function(callee),
                    _ => None,
                };
                self.entry_is_called |= callee == Some(self.entry);
                callees.extend(callee);
                // The callee is the first operand, and naming it there does not take its address.
                let operands = instruction.operation.operands().into_iter().skip(usize::from(callee.is_some()));
                constants.extend(operands.filter_map(Operand::as_constant));
            }
        }
    }
}
