//! Rewrites speculation into ordinary code, which SSA can describe.
//!
//! A failed `guard` must leave every variable as it was at the `speculate`. The simplest way is not to touch them:
//! speculative code works on *drafts* of the variables that it assigns. `speculate` copies each variable to its draft,
//! `commit` copies the drafts back, and a guard is just a branch, whose failing side carries on with the originals.
//!
//! ```bril
//! @main(c: bool) {
//!   x: int = const 1;
//!   speculate;
//!   x: int = add x x;
//!   guard c .failed;
//! .passed:
//!   commit;
//!   print x;
//!   ret;
//! .failed:
//!   print x;
//! }
//! ```
//!
//! SSA construction folds the copies away, so `to-ssa` gives:
//!
//! ```bril
//! @main(c: bool) {
//!   x: int = const 1;
//!   x.1: int = add x x;
//!   br c .block .failed;
//! .block:
//! .passed:
//!   print x.1;
//!   ret;
//! .failed:
//!   print x;
//! }
//! ```
//!
//! Each instruction must know whose drafts to use, so the depth of nesting at each point must be the same on every
//! path. The `speculate`s that can lead to one point form one *region*, and share their drafts. Shadow variables and
//! the heap have none, since Bril's reference says that a failed guard leaves them changed.
//!
//! What is an error under speculation, such as a `call`, becomes a division by zero.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::analysis::UnionFind;
use crate::ir::{Block, Constant, ENTRY, ERROR_PREFIX, Function, Immediate, Inst, Op, Var};
use crate::syntax::{Error, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Region(u32);
entity_impl!(Region);

/// For each draft, the variable of the program that it is a draft of.
pub(super) type Originals = SecondaryMap<Var, Option<Var>>;

/// Every block must be reachable. The result is fit only for SSA construction, which must fold the copies away: one
/// may read an undefined variable. To tell them from the program's own, they keep the opcode `speculate` or `commit`.
pub(super) fn rewrite(function: &mut Function) -> Result<Originals, Error> {
    if !function.speculates() {
        return Ok(Originals::new());
    }
    let mut drafts = Drafts::of(Regions::find(function)?, function);
    let mut stray_guards = Vec::new();
    for block in function.blocks.keys() {
        // After a failed guard a phi reads the restored variables, so its inputs too go by where the phi is.
        let region = drafts.regions.at(block, 0);
        for phi in &mut function.blocks[block].phis {
            let inputs = phi.inputs.iter_mut().map(|(_, var)| var);
            inputs.chain([&mut phi.dest]).for_each(|var| *var = drafts.name(*var, region));
        }
        let mut body = Vec::new();
        for (index, mut inst) in std::mem::take(&mut function.blocks[block].body).into_iter().enumerate() {
            let region = drafts.regions.at(block, index);
            drafts.rename(&mut inst, region);
            match (inst.op, region) {
                (Op::Speculate, _) => {
                    let inner = drafts.regions.at(block, index + 1).expect("`speculate` opens a region");
                    body.extend(drafts.copies(Op::Speculate, inner));
                }
                (Op::Commit, Some(region)) => body.extend(drafts.copies(Op::Commit, region)),
                (Op::Commit, None) => body.extend(failure(function, "commit_outside_speculation")),
                (Op::Call, Some(_)) => {
                    body.extend(failure(function, "call_while_speculating").into_iter().chain([inst]))
                }
                _ => body.push(inst),
            }
        }
        let region = drafts.regions.at_exit(block);
        let data = &mut function.blocks[block];
        drafts.rename(&mut data.exit, region);
        match (data.exit.op, region) {
            (Op::Ret | Op::End, Some(_)) => body.extend(failure(function, "return_while_speculating")),
            (Op::Guard, _) => {
                data.exit.op = Op::Br;
                data.targets.swap(0, 1);
                if region.is_none() {
                    let edge = (block, data.targets[1]);
                    stray_guards.push((edge, failure(function, "failed_guard_outside_speculation").to_vec()));
                }
            }
            _ => {}
        }
        function.blocks[block].body = body;
    }
    function.split_edges(stray_guards);
    Ok(drafts.originals)
}

fn failure(function: &mut Function, message: &str) -> [Inst; 2] {
    let [zero, error] = ["zero".into(), format!("{ERROR_PREFIX}{message}")].map(|name| function.vars.push(name.into()));
    [Inst::constant(zero, Constant::Int(0)), Inst::assign(error, Type::Int, Op::Div, &[zero, zero])]
}

#[derive(Default)]
struct Regions {
    /// The region around each.
    parents: PrimaryMap<Region, Option<Region>>,
    same: UnionFind<Region>,
    /// The innermost region before each instruction of each block that has been reached.
    innermost: FxHashMap<Block, Vec<Option<Region>>>,
}

impl Regions {
    fn find(function: &Function) -> Result<Self, Error> {
        let mut regions = Self::default();
        let mut pending = vec![(ENTRY, None)];
        while let Some((block, mut region)) = pending.pop() {
            let data = &function.blocks[block];
            if let Some(known) = regions.innermost.get(&block) {
                if !regions.unify(known[0], region) {
                    let label = data.label.clone().unwrap_or_default();
                    return Err(function.error(format!(
                        "the depth of speculation at .{label} depends on the path taken, so it cannot be rewritten"
                    )));
                }
                continue;
            }
            let mut innermost = vec![region];
            for inst in &data.body {
                match inst.op {
                    Op::Speculate => region = Some(regions.parents.push(region)),
                    Op::Commit => region = regions.parent(region),
                    _ => {}
                }
                innermost.push(region);
            }
            regions.innermost.insert(block, innermost);
            for (index, &target) in data.targets.iter().enumerate() {
                let aborts = data.exit.op == Op::Guard && index == 0;
                pending.push((target, if aborts { regions.parent(region) } else { region }));
            }
        }
        Ok(regions)
    }

    fn parent(&mut self, region: Option<Region>) -> Option<Region> {
        self.parents[region?].map(|parent| self.same.root(parent))
    }

    /// Makes two nests of regions one, and says whether they are equally deep.
    fn unify(&mut self, mut left: Option<Region>, mut right: Option<Region>) -> bool {
        while let (Some(a), Some(b)) = (left, right) {
            let (a, b) = (self.same.root(a), self.same.root(b));
            if a == b {
                return true;
            }
            self.same.merge(b, a);
            (left, right) = (self.parents[a], self.parents[b]);
        }
        left.is_none() && right.is_none()
    }

    fn at(&mut self, block: Block, index: usize) -> Option<Region> {
        self.innermost[&block][index].map(|region| self.same.root(region))
    }

    fn at_exit(&mut self, block: Block) -> Option<Region> {
        self.at(block, self.innermost[&block].len() - 1)
    }
}

struct Drafts {
    regions: Regions,
    /// The variables that each region assigns, itself or in a region inside it. It has a draft of each.
    assigned: SecondaryMap<Region, Vec<Var>>,
    has_draft: EntitySet<Var>,
    /// What stands for a variable in a region: its draft there, or else the one found further out.
    names: FxHashMap<(Region, Var), Var>,
    originals: Originals,
}

impl Drafts {
    fn of(mut regions: Regions, function: &mut Function) -> Self {
        let mut assignments = Vec::new();
        for (block, data) in function.blocks.iter() {
            let phis = data.phis.iter().map(|phi| (0, phi.dest));
            let insts = data.insts().enumerate().filter_map(|(index, inst)| Some((index, inst.dest?)));
            assignments.extend(phis.chain(insts).map(|(index, var)| (regions.at(block, index), var)));
        }
        let (assigned, has_draft, names, originals) = Default::default();
        let mut drafts = Self { regions, assigned, has_draft, names, originals };
        for (mut around, var) in assignments {
            while let Some(region) = around.filter(|&region| !drafts.names.contains_key(&(region, var))) {
                let draft = function.new_version(var);
                drafts.names.insert((region, var), draft);
                drafts.assigned[region].push(var);
                drafts.has_draft.insert(var);
                drafts.originals[draft] = Some(var);
                around = drafts.regions.parent(Some(region));
            }
        }
        drafts
    }

    fn name(&mut self, var: Var, region: Option<Region>) -> Var {
        let Some(innermost) = region.filter(|_| self.has_draft.contains(var)) else { return var };
        let mut around = std::iter::successors(region, |&region| self.regions.parent(Some(region)));
        let name = around.find_map(|region| self.names.get(&(region, var)).copied()).unwrap_or(var);
        *self.names.entry((innermost, var)).or_insert(name)
    }

    fn rename(&mut self, inst: &mut Inst, region: Option<Region>) {
        if let (Op::Get, Some(var)) = (inst.op, inst.dest) {
            // It goes on reading the shadow of the original.
            inst.immediate = Immediate::Shadow(var);
        }
        inst.args.iter_mut().chain(&mut inst.dest).for_each(|var| *var = self.name(*var, region));
    }

    /// The copies into a region's drafts for a `speculate`, or out of them for a `commit`.
    fn copies(&mut self, op: Op, region: Region) -> Vec<Inst> {
        let parent = self.regions.parent(Some(region));
        let assigned = self.assigned[region].clone();
        let copy = |var: Var| {
            let (inner, outer) = (self.name(var, Some(region)), self.name(var, parent));
            let (to, from) = if op == Op::Speculate { (inner, outer) } else { (outer, inner) };
            Inst { dest: Some(to), ..Inst::effect(op, &[from]) }
        };
        assigned.into_iter().map(copy).collect()
    }
}
