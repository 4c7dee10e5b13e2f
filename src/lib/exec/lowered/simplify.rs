//! Takes copies and constants out of the steps, and folds comparisons into branches and sums into addresses.
//!
//! Counting has been settled already, so a step can go as soon as nothing reads its result. One sweep forward
//! rewrites reads and one sweep backward deletes, both in linear time. That rules out exact liveness: a slot that any
//! block reads before writing is taken to be live between all blocks.

use super::{Action, Block, Operand, Routine, Slot, Step, compute};
use crate::ir::{self, Constant, Op, Simpler};

pub(super) fn simplify(routine: &mut Routine) {
    let slot_count = routine.is_float.len();
    let mut entries = vec![0; routine.blocks.len()];
    routine.edges().for_each(|(_, target)| entries[target] += 1);
    let mut facts = Facts::new(routine);
    let exposed = exposed_reads(&routine.blocks, slot_count);
    for (index, entries) in entries.into_iter().enumerate() {
        if entries != 1 || !routine.blocks[index - 1].targets.contains(&index) {
            facts.horizon = facts.clock;
        }
        facts.rewrite(&mut routine.blocks[index], &exposed);
    }
    let exposed = exposed_reads(&routine.blocks, slot_count);
    let mut liveness = vec![(usize::MAX, false); slot_count];
    for (index, block) in routine.blocks.iter_mut().enumerate() {
        delete_dead_steps(block, index, &exposed, &mut liveness);
    }
    routine.exposed_reads = exposed_reads(&routine.blocks, slot_count);
}

fn exposed_reads(blocks: &[Block], slot_count: usize) -> Vec<u32> {
    let mut exposed = vec![0; slot_count];
    let mut written_in = vec![usize::MAX; slot_count];
    for (index, block) in blocks.iter().enumerate() {
        for step in &block.steps {
            step.reads().for_each(|slot| exposed[slot as usize] += u32::from(written_in[slot as usize] != index));
            step.dest.clone().for_each(|slot| written_in[slot as usize] = index);
        }
    }
    exposed
}

/// `liveness` holds, for each slot, the last block that mentioned it and whether it is live at this point there.
fn delete_dead_steps(block: &mut Block, index: usize, exposed: &[u32], liveness: &mut [(usize, bool)]) {
    let carries_on = !block.targets.is_empty();
    block.steps.reverse();
    block.steps.retain(|step| {
        let is_live = |slot: Slot| match liveness[slot as usize] {
            (seen_in, is_live) if seen_in == index => is_live,
            _ => carries_on && exposed[slot as usize] > 0,
        };
        if step.is_pure() && !step.dest.clone().any(is_live) {
            return false;
        }
        step.dest.clone().for_each(|slot| liveness[slot as usize] = (index, false));
        step.reads().for_each(|slot| liveness[slot as usize] = (index, true));
        true
    });
    block.steps.reverse();
}

/// How a slot is assigned throughout the function.
#[derive(Clone, Copy, PartialEq)]
enum Assignments {
    Never,
    /// A parameter that keeps its value.
    OnEntry,
    /// Always by copying this.
    Copies(Operand),
    Various,
}

/// The latest step that wrote a slot.
#[derive(Clone, Copy)]
struct Definition {
    time: u32,
    action: Action,
    args: [Operand; 2],
}

struct Facts {
    assignments: Vec<Assignments>,
    latest: Vec<Definition>,
    clock: u32,
    /// Definitions after this time are on the only path to here.
    horizon: u32,
}

impl Facts {
    fn new(routine: &Routine) -> Self {
        let mut assignments = vec![Assignments::Never; routine.is_float.len()];
        assignments[..routine.param_words as usize].fill(Assignments::OnEntry);
        for step in routine.blocks.iter().flat_map(|block| &block.steps) {
            let this =
                if step.action == Action::Copy { Assignments::Copies(step.args[0]) } else { Assignments::Various };
            for slot in step.dest.clone() {
                let so_far = &mut assignments[slot as usize];
                *so_far = if *so_far == Assignments::Never || *so_far == this { this } else { Assignments::Various };
            }
        }
        let nothing = Definition { time: 0, action: Action::Jump, args: [Operand::ZERO; 2] };
        Self { latest: vec![nothing; assignments.len()], assignments, clock: 0, horizon: 0 }
    }

