//! Bril has no globals. `main` allocates a region for each, and passes it to every function that needs it.

use std::collections::BTreeSet;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::function::{Translation, attempt};
use super::{Attempt, Unit, calls, memory};
use crate::ir::Op;
use crate::llvm::read::module::{FunctionId, GlobalId};
use crate::syntax::{self, Code, Name, Parameter};

pub(super) fn address(unit: &Unit, it: &mut Translation, global: GlobalId, offset: i64) -> Attempt<Name> {
    let declared = &it.survey.module.globals[global];
    if declared.initializer.is_none() {
        return Err(format!("the external variable `{}`", declared.name));
    }
    let region = unit.pointers.cell(unit.pointers.global(global))?;
    it.globals.push(global);
    memory::advance(it, &unit.global_names[global], &region, offset)
}

/// Adds the parameters and arguments that carry the globals, and finishes each function.
pub(super) fn pass_around(unit: &mut Unit, translations: Vec<Translation>) -> Vec<syntax::Function> {
    let needs = needs_of(&translations);
    let finish = |mut it: Translation| {
        for &(index, callee) in &it.calls {
            if let Code::Instruction(call) = &mut it.out.code[index] {
                call.args.extend(needs[callee].iter().map(|&global| unit.global_names[global].clone()));
            }
        }
        let body = std::mem::take(&mut it.out.code);
        for (name, ty) in std::mem::take(&mut it.allocated_later) {
            let one = it.out.int(1);
            it.out.assign(&name, ty, Op::Alloc, &[&one]);
        }
        if it.id == unit.reach.entry {
            create(unit, &mut it, &needs[unit.reach.entry]);
        } else {
            for &global in &needs[it.id] {
                let region = unit.pointers.cell(unit.pointers.global(global)).expect("its address was taken");
                it.parameters.push(Parameter::new(unit.global_names[global].clone(), region.ty.pointer_to()));
            }
        }
        it.out.code.extend(body);
        it.owned.iter().for_each(|region| it.out.effect(Op::Free, &[region]));
        it.out.effect(Op::Ret, &Vec::from_iter(it.return_type.as_ref().map(|_| &it.result)));
        let name = calls::function_name(it.survey.function);
        let (args, return_type, instrs) = (it.parameters, it.return_type, it.out.code);
        syntax::Function { name, args, return_type, instrs, ..Default::default() }
    };
    translations.into_iter().map(finish).collect()
}

/// The globals that each function mentions, itself or through its callees.
fn needs_of(translations: &[Translation]) -> SecondaryMap<FunctionId, BTreeSet<GlobalId>> {
    let mut callers = SecondaryMap::<FunctionId, Vec<FunctionId>>::new();
    let mut pending = Vec::new();
    for it in translations {
        it.calls.iter().for_each(|&(_, callee)| callers[callee].push(it.id));
        pending.extend(it.globals.iter().map(|&global| (it.id, global)));
    }
    let mut needs = SecondaryMap::<FunctionId, BTreeSet<GlobalId>>::new();
    while let Some((function, global)) = pending.pop() {
        if needs[function].insert(global) {
            pending.extend(callers[function].iter().map(|&caller| (caller, global)));
        }
    }
    needs
}

/// Allocates and fills the globals, and any others that their initial values point to.
fn create(unit: &mut Unit, main: &mut Translation, needed: &BTreeSet<GlobalId>) {
    let module = main.survey.module;
    let mut allocations = std::mem::take(&mut main.out.code);
    let mut created = EntitySet::new();
    main.globals = needed.iter().rev().copied().collect();
    while let Some(id) = main.globals.pop() {
        if !created.insert(id) {
            continue;
        }
        let (global, name) = (&module.globals[id], unit.global_names[id].clone());
        attempt(unit, main, global.line, |unit, main| {
            let region = unit.pointers.cell(unit.pointers.global(id))?;
            let start = main.out.code.len();
            let cells = main.out.int(region.cells_in(module.types.size(global.ty) as i64)?.max(1));
            main.out.assign(&name, region.ty.clone().pointer_to(), Op::Alloc, &[&cells]);
            main.owned.push(name.clone());
            allocations.extend(main.out.code.drain(start..));
            global.initializer.map_or(Ok(()), |value| memory::initialize(unit, main, &name, &region, value))
        });
    }
    main.out.code.splice(..0, allocations);
}
