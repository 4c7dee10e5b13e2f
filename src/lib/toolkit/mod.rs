//! What it takes to write a pass of one's own: blocks and edges, dominance, loops, effects, fresh names and a dataflow
//! solver. It all works on the types of [`syntax`](crate::syntax), where a variable or a label is just its name.
//!
//! This pass deletes what nothing reads, if that is safe:
//!
//! ```
//! use brilkit::Program;
//! use brilkit::toolkit::{Effects, Graph};
//!
//! let mut program = Program::from_text("@main(n: int) { a: int = add n n; b: int = div n n; }")?;
//! for function in &mut program.functions {
//!     let read: Vec<_> = function.instructions().flat_map(|it| it.args.clone()).collect();
//!     let mut graph = Graph::of(function)?;
//!     for block in &mut graph.blocks {
//!         block.body.retain(|it| !Effects::of(it).is_pure || it.dest.iter().any(|dest| read.contains(dest)));
//!     }
//!     function.instrs = graph.into_instrs();
//! }
//! assert_eq!(program.to_string().trim(), "@main(n: int) {\n  b: int = div n n;\n}");
//! # Ok::<(), brilkit::Error>(())
//! ```
//!
//! `examples/licm.rs` is a larger one. Test yours with `bril-fuzz --pass`.

mod control_flow;
mod graph;
#[cfg(test)]
mod tests;

pub use control_flow::{ControlFlow, Loop};
pub use graph::{Block, Graph};

pub use crate::analysis::dataflow::solver::{Direction, Ends, Problem};
use crate::ir::{FreshNames, Op};
use crate::syntax::{Code, Function, Instruction, Name};

/// What an instruction may do besides computing its result, given operands of the right types. A `call` or an
/// unknown opcode may do anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effects {
    /// It depends on its operands alone and can neither fail nor have an effect. So it may be deleted if nothing
    /// reads its result, and moved to wherever its operands have the same values. `phi`, `set`, `get` and `undef` are
    /// not pure.
    pub is_pure: bool,
    /// It can end the run with an error, as `div` and `load` can.
    pub can_fail: bool,
    /// Its result depends on the heap.
    pub reads_memory: bool,
    /// It can store to a cell, or free one.
    pub writes_memory: bool,
    /// It can print, or choose the exit status.
    pub writes_output: bool,
    /// It bears on which instruction runs next, other than by failing.
    pub moves_control: bool,
}

impl Effects {
    /// Going by the opcode alone.
    pub fn of(instruction: &Instruction) -> Self {
        let op = Op::named(&instruction.op).unwrap_or(Op::Unknown);
        let info = op.info();
        Self {
            is_pure: op.is_pure() && op.is_repeatable() && op != Op::Set,
            can_fail: info.can_fail,
            reads_memory: info.reads_memory,
            writes_memory: info.writes_memory,
            writes_output: info.writes_output,
            moves_control: info.moves_control,
        }
    }
}

/// Hands out names for new variables and labels.
pub struct Names(FreshNames);

impl Names {
    /// They will differ from every variable and label of `function`, and from each other.
    pub fn avoiding(function: &Function) -> Self {
        let mut taken = FreshNames::default();
        let mut take = |name: &Name| _ = taken.reserve(name);
        function.args.iter().for_each(|parameter| take(&parameter.name));
        for code in &function.instrs {
            match code {
                Code::Label(label) => take(&label.name),
                Code::Instruction(it) => it.dest.iter().chain(&it.args).chain(&it.labels).for_each(&mut take),
            }
        }
        Self(taken)
    }

    /// `wanted` if that is free, and otherwise a numbered version such as `wanted.1`.
    pub fn fresh(&mut self, wanted: &str) -> Name {
        self.0.fresh(&wanted.into())
    }
}
