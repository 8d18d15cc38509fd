//! The opcodes, registers and classes that the generator names, resolved once for each target.

use super::values::Kind;
use crate::generate::lookup::Lookup;
use crate::target::{NamedMask, Opcode, PerTarget, PhysReg, RegClass, SubRegIdx, Target};

macro_rules! fixed_opcodes {
    ($($variant:ident = $name:literal,)*) => {
        /// The instructions that give a function its structure. All others come from the catalog.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Op {
            $($variant,)*
        }

        /// `*` stands for the wave size.
        const OPS: &[(Op, &str)] = &[$((Op::$variant, $name),)*];
    };
}

fixed_opcodes! {
    Copy = "COPY",
    Phi = "PHI",
    ImplicitDef = "IMPLICIT_DEF",
    RegSequence = "REG_SEQUENCE",
    InsertSubreg = "INSERT_SUBREG",
    Nop = "S_NOP",
    EndProgram = "S_ENDPGM",
    Return = "SI_RETURN",
    Call = "SI_CALL",
    CallSetup = "ADJCALLSTACKUP",
    CallDestroy = "ADJCALLSTACKDOWN",
    If = "SI_IF",
    Else = "SI_ELSE",
    IfBreak = "SI_IF_BREAK",
    Loop = "SI_LOOP",
    EndCf = "SI_END_CF",
    Branch = "S_BRANCH",
    BranchScc0 = "S_CBRANCH_SCC0",
    BranchScc1 = "S_CBRANCH_SCC1",
    BranchVccz = "S_CBRANCH_VCCZ",
    BranchVccnz = "S_CBRANCH_VCCNZ",
    BranchExecz = "S_CBRANCH_EXECZ",
    BranchExecnz = "S_CBRANCH_EXECNZ",
    MaskMove = "S_MOV_B*",
    MaskSelect = "S_CSELECT_B*",
    MaskAnd = "S_AND_B*",
    MaskOr = "S_OR_B*",
    MaskXor = "S_XOR_B*",
    MaskAndNot = "S_ANDN2_B*",
    MaskOrNot = "S_ORN2_B*",
    MaskXnor = "S_XNOR_B*",
    FirstLane = "S_FF1_I32_B*",
    OrSaveExec = "S_OR_SAVEEXEC_B*",
    MoveTerm = "S_MOV_B*_term",
    OrTerm = "S_OR_B*_term",
    XorTerm = "S_XOR_B*_term",
    AndNotTerm = "S_ANDN2_B*_term",
    ScalarMove = "S_MOV_B32",
    ScalarMove64 = "S_MOV_B64",
    ScalarLiteral64 = "S_MOV_B64_IMM_PSEUDO",
    ScalarAdd = "S_ADD_I32",
    ScalarAnd = "S_AND_B32",
    ScalarOr = "S_OR_B32",
    ScalarSelect = "S_CSELECT_B32",
    ScalarAbove = "S_CMP_GT_U32",
    ScalarAtMost = "S_CMP_LE_U32",
    VectorMove = "V_MOV_B32_e32",
    VectorMove64 = "V_MOV_B64_PSEUDO",
    VectorAdd = "V_ADD_U32_e64",
    VectorAddCarryOut = "V_ADD_CO_U32_e64",
    VectorAddCarry = "V_ADDC_U32_e64",
    VectorAnd = "V_AND_B32_e64",
    VectorOr = "V_OR_B32_e64",
    VectorNot = "V_NOT_B32_e32",
    VectorShiftLeft = "V_LSHLREV_B32_e64",
    VectorAbove = "V_CMP_GT_U32_e64",
    VectorUnequal = "V_CMP_NE_U32_e64",
    VectorUnequalToVcc = "V_CMP_NE_U32_e32",
    VectorSelect = "V_CNDMASK_B32_e64",
    CountLowLanes = "V_MBCNT_LO_U32_B32_e64",
    CountHighLanes = "V_MBCNT_HI_U32_B32_e64",
    ReadFirstLane = "V_READFIRSTLANE_B32",
}

/// The widest value, in 32-bit words.
pub(super) const MAX_WORDS: u8 = 4;

/// Wider loads are used a part at a time.
const WIDEST_LOAD: usize = 16;

/// How many 32-bit inputs each register bank offers.
pub(super) const INPUTS: usize = 4;