    fn rewrite(&mut self, block: &mut Block, exposed: &[u32]) {
        for index in 0..block.steps.len() {
            let (earlier, rest) = block.steps.split_at_mut(index);
            let step = &mut rest[0];
            step.args.iter_mut().for_each(|operand| *operand = self.resolve(*operand));
            match step.action {
                Action::Compute(op) => fold(op, step),
                Action::Load(_) | Action::Store(_) => {
                    if let Some((Action::Compute(Op::Add), terms)) = self.definition(step.args[1]) {
                        step.args[1..3].copy_from_slice(&terms);
                    }
                }
                Action::Branch(_) => self.fuse_comparison(step, &mut block.targets),
                _ => {}
            }
            // `t = add …; x = id t` becomes `x = add …; t = id x`, and then the copy usually dies.
            if let (Action::Copy, &[Operand::Slot(temporary)], Some(previous)) =
                (step.action, step.args.as_slice(), earlier.last_mut())
                && previous.dest == (temporary..temporary + 1)
                && exposed[temporary as usize] == 0
                && exposed[step.dest.start as usize] > 0
            {
                step.args[0] = Operand::Slot(step.dest.start);
                std::mem::swap(&mut previous.dest, &mut step.dest);
                // The slots' assignments are no longer what `new` saw.
                self.assignments[temporary as usize] = Assignments::Various;
                self.assignments[previous.dest.start as usize] = Assignments::Various;
                self.record(previous);
            }
            self.record(step);
        }
        block.steps.retain(|step| step.action != Action::Copy || step.args[0] != Operand::Slot(step.dest.start));
    }

    fn record(&mut self, step: &Step) {
        if step.action == Action::Copy && step.args[0] == Operand::Slot(step.dest.start) {
            return;
        }
        self.clock += 1;
        let arg = |index: usize| step.args.get(index).copied().unwrap_or(Operand::ZERO);
        for slot in step.dest.clone() {
            self.latest[slot as usize] = Definition { time: self.clock, action: step.action, args: [arg(0), arg(1)] };
            // Shortens a chain of copies of something that never changes.
            if let Assignments::Copies(source) = self.assignments[slot as usize]
                && let Some(invariant) = self.invariant(source)
            {
                self.assignments[slot as usize] = Assignments::Copies(invariant);
            }
        }
    }

    /// The constant or unchanging parameter that `operand` always equals. No read that counts comes before the first
    /// assignment, because a variable that may be undefined is checked first.
    fn invariant(&self, operand: Operand) -> Option<Operand> {
        let is_fixed =
            |it: Operand| it.slot().is_none_or(|slot| self.assignments[slot as usize] == Assignments::OnEntry);
        match operand.slot().map(|slot| self.assignments[slot as usize]) {
            None | Some(Assignments::OnEntry) => Some(operand),
            Some(Assignments::Copies(source)) if is_fixed(source) => Some(source),
            _ => None,
        }
    }

    /// The step that gave `operand` its value, if doing it again here would give the same.
    fn definition(&self, operand: Operand) -> Option<(Action, [Operand; 2])> {
        let Definition { time, action, args } = self.latest[operand.slot()? as usize];
        let is_unchanged = |arg: &Operand| arg.slot().is_none_or(|slot| self.latest[slot as usize].time < time);
        (time > self.horizon && args.iter().all(is_unchanged)).then_some((action, args))
    }

    fn resolve(&self, operand: Operand) -> Operand {
        self.invariant(operand).unwrap_or_else(|| match self.definition(operand) {
            Some((Action::Copy, [source, _])) => source,
            _ => operand,
        })
    }

    /// Asking whether a comparison gave 0 is asking the comparison, with the targets swapped.
    fn fuse_comparison(&self, branch: &mut Step, targets: &mut [usize]) {
        while branch.action == Action::Branch(Op::Eq)
            && branch.args[1] == Operand::ZERO
            && let Some((Action::Compute(op @ (Op::Eq | Op::Lt | Op::Le | Op::FLt | Op::FLe)), args)) =
                self.definition(branch.args[0])
        {
            branch.action = Action::Branch(op);
            branch.args.copy_from_slice(&args);
            targets.swap(0, 1);
        }
    }
}

/// The result of an operation on two integers, if a law of algebra gives it.
fn by_identity(op: Op, operands: &[Operand]) -> Option<Operand> {
    if op.info().operands != Some(&[ir::Slot::Int, ir::Slot::Int]) {
        return None;
    }
    let constant = |operand| match operand {
        Operand::Word(word) => Some(Constant::Int(word as i64)),
        Operand::Slot(_) => None,
    };
    Some(match ir::simplify(op, operands, constant, |_, _| None)? {
        Simpler::Same(operand) => operand,
        Simpler::Constant(constant) => Operand::Word(constant.to_bits()),
    })
}

/// Works out what is constant, and otherwise moves a constant to the right where it can.
fn fold(op: Op, step: &mut Step) {
    match (op, step.args[0], step.args[1]) {
        (_, Operand::Word(a), Operand::Word(b)) => {
            if let Ok(result) = compute(op, a, b) {
                *step = Step::new(Action::Copy, step.dest.clone(), [Operand::Word(result)], step.site);
            }
        }
        _ if let Some(result) = by_identity(op, &step.args) => {
            *step = Step::new(Action::Copy, step.dest.clone(), [result], step.site);
        }
        (Op::Sub, _, Operand::Word(subtrahend)) => {
            (step.action, step.args[1]) = (Action::Compute(Op::Add), Operand::Word(subtrahend.wrapping_neg()));
        }
        (_, Operand::Word(_), _) if op.info().is_commutative => step.args.swap(0, 1),
        _ => {}
    }
}
