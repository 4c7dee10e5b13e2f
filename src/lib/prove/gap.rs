//! Where and why an attempt at a proof stopped, and how that is put to the user.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::program::Numbered;
use super::terms::{Term, Terms};
use super::verdict::{Mismatch, Place};
use super::{Side, Site};
use crate::syntax::{Code, abridged};

#[derive(Clone)]
pub struct Gap {
    pub reason: Cow<'static, str>,
    pub sites: [Site; 2],
    /// The condition or operand on each side that could not be matched.
    pub computes: [Option<Term>; 2],
}

impl Gap {
    pub fn new(reason: impl Into<Cow<'static, str>>, sites: [Site; 2]) -> Self {
        Self { reason: reason.into(), sites, computes: [None; 2] }
    }

    pub fn computing(self, computes: [Option<Term>; 2]) -> Self {
        Self { computes, ..self }
    }

    pub fn describe(&self, programs: &[Numbered; 2], terms: &Terms, names: &FxHashMap<Term, String>) -> Mismatch {
        let [before, after] = [Side::Before, Side::After].map(|side| {
            let computes = self.computes[side as usize].map(|term| terms.show(term, names));
            Some(Place { computes, ..place(&programs[side as usize], self.sites[side as usize]) })
        });
        Mismatch { reason: self.reason.to_string(), before, after }
    }
}

pub fn place(program: &Numbered, site: Site) -> Place {
    let function = program.routines[site.function].source;
    let code = function.instrs.get(site.line);
    Place {
        function: function.name.clone(),
        index: site.line,
        position: code.and_then(Code::pos),
        instruction: code.map_or_else(|| "the end of the function".into(), abridged),
        computes: None,
    }
}
