//! Calls: to the program's own functions, and to the few of the C library that Bril can stand in for.

use cranelift_entity::{EntityRef, EntitySet};

use super::arguments::{Arguments, Argv};
use super::function::Translation;
use super::pointers::address_of;
use super::writer::identifier;
use super::{Attempt, Unit, memory, print};
use crate::ir::Op;
use crate::llvm::lift::survey::Survey;
use crate::llvm::read::instruction::{Argument, Instruction, Operand, Operation};
use crate::llvm::read::intrinsic::Intrinsic;
use crate::llvm::read::module::{BlockId, Function, FunctionId, ValueId};
use crate::llvm::read::types::TypeId;
use crate::syntax::{Name, Type};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Library {
    Atoi,
    Printf,
    Malloc,
    Calloc,
    Free,
    Memset,
    Memcpy,
    Abs,
    FloatAbs,
    MultiplyAdd,
    /// Gives its first argument.
    Identity,
    /// Needs no translation.
    Nothing,
    Exit,
    Abort,
}

impl Library {
    pub fn of(function: &Function) -> Option<Self> {
        Some(match (function.intrinsic, function.name.as_str()) {
            _ if !function.is_declaration() => return None,
            (_, "atoi" | "atol" | "atoll") => Self::Atoi,
            (_, "printf") => Self::Printf,
            (_, "malloc") => Self::Malloc,
            (_, "calloc") => Self::Calloc,
            (_, "free") => Self::Free,
            (_, "exit") => Self::Exit,
            (Some(Intrinsic::Trap), _) | (_, "abort" | "__assert_fail" | "__assert_rtn") => Self::Abort,
            (Some(Intrinsic::Memset), _) | (_, "__memset_chk") => Self::Memset,
            (Some(Intrinsic::Memcpy), _) | (_, "__memcpy_chk") => Self::Memcpy,
            (Some(Intrinsic::Abs), _) | (_, "abs" | "labs" | "llabs") => Self::Abs,
            (Some(Intrinsic::FAbs), _) => Self::FloatAbs,
            (Some(Intrinsic::FMulAdd), _) => Self::MultiplyAdd,
            (Some(Intrinsic::Expect), _) => Self::Identity,
            // A local region lives until its function returns, or its `alloca` runs again.
            (Some(Intrinsic::StackSave | Intrinsic::StackRestore), _) => Self::Nothing,
            (Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd | Intrinsic::ObjectSize), _) => Self::Nothing,
            _ => return None,
        })
    }
}

/// No C function has a dot in its name, and every routine does.
pub(super) fn function_name(function: &Function) -> Name {
    let name = identifier(&function.name);
    if name == function.name.as_str() { name } else { format!("{name}.{}", function.line).into() }
}

/// The `N` of `atoi(argv[N])`.
pub(super) fn argument_read(survey: &Survey, argv: &Arguments, instruction: &Instruction) -> Option<i64> {
    let Operation::Call { callee, arguments } = &instruction.operation else { return None };
    let callee = &survey.module.functions[survey.module.as_function(*callee)?];
    match (Library::of(callee)?, argv.of(arguments.first()?.value)?) {
        (Library::Atoi, Argv::Text(index)) => Some(index),
        _ => None,
    }
}

