//! Writes random programs that are well typed and terminate.
//!
//! A program is made of small templates, each aimed at something that compilers get wrong, and nested at random.
//! They are safe by construction: a template reads only variables that are certainly assigned, a loop's counter is
//! out of its body's reach, and each pointer carries the offsets that it may use. No run reads an undefined variable,
//! prints a pointer or shows the bits of a NaN, and none fails unless [`Feature::Traps`] is on.

mod arithmetic;
mod branches;
mod builder;
mod damage;
mod drills;
mod features;
mod functions;
mod layout;
mod literals;
mod loops;
mod memory;
mod names;
mod pool;
mod ssa;
mod trip_counts;
mod trivia;

pub(super) use damage::damage;
#[cfg(test)]
pub(super) use drills::{ROUND, deal};
pub use features::{Feature, Features};
pub(super) use literals::LARGEST_PORTABLE;
pub use trivia::Trivia;

use self::builder::Builder;
use self::names::Style;
use super::{Case, Random};

/// Writes one statement, or nothing if its conditions are not met.
type Template = fn(&mut Builder);

/// Each template, with how often it is chosen and the feature that it needs.
const TEMPLATES: &[(usize, Feature, Template)] = &[
    (11, Feature::Core, arithmetic::operation),
    (4, Feature::Core, arithmetic::constant),
    (4, Feature::Core, arithmetic::print),
    (8, Feature::Core, arithmetic::repeated_expression),
    (5, Feature::Core, arithmetic::copy),
    (3, Feature::Core, arithmetic::overwritten_copy),
    (3, Feature::Core, arithmetic::rotation),
    (5, Feature::Core, arithmetic::division),
    (9, Feature::Core, arithmetic::both_ways),
    (5, Feature::Core, arithmetic::power_of_two_idiom),
    (10, Feature::Core, arithmetic::identities),
    (3, Feature::Core, arithmetic::constant_expression),
    (3, Feature::Core, arithmetic::chain_of_constants),
    (2, Feature::Core, arithmetic::extreme_value),
    (7, Feature::Core, pool::values),
    (5, Feature::Mem, pool::cells),
    (4, Feature::Traps, arithmetic::unused_failure),
    (4, Feature::Bits, arithmetic::shift_idiom),
    (3, Feature::Bits, arithmetic::narrow_integer),
    (3, Feature::Math, arithmetic::select),
    (2, Feature::Char, arithmetic::character),
    (2, Feature::Bitcast, arithmetic::bits_of_float),
    (2, Feature::Io, arithmetic::put_byte),
    (8, Feature::Core, branches::conditional),
    (3, Feature::Core, branches::flag_then_branch),
    (2, Feature::Core, branches::short_circuit),
    (2, Feature::Core, branches::partly_defined),
    (2, Feature::Core, branches::never_executed),
    (1, Feature::Core, branches::idle_jump),
    (4, Feature::Core, branches::early_exit),
    (1, Feature::Io, branches::exit),
    (5, Feature::Speculate, branches::speculation),
    (8, Feature::Speculate, branches::guard),
    (12, Feature::Core, loops::counted),
    (8, Feature::Core, trip_counts::counted_loop),
    (6, Feature::Core, loops::use_of_counter),
    (2, Feature::Core, loops::tangle),
    (6, Feature::Mem, loops::over_array),
    (4, Feature::Mem, memory::regions),
    (7, Feature::Mem, memory::access),
    (9, Feature::Mem, memory::access_around_clobber),
    (4, Feature::Mem, memory::alias),
    (2, Feature::Mem, memory::swap_cells),
    (3, Feature::Mem, memory::update_cell),
    (10, Feature::NoFree, memory::last_reference),
    (3, Feature::Null, memory::null),
    (3, Feature::Mem, memory::misuse),
    (10, Feature::Core, functions::call),
    (5, Feature::Phi, ssa::phi_diamond),
    (5, Feature::Phi, ssa::phi_loop),
    (5, Feature::SetGet, ssa::set_get_diamond),
    (5, Feature::SetGet, ssa::set_get_loop),
];

/// The choices that hold for a whole program.
struct Plan {
    features: Features,
    style: Style,
    /// Each template, as many times as it is likely.
    templates: Vec<Template>,
}

impl Plan {
    fn new(random: &mut Random, allowed: Features) -> Self {
        let features = allowed.sample(random);
        let style = match features.has(Feature::OddNames) {
            true => Style::Odd,
            false => random.pick(&[Style::Plain, Style::Plain, Style::MadeUp]),
        };
        let mut templates: Vec<Template> = vec![arithmetic::operation];
        for &(weight, _, template) in TEMPLATES.iter().filter(|(_, feature, _)| features.has(*feature)) {
            templates.extend(std::iter::repeat_n(template, weight * random.pick(&[0, 1, 1, 1, 3])));
        }
        Self { features, style, templates }
    }
}

/// Program number `index` of `seed`, with its arguments.
pub fn generate(seed: u64, index: u64, features: Features) -> Case {
    let random = &mut Random::new(seed, index);
    let plan = Plan::new(random, features);
    let mut case = functions::program(random, &plan);
    drills::deal(&mut case.program, seed, index, features);
    for function in &mut case.program.functions {
        if random.chance(15) {
            layout::shuffle_blocks(function, random);
        }
        if plan.features.has(Feature::Untidy) {
            layout::drop_annotations(function, random);
        }
    }
    random.shuffle(&mut case.program.functions);
    if features.has(Feature::NoFree) {
        trivia::delete(&mut case.program, |instruction| instruction.op == "free");
    }
    features.unwanted().for_each(|trivia| trivia.remove_from(&mut case.program));
    case
}
