//! The one intermediate representation, for programs in and out of SSA.
//!
//! A [`Function`] is a list of basic blocks. Variables, blocks and functions are dense ids, so facts about them sit
//! in plain side tables. Each block is phis, then a body, then one instruction that leaves it. Falling through to a
//! label and running off the end of a function are exits of their own that cost nothing, so that reading a program
//! and writing it back never changes its instruction count.
//!
//! Names are hints: a pass may reuse one freely, and writing makes them unique. What else holds of every function
//! is listed, and checked, in `analysis/verifier.rs`.

mod edges;
mod evaluate;
mod from_syntax;
mod function;
mod identities;
mod instruction;
mod json;
mod names;
mod op;
mod to_syntax;

pub use evaluate::{ArithmeticFault, Constant, character, divide, evaluate};
pub use function::{Block, BlockData, ENTRY, FuncId, Function, Module, Param, Var};
pub use identities::{Simpler, simplify};
pub use instruction::{Foreign, Immediate, Inst, Origin, Phi};
pub use names::{ERROR_PREFIX, FreshNames, error_message_in, split_version};
pub(crate) use op::not_arithmetic;
pub use op::{Op, Slot};

/// Bril text for operations that have no opcode. The lifter calls them, and the JIT has machine instructions for them.
pub const IDIOMS: &str = include_str!("idioms.bril");
