//! The changes that the reducer tries. An edit need not leave a valid program: what it breaks is repaired, and what
//! cannot be is rejected.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{control, inline};
use crate::difftest::Case;
use crate::difftest::observe::Observations;
use crate::ir::Constant;
use crate::syntax::{Code, Function, Instruction, Literal, Name, Parameter, Type};

pub(super) type Edit = Box<dyn Fn(&mut Case)>;

/// Proposes edits to a case.
pub(super) type Strategy = fn(&Case, &Observations) -> Vec<Edit>;

/// The boldest come first, so that the many small ones have little left to work on.
pub(super) const STRATEGIES: &[Strategy] = &[
    control::settle_all_branches,
    control::start_at_callee,
    drop_prints,
    drop_functions,
    cut_ranges,
    control::settle_branches,
    control::follow_jumps,
    delete_instructions,
    drop_operands,
    print_earlier,
    bypass_instructions,
    simplify_signatures,
    inline::inline_calls,
    substitute_operands,
    control::run_loops_twice,
    simplify_literals,
    make_literals,
    make_arguments,
    control::start_a_trip_later,
];

/// How many instructions can be taken in at a glance. Only a longer program is worth the last resorts.
pub(super) const GLANCE: usize = 10;

/// A function's index, and an index in its `instrs`.
pub(super) type Site = (usize, usize);

/// Every instruction, last first: a reader is deleted more easily than what it reads.
pub(super) fn sites(case: &Case) -> impl Iterator<Item = (Site, &Instruction)> {
    case.program.functions.iter().enumerate().rev().flat_map(|(function, body)| {
        body.instrs.iter().enumerate().rev().filter_map(move |(index, code)| match code {
            Code::Instruction(instruction) => Some(((function, index), instruction)),
            Code::Label(_) => None,
        })
    })
}

pub(super) fn edit(change: impl Fn(&mut Case) + 'static) -> Edit {
    Box::new(change)
}

pub(super) fn replace((function, index): Site, instruction: Instruction) -> Edit {
    edit(move |case| case.program.functions[function].instrs[index] = instruction.clone().into())
}

/// Deletes sites that are in the order of [`sites`], so that none moves another.
fn delete(doomed: Vec<Site>) -> Edit {
    edit(move |case| {
        doomed.iter().for_each(|&(function, index)| drop(case.program.functions[function].instrs.remove(index)))
    })
}

/// The whole of `0..length`, then its halves, their halves and so on.
fn halvings(length: usize) -> impl Iterator<Item = Range<usize>> {
    let widths = std::iter::successors(Some(length.max(1)), |width| (*width > 1).then(|| width.div_ceil(2)));
    widths.flat_map(move |width| (0..length).step_by(width).rev().map(move |start| start..length.min(start + width)))
}

/// One wrong value is enough, and whatever fed only the others is then dead.
fn drop_prints(case: &Case, _: &Observations) -> Vec<Edit> {
    let prints: Vec<Site> = sites(case).filter(|(_, it)| it.op == "print").map(|(site, _)| site).collect();
    halvings(prints.len()).map(|range| delete(prints[range].to_vec())).collect()
}

fn drop_functions(case: &Case, _: &Observations) -> Vec<Edit> {
    let drop_range = |range: Range<usize>| {
        edit(move |case| {
            let functions = std::mem::take(&mut case.program.functions).into_iter().enumerate();
            let kept = functions.filter(|(index, function)| !range.contains(index) || function.name == "main");
            case.program.functions = kept.map(|(_, function)| function).collect();
        })
    };
    halvings(case.program.functions.len()).map(drop_range).collect()
}

fn cut_ranges(case: &Case, observed: &Observations) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (function, seen) in observed.instructions.iter().enumerate() {
        for range in halvings(case.program.functions[function].instrs.len()) {
            let values: Vec<Option<Constant>> = seen[range.clone()].iter().map(|it| it.last_value).collect();
            let width = range.len();
            edits.push((width, edit(move |case| cut(&mut case.program.functions[function], range.clone(), &values))));
        }
    }
    edits.sort_by_key(|(width, _)| std::cmp::Reverse(*width));
    edits.into_iter().map(|(_, edit)| edit).collect()
}

