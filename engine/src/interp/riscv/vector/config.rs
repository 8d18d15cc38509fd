//! Where a vector instruction gets its length, type, policy and rounding mode.
//!
//! Until `riscv-insert-vsetvli` gives it an `implicit $vtype`, they come from its operands. From
//! then on they come from the hart's state. The same goes for `$frm` and `$vxrm`.

use crate::interp::env::FirstFault;
use crate::interp::riscv::Step;
use crate::interp::riscv::registers::{Architecture, FRM, Slot, VL, VTYPE, VXRM, ZERO};
use crate::interp::riscv::scalar::DYNAMIC;
use crate::interp::start::mix;
use crate::interp::stop::Stop;
use crate::isa::riscv::{Lmul, Policy, Rounding, Sew, VType, VectorInst, VectorMeaning, VectorOperand, VectorUnit};
use crate::mir::{Function, Inst, Reg, RegFlags};
use crate::semantics::{Context, Round, Word};

/// The `vtype` that a refused `vsetvli` leaves.
const ILLEGAL: u64 = 1 << 63;
/// Keys for the liberties that the hardware may take.
const BALANCES_LENGTHS: u64 = 0xba1a;
const TRIMS_LOADS: u64 = 0x7214;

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
    pub row: &'static VectorInst,
    /// Under the type that its operands name.
    shapes: Option<Shapes>,
    reserved: Option<&'static str>,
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
        let shapes = vtype.and_then(|vtype| Shapes::of(row, vtype, architecture.unit));
        Plan {
            row,
            shapes,
            reserved: shapes.and_then(|shapes| super::reserved::reason(data, row, &shapes, architecture)),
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
        plan.reserved.map_or(Ok(()), |reason| Err(Stop::Trap(reason)))?;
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
            Some(at) => self.length(at.into())?,
        };
        let avl = self.env.decide(avl, "a vector length is undefined")?;
        let vl = if plan.reads_vtype { avl.min(vlmax.into()) } else { self.granted(avl, vlmax.into()) } as usize;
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

    fn length(&mut self, index: usize) -> Result<Word, Stop> {
        let value = self.value(index)?;
        Ok(self.layout_independent(value))
    }

    /// The `vl` for an AVL. Below twice VLMAX, the hardware may spread the work evenly over two rounds.
    fn granted(&self, avl: u64, vlmax: u64) -> u64 {
        let balances = (vlmax + 1..2 * vlmax).contains(&avl) && self.env.start.takes_liberty(BALANCES_LENGTHS);
        if balances { avl.div_ceil(2) } else { avl.min(vlmax) }
    }

    /// How many of `vl` elements a fault-only-first load reads. It may stop early even without a fault.
    pub(super) fn trimmed(&mut self, plan: &Plan, vl: usize, address: u64) -> Result<usize, Stop> {
        let def = plan.row.at.new_vl.map(|at| self.reg(at)).transpose()?;
        let is_length_used =
            plan.reads_vtype || def.is_some_and(|def| def.reg != Reg::None && !def.has(RegFlags::DEAD));
        let (start, address) = (self.env.start, if self.env.frame.is_address(address) { 0 } else { address });
        self.note_first_fault(FirstFault { address, length: vl, is_length_used })?;
        let most = 1 + start.random(mix(TRIMS_LOADS, address)) as usize % 4;
        Ok(if start.takes_liberty(TRIMS_LOADS) { vl.min(most) } else { vl })
    }

    fn is_x0(&self, index: usize) -> bool {
        self.data.reg(index).is_some_and(|operand| self.regs.architecture.slot(operand.reg) == Some(ZERO))
    }

    /// The widths, the rounding mode and the flags of the instruction's operation.
    pub(super) fn arithmetic(&self, plan: &Plan, config: &Config) -> Result<Context, Stop> {
        let (family, shapes) = (plan.row.family, &config.shapes);
        let operand = plan.row.at.rounding.map_or(Ok(0), |at| self.imm(at))?;
        let (round, named) = match family.rounding {
            Rounding::None => (Round::default(), None),
            Rounding::TowardZero => (Round::TowardZero, None),
            Rounding::ToOdd => (Round::Odd, None),
            Rounding::Frm => {
                (self.float_mode(if plan.reads_mode { DYNAMIC } else { operand })?, Rounding::FRM.get(operand as usize))
            }
            Rounding::Vxrm => {
                let current = plan.reads_mode.then(|| self.env.decide(self.regs.scalars[VXRM], "vxrm is undefined"));
                (
                    Rounding::VXRM[current.unwrap_or(Ok(operand as u64))? as usize % 4],
                    Rounding::VXRM.get(operand as usize),
                )
            }
        };
        let agrees = plan.row.at.rounding.is_none() || named.is_none_or(|&named| named == round);
        self.env.assume(agrees, "the rounding mode is not the one that the instruction names")?;
        let result_width = shapes.result.map_or(1, VectorOperand::width);
        let elements = shapes.sources.iter().flatten().filter(|source| !matches!(source, VectorOperand::Imm(_)));
        let widest = elements.map(|source| source.width()).max().unwrap_or(1);
        let converts = family.meaning.op().is_some_and(|op| op.is_conversion());
        Ok(Context {
            width: if converts { widest } else { widest.max(result_width) },
            result_width,
            round,
            // A reduction can be reassociated within itself.
            flags: if matches!(family.meaning, VectorMeaning::Reduce { .. }) {
                self.data.flags
            } else {
                self.env.flags(self.inst, self.data)
            },
        })
    }

    /// What an instruction does besides its result.
    pub(super) fn finish(&mut self, plan: &Plan, config: &Config) -> Result<(), Stop> {
        if !plan.reads_vtype {
            // A `vsetvli` will come before it.
            self.regs.scalars[VL].undef = u64::MAX;
            self.regs.scalars[VTYPE].undef = u64::MAX;
        }
        let Some(at) = plan.row.at.new_vl else { return Ok(()) };
        let (def, vl) = (self.reg(at)?, Word::known(config.vl as u64));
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
            (_, false) => self.length(1)?,
            (false, true) => Word::known(u64::MAX),
            (true, true) => {
                // Changing VLMAX this way is reserved.
                let ratio = vtype_of(self.env.decide(old, "vtype is undefined")?).map(VType::ratio_log2);
                vtype = vtype.filter(|vtype| Some(vtype.ratio_log2()) == ratio);
                self.regs.scalars[VL]
            }
        };
        let vlmax = vtype.map_or(0, |vtype| vtype.vlmax(self.regs.vlen()));
        let vl = Word::known_unless(self.granted(avl.bits, vlmax.into()), !avl.is_defined());
        self.regs.scalars[VL] = vl;
        self.regs.scalars[VTYPE] = Word::known(if vtype.is_some() { bits } else { ILLEGAL });
        self.set_result(vl)
    }
}
