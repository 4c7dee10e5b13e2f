//! Changes to the control-flow graph that several passes make, each keeping a function in strict SSA.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashSet;

use crate::analysis::{Cfg, Dominators, Loop, Loops, UnionFind};
use crate::ir::{Block, BlockData, Function, Op, Phi, Var};
use crate::passes::ssa;

/// Makes every reader of a variable read the root of its set.
pub(crate) fn apply_replacements(function: &mut Function, mut replacements: UnionFind<Var>) {
    function.replace_reads(|var| replacements.root(var));
}

/// Drops what is unreachable and puts the rest in reverse postorder, which reads much as people write.
pub(crate) fn tidy(function: &mut Function) {
    let mut order = Cfg::of(function).reverse_postorder().to_vec();
    // Only the last block can run off the end without a `ret`.
    if let Some(end) = order.iter().rposition(|&block| function.blocks[block].exit.op == Op::End) {
        order[end..].rotate_left(1);
    }
    function.arrange(&order);
}

/// Makes each phi read from the `copies` of a block what it reads from that block. [`tidy`] then drops the inputs
/// that match no edge.
pub(crate) fn share_phi_inputs(function: &mut Function, copies: &SecondaryMap<Block, Vec<Block>>) {
    for phi in function.phis_mut() {
        let from_copies = phi.inputs.iter().flat_map(|&(from, var)| copies[from].iter().map(move |&copy| (copy, var)));
        phi.inputs.extend(from_copies.collect::<Vec<_>>());
    }
}

/// A request for a second copy of a block, for some of its predecessors to go to instead.
pub(crate) struct Duplicate {
    pub block: Block,
    pub predecessors: Vec<Block>,
    /// The target that the copy is known to take, if any.
    pub goes_to: Option<Block>,
}

/// The copies assign the same variables as the originals, and building SSA afresh sorts that out.
pub(crate) fn duplicate_blocks(function: &mut Function, requests: &[Duplicate]) {
    if requests.is_empty() {
        return;
    }
    let mut copies = SecondaryMap::<Block, Vec<Block>>::new();
    let first_copy = function.blocks.next_key().as_u32();
    let mut decided = Vec::new();
    for (request, copy) in requests.iter().zip((first_copy..).map(Block::from_u32)) {
        copies[request.block].push(copy);
        // As an index, since the target may be about to change for this block too.
        decided.push(function.blocks[request.block].targets.iter().position(|&it| Some(it) == request.goes_to));
    }
    for (request, copy) in requests.iter().zip((first_copy..).map(Block::from_u32)) {
        request.predecessors.iter().for_each(|&from| function.blocks[from].retarget(request.block, copy));
    }
    share_phi_inputs(function, &copies);
    for (request, decided) in requests.iter().zip(decided) {
        let mut copy = function.blocks[request.block].clone();
        if let Some(index) = decided {
            copy.go_to(copy.targets[index]);
        }
        function.blocks.push(copy);
    }
    tidy(function);
    ssa::repair(function);
}

/// The loops of a function, each with a *preheader*: a block that is the only way in and goes nowhere else.
pub(crate) struct PreparedLoops {
    pub dominators: Dominators,
    pub loops: Loops,
    pub cfg: Cfg,
}

impl PreparedLoops {
    pub fn of(function: &mut Function) -> Self {
        let before = Self::analyze(function);
        let mut changed = false;
        for (id, data) in before.loops.all.iter() {
            let entries = before.cfg.predecessors(data.header).iter().filter(|&&it| !before.loops.contains(id, it));
            let entries: Vec<Block> = entries.copied().collect();
            if entries.len() > 1 || function.blocks[entries[0]].jump_target().is_none() {
                add_preheader(function, data.header, &entries);
                changed = true;
            }
        }
        if !changed {
            return before;
        }
        tidy(function);
        Self::analyze(function)
    }

    fn analyze(function: &Function) -> Self {
        let cfg = Cfg::of(function);
        let dominators = Dominators::of(&cfg);
        Self { loops: Loops::of(&cfg, &dominators), dominators, cfg }
    }

    pub fn preheader(&self, id: Loop) -> Block {
        self.dominators.immediate(self.loops.all[id].header).expect("the entry is no loop's header")
    }

    /// For each loop, the last block that every complete trip passes through. So do the blocks that dominate it.
    pub fn last_certain_blocks(&self) -> PrimaryMap<Loop, Block> {
        self.loops.all.values().map(|data| self.dominators.common_dominator(data.latches.iter().copied())).collect()
    }
}

fn add_preheader(function: &mut Function, header: Block, entries: &[Block]) {
    let preheader = function.blocks.push(BlockData::leading_to(header));
    entries.iter().for_each(|&entry| function.blocks[entry].retarget(header, preheader));
    let entries: FxHashSet<Block> = entries.iter().copied().collect();
    let mut phis = std::mem::take(&mut function.blocks[header].phis);
    for phi in &mut phis {
        let outside: Vec<_> = phi.inputs.extract_if(.., |(from, _)| entries.contains(from)).collect();
        let mut initial = outside[0].1;
        if outside.iter().any(|&(_, var)| var != initial) {
            initial = function.new_version(phi.dest);
            function.blocks[preheader].phis.push(Phi::new(initial, phi.ty.clone(), outside));
        }
        phi.inputs.insert(0, (preheader, initial));
    }
    function.blocks[header].phis = phis;
}
