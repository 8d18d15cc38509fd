//! GlobalISel: generic registers, and the types of generic instructions.

mod types;

use smallvec::SmallVec;

use super::checker::{Checker, Instruction};
use crate::mir::{Constraint, Operand, Property, Reg, RegFlags, RegOperand, VReg};
use crate::target::{Arch, Generic, InstFlags};
use types::Type;

/// The operand kinds that stand for an instruction's type variables.
const TYPE_VARIABLES: std::ops::Range<u8> = 6..12;

/// Checks an operand whose register has no class.
pub(super) fn check_register(checker: &mut Checker, inst: &Instruction, operand: &RegOperand, reg: VReg) {
    let function = checker.function;
    // Debug values may outlive their register, until `tracksDebugUserValues` is set.
    let is_stale = function.is_debug(inst.id) && !checker.census.regs[reg].defined;
    let rule = if operand.has(RegFlags::UNDEF) {
        "a generic register is marked `undef`"
    } else if operand.sub.is_some() {
        "a generic register has a subregister index"
    } else if is_stale {
        return;
    } else if function.header.is(Property::Selected) {
        "a function with `selected` has a generic register"
    } else if function[reg].ty.is_none() {
        "a generic register has no type"
    } else if function.header.is(Property::RegBankSelected) && function[reg].constraint == Constraint::Generic {
        "a function with `regBankSelected` has a register without a bank"
    } else {
        return;
    };
    checker.report_reg(inst, rule, reg);
}

/// Checks a target-independent instruction.
pub(super) fn check(checker: &mut Checker, inst: &Instruction) {
    let function = checker.function;
    if inst.generic == Some(Generic::Copy) {
        return copy(checker, inst);
    }
    if !inst.desc.is(InstFlags::GENERIC) {
        return;
    }
    if function.header.is(Property::Selected) {
        checker.report(inst, "a function with `selected` has a generic instruction");
    }
    if let Some((index, _)) = inst.regs().find(|(_, operand)| operand.reg.phys().is_some()) {
        return checker.report_operand(inst, "a generic instruction has a physical register", index);
    }
    let mut variables = [None; (TYPE_VARIABLES.end - TYPE_VARIABLES.start) as usize];
    for (index, (operand, desc)) in inst.operands.iter().zip(&inst.desc.operands).enumerate() {
        if !TYPE_VARIABLES.contains(&desc.kind) {
            continue;
        }
        if operand.vreg().is_none_or(|reg| function[reg].ty.is_none()) {
            return checker.report_operand(inst, "expected a register with a type", index);
        }
        let ty = Type::of(function, operand);
        if *variables[usize::from(desc.kind - TYPE_VARIABLES.start)].get_or_insert(ty) != ty {
            return checker.report_operand(inst, "operands that must have one type differ", index);
        }
    }

    let name = function.opcode_name(inst.id);
    let accesses = match name {
        "G_LOAD" | "G_SEXTLOAD" | "G_ZEXTLOAD" | "G_STORE" | "G_MEMSET" | "G_BZERO" => Some(1),
        "G_MEMCPY" | "G_MEMCPY_INLINE" | "G_MEMMOVE" => Some(2),
        _ => None,
    };
    if accesses.is_some_and(|count| inst.data.memory.len() != count) {
        checker.report(inst, "a generic access has the wrong number of memory operands");
    }
    let explicit = inst.data.explicit().iter();
    let types: SmallVec<[Type; 8]> = explicit.filter_map(|operand| Type::of(function, operand)).collect();
    if !types_fit(name, &types) {
        checker.report(inst, "the types do not fit the opcode");
    }
    if name == "G_CONSTANT" && constant_bits(checker, &inst.operands[1]) != types.first().map(|ty| ty.bits()) {
        checker.report(inst, "a G_CONSTANT takes an integer of its result's width");
    }
}

/// The `32` of `i32 5`.
fn constant_bits(checker: &Checker, operand: &Operand) -> Option<u64> {
    let Operand::Opaque(text) = *operand else { return None };
    checker.function[text].strip_prefix('i')?.split(' ').next()?.parse().ok()
}

