//! AMDGPU's own generic opcodes and its intrinsics, mostly as the instructions that they stand for.

use super::Decoder;
use super::alu::{computing, plain};
use crate::interp::amdgpu::program::{Action, Compute};
use crate::interp::amdgpu::registers::{File, Loc, Src};
use crate::interp::copies::Copier;
use crate::interp::generic::type_of;
use crate::interp::start::hash_of;
use crate::isa::amdgpu::{Alu, Flag, Op, Unit};
use crate::mir::{Inst, MiFlags, Operand, Preloaded};

/// `#` stands for the width of the first source.
#[rustfmt::skip]
const INSTRUCTIONS: &[(&str, &str)] = &[
    ("ubfe", "V_BFE_U#"), ("sbfe", "V_BFE_I#"), ("mul.u24", "V_MUL_U32_U24"), ("mul.i24", "V_MUL_I32_I24"),
    ("mulhi.u24", "V_MUL_HI_U32_U24"), ("mulhi.i24", "V_MUL_HI_I32_I24"), ("sffbh", "V_FFBH_I#"), ("perm", "V_PERM_B32"),
    ("alignbyte", "V_ALIGNBYTE_B32"), ("mbcnt.lo", "V_MBCNT_LO_U32_B32"), ("mbcnt.hi", "V_MBCNT_HI_U32_B32"),
    ("cvt.pk.i16", "V_CVT_PK_I16_I32"), ("cvt.pk.u16", "V_CVT_PK_U16_U32"), ("cvt.pkrtz", "V_CVT_PKRTZ_F16_F32"),
    ("rcp", "V_RCP_F#"), ("rsq", "V_RSQ_F#"), ("sqrt", "V_SQRT_F#"), ("fract", "V_FRACT_F#"), ("fmed3", "V_MED3_F#"),
    ("frexp.mant", "V_FREXP_MANT_F#"), ("frexp.exp", "V_FREXP_EXP_I32_F#"), ("fmul.legacy", "V_MUL_LEGACY_F32"),
    ("fma.legacy", "V_FMA_LEGACY_F32"), ("fmad.ftz", "V_MAD_F#"), ("div.fixup", "V_DIV_FIXUP_F#"),
    ("div.fmas", "V_DIV_FMAS_F#"), ("div.scale", "V_DIV_SCALE_F#"), ("class", "V_CMP_CLASS_F#"),
    ("G_AMDGPU_RCP_IFLAG", "V_RCP_IFLAG_F32"), ("G_AMDGPU_FFBH_U32", "S_FLBIT_I32_B#"), ("G_AMDGPU_FFBL_B32", "S_FF1_I32_B#"),
    ("G_AMDGPU_CVT_F32_UBYTE0", "V_CVT_F32_UBYTE0"), ("G_AMDGPU_CVT_F32_UBYTE1", "V_CVT_F32_UBYTE1"),
    ("G_AMDGPU_CVT_F32_UBYTE2", "V_CVT_F32_UBYTE2"), ("G_AMDGPU_CVT_F32_UBYTE3", "V_CVT_F32_UBYTE3"),
    ("G_AMDGPU_SMED3", "V_MED3_I#"), ("G_AMDGPU_UMED3", "V_MED3_U#"), ("G_AMDGPU_FMED3", "V_MED3_F#"),
    ("G_AMDGPU_CVT_PK_I16_I32", "V_CVT_PK_I16_I32"), ("G_AMDGPU_CLAMP", "V_MAX_F#"),
    ("G_AMDGPU_FMIN_LEGACY", "V_MIN_LEGACY_F32"), ("G_AMDGPU_FMAX_LEGACY", "V_MAX_LEGACY_F32"),
];

/// What affects only scheduling and timing.
const WITHOUT_EFFECT: [&str; 7] =
    ["sched.barrier", "sched.group.barrier", "iglp.opt", "s.sleep", "s.setprio", "s.waitcnt", "unreachable"];

/// The start states have work-items up to this number, so a function that allows fewer has no model of them.
const WORK_ITEMS: u32 = 128;

