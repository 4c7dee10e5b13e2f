//! The parts of the language that a generated program may use.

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
}

/// A set of features.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Features(u32);

impl Features {
    /// What a course's passes are expected to handle.
    pub const COURSEWORK: [Feature; 3] = [Feature::Core, Feature::Mem, Feature::Float];

    pub fn of(features: &[Feature]) -> Self {
        let bit = |feature: &Feature| if *feature == Feature::All { u32::MAX } else { 1 << *feature as u32 };
        Self(features.iter().chain([&Feature::Core]).map(bit).fold(0, |set, bit| set | bit))
    }

    pub(super) fn has(self, feature: Feature) -> bool {
        self.0 & (1 << feature as u32) != 0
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
        let kept = all.filter(|&feature| feature != Feature::All && random.chance(percent(feature)));
        Self(self.0 & Self::of(&kept.collect::<Vec<_>>()).0)
    }
}
