//! Literals and arguments, drawn mostly from where arithmetic has its edges.

use super::features::{Feature, Features};
use crate::difftest::Random;
use crate::syntax::{Literal, Type};

/// `brili` reads numbers as doubles, which hold every integer up to this.
pub(in crate::difftest) const LARGEST_PORTABLE: i64 = 1 << 53;

pub(super) fn integer(random: &mut Random, features: Features) -> i64 {
    let width = if features.has(Feature::Wide) { 63 } else { 52 };
    let magnitude = match random.below(20) {
        0..=4 => random.between(0, 2),
        5..=11 => random.between(2, 12),
        12..=13 => random.between(13, 300),
        14..=15 => 1 << random.between(1, 7),
        16..=17 => (1_i64 << random.pick(&[8, 16, 31, 32, width - 1, width])).wrapping_add(random.between(-1, 1)),
        18 => 1 << random.between(0, width),
        _ => (random.bits() >> (64 - width)) as i64,
    };
    if random.chance(35) { magnitude.wrapping_neg() } else { magnitude }
}

#[rustfmt::skip]
const FLOATS: &[f64] = &[
    0.1, 0.2, 0.3, 0.5, 1.5, 2.5, 1e-10, 1e-11, 1e10, 9_999_999_999.0, 1e16, 1e100, 1e-300, 5e-324, f64::MAX,
    f64::MIN_POSITIVE, f64::EPSILON, 9_223_372_036_854_775_808.0,
];

fn float(random: &mut Random) -> f64 {
    let magnitude = match random.below(10) {
        0..=1 => 0.0,
        2..=4 => random.between(1, 4) as f64,
        5..=6 => random.between(1, 9999) as f64 / 100.0,
        _ => random.pick(FLOATS),
    };
    if random.chance(35) { -magnitude } else { magnitude }
}

/// The first and last characters of each length in UTF-8, and those that formats treat specially.
#[rustfmt::skip]
const CHARACTERS: &[char] = &[
    'a', 'b', 'Z', '0', ' ', '\n', '\t', '\0', '\'', '"', '\\', '%', '#', '\x7f', '\u{80}', 'é', '\u{7ff}', '\u{800}',
    '\u{d7ff}', '\u{e000}', '\u{ffff}', '\u{10000}', '🦀', char::MAX,
];

pub(super) fn literal(random: &mut Random, features: Features, ty: &Type) -> Literal {
    match ty {
        Type::Bool => Literal::Bool(random.chance(50)),
        Type::Char => Literal::Char(random.pick(CHARACTERS)),
        Type::Float if random.chance(8) => Literal::Int(random.between(-3, 3)),
        Type::Float => Literal::Float(float(random)),
        _ => Literal::Int(integer(random, features)),
    }
}

/// An argument for `@main`. It never needs quoting in a shell.
pub(super) fn argument(random: &mut Random, features: Features, ty: &Type) -> String {
    match ty {
        Type::Char => random.pick(&['a', 'Z', '7', 'é', '名', '🦀']).to_string(),
        _ => literal(random, features, ty).to_string(),
    }
}
