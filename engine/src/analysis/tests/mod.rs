//! Each analysis against its textbook definition, on arbitrary graphs that need not verify.

mod control_flow;
mod data_flow;

use std::collections::BTreeSet;
use std::fmt::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::mir::{Block, Function};
use crate::testing;

const REGISTERS: usize = 3;
const PARTS: [&str; 6] = ["", "", ".sub0", ".sub1", ".sub0_sub1", ".sub2"];

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: testing::count(200) as u32,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn operand() -> impl Strategy<Value = String> {
    let role = select(&["implicit", "implicit", "implicit-def", "implicit-def undef"]);
    let virtual_register =
        (role, 0..REGISTERS, select(&PARTS)).prop_map(|(role, reg, part)| format!("{role} %{reg}{part}:vreg_96"));
    let physical = select(&["implicit-def $vcc_lo", "implicit-def $vcc", "implicit-def $scc"]).prop_map(String::from);
    prop_oneof![6 => virtual_register, 1 => physical]
}

/// The body of a function with any edges: unreachable blocks, irreducible and endless loops, several exits.
fn body(max_blocks: usize) -> impl Strategy<Value = String> {
    let phi = prop::option::weighted(0.2, (0..REGISTERS, 0..REGISTERS));
    let block = (vec(0..max_blocks, 0..3), phi, vec(vec(operand(), 1..3), 0..4));
    vec(block, 1..=max_blocks).prop_map(|blocks| {
        let targets =
            |block: usize| blocks[block].0.iter().map(|target| target % blocks.len()).collect::<BTreeSet<_>>();
        let mut text = String::new();
        for (block, (_, phi, insts)) in blocks.iter().enumerate() {
            let successors: Vec<_> = targets(block).iter().map(|target| format!("%bb.{target}")).collect();
            writeln!(text, "bb.{block}:\n  successors: {}", successors.join(", ")).unwrap();
            let sources = (0..blocks.len()).filter(|&from| targets(from).contains(&block));
            if let Some((result, first)) = phi.filter(|_| sources.clone().count() > 0) {
                let inputs: Vec<_> =
                    sources.map(|from| format!("%{}:vreg_96, %bb.{from}", (first + from) % REGISTERS)).collect();
                writeln!(text, "  %{result}:vreg_96 = PHI {}", inputs.join(", ")).unwrap();
            }
            insts.iter().for_each(|operands| writeln!(text, "  S_NOP 0, {}", operands.join(", ")).unwrap());
        }
        text
    })
}

fn parse(body: &str) -> Function {
    testing::function(testing::amdgpu("gfx900", 22), body)
}

/// The blocks that can be reached from `start` without entering `avoided`.
fn reachable(function: &Function, start: Block, avoided: Option<Block>) -> BTreeSet<Block> {
    let (mut seen, mut stack) = (BTreeSet::new(), vec![start]);
    while let Some(block) = stack.pop() {
        if Some(block) != avoided && seen.insert(block) {
            stack.extend(function.successors(block));
        }
    }
    seen
}
