//! Lays out a graph in pixels, with bounded work.
//!
//! Most passes change what is in the blocks and not the edges between them. So the arrangement of each shape of graph
//! is found once and remembered, and only stretched to fit. That also keeps a block in its place from before to after.

use rustc_hash::FxHashMap;

use super::arrange::{Acyclic, Arrangement, EDGE_GAP, NODE_GAP};
use super::routes::{LOOP_ROOM, Route, routes};

/// The work allowed for one graph: about two seconds. It is counted and not timed, so that the output is repeatable.
pub const WORK_LIMIT: usize = 10_000;

/// The measures of a node, for monospaced text of 12 pixels. The page's style sheet has them too.
pub const HEADING_HEIGHT: i32 = 24;
pub const LINE_HEIGHT: i32 = 17;
pub const PADDING: i32 = 9;
const COLUMN_WIDTH: f64 = 7.25;

const MARGIN: i32 = 24;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rectangle {
    pub left: i32,
    pub top: i32,
    pub width: i32,
    pub height: i32,
}

impl Rectangle {
    /// The size of a node that has a heading and `line_count` lines.
    pub fn for_text(columns: usize, line_count: usize) -> Self {
        let body = if line_count == 0 { 0 } else { line_count as i32 * LINE_HEIGHT + PADDING };
        let width = (columns as f64 * COLUMN_WIDTH).ceil() as i32 + 2 * PADDING + 2;
        Self { width, height: HEADING_HEIGHT + body, ..Self::default() }
    }

    pub fn right(self) -> i32 {
        self.left + self.width
    }

    pub fn bottom(self) -> i32 {
        self.top + self.height
    }
}

/// How many columns a text takes at most. The characters from the Hangul letters on may be two wide.
pub fn columns(text: &str) -> usize {
    text.chars().map(|character| if character < '\u{1100}' { 1 } else { 2 }).sum()
}

#[derive(Debug)]
pub struct Layout {
    pub width: i32,
    pub height: i32,
    pub nodes: Vec<Rectangle>,
    pub routes: Vec<Route>,
}

/// The number of nodes, and the two ends of each edge.
type Shape = (usize, Vec<(usize, usize)>);

/// Lays out graphs well for as long as its allowance lasts, and after that plainly.
pub struct Layouts {
    /// The work that may still be done, for all graphs together.
    pub allowance: usize,
    known: FxHashMap<Shape, Arrangement>,
}

impl Layouts {
    pub fn new(allowance: usize) -> Self {
        Self { allowance, known: FxHashMap::default() }
    }

    /// Places nodes of the given sizes, with node 0 at the start. The error says in words why it did not.
    pub fn lay_out(&mut self, mut nodes: Vec<Rectangle>, edges: &[(usize, usize)]) -> Result<Layout, &'static str> {
        let mut widths: Vec<i32> = nodes.iter().map(|node| node.width).collect();
        for &(node, _) in edges.iter().filter(|(from, to)| from == to) {
            widths[node] = nodes[node].width + 2 * LOOP_ROOM;
        }
        let mut arrangement = self.arrangement(&widths, edges)?;
        let width = stretch(&mut arrangement, &widths, edges);
        for (node, centre) in nodes.iter_mut().zip(&arrangement.centres) {
            node.left = centre - node.width / 2;
        }
        let bands = stack_rows(&arrangement, &nodes, edges);
        for (node, &row) in nodes.iter_mut().zip(&arrangement.rows) {
            node.top = bands[row].0;
        }
        let height = bands.last().map_or(0, |(_, bottom)| bottom + MARGIN);
        Ok(Layout { width, height, routes: routes(&arrangement, &nodes, &bands, edges), nodes })
    }

    fn arrangement(&mut self, widths: &[i32], edges: &[(usize, usize)]) -> Result<Arrangement, &'static str> {
        let shape = (widths.len(), edges.to_vec());
        if let Some(known) = self.known.get(&shape) {
            return Ok(known.clone());
        }
        let graph = Acyclic::of(widths.len(), edges);
        if graph.work > WORK_LIMIT {
            return Err("This function is too large to draw in about two seconds.");
        }
        let Some(left) = self.allowance.checked_sub(graph.work) else { return Ok(graph.in_one_column(edges)) };
        self.allowance = left;
        let arrangement = graph.arrange(widths).unwrap_or_else(|| graph.in_one_column(edges));
        self.known.insert(shape, arrangement.clone());
        Ok(arrangement)
    }
}

/// Moves things right until none overlaps its neighbour or the margin, and gives the total width. What was in line
/// stays in line, since everything at one position moves together and takes all that is beyond it along.
fn stretch(arrangement: &mut Arrangement, widths: &[i32], edges: &[(usize, usize)]) -> i32 {
    let Arrangement { rows, centres, lanes } = arrangement;
    // The position of each thing, its row, and the room that it needs on either side.
    let mut things: Vec<(&mut i32, usize, i32)> = Vec::new();
    for ((centre, &row), width) in centres.iter_mut().zip(&*rows).zip(widths) {
        things.push((centre, row, (width + NODE_GAP) / 2));
    }
    for (lane, &(from, to)) in lanes.iter_mut().zip(edges) {
        things.extend(lane.iter_mut().zip(rows[from].min(rows[to]) + 1..).map(|(x, row)| (x, row, EDGE_GAP / 2)));
    }
    things.sort_by_key(|thing| *thing.0);

    let mut free_from = vec![MARGIN - NODE_GAP / 2; rows.len()];
    let mut shift = i32::MIN;
    for column in things.chunk_by_mut(|a, b| a.0 == b.0) {
        shift = column.iter().map(|(x, row, room)| free_from[*row] + room - **x).fold(shift, i32::max);
        for (x, row, room) in column {
            **x += shift;
            free_from[*row] = **x + *room;
        }
    }
    free_from.into_iter().max().unwrap_or(0) + MARGIN - NODE_GAP / 2
}

/// The top and bottom of each row. The gap below a row grows with how far sideways an edge has to go in it.
fn stack_rows(arrangement: &Arrangement, nodes: &[Rectangle], edges: &[(usize, usize)]) -> Vec<(i32, i32)> {
    let Arrangement { rows, centres, lanes } = arrangement;
    let row_count = rows.iter().max().map_or(0, |last| last + 1);
    let (mut heights, mut detours) = (vec![0; row_count], vec![0; row_count]);
    for (node, &row) in nodes.iter().zip(rows) {
        heights[row] = heights[row].max(node.height);
    }
    for (lane, &(from, to)) in lanes.iter().zip(edges) {
        let (upper, lower) = if rows[from] <= rows[to] { (from, to) } else { (to, from) };
        let stops = [&[centres[upper]], &lane[..], &[centres[lower]]].concat();
        for (pair, detour) in stops.windows(2).zip(&mut detours[rows[upper]..]) {
            *detour = (pair[1] - pair[0]).abs().max(*detour);
        }
    }
    let mut next_top = MARGIN;
    let band = |(height, detour): (i32, i32)| {
        let top = next_top;
        next_top += height + (34 + detour / 10).min(100);
        (top, top + height)
    };
    heights.into_iter().zip(detours).map(band).collect()
}
