//! What a variable of strict SSA is sure to have inherited, through copies and phis. Not a pass: it tells
//! `safe_to_hoist` which type a value has, and alias analysis which region a pointer is into.

use cranelift_entity::SecondaryMap;

use crate::analysis::Groups;
use crate::ir::{Function, Inst, Var};

/// What a parameter or an instruction says of the variable that it assigns.
pub(crate) enum Source<Fact> {
    /// `None` if it could be anything.
    Own(Option<Fact>),
    /// The same as of this operand.
    Operand(Var),
}

/// For each variable, the fact that all the assignments which can flow into it agree on.
///
/// A variable goes from no fact to one fact to no agreement, so each flow is followed at most twice.
pub(crate) fn agreed_facts<Fact: Copy + PartialEq>(
    function: &Function,
    of_params: impl Iterator<Item = Option<Fact>>,
    of_inst: impl Fn(&Inst) -> Source<Fact>,
) -> SecondaryMap<Var, Option<Fact>> {
    let mut pending: Vec<(Var, Option<Fact>)> = function.params.iter().map(|param| param.var).zip(of_params).collect();
    let mut flows = Vec::from_iter(function.phis().flat_map(|phi| phi.inputs.iter().map(|it| (it.1, phi.dest))));
    for (inst, dest) in function.insts().filter_map(|inst| Some((inst, inst.dest?))) {
        match of_inst(inst) {
            Source::Own(fact) => pending.push((dest, fact)),
            Source::Operand(from) => flows.push((from, dest)),
        }
    }
    let flows = Groups::from(flows);
    let mut facts = SecondaryMap::with_capacity(function.vars.len());
    let mut is_reached = SecondaryMap::<Var, bool>::with_capacity(function.vars.len());
    while let Some((var, arriving)) = pending.pop() {
        let is_first = !std::mem::replace(&mut is_reached[var], true);
        let agreed = arriving.filter(|_| is_first || facts[var] == arriving);
        if std::mem::replace(&mut facts[var], agreed) != agreed || is_first {
            pending.extend(flows[var].iter().map(|&to| (to, agreed)));
        }
    }
    facts
}
