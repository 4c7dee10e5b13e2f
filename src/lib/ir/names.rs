//! Making names unique. The first to want a name gets it, and the others get `name.1`, `name.2` and so on, skipping
//! whatever the program already uses.

use compact_str::CompactString;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::{Block, ENTRY, Function, Inst, Op};
use crate::syntax::Name;

/// Hands out names that are not yet taken.
#[derive(Default)]
pub struct FreshNames {
    /// Each name in use, with the last suffix that was tried on it.
    taken: FxHashMap<Name, u32>,
}

impl FreshNames {
    /// Takes `name`, and says whether it was free.
    pub fn reserve(&mut self, name: &Name) -> bool {
        let before = self.taken.len();
        self.taken.entry(name.clone()).or_insert(0);
        self.taken.len() > before
    }

    /// Takes `wanted` if it is free, and otherwise a numbered version of it.
    pub fn fresh(&mut self, wanted: &Name) -> Name {
        let Some(mut suffix) = self.taken.get(wanted).copied() else {
            self.reserve(wanted);
            return wanted.clone();
        };
        loop {
            suffix += 1;
            let candidate = numbered(wanted, suffix);
            if self.reserve(&candidate) {
                self.taken.insert(wanted.clone(), suffix);
                return candidate;
            }
        }
    }

    /// Renames the later of any equal names. Every name is reserved first, so a new one never takes an old one.
    ///
    /// The new names are not reserved in turn, which would be most of the work in converting a large function to
    /// SSA. None can come up again: its last dot separates the name that it was made from and that name's counter.
    fn separate<'a>(&mut self, names: impl Iterator<Item = &'a mut Name>) {
        let mut any_is_numbered = false;
        let is_repeated = |name: &&mut Name| {
            any_is_numbered |= name.trim_end_matches(|it: char| it.is_ascii_digit()).ends_with('.');
            !self.reserve(name)
        };
        for name in Vec::from_iter(names.filter(is_repeated)) {
            let wanted = name.clone();
            loop {
                let suffix = self.taken.get_mut(&wanted).expect("it has been reserved");
                *suffix += 1;
                *name = numbered(&wanted, *suffix);
                if !any_is_numbered || !self.taken.contains_key(name) {
                    break;
                }
            }
        }
    }
}

/// `name.number`, with no allocation if it is short.
fn numbered(name: &str, number: u32) -> Name {
    let mut text = CompactString::new(name);
    text.push('.');
    text.push_str(itoa::Buffer::new().format(number));
    text.as_str().into()
}

/// The name that `name` would be a numbered version of: `x` for `x.12`.
pub fn split_version(name: &str) -> Option<&str> {
    let (stem, suffix) = name.rsplit_once('.')?;
    (!suffix.is_empty() && suffix.bytes().all(|byte| byte.is_ascii_digit())).then_some(stem)
}

/// Bril has no instruction that reports an error, so a tool that needs one writes a division by zero. If the result's
/// name starts with this, the rest of the name is the message.
pub const ERROR_PREFIX: &str = "__error.";

/// `no room; try again` for `__error.no_room.try_again`, or any version of it.
pub fn error_message_in(name: &str) -> Option<String> {
    let words = name.strip_prefix(ERROR_PREFIX)?.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    (!words.is_empty()).then(|| words.replace('_', " ").replace('.', "; "))
}

impl Function {
    /// Gives every variable in use a name of its own. Parameters come first, then lower ids.
    pub fn make_var_names_unique(&mut self) {
        let mut used = EntitySet::with_capacity(self.vars.len());
        used.extend(self.reads().chain(self.assignments().map(|(var, _)| var)));
        used.extend(self.insts().filter_map(Inst::shadow));
        let mut params = EntitySet::new();
        params.extend(self.params.iter().map(|param| param.var));
        let (first, rest): (Vec<_>, Vec<_>) =
            self.vars.iter_mut().filter(|(var, _)| used.contains(*var)).partition(|(var, _)| params.contains(*var));
        FreshNames::default().separate(first.into_iter().chain(rest).map(|(_, name)| name));
    }

    /// Makes the labels unique, and gives one to each block that has none and `needs_label`.
    pub fn make_labels_unique(&mut self, needs_label: impl Fn(Block) -> bool) {
        let mut names = FreshNames::default();
        names.taken.reserve(self.blocks.len());
        names.separate(self.blocks.values_mut().filter_map(|block| block.label.as_mut()));
        for (block, data) in self.blocks.iter_mut().filter(|(block, _)| needs_label(*block)) {
            data.label.get_or_insert_with(|| names.fresh(&if block == ENTRY { "entry" } else { "block" }.into()));
        }
    }

    /// The blocks that the written function refers to by label, or whose phis need one to choose an input by.
    pub(super) fn blocks_needing_labels(&self) -> EntitySet<Block> {
        let mut named = EntitySet::with_capacity(self.blocks.len());
        for (block, data) in self.blocks.iter() {
            let falls_through = self.falls_through(block);
            named.extend(data.targets[..data.targets.len() - usize::from(falls_through)].iter().copied());
            named.extend(data.phis.iter().flat_map(|phi| phi.inputs.iter().map(|(from, _)| *from)));
            named.extend(data.phis.first().map(|_| block));
        }
        named
    }

    /// Whether the block's last target is reached with no jump, by standing next in the text.
    pub fn falls_through(&self, block: Block) -> bool {
        let data = &self.blocks[block];
        matches!(data.exit.op, Op::Fallthrough | Op::Guard | Op::Unknown)
            && data.targets.last().is_some_and(|next| next.as_u32() == block.as_u32() + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_name_never_takes_an_old_one() {
        for stem in ["x", "", "1", "x.", "x.1"] {
            let mut names = [stem, stem, &format!("{stem}.1"), stem].map(Name::from);
            FreshNames::default().separate(names.iter_mut());
            assert_eq!(split_version(&names[1]), Some(stem));
            assert_eq!(names.map(|it| it.to_string()), ["", ".2", ".1", ".3"].map(|suffix| format!("{stem}{suffix}")));
        }
    }
}
