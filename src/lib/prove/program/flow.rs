//! What the shape of a function says about where to look: which variables still matter, and in what order to visit
//! its lines.
//!
//! Only `awaits_phi` is taken on trust. A variable that was wrongly thought dead reads as a value of which nothing is
//! known. A poor order only takes longer.

use smallvec::SmallVec;

use super::{Action, Routine, Variable};
use crate::ir::Op;

pub struct Flow {
    /// The variables that may yet be read, for the first line and each at which a run can wait for the other side.
    pub live: Vec<Vec<Variable>>,
    /// A line's place in an order that goes with the flow of control and finishes a loop before what follows it.
    pub rank: Vec<u32>,
    /// Whether the line is a `jmp` that closes a loop with no branch in it.
    pub spins: Vec<bool>,
    /// Whether a phi comes before the next label, so that it still matters where control came from.
    pub awaits_phi: Vec<bool>,
}

type Edges = Vec<SmallVec<[usize; 2]>>;

impl Flow {
    pub fn of(routine: &Routine, work: &mut u64, max_work: u64) -> Self {
        let count = routine.lines.len();
        let successors: Edges = (0..count).map(|line| successors(routine, line)).collect();
        let mut predecessors = vec![SmallVec::new(); count];
        for (line, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&target| predecessors[target].push(line));
        }
        let mut awaits_phi = vec![false; count];
        for line in (0..count - 1).rev().filter(|&line| routine.lines[line].action != Action::Label) {
            awaits_phi[line] = routine.lines[line].op() == Some(Op::Phi) || awaits_phi[line + 1];
        }
        let (spins, rank) = (spins(routine, &successors), ranks(successors, &predecessors, work, max_work));
        let mut flow = Self { live: vec![Vec::new(); count], rank, spins, awaits_phi };
        flow.find_live(routine, &predecessors, work, max_work);
        flow
    }

    /// Follows each variable backwards from its reads until it meets an assignment.
    fn find_live(&mut self, routine: &Routine, predecessors: &Edges, work: &mut u64, max_work: u64) {
        let lines = &routine.lines;
        let can_wait = |(index, line): (usize, &super::Line)| {
            index == 0 || self.spins[index] || line.op().is_some_and(|op| op != Op::Jmp && op.info().has_effect)
        };
        let can_wait: Vec<bool> = lines.iter().enumerate().map(can_wait).collect();
        // A failed guard brings old values back, so under speculation no assignment ends a variable's life.
        let speculates = routine.contains(Op::Speculate);
        let assigned: Vec<_> = lines.iter().map(|line| line.dest.filter(|_| !speculates)).collect();
        let mut assignments = vec![Vec::new(); routine.variables.len()];
        (0..lines.len()).for_each(|line| assigned[line].into_iter().for_each(|it| assignments[it as usize].push(line)));
        // A straight run of lines, with no waiting in it, is crossed in one step.
        let mut run_start: Vec<usize> = (0..lines.len()).collect();
        for line in (1..lines.len()).filter(|&line| !can_wait[line] && predecessors[line][..] == [line - 1]) {
            run_start[line] = run_start[line - 1];
        }
        let mut last_seen = vec![None; lines.len()];
        for ((variable, mut pending), assignments) in (0..).zip(reads(routine, predecessors)).zip(assignments) {
            while let Some(end) = pending.pop().filter(|_| *work <= max_work) {
                let line = run_start[end];
                let is_assigned = assignments[..assignments.partition_point(|&it| it < end)].last() >= Some(&line);
                if !is_assigned && last_seen[line].replace(variable) != Some(variable) {
                    self.live[line].extend(can_wait[line].then_some(variable));
                    pending.extend(predecessors[line].iter().filter(|&&from| assigned[from] != Some(variable)));
                    *work += 1;
                }
            }
        }
    }
}

fn successors(routine: &Routine, index: usize) -> SmallVec<[usize; 2]> {
    let line = &routine.lines[index];
    match line.action {
        Action::Malformed | Action::End => SmallVec::new(),
        Action::Label | Action::Run(Op::Phi, _) => [index + 1].into_iter().collect(),
        Action::Run(op, _) => {
            line.labels.iter().flatten().copied().chain((!op.info().is_terminator).then_some(index + 1)).collect()
        }
    }
}

