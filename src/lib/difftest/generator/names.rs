//! Names for variables, labels and functions, chosen to collide with those that tools make up.

use rustc_hash::FxHashSet;

use crate::difftest::Random;
use crate::syntax::Name;

/// How the names of one program look.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Plain,
    /// As if a pass or a runtime library had chosen them.
    MadeUp,
    /// Keywords, and strings that need quoting in every format.
    Odd,
}

#[rustfmt::skip]
const MADE_UP: &[&str] = &[
    "x", "x", "x", "entry", "entry", "block", "b0", "b1", "b2", "entry1", "tmp", "t0", "lvn.0", "lvn.1", "_", "%0", "%1",
    "preheader", "exit", "main", "__undefined", "__undefined.int", "__undefined.bool", "__undefined.zero",
    "__undefined.ptr.int", "x.addr", "printf", "malloc", "rt.fail", "bril.main",
];

#[rustfmt::skip]
const ODD: &[&str] = &[
    "const", "true", "int", "ptr", "from", "struct", "phi", "ret", "null", "label", "0", "1", "-1", "", " ", "a b", "a\"b",
    "a\\", "\\22", "a\nb", "\0", "é", "名", "🦀", "@f", ".l", "#", ";", "%s", "$x", "<x>", "'",
];

/// Hands out the distinct names of one namespace.
pub(super) struct Names {
    style: Style,
    prefix: &'static str,
    taken: FxHashSet<Name>,
}

impl Names {
    pub(super) fn new(style: Style, prefix: &'static str) -> Self {
        Self { style, prefix, taken: [Name::from("main")].into_iter().collect() }
    }

    pub(super) fn fresh(&mut self, random: &mut Random) -> Name {
        let mut name = match self.style {
            Style::Odd if random.chance(50) => random.pick(ODD).to_string(),
            Style::MadeUp | Style::Odd if random.chance(60) => random.pick(MADE_UP).to_string(),
            _ => format!("{}{}", self.prefix, self.taken.len() - 1),
        };
        while self.taken.contains(name.as_str()) {
            name += random.pick(&[".0", ".1", ".1", ".2", ".3", "_1", "1"]);
        }
        self.taken.insert(name.as_str().into());
        name.into()
    }
}
