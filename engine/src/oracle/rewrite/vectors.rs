//! What is unusual about the RISC-V vector instructions of a rewrite.
//!
//! Most rewrites of them change a length or a policy, and so read alike. Their bugs differ in
//! which elements matter, and that is decided by the operation and by its readers.

use super::Aspect;
use crate::isa::riscv::{Addressing, Isa, VectorMeaning};
use crate::mir::{Function, Inst, MemFlags, Reg};
use crate::target::Arch;

/// The circumstances of the instructions `edited`. Readers count only if all of those are `kept`, with other operands.
pub(super) fn circumstances(f: &Function, edited: &[Inst], kept: bool) -> Vec<Aspect> {
    if f.target().arch() != Arch::Riscv {
        return Vec::new();
    }
    let isa = Isa::of(f.target());
    let row = |inst: Inst| isa.vector(f[inst].opcode);
    let meaning = |inst: Inst| row(inst).map(|row| row.family.meaning);
    let vectors = || edited.iter().copied().filter(|&inst| row(inst).is_some());
    let reduces = |inst: Inst| matches!(meaning(inst), Some(VectorMeaning::Reduce { .. }));
    let ratio = |inst: Inst| {
        let row = row(inst).filter(|_| !reduces(inst) && edited.contains(&inst))?;
        Some(row.vtype(f[inst].imm(row.at.sew.into())?)?.ratio_log2())
    };
    let is_cast = |inst: Inst| {
        ratio(inst).is_some_and(|own| readers(f, inst).into_iter().filter_map(ratio).any(|other| other != own))
    };

    let readers: Vec<_> = vectors().filter(|_| kept).flat_map(|inst| readers(f, inst)).collect();
    let stores_a_mask = |&inst: &Inst| meaning(inst) == Some(VectorMeaning::Store(Addressing::Mask));
    let loads_volatile =
        |&inst: &Inst| f[inst].memory.iter().any(|access| access.flags.contains(MemFlags::LOAD | MemFlags::VOLATILE));
    let rows = [
        (Aspect::Reduction, vectors().any(reduces)),
        (Aspect::Cast, vectors().any(is_cast)),
        (Aspect::StoredMask, readers.iter().any(stores_a_mask)),
        (Aspect::FeedsVolatileLoad, readers.iter().any(loads_volatile)),
        (Aspect::FeedsPhi, readers.iter().any(|&inst| f.is_phi(inst))),
    ];
    rows.into_iter().filter(|row| row.1).map(|row| row.0).collect()
}

/// The instructions that read the result of `producer`, also through copies and PHIs.
fn readers(f: &Function, producer: Inst) -> Vec<Inst> {
    let (mut pending, mut readers) = (vec![producer], Vec::new());
    while let Some(producer) = pending.pop() {
        let Some(result) = f[producer].defs().map(|def| def.reg).find(|reg| matches!(reg, Reg::Virt(_))) else {
            continue;
        };
        for inst in f.all_insts().filter(|&inst| f[inst].uses().any(|source| source.reg == result)) {
            if !readers.contains(&inst) {
                readers.push(inst);
                pending.extend((f.is_copy(inst) || f.is_phi(inst)).then_some(inst));
            }
        }
    }
    readers
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mir::Module;
    use crate::testing;

    /// The circumstances of the vector instructions of `body` that have a result.
    fn of(body: &str, kept: bool) -> Vec<Aspect> {
        let body: String = body.lines().map(|line| format!("    {}\n", line.trim())).collect();
        let text = format!("---\nname: f\nbody: |\n  bb.0:\n    %0:vr = COPY $v8\n{body}...\n");
        let f = &Module::parse(&text, testing::riscv(22)).unwrap().functions[0];
        let edited: Vec<_> =
            f.all_insts().filter(|&inst| !f.is_copy(inst) && f[inst].defs().next().is_some()).collect();
        circumstances(f, &edited, kept)
    }

    #[test]
    fn a_reduction_is_no_cast() {
        let body = "%1:vr = PseudoVREDSUM_VS_MF2_E32 %0, %0, %0, 2, 5, 0
                    %2:vr = PseudoVMV_V_V_M1 $noreg, %1, 2, 5, 0";
        assert_eq!(of(body, false), [Aspect::Reduction]);
    }

    #[test]
    fn readers_are_found_through_copies() {
        let cast = "%1:vr = PseudoVADD_VV_MF2 %0, %0, %0, 2, 5, 0
                    %2:vr = COPY %1
                    %3:vr = PseudoVMV_V_V_M1 $noreg, %2, 2, 5, 0";
        assert_eq!(of(cast, false), [Aspect::Cast]);
        let stored = "%1:vr = PseudoVMNOR_MM_B32 %0, %0, -1, 0
                      %2:vr = COPY %1
                      PseudoVSM_V_B32 %2, $x10, 1, 0";
        assert_eq!((of(stored, true), of(stored, false)), (vec![Aspect::StoredMask], vec![]));
    }
}
