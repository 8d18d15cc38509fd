//! AMDGPU: the rules that follow from its encodings and register banks.

mod constants;
mod encodings;
mod sources;

use super::checker::{Checker, Instruction};
use super::facts::{Backend, KindTable};
use crate::mir::{Function, Operand, Reg, RegOperand};
use crate::target::{Generic, OperandDesc, PhysReg, RegClass, Target};
use crate::verify::Rule;
use constants::Kind;

bitflags::bitflags! {
    /// The low bits of `TSFlags`, which releases agree on.
    #[derive(Clone, Copy)]
    struct Encoding: u64 {
        const VALU = 1 << 1;
        const SOP2 = 1 << 3;
        const SOPC = 1 << 4;
        const SOPK = 1 << 5;
        const VOP3 = 1 << 10;
        const SDWA = 1 << 14;
        const DPP = 1 << 15;
        const IMAGE = 0b111 << 20;
        const FLAT = 1 << 24;
        const SPILL = 1 << 26;
    }
}

impl Encoding {
    /// Whether `inst` has any of these.
    fn of(self, inst: &Instruction) -> bool {
        inst.desc.target_flags & self.bits() != 0
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Bank {
    Scalar,
    Vector,
    /// `$scc`, `$mode` and the like, and generic registers.
    Other,
}

pub(super) struct Facts {
    kinds: KindTable<Kind>,
    class_banks: Vec<Bank>,
    /// The classes of VGPR or AGPR tuples that may start at an odd register.
    unaligned: Vec<bool>,
    /// The classes of the physical registers that go over the constant bus.
    bus_classes: Vec<RegClass>,
    /// The registers whose implicit use goes over it.
    implicit_bus_regs: Vec<PhysReg>,
    aligns_tuples: bool,
    gfx90a: bool,
    gfx10: bool,
    gfx1250: bool,
    flat_offsets: bool,
    inverse_two_pi: bool,
    sdwa: bool,
    sdwa_scalar: bool,
    vop3_literal: bool,
}

impl Facts {
    pub fn new(target: Target) -> Facts {
        let bank = |name: &str| match name.split_once('_').map_or(name, |parts| parts.0) {
            "vgpr" | "vreg" | "agpr" | "areg" | "av" => Bank::Vector,
            "sgpr" | "sreg" | "ccr" | "gfx" => Bank::Scalar,
            _ => Bank::Other,
        };
        let is_unaligned = |class| {
            let name = target.class_name(class);
            bank(name) == Bank::Vector && target.class_bits(class) > 32 && !name.contains("align2")
        };
        Facts {
            kinds: KindTable::new(target, constants::KINDS),
            class_banks: target.classes().map(|class| bank(target.class_name(class))).collect(),
            unaligned: target.classes().map(is_unaligned).collect(),
            bus_classes: ["sreg_32", "sreg_64"].iter().filter_map(|name| target.class(name)).collect(),
            implicit_bus_regs: ["vcc", "vcc_lo", "vcc_hi", "m0", "flat_scr"]
                .iter()
                .filter_map(|name| target.reg(name))
                .collect(),
            aligns_tuples: target.has_feature("gfx90a-insts") || target.has_feature("vgpr-align2"),
            gfx90a: target.has_feature("gfx90a-insts"),
            gfx10: target.has_feature("gfx10-insts"),
            gfx1250: target.has_feature("gfx1250-insts"),
            flat_offsets: target.has_feature("flat-inst-offsets"),
            inverse_two_pi: target.has_feature("inv-2pi-inline-imm"),
            sdwa: target.has_feature("sdwa"),
            sdwa_scalar: target.has_feature("sdwa-scalar"),
            vop3_literal: target.has_feature("vop3-literal"),
        }
    }

    fn bank(&self, function: &Function, reg: Reg) -> Bank {
        let target = function.target();
        match reg {
            Reg::Virt(reg) => function[reg].class().map_or(Bank::Other, |class| self.class_banks[class.index()]),
            Reg::Phys(reg) if vector_number(target, reg).is_some() => Bank::Vector,
            Reg::Phys(reg) if self.bus_classes.iter().any(|&class| target.class_contains(class, reg)) => Bank::Scalar,
            Reg::Phys(reg) if target.reg_name(reg).starts_with("sgpr") => Bank::Scalar,
            _ => Bank::Other,
        }
    }
}

/// The number of a VGPR or AGPR, or of the first in a tuple.
fn vector_number(target: Target, reg: PhysReg) -> Option<u32> {
    let name = target.reg_name(reg);
    name.strip_prefix("vgpr").or(name.strip_prefix("agpr"))?.split('_').next()?.parse().ok()
}

pub(super) fn check(checker: &mut Checker, inst: &Instruction) {
    let Backend::Amdgpu(facts) = &checker.facts.backend else { return };
    if inst.generic == Some(Generic::Copy) {
        copy(checker, facts, inst);
    }
    if checker.facts.is_target_independent(inst.data.opcode) {
        return;
    }
    for (index, (operand, desc)) in inst.operands.iter().zip(&inst.desc.operands).enumerate() {
        if let Some(rule) = constants::misfit(checker, facts, operand, desc) {
            checker.report_operand(inst, rule, index);
        }
        if facts.aligns_tuples
            && operand.reg().is_some_and(|reg| is_misaligned(checker, facts, reg))
            && checks_alignment(checker, facts, inst, desc)
        {
            checker.report_operand(inst, Rule::OddTuple, index);
        }
    }
    sources::check(checker, facts, inst);
    encodings::check(checker, facts, inst);
}

/// In SSA form, `si-fix-sgpr-copies` may still be to come.
fn copy(checker: &mut Checker, facts: &Facts, inst: &Instruction) {
    let bank = |operand: &Operand| operand.reg().map(|reg| facts.bank(checker.function, reg.reg));
    if checker.since(21)
        && !checker.census.is_ssa
        && bank(&inst.operands[1]) == Some(Bank::Vector)
        && bank(&inst.operands[0]) == Some(Bank::Scalar)
    {
        checker.report(inst, Rule::VectorToScalarCopy);
    }
    let bits =
        |index: usize| width(checker.function, inst.operands[index].reg().filter(|reg| reg.is_def() || reg.reads())?);
    if checker.strict
        && bank(&inst.operands[0]) == Some(Bank::Vector)
        && bank(&inst.operands[1]) != Some(Bank::Other)
        && bits(0).zip(bits(1)).is_some_and(|(result, source)| (32..result).contains(&source))
    {
        checker.report(inst, Rule::CopyTooNarrow);
    }
}

fn width(function: &Function, operand: &RegOperand) -> Option<usize> {
    let target = function.target();
    match (operand.reg, operand.sub) {
        (_, Some(sub)) => Some(target.sub_bits(sub).len()),
        (Reg::Virt(reg), None) => Some(target.class_bits(function[reg].class()?) as usize),
        // Each half of a register is a unit.
        (Reg::Phys(reg), None) => Some(16 * target.units(reg).count()),
        (Reg::None, None) => None,
    }
}

fn is_misaligned(checker: &Checker, facts: &Facts, operand: &RegOperand) -> bool {
    let (function, target) = (checker.function, checker.target);
    match operand.reg {
        Reg::Phys(reg) => {
            vector_number(target, reg).is_some_and(|number| number % 2 == 1) && target.units(reg).count() > 2
        }
        Reg::Virt(reg) => function[reg].class().is_some_and(|class| {
            let bits = operand.sub.map_or(0..target.class_bits(class), |sub| target.sub_bits(sub));
            let is_vector_tuple = facts.class_banks[class.index()] == Bank::Vector && bits.len() > 32;
            is_vector_tuple && (facts.unaligned[class.index()] || !bits.start.is_multiple_of(64))
        }),
        Reg::None => false,
    }
}

/// Where LLVM 22 checks more operands than these, their classes say so.
fn checks_alignment(checker: &Checker, facts: &Facts, inst: &Instruction, desc: &OperandDesc) -> bool {
    let is_split_later = Encoding::SPILL.of(inst) || checker.function.opcode_name(inst.id).contains("MOV_B64_");
    let inline_only = matches!(facts.kinds.get(desc), Some(Kind::Inline(_)));
    (desc.kind == OperandDesc::REGISTER || inline_only) && !(checker.since(22) && is_split_later)
}
