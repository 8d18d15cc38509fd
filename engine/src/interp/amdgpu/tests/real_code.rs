//! What compiled code has and generated code lacks: literals, modes, barriers, buffers, shaders and other opcodes.

use super::rules::{HEADER, differs, function, same, verdict};
use crate::interp::{Equivalence, Settings, Stop, is_comparable, refines};
use crate::testing;

#[test]
fn an_opcode_that_cannot_be_left_uninterpreted_is_named() {
    let verdict = is_comparable(&function("$vgpr0 = V_MOVRELS_B32_e32 $vgpr0\nS_ENDPGM 0"), &Settings::default());
    assert!(matches!(verdict, Equivalence::Inconclusive(Stop::Unmodelled(name)) if name == "V_MOVRELS_B32_e32"));
}

#[test]
fn the_encodings_of_an_uninterpreted_instruction_are_one_function() {
    let rounded = |form| format!("$vgpr0 = V_CVT_RPI_I32_F32_{form}\nS_ENDPGM 0, implicit $vgpr0");
    same(&rounded("e64 0, $vgpr0, 0, 0"), &rounded("e32 $vgpr0"));
    same(&format!("$vgpr0 = COPY $sgpr4\n{}", rounded("e32 $vgpr0")), &rounded("e32 $sgpr4"));
    assert!(verdict(&rounded("e64 1, $vgpr0, 0, 0"), &rounded("e32 $vgpr0")).contains("may have been rewritten"));
}

#[test]
fn a_literal_means_what_is_encoded() {
    let pair = |low, high| format!("$sgpr0 = S_MOV_B32 {low}\n$sgpr1 = S_MOV_B32 {high}\n");
    let end = "\nS_ENDPGM 0, implicit $sgpr0_sgpr1";
    same(&(pair(5, 0) + end), &format!("$sgpr0_sgpr1 = S_MOV_B64 5{end}"));
    differs(&(pair(5, 1) + end), &format!("$sgpr0_sgpr1 = S_MOV_B64 4294967301{end}"));
    let sum = |source: &str| {
        format!("$vgpr0_vgpr1 = V_ADD_F64_e64 0, {source}, 0, 0, 0, 0\nS_ENDPGM 0, implicit $vgpr0_vgpr1")
    };
    let folded = |low: i64| {
        verdict(&(pair(low, 0x4009_1eb8) + &sum("$sgpr0_sgpr1")), &sum(&(0x4009_1eb8 << 32 | low).to_string()))
    };
    assert_eq!([folded(0), folded(1)], ["refines", "differs"]);
}

#[test]
fn arithmetic_follows_the_mode_register() {
    let (sum, end) = ("$vgpr0 = V_ADD_F32_e32 $vgpr0, $vgpr1", "S_ENDPGM 0, implicit $vgpr0");
    // The first writes the rounding of F32, and the second its denormal mode.
    for write in ["S_SETREG_IMM32_B32 1, 2049", "S_SETREG_IMM32_B32 0, 2305"] {
        differs(&format!("{write}\n{sum}\n{end}"), &format!("{sum}\n{write}\n{end}"));
    }
    differs("SI_RETURN implicit $vgpr0", "S_SETREG_IMM32_B32 1, 2049\nSI_RETURN implicit $vgpr0");
}

#[test]
fn lanes_may_talk_across_a_barrier() {
    let exchange = |between| {
        format!(
            "$exec = S_MOV_B64 3
            %0:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, 0
            %1:vgpr_32 = V_LSHLREV_B32_e32 2, %0
            %2:vgpr_32 = V_XOR_B32_e32 4, %1
            DS_WRITE_B32_gfx9 %1, %0, 0, 0
            {between}
            %3:vgpr_32 = DS_READ_B32_gfx9 %2, 0, 0
            S_ENDPGM 0, implicit %3"
        )
    };
    same(&exchange("S_BARRIER"), &exchange("S_BARRIER"));
    differs(&exchange("S_BARRIER"), &exchange(""));
    assert!(verdict(&exchange(""), &exchange("")).contains("one lane writes"));
}

#[test]
fn a_buffer_starts_where_its_descriptor_says() {
    let buffer = "%0:sreg_32 = S_MOV_B32 -65535
        %1:sgpr_128 = REG_SEQUENCE $sgpr4, %subreg.sub0, %0, %subreg.sub1
        BUFFER_STORE_DWORD_OFFEN $vgpr1, $vgpr0, %1, 4, 8, 0, 0 :: (store (s32), addrspace 8)
        S_ENDPGM 0";
    same(buffer, "$sgpr5 = S_MOV_B32 1\nGLOBAL_STORE_DWORD_SADDR $vgpr0, $vgpr1, $sgpr4_sgpr5, 12, 0\nS_ENDPGM 0");
}

