//! Which slots hold each variable.
//!
//! Every variable has a slot for its payload. It has one for its head too, just before, only if somewhere it holds a
//! pointer or a value whose tag is not known. Every assignment then writes both. The head of a variable that may be
//! read before it is assigned is cleared first, as late as possible, so that a call pays nothing for code that it does
//! not reach.

use std::ops::Range;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap, entity_impl};

use super::inference::{Annotations, passed_as, possible_tags};
use super::speculation::is_bookkeeping;
use super::{Operand, Slot};
use crate::analysis::{Cfg, Dominators, Groups, Source, SsaValue, ValueGraph};
use crate::exec::tag::{Tag, Tags};
use crate::ir::{Block, ENTRY, Function, Inst, Op, Var};

/// Something that holds a value.
#[derive(Clone, Copy)]
pub enum Holder {
    Var(Var),
    Shadow(Var),
    /// The input of this phi, on its way along an edge.
    Incoming(SsaValue),
}

impl Holder {
    /// What the instruction reads, in the order of its inputs in the value graph.
    pub fn read_by(inst: &Inst) -> impl Iterator<Item = Self> {
        let fetched = inst.dest.filter(|_| inst.op == Op::Get).map(Self::Shadow);
        inst.args.iter().copied().map(Self::Var).chain(fetched)
    }

