//! The type rules of one instruction, read off the table of operations. Inference and the checker share them.

use smallvec::SmallVec;

use super::Signature;
use crate::ir::{Op, Slot};
use crate::syntax::Type;

/// What is known of one instruction. `None` is a type that is not known, and breaks no rule.
pub(super) struct Typing<'a> {
    pub op: Op,
    pub result: Option<&'a Type>,
    /// For `set`, the shadow variable comes first.
    pub operands: SmallVec<[Option<&'a Type>; 4]>,
    /// The callee of a `call`, or the function that a `ret` is in.
    pub signature: Option<&'a Signature>,
}

/// A broken rule, with the type that was due, in words.
pub(super) enum Mismatch {
    Operand { index: usize, found: Type, due: String },
    Result { found: Type, due: String },
}

impl Typing<'_> {
    fn slot(&self, index: usize) -> Option<Slot> {
        if self.op == Op::Phi { Some(Slot::T) } else { self.op.info().operands?.get(index).copied() }
    }

    /// The row's `T`: the declared result decides, or else the first operand that can.
    fn t(&self) -> Option<&Type> {
        let by_result = self.op.info().result.zip(self.result).and_then(|(slot, ty)| slot.bind(ty));
        by_result.or_else(|| self.t_by_operands().next())
    }

    /// What each operand says `T` is.
    fn t_by_operands(&self) -> impl Iterator<Item = &Type> {
        self.operands.iter().enumerate().filter_map(|(index, ty)| self.slot(index)?.bind((*ty)?))
    }

    /// The type that each operand should have.
    pub fn operands_due(&self) -> impl Iterator<Item = Option<Type>> {
        let t = self.t();
        (0..self.operands.len()).map(move |index| match self.op {
            Op::Call => self.signature?.params.get(index).cloned(),
            Op::Ret => self.signature?.result.clone(),
            _ => self.slot(index)?.resolve(t),
        })
    }

    /// The type that the result has, going by the operands. If they disagree it can be either, which is `any`.
    pub fn result_given(&self) -> Option<Type> {
        if self.op == Op::Call {
            return self.signature?.result.clone();
        }
        let slot = self.op.info().result?;
        let t = self.t_by_operands().reduce(|a, b| if a == b { a } else { &Type::Any });
        let through_any = slot != Slot::Int && self.operands.first() == Some(&Some(&Type::Any));
        slot.resolve(t).or_else(|| (through_any && self.op != Op::Alloc).then_some(Type::Any))
    }

    pub fn mismatches(&self) -> Vec<Mismatch> {
        let fault = |found: Option<&Type>, due: Option<Type>, slot: Option<Slot>| match (found?, due) {
            (found, Some(due)) => (!found.is_compatible_with(&due)).then(|| (found.clone(), due.to_string())),
            (Type::Ptr(_) | Type::Any, None) => None,
            (found, None) => (slot == Some(Slot::PtrT)).then(|| (found.clone(), "a pointer".into())),
        };
        let mut mismatches = Vec::new();
        let slot = self.op.info().result;
        let due = if self.op == Op::Call { self.result_given() } else { slot.and_then(|it| it.resolve(self.t())) };
        mismatches.extend(fault(self.result, due, slot).map(|(found, due)| Mismatch::Result { found, due }));
        for (index, due) in self.operands_due().enumerate() {
            let fault = fault(self.operands[index], due, self.slot(index));
            mismatches.extend(fault.map(|(found, due)| Mismatch::Operand { index, found, due }));
        }
        mismatches
    }
}

/// Every way in which a `call` or `ret` has too much or too little for the function's signature.
pub(super) fn signature_faults(op: Op, name: &str, signature: &Signature, args: usize, assigns: bool) -> Vec<String> {
    let mut faults = Vec::new();
    let wanted = signature.params.len();
    if op == Op::Call && args != wanted {
        faults.push(format!("@{name} takes {wanted} argument{}, not {args}", if wanted == 1 { "" } else { "s" }));
    }
    faults.extend(match (op, &signature.result, if op == Op::Call { assigns } else { args > 0 }) {
        (Op::Call, None, true) => Some(format!("@{name} returns nothing to assign")),
        (Op::Call, Some(ty), false) => Some(format!("@{name} returns {ty}, so the call needs a destination")),
        (Op::Ret, None, true) => Some(format!("@{name} has no return type, so `ret` takes no value")),
        (Op::Ret, Some(ty), false) => Some(format!("@{name} returns {ty}, so `ret` needs a value")),
        _ => None,
    });
    faults
}
