//! The opcodes, registers and classes that depend on the wave size.

use crate::target::{Opcode, PhysReg, RegClass, Target};

/// What handles lane masks: the `B32` opcodes and `$exec_lo` in wave32, the `B64` ones and `$exec` in wave64.
pub(crate) struct LaneMasks {
    /// 32 or 64.
    pub lanes: u32,
    pub exec: PhysReg,
    pub vcc: PhysReg,
    pub scc: PhysReg,
    /// `sreg_32` or `sreg_64`.
    pub class: RegClass,
    /// The class that a vector instruction's condition or carry must be in.
    pub condition_class: RegClass,
    pub vreg_1: RegClass,
    pub mov: Opcode,
    pub and: Opcode,
    pub or: Opcode,
    pub andn2: Opcode,
    pub orn2: Opcode,
    pub cselect: Opcode,
    pub and_saveexec: Opcode,
    pub or_saveexec: Opcode,
    pub xor_term: Opcode,
    pub andn2_term: Opcode,
}

impl LaneMasks {
    pub(super) fn new(target: Target) -> LaneMasks {
        let (lanes, exec, vcc, class, condition_class) = if target.is_wave32() {
            (32, "exec_lo", "vcc_lo", "sreg_32", "sreg_32_xm0_xexec")
        } else {
            (64, "exec", "vcc", "sreg_64", "sreg_64_xexec")
        };
        let reg = |name| target.reg(name).expect("every release has this register");
        let class_named = |name| target.class(name).expect("every release has this class");
        let opcode =
            |name, suffix| target.opcode(&format!("S_{name}_B{lanes}{suffix}")).expect("every release has this opcode");
        LaneMasks {
            lanes,
            exec: reg(exec),
            vcc: reg(vcc),
            scc: reg("scc"),
            class: class_named(class),
            condition_class: class_named(condition_class),
            vreg_1: class_named("vreg_1"),
            mov: opcode("MOV", ""),
            and: opcode("AND", ""),
            or: opcode("OR", ""),
            andn2: opcode("ANDN2", ""),
            orn2: opcode("ORN2", ""),
            cselect: opcode("CSELECT", ""),
            and_saveexec: opcode("AND_SAVEEXEC", ""),
            or_saveexec: opcode("OR_SAVEEXEC", ""),
            xor_term: opcode("XOR", "_term"),
            andn2_term: opcode("ANDN2", "_term"),
        }
    }
}
