//! Moves values between lanes, and to or from a register that an index chooses.

use super::program::{Data, Pattern, Shuffle};
use super::registers::{Loc, Src};
use super::state::State;
use crate::interp::env::Env;
use crate::interp::stop::Stop;
use crate::isa::amdgpu::dpp_source;
use crate::semantics::{IntOp, Word};

impl State {
    pub fn shuffle(&mut self, shuffle: &Shuffle, env: &mut Env) {
        let selectors = match shuffle.pattern {
            Pattern::Select { low, high, .. } => {
                IntOp::Pack(32).apply(self.scalar(low, env), self.scalar(high, env), 64)
            }
            _ => Word::known(0),
        };
        let (lanes, mut enabled) = (&self.active, 0);
        let readable = if shuffle.reads_inactive { self.all_lanes() } else { lanes.mask };
        for index in 0..lanes.count {
            let lane = lanes.number(index) as u32;
            let (source, is_chosen) = match shuffle.pattern {
                Pattern::Dpp { control, lanes } => (dpp_source(control, lane), lanes >> lane & 1 != 0),
                Pattern::Select { crosses_rows, .. } => {
                    let column = (selectors.bits >> (4 * (lane % 16))) as u32 % 16;
                    (Some((lane & !15 | column) ^ if crosses_rows { 16 } else { 0 }), true)
                }
                Pattern::SwapHalves => (Some((lane + 32) % self.isa.masks.lanes), true),
            };
            let source = source.filter(|source| readable >> source & 1 != 0);
            enabled |= u64::from(is_chosen && (source.is_some() || shuffle.reads_zero)) << lane;
            let value = source.map_or(Word::known(0), |source| {
                // No pass keeps what an inactive lane holds.
                let is_stale = lanes.mask >> source & 1 == 0 || !selectors.is_defined();
                self.registers.value(shuffle.src, source as usize, env).undefined_if(is_stale)
            });
            self.columns[0].set(index, value);
        }
        self.registers.write(shuffle.dst, lanes, &self.columns[0]);
        self.registers.set_scalar(shuffle.enabled, Word::known_unless(enabled, !selectors.is_defined()));
    }

    pub fn indexed(&mut self, tuple: Loc, first: u32, index: Src, data: Data, env: &mut Env) -> Result<(), Stop> {
        let index = self.scalar(index, env).zero_extend(32);
        let from = first.wrapping_add(index.bits as u32).checked_mul(32);
        let element = |bits: u32| {
            let is_inside = |&from: &u32| from.saturating_add(bits) <= tuple.bits;
            from.filter(is_inside)
                .filter(|_| index.is_defined() || !env.is_reference())
                .map(|from| tuple.part(from, bits))
        };
        match data {
            Data::Load { dst, .. } => self.copy(dst, element(dst.bits).map_or(Src::Garbage, Src::Reg), env),
            Data::Store(src) => match element(src.loc().map_or(32, |loc| loc.bits)) {
                Some(dst) => self.copy(dst, src, env),
                None if self.active.count == 0 => {}
                None => return Err(Stop::Trap("an index leads out of its registers")),
            },
            Data::Update { .. } => {}
        }
        Ok(())
    }
}
