//! One RV32 or RV64 hart, which runs a function at any stage from instruction selection to emission.
//!
//! An integer register of RV32 holds its value sign-extended to 64 bits. `docs/riscv.md` lists what is
//! modelled and where bits are undefined.

mod abi;
mod access;
mod architecture;
mod atomics;
mod decode;
mod inputs;
mod liveness;
mod registers;
mod saves;
mod scalar;
mod sweep;
#[cfg(test)]
mod tests;
mod vector;

use std::ops::Range;

use super::access::Location;
use super::atomics::Order;
use super::backend::{Backend, Flow, Ops, Piece, Platform, Reader};
use super::behaviour::What;
use super::env::{Env, Role, Unrestored};
use super::inputs::{Inputs, Wanted};
use super::stop::Stop;
use super::symbols::Relocation;
use crate::mir::{Block, Function, Inst, InstData, ObjectKind, Reg, RegMask, RegOperand, TargetFlag};
use crate::semantics::{Bits, Word, low_bits};
use crate::target::PhysReg;
use decode::{Action, Program};
use registers::{A0, Architecture, FFLAGS, FIRST_TEMPORARY, FRM, Place, Registers, SP, VL};

pub(super) struct Hart<'f> {
    function: &'f Function,
    program: Program,
    regs: Registers,
    /// The integer and floating-point registers at entry, and then the saved vector ones.
    at_entry: Vec<Word>,
    saved_vectors: u32,
    /// The physical vector registers that the function names.
    named_vectors: u64,
    /// What the mask of the latest call does not preserve.
    clobbered: Option<(RegMask, abi::Clobbered)>,
    stack_alignment: u64,
    /// If the function probes its stack, a distance that no two neighbouring accesses to it may have.
    probe_limit: Option<u64>,
    progress: Progress,
    /// The contents of a register on their way to another.
    words: Vec<Word>,
    buffers: vector::Buffers,
}

#[derive(Default)]
struct Progress {
    /// The bytes of arguments that the current call sequence has room for.
    call_frame: Option<u64>,
    /// How far that has moved the stack pointer.
    reserved: u64,
    first_faults: usize,
    /// The address of the latest `lr`, until an `sc`.
    reservation: Option<u64>,
    /// The same after an `sc` has failed for no reason, until the next.
    lost_reservation: Option<u64>,
    shadow_stack: Vec<Word>,
    /// The lowest address in the stack that has been touched, and the longest step on the way to it.
    lowest_touched: u64,
    longest_step: u64,
}

/// A hart in the middle of one instruction.
struct Step<'a> {
    function: &'a Function,
    inst: Inst,
    data: &'a InstData,
    env: &'a mut Env,
    regs: &'a mut Registers,
    progress: &'a mut Progress,
}

impl Step<'_> {
    /// Blames the instruction, whose opcode or operands have no model.
    fn unmodelled(&self) -> Stop {
        Stop::Unmodelled(self.function.opcode_name(self.inst).into())
    }

    fn reg(&self, index: impl Into<usize>) -> Result<RegOperand, Stop> {
        self.data.reg(index.into()).copied().ok_or_else(|| self.unmodelled())
    }

    fn imm(&self, index: impl Into<usize>) -> Result<i64, Stop> {
        self.data.imm(index.into()).ok_or_else(|| self.unmodelled())
    }

    /// `value` as far as it is the same under every frame layout.
    fn layout_independent(&self, value: Word) -> Word {
        value.undefined_if(self.env.frame.is_address(value.bits))
    }
}

