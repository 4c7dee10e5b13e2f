//! The table of optimisation passes, and the order that they run in. `manager.rs` runs them.

use super::calls::{constant_arguments, constant_hoisting, dead_functions, inlining, purity, tail_recursion};
use super::context::Context;
use super::control::{block_layout, jump_threading, short_circuit, simplify_cfg, tail_duplication};
use super::loops::{
    exit_values, full_unrolling, induction_variables, licm, loop_deletion, loop_rotation, partial_unrolling,
    variable_expansion,
};
use super::memory::{dead_stores, redundant_loads, register_promotion, scalar_replacement};
use super::scalar::{code_hoisting, code_sinking, copy_propagation, dce, divisibility, gvn, pre, sccp};
use crate::ir::{Function, Module};

/// One optimisation.
#[derive(Debug)]
pub struct Pass {
    name: &'static str,
    summary: &'static str,
    pub(super) run: Run,
}

/// Each says how many changes it made. One that says none is not run again until another has made some.
#[derive(Debug)]
pub(super) enum Run {
    Ssa(fn(&mut Function, &mut Context) -> usize),
    WholeProgram(fn(&mut Module, &mut Context) -> usize),
    Plain(fn(&mut Function, &mut Context) -> usize),
    /// Into or out of SSA. The manager does that itself, when the next pass needs it.
    Conversion,
}

const fn pass(name: &'static str, run: Run, summary: &'static str) -> Pass {
    Pass { name, summary, run }
}

pub(super) static ENTER_SSA: Pass = pass("to-ssa", Run::Conversion, "give each assignment a variable of its own");
pub(super) static LEAVE_SSA: Pass =
    pass("from-ssa", Run::Conversion, "merge variables again, and turn phis into copies");

#[rustfmt::skip]
const PASSES: &[Pass] = &[
    pass("sccp", Run::Ssa(sccp::propagate), "fold constants, and the branches that they decide"),
    pass("divisibility", Run::Ssa(divisibility::simplify), "drop roundings and masks that a known multiple survives"),
    pass("copy-prop", Run::Ssa(|it, _| copy_propagation::propagate(it)), "read the source of a copy instead of the copy"),
    pass("gvn", Run::Ssa(gvn::number_values), "reuse values already computed, and apply algebraic rules"),
    pass("pre", Run::Ssa(pre::remove_partial_redundancy), "reuse at a join what some ways in have computed"),
    pass("hoist", Run::Ssa(code_hoisting::hoist), "compute once, above a branch, what every way on computes"),
    pass("sink", Run::Ssa(code_sinking::sink), "move a computation into the branch that needs it"),
    pass("dce", Run::Ssa(|it, _| dce::eliminate_dead_code(it)), "delete what no effect or failure depends on"),
    pass("loads", Run::Ssa(redundant_loads::remove_redundant), "reuse what was just loaded or stored"),
    pass("dead-stores", Run::Ssa(dead_stores::remove), "delete a store that is overwritten or freed unread"),
    pass("promote", Run::Ssa(register_promotion::promote), "keep a cell in a variable while a loop runs"),
    pass("regions", Run::Ssa(scalar_replacement::replace_regions), "turn a region that never escapes into variables"),
    pass("simplify-cfg", Run::Ssa(simplify_cfg::simplify), "skip empty blocks and join straight-line ones"),
    pass("short-circuit", Run::Ssa(short_circuit::short_circuit), "branch on each side of an `and` or `or` in turn"),
    pass("thread", Run::Ssa(jump_threading::thread_jumps), "skip a test whose result the way in decides"),
    pass("rotate", Run::Ssa(loop_rotation::rotate_loops), "move a loop's test to its bottom"),
    pass("licm", Run::Ssa(licm::hoist), "move what does not change out of loops"),
    pass("induction", Run::Ssa(induction_variables::simplify), "merge equal counters, and step what is derived from one"),
    pass("exit-values", Run::Ssa(exit_values::skip_to_last_trip), "work out by formula what a loop adds up"),
    pass("delete-loops", Run::Ssa(loop_deletion::delete_loops), "delete a loop that surely ends and does nothing"),
    pass("unroll", Run::Ssa(full_unrolling::unroll), "write out every trip of a short loop"),
    pass("unroll-counted", Run::Ssa(partial_unrolling::unroll), "make several trips of a counted loop for each test"),
    pass("unroll-copies", Run::Ssa(variable_expansion::unroll), "double a loop so that its variables swap roles, not values"),
    pass("pure-calls", Run::Ssa(purity::delete_idle_calls), "delete a call that has no effect and an unread result"),
    pass("constant-args", Run::WholeProgram(constant_arguments::propagate), "drop parameters that are constant or unread"),
    pass("hoist-constants", Run::WholeProgram(constant_hoisting::hoist), "pass a busy function its constants"),
    pass("tail-recursion", Run::WholeProgram(tail_recursion::make_loops), "turn tail recursion into loops"),
    pass("inline", Run::WholeProgram(inlining::inline_calls), "replace calls by the code that they call"),
    pass("dead-functions", Run::WholeProgram(dead_functions::remove), "delete functions that main never calls"),
    pass("layout", Run::Plain(block_layout::lay_out), "order blocks so that the likeliest way in falls through"),
    pass("copy-tails", Run::Plain(tail_duplication::copy_tails), "replace a jump by the short code that it leads to"),
];

