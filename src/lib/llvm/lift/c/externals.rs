//! The functions and variables that a C program may leave to the library, and the refusal of all others.

use smallvec::smallvec;

use super::library;
use crate::ir::{Op, Var};
use crate::llvm::lift::builder::Builder;
use crate::llvm::lift::calls::CallType;
use crate::llvm::lift::shapes::plain_type;
use crate::llvm::lift::{Refusal, Vars};
use crate::llvm::read::instruction::Argument;
use crate::llvm::read::module::{ConstantKind, Function, Module};
use crate::llvm::read::types::TypeId;

/// Other names for routines of the library. A narrower result is cut down after the call.
const ALIASES: [(&str, &str); 11] = [
    ("_exit", "exit"),
    ("_Exit", "exit"),
    ("atol", "atoi"),
    ("atoll", "atoi"),
    ("bcmp", "memcmp"),
    ("labs", "abs"),
    ("llabs", "abs"),
    ("nearbyint", "rint"),
    ("putc", "fputc"),
    ("strtoll", "strtol"),
    ("strtoull", "strtoul"),
];

/// These are the `strtol` family with C23's `0b` prefix, which makes no difference in base 8, 10 or 16.
const C23_PREFIX: &str = "__isoc23_";

const FILE_ROUTINES: [&str; 24] = [
    "fopen", "fclose", "freopen", "fdopen", "fread", "fgets", "fgetc", "getc", "getchar", "gets", "getline", "ungetc",
    "feof", "ferror", "fseek", "ftell", "rewind", "scanf", "fscanf", "open", "close", "read", "write", "stdin",
];

/// The routines that can work on typed regions as well as on flat memory.
#[derive(Clone, Copy)]
pub enum Heap {
    Malloc,
    Calloc,
    Free,
}

impl Heap {
    pub fn of(function: &Function) -> Option<Self> {
        let (heap, parameters, result): (_, &[TypeId], _) = match function.name.as_str() {
            "malloc" => (Self::Malloc, &[TypeId::I64], TypeId::PTR),
            "calloc" => (Self::Calloc, &[TypeId::I64; 2], TypeId::PTR),
            "free" => (Self::Free, &[TypeId::PTR], TypeId::VOID),
            _ => return None,
        };
        let matches = function.parameters.iter().map(|parameter| &parameter.ty).eq(parameters);
        (matches && function.returns == result && function.is_declaration()).then_some(heap)
    }
}

impl Builder<'_, '_> {
    pub fn call_external(&mut self, function: &Function, ty: &CallType, args: &[Vars]) -> Result<Vars, Refusal> {
        let wrong_types = || Refusal(format!("`@{}` is called with types other than its own in C", function.name));
        let mut name = function.name.as_str();
        if args.get(2).and_then(|base| self.as_int(*base.first()?)).is_some_and(|base| matches!(base, 8 | 10 | 16)) {
            name = name.strip_prefix(C23_PREFIX).unwrap_or(name);
        }
        // The math routines are exact, so each serves for `float` too.
        let precision = if function.returns == TypeId::FLOAT { TypeId::FLOAT } else { TypeId::DOUBLE };
        if precision == TypeId::FLOAT {
            name = name.strip_suffix('f').ok_or_else(|| unknown_function(&function.name))?;
        }
        if name == "sqrt" && ty.arguments == [precision] && function.returns == precision {
            return Ok(smallvec![self.square_root(precision, args[0][0])]);
        }
        let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, original)| original);
        let name = format!("libc.{name}");
        let routine = library::routine(&name).ok_or_else(|| unknown_function(&function.name))?;

        let mut fixed = &routine.params[library::context_length(routine)..];
        let is_variadic = fixed.last().is_some_and(|last| last.ty.pointee().is_some());
        fixed = &fixed[..fixed.len() - usize::from(is_variadic)];
        let is_passable = |&ty: &TypeId| ty.scalar_bits() > Some(1) && (!ty.is_floating() || ty == precision);
        if !ty.arguments.iter().all(is_passable)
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
        if is_variadic {
            passed.push(self.pass_variadically(&ty.arguments[fixed.len()..], &args[fixed.len()..]));
        }
        let returned = self.library(&name, &passed);
        if ty.result == TypeId::VOID {
            return Ok(Vars::new());
        }
        // Old programs call `exit` and `free` without declaring them, and so expect an `int`.
        let result = returned.unwrap_or_else(|| self.int(0));
        if matches!(name.as_str(), "libc.malloc" | "libc.calloc" | "libc.realloc") {
            self.note_aligned(result);
        }
        Ok(smallvec![if ty.result.is_floating() && returned.is_some() {
            result
        } else {
            self.decode(ty.result, result)
        }])
    }

    /// Stores each argument in a cell, and gives a pointer to the first.
    fn pass_variadically(&mut self, types: &[TypeId], args: &[Vars]) -> Var {
        let area = self.transfer_area(8 * args.len() as u64);
        let index = self.op_int(Op::Shr, area, 3);
        let first = self.op(Op::PtrAdd, &[self.memory.cells, index]);
        for (index, (&ty, vars)) in (0..).zip(types.iter().zip(args)) {
            let operands = [self.op_int(Op::PtrAdd, first, index), self.encode(ty, vars[0])];
            self.effect(Op::Store, &operands);
        }
        first
    }
}

