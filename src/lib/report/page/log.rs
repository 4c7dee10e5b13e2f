//! Turns the engine's events into a log of plain changes to variables, frames and the heap.
//!
//! The page finds the state at any step by applying the log up to there, and needs to know nothing of what an opcode
//! does. An event gives only an instruction's result, so the variables are mirrored here to find its operands.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::functions::{Strings, Text};
use crate::exec::{self, Event, Pointer, Value};
use crate::ir::{Constant, Op};
use crate::syntax::{Code, Instruction, Name, Program};

/// Regions are numbered from 1 in the order of their allocation. Numbers that JavaScript could round are text.
#[derive(Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Entry {
    /// A frame for this function is pushed.
    Call(usize),
    Return,
    /// A region of so many cells.
    Alloc(Text),
    /// The region, the offset and the value.
    Store(usize, i64, Text),
    Free(usize),
    /// The next step executes this line of the innermost frame's function. What follows is its effect.
    #[serde(untagged)]
    Step(usize),
    /// A variable of the innermost frame gets a value, or loses it.
    #[serde(untagged)]
    Assign(Text, Option<Text>),
}

type Variables<'a> = FxHashMap<&'a Name, Value>;

#[derive(Default)]
struct Frame<'a> {
    variables: Variables<'a>,
    /// The variables at each `speculate` that is still open.
    checkpoints: Vec<Variables<'a>>,
    /// Whether it has run its last line. No event says that a function has returned with no value.
    is_finished: bool,
}

pub struct Logger<'a> {
    program: &'a Program,
    strings: &'a mut Strings,
    log: Vec<Entry>,
    frames: Vec<Frame<'a>>,
    /// The arguments of the call that is being made.
    arguments: Vec<Option<Value>>,
    /// The start of each region so far. The engine uses a freed region's number again, which would confuse a reader.
    regions: Vec<Pointer>,
}

impl<'a> Logger<'a> {
    pub fn new(program: &'a Program, args: &[String], strings: &'a mut Strings) -> Self {
        let start = exec::entry_point(program, &Vec::from_iter(args.iter().map(String::as_str)));
        let arguments = start.into_iter().flat_map(|(_, values)| values).map(|it| Some(Value::Plain(it))).collect();
        Self { program, strings, log: Vec::new(), frames: Vec::new(), arguments, regions: Vec::new() }
    }

    pub fn record(&mut self, event: Event) {
        let functions = &self.program.functions;
        match event {
            Event::Entered { function } => {
                self.log.push(Entry::Call(function));
                self.frames.push(Frame { is_finished: functions[function].instrs.is_empty(), ..Frame::default() });
                for (parameter, value) in functions[function].args.iter().zip(std::mem::take(&mut self.arguments)) {
                    self.assign(&parameter.name, value);
                }
            }
            Event::Label { function, index } => {
                self.leave_finished_frames();
                self.frame().is_finished = index + 1 == functions[function].instrs.len();
            }
            Event::Executed { function, index, value, .. } => {
                self.leave_finished_frames();
                self.log.push(Entry::Step(index));
                self.frame().is_finished = index + 1 == functions[function].instrs.len();
                if let Code::Instruction(instruction) = &functions[function].instrs[index] {
                    self.execute(instruction, value);
                }
            }
            Event::Returned { function, index, value } => {
                self.leave();
                if let Code::Instruction(Instruction { dest: Some(dest), .. }) = &functions[function].instrs[index] {
                    self.assign(dest, Some(value));
                }
            }
        }
    }

    /// `has_gone_on` says that the run left whatever functions it had finished.
    pub fn finish(mut self, has_gone_on: bool) -> Vec<Entry> {
        if has_gone_on {
            self.leave_finished_frames();
        }
        self.log
    }

    fn execute(&mut self, instruction: &'a Instruction, result: Option<Value>) {
        let variables = &self.frame().variables;
        let operands: Vec<Option<Value>> = instruction.args.iter().map(|name| variables.get(name).copied()).collect();
        let op = Op::named(&instruction.op);
        match (op, &operands[..], result) {
            (Some(Op::Call), ..) => self.arguments = operands,
            (Some(Op::Ret), ..) => self.frame().is_finished = true,
            (Some(Op::Jmp | Op::Br | Op::Exit), ..) => self.frame().is_finished = false,
            (Some(Op::Speculate), ..) => {
                let frame = self.frame();
                frame.checkpoints.push(frame.variables.clone());
            }
            (Some(Op::Commit), ..) => drop(self.frame().checkpoints.pop()),
            (Some(Op::Guard), _, Some(Value::Plain(Constant::Bool(false)))) => self.abort(),
            (Some(Op::Alloc), &[Some(cells)], Some(Value::Pointer(start))) if start.region() != 0 => {
                self.regions.push(start);
                let cells = self.text(cells);
                self.log.push(Entry::Alloc(cells));
            }
            (Some(Op::Store), &[Some(Value::Pointer(pointer)), Some(value)], _) => {
                let value = self.text(value);
                self.log.push(Entry::Store(self.region_of(pointer), pointer.offset(), value));
            }
            (Some(Op::Free), &[Some(Value::Pointer(pointer))], _) if pointer.region() != 0 => {
                self.log.push(Entry::Free(self.region_of(pointer)));
            }
            _ => {}
        }
        let assigns = op.is_some_and(|op| op != Op::Call && op.info().result.is_some());
        if let Some(dest) = instruction.dest.as_ref().filter(|_| assigns) {
            self.assign(dest, result);
        }
    }

    /// A failed guard puts the variables back as they were at the `speculate`, and jumps.
    fn abort(&mut self) {
        let frame = self.frame();
        frame.is_finished = false;
        let saved = frame.checkpoints.pop().unwrap_or_default();
        let names = frame.variables.keys().chain(saved.keys()).copied();
        let mut changed: Vec<&Name> = names.filter(|name| frame.variables.get(name) != saved.get(name)).collect();
        changed.sort_unstable();
        changed.dedup();
        changed.into_iter().for_each(|name| self.assign(name, saved.get(name).copied()));
    }

    fn assign(&mut self, name: &'a Name, value: Option<Value>) {
        let entry = Entry::Assign(self.strings.name(name), value.map(|value| self.text(value)));
        self.log.push(entry);
        match value {
            Some(value) => self.frame().variables.insert(name, value),
            None => self.frame().variables.remove(name),
        };
    }

    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("the frame of `main` is never left")
    }

    fn leave_finished_frames(&mut self) {
        while self.frames.len() > 1 && self.frame().is_finished {
            self.leave();
        }
    }

    fn leave(&mut self) {
        self.frames.pop();
        self.log.push(Entry::Return);
    }

    /// 0 for null.
    fn region_of(&self, mut pointer: Pointer) -> usize {
        pointer.offset = 0;
        self.regions.iter().rposition(|start| *start == pointer).map_or(0, |index| index + 1)
    }

    fn text(&mut self, value: Value) -> Text {
        match value {
            Value::Plain(constant) => self.strings.add(constant.to_literal()),
            Value::Undef => self.strings.add("undef"),
            Value::Pointer(pointer) => match (self.region_of(pointer), pointer.offset()) {
                (0, 0) => self.strings.add("null"),
                (0, offset) => self.strings.add(format_args!("null[{offset}]")),
                (region, offset) => self.strings.add(format_args!("#{region}[{offset}]")),
            },
        }
    }
}
