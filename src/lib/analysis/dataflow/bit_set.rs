//! The bit vector of the textbooks, less its words that are all zero: a function may have a million variables, of
//! which three are live at a time.

use std::collections::BTreeMap;

/// A set of numbers. `n` is bit `n % 64` of the word with the key `n / 64`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BitSet(BTreeMap<usize, u64>);

impl BitSet {
    pub fn insert(&mut self, number: usize) {
        *self.0.entry(number / 64).or_default() |= 1 << (number % 64);
    }

    pub fn remove(&mut self, number: usize) {
        self.clear_bits(number / 64, 1 << (number % 64));
    }

    /// Its cost goes by the smaller of the two sets.
    pub fn remove_all(&mut self, other: &Self) {
        self.intersection(other).0.into_iter().for_each(|(key, bits)| self.clear_bits(key, bits));
    }

    fn clear_bits(&mut self, key: usize, bits: u64) {
        match self.0.get_mut(&key) {
            Some(word) if *word & !bits != 0 => *word &= !bits,
            _ => _ = self.0.remove(&key),
        }
    }

    pub fn union(&self, other: &Self) -> Self {
        let (small, large) = self.by_size(other);
        let mut union = large.clone();
        small.0.iter().for_each(|(&key, word)| *union.0.entry(key).or_default() |= word);
        union
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let (small, large) = self.by_size(other);
        let words = small.0.iter().filter_map(|(&key, word)| Some((key, word & large.0.get(&key)?)));
        Self(words.filter(|&(_, word)| word != 0).collect())
    }

    fn by_size<'a>(&'a self, other: &'a Self) -> (&'a Self, &'a Self) {
        if self.0.len() <= other.0.len() { (self, other) } else { (other, self) }
    }

    pub fn count(&self) -> usize {
        self.0.values().map(|word| word.count_ones() as usize).sum()
    }

    /// In ascending order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(|(&key, &word)| {
            let without_lowest = |&word: &u64| Some(word & (word - 1)).filter(|&rest| rest != 0);
            std::iter::successors(Some(word), without_lowest).map(move |rest| key * 64 + rest.trailing_zeros() as usize)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::difftest::Random;

    #[test]
    fn it_is_a_set() {
        let packed = |plain: &BTreeSet<usize>| {
            let mut set = BitSet::default();
            plain.iter().for_each(|&number| set.insert(number));
            set
        };
        let mut random = Random::new(1, 0);
        for _ in 0..300 {
            let [a, b] =
                [(); 2].map(|()| (0..random.below(12)).map(|_| random.below(20) * 21).collect::<BTreeSet<_>>());
            assert!(packed(&a).iter().eq(a.iter().copied()) && packed(&a).count() == a.len());
            assert_eq!(packed(&a).union(&packed(&b)), packed(&(&a | &b)));
            assert_eq!(packed(&a).intersection(&packed(&b)), packed(&(&a & &b)));
            let (mut at_once, mut one_by_one) = (packed(&a), packed(&a));
            at_once.remove_all(&packed(&b));
            b.iter().for_each(|&number| one_by_one.remove(number));
            assert_eq!([at_once, one_by_one], [packed(&(&a - &b)), packed(&(&a - &b))]);
        }
    }
}
