//! Finds the inputs that are pointers.
//!
//! It follows them through copies, sums and spills, once in layout order. A miss only costs start states.

use rustc_hash::FxHashMap;

use super::registers::{Architecture, F0, SP};
use crate::isa::riscv::{Decoded, IntOp, Op, ScalarInst, ScalarMeaning, VectorMeaning};
use crate::mir::{Function, InstData, Operand, Reg};

/// Bit N stands for the value that `$xN` starts with.
pub(super) type Origins = u32;

pub(super) struct PointerTrace {
    architecture: &'static Architecture,
    physical: [Origins; F0],
    virtuals: Vec<Origins>,
    /// By the base and the offset of the spill.
    spilled: FxHashMap<(Operand, Option<i64>), Origins>,
    pub pointers: Origins,
}

impl PointerTrace {
    pub fn new(function: &Function, architecture: &'static Architecture) -> PointerTrace {
        let physical = std::array::from_fn(|slot| if slot == 0 || slot == SP { 0 } else { 1 << slot });
        PointerTrace {
            architecture,
            physical,
            virtuals: vec![0; function.vregs().len()],
            spilled: FxHashMap::default(),
            pointers: 0,
        }
    }

    fn entry(&mut self, reg: Reg) -> Option<&mut Origins> {
        match reg {
            Reg::Virt(reg) => self.virtuals.get_mut(cranelift_entity::EntityRef::index(reg)),
            _ => self.physical.get_mut(self.architecture.slot(reg).filter(|&slot| slot != 0)?),
        }
    }

    fn origins(&mut self, inst: &InstData, index: usize) -> Origins {
        inst.reg(index).and_then(|operand| self.entry(operand.reg).copied()).unwrap_or(0)
    }

    pub fn visit(&mut self, inst: &InstData, decoded: Option<Decoded>, is_copy: bool) {
        let result = match decoded {
            Some(Decoded::Scalar(row)) => self.scalar(inst, row),
            Some(Decoded::Vector(row)) if row.family.meaning.addressing().is_some() => {
                let is_store = matches!(row.family.meaning, VectorMeaning::Store(_));
                self.pointers |= self.origins(inst, usize::from(row.at.sources) + usize::from(is_store));
                0
            }
            None if is_copy => (1..inst.operands.len()).fold(0, |all, index| all | self.origins(inst, index)),
            _ => 0,
        };
        for def in inst.defs() {
            if let Some(entry) = self.entry(def.reg) {
                *entry = result;
            }
        }
    }

    fn scalar(&mut self, inst: &InstData, row: &ScalarInst) -> Origins {
        let first = usize::from(row.result.is_some()) + if row.predicated { ScalarInst::PREDICATE } else { 0 };
        let otherwise = if row.predicated { self.origins(inst, first - 1) } else { 0 };
        let (a, b) = (self.origins(inst, first), self.origins(inst, first + 1));
        let spill = |index: usize| {
            let base = match *inst.operands.get(index)? {
                Operand::Reg(base) => (self.architecture.slot(base.reg)? == SP).then_some(Operand::Imm(0))?,
                other => other,
            };
            Some((base, inst.imm(index + 1)))
        };
        let result = match row.meaning {
            ScalarMeaning::Load { .. } | ScalarMeaning::LoadRegisters => {
                self.pointers |= a;
                spill(first).and_then(|key| self.spilled.get(&key).copied()).unwrap_or(0)
            }
            ScalarMeaning::Store { .. } | ScalarMeaning::StoreRegisters => {
                self.spilled.extend(spill(first + 1).map(|key| (key, a)));
                self.pointers |= b;
                0
            }
            ScalarMeaning::Select => self.origins(inst, first + 3) | self.origins(inst, first + 4),
            ScalarMeaning::Compute { op, width: 64, .. } => match op {
                Op::Int(IntOp::Add) if a == 0 || (a & self.pointers == 0 && b & self.pointers != 0) => b,
                Op::Move | Op::Int(IntOp::Add | IntOp::Sub) => a,
                Op::Int(IntOp::ShiftAdd(_) | IntOp::ShiftAddWord(_)) => b,
                _ => 0,
            },
            _ => 0,
        };
        result | otherwise
    }
}
