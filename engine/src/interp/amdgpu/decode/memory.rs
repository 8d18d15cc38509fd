//! Loads, stores and spills.

use super::{Decoded, Decoder};
use crate::interp::amdgpu::program::{Action, Data, Reach, Transfer};
use crate::interp::amdgpu::registers::{File, Src};
use crate::interp::copies::Copier;
use crate::isa::amdgpu::{Access, Direction, Half, Role, Segment};
use crate::mir::Operand;
use crate::target::PerTarget;

const PRIVATE_ADDRESS_SPACE: u32 = 5;

impl Decoder<'_> {
    pub(super) fn memory(&mut self, decoded: Decoded, access: &Access) -> Option<()> {
        let bits = 8 * u32::from(access.bytes);
        let half = access.half.map(|half| if half == Half::High { 16 } else { 0 });
        let pieces = if access.pair_stride.is_some() { 0..2 } else { 0..1 };
        if access.direction == Direction::Store {
            for piece in pieces {
                let value = self.src(decoded, Role::Data(piece))?;
                self.transfer(decoded, access, piece, Data::Store(value.part(half.unwrap_or(0), bits.max(16))))?;
            }
            return Some(());
        }

        let is_scalar = matches!(access.segment, Segment::Scalar | Segment::ScalarSpill);
        let dst = self.dst(decoded, Role::Dst, if is_scalar { File::Scalar } else { File::Vector })?;
        let keeps_half = decoded.form.position(Role::Old).is_some();
        if !keeps_half && pieces.len() == 1 {
            return self.transfer(decoded, access, 0, Data::Load { dst, signed: access.signed });
        }
        // The destination may be the address too, so it is written last.
        let result = self.allocate(dst.file, if keeps_half { 32 } else { 2 * bits });
        if keeps_half {
            let old = self.src(decoded, Role::Old)?;
            self.copy(result, old);
        }
        for piece in pieces {
            let dst = half.map_or_else(|| result.part(u32::from(piece) * bits, bits), |from| result.part(from, 16));
            self.transfer(decoded, access, piece, Data::Load { dst, signed: access.signed })?;
        }
        self.copy(dst, Src::Reg(result));
        Some(())
    }

    fn transfer(&mut self, decoded: Decoded, access: &Access, piece: u8, data: Data) -> Option<()> {
        if access.segment == Segment::Buffer && !self.is_stack_buffer(decoded) {
            return self.buffer(decoded, access, data);
        }
        let reach = match access.segment {
            Segment::Scalar | Segment::ScalarSpill => Reach::Wave,
            Segment::Lds => (decoded.imm(Role::Gds)? == 0).then_some(Reach::ActiveLanes)?,
            Segment::Global | Segment::Buffer | Segment::Flat | Segment::Scratch | Segment::Spill => Reach::ActiveLanes,
            Segment::WholeWaveSpill => Reach::AllLanes,
        };
        // The address of a stack object already says where the frame is.
        let names_object = decoded.data.operands.iter().any(|operand| matches!(operand, Operand::Frame(_)));
        let mut term = |role| decoded.operand(role).map_or(Some(None), |operand| self.value(operand).map(Some));
        let (terms, wave_offset) = match access.segment {
            Segment::Scalar => ([term(Role::SAddr)?, term(Role::SOffset)?, None], None),
            Segment::Buffer if !names_object => ([term(Role::VAddr)?, None, None], term(Role::SOffset)?),
            _ => ([term(Role::VAddr)?.or(term(Role::Frame)?), term(Role::SAddr)?, None], None),
        };
        // Only the low bits are encoded, and passes write some negative offsets as unsigned words.
        let field = decoded.imm(Role::Offset(piece))? as i32;
        let unit =
            if access.segment == Segment::Scalar && self.counts_dwords() { 4 } else { access.pair_stride.unwrap_or(1) };
        let offset = (field as u64).wrapping_mul(unit.into());
        let (segment, bytes) = (access.segment, access.bytes.into());
        self.emit(Action::Transfer(Transfer { segment, reach, data, bytes, terms, offset, wave_offset }));
        Some(())
    }

    /// Before gfx8, the immediate offset of a scalar load counts dwords.
    fn counts_dwords(&self) -> bool {
        static COUNTS_DWORDS: PerTarget<bool> = PerTarget::new();
        *COUNTS_DWORDS.get(self.isa.target, |target| !target.has_feature("gfx8-insts"))
    }

    /// A buffer is global memory from the address in the low 48 bits of its descriptor. Its bounds are not checked.
    fn buffer(&mut self, decoded: Decoded, access: &Access, data: Data) -> Option<()> {
        // Without a memory operand it may be the stack after all.
        decoded.data.memory.first()?;
        let (resource, base) = (self.scalar_src(decoded, Role::Resource)?, self.allocate(File::Scalar, 64));
        self.emit(Action::Move(base.part(0, 32), resource.part(0, 32)));
        self.emit(Action::Move(base.part(32, 32), resource.part(32, 16)));
        let mut term = |role| decoded.operand(role).map_or(Some(None), |operand| self.value(operand).map(Some));
        let as_dword = |offset: Src| offset.part(0, 32);
        let terms = [Some(Src::Reg(base)), term(Role::VAddr)?, term(Role::SOffset)?.map(as_dword)];
        let (bytes, offset) = (access.bytes.into(), decoded.imm(Role::Offset(0))? as u64);
        let (segment, reach) = (Segment::Global, Reach::ActiveLanes);
        self.emit(Action::Transfer(Transfer { segment, reach, data, bytes, terms, offset, wave_offset: None }));
        Some(())
    }

    fn is_stack_buffer(&self, decoded: Decoded) -> bool {
        let is_declared = || {
            let resource = decoded.operand(Role::Resource)?.reg()?.reg.phys()?;
            Some(self.function.info().scratch_resource == Some(resource))
        };
        decoded.data.memory.iter().any(|operand| operand.address_space == Some(PRIVATE_ADDRESS_SPACE))
            || matches!(decoded.operand(Role::VAddr), Some(Operand::Frame(_)))
            || is_declared() == Some(true)
    }
}
