//! What an analysis must say of each block, and what more it may say, from our own [`report`]s.

use std::collections::BTreeSet;

use super::{Analysis, Fact, constants};
use crate::report::{self, ByName, Definition, InOut};
use crate::syntax::{Code, Error, Function, Name, Program};

/// The names in one function, all of whose blocks have labels.
pub(super) struct Blocks {
    pub function: String,
    pub parameters: BTreeSet<String>,
    pub first: String,
    pub all: BTreeSet<String>,
    pub reachable: BTreeSet<String>,
    /// Each variable, with each block that assigns it.
    assignments: BTreeSet<Fact>,
}

impl Blocks {
    pub fn of(program: &Program) -> Result<Vec<Self>, Error> {
        let graphs = report::cfg(program)?;
        let describe = |function: &Function| {
            let graph = &graphs[&function.name];
            let (mut assignments, mut block) = (BTreeSet::new(), "");
            for code in &function.instrs {
                match code {
                    Code::Label(label) => block = &label.name,
                    Code::Instruction(it) => {
                        assignments.extend(it.dest.iter().map(|it| (it.to_string(), block.into())))
                    }
                }
            }
            Self {
                assignments,
                function: function.name.to_string(),
                parameters: function.args.iter().map(|parameter| parameter.name.to_string()).collect(),
                first: labels(function).next().expect("the first block has been given a label").to_string(),
                all: labels(function).map(Name::to_string).collect(),
                reachable: labels(function).filter(|label| graph[label].reachable).map(Name::to_string).collect(),
            }
        };
        Ok(program.functions.iter().map(describe).collect())
    }

    pub fn assigns(&self, block: &str, variable: &str) -> bool {
        self.assignments.contains(&(variable.into(), block.into()))
    }

    /// These blocks as facts, less any that we added ourselves.
    fn facts<'a>(&self, names: impl IntoIterator<Item = &'a Name>) -> BTreeSet<Fact> {
        names.into_iter().filter(|name| self.reachable.contains(name.as_str())).map(simple).collect()
    }

    /// What `table` has for each block that is compared, in the order of the text.
    fn each<'a, T>(&self, table: &'a ByName<T>) -> impl Iterator<Item = (&'a Name, &'a T)> {
        table.iter().filter(|(name, _)| self.reachable.contains(name.as_str()))
    }
}

pub(super) fn labels(function: &Function) -> impl Iterator<Item = &Name> {
    function.instrs.iter().filter_map(|code| match code {
        Code::Label(label) => Some(&label.name),
        Code::Instruction(_) => None,
    })
}

fn simple(name: &Name) -> Fact {
    (name.to_string(), String::new())
}

/// Which of a block's lists of facts is meant.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Whole,
    In,
    Out,
}

impl Side {
    pub fn of<T>(self, both: &InOut<T>) -> &[T] {
        if self == Self::Out { &both.at_end } else { &both.at_start }
    }
}

/// One list of facts about one block.
pub(super) struct Expected {
    pub block: String,
    pub side: Side,
    /// What the list is, in words.
    pub title: String,
    pub required: BTreeSet<Fact>,
    pub optional: BTreeSet<Fact>,
    /// The variables of which anything may be said, since they have no value here in any run.
    pub valueless: BTreeSet<String>,
}

impl Expected {
    pub fn new(block: &Name, side: Side, what: &str, required: BTreeSet<Fact>) -> Self {
        let title = match side {
            Side::Whole => what.into(),
            Side::In => format!("{what} at its start"),
            Side::Out => format!("{what} at its end"),
        };
        let (optional, valueless) = Default::default();
        Self { block: block.to_string(), side, title, required, optional, valueless }
    }

    pub fn allows(&self, fact: &Fact) -> bool {
        self.required.contains(fact) || self.optional.contains(fact) || self.valueless.contains(&fact.0)
    }
}

/// The right results, by function. Where there is more than one way to write them down, there is one for each.
pub(super) fn readings(
    analysis: Analysis,
    program: &Program,
    functions: &[Blocks],
) -> Result<Vec<Vec<Vec<Expected>>>, Error> {
    let reading = match analysis {
        Analysis::Cfg => of_blocks(functions, &report::cfg(program)?, "its successors", |_, _, it| &it.successors),
        Analysis::Frontier => of_blocks(functions, &report::frontiers(program)?, "its frontier", |_, _, it| it),
        Analysis::Dom => of_blocks(functions, &report::dominators(program)?, "its dominators", |tree, block, _| {
            std::iter::successors(Some(block), |below| tree[below].idom.as_ref())
        }),
        Analysis::Idom => {
            let trees = report::dominators(program)?;
            return Ok(vec![
                of_blocks(functions, &trees, "its immediate dominator", |_, _, it| &it.idom),
                of_blocks(functions, &trees, "its children in the dominator tree", |_, _, it| &it.children),
            ]);
        }
        Analysis::Live => {
            let liveness = report::liveness(program)?;
            let live = |(block, side, live): (&Name, Side, &[Name])| {
                Expected::new(block, side, "the live variables", live.iter().map(simple).collect())
            };
            functions.iter().map(|it| both_ends(it, &liveness[&it.function]).map(live).collect()).collect()
        }
        Analysis::Reaching => {
            let reaching = report::reaching_definitions(program)?;
            functions.iter().map(|it| definitions(it, &reaching[&it.function])).collect()
        }
        Analysis::ConstBlocks => constants::expected(program, functions)?,
    };
    Ok(vec![reading])
}

/// For an analysis whose facts are blocks. `list` is given a function's table, a block, and that block's entry.
fn of_blocks<'a, T, List: IntoIterator<Item = &'a Name>>(
    functions: &[Blocks],
    tables: &'a ByName<ByName<T>>,
    what: &str,
    list: impl Fn(&'a ByName<T>, &'a Name, &'a T) -> List,
) -> Vec<Vec<Expected>> {
    let of_function = |blocks: &Blocks| {
        let table = &tables[&blocks.function];
        let expect = |(block, entry)| Expected::new(block, Side::Whole, what, blocks.facts(list(table, block, entry)));
        blocks.each(table).map(expect).collect()
    };
    functions.iter().map(of_function).collect()
}

pub(super) fn both_ends<'a, T>(
    blocks: &Blocks,
    table: &'a ByName<InOut<T>>,
) -> impl Iterator<Item = (&'a Name, Side, &'a [T])> {
    blocks.each(table).flat_map(|(block, both)| [Side::In, Side::Out].map(|side| (block, side, side.of(both))))
}

/// Whether a parameter counts as a definition is a matter of taste.
fn definitions(blocks: &Blocks, reaching: &report::Reaching) -> Vec<Expected> {
    let expect = |(block, side, numbers): (&Name, Side, &[usize])| {
        let mut expected = Expected::new(block, side, "the reaching definitions", BTreeSet::new());
        for Definition { variable, block, index, .. } in numbers.iter().map(|&number| &reaching.definitions[number]) {
            match index {
                Some(_) => expected.required.insert((variable.to_string(), block.to_string())),
                None => expected.optional.insert((variable.to_string(), blocks.first.clone())),
            };
        }
        expected
    };
    both_ends(blocks, &reaching.blocks).map(expect).collect()
}
