//! Real definitions for the phi form, so that it never names an undefined variable: zero of each type, and for a
//! pointer the null that `alloc 0` gives.

use rustc_hash::FxHashMap;

use crate::ir::{Constant, ENTRY, Function, Inst, Op, Var};
use crate::syntax::{Name, Type};

const PREFIX: &str = "__undefined";

/// `__undefined.int`, `__undefined.ptr.int` and so on.
pub(super) fn name_for(ty: &Type) -> Name {
    let text = ty.to_string();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    std::iter::once(PREFIX).chain(words).collect::<Vec<_>>().join(".").into()
}

pub(super) fn is_placeholder(name: &str) -> bool {
    name.starts_with(PREFIX)
}

/// Gives values to the `count` stand-ins that open the entry block. A home-made type has none, and keeps `undef`.
pub(super) fn define(function: &mut Function, count: usize) {
    let mut definitions: Vec<Inst> = function.blocks[ENTRY].body.drain(..count).collect();
    let mut zero = None;
    for inst in &mut definitions {
        let ty = inst.ty.as_ref().expect("a stand-in has a type");
        if let Some(value) = Constant::zero(ty) {
            inst.become_constant(value);
        } else if ty.pointee().is_some() {
            let size = *zero.get_or_insert_with(|| function.vars.push(format!("{PREFIX}.zero").into()));
            inst.become_op(Op::Alloc, &[size]);
        }
    }
    definitions.splice(..0, zero.map(|var| Inst::constant(var, Constant::Int(0))));
    absorb_earlier_placeholders(function, &definitions);
    function.blocks[ENTRY].body.splice(..0, definitions);
}

/// Input that was partly in SSA may have placeholders already, and there should be just one for each type.
fn absorb_earlier_placeholders(function: &mut Function, definitions: &[Inst]) {
    if definitions.is_empty() {
        return;
    }
    let Function { blocks, vars, .. } = function;
    let mut replacements = FxHashMap::<Var, Var>::default();
    blocks[ENTRY].body.retain(|old| {
        let Some(old_var) = old.dest.filter(|&var| is_placeholder(&vars[var])) else { return true };
        let is_twin = |new: &&Inst| {
            new.dest.is_some_and(|var| vars[var] == vars[old_var])
                && (new.op, &new.ty, &new.immediate) == (old.op, &old.ty, &old.immediate)
                && old.args.iter().map(|arg| replacements.get(arg)).eq(new.args.iter().map(Some))
        };
        let twin = definitions.iter().find(is_twin).and_then(|new| new.dest);
        replacements.extend(twin.map(|new_var| (old_var, new_var)));
        twin.is_none()
    });
    function.replace_reads(|var| replacements.get(&var).copied().unwrap_or(var));
}
