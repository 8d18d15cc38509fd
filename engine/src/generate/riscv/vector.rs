//! Gives a vector pseudo its operands.
//!
//! The mask, the passthru and the AVL are mostly the consumer's, and are offered to the producers
//! in turn, so they are often the same along a chain and sometimes not.

use smallvec::SmallVec;

use super::Generator;
use super::config::Feature;
use super::emit::MaskRoute;
use super::idioms::Pattern;
use super::operation::Pending;
use super::value::{Avl, Ty, Want};
use crate::generate::Choose;
use crate::isa::riscv::{Op, Policy, Rounding, Sew, VType, VectorInst, VectorMeaning, VectorOperand};
use crate::mir::{Operand, Reg, RegOperand};

#[derive(Clone, Copy)]
enum Slot {
    Mask,
    Passthru,
    Source(usize, VectorOperand),
}

/// A pseudo under one type, and how many elements its operands are asked for.
#[derive(Clone, Copy)]
struct Use<'a> {
    inst: &'a VectorInst,
    vtype: VType,
    avl: Avl,
}

impl Generator<'_, '_> {
    pub(super) fn vector_operands(&mut self, inst: &VectorInst, vtype: VType, pending: &mut Pending) {
        let at = inst.at;
        let desc = self.builder.target().desc(inst.opcode);
        let defs = desc.defs;
        let mut operands = smallvec::smallvec![Operand::Imm(0); desc.operands.len() - usize::from(defs)];
        let mut set = |at: u8, operand: Operand| operands[usize::from(at - defs)] = operand;

        // `None` is a length that is computed after the operands.
        let early = match at.avl {
            None => Some(Avl::Imm(1)),
            Some(_) if pending.want.must_be_defined || pending.want.depth == 0 => Some(pending.want.avl),
            Some(_) if self.applies(Feature::Disorder) && self.u.chance(35) => None,
            Some(_) if self.applies(Feature::OtherLengths) => Some(self.other_length(vtype)),
            Some(_) => Some(pending.want.avl),
        };
        let usage = Use { inst, vtype, avl: early.unwrap_or(Avl::Max) };
        let mut has_passthru = at.passthru == Some(at.sources);
        for (position, slot) in self.slots(usage) {
            let operand = match slot {
                Slot::Mask => self.mask(usage, pending),
                Slot::Passthru => self.passthru(usage, pending),
                Slot::Source(index, role) => self.vector_source(usage, index, role, pending),
            };
            has_passthru |= matches!(slot, Slot::Passthru) && operand.vreg().is_some();
            set(position, operand);
        }

        let avl = early.unwrap_or_else(|| self.new_length(vtype));
        pending.defined = pending.defined.map(|_| avl);
        at.avl.into_iter().for_each(|at| set(at, avl.into()));
        set(at.sew, inst.sew_operand(vtype).into());
        if let Some(at) = at.rounding {
            let is_fixed_point = inst.family.rounding == Rounding::Vxrm;
            set(at, if is_fixed_point { self.u.between(0, 3).into() } else { self.float_rounding(&mut pending.draft) });
        }
        if let Some(at) = at.policy {
            set(at, self.policy(pending.want.ty, has_passthru).operand().into());
        }
        pending.draft.operands = operands;
        if let VectorMeaning::Map(op) = inst.family.meaning {
            self.promise(op, pending);
        }
    }

    /// The register operands, each with its position, in the order in which to compute them.
    fn slots(&mut self, Use { inst, vtype, .. }: Use) -> SmallVec<[(u8, Slot); 5]> {
        let at = inst.at;
        let mut slots = SmallVec::<[_; 5]>::new();
        slots.extend(at.mask.map(|at| (at, Slot::Mask)));
        slots.extend(at.passthru.filter(|&own| own != at.sources).map(|at| (at, Slot::Passthru)));
        let source = |(index, role)| (at.sources + index as u8, Slot::Source(index, role));
        slots.extend(inst.sources(vtype).enumerate().map(source));
        if self.applies(Feature::Disorder) {
            for last in 1..slots.len() {
                slots.swap(last, self.u.below(last + 1));
            }
        }
        slots
    }

    fn mask(&mut self, usage: Use, pending: &mut Pending) -> Operand {
        let is_access = usage.inst.family.meaning.addressing().is_some();
        let must_be_defined = is_access || pending.want.must_be_defined;
        let want = Want { must_be_defined, avl: usage.avl, ..pending.want.other(Ty::mask(usage.vtype)) };
        let shared = pending.want.mask.filter(|mask| want.accepts(mask) && self.applies(Feature::Sharing));
        let mask = shared
            .map(|mask| self.shared(mask))
            .unwrap_or_else(|| self.value(Want { depth: want.depth.min(2), ..want }));
        pending.want.mask = Some(mask);
        pending.defined = pending.defined.filter(|_| mask.is_defined_for(usage.avl));
        if self.applies(Feature::DirectMasks) {
            pending.draft.mask_route = MaskRoute::Direct;
        } else if self.applies(Feature::EarlyMasks) {
            pending.draft.mask_route = MaskRoute::CopyEarly;
        }
        mask.reg.into()
    }

