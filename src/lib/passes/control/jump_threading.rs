//! Jump threading: when the way into a block decides its branch, go that way without asking.
//!
//! ```bril
//! @main(c: bool) {
//!   found: bool = const false;
//!   br c .search .check;
//! .search:
//!   print c;
//!   found: bool = const true;
//! .check:
//!   br found .yes .end;
//! .yes:
//!   print c c;
//! .end:
//! }
//! ```
//!
//! `bril-opt --passes thread,dce,simplify-cfg` gives:
//!
//! ```bril
//! @main(c: bool) {
//!   br c .search .end;
//! .search:
//!   print c;
//!   print c c;
//! .end:
//! }
//! ```
//!
//! Such a predecessor gets a copy of the block, which does all that the block did but ends in a jump. Loop headers are
//! left alone, since threading through one could give the loop a second way in.
//!
//! Mueller and Whalley, *Avoiding conditional branches by code replication*, 1995.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::restructure::{Duplicate, duplicate_blocks};
use crate::analysis::{Cfg, Definitions};
use crate::ir::{Block, Constant, Function, Op, Var, evaluate};
use crate::passes::context::Context;

/// The largest block worth copying to save a test.
const MAX_COPIED: usize = 6;

pub(crate) fn thread_jumps(function: &mut Function, context: &mut Context) -> usize {
    let graph = context.graph(function);
    let (cfg, dominators) = (&graph.cfg, graph.dominators());
    let definitions = Definitions::of(function);
    let mut requests = Vec::new();
    let mut threaded = EntitySet::new();
    for &block in dominators.preorder() {
        // Threading every test of a long chain would leave two parallel chains with rungs between them. Each block of
        // such a ladder has all later ones in its dominance frontier, which makes repairing SSA quadratic.
        if dominators.immediate(block).is_some_and(|above| threaded.contains(above)) {
            continue;
        }
        let data = &function.blocks[block];
        let predecessors = cfg.predecessors(block);
        let is_header = || predecessors.iter().any(|&from| dominators.dominates(block, from));
        if data.exit.op != Op::Br || data.body.len() > MAX_COPIED || predecessors.len() < 2 || is_header() {
            continue;
        }
        let inputs = data.phis.iter().flat_map(|phi| phi.inputs.iter().map(|&(from, var)| ((from, phi.dest), var)));
        let arrivals = Arrivals { function, cfg, definitions: &definitions, block, inputs: inputs.collect() };
        let outcomes: Vec<_> = predecessors.iter().map(|&from| (from, arrivals.outcome(from))).collect();
        for (truth, &target) in [true, false].into_iter().zip(&data.targets) {
            let predecessors: Vec<Block> = outcomes.iter().filter(|it| it.1 == Some(truth)).map(|it| it.0).collect();
            if !predecessors.is_empty() {
                threaded.insert(block);
                requests.push(Duplicate { block, predecessors, goes_to: Some(target) });
            }
        }
    }
    duplicate_blocks(function, &requests);
    requests.iter().map(|request| request.predecessors.len()).sum()
}

/// The ways into one block.
struct Arrivals<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    definitions: &'a Definitions,
    block: Block,
    /// What each phi reads on coming from each predecessor.
    inputs: FxHashMap<(Block, Var), Var>,
}

impl Arrivals<'_> {
    /// The value of the block's condition on coming from `from`, if that is known.
    fn outcome(&self, from: Block) -> Option<bool> {
        let data = &self.function.blocks[self.block];
        let mut computed = SmallVec::<[(Var, Constant); MAX_COPIED]>::new();
        let value_of = |var: Var, computed: &[(Var, Constant)]| match self.inputs.get(&(from, var)) {
            Some(&input) => self.known_on_arrival(input, from),
            None if self.definitions[var].block != self.block => self.known_on_arrival(var, from),
            None => computed.iter().find(|(dest, _)| *dest == var).map(|(_, value)| *value),
        };
        for inst in &data.body {
            let operands: Option<SmallVec<[Constant; 3]>> =
                inst.args.iter().map(|&it| value_of(it, &computed)).collect();
            let value = inst.as_constant().or_else(|| evaluate(inst.op, &operands?).ok());
            computed.extend(inst.dest.zip(value));
        }
        if let Constant::Bool(truth) = value_of(data.exit.args[0], &computed)? { Some(truth) } else { None }
    }

    /// A constant, or the condition of the branch that has just been taken.
    fn known_on_arrival(&self, var: Var, from: Block) -> Option<Constant> {
        let tested_on = |from: Block, to: Block| {
            let data = &self.function.blocks[from];
            let decides = data.exit.op == Op::Br && data.exit.args[0] == var && data.targets[0] != data.targets[1];
            decides.then(|| Constant::Bool(data.targets[0] == to))
        };
        self.definitions[var].constant.or_else(|| tested_on(from, self.block)).or_else(|| {
            let &[before] = self.cfg.predecessors(from) else { return None };
            tested_on(before, from)
        })
    }
}
