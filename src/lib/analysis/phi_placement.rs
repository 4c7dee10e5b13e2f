//! Phi placement: where the definitions of a variable meet, and which one is in force at any point.
//!
//! Different definitions can first meet only at the *joins* in their iterated dominance frontier (Cytron, Ferrante,
//! Rosen, Wegman and Zadeck, *Efficiently Computing Static Single Assignment Form*, 1991). Those are where phis go.
//!
//! ```text
//! .top:  x = const 1;  br c .then .join;
//! .then: x = const 2;                        # the frontier of .then is .join,
//! .join: print x;                            # so the join is in force here, and not either `const`
//! ```
//!
//! Count each join as a definition too, and exactly one is in force at any point: the nearest that dominates it.
//! Along the preorder of the dominator tree that changes only at a definition or at the end of its subtree, so a
//! sorted list of the changes answers every question by binary search.
//!
//! The cost depends on the definitions and their joins, and not on the size of the function. A variable deep in a
//! nest has a join at every level, though, so those that no read could notice are not looked for.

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
    order: Order,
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
        let order = Order::of(cfg);
        Self {
            order,
            dominators,
            frontiers,
            joins: vec![],
            is_join: SecondaryMap::new(),
            sites: vec![],
            changes: vec![],
        }
    }

    /// Starts on a new set of definitions. `scope` must dominate them and every point that will be asked about;
    /// joins outside it are not looked for.
    pub fn place(&mut self, definitions: impl Iterator<Item = Point>, scope: Block) {
        self.place_up_to(u32::MAX, definitions, scope);
    }

    /// Like [`place`](Self::place), if only `reads` will be asked about, and points that lead to them within `scope`.
    pub fn place_for(
        &mut self,
        reads: impl Iterator<Item = Point>,
        definitions: impl Iterator<Item = Point>,
        scope: Block,
    ) {
        let last_read = reads.map(|point| self.order.ranks[point.block]).max().unwrap_or(0);
        self.place_up_to(self.order.point_of_no_return(last_read, scope), definitions, scope);
    }

    fn place_up_to(&mut self, last_rank: u32, definitions: impl Iterator<Item = Point>, scope: Block) {
        self.joins.drain(..).for_each(|join| self.is_join[join] = false);
        self.sites.clear();
        self.sites.extend(definitions.enumerate().map(|(index, point)| (point, Nearest::Definition(index))));
        let mut done = 0;
        while let Some(&(Point { block, .. }, _)) = self.sites.get(done) {
            done += 1;
            for &join in &self.frontiers[block] {
                let is_inside = join != scope && self.dominators.dominates(scope, join);
                if is_inside && self.order.ranks[join] <= last_rank && !self.is_join[join] {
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

/// Blocks ranked in reverse postorder. Control passes to a lower rank only by an edge that closes a cycle.
struct Order {
    ranks: SecondaryMap<Block, u32>,
    /// For each rank, the edge `(from, to)` with `to <= rank < from` that has the highest `to`.
    ways_back: Vec<Option<(u32, u32)>>,
}

impl Order {
    fn of(cfg: &Cfg) -> Self {
        let mut ranks = SecondaryMap::with_capacity(cfg.reverse_postorder().len());
        cfg.reverse_postorder().iter().zip(0..).for_each(|(&block, rank)| ranks[block] = rank);
        let mut open = Vec::new();
        let way_back = |(&block, rank): (&Block, u32)| {
            open.extend(cfg.predecessors(block).iter().map(|&from| (ranks[from], rank)).max());
            while open.pop_if(|(from, _)| *from <= rank).is_some() {}
            open.last().copied()
        };
        Self { ways_back: cfg.reverse_postorder().iter().zip(0..).map(way_back).collect(), ranks }
    }

    /// A rank past which control cannot get back to `rank` or below, without leaving `scope` or starting it afresh.
    fn point_of_no_return(&self, mut rank: u32, scope: Block) -> u32 {
        // To give up costs only the saving, where to go on might cost more than it saves.
        const MOST_LOOPS_LEFT: usize = 32;
        for _ in 0..MOST_LOOPS_LEFT {
            match self.ways_back[rank as usize] {
                Some((from, to)) if to > self.ranks[scope] => rank = from,
                _ => return rank,
            }
        }
        u32::MAX
    }
}

fn place_in_preorder(point: Point, dominators: &Dominators) -> (u32, u32) {
    (dominators.subtree(point.block).start, point.step)
}
