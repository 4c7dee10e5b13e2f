//! Running the two sides together, from one cut point to the next.
//!
//! Each side runs silently to its next stop. Two effects must be the same, with equal operands. At a branch the path
//! forks on the condition, and each side whose way that decides moves on. So usually both do; but a test that only
//! one side makes, or that one side splits into two, needs no rule of its own.
//!
//! Any choice of which side to move is sound, since each only ever does what its program does. The [`Tactic`] chooses.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::gap::Gap;
use super::obligations::Failure;
use super::program::{Line, Numbered};
use super::state::{Position, Snapshot, State};
use super::tactics::Tactic;
use super::terms::{Head, Term, Terms, Value};
use super::thread::{Halt, Runner, Stop};
use super::{Side, Site};
use crate::ir::Op;

/// A path passes some branches without ending there, when the two sides are not level. It may spend this much on that.
const PATIENCE: u32 = 256;
const COST_OF_PASSING: u32 = 32;

const MAX_CALLS: u32 = 4096;

pub struct Lockstep<'p, 'a> {
    pub programs: &'p [Numbered<'a>; 2],
    pub tactic: &'p Tactic,
    pub terms: Terms,
    pub max_work: u64,
    /// A failure of BEFORE that AFTER may not have. Once there is one, only the weaker claim is being proved.
    pub dropped: Option<Gap>,
    /// Whether the weaker claim is all that is wanted from the start.
    pub is_lenient: bool,
    /// The functions of BEFORE that were assumed to be equivalent to their namesakes.
    pub callees: BTreeSet<usize>,
    /// Numbers the calls and allocations.
    pub sites: IndexSet<Site>,
}

/// The end of a path at a cut point.
pub struct Arrival {
    pub position: Position,
    pub snapshot: Snapshot,
    pub has_moved: [bool; 2],
}

#[derive(Clone)]
pub struct Path {
    pub state: State,
    patience: u32,
    calls_left: u32,
    /// It has just been cut here, or has forked here, and must now move.
    must_move: bool,
}

impl Path {
    pub fn sites(&self) -> [Site; 2] {
        self.state.threads.each_ref().map(|thread| thread.site())
    }

    /// Says whether it can afford to step into one more call. Calls alone could go on for ever without a branch.
    pub fn spend_on_call(&mut self) -> bool {
        self.calls_left.checked_sub(1).map(|left| self.calls_left = left).is_some()
    }

    /// The place to blame: where the sides parted, if they have.
    pub fn blame(&self, gap: Gap) -> Gap {
        self.state.doubt.clone().unwrap_or(gap)
    }
}

impl<'p, 'a> Lockstep<'p, 'a> {
    /// Follows every path from `state` until it ends or reaches a cut point.
    pub fn explore(&mut self, state: State, is_at_cut: bool) -> Result<Vec<Arrival>, Gap> {
        let mut paths = vec![Path { state, patience: PATIENCE, calls_left: MAX_CALLS, must_move: is_at_cut }];
        let mut arrivals = Vec::new();
        while let Some(mut path) = paths.pop() {
            self.check_work(path.sites())?;
            let stops = Side::BOTH.map(|side| self.runner(side, &mut path).run());
            if !path.must_move && self.catch_up(&mut path, &stops) {
                paths.push(path);
            } else if self.has_ended(&path, &stops)? {
                continue;
            } else if !path.must_move && self.should_cut(&mut path, &stops) {
                self.settle(&mut path)?;
                let has_moved = path.state.threads.each_ref().map(|thread| thread.has_moved);
                let (position, snapshot) = path.state.snapshot(self.programs, &mut self.terms);
                arrivals.push(Arrival { position, snapshot, has_moved });
            } else if stops.iter().any(|stop| matches!(stop, Stop::Branch(_))) {
                self.branch(path, &stops, &mut paths);
            } else {
                path.must_move = false;
                self.match_effects(path, &stops, &mut paths)?;
            }
        }
        Ok(arrivals)
    }

