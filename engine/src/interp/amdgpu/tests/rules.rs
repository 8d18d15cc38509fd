//! What passes may and may not change, as pairs of small functions.

use crate::interp::{Equivalence, Settings, refines};
use crate::mir::Function;
use crate::testing;

pub(super) const HEADER: &str = "name: f
tracksRegLiveness: true
stack:
  - { id: 0, size: 16, alignment: 4 }
body: |
  bb.0:
    liveins: $vgpr0, $vgpr1, $vgpr2_vgpr3, $sgpr4, $sgpr6_sgpr7, $vgpr40";

/// Implicit operands may be left out, since effects come from the opcode.
pub(super) fn function(body: &str) -> Function {
    let body: String = body.lines().map(|line| format!("  {}\n", line.trim())).collect();
    testing::parse(testing::amdgpu("gfx900", 22), &format!("{HEADER}\n{body}"))
}

pub(super) fn verdict(before: &str, after: &str) -> String {
    match refines(&function(before), &function(after), &Settings { states: 8, ..Settings::default() }) {
        Equivalence::Refines => "refines".into(),
        Equivalence::Differs(_) => "differs".into(),
        Equivalence::Inconclusive(stop) => stop.to_string(),
    }
}

#[track_caller]
pub(super) fn same(a: &str, b: &str) {
    assert_eq!([verdict(a, b), verdict(b, a)], ["refines"; 2]);
}

#[track_caller]
pub(super) fn differs(before: &str, after: &str) {
    assert_eq!(verdict(before, after), "differs");
}

/// `after` defines more than `before`.
#[track_caller]
fn one_way(before: &str, after: &str) {
    assert_eq!([verdict(before, after), verdict(after, before)], ["refines", "differs"]);
}

const MINIMUM: &str = "%0:vgpr_32 = V_MIN_U32_e64 $vgpr0, $vgpr1
    S_ENDPGM 0, implicit %0";

#[test]
fn structured_branches_merge_each_lanes_own_value() {
    let diamond = "%0:sreg_64 = V_CMP_LT_U32_e64 $vgpr0, $vgpr1
        %1:sreg_64 = SI_IF %0, %bb.2
        bb.1:
        %2:vgpr_32 = COPY $vgpr0
        bb.2:
        %3:vgpr_32 = PHI undef %9:vgpr_32, %bb.0, %2, %bb.1
        %4:sreg_64 = SI_ELSE %1, %bb.4
        bb.3:
        %5:vgpr_32 = COPY $vgpr1
        bb.4:
        %6:vgpr_32 = PHI %3, %bb.2, %5, %bb.3
        SI_END_CF %4
        S_ENDPGM 0, implicit %6";
    let lowered = "%0:sreg_64 = V_CMP_LT_U32_e64 $vgpr0, $vgpr1
        %1:sreg_64 = S_AND_SAVEEXEC_B64 %0
        %2:vgpr_32 = COPY $vgpr0
        %3:sreg_64 = S_ANDN2_SAVEEXEC_B64 %1
        %2:vgpr_32 = COPY $vgpr1
        $exec = S_OR_B64 $exec, %3
        S_ENDPGM 0, implicit %2";
    same(diamond, MINIMUM);
    same(lowered, MINIMUM);
    differs(diamond, &MINIMUM.replace("MIN", "MAX"));
}

#[test]
fn lanes_keep_what_they_had_when_they_left_a_loop() {
    let counting = "bb.1:
        %0:vgpr_32 = PHI %8, %bb.0, %1, %bb.1
        %2:sreg_64 = PHI %9, %bb.0, %4, %bb.1
        %1:vgpr_32 = V_ADD_U32_e64 %0, 1, 0
        %3:sreg_64 = V_CMP_EQ_U32_e64 %0, $vgpr0
        %5:sreg_64 = V_CMP_GT_U32_e64 %0, 2
        %6:vreg_1 = COPY %5
        %4:sreg_64 = SI_IF_BREAK %3, %2
        SI_LOOP %4, %bb.1
        bb.2:
        SI_END_CF %4
        %7:sreg_64 = COPY %6
        %10:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, %0, %7
        S_ENDPGM 0, implicit %10";
    let counting = format!("%8:vgpr_32 = V_MOV_B32_e32 0\n%9:sreg_64 = S_MOV_B64 0\n{counting}");
    let direct = "V_CMP_LT_U32_e32 2, $vgpr0\n%0:vgpr_32 = V_CNDMASK_B32_e32 0, $vgpr0\nS_ENDPGM 0, implicit %0";
    assert_eq!(verdict(&counting, direct), "refines");
    differs(&counting, &counting.replace("COPY %6", "COPY %5"));
}

