//! Dominators: `a` dominates `b` if every path from the entry to `b` goes through `a`.
//!
//! The tree comes from Semi-NCA (Georgiadis, *Linear-Time Algorithms for Dominators and Related Problems*, 2005).
//! The better-known iterative algorithm is quadratic on a join with many predecessors.
//!
//! The tree is then numbered in preorder, so that the blocks that one block dominates form a range of numbers.

use cranelift_entity::SecondaryMap;

use super::Cfg;
use crate::ir::{Block, ENTRY};

/// The dominator tree of the reachable blocks. Questions about any other block have no meaningful answer.
#[derive(Clone, Debug)]
pub struct Dominators {
    nodes: SecondaryMap<Block, Node>,
    preorder: Vec<Block>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    parent: Option<Block>,
    number: u32,
    /// How many blocks it dominates, itself included.
    size: u32,
}

impl Dominators {
    pub fn of(cfg: &Cfg) -> Self {
        let order = cfg.reverse_postorder();
        let mut nodes = SecondaryMap::<Block, Node>::with_capacity(order.len());
        for (&(block, _), dominator) in cfg.preorder.iter().zip(immediate_dominators(cfg)) {
            let parent = (block != ENTRY).then_some(cfg.preorder[dominator].0);
            nodes[block] = Node { parent, number: 0, size: 1 };
        }
        for &block in order.iter().rev() {
            if let Some(parent) = nodes[block].parent {
                nodes[parent].size += nodes[block].size;
            }
        }
        let mut preorder = vec![ENTRY; order.len()];
        let mut numbered_below = SecondaryMap::<Block, u32>::with_capacity(order.len());
        for &block in order {
            if let Some(parent) = nodes[block].parent {
                nodes[block].number = nodes[parent].number + 1 + numbered_below[parent];
                numbered_below[parent] += nodes[block].size;
                preorder[nodes[block].number as usize] = block;
            }
        }
        Self { nodes, preorder }
    }

    /// The nearest block that strictly dominates `block`. The entry has none.
    pub fn immediate(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    /// A block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.subtree(above).contains(&self.nodes[below].number)
    }

    /// The reachable blocks, each followed at once by all that it dominates. Siblings are in reverse postorder.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// The indices in [`preorder`](Self::preorder) of the blocks that `block` dominates. Its own is the first.
    pub fn subtree(&self, block: Block) -> std::ops::Range<u32> {
        let Node { number, size, .. } = self.nodes[block];
        number..number + size
    }

    /// The nearest block that dominates all of `blocks`.
    pub fn common_dominator(&self, blocks: impl Iterator<Item = Block>) -> Block {
        let numbers = blocks.map(|block| self.nodes[block].number);
        let Some((first, last)) = numbers.map(|it| (it, it)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else {
            return ENTRY;
        };
        // Whatever dominates the first and the last in preorder dominates everything in between.
        std::iter::successors(Some(self.preorder[first as usize]), |&block| self.immediate(block))
            .find(|&block| self.subtree(block).contains(&last))
            .unwrap_or(ENTRY)
    }
}

/// Works on indices into the depth-first preorder, where an ancestor has a lower index than its descendants.
///
/// The semidominator of `w` is the earliest block with a path to `w` through blocks later than `w` alone. The
/// immediate dominator is then the nearest ancestor, in the tree built so far, that is not later than that.
fn immediate_dominators(cfg: &Cfg) -> Vec<usize> {
    let count = cfg.preorder.len();
    let mut dominators: Vec<usize> = cfg.preorder.iter().map(|&(_, parent)| parent as usize).collect();
    let mut semidominators: Vec<usize> = (0..count).collect();
    // A forest over the blocks already done, and the least semidominator on the way up to each `ancestors` link.
    let mut ancestors = dominators.clone();
    let mut least = semidominators.clone();
    let mut path = Vec::new();
    for w in (1..count).rev() {
        for &predecessor in cfg.predecessors(cfg.preorder[w].0) {
            let start = cfg.discovered[predecessor].expect("predecessors are reachable") as usize;
            path.extend(std::iter::successors(Some(start), |&v| Some(ancestors[v])).take_while(|&v| v > w));
            path.pop();
            while let Some(v) = path.pop() {
                least[v] = least[v].min(least[ancestors[v]]);
                ancestors[v] = ancestors[ancestors[v]];
            }
            semidominators[w] = semidominators[w].min(least[start]);
        }
        least[w] = semidominators[w];
    }
    for w in 1..count {
        while dominators[w] > semidominators[w] {
            dominators[w] = dominators[dominators[w]];
        }
    }
    dominators
}
