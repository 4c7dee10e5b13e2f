//! Purity across calls: what a call can do is what the instructions of its callee can, and of their callees.
//!
//! With these summaries `gvn` reuses the result of a call that only computes, `licm` moves it out of a loop, and the
//! memory passes see past a call that touches no memory. The pass here deletes a call whose result nobody reads:
//!
//! ```bril
//! @square(x: int): int { y: int = mul x x; ret y; }
//! @inverse(x: int): int { one: int = const 1; y: int = div one x; ret y; }
//! @main(n: int) {
//!   a: int = call @square n;
//!   b: int = call @inverse n;
//! }
//! ```
//!
//! `bril-opt --passes pure-calls` keeps the call that may divide by zero:
//!
//! ```bril
//! @square(x: int): int {
//!   y: int = mul x x;
//!   ret y;
//! }
//! @inverse(x: int): int {
//!   one: int = const 1;
//!   y: int = div one x;
//!   ret y;
//! }
//! @main(n: int) {
//!   b: int = call @inverse n;
//! }
//! ```
//!
//! Failing and never returning can both be seen, so both count as effects. Any loop or recursion may never end.
//! Effects only grow as they spread from callees to callers, so the spreading stops.
//!
//! Banning, *An efficient way to find the side effects of procedure calls and the aliases of variables*, 1979.

use std::ops::BitOr;

use cranelift_entity::SecondaryMap;

use super::call_graph::{CallGraph, fits};
use crate::analysis::Definitions;
use crate::ir::{FuncId, Function, Inst, Module, Op};
use crate::passes::context::Context;
use crate::passes::scalar::dce::is_observable;

pub(crate) fn delete_idle_calls(function: &mut Function, context: &mut Context) -> usize {
    let is_idle = |inst: &Inst| inst.op == Op::Call && context.effects(inst) == Effects::default();
    if !function.insts().any(is_idle) {
        return 0;
    }
    let definitions = Definitions::of(function);
    let is_dead = |inst: &mut Inst| is_idle(inst) && inst.dest.is_none_or(|dest| definitions[dest].reads == 0);
    function.blocks.values_mut().map(|block| block.body.extract_if(.., is_dead).count()).sum()
}

/// What an instruction may do besides giving a result. All but the last are columns of the table of operations.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Effects {
    pub reads_memory: bool,
    pub writes_memory: bool,
    pub changes_regions: bool,
    pub writes_output: bool,
    pub can_fail: bool,
    pub may_not_end: bool,
}

impl Effects {
    fn of(op: Op) -> Self {
        let info = op.info();
        Self {
            reads_memory: info.reads_memory,
            writes_memory: info.writes_memory,
            changes_regions: info.changes_regions,
            writes_output: info.writes_output,
            can_fail: info.can_fail,
            // An operation that moves control and does not end its block runs code of which the table says nothing.
            may_not_end: info.moves_control && !info.is_terminator,
        }
    }

    /// If it comes back at all, it has changed nothing.
    pub fn only_computes(self) -> bool {
        !self.writes_memory && !self.changes_regions && !self.writes_output
    }

    /// Whether a run looks the same if this happens before `earlier` rather than after, memory apart. All failures
    /// exit alike, so their order among themselves cannot be seen.
    pub fn may_overtake(self, earlier: Self) -> bool {
        let hides_failure = self.may_not_end && earlier.can_fail;
        !(earlier.writes_output || earlier.may_not_end || hides_failure)
    }
}

impl BitOr for Effects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            reads_memory: self.reads_memory || other.reads_memory,
            writes_memory: self.writes_memory || other.writes_memory,
            changes_regions: self.changes_regions || other.changes_regions,
            writes_output: self.writes_output || other.writes_output,
            can_fail: self.can_fail || other.can_fail,
            may_not_end: self.may_not_end || other.may_not_end,
        }
    }
}

/// The effects of calling each function. No pass adds an effect, so they stay true while functions are optimised.
#[derive(Default, PartialEq)]
pub(crate) struct Summaries(SecondaryMap<FuncId, Effects>);

impl Summaries {
    pub fn of(module: &Module) -> Self {
        let graph = CallGraph::of(module);
        let mut effects = SecondaryMap::<FuncId, Effects>::new();
        for (id, function) in module.functions.iter() {
            if !graph.callers[id].is_empty() {
                effects[id] = effects[id] | own_effects(function);
                effects[id].may_not_end |= graph.recursive.contains(id);
            }
            for (call, callee) in function.insts().filter_map(|inst| Some((inst, inst.callee()?))) {
                effects[callee].can_fail |= !fits(call, &module.functions[callee]);
            }
        }
        let mut pending = graph.callees_first;
        while let Some(id) = pending.pop() {
            for &caller in &graph.callers[id] {
                let both = effects[caller] | effects[id];
                pending.extend((std::mem::replace(&mut effects[caller], both) != both).then_some(caller));
            }
        }
        Self(effects)
    }

    pub fn effects(&self, inst: &Inst) -> Effects {
        inst.callee().map_or_else(|| Effects::of(inst.op), |callee| self.0[callee])
    }
}

/// Those of a function's instructions other than calls.
fn own_effects(function: &Function) -> Effects {
    let definitions = Definitions::of(function);
    let mut effects = Effects::default();
    for (block, data) in function.blocks.iter() {
        for inst in data.insts().filter(|inst| inst.op != Op::Call) {
            if is_observable(inst, inst.args.last().and_then(|&var| definitions[var].constant)) {
                effects = effects | Effects::of(inst.op);
            }
        }
        // Every cycle has an edge that goes back up the text.
        effects.may_not_end |= data.targets.iter().any(|&target| target <= block);
        effects.can_fail |= data.targets.is_empty() && data.exit.args.is_empty() != function.return_type.is_none();
    }
    effects
}