impl Decoder<'_> {
    fn result(&mut self, inst: Inst) -> Option<Loc> {
        self.loc(self.function[inst].reg(0)?)
    }

    /// Emits `name` on the sources, in the scalar unit if that is where the result is.
    fn emit_named(&mut self, name: &str, dst: Loc, sources: &[Src]) -> Option<()> {
        let alu = Alu {
            unit: if dst.file == File::Vector { Unit::Vector } else { Unit::Scalar },
            ..*self.isa.alu_named(name)?
        };
        let sources = [0, 1, 2].map(|at| Some(plain(*sources.get(usize::from(at))?, alu.source(at)?)));
        self.emit(Action::Compute(Compute { dst: Some(dst), ..computing(&alu, sources) }));
        Some(())
    }

    pub(super) fn target_opcode(&mut self, inst: Inst) -> Option<()> {
        let (name, operands) = (self.function.opcode_name(inst), self.function[inst].explicit().get(1..)?);
        match name {
            "G_AMDGPU_READANYLANE" => self.read_lanes(inst, operands),
            "G_AMDGPU_WAVE_ADDRESS" => {
                let (dst, src) = (self.result(inst)?, self.value(operands.first()?)?);
                self.emit_named("S_LSHR_B32", dst, &[src, Src::Const(self.isa.stack_scale.ilog2().into())])
            }
            "G_AMDGPU_COPY_VCC_SCC" => {
                let (dst, bit) = (self.result(inst)?, self.value(operands.first()?)?);
                self.emit(Action::ToScc(bit, Src::Const(u64::MAX)));
                self.emit(Action::FromScc(dst, u64::MAX));
                self.clobber_scc();
                Some(())
            }
            "G_AMDGPU_COPY_SCC_VCC" => {
                let (dst, mask) = (self.result(inst)?, self.lane_mask(operands.first()?)?);
                self.emit(Action::ToScc(mask, Src::Reg(self.exec())));
                self.emit(Action::FromScc(dst, 1));
                self.clobber_scc();
                Some(())
            }
            _ => self.as_instruction(inst, name, operands),
        }
    }

    pub(super) fn intrinsic_call(&mut self, inst: Inst, name: &str, operands: &[Operand]) -> Option<()> {
        let by_axis =
            |ids: [Preloaded; 3]| ids[usize::from(name.ends_with('y')) + 2 * usize::from(name.ends_with('z'))];
        match name {
            _ if WITHOUT_EFFECT.contains(&name) => {}
            "readfirstlane" | "readlane" => self.read_lanes(inst, operands)?,
            "update.dpp" => {
                let dst = self.result(inst)?;
                self.update_dpp(dst, operands)?;
            }
            "wqm" | "softwqm" => {
                let (dst, src) =
                    (self.result(inst).filter(|dst| dst.file != File::Boolean)?, self.value(operands.first()?)?);
                self.copy(dst, src);
            }
            "kill" | "wqm.demote" if !self.program.needs_quads => {
                let (stays, kept) = (self.lane_mask(operands.first()?)?, self.allocate(File::Scalar, 64));
                self.emit_named("S_MOV_B64", kept, &[stays])?;
                self.emit(Action::Keep(Src::Reg(kept)));
            }
            "ballot" => {
                let (dst, mask) = (self.result(inst)?, self.lane_mask(operands.first()?)?);
                self.emit_named("S_AND_B64", dst, &[mask, Src::Reg(self.exec())])?;
            }
            "mul.u24" | "mul.i24" if type_of(self.function, self.function[inst].reg(0)?)?.bits() == 64 => {
                let (dst, factors) =
                    (self.result(inst)?, [self.value(operands.first()?)?, self.value(operands.get(1)?)?]);
                let suffix = if name == "mul.u24" { "U32_U24" } else { "I32_I24" };
                self.emit_named(&format!("V_MUL_{suffix}"), dst.part(0, 32), &factors)?;
                self.emit_named(&format!("V_MUL_HI_{suffix}"), dst.part(32, 32), &factors)?;
            }
            "wave.barrier" => self.emit(Action::Synchronize(None)),
            "s.barrier" if self.isa.generation < 12 && self.has_large_groups() => {
                self.emit(Action::Synchronize(Some(hash_of("S_BARRIER"))))
            }
            "s.barrier.signal" | "s.barrier.wait" if self.has_large_groups() => {
                let opcode = if name.ends_with("wait") { "S_BARRIER_WAIT" } else { "S_BARRIER_SIGNAL_IMM" };
                self.emit(Action::Synchronize(Some(hash_of(opcode) ^ operands.first()?.imm()? as u64)));
            }
            "kernarg.segment.ptr" => self.preloaded(inst, Preloaded::KernargSegmentPtr)?,
            "dispatch.ptr" => self.preloaded(inst, Preloaded::DispatchPtr)?,
            "dispatch.id" => self.preloaded(inst, Preloaded::DispatchId)?,
            "implicitarg.ptr" if !self.program.is_entry => self.preloaded(inst, Preloaded::ImplicitArgPtr)?,
            "implicitarg.ptr" if self.isa.target.spec().triple.ends_with("amdhsa") => {
                self.preloaded(inst, Preloaded::KernargSegmentPtr)?;
                let (dst, offset) =
                    (self.result(inst)?, self.function.info().explicit_kernarg_size.next_multiple_of(8));
                self.emit_named("S_ADD_U64_PSEUDO", dst, &[Src::Reg(dst), Src::Const(offset)])?;
            }
            "workitem.id.x" | "workitem.id.y" | "workitem.id.z" if self.has_large_groups() => {
                self.preloaded(
                    inst,
                    by_axis([Preloaded::WorkItemIdX, Preloaded::WorkItemIdY, Preloaded::WorkItemIdZ]),
                )?;
            }
            "workgroup.id.x" | "workgroup.id.y" | "workgroup.id.z"
                if self.isa.target.has_feature("architected-sgprs") =>
            {
                // These are the values of the trap handler's registers.
                let dst = self.result(inst).filter(|_| !self.isa.is_gfx1250)?;
                self.copy(dst, Src::Const(name.ends_with('x').into()));
            }
            "workgroup.id.x" | "workgroup.id.y" | "workgroup.id.z" => {
                self.preloaded(
                    inst,
                    by_axis([Preloaded::WorkGroupIdX, Preloaded::WorkGroupIdY, Preloaded::WorkGroupIdZ]),
                )?;
            }
            _ => self.as_instruction(inst, name, operands)?,
        }
        Some(())
    }

    fn has_large_groups(&self) -> bool {
        let sizes = self.function.signature().and_then(|own| own.attributes.string("amdgpu-flat-work-group-size"));
        let most = sizes.and_then(|sizes| sizes.rsplit(',').next()?.trim().parse::<u32>().ok());
        let is_narrowed = self.function.ir().is_some_and(|ir| ir.mentions("reqd_work_group_size"));
        most.is_none_or(|most| most >= WORK_ITEMS) && !is_narrowed
    }

    fn preloaded(&mut self, inst: Inst, value: Preloaded) -> Option<()> {
        let (kept, dst) = (self.generic.preloaded.iter().find(|kept| kept.0 == value)?.1, self.result(inst)?);
        match self.function.info().argument(value)?.mask {
            Some(mask) => {
                let field = [mask.trailing_zeros(), mask.count_ones()].map(|count| Src::Const(count.into()));
                self.emit_named("V_BFE_U32", dst, &[Src::Reg(kept), field[0], field[1]])?;
            }
            None => self.copy(dst, Src::Reg(kept)),
        }
        Some(())
    }

    fn read_lanes(&mut self, inst: Inst, operands: &[Operand]) -> Option<()> {
        let (dst, src) = (self.result(inst).filter(|dst| dst.file != File::Boolean)?, self.value(operands.first()?)?);
        let (read, number) = (self.allocate(File::Scalar, dst.bits), self.allocate(File::Scalar, 32));
        let lane =
            operands.get(1).map(|lane| self.value(lane).map(|lane| self.copy(number, lane)).map(|()| Src::Reg(number)));
        let lane = lane.map_or(Some(None), |lane| lane.map(Some))?;
        for (from, dword) in read.pieces(32) {
            self.emit(Action::ReadLane { dst: dword, src: src.part(from, 32), lane, is_kept: false });
        }
        self.copy(dst, Src::Reg(read));
        Some(())
    }

    fn as_instruction(&mut self, inst: Inst, name: &str, operands: &[Operand]) -> Option<()> {
        let (function, data) = (self.function, &self.function[inst]);
        let template = INSTRUCTIONS.iter().find(|row| row.0 == name)?.1;
        let (result, first) = (
            type_of(function, data.reg(0)?)?,
            type_of(function, operands.first()?.reg()?).filter(|ty| !ty.is_vector())?,
        );
        let dst = self.result(inst)?;
        let alu = *self.isa.alu_named(&template.replace('#', &first.bits().to_string()))?;
        (first.bits() as u32 <= alu.source(0)?.bits()).then_some(())?;
        let alu = Alu {
            unit: if dst.file == File::Scalar && alu.dst.is_some() { Unit::Scalar } else { Unit::Vector },
            ..alu
        };
        (alu.dst.map_or(1, |ty| ty.bits()) == result.bits() as u32).then_some(())?;
        let mut values = [None; 3];
        for (value, operand) in values.iter_mut().zip(operands).filter(|pair| pair.1.reg().is_some()) {
            *value = Some(self.value(operand)?);
        }
        match name {
            "G_AMDGPU_CLAMP" => values[1] = values[0],
            // The flag says whether the numerator or the denominator is scaled.
            "div.scale" => values = [values[usize::from(operands.get(2)?.imm()? == 0)], values[1], values[0]],
            _ => {}
        }
        let mut compute = computing(&alu, [0, 1, 2].map(|at| Some(plain(values[usize::from(at)]?, alu.source(at)?))));
        if let Op::Float { clamps, .. } = &mut compute.alu.op {
            *clamps = name == "G_AMDGPU_CLAMP";
            // Combines move negations through these, which changes a NaN, and do not order the zeros.
            let is_ordering = ["MED3", "_MAX", "_MIN"].iter().any(|word| template.contains(word));
            let open = if name == "class" || (is_ordering && template.contains("LEGACY")) {
                MiFlags::empty()
            } else if is_ordering {
                MiFlags::NNAN | MiFlags::NSZ
            } else {
                MiFlags::NNAN
            };
            compute.flags = data.flags | open | self.env.selection.unwrap_or_default().flags;
        }
        compute.flag_in = if alu.scales_by_vcc { Some(self.lane_mask(operands.get(3)?)?) } else { None };
        let mask = (alu.flag_out != Flag::None).then(|| self.allocate(File::Scalar, self.isa.masks.lanes));
        self.emit(Action::Compute(Compute { dst: alu.dst.map(|_| dst), flag_out: mask, ..compute }));
        if let Some(mask) = mask {
            let flag = data.operands.get(usize::from(alu.dst.is_some()))?;
            let flag = self.lane_mask(flag)?.loc()?;
            self.copy(flag, Src::Reg(mask));
        }
        Some(())
    }
}
