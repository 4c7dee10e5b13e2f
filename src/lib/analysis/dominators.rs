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
    /// The entry is its own.
    parent: Block,
    /// An ancestor, at a distance such as 1, 3, 7 or 15, so that a search up the tree takes logarithmic time (Myers,
    /// *An Applicative Random-Access Stack*, 1983).
    shortcut: Block,
    depth: u32,
    number: u32,
    /// How many blocks it dominates, itself included.
    size: u32,
}

impl Dominators {
    pub fn of(cfg: &Cfg) -> Self {
        let order = cfg.reverse_postorder();
        let mut nodes = SecondaryMap::<Block, Node>::with_capacity(order.len());
        for (&(block, _), dominator) in cfg.preorder.iter().zip(immediate_dominators(cfg)) {
            nodes[block] = Node { parent: cfg.preorder[dominator].0, size: 1, ..Node::default() };
        }
        for &block in order[1..].iter().rev() {
            let Node { parent, size, .. } = nodes[block];
            nodes[parent].size += size;
        }
        let mut preorder = vec![ENTRY; order.len()];
        let mut numbered_below = SecondaryMap::<Block, u32>::with_capacity(order.len());
        for &block in &order[1..] {
            let Node { parent, size, .. } = nodes[block];
            let (above, far) = (nodes[parent], nodes[nodes[parent].shortcut]);
            let is_even = above.depth - far.depth == far.depth - nodes[far.shortcut].depth;
            let shortcut = if is_even { far.shortcut } else { parent };
            let number = above.number + 1 + numbered_below[parent];
            nodes[block] = Node { parent, shortcut, depth: above.depth + 1, number, size };
            numbered_below[parent] += size;
            preorder[number as usize] = block;
        }
        Self { nodes, preorder }
    }

    /// The nearest block that strictly dominates `block`. The entry has none.
    pub fn immediate(&self, block: Block) -> Option<Block> {
        (self.nodes[block].depth > 0).then(|| self.nodes[block].parent)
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
        let mut block = self.preorder[first as usize];
        while !self.subtree(block).contains(&last) {
            let Node { parent, shortcut, .. } = self.nodes[block];
            block = if self.subtree(shortcut).contains(&last) { parent } else { shortcut };
        }
        block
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
