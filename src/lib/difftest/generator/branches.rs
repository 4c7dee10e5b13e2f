//! Templates that branch forwards: conditionals, code that never runs, early exits and speculation.

use super::arithmetic::show;
use super::builder::Escape;
use super::{Builder, functions};
use crate::syntax::{Instruction, Literal, Name, Type};

pub(super) fn conditional(b: &mut Builder) {
    let condition = b.condition();
    match b.random.below(3) {
        0 => {
            let wanted = b.random.chance(70);
            b.when(&condition, wanted, |b| b.block(3));
        }
        1 => b.either(&condition, |b, _| b.block(3)),
        _ => {
            let ty = b.scalar_type();
            let merged = b.new_name(&ty);
            b.either(&condition, |b, _| {
                b.block(2);
                assign_anything(b, &merged, &ty);
            });
            b.declare(&merged, &ty, true);
        }
    }
}

fn assign_anything(b: &mut Builder, dest: &Name, ty: &Type) {
    if b.random.chance(50) {
        b.assign_literal(dest, ty);
    } else {
        let source = b.operand(ty);
        b.assign(dest, ty, "id", &[&source]);
    }
}

/// A branch whose outcome an earlier branch decides, which invites jump threading.
pub(super) fn flag_then_branch(b: &mut Builder) {
    let (condition, flag) = (b.condition(), b.new_name(&Type::Bool));
    b.either(&condition, |b, _| {
        b.block(1);
        assign_anything(b, &flag, &Type::Bool);
    });
    b.declare(&flag, &Type::Bool, true);
    b.statements(1);
    let tested = b.random.pick(&[&flag, &flag, &condition]);
    b.either(tested, |b, _| b.block(2));
}

/// `if a && b { … } else { … }`, whose edges are critical.
pub(super) fn short_circuit(b: &mut Builder) {
    let [second_test, both, otherwise, after] = [(); 4].map(|()| b.new_label());
    let first = b.condition();
    b.branch(&first, &second_test, &otherwise);
    b.place(&second_test);
    b.scoped(|b| {
        b.statements(1);
        let second = b.condition();
        b.branch(&second, &both, &otherwise);
        b.place(&both);
        b.block(2);
    });
    b.jump(&after);
    b.place(&otherwise);
    b.block(2);
    b.continue_at(&after);
}

/// A variable that is assigned under a condition and read under the same one, so it only looks undefined.
pub(super) fn partly_defined(b: &mut Builder) {
    let condition = b.condition();
    let condition = b.temporary(&Type::Bool, "id", &[&condition]);
    let pointer = b.find(|variable| variable.ty.pointee().is_some()).filter(|_| b.random.chance(40));
    let ty = pointer.as_ref().map_or_else(|| b.scalar_type(), |pointer| pointer.ty.clone());
    let partial = b.new_name(&ty);
    b.when(&condition, true, |b| match &pointer {
        Some(pointer) => b.assign(&partial, &ty, "id", &[&pointer.name]),
        None => assign_anything(b, &partial, &ty),
    });
    b.statements(2);
    b.when(&condition, true, |b| use_partial(b, &partial, &ty));
}

/// Reads a variable that is not in scope, where it is known to have a value.
pub(super) fn use_partial(b: &mut Builder, partial: &Name, ty: &Type) {
    let value = match ty.pointee() {
        Some(cell) if cell.pointee().is_some() => return b.effect("nop", &[]),
        Some(cell) => b.compute(cell, "load", &[partial]),
        None => b.compute(ty, "id", &[partial]),
    };
    show(b, &[&value]);
}

/// Writes code that no run reaches, and which may therefore do anything.
pub(super) fn dead_block(b: &mut Builder) {
    let was_dead = std::mem::replace(&mut b.is_dead, true);
    b.block(3);
    b.is_dead = was_dead;
}

/// Code behind a jump, a constant condition, or a condition that is false for a less obvious reason.
pub(super) fn never_executed(b: &mut Builder) {
    let never = match b.random.below(3) {
        0 => {
            let (unreachable, after) = (b.new_label(), b.new_label());
            b.jump(&after);
            if b.random.chance(70) {
                b.place(&unreachable);
                dead_block(b);
                if b.random.chance(30) {
                    b.jump(&unreachable);
                }
            } else {
                dead_block(b);
            }
            return b.place(&after);
        }
        1 => b.literal(&Type::Bool, Literal::Bool(false)),
        _ => {
            // No square leaves 2 when divided by 4, wrapped or not.
            let value = b.operand(&Type::Int);
            let square = b.temporary(&Type::Int, "mul", &[&value, &value]);
            b.with_constant("eq", &square, 2)
        }
    };
    b.when(&never, true, dead_block);
}

/// Control flow that changes nothing: a `nop`, an empty block, or a branch whose labels are the same.
pub(super) fn idle_jump(b: &mut Builder) {
    let next = b.new_label();
    match b.random.below(3) {
        0 => b.effect("nop", &[]),
        1 => {
            let condition = b.condition();
            b.branch(&condition, &next, &next);
        }
        _ => {}
    }
    b.continue_at(&next);
}

/// `break` or `continue` of any enclosing loop, or `return`.
pub(super) fn early_exit(b: &mut Builder) {
    let escape = b.random.pick_recent(&b.escapes).filter(|_| b.random.chance(85));
    if escape.is_none() && !(functions::may_return(b) && b.random.chance(25)) {
        return;
    }
    let (condition, stay) = (b.condition(), b.new_label());
    match escape {
        Some(escape) if escape.regions == b.regions.len() && b.random.chance(60) => {
            b.branch(&condition, &escape.label, &stay);
        }
        _ => {
            let leave = b.new_label();
            b.branch(&condition, &leave, &stay);
            b.place(&leave);
            b.block(1);
            b.scoped(|b| match escape {
                Some(escape) => {
                    b.free_regions_after(escape.regions);
                    b.jump(&escape.label);
                }
                None => functions::leave(b),
            });
        }
    }
    b.place(&stay);
}

pub(super) fn exit(b: &mut Builder) {
    let (condition, status) = (b.condition(), b.operand(&Type::Int));
    b.when(&condition, true, |b| b.effect("exit", &[&status]));
}

pub(super) fn speculation(b: &mut Builder) {
    let (failed, after) = (b.new_label(), b.new_label());
    // A jump out of the region would skip its `commit`.
    let escapes = std::mem::take(&mut b.escapes);
    let outer = b.recovery.replace(Escape { label: failed.clone(), regions: b.regions.len() });
    // Its first value is read only if a guard fails, and looks dead to a pass that takes a guard for a branch.
    let (restored, [first, second]) = (b.unused_name(), [(); 2].map(|()| b.operand(&Type::Int)));
    b.assign(&restored, &Type::Int, "id", &[&first]);
    b.effect("speculate", &[]);
    b.assign(&restored, &Type::Int, "id", &[&second]);
    b.scoped(|b| {
        b.statements(3);
        guard(b);
        b.block(2);
    });
    b.effect("commit", &[]);
    (b.escapes, b.recovery) = (escapes, outer);
    if b.random.chance(60) {
        b.jump(&after);
    }
    b.place(&failed);
    b.effect("print", &[&restored]);
    b.block(2);
    b.continue_at(&after);
}

pub(super) fn guard(b: &mut Builder) {
    if let Some(recovery) = b.recovery.clone().filter(|recovery| recovery.regions == b.regions.len()) {
        let condition = b.condition();
        b.emit(Instruction { labels: vec![recovery.label], ..Instruction::effect("guard", [condition]) });
    }
}
