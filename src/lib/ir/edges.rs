//! Changing the edges of the control-flow graph without breaking phis.
//!
//! A phi lists the blocks that control may come from, so an edge is recorded twice: among the targets of the block
//! that it leaves, and in each phi of the block that it enters. These edits keep the two in step.
//!
//! | What a pass has done, or wants | Edit |
//! |---|---|
//! | It moved a block's exit to another block | [`Function::rename_predecessors`] |
//! | It copied a block's exit to other blocks | [`Function::share_phi_inputs`] |
//! | It wants several edges to meet before they arrive | [`Function::gather_edges`] |
//! | It wants code to run on one edge only | [`Function::split_edges`] |
//! | It deleted edges | [`Function::arrange`], which drops their inputs |

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Block, BlockData, Function, Inst, Phi};

impl BlockData {
    /// Makes this block's phis read from `new_name(from)` what they read from `from`.
    pub fn rename_predecessors(&mut self, mut new_name: impl FnMut(Block) -> Block) {
        self.phis.iter_mut().flat_map(|phi| &mut phi.inputs).for_each(|(from, _)| *from = new_name(*from));
    }
}

impl Function {
    /// Tells every phi that the edges which left `from` now leave `new_name(from)`.
    pub fn rename_predecessors(&mut self, mut new_name: impl FnMut(Block) -> Block) {
        self.blocks.values_mut().for_each(|block| block.rename_predecessors(&mut new_name));
    }

    /// Makes each phi read from the `copies` of a block what it reads from that block. A copy may have only some of
    /// the original's edges: [`arrange`](Self::arrange) then drops the inputs that match none.
    pub fn share_phi_inputs(&mut self, copies: &SecondaryMap<Block, Vec<Block>>) {
        for phi in self.phis_mut() {
            let shared = phi.inputs.iter().flat_map(|&(from, var)| copies[from].iter().map(move |&copy| (copy, var)));
            phi.inputs.extend(shared.collect::<Vec<_>>());
        }
    }

    /// Sends the edges from `sources` to `target` through one new, empty block, and returns it. Where the sources
    /// bring different inputs to a phi of `target`, the new block gets a phi that chooses among them.
    pub fn gather_edges(&mut self, sources: &[Block], target: Block) -> Block {
        let middle = self.blocks.push(BlockData::leading_to(target));
        sources.iter().for_each(|&source| self.blocks[source].retarget(target, middle));
        let sources: FxHashSet<Block> = sources.iter().copied().collect();
        let mut phis = std::mem::take(&mut self.blocks[target].phis);
        for phi in &mut phis {
            let gathered: Vec<_> = phi.inputs.extract_if(.., |(from, _)| sources.contains(from)).collect();
            let Some(&(_, mut input)) = gathered.first() else { continue };
            if gathered.len() < sources.len() || gathered.iter().any(|&(_, var)| var != input) {
                input = self.new_version(phi.dest);
                self.blocks[middle].phis.push(Phi::new(input, phi.ty.clone(), gathered));
            }
            phi.inputs.insert(0, (middle, input));
        }
        self.blocks[target].phis = phis;
        middle
    }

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
            data.rename_predecessors(|from| middles.get(&(from, to)).copied().unwrap_or(from));
        }
        let placed = |block| above[block].into_iter().chain([block]).chain(below[block].iter().copied());
        self.arrange(&old_blocks.flat_map(placed).collect::<Vec<_>>());
    }
}
