//! Matching what one side does to the world with what the other does.
//!
//! Two effects match if they are the same operation on equal operands, and then they leave the same memory. A call
//! matches a call to the function of the same name, and that pair of functions is proved in its turn. Assuming it here
//! is sound even for recursion, by induction on the length of a run.

use super::gap::Gap;
use super::lockstep::{Lockstep, Path};
use super::program::{Action, Line};
use super::state::Frame;
use super::terms::{Head, Sort, Value};
use super::thread::{Runner, Stop, Values, element_of};
use super::{Side, Site};
use crate::ir::Op;
use crate::syntax::{Function, Instruction, Type};

/// How many calls may be stepped into at once, and how many of those may be of one function.
const MAX_FRAMES: usize = 16;
const MAX_FRAMES_ALIKE: usize = 3;

impl Lockstep<'_, '_> {
    /// Adds to `paths` each way on from two effects, if they match.
    pub fn match_effects(&mut self, mut path: Path, stops: &[Stop; 2], paths: &mut Vec<Path>) -> Result<(), Gap> {
        let (op, operands) = self.compare(&path, stops).map_err(|gap| path.blame(gap))?;
        path.state.doubt = None;
        // A change to memory cannot be seen yet, so a check may still be on its way.
        if !matches!(op, Op::Store | Op::Alloc | Op::Free) {
            self.settle(&mut path)?;
        }
        let (line, program) = (self.line(Side::Before, &path), &self.programs[0]);
        let site = self.sites.insert_full(path.sites()[0]).0 as u32;
        let inputs: Values = [path.state.memory].into_iter().chain(operands.iter().copied()).collect();
        let mut result = None;
        match op {
            Op::Ret | Op::Exit => return Ok(()),
            Op::Print | Op::PutByte => {}
            Op::Store | Op::Free => path.state.memory = self.terms.compute_at(Some(site), Head::Op(op), &inputs),
            Op::Alloc => {
                let ty = source_of(line).and_then(|alloc| alloc.ty.as_ref()).filter(|_| program.is_well_typed);
                result = Some(self.terms.compute(Head::Region(site, ty.map_or(Sort::POINTER, Sort::of)), &inputs));
                path.state.memory = self.terms.compute(Head::Op(op), &inputs);
            }
            _ => match line.callee.filter(|_| op == Op::Call) {
                Some(callee) if program.is_pure[callee] => {
                    let [call, returns] = self.pure_call(callee, &inputs);
                    path.state.obligations.facts.assume(&mut self.terms, returns);
                    result = self.result_of(callee, call);
                }
                callee => {
                    path.state.memory = self.terms.compute(Head::Called(site), &inputs);
                    result = match callee {
                        Some(callee) => self.result_of(callee, path.state.memory),
                        None => Some(self.terms.compute(Head::Returned(Sort::DEFINED), &[path.state.memory])),
                    };
                }
            },
        }
        for label in 0..line.labels.len() {
            paths.push(self.after_effect(path.clone(), result, Some(label)));
        }
        paths.push(self.after_effect(path, result, None));
        Ok(())
    }

    /// A call of a pure function, which is the same wherever it stands, and the condition that it returns.
    fn pure_call(&mut self, callee: usize, inputs: &[Value]) -> [Value; 2] {
        let end = Site { function: callee, line: self.programs[0].routines[callee].source.instrs.len() };
        let call = self.terms.compute(Head::Called(self.sites.insert_full(end).0 as u32), inputs);
        [call, self.terms.compute(Head::Returns, &[call])]
    }

    /// What both sides get from a call, on the assumption that the two functions are equivalent.
    fn result_of(&mut self, callee: usize, call: Value) -> Option<Value> {
        self.callees.insert(callee);
        let program = &self.programs[0];
        let declared = program.routines[callee].source.return_type.as_ref()?;
        let sort = if program.is_well_typed { Sort::of(declared) } else { Sort::DEFINED };
        Some(self.terms.compute(Head::Returned(sort), &[call]))
    }

    fn after_effect(&mut self, mut path: Path, result: Option<Value>, label: Option<usize>) -> Path {
        Side::BOTH.into_iter().for_each(|side| self.runner(side, &mut path).take_effect(result, label));
        path
    }

