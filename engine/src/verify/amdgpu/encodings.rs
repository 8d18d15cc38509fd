//! The rules of single encodings and opcodes.

use super::constants::Kind;
use super::{Bank, Encoding, Facts};
use crate::mir::{Operand, RegFlags, RegOperand};
use crate::target::{InstFlags, OperandDesc};
use crate::verify::Rule;
use crate::verify::checker::{Checker, Instruction};

type Verdict = Result<(), Rule>;

fn require(holds: bool, rule: Rule) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

pub(super) fn check(checker: &mut Checker, facts: &Facts, inst: &Instruction) {
    let name = checker.function.opcode_name(inst.id);
    let verdict = if Encoding::SDWA.of(inst) {
        sdwa(checker, facts, inst)
    } else if Encoding::DPP.of(inst) && name.ends_with("_dpp") {
        dpp(facts, inst)
    } else if Encoding::SOPK.of(inst) {
        sopk(inst, name)
    } else if Encoding::FLAT.of(inst) {
        flat(checker, facts, inst)
    } else if Encoding::IMAGE.of(inst) {
        let accesses = inst.desc.is(InstFlags::MAY_LOAD | InstFlags::MAY_STORE);
        require(!accesses || !inst.data.memory.is_empty(), Rule::ImageWithoutMemoryOperand)
    } else {
        match name {
            "V_DIV_SCALE_F32_e64" | "V_DIV_SCALE_F64_e64" => div_scale(inst),
            "V_MOVRELS_B32_e32" | "V_MOVRELS_B32_e64" => relative_move(checker, inst, 1),
            "V_MOVRELD_B32_e32" | "V_MOVRELD_B32_e64" => relative_move(checker, inst, 0),
            _ if checker.strict && name.starts_with("S_LOAD_DWORDX") => replayable(checker, inst),
            "SI_ELSE" if checker.strict => si_else(checker, inst),
            "V_ACCVGPR_WRITE_B32_e64" => {
                let scalar =
                    inst.operands[1].reg().is_some_and(|reg| facts.bank(checker.function, reg.reg) == Bank::Scalar);
                require(facts.gfx90a || !scalar, Rule::AgprFromSgpr)
            }
            _ => Ok(()),
        }
    };
    if let Err(rule) = verdict {
        checker.report(inst, rule);
    }
}

/// The immediate that is `distance` from the end of the declared operands; 1 is the last.
fn from_end(inst: &Instruction, distance: usize) -> Option<i64> {
    inst.operands[inst.desc.operands.len().checked_sub(distance)?].imm()
}

/// The operands end with `dst_sel` and `dst_unused`, if the result is a VGPR, and a selector for each source.
fn sdwa(checker: &Checker, facts: &Facts, inst: &Instruction) -> Verdict {
    const WHOLE_REGISTER: i64 = 6;
    const PRESERVE: i64 = 2;
    require(facts.sdwa, Rule::NoSdwa)?;
    let mut sources = 0;
    for (operand, desc) in inst.operands.iter().zip(&inst.desc.operands) {
        if let Some(Kind::Inline(_)) = facts.kinds.get(desc) {
            sources += 1;
            let reg = operand.reg().ok_or(Rule::SdwaSourceNotRegister)?;
            let is_scalar = facts.bank(checker.function, reg.reg) == Bank::Scalar;
            require(facts.sdwa_scalar || !is_scalar, Rule::SdwaSourceIsSgpr)?;
        }
    }
    let immediates = inst.desc.operands.iter().rev().take_while(|desc| desc.kind == OperandDesc::IMMEDIATE).count();
    let selects_result = immediates >= sources + 3;
    let mut selectors = (1..=sources).chain(selects_result.then_some(sources + 2)).filter_map(|at| from_end(inst, at));
    let in_range = selectors.all(|selector| (0..=WHOLE_REGISTER).contains(&selector));
    require(in_range || !checker.since(21), Rule::SdwaSelector)?;

    if selects_result && from_end(inst, sources + 1) == Some(PRESERVE) {
        let kept = inst.data.uses().find(|reg| reg.is_implicit() && reg.tied_def == Some(0));
        let result = inst.operands[0].reg().map(|result| result.reg);
        let is_tied = kept.is_some_and(|kept| kept.reg.phys().is_none() || Some(kept.reg) == result);
        require(is_tied, Rule::SdwaPreserveNotTied)?;
    }
    Ok(())
}

