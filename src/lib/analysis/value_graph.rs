//! Where each read gets its value: the SSA form of a function, as a graph beside it.
//!
//! Every parameter, phi and instruction is a *value*, and its *inputs* are the values that it reads. Where
//! assignments to a variable meet and a read could see either, a *merge* stands for the phi that SSA would have there.
//!
//! ```text
//! .top:  x = const 1;  br c .then .join;     v1 = const 1
//! .then: x = const 2;                        v2 = const 2
//! .join: print x;                            v3 = merge(v1, v2)    v4 = print(v3)
//! ```
//!
//! This holds what reaching definitions and liveness would say, so why not use the solver in `dataflow/`? That keeps
//! a set for each block, and a function with a thousand variables and a thousand blocks has a million facts. The
//! graph is *sparse*: merges are made only when a read leads to them, and a variable costs nothing in the blocks that
//! it merely passes through. So `to-ssa`, `dce` and the checker stay about linear in the size of the program.
//!
//! In Bril's other spelling of SSA, `set x y` writes a *shadow* of `x`, and `x = get` reads it. Here a shadow is one
//! more variable. The graph does not know that a failed `guard` restores variables: `variable_flow.rs` is for that.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap, entity_impl};

use super::{Cfg, Dominators, Groups, Nearest, NearestDefinitions, Point};
use crate::ir::{Block, ENTRY, Function, Inst, Op, Var};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SsaValue(u32);
entity_impl!(SsaValue, "value");

impl SsaValue {
    /// What a variable holds before its first assignment.
    pub const UNASSIGNED: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Unassigned,
    /// By its index in the function's parameters.
    Param(u32),
    /// By its index in the block's phis. Its inputs match the phi's.
    Phi(Block, u32),
    /// By its index in the block's body and exit. Its inputs match the arguments.
    Inst(Block, u32),
    /// Of this variable, or its shadow. Its inputs match the block's predecessors.
    Merge(Block, Var),
}

/// The values of the reachable blocks of one function.
pub struct ValueGraph {
    /// Each value's source, and where its inputs start. They end where the next value's start.
    values: Vec<(Source, u32)>,
    inputs: Vec<SsaValue>,
    /// The values of each block's first phi and first instruction.
    firsts: SecondaryMap<Block, (SsaValue, SsaValue)>,
}

impl ValueGraph {
    /// With the merges that some read can see.
    pub fn of(function: &Function, cfg: &Cfg, dominators: &Dominators) -> Self {
        Self::build(function, cfg, dominators, false)
    }

