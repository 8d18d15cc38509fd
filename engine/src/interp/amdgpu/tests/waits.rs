//! Deletes waits from what `si-insert-waitcnts` makes of generated IR.

use crate::generate::ir;
use crate::interp::{Equivalence, Settings, refines};
use crate::mir::{Function, Inst, Module, Waits};
use crate::target::InstFlags;
use crate::testing;

const PASS: &str = "si-insert-waitcnts";
const FUNCTIONS_AT_A_TIME: u64 = 20;

/// Whether `wait` is the only one before an instruction that reads what a load of the same block has written.
fn is_needed(function: &Function, wait: Inst) -> bool {
    let is_wait = |inst| {
        let name = function.opcode_name(inst);
        name == "S_WAITCNT" || ["LOADCNT", "DSCNT", "KMCNT"].iter().any(|counter| name.ends_with(counter))
    };
    let (Some(reader), true) = (function.next_inst(wait), is_wait(wait)) else { return false };
    let earlier = std::iter::successors(function.previous_inst(wait), |&inst| function.previous_inst(inst));
    let loads = earlier.take_while(|&inst| !is_wait(inst)).filter(|&inst| function.desc(inst).is(InstFlags::MAY_LOAD));
    let mut loaded = loads.flat_map(|load| function[load].defs()).filter_map(|def| def.reg.phys());
    let read: Vec<_> = function[reader].uses().filter(|used| used.reads()).filter_map(|used| used.reg.phys()).collect();
    loaded.any(|loaded| read.iter().any(|&read| function.target().overlap(loaded, read)))
}

#[test]
#[ignore = "needs llc-22"]
fn a_deleted_wait_is_flagged_and_an_intact_output_is_not() {
    let (wanted, settings) = (testing::count(100), Settings { states: 16, ..Settings::default() });
    let (mut intact, mut deleted, mut flagged) = (0, 0, 0);
    for (cpu, round) in ["gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1200"].into_iter().cycle().zip(0..) {
        let target = testing::amdgpu(cpu, 22);
        let source = ir::module(target, "", 1, round * FUNCTIONS_AT_A_TIME..(round + 1) * FUNCTIONS_AT_A_TIME);
        let stop = |side| testing::llc(target, &["-x=ir", &format!("-stop-{side}={PASS}")], &source);
        // llc crashes on a few modules.
        let (Ok(before), Ok(after)) = (stop("before"), stop("after")) else { continue };
        let [before, after] = [before, after].map(|text| Module::parse(&text, target).unwrap().functions);
        for (before, mut after) in before.into_iter().zip(after) {
            after.origin.waits = Waits::Inserted;
            match refines(&before, &after, &settings) {
                Equivalence::Refines => intact += 1,
                Equivalence::Inconclusive(_) => continue,
                Equivalence::Differs(witness) => panic!("{cpu}: {witness:?}\n{after}"),
            }
            let waits: Vec<_> = after.all_insts().filter(|&inst| is_needed(&after, inst)).collect();
            for &wait in waits.iter().step_by(waits.len().div_ceil(3).max(1)) {
                let mut broken = after.clone();
                broken.remove(wait);
                deleted += 1;
                flagged += usize::from(matches!(refines(&before, &broken, &settings), Equivalence::Differs(_)));
            }
        }
        if deleted >= wanted {
            break;
        }
    }
    println!("{flagged} of {deleted} deleted waits are flagged, and none of {intact} intact outputs");
    assert!(flagged * 100 >= deleted * 80);
}