    pub fn check_work(&self, sites: [Site; 2]) -> Result<(), Gap> {
        if self.terms.work <= self.max_work { Ok(()) } else { Err(Gap::new(super::OUT_OF_WORK, sites)) }
    }

    /// Deals with a side that can go no further. A side that fails waits a little, since the other may be about to.
    fn has_ended(&mut self, path: &Path, stops: &[Stop; 2]) -> Result<bool, Gap> {
        let halts = stops.each_ref().map(|stop| if let Stop::Halt(halt) = stop { Some(*halt) } else { None });
        let may_wait = path.patience > 0 && stops.iter().any(|stop| matches!(stop, Stop::Branch(_)));
        let sites = path.sites();
        match halts {
            [None, None] => return Ok(false),
            [Some(Halt::Fails(Failure::Error)), Some(Halt::Fails(Failure::Error))] => {}
            // A misuse may follow from a sort that was only assumed, in a run that BEFORE has left by failing.
            [Some(Halt::Fails(_)), Some(Halt::Fails(_))] => self.drop_unmatched_failures(path),
            [Some(Halt::Stuck(why)), _] => return Err(Gap::new(format!("the line of BEFORE {why}"), sites)),
            [Some(Halt::Fails(Failure::Misuse)), _] => self.drop_unmatched_failures(path),
            [_, Some(Halt::Stuck(why))] => return Err(Gap::new(format!("the line of AFTER {why}"), sites)),
            _ if may_wait => return Ok(false),
            [Some(_), None] => _ = self.dropped.get_or_insert(Gap::new(DROPPED, sites)),
            [None, Some(Halt::Fails(failure))] => {
                let reason = match failure {
                    Failure::Misuse => "AFTER reads an undefined variable or breaks the type rules",
                    Failure::Error => "AFTER fails where BEFORE may not",
                };
                return Err(path.blame(Gap::new(reason, sites)));
            }
        }
        Ok(true)
    }

    /// Every loop holds a branch or an unknown operation, so cutting at those ends every path.
    fn should_cut(&mut self, path: &mut Path, stops: &[Stop; 2]) -> bool {
        if !stops.iter().any(|stop| matches!(stop, Stop::Branch(_) | Stop::Effect(Op::Unknown, _))) {
            return false;
        }
        let State { threads, obligations, .. } = &path.state;
        let is_waiting = |side: usize| !threads[side].has_moved && matches!(stops[side], Stop::Branch(_));
        let is_owed = !self.is_lenient && self.dropped.is_none() && obligations.has_unshared(Side::Before);
        let cost = if self.tactic.unrolls && self.outcomes(path, stops) != [None; 2] {
            1
        } else if is_waiting(0) || is_waiting(1) || is_owed || obligations.has_unshared(Side::After) {
            COST_OF_PASSING
        } else {
            PATIENCE + 1
        };
        if stops.iter().any(|stop| matches!(stop, Stop::Halt(_))) {
            path.patience = path.patience.saturating_sub(COST_OF_PASSING);
            return false;
        }
        path.patience.checked_sub(cost).map(|left| path.patience = left).is_none()
    }

    /// Which way each side goes, if it is at a branch and that is known.
    fn outcomes(&mut self, path: &Path, stops: &[Stop; 2]) -> [Option<bool>; 2] {
        let facts = &path.state.obligations.facts;
        stops.each_ref().map(|stop| facts.decide(&mut self.terms, condition_of(stop)?.term))
    }

