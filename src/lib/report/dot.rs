//! Pictures, in Graphviz's DOT language: one graph, with a cluster for each function and a node for each block.
//!
//! Nodes are named by number, so the program's own text appears only in labels, and only through [`markup`].

use std::collections::BTreeMap;

use super::{Subject, each_function};
use crate::analysis::{Cfg, Dominators};
use crate::ir::{Block, Op};
use crate::syntax::{Error, Name, Program, Spelled};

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

/// Graphviz cannot lay out a node of just any size, so long lines are wrapped and the end of a huge block is left out.
const MAX_COLUMNS: usize = 100;
const MAX_ROWS: usize = 1000;

const PREAMBLE: &str = r##"digraph program {
  graph [fontname="Helvetica", labeljust=l, color="#c8ccd0", style=rounded, nodesep=0.4, ranksep=0.35];
  node [fontname="Courier", fontsize=11, shape=plain];
  edge [fontname="Helvetica", fontsize=10, color="#444444", arrowsize=0.7];
"##;

/// The DOT text for the whole program. With `counts`, hot blocks are shaded; counts of another program are refused.
pub fn draw(program: &Program, picture: Picture, counts: Option<&Counts>) -> Result<String, Error> {
    let hottest = counts.into_iter().flat_map(Counts::values).flat_map(BTreeMap::values).copied().max().unwrap_or(0);
    let mut text = PREAMBLE.to_string();
    let mut number = 0;
    let drawn = each_function(program, |subject| {
        let counts = counts.map(|counts| counts_for(subject, counts)).transpose()?;
        text += &Cluster { subject, number, counts, hottest }.draw(picture);
        number += 1;
        Ok(())
    })?;
    match counts.into_iter().flat_map(Counts::keys).find(|name| drawn.get(name).is_none()) {
        Some(name) => Err(Error::new(format!("the counts are of another program, which has a function @{name}"))),
        None => Ok(text + "}\n"),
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

/// The part of the picture that shows one function.
struct Cluster<'a> {
    subject: &'a Subject<'a>,
    number: usize,
    counts: Option<Vec<u64>>,
    hottest: u64,
}

impl Cluster<'_> {
    fn draw(&self, picture: Picture) -> String {
        let function = self.subject.function;
        let cfg = Cfg::of(function);
        let dominators = Dominators::of(&cfg);
        let title = markup([self.signature()]);
        let mut text = format!("  subgraph cluster_{} {{\n    label=<{title}>;\n", self.number);
        for block in function.blocks.keys() {
            let is_reachable = cfg.is_reachable(block);
            if is_reachable || picture == Picture::ControlFlow {
                text += &self.node(block, is_reachable);
            }
        }
        for (block, data) in function.blocks.iter() {
            if picture == Picture::DominatorTree {
                text.extend(dominators.immediate(block).map(|parent| self.edge(parent, block, &[])));
                continue;
            }
            for (index, &target) in data.targets.iter().enumerate() {
                let label = match (data.exit.op, index) {
                    (Op::Br, 0) | (Op::Guard, 1) => Some(r#"label=" true ""#),
                    (Op::Br | Op::Guard, _) => Some(r#"label=" false ""#),
                    _ => None,
                };
                let is_back_edge = cfg.is_reachable(block) && dominators.dominates(target, block);
                let mark = is_back_edge.then_some(r##"class="back", style=dashed, color="#1f5fbf", penwidth=1.5"##);
                text += &self.edge(block, target, &Vec::from_iter(label.into_iter().chain(mark)));
            }
        }
        text + "  }\n"
    }

    fn signature(&self) -> String {
        let source = self.subject.source;
        let params: Vec<String> = source.args.iter().map(ToString::to_string).collect();
        let params = if params.is_empty() { String::new() } else { format!("({})", params.join(", ")) };
        let result = source.return_type.as_ref().map(|ty| format!(": {ty}")).unwrap_or_default();
        format!("@{}{params}{result}", Spelled(&source.name))
    }

    fn node(&self, block: Block, is_reachable: bool) -> String {
        let count = self.counts.as_ref().map(|counts| counts[block.as_u32() as usize]);
        let remark =
            if is_reachable { count.map(|count| format!("  × {count}")) } else { Some("  unreachable".into()) };
        let heading = markup([format!(".{}{}", Spelled(&self.subject.label(block)), remark.unwrap_or_default())]);
        let mut rows = format!(r#"<tr><td align="left"><b>{heading}</b></td></tr>"#);

        let data = &self.subject.function.blocks[block];
        let origins = data.phis.iter().map(|phi| &phi.origin).chain(data.insts().map(|inst| &inst.origin));
        let code = markup(origins.filter_map(|origin| Some(self.subject.source.instrs[origin.index()?].to_string())));
        if !code.is_empty() {
            rows += &format!(r#"<hr/><tr><td align="left">{code}</td></tr>"#);
        }
        let (ink, fill) = (if is_reachable { "#000000" } else { "#888888" }, shade(count.unwrap_or(0), self.hottest));
        let table =
            format!(r##"<table cellborder="0" cellspacing="0" cellpadding="4" color="#666666" bgcolor="{fill}">"##);
        format!("    {} [fontcolor=\"{ink}\", label=<{table}{rows}</table>>];\n", self.id(block))
    }

    fn edge(&self, from: Block, to: Block, attributes: &[&str]) -> String {
        let attributes = if attributes.is_empty() { String::new() } else { format!(" [{}]", attributes.join(", ")) };
        format!("    {} -> {}{attributes};\n", self.id(from), self.id(to))
    }

    fn id(&self, block: Block) -> String {
        format!("f{}b{}", self.number, block.as_u32())
    }
}

/// From white for a block that never ran to orange for the hottest. The square root keeps the lukewarm visible.
fn shade(count: u64, hottest: u64) -> String {
    let heat = if count == 0 { 0.0 } else { 0.08 + 0.92 * (count as f64 / hottest as f64).sqrt() };
    format!("#ff{:02x}{:02x}", 255 - (heat * 110.0) as u8, 255 - (heat * 175.0) as u8)
}

/// The lines as left-aligned text in an HTML-like label.
fn markup(lines: impl IntoIterator<Item = String>) -> String {
    const BREAK: &str = r#"<br align="left"/>"#;
    let mut text = String::new();
    let mut row_count = 0;
    for line in lines {
        for row in visible(&line).chunks(MAX_COLUMNS) {
            row_count += 1;
            if row_count <= MAX_ROWS {
                row.iter().for_each(|&character| push_escaped(&mut text, character));
                text += BREAK;
            }
        }
    }
    if row_count > MAX_ROWS {
        text += &format!("… and {} more lines{BREAK}", row_count - MAX_ROWS);
    }
    text
}

/// XML cannot hold control characters or the last two of the basic plane, even as entities, so they are spelled out.
fn visible(line: &str) -> Vec<char> {
    let mut characters = Vec::new();
    for character in line.chars() {
        if character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}') {
            characters.extend(character.escape_unicode());
        } else {
            characters.push(character);
        }
    }
    characters
}

fn push_escaped(text: &mut String, character: char) {
    match character {
        '&' => *text += "&amp;",
        '<' => *text += "&lt;",
        '>' => *text += "&gt;",
        '"' => *text += "&quot;",
        // Graphviz would put the node's name for `\N`, and so on.
        '\\' => *text += r"\\",
        // Some versions of Graphviz cannot parse a row that ends in this.
        ']' => *text += "&#93;",
        _ => text.push(character),
    }
}
