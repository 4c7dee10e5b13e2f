//! Global constant propagation and folding, with a few algebraic rules.

use std::collections::BTreeMap;

use super::graph::{Graph, is_any};
use crate::ir::Constant::{self, Bool, Float, Int};
use crate::ir::{Op, evaluate};
use crate::syntax::{Instruction, Name};

pub const BUGS: &[&str] = &[
    "floor-division",
    "division-in-floats",
    "division-by-zero",
    "add-does-not-wrap",
    "sub-does-not-wrap",
    "mul-does-not-wrap",
    "le-as-lt",
    "gt-as-ge",
    "fge-as-not-flt",
    "or-as-xor",
    "infinite-literal",
    "zero-minus-x",
    "float-times-zero",
    "float-equals-itself",
    "meet-takes-the-first",
    "meet-forgets-parameters",
    "meet-ignores-back-edges",
    "constant-survives-call",
    "constant-survives-load",
];

/// `None` is a variable that varies. One that is absent has no value yet.
type Facts = BTreeMap<Name, Option<Constant>>;

fn fold(instruction: &Instruction, facts: &Facts, bug: &str) -> Option<Constant> {
    let operands: Vec<_> = instruction.args.iter().map(|arg| facts.get(arg).copied().flatten()).collect();
    let op = Op::named(&instruction.op)?;
    let value = match (bug, op, &operands[..]) {
        (_, Op::Const, _) => Constant::of_literal(instruction.value.as_ref()?, instruction.ty.as_ref())?,
        (_, Op::Id, _) => operands[0]?,
        ("floor-division", Op::Div, &[Some(Int(a)), Some(Int(b))]) if b != 0 => {
            Int(a.wrapping_div(b).wrapping_sub(i64::from(a.wrapping_rem(b) != 0 && (a < 0) != (b < 0))))
        }
        ("division-in-floats", Op::Div, &[Some(Int(a)), Some(Int(b))]) => Int((a as f64 / b as f64) as i64),
        ("add-does-not-wrap", Op::Add, &[Some(Int(a)), Some(Int(b))]) => Int(a.saturating_add(b)),
        ("sub-does-not-wrap", Op::Sub, &[Some(Int(a)), Some(Int(b))]) => Int(a.saturating_sub(b)),
        ("mul-does-not-wrap", Op::Mul, &[Some(Int(a)), Some(Int(b))]) => Int(a.saturating_mul(b)),
        ("le-as-lt", Op::Le, &[Some(Int(a)), Some(Int(b))]) => Bool(a < b),
        ("gt-as-ge", Op::Gt, &[Some(Int(a)), Some(Int(b))]) => Bool(a >= b),
        ("fge-as-not-flt", Op::FGe, &[Some(Float(a)), Some(Float(b))]) => Bool(a >= b || a.is_nan() || b.is_nan()),
        ("or-as-xor", Op::Or, &[Some(Bool(a)), Some(Bool(b))]) => Bool(a != b),
        ("float-times-zero", Op::FMul, &[None, Some(Float(0.0))]) => Float(0.0),
        ("float-equals-itself", Op::FEq, _) if instruction.args[0] == instruction.args[1] => Bool(true),
        _ if is_any(instruction, "call load alloc ptradd") => return None,
        _ => evaluate(op, &operands.into_iter().collect::<Option<Vec<_>>>()?).ok()?,
    };
    Some(value)
}

fn step(instruction: &Instruction, facts: &mut Facts, bug: &str) {
    let Some(dest) = &instruction.dest else { return };
    if bug.strip_prefix("constant-survives-") != Some(&instruction.op) || !facts.contains_key(dest) {
        facts.insert(dest.clone(), fold(instruction, facts, bug));
    }
}

/// Adds what arrives by one more edge, and says whether that changed anything.
fn meet(facts: &mut Facts, arriving: &Facts, bug: &str) -> bool {
    let mut has_changed = false;
    for (name, value) in arriving {
        let met = match facts.get(name) {
            None => *value,
            Some(known) if known == value || (bug == "meet-takes-the-first" && value.is_some()) => *known,
            Some(_) => None,
        };
        has_changed |= facts.insert(name.clone(), met) != Some(met);
    }
    has_changed
}

pub fn run(graph: &mut Graph, bug: &str) {
    let (successors, dominance) = (graph.successors(), graph.dominance());
    let mut at_start: Vec<Option<Facts>> = vec![None; graph.blocks.len()];
    let parameters = graph.parameters.iter().filter(|_| bug != "meet-forgets-parameters");
    at_start[0] = Some(parameters.map(|parameter| (parameter.name.clone(), None)).collect());
    let mut pending = std::collections::BTreeSet::from([0]);
    while let Some(block) = pending.pop_first() {
        let mut facts = at_start[block].clone().unwrap();
        graph.blocks[block].body.iter().for_each(|instruction| step(instruction, &mut facts, bug));
        for &next in successors[block].iter().filter(|&&it| bug != "meet-ignores-back-edges" || !dominance[it][block]) {
            if at_start[next].is_none() | meet(at_start[next].get_or_insert_default(), &facts, bug) {
                pending.insert(next);
            }
        }
    }
    for (block, facts) in graph.blocks.iter_mut().zip(at_start) {
        let mut facts = facts.unwrap();
        for instruction in &mut block.body {
            let better = rewritten(instruction, &facts, bug);
            step(instruction, &mut facts, bug);
            *instruction = better.unwrap_or_else(|| instruction.clone());
        }
    }
    let crash = graph.blocks.iter().flat_map(|block| &block.body).find(|it| it.op == "crash").cloned();
    graph.blocks[0].body.splice(0..0, crash);
}

fn rewritten(instruction: &Instruction, facts: &Facts, bug: &str) -> Option<Instruction> {
    let (dest, ty) = (instruction.dest.clone()?, instruction.ty.clone()?);
    let is_zero = |operand: usize| facts.get(&instruction.args[operand]) == Some(&Some(Int(0)));
    // The pass would raise an exception, or write what is not JSON. Here it spoils the function instead.
    let crash = Instruction::effect("crash", [""; 0]);
    match fold(instruction, facts, bug) {
        Some(value) if value.is_writable() => Some(Instruction::constant(dest, ty, value.to_literal())),
        Some(_) if bug == "infinite-literal" => Some(crash),
        None if bug == "division-by-zero" && instruction.op == "div" && is_zero(1) => Some(crash),
        None if bug == "zero-minus-x" && instruction.op == "sub" && is_zero(0) => {
            Some(Instruction::assign(dest, ty, "id", [instruction.args[1].clone()]))
        }
        _ => None,
    }
}
