//! The form that the bytecode engine and the JIT both start from: a well-typed function as steps on untagged words.
//!
//! Lowering settles everything that the two engines would otherwise each have to get right. A pointer becomes two
//! independent words, its handle and its offset. Phis, `set` and `get` become copies. The few variables that may be
//! undefined get a word that says whether they are. Counting becomes a cost for each block, and `--max-steps` becomes
//! explicit checks. Both engines number slots alike, so a run can pass from one to the other at any block.

mod arithmetic;
mod build;
mod phis;
mod places;
mod simplify;

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use smallvec::SmallVec;

pub use arithmetic::compute;

use super::Options;
use super::limits::StackUse;
use super::trap::Trap;
use super::value::Kind;
use crate::analysis::{VarTypes, signatures, static_types};
use crate::ir::{FuncId, Module, Op};
use crate::syntax::{Error, Program};

/// A program that is known to be statically well typed. The fast engines rely on that for memory safety.
pub struct TypedProgram<'a> {
    source: &'a Program,
    pub module: Module,
    types: PrimaryMap<FuncId, VarTypes>,
}

impl<'a> TypedProgram<'a> {
    /// The error says why only the reference engine can run the program.
    pub fn new(source: &'a Program) -> Result<Self, Error> {
        let module = Module::from_program(source)?;
        if let Some(function) = module.functions.values().find(|function| function.speculates()) {
            return Err(function.error("it uses speculation"));
        }
        let signatures = signatures(&module);
        let types =
            module.functions.keys().map(|id| static_types(&module, id, &signatures)).collect::<Result<_, _>>()?;
        Ok(Self { source, module, types })
    }

    pub fn lower(&self, function: u32, options: &Options) -> Routine {
        let mut routine = build::build(self, FuncId::from_u32(function), options);
        simplify::simplify(&mut routine);
        routine
    }
}

/// The index of a word in a frame.
pub type Slot = u32;

pub struct Routine {
    /// Its index in the program.
    pub function: u32,
    /// In reverse postorder, so every cycle has a jump to a block that is not later.
    pub blocks: Vec<Block>,
    /// The arguments arrive in the first slots.
    pub param_words: u32,
    pub is_float: Vec<bool>,
    /// For each slot, how many reads come before any write in their block. With none, it is dead between blocks.
    pub exposed_reads: Vec<u32>,
    pub frame: StackUse,
}

impl Routine {
    pub fn size(&self) -> usize {
        self.blocks.iter().map(|block| block.steps.len()).sum()
    }

    /// Each edge, as the indices of its source and its target.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        let edges_of = |(source, block): (usize, &Block)| block.targets.clone().into_iter().map(move |it| (source, it));
        self.blocks.iter().enumerate().flat_map(edges_of)
    }
}

#[derive(Default)]
pub struct Block {
    /// How many instructions there are up to and including the first call, or to the end. Paid on entry.
    pub cost: u32,
    /// The last one leaves the block.
    pub steps: Vec<Step>,
    pub targets: SmallVec<[usize; 2]>,
    /// How many loops hold it.
    pub loop_depth: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Slot(Slot),
    Word(u64),
}

impl Operand {
    pub const ZERO: Self = Self::Word(0);

    pub fn slot(self) -> Option<Slot> {
        match self {
            Self::Slot(slot) => Some(slot),
            Self::Word(_) => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    pub action: Action,
    /// No slot, one, or the two of a pointer.
    pub dest: Range<Slot>,
    pub args: SmallVec<[Operand; 2]>,
    /// The index in the source function of the instruction to blame for a failure.
    pub site: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Copy,
    /// One of the operations of [`compute`]. It always has two operands, though it may ignore the second.
    Compute(Op),
    Select,
    /// The operands are a handle and two words that add up to the offset.
    Load(Kind),
    /// Likewise, and then the value.
    Store(Kind),
    /// Gives the handle alone.
    Alloc(Kind),
    Free,
    /// One value, always as two words, and the space or line end after it.
    Print {
        kind: Kind,
        ends_line: bool,
    },
    PutByte,
    /// `resume_cost` is like a block's cost, for what follows the call.
    Call {
        callee: u32,
        resume_cost: u32,
    },
    /// The operands are a variable's state and, for a phi, the label that control came from.
    Require(Requirement),
    /// Fails if the count is over the limit, leaving out what has been paid for beyond this step's instruction.
    CheckSteps {
        prepaid: u32,
        limit: u64,
    },
    /// Fails if the run has been interrupted.
    Poll,

    Jump,
    /// To the first target if the comparison holds, and otherwise to the second.
    Branch(Op),
    Return,
    /// The end of a function that should have returned a value. Only the first call of `@main` may get here.
    MissingReturn,
    Exit,
}

impl Step {
    /// Whether it can neither fail nor be observed, but through its result.
    fn is_pure(&self) -> bool {
        match self.action {
            Action::Copy | Action::Select => true,
            Action::Compute(Op::Div) => matches!(self.args[1], Operand::Word(1..)),
            Action::Compute(op) => op.is_pure(),
            _ => false,
        }
    }

    pub fn reads(&self) -> impl Iterator<Item = Slot> {
        self.args.iter().filter_map(|operand| operand.slot())
    }
}

/// The states of a variable that may be undefined. A higher one allows more.
const UNASSIGNED: u64 = 0;
const UNDEF: u64 = 1;
const DEFINED: u64 = 2;

/// What an instruction needs of a variable's state. The number is that of the instruction's argument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Requirement {
    Usable(u32),
    Copyable(u32),
    ShadowSet,
    PhiInput,
}

impl Requirement {
    #[inline]
    pub fn least_state(self) -> u64 {
        if matches!(self, Self::Usable(_)) { DEFINED } else { UNDEF }
    }

    /// The trap for a state that is too low.
    #[cold]
    pub fn trap(self, state: u64, came_from: u64) -> Trap {
        match self {
            Self::Usable(operand) if state == UNDEF => Trap::UndefUsed { operand: operand as usize },
            Self::Usable(operand) | Self::Copyable(operand) => Trap::Unassigned { operand: operand as usize },
            Self::ShadowSet => Trap::ShadowUnset,
            Self::PhiInput => Trap::PhiUndefined(came_from.try_into().ok()),
        }
    }
}

/// The first instruction that did not fit the limit, given that running the one at `site` would make `count`.
/// Every block ends with a check, so the two are in one block.
pub fn first_step_over_limit(site: u32, count: u64, limit: u64) -> u32 {
    site - (count - limit - 1) as u32
}
