//! What is no candidate, which requests are refused, and the nearest ones that are not.

use super::{analyse, copy_all, reuse};
use crate::remat::{Choice, Position, Refusal, Rematerializer};
use crate::testing;

#[test]
fn only_definitions_that_can_be_repeated_are_candidates() {
    let load = "S_LOAD_DWORD_IMM undef %9:sgpr_64, 0, 0 ::";
    let cases = [
        (true, "%0:sreg_32 = S_MOV_B32 1"),
        (true, "%0:vgpr_32 = nofpexcept V_CVT_I32_F64_e32 1, implicit $mode, implicit $exec"),
        (true, &format!("%0:sreg_32_xm0_xexec = {load} (dereferenceable invariant load (s32))")),
        (false, &format!("%0:sreg_32_xm0_xexec = {load} (load (s32))")),
        (false, "%0:vgpr_32 = V_CVT_I32_F64_e32 1, implicit $mode, implicit $exec"),
        (
            false,
            "%0:vgpr_32 = nofpexcept V_CVT_I32_F64_e32 1, implicit $mode, implicit $exec\nS_NOP 0, implicit-def $mode",
        ),
        (false, "%0:sreg_32 = S_NOT_B32 1, implicit-def dead $scc"),
        (false, "%0:sreg_32 = S_MOV_B32 $sgpr4"),
        (false, "%0:sreg_64 = S_MOV_B64 $exec\n$exec = S_MOV_B64 1"),
        (false, "%0:sreg_32 = S_MOV_B32 1\n%0:sreg_32 = S_MOV_B32 2"),
        (false, "%0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec\n%1:sreg_32 = V_READLANE_B32 %0, 3"),
        (false, "%0:sreg_64 = S_MOV_B64 1\nS_NOP 0, implicit %0\n$exec = S_MOV_B64_term %0\nbb.1:"),
    ];
    for (expected, text) in cases {
        let remat = analyse(&format!("{text}\nS_NOP 0, implicit %0\nS_ENDPGM 0"));
        assert_eq!(remat.numbered(0).is_some(), expected, "{text}");
    }
}

#[test]
fn an_operand_must_hold_the_same_value_in_the_lanes_that_are_read() {
    let mut remat = analyse(
        "bb.0:
          %0:vreg_64_align2 = COPY undef $vgpr0_vgpr1
          %1:vgpr_32 = V_NOT_B32_e32 %0.sub0, implicit $exec
          %2:vgpr_32 = V_NOT_B32_e32 %0.sub1, implicit $exec
        bb.1:
          %0.sub1:vreg_64_align2 = V_MOV_B32_e32 1, implicit $exec
          S_NOP 0, implicit %1, implicit %2
          S_ENDPGM 0",
    );
    let ([low, high], [_, bottom]) = (remat.all_candidates(), remat.all_regions());
    let (pair, before) = (remat.function[remat.find("COPY")].operands[0].vreg().unwrap(), remat.verified());
    assert_eq!(remat.rematerialize_to_region(high, bottom, copy_all), Err(Refusal::Unavailable(pair)));
    assert_eq!(
        remat.rematerialize_at(low, Position::Before(remat.find("COPY")), copy_all),
        Err(Refusal::Unavailable(pair))
    );
    assert_eq!(remat.verified(), before);
    assert!(remat.rematerialize_to_region(low, bottom, copy_all).is_ok());
}

const DIVERGENT_LOOP: &str = "
    bb.0:
      liveins: $vgpr0, $sgpr4
      %0:vgpr_32 = COPY $vgpr0
      %1:sreg_32 = COPY $sgpr4
      %2:sreg_32 = S_MOV_B32 0
      %3:sreg_64 = S_MOV_B64 0
    bb.1:
      %2:sreg_32 = S_ADD_I32 %2, 1, implicit-def dead $scc
      %4:sreg_32 = S_BREV_B32 %2
      %5:vgpr_32 = V_NOT_B32_e32 %4, implicit $exec
      %6:vgpr_32 = V_NOT_B32_e32 %5, implicit $exec
      %7:sreg_32 = S_BREV_B32 %1
      %8:vgpr_32 = V_NOT_B32_e32 %7, implicit $exec
      %9:sreg_64 = V_CMP_GE_U32_e64 %2, %0, implicit $exec
      %3:sreg_64 = S_OR_B64 %9, %3, implicit-def dead $scc
      $exec = S_ANDN2_B64_term $exec, %3, implicit-def dead $scc
      S_CBRANCH_EXECNZ %bb.1, implicit $exec
    bb.2:
      $exec = S_OR_B64 $exec, %3, implicit-def dead $scc
      S_NOP 0, implicit %4, implicit %6, implicit %8
      S_ENDPGM 0";

