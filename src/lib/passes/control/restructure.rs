//! Changes to the control-flow graph that several passes make, each keeping a function in strict SSA.

use cranelift_entity::SecondaryMap;

use crate::analysis::{Cfg, UnionFind};
use crate::ir::{Block, Function, Op, Var};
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
    function.share_phi_inputs(&copies);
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