/// Gives the result, unless there is none or the call has assigned it already.
pub(super) fn translate(
    unit: &mut Unit,
    it: &mut Translation,
    call: &Instruction,
    callee: Operand,
    arguments: &[Argument],
) -> Attempt<Option<Name>> {
    let module = it.survey.module;
    let callee = module.as_function(callee).ok_or("a call through a pointer")?;
    let (function, given) = (&module.functions[callee], Vec::from_iter(arguments.iter().map(|it| it.value)));
    if !function.is_declaration() {
        return call_own(unit, it, call, callee, &given);
    }
    let unknown = || format!("this call of `{}`", function.name);
    let ty = it.survey.result_type(call);
    let is_read = call.result.is_some_and(|result| it.is_read.contains(result));
    let is_zero = |operand| module.as_signed(operand) == Some(0);
    match (Library::of(function).ok_or_else(|| format!("the function `{}`", function.name))?, &given[..]) {
        (Library::Atoi, _) => {
            let index = argument_read(it.survey, &it.arguments, call).ok_or("`atoi` of anything but `argv[N]`")?;
            let parameter = usize::try_from(index - 1).ok().and_then(|index| it.parameters.get(index));
            let missing = || format!("`argv[{index}]` without `--int-args {}`", index.max(1));
            return Ok(Some(parameter.ok_or_else(missing)?.name.clone()));
        }
        (Library::Printf, &[format, ref values @ ..]) if !is_read => print::translate(unit, it, format, values)?,
        (Library::Malloc, &[size]) => allocate(unit, it, call, None, size)?,
        (Library::Calloc, &[count, size]) => allocate(unit, it, call, Some(count), size)?,
        (Library::Free, &[address]) => {
            let (address, _) = memory::pointer(unit, it, address)?;
            it.out.effect(Op::Free, &[&address]);
        }
        (Library::Memset, &[address, byte, size, ..]) if !is_read => {
            let (address, region) = memory::pointer(unit, it, address)?;
            let cells = memory::count_cells(unit, it, &region, size)?;
            // All ones is -1 at every width.
            let is_uniform = region.width == 1 || region.ty == Type::Int && module.as_signed(byte) == Some(-1);
            match it.survey.type_of(byte) {
                _ if is_zero(byte) => memory::clear(unit, it, &address, &region, &cells),
                TypeId::I8 if is_uniform => {
                    let byte = it.number(unit, byte)?;
                    memory::for_each_cell(unit, it, "fill", &region.ty, &[&address, &cells, &byte]);
                }
                _ => return Err("`memset` with a byte other than 0 or -1".into()),
            }
        }
        (Library::Memcpy, &[to, from, size, ..]) if !is_read => copy(unit, it, to, from, size)?,
        (Library::Abs, &[number, ..]) if ty.is_int() => {
            let number = it.number(unit, number)?;
            return Ok(Some(it.out.op(Op::Abs, &[&number])));
        }
        (Library::FloatAbs, &[number]) if ty == TypeId::DOUBLE => {
            let (number, zero) = (it.number(unit, number)?, it.out.float(0.0));
            let (positive, negated) = (it.out.op(Op::FGt, &[&number, &zero]), it.out.op(Op::FSub, &[&zero, &number]));
            return Ok(Some(it.out.typed(Type::Float, Op::Select, &[&positive, &number, &negated])));
        }
        (Library::MultiplyAdd, &[a, b, c]) if ty == TypeId::DOUBLE => {
            let (a, b, c) = (it.number(unit, a)?, it.number(unit, b)?, it.number(unit, c)?);
            let product = it.out.op(Op::FMul, &[&a, &b]);
            return Ok(Some(it.out.op(Op::FAdd, &[&product, &c])));
        }
        (Library::Identity, &[value, ..]) => return it.number(unit, value).map(Some),
        (Library::Nothing, _) => {}
        (Library::Exit, &[status]) if it.id == unit.reach.entry => it.leave(unit, Some(status))?,
        (Library::Exit, &[status]) if module.as_signed(status).is_some() && !is_zero(status) => {
            it.out.fail("the_exit_status_is_not_zero");
        }
        (Library::Exit, _) => return Err("an `exit` outside `main` that may succeed".into()),
        (Library::Abort, _) => it.out.fail("the_program_aborted"),
        _ => return Err(unknown()),
    }
    Ok(None)
}