/// Deletes the instructions in `range`. One whose result is still read becomes a constant of its last value, or stays
/// if no constant can hold that.
fn cut(function: &mut Function, range: Range<usize>, values: &[Option<Constant>]) {
    let after = function.instrs.split_off(range.end);
    let inside = function.instrs.split_off(range.start);
    let reads = |code: &Code| match code {
        Code::Instruction(instruction) => instruction.args.clone(),
        Code::Label(_) => Vec::new(),
    };
    let mut needed: FxHashSet<Name> = function.instrs.iter().chain(&after).flat_map(reads).collect();
    let mut kept = Vec::new();
    for (mut code, value) in inside.into_iter().zip(values).rev() {
        if let Code::Instruction(instruction) = &mut code {
            let is_needed = instruction.dest.as_ref().is_some_and(|dest| needed.contains(dest));
            let value = if value.is_none() { instruction.ty.as_ref().and_then(Constant::zero) } else { *value };
            match (instruction.dest.clone(), value.filter(|value| value.is_writable())) {
                (Some(dest), Some(value)) if is_needed => {
                    *instruction = Instruction::constant(dest, value.ty(), value.to_literal());
                }
                // Without these, nearly every candidate would be invalid.
                _ if is_needed || ["alloc", "free", "ret"].contains(&instruction.op.as_str()) => {}
                _ => continue,
            }
        }
        needed.extend(reads(&code));
        kept.push(code);
    }
    function.instrs.extend(kept.into_iter().rev().chain(after));
}

/// Deletes one line. Repair then deletes whatever cannot do without it.
fn delete_instructions(case: &Case, _: &Observations) -> Vec<Edit> {
    let lengths = case.program.functions.iter().map(|function| function.instrs.len()).enumerate();
    lengths.flat_map(|(function, length)| (0..length).rev().map(move |index| delete(vec![(function, index)]))).collect()
}

fn drop_operands(case: &Case, _: &Observations) -> Vec<Edit> {
    let lists = sites(case).filter(|(_, it)| it.op == "print" || (it.op == "phi" && it.labels.len() == it.args.len()));
    let without = |(function, index): Site, range: Range<usize>| {
        edit(move |case| {
            if let Code::Instruction(instruction) = &mut case.program.functions[function].instrs[index] {
                instruction.args.drain(range.clone());
                instruction.labels.drain(if instruction.op == "phi" { range.clone() } else { 0..0 });
            }
        })
    };
    lists.flat_map(|(site, list)| halvings(list.args.len()).skip(1).map(move |range| without(site, range))).collect()
}

fn type_of<'a>(function: &'a Function, name: &Name) -> Option<&'a Type> {
    let parameter = function.args.iter().find(|parameter| parameter.name == *name).map(|parameter| &parameter.ty);
    parameter.or_else(|| function.instructions().find(|it| it.dest.as_ref() == Some(name))?.ty.as_ref())
}

/// Prints an operand in place of the instruction that reads it, and prints nothing else. This shortens the way from a
/// wrong value to the output.
fn print_earlier(case: &Case, _: &Observations) -> Vec<Edit> {
    let print_only = |(function, index): Site, operand: Name| {
        edit(move |case| {
            let body = &mut case.program.functions[function];
            if type_of(body, &operand).is_some_and(|ty| ty.pointee().is_none()) {
                let print = Instruction::effect("print", [operand.clone()]);
                body.instrs.insert(index, print.clone().into());
                for function in &mut case.program.functions {
                    function
                        .instrs
                        .retain(|code| !matches!(code, Code::Instruction(it) if it.op == "print" && *it != print));
                }
            }
        })
    };
    let readers = sites(case).filter(|(_, it)| it.op != "print" && it.op != "phi");
    readers
        .flat_map(|(site, reader)| reader.args.iter().map(move |operand| print_only(site, operand.clone())))
        .collect()
}

/// Deletes an instruction, and has the readers of its result read one of its operands.
fn bypass_instructions(case: &Case, _: &Observations) -> Vec<Edit> {
    let bypass = |(function, index): Site, dest: Name, operand: Name| {
        edit(move |case| {
            let function = &mut case.program.functions[function];
            function.instrs.remove(index);
            let reads = function.instructions_mut().flat_map(|instruction| &mut instruction.args);
            reads.filter(|name| **name == dest).for_each(|name| *name = operand.clone());
        })
    };
    let results = sites(case).filter_map(|(site, it)| Some((site, it.dest.as_ref()?, &it.args)));
    results.flat_map(|(site, dest, args)| args.iter().map(move |arg| bypass(site, dest.clone(), arg.clone()))).collect()
}

