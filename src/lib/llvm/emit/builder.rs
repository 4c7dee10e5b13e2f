//! The text of one function's body as it grows, and the local names that it has used.

use std::fmt::{Display, Write};

use super::spelling::{Scalar, Spelling, acceptable};
use crate::ir::FreshNames;
use crate::syntax::Name;

/// LLVM keeps registers and labels in one namespace, so one builder names both.
#[derive(Default)]
pub struct Builder {
    text: String,
    names: FreshNames,
    current_label: Spelling,
}

impl Builder {
    /// A register or label called `wanted`, or a numbered version of it if that is taken.
    pub fn fresh(&mut self, wanted: impl Into<Name>) -> Spelling {
        Spelling::named('%', &self.names.fresh(&acceptable(&wanted.into())))
    }

    /// Like [`fresh`](Self::fresh), but gives `None` where that would add a number.
    pub fn exactly(&mut self, wanted: &Name) -> Option<Spelling> {
        let name = acceptable(wanted);
        self.names.reserve(&name).then(|| Spelling::named('%', &name))
    }

    pub fn start_block(&mut self, label: &Spelling) {
        self.text.extend([label.without_sigil(), ":\n"]);
        self.resume_block(label);
    }

    /// Carries on in a block whose label is written elsewhere.
    pub fn resume_block(&mut self, label: &Spelling) {
        self.current_label = label.clone();
    }

    pub fn current_label(&self) -> Spelling {
        self.current_label.clone()
    }

    /// Writes an instruction.
    pub fn line(&mut self, instruction: impl Display) {
        writeln!(self.text, "  {instruction}").expect("writing to a string cannot fail");
    }

    /// Writes an instruction whose result goes to a new register.
    pub fn temporary(&mut self, name: impl Into<Name>, instruction: impl Display) -> Spelling {
        let register = self.fresh(name);
        self.line(format_args!("{register} = {instruction}"));
        register
    }

    pub fn store(&mut self, ty: Scalar, value: &Spelling, address: &Spelling) {
        self.line(format_args!("store {ty} {value}, ptr {address}, align {}", ty.width()));
    }

    pub fn jump(&mut self, target: &Spelling) {
        self.line(format_args!("br label {target}"));
    }

    pub fn branch(&mut self, condition: &Spelling, then: &Spelling, otherwise: &Spelling) {
        self.line(format_args!("br i1 {condition}, label {then}, label {otherwise}"));
    }

    /// Hands over what has been written, and carries on from nothing.
    pub fn take_text(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    /// Puts back text that was taken.
    pub fn append(&mut self, text: &str) {
        self.text.push_str(text);
    }
}
