//! What the rules need from a target's tables, looked up once.

use super::{amdgpu, riscv};
use crate::target::{Arch, Opcode, OperandDesc, PerTarget, PhysReg, Target};

pub(super) struct Facts {
    pub frame_setup: Option<Opcode>,
    pub frame_destroy: Option<Opcode>,
    /// The one register that is neither reserved nor allocatable: AMDGPU's `$scc`.
    pub condition_code: Option<PhysReg>,
    /// `$vcc` and `$vcc_lo`, where a wave has 32 lanes.
    pub narrowed_vcc: Option<(PhysReg, PhysReg)>,
    pub backend: Backend,
}

pub(super) enum Backend {
    Amdgpu(amdgpu::Facts),
    Riscv(riscv::Facts),
}

impl Facts {
    pub fn of(target: Target) -> &'static Facts {
        static FACTS: PerTarget<Facts> = PerTarget::new();
        // AMDGPU's stack grows upwards.
        let (setup, destroy) = match target.arch() {
            Arch::Amdgpu => ("ADJCALLSTACKUP", "ADJCALLSTACKDOWN"),
            Arch::Riscv => ("ADJCALLSTACKDOWN", "ADJCALLSTACKUP"),
        };
        FACTS.get(target, |target| Facts {
            frame_setup: target.opcode(setup),
            frame_destroy: target.opcode(destroy),
            condition_code: target.reg("scc"),
            narrowed_vcc: target.reg("vcc").zip(target.reg("vcc_lo")).filter(|_| target.is_wave32()),
            backend: match target.arch() {
                Arch::Amdgpu => Backend::Amdgpu(amdgpu::Facts::new(target)),
                Arch::Riscv => Backend::Riscv(riscv::Facts::new(target)),
            },
        })
    }

    /// A backend's own opcodes come last, with its pseudos first and in alphabetical order.
    pub fn is_target_independent(&self, opcode: Opcode) -> bool {
        Some(opcode) < self.frame_setup.min(self.frame_destroy)
    }
}

/// The meanings of a backend's operand kinds.
///
/// Their numbers change with every release, so each is named by an operand that has it.
pub(super) struct KindTable<T>(Vec<Option<T>>);

impl<T: Copy> KindTable<T> {
    /// Each row is an opcode, the index of an operand, and what operands of its kind mean.
    /// An opcode that the release lacks is skipped, and the first row for a kind wins.
    pub fn new(target: Target, examples: &[(&str, usize, T)]) -> KindTable<T> {
        let mut meanings = vec![None; usize::from(u8::MAX) + 1];
        for &(name, index, meaning) in examples {
            let operand = target.opcode(name).and_then(|opcode| target.desc(opcode).operands.get(index));
            if let Some(operand) = operand.filter(|operand| operand.kind >= OperandDesc::FIRST_TARGET_KIND) {
                meanings[usize::from(operand.kind)].get_or_insert(meaning);
            }
        }
        KindTable(meanings)
    }

    pub fn get(&self, operand: &OperandDesc) -> Option<T> {
        self.0[usize::from(operand.kind)]
    }
}
