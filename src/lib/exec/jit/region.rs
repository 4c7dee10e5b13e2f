//! The blocks that make up a unit. Any set of blocks would be correct, since leaving it goes back to bytecode.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::exec::lowered::{Routine, Slot};

pub struct Predecessors(Vec<SmallVec<[usize; 2]>>);

impl Predecessors {
    pub fn of(routine: &Routine) -> Self {
        let mut lists = vec![SmallVec::new(); routine.blocks.len()];
        routine.edges().for_each(|(source, target)| lists[target].push(source));
        Self(lists)
    }
}

pub struct Region {
    /// In order. The first is the entry, and reaches all the others.
    pub blocks: Vec<usize>,
    /// How many edges lead to each of them, counting the way in.
    pub entries: FxHashMap<usize, u32>,
    /// In steps.
    pub size: usize,
}

impl Region {
    pub fn whole(routine: &Routine) -> Self {
        Self::reached_from(routine, 0, |_| true)
    }

    /// The blocks after `head` that lie on a cycle through it, unless there are more than `most`.
    pub fn of_loop(routine: &Routine, predecessors: &Predecessors, head: usize, most: usize) -> Option<Self> {
        let mut leads_back = FxHashSet::from_iter([head]);
        let mut pending = vec![head];
        while let Some(block) = pending.pop() {
            pending.extend(predecessors.0[block].iter().filter(|&&source| source > head && leads_back.insert(source)));
            if leads_back.len() > most {
                return None;
            }
        }
        Some(Self::reached_from(routine, head, |block| leads_back.contains(&block)))
    }

    fn reached_from(routine: &Routine, entry: usize, belongs: impl Fn(usize) -> bool) -> Self {
        let mut entries = FxHashMap::default();
        let (mut blocks, mut pending) = (Vec::new(), vec![entry]);
        while let Some(block) = pending.pop() {
            let count = entries.entry(block).or_insert(0);
            *count += 1;
            if *count == 1 {
                blocks.push(block);
                pending.extend(routine.blocks[block].targets.iter().filter(|&&target| belongs(target)));
            }
        }
        blocks.sort_unstable();
        Self { size: blocks.iter().map(|&block| routine.blocks[block].steps.len()).sum(), blocks, entries }
    }

    /// Roughly, how many times a live value passes a branch. Cranelift's time and memory grow with this as they do with
    /// the size, but this can be the square of the size. Every check is a branch, and `results` are live throughout.
    pub fn pressure(&self, routine: &Routine, results: &[Slot]) -> usize {
        // For each slot, the branches before its first and its last mention. One that is read first is live throughout.
        let mut spans = FxHashMap::<Slot, Option<(usize, usize)>>::from_iter(results.iter().map(|&slot| (slot, None)));
        let mut branches = 0;
        for step in self.blocks.iter().flat_map(|&block| &routine.blocks[block].steps) {
            for slot in step.reads() {
                spans.entry(slot).or_insert(None).iter_mut().for_each(|(_, last)| *last = branches);
            }
            branches += usize::from(!step.is_pure());
            step.dest.clone().for_each(|slot| _ = spans.entry(slot).or_insert(Some((branches, branches))));
        }
        spans.values().map(|span| span.map_or(branches, |(first, last)| last - first)).sum()
    }

    /// The slots that the region writes and that may be read after it is left: outside it, or on coming back in.
    pub fn results(&self, routine: &Routine, predecessors: &Predecessors) -> Vec<Slot> {
        let mut writes = FxHashSet::default();
        let mut readers = FxHashMap::<Slot, Vec<usize>>::default();
        for &block in &self.blocks {
            for step in &routine.blocks[block].steps {
                for slot in step.reads().filter(|&slot| !writes.contains(&(slot, block))) {
                    readers.entry(slot).or_default().push(block);
                }
                writes.extend(step.dest.clone().map(|slot| (slot, block)));
            }
        }
        let mut written: Vec<Slot> = writes.iter().map(|&(slot, _)| slot).collect();
        written.sort_unstable();
        written.dedup();
        written.retain(|&slot| {
            let mut pending = readers.remove(&slot).unwrap_or_default();
            if pending.len() < routine.exposed_reads[slot as usize] as usize {
                return true;
            }
            let mut live_into = FxHashSet::default();
            while let Some(block) = pending.pop() {
                if live_into.insert(block) {
                    let sources = &predecessors.0[block];
                    if sources.iter().any(|source| !self.entries.contains_key(source)) {
                        return true;
                    }
                    pending.extend(sources.iter().filter(|&&source| !writes.contains(&(slot, source))));
                }
            }
            false
        });
        written
    }
}