#[test]
fn a_value_may_move_between_scalar_and_vector_registers() {
    let scalar = "S_ENDPGM 0, implicit $sgpr4";
    same(scalar, "%0:vgpr_32 = COPY $sgpr4\nS_ENDPGM 0, implicit %0");
    differs(scalar, "%0:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, $sgpr4\nS_ENDPGM 0, implicit %0");
}

#[test]
fn undefined_parts_may_become_anything() {
    let pair = |first| format!("{first} = COPY $vgpr0\nS_ENDPGM 0, implicit %0");
    let whole = |low| format!("%0:vreg_64 = COPY $vgpr2_vgpr3\n{}", pair(low));
    one_way(&whole("undef %0.sub0"), &whole("%0.sub0"));
    let flagged = "%0:vgpr_32 = nuw V_ADD_U32_e64 $vgpr0, -1, 0\nS_ENDPGM 0, implicit %0";
    assert_eq!(verdict(flagged, "%0:vgpr_32 = V_MOV_B32_e32 -1\nS_ENDPGM 0, implicit %0"), "refines");
}

#[test]
fn an_inactive_lane_may_be_read_only_as_a_spill() {
    let through = |read| {
        format!(
            "%0:vgpr_32 = SI_SPILL_S32_TO_VGPR $sgpr4, 5, undef %1:vgpr_32
             $exec = S_MOV_B64 1
             %2:sreg_32 = {read} %0, 5
             S_ENDPGM 0, implicit %2, implicit $sgpr4"
        )
    };
    let other = "$exec = S_MOV_B64 1\nS_ENDPGM 0, implicit $sgpr6, implicit $sgpr4";
    assert_eq!(verdict(&through("V_READLANE_B32"), other), "refines");
    differs(&through("SI_RESTORE_S32_FROM_VGPR"), other);
}

#[test]
fn merged_accesses_equal_their_parts() {
    same(
        "GLOBAL_STORE_DWORD $vgpr2_vgpr3, $vgpr0, 4, 0\nGLOBAL_STORE_DWORD $vgpr2_vgpr3, $vgpr1, 8, 0\nS_ENDPGM 0",
        "GLOBAL_STORE_DWORDX2 $vgpr2_vgpr3, $vgpr0_vgpr1, 4, 0\nS_ENDPGM 0",
    );
    same(
        "$vgpr1 = DS_READ_B32_gfx9 $vgpr0, 512, 0\n$vgpr0 = DS_READ_B32_gfx9 $vgpr0, 256, 0\nS_ENDPGM 0, implicit $vgpr0_vgpr1",
        "$vgpr0_vgpr1 = DS_READ2ST64_B32_gfx9 $vgpr0, 1, 2, 0\nS_ENDPGM 0, implicit $vgpr0_vgpr1",
    );
    same(
        "$vgpr0 = GLOBAL_LOAD_SBYTE_D16_HI $vgpr2_vgpr3, 1, 0, $vgpr0\nS_ENDPGM 0, implicit $vgpr0",
        "$vgpr1 = GLOBAL_LOAD_SBYTE $vgpr2_vgpr3, 1, 0
         $vgpr0 = V_PERM_B32_e64 $vgpr1, $vgpr0, 84148480
         S_ENDPGM 0, implicit $vgpr0",
    );
}

#[test]
fn a_race_between_lanes_discards_the_state() {
    let racing = |stride| {
        format!(
            "$exec = S_MOV_B64 -1
             %0:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, 0
             %1:vgpr_32 = V_MBCNT_HI_U32_B32_e64 -1, %0
             %2:vgpr_32 = V_MUL_U32_U24_e32 {stride}, %1
             DS_WRITE_B16_gfx9 %2, %1, 0, 0
             S_ENDPGM 0"
        )
    };
    same(&racing(2), &racing(2));
    assert_eq!(verdict(&racing(1), &racing(1)), "undefined behaviour: one lane writes memory that another uses");
}

