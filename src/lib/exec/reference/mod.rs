//! The reference engine: the executable specification.
//!
//! It walks the program as written, one line at a time, and every value carries its type. It checks each rule at the
//! moment that the rule matters, as `brili` does, so it runs untyped, ill-typed and half-finished programs for as long
//! as what they actually do makes sense. It does not use the IR, which makes it a second opinion on that too.

mod calls;
mod numbering;

use std::io;

use smallvec::SmallVec;

use super::error::CallStack;
use super::heap::Pointer;
use super::limits::StackUse;
use super::trap::{Halt, Site, Trap};
use super::value::{Kind, TaggedValue};
use super::{ErrorKind, Outcome, RunError, World, arguments};
use crate::ir::{self, Constant, Op, Slot};
use crate::syntax::suggestion::{did_you_mean, missing_sigil};
use crate::syntax::{Code, Program, Type};
use numbering::{Line, Routine};

/// Something that happened in a run. `function` indexes the program's functions, and `index` that function's `instrs`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Event {
    /// A function starts.
    Entered { function: usize },
    /// Control passes a label.
    Label { function: usize, index: usize },
    /// An instruction has run without failing, in the `depth`-th frame. `value` is its result, or else what a `br` or
    /// `guard` tested or a `ret` returned. A `call` is reported before its function starts, so without a value.
    Executed { function: usize, index: usize, depth: usize, value: Option<TaggedValue> },
    /// The `call` at `index` has received its result.
    Returned { function: usize, index: usize, value: TaggedValue },
}

/// Hears of each [`Event`]. Its error ends the run.
pub type Observer<'a> = dyn FnMut(Event) -> io::Result<()> + 'a;

/// Fails on the one fault that matters even where it never runs: a label that is defined twice.
pub(super) fn check_labels(program: &Program) -> Result<(), RunError> {
    routines_of(program).map(drop)
}

fn routines_of(program: &Program) -> Result<Vec<Routine<'_>>, RunError> {
    numbering::number(program).map_err(|error| RunError::before_running(ErrorKind::BadInput, error))
}

pub(super) fn run(world: World<'_>, args: &[&str], observer: Option<&mut Observer<'_>>) -> Result<Outcome, RunError> {
    let routines = routines_of(world.program)?;
    let (main, args) = arguments::entry_point(world.program, args)?;
    let mut machine = Machine {
        world,
        routines: &routines,
        observer: observer.map(|observer| observer as &mut Observer<'_>),
        frame: Frame::default(),
        callers: Vec::new(),
        stack: StackUse::default(),
        variables: Vec::new(),
        shadows: Vec::new(),
        phi_results: Vec::new(),
        checkpoints: Vec::new(),
        count: 0,
    };
    let mut calls = CallStack::default();
    let halt = match machine.enter(main as u32, &args.into_iter().map(TaggedValue::Plain).collect::<Vec<_>>()) {
        Err(trap) => trap.into(),
        Ok(()) => {
            let halt = machine.run_to_halt();
            [&machine.frame].into_iter().chain(machine.callers.iter().rev()).for_each(|frame| calls.push(frame.site));
            halt
        }
    };
    machine.world.finish(halt, &calls, machine.count)
}

struct Machine<'a, 'w> {
    world: World<'w>,
    routines: &'a [Routine<'a>],
    observer: Option<&'a mut Observer<'a>>,
    frame: Frame,
    callers: Vec<Frame>,
    stack: StackUse,
    /// The variables of every frame, end to end; `None` until assigned.
    variables: Vec<Option<TaggedValue>>,
    /// Likewise their shadows, which `set` writes and `get` reads.
    shadows: Vec<Option<TaggedValue>>,
    /// What a run of phis will assign once all of them have read their inputs.
    phi_results: Vec<(u32, Option<TaggedValue>)>,
    /// The frame's variables at each `speculate` that is still open.
    checkpoints: Vec<Vec<Option<TaggedValue>>>,
    count: u64,
}

#[derive(Clone, Copy, Default)]
struct Frame {
    /// The line being executed.
    site: Site,
    first_variable: usize,
    first_shadow: usize,
    /// The index of the latest label that control has passed, and of the one before it, by which a phi chooses.
    label: Option<u32>,
    previous_label: Option<u32>,
}

