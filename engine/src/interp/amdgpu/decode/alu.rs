//! Arithmetic instructions, with their modifiers.

use super::{Decoded, Decoder};
use crate::interp::amdgpu::program::{Action, Compute, Source};
use crate::interp::amdgpu::registers::{File, Loc, Src};
use crate::interp::copies::Copier;
use crate::isa::amdgpu::{Alu, Encoding, ExecWrite, Flag, FloatOp, Form, Op, Role, Sel, Ty, Unit, Unused};
use crate::mir::{MiFlags, Reg};
use crate::semantics::low_bits;

const PROMISES: MiFlags = MiFlags::NUW.union(MiFlags::NSW).union(MiFlags::EXACT).union(MiFlags::DISJOINT);

pub(super) fn plain(src: Src, ty: Ty) -> Source {
    Source { src, field: None, ty, abs: false, neg: false, is_widened: false }
}

/// With `sources` in the instruction's order, and nothing written yet.
pub(super) fn computing(alu: &Alu, mut sources: [Option<Source>; 3]) -> Compute {
    if alu.reversed {
        sources.swap(0, 1);
    }
    let (flag_in, dst, flag_out, clamp, placement, omod, flags, flagged) = Default::default();
    Compute { alu: *alu, sources, flag_in, dst, flag_out, clamp, placement, omod, flags, flagged }
}

fn choice<T: Copy>(all: &[T], number: i64) -> Option<T> {
    all.get(usize::try_from(number).ok()?).copied()
}

