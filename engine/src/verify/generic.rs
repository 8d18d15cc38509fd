//! GlobalISel: generic registers, and the types of generic instructions.

use smallvec::SmallVec;

use super::checker::{Checker, Instruction};
use crate::ir::{self, Constant};
use crate::mir::{Constraint, Function, Llt, Operand, Property, Reg, RegFlags, RegOperand, ScalarKind, Special, VReg};
use crate::target::{Arch, Generic, InstFlags};
use crate::verify::Rule;

/// The operand kinds that stand for an instruction's type variables.
const TYPE_VARIABLES: std::ops::Range<u8> = 6..12;

/// Checks an operand whose register has no class.
pub(super) fn check_register(checker: &mut Checker, inst: &Instruction, operand: &RegOperand, reg: VReg) {
    let function = checker.function;
    // Debug values may outlive their register, until `tracksDebugUserValues` is set.
    let is_stale = function.is_debug(inst.id) && !checker.census.regs[reg].defined;
    let rule = if operand.has(RegFlags::UNDEF) {
        Rule::GenericUndef
    } else if operand.sub.is_some() {
        Rule::GenericSubregister
    } else if is_stale {
        return;
    } else if function.header.is(Property::Selected) {
        Rule::GenericRegisterAfterSelection
    } else if function[reg].ty.is_none() {
        Rule::NoType
    } else if function.header.is(Property::RegBankSelected) && function[reg].constraint == Constraint::Generic {
        Rule::NoBank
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
        checker.report(inst, Rule::GenericOpcodeAfterSelection);
    }
    if let Some((index, _)) = inst.regs().find(|(_, operand)| operand.reg.phys().is_some()) {
        return checker.report_operand(inst, Rule::GenericWithPhysical, index);
    }
    let mut variables = [None; (TYPE_VARIABLES.end - TYPE_VARIABLES.start) as usize];
    for (index, (operand, desc)) in inst.operands.iter().zip(&inst.desc.operands).enumerate() {
        if !TYPE_VARIABLES.contains(&desc.kind) {
            continue;
        }
        if operand.vreg().is_none_or(|reg| function[reg].ty.is_none()) {
            return checker.report_operand(inst, Rule::ExpectedTypedRegister, index);
        }
        let ty = type_of(function, operand);
        if *variables[usize::from(desc.kind - TYPE_VARIABLES.start)].get_or_insert(ty) != ty {
            return checker.report_operand(inst, Rule::TypesDiffer, index);
        }
    }

    let name = function.opcode_name(inst.id);
    let accesses = match name {
        "G_LOAD" | "G_SEXTLOAD" | "G_ZEXTLOAD" | "G_STORE" | "G_MEMSET" | "G_BZERO" => Some(1),
        "G_MEMCPY" | "G_MEMCPY_INLINE" | "G_MEMMOVE" => Some(2),
        _ => None,
    };
    if accesses.is_some_and(|count| inst.data.memory.len() != count) {
        checker.report(inst, Rule::GenericMemoryOperands);
    }
    let explicit = inst.data.explicit().iter();
    let types: SmallVec<[Llt; 8]> = explicit.filter_map(|operand| type_of(function, operand)).collect();
    let written = |index: usize| function.llt(inst.operands[index].vreg()?);
    if !types_fit(name, &types) || name == "G_BITCAST" && written(0) == written(1) {
        checker.report(inst, Rule::TypesDoNotFit);
    }
    if name == "G_CONSTANT" && constant_bits(checker, &inst.operands[1]) != types.first().map(|ty| ty.bits()) {
        checker.report(inst, Rule::ConstantWidth);
    }
}

/// The `32` of `i32 5`.
fn constant_bits(checker: &Checker, operand: &Operand) -> Option<u64> {
    match checker.function.special(operand)? {
        Special::Constant(Constant { ty: ir::Type::Int(bits), .. }) => Some((*bits).into()),
        _ => None,
    }
}

/// Without its kind, since LLVM takes `s32` for equal to both `i32` and `f32`.
fn type_of(function: &Function, operand: &Operand) -> Option<Llt> {
    function.llt(operand.vreg()?).map(|ty| Llt { kind: ScalarKind::Any, ..ty })
}

/// `types` are those of the registers, in order.
fn types_fit(name: &str, types: &[Llt]) -> bool {
    let alike = |parts: &[Llt]| parts.iter().all(|part| *part == parts[0]);
    let total = |parts: &[Llt]| parts.iter().fold(0, |sum: u64, part| sum.saturating_add(part.bits()));
    let converts = |to: &Llt, from: &Llt| to.same_shape(*from) && !to.holds_pointers() && !from.holds_pointers();
    match (name, types) {
        ("G_ANYEXT" | "G_SEXT" | "G_ZEXT" | "G_FPEXT", [to, from]) => converts(to, from) && to.bits() > from.bits(),
        ("G_TRUNC" | "G_FPTRUNC", [to, from]) => converts(to, from) && to.bits() < from.bits(),
        ("G_BITCAST", [to, from]) => to.bits() == from.bits(),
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
            whole.elements == Some(parts.len() as u32) && parts.iter().all(|part| *part == whole.element())
        }
        ("G_BUILD_VECTOR_TRUNC", [whole, parts @ ..]) => whole.elements == Some(parts.len() as u32) && alike(parts),
        _ => true,
    }
}

fn copy(checker: &mut Checker, inst: &Instruction) {
    let function = checker.function;
    let (result, source) = (&inst.operands[0], &inst.operands[1]);
    let fits = match (type_of(function, result), type_of(function, source)) {
        (None, None) => true,
        (Some(to), Some(from)) => to == from,
        _ if [result, source].iter().any(|operand| operand.reg().is_some_and(|reg| reg.sub.is_some())) => true,
        // A lane mask.
        (Some(ty), None) | (None, Some(ty)) if ty.bits() == 1 => true,
        (Some(ty), None) => untyped_bits(checker, source).is_none_or(|bits| bits == ty.bits()),
        (None, Some(ty)) => untyped_bits(checker, result).is_none_or(|bits| bits == ty.bits()),
    };
    if !fits {
        checker.report(inst, Rule::CopyChangesType);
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
