//! The divisions that provably leave no remainder. Marked `exact`, each becomes a single shift in native code, and
//! `read-llvm --run` stops if the proof was wrong.

use rustc_hash::FxHashSet;

use crate::analysis::{Propagation, Signatures};
use crate::ir::{Function, Inst, Op};
use crate::passes::{Placement, ssa};

/// They are known by where they stood in the source, since the proof is made on a copy in SSA.
#[derive(Default)]
pub struct ExactDivisions(FxHashSet<usize>);

impl ExactDivisions {
    pub fn of(function: &Function, signatures: &Signatures) -> Self {
        if !function.contains(Op::Div) {
            return Self::default();
        }
        let mut copy = function.clone();
        ssa::construct(&mut copy, signatures, Placement::Pruned).expect("speculation has been rewritten");
        let facts = Propagation::of(&copy);
        let is_exact = |division: &&Inst| {
            let [dividend, divisor] = [0, 1].map(|index| facts.fact(division.args[index]));
            divisor.int().is_some_and(|number| number.unsigned_abs().is_power_of_two())
                && dividend.trailing_zeros() >= divisor.trailing_zeros()
        };
        let divisions = copy.insts().filter(|inst| inst.op == Op::Div);
        Self(divisions.filter(is_exact).filter_map(|division| division.origin.index()).collect())
    }

    pub fn contains(&self, division: &Inst) -> bool {
        division.origin.index().is_some_and(|index| self.0.contains(&index))
    }
}
