//! Loads, stores and spills.

use super::{Decoded, Decoder};
use crate::interp::amdgpu::program::{Action, Data, Reach, Transfer};
use crate::interp::amdgpu::registers::{File, Src};
use crate::interp::atomics::Order;
use crate::interp::copies::Copier;
use crate::interp::env::Released;
use crate::isa::amdgpu::{Access, Direction, Half, Role, Segment};
use crate::mir::{Atomic, Operand};

const PRIVATE_ADDRESS_SPACE: u32 = 5;
/// A bit of the cache policy.
const SCALE_OFFSET: i64 = 1 << 11;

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

        if let Direction::Update(update) = access.direction {
            let data = self.src(decoded, Role::Data(0))?;
            let expected = self.src(decoded, Role::Data(1)).unwrap_or(data.part(bits, bits));
            let dst = decoded
                .operand(Role::Dst)
                .map_or(Some(None), |_| self.dst(decoded, Role::Dst, File::Vector).map(Some))?;
            return self.transfer(
                decoded,
                access,
                0,
                Data::Update { update, value: data.part(0, bits), expected, dst },
            );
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
        let base = decoded
            .operand(Role::Resource)
            .filter(|_| access.segment == Segment::Scalar)
            .map(|_| self.buffer_base(decoded));
        let mut term = |role| decoded.operand(role).map_or(Some(None), |operand| self.value(operand).map(Some));
        let (terms, wave_offset) = match access.segment {
            Segment::Scalar => {
                ([base.map_or(term(Role::SAddr), |base| base.map(Some))?, term(Role::SOffset)?, None], None)
            }
            Segment::Buffer if !names_object => ([term(Role::VAddr)?, None, None], term(Role::SOffset)?),
            _ => ([term(Role::VAddr)?.or(term(Role::Frame)?), term(Role::SAddr)?, None], None),
        };
        // Only the low bits are encoded, and passes write some negative offsets as unsigned words.
        let field = decoded.imm(Role::Offset(piece))? as i32;
        let field = if access.segment == Segment::Lds { field & 0xffff } else { field };
        let unit = if access.segment == Segment::Scalar && self.isa.generation < 8 {
            4
        } else {
            access.pair_stride.unwrap_or(1)
        };
        let offset = (field as u64).wrapping_mul(unit.into());
        let (segment, bytes) = (access.segment, access.bytes.into());
        // gfx1250 takes a VGPR beside an SGPR for signed, and can multiply it, or a scalar offset, by the size.
        let factor = if decoded.imm(Role::Cache)? & SCALE_OFFSET != 0 { access.bytes.into() } else { 1 };
        let scale = match segment {
            _ if !self.isa.is_gfx1250 => None,
            Segment::Scalar => (factor > 1).then_some((1, factor)),
            Segment::Global | Segment::Flat | Segment::Scratch => {
                (terms[1].is_some() || factor > 1).then_some((0, factor))
            }
            _ => None,
        };
        let releases = self.releases(decoded);
        self.emit(Action::Transfer(Transfer {
            segment,
            reach,
            data,
            bytes,
            terms,
            offset,
            scale,
            wave_offset,
            releases,
        }));
        Some(())
    }

    /// What an atomic access releases to the whole device.
    fn releases(&self, decoded: Decoded) -> Released {
        let is_wide = |atomic: &Atomic| {
            atomic.ordering.is_some_and(|ordering| Order::of(ordering).contains(Order::RELEASE))
                && atomic.scope.as_deref().is_none_or(|scope| scope == "agent")
        };
        let promises = decoded.data.memory.iter().filter_map(|promise| self.function.atomic(promise));
        if promises.into_iter().any(is_wide) { Released::All } else { Released::Nothing }
    }

    fn buffer_base(&mut self, decoded: Decoded) -> Option<Src> {
        let (resource, base) = (self.scalar_src(decoded, Role::Resource)?, self.allocate(File::Scalar, 64));
        self.emit(Action::Move(base.part(0, 32), resource.part(0, 32)));
        // LLVM puts a global pointer there whole, or any term of it, since the hardware drops its high bits.
        let is_pointer = decoded.form.row.name.contains("_ADDR64")
            || decoded.data.memory.iter().any(|operand| matches!(operand.address_space, Some(1 | 4)));
        self.emit(Action::Move(base.part(32, 32), resource.part(32, if is_pointer { 32 } else { 16 })));
        Some(Src::Reg(base))
    }

    /// A buffer is global memory from the address in the low 48 bits of its descriptor. Its bounds are not checked.
    fn buffer(&mut self, decoded: Decoded, access: &Access, data: Data) -> Option<()> {
        // Without a memory operand it may be the stack after all.
        decoded.data.memory.first()?;
        let (base, releases) = (self.buffer_base(decoded)?, self.releases(decoded));
        let mut term = |role| decoded.operand(role).map_or(Some(None), |operand| self.value(operand).map(Some));
        let as_dword = |offset: Src| offset.part(0, 32);
        let terms = [Some(base), term(Role::VAddr)?, term(Role::SOffset)?.map(as_dword)];
        let (bytes, offset) = (access.bytes.into(), decoded.imm(Role::Offset(0))? as u64);
        let (segment, reach) = (Segment::Global, Reach::ActiveLanes);
        self.emit(Action::Transfer(Transfer {
            segment,
            reach,
            data,
            bytes,
            terms,
            offset,
            scale: None,
            wave_offset: None,
            releases,
        }));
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
