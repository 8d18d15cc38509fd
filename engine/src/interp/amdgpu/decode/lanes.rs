//! DPP, permutes, kills and indexed registers.

use super::alu::{computing, plain};
use super::{Decoded, Decoder};
use crate::interp::amdgpu::program::{Action, Compute, Data, Pattern, Shuffle, Source};
use crate::interp::amdgpu::registers::{File, Loc, Src};
use crate::interp::copies::Copier;
use crate::isa::amdgpu::{Alu, FloatOp, Form, Indexing, Kind, Lanewise, Op, Place, Role, Ty};
use crate::mir::{Function, Inst, Operand, RegFlags};

const M0: Loc = Loc::scalar(Place::M0, 32);

/// Whether `si-wqm` turns on helper lanes for something in the function.
pub(super) fn needs_quads(function: &Function) -> bool {
    const PREFIXES: [&str; 10] = [
        "IMAGE_SAMPLE",
        "IMAGE_GATHER",
        "IMAGE_GET_LOD",
        "WQM",
        "SOFT_WQM",
        "STRICT_WQM",
        "LDS_PARAM",
        "LDS_DIRECT",
        "DS_PARAM",
        "DS_DIRECT",
    ];
    let asks = |name: &str| {
        !matches!(name.as_bytes()[0], b'V' | b'C' | b'G') && PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    };
    let is_asked_for =
        || function.signature().is_some_and(|own| own.attributes.string("amdgpu-ps-wqm-outputs").is_some());
    let calls = |inst| {
        function.opcode_name(inst).starts_with("G_INTRINSIC")
            && super::generic::intrinsic(function, inst).is_some_and(|call| call.0.ends_with("wqm"))
    };
    function.all_insts().any(|inst| asks(function.opcode_name(inst)) || calls(inst)) || is_asked_for()
}

fn dpp_pattern(control: i64, rows: i64, banks: i64) -> Pattern {
    let lanes = (0..64).filter(|lane| rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1 != 0);
    Pattern::Dpp { control: control as u32, lanes: lanes.map(|lane| 1u64 << lane).sum() }
}

