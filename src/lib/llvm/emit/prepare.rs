//! Brings a program to the form that LLVM can hold, or says why it cannot: no speculation, no unreachable block, and
//! one standard type for each variable, written on every assignment.

use rustc_hash::FxHashSet;

use crate::analysis::{Signatures, VarTypes, infer_types, signatures, static_types};
use crate::ir::{FuncId, Function, Immediate, Inst, Module, Op, Var};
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
    module.functions.values_mut().try_for_each(|function| settle_types(function, &declared))?;
    let original = &module.functions[main];
    let has_odd_result = static_types(&module, main, &declared).is_err();
    if has_odd_result || original.return_type.is_some() && original.contains(Op::End) {
        separate_calls_of_main(&mut module, main);
    }
    if has_odd_result {
        discard_result(&mut module.functions[main]);
    }
    let signatures = signatures(&module);
    module.functions.keys().try_for_each(|id| static_types(&module, id, &signatures).map(drop))?;
    Ok(Prepared { signatures, module, main })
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

/// Nothing reads what `main` returns where the run started, so there it may end without a value, or with one of any
/// type. Where the program calls it, it may not. So those calls get a copy of their own.
fn separate_calls_of_main(module: &mut Module, main: FuncId) {
    if module.functions.values().flat_map(Function::insts).any(|inst| inst.callee() == Some(main)) {
        let copy = module.functions.push(module.functions[main].clone());
        let calls = module.functions.values_mut().flat_map(Function::insts_mut);
        calls.filter(|inst| inst.callee() == Some(main)).for_each(|call| call.immediate = Immediate::Callee(copy));
    }
}

/// A variable that `ret` names and nothing assigns is still an error, so a read of it stays.
fn discard_result(main: &mut Function) {
    main.return_type = None;
    let assigned: FxHashSet<Var> = main.assignments().map(|(var, _)| var).collect();
    for block in main.blocks.values_mut().filter(|block| block.exit.op == Op::Ret) {
        if let Some(&unassigned) = block.exit.args.iter().find(|var| !assigned.contains(var)) {
            block.body.push(Inst::effect(Op::Print, &[unassigned]));
        }
        block.exit.args.truncate(0);
    }
}
