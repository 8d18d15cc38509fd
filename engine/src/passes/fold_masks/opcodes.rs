//! What each opcode becomes under an all-ones mask.

use crate::isa::riscv::unmasked;
use crate::target::{InstDesc, Opcode, PerTarget, PhysReg, Target};

/// Parts of the names of masked pseudos that LLVM 18 does not pair with an unmasked form. It leaves
/// those without a passthru alone too (stores, `vcpop.m`, `vfirst.m`).
const UNPAIRED: [&str; 5] = ["SEG", "_TIED", "VMSBF", "VMSIF", "VMSOF"];

#[derive(Clone, Copy, Debug)]
pub(super) struct Fold {
    pub opcode: Opcode,
    /// The index of the mask operand.
    pub mask: u8,
    /// Whether it is a vmerge, whose false operand becomes the passthru and which gains a policy.
    pub is_merge: bool,
    pub drops_passthru: bool,
    pub drops_policy: bool,
}

pub(super) struct Opcodes {
    /// By opcode.
    folds: Vec<Option<Fold>>,
    vmsets: Vec<Opcode>,
    pub v0: PhysReg,
}

impl Opcodes {
    pub fn of(target: Target) -> &'static Opcodes {
        static OPCODES: PerTarget<Opcodes> = PerTarget::new();
        OPCODES.get(target, |target| {
            let has_vectors = target.has_feature("zve32x");
            Opcodes {
                folds: target.opcodes().map(|opcode| has_vectors.then(|| fold(target, opcode)).flatten()).collect(),
                vmsets: target.opcodes().filter(|&op| target.opcode_name(op).starts_with("PseudoVMSET_M_")).collect(),
                v0: target.reg("v0").expect("RISC-V has $v0"),
            }
        })
    }

    pub fn fold(&self, opcode: Opcode) -> Option<Fold> {
        self.folds[opcode.index()]
    }

    pub fn is_vmset(&self, opcode: Opcode) -> bool {
        self.vmsets.contains(&opcode)
    }
}

fn fold(target: Target, from: Opcode) -> Option<Fold> {
    let name = target.opcode_name(from);
    let merge_lmul = name.strip_prefix("PseudoVMERGE_VVM_");
    let opcode = match merge_lmul {
        Some(lmul) => target.opcode(&format!("PseudoVMV_V_V_{lmul}"))?,
        None => unmasked(target, from).filter(|_| !UNPAIRED.iter().any(|part| name.contains(part)))?,
    };
    let (masked, plain) = (target.desc(from), target.desc(opcode));
    let is_mask = |&index: &usize| target.operand_class(from, index).is_some_and(|c| target.class_name(c) == "vmv0");
    let mask = (masked.defs.into()..masked.operands.len()).find(is_mask).filter(|_| has_passthru(masked))? as u8;
    let is_merge = merge_lmul.is_some();
    let drops_passthru = is_merge || !has_passthru(plain);
    let drops_policy = masked.operands.len() > plain.operands.len() + 1 + usize::from(drops_passthru);
    Some(Fold { opcode, mask, is_merge, drops_passthru, drops_policy })
}

fn has_passthru(desc: &InstDesc) -> bool {
    desc.operands.get(usize::from(desc.defs)).is_some_and(|operand| operand.tied_to == Some(0))
}
