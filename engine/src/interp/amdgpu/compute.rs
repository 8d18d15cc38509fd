//! Arithmetic. The scalar unit is a wave of one lane.

use super::program::{Compute, Source};
use super::registers::{Lanes, Loc, Registers, Src};
use super::state::State;
use crate::interp::env::Env;
use crate::isa::amdgpu::{Column, Flag, FloatContext, Op, Sel, Ty, Unit, Unused};
use crate::semantics::{Context, FloatOp, Word, low_bits};

impl State {
    pub fn compute(&mut self, compute: &Compute, env: &mut Env) {
        let (alu, registers) = (&compute.alu, &mut self.registers);
        let lanes = if alu.unit == Unit::Vector { &self.active } else { &Lanes::ONE };
        let (count, ty) = (lanes.count, alu.ty());
        let [a, b, c, result, flags] = &mut *self.columns;

        for (source, column) in compute.sources.iter().zip([&mut *a, &mut *b, &mut *c]) {
            if let Some(source) = source {
                fetch(registers, source, lanes, column, env);
            }
        }
        let mut has_third = true;
        match (compute.flag_in, alu.op) {
            _ if alu.scales_by_vcc => {}
            (Some(mask), _) => lanes.unpack(registers.value(mask, 0, env), c),
            (_, Op::CountBelow(_)) => c.fill(count, |index| Word::known(lanes.number(index) as u64)),
            _ => has_third = compute.sources[2].is_some(),
        }
        let or_zero = |column, present| if present { column } else { &Column::ZERO };
        let sources = [&*a, or_zero(&*b, compute.sources[1].is_some()), or_zero(&*c, has_third)];
        let dst_ty = alu.dst.unwrap_or(Ty::Unsigned(1));
        let mode = registers.scalar(Loc::MODE);
        let (omod, generation) = (compute.omod, self.isa.generation);
        let float = &FloatContext { dst: dst_ty, mode: mode.bits as u16, flags: compute.flags, omod, generation };
        alu.op.apply(ty, float, sources, count, result);
        if mode.undef as u8 != 0 && matches!(alu.op, Op::Float { .. }) {
            result.undef.fill(u64::MAX);
        }
        if let Some(scaled) = compute.flag_in.filter(|_| alu.scales_by_vcc) {
            lanes.unpack(registers.value(scaled, 0, env), flags);
            let (by, context) = (Word::known(2 * u64::from(ty.bits())), Context::exact(ty.bits(), ty.bits()));
            result.update(count, |index, value| {
                flags.get(index).sign_extend(1).select(FloatOp::Scale.apply([value, by, by], context), value)
            });
        }

        let mask = compute.flag_out.map(|_| match alu.flag_out {
            Flag::Of(op) => {
                op.apply(ty, float, sources, count, flags);
                lanes.pack(|index| flags.get(index))
            }
            Flag::Overflow => lanes.pack(|index| overflows(dst_ty, result.get(index))),
            _ => lanes.pack(|index| result.get(index).zero_extend(dst_ty.bits()).is_nonzero()),
        });
        if compute.clamp {
            result.update(count, |_, exact| {
                Word::known_unless(dst_ty.saturate(exact.bits as i64) as u64, !exact.is_defined())
            });
        }
        let mut is_broken = false;
        if let Some(op) = compute.flagged {
            result.update(count, |index, value| {
                let is_poison = op.may_violate(compute.flags, a.get(index), b.get(index), ty.bits());
                is_broken |= is_poison;
                value.undefined_if(is_poison)
            });
        }
        if let Some(dst) = compute.dst {
            if dst_ty.bits() == 16 {
                // LLVM may move a scalar operation on halves to the vector unit, which need not clear the rest.
                let is_rest_open = alu.unit == Unit::Scalar && dst_ty == Ty::F16 && env.is_reference();
                let rest = Word { bits: 0, undef: if is_rest_open { 0xffff_0000 } else { 0 } };
                result.update(count, |_, value| value.zero_extend(16) | rest);
            }
            if let Some((sel, unused, old)) = compute.placement {
                registers.read(if unused == Unused::Preserve { old } else { Src::Const(0) }, lanes, a, env);
                result.update(count, |index, value| place(value, sel, unused, a.get(index)));
            }
            registers.write(dst, lanes, result);
        }
        if let Some((dst, mut mask)) = compute.flag_out.zip(mask) {
            // An SCC that describes an undefined result is undefined too.
            if is_broken && alu.flag_out == Flag::NonZero {
                mask.undef |= lanes.mask;
            }
            registers.set_scalar(dst, mask);
        }
    }
}

fn fetch(registers: &Registers, source: &Source, lanes: &Lanes, out: &mut Column, env: &mut Env) {
    let (count, ty) = (lanes.count, source.ty);
    registers.read(source.src, lanes, out, env);
    if let Some((from, field)) = source.field {
        out.update(count, |_, value| field.extend(value.rearranged(|value| value >> from)));
    }
    if source.is_widened {
        out.update(count, |_, half| FloatOp::Resize.apply([half; 3], Context::exact(16, 32)));
    }
    if source.abs || source.neg {
        let sign = |is_on| Word::known(u64::from(is_on) << (ty.bits() - 1));
        out.update(count, |_, value| (value & !sign(source.abs)) ^ sign(source.neg));
    }
    let is_extended = source.field.is_none() && matches!(source.src, Src::Reg(loc) if loc.bits <= ty.bits());
    match ty {
        Ty::Signed(bits) => out.update(count, |_, value| value.sign_extend(bits.into())),
        Ty::Unsigned(bits) if !is_extended => out.update(count, |_, value| value.zero_extend(bits.into())),
        _ => {}
    }
}

fn overflows(ty: Ty, exact: Word) -> Word {
    Word::known_unless((ty.extend(exact).bits != exact.bits).into(), !exact.is_defined())
}

fn place(value: Word, sel: Sel, unused: Unused, old: Word) -> Word {
    let (from, bits) = sel.field();
    if unused == Unused::SignExtend {
        return value.sign_extend(bits).rearranged(|value| value << from);
    }
    Word::known(low_bits(bits) << from).select(value.rearranged(|value| value << from), old)
}
