//! Pictures as SVG, with no need of Graphviz: the functions one below another, each under its signature.

mod arrange;
pub(super) mod layout;
mod routes;
#[cfg(test)]
mod tests;

use super::graph::{Card, Counts, Edge, Figure, Picture, escaped, figures, visible};
use crate::syntax::{Error, Program};
use layout::{HEADING_HEIGHT, LINE_HEIGHT, Layouts, PADDING, Rectangle, WORK_LIMIT, columns};
use routes::Route;

/// Longer lines are wrapped.
const MAX_COLUMNS: usize = 100;

const TITLE_HEIGHT: i32 = 30;
const INDENT: i32 = 24;

const PREAMBLE: &str = r##"<style>
text { font: 12px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; white-space: pre; fill: #1c2128 }
.title, .heading { font-weight: bold }
.condition, .unreachable text { fill: #656d76 }
.block { stroke: #7d8590 }
.unreachable .block { stroke-dasharray: 3 3 }
.edge { fill: none; stroke: #57606a; stroke-width: 1.25; marker-end: url(#arrow) }
.back { stroke: #1f5fbf; stroke-dasharray: 6 3; marker-end: url(#back-arrow) }
</style>
<marker id="arrow" overflow="visible" orient="auto" markerUnits="userSpaceOnUse"><path d="M1 0l-8 4v-8z" fill="#57606a"/></marker>
<marker id="back-arrow" overflow="visible" orient="auto" markerUnits="userSpaceOnUse"><path d="M1 0l-8 4v-8z" fill="#1f5fbf"/></marker>
<rect width="100%" height="100%" fill="#ffffff"/>
"##;

/// The SVG text for the whole program. With `counts`, hot blocks are shaded; counts of another program are refused.
/// A function that would take too long to lay out is given as text, with a note.
pub fn draw_svg(program: &Program, picture: Picture, counts: Option<&Counts>) -> Result<String, Error> {
    let mut layouts = Layouts::new(5 * WORK_LIMIT);
    let (mut body, mut width, mut height) = (String::new(), 0, 0);
    for figure in figures(program, picture, counts)? {
        let title = wrapped([&figure.title]);
        body += &lines("title", INDENT, height + TITLE_HEIGHT, &title);
        height += TITLE_HEIGHT + (title.len() as i32 - 1) * LINE_HEIGHT;
        let (drawing, size) = function(&figure, &mut layouts);
        body += &format!("<g transform=\"translate(0 {height})\">\n{drawing}</g>\n");
        width = width.max(size.width).max(size_of_text(&title).width + 2 * INDENT);
        height += size.height;
    }
    let size = format!(r#"width="{width}" height="{height}" viewBox="0 0 {width} {height}""#);
    Ok(format!("<svg xmlns=\"http://www.w3.org/2000/svg\" {size}>\n{PREAMBLE}{body}</svg>\n"))
}

/// The elements for one function, and the room that they take.
fn function(Figure { graph, cards, .. }: &Figure, layouts: &mut Layouts) -> (String, Rectangle) {
    let text_of = |card: &Card| wrapped([&card.heading].into_iter().chain(&card.lines));
    let texts: Vec<Vec<String>> = cards.iter().map(text_of).collect();
    let ends: Vec<_> = graph.edges.iter().map(|edge| (edge.from, edge.to)).collect();
    let layout = match layouts.lay_out(texts.iter().map(|text| size_of_text(text)).collect(), &ends) {
        Ok(layout) => layout,
        Err(note) => {
            let text = [vec![format!("# {note}")], texts.concat()].concat();
            let size = size_of_text(&text);
            return (lines("text", INDENT, INDENT, &text), Rectangle { width: size.width + 2 * INDENT, ..size });
        }
    };
    let mut elements: String = graph.edges.iter().zip(&layout.routes).map(edge).collect();
    for (index, (text, &Rectangle { left, top, width, height })) in texts.iter().zip(&layout.nodes).enumerate() {
        let class = if graph.nodes[index].is_reachable { "node" } else { "node unreachable" };
        let shape = format!(r#"x="{left}" y="{top}" width="{width}" height="{height}" rx="5""#);
        elements += &format!("<g class=\"{class}\"><rect class=\"block\" {shape} fill=\"{}\"/>\n", cards[index].fill);
        elements += &lines("heading", left + PADDING, top + 16, &text[..1]);
        if text.len() > 1 {
            elements += &format!("<path class=\"block\" d=\"M{left} {}h{width}\"/>\n", top + HEADING_HEIGHT);
            elements += &lines("code", left + PADDING, top + HEADING_HEIGHT + LINE_HEIGHT, &text[1..]);
        }
        elements += "</g>\n";
    }
    (elements, Rectangle { width: layout.width, height: layout.height, ..Rectangle::default() })
}

fn edge((edge, route): (&Edge, &Route)) -> String {
    let (class, (x, y)) = (if edge.is_back { "edge back" } else { "edge" }, route.start);
    let letter = Vec::from_iter(edge.condition.map(|condition| if condition { "T" } else { "F" }.to_string()));
    let label = lines("condition", x + 5, if route.rises() { y - 4 } else { y + 12 }, &letter);
    format!("<path class=\"{class}\" d=\"M{x} {y}{}\"/>\n{label}", route.path)
}

fn wrapped<'a>(lines: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let rows = |line: &String| {
        Vec::from_iter(Vec::from_iter(visible(line).chars()).chunks(MAX_COLUMNS).map(String::from_iter))
    };
    lines.into_iter().flat_map(rows).collect()
}

/// The first line is the heading.
fn size_of_text(lines: &[String]) -> Rectangle {
    Rectangle::for_text(lines.iter().map(|line| columns(line)).max().unwrap_or(0), lines.len() - 1)
}

fn lines(class: &str, x: i32, baseline: i32, lines: &[String]) -> String {
    let element = |(row, line): (i32, &String)| {
        format!("<text class=\"{class}\" x=\"{x}\" y=\"{}\">{}</text>\n", baseline + row * LINE_HEIGHT, escaped(line))
    };
    (0..).zip(lines).map(element).collect()
}
