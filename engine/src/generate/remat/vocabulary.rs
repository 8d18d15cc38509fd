//! What each target's functions are built from, as MIR text with holes.
//!
//! | hole | is filled with |
//! | --- | --- |
//! | `<s>`, `<v>` | a scalar or a vector value that is in scope |
//! | `<i>` | a small immediate |
//! | `<o>` | an offset that no other store has |
//! | `<0>` to `<3>` | a register of the construct's own |
//! | `<b>` | the block that the construct branches to |
//! | `<mask>`, `<exec>`, `<w>` | the class of a lane mask, the execution mask, and the wave size |

use crate::target::{Arch, Target};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Scalar,
    Vector,
}

/// How one [`Kind`] of value is held, made and observed.
pub(super) struct Values {
    pub class: &'static str,
    /// A class of two such values, and its subregister indices.
    pub pair: Option<(&'static str, [&'static str; 2])>,
    /// What may follow `%n =`, each with its weight. The first for vectors reads only scalars.
    pub makers: &'static [(u32, &'static str)],
    /// `<x>` is the value.
    pub observer: &'static str,
}

/// Control flow around a body.
#[derive(Clone, Copy)]
pub(super) struct Construct {
    pub weight: u32,
    /// A loop branches to the body's first block, and a condition to the block after the body.
    pub is_loop: bool,
    pub before: &'static str,
    /// In a loop, this steps the counter `<0>`, which the body may read.
    pub head: &'static str,
    pub tail: &'static str,
    pub after: &'static str,
}

pub(super) struct Vocabulary {
    /// It defines `%0`, which only templates read, and `%1`, a scalar.
    pub entry: &'static str,
    pub exit: &'static str,
    pub jump: &'static str,
    pub scalars: Values,
    pub vectors: Option<Values>,
    pub constructs: &'static [Construct],
}

impl Vocabulary {
    pub fn of(target: Target) -> Vocabulary {
        match target.arch() {
            Arch::Amdgpu => AMDGPU,
            Arch::Riscv if target.has_feature("v") => RISCV,
            Arch::Riscv => Vocabulary { vectors: None, ..RISCV },
        }
    }

    pub fn values(&self, kind: Kind) -> &Values {
        self.vectors.as_ref().filter(|_| kind == Kind::Vector).unwrap_or(&self.scalars)
    }
}

const CONDITION: Construct = Construct { weight: 1, is_loop: false, before: "", head: "", tail: "", after: "" };
const LOOP: Construct = Construct { is_loop: true, ..CONDITION };

