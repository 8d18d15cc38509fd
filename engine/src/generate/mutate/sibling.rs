//! The mutation that gives an instruction another opcode with the same operands.

use arbitrary::Unstructured;

use super::site::pick;
use crate::isa::amdgpu;
use crate::isa::riscv::{self, Decoded, ScalarInst, ScalarMeaning, Variant, VectorFamily, VectorInst};
use crate::mir::{Function, Inst, MiFlags};
use crate::target::{Arch, InstFlags, Opcode};

pub(super) fn opcode(function: &mut Function, inst: Inst, u: &mut Unstructured) -> Option<()> {
    // Only `isa` knows which opcodes a processor has.
    let related = match function.target().arch() {
        Arch::Amdgpu => amdgpu_relatives(function, inst)?,
        Arch::Riscv => riscv_relatives(function, inst)?,
    };
    let (target, old) = (function.target(), function.desc(inst));
    let effects = InstFlags::MAY_LOAD | InstFlags::MAY_STORE | InstFlags::TERMINATOR | InstFlags::CONVERGENT;
    let is_sibling = |&opcode: &Opcode| {
        let new = target.desc(opcode);
        opcode != function[inst].opcode
            && !(new.is(effects) || old.is(effects))
            && (new.defs, &new.operands) == (old.defs, &old.operands)
            && (&new.implicit_defs, &new.implicit_uses) == (&old.implicit_defs, &old.implicit_uses)
    };
    function[inst].opcode = pick(u, related.into_iter().filter(is_sibling))?;
    function[inst].flags &= MiFlags::NO_FP_EXCEPT;
    Some(())
}

fn amdgpu_relatives(function: &Function, inst: Inst) -> Option<Vec<Opcode>> {
    let isa = amdgpu::Isa::of(function.target());
    let old = isa.decode(function[inst].opcode)?;
    let related = isa.forms().filter(|new| new.row.alu().is_some() && new.encoding == old.encoding);
    Some(related.filter(|new| new.roles() == old.roles()).map(|new| new.opcode).collect())
}

fn riscv_relatives(function: &Function, inst: Inst) -> Option<Vec<Opcode>> {
    let isa = riscv::Isa::of(function.target());
    Some(match isa.decode(function[inst].opcode)? {
        Decoded::Scalar(old) => {
            // A symbol's or a stack object's address is made by one opcode alone.
            function[inst]
                .operands
                .iter()
                .all(|operand| operand.reg().is_some() || operand.imm().is_some())
                .then_some(())?;
            let computes = |scalar: &ScalarInst| matches!(scalar.meaning, ScalarMeaning::Compute { .. });
            let is_like = |new: &ScalarInst| (new.result, &new.sources) == (old.result, &old.sources);
            isa.scalars().filter(|new| computes(old) && computes(new) && is_like(new)).map(|new| new.opcode).collect()
        }
        Decoded::Vector(old) => {
            let vtype = old.vtype(function[inst].imm(old.at.sew.into())?)?;
            let variant = Variant { tied: old.tied, ..Variant::new(old.form, vtype, old.masked) };
            let is_like = |new: &&VectorInst| {
                (new.at, new.result(vtype), new.sew_operand(vtype))
                    == (old.at, old.result(vtype), old.sew_operand(vtype))
                    && new.sources(vtype).eq(old.sources(vtype))
                    && new.family.is_float() == old.family.is_float()
            };
            let related = VectorFamily::all().iter().filter_map(|family| isa.select(family, variant));
            related.filter(is_like).map(|new| new.opcode).collect()
        }
    })
}
