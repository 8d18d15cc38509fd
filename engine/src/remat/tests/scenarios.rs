//! The situations that LLVM's own unit tests put its rematerializer in.

use super::{analyse, copy_all, reuse};
use crate::remat::{Choice, Position, Refusal, Rematerializer};
use crate::testing;

fn snapshot(name: &str, mut remat: Rematerializer) {
    testing::snapshot("remat", name, &remat.verified());
}

#[test]
fn a_tree_is_copied_three_ways_with_rollbacks_between() -> Result<(), Refusal> {
    let mut remat = analyse(
        "bb.0:
          %left:vgpr_32 = V_MOV_B32_e32 10, implicit $exec
          %right:vgpr_32 = V_MOV_B32_e32 20, implicit $exec
          %inner:vgpr_32 = V_XOR_B32_e32 %left, %right, implicit $exec
          %side:vgpr_32 = nofpexcept V_CVT_I32_F64_e32 30, implicit $mode, implicit $exec
          %root:vgpr_32 = V_OR_B32_e32 %inner, %side, implicit $exec
        bb.1:
          S_NOP 0, implicit %root
          S_ENDPGM 0",
    );
    let ([left, right, inner, side, root], [_, bottom]) = (remat.all_candidates(), remat.all_regions());
    let (rollbacker, start) = (remat.attach_rollbacker(), remat.verified());
    assert_eq!(remat.sizes(), [5, 1]);

    remat.rematerialize_to_region(root, bottom, copy_all)?;
    remat.update_live_intervals();
    assert_eq!(remat.user_counts([left, right, inner, side, root]), [0; 5]);
    assert_eq!((remat.sizes(), remat.candidates().len()), (vec![0, 6], 10));
    remat.rollback(&rollbacker);
    assert_eq!((remat.sizes(), remat.verified()), (vec![5, 1], start.clone()));

    remat.rematerialize_to_region(root, bottom, reuse(&[left, right]))?;
    remat.update_live_intervals();
    assert_eq!(remat.user_counts([left, right, inner, side, root]), [1, 1, 0, 0, 0]);
    assert_eq!((remat.sizes(), remat.candidates().len()), (vec![2, 4], 13));
    remat.rollback(&rollbacker);
    assert_eq!((remat.sizes(), remat.verified()), (vec![5, 1], start));

    let user = remat.find("S_NOP");
    let new_inner = remat.rematerialize_at(inner, Position::Before(user), reuse(&[left, right]))?;
    assert_eq!(remat.user_counts([new_inner, inner, left, right]), [0, 1, 2, 2]);
    let new_side = remat.rematerialize_at(side, Position::Before(user), copy_all)?;
    assert_eq!(remat.user_counts([new_side, side]), [0, 1]);
    let earlier_copy = |dependency| Choice::Use(if dependency == inner { new_inner } else { new_side });
    let new_root = remat.rematerialize_at(root, Position::Before(user), earlier_copy)?;
    assert_eq!(remat.user_counts([new_root, root, new_inner, new_side]), [0, 1, 1, 1]);
    remat.transfer_user(root, new_root, user)?;
    assert_eq!(remat.user_counts([root, new_root]), [0, 1]);
    assert_eq!((remat.sizes(), remat.candidates().len()), (vec![2, 4], 16));
    snapshot("tree", remat);
    Ok(())
}

#[test]
fn a_dependency_on_two_paths_is_copied_once_and_first() -> Result<(), Refusal> {
    let mut remat = analyse(
        "bb.0:
          %shared:vgpr_32 = V_MOV_B32_e32 10, implicit $exec
          %other:vgpr_32 = V_MOV_B32_e32 20, implicit $exec
          %inner:vgpr_32 = V_XOR_B32_e32 %shared, %other, implicit $exec
          %root:vgpr_32 = V_OR_B32_e32 %shared, %inner, implicit $exec
        bb.1:
          S_NOP 0, implicit %root
          S_ENDPGM 0",
    );
    let ([_, _, _, root], [_, bottom]) = (remat.all_candidates(), remat.all_regions());
    remat.rematerialize_to_region(root, bottom, copy_all)?;
    assert_eq!(remat.sizes(), [0, 5]);
    snapshot("two_paths", remat);
    Ok(())
}