impl<'f> Backend<'f> for Hart<'f> {
    const LONG_RUN: u64 = 4_000_000;

    fn platform(function: &Function, vlen: u32) -> Platform {
        let architecture = Architecture::of(function.target());
        Platform {
            stack: if architecture.xlen == 64 { 0x7e00_0000_0000..0x7f00_0000_0000 } else { 0x7000_0000..0x7f00_0000 },
            stack_grows_up: false,
            stack_bits: architecture.xlen,
            stack_pointer: Some(architecture.scalars[SP]),
            saves_registers_once: true,
            // Within reach of `LUI`.
            symbols: 0x2000_0000,
            has_lanes: false,
            piece_bits: 64,
            vlen: architecture.vlen(vlen),
            result_slot: A0,
            result_register: Some(architecture.scalars[A0]),
        }
    }

    /// A pc-relative pair has the whole address in its first half. A symbol's offset from the thread pointer is its address.
    fn relocate(_: &Function, _: Inst, symbol: &Relocation) -> Option<u64> {
        use TargetFlag::*;
        let low = |address: u64| Word::known(address).sign_extend(12).bits;
        match symbol.flag {
            None | Some(RiscvCall | RiscvPlt | RiscvPcrelHi | RiscvTlsGdHi | RiscvTlsdescHi) => symbol.address,
            Some(RiscvPcrelLo | RiscvTprelAdd | RiscvTlsdescLoadLo | RiscvTlsdescAddLo) => Some(0),
            Some(RiscvHi | RiscvTprelHi) => symbol.address.map(|address| address.wrapping_sub(low(address))),
            Some(RiscvLo | RiscvTprelLo) => symbol.address.map(low),
            Some(RiscvGotHi | RiscvTlsGotHi) => symbol.got_entry,
            Some(_) => None,
        }
    }

    fn decode(function: &'f Function, env: &Env) -> (Self, Ops) {
        let mut regs = Registers::new(function, env.platform.vlen);
        let (program, ops) = decode::decode(function, &mut regs, env);
        let (at_entry, progress, words, buffers) = Default::default();
        let (saved_vectors, probe_limit) = (abi::saved_vectors(function), saves::probe_limit(function));
        let stack_alignment = abi::stack_alignment(function, regs.architecture);
        let hart = Hart {
            function,
            program,
            named_vectors: liveness::named_vectors(&regs, function),
            clobbered: None,
            regs,
            at_entry,
            saved_vectors,
            stack_alignment,
            probe_limit,
            progress,
            words,
            buffers,
        };
        (hart, ops)
    }

    fn inputs(&self, ops: &Ops, env: &Env, _: &Function) -> Inputs {
        let mut inputs = self.sweep(ops, env);
        inputs::mark_live_ins(self.function, self.regs.architecture, &mut inputs);
        abi::promise_arguments(self.function, self.regs.architecture, &mut inputs);
        inputs
    }

    fn entry(&self) -> Option<Block> {
        self.function.entry()
    }

    fn reset(&mut self, env: &mut Env) {
        self.regs.reset(env);
        inputs::start(self.function, &mut self.regs, self.saved_vectors != 0, env);
        self.at_entry.clear();
        self.at_entry.extend(&self.regs.scalars[..VL]);
        for first in (0..32).filter(|first| self.saved_vectors >> first & 1 != 0) {
            self.at_entry.extend(self.regs.words(Place::Vector { first, count: 1 }));
        }
        self.progress = Progress { lowest_touched: env.frame.caller_sp, ..Progress::default() };
    }

    fn step(&mut self, inst: Inst, env: &mut Env) -> Result<Flow, Stop> {
        let Hart { function, program, regs, progress, words, buffers, named_vectors, .. } = self;
        let mut step = Step { function, inst, data: &function[inst], env, regs, progress };
        let mut flow = Flow::Next;
        match &program.actions[inst] {
            Action::Moves(moves) => program.moves[moves.clone()]
                .iter()
                .try_for_each(|&(to, from)| step.regs.transfer(to, from, step.env))?,
            Action::Scalar(row) => flow = step.scalar(row, words)?,
            Action::Vector(plan) => step.vector(plan, buffers)?,
            Action::Restore(count) => flow = step.restore_by_routine(*count)?,
            Action::Trap(reason) => return Err(Stop::Trap(reason)),
        }
        step.env.end_access(None);
        if step.env.is_reference() && *named_vectors != 0 {
            liveness::forget_after(step.regs, step.data);
        }
        Ok(flow)
    }

    fn enter(&mut self, from: Block, to: Block, env: &mut Env) -> Result<(), Stop> {
        for &(temporary, value) in &self.program.phis.leaving[from] {
            self.regs.transfer(temporary, value, env)?;
        }
        for &(def, temporary) in &self.program.phis.arriving[to] {
            self.regs.transfer(def, registers::Source::Contents(temporary), env)?;
        }
        if env.is_reference() && self.named_vectors != 0 {
            liveness::forget_on_entry(&mut self.regs, self.function, to, self.named_vectors);
        }
        Ok(())
    }

    fn active(&self) -> u64 {
        1
    }

    fn stack_pointer(&self) -> Word {
        let sp = self.regs.scalars[SP];
        Word { bits: sp.bits.wrapping_add(self.progress.reserved), ..sp }
    }

    fn outgoing_arguments(&self, env: &Env) -> Range<u64> {
        // A lowered frame keeps room for the largest call, unless it also allocates dynamically.
        let frame = self.function.frame();
        let is_fixed = || frame.objects.iter().all(|object| object.kind != ObjectKind::VariableSized);
        let kept = || frame.max_call_frame_size.filter(|_| env.frame.has_epilogue && is_fixed());
        let sp = self.regs.scalars[SP].bits & low_bits(47);
        sp..sp + self.progress.call_frame.or_else(kept).unwrap_or(0).min(1 << 20)
    }

    fn carries_data(&self, reg: Reg) -> bool {
        self.regs.architecture.slot(reg).is_none_or(|slot| slot != SP && slot < VL)
    }

    fn read(&mut self, operand: RegOperand, _: Reader, out: &mut Vec<Piece>, env: &mut Env) -> Option<()> {
        self.words.clear();
        self.regs.fetch(operand, &mut self.words, env).ok()?;
        out.extend(self.words.iter().zip(0..).map(|(&value, part)| Piece { part, lane: None, value }));
        Some(())
    }

    fn get(&mut self, reg: RegOperand, width: u32, _: usize, env: &mut Env) -> Option<Bits> {
        self.words.clear();
        self.regs.fetch(reg, &mut self.words, env).ok()?;
        let mut value = Bits::new(width, *self.words.first()?);
        (64..width).step_by(64).zip(&self.words[1..]).for_each(|(from, &word)| value.set_field(from, 64, word));
        Some(value)
    }

    fn put(&mut self, reg: RegOperand, value: &Bits, _: usize, env: &mut Env) -> Option<()> {
        let count = self.regs.words(self.regs.place(reg).ok()?).len() as u32;
        self.regs.assign(reg, value.resized(64 * count, env.garbage()).words(), env).ok()
    }

    fn locate(&self, _: u32, _: usize, address: u64, env: &Env) -> Option<Location> {
        Some(access::locate(address, self.regs.architecture.xlen, env))
    }

    fn fence(&mut self, inst: Inst, order: Order, env: &mut Env) -> Result<(), Stop> {
        env.fence(inst, atomics::strengthened(order, self.regs.architecture), 1);
        Ok(())
    }

    fn define(
        &mut self,
        _: Inst,
        def: RegOperand,
        value: &mut dyn FnMut(u32, Option<u16>) -> Word,
        env: &mut Env,
    ) -> Option<()> {
        if self.regs.architecture.slot(def.reg).is_some_and(|slot| abi::is_taken_by_frame(self.function, slot))
            && !env.frame.has_epilogue
        {
            return None;
        }
        let count = self.regs.words(self.regs.place(def).ok()?).len() as u32;
        self.words.clear();
        self.words.extend((0..count).map(|part| value(part, None)));
        self.regs.assign(def, &self.words, env).ok()
    }

    fn receive(
        &mut self,
        def: RegOperand,
        key: u64,
        wanted: Option<&dyn Fn(usize) -> Wanted>,
        env: &mut Env,
    ) -> Option<()> {
        let slot = self.regs.architecture.slot(def.reg);
        if slot.is_none_or(|slot| (FIRST_TEMPORARY..VL).contains(&slot)) {
            let wanted = wanted.zip(slot).map_or(Wanted::default(), |(wanted, slot)| wanted(slot));
            let place = self.regs.place(def).ok()?;
            inputs::fill(&mut self.regs, place, key, wanted, env);
        }
        Some(())
    }

    fn observe_modes(&self, env: &mut Env) {
        env.behaviour.observe(What::RoundingMode, self.regs.scalars[FRM]);
        env.behaviour.observe(What::ExceptionFlags, self.regs.scalars[FFLAGS]);
        // A rule that the reference breaks does not bind the candidate.
        let (sp, Progress { lowest_touched, longest_step, .. }) = (self.regs.scalars[SP].bits, &self.progress);
        let rule = |holds: bool| Word::known_unless(holds.into(), !holds && env.role == Role::Reference);
        env.behaviour.observe(What::StackAlignment, rule(sp.is_multiple_of(self.stack_alignment)));
        if let Some(limit) = self.probe_limit {
            let longest = lowest_touched.saturating_sub(sp).max(*longest_step);
            env.behaviour.observe(What::StackProbes, rule(!env.frame.has_epilogue || longest < limit));
        }
    }

    fn clobber(&mut self, mask: Option<RegMask>, rounding: Option<u64>, env: &mut Env) {
        let clobbered = mask.map(|mask| {
            self.clobbered.take_if(|latest| latest.0 != mask);
            self.clobbered.get_or_insert_with(|| (mask, abi::Clobbered::by(mask, self.function, &self.regs))).1
        });
        abi::clobber(&mut self.regs, clobbered, env);
        if let Some(bits) = rounding {
            self.regs.scalars[FRM] = Word::known(bits % 5);
        }
    }

    fn is_callee_saved(&self, reg: PhysReg) -> bool {
        matches!(self.regs.architecture.place(reg), Some(Place::Scalar { slot, .. }) if abi::is_saved_slot(slot))
    }

    fn unrestored(&self, _: &InstData, env: &Env) -> Option<Vec<Unrestored>> {
        Some(abi::unrestored(self.function, &self.regs, &self.at_entry, env.frame.must_restore))
    }

    fn finish(&mut self, _: &Env) -> Result<(), Stop> {
        Ok(())
    }

    fn fingerprint(&self) -> u64 {
        self.regs.fingerprint()
    }

    fn show(&self, reg: Reg) -> String {
        self.regs.show(reg)
    }

    fn show_start(&self) -> Vec<(String, String)> {
        let mut regs = inputs::live_ins(self.function);
        regs.extend(self.function.target().reg("frm").filter(|_| self.program.uses_floats));
        regs.sort_unstable();
        regs.dedup();
        let mut start: Vec<_> =
            regs.into_iter().map(|reg| (self.function.reg_text(reg), self.show(reg.into()))).collect();
        start.extend(self.program.uses_vectors.then(|| ("VLEN".into(), self.regs.vlen().to_string())));
        start
    }
}