impl Decoder<'_> {
    pub(super) fn alu(&mut self, decoded: Decoded, alu: &Alu) -> Option<()> {
        if alu.packed {
            return self.packed(decoded, alu);
        }
        if alu.mixed {
            return self.mixed(decoded, alu);
        }
        let mut compute = self.compute(decoded, alu, Form::OP_SEL)?;
        let file = if alu.unit == Unit::Vector { File::Vector } else { File::Scalar };
        if let Some(ty) = alu.dst {
            let dst = self.dst(decoded, Role::Dst, file)?;
            compute.dst = Some(dst.part(0, ty.bits().max(32)));
            if alu.unit == Unit::Vector && dst.bits >= 32 {
                compute.placement = self.placement(decoded, alu, ty, dst)?;
            }
        }
        match alu.unit {
            Unit::Vector if decoded.form.position(Role::DppControl).is_some() => self.with_dpp(decoded, compute),
            Unit::Scalar => self.scalar_flags(decoded, compute),
            Unit::Vector => self.vector_flags(decoded, compute),
        }
    }

    /// The sources and the clamp. `op_sel` is the modifier bit that selects a source's high half.
    fn compute(&mut self, decoded: Decoded, alu: &Alu, op_sel: i64) -> Option<Compute> {
        let mut sources = [None; 3];
        for (ty, index) in alu.sources().zip(0..) {
            sources[usize::from(index)] = Some(self.source(decoded, alu, index, ty, op_sel)?);
        }
        if alu.exec == Some(ExecWrite::Save) {
            sources[1] = Some(plain(Src::Reg(self.exec()), alu.dst?));
        }
        let mut compute = computing(alu, sources);
        if let Op::Table(table) = &mut compute.alu.op {
            *table = decoded.imm(Role::TruthTable)? as u8;
        }
        compute.flags = self.env.flags(decoded.inst, decoded.data);
        if alu.sources().count() == 2 && !alu.flag_in && !alu.packed && alu.dst == Some(alu.ty()) {
            compute.flagged = alu.op.flagged().filter(|_| compute.flags.intersects(PROMISES));
        }
        // Packed operations and compares have other operands in the place of `omod`.
        let omod = if alu.packed || alu.dst.is_none() { 0 } else { decoded.imm(Role::Omod)? };
        compute.omod = omod as u8;
        // A conversion to an integer saturates anyway.
        compute.clamp = decoded.imm(Role::Clamp)? != 0 && !matches!(alu.op, Op::Convert(FloatOp::ToInteger));
        if let Op::Float { clamps, .. } = &mut compute.alu.op {
            *clamps = std::mem::take(&mut compute.clamp);
        }
        let can_clamp = matches!(alu.op, Op::Add | Op::Sub | Op::Mul | Op::Distance | Op::Dot(_))
            && alu.dst.is_some_and(|ty| ty.bits() < 64);
        ((can_clamp || !compute.clamp) && (omod == 0 || alu.dst.is_some_and(Ty::is_float))).then_some(compute)
    }

    fn source(&mut self, decoded: Decoded, alu: &Alu, index: u8, ty: Ty, op_sel: i64) -> Option<Source> {
        let src = match alu.unit {
            _ if decoded.operand(Role::Src(index))?.reg().is_some_and(|source| source.reg == Reg::None) => Src::Garbage,
            Unit::Scalar => self.scalar_src(decoded, Role::Src(index))?,
            Unit::Vector => self.src(decoded, Role::Src(index))?,
        };
        let src = decoded.operand(Role::Src(index))?.imm().map_or(src, |value| self.literal(decoded, value as u64, ty));
        let (mut source, mut mods) = (plain(src, ty), decoded.imm(Role::Mods(index))?);
        if decoded.form.encoding == Encoding::Sdwa {
            let (from, bits) = choice(&Sel::ALL, decoded.imm(Role::SrcSel(index))?)?.field();
            // Where both have the same bit, it negates a float.
            let sext = self.isa.sdwa_sext() & if ty.is_float() { !Form::NEG } else { !0 };
            let extension = if mods & sext != 0 { Ty::Signed } else { Ty::Unsigned };
            source.field = Some((from as u8, extension(bits as u8)));
            mods &= !sext;
        } else if mods & op_sel != 0 && src.loc().is_none_or(|loc| loc.bits > 16) {
            (!matches!(alu.op, Op::Dot(_))).then_some(())?;
            let is_pair = alu.op == Op::Join || (alu.packed && ty == Ty::F32);
            source.field = Some(if is_pair { (32, Ty::U32) } else { (16, Ty::U16) });
        }
        if alu.mixed {
            source.is_widened = mods & Form::OP_SEL_HI != 0;
            source.field = source.field.filter(|_| source.is_widened);
        }
        // The halves of a dot product's sources can be swapped, which has no model.
        (alu.op != Op::Dot(16) || decoded.form.encoding != Encoding::Sole || mods & Form::OP_SEL_HI != 0)
            .then_some(())?;
        (source.neg, source.abs) = match (alu.packed, op_sel) {
            // The bit of `abs` negates the high half.
            (true, Form::OP_SEL_HI) => (mods & Form::ABS != 0, false),
            _ => (mods & Form::NEG != 0, mods & Form::ABS != 0 && !alu.packed),
        };
        let has_sign_bit = alu.op == Op::Select || ty.is_float();
        (has_sign_bit || !(source.neg || source.abs)).then_some(source)
    }

    /// An instruction has room for a literal of 32 bits, which for a double is its high half.
    fn literal(&mut self, decoded: Decoded, value: u64, ty: Ty) -> Src {
        let encoded = match ty {
            Ty::F64 => value & !low_bits(32),
            _ if ty.bits() < 64 || i32::try_from(value as i64).is_ok() => value,
            _ => value & low_bits(32),
        };
        let is_exempt = || decoded.form.row.name.ends_with("PSEUDO") || self.isa.target.has_feature("64-bit-literals");
        if encoded == value || ty.is_inline(value as i64) || is_exempt() {
            return Src::Const(value);
        }
        // Passes take such an operand at its word.
        self.emit(Action::Forbidden("a literal cannot be encoded"));
        Src::Const(encoded)
    }

    /// How a result of type `ty` goes into a whole VGPR, unless it just fills it.
    fn placement(&mut self, decoded: Decoded, alu: &Alu, ty: Ty, dst: Loc) -> Option<Option<(Sel, Unused, Src)>> {
        if decoded.form.encoding == Encoding::Sdwa {
            let sel = choice(&Sel::ALL, decoded.imm(Role::DstSel)?)?;
            let unused = choice(&Unused::ALL, decoded.imm(Role::DstUnused)?)?;
            let tied = decoded.data.uses().find(|used| used.tied_def.is_some());
            let old = tied.map_or(Some(Src::Reg(dst)), |tied| self.read(tied))?;
            return Some(Some((sel, unused, old)));
        }
        // On gfx9, the 16-bit operations without `op_sel` zero the high half. Of the others LLVM assumes nothing.
        const LEGACY: [&str; 3] = ["V_MAD_F16_e64", "V_FMA_F16_e64", "V_DIV_FIXUP_F16_e64"];
        let has_op_sel = match alu.op {
            Op::Float { .. } => {
                alu.source(2).is_some() && !LEGACY.contains(&self.isa.target.opcode_name(decoded.data.opcode))
            }
            _ => decoded.form.position(Role::Mods(0)).is_some(),
        };
        if ty.bits() > 16 || self.isa.generation < 9 || (self.isa.generation == 9 && !has_op_sel) {
            return Some(None);
        }
        let sel = if decoded.imm(Role::Mods(0))? & Form::OP_SEL_HI != 0 { Sel::Word1 } else { Sel::Word0 };
        Some(Some((sel, Unused::Preserve, Src::Garbage)))
    }

    fn scalar_flags(&mut self, decoded: Decoded, mut compute: Compute) -> Option<()> {
        let alu = compute.alu;
        if decoded.form.position(Role::MaskSrc).is_some() {
            let carry = self.scalar_src(decoded, Role::MaskSrc)?;
            self.emit(Action::ToScc(carry, Src::Const(u64::MAX)));
        }
        compute.flag_in = alu.flag_in.then(|| self.implicit(decoded, Loc::SCC));
        compute.flag_out = (!matches!(alu.flag_out, Flag::None | Flag::Clobbered)).then_some(Loc::SCC);
        if alu.exec == Some(ExecWrite::Save) {
            let (exec, saved) = (self.exec(), self.allocate(File::Scalar, 64));
            let dst = compute.dst.replace(exec)?;
            self.copy(saved, Src::Reg(exec));
            self.emit(Action::Compute(compute));
            self.copy(dst, Src::Reg(saved));
            return Some(());
        }
        self.emit(Action::Compute(compute));
        let has_mask = decoded.form.position(Role::MaskDst).is_some();
        if has_mask {
            let mask = self.mask_dst(decoded)?;
            self.emit(Action::FromScc(mask, u64::MAX));
        }
        if has_mask || alu.flag_out == Flag::Clobbered {
            self.clobber_scc();
        }
        Some(())
    }

    pub(super) fn vector_flags(&mut self, decoded: Decoded, mut compute: Compute) -> Option<()> {
        let (alu, vcc, exec) = (compute.alu, self.vcc(), self.exec());
        let has = |role| decoded.form.position(role).is_some();
        if alu.flag_in || alu.scales_by_vcc {
            compute.flag_in =
                Some(if has(Role::MaskSrc) { self.mask_src(decoded)? } else { self.implicit(decoded, vcc) });
        }
        let writes_only_exec = alu.exec.is_some() && self.function.desc(decoded.inst).implicit_defs.len() == 1;
        let mask = match alu.flag_out {
            Flag::None | Flag::Clobbered => None,
            _ if has(Role::MaskDst) => Some(self.mask_dst(decoded)?),
            _ => Some(if writes_only_exec { exec } else { vcc }),
        };
        self.emit(Action::Compute(Compute { flag_out: mask, ..compute }));
        if alu.exec.is_some() {
            self.copy(exec, Src::Reg(mask?));
        } else if alu.flag_out == Flag::Clobbered {
            self.copy(vcc, Src::Garbage);
        }
        Some(())
    }

    pub(super) fn clobber_scc(&mut self) {
        self.emit(Action::ToScc(Src::Garbage, Src::Const(1)));
    }

    fn packed(&mut self, decoded: Decoded, alu: &Alu) -> Option<()> {
        let bits = alu.dst?.bits();
        let (dst, result) = (self.dst(decoded, Role::Dst, File::Vector)?, self.allocate(File::Vector, 2 * bits));
        for (from, op_sel) in [(0, Form::OP_SEL), (bits, Form::OP_SEL_HI)] {
            let compute = self.compute(decoded, alu, op_sel)?;
            self.emit(Action::Compute(Compute { dst: Some(result.part(from, bits)), ..compute }));
        }
        self.copy(dst, Src::Reg(result));
        Some(())
    }

    /// The operation is in single precision. A half that is made from its result leaves the other half alone.
    fn mixed(&mut self, decoded: Decoded, alu: &Alu) -> Option<()> {
        let (dst, single) = (self.dst(decoded, Role::Dst, File::Vector)?, self.allocate(File::Vector, 32));
        let compute = self.compute(decoded, &Alu { dst: Some(Ty::F32), ..*alu }, Form::OP_SEL)?;
        self.emit(Action::Compute(Compute {
            dst: Some(if alu.dst == Some(Ty::F32) { dst } else { single }),
            ..compute
        }));
        if alu.dst == Some(Ty::F16) {
            let narrow = self.isa.alu_named("V_CVT_F16_F32")?;
            let half = if decoded.form.row.name.contains("MIXHI") { Sel::Word1 } else { Sel::Word0 };
            let placement = self.src(decoded, Role::Old).map(|old| (half, Unused::Preserve, old));
            let compute = computing(narrow, [Some(plain(Src::Reg(single), Ty::F32)), None, None]);
            self.emit(Action::Compute(Compute { dst: Some(dst), placement, ..compute }));
        }
        Some(())
    }

    pub(super) fn dual(&mut self, decoded: Decoded, parts: &[Alu; 2]) -> Option<()> {
        let (first, second) = (self.loc(decoded.data.reg(0)?)?, self.loc(decoded.data.reg(1)?)?);
        let held = self.allocate(File::Vector, first.bits);
        let (is_long, operands, mut next) = (decoded.form.row.name.contains("_e96"), &decoded.data.operands, 2);
        for (alu, dst) in parts.iter().zip([held, second]) {
            let mut sources = [None; 3];
            for (source, ty) in sources.iter_mut().zip(alu.sources()) {
                let has_mods = is_long && self.isa.target.operand_class(decoded.data.opcode, next).is_none();
                let neg = has_mods && decoded.data.imm(next)? & Form::NEG != 0;
                next += 1 + usize::from(has_mods);
                *source = Some(Source { neg, ..plain(self.value(operands.get(next - 1)?)?, ty) });
            }
            let mut compute = Compute { dst: Some(dst), ..computing(alu, sources) };
            match &mut compute.alu.op {
                Op::Table(table) => *table = decoded.data.imm(next)? as u8,
                Op::Select => {
                    compute.flag_in =
                        Some(if is_long { self.value(operands.get(next)?)? } else { Src::Reg(self.vcc()) })
                }
                _ => {}
            }
            next += usize::from(is_long && matches!(alu.op, Op::Table(_) | Op::Select));
            self.emit(Action::Compute(compute));
        }
        self.copy(first, Src::Reg(held));
        Some(())
    }
}
