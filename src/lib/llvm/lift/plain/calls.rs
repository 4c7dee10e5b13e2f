//! Calls: to the program's own functions, and to the few of the C library that Bril can stand in for.

use cranelift_entity::{EntityRef, EntitySet};

use super::arguments::{Arguments, Argv};
use super::function::Translation;
use super::pointers::address_of;
use super::writer::identifier;
use super::{Attempt, Unit, arithmetic, memory, print};
use crate::ir::Op;
use crate::llvm::lift::survey::Survey;
use crate::llvm::read::instruction::{Argument, Instruction, Operand, Operation};
use crate::llvm::read::intrinsic::Intrinsic;
use crate::llvm::read::module::{BlockId, Function, FunctionId, ValueId, sign_extend};
use crate::llvm::read::types::TypeId;
use crate::syntax::{Name, Type};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Library {
    Atoi,
    Printf,
    Putchar,
    /// Writes to the stream that is its argument at this position.
    Write(usize),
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
            // Linking has given this one a body.
            (_, "perror") => Self::Nothing,
            _ if !function.is_declaration() => return None,
            (_, "atoi" | "atol" | "atoll") => Self::Atoi,
            (_, "printf") => Self::Printf,
            (_, "putchar") => Self::Putchar,
            (_, "fprintf") => Self::Write(0),
            (_, "fputs") => Self::Write(1),
            (_, "malloc") => Self::Malloc,
            (_, "calloc") => Self::Calloc,
            (_, "free") => Self::Free,
            (_, "exit") => Self::Exit,
            (Some(Intrinsic::Trap), _) | (_, "abort" | "__assert_fail" | "__assert_rtn") => Self::Abort,
            (Some(Intrinsic::Memset), _) | (_, "memset") => Self::Memset,
            (Some(Intrinsic::Memcpy), _) | (_, "memcpy") => Self::Memcpy,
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

    pub fn called_by(survey: &Survey, operation: &Operation) -> Option<Self> {
        let Operation::Call { callee, .. } = *operation else { return None };
        Self::of(&survey.module.functions[survey.module.as_function(callee)?])
    }
}

/// No C function has a dot in its name, and every routine does.
pub(super) fn function_name(function: &Function) -> Name {
    let name = identifier(&function.name);
    if name == function.name.as_str() { name } else { format!("{name}.{}", function.line).into() }
}

/// The `N` of `atoi(argv[N])`.
pub(super) fn argument_read(survey: &Survey, argv: &Arguments, instruction: &Instruction) -> Option<i64> {
    let Operation::Call { arguments, .. } = &instruction.operation else { return None };
    match (Library::called_by(survey, &instruction.operation)?, argv.of(arguments.first()?.value)?) {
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
    if !function.is_declaration() && Library::of(function).is_none() {
        print::before_call(unit, it, callee);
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
            if parameter.is_none() && index > 0 {
                unit.missing_arguments.push((index, unit.refusals.len()));
            }
            let missing = || format!("`argv[{index}]` without `--int-args {}`", index.max(1));
            return Ok(Some(parameter.ok_or_else(missing)?.name.clone()));
        }
        (Library::Printf, &[format, ref values @ ..]) if !is_read => {
            let format = print::literal_text(module, format).ok_or("a `printf` whose format is not a literal")?;
            print::translate(unit, it, call.line, &format, values)?;
        }
        (Library::Putchar, &[code]) if !is_read && let Some(code @ (10 | 32)) = module.as_signed(code) => {
            print::translate(unit, it, call.line, if code == 10 { "\n" } else { " " }, &[])?;
        }
        (Library::Write(at), _) if !is_read && given.get(at).is_some_and(|&to| print::is_stderr(it.survey, to)) => {}
        (Library::Malloc, &[size]) => allocate(unit, it, call, None, size)?,
        (Library::Calloc, &[count, size]) => allocate(unit, it, call, Some(count), size)?,
        (Library::Free, &[address]) => {
            let (address, _) = memory::pointer(unit, it, address)?;
            it.out.effect(Op::Free, &[&address]);
        }
        (Library::Memset, &[address, byte, size, ..]) if !is_read => {
            let (address, region) = memory::pointer(unit, it, address)?;
            let cells = memory::count_whole_cells(unit, it, &region, size)?;
            let value = match module.as_signed(byte).map(|byte| byte as u8) {
                Some(0) => it.out.zero(&region.ty),
                Some(byte) if region.ty == Type::Int => {
                    it.out.int(sign_extend(u64::from_le_bytes([byte; 8]), 8 * region.width as u32))
                }
                None if region.stored == TypeId::I8 => {
                    let byte = it.number(unit, byte)?;
                    arithmetic::wrap(&mut it.out, &byte, 8)
                }
                _ => return Err("`memset` with this byte; use a loop".into()),
            };
            memory::for_each_cell(unit, it, "fill", &region.ty, &[&address, &cells, &value]);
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
        (Library::Exit, &[status]) if it.id == unit.reach.entry => {
            print::refuse_unfinished(unit, it);
            it.leave(unit, Some(status))?;
        }
        (Library::Exit, &[status]) if is_zero(status) => return Err("`exit(0)` outside `main`".into()),
        (Library::Exit, _) => it.out.fail("the_program_exited_outside_main"),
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
    let reaches = |operand, least| it.survey.module.as_signed(operand).is_some_and(|number| number >= least);
    let may_be_empty = !(reaches(size, region.width) && count.is_none_or(|count| reaches(count, 1)));
    let room = if may_be_empty { it.out.op_with(Op::Add, &cells, 1) } else { cells.clone() };

    if unit.pointers.is_freed.contains(node) {
        it.out.assign(&name, region.ty.clone().pointer_to(), Op::Alloc, &[&room]);
    } else if it.id == unit.reach.entry && !is_in_a_loop(it.survey.function, it.block) {
        memory::allocate_owned(it, &name, &region, &room);
    } else {
        return Err("memory that is never freed, which is an error in Bril; call `free`".into());
    }
    if count.is_some() || unit.facts.has_bit_fields.contains(unit.pointers.class(node)) {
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
    let ((from, _), cells) = (memory::pointer(unit, it, from)?, memory::count_whole_cells(unit, it, &region, size)?);
    memory::for_each_cell(unit, it, "copy", &region.ty, &[&to, &from, &cells]);
    Ok(())
}