pub(super) struct Names {
    pub target: Target,
    opcodes: Vec<Opcode>,
    pub exec: PhysReg,
    pub vcc: PhysReg,
    pub whole_vcc: PhysReg,
    pub scc: PhysReg,
    pub vector_inputs: [PhysReg; INPUTS],
    pub scalar_inputs: [PhysReg; INPUTS],
    /// Registers that hold no input.
    pub spare_vectors: [PhysReg; 3],
    pub vector_pointers: [PhysReg; 2],
    /// One to memory that is only read, one to memory that is also written.
    pub scalar_pointers: [PhysReg; 2],
    pub callee: PhysReg,
    pub return_address: PhysReg,
    pub stack_pointer: PhysReg,
    pub stack_resource: PhysReg,
    pub callee_saved: Option<NamedMask>,
    /// What a custom mask may preserve, in groups that are preserved whole.
    pub preservable: Vec<Vec<PhysReg>>,
    /// Lane masks, and lane masks that every operand accepts.
    pub mask_classes: [RegClass; 2],
    boolean: RegClass,
    scalars: [RegClass; MAX_WORDS as usize],
    vectors: [RegClass; MAX_WORDS as usize],
    /// By width. Only processors that align tuples have them.
    pub accumulators: [RegClass; MAX_WORDS as usize],
    /// By first word, then by width.
    parts: [[Option<SubRegIdx>; MAX_WORDS as usize]; WIDEST_LOAD],
    /// Whether VGPR tuples start at even registers.
    pub aligns_tuples: bool,
    pub missing: Vec<String>,
}

impl Names {
    pub fn of(target: Target) -> &'static Names {
        static CACHE: PerTarget<Names> = PerTarget::new();
        CACHE.get(target, Names::new)
    }

    fn new(target: Target) -> Names {
        let lookup = Lookup::new(target);
        let (reg, class) = (|name: &str| lookup.reg(name), |name: &str| lookup.class(name));
        let by_wave = |wave32, wave64| if target.is_wave32() { wave32 } else { wave64 };
        let aligns_tuples = target.has_feature("gfx90a-insts");
        let tuple = |bits| class(&format!("vreg_{bits}{}", if aligns_tuples { "_align2" } else { "" }));
        let part = |first, words| {
            target.sub_index(&(first..first + words).map(|word| format!("sub{word}")).collect::<Vec<_>>().join("_"))
        };
        let with_parts = |name| target.sub_regs(reg(name)).map(|part| part.1).chain([reg(name)]).collect();
        Names {
            target,
            opcodes: OPS.iter().map(|op| lookup.opcode(&op.1.replace('*', by_wave("32", "64")))).collect(),
            exec: reg(by_wave("exec_lo", "exec")),
            vcc: reg(by_wave("vcc_lo", "vcc")),
            whole_vcc: reg("vcc"),
            scc: reg("scc"),
            vector_inputs: ["vgpr0", "vgpr1", "vgpr2", "vgpr3"].map(reg),
            scalar_inputs: ["sgpr4", "sgpr5", "sgpr6", "sgpr7"].map(reg),
            spare_vectors: ["vgpr8", "vgpr9", "vgpr10"].map(reg),
            vector_pointers: ["vgpr4_vgpr5", "vgpr6_vgpr7"].map(reg),
            scalar_pointers: ["sgpr8_sgpr9", "sgpr10_sgpr11"].map(reg),
            callee: reg("sgpr12_sgpr13"),
            return_address: reg("sgpr30_sgpr31"),
            stack_pointer: reg("sgpr32"),
            stack_resource: reg("sgpr0_sgpr1_sgpr2_sgpr3"),
            // With AGPRs, the calling convention preserves some of those too.
            callee_saved: target.mask(if aligns_tuples { "csr_amdgpu_gfx90ainsts" } else { "csr_amdgpu" }),
            preservable: ["sgpr32_sgpr33", "vgpr2_vgpr3", "vgpr40", "sgpr6_sgpr7", "sgpr34", "vcc"]
                .map(with_parts)
                .into(),
            mask_classes: [by_wave("sreg_32", "sreg_64"), by_wave("sreg_32_xm0_xexec", "sreg_64_xexec")].map(class),
            boolean: class("vreg_1"),
            scalars: ["sreg_32", "sreg_64", "sgpr_96", "sgpr_128"].map(class),
            vectors: [class("vgpr_32"), tuple(64), tuple(96), tuple(128)],
            accumulators: ["agpr_32", "areg_64_align2", "areg_96_align2", "areg_128_align2"].map(class),
            parts: std::array::from_fn(|first| std::array::from_fn(|words| part(first, words + 1))),
            aligns_tuples,
            missing: lookup.missing(),
        }
    }

    pub fn opcode(&self, op: Op) -> Opcode {
        self.opcodes[op as usize]
    }

    pub fn op(&self, opcode: Opcode) -> Option<Op> {
        self.opcodes.iter().position(|&known| known == opcode).map(|index| OPS[index].0)
    }

    /// The class that instruction selection gives to a value of `kind`.
    pub fn class(&self, kind: Kind) -> RegClass {
        match kind {
            Kind::Scalar(words) => self.scalars[usize::from(words - 1)],
            Kind::Vector(words) => self.vectors[usize::from(words - 1)],
            Kind::Mask => self.mask_classes[0],
            Kind::Boolean => self.boolean,
        }
    }

    pub fn part(&self, first: u8, words: u8) -> SubRegIdx {
        self.parts[usize::from(first)][usize::from(words - 1)].expect("every run of up to four words has an index")
    }

    /// The integer that is as wide as a lane mask.
    pub fn ballot(&self) -> Kind {
        Kind::Scalar(if self.target.is_wave32() { 1 } else { 2 })
    }
}
