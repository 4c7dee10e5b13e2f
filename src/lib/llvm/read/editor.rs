//! Adds constants and declarations to a module that has been read, each only once.

use compact_str::CompactString;
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::instruction::Operand;
use super::intrinsic::Intrinsic;
use super::module::{
    Attributes, Constant, ConstantId, ConstantKind, Function, FunctionId, Global, GlobalId, Module, Parameter,
};
use super::types::TypeId;

pub(super) struct Editor<'m> {
    pub module: &'m mut Module,
    /// Empty until it is first needed, which for most modules is never.
    constants: FxHashMap<Constant, ConstantId>,
    declarations: FxHashMap<(CompactString, Vec<TypeId>, TypeId), FunctionId>,
    /// The globals that have been added, by name.
    pub globals: FxHashMap<CompactString, GlobalId>,
    /// The line that whatever is added is said to be on.
    pub line: u32,
}

impl<'m> Editor<'m> {
    pub fn new(module: &'m mut Module) -> Self {
        let declared = module.functions.iter().filter(|(_, function)| function.is_declaration());
        let declarations = declared.map(|(id, function)| {
            let parameters = function.parameters.iter().map(|parameter| parameter.ty).collect();
            ((function.name.clone(), parameters, function.returns), id)
        });
        let declarations = declarations.collect();
        Self { module, constants: FxHashMap::default(), declarations, globals: FxHashMap::default(), line: 1 }
    }

    pub fn intern(&mut self, ty: TypeId, kind: ConstantKind) -> ConstantId {
        if self.constants.is_empty() {
            self.constants.extend(self.module.constants.iter().map(|(id, constant)| (constant.clone(), id)));
        }
        let entry = self.constants.entry(Constant { ty, kind });
        *entry.or_insert_with_key(|constant| self.module.constants.push(constant.clone()))
    }

    /// The address of an external function. A function that the module defines under this name is a different one.
    pub fn declare(&mut self, name: &str, parameters: Vec<TypeId>, returns: TypeId) -> Operand {
        let entry = self.declarations.entry((name.into(), parameters, returns));
        let id = *entry.or_insert_with_key(|(name, parameters, _)| {
            self.module.functions.push(Function {
                name: name.clone(),
                returns,
                returns_noundef: false,
                parameters: parameters.iter().map(|&ty| Parameter { ty, attributes: Attributes::default() }).collect(),
                variadic: false,
                intrinsic: Intrinsic::named(name),
                values: PrimaryMap::new(),
                blocks: PrimaryMap::new(),
                line: self.line,
            })
        });
        Operand::Constant(self.intern(TypeId::PTR, ConstantKind::Function(id)))
    }

    pub fn add_global(&mut self, global: Global) -> GlobalId {
        let entry = self.globals.entry(global.name.clone());
        *entry.or_insert_with(|| self.module.globals.push(Global { line: self.line, ..global }))
    }
}
