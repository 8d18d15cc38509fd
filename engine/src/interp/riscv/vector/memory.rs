//! Vector loads and stores. No address faults.

use super::config::Config;
use super::{Body, Buffers, elements};
use crate::interp::riscv::Step;
use crate::interp::stop::Stop;
use crate::isa::riscv::{Addressing, VectorOperand};
use crate::semantics::Word;
use crate::semantics::integer::add;

/// The data of one load or store.
#[derive(Clone, Copy)]
struct Transfer {
    is_store: bool,
    count: usize,
    fields: usize,
    width: u32,
}

impl Step<'_> {
    /// Stores `count` elements of the first source, or loads them into the result.
    pub(super) fn transfer(
        &mut self,
        config: &Config,
        mode: Addressing,
        count: usize,
        buffers: &mut Buffers,
    ) -> Result<Body, Stop> {
        let width = config.shapes.result.or(config.shapes.sources[0]).map_or(8, VectorOperand::width);
        let transfer =
            Transfer { is_store: config.shapes.result.is_none(), count, fields: config.row.fields.into(), width };
        let is_unit = !matches!(mode, Addressing::Strided | Addressing::Indexed);
        if count > 0 {
            let base = buffers.sources[usize::from(transfer.is_store)][0];
            let bytes = (count * transfer.fields * width as usize / 8) as u64;
            let start = if is_unit { self.aim(base, bytes)? } else { 0 };
            if is_unit && !config.row.masked && transfer.fields == 1 {
                self.by_words(transfer, start, bytes, buffers)?;
            } else {
                self.by_elements(transfer, mode, buffers)?;
            }
        }
        Ok(Body::upto(count, config.row.masked))
    }

    /// The common case, eight bytes at a time.
    fn by_words(&mut self, transfer: Transfer, start: u64, bytes: u64, buffers: &mut Buffers) -> Result<(), Stop> {
        let (Transfer { count, width, .. }, Buffers { sources, result, words, .. }) = (transfer, buffers);
        let pieces = (0..bytes).step_by(8).map(|offset| (start.wrapping_add(offset), (bytes - offset).min(8) as u32));
        words.clear();
        if transfer.is_store {
            words.resize(bytes.div_ceil(8) as usize, Word::default());
            (0..count).for_each(|index| elements::put(words, index * width as usize, width, sources[0][index]));
            return pieces.zip(words.iter()).try_for_each(|((address, size), &word)| self.store(address, size, word));
        }
        for (address, size) in pieces {
            words.push(self.load(address, size)?);
        }
        result.extend((0..count).map(|index| elements::get(words, index * width as usize, width)));
        Ok(())
    }

    fn by_elements(&mut self, transfer: Transfer, mode: Addressing, buffers: &mut Buffers) -> Result<(), Stop> {
        let Transfer { is_store, count, fields, width } = transfer;
        let (size, segment) = (width / 8, u64::from(width / 8) * fields as u64);
        let place = usize::from(is_store);
        self.env.begin_access(self.inst, self.data);
        buffers.result.resize(if is_store { 0 } else { count * fields }, Word::undefined(0));
        for index in 0..count {
            let active = buffers.active(index);
            let is_seen = is_store || self.env.accesses.is_volatile();
            self.env.assume(active.is_defined() || !is_seen, "the mask of a store or a volatile load is undefined")?;
            if active == Word::known(0) || (is_seen && active.bits == 0) {
                continue;
            }
            let (base, offsets) = (buffers.sources[place][0], &buffers.sources[place + 1]);
            let address = match mode {
                Addressing::Indexed => self.aim(add(base, offsets[index]), segment)?,
                Addressing::Strided => {
                    let offset = Word::carried(offsets[0].bits.wrapping_mul(index as u64), offsets[0], offsets[0]);
                    self.aim(add(base, offset), segment)?
                }
                _ => base.bits.wrapping_add(segment * index as u64),
            };
            for field in 0..fields {
                let (address, at) = (address.wrapping_add(u64::from(size) * field as u64), field * count + index);
                if is_store {
                    self.store(address, size, buffers.sources[0][at])?;
                } else {
                    buffers.result[at] = self.load(address, size)?;
                }
            }
        }
        Ok(())
    }
}
