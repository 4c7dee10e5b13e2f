//! What a picture of a function shows, whoever draws it: Graphviz, our own SVG or the page of `bril-view`.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Subject, each_function};
use crate::analysis::{Cfg, Dominators};
use crate::ir::{Block, BlockData, ENTRY, Function, Op};
use crate::syntax::{self, Code, Error, Name, Program, Spelled};

/// How often each block ran, by function and block, as `interp --block-counts` writes it.
pub type Counts = BTreeMap<Name, BTreeMap<Name, u64>>;

/// Which edges to draw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Picture {
    /// Those that control can take.
    ControlFlow,
    /// From each block to those that it immediately dominates.
    DominatorTree,
}

/// The blocks of one function, in the order of the text, and the edges between them.
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

pub(super) struct Node {
    pub block: Block,
    pub label: Name,
    pub is_reachable: bool,
    /// Its part of the function's `instrs`, with its label if one is written.
    pub lines: Range<usize>,
}

pub(super) struct Edge {
    /// The two ends, as indices into the nodes.
    pub from: usize,
    pub to: usize,
    /// The result of the test on which a `br` or `guard` goes this way.
    pub condition: Option<bool>,
    /// Whether it closes a natural loop.
    pub is_back: bool,
}

impl Graph {
    /// `function` is the IR of `source`, with a label on every block.
    pub fn of(function: &Function, source: &syntax::Function, picture: Picture) -> Self {
        let cfg = Cfg::of(function);
        let dominators = Dominators::of(&cfg);

        // A block's text runs up to the next one's, so work from the end.
        let (mut nodes, mut end) = (Vec::new(), source.instrs.len());
        for (block, data) in function.blocks.iter().rev() {
            let start = if block == ENTRY { 0 } else { first_line(data).unwrap_or(end) };
            let (label, is_reachable) = (data.label.clone().unwrap_or_default(), cfg.is_reachable(block));
            if is_reachable || picture == Picture::ControlFlow {
                nodes.push(Node { block, label, is_reachable, lines: start..end });
            }
            end = start;
        }
        nodes.reverse();

        let index_of = |block: Block| nodes.partition_point(|node| node.block < block);
        let mut edges = Vec::new();
        for (here, node) in nodes.iter().enumerate() {
            if picture == Picture::DominatorTree {
                let parent = dominators.immediate(node.block).map(index_of);
                edges.extend(parent.map(|from| Edge { from, to: here, condition: None, is_back: false }));
                continue;
            }
            let data = &function.blocks[node.block];
            for (index, &target) in data.targets.iter().enumerate() {
                let condition = match data.exit.op {
                    Op::Br => Some(index == 0),
                    Op::Guard => Some(index == 1),
                    _ => None,
                };
                let is_back = node.is_reachable && dominators.dominates(target, node.block);
                edges.push(Edge { from: here, to: index_of(target), condition, is_back });
            }
        }
        Self { nodes, edges }
    }
}

fn first_line(block: &BlockData) -> Option<usize> {
    let origins = block.phis.iter().map(|phi| &phi.origin).chain(block.insts().map(|inst| &inst.origin));
    origins.chain([&block.origin]).filter_map(|origin| origin.index()).min()
}

/// A function as `bril-analyze` draws it.
pub(super) struct Figure {
    pub title: String,
    pub graph: Graph,
    /// One for each node.
    pub cards: Vec<Card>,
}

/// What is written in a node, and on what colour.
pub(super) struct Card {
    pub heading: String,
    pub lines: Vec<String>,
    pub fill: String,
}

/// A figure for each function. With `counts`, hot blocks are shaded; counts of another program are refused.
pub(super) fn figures(program: &Program, picture: Picture, counts: Option<&Counts>) -> Result<Vec<Figure>, Error> {
    let hottest = counts.into_iter().flat_map(Counts::values).flat_map(BTreeMap::values).copied().max().unwrap_or(0);
    let mut figures = Vec::new();
    let drawn = each_function(program, |subject| {
        let source = subject.source;
        let counts = counts.map(|counts| counts_for(subject, counts)).transpose()?;
        let card = |node: &Node| {
            let count = counts.as_ref().map(|counts| counts[node.block.as_u32() as usize]);
            let remark = match count {
                _ if !node.is_reachable => "  unreachable".into(),
                Some(count) => format!("  × {count}"),
                None => String::new(),
            };
            Card {
                heading: format!(".{}{remark}", Spelled(&node.label)),
                lines: instructions(source, node).map(ToString::to_string).collect(),
                fill: shade(count.unwrap_or(0), hottest),
            }
        };
        let graph = Graph::of(subject.function, source, picture);
        figures.push(Figure { title: signature(source), cards: graph.nodes.iter().map(card).collect(), graph });
        Ok(())
    })?;
    match counts.into_iter().flat_map(Counts::keys).find(|name| drawn.get(name).is_none()) {
        Some(name) => Err(Error::new(format!("the counts are of another program, which has a function @{name}"))),
        None => Ok(figures),
    }
}

/// A block that the counts leave out never ran.
fn counts_for(subject: &Subject, counts: &Counts) -> Result<Vec<u64>, Error> {
    let function = subject.function;
    let mut unclaimed = counts.get(&function.name).cloned().unwrap_or_default();
    let by_block = function.blocks.keys().map(|block| unclaimed.remove(&subject.label(block)).unwrap_or(0)).collect();
    match unclaimed.keys().next() {
        Some(label) => {
            Err(Error::new(format!("the counts are of another program, whose @{} has a block .{label}", function.name)))
        }
        None => Ok(by_block),
    }
}

/// From white for a block that never ran to orange for the hottest. The square root keeps the lukewarm visible.
fn shade(count: u64, hottest: u64) -> String {
    let heat = if count == 0 { 0.0 } else { 0.08 + 0.92 * (count as f64 / hottest as f64).sqrt() };
    format!("#ff{:02x}{:02x}", 255 - (heat * 110.0) as u8, 255 - (heat * 175.0) as u8)
}

/// The node's code without its label.
pub(super) fn instructions<'a>(source: &'a syntax::Function, node: &Node) -> impl Iterator<Item = &'a Code> + use<'a> {
    source.instrs[node.lines.clone()].iter().filter(|code| matches!(code, Code::Instruction(_)))
}

/// The first line of the function's text, without the brace.
pub(super) fn signature(source: &syntax::Function) -> String {
    let params: Vec<String> = source.args.iter().map(ToString::to_string).collect();
    let params = if params.is_empty() { String::new() } else { format!("({})", params.join(", ")) };
    let result = source.return_type.as_ref().map(|ty| format!(": {ty}")).unwrap_or_default();
    format!("@{}{params}{result}", Spelled(&source.name))
}

/// XML cannot hold control characters or the last two of the basic plane, even as entities, so they are spelled out.
pub(super) fn visible(line: &str) -> String {
    let mut text = String::new();
    for character in line.chars() {
        if character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}') {
            text.extend(character.escape_unicode());
        } else {
            text.push(character);
        }
    }
    text
}

/// The text as the content of an XML or HTML element or attribute.
pub(super) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
