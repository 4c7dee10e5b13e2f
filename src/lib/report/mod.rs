//! The results of the analyses, in the program's own names: what `bril-analyze` prints.
//!
//! ```
//! use brilkit::{Program, report};
//!
//! let program = Program::from_text("@main(n: int) { eight: int = const 8; m: int = mul n eight; print m; }")?;
//! assert_eq!(report::divisibility(&program)?["main"]["m"], 3);
//! # Ok::<(), brilkit::Error>(())
//! ```
//!
//! Each function here gives one result for each function of the program, in or out of SSA. `Display` gives the
//! readable text and `Serialize` the JSON.
//!
//! A block goes by its label. A first block with none is `entry` and any other is `block`, numbered if need be, as
//! in `block.1`. Only [`cfg()`] mentions the blocks that no path from the entry reaches.
//!
//! A program is refused if the [`passes`](crate::passes) would refuse it, if two functions have one name, or if a
//! result that can be quadratic in its size would have more than ten million entries.

mod by_name;
mod control;
mod dataflow;
mod dot;
mod facts;
mod graph;
#[doc(hidden)]
pub mod page;
mod svg;
#[cfg(test)]
mod tests;
mod text;

use serde::Serialize;

pub use by_name::ByName;
pub use control::{Dominance, Edges, Loop, cfg, dominators, frontiers, loops};
pub use dataflow::{
    BlockConstants, InOut, Reaching, available_expressions, block_constants, liveness, reaching_definitions,
};
pub use facts::{ConstantDefinition, Constants, constants, divisibility};
#[doc(hidden)]
pub use {
    dot::draw,
    graph::{Counts, Picture},
    svg::draw_svg,
};

use crate::analysis::{Signatures, signatures};
use crate::ir::{Block, Function, Module, Var};
use crate::syntax::{self, Error, Name, Program};

/// One place where a variable is assigned.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Definition {
    /// The block that holds it.
    pub block: Name,
    /// Its index in the function's `instrs`, where labels count too. A parameter has none.
    pub index: Option<usize>,
    /// The instruction or parameter, in the text format.
    pub text: String,
    /// The variable that it assigns.
    pub variable: Name,
}

/// One function to report on.
struct Subject<'a> {
    source: &'a syntax::Function,
    /// Every block has a label.
    function: &'a Function,
    signatures: &'a Signatures,
}

impl Subject<'_> {
    fn label(&self, block: Block) -> Name {
        self.function.blocks[block].label.clone().expect("every block has been given a label")
    }

    fn labels(&self, blocks: &[Block]) -> Vec<Name> {
        blocks.iter().map(|&block| self.label(block)).collect()
    }

    /// What `describe` says of each reachable block.
    fn each_block<T>(&self, mut describe: impl FnMut(Block) -> T) -> ByName<T> {
        let reachable = self.function.reachable_blocks();
        let blocks = self.function.blocks.keys().filter(|block| reachable.contains(*block));
        ByName::new(blocks.map(|block| (self.label(block), describe(block))))
    }

    /// The assignment to `var` by the instruction at `index`, which is in `block`.
    fn definition(&self, var: Var, block: Block, index: usize) -> Definition {
        let (text, variable) = (self.source.instrs[index].to_string(), self.function.vars[var].clone());
        Definition { block: self.label(block), index: Some(index), text, variable }
    }
}

fn each_function<T>(
    program: &Program,
    mut analyze: impl FnMut(&Subject) -> Result<T, Error>,
) -> Result<ByName<T>, Error> {
    let mut module = Module::from_program(program)?;
    let signatures = signatures(&module);
    let mut results = ByName::new([]);
    for (source, function) in program.functions.iter().zip(module.functions.values_mut()) {
        function.make_labels_unique(|_| true);
        let result = analyze(&Subject { source, function, signatures: &signatures })?;
        if results.0.insert(source.name.clone(), result).is_some() {
            return Err(function.error(format!("function @{} is already defined", source.name)));
        }
    }
    Ok(results)
}

/// How many more entries a result may have. Some results have as many as variables times blocks, and a clear refusal
/// is better than running out of memory.
struct Budget(usize);

impl Budget {
    const ENTRIES: usize = 10_000_000;

    fn new() -> Self {
        Self(Self::ENTRIES)
    }

    fn spend(&mut self, entries: usize, function: &Function) -> Result<(), Error> {
        self.0 = self.0.checked_sub(entries).ok_or_else(|| Self::exceeded(function))?;
        Ok(())
    }

    fn exceeded(function: &Function) -> Error {
        function.error(format!("the result has more than {} entries, which is the limit", Self::ENTRIES))
    }
}
