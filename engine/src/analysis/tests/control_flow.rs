use proptest::prelude::*;

use super::{body, config, parse, reachable};
use crate::analysis::dominators::Tree;
use crate::analysis::{Cfg, Dominators, Loop, Loops, PostDominators};
use crate::mir::{Block, Function};

fn pairs(blocks: &[Block]) -> impl Iterator<Item = (Block, Block)> {
    blocks.iter().flat_map(move |&a| blocks.iter().map(move |&b| (a, b)))
}

/// Parents and the preorder follow from `dominates`.
fn assert_is_tree<const POST: bool>(tree: &Tree<POST>, blocks: &[Block]) {
    let deepest = |is_wanted: &dyn Fn(Block) -> bool| {
        let wanted = blocks.iter().copied().filter(|&block| is_wanted(block));
        wanted.clone().find(|&lowest| wanted.clone().all(|other| tree.dominates(other, lowest)))
    };
    for (a, b) in pairs(blocks) {
        assert_eq!(tree.parent(a), deepest(&|above| above != a && tree.dominates(above, a)));
        assert!(!tree.dominates(a, b) || tree.preorder(a) <= tree.preorder(b));
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_dominator_is_on_every_path_from_the_entry(body in body(12)) {
        let function = parse(&body);
        let (cfg, entry) = (Cfg::new(&function), function.blocks()[0]);
        let dominators = Dominators::new(&function, &cfg);
        prop_assert_eq!(reachable(&function, entry, None), cfg.reverse_post_order().iter().copied().collect());
        for (a, b) in pairs(function.blocks()) {
            prop_assert_eq!(dominators.dominates(a, b), !reachable(&function, entry, Some(a)).contains(&b));
            let is_edge = function.successors(a).any(|next| next == b);
            prop_assert_eq!(cfg.predecessors(b).contains(&a), is_edge);
            if is_edge && cfg.is_reachable(a) && cfg.rank(a) >= cfg.rank(b) {
                prop_assert!(reachable(&function, b, None).contains(&a));
            }
        }
        assert_is_tree(&dominators, cfg.reverse_post_order());
    }

    #[test]
    fn a_post_dominator_is_on_every_path_to_an_exit(body in body(12)) {
        let function = parse(&body);
        let tree = PostDominators::new(&function, &Cfg::new(&function));
        let can_leave = |from, avoided| reachable(&function, from, avoided).iter().any(|&block| function.successors(block).len() == 0);
        for (a, b) in pairs(function.blocks()) {
            if reachable(&function, b, None).iter().all(|&later| can_leave(later, None)) {
                prop_assert_eq!(tree.dominates(a, b), !can_leave(b, Some(a)));
            }
        }
        assert_is_tree(&tree, function.blocks());
    }

    #[test]
    fn a_loop_holds_what_reaches_a_latch_without_the_header(body in body(12)) {
        let function = parse(&body);
        let cfg = Cfg::new(&function);
        let dominators = Dominators::new(&function, &cfg);
        let loops = Loops::new(&function, &cfg, &dominators);
        let is_back_edge = |from, to| cfg.is_reachable(from) && dominators.dominates(to, from);
        for (header, block) in pairs(cfg.reverse_post_order()) {
            let mut latches = cfg.predecessors(header).iter().filter(|&&latch| is_back_edge(latch, header));
            let is_inside = latches.any(|latch| block == header || reachable(&function, block, Some(header)).contains(latch));
            prop_assert_eq!(loops.contains(Loop { header }, block), is_inside);
            prop_assert_eq!(loops.around(block).any(|outer| outer.header == header), is_inside);
        }

        let mut forwards = function.clone();
        for &block in function.blocks() {
            forwards[block].successors.retain(|next| !is_back_edge(block, next.block));
        }
        let is_on_cycle = |&block: &Block| forwards.successors(block).any(|next| reachable(&forwards, next, None).contains(&block));
        prop_assert_eq!(loops.is_reducible(), !cfg.reverse_post_order().iter().any(is_on_cycle));
    }

    #[test]
    fn the_order_of_successors_changes_no_tree_or_loop(body in body(12)) {
        let analyse = |function: &Function| {
            let cfg = Cfg::new(function);
            let dominators = Dominators::new(function, &cfg);
            (Loops::new(function, &cfg, &dominators), dominators)
        };
        let mut function = parse(&body);
        let before = analyse(&function);
        function.blocks().to_vec().into_iter().for_each(|block| function[block].successors.reverse());
        prop_assert_eq!(before, analyse(&function));
    }
}

#[test]
fn a_new_edge_makes_the_analyses_differ() {
    let [a, b] = ["%bb.2", "%bb.0, %bb.3"].map(|targets| {
        let function = parse(&format!("bb.0:\nbb.1:\n  successors: {targets}\nbb.2:\nbb.3:\n"));
        let cfg = Cfg::new(&function);
        let dominators = Dominators::new(&function, &cfg);
        (Loops::new(&function, &cfg, &dominators), dominators, PostDominators::new(&function, &cfg), cfg)
    });
    assert!(a.0 != b.0 && a.1 != b.1 && a.2 != b.2 && a.3 != b.3);
}

#[test]
fn loops_nested_50_000_deep_need_no_recursion() {
    const DEPTH: usize = 50_000;
    let mut function = parse("bb.0:");
    for _ in 1..2 * DEPTH {
        let block = function.make_block();
        function.append_block(block);
    }
    let blocks = function.blocks().to_vec();
    for (index, &block) in blocks.iter().enumerate() {
        function.infer_successors(block);
        function[block].successors.extend((index >= DEPTH).then(|| blocks[2 * DEPTH - 1 - index].into()));
    }
    let cfg = Cfg::new(&function);
    let dominators = Dominators::new(&function, &cfg);
    assert_eq!(Loops::new(&function, &cfg, &dominators).around(blocks[DEPTH]).count(), DEPTH);
    assert_eq!(PostDominators::new(&function, &cfg).parent(blocks[0]), Some(blocks[1]));
}