fn call_own(
    unit: &Unit,
    it: &mut Translation,
    call: &Instruction,
    id: FunctionId,
    given: &[Operand],
) -> Attempt<Option<Name>> {
    let callee = &it.survey.module.functions[id];
    let types = given.iter().map(|&argument| it.survey.type_of(argument));
    if !types.eq(callee.parameters.iter().map(|it| it.ty)) || it.survey.result_type(call) != callee.returns {
        return Err(format!("a call of `{}` that does not match its definition", callee.name));
    }
    let mut args = Vec::new();
    for (index, &argument) in given.iter().enumerate() {
        let parameter = unit.pointers.value(id, ValueId::new(index));
        unit.pointers.bril_type(callee.parameters[index].ty, parameter)?;
        if callee.parameters[index].attributes.byval.is_some() {
            return Err("a struct that is passed by value".into());
        }
        args.push(it.operand(unit, argument, parameter)?);
    }
    let ty = call.result.map(|result| it.type_of(unit, result)).transpose()?;
    it.calls.push((it.out.code.len(), id));
    Ok(Some(it.out.call(&function_name(callee), ty, &Vec::from_iter(&args))))
}

/// `malloc(size)`, or `calloc(count, size)`.
fn allocate(
    unit: &mut Unit,
    it: &mut Translation,
    call: &Instruction,
    count: Option<Operand>,
    size: Operand,
) -> Attempt<()> {
    let result = call.result.ok_or("an allocation with no result")?;
    let (name, node) = (it.values[result].clone(), unit.pointers.value(it.id, result));
    let region = unit.pointers.cell(node)?;
    let cells = match count {
        None => memory::count_cells(unit, it, &region, size)?,
        Some(count) => {
            let (count, each) = (it.number(unit, count)?, it.survey.module.as_signed(size));
            match each.and_then(|bytes| region.cells_in(bytes).ok()) {
                Some(each) => it.out.op_with(Op::Mul, &count, each),
                None => {
                    let size = it.number(unit, size)?;
                    let bytes = it.out.op(Op::Mul, &[&count, &size]);
                    it.out.op_with(Op::Div, &bytes, region.width)
                }
            }
        }
    };
    // C may ask for nothing, and `brili` has no empty region.
    let is_positive = |operand| it.survey.module.as_signed(operand).is_some_and(|number| number > 0);
    let may_be_empty = !count.into_iter().chain([size]).all(is_positive);
    let room = if may_be_empty { it.out.op_with(Op::Add, &cells, 1) } else { cells.clone() };

    if unit.facts.is_freed.contains(unit.pointers.class(node)) {
        it.out.assign(&name, region.ty.clone().pointer_to(), Op::Alloc, &[&room]);
    } else if it.id == unit.reach.entry && !is_in_a_loop(it.survey.function, it.block) {
        memory::allocate_owned(it, &name, &region, &room);
    } else {
        return Err("memory that is never freed, which is an error in Bril; call `free`".into());
    }
    if count.is_some() {
        memory::clear(unit, it, &name, &region, &cells);
    }
    Ok(())
}

fn is_in_a_loop(function: &Function, block: BlockId) -> bool {
    let mut reached = EntitySet::new();
    let mut pending = function.blocks[block].terminator.successors().to_vec();
    while let Some(next) = pending.pop() {
        if reached.insert(next) {
            pending.extend(function.blocks[next].terminator.successors());
        }
    }
    reached.contains(block)
}

fn copy(unit: &mut Unit, it: &mut Translation, to: Operand, from: Operand, size: Operand) -> Attempt<()> {
    let module = it.survey.module;
    let (to, region) = memory::pointer(unit, it, to)?;
    // Clang initialises a local array by copying a constant, which then need not exist.
    if let Some((source, 0)) = from.as_constant().and_then(|constant| address_of(module, constant))
        && let (source, Some(size)) = (&module.globals[source], module.as_signed(size))
        && let Some(value) = source.initializer.filter(|_| source.constant)
        && module.types.size(source.ty) as i64 == size
    {
        return memory::initialize(unit, it, &to, &region, value);
    }
    let ((from, _), cells) = (memory::pointer(unit, it, from)?, memory::count_cells(unit, it, &region, size)?);
    memory::for_each_cell(unit, it, "copy", &region.ty, &[&to, &from, &cells]);
    Ok(())
}
