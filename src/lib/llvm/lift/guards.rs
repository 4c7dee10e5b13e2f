//! Finds the branches that Bril's own instructions make needless.
//!
//! LLVM leaves a division by zero undefined, and one of the least integer by -1, so the emitter branches around both.
//! It also checks a code point before it makes a character. Bril's `div` and `int2char` do all of that themselves. A
//! branch is dropped only if the other path is sure to behave the same, so one that is missed costs only time.

use std::collections::BTreeMap;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::reach::Reach;
use super::runtime::Routine;
use super::survey::Survey;
use crate::ir::character;
use crate::llvm::read::instruction::{BinaryOp, CastOp, Instruction, Operand, Operation, Predicate, Terminator};
use crate::llvm::read::module::{BlockId, ValueId};
use crate::llvm::read::types::TypeId;

/// How many blocks and instructions are looked through. A guard is next to what it guards.
const HORIZON: usize = 12;

/// How many definitions deep a value is expanded.
const DEPTH: u32 = 4;

#[derive(Default)]
pub struct Guards {
    /// The edges that can be left out, so that control goes the block's other or default way.
    dropped: FxHashSet<(BlockId, BlockId)>,
    /// The blocks that were split off from the one before only for the sake of a dropped edge.
    continuations: EntitySet<BlockId>,
    /// The blocks that end by calling a routine that does not return.
    failures: EntitySet<BlockId>,
    /// The truncations that stand for `int2char`.
    characters: EntitySet<ValueId>,
}

impl Guards {
    pub fn of(reach: &Reach, survey: &Survey) -> Self {
        let mut search = Search {
            reach,
            survey,
            guards: Self::default(),
            entries: SecondaryMap::new(),
            inputs: FxHashMap::default(),
        };
        if reach.is_bril {
            search.run();
        }
        search.guards
    }

    pub fn is_dropped(&self, from: BlockId, to: BlockId) -> bool {
        self.dropped.contains(&(from, to))
    }

    pub fn is_continuation(&self, block: BlockId) -> bool {
        self.continuations.contains(block)
    }

    pub fn is_failure(&self, block: BlockId) -> bool {
        self.failures.contains(block)
    }

    pub fn is_character(&self, value: ValueId) -> bool {
        self.characters.contains(value)
    }
}

struct Search<'a> {
    reach: &'a Reach<'a>,
    survey: &'a Survey<'a>,
    guards: Guards,
    /// How many edges lead to each block.
    entries: SecondaryMap<BlockId, u32>,
    /// What each edge passes to the phis of its target.
    inputs: FxHashMap<(BlockId, BlockId), Vec<Operand>>,
}

/// The end of a block that compares a 64-bit value with a few numbers.
struct Tests {
    value: Operand,
    cases: Vec<(i64, BlockId)>,
    default: BlockId,
}

/// A sum of multiples of values. The constant term is the multiple of `None`.
type Sum = BTreeMap<Option<ValueId>, i64>;

fn as_number(sum: &Sum) -> Option<i64> {
    sum.keys().all(Option::is_none).then(|| sum.get(&None).copied().unwrap_or(0))
}

/// A value and the number that it is supposed to equal.
type Given = (ValueId, i64);

