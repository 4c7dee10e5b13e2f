//! The worklist algorithm, which solves any dataflow problem (Kildall, *A Unified Approach to Global Program
//! Optimization*, 1973; Aho, Lam, Sethi and Ullman, *Compilers*, section 9.3).
//!
//! Every block starts with the most hopeful fact. A block's *transfer* function turns the fact that flows into it
//! into the one that flows out, and that is combined, by the *meet*, into the fact of each block downstream. A block
//! whose fact has changed is looked at again.
//!
//! It ends because a meet can only weaken a fact, and a fact can weaken only so often. It is right because, when
//! nothing changes any more, each block's fact allows for whatever any edge brings, and so for every path.

use std::collections::BTreeSet;

/// Which way facts flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the entry, as control does: facts about the past.
    Forward,
    /// From the blocks that have no successor: facts about the future.
    Backward,
}

/// A dataflow problem. Blocks are numbers, and block 0 is the entry.
///
/// Which blocks has control surely been through?
///
/// ```
/// use brilkit::toolkit::{Direction, Problem};
///
/// let diamond = [vec![1, 2], vec![3], vec![3], vec![]];
/// let problem = Problem {
///     direction: Direction::Forward,
///     boundary: 0b0000,
///     initial: 0b1111,
///     meet: |a, b| a & b,
///     transfer: |block, passed: &u8| passed | 1 << block,
/// };
/// assert_eq!(problem.solve(&diamond)[3].at_end, 0b1001);
/// ```
pub struct Problem<Fact, Transfer: FnMut(usize, &Fact) -> Fact> {
    /// Which way facts flow.
    pub direction: Direction,
    /// What holds where the flow begins: on entering the function or, backward, on leaving it.
    pub boundary: Fact,
    /// What is believed of a block until something flows into it. Meeting it with a fact must give that fact.
    pub initial: Fact,
    /// What holds when either of two facts may.
    pub meet: fn(&Fact, &Fact) -> Fact,
    /// What flows out of a block, given what flows in. A weaker fact must never give a stronger one.
    pub transfer: Transfer,
}

/// What holds at the two ends of a block.
#[derive(Clone, Debug, PartialEq)]
pub struct Ends<Fact> {
    /// Before its first instruction.
    pub at_start: Fact,
    /// After its last.
    pub at_end: Fact,
}

impl<Fact: Clone + PartialEq, Transfer: FnMut(usize, &Fact) -> Fact> Problem<Fact, Transfer> {
    /// The strongest facts that agree with every edge, by block. `successors` lists each block's edges.
    pub fn solve(mut self, successors: &[Vec<usize>]) -> Vec<Ends<Fact>> {
        let is_forward = self.direction == Direction::Forward;
        let downstream = if is_forward { successors } else { &reversed(successors) };
        let is_boundary = |block: usize| if is_forward { block == 0 } else { successors[block].is_empty() };
        let first_fact = |block| if is_boundary(block) { self.boundary.clone() } else { self.initial.clone() };
        let mut inputs: Vec<Fact> = (0..successors.len()).map(first_fact).collect();
        let mut outputs = inputs.clone();

        let mut worklist = Worklist::of_all(successors, self.direction);
        while let Some(block) = worklist.take() {
            outputs[block] = (self.transfer)(block, &inputs[block]);
            for &next in &downstream[block] {
                let met = (self.meet)(&inputs[next], &outputs[block]);
                if met != inputs[next] {
                    inputs[next] = met;
                    worklist.add(next);
                }
            }
        }

        let (starts, ends) = if is_forward { (inputs, outputs) } else { (outputs, inputs) };
        starts.into_iter().zip(ends).map(|(at_start, at_end)| Ends { at_start, at_end }).collect()
    }
}

/// The blocks to look at again. Any order gives the same answer. This one sweeps the graph with the flow, over and
/// over, so that a fact crosses all code but loops in one sweep.
struct Worklist {
    /// Each block's place in a sweep.
    places: Vec<usize>,
    /// Places, each with its block.
    pending: BTreeSet<(usize, usize)>,
    latest: (usize, usize),
}

impl Worklist {
    fn of_all(successors: &[Vec<usize>], direction: Direction) -> Self {
        let mut places = postorder_numbers(successors);
        if direction == Direction::Forward {
            places.iter_mut().for_each(|place| *place = successors.len() - 1 - *place);
        }
        Self { pending: places.iter().copied().zip(0..).collect(), places, latest: (0, 0) }
    }

    fn add(&mut self, block: usize) {
        self.pending.insert((self.places[block], block));
    }

    fn take(&mut self) -> Option<usize> {
        self.latest = *self.pending.range(self.latest..).next().or(self.pending.first())?;
        self.pending.take(&self.latest).map(|(_, block)| block)
    }
}

/// Numbers each block after all its successors, but for those that close a cycle.
fn postorder_numbers(successors: &[Vec<usize>]) -> Vec<usize> {
    let mut numbers = vec![0; successors.len()];
    let mut is_seen = vec![false; successors.len()];
    let mut finished = 0;
    // Each block comes off the stack twice: to be entered, and to be numbered once its successors have been.
    let mut stack: Vec<(usize, bool)> = (0..successors.len()).rev().map(|block| (block, false)).collect();
    while let Some((block, is_entered)) = stack.pop() {
        if is_entered {
            numbers[block] = finished;
            finished += 1;
        } else if !std::mem::replace(&mut is_seen[block], true) {
            stack.push((block, true));
            stack.extend(successors[block].iter().map(|&next| (next, false)));
        }
    }
    numbers
}

fn reversed(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (block, targets) in successors.iter().enumerate() {
        targets.iter().for_each(|&target| predecessors[target].push(block));
    }
    predecessors
}
