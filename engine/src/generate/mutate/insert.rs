//! Mutations that add an instruction.

use arbitrary::Unstructured;

use super::site::{self, Value, pick};
use super::{observe, operands};
use crate::generate::Choose;
use crate::mir::{Function, Inst, InstData, Operand, Reg, RegFlags, RegOperand};
use crate::target::{Arch, Generic, InstFlags};

/// A result gets one more use: by a twin of an instruction that reads it, or by an observer.
pub(super) fn another_use(function: &mut Function, inst: Inst, u: &mut Unstructured) -> Option<()> {
    if u.chance(40) {
        let result = Value::at(function, inst, 0).filter(|_| function.desc(inst).defs > 0)?;
        return observe::value(function, function.block_of(inst)?, result.operand);
    }
    let twin = twin_with_new_results(function, inst)?;
    site::insert_before(function, inst, twin).map(drop)
}

pub(super) fn twin_with_new_results(function: &mut Function, inst: Inst) -> Option<InstData> {
    let mut twin = twin(function, inst);
    for index in 0..twin.explicit().len() {
        let Some(def) = twin.operands[index].reg_mut().filter(|reg| reg.is_def()) else { continue };
        def.reg = site::register_like(function, def.reg.virt().filter(|_| def.sub.is_none())?)?.into();
    }
    let is_tied = (0..twin.operands.len()).any(|index| function.tied_def(inst, index).is_some());
    (!is_tied || function.is_ssa()).then_some(twin)
}

/// An earlier result is computed again just before `inst`, perhaps from other sources.
pub(super) fn redefinition(function: &mut Function, inst: Inst, u: &mut Unstructured) -> Option<()> {
    let is_ssa = function.is_ssa();
    let can_redefine = |&earlier: &Inst| {
        let mut defs = function[earlier].defs().peekable();
        defs.peek().is_some() && defs.all(|def| !def.has(RegFlags::UNDEF) && (!is_ssa || def.reg.virt().is_none()))
    };
    let earlier = pick(u, repeatable(function, inst).filter(can_redefine))?;
    let twin = twin(function, earlier);
    let twin = site::insert_before(function, inst, twin)?;
    // Where no other source fits, the same value again is still a second definition.
    operands::replace(function, twin, u).or(Some(()))
}

/// A source goes through a copy.
pub(super) fn copy(function: &mut Function, inst: Inst, u: &mut Unstructured) -> Option<()> {
    let index = pick(u, site::sources(function, inst))?;
    let source = Value::at(function, inst, index)?.operand;
    let copy = site::register_like(function, source.reg.virt().filter(|_| source.sub.is_none())?)?;
    site::keep_alive(function, source.reg);
    let opcode = function.target().generic_opcode(Generic::Copy);
    site::insert_before(function, inst, InstData::new(opcode, [RegOperand::def(copy).into(), source.into()]))?;
    site::set_source(function, inst, index, RegOperand::read(copy));
    Some(())
}

/// Something with an effect comes between `inst` and what it reads: an earlier store again, or a stock instruction.
pub(super) fn in_between(function: &mut Function, inst: Inst, u: &mut Unstructured) -> Option<()> {
    let target = function.target();
    let is_store = |&earlier: &Inst| {
        let data = &function[earlier];
        function.desc(earlier).is(InstFlags::MAY_STORE) && data.defs().next().is_none() && !site::names_its_memory(data)
    };
    let build = |name, operands: &[Operand]| Some(InstData::build(target, target.opcode(name)?, operands.to_vec()));
    let data = match (pick(u, repeatable(function, inst).filter(is_store)), target.arch()) {
        (Some(store), _) => twin(function, store),
        (None, Arch::Riscv) => {
            let zero = target.reg("x0")?.into();
            build("SW", &[zero, zero, 1024.into()])?
        }
        (None, Arch::Amdgpu) if u.chance(50) => build("S_CMP_EQ_U32", &[0.into(), u.between(0, 1).into()])?,
        (None, Arch::Amdgpu) => build("S_NOP", &[0.into()])?,
    };
    site::insert_before(function, inst, data).map(drop)
}

/// The plain instructions shortly before `inst` whose sources still hold values there.
fn repeatable(function: &Function, inst: Inst) -> impl Iterator<Item = Inst> {
    let values = site::earlier_values(function, inst);
    let is_at_hand = move |source: &RegOperand| {
        let holds = |value: &Value| (value.operand.reg, value.operand.sub) == (source.reg, source.sub);
        !source.reads() || source.reg.virt().is_none() || values.iter().any(holds)
    };
    site::earlier_instructions(function, inst)
        .filter(move |&earlier| site::is_plain(function, earlier) && function[earlier].uses().all(&is_at_hand))
}

/// `inst` for use at another place: without liveness flags, and with its sources kept alive.
fn twin(function: &mut Function, inst: Inst) -> InstData {
    let mut twin = InstData { trailer: None, ..function[inst].clone() };
    twin.regs_mut().for_each(|reg| reg.flags -= RegFlags::KILL | RegFlags::DEAD);
    for source in twin.regs().filter(|reg| reg.reads() && reg.reg != Reg::None) {
        site::keep_alive(function, source.reg);
    }
    twin
}
