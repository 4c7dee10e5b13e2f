//! glibc's `rand`: each word is the sum of those 31 and 3 places before it, and a result drops the lowest bit.

use std::collections::VecDeque;

/// The last 31 words.
pub(super) struct Random(VecDeque<u32>);

impl Random {
    /// 31 words from a multiplicative generator, the first three again, and then 310 that are thrown away.
    pub fn seeded(seed: u32) -> Self {
        let next = |&word: &u32| Some((i64::from(word as i32) * 16807).rem_euclid(i32::MAX.into()) as u32);
        let mut random = Self(std::iter::successors(Some(seed.max(1)), next).take(31).collect());
        random.0.rotate_left(3);
        (0..310).for_each(|_| _ = random.draw());
        random
    }

    pub fn draw(&mut self) -> u32 {
        let word = self.0[0].wrapping_add(self.0[28]);
        self.0.pop_front();
        self.0.push_back(word);
        word >> 1
    }
}
