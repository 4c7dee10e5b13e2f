//! The parts of the language that a generated program may use.

use super::Trivia;
use crate::difftest::Random;

/// A group of operations, or a way of writing programs.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Feature {
    /// Integers, booleans, control flow and calls; always on
    Core,
    /// alloc, free, load, store and ptradd
    Mem,
    /// Floating point
    Float,
    /// Characters
    Char,
    /// float2bits and bits2float
    Bitcast,
    /// The extension opcodes for shifts and masks
    Bits,
    /// The extension opcodes from neg to float2int, select among them
    Math,
    /// The extension opcodes putbyte and exit
    Io,
    /// The null pointer from `alloc 0`
    Null,
    /// phi instructions
    Phi,
    /// set, get and undef
    SetGet,
    /// speculate, guard and commit
    Speculate,
    /// Integer literals and arguments beyond 2^53, which brili rounds
    Wide,
    /// Names that are keywords or need quotes
    OddNames,
    /// Missing type annotations, and variables with two types
    Untidy,
    /// Runs that end in an error
    Traps,
    /// Everything above
    All,
    /// Regions are never freed, which is a job for a garbage collector
    NoFree,
}

/// A set of features, and of the trivia to leave out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Features {
    included: u32,
    unwanted: u32,
}

impl Features {
    /// What a course's passes are expected to handle.
    pub const COURSEWORK: [Feature; 3] = [Feature::Core, Feature::Mem, Feature::Float];

    pub fn of(features: &[Feature]) -> Self {
        let bits = |&feature: &Feature| match feature {
            Feature::All => (1 << Feature::All as u32) - 1,
            Feature::NoFree => 1 << Feature::NoFree as u32 | 1 << Feature::Mem as u32,
            _ => 1 << feature as u32,
        };
        Self {
            included: features.iter().chain([&Feature::Core]).map(bits).fold(0, |set, bits| set | bits),
            unwanted: 0,
        }
    }

    /// The same programs, less these trivia.
    pub fn without(self, trivia: &[Trivia]) -> Self {
        Self { unwanted: trivia.iter().fold(self.unwanted, |set, trivia| set | 1 << *trivia as u32), ..self }
    }

    pub fn has(self, feature: Feature) -> bool {
        self.included & (1 << feature as u32) != 0
    }

    pub(super) fn unwanted(self) -> impl Iterator<Item = Trivia> {
        let is_set = move |trivia: Trivia| self.unwanted & 1 << trivia as u32 != 0;
        Trivia::EACH.into_iter().filter(move |trivia| is_set(*trivia) || is_set(Trivia::All))
    }

    /// The features of one program. Leaving some out lets the others occur densely enough to interact
    /// (Groce et al., "Swarm Testing", 2012).
    pub(super) fn sample(self, random: &mut Random) -> Self {
        let percent = |feature| match feature {
            Feature::Mem | Feature::Float | Feature::Wide => 70,
            Feature::Traps | Feature::Phi | Feature::SetGet | Feature::Speculate | Feature::Io | Feature::Null => 25,
            Feature::OddNames | Feature::Untidy => 10,
            _ => 50,
        };
        let all = <Feature as clap::ValueEnum>::value_variants().iter().copied();
        let kept = all.take_while(|&feature| feature != Feature::All).filter(|&it| random.chance(percent(it)));
        // A collector has nothing to do without memory.
        let kept: Vec<Feature> = kept.chain(self.has(Feature::NoFree).then_some(Feature::NoFree)).collect();
        Self { included: self.included & Self::of(&kept).included, ..self }
    }
}
