//! Global value numbering: an instruction that repeats one that dominates it is replaced by that one's result.
//!
//! ```bril
//! @main(a: int, b: int) {
//!   x: int = add a b;
//!   less: bool = lt a b;
//!   br less .then .end;
//! .then:
//!   y: int = add b a;
//!   z: int = sub y b;
//!   same: bool = eq a b;
//!   br same .end .show;
//! .show:
//!   print x y z;
//! .end:
//! }
//! ```
//!
//! `bril-opt --passes gvn,dce,simplify-cfg` gives:
//!
//! ```bril
//! @main(a: int, b: int) {
//!   x: int = add a b;
//!   less: bool = lt a b;
//!   br less .show .end;
//! .show:
//!   print x x a;
//! .end:
//! }
//! ```
//!
//! In SSA a variable is its own value number, so two instructions are the same if their operations and arguments
//! are. Blocks are visited in the dominator tree's preorder. An entry of the table that does not dominate the current
//! block will dominate no later one either, so it is simply overwritten. Each instruction first goes through the rules
//! of `algebra.rs`. A `div`, or a call that only computes, is reused like the rest: had the first failed, the second
//! would not be reached.
//!
//! A second table holds what the branches taken so far imply, and so decides a test that is repeated. Where that
//! leaves a join with one way in, its phis are copies, and the same sweep goes on to use that.
//!
//! Briggs, Cooper and Simpson, *Value numbering*, 1997, where this is the dominator-based method.

use cranelift_entity::EntitySet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::algebra::{self, Rewrite};
use crate::analysis::{Definitions, Dominators, Loops, UnionFind};
use crate::ir::{Block, BlockData, Constant, ENTRY, FuncId, Function, Immediate, Inst, Op, Var};
use crate::passes::context::Context;
use crate::passes::control::restructure::apply_replacements;

pub(crate) fn number_values(function: &mut Function, context: &mut Context) -> usize {
    let graph = context.graph(function);
    let (cfg, dominators) = (&graph.cfg, graph.dominators());
    let mut numbering = Numbering {
        context,
        dominators,
        loops: graph.loops(),
        definitions: Definitions::of(function),
        replacements: UnionFind::default(),
        available: FxHashMap::with_capacity_and_hasher(function.size(), FxBuildHasher),
        outcomes: FxHashMap::default(),
        changes: 0,
    };
    let (mut pending, mut unreached) = (Vec::new(), EntitySet::new());
    for &block in dominators.preorder() {
        let is_closed = |from: Block| unreached.contains(from) || !function.blocks[from].targets.contains(&block);
        let mut ways_in = cfg.predecessors(block).iter().copied().filter(|&from| !is_closed(from));
        match (ways_in.next(), ways_in.next()) {
            (None, _) if block != ENTRY => {
                unreached.insert(block);
                continue;
            }
            (Some(only), None) if !dominators.dominates(block, only) => {
                numbering.learn_outcome(block, &function.blocks[only]);
                for phi in std::mem::take(&mut function.blocks[block].phis) {
                    numbering.replace(phi.dest, phi.input_from(only).expect("the phi is complete"));
                }
            }
            _ => numbering.merge_equal_phis(&mut function.blocks[block]),
        }
        // The instructions go back into the same allocation.
        pending.append(&mut function.blocks[block].body);
        pending.drain(..).for_each(|inst| numbering.visit(function, block, inst));
        numbering.simplify_branch(block, &mut function.blocks[block]);
    }
    if numbering.changes > 0 {
        apply_replacements(function, numbering.replacements);
        function.remove_unreachable_blocks();
    }
    numbering.changes
}

/// What an instruction computes. Equal expressions have equal values.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Expression {
    /// With whether it is annotated with its own type, since readers of an `any` must not come to read an `int`.
    Constant(Constant, bool),
    Operation(Op, [Option<Var>; 3]),
    Call(FuncId, Box<[Var]>),
}

