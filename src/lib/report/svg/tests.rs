use super::layout::{Layout, Layouts, Rectangle, WORK_LIMIT};
use super::routes::Route;
use super::*;

type Edges = Vec<(usize, usize)>;

/// A repeatable stream of numbers, each below the bound that it is asked with.
fn numbers(mut state: u64) -> impl FnMut(usize) -> usize {
    move |bound| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    }
}

/// The straight, upright pieces of a route, as `(x, from, to)`.
fn uprights(route: &Route) -> Vec<(i32, i32, i32)> {
    let ((mut x, mut y), mut pieces) = (route.start, Vec::new());
    let commands = route.path.matches(char::is_alphabetic);
    for (command, operands) in commands.zip(route.path.split(char::is_alphabetic).skip(1)) {
        let operands: Vec<i32> = operands.replace('-', " -").split_whitespace().map(|it| it.parse().unwrap()).collect();
        match (command, &operands[..]) {
            ("v", &[down]) => {
                pieces.push((x, y, y + down));
                y += down;
            }
            ("h", &[across]) => x += across,
            (_, &[.., across, down]) => (x, y) = (x + across, y + down),
            _ => panic!("{}", route.path),
        }
    }
    pieces
}

#[track_caller]
fn assert_is_tidy(layout: &Layout, edges: &Edges) {
    for (index, a) in layout.nodes.iter().enumerate() {
        assert!(a.left > 0 && a.top > 0 && a.right() < layout.width && a.bottom() < layout.height, "{edges:?}");
        for b in &layout.nodes[..index] {
            let is_apart = a.right() < b.left || b.right() < a.left || a.bottom() < b.top || b.bottom() < a.top;
            assert!(is_apart, "{a:?} overlaps {b:?} in {edges:?}");
        }
    }
    let touches =
        |node: Rectangle, x, y| (node.left..=node.right()).contains(&x) && [node.top, node.bottom()].contains(&y);
    for (route, &(from, to)) in layout.routes.iter().zip(edges) {
        let pieces = uprights(route);
        let (first, last) = (pieces[0], pieces[pieces.len() - 1]);
        assert!(touches(layout.nodes[from], first.0, first.1), "{route:?} in {edges:?}");
        assert!(touches(layout.nodes[to], last.0, last.2), "{route:?} in {edges:?}");
        for (node, &(x, y1, y2)) in layout.nodes.iter().flat_map(|node| pieces.iter().map(move |piece| (node, piece))) {
            let is_hit = (node.left..=node.right()).contains(&x) && y1.min(y2) < node.bottom() && y1.max(y2) > node.top;
            assert!(!is_hit && x > 0 && x < layout.width, "{route:?} crosses {node:?} in {edges:?}");
        }
    }
}

#[test]
fn nothing_overlaps_and_edges_join_their_nodes_also_when_a_shape_is_used_again() {
    let mut below = numbers(1);
    for _ in 0..25 {
        let count = 1 + below(7);
        let edges: Edges = (0..below(2 * count)).map(|_| (below(count), below(count))).collect();
        let mut layouts = Layouts::new(0);
        // In one column, then by `dagre`, and then twice from memory.
        for allowance in [0, WORK_LIMIT, 0, 0] {
            layouts.allowance = allowance;
            let sizes = (0..count).map(|_| Rectangle::for_text(2 + below(50), below(8))).collect();
            assert_is_tidy(&layouts.lay_out(sizes, &edges).unwrap(), &edges);
        }
    }
}

#[test]
fn only_the_edge_that_closes_a_loop_rises() {
    let edges = vec![(0, 1), (1, 2), (1, 3), (2, 1)];
    let layout = Layouts::new(WORK_LIMIT).lay_out(vec![Rectangle::for_text(10, 1); 4], &edges).unwrap();
    assert_eq!(Vec::from_iter(layout.routes.iter().map(Route::rises)), [false, false, false, true]);
}

#[test]
fn work_is_bounded_for_one_graph_and_for_all() {
    let early_exits =
        |count: usize| -> Edges { (0..count).flat_map(|node| [(node, node + 1), (node, count)]).collect() };
    let sizes = |count: usize| vec![Rectangle::for_text(10, 1); count + 1];
    let mut layouts = Layouts::new(8);
    assert!(layouts.lay_out(sizes(200), &early_exits(200)).unwrap_err().contains("too large"));
    let small_loop = |head: usize| [(head, head + 1), (head + 1, head), (head, head + 2)];
    let loops_in_a_row: Edges = (0..2000).step_by(2).flat_map(small_loop).collect();
    assert!(layouts.lay_out(sizes(2000), &loops_in_a_row).is_err(), "short edges, but slow to put in rows");
    let fork = [(0, 1), (0, 2)];
    let mut is_side_by_side = |edges: &[_]| {
        let nodes = layouts.lay_out(sizes(2), edges).unwrap().nodes;
        nodes[1].top == nodes[2].top
    };
    assert!(is_side_by_side(&fork));
    assert!(!is_side_by_side(&[(0, 2), (0, 1)]), "the allowance is spent");
    assert!(is_side_by_side(&fork), "a known shape costs nothing");
}

#[test]
fn a_function_too_large_to_draw_is_given_as_text() {
    let tests: String = (0..200).map(|n| format!(".l{n}: br c .l{} .l200;", n + 1)).collect();
    let program = Program::from_text(&format!("@main(c: bool) {{ {tests} .l200: }} @small {{ nop; }}")).unwrap();
    let svg = draw_svg(&program, Picture::ControlFlow, None).unwrap();
    assert!(svg.contains("too large to draw") && svg.contains(">br c .l8 .l200;<"));
    assert_eq!(svg.matches("<g class=\"node").count(), 1);
}

#[test]
fn names_stay_text() {
    let program = Program::from_text(r#"@"</svg>&" { ."<g>": c: char = const '<'; }"#).unwrap();
    let svg = draw_svg(&program, Picture::ControlFlow, None).unwrap();
    assert!(svg.contains("@&quot;&lt;/svg&gt;&amp;&quot;") && svg.contains("const '&lt;'") && !svg.contains("<g>"));
}
