//! The functions and variables that a C program may leave to the library, and the refusal of all others.

use crate::llvm::read::error::Refusal;
use crate::llvm::read::instruction::Argument;
use crate::llvm::read::module::{ConstantKind, Function, Module};
use crate::llvm::read::types::TypeId;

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
    let advice = match name.strip_prefix("__isoc23_").unwrap_or(name) {
        stem if FILE_ROUTINES.contains(&stem) => ": Bril has no files and no input",
        "clock" | "time" | "gettimeofday" | "clock_gettime" => ": Bril has no clock",
        _ => "",
    };
    Refusal(format!("the external {kind} `@{name}` is not supported{advice}"))
}

/// Refuses a constant format that the library would stop at.
pub fn check_constant_arguments(module: &Module, callee: &Function, arguments: &[Argument]) -> Result<(), Refusal> {
    let position = match callee.name.as_str() {
        "printf" | "vprintf" => 0,
        "fprintf" | "vfprintf" | "sprintf" | "vsprintf" => 1,
        "snprintf" | "vsnprintf" => 2,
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
