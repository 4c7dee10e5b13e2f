//! Orders copies that are meant to happen all at once, as the phis of a block do.
//!
//! A copy can go as soon as no other still needs the variable that it overwrites. What is left after that are
//! cycles, such as a swap, and saving one variable of a cycle in a temporary opens it.

use rustc_hash::FxHashMap;

use crate::ir::Var;

/// Takes and gives `(destination, source)` pairs. No destination may occur twice.
pub(super) fn sequence(copies: &[(Var, Var)], mut temporary_for: impl FnMut(Var) -> Var) -> Vec<(Var, Var)> {
    let copies = copies.iter().copied().filter(|(to, from)| to != from);
    let mut waiting: FxHashMap<Var, Var> = copies.clone().collect();
    let mut readers = FxHashMap::<Var, usize>::default();
    copies.clone().for_each(|(_, from)| *readers.entry(from).or_default() += 1);

    let mut ordered = Vec::with_capacity(waiting.len());
    for (mut to, _) in copies.clone() {
        // Each copy that goes may free its source to be overwritten in turn.
        while readers.get(&to).is_none_or(|&count| count == 0)
            && let Some(from) = waiting.remove(&to)
        {
            ordered.push((to, from));
            readers.entry(from).and_modify(|count| *count -= 1);
            to = from;
        }
    }
    for (first, _) in copies {
        if waiting.contains_key(&first) {
            let saved = temporary_for(first);
            ordered.push((saved, first));
            let mut to = first;
            while let Some(from) = waiting.remove(&to) {
                ordered.push((to, if from == first { saved } else { from }));
                to = from;
            }
        }
    }
    ordered
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_parallel_copy_among_five_variables_keeps_its_meaning() {
        const COUNT: u32 = 5;
        for code in 0..COUNT.pow(COUNT) {
            let sources: Vec<u32> = (0..COUNT).map(|to| code / COUNT.pow(to) % COUNT).collect();
            let copies: Vec<_> =
                (0..).zip(&sources).map(|(to, &from)| (Var::from_u32(to), Var::from_u32(from))).collect();
            let mut held: Vec<u32> = (0..=COUNT).collect();
            for (to, from) in sequence(&copies, |_| Var::from_u32(COUNT)) {
                held[to.as_u32() as usize] = held[from.as_u32() as usize];
            }
            assert_eq!(held[..COUNT as usize], sources);
        }
    }

    #[test]
    fn a_chain_needs_no_temporary() {
        let [a, b, c] = [0, 1, 2].map(Var::from_u32);
        assert_eq!(sequence(&[(b, a), (c, b)], |_| unreachable!("there is no cycle")), [(c, b), (b, a)]);
    }
}
