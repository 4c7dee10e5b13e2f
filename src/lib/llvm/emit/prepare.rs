//! Brings a program to the form that LLVM can hold, or says why it cannot: no speculation, no unreachable block, and
//! one standard type for each variable, written on every assignment.

use crate::analysis::{Signatures, VarTypes, infer_types, signatures, static_types};
use crate::ir::{FuncId, Function, Immediate, Module, Op};
use crate::passes::{Placement, ssa};
use crate::syntax::{Error, Program, Type};

pub struct Prepared {
    pub module: Module,
    /// Where the run starts.
    pub main: FuncId,
    pub signatures: Signatures,
}

pub fn prepare(program: &Program) -> Result<Prepared, Error> {
    let mut module = Module::from_program(program)?;
    let main = find_main(&module)?;
    let declared = signatures(&module);
    for id in module.functions.keys() {
        settle_types(&mut module.functions[id], &declared)?;
        static_types(&module, id, &declared)?;
    }
    separate_calls_of_main(&mut module, main);
    Ok(Prepared { signatures: signatures(&module), module, main })
}

fn find_main(module: &Module) -> Result<FuncId, Error> {
    let mut mains = module.functions.iter().filter(|(_, function)| function.name == "main");
    let (id, main) = mains.next().ok_or_else(|| Error::new("the program has no function @main"))?;
    if let Some((_, second)) = mains.next() {
        return Err(second.error("function @main is defined twice"));
    }
    match main.params.iter().find(|param| param.ty.pointee().is_some()) {
        Some(param) => Err(main.error(format!("a command line cannot give the pointer `{}`", main.vars[param.var]))),
        None => Ok(id),
    }
}

/// Going into SSA rewrites speculation, and splits a variable that has several types into versions that have one.
fn settle_types(function: &mut Function, signatures: &Signatures) -> Result<(), Error> {
    function.remove_unreachable_blocks();
    let types = VarTypes::of(function, signatures);
    let is_mixed = function.assignments().any(|(var, _)| types.get(var) == Some(&Type::Any));
    if !is_mixed && !function.speculates() {
        infer_types(function, signatures);
        return Ok(());
    }
    let declares_any = function.assignments().any(|(_, ty)| ty == Some(&Type::Any));
    ssa::construct(function, signatures, Placement::Pruned)?;
    infer_types(function, signatures);
    match function.phis().find(|phi| phi.ty == Some(Type::Any) && !declares_any) {
        Some(phi) => {
            Err(function.error(format!("the type of `{}` depends on the path taken", function.vars[phi.dest])))
        }
        None => Ok(()),
    }
}

/// A `main` with a return type may end without a value where the run started, but not where the program calls it.
/// So those calls get a copy of their own.
fn separate_calls_of_main(module: &mut Module, main: FuncId) {
    let original = &module.functions[main];
    let is_called = || module.functions.values().flat_map(Function::insts).any(|inst| inst.callee() == Some(main));
    if original.return_type.is_some() && original.contains(Op::End) && is_called() {
        let copy = module.functions.push(original.clone());
        let calls = module.functions.values_mut().flat_map(Function::insts_mut);
        calls.filter(|inst| inst.callee() == Some(main)).for_each(|call| call.immediate = Immediate::Callee(copy));
    }
}
