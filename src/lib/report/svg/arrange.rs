//! The costly half of drawing a graph: which row each node is in, and how the nodes and edges of a row are ordered.
//!
//! That is the work of `dagre`, by Sugiyama's method, and only this file knows of it. The method treats an edge as a
//! chain of invisible nodes, one in each row that it crosses, so the cost is told by counting those, not the blocks.

use dagre::graph::{Graph, GraphOptions};
use dagre::{EdgeLabel, LayoutOptions, NodeLabel};

/// The least room between two nodes of a row, and between two edges that cross it.
pub const NODE_GAP: i32 = 28;
pub const EDGE_GAP: i32 = 12;

/// `dagre` recurses as deep as the graph is long, which the limit on work keeps to some thousands of calls.
const STACK_BYTES: usize = 64 << 20;

/// To choose the rows, `dagre` may go over the whole graph once for each node. This many of those visits to a node
/// take as long as arranging one.
const VISITS_PER_UNIT: usize = 250;

/// Where things are from left to right.
#[derive(Clone)]
pub struct Arrangement {
    /// For each node, its row and the position of its centre.
    pub rows: Vec<usize>,
    pub centres: Vec<i32>,
    /// For each edge, where it crosses each of the rows between its ends, from the top down.
    pub lanes: Vec<Vec<i32>>,
}

/// A graph whose cycles have been broken, by turning round the edges that close them.
pub struct Acyclic {
    /// Each node's place in an order in which every edge leads down.
    place: Vec<usize>,
    /// The upper and lower end of each edge.
    edges: Vec<(usize, usize)>,
    /// What arranging it would cost, where one node, visible or not, costs 1.
    pub work: usize,
}

impl Acyclic {
    /// Node 0 is where the graph starts.
    pub fn of(node_count: usize, edges: &[(usize, usize)]) -> Self {
        let place = reverse_postorder(node_count, edges);
        let downward = |&(from, to): &(usize, usize)| if place[from] <= place[to] { (from, to) } else { (to, from) };
        let edges: Vec<_> = edges.iter().map(downward).collect();

        // Putting each node just below its lowest predecessor makes edges at least as long, in sum, as `dagre` will.
        let mut from_the_top: Vec<_> = edges.iter().copied().filter(|(upper, lower)| upper != lower).collect();
        from_the_top.sort_by_key(|&(upper, _)| place[upper]);
        let mut rows = vec![0; node_count];
        for &(upper, lower) in &from_the_top {
            rows[lower] = rows[lower].max(rows[upper] + 1);
        }
        // It also keeps a row for labels between any two.
        let invisible: usize = from_the_top.iter().map(|&(upper, lower)| 2 * (rows[lower] - rows[upper]) - 1).sum();
        Self { place, edges, work: node_count + invisible + node_count.saturating_mul(node_count) / VISITS_PER_UNIT }
    }

    /// A plain arrangement that costs next to nothing: the nodes in one column, with the edges that skip forward on
    /// its left and those that go back on its right. It gives only the order from left to right, not the distances.
    pub fn in_one_column(&self, directed: &[(usize, usize)]) -> Arrangement {
        let crossed = |edge: usize| self.place[self.edges[edge].0] + 1..self.place[self.edges[edge].1];
        // Shorter edges run nearer the nodes, so that nested ones do not cross.
        let mut long_edges: Vec<usize> = (0..self.edges.len()).filter(|&edge| !crossed(edge).is_empty()).collect();
        long_edges.sort_by_key(|&edge| crossed(edge).len());
        let (mut lanes, mut taken) = (vec![Vec::new(); self.edges.len()], vec![[0; 2]; self.place.len()]);
        for edge in long_edges {
            let side = usize::from(directed[edge] != self.edges[edge]);
            let lane = 1 + taken[crossed(edge)].iter().map(|row| row[side]).max().unwrap_or(0);
            taken[crossed(edge)].iter_mut().for_each(|row| row[side] = lane);
            lanes[edge] = vec![[-lane, lane][side]; crossed(edge).len()];
        }
        Arrangement { rows: self.place.clone(), centres: vec![0; self.place.len()], lanes }
    }

    /// `None` if `dagre` fails.
    pub fn arrange(&self, widths: &[i32]) -> Option<Arrangement> {
        std::thread::scope(|scope| {
            let worker = std::thread::Builder::new().stack_size(STACK_BYTES);
            worker.spawn_scoped(scope, || self.run_dagre(widths)).ok()?.join().ok()?
        })
    }

    fn run_dagre(&self, widths: &[i32]) -> Option<Arrangement> {
        let name = |index: usize| index.to_string();
        let mut graph = Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: false });
        for (node, &width) in widths.iter().enumerate() {
            graph.set_node(name(node), Some(NodeLabel { width: width.into(), height: 10.0, ..NodeLabel::default() }));
        }
        for (edge, &(upper, lower)) in self.edges.iter().enumerate().filter(|(_, (upper, lower))| upper != lower) {
            graph.set_edge(name(upper), name(lower), Some(EdgeLabel::default()), Some(&name(edge)));
        }
        // Keeping the first of equally good orders tends to leave a branch's true side on the left.
        let (nodesep, edgesep) = (NODE_GAP.into(), EDGE_GAP.into());
        dagre::layout(&mut graph, Some(LayoutOptions { nodesep, edgesep, tie_keep_first: true, ..Default::default() }));

        let place = |node| graph.node(&name(node)).and_then(|it| Some((it.rank? as usize / 2, it.x? as i32)));
        let (rows, centres): (Vec<_>, Vec<_>) = (0..widths.len()).map(place).collect::<Option<_>>()?;
        let lane = |(edge, &(upper, lower)): (usize, &(usize, usize))| {
            let label = graph.edge(&name(upper), &name(lower), Some(&name(edge)));
            (1..rows[lower].checked_sub(rows[upper])?).map(|step| Some(label?.points.get(2 * step)?.x as i32)).collect()
        };
        let lanes = self.edges.iter().enumerate().map(lane).collect::<Option<_>>()?;
        Some(Arrangement { rows, centres, lanes })
    }
}

/// Each node's place in an order where only the edges that close a cycle lead backwards.
fn reverse_postorder(node_count: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let mut unexplored = vec![Vec::new(); node_count];
    edges.iter().for_each(|&(from, to)| unexplored[from].push(to));
    let (mut is_seen, mut place, mut unplaced) = (vec![false; node_count], vec![0; node_count], node_count);
    let mut is_new = |node: usize| !std::mem::replace(&mut is_seen[node], true);
    for root in 0..node_count {
        let mut path = Vec::from_iter(is_new(root).then_some(root));
        while let Some(&node) = path.last() {
            if let Some(next) = unexplored[node].pop() {
                path.extend(is_new(next).then_some(next));
            } else {
                unplaced -= 1;
                place[node] = unplaced;
                path.pop();
            }
        }
    }
    place
}
