//! Running one side on terms, for as long as it does nothing that the other side must do too.
//!
//! Arithmetic, loads, copies, jumps, phis, `set`, `get` and speculation are *silent*: they only change what the
//! side's own variables hold. That is why names, block order and SSA form make no difference to a proof. Each rule
//! here mirrors one of the reference engine's.

use smallvec::{SmallVec, smallvec};

use super::obligations::{Check, Failure, Obligations};
use super::program::{Action, Line, Numbered, Routine, Variable, constant_of};
use super::state::{Frame, State, Thread};
use super::terms::{Head, Sort, Term, Terms, Value};
use super::{Side, Site};
use crate::ir::{Op, Slot};
use crate::syntax::{Instruction, Type};

const MAX_SPECULATION_DEPTH: usize = 16;

pub type Values = SmallVec<[Value; 4]>;

/// What a side is about to do. Its operands have been read and checked, but nothing else has happened.
pub enum Stop {
    /// A `br` or `guard`, or the jump that closes a loop with no branch in it, whose condition is `true`.
    Branch(Value),
    /// Output, a change to memory, a call, an unknown operation, or `ret`, which the end of a function counts as.
    Effect(Op, Values),
    Halt(Halt),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Halt {
    /// Every run that gets here fails.
    Fails(Failure),
    /// The prover cannot say what happens next.
    Stuck(&'static str),
}

const MISUSE: Halt = Halt::Fails(Failure::Misuse);
const ERROR: Halt = Halt::Fails(Failure::Error);

pub struct Runner<'r, 'a> {
    side: Side,
    program: &'r Numbered<'a>,
    /// BEFORE's `undef` may be taken for no value at all, if AFTER has no `undef` to pair it with.
    drops_undef: bool,
    thread: &'r mut Thread,
    memory: Value,
    obligations: &'r mut Obligations,
    terms: &'r mut Terms,
}

impl<'r, 'a> Runner<'r, 'a> {
    pub fn new(side: Side, programs: &'r [Numbered<'a>; 2], state: &'r mut State, terms: &'r mut Terms) -> Self {
        let drops_undef = side == Side::Before && programs[0].has_undef && !programs[1].has_undef;
        let State { threads, memory, obligations, .. } = state;
        let (program, thread) = (&programs[side as usize], &mut threads[side as usize]);
        Self { side, program, drops_undef, thread, memory: *memory, obligations, terms }
    }

    /// Runs to the next stop. Running again from there gives the same stop.
    pub fn run(&mut self) -> Stop {
        loop {
            self.terms.work += 1;
            match self.thread.halt.map_or_else(|| self.step(), Err) {
                Ok(None) => self.thread.has_moved = true,
                Ok(Some(stop)) => return stop,
                Err(halt) => return Stop::Halt(*self.thread.halt.insert(halt)),
            }
        }
    }

    fn step(&mut self) -> Result<Option<Stop>, Halt> {
        let (line, Site { function, line: index }) = (self.line(), self.thread.site());
        match line.action {
            Action::Label => {
                let point = &mut self.thread.frame().point;
                point.previous_label = point.label.replace(index);
                self.finish(None);
            }
            Action::Malformed => return Err(Halt::Stuck("has the wrong number of operands or labels")),
            Action::End | Action::Run(Op::Ret, _) => return self.leave(),
            Action::Run(Op::Jmp, _) if self.program.flows[function].spins[index] => {
                return Ok(Some(Stop::Branch(Term::TRUE.into())));
            }
            Action::Run(Op::Jmp, _) => self.jump(0)?,
            Action::Run(Op::Br | Op::Guard, _) => return Ok(Some(Stop::Branch(self.read(0, Sort::BOOL)?))),
            Action::Run(Op::Phi, _) => self.phis(),
            Action::Run(op @ (Op::Speculate | Op::Commit), _) => self.speculate(op)?,
            Action::Run(op, source) if op.info().has_effect => return self.effect(op, source),
            Action::Run(op, source) => {
                let result = self.compute(op, source)?;
                self.finish(result);
            }
        }
        Ok(None)
    }

    fn compute(&mut self, op: Op, source: &Instruction) -> Result<Option<Value>, Halt> {
        Ok(Some(match op {
            Op::Nop => return Ok(None),
            Op::Const => self.terms.constant(constant_of(source).ok_or(MISUSE)?).into(),
            Op::Undef => (if self.drops_undef { Term::UNASSIGNED } else { Term::UNDEF }).into(),
            Op::Id if self.drops_undef => self.get(self.line().args[0]),
            Op::Id => self.read(0, Sort::ASSIGNED)?,
            Op::And | Op::Or => {
                // The second operand is not looked at when the first decides.
                let (first, second) = (self.read(0, Sort::BOOL)?, self.get(self.line().args[1]));
                if !Sort::BOOL.includes(self.terms.sort(second.term)) {
                    let decides = if op == Op::Or { first } else { self.terms.compute(Head::Op(Op::Not), &[first]) };
                    let is_bool = self.terms.compute(Head::Has(Sort::BOOL), &[second]);
                    self.require(Head::Op(Op::Or), &[decides, is_bool], Failure::Misuse)?;
                }
                let second = self.cast(second, Sort::BOOL);
                self.terms.compute(Head::Op(op), &[first, second])
            }
            Op::Load => {
                let operands = [self.memory, self.read(0, Sort::POINTER)?];
                self.require(Head::Readable, &operands, Failure::Error)?;
                self.terms.compute(Head::Op(op), &operands)
            }
            _ => {
                let operands = self.operands(op)?;
                match op {
                    Op::Div => {
                        let is_zero = self.terms.compute(Head::Op(Op::Eq), &[operands[1], Term::ZERO.into()]);
                        self.require(Head::Op(Op::Not), &[is_zero], Failure::Error)?;
                    }
                    Op::IntToChar => self.require(Head::IsCharacter, &operands, Failure::Error)?,
                    Op::Select => self.require(Head::SameType, &operands[1..], Failure::Misuse)?,
                    _ if !op.is_pure() || op.info().reads_memory => {
                        return Err(Halt::Stuck("has no rule in the prover"));
                    }
                    _ => {}
                }
                self.terms.compute(Head::Op(op), &operands)
            }
        }))
    }

    fn effect(&mut self, op: Op, source: &Instruction) -> Result<Option<Stop>, Halt> {
        let line = self.line();
        if source.op == "call" && !self.thread.checkpoints.is_empty() {
            return Err(ERROR);
        }
        let operands = match (op, line.callee) {
            (Op::Call, Some(callee)) => {
                let params = &self.program.routines[callee].source.args;
                if params.len() != line.args.len() {
                    return Err(MISUSE);
                }
                let wanted = params.iter().map(|param| Sort::of(&param.ty).checked());
                wanted.enumerate().map(|(index, sort)| self.read(index, sort)).collect::<Result<_, _>>()?
            }
            (Op::Unknown, _) => line.args.iter().map(|&variable| self.get(variable)).collect(),
            _ => self.operands(op)?,
        };
        match (op, operands.first().map(|first| first.term)) {
            (Op::Alloc, _) if element_of(source).is_none() => return Err(MISUSE),
            (Op::Alloc, Some(Term::ZERO)) => self.finish(Some(Term::NULL.into())),
            (Op::Free, Some(Term::NULL)) => self.finish(None),
            _ => return Ok(Some(Stop::Effect(op, operands))),
        }
        Ok(None)
    }

    /// Phis that stand together all read before any writes. One with no input leaves its variable unassigned.
    fn phis(&mut self) {
        let point = self.thread.frame().point;
        let phis = self.routine().lines[point.site.line..].iter().take_while(|line| line.op() == Some(Op::Phi));
        let input = |phi: &Line| {
            let chosen = phi.labels.iter().position(|label| label.is_some() && *label == point.previous_label);
            self.terms.work += 1 + phi.labels.len() as u64 / 16;
            chosen.map_or(Term::UNASSIGNED.into(), |operand| self.get(phi.args[operand]))
        };
        let inputs: Values = phis.map(input).collect();
        inputs.into_iter().for_each(|input| self.finish(Some(input)));
    }

    fn speculate(&mut self, op: Op) -> Result<(), Halt> {
        if op == Op::Commit {
            self.thread.checkpoints.pop().ok_or(ERROR)?;
        } else if self.thread.checkpoints.len() < MAX_SPECULATION_DEPTH {
            let variables = self.thread.frame().variables.clone();
            self.terms.work += variables.len() as u64;
            self.thread.checkpoints.push(variables);
        } else {
            return Err(Halt::Stuck("nests speculation too deeply"));
        }
        self.finish(None);
        Ok(())
    }

    fn leave(&mut self) -> Result<Option<Stop>, Halt> {
        if !self.thread.checkpoints.is_empty() {
            return Err(ERROR);
        }
        let (result, source) = (self.operands(Op::Ret)?, self.routine().source);
        if result.is_empty() && source.return_type.is_some() && source.name != "main" {
            return Err(MISUSE);
        }
        if self.thread.frames.len() == 1 {
            return Ok(Some(Stop::Effect(Op::Ret, result)));
        }
        self.thread.frames.pop();
        self.receive(result.first().copied(), source.return_type.as_ref()).map(|()| None)
    }

    /// Finishes a call. The result, the function's signature and the call must all agree.
    fn receive(&mut self, result: Option<Value>, declared: Option<&Type>) -> Result<(), Halt> {
        let Action::Run(_, call) = self.line().action else { unreachable!("a caller waits at a call") };
        let result = match (result, declared, &call.dest) {
            (None, None, None) => None,
            (Some(result), Some(declared), Some(_)) => {
                let expected = call.ty.as_ref().unwrap_or(declared);
                if !expected.is_compatible_with(declared) {
                    return Err(MISUSE);
                }
                Some(self.check(result, Sort::of(expected).checked())?)
            }
            _ => return Err(MISUSE),
        };
        self.finish(result);
        Ok(())
    }

    /// Leaves the branch at which it has stopped, the way that `truth` says.
    pub fn take_branch(&mut self, truth: bool) {
        self.thread.halt = match (self.line().op(), truth) {
            (Some(Op::Guard), true) => return self.finish(None),
            (Some(Op::Guard), false) => self.abort().err(),
            _ => self.jump(usize::from(!truth)).err(),
        };
    }

    /// A failed guard puts the variables back, but not their shadows.
    fn abort(&mut self) -> Result<(), Halt> {
        let (routine, mut saved) = (self.routine(), self.thread.checkpoints.pop().ok_or(ERROR)?);
        let variables = &mut self.thread.frame().variables;
        saved.retain(|&variable, _| !routine.is_shadow(variable));
        variables.retain(|&variable, _| routine.is_shadow(variable));
        variables.extend(saved);
        self.jump(0)
    }

    /// Leaves the effect at which it has stopped, which gave `result`, for one of its labels or else the next line.
    pub fn take_effect(&mut self, result: Option<Value>, label: Option<usize>) {
        let line = self.line();
        if let (Some(Op::Call), Some(callee)) = (line.op(), line.callee) {
            self.thread.halt = self.receive(result, self.program.routines[callee].source.return_type.as_ref()).err();
        } else if let Some(label) = label {
            self.thread.frame().variables.extend(line.dest.zip(result));
            self.thread.halt = self.jump(label).err();
        } else {
            self.finish(result);
        }
    }

    /// If it has stopped at an `alloc` of one cell that the next line frees, runs both. Nothing can tell that they ran.
    pub fn skip_idle_region(&mut self, size: Term) -> bool {
        let (alloc, next) = (self.line(), &self.routine().lines[self.thread.site().line + 1]);
        let is_idle = size == Term::ONE && next.op() == Some(Op::Free) && alloc.dest == Some(next.args[0]);
        if is_idle {
            self.finish(Some(Term::DANGLING.into()));
            self.finish(None);
        }
        is_idle
    }

    /// Moves on to the next line.
    fn finish(&mut self, result: Option<Value>) {
        let dest = self.line().dest;
        let frame = self.thread.frame();
        frame.variables.extend(dest.zip(result));
        frame.point.site.line += 1;
        self.thread.has_moved = true;
    }

    fn jump(&mut self, label: usize) -> Result<(), Halt> {
        let target = self.line().labels[label].ok_or(Halt::Stuck("jumps to a label that is not defined"))?;
        self.thread.frame().point.site.line = target;
        self.thread.has_moved = true;
        Ok(())
    }

    fn operands(&mut self, op: Op) -> Result<Values, Halt> {
        let mut values = smallvec![];
        for index in 0..self.line().args.len() {
            let wanted = match op.info().operands.map_or(Slot::T, |slots| slots[index]) {
                Slot::PtrT => Sort::POINTER,
                slot => slot.resolve(None).map_or(Sort::DEFINED, |ty| Sort::of(&ty)),
            };
            values.push(self.read(index, wanted)?);
        }
        Ok(values)
    }

    fn read(&mut self, operand: usize, wanted: Sort) -> Result<Value, Halt> {
        let value = self.get(self.line().args[operand]);
        self.check(value, wanted)
    }

    fn get(&mut self, variable: Variable) -> Value {
        let value = Frame::get(&self.thread.frame().variables, variable, self.terms);
        self.obligations.facts.narrow(self.terms, value)
    }

    fn check(&mut self, value: Value, wanted: Sort) -> Result<Value, Halt> {
        if !wanted.includes(self.terms.sort(value.term)) {
            self.require(Head::Has(wanted), &[value], Failure::Misuse)?;
        }
        Ok(self.cast(value, wanted))
    }

    fn cast(&mut self, value: Value, wanted: Sort) -> Value {
        if wanted.includes(self.terms.sort(value.term)) {
            value
        } else {
            self.terms.compute(Head::Cast(wanted), &[value])
        }
    }

    fn require(&mut self, head: Head, operands: &[Value], failure: Failure) -> Result<(), Halt> {
        let check = Check { condition: self.terms.compute(head, operands), site: self.thread.site() };
        if self.obligations.require(self.terms, self.side, check, failure) { Ok(()) } else { Err(Halt::Fails(failure)) }
    }

    fn routine(&self) -> &'r Routine<'a> {
        &self.program.routines[self.thread.site().function]
    }

    fn line(&self) -> &'r Line<'a> {
        &self.routine().lines[self.thread.site().line]
    }
}

/// What a run lets the cells of this `alloc` hold, unless its annotation is no pointer.
pub fn element_of(alloc: &Instruction) -> Option<Sort> {
    match &alloc.ty {
        None | Some(Type::Any) => Some(Sort::DEFINED),
        Some(ty) => ty.pointee().map(|element| Sort::of(element).checked()),
    }
}
