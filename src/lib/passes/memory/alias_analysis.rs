//! Whether two pointers of strict SSA can name the same cell. Not a pass: `loads` and `licm` consult it.
//!
//! Bril has no casts, and a pointer never leaves its region. So two pointers differ if their types do, if they come
//! from different `alloc`s, or if they are different constant distances from one pointer.

use cranelift_entity::SecondaryMap;

use crate::analysis::{Definitions, Dominators, VarTypes};
use crate::ir::{Function, Inst, Op, Var};

pub(crate) fn writes_memory(inst: &Inst) -> bool {
    matches!(inst.op, Op::Store | Op::Free | Op::Call | Op::Unknown)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Overlap {
    Never,
    Maybe,
    /// A store to that very cell.
    Always,
}

pub(crate) struct Aliasing {
    types: VarTypes,
    definitions: Definitions,
    /// For the result of a `ptradd`: the pointer that it is a constant distance from, and the distance.
    addresses: SecondaryMap<Var, Option<(Var, i64)>>,
    /// For the result of a `ptradd`: the pointer at the start of the chain.
    origins: SecondaryMap<Var, Option<Var>>,
}

impl Aliasing {
    pub fn of(function: &Function, dominators: &Dominators) -> Self {
        let (types, definitions) = (VarTypes::declared(function), Definitions::of(function));
        let mut aliasing = Self { types, definitions, addresses: SecondaryMap::new(), origins: SecondaryMap::new() };
        for inst in dominators.preorder().iter().flat_map(|&block| &function.blocks[block].body) {
            if let (Op::PtrAdd, Some(dest), &[pointer, distance]) = (inst.op, inst.dest, inst.args.as_slice()) {
                let (base, offset) = aliasing.address(pointer);
                aliasing.addresses[dest] = aliasing.definitions.int(distance).map(|by| (base, offset.wrapping_add(by)));
                aliasing.origins[dest] = Some(aliasing.origin(pointer));
            }
        }
        aliasing
    }

    /// Equal only for pointers to the same cell.
    pub fn address(&self, pointer: Var) -> (Var, i64) {
        self.addresses[pointer].unwrap_or((pointer, 0))
    }

    fn origin(&self, pointer: Var) -> Var {
        self.origins[pointer].unwrap_or(pointer)
    }

    /// Whether `write`, which [`writes_memory`], affects the cell that `pointer` names.
    pub fn overlap(&self, write: &Inst, pointer: Var) -> Overlap {
        if !matches!(write.op, Op::Store | Op::Free) {
            return Overlap::Maybe;
        }
        let ((base, offset), (other_base, other_offset)) = (self.address(pointer), self.address(write.args[0]));
        if write.op == Op::Store && base == other_base {
            if offset == other_offset { Overlap::Always } else { Overlap::Never }
        } else if self.may_share_a_region(pointer, write.args[0]) {
            Overlap::Maybe
        } else {
            Overlap::Never
        }
    }

    fn may_share_a_region(&self, a: Var, b: Var) -> bool {
        // A `ptr<any>` may be a view of any region, and so may whatever is derived from one.
        let origins = [self.origin(a), self.origin(b)];
        let [left, right] = origins.map(|origin| self.types.get(origin));
        let makers = origins.map(|origin| self.definitions[origin].op);
        // A parameter existed before any `alloc` of this call ran.
        let one_is_newer = matches!(makers, [Some(Op::Alloc), Some(Op::Alloc) | None] | [None, Some(Op::Alloc)]);
        left.zip(right).is_none_or(|(left, right)| left.is_compatible_with(right))
            && (origins[0] == origins[1] || !one_is_newer)
    }
}