/// Where control goes after an instruction.
enum Flow {
    Next,
    Jump(u32),
    Call(u32, SmallVec<[TaggedValue; 4]>),
    Return,
    Exit(u8),
}

impl<'a> Machine<'a, '_> {
    fn run_to_halt(&mut self) -> Halt {
        loop {
            if let Err(halt) = self.step() {
                return halt;
            }
        }
    }

    fn step(&mut self) -> Result<(), Halt> {
        let (function, index) = (self.frame.site.function as usize, self.frame.site.index as usize);
        let line = self.routine().lines.get(index);
        if !matches!(line, Some(Some(Line { op: Some(Op::Phi), .. }))) {
            for (dest, value) in self.phi_results.drain(..) {
                self.variables[self.frame.first_variable + dest as usize] = value;
            }
        }
        let line = match line {
            Some(Some(line)) => line,
            Some(None) => {
                self.frame.previous_label = self.frame.label.replace(index as u32);
                self.frame.site.index += 1;
                return Ok(self.report(Event::Label { function, index })?);
            }
            None => {
                self.forbid_speculation("the function ends during speculation")?;
                self.check_return(None)?;
                return self.leave(None);
            }
        };

        if Some(self.count) == self.world.options.max_steps {
            return Err(Trap::TooManySteps.into());
        }
        self.world.check_interrupt()?;
        self.count += 1;
        let (value, flow) = self.execute(line)?;
        self.report(Event::Executed { function, index, depth: self.callers.len() + 1, value })?;
        match flow {
            Flow::Next => self.frame.site.index += 1,
            Flow::Jump(target) => self.frame.site.index = target,
            Flow::Call(callee, args) => self.enter(callee, &args)?,
            Flow::Return => self.leave(value)?,
            Flow::Exit(status) => return Err(Halt::Exit(status)),
        }
        Ok(())
    }

    /// Does what the instruction says, short of moving control. The value is the one that an [`Event`] reports.
    fn execute(&mut self, line: &Line<'_>) -> Result<(Option<TaggedValue>, Flow), Trap> {
        let op = line.op.ok_or_else(|| unknown_opcode(&line.source.op))?;
        if let Some(wanted) = op.info().operands.map(<[Slot]>::len).filter(|wanted| *wanted != line.args.len()) {
            let complaint = wrong_count(format!("`{}`", op.name()), wanted, line.args.len());
            return Err(malformed(complaint + &missing_sigil(line.source, op.info().labels, 0)));
        }
        Ok(match op {
            Op::Jmp => (None, Flow::Jump(self.target(line, 0)?)),
            Op::Br => {
                let condition = self.bool(line, 0)?;
                (
                    Some(TaggedValue::Plain(Constant::Bool(condition))),
                    Flow::Jump(self.target(line, usize::from(!condition))?),
                )
            }
            Op::Guard => {
                let condition = self.bool(line, 0)?;
                (
                    Some(TaggedValue::Plain(Constant::Bool(condition))),
                    if condition { Flow::Next } else { self.abort(line)? },
                )
            }
            Op::Call => (None, self.prepare_call(line)?),
            Op::Ret => (self.prepare_return(line)?, Flow::Return),
            Op::Exit => (None, Flow::Exit(self.int(line, 0)? as u8)),
            Op::Phi => (self.phi(line)?, Flow::Next),
            _ if op.info().result.is_some() => {
                let value = self.compute(op, line)?;
                self.assign(line, value);
                (Some(value), Flow::Next)
            }
            _ => {
                self.perform(op, line)?;
                (None, Flow::Next)
            }
        })
    }

    /// The operations that have a result.
    fn compute(&mut self, op: Op, line: &Line<'_>) -> Result<TaggedValue, Trap> {
        let ty = line.source.ty.as_ref();
        Ok(match op {
            Op::Const => {
                let literal = line.source.value.as_ref().ok_or_else(|| malformed("`const` needs a value"))?;
                let constant = Constant::of_literal(literal, ty);
                TaggedValue::Plain(
                    constant.ok_or_else(|| malformed("the value is not a number, a bool or one character"))?,
                )
            }
            Op::Id => self.copy(line, 0)?,
            Op::Undef => TaggedValue::Undef,
            Op::Get => {
                let shadow = line.shadow.ok_or_else(|| malformed("`get` needs a destination"))?;
                self.shadows[self.frame.first_shadow + shadow as usize].ok_or(Trap::ShadowUnset)?
            }
            Op::Select => {
                let (condition, if_true) = (self.bool(line, 0)?, self.read(line, 1)?);
                let if_false = self.read_as(line, 2, if_true.kind())?;
                if condition { if_true } else { if_false }
            }
            Op::Alloc => {
                let cells = self.int(line, 0)?;
                TaggedValue::Pointer(self.world.heap.allocate(
                    element_of(ty)?.into(),
                    cells,
                    self.stack,
                    self.frame.site,
                )?)
            }
            Op::Load => self.world.heap.load(self.pointer(line, 0)?)?,
            Op::PtrAdd => TaggedValue::Pointer(self.pointer(line, 0)?.advanced(self.int(line, 1)?)),
            // `brili` does not look at the second operand when the first decides.
            Op::And | Op::Or if self.bool(line, 0)? == (op == Op::Or) => self.read(line, 0)?,
            _ => {
                let mut operands = SmallVec::<[Constant; 2]>::new();
                for (operand, slot) in op.info().operands.unwrap_or_default().iter().enumerate() {
                    let wanted = slot.resolve(None).as_ref().and_then(Kind::of).unwrap_or(Kind::Any);
                    if let TaggedValue::Plain(constant) = self.read_as(line, operand, wanted)? {
                        operands.push(constant);
                    }
                }
                TaggedValue::Plain(ir::evaluate(op, &operands)?)
            }
        })
    }

    /// The operations that have only an effect.
    fn perform(&mut self, op: Op, line: &Line<'_>) -> Result<(), Trap> {
        match op {
            Op::Nop => {}
            Op::Print if line.args.is_empty() => self.world.output.put_byte(b'\n', self.count)?,
            Op::Print => {
                // A line is printed whole or not at all.
                let values: SmallVec<[TaggedValue; 4]> =
                    (0..line.args.len()).map(|operand| self.read(line, operand)).collect::<Result<_, _>>()?;
                for (position, value) in (1..).zip(&values) {
                    self.world.output.print(*value, position == values.len(), self.count)?;
                }
            }
            Op::PutByte => self.world.output.put_byte(self.int(line, 0)? as u8, self.count)?,
            Op::Store => self.world.heap.store(self.pointer(line, 0)?, self.read(line, 1)?)?,
            Op::Free => self.world.heap.free(self.pointer(line, 0)?)?,
            Op::Set => {
                let shadow = line.shadow.expect("`set` has two arguments");
                self.shadows[self.frame.first_shadow + shadow as usize] = Some(self.copy(line, 1)?);
            }
            Op::Speculate => {
                self.stack = self.stack.push(self.routine().frame, self.world.heap.room())?;
                self.checkpoints.push(self.variables[self.frame.first_variable..].to_vec());
            }
            Op::Commit => {
                self.end_speculation("`commit` outside speculation")?;
            }
            _ => unreachable!("`{}` has a result or moves control", op.name()),
        }
        Ok(())
    }

    fn phi(&mut self, line: &Line<'_>) -> Result<Option<TaggedValue>, Trap> {
        if line.args.len() != line.labels.len() {
            return Err(malformed("a phi needs one label for each argument"));
        }
        let from = self.frame.previous_label;
        let operand = line.labels.iter().position(|label| from.is_some() && *label == from);
        let value = operand.and_then(|operand| self.copy(line, operand).ok());
        if value.is_none() && self.world.options.strict {
            return Err(Trap::PhiUndefined(from));
        }
        self.phi_results.extend(line.dest.map(|dest| (dest, value)));
        Ok(value)
    }

    /// A failed guard puts the variables back, but not their shadows or the heap.
    fn abort(&mut self, guard: &Line<'_>) -> Result<Flow, Trap> {
        let saved = self.end_speculation("`guard` failed outside speculation")?;
        self.variables[self.frame.first_variable..].copy_from_slice(&saved);
        Ok(Flow::Jump(self.target(guard, 0)?))
    }

    fn end_speculation(&mut self, complaint: &'static str) -> Result<Vec<Option<TaggedValue>>, Trap> {
        let saved = self.checkpoints.pop().ok_or(Trap::Speculation(complaint))?;
        self.stack = self.stack.pop(self.routine().frame);
        Ok(saved)
    }

    fn forbid_speculation(&self, complaint: &'static str) -> Result<(), Trap> {
        if self.checkpoints.is_empty() { Ok(()) } else { Err(Trap::Speculation(complaint)) }
    }

    fn target(&self, line: &Line<'_>, which: usize) -> Result<u32, Trap> {
        match line.labels.get(which) {
            Some(Some(index)) => Ok(*index),
            Some(None) => {
                let name = &line.source.labels[which];
                let labels = self.routine().source.instrs.iter().filter_map(|code| match code {
                    Code::Label(label) => Some(label.name.as_str()),
                    Code::Instruction(_) => None,
                });
                Err(malformed(format!("label .{name} is not defined{}", did_you_mean(".", name, labels))))
            }
            None => Err(malformed(format!("`{}` has too few labels", line.source.op))),
        }
    }

    fn routine(&self) -> &'a Routine<'a> {
        &self.routines[self.frame.site.function as usize]
    }

    fn report(&mut self, event: Event) -> Result<(), Trap> {
        self.observer.as_mut().map_or(Ok(()), |observer| observer(event).map_err(Trap::Observer))
    }

    fn assign(&mut self, line: &Line<'_>, value: TaggedValue) {
        if let Some(dest) = line.dest {
            self.variables[self.frame.first_variable + dest as usize] = Some(value);
        }
    }

    /// An operand that is only being copied, and so may be `undef`.
    fn copy(&self, line: &Line<'_>, operand: usize) -> Result<TaggedValue, Trap> {
        match self.variables[self.frame.first_variable + line.args[operand] as usize] {
            Some(value) => Ok(value),
            None => Err(Trap::Unassigned { operand }),
        }
    }

    fn read(&self, line: &Line<'_>, operand: usize) -> Result<TaggedValue, Trap> {
        match self.copy(line, operand)? {
            TaggedValue::Undef => Err(Trap::UndefUsed { operand }),
            value => Ok(value),
        }
    }

    fn read_as(&self, line: &Line<'_>, operand: usize, wanted: Kind) -> Result<TaggedValue, Trap> {
        let value = self.read(line, operand)?;
        if wanted.admits(value) { Ok(value) } else { Err(Trap::WrongType { operand, wanted, found: value.kind() }) }
    }

    fn int(&self, line: &Line<'_>, operand: usize) -> Result<i64, Trap> {
        match self.read(line, operand)? {
            TaggedValue::Plain(Constant::Int(number)) => Ok(number),
            other => Err(Trap::WrongType { operand, wanted: Kind::Int, found: other.kind() }),
        }
    }

    fn bool(&self, line: &Line<'_>, operand: usize) -> Result<bool, Trap> {
        Ok(self.read_as(line, operand, Kind::Bool)? == TaggedValue::Plain(Constant::Bool(true)))
    }

    fn pointer(&self, line: &Line<'_>, operand: usize) -> Result<Pointer, Trap> {
        match self.read(line, operand)? {
            TaggedValue::Pointer(pointer) => Ok(pointer),
            other => Err(Trap::WrongType { operand, wanted: Kind::Pointer, found: other.kind() }),
        }
    }
}

fn unknown_opcode(opcode: &str) -> Trap {
    malformed(format!("unknown opcode `{opcode}`{}", did_you_mean("", opcode, Op::ALL.iter().map(|op| op.name()))))
}

/// What the cells of an `alloc` with this annotation may hold. With none, they may hold anything.
fn element_of(ty: Option<&Type>) -> Result<Kind, Trap> {
    match ty {
        None | Some(Type::Any) => Ok(Kind::Any),
        Some(Type::Ptr(element)) => Ok(Kind::of(element).unwrap_or(Kind::Any)),
        Some(other) => Err(ill_typed(format!("`alloc` gives a pointer, not {other}"))),
    }
}

fn wrong_count(what: String, wanted: usize, found: usize) -> String {
    format!("{what} takes {wanted} argument{}, not {found}", if wanted == 1 { "" } else { "s" })
}

fn malformed(message: impl Into<Box<str>>) -> Trap {
    Trap::Malformed(message.into())
}

fn ill_typed(message: String) -> Trap {
    Trap::IllTyped(message.into())
}