impl Expression {
    /// One spelling for `a + b` and `b + a`, and for `a > b` and `b < a`.
    fn operation(op: Op, args: &[Var]) -> Self {
        let mut args = [0, 1, 2].map(|index| args.get(index).copied());
        let mirrored = algebra::mirrored(op);
        if mirrored.is_some() || op.info().is_commutative && args[0] > args[1] {
            args.swap(0, 1);
        }
        Self::Operation(mirrored.unwrap_or(op), args)
    }

    /// `None` if running the instruction again could do something else.
    pub fn of(inst: &Inst, context: &Context) -> Option<Self> {
        inst.dest?;
        match inst.immediate {
            Immediate::Constant(value) => Some(Self::Constant(value, inst.ty == Some(value.ty()))),
            Immediate::Callee(callee) => {
                let effects = context.effects(inst);
                (effects.only_computes() && !effects.reads_memory).then(|| Self::Call(callee, inst.args[..].into()))
            }
            _ => (inst.op.is_repeatable() && inst.args.len() <= 3).then(|| Self::operation(inst.op, &inst.args)),
        }
    }
}

struct Numbering<'a> {
    context: &'a Context,
    dominators: &'a Dominators,
    loops: &'a Loops,
    definitions: Definitions,
    replacements: UnionFind<Var>,
    available: FxHashMap<Expression, Var>,
    /// How two operands may compare, in the given block and all that it dominates.
    outcomes: FxHashMap<[Var; 2], (Block, Orderings)>,
    changes: usize,
}

