//! Loads and stores.

use super::FRAME_END;
use super::program::{Data, Reach, Transfer};
use super::registers::{Lanes, Src};
use super::state::State;
use crate::interp::access::Location;
use crate::interp::env::Env;
use crate::interp::memory::Space;
use crate::interp::stop::Stop;
use crate::isa::amdgpu::Segment;
use crate::mir::{Inst, InstData};
use crate::semantics::{Word, low_bits};

/// The high dwords of the flat addresses that lead to LDS and to scratch.
pub(super) const SHARED_APERTURE: u64 = 0x1_0000;
pub(super) const PRIVATE_APERTURE: u64 = 0x2_0000;

#[inline]
fn locate(segment: Segment, lane: Option<u16>, address: u64) -> Location {
    let low = address & low_bits(32);
    let (space, address) = match (segment, address >> 32) {
        (Segment::Lds, _) | (Segment::Flat, SHARED_APERTURE) => (Space::Local, low),
        (Segment::Scalar, _) => (Space::Global, address & !3),
        (Segment::Global, _) => (Space::Global, address),
        (Segment::Flat, high) if high != PRIVATE_APERTURE => (Space::Global, address),
        _ => (if low < FRAME_END { Space::Frame } else { Space::Private }, low),
    };
    Location { space, lane, address }
}

impl State {
    pub fn transfer(&mut self, transfer: &Transfer, inst: Inst, data: &InstData, env: &mut Env) -> Result<(), Stop> {
        let &Transfer { segment, reach, bytes, .. } = transfer;
        let lanes = &match reach {
            Reach::Wave => Lanes::ONE,
            Reach::ActiveLanes => self.active,
            Reach::AllLanes => Lanes::new(self.all_lanes()),
        };
        self.add_addresses(transfer, lanes, env)?;
        env.begin_access(inst, data);
        let [addresses, values, ..] = &mut *self.columns;
        let at = |index: usize| {
            locate(segment, (reach != Reach::Wave).then(|| lanes.number(index) as u16), addresses.bits[index])
        };
        if env.is_reference() {
            // Where all lanes use one address, each of them depends on the order that passes must keep for one.
            let is_uniform = addresses.bits[..lanes.count].iter().all(|&address| address == addresses.bits[0]);
            let leader = self.active.number(0) as u8;
            for index in 0..lanes.count {
                let at = at(index);
                env.aim(at, bytes.into())?;
                if matches!(at.space, Space::Global | Space::Local) && (index == 0 || !is_uniform) {
                    let lane = if is_uniform { leader } else { lanes.number(index) as u8 };
                    self.accesses.record(at.space, at.address, bytes, lane, matches!(transfer.data, Data::Store(_)));
                }
            }
            if let Data::Load { .. } = transfer.data {
                for part in 0..bytes.div_ceil(4) {
                    let wanted = env.inputs.of_load(inst, part as usize);
                    for index in 0..if wanted.uses.is_empty() { 0 } else { lanes.count } {
                        env.suit(at(index).plus(4 * u64::from(part)), bytes.min(4), wanted);
                    }
                }
            }
        }
        for from in (0..bytes).step_by(8) {
            let size = (bytes - from).min(8);
            match transfer.data {
                Data::Load { dst, signed } if 8 * from < dst.bits => {
                    for index in 0..lanes.count {
                        let value = env.load(at(index).plus(from.into()), size)?;
                        values.set(index, if signed { value.sign_extend(8 * size) } else { value });
                    }
                    self.registers.write(dst.part(8 * from, 64), lanes, values);
                }
                Data::Load { .. } => {}
                Data::Store(src) => {
                    self.registers.read(src.part(8 * from, 64), lanes, values, env);
                    for index in 0..lanes.count {
                        env.store(at(index).plus(from.into()), size, values.get(index))?;
                    }
                }
            }
        }
        env.end_access(Some(self.active.mask));
        Ok(())
    }

    /// Leaves each lane's address in the first column.
    fn add_addresses(&mut self, transfer: &Transfer, lanes: &Lanes, env: &mut Env) -> Result<(), Stop> {
        let add = |a: Word, b: Word| Word { bits: a.bits.wrapping_add(b.bits), undef: a.undef | b.undef };
        let wave_offset = self.scalar(transfer.wave_offset.unwrap_or(Src::Const(0)), env).zero_extend(32);
        let base =
            add(Word::known(transfer.offset), wave_offset.rearranged(|bytes| bytes >> self.isa.masks.lanes.ilog2()));
        let [addresses, term, ..] = &mut *self.columns;
        addresses.fill(lanes.count, |_| base);
        for &src in transfer.terms.iter().flatten() {
            self.registers.read(src, lanes, term, env);
            addresses.update(lanes.count, |index, sum| add(sum, term.get(index)));
        }
        let undef = addresses.undef[..lanes.count].iter().fold(0, |all, undef| all | undef);
        env.assume(undef == 0, "an address has undefined bits")?;
        // The hardware drops the low bits, which passes that fold offsets do not allow for.
        env.assume(transfer.segment != Segment::Scalar || addresses.bits[0] % 4 == 0, "a scalar load is not aligned")
    }
}
