//! The sources and results of arithmetic, in every encoding.

use super::{Decoded, is_exec};
use crate::isa::amdgpu::{self as isa, Alu, Encoding, ExecWrite, Flag, Form, Isa, Op, Role, Sel, Unit, Unused};
use crate::lift::Lifter;
use crate::lift::registers::Content;
use crate::lift::value::{Shape, Ty, Value};
use crate::mir::RegFlags;

fn type_of(ty: isa::Ty, alu: &Alu) -> Ty {
    let element = if ty.is_float() { Ty::float(ty.bits()) } else { Ty::int(ty.bits()) };
    if alu.packed { element.shaped(Shape::Fixed(2)) } else { element }
}

/// The bits that an SDWA selector names, unless those are all.
fn field(inst: Decoded, role: Role) -> Option<std::ops::Range<u32>> {
    let (low, width) = Sel::ALL.get(usize::try_from(inst.imm(role)?).ok()?)?.field();
    (width < 32).then_some(low..low + width)
}

impl Lifter<'_> {
    pub(super) fn alu(&mut self, inst: Decoded, alu: &Alu) -> Option<()> {
        let masks = &Isa::of(self.target).masks;
        let own_flag = if alu.unit == Unit::Scalar { masks.scc } else { masks.vcc };
        let on_masks = self.works_on_masks(inst, alu);
        let mut sources = Vec::new();
        for (index, ty) in (0..).zip(alu.sources()) {
            sources.push(match on_masks {
                true => self.role(inst, Role::Src(index), Ty::BOOL)?,
                false => self.alu_source(inst, index, type_of(ty, alu))?,
            });
        }
        let old_exec = (alu.exec == Some(ExecWrite::Save)).then(|| self.flag(masks.exec));
        sources.extend(old_exec);
        if alu.reversed && sources.len() > 1 {
            sources.swap(0, 1);
        }
        let flag_in =
            alu.flag_in.then(|| self.role(inst, Role::MaskSrc, Ty::BOOL).unwrap_or_else(|| self.flag(own_flag)));
        let result = alu.dst.map_or(Ty::BOOL, |ty| if on_masks { Ty::BOOL } else { type_of(ty, alu) });
        let clamps = inst.is_set(Role::Clamp);
        let (value, overflow) = match alu.op {
            Op::Float { op, .. } | Op::Convert(op) => {
                let value = self.ir.amdgpu_float(op, alu, &sources, result)?;
                (self.ir.output_modifiers(value, inst.imm(Role::Omod).unwrap_or(0), clamps), None)
            }
            _ => self.ir.amdgpu_integer(alu, &sources, flag_in, result, clamps)?,
        };

        let flag_out = match alu.flag_out {
            Flag::NonZero if value.ty.shape == Shape::Scalar => Some(self.ir.convert(value, Ty::BOOL)),
            _ => overflow,
        };
        match (flag_out, inst.at(Role::MaskDst)) {
            (Some(flag), Some(index)) if alu.dst.is_none() => self.define(inst.data, index, flag)?,
            (Some(flag), Some(index)) => self.define_second(inst.data, index, flag)?,
            (Some(flag), None) => self.set_flag(own_flag, flag),
            (None, _) => {}
        }
        if alu.exec.is_some() {
            self.set_flag(masks.exec, value);
        }
        let Some(index) = inst.at(Role::Dst) else { return Some(()) };
        let value = old_exec.unwrap_or_else(|| self.alu_result(inst, value));
        if is_exec(self.function, inst.data.reg(index)?.reg) {
            self.write(inst.data.reg(index)?, Content::Known(value));
            return Some(());
        }
        self.define_scalar(inst.data, index, value)
    }

    /// Whether this is scalar logic with a lane mask among its sources.
    fn works_on_masks(&mut self, inst: Decoded, alu: &Alu) -> bool {
        use Op::*;
        let is_logic = matches!(alu.op, Move | Not | And | Or | Xor | Nand | Nor | Xnor | AndNot | OrNot | Select);
        let is_mask = |index| {
            let operand = inst.at(Role::Src(index)).and_then(|at| inst.data.reg(at));
            operand.filter(|operand| operand.sub.is_none() && !operand.has(RegFlags::UNDEF)).is_some_and(|operand| {
                let content = self.content(operand);
                is_exec(self.function, operand.reg) || self.known(content).is_some_and(|value| value.ty == Ty::BOOL)
            })
        };
        alu.exec == Some(ExecWrite::Save) || (alu.unit == Unit::Scalar && is_logic && (0..2).any(is_mask))
    }

    fn alu_source(&mut self, inst: Decoded, index: u8, ty: Ty) -> Option<Value> {
        let (at, mods) = (inst.at(Role::Src(index))?, inst.imm(Role::Mods(index)).unwrap_or(0));
        let is_packed = ty.shape != Shape::Scalar;
        let high_half = (ty.bits == 16 && !is_packed && mods & Form::OP_SEL != 0).then_some(16..32);
        let mut value = match field(inst, Role::SrcSel(index)).or(high_half) {
            Some(bits) => {
                let word = self.source(inst.data, at, Ty::I32)?;
                let part = self.ir.extract(word, bits);
                let is_signed = !ty.is_float() && mods & Isa::of(self.target).sdwa_sext() != 0;
                let wide = self.ir.resize(part, ty.bits, is_signed);
                self.ir.convert(wide, ty)
            }
            None => self.source(inst.data, at, ty)?,
        };
        if inst.form.encoding == Encoding::Dpp && index == 0 {
            let controls = [Role::DppControl, Role::RowMask, Role::BankMask].map(|role| inst.imm(role));
            let mut arguments = vec![self.role(inst, Role::DppOld, ty).unwrap_or(ty.poison()), value];
            arguments.extend(controls.into_iter().map(|control| Ty::I32.constant(control.unwrap_or(0))));
            arguments.push(Ty::BOOL.constant(inst.is_set(Role::BoundControl).into()));
            value = self.ir.intrinsic("amdgcn.update.dpp", ty, &arguments);
        }
        let halves = [Form::OP_SEL, Form::OP_SEL_HI].map(|bit| u8::from(mods & bit != 0));
        if is_packed && halves != [0, 1] {
            let [low, high] = halves;
            value =
                self.ir.emit(ty, format_args!("shufflevector {value}, {ty} poison, <2 x i32> <i32 {low}, i32 {high}>"));
        }
        if ty.is_float() && !is_packed && mods & Form::ABS != 0 {
            value = self.ir.intrinsic("fabs", ty, &[value]);
        }
        Some(if ty.is_float() && mods & Form::NEG != 0 { self.ir.negate(value) } else { value })
    }

    /// What the destination holds after `value` is written to it, or to the part that SDWA selects.
    fn alu_result(&mut self, inst: Decoded, value: Value) -> Value {
        let Some(bits) = field(inst, Role::DstSel) else { return value };
        let unused = inst.imm(Role::DstUnused).and_then(|code| Unused::ALL.get(usize::try_from(code).ok()?));
        let old = inst.data.uses().find(|operand| operand.tied_def.is_some());
        match (unused, old) {
            (Some(Unused::Preserve), Some(old)) => {
                let old = self.content(old);
                self.with_part(old, Ty::I32, Content::Known(value), bits)
            }
            (Some(Unused::SignExtend), _) => {
                let part = self.ir.convert(value, Ty::int(bits.len() as u32));
                let wide = self.ir.resize(part, 32, true);
                self.ir.with_constant("shl", wide, bits.start)
            }
            _ => self.ir.insert(Ty::I32.constant(0), value, bits),
        }
    }
}
