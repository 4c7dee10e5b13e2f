//! The edits that simplify where control goes.

use super::edits::{Edit, GLANCE, Site, edit, replace, sites};
use crate::difftest::Case;
use crate::difftest::observe::Observations;
use crate::ir::Constant;
use crate::syntax::{Code, Instruction, Literal, Name, Type};

fn jump_of(branch: &Instruction, label: usize) -> Instruction {
    Instruction { op: "jmp".into(), labels: vec![branch.labels[label].clone()], ..Instruction::default() }
}

fn is_branch(instruction: &Instruction) -> bool {
    instruction.op == "br" && instruction.labels.len() == 2
}

/// Turns all the branches that only ever went one way into jumps.
pub(super) fn settle_all_branches(case: &Case, observed: &Observations) -> Vec<Edit> {
    let settled = sites(case).filter(|(_, instruction)| is_branch(instruction)).filter_map(|(site, branch)| {
        let [was_false, was_true] = observed.instructions[site.0][site.1].truths;
        (was_false != was_true).then(|| replace(site, jump_of(branch, usize::from(was_false))))
    });
    let settled: Vec<Edit> = settled.collect();
    vec![edit(move |case| settled.iter().for_each(|settle| settle(case)))]
}

pub(super) fn settle_branches(case: &Case, _: &Observations) -> Vec<Edit> {
    let branches = sites(case).filter(|(_, instruction)| is_branch(instruction));
    branches.flat_map(|(site, branch)| [1, 0].map(|label| replace(site, jump_of(branch, label)))).collect()
}

/// Settles a branch and moves an argument by one. A loop that goes wrong only on its second trip is then not needed.
pub(super) fn start_a_trip_later(case: &Case, observed: &Observations) -> Vec<Edit> {
    let is_nearly_short = (GLANCE + 1..2 * GLANCE).contains(&case.program.instruction_count());
    let numbers = case.args.iter().enumerate().filter_map(|(index, arg)| Some((index, arg.parse::<i64>().ok()?)));
    let mut edits = Vec::new();
    for (index, number) in numbers.filter(|_| is_nearly_short) {
        for moved in [number.wrapping_add(1), number.wrapping_sub(1)] {
            edits.extend(settle_branches(case, observed).into_iter().map(|settle| {
                edit(move |case| {
                    settle(case);
                    case.args[index] = moved.to_string();
                })
            }));
        }
    }
    edits
}

/// Moves a block to where a jump leads to it, which leaves that jump idle.
pub(super) fn follow_jumps(case: &Case, _: &Observations) -> Vec<Edit> {
    let is_exit = |code: &Code| matches!(code, Code::Instruction(it) if ["jmp", "br", "ret"].contains(&it.op.as_str()));
    let follow = |(function, index): Site, target: Name| {
        edit(move |case| {
            let instrs = &mut case.program.functions[function].instrs;
            let is_target = |code: &Code| matches!(code, Code::Label(label) if label.name == target);
            let Some(start) = instrs.iter().position(is_target) else { return };
            let end = instrs[start..].iter().position(is_exit).map_or(instrs.len(), |last| start + last + 1);
            if end <= index {
                instrs[start..=index].rotate_left(end - start);
            } else if index < start {
                instrs[index + 1..end].rotate_right(end - start);
            }
        })
    };
    let jumps = sites(case).filter(|(_, it)| it.op == "jmp" && it.labels.len() == 1);
    jumps.map(|(site, jump)| follow(site, jump.labels[0].clone())).collect()
}

/// Makes a function `@main`, with the arguments that it was given. They stay unknown to a pass, and cost no line.
pub(super) fn start_at_callee(case: &Case, observed: &Observations) -> Vec<Edit> {
    let start_at = |callee: usize, args: Vec<String>| {
        edit(move |case| {
            let old_name = std::mem::replace(&mut case.program.functions[callee].name, "".into());
            case.program.functions.retain(|function| function.name != "main");
            for function in &mut case.program.functions {
                let is_start = function.name.is_empty();
                let calls = function.instructions_mut().flat_map(|instruction| &mut instruction.funcs);
                calls.filter(|name| **name == old_name).for_each(|name| *name = "main".into());
                if is_start {
                    function.name = "main".into();
                }
            }
            case.args = args.clone();
        })
    };
    let mut edits = Vec::new();
    for (callee, function) in case.program.functions.iter().enumerate().filter(|(_, it)| it.name != "main") {
        for ((caller, index), call) in sites(case).filter(|(_, it)| it.funcs.contains(&function.name)).take(4) {
            let above = case.program.functions[caller].instrs[..index].iter().zip(&observed.instructions[caller]);
            let argument = |name: &Name| {
                let assigns = |code: &Code| matches!(code, Code::Instruction(it) if it.dest.as_ref() == Some(name));
                match above.clone().rfind(|(code, _)| assigns(code))?.1.last_value.filter(|it| it.is_writable())? {
                    Constant::Char(character) => Some(character.to_string()).filter(|_| character.is_alphanumeric()),
                    value => Some(value.to_literal().to_string()),
                }
            };
            edits.extend(call.args.iter().map(argument).collect::<Option<_>>().map(|args| start_at(callee, args)));
        }
    }
    edits
}

/// Has a branch go each way in turn. For a loop, that is shorter than any counter.
pub(super) fn run_loops_twice(case: &Case, observed: &Observations) -> Vec<Edit> {
    let alternate = |(function, index): Site, first: bool| {
        edit(move |case| {
            let (instrs, flag) = (&mut case.program.functions[function].instrs, Name::from(format!("turn{index}")));
            if let Code::Instruction(branch) = &mut instrs[index] {
                branch.args = vec![flag.clone()];
            }
            instrs.insert(index, Instruction::assign(flag.clone(), Type::Bool, "not", [flag.clone()]).into());
            instrs.insert(0, Instruction::constant(flag, Type::Bool, Literal::Bool(!first)).into());
        })
    };
    let two_way = sites(case).filter(|(at, it)| is_branch(it) && observed.instructions[at.0][at.1].truths == [true; 2]);
    two_way.flat_map(|(site, _)| [true, false].map(|first| alternate(site, first))).collect()
}
