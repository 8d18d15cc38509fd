//! Where the world looks at registers: `S_NOP`, calls, and the function's end.

use super::decode::Frame;
use super::program::{Event, EventClass, Physical, Program};
use super::registers::{File, Lanes, Loc, Registers, Src};
use super::state::{Site, State};
use crate::interp::behaviour::{EventKind, Slot, What};
use crate::interp::driver::Flow;
use crate::interp::env::{Env, Role, Stop, mix};
use crate::isa::amdgpu::{Column, Place};
use crate::isa::{Word, low_bits};
use crate::mir::RegMask;

/// Records the low `bits` of `src` dword by dword: once, or for a vector register in each of `lanes`.
pub(super) fn observe(
    registers: &Registers,
    frame: &Frame,
    what: What,
    (src, bits): (Src, u32),
    lanes: &Lanes,
    values: &mut Column,
    env: &mut Env,
) {
    let is_vector = src.is_in(File::Vector);
    let lanes = if is_vector { lanes } else { &Lanes::ONE };
    for (part, from) in (0..).zip((0..bits).step_by(32)) {
        let width = (bits - from).min(32);
        registers.read(src.part(from, 32), lanes, values, env);
        for index in 0..lanes.count {
            let value = frame.without_addresses(values.get(index)).zero_extend(width);
            let value = if value.undef == low_bits(width) { Word::undefined(value.bits) } else { value };
            env.behaviour.observe(Slot { what, part, lane: is_vector.then_some(lanes.number(index) as u16) }, value);
        }
    }
}

impl Event {
    fn reads_dword(&self, dword: Loc) -> bool {
        let mut reads = self.reads.iter().filter_map(|read| read.and_then(Src::loc));
        reads.any(|read| read.file == dword.file && read.slots().contains(&dword.slot()))
    }
}

impl State {
    pub fn event(&mut self, event: &Event, site: Site, env: &mut Env) -> Result<Flow, Stop> {
        match event.kind {
            EventClass::EndProgram | EventClass::Return { .. } => {
                if env.role == Role::Candidate && self.reads_restored_register(event, site.program) {
                    return Err(Stop::Undefined("the exit reads a register that the epilogue restores"));
                }
                env.behaviour.begin(EventKind::Exit, site.inst);
                self.observe_reads(event, site.program, self.at_block_start, env);
                if let EventClass::Return { has_epilogue } = event.kind {
                    self.observe_preserved(event, site.program, has_epilogue, env);
                }
                let has_race = self.accesses.have_race();
                return env.assume(!has_race, "one lane writes memory that another uses").map(|()| Flow::Exit);
            }
            // Passes may or may not skip code that no lane entered.
            _ if self.active.count == 0 => {
                let scalars = event.results.iter().filter(|result| result.file == File::Scalar);
                scalars.for_each(|&result| self.define(result, |_, _| env.garbage()));
            }
            EventClass::Probe => {
                if !event.reads.is_empty() {
                    env.behaviour.begin(EventKind::Probe, site.inst);
                    self.observe_reads(event, site.program, 0, env);
                }
                self.probes += u64::from(!event.results.is_empty());
                self.define_results(event, mix(self.probes, 0x209), env);
            }
            EventClass::Call { name, address, mask } => {
                let key = env.call(site.inst, name);
                if let Some(address) = address {
                    let address = self.scalar(address, env);
                    env.behaviour.observe(What::Address, address);
                }
                self.observe_reads(event, site.program, 0, env);
                self.clobber(mask, site, env);
                self.define_results(event, key, env);
            }
        }
        Ok(Flow::Next)
    }

    /// Physical VGPRs are also looked at in the lanes of `recent`, since no pass may rename those.
    fn observe_reads(&mut self, event: &Event, program: &Program, recent: u64, env: &mut Env) {
        if matches!(event.kind, EventClass::Call { .. } | EventClass::Return { .. }) {
            env.behaviour.observe(What::Exec, Word::known(self.active.mask));
        }
        let exec = Word::known(self.active.mask);
        let widened = (recent & !exec.bits != 0 && !program.has_virtuals).then(|| Lanes::new(recent | exec.bits));
        let lanes = widened.as_ref().unwrap_or(&self.active);
        for (position, read) in (0..=u16::MAX).zip(&event.reads) {
            let Some((src, loc)) = read.and_then(|src| Some((src, src.loc()?))) else { continue };
            let what = What::Register(position);
            if loc.file == File::Boolean {
                let mask = self.registers.value(src, 0, env);
                let mask = Word { undef: mask.undef | !exec.bits, ..mask };
                for part in 0..loc.bits as u16 / 32 {
                    let dword = mask.rearranged(|mask| mask >> (32 * part)).zero_extend(32);
                    env.behaviour.observe(Slot { what, part, lane: None }, dword);
                }
            } else {
                // In wave32, llc narrows an implicit `$vcc` to `$vcc_lo` as it reads a file.
                let may_narrow = env.role == Role::Reference && loc == Loc::scalar(Place::VCC, 64);
                let bits = if may_narrow { self.isa.masks.lanes } else { loc.bits };
                observe(&self.registers, &program.frame, what, (src, bits), lanes, &mut self.columns[0], env);
            }
        }
    }

