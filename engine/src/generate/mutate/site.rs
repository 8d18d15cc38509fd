//! Where a mutation may act, and which values it has at hand there.

use arbitrary::Unstructured;

use crate::generate::Choose;
use crate::isa::riscv::{self, VectorOperand};
use crate::mir::{Function, Inst, InstData, MiFlags, Operand, Reg, RegFlags, RegOperand, VReg};
use crate::target::{Arch, Generic, InstFlags, PhysReg};
use crate::verify::fits_class;

/// How many instructions back a value is looked for.
const REACH: usize = 24;

/// Whether `inst` only turns its operands into its results, so that any operands of the right sort will do.
pub(super) fn is_plain(function: &Function, inst: Inst) -> bool {
    is_repeatable(function, inst) && !function.desc(inst).is(InstFlags::CONVERGENT)
}

/// The same for an instruction that may read other lanes, and so must stay in its place.
pub(super) fn is_repeatable(function: &Function, inst: Inst) -> bool {
    const SPECIAL: InstFlags =
        InstFlags::TERMINATOR.union(InstFlags::CALL).union(InstFlags::META).union(InstFlags::SIDE_EFFECTS);
    let (target, data, desc) = (function.target(), &function[inst], function.desc(inst));
    // An added implicit operand stands for a fact about the neighbours, such as the `vtype` in force.
    let is_expected = |reg: PhysReg| {
        matches!(target.reg_name(reg), "exec" | "frm")
            || desc.implicit_defs.iter().chain(&desc.implicit_uses).any(|&own| target.overlap(own, reg))
    };
    let writes_state = data.defs().any(|def| def.reg.phys().is_some_and(|reg| is_state(function, reg)));
    matches!(function.generic(inst), None | Some(Generic::Copy | Generic::RegSequence))
        && !desc.is(SPECIAL)
        && !function.opcode_name(inst).starts_with("SI_")
        && !data.flags.intersects(MiFlags::FRAME_SETUP | MiFlags::FRAME_DESTROY)
        && !data.bundled
        && function.next_inst(inst).is_none_or(|next| !function[next].bundled)
        && !writes_state
        && data.regs().filter(|reg| reg.is_implicit()).all(|reg| reg.reg.phys().is_some_and(is_expected))
        && data.explicit().len() >= desc.operands.len()
}

/// Whether `reg` is part of the machine's state, as `$exec` and the stack pointer are, and not a place for values.
pub(super) fn is_state(function: &Function, reg: PhysReg) -> bool {
    let target = function.target();
    // The tables also reserve the first SGPRs, which most functions use freely.
    let is_free = || target.reg_name(reg).starts_with("sgpr") && !matches!(target.reg_name(reg), "sgpr32" | "sgpr33");
    target.is_reserved(reg) && !is_free()
}

pub(super) fn plain_instructions(function: &Function) -> Vec<Inst> {
    function.all_insts().filter(|&inst| is_plain(function, inst)).collect()
}

/// Whether a memory operand says what `inst` accesses, which other operands would make untrue.
pub(super) fn names_its_memory(data: &InstData) -> bool {
    data.memory.iter().any(|memory| memory.pointer.is_some() || memory.metadata.is_some())
}

pub(super) fn pick<T: Copy>(u: &mut Unstructured, options: impl IntoIterator<Item = T>) -> Option<T> {
    let options: Vec<_> = options.into_iter().collect();
    options.get(u.below(options.len())).copied()
}

/// The indices of the explicit sources of `inst` that may become another register.
pub(super) fn sources(function: &Function, inst: Inst) -> Vec<usize> {
    let (data, is_ssa) = (&function[inst], function.is_ssa());
    let is_source = |index: usize| match data.operands[index] {
        Operand::Reg(reg) if reg.is_def() => false,
        // Once out of SSA form, a tied source must be the result's register.
        Operand::Reg(_) if function.tied_def(inst, index).is_some() => {
            is_ssa
                && data.operands[0].vreg().is_some()
                && data.operands[index].reg().is_some_and(|r| r.reg.phys().is_none())
        }
        Operand::Reg(RegOperand { reg: Reg::Phys(reg), .. }) => !is_state(function, reg),
        Operand::Reg(reg) => reg.reg != Reg::None,
        Operand::Imm(_) => function.target().operand_class(data.opcode, index).is_some(),
        _ => false,
    };
    (0..data.explicit().len()).filter(|&index| !names_its_memory(data) && is_source(index)).collect()
}

/// A register or a part of one that holds something.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Value {
    /// A use without flags, apart from `renamable`.
    pub operand: RegOperand,
    /// The type of a RISC-V vector, which its class does not tell.
    vector: Option<VectorOperand>,
}

impl Value {
    /// What operand `index` of `inst` reads or writes.
    pub fn at(function: &Function, inst: Inst, index: usize) -> Option<Value> {
        let given = function[inst].reg(index).filter(|reg| reg.reg != Reg::None)?;
        let operand = RegOperand::read(given.reg).with_sub(given.sub).with(given.flags & RegFlags::RENAMABLE);
        (given.is_def() || given.reads()).then(|| Value { operand, vector: vector_type(function, inst, index) })
    }

