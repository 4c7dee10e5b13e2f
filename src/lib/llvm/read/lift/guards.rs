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
use crate::llvm::read::instruction::{BinaryOp, CastOp, Operand, Operation, Predicate, Terminator};
use crate::llvm::read::module::{BlockId, ValueId};
use crate::llvm::read::types::TypeId;

/// How many blocks and instructions are looked through. A guard is next to what it guards.
const HORIZON: usize = 12;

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

impl Search<'_> {
    fn run(&mut self) {
        let survey = self.survey;
        for &id in &survey.order {
            let block = &survey.function.blocks[id];
            block.terminator.successors().into_iter().for_each(|target| self.entries[target] += 1);
            for &(from, input) in block.phis.iter().flat_map(|phi| &phi.inputs) {
                self.inputs.entry((from, id)).or_default().push(input);
            }
            if matches!(self.last_routine(id), Some(Routine::Fail | Routine::Exit)) {
                self.guards.failures.insert(id);
            }
        }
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
        let Tests { value: divisor, cases, default } = self.equality_tests(block)?;
        for &(case, target) in &cases {
            let is_distinct = target != default && cases.iter().filter(|&&(_, other)| other == target).count() == 1;
            let is_needless = match case {
                0 => self.only_fails(target) && self.soon_divides_by(divisor, default),
                -1 => self.agree_at_minus_one(divisor, block, target, default).is_some(),
                _ => false,
            };
            if is_distinct && is_needless {
                self.drop_edge(block, target, default);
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

    /// Whether a division by `divisor` comes before anything that could be observed.
    fn soon_divides_by(&self, divisor: Operand, mut block: BlockId) -> bool {
        for _ in 0..HORIZON {
            let data = &self.survey.function.blocks[block];
            for (index, instruction) in data.instructions.iter().enumerate() {
                match instruction.operation {
                    Operation::Binary {
                        op: BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::UDiv | BinaryOp::URem,
                        right,
                        ..
                    } if right == divisor => {
                        return true;
                    }
                    Operation::Call { .. } => return false,
                    _ if index == HORIZON => return false,
                    _ => {}
                }
            }
            block = match data.terminator {
                Terminator::Jump(next) => next,
                Terminator::Branch { if_true, if_false, .. } if self.guards.is_dropped(block, if_true) => if_false,
                _ => return false,
            };
        }
        false
    }

    /// Succeeds if two paths from `fork` meet again with the same values when the divisor is -1.
    fn agree_at_minus_one(&mut self, divisor: Operand, fork: BlockId, special: BlockId, usual: BlockId) -> Option<()> {
        let known = FxHashMap::from_iter([(divisor.as_value()?, Sum::from([(None, -1)]))]);
        let (join, usual_inputs) = self.follow(usual, known.clone())?;
        let special_inputs = if special == join {
            self.passed(fork, join, &known)?
        } else {
            self.follow(special, known).filter(|(end, _)| *end == join)?.1
        };
        (usual_inputs == special_inputs)
            .then(|| self.guards.continuations.extend((self.entries[join] == 2).then_some(join)))
    }

    /// Where a short block of linear arithmetic jumps, and what it passes to the phis there.
    fn follow(&self, id: BlockId, mut known: FxHashMap<ValueId, Sum>) -> Option<(BlockId, Vec<Sum>)> {
        let block = Some(&self.survey.function.blocks[id])
            .filter(|block| block.instructions.len() <= HORIZON && block.phis.is_empty())?;
        let Terminator::Jump(join) = block.terminator else { return None };
        for instruction in &block.instructions {
            let Operation::Binary { op, left, right, .. } = instruction.operation else { return None };
            let (left, right) = (self.sum(left, &known)?, self.sum(right, &known)?);
            let constant = |sum: &Sum| sum.keys().all(Option::is_none).then(|| sum.get(&None).copied().unwrap_or(0));
            let terms = match (op, constant(&left), constant(&right)) {
                (BinaryOp::Add, ..) => [(left, 1), (right, 1)],
                (BinaryOp::Sub, ..) => [(left, 1), (right, -1)],
                (BinaryOp::Mul, Some(factor), _) => [(left, 0), (right, factor)],
                (BinaryOp::Mul, _, Some(factor)) | (BinaryOp::SDiv, _, Some(factor @ -1)) => {
                    [(left, factor), (right, 0)]
                }
                (BinaryOp::SRem, _, Some(-1)) => [(left, 0), (right, 0)],
                _ => return None,
            };
            let mut result = Sum::new();
            for (value, multiple, factor) in terms
                .into_iter()
                .flat_map(|(sum, factor)| sum.into_iter().map(move |(value, multiple)| (value, multiple, factor)))
            {
                let total = result.entry(value).or_default();
                *total = total.wrapping_add(multiple.wrapping_mul(factor));
            }
            result.retain(|_, multiple| *multiple != 0);
            known.insert(instruction.result.filter(|_| self.survey.result_type(instruction) == TypeId::I64)?, result);
        }
        Some((join, self.passed(id, join, &known)?))
    }

    fn passed(&self, from: BlockId, to: BlockId, known: &FxHashMap<ValueId, Sum>) -> Option<Vec<Sum>> {
        self.inputs.get(&(from, to)).into_iter().flatten().map(|&input| self.sum(input, known)).collect()
    }

    fn sum(&self, operand: Operand, known: &FxHashMap<ValueId, Sum>) -> Option<Sum> {
        Some(match operand {
            Operand::Value(value) => known.get(&value).cloned().unwrap_or_else(|| Sum::from([(Some(value), 1)])),
            Operand::Constant(_) => Some((None, self.survey.module.as_signed(operand)?))
                .filter(|&(_, number)| number != 0)
                .into_iter()
                .collect(),
        })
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
