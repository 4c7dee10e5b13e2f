//! The form that the bytecode engine and the JIT both start from: a function as steps on plain words.
//!
//! Lowering settles everything that the two engines would otherwise each have to get right.
//! - A value becomes a head and a payload, as [`Tag`] describes. Wherever [`inference`] can tell the head, it is left
//!   out; wherever it cannot tell that an operand suits its instruction, a step checks.
//! - Phis, `set`, `get` and speculation become copies.
//! - Counting becomes a cost for each block, and `--max-steps` becomes explicit checks.
//!
//! Both engines number slots alike, so a run can pass from one to the other at any block.

mod arithmetic;
mod build;
mod inference;
mod instructions;
mod lowerer;
mod phis;
mod places;
mod simplify;
mod speculation;

use std::collections::BTreeSet;
use std::ops::Range;

use smallvec::SmallVec;

pub use arithmetic::compute;
#[cfg(feature = "jit")]
pub(crate) use arithmetic::respelled;
pub use lowerer::Lowerer;

use super::heap::Element;
use super::limits::StackUse;
use super::restart::Surprise;
use super::tag::{Tag, Tags};
use super::trap::Trap;
use super::value::Kind;
use crate::ir::Op;

/// The index of a word in a frame.
pub type Slot = u32;

pub struct Routine {
    /// Its index in the program.
    pub function: u32,
    /// In reverse postorder, so every cycle has a jump to a block that is not later.
    pub blocks: Vec<Block>,
    /// The arguments arrive in the first slots.
    pub param_words: u32,
    /// Whether the result is a head and a payload, rather than one word or none.
    #[cfg_attr(not(feature = "jit"), expect(dead_code))]
    pub returns_pair: bool,
    pub is_float: Vec<bool>,
    /// For each slot, how many reads come before any write in their block. With none, it is dead between blocks.
    pub exposed_reads: Vec<u32>,
    pub frame: StackUse,
}

impl Routine {
    pub fn size(&self) -> usize {
        self.blocks.iter().map(|block| block.steps.len()).sum()
    }

    /// The blocks that a jump leads back to, in order.
    pub fn loop_heads(&self) -> BTreeSet<usize> {
        self.edges().filter(|(source, target)| target <= source).map(|(_, head)| head).collect()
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
    /// No slot, one, or a head and its payload.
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
    /// From a cell that is expected to have this layout. The operands are a handle and two words that add up to the
    /// offset.
    Load(Kind),
    /// Likewise, and then the value.
    Store(Kind),
    /// From a cell of any layout. The operands are a handle and an offset, and the result is a pair.
    LoadUnknown,
    /// Likewise, and then the pair to store.
    StoreUnknown,
    /// Gives the handle alone. `speculations` is how many are open, since each is charged like a frame.
    Alloc {
        element: Element,
        speculations: u32,
    },
    Free,
    /// Fails unless there is room for this many more frames of the function.
    Speculate(u32),
    /// One pair, and the space or line end after it.
    Print {
        ends_line: bool,
    },
    PutByte,
    /// `resume_cost` is like a block's cost, for what follows the call.
    Call {
        callee: u32,
        resume_cost: u32,
    },
    /// Fails if the first operand, a head, has one of the `offending` tags: those that it may have, but must not.
    /// For a phi, the second operand is the label that control came from.
    Require {
        requirement: Requirement,
        offending: Tags,
    },
    /// Fails unless the heads of the two choices of a `select` have one tag.
    RequireAlike,
    /// Adds one to the count of this block of the IR.
    Count(u32),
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
    /// A return that does not suit the function's signature. Only the first call of `@main` gets away with it.
    WrongReturn {
        has_value: bool,
    },
    Exit,
}

impl Step {
    /// Whether it can neither fail nor be observed, but through its result.
    pub fn is_pure(&self) -> bool {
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

/// What an instruction needs a variable to hold. A number is that of the instruction's argument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Requirement {
    Usable(u32, Kind),
    Copyable(u32),
    ShadowSet,
    PhiInput,
    /// A value of this kind, or else the run is left to the reference engine.
    Regular(Kind),
}

impl Requirement {
    pub fn allowed(self) -> Tags {
        match self {
            Self::Usable(_, kind) | Self::Regular(kind) => Tags::of_kind(kind),
            Self::Copyable(_) | Self::ShadowSet | Self::PhiInput => Tags::COPYABLE,
        }
    }

    /// The trap for a head that is not allowed.
    #[cold]
    pub fn trap(self, head: u64, came_from: u64) -> Trap {
        match (self, Tag::of_head(head)) {
            (Self::Usable(operand, _), Tag::Unassigned) | (Self::Copyable(operand), _) => {
                Trap::Unassigned { operand: operand as usize }
            }
            (Self::Usable(operand, _), Tag::Undef) => Trap::UndefUsed { operand: operand as usize },
            (Self::Usable(operand, wanted), tag) => {
                Trap::WrongType { operand: operand as usize, wanted, found: tag.kind() }
            }
            (Self::ShadowSet, _) => Trap::ShadowUnset,
            (Self::PhiInput, _) => Trap::PhiUndefined(came_from.try_into().ok()),
            (Self::Regular(_), _) => Surprise::Irregular.into(),
        }
    }
}

/// What [`Action::RequireAlike`] does.
pub fn require_alike(heads: [u64; 2]) -> Result<(), Trap> {
    let [wanted, found] = heads.map(|head| Tag::of_head(head).kind());
    if wanted == found { Ok(()) } else { Err(Trap::WrongType { operand: 2, wanted, found }) }
}

/// The first instruction that did not fit the limit, given that running the one at `site` would make `count`.
/// Every block ends with a check, so the two are in one block.
pub fn first_step_over_limit(site: u32, count: u64, limit: u64) -> u32 {
    site - (count - limit - 1) as u32
}