    fn passthru(&mut self, usage: Use, pending: &mut Pending) -> Operand {
        let keeps_elements = usage.inst.masked || usage.inst.family.meaning == VectorMeaning::SlideUp;
        let follows = pending.want.passthru.is_some() && self.applies(Feature::Uniform);
        let is_wanted = follows || self.applies(Feature::Passthrus) || (keeps_elements && self.u.chance(55));
        if pending.want.depth == 0 || !is_wanted {
            return RegOperand::read(Reg::None).into();
        }
        let ty = pending.want.ty;
        if self.applies(Feature::Lookalikes)
            && let Some([own, other]) = self.siblings(ty)
        {
            pending.want.passthru = Some(other);
            return own.reg.into();
        }
        let offered = [pending.want.passthru, pending.want.seed].into_iter().flatten().find(|value| value.ty == ty);
        let shared = offered.filter(|_| follows || self.applies(Feature::Sharing)).map(|value| self.shared(value));
        let passthru = shared.unwrap_or_else(|| {
            let avl = if self.u.chance(40) { pending.want.avl } else { Avl::Max };
            let depth = pending.want.depth.min(self.u.pick(&[0, 2, 3]));
            self.value(Want::new(ty, avl, depth).deeper())
        });
        pending.want.passthru = Some(passthru);
        passthru.reg.into()
    }

    fn vector_source(&mut self, usage: Use, index: usize, role: VectorOperand, pending: &mut Pending) -> Operand {
        use VectorMeaning::{Gather, Map, SlideDown};
        let Use { inst, vtype, avl } = usage;
        let (meaning, pattern) = (inst.family.meaning, pending.patterns.get(index));
        let ty = Ty::of(role, vtype, meaning);
        let element = if inst.family.is_mask_only() { Sew::E8 } else { vtype.sew };
        let is_last = index + 1 == inst.sources(vtype).count();
        let selects = matches!(meaning, Gather | SlideDown | VectorMeaning::SlideUp);
        let avl = match role {
            VectorOperand::Imm(_) if selects && !self.u.chance(20) => return self.u.between(0, 4).into(),
            VectorOperand::Imm(range) => return self.patterned(range, pattern).into(),
            VectorOperand::Position => return self.position(vtype).into(),
            VectorOperand::Address => return self.vector_address(element, pending).into(),
            VectorOperand::Stride => return self.stride(vtype.sew).into(),
            VectorOperand::Group { .. } if is_last && inst.family.is_indexed() => {
                let want = Want { avl, ..pending.want.other(ty) }.defined();
                return self.small_elements(want, 16 - i64::from(vtype.sew.bytes())).into();
            }
            VectorOperand::Group { .. } if is_last && meaning == Gather && self.u.chance(70) => {
                let bits = self.u.pick(&[1, 3, 7, 15]);
                return self.small_elements(Want { avl, ..pending.want.other(ty) }, bits).into();
            }
            VectorOperand::Group { .. } if matches!(meaning, Gather | SlideDown) && !self.u.chance(25) => Avl::Max,
            VectorOperand::First(_) if self.u.chance(50) => Avl::Imm(1),
            VectorOperand::First(_) if inst.at.avl.is_none() && self.u.chance(40) => pending.want.avl,
            _ => avl,
        };
        let is_tied = index == 0 && inst.at.passthru == Some(inst.at.sources);
        if !is_tied && let Some(part) = self.part_operand(ty, pending) {
            return part;
        }
        // What a merge keeps where its mask is clear plays the part of a passthru.
        let is_kept = meaning == Map(Op::Merge) && index == 0;
        let want = Want { ty, avl, ..pending.want };
        let shares = |this: &mut Self| {
            (is_kept || this.u.chance(15))
                && !matches!(pattern, Some(Pattern::Op(..)))
                && this.applies(Feature::Sharing)
        };
        let value = match pending.want.passthru.filter(|value| index == 0 && want.accepts(value) && shares(self)) {
            Some(value) => {
                pending.defined = pending.defined.filter(|_| value.is_defined_for(avl));
                self.shared(value)
            }
            None => self.source(pending, ty, avl, pattern),
        };
        if is_kept {
            pending.want.passthru = Some(value);
        }
        value.reg.into()
    }

    fn policy(&mut self, result: Ty, has_passthru: bool) -> Policy {
        let operand = match self.u.below(10) {
            _ if self.applies(Feature::Uniform) => self.policy,
            0..=3 if has_passthru => 0,
            0..=6 => self.policy,
            _ => self.u.between(0, 3),
        };
        // Instruction selection never asks to keep the tail of a mask, which no hardware must do.
        Policy::from_operand(operand | i64::from(matches!(result, Ty::Mask(_))))
    }
}
