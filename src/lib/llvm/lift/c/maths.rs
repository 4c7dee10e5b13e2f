//! `sin`, `exp` and their kin. They are written in LLVM, which has literals and pairs, and lifted with the program.

use std::sync::LazyLock;

use crate::llvm::read::link::{Library, link};
use crate::llvm::read::module::FunctionId;
use crate::llvm::read::{Error, Module};

static MATHS: LazyLock<Library> = LazyLock::new(|| Library::new(include_str!("maths.ll").into()));

/// The module with these functions added, if it needs any. `externals` are the declarations that a run can reach.
pub fn with_maths(module: &Module, externals: &[FunctionId]) -> Result<Option<Module>, Error> {
    if !externals.iter().any(|&id| MATHS.defines(&module.functions[id].name)) {
        return Ok(None);
    }
    let mut linked = module.clone();
    link(&mut linked, &MATHS)?;
    Ok(Some(linked))
}
