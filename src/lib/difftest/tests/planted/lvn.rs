//! Local value numbering, with copy propagation.

use std::collections::BTreeMap;

use super::graph::{Graph, is_any, is_pure};
use crate::syntax::{Instruction, Literal, Name};

pub const BUGS: &[&str] = &[
    "overwritten-operand",
    "overwritten-second-operand",
    "overwritten-result",
    "overwritten-by-itself",
    "overwritten-by-call",
    "overwritten-by-load",
    "stale-copy",
    "table-outlives-block",
    "commutative-sub",
    "commutative-div",
    "commutative-le",
    "commutative-fdiv",
    "load-across-store",
    "load-across-call",
    "load-across-aliased-store",
    "reused-call",
    "reused-alloc",
    "one-equals-true",
    "zero-equals-minus-zero",
];

/// An opcode with its function or literal, and its operands.
type Expression = (String, Vec<Name>);

fn expression(instruction: &Instruction, bug: &str) -> Expression {
    let mut operands = instruction.args.clone();
    if is_any(instruction, "add mul eq and or") || bug.strip_prefix("commutative-") == Some(&instruction.op) {
        operands.sort();
    }
    let head = match (&instruction.value, bug) {
        (Some(Literal::Bool(truth)), "one-equals-true") => format!("{}", u8::from(*truth)),
        (Some(Literal::Int(number)), "one-equals-true") if instruction.ty == Some(crate::syntax::Type::Int) => {
            format!("{number}")
        }
        (Some(Literal::Float(number)), "zero-equals-minus-zero") => format!("{:?}", number + 0.0),
        _ => format!("{} {:?} {:?} {:?}", instruction.op, instruction.ty, instruction.funcs, instruction.value),
    };
    (head, operands)
}

pub fn run(graph: &mut Graph, bug: &str) {
    let mut holders: BTreeMap<Expression, Name> = BTreeMap::new();
    let mut sources: BTreeMap<Name, Name> = BTreeMap::new();
    for block in &mut graph.blocks {
        sources.clear();
        holders.retain(|_, _| bug == "table-outlives-block");
        for instruction in &mut block.body {
            instruction.args.iter_mut().for_each(|arg| *arg = sources.get(arg).unwrap_or(arg).clone());
            if is_any(instruction, "store free call") && bug.strip_prefix("load-across-") != Some(&instruction.op) {
                let trusts_names = bug == "load-across-aliased-store" && instruction.op == "store";
                holders.retain(|(head, args), _| {
                    !head.starts_with("load") || (trusts_names && args[0] != instruction.args[0])
                });
            }
            let Some(dest) = instruction.dest.clone() else { continue };
            let key = expression(instruction, bug);
            let is_reusable = is_pure(instruction)
                || is_any(instruction, "div load")
                || bug.strip_prefix("reused-") == Some(&instruction.op);
            let is_unnoticed = bug.strip_prefix("overwritten-by-") == Some(&instruction.op);
            if let Some(holder) = holders.get(&key) {
                *instruction =
                    Instruction::assign(dest.clone(), instruction.ty.clone().unwrap(), "id", [holder.clone()]);
            }
            holders.retain(|(_, args), holder| {
                let reads_it = match bug {
                    "overwritten-operand" => false,
                    "overwritten-second-operand" => args.first() == Some(&dest),
                    _ => args.contains(&dest),
                };
                is_unnoticed || !reads_it && (*holder != dest || bug == "overwritten-result")
            });
            sources.retain(|copy, source| *copy != dest && (*source != dest || bug == "stale-copy"));
            if instruction.op == "id" {
                sources.insert(dest, instruction.args[0].clone());
            } else if is_reusable && (!key.1.contains(&dest) || bug == "overwritten-by-itself") {
                holders.insert(key, dest);
            }
        }
    }
}
