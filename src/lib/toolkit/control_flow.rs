//! Edges, dominance and loops, by the index of each block.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::Graph;
use crate::analysis::{Cfg, Dominators, Loops};
use crate::ir::{self, BlockData};
use crate::syntax::{Error, Name};

/// The shape of a [`Graph`] at one moment. It stays true while only the bodies of blocks are edited.
///
/// A block that the entry does not reach has successors, but is no block's predecessor, dominates none, is dominated
/// by none and lies in no loop.
#[derive(Clone, Debug)]
pub struct ControlFlow {
    successors: Vec<Vec<usize>>,
    cfg: Cfg,
    dominators: Dominators,
}

/// A natural loop.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Loop {
    /// The only way in. It dominates the whole loop.
    pub header: usize,
    /// The blocks that go back to the header.
    pub latches: Vec<usize>,
    /// All of it, inner loops included, in reverse postorder.
    pub blocks: Vec<usize>,
    /// The block, if there is one, that every entry to the loop comes from and that goes nowhere else.
    pub preheader: Option<usize>,
}

impl ControlFlow {
    /// It fails if an edit has left the graph with no entry, or with a jump to the entry or to no block.
    pub fn of(graph: &Graph) -> Result<Self, Error> {
        let indices: FxHashMap<&Name, usize> = graph.blocks.iter().map(|block| &block.label).zip(0..).collect();
        let index = |label: &Name| match indices.get(label) {
            None => Err(Error::new(format!("label .{label} is not defined"))),
            Some(0) => Err(Error::new(format!("there is a jump to .{label}, which is the entry"))),
            Some(&index) => Ok(index),
        };
        let successors: Vec<Vec<usize>> =
            graph.blocks.iter().map(|block| block.targets().map(index).collect()).collect::<Result<_, _>>()?;
        if successors.is_empty() {
            return Err(Error::new("the graph has no block"));
        }
        let edges_only = |targets: &Vec<usize>| BlockData {
            targets: targets.iter().map(|&target| ir::Block::new(target)).collect(),
            ..BlockData::default()
        };
        let cfg = Cfg::of(&ir::Function { blocks: successors.iter().map(edges_only).collect(), ..Default::default() });
        Ok(Self { successors, dominators: Dominators::of(&cfg), cfg })
    }

    /// For each block, its [`targets`](super::Block::targets). This is what [`Problem::solve`](super::Problem::solve)
    /// takes. It does not show that a failed `guard` restores variables; [`to_ssa`](crate::passes::to_ssa) leaves none.
    pub fn successors(&self) -> &[Vec<usize>] {
        &self.successors
    }

    /// The blocks with an edge to `block`, each once.
    pub fn predecessors(&self, block: usize) -> Vec<usize> {
        indices(self.cfg.predecessors(ir::Block::new(block)))
    }

    /// The blocks that the entry reaches, each after all its predecessors but those that close a cycle.
    pub fn reverse_postorder(&self) -> Vec<usize> {
        indices(self.cfg.reverse_postorder())
    }

    /// Whether every path from the entry to `below` goes through `above`. A block dominates itself.
    pub fn dominates(&self, above: usize, below: usize) -> bool {
        let (above, below) = (ir::Block::new(above), ir::Block::new(below));
        self.cfg.is_reachable(below) && self.dominators.dominates(above, below)
    }

    /// The nearest other block that dominates `block`. The entry has none.
    pub fn immediate_dominator(&self, block: usize) -> Option<usize> {
        self.dominators.immediate(ir::Block::new(block)).map(EntityRef::index)
    }

    /// Inner loops come before those around them. A cycle with two ways in is no loop.
    pub fn loops(&self) -> Vec<Loop> {
        let loops = Loops::of(&self.cfg, &self.dominators);
        let describe = |header: usize, latches: Vec<usize>| {
            let entries = self.predecessors(header).len() - latches.len();
            let preheader =
                self.immediate_dominator(header).filter(|&it| entries == 1 && self.successors[it] == [header]);
            Loop { header, latches, blocks: Vec::new(), preheader }
        };
        let mut found = Vec::from_iter(loops.all.values().map(|it| describe(it.header.index(), indices(&it.latches))));
        for &block in self.cfg.reverse_postorder() {
            let around = std::iter::successors(loops.innermost(block), |&id| loops.all[id].parent);
            around.for_each(|id| found[id.index()].blocks.push(block.index()));
        }
        found
    }
}

fn indices(blocks: &[ir::Block]) -> Vec<usize> {
    blocks.iter().map(|block| block.index()).collect()
}
