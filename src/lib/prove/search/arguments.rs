//! Making up arguments for `@main`.
//!
//! Most faults show on small numbers, and small numbers end soonest, so those come first. The rest hide behind a
//! comparison with a constant of the program, with another argument, or with the end of a type's range. Arguments that
//! have taken a run somewhere new are kept, and later ones are often a small change to one of those.

use std::collections::BTreeSet;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::ir::Constant;
use crate::prove::program::constant_of;
use crate::syntax::{Program, Type};

const SMALL: [i64; 12] = [1, 2, 0, 3, 5, -1, 4, 7, 10, -2, 16, 100];
const EXTREME: [i64; 8] = [i64::MAX, i64::MIN, i64::MAX - 1, i64::MIN + 1, 1 << 31, 1 << 32, (1 << 53) + 1, 1 << 62];
const ODD_FLOATS: [f64; 10] = [0.0, -0.0, 0.1, 0.5, -1.5, 1e-300, 1e308, 1e16, f64::INFINITY, f64::NEG_INFINITY];
const CHARACTERS: [char; 8] = ['a', 'b', 'z', 'A', '0', ' ', 'é', '\u{10ffff}'];

pub struct Arguments {
    types: Vec<Type>,
    /// The integers, floats and characters that the two programs mention.
    ints: Vec<i64>,
    floats: Vec<f64>,
    characters: Vec<char>,
    promising: Vec<Vec<String>>,
    made: usize,
    random: ChaCha8Rng,
}

impl Arguments {
    pub fn new(programs: [&Program; 2]) -> Self {
        let main = programs[0].functions.iter().find(|function| function.name == "main");
        let types = main.iter().flat_map(|main| &main.args).map(|param| param.ty.clone()).collect();
        let (mut ints, mut floats, mut characters) = (BTreeSet::from([0]), BTreeSet::new(), BTreeSet::from(CHARACTERS));
        let instructions = programs.iter().flat_map(|it| &it.functions).flat_map(|function| function.instructions());
        for constant in instructions.filter_map(constant_of) {
            match constant {
                Constant::Int(number) => ints.insert(number),
                Constant::Float(number) => floats.insert(number.to_bits()),
                Constant::Char(character) => character != '\0' && characters.insert(character),
                Constant::Bool(_) => false,
            };
        }
        Self {
            types,
            ints: ints.into_iter().collect(),
            floats: floats.into_iter().map(f64::from_bits).chain(ODD_FLOATS).collect(),
            characters: characters.into_iter().collect(),
            promising: Vec::new(),
            made: 0,
            random: ChaCha8Rng::seed_from_u64(0),
        }
    }

    /// Keeps arguments to make others from.
    pub fn keep(&mut self, args: &[String]) {
        self.promising.extend((args.len() == self.types.len()).then(|| args.to_vec()));
    }

    pub fn make(&mut self) -> Vec<String> {
        let (count, round) = (self.types.len(), self.made);
        self.made += 1;
        // The same small number everywhere, and then rising and falling from it.
        if let Some(&start) = SMALL.get(round / 3) {
            let offset = |index: usize| [0, index, count - 1 - index][round % 3] as i64;
            return (0..count).map(|index| self.spell(index, start + offset(index))).collect();
        }
        if self.promising.is_empty() || count == 0 || self.below(3) == 0 {
            let are_small = self.below(2) == 0;
            return (0..count).map(|index| if are_small { self.small(index) } else { self.any(index) }).collect();
        }
        let chosen = self.below(self.promising.len());
        let mut args = self.promising[chosen].clone();
        for _ in 0..=self.below(2) {
            let (index, other) = (self.below(count), self.below(count));
            let source = if self.types[index] == self.types[other] { other } else { index };
            args[index] = match (self.below(4), args[source].parse::<i64>()) {
                (0, Ok(number)) => self.near(number).to_string(),
                (1, Ok(number)) => {
                    let constant = self.constant();
                    let related = [number.wrapping_neg(), number / 2, number.wrapping_mul(2), number];
                    let combined =
                        [i64::wrapping_add, i64::wrapping_sub, i64::wrapping_mul].map(|it| it(constant, number));
                    self.pick(&[&related[..], &combined].concat()).to_string()
                }
                _ => self.any(index),
            };
        }
        args
    }

    fn spell(&self, index: usize, number: i64) -> String {
        match self.types[index] {
            Type::Bool => (number % 2 != 0).to_string(),
            Type::Char => self.characters[number.unsigned_abs() as usize % self.characters.len()].to_string(),
            _ => number.to_string(),
        }
    }

    fn small(&mut self, index: usize) -> String {
        let number = self.below(16) as i64 - 3;
        self.spell(index, number)
    }

    fn any(&mut self, index: usize) -> String {
        let (kind, bits) = (self.below(10), self.random.next_u64());
        let number = match kind {
            0 | 1 => self.constant(),
            2 => [i64::wrapping_add, i64::wrapping_sub][bits as usize % 2](self.constant(), self.constant()),
            3 => {
                let constant = self.constant();
                self.near(constant)
            }
            4 => self.pick(&EXTREME),
            5 => bits as i64 >> self.below(64),
            6 => self.below(1000) as i64 - 200,
            _ => self.below(40) as i64 - 8,
        };
        match (&self.types[index], kind) {
            (Type::Float, 0..4) => format!("{:?}", self.floats[bits as usize % self.floats.len()]),
            (Type::Float, 6..9) => format!("{:?}", number as f64 / 7.0),
            _ => self.spell(index, number),
        }
    }

    fn constant(&mut self) -> i64 {
        let index = self.below(self.ints.len());
        self.ints[index]
    }

    fn near(&mut self, number: i64) -> i64 {
        number.wrapping_add(self.pick(&[-1, 1, -1, 1, -2, 2]))
    }

    fn pick(&mut self, numbers: &[i64]) -> i64 {
        numbers[self.below(numbers.len())]
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.random.next_u64() % limit as u64) as usize
    }
}
