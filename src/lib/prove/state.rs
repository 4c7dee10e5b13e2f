//! Where the two programs stand, and what their variables hold.
//!
//! A state is symbolic: it stands for every pair of real states that comes from giving values to its unknowns in a way
//! that makes its facts true. The two sides do the same to the heap in the same order, so they share one memory.

use rustc_hash::FxHashMap;

use super::facts::Facts;
use super::gap::Gap;
use super::obligations::Obligations;
use super::program::{Numbered, Variable};
use super::terms::{Sort, Substitution, Term, Terms, Value};
use super::thread::Halt;
use super::{Side, Site};

/// How many facts a snapshot keeps. Forgetting one is always safe.
pub const MAX_FACTS: usize = 64;

#[derive(Clone)]
pub struct State {
    pub threads: [Thread; 2],
    pub memory: Value,
    pub obligations: Obligations,
    /// Where the two sides parted, if they have not met since. It is the likely cause of a mismatch further on.
    pub doubt: Option<Gap>,
}

/// One side's part of a [`State`].
#[derive(Clone)]
pub struct Thread {
    /// The function being proved, and then each call that has been stepped into.
    pub frames: Vec<Frame>,
    /// The variables at each `speculate` that is still open.
    pub checkpoints: Vec<Variables>,
    pub halt: Option<Halt>,
    /// Whether it has run a line since the last snapshot.
    pub has_moved: bool,
}

pub type Variables = FxHashMap<Variable, Value>;

#[derive(Clone)]
pub struct Frame {
    pub point: Point,
    pub variables: Variables,
}

/// A frame without its variables. Points sort in the order in which it is best to visit them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Point {
    rank: u32,
    pub site: Site,
    /// The line of the latest label passed, and of the one before it, by which a phi chooses.
    pub label: Option<usize>,
    pub previous_label: Option<usize>,
}

impl Frame {
    /// The frame in which `function` starts.
    pub fn new(program: &Numbered, function: usize, args: &[Value]) -> Self {
        let unassigned = program.flows[function].live[0].iter().map(|&variable| (variable, Term::UNASSIGNED.into()));
        let params = program.routines[function].params.iter().copied().zip(args.iter().copied());
        let point = Point { rank: 0, site: Site { function, line: 0 }, label: None, previous_label: None };
        Self { point, variables: unassigned.chain(params).collect() }
    }

    /// A variable that was forgotten may hold anything.
    pub fn get(variables: &Variables, variable: Variable, terms: &mut Terms) -> Value {
        variables.get(&variable).copied().unwrap_or_else(|| terms.symbol(Sort::ANYTHING).into())
    }
}

impl Thread {
    pub fn new(frames: Vec<Frame>) -> Self {
        Self { frames, checkpoints: Vec::new(), halt: None, has_moved: false }
    }

    pub fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a thread has a frame")
    }

    pub fn site(&self) -> Site {
        self.frames.last().expect("a thread has a frame").point.site
    }
}

/// Where both sides stand. Snapshots at one position list the same variables in the same order.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    points: [Vec<Point>; 2],
    checkpoints: [usize; 2],
}

impl Position {
    pub fn sites(&self) -> [Site; 2] {
        self.points.each_ref().map(|points| points.last().expect("a thread has a frame").site)
    }

    /// The site of each frame of one side, and then of each checkpoint.
    fn holders(&self, side: usize) -> impl Iterator<Item = Site> {
        let checkpoints = std::iter::repeat_n(self.sites()[side], self.checkpoints[side]);
        self.points[side].iter().map(|point| point.site).chain(checkpoints)
    }

    /// The name of each variable in a snapshot.
    pub fn names<'a>(&self, programs: &[Numbered<'a>; 2], side: Side) -> Vec<&'a str> {
        let program = &programs[side as usize];
        let names = |site: Site| live(program, site).iter().map(move |&it| program.routines[site.function].name(it));
        self.holders(side as usize).flat_map(names).collect()
    }
}

fn live<'p>(program: &'p Numbered, site: Site) -> &'p [Variable] {
    &program.flows[site.function].live[site.line]
}

