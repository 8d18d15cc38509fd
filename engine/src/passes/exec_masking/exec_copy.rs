//! ```text
//! %e = COPY $exec
//! %m = S_AND %e, %c          =>       %m = S_AND $exec, %c
//! ```
//!
//! It applies to the last copy of exec near the end of a block. The copy must be the register's only
//! definition, its one reader must follow in the same block with no write to exec in between, and
//! that operand must be able to take exec.

use smallvec::SmallVec;

use super::editor::Editor;
use super::span;
use crate::faults;
use crate::isa::amdgpu::{Bank, Role, Unit};
use crate::mir::{Block, Inst, Operand, Reg, RegFlags, RegOperand, VReg};
use crate::passes::Guards;
use crate::target::{PhysReg, Target};

/// How many instructions from the end of a block the copy may be.
const WINDOW: usize = 10;

/// Returns the register that is gone.
pub(super) fn fold(editor: &mut Editor, block: Block) -> Option<VReg> {
    let (function, exec) = (&*editor.function, editor.isa.masks.exec);
    let copy = function.insts(block).rev().filter(|&inst| !function[inst].bundled).take(WINDOW).find(|&inst| {
        let data = &function[inst];
        function.is_copy(inst)
            && editor.is_exec(data.operands.get(1))
            && data.reg(0).is_some_and(|def| def.sub.is_none())
    })?;
    let saved = function[copy].operands[0].vreg().filter(|&reg| editor.counts(reg).uses == 1)?;
    let (reader, index) = function.insts(block).rev().filter(|&inst| !function.is_debug(inst)).find_map(|inst| {
        let is_use =
            |operand: &Operand| operand.reg().is_some_and(|operand| operand.is_use() && operand.reg == saved.into());
        Some((inst, function[inst].operands.iter().position(is_use)?))
    })?;
    if !can_take_exec(editor, reader, index) {
        return None;
    }

    let is_sole = editor.counts(saved).defs == 1 && editor.intervals.slots().precedes(copy, reader);
    editor
        .guards
        .require(Guards::COPY_NOT_SOLE_DEFINITION, is_sole || faults::planted("exec-copy-second-definition"))?;
    let crosses_write = span::between(function, copy, reader).any(|inst| editor.isa.writes_exec(function, inst));
    editor
        .guards
        .require(Guards::COPY_ACROSS_EXEC_WRITE, !crosses_write || faults::planted("exec-copy-across-exec-write"))?;
    let replacement = renamed(function.target(), function[reader].reg(index)?, exec);
    let is_plain = function[copy].defs().skip(1).all(|def| function.overlaps(def, exec))
        && editor.isa.bits(function, &RegOperand::read(saved)) == Some(editor.isa.masks.lanes)
        && function.tied_def(reader, index).is_none()
        && !function.is_in_bundle(copy);
    editor.guards.require(Guards::UNUSUAL_OPERANDS, is_plain && replacement.reg != Reg::None)?;

    editor.remove(copy);
    editor.edit(reader, |data| data.operands[index] = replacement.into());
    Some(saved)
}

/// `operand`, reading the same part of exec.
fn renamed(target: Target, operand: &RegOperand, exec: PhysReg) -> RegOperand {
    let reg = operand.sub.map_or(Some(exec), |sub| target.sub_reg(exec, sub)).map_or(Reg::None, Reg::Phys);
    RegOperand { reg, sub: None, flags: operand.flags - RegFlags::RENAMABLE, ..*operand }
}

pub(super) fn rename_in_debug_values(editor: &mut Editor, mut folded: Vec<VReg>) {
    let (function, exec) = (&mut *editor.function, editor.isa.masks.exec);
    let target = function.target();
    folded.sort_unstable();
    let debug: Vec<_> = function.all_insts().filter(|&inst| !folded.is_empty() && function.is_debug(inst)).collect();
    for inst in debug {
        for operand in function[inst].regs_mut() {
            if operand.reg.virt().is_some_and(|reg| folded.binary_search(&reg).is_ok()) {
                *operand = renamed(target, operand, exec);
            }
        }
    }
}

fn can_take_exec(editor: &Editor, reader: Inst, index: usize) -> bool {
    let (function, isa) = (&*editor.function, editor.isa);
    let Some(operand) = function[reader].reg(index).filter(|operand| !operand.is_implicit()) else { return false };
    let Some(class) = isa.target.operand_class(function[reader].opcode, index) else { return true };
    let was_scalar = isa.bank(function, operand.reg) == Some(Bank::Sgpr);
    isa.target.class_contains(class, isa.masks.exec) && (was_scalar || has_room_on_constant_bus(editor, reader))
}

/// Whether a vector instruction can read one more scalar. Not known for an opcode without a model.
fn has_room_on_constant_bus(editor: &Editor, inst: Inst) -> bool {
    let (function, isa) = (&*editor.function, editor.isa);
    let Some(form) = isa.decode(function[inst].opcode) else { return false };
    let Some(alu) = form.row.alu().filter(|alu| alu.unit == Unit::Vector) else { return false };
    let mut taken = SmallVec::<[Operand; 4]>::new();
    for (index, operand) in function[inst].operands.iter().enumerate() {
        let scalar = match (operand, form.roles().get(index)) {
            (Operand::Reg(reg), _) if reg.is_def() || editor.is_exec(Some(operand)) => None,
            (Operand::Reg(reg), None) => function.overlaps(reg, isa.masks.vcc).then(|| isa.masks.vcc.into()),
            (Operand::Reg(reg), _) => (isa.bank(function, reg.reg) == Some(Bank::Sgpr))
                .then(|| RegOperand::read(reg.reg).with_sub(reg.sub).into()),
            (_, Some(&Role::Src(source))) => {
                let is_inline = operand.imm().zip(alu.source(source)).is_some_and(|(value, ty)| ty.is_inline(value));
                (!is_inline).then_some(*operand)
            }
            _ => None,
        };
        taken.extend(scalar.filter(|scalar| !taken.contains(scalar)));
    }
    taken.len() < isa.constant_bus_limit(alu)
}
