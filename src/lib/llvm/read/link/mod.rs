//! Gives a module the part of the C library that is written in LLVM, and legalises every function.
//!
//! The executor and the lifter each have a small library of their own. What can be built on those, and what a
//! platform's headers expand to, is written once instead, in `library.ll`. A module gets the definitions that it
//! declares, and those that they use in turn.

pub mod spellings;
mod tables;

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashSet;

use super::editor::Editor;
use super::instruction::{Operand, Operation};
use super::legalize::{legalize, reads_variadic_arguments};
use super::module::{ConstantId, ConstantKind, Function, FunctionId, Global, Module};
use super::types::{Type, TypeId};
use super::{Error, parse, verify};

static COMMON: LazyLock<Library> = LazyLock::new(|| Library::new(tables::complete(include_str!("library.ll"))));

/// LLVM text whose definitions a module may take. It is parsed only if one does.
pub struct Library {
    text: String,
    names: FxHashSet<String>,
    module: OnceLock<Module>,
}

impl Library {
    /// Each definition must start a line.
    pub fn new(text: String) -> Self {
        let definitions = text.lines().filter(|line| line.starts_with("define ") || line.starts_with('@'));
        let name = |line: &str| Some(line.split_once('@')?.1.split(['(', ' ']).next()?.to_owned());
        let names = definitions.filter(|line| !line.contains("= external ")).filter_map(name).collect();
        Self { text, names, module: OnceLock::new() }
    }

    pub fn defines(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    fn module(&self) -> &Module {
        self.module.get_or_init(|| {
            let module = parse::parse(&self.text).expect("the library parses");
            debug_assert_eq!(verify::verify(&module), Ok(()));
            module
        })
    }
}

/// Brings a verified module to the form that can be run and lifted.
pub(super) fn complete(module: &mut Module) -> Result<(), Error> {
    spellings::respell(module);
    let has_va_lists = reads_variadic_arguments(module);
    link_all(module, &[&COMMON], has_va_lists)
}

/// Gives a complete module the definitions of one more library.
pub fn link(module: &mut Module, library: &Library) -> Result<(), Error> {
    link_all(module, &[library, &COMMON], false)
}

fn link_all(module: &mut Module, libraries: &[&Library], has_va_lists: bool) -> Result<(), Error> {
    let providing = |name: &str| libraries.iter().find(|library| library.defines(name)).map(|it| it.module());
    let mut editor = Editor::new(module);
    for id in editor.module.globals.keys() {
        let Global { name, initializer, line, .. } = editor.module.globals[id].clone();
        if initializer.is_none()
            && let Some(library) = providing(&name)
            && let Some(global) = library.globals.values().find(|global| global.name == name)
        {
            editor.line = line;
            editor.module.globals[id] = Import { editor: &mut editor, library }.global(global);
            editor.globals.insert(name, id);
        }
    }
    // Both steps may declare more functions, which join the end of the list.
    let mut id = FunctionId::from_u32(0);
    while let Some(function) = editor.module.functions.get(id) {
        if function.is_declaration()
            && let Some(library) = providing(&function.name)
            && let Some(definition) = library.function_named(&function.name)
        {
            editor.line = function.line;
            editor.module.functions[id] =
                Import { editor: &mut editor, library }.function(&library.functions[definition]);
        }
        legalize(&mut editor, id, has_va_lists)?;
        id = FunctionId::from_u32(id.as_u32() + 1);
    }
    Ok(())
}

/// Copies from a library, giving its types and constants the ids that they have in the module. What is copied takes
/// the line of the declaration that asked for it. The depth of the recursion is the library's.
struct Import<'i, 'm> {
    editor: &'i mut Editor<'m>,
    library: &'i Module,
}

impl Import<'_, '_> {
    fn function(&mut self, original: &Function) -> Function {
        let line = self.editor.line;
        let mut function = Function { line, returns: self.ty(original.returns), ..original.clone() };
        function.parameters.iter_mut().for_each(|parameter| parameter.ty = self.ty(parameter.ty));
        function.values.values_mut().for_each(|value| value.ty = self.ty(value.ty));
        for block in function.blocks.values_mut() {
            for operand in block.operands_mut() {
                if let Operand::Constant(constant) = operand {
                    *constant = self.constant(*constant);
                }
            }
            block.terminator_line = line;
            block.phis.iter_mut().for_each(|phi| phi.line = line);
            for instruction in &mut block.instructions {
                instruction.line = line;
                if let Operation::Alloca { ty, .. } | Operation::GetElementPtr { source: ty, .. } =
                    &mut instruction.operation
                {
                    *ty = self.ty(*ty);
                }
            }
        }
        function
    }

    fn global(&mut self, original: &Global) -> Global {
        let initializer = original.initializer.map(|constant| self.constant(constant));
        Global { ty: self.ty(original.ty), initializer, line: self.editor.line, ..original.clone() }
    }

    fn constant(&mut self, id: ConstantId) -> ConstantId {
        let library = self.library;
        let kind = match library.constants[id].kind {
            ConstantKind::Function(function) => {
                let Function { name, parameters, returns, .. } = &library.functions[function];
                let (parameters, returns) = (parameters.iter().map(|it| self.ty(it.ty)).collect(), self.ty(*returns));
                return self.editor.declare(name, parameters, returns).as_constant().expect("an address is a constant");
            }
            ConstantKind::Global(global) => {
                let global = &library.globals[global];
                ConstantKind::Global(self.editor.globals.get(&global.name).copied().unwrap_or_else(|| {
                    let copy = self.global(global);
                    self.editor.add_global(copy)
                }))
            }
            ConstantKind::Aggregate(ref members) => {
                ConstantKind::Aggregate(members.iter().map(|&member| self.constant(member)).collect())
            }
            ConstantKind::Offset { base, bytes } => ConstantKind::Offset { base: self.constant(base), bytes },
            ConstantKind::Cast { .. } | ConstantKind::Binary { .. } => {
                unreachable!("no library has such an expression")
            }
            ref simple => simple.clone(),
        };
        let ty = self.ty(library.constants[id].ty);
        self.editor.intern(ty, kind)
    }

    fn ty(&mut self, id: TypeId) -> TypeId {
        let mut ty = self.library.types[id].clone();
        match &mut ty {
            Type::Array { element, .. } => *element = self.ty(*element),
            Type::Struct { fields, .. } => fields.iter_mut().for_each(|field| *field = self.ty(*field)),
            // The types of scalars have the same ids in every module.
            _ => {}
        }
        self.editor.module.types.intern(ty).expect("the library's types are small")
    }
}
