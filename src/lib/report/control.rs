//! The reports on control flow. Every list of blocks but the successors is in the order of the text.

use indexmap::IndexSet;
use serde::Serialize;

use super::{Budget, ByName, each_function};
use crate::analysis::{Cfg, Dominators, Frontiers, Groups, Loops};
use crate::ir::Block;
use crate::syntax::{Error, Name, Program};

/// A block's place in the control-flow graph.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Edges {
    /// The blocks with an edge to it, reachable or not.
    pub predecessors: Vec<Name>,
    /// Whether some path from the entry leads to it.
    pub reachable: bool,
    /// The labels of its last instruction, each once, and then the next block if control can carry on.
    pub successors: Vec<Name>,
}

/// The control-flow graph, by function and block. Each function's entry comes first, and has no predecessor.
pub fn cfg(program: &Program) -> Result<ByName<ByName<Edges>>, Error> {
    each_function(program, |subject| {
        let blocks = &subject.function.blocks;
        let edges: IndexSet<(Block, Block)> =
            blocks.iter().flat_map(|(from, data)| data.targets.iter().map(move |&to| (from, to))).collect();
        let successors: Groups<Block, Block> = edges.iter().copied().collect();
        let predecessors: Groups<Block, Block> = edges.iter().map(|&(from, to)| (to, from)).collect();
        let reachable = subject.function.reachable_blocks();
        let describe = |block| Edges {
            predecessors: subject.labels(&predecessors[block]),
            reachable: reachable.contains(block),
            successors: subject.labels(&successors[block]),
        };
        Ok(ByName::new(blocks.keys().map(|block| (subject.label(block), describe(block)))))
    })
}

/// A block's place in the dominator tree. Its dominators are itself and its ancestors there.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Dominance {
    /// The blocks whose immediate dominator it is.
    pub children: Vec<Name>,
    /// Its immediate dominator. The entry has none.
    pub idom: Option<Name>,
}

/// The dominator tree, by function and block.
pub fn dominators(program: &Program) -> Result<ByName<ByName<Dominance>>, Error> {
    each_function(program, |subject| {
        let tree = Dominators::of(&Cfg::of(subject.function));
        let children: Groups<Block, Block> =
            subject.function.blocks.keys().filter_map(|block| Some((tree.immediate(block)?, block))).collect();
        Ok(subject.each_block(|block| Dominance {
            children: subject.labels(&children[block]),
            idom: tree.immediate(block).map(|parent| subject.label(parent)),
        }))
    })
}

/// The dominance frontiers, by function and block: the blocks that it does not strictly dominate, though it dominates
/// one of their predecessors.
pub fn frontiers(program: &Program) -> Result<ByName<ByName<Vec<Name>>>, Error> {
    let mut budget = Budget::new();
    each_function(program, |subject| {
        let function = subject.function;
        let cfg = Cfg::of(function);
        let frontiers =
            Frontiers::exact(&cfg, &Dominators::of(&cfg), budget.0).ok_or_else(|| Budget::exceeded(function))?;
        budget.spend(function.blocks.keys().map(|block| frontiers[block].len()).sum(), function)?;
        Ok(subject.each_block(|block| {
            let mut frontier = frontiers[block].to_vec();
            frontier.sort_unstable();
            subject.labels(&frontier)
        }))
    })
}

/// A natural loop. All the back edges to one header make one loop.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Loop {
    /// The header and every block that reaches a latch without passing it, those of inner loops included.
    pub blocks: Vec<Name>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// The blocks that the header dominates and that have an edge back to it.
    pub latches: Vec<Name>,
    /// The header of the smallest loop around this one.
    pub parent: Option<Name>,
}

/// The natural loops, by function and header. A cycle with two ways in is not one.
pub fn loops(program: &Program) -> Result<ByName<ByName<Loop>>, Error> {
    let mut budget = Budget::new();
    each_function(program, |subject| {
        let cfg = Cfg::of(subject.function);
        let loops = Loops::of(&cfg, &Dominators::of(&cfg));
        let blocks = || subject.function.blocks.keys();
        budget.spend(blocks().map(|block| loops.depth(block) as usize).sum(), subject.function)?;
        let around = |block| std::iter::successors(loops.innermost(block), |&inner| loops.all[inner].parent);
        let members: Groups<_, Block> = blocks().flat_map(|block| around(block).map(move |id| (id, block))).collect();

        let headed_by = |block| loops.innermost(block).filter(|&id| loops.all[id].header == block);
        Ok(ByName::new(blocks().filter_map(headed_by).map(|id| {
            let data = &loops.all[id];
            let described = Loop {
                blocks: subject.labels(&members[id]),
                depth: data.depth,
                latches: subject.labels(&data.latches),
                parent: data.parent.map(|parent| subject.label(loops.all[parent].header)),
            };
            (subject.label(data.header), described)
        })))
    })
}
