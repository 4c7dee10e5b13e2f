//! Judges an analysis, by comparing the facts that it prints for each block with ours.
//!
//! Right answers differ in ways that must not matter. People name a block with no label as they please, add an entry
//! block of their own, and list or omit the blocks that nothing reaches. So the command is given the program with a
//! label on every block, and only labelled, reachable blocks are compared, with every mention of another block left
//! out. `answers` reads what the command printed, and `expected` says what it must and may hold.

mod answers;
mod constants;
mod expected;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use self::answers::Answer;
use self::expected::{Blocks, Expected, Side};
use super::{filter, unreadable};
use crate::difftest::fault::Written;
use crate::difftest::oracle::excerpt;
use crate::difftest::{Case, Fault, FaultKind, Rejection, Shell, Trivia};
use crate::ir::Op;
use crate::syntax::{Code, Function, Name, Program};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Analysis {
    Cfg,
    Dom,
    Idom,
    Frontier,
    Live,
    Reaching,
    ConstBlocks,
}

/// A block or a variable, and with a variable its defining block or its value. Otherwise the second part is empty.
type Fact = (String, String);

/// One fact that an answer has and should not, or lacks.
struct Difference {
    is_unsound: bool,
    text: String,
}

impl Analysis {
    pub(super) fn judge(self, case: &Case, shell: &Shell) -> Result<(), Rejection> {
        let case = Case { program: self.prepared(&case.program), args: case.args.clone() };
        let (text, stderr) = filter("analysis", shell, &case)?;
        self.judge_answer(&case.program, &text, &stderr).map_err(|rejection| match rejection {
            Rejection::Fault(fault) => fault.caused_by(Written::Other(text, None)).into(),
            Rejection::Skipped => Rejection::Skipped,
        })
    }

    fn judge_answer(self, program: &Program, text: &str, stderr: &str) -> Result<(), Rejection> {
        let blocks = Blocks::of(program)?;
        let answers = answers::read(text, &blocks)
            .map_err(|error| Fault::new(FaultKind::InvalidJson, unreadable(text, error) + &excerpt(stderr)))?;
        let compare = |expected: &Vec<Vec<Expected>>| -> Vec<Difference> {
            let functions = blocks.iter().zip(&answers).zip(expected);
            functions.flat_map(|((blocks, answer), expected)| self.compare(blocks, answer, expected)).collect()
        };
        let nearest = expected::readings(self, program, &blocks)?.iter().map(compare).min_by_key(Vec::len);
        nearest.filter(|it| !it.is_empty()).map_or(Ok(()), |differences| Err(self.fault(differences).into()))
    }

    /// The program as the command sees it.
    fn prepared(self, program: &Program) -> Program {
        let mut program = program.clone();
        // In these, whether unreachable blocks take part changes the facts of reachable ones, and textbooks differ.
        if matches!(self, Self::Frontier | Self::Reaching | Self::ConstBlocks) {
            Trivia::Unreachable.remove_from(&mut program);
        }
        program.functions.iter_mut().for_each(label_every_block);
        program
    }

    /// An answer that ignores the first block's label is tried with each block of its own as the first.
    fn compare(self, blocks: &Blocks, answer: &Answer, expected: &[Expected]) -> Vec<Difference> {
        let has_first = answer.get(&blocks.first).is_some();
        let own_blocks = answer.blocks().filter(|name| !has_first && !blocks.all.contains(*name));
        let firsts = std::iter::once(blocks.first.as_str()).chain(own_blocks.take(16));
        let compare = |first| expected.iter().flat_map(|it| self.differences(blocks, answer, first, it)).collect();
        firsts.map(compare).min_by_key(Vec::len).unwrap_or_default()
    }