#[test]
fn the_original_goes_when_its_last_region_has_a_copy() -> Result<(), Refusal> {
    let mut remat = analyse(
        "bb.0:
          %value:vgpr_32 = V_MOV_B32_e32 10, implicit $exec
        bb.1:
          S_NOP 1, implicit %value, implicit %value
        bb.2:
          S_NOP 2, implicit %value
          S_NOP 3, implicit %value
        bb.3:
          S_NOP 4, implicit %value
          S_ENDPGM 0",
    );
    let ([value], [_, first, second, third]) = (remat.all_candidates(), remat.all_regions());
    assert_eq!(remat.sizes(), [1, 1, 2, 1]);
    for (region, users, sizes) in [(first, 1, [1, 2, 2, 1]), (second, 2, [1, 2, 3, 1]), (third, 1, [0, 2, 3, 2])] {
        let copy = remat.rematerialize_to_region(value, region, copy_all)?;
        assert_eq!((remat.facts(copy), remat.sizes()), ((value, region, users), sizes.to_vec()));
    }
    snapshot("several_regions", remat);
    Ok(())
}

#[test]
fn a_copy_of_a_copy_has_the_original_as_its_origin() -> Result<(), Refusal> {
    let mut remat = analyse(
        "bb.0:
          %free:vgpr_32 = V_MOV_B32_e32 10, implicit $exec
          %pinned:vgpr_32 = V_MOV_B32_e32 20, implicit $exec, implicit-def $m0
          %inner:vgpr_32 = V_XOR_B32_e32 %free, %pinned, implicit $exec
          S_NOP 1, implicit %free
        bb.1:
          %root:vgpr_32 = V_MUL_U32_U24_e32 %inner, %inner, implicit $exec
        bb.2:
          S_NOP 2, implicit %root
          S_ENDPGM 0",
    );
    let ([free, inner, root], [_, middle, bottom]) = (remat.all_candidates(), remat.all_regions());
    assert_eq!(remat.sizes(), [4, 1, 1]);

    remat.rematerialize_to_region(inner, middle, copy_all)?;
    let [_, _, _, new_free, new_inner] = remat.all_candidates();
    assert_eq!(remat.sizes(), [3, 3, 1]);
    assert_eq!([new_free, new_inner].map(|copy| remat.facts(copy)), [(free, middle, 1), (inner, middle, 1)]);
    remat.update_live_intervals();

    remat.rematerialize_to_region(root, bottom, reuse(&[new_free]))?;
    let [_, _, _, _, _, newest_inner, new_root] = remat.all_candidates();
    assert_eq!(remat.sizes(), [3, 1, 3]);
    assert_eq!([newest_inner, new_root].map(|copy| remat.facts(copy)), [(inner, bottom, 1), (root, bottom, 1)]);
    snapshot("copy_of_a_copy", remat);
    Ok(())
}

#[test]
fn an_emptied_region_can_be_filled_again() -> Result<(), Refusal> {
    let mut remat = analyse(
        "bb.0:
          %a:vgpr_32 = V_MOV_B32_e32 10, implicit $exec
          %b:vgpr_32 = V_MOV_B32_e32 20, implicit $exec
        bb.1:
          %c:vgpr_32 = V_MOV_B32_e32 30, implicit $exec
        bb.2:
          %d:vgpr_32 = V_MOV_B32_e32 40, implicit $exec
          S_BRANCH %bb.3
        bb.3:
          S_NOP 1, implicit %a, implicit %b
          S_NOP 2, implicit %c, implicit %d
          S_ENDPGM 0",
    );
    let ([a, b, c, d], [_, open_ended, terminated, bottom]) = (remat.all_candidates(), remat.all_regions());
    assert_eq!(remat.sizes(), [2, 1, 1, 2]);
    remat.rematerialize_to_region(c, bottom, copy_all)?;
    remat.rematerialize_to_region(d, bottom, copy_all)?;
    assert_eq!(remat.sizes(), [2, 0, 0, 4]);

    let new_a = remat.rematerialize_to_region(a, open_ended, copy_all)?;
    remat.transfer_region_users(a, new_a, bottom)?;
    let new_b = remat.rematerialize_at(b, Position::End(terminated), copy_all)?;
    remat.transfer_region_users(b, new_b, bottom)?;
    assert_eq!(remat.sizes(), [0, 1, 1, 4]);
    snapshot("empty_regions", remat);
    Ok(())
}

#[test]
fn a_partial_definition_counts_only_if_it_is_the_only_one() -> Result<(), Refusal> {
    let mut remat = analyse(
        "bb.0:
          undef %together.sub0:vreg_64_align2 = V_MOV_B32_e32 10, implicit $exec
          %together.sub1:vreg_64_align2 = V_MOV_B32_e32 20, implicit $exec
          undef %half.sub0:vreg_64_align2 = V_MOV_B32_e32 30, implicit $exec
          undef %apart.sub0:vreg_64_align2 = V_MOV_B32_e32 40, implicit $exec
        bb.1:
          %apart.sub1:vreg_64_align2 = V_MOV_B32_e32 50, implicit $exec
          S_NOP 0, implicit %together, implicit %half, implicit %apart
          S_ENDPGM 0",
    );
    let ([half], [_, bottom]) = (remat.all_candidates(), remat.all_regions());
    assert_eq!(remat.sizes(), [4, 2]);
    let copy = remat.rematerialize_to_region(half, bottom, copy_all)?;
    assert_eq!((remat.facts(copy), remat.sizes()), ((half, bottom, 1), vec![3, 3]));
    snapshot("subregisters", remat);
    Ok(())
}

