//! Rewrites speculation into ordinary code, which SSA can describe.
//!
//! `speculate` becomes a copy of each variable that may be assigned before the matching `commit`. A `guard` becomes a
//! branch whose failing side copies them back. That needs to know which `speculate` a guard belongs to, so the depth
//! of nesting at each point must be the same on every path. The `speculate`s that can lead to one point form one
//! *region*, and share their copies.
//!
//! What is an error under speculation, such as a `call`, becomes a division by zero.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::analysis::UnionFind;
use crate::ir::{Block, Constant, ENTRY, ERROR_PREFIX, Function, Inst, Op, Var};
use crate::syntax::{Error, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Region(u32);
entity_impl!(Region);

/// Returns the variables that hold the copies. Copies to and from them may read an undefined variable, so the
/// caller must fold them away. Every block must be reachable.
pub(super) fn rewrite(function: &mut Function) -> Result<EntitySet<Var>, Error> {
    let mut saves = EntitySet::new();
    if !function.speculates() {
        return Ok(saves);
    }
    let mut regions = Regions::find(function)?;
    let copies = regions.copies(function);
    saves.extend(copies.values().flat_map(IndexMap::values).copied());
    let copy = |to: Var, from: Var| Inst { dest: Some(to), ..Inst::effect(Op::Id, &[from]) };

    let mut aborts = Vec::new();
    for block in function.blocks.keys() {
        let mut body = Vec::new();
        for (index, inst) in std::mem::take(&mut function.blocks[block].body).into_iter().enumerate() {
            match (inst.op, regions.at(block, index)) {
                (Op::Speculate, _) => {
                    let inner = regions.at(block, index + 1).expect("`speculate` opens a region");
                    body.extend(copies[inner].iter().map(|(&var, &save)| copy(save, var)));
                }
                (Op::Commit, Some(_)) => {}
                (Op::Commit, None) => body.extend(failure(function, "commit_outside_speculation")),
                (Op::Call, Some(_)) => {
                    body.extend(failure(function, "call_while_speculating").into_iter().chain([inst]))
                }
                _ => body.push(inst),
            }
        }
        match (function.blocks[block].exit.op, regions.at_exit(block)) {
            (Op::Ret | Op::End, Some(_)) => body.extend(failure(function, "return_while_speculating")),
            (Op::Guard, region) => {
                let restores = |region: Region| copies[region].iter().map(|(&var, &save)| copy(var, save)).collect();
                let code =
                    region.map_or_else(|| failure(function, "failed_guard_outside_speculation").to_vec(), restores);
                let data = &mut function.blocks[block];
                aborts.push(((block, data.targets[0]), code));
                data.exit.op = Op::Br;
                data.targets.swap(0, 1);
            }
            _ => {}
        }
        function.blocks[block].body = body;
    }
    function.split_edges(aborts);
    Ok(saves)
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

    fn parent(&self, region: Option<Region>) -> Option<Region> {
        self.parents[region?]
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

    /// For each region, the variables that it or a region inside it assigns, each with a new one to save it in.
    fn copies(&mut self, function: &mut Function) -> SecondaryMap<Region, IndexMap<Var, Var>> {
        let mut assigned = Vec::new();
        for (block, data) in function.blocks.iter() {
            let phis = data.phis.iter().map(|phi| (0, phi.dest));
            let insts = data.insts().enumerate().filter_map(|(index, inst)| Some((index, inst.dest?)));
            assigned.extend(phis.chain(insts).map(|(index, var)| (self.at(block, index), var)));
        }
        let mut copies = SecondaryMap::<Region, IndexMap<Var, Var>>::new();
        for (mut region, var) in assigned {
            while let Some(root) = region.map(|it| self.same.root(it)).filter(|&it| !copies[it].contains_key(&var)) {
                copies[root].insert(var, function.new_version(var));
                region = self.parents[root];
            }
        }
        copies
    }
}
