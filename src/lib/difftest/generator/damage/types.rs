//! Annotations that are missing, vague or wrong.

use super::{any_function, any_instruction, any_variable};
use crate::difftest::Random;
use crate::syntax::{Instruction, Program, Type};

pub(super) fn any_type(random: &mut Random) -> Type {
    let typo = Type::Custom(Box::new("itn".into()));
    let base = random.pick(&[Type::Int, Type::Int, Type::Bool, Type::Float, Type::Char, Type::Any, Type::Any, typo]);
    (0..random.pick(&[0, 0, 0, 1, 1, 2])).fold(base, |ty, _| ty.pointer_to())
}

/// Another type for a value of type `ty`. A run asks only that a pointer be a pointer, so most stay that.
fn mistaken_for(ty: &Type, random: &mut Random) -> Type {
    match random.below(10) {
        0..=2 => Type::Any,
        3..=5 if ty.pointee().is_some() => Type::Any.pointer_to(),
        6..=8 if ty.pointee().is_some() => any_type(random).pointer_to(),
        _ => any_type(random),
    }
}

/// Of every instruction, of some, or of one opcode.
pub(super) fn drop_annotations(program: &mut Program, random: &mut Random) {
    let percent = random.pick(&[10, 50, 100, 100]);
    let opcode = random.pick(&[None, None, Some("alloc"), Some("call"), Some("load"), Some("get"), Some("phi")]);
    for instruction in program.functions.iter_mut().flat_map(|function| function.instructions_mut()) {
        let is_literal_float = instruction.op == "const" && instruction.ty == Some(Type::Float);
        if opcode.is_none_or(|opcode| instruction.op == opcode) && !is_literal_float && random.chance(percent) {
            instruction.ty = None;
        }
    }
}

pub(super) fn retype_instruction(program: &mut Program, random: &mut Random) {
    let function = any_function(program, random);
    if let Some(Instruction { ty: Some(ty), .. }) = any_instruction(function, random, |it| it.ty.is_some()) {
        *ty = mistaken_for(ty, random);
    }
}

/// The same mistake on every assignment, so that the variable still has one type.
pub(super) fn retype_variable(program: &mut Program, random: &mut Random) {
    let function = any_function(program, random);
    let variable = Some(any_variable(function, random));
    let mut mistake = None;
    for ty in function.instructions_mut().filter(|it| it.dest == variable).flat_map(|it| &mut it.ty) {
        *ty = mistake.get_or_insert_with(|| mistaken_for(ty, random)).clone();
    }
}

/// Replaces one type wherever it is written, as a front end that knows little of types would.
pub(super) fn loosen_type(program: &mut Program, random: &mut Random) {
    let function = any_function(program, random);
    let Some(old) = any_instruction(function, random, |it| it.ty.is_some()).and_then(|it| it.ty.clone()) else {
        return;
    };
    let new = if old.pointee().is_some() && random.chance(70) { Type::Any.pointer_to() } else { Type::Any };
    let loosen = |ty: &mut Type| {
        if *ty == old {
            *ty = new.clone();
        }
    };
    for function in &mut program.functions {
        function.instructions_mut().flat_map(|it| &mut it.ty).for_each(loosen);
        if function.name != "main" {
            function.args.iter_mut().map(|it| &mut it.ty).chain(&mut function.return_type).for_each(loosen);
        }
    }
}

pub(super) fn retype_signature(program: &mut Program, random: &mut Random) {
    let function = any_function(program, random);
    for ty in function.args.iter_mut().map(|parameter| &mut parameter.ty).chain(&mut function.return_type) {
        if random.chance(40) {
            *ty = mistaken_for(ty, random);
        }
    }
}

/// Nothing reads what `@main` returns, so its type and its value need have nothing to do with each other.
pub(super) fn give_main_a_result(program: &mut Program, random: &mut Random) {
    let Some(main) = program.functions.iter_mut().find(|function| function.name == "main") else { return };
    main.return_type = random.chance(60).then(|| any_type(random));
    if random.chance(60) {
        let value = any_variable(main, random);
        main.instrs.push(Instruction::effect("ret", [value.clone()]).into());
        main.instructions_mut().filter(|it| it.op == "ret").for_each(|ret| ret.args = vec![value.clone()]);
    }
}