    /// The one effect at which both sides have stopped.
    fn compare<'s>(&mut self, path: &Path, stops: &'s [Stop; 2]) -> Result<(Op, &'s [Value]), Gap> {
        let gap = |reason| Gap::new(reason, path.sites());
        let (op, left, right) = match stops {
            [Stop::Effect(op, left), Stop::Effect(other, right)] if op == other => (*op, left, right),
            _ => return Err(gap("the two do different things next")),
        };
        let lines = Side::BOTH.map(|side| self.line(side, path));
        if let [Some(before), Some(after)] = lines.map(source_of) {
            self.compare_lines(op, [before, after], lines).map_err(gap)?;
        }
        if left.len() != right.len() {
            return Err(gap("the number of operands differs"));
        }
        let facts = &path.state.obligations.facts;
        match left.iter().zip(right).find(|(a, b)| !facts.are_equal(&mut self.terms, a.term, b.term)) {
            Some((a, b)) => Err(gap("an operand differs").computing([Some(a.term), Some(b.term)])),
            None => Ok((op, left)),
        }
    }

    /// Compares all but the operands.
    fn compare_lines(&self, op: Op, [before, after]: [&Instruction; 2], lines: [&Line; 2]) -> Result<(), &'static str> {
        let (is_same, complaint) = match (op, lines.map(|line| line.callee)) {
            (Op::Call, _) if before.funcs != after.funcs => (false, "the two call different functions"),
            (Op::Call, [Some(left), Some(right)]) => {
                let [left, right] = [(0, left), (1, right)].map(|(side, it)| self.programs[side].routines[it].source);
                // No run can give a value of a home-made type, so AFTER must not newly expect one.
                let [expected, wanted] = [before, after].map(|call| call.ty.as_ref().or(left.return_type.as_ref()));
                let is_possible = expected == wanted || !matches!(wanted, Some(Type::Custom(_)));
                (have_one_signature(left, right) && is_possible, "the signature of the function called differs")
            }
            (Op::Alloc, _) => {
                let elements = element_of(after);
                (elements == element_of(before) || elements == Some(Sort::DEFINED), "the type of the cells differs")
            }
            (Op::Unknown, _) => {
                let shape =
                    |it: &Instruction| (it.dest.is_some(), it.labels.len(), it.value.as_ref().map(ToString::to_string));
                let is_same = (&before.op, &before.funcs, &before.ty, &before.extra)
                    == (&after.op, &after.funcs, &after.ty, &after.extra);
                let imports = self.programs.each_ref().map(|program| &program.source.imports);
                (is_same && shape(before) == shape(after) && imports[0] == imports[1], "the unknown operations differ")
            }
            _ => return Ok(()),
        };
        if is_same { Ok(()) } else { Err(complaint) }
    }

    /// Moves one side past an effect that the other need not have, if there is one, and says whether it did.
    pub fn catch_up(&mut self, path: &mut Path, stops: &[Stop; 2]) -> bool {
        let is_candidate = |stop: &Stop| matches!(stop, Stop::Effect(Op::Call | Op::Alloc, _));
        if !stops.iter().any(is_candidate) || self.compare(path, stops).is_ok() {
            return false;
        }
        for side in Side::BOTH {
            if let Stop::Effect(Op::Alloc, operands) = &stops[side as usize]
                && self.runner(side, path).skip_idle_region(operands[0].term)
            {
                return true;
            }
        }
        let (Stop::Effect(Op::Call, args), Some(callee)) = (&stops[0], self.line(Side::Before, path).callee) else {
            return false;
        };
        let inputs: Values = [path.state.memory].into_iter().chain(args.iter().copied()).collect();
        let [call, returns] = self.pure_call(callee, &inputs);
        // If AFTER is at a branch, it may be on its way to this very call.
        let name = &self.programs[0].routines[callee].source.name;
        let after = &self.programs[1].routines[path.sites()[1].function];
        let may_come = matches!(stops[1], Stop::Branch(_)) && !self.tactic.steps_in_early && after.calls(name);
        if !may_come && path.state.obligations.facts.decide(&mut self.terms, returns.term) == Some(true) {
            let result = self.result_of(callee, call);
            self.runner(Side::Before, path).take_effect(result, None);
            return true;
        }
        !may_come && self.step_into(path, stops, callee, args)
    }

    /// Runs the body of the function that BEFORE calls, which AFTER may have inlined or made a loop of.
    fn step_into(&mut self, path: &mut Path, stops: &[Stop; 2], callee: usize, args: &[Value]) -> bool {
        let is_tail_call = callee == path.sites()[0].function && self.returns_at_once(path);
        let frames = &path.state.threads[0].frames;
        let alike = frames.iter().filter(|frame| frame.point.site.function == callee).count();
        if !is_tail_call && (frames.len() == MAX_FRAMES || alike == MAX_FRAMES_ALIKE) || !path.spend_on_call() {
            return false;
        }
        if path.state.doubt.is_none() {
            path.state.doubt = self.compare(path, stops).err();
        }
        let thread = &mut path.state.threads[0];
        thread.frames.truncate(thread.frames.len() - usize::from(is_tail_call));
        thread.frames.push(Frame::new(&self.programs[0], callee, args));
        thread.has_moved = true;
        true
    }

    /// Whether BEFORE's function, which is calling itself, does nothing more than return what the call does.
    fn returns_at_once(&mut self, path: &Path) -> bool {
        let (program, mut state) = (&self.programs[0], path.state.clone());
        let declared = program.routines[path.sites()[0].function].source.return_type.as_ref();
        let result = declared.map(|ty| Value::from(self.terms.symbol(Sort::of(ty))));
        let frames = &mut state.threads[0].frames;
        frames.drain(..frames.len() - 1);
        // The call may do anything to memory.
        (state.obligations, state.memory) = (Default::default(), self.terms.symbol(Sort::MEMORY).into());
        let mut runner = Runner::new(Side::Before, self.programs, &mut state, &mut self.terms);
        runner.take_effect(result, None);
        let returns_result = matches!(runner.run(), Stop::Effect(Op::Ret, returned) if *returned == *result.as_slice());
        returns_result && program.is_well_typed && !state.obligations.has_unshared(Side::Before)
    }
}

fn source_of<'a>(line: &Line<'a>) -> Option<&'a Instruction> {
    if let Action::Run(_, source) = line.action { Some(source) } else { None }
}

pub fn have_one_signature(left: &Function, right: &Function) -> bool {
    left.return_type == right.return_type && left.args.iter().map(|it| &it.ty).eq(right.args.iter().map(|it| &it.ty))
}
