//! Draws the edges between nodes that have been placed.
//!
//! An edge joins the bottom of its upper node to the top of its lower one, whichever way it points. It runs straight
//! through each row and bends only in the gaps between rows, where there is no node to hit.

use super::arrange::Arrangement;
use super::layout::Rectangle;

/// The room beside a node for an edge to itself.
pub const LOOP_ROOM: i32 = 16;

/// How far apart edges meet a node, if it is wide enough.
const PORT_GAP: i32 = 22;

/// The straight piece at each end, for the label and the arrowhead.
const STUB: i32 = 7;

#[derive(Debug)]
pub struct Route {
    pub start: (i32, i32),
    /// SVG path commands. They are relative, so that a page can share one string among edges of the same form.
    pub path: String,
}

impl Route {
    /// Whether it leaves its node upwards.
    pub fn rises(&self) -> bool {
        self.path.starts_with("v-")
    }
}

/// A vertical piece of an edge.
struct Run {
    x: i32,
    from: i32,
    to: i32,
}

/// `bands` has the top and bottom of each row.
pub fn routes(
    arrangement: &Arrangement,
    nodes: &[Rectangle],
    bands: &[(i32, i32)],
    edges: &[(usize, usize)],
) -> Vec<Route> {
    let Arrangement { rows, lanes, .. } = arrangement;
    let downward = |&(from, to): &(usize, usize)| if rows[from] <= rows[to] { [from, to] } else { [to, from] };
    let ends: Vec<[usize; 2]> = edges.iter().map(downward).collect();
    let [upper_ports, lower_ports] = [0, 1].map(|end| ports(nodes, &ends, lanes, end));

    let route = |edge: usize| {
        let [upper, lower] = ends[edge];
        if upper == lower {
            return self_loop(nodes[upper]);
        }
        let crossed = lanes[edge].iter().zip(&bands[rows[upper] + 1..]);
        let mut runs = vec![Run { x: upper_ports[edge], from: nodes[upper].bottom(), to: bands[rows[upper]].1 + STUB }];
        runs.extend(crossed.map(|(&x, &(top, bottom))| Run { x, from: top - STUB, to: bottom + STUB }));
        runs.push(Run { x: lower_ports[edge], from: nodes[lower].top - STUB, to: nodes[lower].top });
        if edges[edge].0 == lower {
            runs = runs.iter().rev().map(|run| Run { x: run.x, from: run.to, to: run.from }).collect();
        }
        join(&runs)
    };
    (0..edges.len()).map(route).collect()
}

/// Where each edge meets its upper node (`end` is 0) or its lower one: as near to straight as the other edges allow.
fn ports(nodes: &[Rectangle], ends: &[[usize; 2]], lanes: &[Vec<i32>], end: usize) -> Vec<i32> {
    let middle_half = |node: Rectangle| (node.left + node.width / 4, node.right() - node.width / 4);
    // For each node: where each of its edges is heading, where it would best start, and which edge it is.
    let mut wishes = vec![Vec::new(); nodes.len()];
    for (edge, (pair, lane)) in ends.iter().zip(lanes).enumerate().filter(|(_, ([upper, lower], _))| upper != lower) {
        let (left, right) = middle_half(nodes[pair[end]]);
        let next = if end == 0 { lane.first() } else { lane.last() };
        let (next_left, next_right) = next.map_or(middle_half(nodes[pair[1 - end]]), |&x| (x, x));
        let best = ((left.max(next_left) + right.min(next_right)) / 2).clamp(left, right);
        wishes[pair[end]].push((next_left + next_right, best, edge));
    }

    let mut ports = vec![0; ends.len()];
    for (node, mut wishes) in nodes.iter().zip(wishes) {
        wishes.sort_unstable();
        let count = wishes.len() as i32;
        let gap = PORT_GAP.min(node.width / (count + 1));
        // Crowded edges could be pushed apart to the right or to the left. The mean of the two is fair to both.
        let (mut rightward, mut leftward): (Vec<i32>, Vec<i32>) = wishes.iter().map(|wish| (wish.1, wish.1)).unzip();
        (1..wishes.len()).for_each(|i| rightward[i] = rightward[i].max(rightward[i - 1] + gap));
        (1..wishes.len()).rev().for_each(|i| leftward[i - 1] = leftward[i - 1].min(leftward[i] - gap));
        for (i, &(_, _, edge)) in wishes.iter().enumerate() {
            let (least, most) = (node.left + gap * (i as i32 + 1), node.right() - gap * (count - i as i32));
            ports[edge] = ((rightward[i] + leftward[i]) / 2).clamp(least, most);
        }
    }
    ports
}

/// Joins each run to the next by a curve that leaves and arrives vertically.
fn join(runs: &[Run]) -> Route {
    let (mut path, mut pen) = (String::new(), runs[0].from);
    for pair in runs.windows(2).filter(|pair| pair[0].x != pair[1].x) {
        let (across, down) = (pair[1].x - pair[0].x, pair[1].from - pair[0].to);
        let (straight, pull) = (pair[0].to - pen, down * 2 / 3);
        path += &format!("v{straight}c0 {pull} {across} {} {across} {down}", down - pull);
        pen = pair[1].from;
    }
    Route { start: (runs[0].x, runs[0].from), path: format!("{path}v{}", runs[runs.len() - 1].to - pen) }
}

/// Out of the bottom, up the right side and into the top.
fn self_loop(node: Rectangle) -> Route {
    let (across, up) = (2 * LOOP_ROOM - 16, node.height + 16);
    let path = format!("v8q0 8 8 8h{across}q8 0 8-8v-{up}q0-8-8-8h-{across}q-8 0-8 8v8");
    Route { start: (node.right() - LOOP_ROOM, node.bottom()), path }
}
