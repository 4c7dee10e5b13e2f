//! One attempt to prove one pair of functions, by finding an invariant for each cut point.
//!
//! A loop has endless paths, so paths are ended at *cut points*: positions, one in each program, at a branch.
//! A *snapshot* gives a formula for each live variable there, and *includes* another if filling in its symbols gives
//! that one: `i = I, t = I * n` includes `i = 1, t = n`.
//!
//! A cut point's *invariant* is a snapshot that includes every arrival there. The first arrival will do at first.
//! When one comes that it does not include, a more general invariant is guessed, and the paths from there are explored
//! again. Once nothing changes, every run goes from invariant to invariant with the same effects on both sides, and
//! that is the proof.
//!
//! That leaves one way to cheat: one side could go round a loop for ever while the other waits. The last check is
//! that no cycle of cut points lets a side stand still.

use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Side;
use super::gap::Gap;
use super::guess::{Boldness, generalize, instantiate};
use super::lockstep::{Arrival, Lockstep};
use super::state::{Position, Snapshot, State};
use super::terms::{Term, Terms};

/// After this many invariants at one cut point, each new one includes the last. After twice as many, guesses are plain.
const MAX_BOLD_GUESSES: usize = 5;

/// One invariant that some cut point has had, or the start of the function, which is number 0.
struct Version {
    cut: Option<usize>,
    is_current: bool,
    /// The invariants of the cut points that were first reached from this one.
    children: Vec<usize>,
}

/// An arrival, and the version from which its path set out.
type Sourced = (Rc<Snapshot>, usize);

struct Cut {
    invariant: Rc<Snapshot>,
    version: usize,
    /// The first is from outside the loop, if the cut point is in one.
    arrivals: Vec<Sourced>,
    guesses: usize,
    /// The first term made after the cut point was.
    first_inner: Term,
}

pub struct Cuts<'l, 'p, 'a> {
    lockstep: &'l mut Lockstep<'p, 'a>,
    /// Until this much work has been done, a new invariant has all that followed from the old one found afresh.
    /// That gives the best guesses, but its cost multiplies with each level of nested loops.
    fresh_starts_until: u64,
    cuts: IndexMap<Position, Cut, FxBuildHasher>,
    versions: Vec<Version>,
    waiting: BTreeMap<Position, Vec<Sourced>>,
    /// For each side, the paths on which it stood still: from a version to a position.
    standstills: [Vec<(usize, Position)>; 2],
    /// The cut point that was explored last.
    latest: Option<usize>,
}

impl<'l, 'p, 'a> Cuts<'l, 'p, 'a> {
    pub fn new(lockstep: &'l mut Lockstep<'p, 'a>, fresh_starts_until: u64) -> Self {
        let versions = vec![Version { cut: None, is_current: true, children: Vec::new() }];
        let (cuts, waiting, standstills) = Default::default();
        Self { lockstep, fresh_starts_until, cuts, versions, waiting, standstills, latest: None }
    }

    pub fn prove(&mut self, start: State) -> Result<(), Gap> {
        self.explore(start, 0)?;
        while let Some((position, mut arrivals)) = self.waiting.pop_first() {
            arrivals.retain(|&(_, source)| self.versions[source].is_current);
            if !arrivals.is_empty() && self.admit(&position, arrivals)? {
                let (index, _, cut) = self.cuts.get_full(&position).expect("it has just been admitted");
                let state = cut.invariant.resume(&position, self.lockstep.programs, &mut self.lockstep.terms);
                self.latest = Some(index);
                self.explore(state, cut.version)?;
            }
        }
        Side::BOTH.into_iter().try_for_each(|side| self.check_progress(side))
    }

    fn explore(&mut self, state: State, version: usize) -> Result<(), Gap> {
        for Arrival { position, snapshot, has_moved } in self.lockstep.explore(state, version != 0)? {
            for side in (0..2).filter(|&side| !has_moved[side]) {
                self.standstills[side].push((version, position.clone()));
            }
            self.waiting.entry(position).or_default().push((Rc::new(snapshot), version));
        }
        Ok(())
    }

    /// Makes the invariant at `position` include the arrivals, and says whether it had to change.
    fn admit(&mut self, position: &Position, mut arrivals: Vec<Sourced>) -> Result<bool, Gap> {
        let (terms, versions) = (&mut self.lockstep.terms, &self.versions);
        let (mut guesses, mut first_inner, mut last) = (0, terms.next(), None);
        if let Some(cut) = self.cuts.get_mut(position) {
            let is_current = versions[cut.version].is_current;
            if is_current && arrivals.iter().all(|(arrival, _)| includes(&cut.invariant, arrival, terms)) {
                cut.arrivals.extend(arrivals);
                return Ok(false);
            }
            let mut earlier = std::mem::take(&mut cut.arrivals);
            if is_current && versions[earlier[0].1].is_current {
                (guesses, first_inner, last) = (cut.guesses + 1, cut.first_inner, Some(cut.invariant.clone()));
                arrivals.insert(0, earlier.remove(0));
            } else {
                earlier.retain(|&(_, source)| versions[source].is_current);
            }
            arrivals.extend(earlier.into_iter().rev());
            let version = cut.version;
            self.retire(version);
        }
        let base = last.filter(|_| guesses > MAX_BOLD_GUESSES).unwrap_or_else(|| arrivals[0].0.clone());
        let tactic = self.lockstep.tactic;
        let boldness = Boldness {
            follows_recipes: guesses <= 2 * MAX_BOLD_GUESSES,
            trusts_recipes: tactic.trusts_recipes,
            relates: tactic.relates && guesses <= MAX_BOLD_GUESSES,
            first_inner,
        };
        let invariant = self.cover(position, base, &arrivals, boldness, guesses > 0)?;

        let version = self.versions.len();
        self.versions[arrivals[0].1].children.push(version);
        let cut = Cut { invariant, version, arrivals, guesses, first_inner };
        let (index, _) = self.cuts.insert_full(position.clone(), cut);
        self.versions.push(Version { cut: Some(index), is_current: true, children: Vec::new() });
        Ok(true)
    }

