//! Which tags each value may have, so that lowering can leave out the heads and checks that are not needed.
//!
//! It works on the value graph, where each read leads to the assignments that it may see. So a variable that holds an
//! `int` here and a `bool` there costs nothing, and a check is left only where both can reach one read:
//!
//! ```text
//!     x: int = const 1;  br c .a .b;
//! .a: x: bool = const true;  y: bool = not x;     x is {bool}: no head, no check
//! .b: z: int = add x x;                           x is {int, bool}: its head is kept, and checked
//! ```
//!
//! Annotations are not believed, since a run does not check them. What an instruction gives depends on its opcode, and
//! a signature holds because calls and returns check it. The only guess is at the kind of a cell, which the heap checks.

use cranelift_entity::SecondaryMap;

use super::Lowerer;
use super::speculation::is_bookkeeping;
use crate::analysis::{Cfg, Groups, Source, SsaValue, ValueGraph, VarTypes};
use crate::exec::heap::Element;
use crate::exec::tag::{Tag, Tags};
use crate::exec::value::Kind;
use crate::ir::{Function, Inst, Op, Slot, Var};
use crate::syntax::Type;

/// The kind in which a value of this type is passed. No value has a home-made type, so any kind serves for that.
pub fn passed_as(ty: &Type) -> Kind {
    Kind::of(ty).unwrap_or(Kind::Any)
}

/// What the annotations of one function say, or suggest.
pub struct Annotations<'a> {
    program: &'a Lowerer<'a>,
    /// Absent if cells are not assumed to be as annotated, or the function uses none.
    types: Option<VarTypes>,
}

impl<'a> Annotations<'a> {
    pub fn of(function: &Function, program: &'a Lowerer<'a>) -> Self {
        let uses_cells = || function.insts().any(|inst| matches!(inst.op, Op::Alloc | Op::Load | Op::Store));
        let guesses = program.assumptions.cells_are_as_annotated && uses_cells();
        Self { program, types: guesses.then(|| VarTypes::of(function, &program.signatures)) }
    }

    /// The likely layout of the cells that `pointer` points to. `of_value` is the kind of what goes in or comes out.
    pub fn layout(&self, pointer: Var, of_value: Option<Kind>) -> Option<Kind> {
        let pointee = self.types.as_ref()?.get(pointer).and_then(Type::pointee);
        pointee.map(passed_as).or(of_value.filter(|&kind| kind != Kind::Any))
    }

    pub fn layout_of_load(&self, load: &Inst) -> Option<Kind> {
        self.layout(load.args[0], load.ty.as_ref().and_then(Kind::of))
    }

    /// `None` if the annotation is not that of a pointer, which is an error.
    pub fn element(&self, alloc: &Inst) -> Option<Element> {
        match &alloc.ty {
            Some(Type::Ptr(element)) => Some(passed_as(element).into()),
            Some(Type::Any) => Some(Kind::Any.into()),
            Some(_) => None,
            None => Some(Element { declared: Kind::Any, layout: self.layout(alloc.dest?, None).unwrap_or(Kind::Any) }),
        }
    }

    /// Whether the call fits its function's signature, whatever its arguments turn out to be.
    pub fn is_regular(&self, call: &Inst) -> bool {
        let signature = &self.program.signatures[call.callee().expect("a call has a callee")];
        let is_standard = |ty: &Type| Kind::of(ty).is_some();
        let result_fits = match (&signature.result, call.dest) {
            (Some(declared), Some(_)) => {
                let expected = call.ty.as_ref().unwrap_or(declared);
                is_standard(declared) && is_standard(expected) && expected.is_compatible_with(declared)
            }
            (declared, dest) => declared.is_none() && dest.is_none(),
        };
        result_fits && signature.params.len() == call.args.len() && signature.params.iter().all(is_standard)
    }

    /// The tags that an instruction's result may have, other than by being copied from an operand.
    fn result(&self, inst: &Inst) -> Tags {
        let of_type = |ty: Option<&Type>| ty.map_or(Tags::NONE, |ty| Tags::of_kind(passed_as(ty)));
        match (inst.op, inst.op.info().result) {
            (Op::Const, _) => of_type(inst.as_constant().map(|constant| constant.ty()).as_ref()),
            (Op::Undef, _) => Tags::only(Tag::Undef),
            (Op::Load, _) => Tags::of_kind(self.layout_of_load(inst).unwrap_or(Kind::Any)),
            (Op::Alloc, _) if self.element(inst).is_none() => Tags::NONE,
            (Op::Call, _) if self.is_regular(inst) => {
                let declared = inst.callee().and_then(|callee| self.program.signatures[callee].result.as_ref());
                of_type(declared) & of_type(inst.ty.as_ref().or(declared))
            }
            (_, Some(Slot::T) | None) => Tags::NONE,
            (_, Some(slot)) => Tags::of_kind(kind_of_slot(slot)),
        }
    }
}

/// What a run checks of an operand with this type in the table of operations.
pub fn kind_of_slot(slot: Slot) -> Kind {
    match slot {
        Slot::Int => Kind::Int,
        Slot::Bool => Kind::Bool,
        Slot::Float => Kind::Float,
        Slot::Char => Kind::Char,
        Slot::T => Kind::Any,
        Slot::PtrT => Kind::Pointer,
    }
}

/// An instruction that never completes has no tags.
pub fn possible_tags(
    function: &Function,
    cfg: &Cfg,
    graph: &ValueGraph,
    annotations: &Annotations<'_>,
) -> SecondaryMap<SsaValue, Tags> {
    let mut tags = SecondaryMap::new();
    // For each value, the others that copy it, and the tags that get through the copy.
    let mut copies = Vec::new();
    for value in graph.values() {
        let inputs = graph.inputs(value);
        let (own, copied, passed) = match graph.source(value) {
            Source::Unassigned => (Tags::only(Tag::Unassigned), inputs, Tags::ALL),
            Source::Param(index) => (Tags::of_kind(passed_as(&function.params[index as usize].ty)), inputs, Tags::ALL),
            Source::Merge(..) => (Tags::NONE, inputs, Tags::ALL),
            Source::Phi(block, index) => {
                let given = function.blocks[block].phis[index as usize].inputs.iter();
                let lacks_one =
                    given.filter(|(from, _)| cfg.is_reachable(*from)).count() < cfg.predecessors(block).len();
                (if lacks_one { Tags::only(Tag::Unassigned) } else { Tags::NONE }, inputs, Tags::ALL)
            }
            Source::Inst(block, index) => match function.blocks[block].inst(index as usize) {
                inst if is_bookkeeping(inst) => (Tags::NONE, inputs, Tags::ALL),
                Inst { op: Op::Id | Op::Set | Op::Get, .. } => (Tags::NONE, inputs, Tags::COPYABLE),
                // Its last operand is checked to be of the same kind.
                Inst { op: Op::Select, .. } => (Tags::NONE, &inputs[1..2], Tags::USABLE),
                inst => (annotations.result(inst), &inputs[..0], Tags::NONE),
            },
        };
        tags[value] = own;
        copies.extend(copied.iter().map(|&input| (input, (value, passed))));
    }
    let mut pending: Vec<SsaValue> = copies.iter().map(|&(input, _)| input).collect();
    pending.sort_unstable();
    pending.dedup();
    let copies = Groups::<SsaValue, (SsaValue, Tags)>::from(copies);
    while let Some(value) = pending.pop() {
        for &(copy, passed) in &copies[value] {
            let grown = tags[copy] | (tags[value] & passed);
            if std::mem::replace(&mut tags[copy], grown) != grown {
                pending.push(copy);
            }
        }
    }
    tags
}
