//! Whether a program's annotations can be believed.
//!
//! No run checks the annotation of a `load`: `x: int = load p` may well give a float. But if every variable has one
//! type and every instruction fits the types of its variables, then a `ptr<int>` can only ever point to integers.
//! That is what lets a loaded value count as an integer, and a `ptr<int>` as apart from every `ptr<float>`.

use super::{Action, Line, Routine, constant_of};
use crate::ir::Op;
use crate::syntax::{Instruction, Literal, Type};

pub(super) fn is_well_typed(routines: &[Routine]) -> bool {
    routines.iter().all(|routine| {
        declared_types(routine).is_some_and(|types| routine.lines.iter().all(|it| fits(it, routine, &types, routines)))
    })
}

/// The one exact type of each variable. One that nothing assigns has none, and needs none: it never holds a value.
fn declared_types<'a>(routine: &Routine<'a>) -> Option<Vec<Option<&'a Type>>> {
    let mut types = vec![None; routine.variables.len()];
    let params = routine.params.iter().zip(&routine.source.args).map(|(&variable, it)| (variable, Some(&it.ty)));
    let results = routine.lines.iter().filter_map(|line| match line.action {
        Action::Run(_, source) if source.dest.is_some() => Some((line.dest?, source.ty.as_ref())),
        _ => None,
    });
    for (variable, ty) in params.chain(results) {
        let ty = ty.filter(|ty| !matches!(ty.innermost(), Type::Any | Type::Custom(_)))?;
        if *types[variable as usize].get_or_insert(ty) != ty {
            return None;
        }
    }
    for (shadow, &(name, _)) in routine.variables.iter().enumerate().filter(|(_, (_, is_shadow))| *is_shadow) {
        types[shadow] = routine.variables.get_index_of(&(name, false)).and_then(|variable| types[variable]);
    }
    Some(types)
}

fn fits(line: &Line, routine: &Routine, types: &[Option<&Type>], routines: &[Routine]) -> bool {
    let Action::Run(op, source) = line.action else { return line.action != Action::Malformed };
    let mut args = line.args.iter().map(|&variable| types[variable as usize]);
    let result = line.dest.and_then(|variable| types[variable as usize]);
    let is = |found: Option<&Type>, wanted: Option<&Type>| found.is_none() || found == wanted;
    match (op, line.callee) {
        (Op::Unknown, _) => false,
        (Op::Const, _) => constant_of(source).map(|constant| constant.ty()).as_ref() == result,
        (Op::Phi, _) => args.all(|arg| is(arg, result)),
        (Op::Ret, _) => args.all(|arg| is(arg, routine.source.return_type.as_ref())),
        (Op::Call, Some(callee)) => {
            let callee = routines[callee].source;
            args.zip(&callee.args).all(|(arg, param)| is(arg, Some(&param.ty)))
                && is(result, callee.return_type.as_ref())
        }
        _ => {
            let operands = op.info().operands.unwrap_or_default().iter().copied().zip(args);
            let slots = operands.chain(op.info().result.map(|slot| (slot, result)));
            let t = slots.clone().find_map(|(slot, ty)| slot.bind(ty?));
            slots.into_iter().all(|(slot, ty)| is(ty, slot.resolve(t).as_ref()))
        }
    }
}

/// Each `const` whose literal does not suit its annotation, with its line. Bril's tools disagree on what those mean.
pub fn misannotated_constants<'a>(routine: &Routine<'a>) -> impl Iterator<Item = (usize, &'a Instruction)> {
    routine.lines.iter().enumerate().filter_map(|(index, line)| {
        let Action::Run(Op::Const, source) = line.action else { return None };
        let suits = match (source.value.as_ref()?, source.ty.as_ref()?) {
            (Literal::Float(number), Type::Int) => number.fract() == 0.0 && number.abs() < 2f64.powi(63),
            (_, ty) => *ty == Type::Any || *ty == constant_of(source)?.ty(),
        };
        (!suits).then_some((index, source))
    })
}
