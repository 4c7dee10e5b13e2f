//! Replaces the names in a function by numbers, once, so that running it looks nothing up. Nothing else is decided
//! here: a name that refers to nothing is an error only if its instruction runs.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::exec::limits::StackUse;
use crate::ir::Op;
use crate::syntax::{Code, Error, Function, Instruction, Program};

pub struct Routine<'a> {
    pub source: &'a Function,
    /// One for each of `source.instrs`; `None` for a label.
    pub lines: Vec<Option<Line<'a>>>,
    pub params: Vec<u32>,
    pub variable_count: usize,
    pub shadow_count: usize,
    pub frame: StackUse,
}

pub struct Line<'a> {
    pub source: &'a Instruction,
    pub op: Option<Op>,
    pub dest: Option<u32>,
    pub args: SmallVec<[u32; 4]>,
    /// The index of each label that it names.
    pub labels: SmallVec<[Option<u32>; 2]>,
    /// The function that a `call` names, if exactly one has the name.
    pub callee: Option<u32>,
    /// The shadow variable of a `set` or `get`.
    pub shadow: Option<u32>,
}

/// Fails only on a label that is defined twice.
pub fn number(program: &Program) -> Result<Vec<Routine<'_>>, Error> {
    let mut callees = FxHashMap::default();
    for (index, function) in (0..).zip(&program.functions) {
        callees.entry(function.name.as_str()).and_modify(|callee| *callee = None).or_insert(Some(index));
    }
    program.functions.iter().map(|function| number_function(function, &callees)).collect()
}

fn number_function<'a>(source: &'a Function, callees: &FxHashMap<&str, Option<u32>>) -> Result<Routine<'a>, Error> {
    let mut labels = FxHashMap::default();
    for (index, code) in source.instrs.iter().enumerate() {
        if let Code::Label(label) = code
            && labels.insert(&label.name, index as u32).is_some()
        {
            return Err(Error::at_instruction(format!("label .{} is defined twice", label.name), source, index));
        }
    }
    let (mut variables, mut shadows) = (Numbers::default(), Numbers::default());
    let params = source.args.iter().map(|parameter| variables.of(&parameter.name)).collect();
    let lines = source.instrs.iter().map(|code| {
        let Code::Instruction(instruction) = code else { return None };
        let op = Op::named(&instruction.op);
        let shadow = match op {
            Some(Op::Set) => instruction.args.first(),
            Some(Op::Get) => instruction.dest.as_ref(),
            _ => None,
        };
        Some(Line {
            source: instruction,
            op,
            dest: instruction.dest.as_ref().map(|name| variables.of(name)),
            args: instruction.args.iter().map(|name| variables.of(name)).collect(),
            labels: instruction.labels.iter().map(|name| labels.get(name).copied()).collect(),
            callee: instruction.funcs.first().and_then(|name| *callees.get(name.as_str())?),
            shadow: shadow.map(|name| shadows.of(name)),
        })
    });
    let lines = lines.collect();
    let frame = StackUse::of_frame(source);
    Ok(Routine { source, lines, params, variable_count: variables.0.len(), shadow_count: shadows.0.len(), frame })
}

#[derive(Default)]
struct Numbers<'a>(FxHashMap<&'a str, u32>);

impl<'a> Numbers<'a> {
    fn of(&mut self, name: &'a str) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(name).or_insert(next)
    }
}
