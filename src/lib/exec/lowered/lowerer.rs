//! A program, ready to have its functions lowered one by one as they are first called.

use std::borrow::Cow;

use cranelift_entity::EntityRef;

use super::speculation::{Depths, Lines, remove_speculation};
use super::{Routine, build, simplify};
use crate::analysis::{Signatures, signatures};
use crate::exec::restart::Assumptions;
use crate::exec::{BlockCounts, Options};
use crate::ir::{BlockData, FuncId, Function, Inst, Module, Op, Origin, Param};
use crate::syntax::{self, Error, Program};

pub struct Lowerer<'a> {
    pub source: &'a Program,
    pub options: &'a Options,
    pub(super) signatures: Signatures,
    pub module: Module,
    pub assumptions: Assumptions,
    /// Where to count blocks, if anywhere.
    pub counts: Option<&'a BlockCounts>,
    /// The fault of the first function that cannot be cut into blocks.
    unreadable: Option<Error>,
}

/// A function with no speculation left in it.
pub(super) struct Prepared<'a> {
    pub function: Cow<'a, Function>,
    pub lines: Lines,
    pub depths: Depths,
}

impl<'a> Lowerer<'a> {
    pub fn new(
        source: &'a Program,
        options: &'a Options,
        assumptions: Assumptions,
        counts: Option<&'a BlockCounts>,
    ) -> Self {
        let mut unreadable = None;
        let functions = Module::functions_of(source).zip(&source.functions).map(|(function, source)| {
            function.unwrap_or_else(|fault| {
                unreadable.get_or_insert(fault);
                stand_in(source)
            })
        });
        let module = Module { functions: functions.collect(), ..Module::default() };
        Self { source, options, signatures: signatures(&module), module, assumptions, counts, unreadable }
    }

    pub fn has_unreadable_function(&self) -> bool {
        self.unreadable.is_some()
    }

    /// Why some function can run only on the reference engine, if one can.
    pub fn refusal(&self) -> Option<Error> {
        self.unreadable.clone().or_else(|| self.module.functions.values().find_map(|it| prepare(it).err()))
    }

    pub fn lower(&self, function: u32) -> Routine {
        let id = FuncId::from_u32(function);
        let prepared = prepare(&self.module.functions[id]).unwrap_or_else(|_| {
            let function = stand_in(&self.source.functions[id.index()]);
            Prepared { lines: Lines::of(&function), function: Cow::Owned(function), depths: Depths::default() }
        });
        let mut routine = build::build(self, id, &prepared);
        simplify::simplify(&mut routine);
        routine
    }
}

fn prepare(function: &Function) -> Result<Prepared<'_>, Error> {
    let (mut lines, mut function) = (Lines::of(function), Cow::Borrowed(function));
    let depths =
        if function.speculates() { remove_speculation(function.to_mut(), &mut lines)? } else { Depths::default() };
    Ok(Prepared { function, lines, depths })
}

/// A function with the signature of `source`, which leaves the run to the reference engine if it is ever called.
fn stand_in(source: &syntax::Function) -> Function {
    let mut function = Function { return_type: source.return_type.clone(), ..Function::default() };
    for parameter in &source.args {
        let var = function.vars.push(parameter.name.clone());
        function.params.push(Param { var, ty: parameter.ty.clone(), origin: Origin::default() });
    }
    function.blocks.push(BlockData { body: vec![Inst::effect(Op::Unknown, &[])], ..BlockData::default() });
    function
}