#[test]
fn an_update_splits_an_interval_that_a_move_disconnected() -> Result<(), Refusal> {
    let mut remat = analyse(
        "bb.0:
          undef %pair.sub0:vreg_64_align2 = IMPLICIT_DEF
          %pair.sub1:vreg_64_align2 = IMPLICIT_DEF
          %root:vgpr_32 = V_MUL_U32_U24_e32 %pair.sub0, %pair.sub0, implicit $exec
        bb.1:
          S_NOP 0, implicit %root
          S_ENDPGM 0",
    );
    let ([root], [top, bottom]) = (remat.all_candidates(), remat.all_regions());
    let (read_half, unread_half) = (remat.find(".sub0"), remat.find(".sub1"));
    let regs = |remat: &Rematerializer| [read_half, unread_half].map(|inst| remat.function[inst].operands[0].vreg());
    remat.move_inst(unread_half, Position::Before(read_half))?;
    assert_eq!(remat.intervals.first_difference(&remat.function), None);
    assert_eq!(regs(&remat)[0], regs(&remat)[1]);

    remat.rematerialize_to_region(root, bottom, copy_all)?;
    remat.update_live_intervals();
    assert_ne!(regs(&remat)[0], regs(&remat)[1]);
    remat.move_inst(unread_half, Position::End(top))?;
    snapshot("split_interval", remat);
    Ok(())
}

#[test]
fn a_rollbacker_keeps_what_came_before_it() -> Result<(), Refusal> {
    let mut remat = analyse(
        "bb.0:
          %a:vgpr_32 = V_MOV_B32_e32 10, implicit $exec
          %b:vgpr_32 = V_MOV_B32_e32 20, implicit $exec
        bb.1:
          S_NOP 1, implicit %a, implicit %b
        bb.2:
          S_NOP 2, implicit %a, implicit %b
          S_ENDPGM 0",
    );
    let ([a, b], [_, middle, bottom]) = (remat.all_candidates(), remat.all_regions());
    assert_eq!(remat.sizes(), [2, 1, 1]);
    let kept = remat.rematerialize_to_region(a, middle, copy_all)?;
    assert_eq!((remat.sizes(), remat.candidates().len()), (vec![2, 2, 1], 3));

    let rollbacker = remat.attach_rollbacker();
    let undone = [(a, bottom), (b, middle), (b, bottom)]
        .map(|(root, region)| remat.rematerialize_to_region(root, region, copy_all).unwrap());
    assert_eq!((remat.sizes(), remat.candidates().len()), (vec![0, 3, 3], 6));
    assert_eq!((remat.user_counts([a, b, kept]), remat.user_counts(undone)), ([0, 0, 1], [1, 1, 1]));

    remat.rollback(&rollbacker);
    assert_eq!((remat.sizes(), remat.candidates().len()), (vec![2, 2, 1], 6));
    assert_eq!((remat.user_counts([a, b, kept]), remat.user_counts(undone)), ([1, 2, 1], [0, 0, 0]));
    snapshot("late_rollbacker", remat);
    Ok(())
}

#[test]
fn rollback_restores_the_order_of_neighbours_that_were_all_deleted() -> Result<(), Refusal> {
    let mut remat = analyse(
        "bb.0:
          %a:vgpr_32 = V_MOV_B32_e32 10, implicit $exec
          %b:vgpr_32 = V_MOV_B32_e32 20, implicit $exec
          %c:vgpr_32 = V_MOV_B32_e32 30, implicit $exec
          %d:vgpr_32 = V_MOV_B32_e32 40, implicit $exec
        bb.1:
          S_NOP 0, implicit %a, implicit %b, implicit %c, implicit %d
          S_ENDPGM 0",
    );
    let ([a, b, c, d], [top, bottom]) = (remat.all_candidates(), remat.all_regions());
    let rollbacker = remat.attach_rollbacker();
    assert_eq!(remat.sizes(), [4, 1]);
    for (root, sizes) in [(a, [3, 2]), (b, [2, 3]), (c, [1, 4])] {
        remat.rematerialize_to_region(root, bottom, copy_all)?;
        assert_eq!(remat.sizes(), sizes);
    }
    remat.rollback(&rollbacker);
    assert_eq!(remat.sizes(), [4, 1]);
    assert!(remat.insts(top).map(Some).eq([a, b, c, d].map(|original| remat.definition(original))));
    snapshot("rollback_order", remat);
    Ok(())
}
