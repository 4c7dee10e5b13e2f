//! The clever graph algorithms against the definitions, on random graphs.

use cranelift_entity::EntityRef;

use super::{Cfg, Dominators, Frontiers, Loops, Nearest, NearestDefinitions, Point};
use crate::difftest::Random;
use crate::ir::{Block, ENTRY, Module};
use crate::testing::{Blocks, Graph};

fn for_random_graphs(check: impl Fn(&Graph, &Cfg, &Dominators, &mut Random)) {
    let mut irreducible = 0;
    for stream in 0..400 {
        let mut random = Random::new(1, stream);
        let graph = Graph::random(&mut random, 16);
        irreducible += usize::from(graph.is_irreducible());
        let function = Module::functions_of(&graph.program(|_| String::new())).next().unwrap().unwrap();
        let cfg = Cfg::of(&function);
        check(&graph, &cfg, &Dominators::of(&cfg), &mut random);
    }
    assert!(irreducible >= 50, "only {irreducible} graphs were irreducible");
}

/// Also demands that no block is listed twice.
fn set_of(blocks: &[Block]) -> Blocks {
    let set: Blocks = blocks.iter().map(|block| block.index()).collect();
    assert_eq!(set.len(), blocks.len());
    set
}

fn keep(blocks: Blocks, is_kept: impl Fn(Block) -> bool) -> Blocks {
    blocks.into_iter().filter(|&block| is_kept(Block::new(block))).collect()
}

#[test]
fn a_block_dominates_what_cannot_be_reached_without_it() {
    for_random_graphs(|graph, cfg, dominators, _| {
        assert_eq!(set_of(cfg.reverse_postorder()), graph.reachable());
        for block in graph.reachable() {
            assert_eq!(set_of(cfg.predecessors(Block::new(block))), graph.predecessors(block));
            let dominated = keep(graph.reachable(), |other| dominators.dominates(Block::new(block), other));
            assert_eq!(dominated, graph.dominated_by(block), "{block} in {graph:?}");
        }
    });
}

#[test]
fn the_immediate_and_the_common_dominator_are_the_nearest() {
    for_random_graphs(|graph, _, dominators, random| {
        let dominated: Vec<(usize, Blocks)> =
            graph.reachable().iter().map(|&it| (it, graph.dominated_by(it))).collect();
        let nearest = |below: &Blocks, other_than: Option<usize>| {
            let above = dominated.iter().filter(|(block, set)| set.is_superset(below) && Some(*block) != other_than);
            above.min_by_key(|(_, set)| set.len()).map(|(block, _)| Block::new(*block))
        };
        for block in graph.reachable() {
            assert_eq!(dominators.immediate(Block::new(block)), nearest(&[block].into(), Some(block)), "{graph:?}");
        }
        let some: Blocks = (0..3).map(|_| random.pick(dominators.preorder()).index()).collect();
        let common = dominators.common_dominator(some.iter().copied().map(Block::new));
        assert_eq!(Some(common), nearest(&some, None), "{some:?} in {graph:?}");
    });
}

#[test]
fn exact_frontiers_match_the_definition_or_exceed_their_limit() {
    for_random_graphs(|graph, cfg, dominators, _| {
        let size: usize = graph.reachable().into_iter().map(|block| graph.frontier(block).len()).sum();
        let frontiers = Frontiers::exact(cfg, dominators, size).unwrap();
        for block in graph.reachable() {
            assert_eq!(set_of(&frontiers[Block::new(block)]), graph.frontier(block), "{block} in {graph:?}");
        }
        assert!(size == 0 || Frontiers::exact(cfg, dominators, size - 1).is_none());
    });
}

#[test]
fn the_smaller_frontiers_have_the_same_closure() {
    for_random_graphs(|graph, cfg, dominators, random| {
        // It iterates over `Frontiers::for_iteration`.
        let mut nearest = NearestDefinitions::new(cfg, dominators);
        let several: Blocks = graph.reachable().into_iter().filter(|_| random.chance(30)).collect();
        for blocks in graph.reachable().into_iter().map(|block| [block].into()).chain([several]) {
            nearest.place(blocks.iter().map(|&block| Point { block: Block::new(block), step: 1 }), ENTRY);
            assert_eq!(set_of(nearest.joins()), graph.iterated_frontier(&blocks), "{blocks:?} in {graph:?}");
        }
    });
}

#[test]
fn leaving_out_joins_changes_no_answer_that_a_read_depends_on() {
    let left_out = std::cell::Cell::new(0);
    for_random_graphs(|graph, cfg, dominators, random| {
        let [mut all, mut some] = [(); 2].map(|()| NearestDefinitions::new(cfg, dominators));
        for _ in 0..8 {
            let [a, b, read] = [1, 1, 2].map(|step| Point { block: random.pick(dominators.preorder()), step });
            let scope = dominators.common_dominator([a, b, read].iter().map(|point| point.block));
            all.place([a, b].into_iter(), scope);
            some.place_for([read].into_iter(), [a, b].into_iter(), scope);
            left_out.set(left_out.get() + all.joins().len() - some.joins().len());
            let (mut pending, mut passed) = (vec![read], Blocks::new());
            while let Some(point) = pending.pop() {
                assert_eq!(some.before(point), all.before(point), "{a:?} {b:?} {read:?} in {graph:?}");
                if let Nearest::Join(join) = all.before(point)
                    && passed.insert(join.index())
                {
                    pending.extend(cfg.predecessors(join).iter().map(|&block| Point::end_of(block)));
                }
            }
        }
    });
    assert!(left_out.get() >= 100, "only {left_out:?} joins were left out");
}

#[test]
fn a_loop_is_what_reaches_a_latch_without_passing_the_header() {
    for_random_graphs(|graph, cfg, dominators, _| {
        let latches = |header: usize| &graph.predecessors(header) & &graph.dominated_by(header);
        let body = |header: usize| {
            let latches = latches(header);
            let reaches_latch = |block| !graph.reached_from(block, Some(header)).is_disjoint(&latches);
            keep(graph.reachable(), |block| block.index() == header || reaches_latch(block.index()))
        };
        let headers = keep(graph.reachable(), |block| !latches(block.index()).is_empty());
        let bodies: Vec<(usize, Blocks)> = headers.iter().map(|&header| (header, body(header))).collect();
        let headers_around = |block: usize| {
            let mut around: Vec<_> = bodies.iter().filter(|(_, body)| body.contains(&block)).collect();
            around.sort_by_key(|(_, body)| body.len());
            around.into_iter().map(|(header, _)| *header).collect::<Vec<_>>()
        };

        let loops = Loops::of(cfg, dominators);
        assert_eq!(set_of(&loops.all.values().map(|data| data.header).collect::<Vec<_>>()), headers, "{graph:?}");
        for (id, data) in loops.all.iter() {
            assert_eq!(set_of(&data.latches), latches(data.header.index()), "{graph:?}");
            let members = keep(graph.reachable(), |block| loops.contains(id, block));
            assert_eq!(members, body(data.header.index()), "{graph:?}");
        }
        for block in graph.reachable() {
            let nest = std::iter::successors(loops.innermost(Block::new(block)), |&id| loops.all[id].parent);
            let nest: Vec<usize> = nest.map(|id| loops.all[id].header.index()).collect();
            assert_eq!(nest, headers_around(block), "{block} in {graph:?}");
            assert_eq!(loops.depth(Block::new(block)) as usize, nest.len());
        }
    });
}