    fn branch(&mut self, mut path: Path, stops: &[Stop; 2], paths: &mut Vec<Path>) {
        let conditions = stops.each_ref().map(condition_of);
        let mut outcomes = self.outcomes(&path, stops);
        if outcomes == [None; 2] {
            let condition = self.choose_fork(&mut path, conditions);
            self.terms.work += path.state.threads.iter().map(|it| it.frames[0].variables.len() as u64 / 8).sum::<u64>();
            for condition in [self.terms.compute(Head::Op(Op::Not), &[condition]), condition] {
                let mut fork = Path { must_move: true, ..path.clone() };
                fork.state.obligations.facts.assume(&mut self.terms, condition);
                paths.push(fork);
            }
            return;
        }
        if let ([Some(before), Some(after)], [Some(_), Some(_)]) = (conditions, outcomes)
            && self.tactic.unrolls
            && !self.look_alike(before, after)
        {
            outcomes[1] = None;
        }
        for (side, outcome) in Side::BOTH.into_iter().zip(outcomes) {
            outcome.into_iter().for_each(|truth| self.runner(side, &mut path).take_branch(truth));
        }
        paths.push(Path { must_move: false, ..path });
    }

    /// Of two different conditions, it is best to fork on a part before the whole.
    fn choose_fork(&mut self, path: &mut Path, conditions: [Option<Value>; 2]) -> Value {
        let facts = &path.state.obligations.facts;
        let [before, after] = conditions.map(|condition| {
            let open = facts.simplify(&mut self.terms, condition?.term);
            Some(self.terms.made_by(Op::Not, open).map_or(open, |[opposite]| opposite))
        });
        if before == after {
            path.state.doubt = None;
        } else {
            let reason = if before.and(after).is_some() { "the conditions differ" } else { "only one side branches" };
            let gap = Gap::new(reason, path.sites()).computing(conditions.map(|it| it.map(|value| value.term)));
            path.state.doubt.get_or_insert(gap);
        }
        let is_compound = before.is_some_and(|open| self.terms.made_by::<2>(Op::And, open).is_some());
        let [before, after] = conditions;
        (if is_compound { after.or(before) } else { before.or(after) }).expect("a side is at a branch")
    }

    /// Whether two conditions that are both known seem to be the same test.
    fn look_alike(&self, before: Value, after: Value) -> bool {
        let operands = |value| {
            let operands = self.terms.recipe(value).into_iter().flat_map(|recipe| &recipe.operands);
            operands.map(|operand| operand.term).collect::<BTreeSet<Term>>()
        };
        self.terms.as_constant(before.term).is_none() && before.term == after.term
            || operands(before) == operands(after)
    }

    /// Demands that AFTER has not failed unless BEFORE has, and notes it if the reverse is not sure.
    pub fn settle(&mut self, path: &mut Path) -> Result<(), Gap> {
        if let Some(check) = path.state.obligations.unmatched(&mut self.terms, Side::After) {
            let gap =
                Gap::new("AFTER needs something that BEFORE has not needed by then", [path.sites()[0], check.site]);
            return Err(path.blame(gap.computing([None, Some(check.condition.term)])));
        }
        self.drop_unmatched_failures(path);
        path.state.obligations.assume_all(&mut self.terms);
        Ok(())
    }

    fn drop_unmatched_failures(&mut self, path: &Path) {
        if !self.is_lenient && self.dropped.is_none() {
            self.dropped = path.state.obligations.unmatched(&mut self.terms, Side::Before).map(|check| {
                Gap::new(DROPPED, [check.site, path.sites()[1]]).computing([Some(check.condition.term), None])
            });
        }
    }

    pub fn runner<'r>(&'r mut self, side: Side, path: &'r mut Path) -> Runner<'r, 'a> {
        Runner::new(side, self.programs, &mut path.state, &mut self.terms)
    }

    pub fn line(&self, side: Side, path: &Path) -> &'p Line<'a> {
        let site = path.sites()[side as usize];
        &self.programs[side as usize].routines[site.function].lines[site.line]
    }
}

const DROPPED: &str = "BEFORE may fail where AFTER does not";

fn condition_of(stop: &Stop) -> Option<Value> {
    if let Stop::Branch(condition) = stop { Some(*condition) } else { None }
}
