//! Global value numbering: an instruction that repeats one that dominates it is replaced by that one's result.
//!
//! In SSA a variable is its own value number, so two instructions are the same if their operations and arguments
//! are. Blocks are visited in the dominator tree's preorder. An entry of the table that does not dominate the current
//! block will dominate no later one either, so it is simply overwritten.
//!
//! A `div` can be reused like the rest: had the first failed, the second would not be reached.
//!
//! The same table knows the conditions that have been branched on, and so decides a test that is repeated.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::algebra::{self, Rewrite};
use crate::analysis::{Cfg, Definitions, Dominators, UnionFind};
use crate::ir::{Block, BlockData, Constant, Function, Inst, Op, Var};
use crate::passes::control::restructure::apply_replacements;
use crate::syntax::Type;

pub(crate) fn number_values(function: &mut Function) -> usize {
    let cfg = Cfg::of(function);
    let dominators = Dominators::of(&cfg);
    let mut numbering = Numbering {
        dominators: &dominators,
        definitions: Definitions::of(function),
        replacements: UnionFind::default(),
        available: FxHashMap::default(),
        outcomes: FxHashMap::default(),
        changes: 0,
    };
    for &block in dominators.preorder() {
        if let &[only] = cfg.predecessors(block) {
            numbering.learn_outcome(block, &function.blocks[only]);
        }
        numbering.merge_equal_phis(&mut function.blocks[block]);
        for inst in std::mem::take(&mut function.blocks[block].body) {
            numbering.visit(function, block, inst);
        }
        numbering.simplify_branch(block, &mut function.blocks[block]);
    }
    apply_replacements(function, numbering.replacements);
    function.remove_unreachable_blocks();
    numbering.changes
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Expression {
    /// With its annotation, since `any` and `int` constants must stay apart.
    Constant(Constant, Option<Type>),
    Operation(Op, SmallVec<[Var; 4]>),
    /// A boolean of which nothing more is known.
    Opaque(Var),
}

impl Expression {
    /// One spelling for `a + b` and `b + a`, and for `a > b` and `b < a`.
    fn operation(op: Op, args: &[Var]) -> Self {
        let mut args = SmallVec::from_slice(args);
        let mirrored = algebra::mirrored(op);
        if mirrored.is_some() || op.info().is_commutative && args[0] > args[1] {
            args.swap(0, 1);
        }
        Self::Operation(mirrored.unwrap_or(op), args)
    }

    fn of(inst: &Inst) -> Option<Self> {
        match inst.op {
            Op::Const => Some(Self::Constant(inst.as_constant()?, inst.ty.clone())),
            Op::Load | Op::Undef => None,
            op => (inst.dest.is_some() && !op.info().has_effect).then(|| Self::operation(op, &inst.args)),
        }
    }
}

struct Numbering<'a> {
    dominators: &'a Dominators,
    definitions: Definitions,
    replacements: UnionFind<Var>,
    available: FxHashMap<Expression, Var>,
    /// The value that a condition has in the given block and all that it dominates.
    outcomes: FxHashMap<Expression, (Block, bool)>,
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
        self.definitions.record(block, &inst);
        if let Some(expression) = Expression::of(&inst) {
            if let Some(earlier) = self.lookup(&expression, block) {
                return self.replace(dest, earlier);
            }
            self.available.insert(expression, dest);
        }
        function.blocks[block].body.push(inst);
    }

    /// The condition as an expression, and the expression that is its opposite, if there is one.
    fn condition(&self, var: Var) -> (Expression, Option<Expression>) {
        let definition = &self.definitions[var];
        match definition.op.and_then(|op| Some((op, algebra::opposite(op)?))) {
            Some((op, opposite)) => {
                (Expression::operation(op, &definition.args), Some(Expression::operation(opposite, &definition.args)))
            }
            None => (Expression::Opaque(var), None),
        }
    }

    fn learn_outcome(&mut self, block: Block, predecessor: &BlockData) {
        if predecessor.exit.op == Op::Br && predecessor.targets[0] != predecessor.targets[1] {
            let truth = predecessor.targets[0] == block;
            let (condition, opposite) = self.condition(predecessor.exit.args[0]);
            self.outcomes.insert(condition, (block, truth));
            self.outcomes.extend(opposite.map(|opposite| (opposite, (block, !truth))));
        }
    }

    fn simplify_branch(&mut self, block: Block, data: &mut BlockData) {
        if data.exit.op != Op::Br {
            return;
        }
        let mut tested = self.replacements.root(data.exit.args[0]);
        let by_not = self.definitions.look_through(Op::Not, tested, block).map(|[negated, _]| negated);
        let at_hand = || {
            let opposite = self.lookup(&self.condition(tested).1?, block)?;
            // Worth it only if that leaves this comparison unread.
            (self.definitions[tested].reads == 1 && self.definitions[opposite].block != block).then_some(opposite)
        };
        if let Some(opposite) = by_not.or_else(at_hand) {
            tested = opposite;
            data.targets.swap(0, 1);
            self.changes += 1;
        }
        data.exit.args[0] = tested;
        let outcome = self.outcomes.get(&self.condition(tested).0);
        if let Some(&(_, truth)) = outcome.filter(|&&(known_in, _)| self.dominators.dominates(known_in, block)) {
            data.go_to(data.targets[usize::from(!truth)]);
            self.changes += 1;
        }
    }
}