impl Decoder<'_> {
    pub(super) fn meaning(&self, inst: Inst) -> Option<Lanewise> {
        if let Kind::Lanewise(meaning) = self.decoded(inst)?.form.row.kind { Some(meaning) } else { None }
    }

    /// Leaves `dst` with `chosen` in the lanes of `mask`, and with `other` in the other active ones.
    pub(super) fn select(&mut self, dst: Loc, mask: Src, chosen: Source, other: Source) -> Option<()> {
        let select = self.isa.alu_named("V_CNDMASK_B64_PSEUDO")?;
        let compute = computing(select, [Some(other), Some(chosen), None]);
        self.emit(Action::Compute(Compute { dst: Some(dst), flag_in: Some(mask), ..compute }));
        Some(())
    }

    /// Returns the moved value and the lanes that are to be written.
    fn shuffle(&mut self, src: Src, pattern: Pattern, reads_zero: bool, reads_inactive: bool) -> (Loc, Src) {
        let bits = src.loc().map_or(64, |loc| loc.bits.min(64));
        let (dst, enabled) = (self.allocate(File::Vector, bits), self.allocate(File::Scalar, 64));
        self.emit(Action::Shuffle(Shuffle { dst, enabled, src, pattern, reads_zero, reads_inactive }));
        (dst, Src::Reg(enabled))
    }

    /// `llvm.amdgcn.update.dpp` on one dword.
    pub(super) fn update_dpp(&mut self, dst: Loc, operands: &[Operand]) -> Option<()> {
        let [old, src, control, rows, banks, reads_zero] = operands else { return None };
        let (old, value, src) = (self.value(old)?, self.value(src)?, self.allocate(File::Vector, 32));
        (dst.file == File::Vector && dst.bits == 32).then_some(())?;
        self.copy(src, value);
        let pattern = dpp_pattern(control.imm()?, rows.imm()?, banks.imm()?);
        let (moved, enabled) = self.shuffle(Src::Reg(src), pattern, reads_zero.imm()? != 0, false);
        self.select(dst, enabled, plain(Src::Reg(moved), Ty::U64), plain(old, Ty::U64))
    }

    pub(super) fn with_dpp(&mut self, decoded: Decoded, mut compute: Compute) -> Option<()> {
        let (rows, banks) = (decoded.imm(Role::RowMask)?, decoded.imm(Role::BankMask)?);
        let pattern = dpp_pattern(decoded.imm(Role::DppControl)?, rows, banks);
        let first = compute.sources[usize::from(compute.alu.reversed)].as_mut()?;
        let (moved, enabled) = self.shuffle(first.src, pattern, decoded.imm(Role::BoundControl)? != 0, false);
        first.src = Src::Reg(moved);
        let Some(dst) = compute.dst else { return self.vector_flags(decoded, compute) };
        let (result, old) = (self.allocate(File::Vector, dst.bits), self.src(decoded, Role::DppOld));
        let old = old.or(compute.sources[2].map(|accumulator| accumulator.src))?;
        self.vector_flags(decoded, Compute { dst: Some(result), ..compute })?;
        self.select(dst, enabled, plain(Src::Reg(result), Ty::U64), plain(old, Ty::U64))
    }

    pub(super) fn lanewise(&mut self, decoded: Decoded, meaning: Lanewise) -> Option<()> {
        match meaning {
            Lanewise::Permute { crosses_rows } => {
                let (low, high) = (self.scalar_src(decoded, Role::Src(1))?, self.scalar_src(decoded, Role::Src(2))?);
                let [reads_inactive, reads_zero] =
                    [decoded.imm(Role::Mods(0))?, decoded.imm(Role::Mods(1))?].map(|mods| mods & Form::OP_SEL != 0);
                let (src, old, dst) = (
                    self.src(decoded, Role::Src(0))?,
                    self.src(decoded, Role::Old)?,
                    self.dst(decoded, Role::Dst, File::Vector)?,
                );
                let (moved, enabled) =
                    self.shuffle(src, Pattern::Select { low, high, crosses_rows }, reads_zero, reads_inactive);
                self.select(dst, enabled, plain(Src::Reg(moved), Ty::U64), plain(old, Ty::U64))?;
            }
            // A wave of 32 has no other half, and the instruction writes nothing.
            Lanewise::SwapHalves if self.isa.masks.lanes == 32 => {
                let dst = self.dst(decoded, Role::Dst, File::Vector)?;
                self.copy(dst, Src::Stale(dst));
            }
            Lanewise::SwapHalves => {
                let (src, dst) = (self.src(decoded, Role::Src(0))?, self.dst(decoded, Role::Dst, File::Vector)?);
                let moved = self.shuffle(src, Pattern::SwapHalves, true, true).0;
                self.copy(dst, Src::Reg(moved));
            }
            Lanewise::WholeWave if self.whole_wave.is_none() => return None,
            Lanewise::WholeWave | Lanewise::WholeQuad => {
                self.copy_register(decoded.data.reg(0)?, decoded.data.reg(1)?)?
            }
            Lanewise::SetInactive => self.set_inactive(decoded)?,
            // Every quad is whole at the start, so helper lanes come only from kills, and those have no model.
            Lanewise::Kill | Lanewise::KillUnless if self.program.needs_quads => return None,
            Lanewise::Kill => {
                let (condition, kept) = (self.scalar_src(decoded, Role::Src(0))?, self.allocate(File::Scalar, 64));
                let condition = if let Src::Const(1..) = condition { Src::Const(u64::MAX) } else { condition };
                let alu =
                    self.isa.alu_named(if decoded.imm(Role::Src(1))? == 0 { "S_MOV_B64" } else { "S_NOT_B64" })?;
                self.emit(Action::Compute(Compute {
                    dst: Some(kept),
                    ..computing(alu, [Some(plain(condition, Ty::U64)), None, None])
                }));
                self.emit(Action::Keep(Src::Reg(kept)));
                self.clobber_scc();
            }
            Lanewise::KillUnless => {
                // The bits of `ISD::CondCode` are equal, greater, less and unordered.
                let code = decoded.data.imm(2)? as u8;
                let op = Op::Float { op: FloatOp::Compare(code << 1 & 6 | code >> 2 & 1 | code & 8), clamps: false };
                let (alu, kept) = (Alu { op, ..*self.isa.alu_named("V_CMP_EQ_F32")? }, self.vcc());
                let [a, b] = [self.src(decoded, Role::Src(0))?, self.src(decoded, Role::Src(1))?]
                    .map(|src| Some(plain(src, Ty::F32)));
                self.emit(Action::Compute(Compute { flag_out: Some(kept), ..computing(&alu, [a, b, None]) }));
                self.emit(Action::Keep(Src::Reg(kept)));
                self.copy(kept, Src::Garbage);
            }
            Lanewise::EndUnlessScc => self.emit(Action::EndUnlessScc),
            Lanewise::SetExec | Lanewise::SetM0 | Lanewise::SetIndex => {
                let src = self.scalar_src(decoded, Role::Src(0))?;
                self.copy(if meaning == Lanewise::SetExec { self.exec() } else { M0 }, src);
            }
            Lanewise::Indexed(indexing) => self.indexed(decoded, indexing)?,
        }
        Some(())
    }

    fn indexed(&mut self, decoded: Decoded, indexing: Indexing) -> Option<()> {
        let (data, isa) = (decoded.data, self.isa);
        let (tuple, first, index) = match indexing {
            Indexing::Read | Indexing::Write => {
                let base = self.loc(data.reg(usize::from(indexing == Indexing::Read))?)?;
                let implicit: Vec<_> = data
                    .regs()
                    .filter(|operand| operand.is_implicit())
                    .filter_map(|operand| self.loc(operand))
                    .collect();
                let tuple = implicit
                    .into_iter()
                    .filter(|loc| loc.file == base.file && loc.slots().contains(&base.slot()))
                    .max_by_key(|loc| loc.bits)?;
                (tuple, (base.slot() - tuple.slot()) as u32, Src::Reg(M0))
            }
            _ => {
                let count = self.function.desc(decoded.inst).operands.len();
                // It is written as LLVM's number, which is 3 for `sub0`.
                let number = |dword| isa.target.sub_index(&format!("sub{dword}")).map(|sub| sub.index() as i64);
                let wanted = data.imm(count - 1)? - 3 + number(0)?;
                let first = (0..32).find(|&dword| number(dword) == Some(wanted))?;
                let has_index = indexing != Indexing::WriteTuple { has_index: false };
                let index = if has_index { self.value(data.operands.get(count - 2)?)? } else { Src::Reg(M0) };
                (self.loc(data.reg(usize::from(indexing == Indexing::ReadTuple))?)?, first, index)
            }
        };
        let data = match indexing {
            Indexing::Read | Indexing::ReadTuple => Data::Load { dst: self.loc(data.reg(0)?)?, signed: false },
            Indexing::Write => Data::Store(self.value(data.operands.get(1)?)?),
            Indexing::WriteTuple { .. } => {
                let (old, value) = (data.reg(1)?, self.value(data.operands.get(2)?)?);
                if old.reg != data.reg(0)?.reg || old.has(RegFlags::UNDEF) {
                    let old = self.read(old)?;
                    self.copy(tuple, old);
                }
                Data::Store(value)
            }
        };
        self.emit(Action::Indexed { tuple, first, index, data });
        Some(())
    }
}
