//! Constant propagation across calls: a parameter that is given the same constant by every call becomes that
//! constant, and one that nothing reads goes.
//!
//! ```bril
//! @countdown(n: int, step: int) {
//!   print n;
//!   more: bool = gt n step;
//!   br more .again .end;
//! .again:
//!   m: int = sub n step;
//!   call @countdown m step;
//! .end:
//! }
//! @main(n: int) { two: int = const 2; call @countdown n two; }
//! ```
//!
//! `bril-opt --passes constant-args,dce` gives:
//!
//! ```bril
//! @countdown(n: int) {
//!   step: int = const 2;
//!   print n;
//!   more: bool = gt n step;
//!   br more .again .end;
//! .again:
//!   m: int = sub n step;
//!   call @countdown m;
//! .end:
//! }
//! @main(n: int) {
//!   call @countdown n;
//! }
//! ```
//!
//! A recursive call that passes a parameter on in its own place brings no new value, so it is no evidence either way.
//! Only functions whose every call is in sight are changed.
//!
//! Callahan, Cooper, Kennedy and Torczon, *Interprocedural constant propagation*, 1986.

use cranelift_entity::SecondaryMap;

use super::call_graph::private_functions;
use crate::analysis::Definitions;
use crate::ir::{Constant, ENTRY, FuncId, Inst, Module};
use crate::passes::context::Context;

/// What the calls say of one parameter.
#[derive(Clone, Default)]
struct Evidence {
    /// `None` until a call is seen, and `Some(None)` once one may differ from another.
    value: Option<Option<Constant>>,
    reads: u32,
    /// How many of the reads only pass it to itself.
    passed_on: u32,
}

pub(crate) fn propagate(module: &mut Module, _: &mut Context) -> usize {
    let mut evidence = gather_evidence(module);
    let mut dropped = SecondaryMap::<FuncId, Vec<bool>>::new();
    for (id, evidence) in evidence.iter_mut().filter(|(_, evidence)| !evidence.is_empty()) {
        let function = &mut module.functions[id];
        let mut constants = Vec::new();
        for (param, evidence) in std::mem::take(&mut function.params).into_iter().zip(evidence) {
            let value = evidence.value.flatten().filter(|value| value.ty() == param.ty);
            let is_dropped = value.is_some() || evidence.reads == evidence.passed_on;
            constants.extend(value.map(|value| Inst::constant(param.var, value)));
            function.params.extend((!is_dropped).then_some(param));
            dropped[id].push(is_dropped);
        }
        function.blocks[ENTRY].body.splice(..0, constants);
    }
    for inst in module.functions.values_mut().flat_map(|function| function.insts_mut()) {
        if let Some(dropped) = inst.callee().map(|callee| &dropped[callee]).filter(|it| it.contains(&true)) {
            inst.args = inst.args.iter().zip(dropped).filter(|(_, dropped)| !**dropped).map(|(arg, _)| *arg).collect();
        }
    }
    dropped.values().flatten().filter(|dropped| **dropped).count()
}

fn gather_evidence(module: &Module) -> SecondaryMap<FuncId, Vec<Evidence>> {
    let mut evidence = SecondaryMap::<FuncId, Vec<Evidence>>::new();
    let private = private_functions(module);
    if private.is_empty() {
        return evidence;
    }
    private.iter().for_each(|id| evidence[id] = vec![Evidence::default(); module.functions[id].params.len()]);
    for (id, function) in module.functions.iter() {
        let definitions = Definitions::of(function);
        evidence[id].iter_mut().zip(&function.params).for_each(|(it, param)| it.reads = definitions[param.var].reads);
        for (call, callee) in function.insts().filter_map(|inst| Some((inst, inst.callee()?))) {
            for (index, (evidence, &arg)) in evidence[callee].iter_mut().zip(&call.args).enumerate() {
                let given = definitions[arg].constant;
                if callee == id && arg == function.params[index].var {
                    evidence.passed_on += 1;
                } else if *evidence.value.get_or_insert(given) != given {
                    evidence.value = Some(None);
                }
            }
        }
    }
    evidence
}
