//! Bril to LLVM text.
//!
//! The result is one module that needs only libc and libm. Bril's `@f` becomes `@bril.f`, in plain instructions, and
//! whatever needs the C library is a call to a routine named `@rt.…` that the module defines too. Keeping the two
//! apart is what lets a reader find the Bril program again, even after LLVM has optimised it.

mod builder;
mod entry;
mod exact;
mod function;
mod instruction;
mod prepare;
mod runtime;
mod spelling;
mod storage;

use cranelift_entity::PrimaryMap;

use self::runtime::Runtime;
use self::spelling::{Spelling, acceptable};
use crate::ir::{FreshNames, FuncId};
use crate::syntax::{Error, Program};

/// Translates a program to the text of a module for LLVM 15 or later.
///
/// ```
/// let program = brilkit::Program::from_text("@main(n: int) { square: int = mul n n; print square; }")?;
/// assert!(brilkit::llvm::emit(&program)?.contains("%square = mul i64 %n, %n"));
/// # Ok::<(), brilkit::Error>(())
/// ```
///
/// # Errors
/// If the program is not statically typed: it uses `any`, an unknown opcode or type, or breaks a type rule.
pub fn emit(program: &Program) -> Result<String, Error> {
    let prepared = prepare::prepare(program)?;
    let (module, main) = (&prepared.module, prepared.main);
    let mut names = FreshNames::default();
    let symbols: PrimaryMap<FuncId, Spelling> = module
        .functions
        .values()
        .map(|function| Spelling::named('@', &format!("bril.{}", names.fresh(&acceptable(&function.name)))))
        .collect();

    let mut runtime = Runtime::default();
    let mut paragraphs: Vec<String> =
        module.functions.keys().map(|id| function::define(&prepared, id, &symbols, &mut runtime)).collect();
    paragraphs.push(entry::define(&module.functions[main], &symbols[main], &mut runtime));
    paragraphs.extend(runtime.finish());
    Ok(paragraphs.join("\n"))
}