    /// Whether it can take the place of source `index` of `inst`.
    pub fn fits(&self, function: &Function, inst: Inst, index: usize) -> bool {
        let (target, old) = (function.target(), function[inst].reg(index));
        let wanted = target.operand_class(function[inst].opcode, index);
        let is_physical =
            function[inst].explicit().iter().any(|operand| operand.reg().is_some_and(|r| r.reg.phys().is_some()));
        let same_sort = |reg: VReg, old: &RegOperand| {
            let ty = |reg: VReg| function.llt(reg);
            old.sub == self.operand.sub
                && old
                    .reg
                    .virt()
                    .is_some_and(|old| function[old].constraint == function[reg].constraint && ty(old) == ty(reg))
        };
        let is_new = old.is_none_or(|old| (old.reg, old.sub) != (self.operand.reg, self.operand.sub));
        let class_fits = match (self.operand.reg, wanted) {
            (Reg::Phys(reg), Some(wanted)) => {
                old.map_or(is_physical, |old| old.reg.phys().is_some()) && target.class_contains(wanted, reg)
            }
            (Reg::Virt(reg), Some(wanted)) => {
                function[reg].class().is_some_and(|class| fits_class(target, class, self.operand.sub, wanted))
            }
            (Reg::Virt(reg), None) => old.is_some_and(|old| same_sort(reg, old)),
            _ => false,
        };
        is_new && class_fits && self.vector == vector_type(function, inst, index)
    }
}

fn vector_type(function: &Function, inst: Inst, index: usize) -> Option<VectorOperand> {
    let target = Some(function.target()).filter(|target| target.arch() == Arch::Riscv)?;
    let vector = riscv::Isa::of(target).vector(function[inst].opcode)?;
    let vtype = vector.vtype(function[inst].imm(vector.at.sew.into())?)?;
    let ty = if vector.at.mask.map(usize::from) == Some(index) {
        VectorOperand::Mask
    } else if let Some(source) = index.checked_sub(vector.at.sources.into()) {
        vector.sources(vtype).nth(source)?
    } else {
        vector.result(vtype).filter(|_| vector.at.new_vl.map(usize::from) != Some(index))?
    };
    matches!(ty, VectorOperand::Group { .. } | VectorOperand::First(_) | VectorOperand::Mask).then_some(ty)
}

/// What the plain instructions shortly before `inst` read and wrote, nearest first.
pub(super) fn earlier_values(function: &Function, inst: Inst) -> Vec<Value> {
    let (mut values, mut begun) = (Vec::new(), Vec::new());
    for earlier in earlier_instructions(function, inst) {
        if is_plain(function, earlier) {
            let found = (0..function[earlier].explicit().len()).filter_map(|index| Value::at(function, earlier, index));
            let is_value = |reg: Reg| !begun.contains(&reg) && reg.phys().is_none_or(|reg| !is_state(function, reg));
            values.extend(found.filter(|value| is_value(value.operand.reg)));
        }
        // Such a definition leaves the other parts without a value.
        begun.extend(function[earlier].defs().filter(|def| def.has(RegFlags::UNDEF)).map(|def| def.reg));
    }
    values
}

pub(super) fn earlier_instructions(function: &Function, inst: Inst) -> impl Iterator<Item = Inst> {
    std::iter::successors(function.previous_inst(inst), |&inst| function.previous_inst(inst)).take(REACH)
}

/// Drops the flags that end the life of `reg`, so that it can be read once more.
pub(super) fn keep_alive(function: &mut Function, reg: Reg) {
    let target = function.target();
    let aliases = |other: Reg| other == reg || other.phys().zip(reg.phys()).is_some_and(|(a, b)| target.overlap(a, b));
    edit_registers(function, |operand| {
        if aliases(operand.reg) {
            operand.flags -= RegFlags::KILL | RegFlags::DEAD;
        }
    });
}

pub(super) fn edit_registers(function: &mut Function, mut edit: impl FnMut(&mut RegOperand)) {
    for inst in function.all_insts().collect::<Vec<_>>() {
        function[inst].regs_mut().for_each(&mut edit);
    }
}

/// Makes source `index` of `inst` read `value`.
pub(super) fn set_source(function: &mut Function, inst: Inst, index: usize, value: RegOperand) {
    keep_alive(function, value.reg);
    let tied_def = function[inst].reg(index).and_then(|old| old.tied_def);
    function[inst].operands[index] = RegOperand { tied_def, ..value }.into();
}

/// A new register with the class, bank and type of `model`.
pub(super) fn register_like(function: &mut Function, model: VReg) -> Option<VReg> {
    let reg = function.new_vreg(function.target().classes().next()?);
    (function[reg].constraint, function[reg].ty) = (function[model].constraint, function[model].ty);
    Some(reg)
}

pub(super) fn insert_before(function: &mut Function, next: Inst, data: InstData) -> Option<Inst> {
    Some(function.insert(function.block_of(next)?, Some(next), data))
}
