//! Loop-invariant code motion: an instruction whose operands come from outside a loop runs once, before it.
//!
//! Only what every complete trip would have run is moved, so a rare branch never makes the common case slower.
//!
//! An instruction that cannot fail can run early at no risk. One that can, such as `div` or `load`, moves only if
//! entering the loop is sure to run it before anything is printed: all failures exit alike, so their order among
//! themselves cannot be seen.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::safe_to_hoist::EarlyRunning;
use crate::analysis::{Definitions, Loop};
use crate::ir::{Block, Function, Inst, Op, Var};
use crate::passes::control::restructure::PreparedLoops;
use crate::passes::memory::alias_analysis::{Aliasing, Overlap, writes_memory};

/// These bound the work for one instruction, so that the pass stays linear.
const MAX_LOOPS_LEFT: usize = 8;
const MAX_WRITES_COMPARED: usize = 32;

pub(crate) fn hoist(function: &mut Function) -> usize {
    let prepared = PreparedLoops::of(function);
    if prepared.loops.all.is_empty() {
        return 0;
    }
    let mut hoister = Hoister {
        last_certain: prepared.last_certain_blocks(),
        writes: writes_in_loops(function, &prepared),
        aliasing: Aliasing::of(function, &prepared.dominators),
        early: EarlyRunning::of(function, &prepared),
        definitions: Definitions::of(function),
        prepared: &prepared,
    };
    let mut changes = 0;
    for &block in prepared.dominators.preorder() {
        let Some(innermost) = prepared.loops.innermost(block) else { continue };
        let mut is_sure_to_run = block == prepared.loops.all[innermost].header;
        for inst in std::mem::take(&mut function.blocks[block].body) {
            let home = hoister.best_block(&inst, block, is_sure_to_run);
            is_sure_to_run &= !matches!(inst.op, Op::Print | Op::PutByte | Op::Exit | Op::Call | Op::Unknown);
            changes += usize::from(home != block);
            hoister.definitions.record(home, &inst);
            function.blocks[home].body.push(inst);
        }
    }
    changes
}

struct Hoister<'a> {
    prepared: &'a PreparedLoops,
    last_certain: PrimaryMap<Loop, Block>,
    writes: SecondaryMap<Loop, Vec<Inst>>,
    aliasing: Aliasing,
    early: EarlyRunning,
    definitions: Definitions,
}

impl Hoister<'_> {
    fn best_block(&self, inst: &Inst, mut block: Block, is_sure_to_run: bool) -> Block {
        if inst.dest.is_none() || inst.op.info().has_effect {
            return block;
        }
        let PreparedLoops { loops, dominators, .. } = self.prepared;
        let loops_to_leave =
            if self.early.cannot_fail(inst, &self.definitions) { MAX_LOOPS_LEFT } else { is_sure_to_run.into() };
        for _ in 0..loops_to_leave {
            let Some(id) = loops.innermost(block) else { break };
            if !dominators.dominates(block, self.last_certain[id])
                || inst.args.iter().any(|&var| loops.contains(id, self.definitions[var].block))
                || inst.op == Op::Load && self.may_be_overwritten(inst.args[0], id)
            {
                break;
            }
            block = self.prepared.preheader(id);
        }
        block
    }

    fn may_be_overwritten(&self, pointer: Var, id: Loop) -> bool {
        let writes = &self.writes[id];
        writes.len() > MAX_WRITES_COMPARED
            || writes.iter().any(|it| self.aliasing.overlap(it, pointer) != Overlap::Never)
    }
}

/// The writes to memory in each loop, as far as one more than will be compared.
fn writes_in_loops(function: &Function, prepared: &PreparedLoops) -> SecondaryMap<Loop, Vec<Inst>> {
    let mut writes = SecondaryMap::<Loop, Vec<Inst>>::new();
    for (block, data) in function.blocks.iter() {
        for write in data.insts().filter(|inst| writes_memory(inst)) {
            let mut around = prepared.loops.innermost(block);
            while let Some(id) = around.filter(|&id| writes[id].len() <= MAX_WRITES_COMPARED) {
                writes[id].push(write.clone());
                around = prepared.loops.all[id].parent;
            }
        }
    }
    writes
}
