//! The instructions that do not depend on `vtype`.

use super::BLOCK;
use crate::isa::riscv::{
    Atomic, AtomicKind, Cond, Csr, FloatOp, Op, ScalarInst, ScalarMeaning, ScalarRole, VType, float_immediate,
};
use crate::lift::Lifter;
use crate::lift::value::{Shape, Ty, Value};
use crate::mir::InstData;

/// The argument of `llvm.set.rounding` for each mode of `frm`.
const ROUNDING_MODES: [i64; 5] = [1, 0, 3, 2, 4];

impl Lifter<'_> {
    pub(super) fn riscv_scalar(&mut self, data: &InstData, row: &ScalarInst) -> Option<()> {
        use ScalarMeaning::*;
        let xlen = self.xlen();
        let first = row.predicate.map_or(row.result.is_some().into(), |predicate| predicate.first_source);
        let roles = &row.sources[if row.predicated { ScalarInst::PREDICATE } else { 0 }..];
        let result = row.result.map_or(xlen, |role| self.type_of(role));
        let mut value = match row.meaning {
            Compute { op, width, result_width } => {
                let reads_floats = op.float().is_some_and(|op| !matches!(op, FloatOp::FromInt { .. }));
                let ty = if reads_floats { Ty::float(width) } else { Ty::int(width) };
                let sources = (first..).zip(roles).filter(|source| *source.1 != ScalarRole::Rounding);
                let sources: Vec<_> = sources.map(|(index, _)| self.source(data, index, ty)).collect::<Option<_>>()?;
                let value = self.ir.apply(op, &sources, Ty { bits: result_width, ..result })?;
                self.widened(value, result, !matches!(op, Op::Compare(_) | Op::Float(FloatOp::Compare(_))))
            }
            Load { bytes, signed } => {
                let address = self.address(data, first)?;
                let value = self.load(data, Ty { bits: 8 * bytes, ..result }, address);
                self.widened(value, result, signed)
            }
            Store { bytes } => {
                let value = self.read(data, 0, Ty { bits: 8 * bytes, ..self.type_of(roles[0]) })?;
                return self.address(data, 1).map(|address| self.store(data, value, address));
            }
            LoadRegisters => self.read(data, 1, self.ir.global).map(|address| self.load(data, result, address))?,
            StoreRegisters => {
                let value = self.read(data, 0, self.type_of(roles[0]))?;
                return self.read(data, 1, self.ir.global).map(|address| self.store(data, value, address));
            }
            MoveRegisters => self.read(data, 1, result)?,
            Select => {
                let condition = self.condition(data, 1, *Cond::CODES.get(usize::try_from(data.imm(3)?).ok()?)?)?;
                let (yes, no) = (self.read(data, 4, result)?, self.read(data, 5, result)?);
                self.ir.select(condition, yes, no)
            }
            AddressOf => self.read(data, 1, self.ir.global)?,
            FloatImmediate(sew) => {
                result.constant(float_immediate(usize::try_from(data.imm(1)?).ok()?, sew.bits())? as i64)
            }
            Branch(cond) => {
                let condition = self.condition(data, 0, cond)?;
                self.branch(condition, data.operands.get(2)?.block()?, false);
                return Some(());
            }
            Jump | FarJump => return data.operands.get(first)?.block().map(|to| self.flow.jump(to)),
            Configure => self.configure(data)?,
            Swap(Csr::Frm) => return self.swap_rounding(data, row),
            Swap(Csr::Vlenb) => {
                let scale = self.ir.intrinsic("vscale", xlen, &[] as &[Value]);
                self.ir.with_constant("mul", scale, BLOCK / 8)
            }
            Atomic(atomic) => return self.atomic(data, atomic),
            Fence | TotalStoreOrderFence => {
                self.ir.effect("fence seq_cst");
                return Some(());
            }
            // llc adds these where they are needed.
            CallFrame { .. } | Swap(Csr::Vxrm) => return Some(()),
            _ => return None,
        };
        if let Some(predicate) = row.predicate {
            let executes = self.condition(data, predicate.compared, predicate.cond(data.imm(predicate.condition)?)?)?;
            let otherwise = self.read(data, predicate.otherwise, value.ty)?;
            value = self.ir.select(executes, value, otherwise);
        }
        self.define_scalar(data, 0, value)
    }

    fn type_of(&self, role: ScalarRole) -> Ty {
        match role {
            ScalarRole::Fpr(sew) => Ty::float(sew.bits()),
            ScalarRole::Vectors(count) => Ty::int(8).shaped(Shape::Scalable(u32::from(count) * BLOCK / 8)),
            _ => self.xlen(),
        }
    }

    /// `value` as a register of type `ty` holds it.
    pub(super) fn widened(&mut self, value: Value, ty: Ty, is_signed: bool) -> Value {
        if value.ty.is_float() || ty.is_float() { value } else { self.ir.resize(value, ty.bits, is_signed) }
    }

    /// Compares operand `first` with the next.
    fn condition(&mut self, data: &InstData, first: usize, cond: Cond) -> Option<Value> {
        let (a, b) = (self.read(data, first, self.xlen())?, self.read(data, first + 1, self.xlen())?);
        Some(self.ir.test(cond, a, b))
    }

    /// From a base in operand `first`, and the next. The low part of a symbol is left out.
    fn address(&mut self, data: &InstData, first: usize) -> Option<Value> {
        let base = self.read(data, first, self.ir.global)?;
        Some(self.ir.offset(base, self.xlen().constant(data.imm(first + 1).unwrap_or(0))))
    }

    fn configure(&mut self, data: &InstData) -> Option<Value> {
        let (xlen, (vtype, _)) = (self.xlen(), VType::decode(data.imm(2)? as u64)?);
        let [sew, lmul] = [vtype.sew.log2() - 3, vtype.lmul.log2() & 7].map(|code| xlen.constant(code));
        let avl = self.avl(data, 1)?;
        Some(self.ir.intrinsic("riscv.vsetvli", xlen, &[avl, sew, lmul]))
    }

    fn swap_rounding(&mut self, data: &InstData, row: &ScalarInst) -> Option<()> {
        if row.result.is_some() {
            let old = self.ir.intrinsic("get.rounding", Ty::I32, &[] as &[Value]);
            self.define(data, 0, old)?;
        }
        if !row.sources.is_empty() {
            let mode = self.read(data, row.result.is_some().into(), Ty::I32)?;
            let known = mode.constant().and_then(|mode| ROUNDING_MODES.get(usize::try_from(mode).ok()?));
            self.ir.void_intrinsic("set.rounding", &[known.map_or(mode, |&mode| Ty::I32.constant(mode))]);
        }
        Some(())
    }

    fn atomic(&mut self, data: &InstData, atomic: Atomic) -> Option<()> {
        let AtomicKind::Update(op) = atomic.kind else { return None };
        let address = self.read(data, atomic.address.into(), self.ir.global)?;
        let value = self.read(data, atomic.value.into(), Ty::int(8 * atomic.bytes))?;
        let old = self.update(op, address, value)?;
        let old = self.widened(old, self.xlen(), true);
        self.define(data, 0, old)
    }
}
