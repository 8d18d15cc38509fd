//! Where a vector instruction gets its length, type, policy and rounding mode.
//!
//! Until `riscv-insert-vsetvli` gives it an `implicit $vtype`, they come from its operands. From
//! then on they come from the hart's state. The same goes for `$frm` and `$vxrm`.

use super::Buffers;
use crate::interp::env::Stop;
use crate::interp::riscv::Step;
use crate::interp::riscv::access::FirstFault;
use crate::interp::riscv::frame::layout_independent;
use crate::interp::riscv::registers::{Architecture, FRM, Slot, VL, VTYPE, VXRM, ZERO};
use crate::interp::riscv::scalar::DYNAMIC;
use crate::isa::Word;
use crate::isa::riscv::{Context, Lmul, Policy, Rounding, Sew, VType, VectorInst, VectorOperand, VectorUnit};
use crate::mir::{Function, Inst, Reg, RegFlags};

/// The `vtype` that a refused `vsetvli` leaves.
const ILLEGAL: u64 = 1 << 63;

/// The operands of an instruction under one legal type.
#[derive(Clone, Copy)]
pub(super) struct Shapes {
    pub vtype: VType,
    pub result: Option<VectorOperand>,
    pub sources: [Option<VectorOperand>; 3],
}

impl Shapes {
    fn of(row: &VectorInst, vtype: VType, unit: VectorUnit) -> Option<Shapes> {
        let mut sources = row.sources(vtype);
        row.is_legal(vtype, unit).then(|| Shapes {
            vtype,
            result: row.result(vtype),
            sources: [(); 3].map(|()| sources.next()),
        })
    }
}

/// What is known about a vector instruction before it runs.
#[derive(Clone, Copy)]
pub(in crate::interp::riscv) struct Plan {
    pub(super) row: &'static VectorInst,
    /// Under the type that its operands name.
    shapes: Option<Shapes>,
    reads_vtype: bool,
    reads_mode: bool,
}

impl Plan {
    pub fn new(function: &Function, inst: Inst, row: &'static VectorInst) -> Plan {
        let (data, architecture) = (&function[inst], Architecture::of(function.target()));
        let implicit = data.operands.get(usize::from(row.at.sew)..).unwrap_or_default();
        let reads = |slot: Slot| {
            implicit
                .iter()
                .filter_map(|operand| operand.reg())
                .any(|reg| reg.is_use() && architecture.slot(reg.reg) == Some(slot))
        };
        let vtype = data.imm(row.at.sew.into()).and_then(|sew| row.vtype(sew));
        Plan {
            row,
            shapes: vtype.and_then(|vtype| Shapes::of(row, vtype, architecture.unit)),
            reads_vtype: reads(VTYPE),
            reads_mode: reads(if row.family.rounding == Rounding::Vxrm { VXRM } else { FRM }),
        }
    }
}

/// What becomes of elements that are not computed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fill {
    Undisturbed,
    /// The hardware keeps them, but LLVM does not promise to.
    Unpromised,
    /// The hardware keeps them or sets all their bits.
    Agnostic,
}

pub(super) struct Config {
    pub row: &'static VectorInst,
    pub shapes: Shapes,
    pub vl: usize,
    pub vlmax: usize,
    pub tail: Fill,
    pub inactive: Fill,
}