impl Search<'_> {
    fn run(&mut self) {
        let survey = self.survey;
        let mut constant_characters = EntitySet::new();
        for &id in &survey.order {
            let block = &survey.function.blocks[id];
            block.terminator.successors().into_iter().for_each(|target| self.entries[target] += 1);
            for &(from, input) in block.phis.iter().flat_map(|phi| &phi.inputs) {
                self.inputs.entry((from, id)).or_default().push(input);
            }
            for instruction in block.instructions.iter().filter(|instruction| self.is_constant_character(instruction)) {
                constant_characters.extend(instruction.result);
            }
            if matches!(self.last_routine(id), Some(Routine::Fail | Routine::Exit)) {
                self.guards.failures.insert(id);
            }
        }
        self.guards.characters = constant_characters;
        // Backward, since the test for zero comes before the test for -1 and depends on its being dropped.
        for &block in survey.order.iter().rev() {
            self.division(block);
            self.character(block);
        }
    }

    fn last_routine(&self, block: BlockId) -> Option<Routine> {
        match self.survey.function.blocks[block].instructions.last()?.operation {
            Operation::Call { callee, .. } => self.reach.routine(self.survey.module.as_function(callee)?),
            _ => None,
        }
    }

    fn only_fails(&self, block: BlockId) -> bool {
        self.survey.function.blocks[block].instructions.len() == 1 && self.last_routine(block) == Some(Routine::Fail)
    }

    fn drop_edge(&mut self, from: BlockId, to: BlockId, instead: BlockId) {
        self.guards.dropped.insert((from, to));
        self.guards.continuations.extend((self.entries[instead] == 1).then_some(instead));
    }

    fn division(&mut self, block: BlockId) -> Option<()> {
        let Tests { value, cases, default } = self.equality_tests(block)?;
        for &(case, target) in &cases {
            let given = (value.as_value()?, case);
            if self.entries[default] != 1 || cases.iter().filter(|&&(_, other)| other == target).count() != 1 {
                continue;
            }
            if self.only_fails(target) && self.soon_divides_by_zero(default, given) {
                self.drop_edge(block, target, default);
            } else if let Some(join) = self.paths_agree(block, target, default, given) {
                self.drop_edge(block, target, default);
                self.guards.continuations.extend((self.entries[join] == 2).then_some(join));
            }
        }
        Some(())
    }

    fn equality_tests(&self, block: BlockId) -> Option<Tests> {
        let (value, cases, default) = match self.survey.function.blocks[block].terminator {
            Terminator::Switch { value, default, ref cases } if cases.len() <= HORIZON => {
                (value, cases.iter().map(|&(case, target)| (case as i64, target)).collect(), default)
            }
            Terminator::Branch { condition, if_true, if_false } => {
                let (value, case) = self.comparison(condition, Predicate::Eq)?;
                (value, vec![(case, if_true)], if_false)
            }
            _ => return None,
        };
        (self.survey.type_of(value) == TypeId::I64).then_some(Tests { value, cases, default })
    }

    fn comparison(&self, condition: Operand, wanted: Predicate) -> Option<(Operand, i64)> {
        match *self.survey.definition(condition)? {
            Operation::Compare { predicate, left, right, .. } if predicate == wanted => {
                Some((left, self.survey.module.as_signed(right)?))
            }
            _ => None,
        }
    }

    /// Whether a division by zero comes before anything that could be observed.
    fn soon_divides_by_zero(&self, mut block: BlockId, given: Given) -> bool {
        for _ in 0..HORIZON {
            let data = &self.survey.function.blocks[block];
            for (index, instruction) in data.instructions.iter().enumerate() {
                match instruction.operation {
                    Operation::Binary {
                        op: BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::UDiv | BinaryOp::URem,
                        right,
                        ..
                    } if self.number(right, given) == Some(0) => {
                        return true;
                    }
                    Operation::Call { .. } => return false,
                    _ if index == HORIZON => return false,
                    _ => {}
                }
            }
            block = match data.terminator {
                Terminator::Jump(next) if self.entries[next] == 1 => next,
                Terminator::Branch { if_true, if_false, .. } if self.guards.is_dropped(block, if_true) => if_false,
                _ => return false,
            };
        }
        false
    }

    /// Where two paths from `fork` meet again, if the usual one divides by -1 and both bring the same values.
    fn paths_agree(&self, fork: BlockId, special: BlockId, usual: BlockId, given: Given) -> Option<BlockId> {
        let join = self.after_arithmetic(usual, given)?;
        let divides = |instruction: &Instruction| {
            matches!(instruction.operation, Operation::Binary { op: BinaryOp::SDiv | BinaryOp::SRem, .. })
        };
        let last = if special == join { fork } else { special };
        let meets = special == join || self.after_arithmetic(special, given) == Some(join);
        let passed = |from| -> Option<Vec<Sum>> {
            self.inputs.get(&(from, join)).into_iter().flatten().map(|&input| self.sum(input, given, DEPTH)).collect()
        };
        (meets
            && self.survey.function.blocks[usual].instructions.iter().any(divides)
            && passed(usual)? == passed(last)?)
        .then_some(join)
    }

    /// Where a short block jumps, if it does nothing but arithmetic that cannot fail.
    fn after_arithmetic(&self, id: BlockId, given: Given) -> Option<BlockId> {
        let block = &self.survey.function.blocks[id];
        let is_harmless = |instruction: &Instruction| match instruction.operation {
            Operation::Binary { op: BinaryOp::SDiv | BinaryOp::SRem, right, .. } => {
                self.number(right, given) == Some(-1)
            }
            Operation::Binary { op, .. } => matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul),
            Operation::Freeze(_) => true,
            _ => false,
        };
        let Terminator::Jump(next) = block.terminator else { return None };
        let is_plain = self.entries[id] == 1 && block.instructions.len() <= HORIZON;
        (is_plain && block.instructions.iter().all(is_harmless)).then_some(next)
    }

    fn number(&self, operand: Operand, given: Given) -> Option<i64> {
        as_number(&self.sum(operand, given, DEPTH)?)
    }

    /// An operand in terms of values that are not looked into. `None` for a constant that is no integer.
    fn sum(&self, operand: Operand, given: Given, depth: u32) -> Option<Sum> {
        let term = |value, multiple| Some(Sum::from_iter((multiple != 0).then_some((value, multiple))));
        match operand {
            Operand::Value(value) if value == given.0 => term(None, given.1),
            Operand::Value(value) => self.expand(operand, given, depth).or_else(|| term(Some(value), 1)),
            Operand::Constant(_) => term(None, self.survey.module.as_signed(operand)?),
        }
    }

    /// The result of a linear instruction, in terms of its operands.
    fn expand(&self, result: Operand, given: Given, depth: u32) -> Option<Sum> {
        let depth = depth.checked_sub(1).filter(|_| self.survey.type_of(result) == TypeId::I64)?;
        let (op, left, right) = match *self.survey.definition(result)? {
            Operation::Freeze(value) => return self.sum(value, given, depth),
            Operation::Binary { op, left, right, .. } => {
                (op, self.sum(left, given, depth)?, self.sum(right, given, depth)?)
            }
            _ => return None,
        };
        let factors = match (op, as_number(&left), as_number(&right)) {
            (BinaryOp::Add, ..) => [1, 1],
            (BinaryOp::Sub, ..) => [1, -1],
            (BinaryOp::Mul, Some(factor), _) => [0, factor],
            (BinaryOp::Mul, _, Some(factor)) | (BinaryOp::SDiv, _, Some(factor @ -1)) => [factor, 0],
            (BinaryOp::SRem, _, Some(-1)) => [0, 0],
            _ => return None,
        };
        let mut total = Sum::new();
        for (sum, factor) in [left, right].into_iter().zip(factors) {
            for (value, multiple) in sum {
                let so_far = total.entry(value).or_default();
                *so_far = so_far.wrapping_add(multiple.wrapping_mul(factor));
            }
        }
        total.retain(|_, multiple| *multiple != 0);
        Some(total)
    }

    /// The emitter does not check the code point if it is a valid constant.
    fn is_constant_character(&self, instruction: &Instruction) -> bool {
        let Operation::Cast { op: CastOp::Trunc, value, .. } = instruction.operation else { return false };
        let Some(&Operation::Cast { op: CastOp::Bitcast, value, .. }) = self.survey.definition(value) else {
            return false;
        };
        let is_valid = self.survey.module.as_signed(value).is_some_and(|code| character(code).is_ok());
        is_valid && self.survey.result_type(instruction) == TypeId::I32
    }

    fn character(&mut self, block: BlockId) -> Option<()> {
        let blocks = &self.survey.function.blocks;
        let Terminator::Branch { condition, if_true: valid, if_false: invalid } = blocks[block].terminator else {
            return None;
        };
        let first = blocks[valid].instructions.first().filter(|first| self.survey.result_type(first) == TypeId::I32)?;
        let Operation::Cast { op: CastOp::Trunc, value: code, .. } = first.operation else { return None };
        let [below, above] = self.operands(condition, BinaryOp::Or)?;
        let is_exact =
            self.range(below)? == (code, 0, 0xD7FF) && self.range(above)? == (code, 0xE000, char::MAX as i64);
        if is_exact && self.entries[valid] == 1 && self.only_fails(invalid) {
            self.drop_edge(block, invalid, valid);
            self.guards.characters.insert(first.result?);
        }
        Some(())
    }

    /// The value that a condition tests, and the least and greatest that it accepts.
    fn range(&self, condition: Operand) -> Option<(Operand, i64, i64)> {
        let [from, to] = self.operands(condition, BinaryOp::And)?;
        let ((value, least), (same, greatest)) =
            (self.comparison(from, Predicate::Sge)?, self.comparison(to, Predicate::Sle)?);
        (value == same).then_some((value, least, greatest))
    }

    fn operands(&self, result: Operand, wanted: BinaryOp) -> Option<[Operand; 2]> {
        match *self.survey.definition(result)? {
            Operation::Binary { op, left, right, .. } if op == wanted => Some([left, right]),
            _ => None,
        }
    }
}