#[test]
fn a_scalar_that_changes_in_a_divergent_loop_is_not_read_after_it() {
    let mut remat = analyse(DIVERGENT_LOOP);
    let ([scalar, widened, root, _, invariant], [_, _, exit]) = (remat.all_candidates(), remat.all_regions());
    let refusal = Err(Refusal::LeavesDivergentLoop(remat.register(scalar)));
    assert_eq!(remat.rematerialize_to_region(root, exit, copy_all), refusal);
    assert_eq!(remat.rematerialize_to_region(root, exit, reuse(&[scalar])), refusal);
    assert!(remat.rematerialize_to_region(root, exit, reuse(&[widened])).is_ok());
    assert!(remat.rematerialize_to_region(invariant, exit, copy_all).is_ok());
    assert!(remat.rematerialize_to_region(scalar, exit, copy_all).is_ok());
    remat.verified();
}

#[test]
fn a_copy_does_not_serve_lanes_that_were_inactive_at_it() -> Result<(), Refusal> {
    let mut remat = analyse(DIVERGENT_LOOP);
    let invariant = remat.numbered(8).unwrap();
    let copy = remat.rematerialize_at(invariant, Position::Before(remat.find("$exec = S_OR_B64")), copy_all)?;
    assert_eq!(
        remat.transfer_user(invariant, copy, remat.find("S_NOP")),
        Err(Refusal::OtherLanes(remat.register(copy)))
    );
    Ok(())
}

#[test]
fn the_function_that_llvm_miscompiles_is_refused() {
    let text =
        std::fs::read_to_string(testing::repository("corpus/known/amdgpu/remat-sgpr-use-out-of-divergent-loop.mir"));
    let mut remat = Rematerializer::new(testing::parse(testing::amdgpu("gfx900", 22), &text.unwrap()));
    let (root, last) = (remat.numbered(3).unwrap(), remat.regions().last().unwrap());
    assert!(matches!(remat.rematerialize_to_region(root, last, copy_all), Err(Refusal::LeavesDivergentLoop(_))));
}

const CHAIN: &str = "
    bb.0:
      %0:sreg_32 = S_MOV_B32 1
      %1:sreg_32 = S_BREV_B32 %0
      %2:sreg_32 = S_MOV_B32 2
      S_NOP 1, implicit killed %1
      S_NOP 2, implicit %2
      S_ENDPGM 0";

#[test]
fn requests_that_make_no_sense_are_refused() -> Result<(), Refusal> {
    let mut remat = analyse(CHAIN);
    let ([first, second, other], [region]) = (remat.all_candidates(), remat.all_regions());
    let (user, end) = (remat.find("S_NOP 1"), Position::End(region));
    assert_eq!(
        remat.rematerialize_at(first, Position::Before(remat.find("S_ENDPGM")), copy_all),
        Err(Refusal::BadPosition)
    );
    assert_eq!(remat.rematerialize_at(second, end, |_| Choice::Use(other)), Err(Refusal::Unrelated));
    assert_eq!(remat.transfer_user(second, other, user), Err(Refusal::Unrelated));
    assert_eq!(remat.move_inst(user, end), Err(Refusal::Dependence(remat.find("S_NOP 2"))));

    let late = remat.rematerialize_at(second, end, copy_all)?;
    assert_eq!(remat.transfer_user(second, late, user), Err(Refusal::Unavailable(remat.register(late))));
    assert_eq!(remat.transfer_user(late, second, user), Err(Refusal::NoSuchUser));
    remat.rematerialize_to_region(second, region, copy_all)?;
    assert_eq!(remat.rematerialize_at(first, end, copy_all), Err(Refusal::Deleted(first)));
    Ok(())
}

#[test]
fn rollback_keeps_a_move_unless_a_restored_instruction_forbids_it() -> Result<(), Refusal> {
    let mut remat = analyse(CHAIN);
    let [first, second, other] = remat.all_candidates();
    let [first_def, second_def, other_def] = [first, second, other].map(|original| remat.definition(original).unwrap());
    let ([region], users) = (remat.all_regions(), [remat.find("S_NOP 1"), remat.find("S_NOP 2")]);
    let rollbacker = remat.attach_rollbacker();
    let copy = remat.rematerialize_to_region(second, region, reuse(&[first]))?;
    // This passes the place where its user was.
    remat.move_inst(first_def, Position::Before(remat.definition(copy).unwrap()))?;
    remat.move_inst(other_def, Position::Before(users[1]))?;
    remat.rollback(&rollbacker);
    assert!(remat.insts(region).eq([first_def, second_def, users[0], other_def, users[1]]));
    remat.verified();
    Ok(())
}
