//! Pictures, in Graphviz's DOT language: one graph, with a cluster for each function and a node for each block.
//!
//! Nodes are named by number, so the program's own text appears only in labels, and only through [`markup`].

use super::graph::{Card, Counts, Edge, Figure, Picture, escaped, figures, visible};
use crate::syntax::{Error, Program};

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
    let clusters: String = figures(program, picture, counts)?.iter().enumerate().map(cluster).collect();
    Ok(format!("{PREAMBLE}{clusters}}}\n"))
}

/// The part of the picture that shows one function.
fn cluster((number, Figure { title, graph, cards }): (usize, &Figure)) -> String {
    let id = |node: usize| format!("f{number}b{}", graph.nodes[node].block.as_u32());
    let mut text = format!("  subgraph cluster_{number} {{\n    label=<{}>;\n", markup([title]));
    for (index, (node, card)) in graph.nodes.iter().zip(cards).enumerate() {
        let ink = if node.is_reachable { "#000000" } else { "#888888" };
        text += &format!("    {} [fontcolor=\"{ink}\", label=<{}>];\n", id(index), table(card));
    }
    for edge in &graph.edges {
        text += &format!("    {} -> {}{};\n", id(edge.from), id(edge.to), attributes(edge));
    }
    text + "  }\n"
}

fn table(Card { heading, lines, fill }: &Card) -> String {
    let mut rows = format!(r#"<tr><td align="left"><b>{}</b></td></tr>"#, markup([heading]));
    if !lines.is_empty() {
        rows += &format!(r#"<hr/><tr><td align="left">{}</td></tr>"#, markup(lines));
    }
    format!(
        r##"<table cellborder="0" cellspacing="0" cellpadding="4" color="#666666" bgcolor="{fill}">{rows}</table>"##
    )
}

fn attributes(edge: &Edge) -> String {
    const BACK: &str = r##"class="back", style=dashed, color="#1f5fbf", penwidth=1.5"##;
    let label = edge.condition.map(|condition| format!(r#"label=" {condition} ""#));
    let attributes = Vec::from_iter(label.as_deref().into_iter().chain(edge.is_back.then_some(BACK)));
    if attributes.is_empty() { String::new() } else { format!(" [{}]", attributes.join(", ")) }
}

/// The lines as left-aligned text in an HTML-like label.
fn markup<'a>(lines: impl IntoIterator<Item = &'a String>) -> String {
    const BREAK: &str = r#"<br align="left"/>"#;
    let mut text = String::new();
    let mut row_count = 0;
    for line in lines {
        for row in Vec::from_iter(visible(line).chars()).chunks(MAX_COLUMNS) {
            row_count += 1;
            if row_count <= MAX_ROWS {
                // Graphviz would put the node's name for `\N`, and some versions cannot parse a row that ends in `]`.
                text += &escaped(&String::from_iter(row)).replace('\\', r"\\").replace(']', "&#93;");
                text += BREAK;
            }
        }
    }
    if row_count > MAX_ROWS {
        text += &format!("… and {} more lines{BREAK}", row_count - MAX_ROWS);
    }
    text
}
