//! Putting a block on an edge, for code that must run only when control goes that way.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::{Block, BlockData, Function, Inst};

impl Function {
    /// Splits each edge `(from, to)` with a new block that holds `code`. Blocks are renumbered.
    ///
    /// The new block goes just above `to` when no other block falls in from there, since then it needs no jump.
    pub fn split_edges(&mut self, edges: Vec<((Block, Block), Vec<Inst>)>) {
        if edges.is_empty() {
            return;
        }
        let old_blocks = self.blocks.keys();
        let mut has_fall_in = EntitySet::new();
        let falling = self.blocks.iter().filter(|(block, _)| self.falls_through(*block));
        has_fall_in.extend(falling.filter_map(|(_, data)| data.targets.last().copied()));

        let mut above = SecondaryMap::<Block, Option<Block>>::new();
        let mut below = SecondaryMap::<Block, Vec<Block>>::new();
        let mut middles = FxHashMap::default();
        for ((from, to), code) in edges {
            let is_fall_in = self.falls_through(from) && self.blocks[from].targets.last() == Some(&to);
            let middle = self.blocks.push(BlockData { body: code, ..BlockData::leading_to(to) });
            self.blocks[from].retarget(to, middle);
            middles.insert((from, to), middle);
            if has_fall_in.insert(to) || is_fall_in {
                above[to] = Some(middle);
            } else {
                below[from].push(middle);
            }
        }
        for (to, data) in self.blocks.iter_mut() {
            for (from, _) in data.phis.iter_mut().flat_map(|phi| &mut phi.inputs) {
                *from = middles.get(&(*from, to)).copied().unwrap_or(*from);
            }
        }
        let placed = |block| above[block].into_iter().chain([block]).chain(below[block].iter().copied());
        self.arrange(&old_blocks.flat_map(placed).collect::<Vec<_>>());
    }
}