    /// With a merge wherever assignments to a variable meet, read or not.
    pub fn unpruned(function: &Function, cfg: &Cfg, dominators: &Dominators) -> Self {
        Self::build(function, cfg, dominators, true)
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = SsaValue> + use<> {
        (0..self.values.len()).map(SsaValue::new)
    }

    pub fn source(&self, value: SsaValue) -> Source {
        self.values[value.index()].0
    }

    pub fn inputs(&self, value: SsaValue) -> &[SsaValue] {
        let end = self.values.get(value.index() + 1).map_or(self.inputs.len(), |next| next.1 as usize);
        &self.inputs[self.values[value.index()].1 as usize..end]
    }

    pub fn param(&self, index: usize) -> SsaValue {
        SsaValue::new(1 + index)
    }

    pub fn phi(&self, block: Block, index: usize) -> SsaValue {
        SsaValue::new(self.firsts[block].0.index() + index)
    }

    /// `index` counts through the body and then the exit.
    pub fn inst(&self, block: Block, index: usize) -> SsaValue {
        SsaValue::new(self.firsts[block].1.index() + index)
    }

    /// The instruction that `value` stands for, if it is one.
    pub fn instruction<'f>(&self, value: SsaValue, function: &'f Function) -> Option<&'f Inst> {
        match self.source(value) {
            Source::Inst(block, index) => Some(function.blocks[block].inst(index as usize)),
            _ => None,
        }
    }

    /// The roots, and every value that they take as an input, directly or not.
    pub fn needed_by(&self, roots: impl IntoIterator<Item = SsaValue>) -> EntitySet<SsaValue> {
        closure(roots, |value| self.inputs(value))
    }

    /// The values that on some path are no value at all, so that even a copy fails to read them.
    pub fn may_be_unassigned(&self, function: &Function, cfg: &Cfg) -> EntitySet<SsaValue> {
        let lacks_an_input = |&value: &SsaValue| match self.source(value) {
            Source::Phi(block, index) => {
                let inputs = &function.blocks[block].phis[index as usize].inputs;
                inputs.iter().filter(|(from, _)| cfg.is_reachable(*from)).count() < cfg.predecessors(block).len()
            }
            source => source == Source::Unassigned,
        };
        self.spread(self.values().filter(lacks_an_input), function, &[])
    }

    /// The values that on some path come from `undef`, which only a copy may read.
    pub fn may_hold_undef(&self, function: &Function) -> EntitySet<SsaValue> {
        let is_undef = |&value: &SsaValue| self.instruction(value, function).is_some_and(|inst| inst.op == Op::Undef);
        self.spread(self.values().filter(is_undef), function, &[Op::Id, Op::Set, Op::Get])
    }

    /// The seeds, and whatever they can reach through merges, phis and the given operations.
    fn spread(
        &self,
        seeds: impl Iterator<Item = SsaValue>,
        function: &Function,
        through: &[Op],
    ) -> EntitySet<SsaValue> {
        let carries =
            |&value: &SsaValue| self.instruction(value, function).is_none_or(|inst| through.contains(&inst.op));
        let edges = |user: SsaValue| self.inputs(user).iter().map(move |&input| (input, user));
        let users: Groups<SsaValue, SsaValue> = self.values().filter(carries).flat_map(edges).collect();
        closure(seeds, |value| &users[value])
    }

    fn next_value(&self) -> SsaValue {
        SsaValue::new(self.values.len())
    }

    fn push(&mut self, source: Source, input_count: usize) -> SsaValue {
        let value = self.next_value();
        self.values.push((source, self.inputs.len() as u32));
        self.inputs.resize(self.inputs.len() + input_count, SsaValue::UNASSIGNED);
        value
    }

    fn build(function: &Function, cfg: &Cfg, dominators: &Dominators, unpruned: bool) -> Self {
        let mut graph = Self { values: Vec::new(), inputs: Vec::new(), firsts: SecondaryMap::new() };
        let (assignments, reads) = graph.number(function, cfg);
        let mut linker = Linker { graph, cfg, dominators, nearest: None, merges: SecondaryMap::new() };
        for var in function.vars.keys() {
            let own = Location::of(var);
            linker.link(var, &assignments[own], &reads[own], unpruned);
            linker.link(var, &assignments[own.shadow()], &reads[own.shadow()], false);
        }
        linker.graph
    }

    /// Makes a value for everything in the function, and lists what assigns and what reads each location.
    fn number(&mut self, function: &Function, cfg: &Cfg) -> (Groups<Location, Assignment>, Groups<Location, Read>) {
        let (mut assignments, mut reads) = (Vec::new(), Vec::new());
        self.push(Source::Unassigned, 0);
        for (index, param) in function.params.iter().enumerate() {
            let value = self.push(Source::Param(index as u32), 0);
            assignments.push((Location::of(param.var), (Point { block: ENTRY, step: value.0 }, value)));
        }
        // Values are numbered in the order of each block, so they serve as its steps.
        for (block, data) in function.blocks.iter().filter(|(block, _)| cfg.is_reachable(*block)) {
            self.firsts[block].0 = self.next_value();
            for (index, phi) in data.phis.iter().enumerate() {
                let first_input = self.inputs.len();
                let value = self.push(Source::Phi(block, index as u32), phi.inputs.len());
                assignments.push((Location::of(phi.dest), (Point { block, step: value.0 }, value)));
                for (input, &(from, var)) in (first_input..).zip(&phi.inputs) {
                    if cfg.is_reachable(from) {
                        reads.push((Location::of(var), (Point::end_of(from), input as u32)));
                    } else {
                        // That edge is never taken, so it brings nothing new.
                        self.inputs[input] = value;
                    }
                }
            }
            self.firsts[block].1 = self.next_value();
            for (index, inst) in data.insts().enumerate() {
                let dest = inst.dest.map(Location::of);
                let fetched = inst.shadow().or(inst.dest).filter(|_| inst.op == Op::Get);
                let fetched = fetched.map(|var| Location::of(var).shadow());
                let first_input = self.inputs.len() as u32;
                let value = self.push(Source::Inst(block, index as u32), inst.args.len() + fetched.iter().len());
                let point = Point { block, step: value.0 };
                let read = inst.args.iter().copied().map(Location::of).chain(fetched);
                reads.extend(read.zip(first_input..).map(|(location, input)| (location, (point, input))));
                let written = dest.or(inst.shadow().map(|var| Location::of(var).shadow()));
                assignments.extend(written.map(|location| (location, (point, value))));
            }
        }
        (assignments.into(), reads.into())
    }
}

