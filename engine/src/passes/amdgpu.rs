//! What both AMDGPU passes need to know beyond [`Isa`].

use crate::isa::amdgpu::{Control, Isa, Kind};
use crate::mir::{Function, Inst, Reg, RegOperand};
use crate::target::{Opcode, PerTarget, RegClass, Target};

/// The opcodes and classes that do not depend on the wave size.
pub(super) struct Vocabulary {
    pub s_cmp_lg_u32: Opcode,
    pub s_cselect_b32: Opcode,
    pub v_cmp_ne_u32_e32: Opcode,
    pub v_cmp_ne_u32_e64: Opcode,
    pub v_cmp_ne_u64: Opcode,
    pub v_cndmask: Opcode,
    pub sreg_32: RegClass,
    pub vgpr_32: RegClass,
}

impl Vocabulary {
    pub fn of(target: Target) -> &'static Vocabulary {
        static CACHE: PerTarget<Vocabulary> = PerTarget::new();
        CACHE.get(target, |target| {
            let opcode = |name| target.opcode(name).expect("every release has this opcode");
            let class = |name| target.class(name).expect("every release has this class");
            Vocabulary {
                s_cmp_lg_u32: opcode("S_CMP_LG_U32"),
                s_cselect_b32: opcode("S_CSELECT_B32"),
                v_cmp_ne_u32_e32: opcode("V_CMP_NE_U32_e32"),
                v_cmp_ne_u32_e64: opcode("V_CMP_NE_U32_e64"),
                v_cmp_ne_u64: opcode("V_CMP_NE_U64_e64"),
                v_cndmask: opcode("V_CNDMASK_B32_e64"),
                sreg_32: class("sreg_32"),
                vgpr_32: class("vgpr_32"),
            }
        })
    }
}

impl Isa {
    pub(super) fn control(&self, function: &Function, inst: Inst) -> Option<Control> {
        if let Kind::Control(control) = self.decode(function[inst].opcode)?.row.kind { Some(control) } else { None }
    }

    /// Whether `inst` may change exec. Control-flow lowering marks its copies of exec with an
    /// `implicit-def`, which only keeps them in place; and a call returns with the exec that it got.
    pub(super) fn writes_exec(&self, function: &Function, inst: Inst) -> bool {
        let is_exec = |def: &&RegOperand| def.reg.phys().is_some_and(|reg| self.target.overlap(reg, self.masks.exec));
        function[inst].defs().filter(is_exec).any(|def| !(def.is_implicit() && function.is_copy(inst)))
    }

    /// The width of what `operand` names.
    pub(super) fn bits(&self, function: &Function, operand: &RegOperand) -> Option<u32> {
        match (operand.reg, operand.sub) {
            (_, Some(sub)) => Some(self.target.sub_bits(sub).len() as u32),
            (Reg::Virt(reg), None) => function[reg].class().map(|class| self.target.class_bits(class)),
            (Reg::Phys(reg), None) => {
                self.place(reg).map(|place| place.half.map_or(32 * u32::from(place.dwords), |_| 16))
            }
            (Reg::None, None) => None,
        }
    }
}
