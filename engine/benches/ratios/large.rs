//! Functions of any size, in which each built-in pass has work all along.

use crate::{AMDGPU, RISCV};

pub struct Large {
    pub target: &'static str,
    pub pass: &'static str,
    /// From the number of times that its middle part repeats.
    pub function: fn(usize) -> String,
}

pub const FUNCTIONS: [Large; 3] = [
    Large { target: RISCV, pass: "riscv-fold-masks", function: masked_sums },
    Large { target: AMDGPU, pass: "si-i1-copies", function: divergent_booleans },
    Large { target: AMDGPU, pass: "si-optimize-exec-masking-pre-ra", function: negated_conditions },
];

/// `middle` is given the number of its part, from 1, and that of its first block. It has two blocks.
fn function(start: &str, repeats: usize, middle: impl Fn(usize, usize) -> String, end: &str) -> String {
    let middle: String = (1..=repeats).map(|part| middle(part, 2 * part - 1)).collect();
    format!("name: large\ntracksRegLiveness: true\nbody: |\n  bb.0:{start}{middle}\n    {end}\n")
}

fn masked_sums(repeats: usize) -> String {
    let start = "
    liveins: $v8, $x10, $x11
    %sum0:vrnov0 = COPY $v8
    %out:gpr = COPY $x10
    %skip:gpr = COPY $x11";
    let middle = |n: usize, side: usize| {
        let (last, from, join) = (n - 1, side - 1, side + 1);
        format!(
            "
    BEQ %skip, $x0, %bb.{join}
  bb.{side}:
    %ones{n}:vr = PseudoVMSET_M_B32 -1, 0
    %mask{n}:vmv0 = COPY %ones{n}
    %new{n}:vrnov0 = PseudoVADD_VV_M1_MASK %sum{last}, %sum{last}, %sum0, %mask{n}, 4, 5, 0
  bb.{join}:
    %sum{n}:vrnov0 = PHI %sum{last}, %bb.{from}, %new{n}, %bb.{side}
    PseudoVSE32_V_M1 %sum{n}, %out, 4, 5"
        )
    };
    function(start, repeats, middle, "PseudoRET")
}

fn divergent_booleans(repeats: usize) -> String {
    let start = "
    liveins: $vgpr0
    %x:vgpr_32 = COPY $vgpr0
    %flag0:vreg_1 = COPY %x";
    let middle = |n: usize, side: usize| {
        let (last, from, join, bound) = (n - 1, side - 1, side + 1, n % 64);
        format!(
            "
    %enter{n}:sreg_64 = V_CMP_GT_U32_e64 {bound}, %x, implicit $exec
    %rest{n}:sreg_64 = SI_IF %enter{n}, %bb.{join}, implicit-def dead $exec, implicit-def dead $scc, implicit $exec
    S_BRANCH %bb.{side}
  bb.{side}:
    %mask{n}:sreg_64 = V_CMP_EQ_U32_e64 3, %x, implicit $exec
    %new{n}:vreg_1 = COPY %mask{n}
  bb.{join}:
    %flag{n}:vreg_1 = PHI %flag{last}, %bb.{from}, %new{n}, %bb.{side}
    SI_END_CF %rest{n}, implicit-def dead $exec, implicit-def dead $scc, implicit $exec"
        )
    };
    function(start, repeats, middle, &format!("%y:vgpr_32 = COPY %flag{repeats}\n    S_ENDPGM 0, implicit %y"))
}

fn negated_conditions(repeats: usize) -> String {
    let start = "
    liveins: $vgpr0, $sgpr4_sgpr5
    %sum:vgpr_32 = COPY $vgpr0
    %condition:sreg_64_xexec = COPY $sgpr4_sgpr5";
    let middle = |n: usize, side: usize| {
        let join = side + 1;
        format!(
            "
    %bit{n}:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %condition, implicit $exec
    %not{n}:sreg_64 = V_CMP_NE_U32_e64 1, %bit{n}, implicit $exec
    $vcc = S_AND_B64 $exec, %not{n}, implicit-def dead $scc
    S_CBRANCH_VCCNZ %bb.{join}, implicit killed $vcc
  bb.{side}:
    %sum:vgpr_32 = V_ADD_U32_e32 1, %sum, implicit $exec
  bb.{join}:"
        )
    };
    function(start, repeats, middle, "S_ENDPGM 0, implicit %sum")
}
