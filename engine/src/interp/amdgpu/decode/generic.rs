//! What generic code needs on a wave: a register file for each value, booleans, and the control-flow intrinsics.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Decoder;
use super::control::Entered;
use crate::interp::amdgpu::program::Action;
use crate::interp::amdgpu::registers::{File, Loc, Src};
use crate::interp::backend::Op;
use crate::interp::copies::Copier;
use crate::isa::amdgpu::{Bank, Condition};
use crate::isa::generic::{self, Access, Element, Extension, Integer, Meaning};
use crate::mir::{Constraint, Function, Inst, Operand, Preloaded, Property, Reg, Special, VReg};

#[derive(Default)]
pub(super) struct Survey {
    definitions: FxHashMap<VReg, Inst>,
    /// The registers without a bank that the wave has once.
    scalars: FxHashSet<VReg>,
    /// Where the values that the function is entered with are kept.
    pub preloaded: Vec<(Preloaded, Loc)>,
}

/// The name of the intrinsic that `inst` calls without `llvm.amdgcn.`, and the operands after it.
pub(super) fn intrinsic(function: &Function, inst: Inst) -> Option<(&str, &[Operand])> {
    let operands = function[inst].explicit();
    operands.iter().enumerate().find_map(|(at, operand)| match function.special(operand)? {
        Special::Intrinsic(name) => Some((name.strip_prefix("llvm.amdgcn.")?, &operands[at + 1..])),
        _ => None,
    })
}