impl Step<'_> {
    pub(super) fn configuration(&mut self, plan: &Plan) -> Result<Config, Stop> {
        let row = plan.row;
        let promised = Policy::from_operand(row.at.policy.map_or(Ok(0), |at| self.imm(at))?);
        let (shapes, policy) = if plan.reads_vtype {
            let bits = self.env.decide(self.regs.scalars[VTYPE], "vtype is undefined")?;
            let (vtype, policy) = VType::decode(bits).ok_or(Stop::Trap("vtype is illegal"))?;
            let planned = plan.shapes.filter(|shapes| shapes.vtype == vtype);
            (planned.or_else(|| Shapes::of(row, vtype, self.regs.architecture.unit)), policy)
        } else {
            (plan.shapes, promised)
        };
        let shapes = shapes.ok_or(Stop::Trap("an instruction is illegal at its SEW and LMUL"))?;
        let vlmax = shapes.vtype.vlmax(self.regs.vlen());
        let avl = match row.at.avl {
            None => Word::known(1),
            Some(_) if plan.reads_vtype => self.regs.scalars[VL],
            Some(at) if self.is_x0(at.into()) => Word::known(u64::MAX),
            Some(at) => layout_independent(self.value(at.into())?),
        };
        let vl = self.env.decide(avl, "a vector length is undefined")?.min(vlmax.into()) as usize;
        // With a length of 0 the hardware writes nothing at all.
        let fill = |agnostic: bool, promised_agnostic: bool| match (agnostic, promised_agnostic) {
            (true, _) if vl > 0 => Fill::Agnostic,
            (false, false) => Fill::Undisturbed,
            _ => Fill::Unpromised,
        };
        let gives_mask = shapes.result == Some(VectorOperand::Mask);
        Ok(Config {
            row,
            shapes,
            vl,
            vlmax: vlmax as usize,
            tail: fill(policy.tail_agnostic || gives_mask, promised.tail_agnostic),
            inactive: fill(policy.mask_agnostic, promised.mask_agnostic),
        })
    }

    fn is_x0(&self, index: usize) -> bool {
        self.data.reg(index).is_some_and(|operand| self.regs.architecture.slot(operand.reg) == Some(ZERO))
    }

    /// The widths, the rounding mode and the flags of the instruction's operation.
    pub(super) fn arithmetic(&self, plan: &Plan, config: &Config) -> Result<Context, Stop> {
        let (family, shapes) = (plan.row.family, &config.shapes);
        let operand = plan.row.at.rounding.map_or(Ok(0), |at| self.imm(at))?;
        let mode = match family.rounding {
            Rounding::None => 0,
            Rounding::TowardZero => Context::ROUND_TOWARD_ZERO,
            Rounding::ToOdd => Context::ROUND_TO_ODD,
            Rounding::Frm => self.float_mode(if plan.reads_mode { DYNAMIC } else { operand })?,
            Rounding::Vxrm if plan.reads_mode => {
                self.env.decide(self.regs.scalars[VXRM], "vxrm is undefined")? as u8 & 3
            }
            Rounding::Vxrm => operand as u8 & 3,
        };
        let agrees = plan.row.at.rounding.is_none() || operand == DYNAMIC || operand == i64::from(mode);
        self.env.assume(agrees, "the rounding mode is not the one that the instruction names")?;
        let result_width = shapes.result.map_or(1, VectorOperand::width);
        let elements = shapes.sources.iter().flatten().filter(|source| !matches!(source, VectorOperand::Imm(_)));
        let widest = elements.map(|source| source.width()).max().unwrap_or(1);
        let converts = family.meaning.op().is_some_and(|op| op.is_conversion());
        Ok(Context {
            width: if converts { widest } else { widest.max(result_width) },
            result_width,
            mode,
            flags: self.data.flags,
        })
    }

    /// What an instruction does besides its result.
    pub(super) fn finish(&mut self, plan: &Plan, config: &Config, buffers: &Buffers) -> Result<(), Stop> {
        if !plan.reads_vtype {
            // A `vsetvli` will come before it.
            self.regs.scalars[VL].undef = u64::MAX;
            self.regs.scalars[VTYPE].undef = u64::MAX;
        }
        let Some(at) = plan.row.at.new_vl else { return Ok(()) };
        let (def, vl) = (self.reg(at)?, Word::known(config.vl as u64));
        let vl_is_used = plan.reads_vtype || (def.reg != Reg::None && !def.has(RegFlags::DEAD));
        self.note_first_fault(FirstFault { address: buffers.sources[0][0].bits, vl: config.vl, vl_is_used })?;
        self.regs.scalars[VL] = vl;
        if def.reg == Reg::None { Ok(()) } else { self.regs.write(def, vl) }
    }

    pub(in crate::interp::riscv) fn measure_group(&mut self) -> Result<(), Stop> {
        let registers = self.imm(1u8)?;
        let lmul = Lmul::ALL.into_iter().rfind(|lmul| i64::from(lmul.registers()) == registers);
        let vtype = VType { sew: Sew::E8, lmul: lmul.ok_or_else(|| self.unmodelled())? };
        let vl = Word::known(vtype.vlmax(self.regs.vlen()).into());
        self.regs.scalars[VL] = vl;
        self.regs.scalars[VTYPE] =
            Word::known(vtype.encode(Policy { tail_agnostic: true, mask_agnostic: true }) as u64);
        self.set_result(vl)
    }

    /// `vsetvli`. With `$x0` as the AVL it asks for VLMAX, or if the result is `$x0` too, keeps `vl`.
    pub(in crate::interp::riscv) fn configure(&mut self) -> Result<(), Stop> {
        let (bits, old) = (self.imm(2u8)? as u64, self.regs.scalars[VTYPE]);
        let vtype_of = |bits| VType::decode(bits).map(|decoded| decoded.0);
        let mut vtype = vtype_of(bits).filter(|&vtype| self.regs.architecture.unit.supports(vtype));
        let avl = match (self.is_x0(0), self.is_x0(1)) {
            (_, false) => layout_independent(self.value(1)?),
            (false, true) => Word::known(u64::MAX),
            (true, true) => {
                // Changing VLMAX this way is reserved.
                let ratio = vtype_of(self.env.decide(old, "vtype is undefined")?).map(VType::ratio_log2);
                vtype = vtype.filter(|vtype| Some(vtype.ratio_log2()) == ratio);
                self.regs.scalars[VL]
            }
        };
        let vlmax = vtype.map_or(0, |vtype| vtype.vlmax(self.regs.vlen()));
        let vl = Word::known_unless(avl.bits.min(vlmax.into()), !avl.is_defined());
        self.regs.scalars[VL] = vl;
        self.regs.scalars[VTYPE] = Word::known(if vtype.is_some() { bits } else { ILLEGAL });
        self.set_result(vl)
    }
}
