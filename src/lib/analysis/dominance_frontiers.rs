//! Dominance frontiers: the frontier of `a` holds the joins where its dominance ends, so that a definition in `a`
//! may meet another. Each is found by climbing the tree from a join's predecessors to its immediate dominator
//! (Cooper, Harvey and Kennedy, *A Simple, Fast Dominance Algorithm*, 2001).

use std::ops::Index;

use cranelift_entity::SecondaryMap;

use super::{Cfg, Dominators, Groups};
use crate::ir::Block;

#[derive(Clone, Debug)]
pub struct Frontiers(Groups<Block, Block>);

impl Frontiers {
    /// The frontiers by the book. In a nest of loops they can be quadratic in its depth, so this gives up once
    /// they hold more than `limit` blocks in all.
    pub fn exact(cfg: &Cfg, dominators: &Dominators, limit: usize) -> Option<Self> {
        Self::climb(cfg, dominators, false, limit)
    }

    /// Smaller sets with the same iterated frontier: a block in a loop lists the loop's header, and leaves it to
    /// the header to list the joins around the loop.
    pub fn for_iteration(cfg: &Cfg, dominators: &Dominators) -> Self {
        Self::climb(cfg, dominators, true, usize::MAX).expect("there is no limit")
    }

    fn climb(cfg: &Cfg, dominators: &Dominators, skip_loops: bool, limit: usize) -> Option<Self> {
        let mut pairs = Vec::new();
        let mut latest_join = SecondaryMap::<Block, Option<Block>>::new();
        // A block that strictly dominates this one and is in its frontier.
        let mut header = SecondaryMap::<Block, Option<Block>>::new();
        for &join in dominators.preorder().iter().rev() {
            for &predecessor in cfg.predecessors(join) {
                let mut runner = Some(predecessor);
                while let Some(block) = runner.filter(|_| runner != dominators.immediate(join)) {
                    if latest_join[block].replace(join) == Some(join) {
                        break;
                    }
                    runner = header[block];
                    if runner.is_none() {
                        pairs.push((block, join));
                        runner = dominators.immediate(block);
                        if skip_loops && block != join && dominators.dominates(join, block) {
                            header[block] = Some(join);
                        }
                    }
                }
            }
            if pairs.len() > limit {
                return None;
            }
        }
        Some(Self(pairs.into()))
    }
}

impl Index<Block> for Frontiers {
    type Output = [Block];

    fn index(&self, block: Block) -> &[Block] {
        &self.0[block]
    }
}
