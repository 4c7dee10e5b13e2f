//! What goes wrong along some path: reading a variable that has no value yet, or ending without a result.

use cranelift_entity::EntitySet;

use super::Report;
use crate::analysis::{Cfg, Dominators, Stretches, ValueGraph};
use crate::ir::{ENTRY, Function, Op};

pub(super) fn check(function: &Function, cfg: &Cfg, dominators: &Dominators, report: &mut Report) {
    if let Some(stretches) = function.speculates().then(|| Stretches::of(function)).flatten() {
        // A failed guard undoes assignments to variables, but not to the shadows that `get` reads.
        check_reads(function, cfg, dominators, |op| op == Op::Get, report);
        let undoing = stretches.to_function(function);
        let cfg = Cfg::of(&undoing);
        check_reads(&undoing, &cfg, &Dominators::of(&cfg), |op| op != Op::Get, report);
    } else {
        check_reads(function, cfg, dominators, |_| true, report);
    }
    check_returns(function, report);
}

fn check_reads(
    function: &Function,
    cfg: &Cfg,
    dominators: &Dominators,
    is_checked: fn(Op) -> bool,
    report: &mut Report,
) {
    let graph = ValueGraph::of(function, cfg, dominators);
    let unassigned = graph.may_be_unassigned(function, cfg);
    let undef = graph.may_hold_undef(function);
    for value in graph.values() {
        let Some(inst) = graph.instruction(value, function).filter(|inst| is_checked(inst.op)) else { continue };
        let is_copy = matches!(inst.op, Op::Id | Op::Set | Op::Get);
        let shadow = inst.dest.filter(|_| inst.op == Op::Get);
        for (&var, &input) in inst.args.iter().chain(&shadow).zip(graph.inputs(value)) {
            if unassigned.contains(input) || undef.contains(input) && !is_copy {
                let what = if shadow.is_some() { "the shadow of " } else { "" };
                let message = format!("{what}`{}` may be undefined here", function.vars[var]);
                report.warnings.push((inst.origin.index(), message));
            }
        }
    }
}

/// A function that can end but never returns its result is at fault. One that does so on only some paths may be
/// relying on those never being taken.
fn check_returns(function: &Function, report: &mut Report) {
    let Some(ty) = function.return_type.as_ref().filter(|_| function.name != "main") else { return };
    let (mut returns, mut runs_off) = (false, false);
    let mut seen = EntitySet::new();
    let mut pending = vec![ENTRY];
    while let Some(block) = pending.pop() {
        let data = &function.blocks[block];
        if seen.insert(block) && data.body.iter().all(|inst| inst.op != Op::Exit) {
            returns |= data.exit.op == Op::Ret;
            runs_off |= data.exit.op == Op::End;
            pending.extend(&data.targets);
        }
    }
    if runs_off && returns {
        report.warnings.push((None, format!("@{} returns {ty}, but may end without a `ret`", function.name)));
    } else if runs_off {
        report.faults.push((None, format!("@{} returns {ty}, but ends without a `ret`", function.name)));
    }
}
