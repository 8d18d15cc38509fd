//! Generic loads, stores, atomics and block operations.

use super::{Value, each, type_of};
use crate::interp::access::Location;
use crate::interp::atomics::Order;
use crate::interp::backend::Backend;
use crate::interp::machine::Machine;
use crate::interp::memory::Space;
use crate::interp::stop::Stop;
use crate::isa::generic::{Access, Extension};
use crate::mir::{Inst, MemOperand, MemType};
use crate::semantics::{Bits, Cond, Word};

/// A start state in which a block operation is longer is discarded.
const LONGEST_BLOCK: u32 = 1 << 14;

impl<'f, B: Backend<'f>> Machine<'f, B> {
    pub(super) fn access(&mut self, inst: Inst, access: Access) -> Result<(), Stop> {
        let (data, active) = (&self.function[inst], self.backend.active());
        if access == Access::Fence {
            let order = data.imm(0).and_then(Order::of_operand).ok_or_else(|| self.unmodelled(inst))?;
            // Scope 0 is the thread itself.
            return self.backend.fence(
                inst,
                if data.imm(1) == Some(0) { Order::empty() } else { order },
                &mut self.env,
            );
        }
        match access {
            Access::Update(_) | Access::CompareExchange => self.env.begin_update(inst, data, None, active),
            _ => self.env.begin_access(inst, data),
        }
        let lanes = self.lanes(inst, !matches!(access, Access::Load(_)));
        let sources: Option<Vec<_>> = each(lanes).map(|lane| self.sources(inst, lane)).collect();
        let sources = sources.ok_or_else(|| self.unmodelled(inst))?;
        let pointer = usize::from(access == Access::Store);
        let is_uniform =
            sources.iter().all(|own| own.get(pointer).map(|at| &at.bits) == sources[0].get(pointer).map(|at| &at.bits));
        for (lane, sources) in each(lanes).zip(&sources) {
            let site = Site { inst, lane, racer: if is_uniform { lanes.trailing_zeros() as usize } else { lane } };
            self.access_in_lane(site, access, sources)?.ok_or_else(|| self.unmodelled(inst))?;
        }
        self.env.end_access(self.env.platform.has_lanes.then_some(active));
        Ok(())
    }

    /// The bits that a memory operand covers.
    fn accessed_bits(&self, promise: &MemOperand) -> Option<u32> {
        match promise.ty {
            MemType::Scalar(bits) => Some(bits),
            MemType::Other(ty) => {
                u32::try_from(ty.bits() * u64::from(if ty.scalable { self.vscale() } else { 1 })).ok()
            }
            MemType::UnknownSize => None,
        }
        .filter(|&bits| (1..=super::MOST_BITS as u32 * 64).contains(&bits))
    }

    /// Where the pointer at `position` among the sources leads.
    fn reach(
        &mut self,
        site: Site,
        sources: &[Value],
        position: usize,
        size: u32,
        writes: bool,
    ) -> Result<Option<Location>, Stop> {
        let data = &self.function[site.inst];
        let operand = data.reg(usize::from(self.function.desc(site.inst).defs) + position);
        let space = operand.and_then(|operand| type_of(self.function, operand)?.address_space).unwrap_or(0);
        let Some(pointer) = sources.get(position).filter(|pointer| pointer.bits.width() <= 64) else { return Ok(None) };
        let address = self.env.decide(pointer.bits.low(), "an address is undefined")?;
        let Some(at) = self.backend.locate(space, site.lane, address, &self.env) else { return Ok(None) };
        let is_elsewhere =
            || self.backend.locate(0, site.lane, address, &self.env).is_some_and(|flat| flat.space != at.space);
        let is_in_aperture = space != 0 && at.space == Space::Global && is_elsewhere();
        self.env.assume(!is_in_aperture, "a global address lies in an aperture")?;
        if self.env.is_reference() && self.env.accesses.order.is_none() {
            self.backend.note_access(at, size, site.racer, writes);
        }
        Ok(Some(at))
    }

    fn read_bits(&mut self, at: Location, bytes: u32) -> Result<Bits, Stop> {
        let mut value = Bits::known(8 * bytes, 0);
        for from in (0..bytes).step_by(8) {
            let size = (bytes - from).min(8);
            value.set_field(8 * from, 8 * size, self.env.load(at.plus(from.into()), size)?);
        }
        Ok(value)
    }

    fn write_bits(&mut self, at: Location, value: &Bits) -> Result<(), Stop> {
        let bytes = value.width() / 8;
        (0..bytes)
            .step_by(8)
            .try_for_each(|from| self.env.store(at.plus(from.into()), (bytes - from).min(8), value.field(8 * from, 64)))
    }

    /// `None` for operands without a model.
    fn access_in_lane(&mut self, site: Site, access: Access, sources: &[Value]) -> Result<Option<()>, Stop> {
        if matches!(access, Access::Copy { .. } | Access::Fill) {
            return self.block_operation(site, access, sources);
        }
        let promise = self.function[site.inst].memory.first();
        let Some(bits) = promise.and_then(|promise| self.accessed_bits(promise)) else { return Ok(None) };
        let (bytes, is_load) = (bits.div_ceil(8), matches!(access, Access::Load(_)));
        let Some(at) = self.reach(site, sources, usize::from(access == Access::Store), bytes, !is_load)? else {
            return Ok(None);
        };
        self.env.aim(at, bytes.into())?;
        let (results, operand) =
            (self.results(site.inst).collect::<smallvec::SmallVec<[_; 2]>>(), |at: usize| sources.get(at));
        let shape = results.first().map_or(Some(sources[0].shape), |result| self.shape(result));
        // An access that extends or truncates each element of a vector has no model.
        let Some(shape) = shape.filter(|shape| shape.count == 1 || shape.bits() == bits) else { return Ok(None) };
        let mut success = Word::known(0);
        let value = match (access, operand(1), operand(2)) {
            (Access::Store, ..) => {
                // LLVM does not say what fills the last byte, but loads take it for zeros.
                let value = sources[0].bits.slice(0, bits).resized(8 * bytes, Word::undefined(0));
                return self.write_bits(at, &value).map(Some);
            }
            (Access::Load(extension), ..) => self.load(site.inst, at, bits, extension, shape.bits())?,
            (Access::Update(op), Some(value), _) if shape.count == 1 && bits <= 64 => {
                Bits::new(bits, self.env.update(at, bytes, op, value.bits.low())?)
                    .resized(shape.bits(), self.env.garbage())
            }
            (Access::CompareExchange, Some(first), second) if bits <= 64 => {
                let (expected, new) = second
                    .map_or_else(|| (first.element(1), first.element(0)), |new| (first.bits.clone(), new.bits.clone()));
                let old = self.env.compare_exchange(at, bytes, expected.low(), new.low())?;
                success = Cond::Eq.test(old, expected.low(), bits);
                // RISC-V's legalizer relies on the extension that its instructions do.
                let old = Bits::new(bits, old);
                old.resized(shape.bits(), Word::undefined(old.sign().bits))
            }
            _ => return Ok(None),
        };
        let flag = results.get(1).and_then(|flag| self.shape(flag)).map(|shape| Bits::new(shape.bits(), success));
        let mut written = results.into_iter().zip([Some(value), flag].into_iter().flatten());
        Ok(written.try_for_each(|(result, value)| self.backend.put(result, &value, site.lane, &mut self.env)))
    }

    fn load(&mut self, inst: Inst, at: Location, bits: u32, extension: Extension, width: u32) -> Result<Bits, Stop> {
        let (bytes, piece) = (bits.div_ceil(8), self.env.platform.piece_bits / 8);
        for (part, from) in (0..bytes).step_by(piece as usize).enumerate() {
            self.env.suit(at.plus(from.into()), (bytes - from).min(piece), self.env.inputs.of_load(inst, part));
        }
        let (whole, function) = (self.read_bits(at, bytes)?, self.function);
        let value = whole.slice(0, bits);
        let ranges = function[inst]
            .memory
            .first()
            .and_then(|promise| function.metadata(promise))
            .map_or(&[][..], |known| &known.ranges);
        let is_within = |range: &crate::ir::IntRange| {
            let (number, mask) = (
                u128::from(value.low().bits) | u128::from(value.field(64, 64).bits) << 64,
                u128::MAX >> (128 - range.bits),
            );
            range.bits == bits && number.wrapping_sub(range.start) & mask < range.end.wrapping_sub(range.start) & mask
        };
        let is_broken = whole.field(bits, 8).bits != 0 || (!ranges.is_empty() && !ranges.iter().any(is_within));
        let is_poison = is_broken || value.is_poison();
        Ok(extension.apply(&value, width, self.env.garbage()).undefined_if(is_poison))
    }

    pub(super) fn block_operation(
        &mut self,
        site: Site,
        access: Access,
        sources: &[Value],
    ) -> Result<Option<()>, Stop> {
        let [_, second, length, ..] = sources else { return Ok(None) };
        self.env.decide(length.bits.low(), "a length is undefined")?;
        let bytes = length.bits.count();
        if bytes > LONGEST_BLOCK {
            return Err(Stop::StepLimit);
        }
        self.env.steps += u64::from(bytes / 64);
        let Some(to) = self.reach(site, sources, 0, bytes, true)? else { return Ok(None) };
        let (mut value, mut places) = (Bits::known(8 * bytes, 0), vec![to]);
        if let Access::Copy { may_overlap } = access {
            let Some(from) = self.reach(site, sources, 1, bytes, false)? else { return Ok(None) };
            let overlaps = from.space == to.space && (1..bytes.into()).contains(&from.address.abs_diff(to.address));
            self.env.assume(may_overlap || !overlaps, "the two sides of a memcpy overlap")?;
            value = self.read_bits(from, bytes)?;
            places.push(from);
        } else {
            (0..bytes).for_each(|at| value.set_field(8 * at, 8, second.bits.low()));
        }
        for (at, promise) in places.iter().zip(&self.function[site.inst].memory) {
            let is_aligned = at.address.is_multiple_of(promise.alignment());
            self.env.assume(is_aligned, "an access is less aligned than its memory operand says")?;
        }
        self.write_bits(to, &value).map(Some)
    }
}

/// One lane of an access.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub inst: Inst,
    pub lane: usize,
    /// The lane that it counts as in a race. Lanes that all use one address count as one.
    pub racer: usize,
}
