//! Speculation as copies and branches.
//!
//! `speculate` saves the variables that may be assigned before it ends, and a `guard` becomes a branch that restores
//! them on its way out:
//!
//! ```text
//! speculate;                speculate;  saved = id x;
//! x = add x one;            x = add x one;
//! guard ok .undo;           br ok .on .restore;
//! commit;              .on: commit; …
//!                 .restore: x = id saved;  jmp .undo;
//! ```
//!
//! `speculate` itself is then just a check of the memory limit, and `commit` is nothing. What is added here has no
//! place in the source. So it is not counted, and its copies may read a variable that has no value yet.
//!
//! This needs to know which speculations are open at each instruction. Where that depends on the path taken, the
//! function is left to the reference engine.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::analysis::UnionFind;
use crate::ir::{Block, BlockData, ENTRY, Function, Inst, Op, Var};
use crate::syntax::Error;

/// Deeper nests could overflow the sum of their charges.
const DEEPEST: u32 = 1000;

/// How many copies may be added for each instruction of the function. It keeps the work linear.
const COPIES_PER_INSTRUCTION: usize = 64;

/// How many speculations are open just after each instruction, by its index in the source. Absent means none.
pub type Depths = FxHashMap<u32, u32>;

/// Where each block was written.
pub struct Lines(pub SecondaryMap<Block, BlockLines>);

#[derive(Clone, Default)]
pub struct BlockLines {
    /// The index of the last label above it, by which a phi knows it.
    pub label: Option<u32>,
    /// The indices of its instructions, which stand together.
    pub instructions: Range<u32>,
}

impl Lines {
    /// Of a function as it was read. A block starts after its label, or else after the `guard` that ends another.
    pub fn of(function: &Function) -> Self {
        let mut lines = SecondaryMap::with_capacity(function.blocks.len());
        let (mut label, mut start) = (None, 0);
        for (block, data) in function.blocks.iter() {
            if let Some(index) = data.origin.index() {
                (label, start) = (Some(index as u32), index as u32 + 1);
            }
            let body = data.insts().filter(|inst| inst.origin.index().is_some()).count();
            let end = start + (data.phis.len() + body) as u32;
            lines[block] = BlockLines { label, instructions: start..end };
            start = end;
        }
        Self(lines)
    }
}

/// Whether the instruction is one of the copies that save and restore.
pub fn is_bookkeeping(inst: &Inst) -> bool {
    inst.op == Op::Id && inst.origin.index().is_none()
}

/// The time from a `speculate` to the `commit` or failed `guard` that ends it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Scope(u32);
entity_impl!(Scope);

struct ScopeData {
    parent: Option<Scope>,
    depth: u32,
    /// Where each variable that the scope may assign is saved.
    saved: BTreeMap<Var, Var>,
}

#[derive(Default)]
struct Speculations {
    scopes: PrimaryMap<Scope, ScopeData>,
    /// Two scopes that run into one block are one scope, since a guard there may end either.
    merged: UnionFind<Scope>,
    assigned: Vec<(Scope, Var)>,
    /// The block and index of each `speculate`.
    starts: Vec<(Block, usize, Scope)>,
    /// Each block that ends in a `guard`, and the scope that failing it would end.
    guards: Vec<(Block, Option<Scope>)>,
    /// The block and index of each instruction that breaks the rules, so that nothing after it runs.
    misuses: Vec<(Block, usize)>,
    depths: Depths,
}

pub fn remove_speculation(function: &mut Function, lines: &mut Lines) -> Result<Depths, Error> {
    let mut speculations = Speculations::default();
    speculations.explore(function).ok_or_else(|| function.error("the depth of speculation depends on the path"))?;
    speculations.rewrite(function, lines).ok_or_else(|| function.error("its speculation is too intricate"))?;
    Ok(speculations.depths)
}

impl Speculations {
    fn depth(&self, scope: Option<Scope>) -> u32 {
        scope.map_or(0, |scope| self.scopes[scope].depth)
    }

    fn outside(&self, scope: Option<Scope>) -> Option<Scope> {
        self.scopes[scope?].parent
    }

    /// Walks the blocks that can run, carrying the innermost open scope.
    fn explore(&mut self, function: &Function) -> Option<()> {
        let mut on_entry = SecondaryMap::<Block, Option<Option<Scope>>>::new();
        let mut pending = vec![(ENTRY, None)];
        while let Some((block, scope)) = pending.pop() {
            if let Some(earlier) = on_entry[block] {
                self.merge(earlier, scope)?;
                continue;
            }
            on_entry[block] = Some(scope);
            let data = &function.blocks[block];
            let Some(scope) = self.walk(block, data, scope) else { continue };
            if data.exit.op == Op::Guard {
                self.guards.push((block, scope));
                pending.extend(scope.map(|_| (data.targets[0], self.outside(scope))));
                pending.push((data.targets[1], scope));
            } else {
                pending.extend(data.targets.iter().map(|&target| (target, scope)));
            }
        }
        Some(())
    }

