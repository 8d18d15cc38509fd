//! Mutations that change an immediate or a modifier, or put a constant in a register's place.

use arbitrary::Unstructured;

use super::site::{self, pick};
use crate::generate::Choose;
use crate::generate::relatives::NOTABLE;
use crate::isa::amdgpu::{self, Encoding, Form, Op, Role, Sel, Ty, Unused};
use crate::isa::riscv::{self, Decoded, ImmRange, ScalarMeaning, ScalarRole, VLMAX, VectorOperand};
use crate::mir::{Function, Inst};
use crate::target::{Arch, OperandDesc};

/// An operand's index, and a value for it.
type Change = (usize, i64);

pub(super) fn change(function: &mut Function, inst: Inst, u: &mut Unstructured) -> Option<()> {
    if site::names_its_memory(&function[inst]) {
        return None;
    }
    let changes = match function.target().arch() {
        Arch::Amdgpu => amdgpu_changes(function, inst, u),
        Arch::Riscv => riscv_changes(function, inst, u)?,
    };
    let is_new = |&(index, value): &Change| function[inst].imm(index) != Some(value);
    let (index, value) = pick(u, changes.into_iter().filter(is_new))?;
    *function[inst].operands.get_mut(index)? = value.into();
    Some(())
}

fn riscv_changes(function: &Function, inst: Inst, u: &mut Unstructured) -> Option<Vec<Change>> {
    let data = &function[inst];
    let within = |u: &mut Unstructured, ImmRange { min, max }| {
        let range = i64::from(min)..=i64::from(max);
        pick(u, NOTABLE.into_iter().chain([min.into(), max.into()]).filter(|value| range.contains(value)))
    };
    let mut changes = Vec::new();
    match riscv::Isa::of(function.target()).decode(data.opcode)? {
        Decoded::Scalar(scalar) if matches!(scalar.meaning, ScalarMeaning::Compute { .. }) => {
            for (role, index) in scalar.sources.iter().zip(usize::from(scalar.result.is_some())..) {
                // The offset of a symbol or a stack object is not a free choice.
                if let ScalarRole::Imm(range) = *role
                    && data.operands.iter().all(|operand| operand.reg().is_some() || operand.imm().is_some())
                {
                    changes.push((index, within(u, range)?));
                }
            }
        }
        Decoded::Scalar(_) => {}
        Decoded::Vector(vector) => {
            let vtype = vector.vtype(data.imm(vector.at.sew.into())?)?;
            for (source, index) in vector.sources(vtype).zip(usize::from(vector.at.sources)..) {
                if let VectorOperand::Imm(range) = source {
                    changes.push((index, within(u, range)?));
                }
            }
            changes.extend(vector.at.avl.map(|index| (index.into(), u.pick(&[VLMAX, 1, 2, 3, 4, 8, 31]))));
            changes.extend(vector.at.policy.map(|index| (index.into(), u.between(0, 3))));
        }
    }
    Some(changes)
}

fn amdgpu_changes(function: &Function, inst: Inst, u: &mut Unstructured) -> Vec<Change> {
    let (data, desc, isa) = (&function[inst], function.desc(inst), amdgpu::Isa::of(function.target()));
    let takes_constant =
        |&index: &usize| desc.operands.get(index).is_some_and(|operand| operand.kind >= OperandDesc::FIRST_TARGET_KIND);
    let sources = site::sources(function, inst).into_iter().filter(takes_constant);
    let mut changes: Vec<_> = sources.map(|index| (index, u.pick(&NOTABLE))).collect();

    let Some((form, alu)) = isa.decode(data.opcode).and_then(|form| Some((form, form.row.alu()?))) else {
        return changes;
    };
    for (index, &role) in form.roles().iter().enumerate() {
        let Some(old) = data.imm(index) else { continue };
        let value = match role {
            Role::SrcSel(_) | Role::DstSel => u.pick(&Sel::ALL) as i64,
            Role::DstUnused if old != Unused::Preserve as i64 => u.pick(&[Unused::Pad, Unused::SignExtend]) as i64,
            Role::Clamp if matches!(alu.op, Op::Add | Op::Sub) => i64::from(old == 0),
            Role::Mods(_) if alu.packed => old ^ u.pick(&[Form::OP_SEL, Form::OP_SEL_HI]),
            Role::Mods(source) if alu.sources().nth(source.into()) == Some(Ty::F64) => {
                old ^ u.pick(&[Form::NEG, Form::ABS])
            }
            Role::Mods(_) if form.encoding == Encoding::Sdwa && !alu.flag_in => old ^ isa.sdwa_sext(),
            _ => continue,
        };
        changes.push((index, value));
    }
    changes
}
