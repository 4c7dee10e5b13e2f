//! Natural loops. An edge to a block that dominates its source is a *back edge*; its target is a loop's *header* and
//! its source a *latch*. The loop is every block that reaches a latch without passing the header. A cycle with two
//! ways in has no such header, and is not a loop here.
//!
//! Inner loops are found first and then treated as one block, so a deep nest costs no more than a flat list.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::{Cfg, Dominators, UnionFind};
use crate::ir::Block;

/// A loop of one function. A loop's id is lower than that of any loop around it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Debug)]
pub struct LoopData {
    pub header: Block,
    pub latches: Vec<Block>,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// The loops inside it, itself included, have the numbers `number..number + size`.
    number: u32,
    size: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Loops {
    pub all: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
}

impl Loops {
    pub fn of(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut loops = Self::default();
        let mut outermost_header = UnionFind::default();
        for &header in dominators.preorder().iter().rev() {
            let is_latch = |block: &Block| dominators.dominates(header, *block);
            let latches: Vec<Block> = cfg.predecessors(header).iter().copied().filter(is_latch).collect();
            if latches.is_empty() {
                continue;
            }
            let mut pending = latches.clone();
            let id = loops.all.push(LoopData { header, latches, parent: None, depth: 1, number: 0, size: 1 });
            loops.innermost[header] = Some(id);
            while let Some(block) = pending.pop() {
                let block = outermost_header.root(block);
                if block == header {
                    continue;
                }
                outermost_header.merge(block, header);
                pending.extend(cfg.predecessors(block));
                if let Some(inner) = loops.innermost[block] {
                    loops.all[inner].parent = Some(id);
                    loops.all[id].size += loops.all[inner].size;
                } else {
                    loops.innermost[block] = Some(id);
                }
            }
        }
        loops.number_from_the_outside();
        loops
    }

    fn number_from_the_outside(&mut self) {
        let mut next_outermost = 0;
        let mut next_inside = SecondaryMap::<Loop, u32>::new();
        for id in self.all.keys().rev() {
            let parent = self.all[id].parent;
            self.all[id].depth += parent.map_or(0, |parent| self.all[parent].depth);
            let next = parent.map_or(&mut next_outermost, |parent| &mut next_inside[parent]);
            self.all[id].number = *next;
            *next += self.all[id].size;
            next_inside[id] = self.all[id].number + 1;
        }
    }

    /// The smallest loop that holds `block`.
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// How many loops hold `block`.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost[block].map_or(0, |id| self.all[id].depth)
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        let LoopData { number, size, .. } = self.all[id];
        self.innermost[block].is_some_and(|inner| (number..number + size).contains(&self.all[inner].number))
    }
}
