//! Whether two pointers of strict SSA can name the same cell. Not a pass: the memory passes and `licm` consult it.
//!
//! A pointer never leaves its region. So two pointers differ
//! - if they are different constant distances from one place, as `a[i]` and `a[i + 1]` are;
//! - if they come from different `alloc`s, or one from an `alloc` and one from a parameter, which is older;
//! - if just one comes from an `alloc` that does not *escape*: its pointers are never stored, passed or returned;
//! - if their types differ, but only in a program that is well typed throughout. Otherwise a `ptr<any>` can reach
//!   one function as both a `ptr<int>` and a `ptr<float>`, and no run complains.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::{Definitions, Loop, VarTypes};
use crate::ir::{Function, Inst, Op, Var};
use crate::passes::context::{Context, Graph};
use crate::passes::scalar::sources::{Source, agreed_facts};

/// Bounds the comparisons made for one access, so that the passes stay linear.
pub(crate) const MAX_COMPARED: usize = 48;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Overlap {
    Never,
    Maybe,
    /// A load or store of that very cell.
    Always,
}

/// `base + index + offset`. Equal addresses are the same cell.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub base: Var,
    pub index: Option<Var>,
    pub offset: i64,
}

pub(crate) struct Aliasing {
    pub definitions: Definitions,
    /// Empty unless annotations can be believed.
    types: VarTypes,
    /// For each result of a `ptradd`, and each integer that is another plus a constant.
    addresses: SecondaryMap<Var, Option<Address>>,
    /// The pointer that each one was derived from, if that is always the same.
    origins: SecondaryMap<Var, Option<Var>>,
    escaped: EntitySet<Var>,
}

impl Aliasing {
    pub fn of(function: &Function, graph: &Graph, context: &Context) -> Self {
        let origins =
            agreed_facts(function, function.params.iter().map(|param| Some(param.var)), |inst| match inst.op {
                Op::PtrAdd | Op::Id => Source::Operand(inst.args[0]),
                _ => Source::Own(inst.dest),
            });
        let mut aliasing = Self {
            definitions: Definitions::of(function),
            types: if context.annotations_hold { VarTypes::declared(function) } else { VarTypes::default() },
            addresses: SecondaryMap::new(),
            escaped: escaped_origins(function, &origins),
            origins,
        };
        for inst in graph.cfg.reverse_postorder().iter().flat_map(|&block| &function.blocks[block].body) {
            if let Some((dest, address)) = inst.dest.zip(aliasing.address_made_by(inst)) {
                aliasing.addresses[dest] = Some(address);
            }
        }
        aliasing
    }

    fn address_made_by(&self, inst: &Inst) -> Option<Address> {
        let moved =
            |from: Var, by: i64| Address { offset: self.address(from).offset.wrapping_add(by), ..self.address(from) };
        let int = |var| self.definitions.int(var);
        match (inst.op, &inst.args[..]) {
            (Op::Id, &[a]) => Some(self.address(a)),
            (Op::Add, &[a, b]) => int(b).map(|by| moved(a, by)).or_else(|| Some(moved(b, int(a)?))),
            (Op::Sub, &[a, b]) => Some(moved(a, int(b)?.wrapping_neg())),
            (Op::PtrAdd, &[pointer, distance]) => int(distance).map(|by| moved(pointer, by)).or_else(|| {
                let Address { base: index, index: None, offset } = self.address(distance) else { return None };
                Some(match moved(pointer, offset) {
                    near @ Address { index: None, .. } => Address { index: Some(index), ..near },
                    _ => Address { base: pointer, index: Some(index), offset },
                })
            }),
            _ => None,
        }
    }

    pub fn address(&self, pointer: Var) -> Address {
        self.addresses[pointer].unwrap_or(Address { base: pointer, index: None, offset: 0 })
    }

    /// The `alloc` that `pointer` comes from, if that does not escape.
    pub fn private_region(&self, pointer: Var) -> Option<Var> {
        self.origins[pointer].filter(|&it| self.definitions[it].op == Some(Op::Alloc) && !self.escaped.contains(it))
    }

    /// Whether `pointer` is a constant distance into an `alloc` of a constant, greater size.
    pub fn is_in_bounds(&self, pointer: Var) -> bool {
        let Address { base, index, offset } = self.address(pointer);
        let size = self.definitions.made_by(Op::Alloc, base).and_then(|[size, _]| self.definitions.int(size));
        index.is_none() && size.is_some_and(|size| (0..size).contains(&offset))
    }

    /// Whether `access`, which reads or writes memory, concerns the cell that `pointer` names.
    pub fn overlap(&self, access: &Inst, pointer: Var) -> Overlap {
        let may_touch = match access.op {
            Op::Load | Op::Store => {
                let (a, b) = (self.address(pointer), self.address(access.args[0]));
                if (a.base, a.index) == (b.base, b.index) {
                    return if a.offset == b.offset { Overlap::Always } else { Overlap::Never };
                }
                self.may_share_a_region(pointer, access.args[0])
            }
            Op::Free => self.may_share_a_region(pointer, access.args[0]),
            _ => self.private_region(pointer).is_none(),
        };
        if may_touch { Overlap::Maybe } else { Overlap::Never }
    }

    fn may_share_a_region(&self, a: Var, b: Var) -> bool {
        let one_is_newer = self.origins[a].zip(self.origins[b]).is_some_and(|(a, b)| {
            let makers = [a, b].map(|origin| self.definitions[origin].op);
            a != b && matches!(makers, [Some(Op::Alloc), Some(Op::Alloc) | None] | [None, Some(Op::Alloc)])
        });
        let types_differ = self.types.get(a).zip(self.types.get(b)).is_some_and(|(a, b)| !a.is_compatible_with(b));
        !one_is_newer && !types_differ && self.private_region(a) == self.private_region(b)
    }
}

/// A pointer escapes by any read other than as an address, or into a variable that has the same origin.
fn escaped_origins(function: &Function, origins: &SecondaryMap<Var, Option<Var>>) -> EntitySet<Var> {
    let mut escaped = EntitySet::new();
    for phi in function.phis().filter(|phi| origins[phi.dest].is_none()) {
        escaped.extend(phi.inputs.iter().filter_map(|&(_, input)| origins[input]));
    }
    for inst in function.insts() {
        let takes_an_address = matches!(inst.op, Op::Load | Op::Store | Op::Free | Op::PtrAdd | Op::Id);
        escaped.extend(inst.args.iter().skip(takes_an_address.into()).filter_map(|&arg| origins[arg]));
    }
    escaped
}

/// The chosen instructions in each loop, as far as one more than will be compared.
pub(crate) fn accesses_in_loops(
    function: &Function,
    graph: &Graph,
    is_chosen: impl Fn(&Inst) -> bool,
) -> SecondaryMap<Loop, Vec<Inst>> {
    let mut accesses = SecondaryMap::<Loop, Vec<Inst>>::new();
    for (block, data) in function.blocks.iter() {
        for access in data.insts().filter(|inst| is_chosen(inst)) {
            let mut around = graph.loops().innermost(block);
            while let Some(id) = around.filter(|&id| accesses[id].len() <= MAX_COMPARED) {
                accesses[id].push(access.clone());
                around = graph.loops().all[id].parent;
            }
        }
    }
    accesses
}