    pub fn written_by(inst: &Inst) -> Option<Self> {
        inst.dest.map(Self::Var).or(inst.shadow().map(Self::Shadow))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct HolderId(u32);
entity_impl!(HolderId);

#[derive(Clone, Copy)]
pub struct Place {
    pub head: Option<Slot>,
    pub payload: Slot,
}

impl Place {
    /// The slots for a result that is a pair, or else just a payload.
    pub fn slots(self, is_pair: bool) -> Range<Slot> {
        let first = if is_pair { self.head.expect("what holds a pair has a head") } else { self.payload };
        first..self.payload + 1
    }
}

/// What is known of a holder throughout the function.
#[derive(Clone, Copy, Default)]
struct Usage {
    tags: Tags,
    needs_head: bool,
    needs_clearing: bool,
    place: Option<Place>,
}

pub struct Places {
    pub graph: ValueGraph,
    pub tags: SecondaryMap<SsaValue, Tags>,
    /// The values that the program's own instructions depend on. Absent if those are all that there are.
    needed: Option<EntitySet<SsaValue>>,
    var_count: usize,
    usage: SecondaryMap<HolderId, Usage>,
    /// The blocks that use each holder that needs clearing.
    mentions: Vec<(HolderId, Block)>,
    /// Where each argument arrives. These are the first slots.
    pub arguments: Vec<Place>,
    pub is_float: Vec<bool>,
}

impl Places {
    pub fn new(function: &Function, annotations: &Annotations<'_>, cfg: &Cfg, dominators: &Dominators) -> Self {
        let graph = ValueGraph::of(function, cfg, dominators);
        let is_written = |&value: &SsaValue| match graph.source(value) {
            Source::Inst(block, index) => !is_bookkeeping(function.blocks[block].inst(index as usize)),
            source => matches!(source, Source::Phi(..)),
        };
        let mut places = Self {
            tags: possible_tags(function, cfg, &graph, annotations),
            needed: function.insts().any(is_bookkeeping).then(|| graph.needed_by(graph.values().filter(is_written))),
            graph,
            var_count: function.vars.len(),
            usage: SecondaryMap::new(),
            mentions: Vec::new(),
            arguments: Vec::new(),
            is_float: Vec::new(),
        };
        for (index, param) in function.params.iter().enumerate() {
            places.note(Holder::Var(param.var), places.graph.param(index));
        }
        cfg.reverse_postorder().iter().for_each(|&block| places.note_block(function, block));
        for param in &function.params {
            let (id, is_pair) = (places.id(Holder::Var(param.var)), passed_as(&param.ty).is_pair());
            let argument = places.new_place(is_pair, places.usage[id].tags);
            let usage = &mut places.usage[id];
            // A parameter stays where it arrives, unless it needs a head that it came without.
            (usage.place, usage.needs_clearing) = ((usage.needs_head == is_pair).then_some(argument), false);
            places.arguments.push(argument);
        }
        places
    }

    fn note_block(&mut self, function: &Function, block: Block) {
        let data = &function.blocks[block];
        for (index, phi) in data.phis.iter().enumerate() {
            let value = self.graph.phi(block, index);
            self.note(Holder::Var(phi.dest), value);
            self.note(Holder::Incoming(value), value);
            for (input, &(_, var)) in phi.inputs.iter().enumerate() {
                self.note(Holder::Var(var), self.graph.inputs(value)[input]);
            }
        }
        for (index, inst) in data.insts().enumerate() {
            let value = self.graph.inst(block, index);
            if self.is_needed(value) {
                Holder::written_by(inst).into_iter().for_each(|holder| self.note(holder, value));
                for (input, holder) in Holder::read_by(inst).enumerate() {
                    self.note(holder, self.graph.inputs(value)[input]);
                }
            }
        }
    }

    /// Records that `holder` somewhere holds `value`.
    fn note(&mut self, holder: Holder, value: SsaValue) {
        let (id, tags) = (self.id(holder), self.tags[value]);
        let usage = &mut self.usage[id];
        usage.tags = usage.tags | tags;
        if tags.common_head().is_none() {
            usage.needs_head = true;
            usage.needs_clearing |= tags.contains(Tag::Unassigned);
        }
    }

    /// Most of the copies that save a variable for speculation are not: nothing reads it once it is restored.
    pub fn is_needed(&self, value: SsaValue) -> bool {
        self.needed.as_ref().is_none_or(|needed| needed.contains(value))
    }

    /// The place of `holder`, for code in `block`.
    pub fn of(&mut self, holder: Holder, block: Block) -> Place {
        let id = self.id(holder);
        let usage = self.usage[id];
        if usage.needs_clearing {
            self.mentions.push((id, block));
        }
        let place = usage.place.unwrap_or_else(|| self.new_place(usage.needs_head, usage.tags));
        *self.usage[id].place.insert(place)
    }

    /// The head and payload of `holder`, where it is known to have one of `tags`.
    pub fn pair(&mut self, holder: Holder, tags: Tags, block: Block) -> [Operand; 2] {
        let place = self.of(holder, block);
        let head = tags.common_head().map(Operand::Word).or(place.head.map(Operand::Slot));
        [head.expect("a head that is not known is kept"), Operand::Slot(place.payload)]
    }

    pub fn new_slot(&mut self) -> Slot {
        self.is_float.push(false);
        self.is_float.len() as Slot - 1
    }

    pub fn new_place(&mut self, has_head: bool, tags: Tags) -> Place {
        let place = Place { head: has_head.then(|| self.new_slot()), payload: self.new_slot() };
        self.is_float[place.payload as usize] = tags & Tags::USABLE == Tags::only(Tag::Float);
        place
    }

    fn id(&self, holder: Holder) -> HolderId {
        HolderId::new(match holder {
            Holder::Var(var) => var.index(),
            Holder::Shadow(var) => self.var_count + var.index(),
            Holder::Incoming(phi) => 2 * self.var_count + phi.index(),
        })
    }

    /// The heads to mark as unassigned at the start of each block.
    ///
    /// The block for a holder dominates every use, and lies on no cycle, so that it runs at most once in a call.
    pub fn heads_to_clear(&self, cfg: &Cfg, dominators: &Dominators) -> Groups<Block, Slot> {
        let mut cleared = Vec::new();
        if !self.mentions.is_empty() {
            let acyclic = nearest_acyclic_dominators(cfg, dominators);
            let mentions = Groups::from(self.mentions.clone());
            for (id, usage) in self.usage.iter().filter(|(_, usage)| usage.needs_clearing) {
                let block = acyclic[dominators.common_dominator(mentions[id].iter().copied())];
                cleared.extend(usage.place.and_then(|place| place.head).map(|head| (block, head)));
            }
        }
        cleared.into()
    }
}

/// In reverse postorder, every block on a cycle lies between the ends of some edge that leads backward.
fn nearest_acyclic_dominators(cfg: &Cfg, dominators: &Dominators) -> SecondaryMap<Block, Block> {
    let mut position = SecondaryMap::<Block, usize>::new();
    cfg.reverse_postorder().iter().enumerate().for_each(|(index, &block)| position[block] = index);
    let mut nearest = SecondaryMap::with_default(ENTRY);
    let mut latest_source = 0;
    for &block in &cfg.reverse_postorder()[1..] {
        latest_source = cfg.predecessors(block).iter().map(|&source| position[source]).fold(latest_source, usize::max);
        let is_spanned = latest_source >= position[block];
        nearest[block] = if is_spanned { nearest[dominators.immediate(block).unwrap_or(ENTRY)] } else { block };
    }
    nearest
}