    /// No calling convention returns a value in a callee-saved register, but a test's exit may read a
    /// virtual register that is then allocated to one.
    fn reads_restored_register(&self, exit: &Event, program: &Program) -> bool {
        let is_undefined =
            |dword: &&Physical| self.registers.lane(dword.loc, self.active.number(0)).undef == low_bits(32);
        let mut saved =
            program.physical.iter().filter(is_undefined).filter(|dword| self.isa.is_callee_saved(dword.reg));
        !program.is_entry && saved.any(|dword| exit.reads_dword(dword.loc))
    }

    /// Before it has an epilogue, a function counts as preserving what it must.
    fn observe_preserved(&self, event: &Event, program: &Program, has_epilogue: bool, env: &mut Env) {
        let clobbered = || program.physical.iter().filter(|dword| self.is_clobbered(dword, event)).count() as u64;
        let count = match env.role {
            Role::Candidate => Word::known(if has_epilogue { clobbered() } else { 0 }),
            Role::Reference if program.has_virtuals => Word::known_unless(0, self.ever_active != self.at_entry),
            Role::Reference => Word::known_unless(0, clobbered() > 0),
        };
        env.behaviour.observe(What::Clobbered, count);
    }

    /// A callee must keep the callee-saved registers, and in every VGPR the lanes that did not call it.
    fn is_clobbered(&self, dword: &Physical, exit: &Event) -> bool {
        let slot = dword.loc.slot();
        let is_stack_pointer = [Place::SP, Place::FP].map(usize::from).contains(&dword.number);
        let is_saved = !exit.reads_dword(dword.loc) && (is_stack_pointer || self.isa.is_callee_saved(dword.reg));
        if dword.loc.file == File::Scalar {
            return is_saved && self.registers.scalars[slot].bits != self.initial.scalars[slot].bits;
        }
        let kept = self.all_lanes() & if is_saved { u64::MAX } else { !self.at_entry };
        let (now, before) = (&self.registers.vectors[slot], &self.initial.vectors[slot]);
        (0..64).any(|lane| kept >> lane & 1 != 0 && now.bits[lane] != before.bits[lane])
    }

    fn clobber(&mut self, mask: Option<RegMask>, site: Site, env: &mut Env) {
        // No mask lists these, since the register allocator never sees them.
        const RESERVED: [u16; 4] = [Place::SP, Place::FP, Place::EXEC, Place::EXEC + 1];
        let Some(mask) = mask else { return };
        for dword in &site.program.physical {
            let is_reserved = RESERVED.map(usize::from).contains(&dword.number)
                || dword.number > usize::from(Place::M0) && dword.loc.file == File::Scalar;
            if !is_reserved && !site.function.mask_preserves(mask, dword.reg) {
                let garbage = env.garbage();
                self.define(dword.loc, |_, _| garbage);
            }
        }
    }

    fn define_results(&mut self, event: &Event, key: u64, env: &Env) {
        for (&result, position) in event.results.iter().zip(0..) {
            let key = mix(key, position);
            self.define(result, |from, lane| Word::known(env.start.value(mix(key, u64::from(from) << 8 | lane), 32)));
        }
    }

    /// Writes each dword, in each active lane, with the value for its first bit and that lane.
    fn define(&mut self, loc: Loc, mut value: impl FnMut(u32, u64) -> Word) {
        let lanes = if loc.file == File::Vector { &self.active } else { &Lanes::ONE };
        let width = if loc == Loc::SCC { 1 } else { 32 };
        for (from, dword) in loc.pieces(32) {
            self.columns[0].fill(lanes.count, |index| value(from, lanes.number(index) as u64).zero_extend(width));
            self.registers.write(dword, lanes, &self.columns[0]);
        }
    }
}