/// Drops a parameter or a result, in the function and in every call.
fn simplify_signatures(case: &Case, _: &Observations) -> Vec<Edit> {
    fn calls(case: &mut Case, callee: usize) -> impl Iterator<Item = &mut Instruction> {
        let name = case.program.functions[callee].name.clone();
        let instructions = case.program.functions.iter_mut().flat_map(Function::instructions_mut);
        instructions.filter(move |instruction| instruction.funcs.contains(&name))
    }
    let drop_parameters = |callee: usize, range: Range<usize>| {
        edit(move |case| {
            let function = &mut case.program.functions[callee];
            function.args.drain(range.clone());
            if function.name == "main" && range.end <= case.args.len() {
                case.args.drain(range.clone());
            }
            calls(case, callee)
                .filter(|it| range.end <= it.args.len())
                .for_each(|it| drop(it.args.drain(range.clone())));
        })
    };
    let drop_result = |callee: usize| {
        edit(move |case| {
            let function = &mut case.program.functions[callee];
            function.return_type = None;
            function.instructions_mut().filter(|it| it.op == "ret").for_each(|ret| ret.args.clear());
            calls(case, callee).for_each(|call| (call.dest, call.ty) = (None, None));
        })
    };
    let functions = case.program.functions.iter().enumerate();
    functions
        .flat_map(|(callee, function)| {
            halvings(function.args.len()).map(move |range| drop_parameters(callee, range)).chain([drop_result(callee)])
        })
        .collect()
}

/// Reads another variable of the same type in place of one, which may leave that one dead. There are many such
/// edits, so they wait until the function is small.
fn substitute_operands(case: &Case, _: &Observations) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (site, reader) in sites(case) {
        let function = &case.program.functions[site.0];
        if function.instrs.len() + function.args.len() + reader.args.len() > 40 {
            continue;
        }
        let parameters = function.args.iter().map(|parameter| &parameter.name);
        let variables: Vec<&Name> =
            parameters.chain(function.instructions().filter_map(|it| it.dest.as_ref())).collect();
        for (position, operand) in reader.args.iter().enumerate() {
            let is_alike =
                |other: &&&Name| **other != operand && type_of(function, other) == type_of(function, operand);
            for other in variables.iter().filter(is_alike) {
                let mut changed = reader.clone();
                changed.args[position] = (*other).clone();
                edits.push(replace(site, changed));
            }
        }
    }
    edits
}

fn simpler(literal: &Literal) -> Vec<Literal> {
    match *literal {
        Literal::Int(number) => [0, 1, 2, -1, number / 16].map(Literal::Int).into(),
        Literal::Float(_) => [0.0, 1.0].map(Literal::Float).into(),
        Literal::Char(_) => vec![Literal::Char('a')],
        _ => Vec::new(),
    }
}

/// Replaces a computation by a plain literal. Unlike `cut`, this changes the value, and so may shorten a loop.
fn make_literals(case: &Case, _: &Observations) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (site, instruction) in sites(case).filter(|(_, it)| it.op != "const" && it.op != "phi") {
        let (Some(dest), Some(ty)) = (&instruction.dest, &instruction.ty) else { continue };
        let literals = match ty {
            Type::Int => [0, 1].map(Literal::Int),
            Type::Bool => [false, true].map(Literal::Bool),
            _ => continue,
        };
        edits.extend(literals.map(|value| replace(site, Instruction::constant(dest.clone(), ty.clone(), value))));
    }
    edits
}

/// Turns a constant of `@main` into an argument. A constant is the easier to read, so this is a last resort for a
/// program that is still too long to take in at a glance.
fn make_arguments(case: &Case, _: &Observations) -> Vec<Edit> {
    let is_long = case.program.instruction_count() > GLANCE;
    let in_main = sites(case).filter(|(site, _)| is_long && case.program.functions[site.0].name == "main");
    let to_argument = |((function, index), constant): (Site, &Instruction)| {
        let value = constant.value.as_ref().filter(|value| matches!(value, Literal::Int(_) | Literal::Bool(_)))?;
        let (parameter, argument) = (Parameter::new(constant.dest.clone()?, constant.ty.clone()?), value.to_string());
        Some(edit(move |case| {
            case.program.functions[function].instrs.remove(index);
            case.program.functions[function].args.push(parameter.clone());
            case.args.push(argument.clone());
        }))
    };
    in_main.filter_map(to_argument).collect()
}

fn simplify_literals(case: &Case, _: &Observations) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (site, constant) in sites(case) {
        let values = constant.value.iter().flat_map(simpler);
        edits.extend(values.map(|value| replace(site, Instruction { value: Some(value), ..constant.clone() })));
    }
    for (index, arg) in case.args.iter().enumerate() {
        let number = arg.parse().map(Literal::Int).or_else(|_| arg.parse().map(Literal::Float));
        edits.extend(
            number.iter().flat_map(simpler).map(|value| edit(move |case| case.args[index] = value.to_string())),
        );
    }
    edits
}
