//! Vector pseudos.

use super::{BLOCK, intrinsics};
use crate::isa::riscv::{Addressing, Number, VLMAX, VType, VectorInst, VectorMeaning, VectorOperand};
use crate::lift::Lifter;
use crate::lift::instruction::is_volatile;
use crate::lift::value::{Atom, Shape, Ty, Value};
use crate::mir::InstData;

fn shape(vtype: VType) -> Shape {
    Shape::Scalable(vtype.vlmax(BLOCK).max(1))
}

impl Lifter<'_> {
    pub(super) fn riscv_vector(&mut self, data: &InstData, row: &VectorInst) -> Option<()> {
        let (family, at, xlen) = (row.family, row.at, self.xlen());
        let vtype = row.vtype(data.imm(at.sew.into())?)?;
        let name = format!("riscv.{}", intrinsics::name(row)?);
        let written = row.result(vtype);
        let result =
            written.zip(family.result_number()).map(|(operand, number)| self.vector_type(row, vtype, operand, number));
        let mut sources = Vec::new();
        for (index, (operand, number)) in (at.sources.into()..).zip(row.sources(vtype).zip(family.source_numbers())) {
            sources.push(self.source(data, index, self.vector_type(row, vtype, operand, number))?);
        }
        if sources.len() < family.source_numbers().count() || result.is_some() != family.result_number().is_some() {
            return None;
        }
        if let Some(mask) = at.mask {
            sources.push(self.read(data, mask.into(), Ty::BOOL.shaped(shape(vtype)))?);
        }
        if self.style.plain_vectors
            && let Some(value) = self.plain(data, row, &sources, result)
        {
            return self.define(data, 0, value);
        }

        let has_passthru = |ty: &Ty| ty.is_scalable() && (ty.bits > 1 || row.masked) && !intrinsics::accumulates(row);
        let mut arguments = Vec::new();
        if let Some(ty) = result.filter(has_passthru) {
            arguments.push(at.passthru.map_or(Some(ty.poison()), |index| self.read(data, index.into(), ty))?);
        }
        arguments.extend(sources);
        let immediate = |index: u8| data.imm(index.into()).map(|number| xlen.constant(number));
        arguments.extend(at.rounding.and_then(immediate));
        arguments.extend(at.avl.and_then(|index| self.avl(data, index.into())));
        if intrinsics::has_policy(row, matches!(written, Some(VectorOperand::Group { .. }))) {
            arguments.push(at.policy.and_then(immediate).unwrap_or(xlen.constant(0)));
        }
        match (result, at.new_vl) {
            (None, _) => self.ir.void_intrinsic(&name, &arguments),
            (Some(ty), Some(new_vl)) => {
                let [loaded, length] = self.ir.pair(&name, [ty, xlen], &arguments);
                self.define(data, 0, loaded)?;
                self.define_second(data, new_vl.into(), length)?;
            }
            (Some(ty), None) => {
                let value = self.ir.intrinsic(&name, ty, &arguments);
                let value = if ty.is_scalable() { value } else { self.widened(value, xlen, true) };
                self.define(data, 0, value)?;
            }
        }
        Some(())
    }

    /// `$x0` asks for all elements. So does `$noreg`, which stands there once `vl` is set.
    pub(super) fn avl(&mut self, data: &InstData, index: usize) -> Option<Value> {
        let avl = self.read(data, index, self.xlen())?;
        let is_zero_register =
            data.reg(index).is_some_and(|operand| operand.reg.phys().is_some_and(|reg| self.target.is_constant(reg)));
        Some(if is_zero_register || avl.atom == Atom::Poison { avl.ty.constant(VLMAX) } else { avl })
    }

    fn vector_type(&self, row: &VectorInst, vtype: VType, operand: VectorOperand, number: Number) -> Ty {
        let element = if number == Number::Float { Ty::float(operand.width()) } else { Ty::int(operand.width()) };
        match operand {
            VectorOperand::Group { vtype, .. } => element.shaped(shape(vtype)),
            VectorOperand::First(sew) => element.shaped(Shape::Scalable(BLOCK / sew.bits())),
            VectorOperand::Mask => Ty::BOOL.shaped(shape(vtype)),
            VectorOperand::Gpr(_) | VectorOperand::Imm(_) if intrinsics::takes_amount(row) => self.xlen(),
            VectorOperand::Imm(_) => Ty::int(vtype.sew.bits()),
            VectorOperand::Gpr(_) | VectorOperand::Fpr(_) => element,
            VectorOperand::Position | VectorOperand::Stride => self.xlen(),
            VectorOperand::Address => self.ir.global,
        }
    }

    /// Ordinary IR, which works on all elements. Only that can be volatile, or depend on the rounding mode.
    fn plain(&mut self, data: &InstData, row: &VectorInst, sources: &[Value], result: Option<Ty>) -> Option<Value> {
        let result = result.filter(|_| !row.masked)?;
        match row.family.meaning {
            VectorMeaning::Load(Addressing::Unit) if is_volatile(data) => Some(self.load(data, result, sources[0])),
            VectorMeaning::Fill(bit) => Some(result.constant(bit.into())),
            VectorMeaning::Map(op) => {
                let width = sources.first()?.ty.bits;
                let mut data_sources = sources.iter().take(row.family.source_numbers().count());
                let keeps_width = result.bits == width || result.bits == 1 || op.is_conversion();
                (keeps_width && data_sources.all(|source| source.ty.bits == width)).then_some(())?;
                let spread = |&source: &Value| {
                    if source.ty.is_scalable() { source } else { self.ir.splat(source, result.shape) }
                };
                let sources: Vec<_> = sources.iter().map(spread).collect();
                self.ir.apply(op, &sources, result)
            }
            _ => None,
        }
    }
}