const OPENING: &[&str] = &[
    // Shrinks each function first, so that the inliner sees its true size and tail calls are in plain sight.
    "copy-prop sccp gvn dce simplify-cfg",
    // An invariant call can leave a loop whole. Once it is inlined, its own loops and branches cannot.
    "rotate copy-prop licm",
];

/// One round prepares the next: unrolling makes addresses constant, so a region becomes variables, so a call gets
/// constant arguments. Once a round changes nothing, the manager skips the rest.
const ROUND: &[&str] = &[
    "dead-functions constant-args tail-recursion inline dead-functions",
    // Inlining brings constant arguments, and results that are tested at once.
    "copy-prop sccp copy-prop simplify-cfg gvn pure-calls dce thread copy-prop simplify-cfg",
    // A rotated loop's first test often folds, and its body is then sure to run.
    "rotate copy-prop sccp gvn loads divisibility copy-prop dce simplify-cfg",
    // What hoisting moves together, value numbering merges, and that makes more code invariant.
    "copy-prop licm gvn promote copy-prop dce exit-values delete-loops unroll",
    "copy-prop sccp simplify-cfg gvn regions loads dead-stores copy-prop sccp gvn dce simplify-cfg",
];
const ROUNDS: usize = 4;

/// These hide the structure that the passes of a round look for, so they come last.
const CLOSING: &[&str] = &[
    "thread copy-prop licm induction copy-prop sccp gvn dce simplify-cfg",
    "unroll-counted unroll-copies copy-prop sccp simplify-cfg gvn loads copy-prop dce gvn dce",
    "hoist-constants licm gvn hoist pre short-circuit gvn dce sink dead-functions layout copy-tails",
];

/// The passes that add code whether or not there is room, and those that unroll.
const LEFT_OUT_FOR_SIZE: &str = "unroll unroll-counted unroll-copies exit-values induction pre thread";

/// What a pipeline is for.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Goal {
    /// Fewer instructions executed.
    Speed,
    /// The same, as far as that makes the program no longer.
    Size,
}

impl Goal {
    /// The passes to run, in order.
    pub fn pipeline(self) -> Vec<&'static Pass> {
        let stages = [OPENING].into_iter().chain([ROUND; ROUNDS]).chain([CLOSING]).flatten();
        let is_wanted = |name: &&str| self == Self::Speed || !LEFT_OUT_FOR_SIZE.split(' ').any(|it| it == *name);
        let names = stages.flat_map(|stage| stage.split(' ')).filter(is_wanted);
        names.map(|name| Pass::named(name).expect("the pipeline names passes of the table")).collect()
    }

    /// How far inlining and unrolling may take a program of this many instructions. A small one may grow several
    /// times over, and a huge one by a little.
    pub(super) fn max_size(self, written: usize) -> usize {
        match self {
            Self::Speed => written + (200 + 3 * written).min(4000 + written / 4),
            Self::Size => written,
        }
    }
}

impl Pass {
    /// Every pass.
    pub fn all() -> &'static [Self] {
        PASSES
    }

    /// The pass with this [`name`](Self::name).
    pub fn named(name: &str) -> Option<&'static Self> {
        PASSES.iter().find(|pass| pass.name == name)
    }

    /// What [`optimize`](super::optimize) runs, in order. Later releases may improve it.
    pub fn default_pipeline() -> Vec<&'static Self> {
        Goal::Speed.pipeline()
    }

    /// What `bril-opt --passes` calls it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in a line.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// A bit that no other pass of the table has.
    pub(super) fn bit(&self) -> u64 {
        const { assert!(PASSES.len() <= u64::BITS as usize) };
        PASSES.iter().position(|pass| pass.name == self.name).map_or(0, |index| 1 << index)
    }
}
