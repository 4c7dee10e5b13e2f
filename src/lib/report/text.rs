//! The readable form of each report. Names are spelled as in the text format, and an empty list is a dash.

use std::fmt::{Display, Formatter, Result};

use super::{BlockConstants, ByName, Constants, Dominance, Edges, InOut, Loop, Reaching};
use crate::syntax::{Literal, Name, Spelled};

/// The report on one function.
trait Body {
    fn write(&self, f: &mut Formatter<'_>) -> Result;
}

/// What a report says of one block.
trait Fields {
    fn write(&self, f: &mut Formatter<'_>) -> Result;
}

impl<T: Body> Display for ByName<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.iter().try_for_each(|(name, body)| {
            writeln!(f, "@{}", Spelled(name))?;
            body.write(f)
        })
    }
}

impl<T: Fields> Body for ByName<T> {
    fn write(&self, f: &mut Formatter<'_>) -> Result {
        self.iter().try_for_each(|(name, fields)| {
            writeln!(f, "  .{}", Spelled(name))?;
            fields.write(f)
        })
    }
}

fn list(f: &mut Formatter<'_>, title: &str, sigil: &str, items: impl IntoIterator<Item = impl Display>) -> Result {
    write!(f, "{title}")?;
    let mut items = items.into_iter().peekable();
    if items.peek().is_none() {
        write!(f, " -")?;
    }
    items.try_for_each(|item| write!(f, " {sigil}{item}"))?;
    writeln!(f)
}

fn spelled<'a>(names: impl IntoIterator<Item = &'a Name>) -> impl Iterator<Item = Spelled<'a>> {
    names.into_iter().map(|name| Spelled(name))
}

impl Fields for Edges {
    fn write(&self, f: &mut Formatter<'_>) -> Result {
        if !self.reachable {
            writeln!(f, "    unreachable")?;
        }
        list(f, "    predecessors:", ".", spelled(&self.predecessors))?;
        list(f, "    successors:  ", ".", spelled(&self.successors))
    }
}

impl Fields for Dominance {
    fn write(&self, f: &mut Formatter<'_>) -> Result {
        list(f, "    idom:    ", ".", spelled(&self.idom))?;
        list(f, "    children:", ".", spelled(&self.children))
    }
}

impl Fields for Vec<Name> {
    fn write(&self, f: &mut Formatter<'_>) -> Result {
        list(f, "    frontier:", ".", spelled(self))
    }
}

impl Fields for Loop {
    fn write(&self, f: &mut Formatter<'_>) -> Result {
        list(f, "    blocks: ", ".", spelled(&self.blocks))?;
        list(f, "    latches:", ".", spelled(&self.latches))?;
        list(f, "    parent: ", ".", spelled(&self.parent))?;
        list(f, "    depth:  ", "", [self.depth])
    }
}

impl Fields for InOut<Name> {
    fn write(&self, f: &mut Formatter<'_>) -> Result {
        list(f, "    in: ", "", spelled(&self.at_start))?;
        list(f, "    out:", "", spelled(&self.at_end))
    }
}

impl Fields for InOut<usize> {
    fn write(&self, f: &mut Formatter<'_>) -> Result {
        list(f, "    in: ", "d", &self.at_start)?;
        list(f, "    out:", "d", &self.at_end)
    }
}

impl Fields for InOut<String> {
    fn write(&self, f: &mut Formatter<'_>) -> Result {
        list(f, "    in: ", "", self.at_start.iter().map(|text| format!("({text})")))?;
        list(f, "    out:", "", self.at_end.iter().map(|text| format!("({text})")))
    }
}

impl Fields for BlockConstants {
    fn write(&self, f: &mut Formatter<'_>) -> Result {
        let pair = |(name, value): (&Name, &Literal)| format!("{}={value}", Spelled(name));
        list(f, "    in: ", "", self.at_start.iter().map(pair))?;
        list(f, "    out:", "", self.at_end.iter().map(pair))
    }
}

impl Body for Reaching {
    fn write(&self, f: &mut Formatter<'_>) -> Result {
        for (number, definition) in self.definitions.iter().enumerate() {
            match definition.index {
                Some(_) => writeln!(f, "  d{number} in .{}: {}", Spelled(&definition.block), definition.text)?,
                None => writeln!(f, "  d{number} on entry: {}", definition.text)?,
            }
        }
        self.blocks.write(f)
    }
}

impl Body for Constants {
    fn write(&self, f: &mut Formatter<'_>) -> Result {
        for (name, value) in self.variables.iter() {
            writeln!(f, "  {} is always {value}", Spelled(name))?;
        }
        // The others have been covered by their variable.
        for known in self.definitions.iter().filter(|known| self.variables.get(&known.definition.variable).is_none()) {
            writeln!(
                f,
                "  `{}` in .{} gives {}",
                known.definition.text,
                Spelled(&known.definition.block),
                known.value
            )?;
        }
        self.never_run.iter().try_for_each(|block| writeln!(f, "  .{} never runs", Spelled(block)))
    }
}

impl Body for ByName<u32> {
    fn write(&self, f: &mut Formatter<'_>) -> Result {
        self.iter().try_for_each(|(name, &zeros)| match 1u64.checked_shl(zeros) {
            Some(divisor) => writeln!(f, "  {} is a multiple of {divisor}", Spelled(name)),
            None => writeln!(f, "  {} is zero, a multiple of every power of two", Spelled(name)),
        })
    }
}
