//! Which definition of a variable is in force at a point, at a cost that depends on the definitions alone.
//!
//! Different definitions can first meet only at the *joins* in their iterated dominance frontier (Cytron and others,
//! 1991). Count each join as a definition too, and exactly one is in force at any point: the nearest that dominates
//! it. Along the preorder of the dominator tree that changes only at a definition or at the end of its subtree, so
//! a sorted list of the changes answers every question by binary search.

use cranelift_entity::SecondaryMap;

use super::{Cfg, Dominators, Frontiers};
use crate::ir::Block;

/// A place in a reachable block. A join has step 0, and the things that the block does count from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub block: Block,
    pub step: u32,
}

impl Point {
    /// Where the phis of a block's successors read their inputs.
    pub fn end_of(block: Block) -> Self {
        Self { block, step: u32::MAX }
    }

    /// Whether every path to `later` has passed this point first.
    pub fn strictly_dominates(self, later: Self, dominators: &Dominators) -> bool {
        if self.block == later.block { self.step < later.step } else { dominators.dominates(self.block, later.block) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Nearest {
    /// Whatever was in force on entering the scope.
    Outside,
    /// The definition with this index.
    Definition(usize),
    /// The definitions in force at the ends of this block's predecessors.
    Join(Block),
}

/// Answers for one set of definitions at a time, and keeps its buffers for the next.
pub struct NearestDefinitions<'a> {
    dominators: &'a Dominators,
    frontiers: Frontiers,
    joins: Vec<Block>,
    is_join: SecondaryMap<Block, bool>,
    sites: Vec<(Point, Nearest)>,
    /// What is in force after each place in preorder.
    changes: Vec<((u32, u32), Nearest)>,
}

impl<'a> NearestDefinitions<'a> {
    pub fn new(cfg: &Cfg, dominators: &'a Dominators) -> Self {
        let frontiers = Frontiers::for_iteration(cfg, dominators);
        Self { dominators, frontiers, joins: vec![], is_join: SecondaryMap::new(), sites: vec![], changes: vec![] }
    }

    /// Starts on a new set of definitions. `scope` must dominate them and every point that will be asked about;
    /// joins outside it are not looked for.
    pub fn place(&mut self, definitions: impl Iterator<Item = Point>, scope: Block) {
        self.joins.drain(..).for_each(|join| self.is_join[join] = false);
        self.sites.clear();
        self.sites.extend(definitions.enumerate().map(|(index, point)| (point, Nearest::Definition(index))));
        let mut done = 0;
        while let Some(&(Point { block, .. }, _)) = self.sites.get(done) {
            done += 1;
            for &join in &self.frontiers[block] {
                if join != scope && self.dominators.dominates(scope, join) && !self.is_join[join] {
                    self.is_join[join] = true;
                    self.joins.push(join);
                    self.sites.push((Point { block: join, step: 0 }, Nearest::Join(join)));
                }
            }
        }
        self.list_changes();
    }

    fn list_changes(&mut self) {
        let dominators = self.dominators;
        self.sites.sort_by_key(|&(point, _)| place_in_preorder(point, dominators));
        self.changes.clear();
        // The sites whose subtrees we are in, each with the number of the first block beyond.
        let mut open = smallvec::SmallVec::<[(u32, Nearest); 8]>::new();
        for site in self.sites.iter().map(Some).chain([None]) {
            let number = site.map_or(u32::MAX, |(point, _)| dominators.subtree(point.block).start);
            while let Some(&(end, _)) = open.last().filter(|(end, _)| *end <= number) {
                open.pop();
                self.changes.push(((end, 0), open.last().map_or(Nearest::Outside, |&(_, outer)| outer)));
            }
            if let Some(&(point, nearest)) = site {
                open.push((dominators.subtree(point.block).end, nearest));
                self.changes.push(((number, point.step), nearest));
            }
        }
    }

    /// What is in force just before `point`.
    pub fn before(&self, point: Point) -> Nearest {
        let place = place_in_preorder(point, self.dominators);
        let passed = self.changes.partition_point(|&(change, _)| change < place);
        passed.checked_sub(1).map_or(Nearest::Outside, |latest| self.changes[latest].1)
    }

    /// The iterated dominance frontier of the definitions, within the scope.
    pub fn joins(&self) -> &[Block] {
        &self.joins
    }
}

fn place_in_preorder(point: Point, dominators: &Dominators) -> (u32, u32) {
    (dominators.subtree(point.block).start, point.step)
}
