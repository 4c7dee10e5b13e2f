//! Which slots hold each variable, and which variables need a slot for their state.
//!
//! The value graph says which reads may find no value, or `undef`. Only a variable with such a read is *tracked*.
//! Its slots are cleared as late as possible, so that a call pays nothing for code that it does not reach.

use std::ops::Range;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap, entity_impl};

use super::{Operand, Slot};
use crate::analysis::{Cfg, Dominators, Groups, Value, ValueGraph, VarTypes};
use crate::exec::value::Kind;
use crate::ir::{Block, ENTRY, Function, Op, Var};

/// Something that holds a value.
#[derive(Clone, Copy)]
pub enum Holder {
    Var(Var),
    Shadow(Var),
    /// The input of this phi, which assigns this variable, on its way along an edge.
    Incoming(Value, Var),
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct HolderId(u32);
entity_impl!(HolderId);

#[derive(Clone, Copy)]
pub struct Place {
    first: Slot,
    words: u32,
    pub state: Option<Slot>,
}

impl Place {
    pub fn slots(self) -> Range<Slot> {
        self.first..self.first + self.words
    }

    pub fn operands(self) -> impl Iterator<Item = Operand> {
        self.slots().map(Operand::Slot)
    }
}

pub struct Places<'a> {
    function: &'a Function,
    types: &'a VarTypes,
    pub graph: ValueGraph,
    may_be_unassigned: EntitySet<Value>,
    may_hold_undef: EntitySet<Value>,
    tracked: EntitySet<HolderId>,
    places: SecondaryMap<HolderId, Option<Place>>,
    /// The blocks that use each tracked holder.
    mentions: Vec<(HolderId, Block)>,
    pub is_float: Vec<bool>,
}

impl<'a> Places<'a> {
    /// The parameters get the first slots, in order.
    pub fn new(function: &'a Function, types: &'a VarTypes, cfg: &Cfg, dominators: &Dominators) -> Self {
        let graph = ValueGraph::of(function, cfg, dominators);
        let mut places = Self {
            function,
            types,
            may_be_unassigned: graph.may_be_unassigned(function, cfg),
            may_hold_undef: graph.may_hold_undef(function),
            graph,
            tracked: EntitySet::new(),
            places: SecondaryMap::new(),
            mentions: Vec::new(),
            is_float: Vec::new(),
        };
        cfg.reverse_postorder().iter().for_each(|&block| places.track_doubtful_reads(block));
        for param in &function.params {
            let id = places.id(Holder::Var(param.var));
            places.places[id] = Some(places.allocate(param.var));
        }
        places
    }

    fn track_doubtful_reads(&mut self, block: Block) {
        let data = &self.function.blocks[block];
        let mut doubtful = Vec::new();
        let mut note = |holder, value| doubtful.extend(self.is_doubtful(value).then(|| self.id(holder)));
        for (index, phi) in data.phis.iter().enumerate() {
            let value = self.graph.phi(block, index);
            note(Holder::Incoming(value, phi.dest), value);
            phi.inputs.iter().zip(self.graph.inputs(value)).for_each(|(it, &input)| note(Holder::Var(it.1), input));
        }
        for (index, inst) in data.insts().enumerate() {
            let fetched = inst.dest.filter(|_| inst.op == Op::Get).map(Holder::Shadow);
            let holders = inst.args.iter().copied().map(Holder::Var).chain(fetched);
            holders.zip(self.graph.inputs(self.graph.inst(block, index))).for_each(|(it, &input)| note(it, input));
        }
        self.tracked.extend(doubtful);
    }

    pub fn may_be_unassigned(&self, value: Value) -> bool {
        self.may_be_unassigned.contains(value)
    }

    pub fn is_doubtful(&self, value: Value) -> bool {
        self.may_be_unassigned(value) || self.may_hold_undef.contains(value)
    }

    /// A variable that nothing assigns may have no type. No read of it succeeds, so it only has to be wide enough.
    pub fn kind(&self, var: Var) -> Kind {
        self.types.get(var).and_then(Kind::of).unwrap_or(Kind::Pointer)
    }

    /// What the pointer variable points to.
    pub fn element(&self, var: Var) -> Kind {
        self.types.get(var).and_then(|ty| Kind::of(ty.pointee()?)).expect("`alloc` assigns a pointer")
    }

    /// The place of `holder`, for code in `block`.
    pub fn of(&mut self, holder: Holder, block: Block) -> Place {
        let (Holder::Var(var) | Holder::Shadow(var) | Holder::Incoming(_, var)) = holder;
        let id = self.id(holder);
        let mut place = self.places[id].unwrap_or_else(|| self.allocate(var));
        if self.tracked.contains(id) {
            place.state.get_or_insert_with(|| self.new_slot());
            self.mentions.push((id, block));
        }
        self.places[id] = Some(place);
        place
    }

    pub fn new_slot(&mut self) -> Slot {
        self.is_float.push(false);
        self.is_float.len() as Slot - 1
    }

    fn allocate(&mut self, var: Var) -> Place {
        let (kind, first) = (self.kind(var), self.is_float.len() as Slot);
        let words = if kind == Kind::Pointer { 2 } else { 1 };
        self.is_float.resize((first + words) as usize, kind == Kind::Float);
        Place { first, words, state: None }
    }

    fn id(&self, holder: Holder) -> HolderId {
        let count = self.function.vars.len();
        HolderId::new(match holder {
            Holder::Var(var) => var.index(),
            Holder::Shadow(var) => count + var.index(),
            Holder::Incoming(phi, _) => 2 * count + phi.index(),
        })
    }

    /// The slots to set to zero at the start of each block. The value of an undefined variable is cleared too, since
    /// compiled code may look up a pointer's region before it knows that it will use it.
    ///
    /// The block for a holder dominates every use, and lies on no cycle, so that it runs at most once in a call.
    pub fn slots_to_clear(&self, param_words: u32, cfg: &Cfg, dominators: &Dominators) -> Groups<Block, Slot> {
        let mut cleared = Vec::new();
        if !self.mentions.is_empty() {
            let acyclic = nearest_acyclic_dominators(cfg, dominators);
            let mentions = Groups::from(self.mentions.clone());
            for id in self.tracked.iter() {
                if let Some(place) = self.places[id].filter(|place| place.first >= param_words) {
                    let block = acyclic[dominators.common_dominator(mentions[id].iter().copied())];
                    cleared.extend(place.slots().chain(place.state).map(|slot| (block, slot)));
                }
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