/// The operands end with the control, two masks and `bound_ctrl`.
fn dpp(facts: &Facts, inst: &Instruction) -> Verdict {
    let exists = match from_end(inst, 4).unwrap_or(0) {
        // Permutations of quads, then shifts, rotations and mirrors of rows.
        0..=0xff | 0x101..=0x10f | 0x111..=0x11f | 0x121..=0x12f | 0x140 | 0x141 => true,
        // Shifts of the wave, and broadcasts.
        0x130 | 0x134 | 0x138 | 0x13c | 0x142 | 0x143 => !facts.gfx10,
        0x150..=0x15f => facts.gfx10 || facts.gfx90a,
        0x160..=0x16f => facts.gfx10,
        _ => false,
    };
    require(exists, Rule::DppControl)
}

/// The operands end with the offset and the cache policy.
fn flat(checker: &Checker, facts: &Facts, inst: &Instruction) -> Verdict {
    const SCALED_OFFSET: i64 = 1 << 11;
    let scales = checker.since(22) && from_end(inst, 1).is_some_and(|policy| policy & SCALED_OFFSET != 0);
    require(facts.gfx1250 || !scales, Rule::ScaledOffset)?;
    require(facts.flat_offsets || from_end(inst, 2).unwrap_or(0) == 0, Rule::FlatOffset)
}

fn sopk(inst: &Instruction, name: &str) -> Verdict {
    let is_unsigned = name.starts_with("S_GETREG") || name.starts_with("S_CMPK") && name.ends_with("U32");
    let range = if is_unsigned { 0..=0xffff } else { -0x8000..=0x7fff };
    require(from_end(inst, 1).is_none_or(|value| range.contains(&value)), Rule::ImmediateOutOfRange)
}

/// Two results, then three sources, each after its modifiers.
fn div_scale(inst: &Instruction) -> Verdict {
    const ABS: i64 = 2;
    if let [Some(a), Some(b), Some(c)] = [3, 5, 7].map(|index| Some(inst.operands.get(index)?.reg()?.reg)) {
        require(a == b || a == c, Rule::DivScaleSource)?;
    }
    let mut modifiers = [2, 4, 6].into_iter().filter_map(|index| inst.operands.get(index)?.imm());
    require(modifiers.all(|modifiers| modifiers & ABS == 0), Rule::DivScaleAbs)
}

/// Operand `element` is the start of a tuple, which the implicit operands after the opcode's own name.
fn relative_move(checker: &Checker, inst: &Instruction, element: usize) -> Verdict {
    let is_part = |part: &RegOperand, whole: &RegOperand| match part.reg.phys().zip(whole.reg.phys()) {
        Some((part, whole)) => checker.target.sub_regs(whole).any(|sub| sub.1 == part),
        None => part.reg == whole.reg && part.sub.is_some(),
    };
    let added = inst.split().1.iter().skip(inst.desc.implicit_uses.len()).filter_map(Operand::reg);
    let tuple = added.take(2 - element).last().filter(|tuple| tuple.is_use());
    let holds = inst.operands[element].reg().zip(tuple).is_some_and(|(part, whole)| is_part(part, whole));
    require(holds, Rule::RelativeMoveTuple)
}

/// It reads its source at the start of its block, although it stands at the end.
fn si_else(checker: &Checker, inst: &Instruction) -> Verdict {
    let function = checker.function;
    let source = inst.operands[1].vreg();
    let earlier = std::iter::successors(function.previous_inst(inst.id), |&inst| function.previous_inst(inst));
    let mut defs = earlier.take_while(|&inst| !function.is_phi(inst)).flat_map(|inst| function[inst].defs());
    require(source.is_none() || defs.all(|def| def.reg.virt() != source), Rule::ElseSourceInOwnBlock)
}

/// Such a load can be cut short at the end of a page and run again. From LLVM 20 on, it is early-clobber for that reason.
fn replayable(checker: &Checker, inst: &Instruction) -> Verdict {
    let target = checker.target;
    let is_off = || target.spec().attrs.split(',').any(|feature| feature == "-xnack");
    // A prologue reads the driver's tables, which are better aligned than it says.
    let function = checker.function;
    let is_prologue = || {
        let mut earlier = std::iter::successors(Some(inst.id), |&inst| function.previous_inst(inst)).take(4);
        inst.data.defs().any(|def| def.is_implicit())
            || earlier.any(|inst| function.opcode_name(inst).starts_with("S_GETPC"))
    };
    let may_split =
        inst.data.memory.iter().any(|promise| promise.size().is_some_and(|size| promise.alignment() < size))
            && !is_prologue();
    let (Some(result), Some(address)) = (inst.operands[0].reg(), inst.operands[1].reg()) else { return Ok(()) };
    let may_overlap = match result.reg.phys().zip(address.reg.phys()) {
        Some((result, address)) => target.overlap(result, address),
        None => !result.has(RegFlags::EARLY_CLOBBER),
    };
    let may_replay = || checker.since(20) && target.has_feature("xnack-support") && !is_off();
    require(!(may_split && may_overlap && may_replay()), Rule::ReplayedLoadOverwritesAddress)
}