/// A [`State`] with no check outstanding, cut down to the variables that may yet be read.
#[derive(Clone)]
pub struct Snapshot {
    pub values: [Vec<Value>; 2],
    pub memory: Value,
    pub facts: Vec<Value>,
    pub doubt: Option<Gap>,
}

impl State {
    pub fn snapshot(self, programs: &[Numbered; 2], terms: &mut Terms) -> (Position, Snapshot) {
        let facts = self.obligations.facts;
        let points = [0, 1].map(|side| {
            let tidied = |&Frame { point, .. }| {
                let (flow, line) = (&programs[side].flows[point.site.function], point.site.line);
                let previous_label = point.previous_label.filter(|_| flow.awaits_phi[line]);
                Point { rank: flow.rank[line], previous_label, ..point }
            };
            self.threads[side].frames.iter().map(tidied).collect()
        });
        let position = Position { points, checkpoints: self.threads.each_ref().map(|it| it.checkpoints.len()) };
        let values = [0, 1].map(|side| {
            let Thread { frames, checkpoints, .. } = &self.threads[side];
            let mut values = Vec::new();
            for (site, held) in position.holders(side).zip(frames.iter().map(|it| &it.variables).chain(checkpoints)) {
                for &variable in live(&programs[side], site) {
                    let value = Frame::get(held, variable, terms);
                    values.push(facts.narrow(terms, value));
                }
            }
            terms.work += values.len() as u64;
            values
        });
        let facts = facts.given[facts.given.len().saturating_sub(MAX_FACTS)..].to_vec();
        (position, Snapshot { values, memory: self.memory, facts, doubt: self.doubt })
    }
}

impl Snapshot {
    pub fn resume(&self, position: &Position, programs: &[Numbered; 2], terms: &mut Terms) -> State {
        let threads = [0, 1].map(|side| {
            terms.work += self.values[side].len() as u64;
            let mut values = self.values[side].iter().copied();
            let fill = |site| live(&programs[side], site).iter().copied().zip(&mut values).collect();
            let mut held = position.holders(side).map(fill);
            let frames = position.points[side].iter().zip(&mut held);
            let frames = frames.map(|(&point, variables)| Frame { point, variables }).collect();
            Thread { checkpoints: held.collect(), ..Thread::new(frames) }
        });
        let obligations = Obligations::new(Facts::of(terms, &self.facts));
        State { threads, memory: self.memory, obligations, doubt: self.doubt.clone() }
    }

    /// Whether `specific` is this snapshot with some terms for its symbols, and with at least its facts. Then whatever
    /// is proved from here holds from there too. This is the one test that every guessed invariant must pass.
    pub fn includes(&self, specific: &Self, substitution: &mut Substitution, terms: &mut Terms) -> bool {
        let pairs = |side: Side| {
            let values = self.values[side as usize].iter().zip(&specific.values[side as usize]);
            values.map(move |(general, specific)| (side, general.term, specific.term))
        };
        let memories = (Side::After, self.memory.term, specific.memory.term);
        let holds = |(side, general, specific): (Side, Term, Term)| {
            let instance = substitution.apply(terms, general);
            instance == specific || side == Side::Before && may_stand_for(terms, instance, specific)
        };
        if !pairs(Side::Before).chain(pairs(Side::After)).chain([memories]).all(holds) {
            return false;
        }
        let mut known = None;
        self.facts.iter().all(|fact| {
            let instance = substitution.apply(terms, fact.term);
            specific.facts.iter().any(|it| it.term == instance)
                || known.get_or_insert_with(|| Facts::of(terms, &specific.facts)).decide(terms, instance) == Some(true)
        })
    }
}

/// Whether a variable of BEFORE that is `missing` may be taken to hold `value`. A run that could tell the difference is
/// excused. But `undef` may be copied, so it must not pass for something that may not.
pub fn may_stand_for(terms: &Terms, value: Term, missing: Term) -> bool {
    missing == Term::UNASSIGNED || missing == Term::UNDEF && !terms.sort(value).may_be_unassigned()
}