    /// `first` is the answer's name for the first block.
    fn differences(self, blocks: &Blocks, answer: &Answer, first: &str, expected: &Expected) -> Vec<Difference> {
        let listed_as = if expected.block == blocks.first { first } else { &expected.block };
        let above_first = matches!(self, Self::Dom | Self::Idom).then(|| answer.facts(self, first, Side::Whole));
        let in_our_terms = |name: String| {
            let name = name.strip_prefix('.').filter(|_| !blocks.all.contains(&name)).unwrap_or(&name);
            let is_added = || answer.get(name).is_some() || above_first.iter().flatten().any(|it| it.0 == name);
            match blocks.all.contains(name) {
                _ if name == first => Some(blocks.first.clone()),
                true => blocks.reachable.contains(name).then(|| name.into()),
                false => (!is_added()).then(|| name.into()),
            }
        };
        let translate = |(subject, detail): Fact| match self {
            // Some lead every return to an exit of their own, and some make the first block its own dominator.
            Self::Cfg if expected.required.is_empty() && !blocks.all.contains(subject.trim_start_matches('.')) => None,
            Self::Idom if subject == first && listed_as == first => None,
            Self::Cfg | Self::Dom | Self::Idom | Self::Frontier => Some((in_our_terms(subject)?, detail)),
            Self::Live => Some((subject, detail)),
            Self::Reaching => match in_our_terms(detail)? {
                // A parameter's definition is in no block, and people call that place many things.
                block if blocks.parameters.contains(&subject) && !blocks.assigns(&block, &subject) => None,
                block => Some((subject, block)),
            },
            Self::ConstBlocks => constants::claim(expected, subject, &detail),
        };
        let given: BTreeSet<Fact> =
            answer.facts(self, listed_as, expected.side).into_iter().filter_map(translate).collect();

        let absence = if answer.get(listed_as).is_none() { ", which the result does not list" } else { "" };
        let place = format!("@{}, block .{}{absence}", blocks.function, expected.block);
        let difference = |fact: &Fact, is_extra: bool| {
            let is_unsound = is_extra == self.must_hold_on_all_paths();
            let how = if is_extra { "is extra in" } else { "is missing from" };
            let grade = if is_unsound { "unsound" } else { "safe, but imprecise" };
            Difference { is_unsound, text: format!("{place}: {} {how} {} ({grade})", self.spell(fact), expected.title) }
        };
        let missing = expected.required.difference(&given).map(|fact| difference(fact, false));
        missing.chain(given.iter().filter(|fact| !expected.allows(fact)).map(|fact| difference(fact, true))).collect()
    }

    /// If so, an extra fact is a false claim. Otherwise a fact is a possibility, and to miss one is the false claim.
    fn must_hold_on_all_paths(self) -> bool {
        matches!(self, Self::Dom | Self::Idom | Self::ConstBlocks)
    }

    fn spell(self, (subject, detail): &Fact) -> String {
        match self {
            Self::Cfg | Self::Dom | Self::Idom | Self::Frontier => format!(".{subject}"),
            Self::Live => format!("`{subject}`"),
            Self::Reaching => format!("`{subject}` of .{detail}"),
            Self::ConstBlocks => format!("`{subject}` = {detail}"),
        }
    }

    fn fault(self, mut differences: Vec<Difference>) -> Fault {
        const SHOWN: usize = 6;
        differences.sort_by_key(|difference| !difference.is_unsound);
        let mut lines: Vec<String> = differences.iter().take(SHOWN).map(|it| it.text.clone()).collect();
        lines.extend((differences.len() > SHOWN).then(|| format!("and {} more", differences.len() - SHOWN)));
        if !differences[0].is_unsound {
            return Fault::new(FaultKind::Imprecise, lines.join("\n"));
        }
        let harm = match self {
            Self::Cfg => "overlook a path",
            Self::Dom | Self::Idom => "count on a block that may not have run",
            Self::Frontier => "leave out a phi",
            Self::Live => "delete an assignment that is still read",
            Self::Reaching => "overlook a value that the variable may hold",
            Self::ConstBlocks => "replace a variable that, as far as our analysis can tell, may hold another value",
        };
        lines.push(format!("a pass that trusted this result could {harm}"));
        Fault::new(FaultKind::Unsound, lines.join("\n"))
    }
}

/// Calls the blocks that have no label `unlabelled.0`, `unlabelled.1` and so on.
fn label_every_block(function: &mut Function) {
    let taken: BTreeSet<Name> = expected::labels(function).cloned().collect();
    let mut fresh = (0..).map(|number| Name::from(format!("unlabelled.{number}"))).filter(|it| !taken.contains(it));
    let mut starts_block = true;
    for code in std::mem::take(&mut function.instrs) {
        let ends_block = match &code {
            Code::Instruction(instruction) => {
                function.instrs.extend(starts_block.then(|| fresh.next()).flatten().map(Code::label));
                match Op::named(&instruction.op) {
                    Some(Op::Phi) => false,
                    op => op.is_some_and(|op| op.info().is_terminator) || !instruction.labels.is_empty(),
                }
            }
            Code::Label(_) => false,
        };
        starts_block = ends_block;
        function.instrs.push(code);
    }
    if function.instrs.is_empty() {
        function.instrs.extend(fresh.next().map(Code::label));
    }
}