impl Numbering<'_> {
    fn replace(&mut self, old: Var, new: Var) {
        self.replacements.merge(old, new);
        self.definitions.redirect_reads(old, new);
        self.changes += 1;
    }

    fn lookup(&self, expression: &Expression, block: Block) -> Option<Var> {
        self.available
            .get(expression)
            .copied()
            .filter(|&var| self.dominators.dominates(self.definitions[var].block, block))
    }

    fn merge_equal_phis(&mut self, data: &mut BlockData) {
        if data.phis.len() < 2 {
            return;
        }
        let mut seen = FxHashMap::default();
        data.phis.retain(|phi| {
            let mut inputs: Vec<_> =
                phi.inputs.iter().map(|&(from, var)| (from, self.replacements.root(var))).collect();
            inputs.sort_unstable();
            let first = *seen.entry((inputs, phi.ty.clone())).or_insert(phi.dest);
            if first != phi.dest {
                self.replace(phi.dest, first);
            }
            first == phi.dest
        });
    }

    /// Appends `inst` to the block, in its simplest form, unless its value is already at hand.
    fn visit(&mut self, function: &mut Function, block: Block, mut inst: Inst) {
        inst.args.iter_mut().for_each(|var| *var = self.replacements.root(*var));
        let Some(dest) = inst.dest else { return function.blocks[block].body.push(inst) };
        if let Some(rewrite) = algebra::simplify(&inst, &self.definitions) {
            match rewrite {
                Rewrite::Same(var) => return self.replace(dest, var),
                Rewrite::Constant(value) => inst.become_constant(value),
                Rewrite::Operation(op, args) => inst.become_op(op, &args),
                Rewrite::WithInt(op, var, number) => {
                    let constant = function.vars.push("constant".into());
                    self.visit(function, block, Inst::constant(constant, Constant::Int(number)));
                    inst.become_op(op, &[var, self.replacements.root(constant)]);
                }
            }
            self.changes += 1;
        }
        if let Some(expression) = Expression::of(&inst, self.context) {
            let earlier = self.available.entry(expression).or_insert(dest);
            if *earlier != dest && self.dominators.dominates(self.definitions[*earlier].block, block) {
                let earlier = *earlier;
                return self.replace(dest, earlier);
            }
            *earlier = dest;
        }
        if let Some(args) = self.step_from_neighbour(&inst, block) {
            inst.become_op(Op::PtrAdd, &args);
            self.changes += 1;
        }
        self.definitions.record(block, &inst);
        function.blocks[block].body.push(inst);
    }

    /// `p + (i + c)` is `(p + i) + c`, if `p + i` is at hand. That costs the same and may leave `i + c`
    /// unread, as it does all through an unrolled loop over an array.
    fn step_from_neighbour(&self, inst: &Inst, block: Block) -> Option<[Var; 2]> {
        let (Op::PtrAdd, &[pointer, index]) = (inst.op, &inst.args[..]) else { return None };
        let [a, b] = self.definitions.made_by(Op::Add, index)?;
        let (previous, step) = if self.definitions.int(a).is_some() { (b, a) } else { (a, b) };
        self.definitions.int(step)?;
        let neighbour = self.lookup(&Expression::operation(Op::PtrAdd, &[pointer, previous]), block)?;
        let is_near = self.loops.innermost(self.definitions[neighbour].block) == self.loops.innermost(block);
        (is_near && !self.definitions[neighbour].in_phi).then_some([neighbour, step])
    }

    /// A boolean as a question about two operands: the ways of comparing that make it true. One that is no comparison
    /// of integers or characters asks whether it equals itself.
    fn question(&self, var: Var) -> ([Var; 2], Orderings) {
        let made = &self.definitions[var];
        let [a, b] = made.args;
        match made.op.and_then(orderings) {
            Some(ways) if a < b => ([a, b], ways),
            Some([less, equal, greater]) if b < a => ([b, a], [greater, equal, less]),
            _ => ([var, var], [false, true, false]),
        }
    }

    /// The ways in which these operands may compare in `block`.
    fn possible(&self, operands: [Var; 2], block: Block) -> Orderings {
        let known = self.outcomes.get(&operands).filter(|(since, _)| self.dominators.dominates(*since, block));
        known.map_or([true; 3], |(_, ways)| *ways)
    }

    fn learn_outcome(&mut self, block: Block, predecessor: &BlockData) {
        if predecessor.exit.op == Op::Br && predecessor.targets[0] != predecessor.targets[1] {
            let ((operands, ways), truth) = (self.question(predecessor.exit.args[0]), predecessor.targets[0] == block);
            let before = self.possible(operands, block);
            self.outcomes.insert(operands, (block, [0, 1, 2].map(|way| before[way] && ways[way] == truth)));
        }
    }

    fn simplify_branch(&mut self, block: Block, data: &mut BlockData) {
        if data.exit.op != Op::Br {
            return;
        }
        let mut tested = self.replacements.root(data.exit.args[0]);
        let by_not = self.definitions.look_through(Op::Not, tested, block).map(|[negated, _]| negated);
        let at_hand = || {
            let made = &self.definitions[tested];
            let opposite = self.lookup(&Expression::operation(algebra::opposite(made.op?)?, &made.args), block)?;
            // Worth it only if that leaves this comparison unread.
            (self.definitions[tested].reads == 1 && self.definitions[opposite].block != block).then_some(opposite)
        };
        if let Some(opposite) = by_not.or_else(at_hand) {
            tested = opposite;
            data.targets.swap(0, 1);
            self.changes += 1;
        }
        data.exit.args[0] = tested;
        let (operands, ways) = self.question(tested);
        let possible = self.possible(operands, block);
        let is_always = |truth: &bool| (0..3).all(|way| !possible[way] || ways[way] == *truth);
        let is_constant = |truth: &bool| self.definitions[tested].constant == Some(Constant::Bool(*truth));
        if let Some(truth) = [true, false].into_iter().find(|truth| is_constant(truth) || is_always(truth)) {
            data.go_to(data.targets[usize::from(!truth)]);
            self.changes += 1;
        }
    }
}

/// A set of the three ways that two values can compare: less, equal and greater.
type Orderings = [bool; 3];

/// Floats are left out, since NaN compares in none of the three ways.
fn orderings(op: Op) -> Option<Orderings> {
    Some(match op {
        Op::Lt | Op::CLt => [true, false, false],
        Op::Le | Op::CLe => [true, true, false],
        Op::Eq | Op::CEq => [false, true, false],
        Op::Ge | Op::CGe => [false, true, true],
        Op::Gt | Op::CGt => [false, false, true],
        _ => return None,
    })
}
