//! Arithmetic instructions, with their modifiers.

use super::{Decoded, Decoder};
use crate::interp::amdgpu::program::{Action, Compute, Source};
use crate::interp::amdgpu::registers::{File, Loc, Src};
use crate::isa::amdgpu::{Alu, Chips, Encoding, ExecWrite, Flag, Form, Op, Role, Sel, Ty, Unit, Unused};
use crate::mir::MiFlags;

const PROMISES: MiFlags = MiFlags::NUW.union(MiFlags::NSW).union(MiFlags::EXACT).union(MiFlags::DISJOINT);

fn plain(src: Src, ty: Ty) -> Source {
    Source { src, field: None, ty, abs: false, neg: false }
}

/// With `sources` in the instruction's order, and nothing written yet.
fn computing(alu: &Alu, mut sources: [Option<Source>; 3]) -> Compute {
    if alu.reversed {
        sources.swap(0, 1);
    }
    let promises = MiFlags::empty();
    Compute { alu: *alu, sources, flag_in: None, dst: None, flag_out: None, clamp: false, placement: None, promises }
}

fn choice<T: Copy>(all: &[T], number: i64) -> Option<T> {
    all.get(usize::try_from(number).ok()?).copied()
}

impl Decoder<'_> {
    pub(super) fn alu(&mut self, decoded: Decoded, alu: &Alu) -> Option<()> {
        if alu.packed {
            return self.packed(decoded, alu);
        }
        let mut compute = self.compute(decoded, alu, Form::OP_SEL)?;
        let file = if alu.unit == Unit::Vector { File::Vector } else { File::Scalar };
        if let Some(ty) = alu.dst {
            let dst = self.dst(decoded, Role::Dst, file)?;
            compute.dst = Some(dst.part(0, ty.bits().max(32)));
            if alu.unit == Unit::Vector && dst.bits >= 32 {
                compute.placement = self.placement(decoded, ty, dst)?;
            }
        }
        match alu.unit {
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
        if alu.sources().count() == 2 && !alu.flag_in && !alu.packed && alu.dst == Some(alu.ty()) {
            compute.promises = decoded.data.flags & PROMISES;
        }
        // A conversion to an integer saturates anyway.
        compute.clamp = decoded.imm(Role::Clamp)? != 0 && !matches!(alu.op, Op::FromF64(_));
        if let Op::Float { clamps, .. } = &mut compute.alu.op {
            *clamps = std::mem::take(&mut compute.clamp);
        }
        let can_clamp =
            matches!(alu.op, Op::Add | Op::Sub | Op::Mul | Op::Distance) && alu.dst.is_some_and(|ty| ty.bits() < 64);
        ((can_clamp || !compute.clamp) && decoded.imm(Role::Omod)? == 0).then_some(compute)
    }

    fn source(&mut self, decoded: Decoded, alu: &Alu, index: u8, ty: Ty, op_sel: i64) -> Option<Source> {
        let src = match alu.unit {
            Unit::Scalar => self.scalar_src(decoded, Role::Src(index))?,
            Unit::Vector => self.src(decoded, Role::Src(index))?,
        };
        let (mut source, mut mods) = (plain(src, ty), decoded.imm(Role::Mods(index))?);
        if decoded.form.encoding == Encoding::Sdwa {
            let (from, bits) = choice(&Sel::ALL, decoded.imm(Role::SrcSel(index))?)?.field();
            // Where both have the same bit, it negates a float.
            let sext = self.isa.sdwa_sext() & if ty.is_float() { !Form::NEG } else { !0 };
            let extension = if mods & sext != 0 { Ty::Signed } else { Ty::Unsigned };
            source.field = Some((from as u8, extension(bits as u8)));
            mods &= !sext;
        } else if mods & op_sel != 0 && src.loc().is_none_or(|loc| loc.bits > 16) {
            source.field = Some(if alu.op == Op::Join { (32, Ty::U32) } else { (16, Ty::U16) });
        }
        (source.neg, source.abs) = (mods & Form::NEG != 0, mods & Form::ABS != 0);
        let has_sign_bit = alu.op == Op::Select || ty.is_float();
        (has_sign_bit || !(source.neg || source.abs)).then_some(source)
    }

    /// How a result of type `ty` goes into a whole VGPR, unless it just fills it.
    fn placement(&mut self, decoded: Decoded, ty: Ty, dst: Loc) -> Option<Option<(Sel, Unused, Src)>> {
        if decoded.form.encoding == Encoding::Sdwa {
            let sel = choice(&Sel::ALL, decoded.imm(Role::DstSel)?)?;
            let unused = choice(&Unused::ALL, decoded.imm(Role::DstUnused)?)?;
            let tied = decoded.data.uses().find(|used| used.tied_def.is_some());
            let old = tied.map_or(Some(Src::Reg(dst)), |tied| self.read(tied))?;
            return Some(Some((sel, unused, old)));
        }
        // On gfx9, the 16-bit operations without `op_sel` zero the high half. Of the others LLVM assumes nothing.
        if ty.bits() > 16 || (Chips::GFX9.contains(self.isa.chip) && decoded.form.position(Role::Mods(0)).is_none()) {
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
        compute.flag_in = alu.flag_in.then_some(Src::Reg(Loc::SCC));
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

    fn vector_flags(&mut self, decoded: Decoded, mut compute: Compute) -> Option<()> {
        let (alu, vcc, exec) = (compute.alu, self.vcc(), self.exec());
        let has = |role| decoded.form.position(role).is_some();
        if alu.flag_in {
            compute.flag_in =
                Some(if has(Role::MaskSrc) { self.scalar_src(decoded, Role::MaskSrc)? } else { Src::Reg(vcc) });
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
        let (dst, result) = (self.dst(decoded, Role::Dst, File::Vector)?, self.allocate(File::Vector, 32));
        for (from, op_sel) in [(0, Form::OP_SEL), (16, Form::OP_SEL_HI)] {
            let compute = self.compute(decoded, alu, op_sel)?;
            self.emit(Action::Compute(Compute { dst: Some(result.part(from, 16)), ..compute }));
        }
        self.copy(dst, Src::Reg(result));
        Some(())
    }

    pub(super) fn dual(&mut self, decoded: Decoded, parts: &[Alu; 2]) -> Option<()> {
        let (first, second) = (self.loc(decoded.data.reg(0)?)?, self.loc(decoded.data.reg(1)?)?);
        let held = self.allocate(File::Vector, 32);
        let mut operands = decoded.data.operands.iter().skip(2);
        for (alu, dst) in parts.iter().zip([held, second]) {
            let mut sources = [None; 3];
            for (source, ty) in sources.iter_mut().zip(alu.sources()) {
                *source = Some(plain(self.value(operands.next()?)?, ty));
            }
            let flag_in = alu.flag_in.then_some(Src::Reg(self.vcc()));
            self.emit(Action::Compute(Compute { dst: Some(dst), flag_in, ..computing(alu, sources) }));
        }
        self.copy(first, Src::Reg(held));
        Some(())
    }
}
