//! Instructions that make no sense, and names that are used for two things.

use super::types::any_type;
use super::{any_function, any_instruction, any_variable, code};
use crate::difftest::Random;
use crate::ir::Op;
use crate::syntax::{Code, Function, Instruction, Literal, Name, Program};

#[rustfmt::skip]
const OPCODES: &[&str] = &[
    "const", "id", "print", "add", "div", "lt", "not", "and", "fadd", "feq", "ceq", "int2char", "select", "alloc", "free",
    "load", "store", "ptradd", "call", "ret", "jmp", "br", "phi", "set", "get", "undef", "speculate", "guard", "commit",
    "home-made",
];

/// An instruction whose operands and type are drawn blindly. Mostly there is the right number of each, since a pass
/// would refuse the program otherwise.
fn instruction(function: &Function, callees: &[Name], random: &mut Random) -> Instruction {
    let opcode = random.pick(OPCODES);
    let info = Op::named(opcode).filter(|_| random.chance(92)).map(Op::info);
    let operands = info.and_then(|info| info.operands).map_or_else(|| random.below(3), <[_]>::len);
    let labels = if opcode == "phi" { operands } else { info.map_or_else(|| random.below(2), |info| info.labels) };
    let has_result = info.filter(|_| opcode != "call").map_or_else(|| random.chance(50), |info| info.result.is_some());
    let mut targets: Vec<Name> = vec!["nowhere".into()];
    targets.extend(function.instrs.iter().filter_map(|code| match code {
        Code::Label(label) => Some(label.name.clone()),
        Code::Instruction(_) => None,
    }));
    let literals = [Literal::Int(0), Literal::Int(3), Literal::Float(2.5), Literal::Bool(true), Literal::Char('a')];
    let is_constant = opcode == "const";
    Instruction {
        dest: (has_result || is_constant).then(|| any_variable(function, random)),
        ty: (has_result && random.chance(75)).then(|| any_type(random)),
        labels: (0..labels).filter(|_| !is_constant).map(|_| random.pick(&targets)).collect(),
        funcs: (opcode == "call").then(|| random.pick(callees)).into_iter().collect(),
        value: is_constant.then(|| random.pick(&literals)),
        ..Instruction::effect(opcode, (0..operands).filter(|_| !is_constant).map(|_| any_variable(function, random)))
    }
}

fn instructions(function: &Function, callees: &[Name], random: &mut Random) -> Vec<Code> {
    (0..random.pick(&[1, 1, 2, 4])).map(|_| instruction(function, callees, random).into()).collect()
}

fn callees(program: &Program) -> Vec<Name> {
    program.functions.iter().map(|function| function.name.clone()).chain(["missing".into()]).collect()
}

/// Nonsense that is unreachable, or behind a test that is always false, plainly or not.
pub(super) fn dead_code(program: &mut Program, random: &mut Random) {
    let callees = callees(program);
    let function = any_function(program, random);
    let (place, n) = (random.below(function.instrs.len() + 1), function.instrs.len());
    let branch = format!("br never{n} .dead{n} .alive{n}; .dead{n}:");
    let mut lines = code(&match random.below(4) {
        0 => format!("jmp .alive{n};"),
        1 => format!("never{n}: bool = const false; {branch}"),
        // A constant folder gives up on a variable that changes around a loop.
        _ => format!(
            "never{n}: bool = const false;
             .flip{n}: never{n}: bool = not never{n}; br never{n} .flip{n} .flipped{n};
             .flipped{n}: {branch}"
        ),
    });
    lines.extend(instructions(function, &callees, random));
    lines.push(Code::label(format!("alive{n}")));
    function.instrs.splice(place..place, lines);
}

/// A garbled copy of a function, sometimes under a name that another uncalled one has.
pub(super) fn uncalled_function(program: &mut Program, random: &mut Random) {
    let callees = callees(program);
    let mut copy = Function { name: "uncalled".into(), ..any_function(program, random).clone() };
    let place = random.below(copy.instrs.len() + 1);
    let lines = instructions(&copy, &callees, random);
    copy.instrs.splice(place..place, lines);
    program.functions.push(copy);
}

/// Changes one part of one instruction. The edit survives where the instruction never runs, or its result is unused.
pub(super) fn garble_instruction(program: &mut Program, random: &mut Random) {
    let callees = callees(program);
    let function = any_function(program, random);
    let (other, variable) = (instruction(function, &callees, random), any_variable(function, random));
    let Some(victim) = any_instruction(function, random, |it| it.op != "const") else { return };
    match random.below(6) {
        0 => *victim = other,
        1 => victim.dest = Some(variable),
        2 => victim.labels.extend(other.labels),
        3 => (victim.dest, victim.ty) = (None, None),
        _ if victim.args.is_empty() => {}
        _ => {
            let operand = random.below(victim.args.len());
            victim.args[operand] = variable;
        }
    }
}

/// Gives two variables one name, and so perhaps one variable two types.
pub(super) fn merge_variables(program: &mut Program, random: &mut Random) {
    let function = any_function(program, random);
    let (old, new) = (any_variable(function, random), any_variable(function, random));
    let rename = |name: &mut Name| {
        if *name == old {
            *name = new.clone();
        }
    };
    function.args.iter_mut().map(|parameter| &mut parameter.name).for_each(rename);
    function.instructions_mut().flat_map(|it| it.dest.iter_mut().chain(&mut it.args)).for_each(rename);
}

/// Sets one shadow variable to values of any types. It may have the name of an ordinary variable, or of none.
pub(super) fn stray_set(program: &mut Program, random: &mut Random) {
    let function = any_function(program, random);
    let shadow = if random.chance(50) { "stray".into() } else { any_variable(function, random) };
    for _ in 0..random.between(1, 3) {
        let Some(place) = super::any_place(function, random, |it| it.dest.is_some()) else { return };
        if let Code::Instruction(Instruction { dest: Some(value), .. }) = function.instrs[place].clone() {
            function.instrs.insert(place + 1, Instruction::effect("set", [shadow.clone(), value]).into());
        }
    }
}
