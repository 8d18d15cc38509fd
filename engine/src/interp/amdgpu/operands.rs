//! Reads and writes whole registers for the instructions that the machine executes itself.

use super::Wave;
use super::inputs::lane_value;
use super::registers::{File, Lanes, Loc, Src};
use crate::interp::backend::{Piece, Reader};
use crate::interp::env::Env;
use crate::interp::generic::type_of;
use crate::interp::inputs::Wanted;
use crate::interp::start::mix;
use crate::isa::amdgpu::Place;
use crate::mir::{Constraint, Inst, RegFlags, RegOperand};
use crate::semantics::{Word, low_bits};

fn is_at(loc: Loc, number: u16) -> bool {
    loc.file == File::Scalar && (number..number + 2).contains(&(loc.slot() as u16))
}

impl Wave<'_> {
    /// Whether a scalar operand of `inst` has one bit for each lane.
    fn is_lane_mask(&self, inst: Inst, position: usize, loc: Loc) -> bool {
        let (target, masks) = (self.function.target(), &self.state.isa.masks);
        let is_mask_class = |class| class == masks.condition_class || target.class_name(class).starts_with("sreg_1");
        let class = target.operand_class(self.function[inst].opcode, position);
        let is_scalar = loc.file != File::Vector && loc.bits >= masks.lanes;
        is_scalar
            && self.function.opcode_name(inst).starts_with("V_")
            && class.map_or(is_at(loc, Place::VCC), is_mask_class)
    }

    pub(super) fn read_operand(
        &mut self,
        operand: RegOperand,
        reader: Reader,
        out: &mut Vec<Piece>,
        env: &mut Env,
    ) -> Option<()> {
        let (isa, exec) = (self.state.isa, self.state.active.mask);
        let src = self.program.source(isa, &operand);
        let loc = self.program.loc(isa, &operand);
        if let Reader::Instruction(inst, position) = reader {
            // These only say where and how it runs. A pass sets the mode for instructions that need another.
            let is_ambient = |loc: Loc| {
                is_at(loc, Place::EXEC) || is_at(loc, Place::M0 + 2) || (loc == Loc::MODE && env.guesses.is_narrow)
            };
            if operand.is_implicit() && loc.is_none_or(is_ambient) {
                return Some(());
            }
            if loc.is_some_and(|loc| self.is_lane_mask(inst, position, loc)) {
                let (mask, lanes) = (self.state.scalar(src?, env), &self.state.active);
                let bit = |lane: usize| Piece {
                    part: 0,
                    lane: Some(lane as u16),
                    value: mask.rearranged(|mask| mask >> lane & 1),
                };
                out.extend((0..lanes.count).map(|index| bit(lanes.number(index))));
                return Some(());
            }
        }
        let (mut src, ty) = (src?, type_of(self.function, &operand));
        if ty.is_some_and(|ty| ty.bits() == 1) {
            // Bank selection decides whether a boolean is a mask or a bit, so until then it is compared by lane.
            let is_undecided =
                operand.reg.virt().is_some_and(|reg| self.function[reg].constraint == Constraint::Generic);
            let is_event = !matches!(reader, Reader::Instruction(..));
            for lane in (0..64)
                .filter(|lane| exec >> lane & 1 != 0 && (is_undecided || !is_event || !env.is_reference()))
                .collect::<Vec<_>>()
            {
                let value = self.get_generic(operand, 1, lane, env)?.low();
                out.push(Piece {
                    part: 0,
                    lane: Some(lane as u16),
                    value: Word { undef: value.undef | if is_event { !1 } else { 0 }, ..value },
                });
            }
            if !is_event || (is_undecided && env.is_reference()) {
                return Some(());
            }
        }
        let unused = |from: u32| {
            !low_bits(ty.filter(|ty| ty.bits() > 1).map_or(64, |ty| (ty.bits() as u32).saturating_sub(from)))
        };
        // In wave32, llc narrows an implicit `$vcc` to `$vcc_lo` as it reads a file.
        let may_narrow = env.is_reference() && loc == Some(Loc::scalar(Place::VCC, 64));
        let bits = if may_narrow { isa.masks.lanes } else { loc.map_or(64, |loc| loc.bits) };
        let mut inactive = 0;
        if src.is_in(File::Boolean) {
            inactive = !exec;
        } else if loc.is_some_and(|loc| loc.file == File::Vector) && src == Src::Garbage {
            src = Src::Stale(loc?);
        }
        // Physical VGPRs are also looked at in the lanes that the block began with, since no pass may rename those.
        let recent = if reader == Reader::Exit && !self.program.has_virtuals { self.state.at_block_start } else { 0 };
        let widened = (recent & !exec != 0).then(|| Lanes::new(recent | exec));
        let is_vector = src.is_in(File::Vector);
        let lanes = if is_vector { widened.as_ref().unwrap_or(&self.state.active) } else { &Lanes::ONE };
        let values = &mut self.state.columns[0];
        for (part, from) in (0..).zip((0..bits).step_by(32)) {
            let width = (bits - from).min(32);
            self.state.registers.read(src.part(from, 32), lanes, values, env);
            out.extend((0..lanes.count).map(|index| {
                let value = values.get(index);
                let value =
                    Word { undef: value.undef | inactive >> (from % 64) | unused(from), ..value }.zero_extend(width);
                let lane = is_vector.then_some(lanes.number(index) as u16);
                Piece { part, lane, value: value.undefined_if(value.undef == low_bits(width)) }
            }));
        }
        Some(())
    }

    /// Writes each dword, in each active lane, with the value for its part and that lane.
    pub(super) fn write_pieces(&mut self, loc: Loc, value: &mut dyn FnMut(u32, Option<u16>) -> Word) {
        let (state, is_vector) = (&mut self.state, loc.file == File::Vector);
        let lanes = if is_vector { &state.active } else { &Lanes::ONE };
        let width = if loc == Loc::SCC { 1 } else { 32 };
        for (from, dword) in loc.pieces(32) {
            let lane = |index| is_vector.then(|| lanes.number(index) as u16);
            state.columns[0].fill(lanes.count, |index| value(from / 32, lane(index)).zero_extend(width));
            state.registers.write(dword, lanes, &state.columns[0]);
        }
    }

    /// Where a result goes. After an `undef` definition of a part, the rest is garbage.
    fn result_loc(&mut self, def: RegOperand, env: &mut Env) -> Option<Loc> {
        if def.sub.is_some() && def.has(RegFlags::UNDEF) {
            let (whole, garbage) = (self.program.loc(self.state.isa, &def.with_sub(None))?, env.garbage());
            self.write_pieces(whole, &mut |_, _| garbage);
        }
        self.program.loc(self.state.isa, &def)
    }

    pub(super) fn define_result(
        &mut self,
        inst: Inst,
        def: RegOperand,
        value: &mut dyn FnMut(u32, Option<u16>) -> Word,
        env: &mut Env,
    ) -> Option<()> {
        // Frame lowering takes the stack and frame pointers for its own, whatever inline assembly does to them.
        let is_assembly = self.function.generic(inst).is_some();
        let is_taken = |loc| is_assembly && !self.program.is_entry && is_at(loc, Place::SP);
        let loc = self.program.loc(self.state.isa, &def).filter(|&loc| !is_at(loc, Place::EXEC) && !is_taken(loc))?;
        self.result_loc(def, env)?;
        let is_this = |other: &RegOperand| other.is_def() && (other.reg, other.sub) == (def.reg, def.sub);
        let position = self.function[inst].operands.iter().position(|operand| operand.reg().is_some_and(is_this))?;
        if self.is_lane_mask(inst, position, loc) || self.is_generic_mask(def, loc) {
            let (lanes, bits) = (&self.state.active, &mut self.state.columns[0]);
            bits.fill(lanes.count, |index| value(0, Some(lanes.number(index) as u16)));
            self.state
                .registers
                .set_scalar(loc.part(0, self.state.isa.masks.lanes), lanes.pack(|index| bits.get(index)));
        } else {
            self.write_pieces(loc, value);
        }
        Some(())
    }

    pub(super) fn receive_result(
        &mut self,
        def: RegOperand,
        key: u64,
        wanted: Option<&dyn Fn(usize) -> Wanted>,
        env: &mut Env,
    ) -> Option<()> {
        let loc = self.result_loc(def, env)?;
        if is_at(loc, Place::EXEC) {
            return Some(());
        }
        let first = def.reg.phys().and_then(|reg| self.state.isa.place(reg)).map(|place| place.dword_numbers().start);
        let skipped = (self.state.active.count == 0).then(|| env.garbage());
        self.write_pieces(loc, &mut |part, lane| {
            let number = first.filter(|_| wanted.is_some()).unwrap_or(0) + part as usize;
            let wanted = wanted.map_or(Wanted::default(), |wanted| wanted(number));
            skipped.unwrap_or_else(|| {
                Word::known(lane_value(wanted, mix(key, number as u64), lane.unwrap_or(0).into(), env))
            })
        });
        Some(())
    }
}