    /// Gives the scope at the end of the block, unless no run gets that far.
    fn walk(&mut self, block: Block, data: &BlockData, mut scope: Option<Scope>) -> Option<Option<Scope>> {
        self.assigned.extend(data.phis.iter().filter_map(|phi| Some((scope?, phi.dest))));
        for (index, inst) in data.insts().enumerate() {
            match (inst.op, scope) {
                (Op::Unknown | Op::Exit, _) => return None,
                (Op::Commit, None) | (Op::Call | Op::Ret | Op::End, Some(_)) => {
                    self.misuses.push((block, index));
                    return None;
                }
                (Op::Commit, Some(_)) => scope = self.outside(scope),
                (Op::Speculate, _) => {
                    let data = ScopeData { parent: scope, depth: self.depth(scope) + 1, saved: BTreeMap::new() };
                    self.starts.push((block, index, *scope.insert(self.scopes.push(data))));
                }
                _ => self.assigned.extend(scope.zip(inst.dest)),
            }
            if let Some(site) = inst.origin.index().filter(|_| scope.is_some()) {
                self.depths.insert(site as u32, self.depth(scope));
            }
        }
        Some(scope)
    }

    /// Makes two scopes one, and likewise those around them. It fails if their depths differ.
    fn merge(&mut self, mut first: Option<Scope>, mut second: Option<Scope>) -> Option<()> {
        if self.depth(first) != self.depth(second) {
            return None;
        }
        while let Some((a, b)) = first.zip(second).filter(|&(a, b)| self.merged.root(a) != self.merged.root(b)) {
            self.merged.merge(a, b);
            (first, second) = (self.outside(first), self.outside(second));
        }
        Some(())
    }

    /// Fails if that would take too many copies.
    fn rewrite(&mut self, function: &mut Function, lines: &mut Lines) -> Option<()> {
        let mut budget = function.size() * COPIES_PER_INSTRUCTION;
        let mut spend = |copies: usize| budget.checked_sub(copies).map(|left| budget = left);
        if self.scopes.values().any(|scope| scope.depth > DEEPEST) {
            return None;
        }
        // What an inner scope commits, an outer one may still undo.
        for &(scope, var) in &self.assigned {
            let mut next = Some(scope);
            while let Some(scope) = next.map(|scope| self.merged.root(scope))
                && !self.scopes[scope].saved.contains_key(&var)
            {
                spend(1)?;
                self.scopes[scope].saved.insert(var, function.new_version(var));
                next = self.scopes[scope].parent;
            }
        }

        // A misuse is the last thing to run in its block, so adding to it moves no `speculate`.
        for &(block, index) in &self.misuses {
            function.blocks[block].body.insert(index, give_up());
        }
        let mut saves = FxHashMap::<Block, Vec<_>>::default();
        for &(block, index, scope) in &self.starts {
            let saved = &self.scopes[self.merged.root(scope)].saved;
            spend(saved.len())?;
            saves.entry(block).or_default().extend(saved.iter().map(|(&var, &saved)| (index, copy(saved, var))));
        }
        for (block, saves) in saves {
            let body = &mut function.blocks[block].body;
            let mut placed: Vec<_> = body.drain(..).enumerate().chain(saves).collect();
            placed.sort_by_key(|&(index, _)| index);
            body.extend(placed.into_iter().map(|(_, inst)| inst));
        }

        // Guards share a block that restores, unless a phi at their label could tell them apart.
        let (mut restorers, mut rerouted) = (FxHashMap::default(), SecondaryMap::<Block, Option<Block>>::new());
        for &(block, scope) in &self.guards {
            let (scope, target) = (scope.map(|it| self.merged.root(it)), function.blocks[block].targets[0]);
            let label = lines.0[block].label.filter(|_| !function.blocks[target].phis.is_empty());
            let key = (scope, target, label);
            if let Entry::Vacant(entry) = restorers.entry(key) {
                let body: Vec<Inst> = match scope {
                    Some(scope) => self.scopes[scope].saved.iter().map(|(&var, &saved)| copy(var, saved)).collect(),
                    None => vec![give_up()],
                };
                spend(body.len())?;
                let restorer = function.blocks.push(BlockData { body, ..BlockData::leading_to(target) });
                lines.0[restorer].label = label;
                entry.insert(restorer);
            }
            function.blocks[block].targets[0] = restorers[&key];
            rerouted[block] = Some(restorers[&key]);
        }
        function.rename_predecessors(|from| rerouted[from].unwrap_or(from));
        for phi in function.phis_mut() {
            phi.inputs.sort_by_key(|&(from, _)| from);
            phi.inputs.dedup_by_key(|&mut (from, _)| from);
        }
        for data in function.blocks.values_mut().filter(|data| data.exit.op == Op::Guard) {
            data.exit.op = Op::Br;
            data.targets.reverse();
        }
        Some(())
    }
}

fn copy(dest: Var, source: Var) -> Inst {
    Inst { dest: Some(dest), ..Inst::effect(Op::Id, &[source]) }
}

/// The fast engines leave a run to the reference engine at any unknown opcode.
fn give_up() -> Inst {
    Inst::effect(Op::Unknown, &[])
}
