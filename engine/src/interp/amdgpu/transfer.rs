//! Loads and stores.

use super::FRAME_END;
use super::inputs::lane_value;
use super::program::{Data, Reach, Transfer};
use super::registers::{Lanes, Src};
use super::state::State;
use super::waits::Publisher;
use crate::interp::access::Location;
use crate::interp::atomics::Order;
use crate::interp::behaviour::{EventKind, Slot, What};
use crate::interp::env::Env;
use crate::interp::memory::Space;
use crate::interp::start::mix;
use crate::interp::stop::Stop;
use crate::isa::amdgpu::{Segment, Update};
use crate::mir::{Inst, InstData};
use crate::semantics::{Word, low_bits};

/// The high dwords of the flat addresses that lead to LDS and to scratch.
pub(super) const SHARED_APERTURE: u64 = 0x1_0000;
pub(super) const PRIVATE_APERTURE: u64 = 0x2_0000;

#[inline]
pub(super) fn locate(segment: Segment, lane: Option<u16>, address: u64) -> Location {
    let low = address & low_bits(32);
    let (space, address) = match (segment, address >> 32) {
        (Segment::Lds, _) | (Segment::Flat, SHARED_APERTURE) => (Space::Local, low),
        (Segment::Scalar | Segment::Global, _) => (Space::Global, address),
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
        let is_defined = self.add_addresses(transfer, lanes, env)?;
        env.begin_access(inst, data);
        if !is_defined && (env.is_reference() || env.script.blind_bytes.is_some()) {
            return self.blindly(transfer, lanes, inst, env);
        }
        self.order(transfer, inst, data, env)?;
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
                if matches!(at.space, Space::Global | Space::Local)
                    && env.accesses.order.is_none()
                    && !matches!(transfer.data, Data::Update { .. })
                    && (index == 0 || !is_uniform)
                {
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
                Data::Update { update, value, expected, dst } => {
                    for index in 0..lanes.count {
                        let [value, expected] =
                            [value, expected].map(|src| self.registers.value(src, lanes.number(index), env));
                        values.set(
                            index,
                            match update {
                                Update::With(op) => env.update(at(index), size, op, value)?,
                                Update::CompareExchange => env.compare_exchange(at(index), size, expected, value)?,
                            },
                        );
                    }
                    dst.into_iter().for_each(|dst| self.registers.write(dst.part(0, 8 * size), lanes, values));
                }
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

    /// What an access that is atomic, or a store, means to other lanes and waves.
    fn order(&mut self, transfer: &Transfer, inst: Inst, data: &InstData, env: &mut Env) -> Result<(), Stop> {
        let is_update = matches!(transfer.data, Data::Update { .. });
        if is_update {
            env.begin_update(inst, data, None, self.active.mask);
        }
        if env.accesses.order.is_some_and(|order| order.contains(Order::LOAD_STORE)) {
            self.synchronize(env)?;
        }
        if !matches!(transfer.data, Data::Load { .. }) && self.active.count > 0 {
            if env.accesses.order.is_some() && matches!(transfer.segment, Segment::Global | Segment::Flat) {
                self.waits.publish(Publisher::Atomic(transfer.releases), env)?;
            }
            self.waits.note_store();
        }
        Ok(())
    }

    /// Tests store to an undefined address to keep a value alive, and make up values with volatile loads from one.
    /// Such an access reaches no memory, and only its data is compared.
    fn blindly(&mut self, transfer: &Transfer, lanes: &Lanes, inst: Inst, env: &mut Env) -> Result<(), Stop> {
        let is_wholly = self.columns[0].undef[..lanes.count].iter().all(|&undef| undef as u32 == u32::MAX);
        let is_plain = !matches!(transfer.data, Data::Update { .. }) && env.accesses.order.is_none();
        env.assume(is_wholly && is_plain, "an address has undefined bits")?;
        let is_volatile = env.accesses.is_volatile();
        let is_store = matches!(transfer.data, Data::Store(_));
        if is_volatile {
            env.behaviour.begin(if is_store { EventKind::VolatileStore } else { EventKind::VolatileLoad }, Some(inst));
            env.behaviour.observe(What::Exec, Word::known(self.active.mask));
        }
        let values = &mut self.columns[1];
        for (part, from) in (0..).zip((0..8 * transfer.bytes).step_by(32)) {
            let bits = (8 * transfer.bytes - from).min(32);
            match transfer.data {
                Data::Load { dst, signed } if from < dst.bits => {
                    let (key, garbage) = (self.blind_bytes + u64::from(from / 8), env.garbage());
                    if env.is_leading && is_volatile {
                        let wanted = env.inputs.of_load(inst, part as usize);
                        env.script_mut().blind_loads.insert(key, wanted);
                    }
                    let wanted = env.script.blind_loads.get(&key).copied().unwrap_or_default();
                    values.fill(lanes.count, |index| {
                        let value = if is_volatile {
                            Word::known(lane_value(wanted, mix(key, 1), lanes.number(index) as u64, env))
                        } else {
                            garbage
                        };
                        if signed { value.sign_extend(bits) } else { value.zero_extend(bits) }
                    });
                    self.registers.write(dst.part(from, 32), lanes, values);
                }
                Data::Store(src) => {
                    self.registers.read(src.part(from, 32), lanes, values, env);
                    for index in 0..lanes.count {
                        let (value, lane) = (
                            env.frame.without_addresses(values.get(index).zero_extend(bits)),
                            lanes.number(index) as u16,
                        );
                        if is_volatile {
                            env.behaviour.observe(Slot { what: What::Data, part, lane: Some(lane) }, value);
                        } else {
                            env.guesses.add_unordered(lane.into(), value);
                        }
                    }
                }
                _ => {}
            }
        }
        self.blind_bytes += if is_volatile || is_store { transfer.bytes.into() } else { 0 };
        if env.is_leading {
            env.script_mut().blind_bytes = Some(self.blind_bytes);
        }
        Ok(())
    }

    /// Leaves each lane's address in the first column, and returns whether they are all defined.
    fn add_addresses(&mut self, transfer: &Transfer, lanes: &Lanes, env: &mut Env) -> Result<bool, Stop> {
        let add = |a: Word, b: Word| Word { bits: a.bits.wrapping_add(b.bits), undef: a.undef | b.undef };
        let wave_offset = self.scalar(transfer.wave_offset.unwrap_or(Src::Const(0)), env).zero_extend(32);
        let base =
            add(Word::known(transfer.offset), wave_offset.rearranged(|bytes| bytes >> self.isa.masks.lanes.ilog2()));
        let [addresses, term, ..] = &mut *self.columns;
        addresses.fill(lanes.count, |_| base);
        for (position, src) in transfer.terms.iter().enumerate().filter_map(|(position, src)| Some((position, (*src)?)))
        {
            self.registers.read(src, lanes, term, env);
            if let Some((_, by)) = transfer.scale.filter(|scale| scale.0 == position) {
                term.update(lanes.count, |_, index| index.sign_extend(32).rearranged(|index| index.wrapping_mul(by)));
            }
            addresses.update(lanes.count, |index, sum| add(sum, term.get(index)));
        }
        let undef = addresses.undef[..lanes.count].iter().fold(0, |all, undef| all | undef);
        if transfer.segment == Segment::Scalar && undef == 0 {
            // The hardware drops the low bits, which passes that fold offsets do not allow for.
            let dropped = u64::from(transfer.bytes.min(4)) - 1;
            env.assume(addresses.bits[0] & dropped == 0, "a scalar load is not aligned")?;
            addresses.bits[0] &= !dropped;
        }
        Ok(undef == 0)
    }
}
