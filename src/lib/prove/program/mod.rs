//! One of the two programs, made ready to be run symbolically.
//!
//! The prover walks a function's lines as they are written, as the reference engine does. It builds no blocks and no
//! SSA form, so it shares no such step with the passes that it judges. Only the names are replaced by numbers.

mod flow;
mod purity;
mod typing;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use flow::Flow;
pub use typing::misannotated_constants;

use super::terms::Sort;
use crate::ir::{Constant, Op};
use crate::syntax::{Code, Function, Instruction, Program, Type};

/// A variable of a function, or the shadow of one, which `set` writes and `get` reads.
pub type Variable = u32;

pub struct Numbered<'a> {
    pub source: &'a Program,
    pub routines: Vec<Routine<'a>>,
    /// One for each routine.
    pub flows: Vec<Flow>,
    /// The function that each name calls, or `None` if several have the name.
    callees: FxHashMap<&'a str, Option<usize>>,
    /// Whether every annotation is there and agrees with the others, so that it can be believed.
    pub is_well_typed: bool,
    pub has_undef: bool,
    /// For each routine, whether it leaves the output and the memory alone.
    pub is_pure: Vec<bool>,
}

pub struct Routine<'a> {
    pub source: &'a Function,
    /// One for each of `source.instrs`, and one more for the end.
    pub lines: Vec<Line<'a>>,
    pub params: Vec<Variable>,
    /// The name of each variable, and whether it is the shadow of that name.
    pub variables: IndexSet<(&'a str, bool), FxBuildHasher>,
    called: FxHashSet<&'a str>,
    pub duplicate_label: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action<'a> {
    Label,
    /// `set` and `get` appear as the copies that they are. [`Op::Unknown`] is a home-made opcode or literal, or a
    /// call to a function that the program does not define.
    Run(Op, &'a Instruction),
    /// It has the wrong number of operands or labels.
    Malformed,
    End,
}

pub struct Line<'a> {
    pub action: Action<'a>,
    pub dest: Option<Variable>,
    pub args: SmallVec<[Variable; 4]>,
    /// The line of each label that it names.
    pub labels: SmallVec<[Option<usize>; 2]>,
    pub callee: Option<usize>,
}

impl Line<'_> {
    pub fn op(&self) -> Option<Op> {
        if let Action::Run(op, _) = self.action { Some(op) } else { None }
    }
}

impl<'a> Numbered<'a> {
    /// Adds its cost to `work`, and stops short once that passes `max_work`.
    pub fn new(source: &'a Program, work: &mut u64, max_work: u64) -> Self {
        let mut callees = FxHashMap::default();
        for (index, function) in source.functions.iter().enumerate() {
            callees.entry(function.name.as_str()).and_modify(|callee| *callee = None).or_insert(Some(index));
        }
        let routines: Vec<_> = source.functions.iter().map(|function| Routine::new(function, &callees)).collect();
        let has_undef = routines.iter().any(|routine| routine.contains(Op::Undef));
        let flows = routines.iter().map(|routine| Flow::of(routine, work, max_work)).collect();
        let is_pure = purity::pure_functions(&routines);
        Self { source, is_pure, is_well_typed: typing::is_well_typed(&routines), routines, flows, callees, has_undef }
    }

    /// The one function of this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        *self.callees.get(name)?
    }

    /// What is certain of a parameter, result or new pointer with this annotation. The run checks the outermost
    /// layer of the type. What lies inside a pointer can be believed only of a well-typed program.
    pub fn sort_of(&self, ty: &Type) -> Sort {
        if self.is_well_typed { Sort::of(ty) } else { Sort::of(ty).checked() }
    }
}

impl<'a> Routine<'a> {
    fn new(source: &'a Function, callees: &FxHashMap<&str, Option<usize>>) -> Self {
        let called = source.instructions().flat_map(|it| &it.funcs).map(|name| name.as_str()).collect();
        let variables = IndexSet::default();
        let mut routine = Self { source, lines: vec![], params: vec![], variables, called, duplicate_label: None };
        let mut labels = FxHashMap::default();
        for (index, code) in source.instrs.iter().enumerate() {
            if let Code::Label(label) = code
                && labels.insert(label.name.as_str(), index).is_some()
            {
                routine.duplicate_label = Some(index);
            }
        }
        routine.params = source.args.iter().map(|param| routine.number(&param.name, false)).collect();
        let bare = |action| Line { action, dest: None, args: SmallVec::new(), labels: SmallVec::new(), callee: None };
        for code in &source.instrs {
            let line = match code {
                Code::Label(_) => bare(Action::Label),
                Code::Instruction(it) if Op::named(&it.op).is_some_and(|op| !op.shape_faults(it).is_empty()) => {
                    bare(Action::Malformed)
                }
                Code::Instruction(instruction) => routine.line(instruction, &labels, callees),
            };
            routine.lines.push(line);
        }
        routine.lines.push(bare(Action::End));
        routine
    }

    fn line(
        &mut self,
        source: &'a Instruction,
        labels: &FxHashMap<&str, usize>,
        callees: &FxHashMap<&str, Option<usize>>,
    ) -> Line<'a> {
        let mut dest = source.dest.as_ref().map(|name| self.number(name, false));
        let mut args: SmallVec<_> = source.args.iter().map(|name| self.number(name, false)).collect();
        let callee = source.funcs.first().and_then(|name| *callees.get(name.as_str())?);
        let op = match (Op::named(&source.op), &source.dest) {
            (Some(Op::Set), _) => {
                args.remove(0);
                dest = Some(self.number(&source.args[0], true));
                Op::Id
            }
            (Some(Op::Get), Some(name)) => {
                args.push(self.number(name, true));
                Op::Id
            }
            (Some(Op::Call), _) if callee.is_none() => Op::Unknown,
            (Some(Op::Const), _) if constant_of(source).is_none() => Op::Unknown,
            (op, _) => op.unwrap_or(Op::Unknown),
        };
        let labels = source.labels.iter().map(|name| labels.get(name.as_str()).copied()).collect();
        Line { action: Action::Run(op, source), dest, args, labels, callee }
    }

    fn number(&mut self, name: &'a str, is_shadow: bool) -> Variable {
        self.variables.insert_full((name, is_shadow)).0 as Variable
    }

    pub fn name(&self, variable: Variable) -> &'a str {
        self.variables[variable as usize].0
    }

    pub fn is_shadow(&self, variable: Variable) -> bool {
        self.variables[variable as usize].1
    }

    pub fn calls(&self, name: &str) -> bool {
        self.called.contains(name)
    }

    pub fn contains(&self, op: Op) -> bool {
        self.lines.iter().any(|line| line.op() == Some(op))
    }
}

/// The value of a `const`.
pub fn constant_of(instruction: &Instruction) -> Option<Constant> {
    Constant::of_literal(instruction.value.as_ref()?, instruction.ty.as_ref())
}