#[test]
fn the_address_of_a_stack_object_is_up_to_frame_lowering() {
    for sink in ["S_ENDPGM 0, implicit $vgpr0", "GLOBAL_STORE_DWORD $vgpr2_vgpr3, $vgpr0, 0, 0\n S_ENDPGM 0"] {
        let escaping = |address| format!("$vgpr0 = {address}\n S_NOP 0, implicit $vgpr1\n {sink}");
        same(&escaping("V_ADD_U32_e64 4, %stack.0, 0"), &escaping("V_LSHRREV_B32_e64 6, $sgpr32"));
    }
}

#[test]
fn a_negative_offset_may_be_written_as_an_unsigned_word() {
    let load =
        |offset: i64| format!("%0:vgpr_32 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, {offset}, 0\n S_ENDPGM 0, implicit %0");
    same(&load(-12), &load(0xffff_fff4));
    differs(&load(-12), &load(0xfff4));
}

#[test]
fn spills_are_private_to_each_lane() {
    let spilled = |offset| {
        format!(
            "SI_SPILL_V32_SAVE $vgpr0, %stack.0, $sgpr32, 0
             $vgpr1 = SI_SPILL_V32_RESTORE %stack.0, $sgpr32, {offset}
             S_ENDPGM 0, implicit $vgpr1"
        )
    };
    same("S_ENDPGM 0, implicit $vgpr0", &spilled(0));
    differs("S_ENDPGM 0, implicit $vgpr0", &spilled(4));
}

#[test]
fn a_call_clobbers_what_its_mask_does_not_preserve() {
    let across = |reg| {
        format!("{reg} = COPY $vgpr0\n$sgpr30_sgpr31 = SI_CALL $sgpr6_sgpr7, 0, csr_amdgpu\nS_ENDPGM 0, implicit {reg}")
    };
    one_way(&across("$vgpr1"), &across("$vgpr40"));
}

#[test]
fn an_epilogue_must_restore_what_the_caller_keeps() {
    let before = "%0:vgpr_32 = COPY $vgpr0\nSI_RETURN implicit %0";
    let after = |body| format!("{body}\nS_SETPC_B64_return undef $sgpr30_sgpr31, implicit $vgpr0");
    assert_eq!(verdict(before, &after("$vgpr1 = V_MOV_B32_e32 99")), "refines");
    differs(before, &after("$vgpr40 = V_MOV_B32_e32 99"));
    differs(before, &after("$vgpr1 = V_WRITELANE_B32 99, 3, $vgpr1"));
    differs(before, &after("$sgpr32 = S_ADD_I32 $sgpr32, 256"));
}

#[test]
fn a_result_in_a_callee_saved_register_proves_nothing() {
    let after = "$sgpr5 = COPY $sgpr64\n$sgpr64 = COPY $sgpr4\n$sgpr64 = COPY $sgpr5\nS_ENDPGM 0, implicit $sgpr64";
    assert!(verdict("S_ENDPGM 0, implicit $sgpr4", after).ends_with("which the epilogue restores"));
}

#[test]
fn a_copy_of_exec_may_be_coalesced_into_its_reader() {
    same("%0:sreg_64 = COPY $exec\nS_ENDPGM 0, implicit %0", "S_ENDPGM 0, implicit $exec");
}

#[test]
fn overlapping_and_simultaneous_writes_read_first() {
    let end = "\nS_ENDPGM 0, implicit $vgpr0, implicit $vgpr1";
    let swapped = "S_ENDPGM 0, implicit $vgpr1, implicit $vgpr0";
    same(&format!("$vgpr0, $vgpr1 = V_SWAP_B32 $vgpr1, $vgpr0{end}"), swapped);
    same(&format!("$vgpr0, $vgpr1 = V_DUAL_MOV_B32_e32_X_MOV_B32_e32_gfx11 $vgpr1, $vgpr0{end}"), swapped);
    same(
        "$vgpr1_vgpr2_vgpr3 = COPY $vgpr0_vgpr1_vgpr2\nS_ENDPGM 0, implicit $vgpr1_vgpr2_vgpr3",
        "S_ENDPGM 0, implicit $vgpr0_vgpr1_vgpr2",
    );
}