/// `types` are those of the registers, in order.
fn types_fit(name: &str, types: &[Type]) -> bool {
    let alike = |parts: &[Type]| parts.iter().all(|part| *part == parts[0]);
    let total = |parts: &[Type]| parts.iter().fold(0, |sum: u64, part| sum.saturating_add(part.bits()));
    let converts = |to: &Type, from: &Type| to.same_shape(*from) && !to.holds_pointers() && !from.holds_pointers();
    match (name, types) {
        ("G_ANYEXT" | "G_SEXT" | "G_ZEXT" | "G_FPEXT", [to, from]) => converts(to, from) && to.bits() > from.bits(),
        ("G_TRUNC" | "G_FPTRUNC", [to, from]) => converts(to, from) && to.bits() < from.bits(),
        ("G_BITCAST", [to, from]) => to != from && to.bits() == from.bits(),
        ("G_INTTOPTR", [pointer, number]) | ("G_PTRTOINT", [number, pointer]) => {
            pointer.holds_pointers() && !number.holds_pointers() && pointer.same_shape(*number)
        }
        ("G_PTR_ADD" | "G_PTRMASK", [_, base, offset]) => base.holds_pointers() && !offset.holds_pointers(),
        ("G_LOAD" | "G_SEXTLOAD" | "G_ZEXTLOAD" | "G_STORE", [_, address]) => {
            address.holds_pointers() && !address.is_vector()
        }
        ("G_ICMP" | "G_FCMP", [result, left, _]) => result.same_shape(*left),
        ("G_SELECT", [result, condition, _, _]) => !condition.is_vector() || condition.same_shape(*result),
        ("G_PHI", _) => alike(types),
        ("G_MERGE_VALUES", [whole, parts @ ..]) => !whole.is_vector() && alike(parts) && total(parts) == whole.bits(),
        ("G_CONCAT_VECTORS", [whole, parts @ ..]) => parts.len() > 1 && alike(parts) && total(parts) == whole.bits(),
        ("G_UNMERGE_VALUES", [parts @ .., whole]) => alike(parts) && total(parts) == whole.bits(),
        ("G_BUILD_VECTOR", [whole, parts @ ..]) => {
            whole.elements == Some(parts.len() as u64) && parts.iter().all(|part| *part == whole.element())
        }
        ("G_BUILD_VECTOR_TRUNC", [whole, parts @ ..]) => whole.elements == Some(parts.len() as u64) && alike(parts),
        _ => true,
    }
}

fn copy(checker: &mut Checker, inst: &Instruction) {
    let function = checker.function;
    let (result, source) = (&inst.operands[0], &inst.operands[1]);
    let fits = match (Type::of(function, result), Type::of(function, source)) {
        (None, None) => true,
        (Some(to), Some(from)) => to == from,
        _ if [result, source].iter().any(|operand| operand.reg().is_some_and(|reg| reg.sub.is_some())) => true,
        // A lane mask.
        (Some(ty), None) | (None, Some(ty)) if ty.bits() == 1 => true,
        (Some(ty), None) => untyped_bits(checker, source).is_none_or(|bits| bits == ty.bits()),
        (None, Some(ty)) => untyped_bits(checker, result).is_none_or(|bits| bits == ty.bits()),
    };
    if !fits {
        checker.report(inst, "a copy changes the type or the width");
    }
}

/// The width of a register without a type, where it is certain. RISC-V's depend on the subtarget.
fn untyped_bits(checker: &Checker, operand: &Operand) -> Option<u64> {
    let target = checker.target;
    match operand.reg().filter(|_| target.arch() == Arch::Amdgpu)?.reg {
        Reg::Virt(reg) => Some(target.class_bits(checker.function[reg].class()?).into()),
        Reg::Phys(reg) => {
            let is_numbered = matches!(target.reg_name(reg).as_bytes(), [_, b'g', b'p', b'r', b'0'..=b'9', ..]);
            is_numbered.then(|| 16 * target.units(reg).count() as u64)
        }
        Reg::None => None,
    }
}