/// What the variable `stdout` or `stderr` holds.
pub fn stream_number(name: &str) -> Result<u8, Refusal> {
    match name {
        "stdout" => Ok(1),
        "stderr" => Ok(2),
        _ => Err(unknown("variable", name)),
    }
}

pub fn unknown_function(name: &str) -> Refusal {
    unknown("function", name)
}

fn unknown(kind: &str, name: &str) -> Refusal {
    let stem = name.strip_prefix(C23_PREFIX).or(name.strip_prefix("__isoc99_")).unwrap_or(name);
    let advice = match name {
        _ if FILE_ROUTINES.contains(&stem) => ": Bril has no files and no input",
        "__stack_chk_fail" | "__stack_chk_guard" => "; compile with `-fno-stack-protector`",
        _ if name.starts_with("__") && name.ends_with("_chk") => "; compile with `-U_FORTIFY_SOURCE`",
        _ if name.starts_with("llvm.fma.") => "; compile with `-ffp-contract=off`, and do not call `fma`",
        _ => "",
    };
    Refusal(format!("the external {kind} `@{name}` is not supported{advice}"))
}

/// Refuses a constant format that the library would stop at.
pub fn check_constant_arguments(module: &Module, callee: &Function, arguments: &[Argument]) -> Result<(), Refusal> {
    let position = match callee.name.as_str() {
        "printf" => 0,
        "fprintf" | "sprintf" => 1,
        "snprintf" => 2,
        _ => return Ok(()),
    };
    let format =
        arguments.get(position).filter(|_| callee.is_declaration()).and_then(|format| constant_text(module, format));
    match format.and_then(unsupported_conversion) {
        Some(found) => {
            Err(Refusal(format!("the conversion `{}` of `{}` is not supported", found.escape_ascii(), callee.name)))
        }
        None => Ok(()),
    }
}

fn constant_text<'m>(module: &'m Module, pointer: &Argument) -> Option<&'m [u8]> {
    let ConstantKind::Global(global) = module.constants[pointer.value.as_constant()?].kind else { return None };
    let global = &module.globals[global];
    match &module.constants[global.initializer.filter(|_| global.constant)?].kind {
        ConstantKind::Bytes(bytes) => bytes.split(|&byte| byte == 0).next(),
        _ => None,
    }
}

fn unsupported_conversion(mut format: &[u8]) -> Option<&[u8]> {
    loop {
        format = &format[format.iter().position(|&byte| byte == b'%')?..];
        let end = 1 + format[1..].iter().take_while(|byte| b"-+ #0123456789.*hljzt".contains(byte)).count();
        let is_supported = match format.get(end) {
            Some(b'c' | b's' | b'p') => !format[end - 1].is_ascii_alphabetic(),
            Some(letter) => b"diuoxXfFeEgG%".contains(letter),
            None => false,
        };
        if !is_supported {
            return Some(&format[..format.len().min(end + 1)]);
        }
        format = &format[end + 1..];
    }
}