#[test]
fn exec_may_be_cleared_before_a_scalar_probe_instead_of_after() {
    let (probe, clear, end) = ("S_NOP 0, implicit $sgpr4", "$exec = S_MOV_B64 0", "S_ENDPGM 0");
    assert_eq!(verdict(&[probe, clear, end].join("\n"), &[clear, probe, end].join("\n")), "refines");
    differs(&[probe, clear, end].join("\n"), &[clear, "S_NOP 0, implicit $sgpr6", end].join("\n"));
}

#[test]
fn a_shader_may_return_by_running_into_its_epilog() {
    let before = "$vgpr0 = COPY $vgpr1\nSI_RETURN_TO_EPILOG $vgpr0, $vgpr1";
    assert_eq!(verdict(before, "$vgpr0 = COPY $vgpr1\nS_BRANCH %bb.1\nbb.1:"), "refines");
    differs(before, "S_BRANCH %bb.1\nbb.1:");
}

#[test]
fn a_branch_on_an_undef_flag_may_go_either_way() {
    let branching = "S_CMP_EQ_U32 0, 0\nS_CBRANCH_SCC1 %bb.1, implicit undef $scc\nbb.1:\nS_ENDPGM 0, implicit $sgpr4";
    assert!(verdict(branching, branching).contains("a branch depends on undefined bits"));
}

#[test]
fn only_a_kernel_may_have_a_stack_object_at_address_zero() {
    for (is_entry, is_refined) in [(true, true), (false, false)] {
        let [before, after] = ["%stack.0", "0"].map(|address| {
            let body = format!(
                "$vgpr0, $vcc = V_ADD_CO_U32_e64 {address}, -1, 0\n    S_ENDPGM 0, implicit $vcc, implicit $sgpr4"
            );
            let text = format!("machineFunctionInfo:\n  isEntryFunction: {is_entry}\n{HEADER}\n    {body}\n");
            testing::parse(testing::amdgpu("gfx900", 22), &text)
        });
        assert_eq!(matches!(refines(&before, &after, &Settings::default()), Equivalence::Refines), is_refined);
    }
}

#[test]
fn flat_addresses_lead_through_the_apertures() {
    let through = |base, address| {
        format!(
            "$sgpr6_sgpr7 = S_MOV_B64 {base}
            %0:vreg_64 = REG_SEQUENCE {address}, %subreg.sub0, $sgpr7, %subreg.sub1
            FLAT_STORE_DWORD %0, $vgpr1, 0, 0"
        )
    };
    same(
        &(through("$src_shared_base", "$vgpr0") + "\nS_ENDPGM 0"),
        "DS_WRITE_B32_gfx9 $vgpr0, $vgpr1, 0, 0\nS_ENDPGM 0",
    );
    let reload = "\n$vgpr0 = SI_SPILL_V32_RESTORE %stack.0, $sgpr32, 0\nS_ENDPGM 0, implicit $vgpr0";
    let private = format!("$vgpr0 = V_MOV_B32_e32 %stack.0\n{}{reload}", through("$src_private_base", "$vgpr0"));
    same(&private, "S_ENDPGM 0, implicit $vgpr1");
}

#[test]
fn one_instruction_may_define_several_parts_as_undef() {
    let defining = |second| {
        format!("S_NOP 0, implicit-def undef %0.sub0:vreg_64, implicit-def {second} %0.sub1\nS_ENDPGM 0, implicit %0")
    };
    same(&defining(""), &defining("undef"));
}

#[test]
fn a_register_that_llc_reserves_for_copies_holds_no_input() {
    let end = "S_ENDPGM 0, implicit $vgpr0, implicit $vgpr1";
    for (reserved, is_refined) in [("$vgpr1", true), ("$vgpr9", false)] {
        let text = format!(
            "machineFunctionInfo:\n  vgprForAGPRCopy: '{reserved}'\n{HEADER}\n    $vgpr1 = V_MOV_B32_e32 99\n    {end}\n"
        );
        let after = testing::parse(testing::amdgpu("gfx900", 22), &text);
        assert_eq!(matches!(refines(&function(end), &after, &Settings::default()), Equivalence::Refines), is_refined);
    }
}

#[test]
fn an_implicit_result_may_stand_before_the_opcode() {
    let end = "\nS_ENDPGM 0, implicit $vcc";
    same(
        &format!("implicit $vcc = V_CMP_EQ_U32_e32 $vgpr0, $vgpr1{end}"),
        &format!("V_CMP_EQ_U32_e32 $vgpr0, $vgpr1, implicit-def $vcc{end}"),
    );
}
