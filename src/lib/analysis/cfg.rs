//! The control-flow graph, seen from the entry: unreachable blocks are in no order and are no block's predecessors.

use cranelift_entity::SecondaryMap;

use super::Groups;
use crate::ir::{Block, ENTRY, Function};

#[derive(Clone, Debug)]
pub struct Cfg {
    predecessors: Groups<Block, Block>,
    reverse_postorder: Vec<Block>,
    /// The blocks as a depth-first search first met them, each with the index here of the block it came from.
    pub(super) preorder: Vec<(Block, u32)>,
    /// Each reachable block's index in `preorder`.
    pub(super) discovered: SecondaryMap<Block, Option<u32>>,
}

impl Cfg {
    pub fn of(function: &Function) -> Self {
        let mut discovered = SecondaryMap::with_capacity(function.blocks.len());
        discovered[ENTRY] = Some(0);
        let mut preorder = vec![(ENTRY, 0)];
        let mut postorder = Vec::with_capacity(function.blocks.len());
        // Taking targets last to first makes the reverse postorder follow the text where it can.
        let mut path = vec![(0, function.blocks[ENTRY].targets.iter().rev())];
        while let Some((index, targets)) = path.last_mut() {
            if let Some(&next) = targets.find(|&&target| discovered[target].is_none()) {
                let next_index = preorder.len() as u32;
                discovered[next] = Some(next_index);
                preorder.push((next, *index));
                path.push((next_index, function.blocks[next].targets.iter().rev()));
            } else {
                postorder.push(preorder[*index as usize].0);
                path.pop();
            }
        }
        postorder.reverse();

        let mut latest_source = SecondaryMap::<Block, Option<Block>>::with_capacity(function.blocks.len());
        let mut edges = Vec::new();
        for (block, data) in function.blocks.iter().filter(|(block, _)| discovered[*block].is_some()) {
            let distinct = data.targets.iter().filter(|&&target| latest_source[target].replace(block) != Some(block));
            edges.extend(distinct.map(|&target| (target, block)));
        }
        Self { predecessors: edges.into(), reverse_postorder: postorder, preorder, discovered }
    }

    /// The reachable blocks with an edge to `block`, each once, in the order of the text.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// The reachable blocks, each after all its predecessors but those that close a cycle.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.discovered[block].is_some()
    }
}