#[test]
#[ignore = "needs LLVM's tests"]
fn llvms_own_tests_refine_themselves() {
    let mut counts = std::collections::BTreeMap::<String, usize>::new();
    for test in testing::llvm_tests("CodeGen/AMDGPU")
        .filter(|test| test.text.len() < 100_000 && !test.text.contains(" = G_"))
        .take(testing::count(150))
    {
        for function in crate::mir::Module::parse(&test.text, test.target).iter().flat_map(|module| &module.functions) {
            let verdict = refines(function, function, &Settings { states: 1, ..Settings::default() });
            assert!(
                !matches!(verdict, Equivalence::Differs(_)),
                "{} {}: {verdict:?}",
                test.path.display(),
                function.name
            );
            let outcome =
                if let Equivalence::Inconclusive(stop) = verdict { stop.to_string() } else { "compared".into() };
            *counts.entry(outcome).or_default() += 1;
        }
    }
    counts.iter().for_each(|(outcome, count)| println!("{count} {outcome}"));
    assert!(counts.contains_key("compared"));
}

#[test]
fn the_saved_exec_selects_although_its_operand_says_undef() {
    let whole_wave = |mask, operation| {
        format!(
            "$sgpr0_sgpr1 = S_OR_SAVEEXEC_B64 -1
            $vgpr4 = V_CNDMASK_B32_e64 0, 0, 0, $vgpr0, {mask} $sgpr0_sgpr1
            $exec = S_MOV_B64 $sgpr0_sgpr1
            $vgpr0 = {operation} $vgpr4, $vgpr1
            S_ENDPGM 0, implicit $vgpr0"
        )
    };
    same(&whole_wave("undef", "V_OR_B32_e32"), &whole_wave("", "V_OR_B32_e32"));
    differs(&whole_wave("undef", "V_OR_B32_e32"), &whole_wave("undef", "V_XOR_B32_e32"));
}

#[test]
fn a_few_states_have_ordinary_floats_and_zeros_of_both_signs() {
    let result = |code| format!("{code}\nS_ENDPGM 0, implicit %0");
    let differs_on_every_seed = |before, after| {
        let [before, after] = [before, after].map(|code| function(&result(code)));
        let is_found = |seed| {
            matches!(refines(&before, &after, &Settings { seed, ..Settings::default() }), Equivalence::Differs(_))
        };
        assert!((0..20).filter(|&seed| is_found(seed)).count() >= 12, "{before}");
    };
    differs_on_every_seed(
        "%0:vgpr_32 = V_ADD_F32_e64 0, $vgpr0, 0, 0, 0, 0",
        "%0:vgpr_32 = V_MUL_F32_e64 0, $vgpr0, 0, 1065353216, 0, 0",
    );
    differs_on_every_seed(
        "%1:vgpr_32 = V_ADD_F32_e32 $vgpr0, $vgpr1\n%0:vgpr_32 = V_SUB_F32_e32 %1, $vgpr1",
        "%0:vgpr_32 = V_ADD_F32_e32 0, $vgpr0",
    );
}

#[test]
fn only_the_part_that_whole_wave_code_reads_is_computed_in_all_lanes() {
    let code = |whole_wave| {
        format!(
            "%0:vreg_64 = COPY $vgpr2_vgpr3
            %1:sreg_64 = S_AND_SAVEEXEC_B64 $sgpr6_sgpr7
            %0.sub0:vreg_64 = V_MOV_B32_e32 0
            $exec = S_MOV_B64 %1
            {whole_wave}
            S_ENDPGM 0, implicit %0"
        )
    };
    same(&code("%2:vgpr_32 = V_NOT_B32_e32 %0.sub1\n%3:vgpr_32 = STRICT_WWM %2"), &code(""));
}

#[test]
fn scc_survives_in_a_register_that_is_narrower_than_a_lane_mask() {
    let code = |between| {
        format!(
            "$exec_lo = S_MOV_B32 0
            $exec_hi = S_MOV_B32 1
            S_CMP_EQ_U32 $sgpr4, $sgpr4
            {between}
            %1:sreg_32 = S_CSELECT_B32 3, 4
            S_ENDPGM 0, implicit %1"
        )
    };
    same(&code("%0:sreg_32_xm0 = COPY $scc\n$scc = COPY %0"), &code(""));
}
