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

/// The verdict on a kernel with this body after `si-insert-waitcnts`, without the waits whose opcode is `lost`.
fn without_waits(cpu: &str, body: &str, lost: &str) -> Equivalence {
    let target = testing::amdgpu(cpu, 22);
    let source = format!(
        "define amdgpu_kernel void @f(ptr addrspace(1) %data, ptr addrspace(1) %flag, ptr %flat, ptr addrspace(8) %buffer) {{
  store i32 7, ptr addrspace(1) %data
  {body}
  ret void
}}
define void @other() {{
  fence syncscope(\"wavefront\") release
  ret void
}}"
    );
    let [before, mut after] = ["-stop-before=si-memory-legalizer", "-stop-after=si-insert-waitcnts"].map(|stop| {
        Module::parse(&testing::llc(target, &["-x=ir", stop], &source).unwrap(), target).unwrap().functions.remove(0)
    });
    after.origin.waits = Waits::Inserted;
    for wait in after.all_insts().filter(|&inst| after.opcode_name(inst) == lost).collect::<Vec<_>>() {
        after.remove(wait);
    }
    refines(&before, &after, &Settings::default())
}

#[test]
#[ignore = "needs llc-22"]
fn a_release_needs_its_wait_and_a_later_store_needs_none() {
    let publish = "store atomic i32 1, ptr addrspace(1) %flag syncscope(\"agent\") monotonic, align 4";
    let releases = [
        "fence syncscope(\"workgroup\") release\n  call void @llvm.amdgcn.s.barrier()".to_owned(),
        format!("fence syncscope(\"agent\") release\n  {publish}"),
        "store atomic i32 1, ptr %flat release, align 4".to_owned(),
    ];
    for body in releases {
        assert!(matches!(without_waits("gfx1100", &body, ""), Equivalence::Refines), "{body}");
        assert!(matches!(without_waits("gfx1100", &body, "S_WAITCNT_VSCNT"), Equivalence::Differs(_)), "{body}");
    }
    let unmodelled =
        "call void @llvm.amdgcn.struct.ptr.buffer.store(i32 1, ptr addrspace(8) %buffer, i32 1, i32 0, i32 0, i32 0)";
    let body = format!("fence syncscope(\"agent\") release\n  {unmodelled}\n  {publish}");
    assert!(matches!(without_waits("gfx942", &body, ""), Equivalence::Refines));
}
