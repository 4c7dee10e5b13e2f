//! Inlines a function that is called once. The reducer has its own inliner because the optimiser's may be the very
//! thing whose failure is being reduced.

use rustc_hash::FxHashMap;

use super::edits::{Edit, Site, sites};
use crate::difftest::Case;
use crate::difftest::observe::Observations;
use crate::syntax::{Code, Instruction, Name};

pub(super) fn inline_calls(case: &Case, _: &Observations) -> Vec<Edit> {
    let mut callers: FxHashMap<&Name, Vec<(Site, &Instruction)>> = FxHashMap::default();
    for (site, call) in sites(case).filter(|(_, it)| it.op == "call" && it.funcs.len() == 1) {
        callers.entry(&call.funcs[0]).or_default().push((site, call));
    }
    let mut edits: Vec<Edit> = Vec::new();
    for (callee, function) in case.program.functions.iter().enumerate().filter(|(_, it)| it.name != "main") {
        if let Some(&[(site, call)]) = callers.get(&function.name).map(Vec::as_slice)
            && site.0 != callee
        {
            let call = call.clone();
            edits.push(Box::new(move |case| inline(case, site, &call, callee)));
        }
    }
    edits
}

/// A name that collides after all makes a different program, which is only one more candidate.
fn inline(case: &mut Case, (caller, index): Site, call: &Instruction, callee: usize) {
    let function = case.program.functions[callee].clone();
    let local = |name: &Name| Name::from(format!("{}.{name}", function.name));
    let after = local(&"return".into());
    let mut body: Vec<Code> = Vec::new();
    for (parameter, argument) in function.args.iter().zip(&call.args) {
        body.push(Instruction::assign(local(&parameter.name), parameter.ty.clone(), "id", [argument.clone()]).into());
    }
    for code in &function.instrs {
        let mut instruction = match code {
            Code::Instruction(instruction) => instruction.clone(),
            Code::Label(label) => {
                body.push(Code::label(local(&label.name)));
                continue;
            }
        };
        let names = instruction.dest.iter_mut().chain(&mut instruction.args).chain(&mut instruction.labels);
        names.for_each(|name| *name = local(name));
        if instruction.op == "ret" {
            if call.dest.is_some() {
                let (dest, ty) = (call.dest.clone(), call.ty.clone());
                body.push(Instruction { op: "id".into(), dest, ty, ..instruction }.into());
            }
            instruction = Instruction { op: "jmp".into(), labels: vec![after.clone()], ..Instruction::default() };
        }
        body.push(instruction.into());
    }
    body.push(Code::label(after));
    case.program.functions[caller].instrs.splice(index..=index, body);
    case.program.functions.remove(callee);
}