impl Decoder<'_> {
    /// A value without a bank is one for each lane, unless it is a mask of the control-flow intrinsics, or is made
    /// from scalars without a PHI. A uniform value in a loop still differs between lanes that leave at different times.
    pub(super) fn survey_generic_code(&mut self) {
        let function = self.function;
        if function.vregs().all(|reg| function.llt(reg).is_none()) {
            return;
        }
        let (mut masks, start) = (Vec::new(), self.program.actions.len());
        for inst in function.all_insts() {
            let (data, meaning) = (&function[inst], generic::meaning(function.target(), function[inst].opcode));
            let results = || data.defs().filter_map(|def| def.reg.virt());
            self.generic.definitions.extend(results().map(|reg| (reg, inst)));
            let is_constant = |promise: &crate::mir::MemOperand| matches!(promise.address_space, Some(4 | 6));
            let is_pure = match meaning {
                Some(Meaning::Access(Access::Load(_))) => data.memory.iter().all(is_constant),
                Some(meaning) => !matches!(meaning, Meaning::Access(_)),
                None => {
                    function.is_copy(inst) || intrinsic(function, inst).is_some_and(|call| call.0.ends_with(".ptr"))
                }
            };
            if is_pure && data.uses().filter(|used| !used.is_implicit()).all(|used| self.is_scalar(used.reg)) {
                self.generic.scalars.extend(results());
            }
            match intrinsic(function, inst) {
                Some(("if" | "else" | "if.break" | "loop" | "end.cf", _)) => {
                    masks.extend(data.regs().filter_map(|operand| operand.reg.virt()))
                }
                _ if function.opcode_name(inst).starts_with("SI_")
                    && function.is_terminator(inst)
                    && !function.desc(inst).is(crate::target::InstFlags::RETURN) =>
                {
                    masks.extend(data.regs().filter_map(|operand| operand.reg.virt()));
                }
                _ => {}
            }
            for reg in results().filter(|&reg| function.llt(reg).is_some_and(|ty| ty.bits() == 1)) {
                let is_mask_sized = |class| {
                    self.isa.class_bank(class) == Some(Bank::Sgpr)
                        && self.isa.target.class_bits(class) == self.isa.masks.lanes
                };
                // Once banks are chosen, a truncation gives a bit in a register and never a lane mask.
                let is_bit = function.opcode_name(inst) == "G_TRUNC" && function.header.is(Property::RegBankSelected);
                if function[reg].class().is_some_and(is_mask_sized) && !is_bit {
                    self.program.masks.insert(reg);
                    // Each lane has its own value until the lowering of divergence merges the masks.
                    if function.opcode_name(inst) == "G_PHI" {
                        self.program.virtuals[reg] = Some(self.allocate(File::Boolean, self.isa.masks.lanes));
                    }
                }
            }
        }
        let mut seen = FxHashSet::default();
        while let Some(reg) = masks.pop() {
            if function.llt(reg).is_some_and(|ty| ty.bits() > 1) && seen.insert(reg) {
                self.generic.scalars.insert(reg);
                let passes_on =
                    self.generic.definitions.get(&reg).filter(|&&inst| function.is_phi(inst) || function.is_copy(inst));
                masks.extend(
                    passes_on.into_iter().flat_map(|&inst| function[inst].uses()).filter_map(|used| used.reg.virt()),
                );
            }
        }
        for argument in &function.info().arguments {
            let Some(loc) = argument.reg.and_then(|reg| self.program.locate(self.isa, reg)) else { continue };
            let kept = self.allocate(loc.file, loc.bits);
            self.copy(kept, Src::Reg(loc));
            self.generic.preloaded.push((argument.value, kept));
        }
        self.program.preloads = self.since(start);
    }

    fn is_scalar(&self, reg: Reg) -> bool {
        match reg.virt().filter(|&reg| self.function[reg].class().is_none() || self.program.masks.contains(&reg)) {
            Some(reg) => self.generic_place(reg).is_some_and(|place| place.0 == File::Scalar),
            None => self.isa.bank(self.function, reg) == Some(Bank::Sgpr),
        }
    }

    /// The file and the size of a register without a class.
    pub(super) fn generic_place(&self, reg: VReg) -> Option<(File, u32)> {
        let bits = u32::try_from(self.function.llt(reg)?.bits()).ok().filter(|bits| (1..=1 << 16).contains(bits))?;
        let file = match self.function[reg].constraint {
            Constraint::Bank("vcc") | Constraint::Generic if bits == 1 => {
                return Some((File::Boolean, self.isa.masks.lanes));
            }
            Constraint::Bank("sgpr") => File::Scalar,
            Constraint::Generic if self.generic.scalars.contains(&reg) => File::Scalar,
            _ => File::Vector,
        };
        Some((file, bits.next_multiple_of(32)))
    }

    /// A copy of a generic boolean between a lane mask and a register that has it in bit 0.
    pub(super) fn boolean_copy(&mut self, inst: Inst) -> Option<Op> {
        const CONVERSION: Meaning = Meaning::Map(Element::Integer(Integer::Resize(Extension::Any)));
        let (data, function) = (&self.function[inst], self.function);
        let (to, from) = (data.reg(0).filter(|_| function.is_copy(inst))?, data.reg(1)?);
        let masks = [self.isa.masks.vcc, self.isa.masks.exec].map(Reg::from);
        let is_plain_sgpr =
            to.reg.phys().is_some() && !masks.contains(&to.reg) && self.isa.bank(function, to.reg) == Some(Bank::Sgpr);
        let is_unbanked = from.reg.virt().is_some_and(|reg| function[reg].constraint == Constraint::Generic);
        let mut is_mask = |operand: &crate::mir::RegOperand| {
            let reg = operand.reg.virt().filter(|&reg| function.llt(reg).is_some_and(|ty| ty.bits() == 1))?;
            Some(self.loc(operand)?.file == File::Boolean || self.program.masks.contains(&reg))
        };
        match (is_mask(to), is_mask(from)) {
            // Until it has a bank, nothing says whether such a register is to get a lane mask or a bit.
            (None, Some(true)) if is_plain_sgpr && is_unbanked => {
                let to = self.loc(to)?;
                self.copy(to, Src::Garbage);
                Some(Op::Own)
            }
            // A mask does not fit a class of another size.
            (Some(false), Some(true))
                if to.reg.virt().is_some_and(|reg| function[reg].class().is_some())
                    && self.loc(to)?.file == File::Scalar =>
            {
                let to = self.loc(to)?;
                self.copy(to, Src::Garbage);
                Some(Op::Own)
            }
            (Some(a), Some(b)) if a != b => Some(Op::Generic(&CONVERSION)),
            (Some(true), None) if from.reg == self.isa.masks.scc.into() => {
                let mask = self.loc(to)?;
                self.emit(Action::FromScc(mask, u64::MAX));
                Some(Op::Own)
            }
            _ => None,
        }
    }

    pub(super) fn lane_mask(&mut self, operand: &Operand) -> Option<Src> {
        let (src, reg) = (self.value(operand)?, operand.vreg()?);
        let is_bit = self.function.llt(reg).is_some_and(|ty| ty.bits() == 1) && !self.program.masks.contains(&reg);
        (src.is_in(File::Boolean) || (src.is_in(File::Scalar) && !is_bit)).then(|| src.part(0, self.isa.masks.lanes))
    }

    /// As for `SI_END_CF` and `SI_ELSE`, lanes come back at the start of the block.
    pub(super) fn enter_generic(&mut self, inst: Inst, entered: &mut Entered) -> Option<()> {
        let function = self.function;
        let (name, operands) = intrinsic(function, inst).filter(|call| ["else", "end.cf"].contains(&call.0))?;
        let mut operand = operands.first()?;
        let is_here = |&other: &Inst| !function.is_phi(other) && function.block_of(other) == function.block_of(inst);
        // Bank selection puts a copy before the use.
        let definition = |operand: &Operand| self.generic.definitions.get(&operand.vreg()?).copied().filter(is_here);
        if let Some(other) = definition(operand) {
            operand = function[other].operands.get(1).filter(|_| function.is_copy(other) && function.is_ssa())?;
        }
        (operand.vreg().is_some() && definition(operand).is_none()).then_some(())?;
        let mask = self.lane_mask(operand)?;
        if name == "else" {
            let saved = self.allocate(File::Scalar, self.isa.masks.lanes);
            self.copy(saved, Src::Reg(self.exec()));
            entered.exec = Some(saved);
        }
        entered.restored.insert(inst);
        self.emit(Action::Restore(mask));
        Some(())
    }

    /// `None` leaves the instruction to the machine.
    pub(super) fn generic_instruction(&mut self, inst: Inst, entered: &Entered) -> Option<Op> {
        let (function, data) = (self.function, &self.function[inst]);
        match intrinsic(function, inst) {
            // These act at the branch on their result.
            Some(("if" | "else" | "loop", _)) => {
                data.regs().for_each(|operand| _ = self.loc(operand));
                return Some(Op::Nothing);
            }
            Some(("end.cf", [mask])) if !entered.restored.contains(&inst) => {
                let mask = self.lane_mask(mask)?;
                self.emit(Action::Restore(mask));
            }
            Some(("end.cf", _)) => {}
            Some(("if.break", [condition, left])) => {
                let (condition, left, dst) =
                    (self.lane_mask(condition)?, self.lane_mask(left)?, self.loc(data.reg(0)?)?);
                self.emit(Action::Break { dst, condition, left });
            }
            Some((name, operands)) => self.intrinsic_call(inst, name, operands)?,
            None if function.opcode_name(inst) == "G_BRCOND" => self.divergent_branch(inst, entered)?,
            None => self.target_opcode(inst)?,
        }
        Some(Op::Own)
    }

    /// A branch on the result of a control-flow intrinsic, or on its negation.
    fn divergent_branch(&mut self, inst: Inst, entered: &Entered) -> Option<()> {
        let function = self.function;
        let source = |inst: Inst, position: usize| {
            self.generic.definitions.get(&function[inst].operands.get(position)?.vreg()?).copied()
        };
        let (direct, target) = (source(inst, 0)?, function[inst].operands.get(1)?.block()?);
        let is_negated = function.opcode_name(direct) == "G_XOR";
        let call = if is_negated { source(direct, 1)? } else { direct };
        let (name, operands) = intrinsic(function, call)?;
        let (mask, others) =
            (self.lane_mask(operands.first()?)?, function[call].reg(1).and_then(|others| self.loc(others)));
        self.emit(match name {
            "if" => Action::Split { others: others?, mask, skip: None },
            "else" => Action::Flip { others: others?, entered: entered.exec?, skip: None },
            "loop" => Action::Repeat { left: mask, header: None },
            _ => return None,
        });
        // The first two say whether a lane goes in, and the third whether all have left.
        self.emit(Action::Branch(Condition::Exec((name != "loop") != is_negated), target));
        Some(())
    }
}
