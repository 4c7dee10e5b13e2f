//! Changes to a finished function that leave its meaning alone.

use crate::difftest::Random;
use crate::syntax::{Code, Function, Instruction, Literal, Type};

pub(super) fn jump(target: &str) -> Instruction {
    Instruction { op: "jmp".into(), labels: vec![target.into()], ..Instruction::default() }
}

/// Puts the blocks after the first in any order, so that a use may stand above its definition.
pub(super) fn shuffle_blocks(function: &mut Function, random: &mut Random) {
    let mut blocks: Vec<Vec<Code>> = Vec::new();
    let mut open = Vec::new();
    for code in std::mem::take(&mut function.instrs) {
        if let (Code::Label(label), false) = (&code, open.is_empty()) {
            close(&mut open, jump(&label.name));
            blocks.push(std::mem::take(&mut open));
        }
        open.push(code);
    }
    close(&mut open, Instruction { op: "ret".into(), ..Instruction::default() });
    blocks.push(open);
    random.shuffle(&mut blocks[1..]);
    function.instrs = blocks.into_iter().flatten().collect();
}

fn close(block: &mut Vec<Code>, exit: Instruction) {
    if !matches!(block.last(), Some(Code::Instruction(last)) if ["jmp", "br", "ret"].contains(&last.op.as_str())) {
        block.push(exit.into());
    }
}

/// Removes some of the annotations that a run does not depend on.
pub(super) fn drop_annotations(function: &mut Function, random: &mut Random) {
    let percent = random.pick(&[0, 20, 100]);
    for instruction in function.instructions_mut() {
        let makes_a_float = instruction.ty == Some(Type::Float) && matches!(instruction.value, Some(Literal::Int(_)));
        let is_needed = makes_a_float || ["alloc", "call", "undef"].contains(&instruction.op.as_str());
        if !is_needed && random.chance(percent) {
            instruction.ty = None;
        }
    }
}