    /// A snapshot that includes `invariant` and every arrival.
    fn cover(
        &mut self,
        position: &Position,
        mut invariant: Rc<Snapshot>,
        arrivals: &[Sourced],
        boldness: Boldness,
        is_loop: bool,
    ) -> Result<Rc<Snapshot>, Gap> {
        let mut names = None;
        for (arrival, _) in arrivals {
            self.lockstep.check_work(position.sites())?;
            let (programs, terms) = (self.lockstep.programs, &mut self.lockstep.terms);
            if Rc::ptr_eq(&invariant, arrival) || includes(&invariant, arrival, terms) {
                continue;
            }
            let names = names.get_or_insert_with(|| Side::BOTH.map(|side| position.names(programs, side)));
            let both = [&*invariant, &**arrival];
            let boldness =
                Boldness { first_inner: if is_loop { boldness.first_inner } else { terms.next() }, ..boldness };
            let (guess, mut substitutions) = generalize(both, names, boldness, terms);
            if !both.iter().zip(&mut substitutions).all(|(it, substitution)| guess.includes(it, substitution, terms)) {
                return Err(Gap::new("no invariant was found for this pair of places", position.sites()));
            }
            invariant = Rc::new(guess);
        }
        Ok(invariant)
    }

    /// Withdraws an invariant. What other paths brought to a cut point that goes with it must be admitted again.
    fn retire(&mut self, version: usize) {
        let mut pending = vec![version];
        while let Some(version) = pending.pop() {
            let Version { cut, is_current, children } = &mut self.versions[version];
            if !std::mem::take(is_current) {
                continue;
            }
            if self.lockstep.terms.work < self.fresh_starts_until {
                pending.append(children);
            }
            let (position, cut) = self.cuts.get_index_mut(cut.expect("the start is never retired")).expect("it stays");
            if !cut.arrivals.is_empty() {
                self.waiting.entry(position.clone()).or_default().append(&mut cut.arrivals);
            }
        }
    }

    /// Demands that `side` cannot stand still for ever: takes away cut points that no standstill leads to, until none
    /// is left.
    fn check_progress(&self, side: Side) -> Result<(), Gap> {
        let (mut targets, mut ways_in) = (vec![Vec::new(); self.cuts.len()], vec![0; self.cuts.len()]);
        for (version, position) in &self.standstills[side as usize] {
            let Version { cut: Some(from), is_current: true, .. } = self.versions[*version] else { continue };
            let to = self.cuts.get_index_of(position).expect("every arrival has been admitted");
            targets[from].push(to);
            ways_in[to] += 1;
        }
        let mut free: Vec<usize> = (0..self.cuts.len()).filter(|&cut| ways_in[cut] == 0).collect();
        while let Some(cut) = free.pop() {
            for &target in &targets[cut] {
                ways_in[target] -= 1;
                free.extend((ways_in[target] == 0).then_some(target));
            }
        }
        let reason = format!("{} has a loop here that may never end, and {side} does not", side.other());
        let stuck = self.cuts.keys().zip(ways_in).find(|(_, ways_in)| *ways_in > 0);
        stuck.map_or(Ok(()), |(position, _)| Err(Gap::new(reason, position.sites())))
    }

    /// What to call each value in a report: by a variable that held it at the latest cut point.
    pub fn names(&self) -> FxHashMap<Term, String> {
        let (mut names, mut taken) = (FxHashMap::default(), FxHashSet::default());
        if let Some((position, cut)) = self.latest.and_then(|index| self.cuts.get_index(index)) {
            for side in Side::BOTH {
                let variables = position.names(self.lockstep.programs, side);
                for (value, name) in cut.invariant.values[side as usize].iter().zip(variables) {
                    let name = || if taken.insert(name) { name.to_string() } else { format!("{name}'") };
                    names.entry(self.lockstep.terms.uncast(value.term)).or_insert_with(name);
                }
            }
        }
        names
    }
}

fn includes(general: &Snapshot, specific: &Snapshot, terms: &mut Terms) -> bool {
    general.includes(specific, &mut instantiate(general, specific, terms), terms)
}
