//! What a pass is given besides its function: the analyses of the control-flow graph, what is known of the other
//! functions, and how much the program may still grow.
//!
//! Most passes change no edge, so the graph's analyses are kept from one to the next. No pass has to say whether it
//! spoiled them: they remember the edges that they were made from, and comparing costs far less than rebuilding.

use std::cell::OnceCell;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;

use super::calls::purity::{Effects, Summaries};
use super::control::restructure::tidy;
use crate::analysis::{Cfg, Dominators, Groups, Loop, Loops};
use crate::ir::{Block, Function, Inst};

#[derive(Default)]
pub(crate) struct Context {
    /// How many instructions inlining and unrolling may still add to the program.
    pub room: usize,
    /// The room also binds the passes that only ever copy a few instructions.
    pub(super) is_frugal: bool,
    /// The whole program is well typed and has no `any`, so every annotation is true. Otherwise only those that a
    /// run checks can be believed.
    pub annotations_hold: bool,
    pub(super) summaries: Summaries,
    /// The last that was made for the current function.
    pub(super) kept: Option<Rc<Graph>>,
}

impl Context {
    pub fn effects(&self, inst: &Inst) -> Effects {
        self.summaries.effects(inst)
    }

    /// Takes `size` out of the room, if there is that much.
    pub fn spend(&mut self, size: usize) -> bool {
        self.room.checked_sub(size).map(|left| self.room = left).is_some()
    }

    /// Whether a few instructions may be copied to save a jump.
    pub fn allows_small_copy(&mut self, size: usize) -> bool {
        !self.is_frugal || self.spend(size)
    }

    pub fn graph(&mut self, function: &Function) -> Rc<Graph> {
        self.kept.take_if(|graph| !graph.edges.iter().copied().eq(edges(function)));
        self.kept.get_or_insert_with(|| Rc::new(Graph::of(function))).clone()
    }

    /// The graph, once each loop has a *preheader*: a block that is the only way in and goes nowhere else.
    pub fn graph_with_preheaders(&mut self, function: &mut Function) -> Rc<Graph> {
        let graph = self.graph(function);
        let (loops, blocks) = (graph.loops(), function.blocks.len());
        for (id, data) in loops.all.iter() {
            let entries = graph.cfg.predecessors(data.header).iter().filter(|&&from| !loops.contains(id, from));
            let entries: Vec<Block> = entries.copied().collect();
            if entries.len() > 1 || function.blocks[entries[0]].jump_target().is_none() {
                function.gather_edges(&entries, data.header);
            }
        }
        if function.blocks.len() == blocks {
            return graph;
        }
        tidy(function);
        self.graph(function)
    }
}

fn edges(function: &Function) -> impl Iterator<Item = (Block, Block)> {
    function.blocks.iter().flat_map(|(from, data)| data.targets.iter().map(move |&to| (from, to)))
}

/// The analyses that depend on the edges alone, each made when first asked for.
pub(crate) struct Graph {
    edges: Vec<(Block, Block)>,
    pub cfg: Cfg,
    dominators: OnceCell<Dominators>,
    loops: OnceCell<Loops>,
    parts: OnceCell<Groups<Loop, Block>>,
}

impl Graph {
    fn of(function: &Function) -> Self {
        let (edges, cfg) = (edges(function).collect(), Cfg::of(function));
        Self { edges, cfg, dominators: OnceCell::new(), loops: OnceCell::new(), parts: OnceCell::new() }
    }

    pub fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::of(&self.cfg))
    }

    pub fn loops(&self) -> &Loops {
        let has_cycle = || self.edges.iter().any(|(from, to)| to <= from);
        self.loops.get_or_init(|| if has_cycle() { Loops::of(&self.cfg, self.dominators()) } else { Loops::default() })
    }

    /// Only for a graph [with preheaders](Context::graph_with_preheaders).
    pub fn preheader(&self, id: Loop) -> Block {
        self.dominators().immediate(self.loops().all[id].header).expect("the entry is no loop's header")
    }

    /// The blocks of a loop in reverse postorder, with each loop inside it represented by just its header.
    pub fn parts(&self, id: Loop) -> &[Block] {
        let loops = self.loops();
        let owners = |&block: &Block| {
            let around = self.loop_headed_by(block).and_then(|id| loops.all[id].parent);
            loops.innermost(block).into_iter().chain(around).map(move |id| (id, block))
        };
        &self.parts.get_or_init(|| self.cfg.reverse_postorder().iter().flat_map(owners).collect())[id]
    }

    pub fn loop_headed_by(&self, block: Block) -> Option<Loop> {
        self.loops().innermost(block).filter(|&id| self.loops().all[id].header == block)
    }

    /// Every block of a loop, the header first.
    pub fn blocks(&self, id: Loop) -> Vec<Block> {
        let (mut blocks, mut pending) = (Vec::new(), vec![id]);
        while let Some(id) = pending.pop() {
            for &block in self.parts(id) {
                match self.loop_headed_by(block).filter(|&inner| inner != id) {
                    Some(inner) => pending.push(inner),
                    None => blocks.push(block),
                }
            }
        }
        blocks
    }

    /// The loops with none inside them. The deepest come first, since they are likely to run most.
    pub fn innermost_loops(&self) -> Vec<Loop> {
        let loops = self.loops();
        let is_innermost = |&id: &Loop| self.parts(id).iter().all(|&block| loops.innermost(block) == Some(id));
        let mut ids: Vec<Loop> = loops.all.keys().rev().filter(is_innermost).collect();
        ids.sort_by_key(|&id| std::cmp::Reverse(loops.all[id].depth));
        ids
    }

    /// How many instructions each loop holds, phis apart.
    pub fn loop_sizes(&self, function: &Function) -> SecondaryMap<Loop, usize> {
        let mut sizes = SecondaryMap::new();
        for (block, data) in function.blocks.iter() {
            if let Some(id) = self.loops().innermost(block) {
                sizes[id] += data.body.len() + 1;
            }
        }
        for (id, parent) in self.loops().all.iter().filter_map(|(id, data)| Some((id, data.parent?))) {
            sizes[parent] += sizes[id];
        }
        sizes
    }
}
