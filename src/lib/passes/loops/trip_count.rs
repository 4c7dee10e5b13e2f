//! Counted loops, and how many trips they make. Not a pass: those that shorten or unroll loops consult it.
//!
//! A loop is *counted* if it steps a counter by a constant, and its one latch goes round again while the counter,
//! from before or after the step, has not reached a bound that the loop leaves alone:
//!
//! ```text
//! .top:  i = phi start .before next .top;  …;  next = add i step;  more = lt next bound;  br more .top .exit;
//! ```
//!
//! Rotation gives `for` and `while` loops this shape. Integers wrap, so not every such loop ends: `next <= bound`
//! holds for ever if the bound is the greatest integer, and a step of two can jump over it.

use crate::analysis::{Definitions, Loop};
use crate::ir::{Block, Function, Op, Var};
use crate::passes::context::Graph;
use crate::passes::scalar::algebra::opposite;

/// Keeps a few steps well within what a `const` can hold.
const MAX_STEP: u64 = 1 << 32;
/// How many dominators are searched for the test that guards a loop.
const MAX_CLIMB: usize = 32;

/// The loop goes on while the counter is…
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Test {
    /// …on the near side of the bound: below it going up, above it going down.
    Short,
    ShortOrAt,
    NotAt,
}

pub(super) struct CountedLoop {
    pub preheader: Block,
    pub latch: Block,
    /// Where the latch goes when the count is up. Other blocks may have ways out of their own.
    pub exit: Block,
    pub start: Var,
    /// The counter after its step.
    pub next: Var,
    pub step: i64,
    /// What the latch compares is the counter plus this: the step, or else 0.
    pub lead: i64,
    pub test: Test,
    pub bound: Var,
}

impl CountedLoop {
    pub fn of(function: &Function, graph: &Graph, definitions: &Definitions, id: Loop) -> Option<Self> {
        let (loops, preheader) = (graph.loops(), graph.preheader(id));
        let (header, &[latch]) = (loops.all[id].header, &loops.all[id].latches[..]) else { return None };
        let exit = *function.blocks[latch].targets.iter().find(|&&target| !loops.contains(id, target))?;
        let (op, [a, b]) = comparison_on_edge(function, definitions, latch, header)?;
        let is_invariant = |var: Var| !loops.contains(id, definitions[var].block);
        let (tested, bound) = if is_invariant(b) { (a, b) } else { is_invariant(a).then_some((b, a))? };
        function.blocks[header].phis.iter().find_map(|phi| {
            let next = phi.input_from(latch).filter(|&next| tested == next || tested == phi.dest)?;
            let step = match (definitions[next].op?, definitions[next].args) {
                (Op::Add, [counter, step] | [step, counter]) if counter == phi.dest => definitions.int(step)?,
                (Op::Sub, [counter, step]) if counter == phi.dest => definitions.int(step)?.checked_neg()?,
                _ => return None,
            };
            // Going up the counter must be the lesser operand, and going down the greater.
            let approaches = op == Test::NotAt || (tested == a) == (step > 0);
            let (start, lead) = (phi.input_from(preheader)?, if tested == next { step } else { 0 });
            (approaches && (1..=MAX_STEP).contains(&step.unsigned_abs())).then_some(Self {
                preheader,
                latch,
                exit,
                start,
                next,
                step,
                lead,
                test: op,
                bound,
            })
        })
    }

    /// Two values of the counter's range, the one that it meets first given first, as the lesser and the greater.
    pub fn ascending<T>(&self, near: T, far: T) -> [T; 2] {
        if self.step > 0 { [near, far] } else { [far, near] }
    }

    /// Whether the latch sooner or later takes the exit, whatever the start.
    pub fn surely_ends(&self, definitions: &Definitions) -> bool {
        let cannot_wrap = definitions.int(self.bound).is_some_and(|bound| bound.checked_add(self.step).is_some());
        match self.test {
            Test::Short => cannot_wrap || self.step.abs() == 1,
            Test::ShortOrAt => cannot_wrap,
            // An odd step visits every integer.
            Test::NotAt => self.step % 2 != 0 || self.trips(definitions).is_some(),
        }
    }

    /// How many trips it takes until the latch exits, if the start and bound are constants and nothing wraps.
    pub fn trips(&self, definitions: &Definitions) -> Option<i64> {
        let (first, bound) = (definitions.int(self.start)?.checked_add(self.lead)?, definitions.int(self.bound)?);
        bound.checked_add(self.step)?;
        let [low, high] = self.ascending(first, bound);
        let (distance, stride) = (high.checked_sub(low)?, self.step.abs());
        let passed = match self.test {
            Test::Short if distance > 0 => (distance - 1) / stride + 1,
            Test::ShortOrAt if distance >= 0 => (distance / stride).checked_add(1)?,
            Test::NotAt if distance >= 0 && distance % stride == 0 => distance / stride,
            Test::NotAt => return None,
            Test::Short | Test::ShortOrAt => 0,
        };
        passed.checked_add(1)
    }

    /// Whether a branch on the way in has shown that the start itself passes the test.
    pub fn is_guarded(&self, function: &Function, graph: &Graph, definitions: &Definitions) -> bool {
        let wanted = self.ascending(self.start, self.bound);
        let is_same = |a: Var, b: Var| a == b || definitions.int(a).is_some_and(|it| definitions.int(b) == Some(it));
        let above = std::iter::successors(Some(self.preheader), |&block| graph.dominators().immediate(block));
        above.take(MAX_CLIMB).any(|block| {
            let &[from] = graph.cfg.predecessors(block) else { return false };
            comparison_on_edge(function, definitions, from, block).is_some_and(|(test, [a, b])| {
                let is_enough = test == Test::Short || test == Test::ShortOrAt && self.test == test;
                is_enough && is_same(a, wanted[0]) && is_same(b, wanted[1])
            })
        })
    }
}

/// What taking an edge says of two integers: `a < b`, `a <= b` or `a != b`.
fn comparison_on_edge(
    function: &Function,
    definitions: &Definitions,
    from: Block,
    to: Block,
) -> Option<(Test, [Var; 2])> {
    let data = &function.blocks[from];
    if data.exit.op != Op::Br || data.targets[0] == data.targets[1] {
        return None;
    }
    let (made, is_true) = (&definitions[data.exit.args[0]], data.targets[0] == to);
    let [a, b] = made.args;
    if made.op == Some(Op::Eq) {
        return (!is_true).then_some((Test::NotAt, [a, b]));
    }
    Some(match if is_true { made.op? } else { opposite(made.op?)? } {
        Op::Lt => (Test::Short, [a, b]),
        Op::Gt => (Test::Short, [b, a]),
        Op::Le => (Test::ShortOrAt, [a, b]),
        Op::Ge => (Test::ShortOrAt, [b, a]),
        _ => return None,
    })
}