/// For each variable, the lines that must find it alive. A phi at the head of a block reads on the way in.
fn reads(routine: &Routine, predecessors: &Edges) -> Vec<Vec<usize>> {
    let mut label_above = Vec::with_capacity(routine.lines.len());
    for (index, line) in routine.lines.iter().enumerate() {
        label_above.push(if line.action == Action::Label { Some(index) } else { *label_above.last().unwrap_or(&None) });
    }
    // The lines by which control leaves the code under each label.
    let mut ends_under = vec![SmallVec::<[usize; 2]>::new(); routine.lines.len()];
    for (sources, _) in predecessors.iter().zip(&routine.lines).filter(|(_, line)| line.action == Action::Label) {
        for &from in sources {
            label_above[from].into_iter().for_each(|label| ends_under[label].push(from));
        }
    }
    let mut reads = vec![Vec::new(); routine.variables.len()];
    let mut first_phi = 0;
    for (index, line) in routine.lines.iter().enumerate() {
        if line.op() != Some(Op::Phi) {
            first_phi = index + 1;
            line.args.iter().for_each(|&variable| reads[variable as usize].push(index));
        } else if label_above[index].is_some_and(|label| label + 1 == first_phi) {
            for (&variable, label) in line.args.iter().zip(&line.labels) {
                let ends = label.iter().flat_map(|&label| &ends_under[label]);
                reads[variable as usize].extend(ends.filter(|&&end| routine.lines[end].dest != Some(variable)));
            }
        } else {
            line.args.iter().for_each(|&variable| reads[variable as usize].push(first_phi));
        }
    }
    reads
}

/// Marks the jumps of each cycle of lines that have one successor.
fn spins(routine: &Routine, successors: &Edges) -> Vec<bool> {
    let next = |line: usize| match successors[line][..] {
        [only] => Some(only),
        _ => None,
    };
    let mut spins = vec![false; successors.len()];
    let mut walked_from = vec![None; successors.len()];
    for start in 0..successors.len() {
        let mut at = Some(start);
        while let Some(line) = at.filter(|&line| walked_from[line].is_none()) {
            walked_from[line] = Some(start);
            at = next(line);
        }
        if let Some(first) = at.filter(|&line| walked_from[line] == Some(start)) {
            let cycle = std::iter::successors(Some(first), |&line| next(line).filter(|&it| it != first));
            let last = cycle.max().unwrap_or(first);
            spins[last] = routine.lines[last].op() == Some(Op::Jmp);
        }
    }
    spins
}

/// A reverse postorder of a search that takes the way out of a loop first, and so ranks it last.
fn ranks(mut successors: Edges, predecessors: &Edges, work: &mut u64, max_work: u64) -> Vec<u32> {
    let rank = reverse_postorder(&successors);
    let mut loops_around = vec![0u32; successors.len()];
    let mut last_header = vec![None; successors.len()];
    for header in 0..successors.len() {
        let mut pending = vec![header];
        while let Some(line) = pending.pop().filter(|_| *work <= max_work) {
            for &from in predecessors[line].iter().filter(|&&from| rank[header] <= rank[from] && rank[from] < u32::MAX)
            {
                if last_header[from].replace(header) != Some(header) {
                    loops_around[from] += 1;
                    pending.push(from);
                    *work += u64::from(from % 8 == 0);
                }
            }
        }
    }
    successors.iter_mut().for_each(|targets| targets.sort_by_key(|&target| loops_around[target]));
    reverse_postorder(&successors)
}

/// A line that nothing reaches gets `u32::MAX`.
fn reverse_postorder(successors: &Edges) -> Vec<u32> {
    let mut rank = vec![u32::MAX; successors.len()];
    let mut entered = vec![false; successors.len()];
    let mut unranked = successors.len() as u32;
    let mut path = vec![(0, successors[0].iter())];
    entered[0] = true;
    while let Some((line, targets)) = path.last_mut() {
        if let Some(&target) = targets.find(|&&target| !entered[target]) {
            entered[target] = true;
            path.push((target, successors[target].iter()));
        } else {
            unranked -= 1;
            rank[*line] = unranked;
            path.pop();
        }
    }
    rank
}
