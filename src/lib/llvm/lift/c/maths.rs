//! `sin`, `exp` and their kin. They are written in LLVM, which has literals and pairs, and lifted with the program.

use std::borrow::Cow;
use std::sync::LazyLock;

use crate::llvm::read::link::{Library, link};
use crate::llvm::read::{Error, Module};

static MATHS: LazyLock<Library> = LazyLock::new(|| Library::new(include_str!("maths.ll").into()));

/// The module, with a definition for each of these functions that it declares.
pub fn with_maths(module: &Module) -> Result<Cow<'_, Module>, Error> {
    let mut linked = Cow::Borrowed(module);
    if module.functions.values().any(|function| function.is_declaration() && MATHS.defines(&function.name)) {
        link(linked.to_mut(), &MATHS)?;
    }
    Ok(linked)
}
