//! Which blocks lie on every path from the entry to which others.
//!
//! The dominator tree comes from the simple form of Lengauer and Tarjan's algorithm ("A Fast
//! Algorithm for Finding Dominators in a Flowgraph", 1979), which takes O(m log n) on any graph.
//! Each subtree then gets a range of numbers, so that a query is two comparisons.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::Predecessors;
use crate::llvm::read::module::BlockId;

pub(super) struct Dominators {
    /// The numbers of a block and of all that it dominates. Empty if it is unreachable.
    subtrees: SecondaryMap<BlockId, Range<usize>>,
}

impl Dominators {
    pub fn new(block_count: usize, predecessors: &Predecessors) -> Self {
        let search = Search::new(block_count, predecessors);
        let parents = immediate_dominators(&search, predecessors);
        // A dominator is found before all that it dominates, so these two loops walk the tree.
        let mut sizes = vec![1; parents.len()];
        for node in (1..parents.len()).rev() {
            sizes[parents[node]] += sizes[node];
        }
        let mut next_free = vec![0; parents.len()];
        let mut subtrees = SecondaryMap::new();
        for (node, &block) in search.blocks.iter().enumerate() {
            let start = next_free[parents[node]];
            next_free[parents[node]] += sizes[node];
            next_free[node] = start + 1;
            subtrees[block] = start..start + sizes[node];
        }
        Self { subtrees }
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        !self.subtrees[block].is_empty()
    }

    /// Whether every path to `block`, which is reachable, passes `dominator`.
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        self.subtrees[dominator].contains(&self.subtrees[block].start)
    }
}

/// A depth-first search. A node is the position of a block in the order of discovery.
#[derive(Default)]
struct Search {
    blocks: Vec<BlockId>,
    nodes: SecondaryMap<BlockId, Option<usize>>,
    parents: Vec<usize>,
}

impl Search {
    fn new(block_count: usize, predecessors: &Predecessors) -> Self {
        let mut successors = Predecessors::new();
        for block in (0..block_count).map(BlockId::new) {
            predecessors[block].iter().for_each(|&from| successors[from].push(block));
        }
        let mut search = Self::default();
        let mut pending = vec![(BlockId::ENTRY, 0)];
        while let Some((block, parent)) = pending.pop() {
            if search.nodes[block].is_none() {
                let node = search.blocks.len();
                search.nodes[block] = Some(node);
                search.blocks.push(block);
                search.parents.push(parent);
                pending.extend(successors[block].iter().map(|&successor| (successor, node)));
            }
        }
        search
    }
}

fn immediate_dominators(search: &Search, predecessors: &Predecessors) -> Vec<usize> {
    let count = search.blocks.len();
    let mut forest = Forest {
        ancestors: vec![None; count],
        best: (0..count).collect(),
        semidominators: (0..count).collect(),
        path: Vec::new(),
    };
    let mut dominators = vec![0; count];
    let mut semidominated = vec![Vec::new(); count];
    for node in (1..count).rev() {
        for from in predecessors[search.blocks[node]].iter().filter_map(|&block| search.nodes[block]) {
            let best = forest.best_above(from);
            forest.semidominators[node] = forest.semidominators[node].min(forest.semidominators[best]);
        }
        semidominated[forest.semidominators[node]].push(node);
        let parent = search.parents[node];
        forest.ancestors[node] = Some(parent);
        for waiting in std::mem::take(&mut semidominated[parent]) {
            let best = forest.best_above(waiting);
            dominators[waiting] =
                if forest.semidominators[best] < forest.semidominators[waiting] { best } else { parent };
        }
    }
    for node in 1..count {
        if dominators[node] != forest.semidominators[node] {
            dominators[node] = dominators[dominators[node]];
        }
    }
    dominators
}

/// The part of the search tree that has been processed, with its paths compressed.
struct Forest {
    ancestors: Vec<Option<usize>>,
    best: Vec<usize>,
    semidominators: Vec<usize>,
    path: Vec<(usize, usize)>,
}

impl Forest {
    /// The node with the least semidominator on the path from `node` up to, but without, its root.
    fn best_above(&mut self, node: usize) -> usize {
        let mut current = node;
        while let Some(ancestor) = self.ancestors[current]
            && self.ancestors[ancestor].is_some()
        {
            self.path.push((current, ancestor));
            current = ancestor;
        }
        while let Some((current, ancestor)) = self.path.pop() {
            if self.semidominators[self.best[ancestor]] < self.semidominators[self.best[current]] {
                self.best[current] = self.best[ancestor];
            }
            self.ancestors[current] = self.ancestors[ancestor];
        }
        self.best[node]
    }
}

#[cfg(test)]
mod tests {
    use rand_chacha::ChaCha8Rng;
    use rand_chacha::rand_core::{Rng, SeedableRng};

    use super::*;

    /// The definition: which blocks can be reached without passing `avoided`.
    fn reachable(count: usize, edges: &[(usize, usize)], avoided: Option<usize>) -> Vec<bool> {
        let mut reached = vec![false; count];
        reached[0] = avoided != Some(0);
        for _ in 0..count {
            for &(from, to) in edges {
                reached[to] |= reached[from] && avoided != Some(to);
            }
        }
        reached
    }

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut below = |bound: usize| random.next_u32() as usize % bound;
        for _ in 0..1000 {
            let count = 2 + below(12);
            let edges: Vec<_> = (0..below(3 * count)).map(|_| (below(count), 1 + below(count - 1))).collect();
            let mut predecessors = Predecessors::new();
            edges.iter().for_each(|&(from, to)| predecessors[BlockId::new(to)].push(BlockId::new(from)));
            let dominators = Dominators::new(count, &predecessors);
            let reached = reachable(count, &edges, None);
            for above in 0..count {
                assert_eq!(dominators.is_reachable(BlockId::new(above)), reached[above], "{edges:?}");
                let without = reachable(count, &edges, Some(above));
                for block in (0..count).filter(|&block| reached[block]) {
                    let found = dominators.dominates(BlockId::new(above), BlockId::new(block));
                    assert_eq!(found, !without[block], "{above} over {block} in {edges:?}");
                }
            }
        }
    }
}