fn closure<'a>(
    roots: impl IntoIterator<Item = SsaValue>,
    next: impl Fn(SsaValue) -> &'a [SsaValue],
) -> EntitySet<SsaValue> {
    let mut reached = EntitySet::new();
    let mut pending = Vec::from_iter(roots);
    while let Some(value) = pending.pop() {
        if reached.insert(value) {
            pending.extend(next(value));
        }
    }
    reached
}

/// A variable or its shadow.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Location(u32);
entity_impl!(Location);

impl Location {
    fn of(var: Var) -> Self {
        Self(var.as_u32() * 2)
    }

    fn shadow(self) -> Self {
        Self(self.0 + 1)
    }
}

type Assignment = (Point, SsaValue);

/// Where a read happens, and its index in the graph's inputs.
type Read = (Point, u32);

/// Connects reads to assignments, one variable at a time.
struct Linker<'a> {
    graph: ValueGraph,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    /// Made when first needed; a function already in SSA never needs it.
    nearest: Option<NearestDefinitions<'a>>,
    /// The merges of the current variable.
    merges: SecondaryMap<Block, Option<SsaValue>>,
}

impl Linker<'_> {
    fn link(&mut self, var: Var, assignments: &[Assignment], reads: &[Read], unpruned: bool) {
        let dominators = self.dominators;
        match *assignments {
            [] => {}
            _ if unpruned => _ = self.link_within(ENTRY, var, assignments, reads, true),
            _ if reads.is_empty() => {}
            [(only, value)] if reads.iter().all(|&(read, _)| only.strictly_dominates(read, dominators)) => {
                reads.iter().for_each(|&(_, input)| self.graph.inputs[input as usize] = value);
            }
            _ => {
                // Most variables are local to a small region, and then the joins around it do not matter.
                let points = assignments.iter().map(|it| it.0).chain(reads.iter().map(|it| it.0));
                let scope = dominators.common_dominator(points.map(|point| point.block));
                let size = (self.graph.values.len(), self.graph.inputs.len());
                if !self.link_within(scope, var, assignments, reads, false) && scope != ENTRY {
                    self.graph.values.truncate(size.0);
                    self.graph.inputs.truncate(size.1);
                    self.link_within(ENTRY, var, assignments, reads, false);
                }
            }
        }
    }

    /// Says whether every read was answered by the assignments and joins within `scope`.
    fn link_within(&mut self, scope: Block, var: Var, assignments: &[Assignment], reads: &[Read], all: bool) -> bool {
        let Self { graph, cfg, dominators, nearest, merges } = self;
        let nearest = nearest.get_or_insert_with(|| NearestDefinitions::new(cfg, dominators));
        let points = assignments.iter().map(|it| it.0);
        if all {
            nearest.place(points, scope)
        } else {
            nearest.place_for(reads.iter().map(|it| it.0), points, scope)
        }
        let mut pending = reads.to_vec();
        let mut merge_at = |join: Block, graph: &mut ValueGraph, pending: &mut Vec<Read>| {
            *merges[join].get_or_insert_with(|| {
                let ends = cfg.predecessors(join).iter().map(|&predecessor| Point::end_of(predecessor));
                pending.extend(ends.zip(graph.inputs.len() as u32..));
                graph.push(Source::Merge(join, var), cfg.predecessors(join).len())
            })
        };
        for &join in if all { nearest.joins() } else { &[] } {
            // A phi that the program already has there is the merge.
            if nearest.before(Point { block: join, step: graph.inst(join, 0).0 }) == Nearest::Join(join) {
                merge_at(join, graph, &mut pending);
            }
        }
        let mut answered = true;
        while let Some((point, input)) = pending.pop() {
            graph.inputs[input as usize] = match nearest.before(point) {
                Nearest::Definition(index) => assignments[index].1,
                Nearest::Join(join) => merge_at(join, graph, &mut pending),
                Nearest::Outside => {
                    answered = false;
                    SsaValue::UNASSIGNED
                }
            };
        }
        nearest.joins().iter().for_each(|&join| merges[join] = None);
        answered
    }
}