const AMDGPU: Vocabulary = Vocabulary {
    entry: "liveins: $vgpr0, $sgpr4\n%0:vgpr_32 = COPY $vgpr0\n%1:sreg_32 = COPY $sgpr4",
    exit: "S_ENDPGM 0",
    jump: "S_BRANCH <b>",
    scalars: Values {
        class: "sreg_32",
        pair: Some(("sgpr_64", ["sub0", "sub1"])),
        makers: &[
            (4, "S_MOV_B32 <i>"),
            (4, "S_MUL_I32 <s>, <s>"),
            (3, "S_BREV_B32 <s>"),
            // These two cannot be rematerialized.
            (1, "S_ADD_I32 <s>, <s>, implicit-def dead $scc"),
            (1, "COPY <s>"),
        ],
        observer: "S_NOP 0, implicit <x>",
    },
    vectors: Some(Values {
        class: "vgpr_32",
        pair: Some(("vreg_64_align2", ["sub0", "sub1"])),
        makers: &[
            (4, "V_MOV_B32_e32 <s>, implicit $exec"),
            (5, "V_MOV_B32_e32 <i>, implicit $exec"),
            (2, "nofpexcept V_CVT_I32_F64_e32 <i>, implicit $mode, implicit $exec"),
            (8, "V_ADD_U32_e32 <v>, <v>, implicit $exec"),
            (6, "V_XOR_B32_e32 <s>, <v>, implicit $exec"),
            (3, "V_NOT_B32_e32 <v>, implicit $exec"),
            (2, "V_ADD3_U32_e64 <v>, <v>, <v>, implicit $exec"),
            (2, "V_XOR_B32_e32 <i>, %0, implicit $exec"),
            // These two cannot be rematerialized.
            (1, "V_MOV_B32_e32 <i>, implicit $exec, implicit-def dead $m0"),
            (1, "COPY <v>"),
        ],
        observer: "S_NOP 0, implicit <x>",
    }),
    constructs: &[
        Construct {
            before: "S_CMP_LT_U32 <s>, <s>, implicit-def $scc\nS_CBRANCH_SCC1 <b>, implicit $scc",
            ..CONDITION
        },
        Construct {
            before: "<0>:<mask> = V_CMP_LT_U32_e64 <v>, %0, implicit $exec
                     <1>:<mask> = S_AND_SAVEEXEC_B<w> <0>, implicit-def $exec, implicit-def dead $scc, implicit $exec
                     S_CBRANCH_EXECZ <b>, implicit $exec",
            after: "<exec> = S_OR_B<w> <exec>, <1>, implicit-def dead $scc",
            ..CONDITION
        },
        Construct {
            before: "<0>:sreg_32 = S_MOV_B32 0",
            head: "<0> = S_ADD_I32 <0>, 1, implicit-def dead $scc",
            tail: "S_CMP_LT_U32 <0>, 2, implicit-def $scc\nS_CBRANCH_SCC1 <b>, implicit $scc",
            ..LOOP
        },
        // Each lane leaves after its own number of iterations.
        Construct {
            weight: 2,
            before: "<0>:sreg_32 = S_MOV_B32 0
                     <1>:<mask> = S_MOV_B<w> 0
                     <2>:vgpr_32 = V_AND_B32_e32 3, %0, implicit $exec",
            head: "<0> = S_ADD_I32 <0>, 1, implicit-def dead $scc",
            tail: "<3>:<mask> = V_CMP_GE_U32_e64 <0>, <2>, implicit $exec
                   <1> = S_OR_B<w> <3>, <1>, implicit-def dead $scc
                   <exec> = S_ANDN2_B<w>_term <exec>, <1>, implicit-def dead $scc
                   S_CBRANCH_EXECNZ <b>, implicit $exec",
            after: "<exec> = S_OR_B<w> <exec>, <1>, implicit-def dead $scc",
            ..LOOP
        },
    ],
};

const RISCV: Vocabulary = Vocabulary {
    entry: "liveins: $x10, $x11\n%0:gpr = COPY $x10\n%1:gprnox0 = COPY $x11",
    exit: "PseudoRET",
    jump: "PseudoBR <b>",
    scalars: Values {
        class: "gprnox0",
        pair: None,
        makers: &[
            (2, "ADDI $x0, <i>"),
            (2, "LUI <i>"),
            (5, "ADDI <s>, <i>"),
            (3, "XORI <s>, <i>"),
            (1, "ORI <s>, <i>"),
            // These two cannot be rematerialized.
            (2, "ADD <s>, <s>"),
            (1, "COPY <s>"),
        ],
        observer: "SW <x>, %0, <o>",
    },
    vectors: Some(Values {
        class: "vr",
        pair: Some(("vrm2", ["sub_vrm1_0", "sub_vrm1_1"])),
        makers: &[
            // No scalar opcode with two sources can be rematerialized, so diamonds close here.
            (6, "PseudoVMV_V_X_M1 $noreg, <s>, <s>, 5, 0"),
            (1, "PseudoVMV_V_I_M1 $noreg, <i>, 4, 5, 0"),
            (1, "PseudoVID_V_M1 $noreg, <s>, 5, 0"),
            // This one cannot be rematerialized.
            (1, "PseudoVADD_VV_M1 $noreg, <v>, <v>, 4, 5, 0"),
        ],
        observer: "<0>:gpr = PseudoVMV_X_S <x>, 5\nSW <0>, %0, <o>",
    }),
    constructs: &[
        Construct { before: "BLTU <s>, <s>, <b>", ..CONDITION },
        Construct {
            before: "<0>:gprnox0 = ADDI $x0, 2",
            head: "<0> = ADDI <0>, -1",
            tail: "BNE <0>, $x0, <b>",
            ..LOOP
        },
    ],
};
