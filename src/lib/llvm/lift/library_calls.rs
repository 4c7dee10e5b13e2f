//! Calls from C to the routines of the library, whose arguments are plain `int`s and `float`s.

use smallvec::smallvec;

use super::builder::Builder;
use super::c::externals::unknown_function;
use super::c::library;
use super::calls::CallType;
use super::shapes::plain_type;
use super::{Refusal, Vars, flat, floats};
use crate::ir::{Op, Var};
use crate::llvm::read::module::Function;
use crate::llvm::read::types::TypeId;

/// Other names for routines of the library. A narrower result is cut down after the call.
const ALIASES: [(&str, &str); 2] = [("atol", "atoi"), ("labs", "abs")];

/// These are the routines without the `v`, with a `va_list` for the rest of their arguments.
const LIST_READERS: [&str; 4] = ["vprintf", "vfprintf", "vsprintf", "vsnprintf"];

pub fn call_external(code: &mut Builder, function: &Function, ty: &CallType, args: &[Vars]) -> Result<Vars, Refusal> {
    let wrong_types = || Refusal(format!("`@{}` is called with types other than its own in C", function.name));
    let name = function.name.as_str();
    if name == "sqrt" && ty.arguments == [TypeId::DOUBLE] && function.returns == TypeId::DOUBLE {
        return Ok(smallvec![floats::square_root(code, TypeId::DOUBLE, args[0][0])]);
    }
    let reads_list = LIST_READERS.contains(&name);
    let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, original)| original);
    let name = format!("libc.{}", &name[usize::from(reads_list)..]);
    let routine = library::id_of(&name).map(library::routine).ok_or_else(|| unknown_function(&function.name))?;

    let mut fixed = &routine.params[library::context_length(routine)..];
    let is_variadic = fixed.last().is_some_and(|last| last.ty.pointee().is_some());
    fixed = &fixed[..fixed.len() - usize::from(is_variadic)];
    let is_passable = |&ty: &TypeId| ty.scalar_bits() > Some(1) && ty != TypeId::FLOAT;
    if !ty.arguments.iter().all(is_passable)
        || reads_list && ty.arguments.get(fixed.len()) != Some(&TypeId::PTR)
        || !ty
            .arguments
            .iter()
            .map(|&ty| plain_type(ty))
            .take(fixed.len())
            .eq(fixed.iter().map(|param| param.ty.clone()))
        || ty.result != TypeId::VOID
            && (!is_passable(&ty.result)
                || routine.return_type.as_ref().is_some_and(|own| *own != plain_type(ty.result)))
    {
        return Err(wrong_types());
    }

    let mut passed: Vec<Var> = args[..fixed.len()].iter().map(|vars| vars[0]).collect();
    if reads_list {
        passed.push(listed_arguments(code, args[fixed.len()][0]));
    } else if is_variadic {
        passed.push(pass_variadically(code, &ty.arguments[fixed.len()..], &args[fixed.len()..]));
    }
    let returned = code.library(&name, &passed);
    if ty.result == TypeId::VOID {
        return Ok(Vars::new());
    }
    // Old programs call `exit` and `free` without declaring them, and so expect an `int`.
    let result = returned.unwrap_or_else(|| code.int(0));
    if matches!(name.as_str(), "libc.malloc" | "libc.calloc" | "libc.realloc") {
        flat::note_aligned(code, result);
    }
    Ok(smallvec![if ty.result.is_floating() && returned.is_some() {
        result
    } else {
        floats::decode(code, ty.result, result)
    }])
}

/// Stores each argument in a cell, and gives a pointer to the first.
fn pass_variadically(code: &mut Builder, types: &[TypeId], args: &[Vars]) -> Var {
    let area = flat::transfer_area(code, 8 * args.len() as u64);
    let first = cell_at(code, area);
    for (index, (&ty, vars)) in (0..).zip(types.iter().zip(args)) {
        let operands = [code.op_int(Op::PtrAdd, first, index), floats::encode(code, ty, vars[0])];
        code.effect(Op::Store, &operands);
    }
    first
}

/// The arguments that a `va_list` has left are in a cell each already.
fn listed_arguments(code: &mut Builder, list: Var) -> Var {
    let area = code.output.reach.module.target.va_list_indirection().map_or(list, |offset| {
        let field = flat::displace(code, list, offset as i64);
        flat::load_value(code, field, TypeId::PTR, 8)[0]
    });
    cell_at(code, area)
}

fn cell_at(code: &mut Builder, address: Var) -> Var {
    let index = code.op_int(Op::Shr, address, 3);
    code.op(Op::PtrAdd, &[code.memory.cells, index])
}
