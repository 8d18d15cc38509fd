//! Loads and stores.

use super::conflicts::WHOLE_WAVE;
use super::decode::GOT;
use super::events::observe;
use super::program::{Data, Reach, Transfer};
use super::registers::{Lanes, Src};
use super::state::{Site, State};
use crate::interp::behaviour::{EventKind, Slot, What};
use crate::interp::env::{Env, Role, Stop};
use crate::interp::memory::Space;
use crate::isa::{Word, low_bits};

impl State {
    pub fn transfer(&mut self, transfer: &Transfer, site: Site, env: &mut Env) -> Result<(), Stop> {
        let &Transfer { space, reach, data, bytes, .. } = transfer;
        let lanes = &match reach {
            Reach::Wave => Lanes::ONE,
            Reach::ActiveLanes => self.active,
            Reach::AllLanes => Lanes::new(self.all_lanes()),
        };
        self.find_addresses(transfer, lanes, site, env)?;
        if transfer.is_volatile && self.active.count > 0 {
            self.observe_volatile(transfer, lanes, site, env);
        }

        let [addresses, values, ..] = &mut *self.columns;
        for from in (0..bytes).step_by(8) {
            let size = (bytes - from).min(8);
            let address = |index: usize| addresses.bits[index].wrapping_add(from.into());
            match data {
                Data::Load { dst, signed } if 8 * from < dst.bits => {
                    values.fill(lanes.count, |index| match address(index) {
                        // No call rewrites the table, and each entry is the address of its symbol.
                        entry if reach == Reach::Wave && entry >> 32 == GOT => Word::known(entry + (1 << 32)),
                        address => env.memory.load(space, address, size),
                    });
                    if signed {
                        values.update(lanes.count, |_, value| value.sign_extend(8 * size));
                    }
                    self.registers.write(dst.part(8 * from, 64), lanes, values);
                }
                Data::Load { .. } => {}
                Data::Store(src) => {
                    self.registers.read(src.part(8 * from, 64), lanes, values, env);
                    if space != Space::Frame && site.program.frame.is_provisional() {
                        values.update(lanes.count, |_, value| site.program.frame.without_addresses(value));
                    }
                    (0..lanes.count).for_each(|index| env.memory.store(space, address(index), size, values.get(index)));
                }
            }
        }
        Ok(())
    }

    /// Leaves each lane's address in the first column, and holds the reference to its promises.
    fn find_addresses(&mut self, transfer: &Transfer, lanes: &Lanes, site: Site, env: &mut Env) -> Result<(), Stop> {
        let &Transfer { space, reach, bytes, .. } = transfer;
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

        let lane = |index| if reach == Reach::Wave { WHOLE_WAVE } else { lanes.number(index) as u8 };
        for (index, address) in addresses.bits[..lanes.count].iter_mut().enumerate() {
            match space {
                Space::Frame => *address = u64::from(lane(index)) << 32 | *address & low_bits(32),
                Space::Local => *address &= low_bits(32),
                Space::Global if reach == Reach::Wave => {
                    env.assume(address.is_multiple_of(4), "a scalar load is not aligned")?;
                    *address &= !3;
                }
                Space::Global => {}
            }
            if env.role == Role::Reference && space != Space::Frame && *address >> 32 != GOT {
                env.check_access(&site.function[site.inst].memory, space, *address, bytes.into())?;
                self.accesses.record(space, *address, bytes, lane(index), matches!(transfer.data, Data::Store(_)));
            }
        }
        Ok(())
    }

    fn observe_volatile(&mut self, transfer: &Transfer, lanes: &Lanes, site: Site, env: &mut Env) {
        let is_store = matches!(transfer.data, Data::Store(_));
        env.behaviour.begin(if is_store { EventKind::VolatileStore } else { EventKind::VolatileLoad }, site.inst);
        env.behaviour.observe(What::Exec, Word::known(self.active.mask));
        env.behaviour.observe(What::Size, Word::known(transfer.bytes.into()));
        let [addresses, values, ..] = &mut *self.columns;
        // Where an object lies in the frame is up to the passes.
        for index in (0..lanes.count).filter(|_| transfer.space != Space::Frame) {
            let lane = (transfer.reach != Reach::Wave).then_some(lanes.number(index) as u16);
            env.behaviour.observe(Slot { lane, ..What::Address.into() }, addresses.get(index));
        }
        if let Data::Store(src) = transfer.data {
            observe(&self.registers, &site.program.frame, What::Data, (src, 8 * transfer.bytes), lanes, values, env);
        }
    }
}
