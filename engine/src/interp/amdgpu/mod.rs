//! Runs a whole wave.
//!
//! `decode` turns the function into a [`Program`] of actions on register slots, once for all start
//! states; [`State`] executes them. Where passes are free to change a value that hardware would keep
//! (an inactive lane, say), the shadow says "undefined" and the bits stay what hardware has.
//! `docs/amdgpu.md` has the rules.

mod abi;
mod compute;
mod conflicts;
mod decode;
mod generic;
mod inputs;
mod operands;
mod program;
mod registers;
mod shuffle;
mod state;
mod sweep;
#[cfg(test)]
mod tests;
mod transfer;
mod waits;

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use super::access::Location;
use super::atomics::Order;
use super::backend::{Backend, Flow, Ops, Piece, Platform, Reader};
use super::behaviour::What;
use super::env::{Env, Unrestored};
use super::inputs::{Inputs, Uses, Wanted, live_ins};
use super::memory::Space;
use super::start::mix;
use super::stop::Stop;
use super::symbols::Relocation;
use crate::isa::amdgpu::{Isa, Place};
use crate::mir::{Block, Function, Inst, InstData, Reg, RegMask, RegOperand};
use crate::semantics::{Bits, Word, low_bits};
use crate::target::{InstFlags, PhysReg};
use program::Program;
use registers::{File, Lanes, Loc};
use state::State;

/// Scratch addresses from here on belong to callers. LLVM takes the address of a stack object to be below it.
const FRAME_END: u64 = 1 << 24;

pub(super) struct Wave<'f> {
    function: &'f Function,
    program: Program,
    state: State,
    /// Exec as it was before the current block's first terminator.
    leaving: Option<u64>,
    /// Where the block goes, once that is decided.
    jump: Option<Block>,
    /// The lanes that had been active before the current whole-wave instruction. LLVM saves the others for such code.
    active_before: u64,
    /// Empty until a run has to wait.
    timings: SecondaryMap<Inst, waits::Timing>,
}

impl<'f> Backend<'f> for Wave<'f> {
    const LONG_RUN: u64 = 400_000;

    fn platform(function: &Function, _: u32) -> Platform {
        Platform {
            stack: 0..FRAME_END,
            stack_grows_up: true,
            stack_bits: 32,
            stack_pointer: Isa::of(function.target()).dword(Place::SP.into()),
            // `si-lower-sgpr-spills` saves the scalar ones long before frame lowering.
            saves_registers_once: false,
            symbols: 0x608_2000_0000,
            has_lanes: true,
            piece_bits: 32,
            vlen: 0,
            result_slot: Place::SCALARS.into(),
            result_register: None,
        }
    }

    fn relocate(function: &Function, inst: Inst, symbol: &Relocation) -> Option<u64> {
        decode::relocate(function, inst, symbol)
    }

    fn decode(function: &'f Function, env: &Env) -> (Self, Ops) {
        let (program, ops) = decode::decode(function, env);
        let state = State::new(Isa::of(function.target()), &program);
        (
            Wave {
                function,
                program,
                state,
                leaving: None,
                jump: None,
                active_before: 0,
                timings: SecondaryMap::new(),
            },
            ops,
        )
    }

    fn inputs(&self, ops: &Ops, _: &Env, other: &Function) -> Inputs {
        let mut inputs = sweep::run(self.function, &self.program, ops, self.state.isa);
        inputs::mark_live_ins(self.function, &self.program, &mut inputs);
        // llc reserves these for passes to use as they like, even if the input does not say so.
        for place in other.info().temporaries.iter().filter_map(|&reg| self.state.isa.place(reg)) {
            inputs.registers[place.dword_numbers()].iter_mut().for_each(|wanted| wanted.uses -= Uses::LIVE_IN);
        }
        abi::promise_arguments(self.function, &mut inputs);
        // Only llc's output is sure to say which mode the function has.
        inputs.mode = inputs::mode(other, self.state.isa);
        inputs.must_wait = waits::must_wait(self.function, other);
        inputs.has_whole_quads = self.program.needs_quads;
        inputs
    }

    /// Hardware that preloads a kernel's arguments skips the code that loads them, and the padding after it.
    fn entry(&self) -> Option<Block> {
        let function = self.function;
        let [loads, padding, body, ..] = *function.blocks() else { return function.entry() };
        let only_loads = || {
            function.insts(loads).all(|inst| {
                ["S_LOAD_", "S_WAIT", "S_BRANCH"].iter().any(|name| function.opcode_name(inst).starts_with(name))
            })
        };
        let is_header = self.program.is_entry
            && function.first_inst(padding).is_none()
            && [loads, padding].iter().all(|&block| function.successors(block).eq([body]))
            && only_loads();
        Some(if is_header && !self.program.has_virtuals { body } else { loads })
    }

    fn reset(&mut self, env: &mut Env) {
        self.state.reset(&self.program, env);
        (self.leaving, self.jump) = (None, None);
        self.state.preload(&self.program.actions[self.program.preloads.clone()], env);
        self.withhold_arguments(env);
    }

    #[inline]
    fn begin(&mut self, inst: Inst, _: &mut Env) {
        self.wait_before(inst);
        let step = &self.program.steps[inst];
        if step.drains {
            self.drain();
        } else if let Some(outer) = self.program.outer_exec.filter(|_| step.is_whole_wave) {
            let (state, all) = (&mut self.state, low_bits(outer.bits));
            state.registers.set_scalar(outer, Word::known(state.active.mask));
            self.active_before = state.ever_active;
            state.set_exec(Word::known(all));
            state.activate(all);
        }
    }

    #[inline]
    fn end(&mut self, inst: Inst, env: &mut Env) -> Result<(), Stop> {
        self.issue(inst, env);
        if let Some(outer) = self.program.outer_exec.filter(|_| self.program.steps[inst].is_whole_wave) {
            let exec = self.state.registers.scalar(outer);
            self.state.set_exec(exec);
            self.state.activate(exec.bits);
            self.state.ever_active = self.active_before;
        }
        Ok(())
    }

    fn step(&mut self, inst: Inst, env: &mut Env) -> Result<Flow, Stop> {
        let Wave { function, program, state, .. } = self;
        let step = &program.steps[inst];
        if step.is_terminator {
            self.leaving.get_or_insert(state.active.mask);
        }
        for action in &program.actions[step.actions.clone()] {
            match state.execute(action, inst, &function[inst], env)? {
                Flow::Next => {}
                Flow::Jump(target) => self.jump = Some(target),
                flow => return Ok(flow),
            }
        }
        // Copies that PHI elimination puts behind an `SI_IF` still happen before its branch.
        let precedes_branch =
            |next| program.steps[next].is_terminator && !function.desc(next).is(InstFlags::BRANCH | InstFlags::RETURN);
        let jump = self.jump.take_if(|_| !function.next_inst(inst).is_some_and(precedes_branch));
        Ok(jump.map_or(Flow::Next, Flow::Jump))
    }

    fn enter(&mut self, from: Block, to: Block, env: &mut Env) -> Result<(), Stop> {
        let (program, state) = (&self.program, &mut self.state);
        let (exec, leaving) = (state.active.mask, self.leaving.take());
        let sends = &program.actions[program.edges[from].leaving.clone()];
        if !sends.is_empty() {
            state.activate(leaving.unwrap_or(exec));
            state.cross_edge(sends, env)?;
            state.activate(exec);
        }
        state.cross_edge(&program.actions[program.edges[to].entering.clone()], env)?;
        state.at_block_start = state.active.mask;
        Ok(())
    }

    fn active(&self) -> u64 {
        self.state.active.mask
    }

    fn stack_pointer(&self) -> Word {
        self.state
            .registers
            .scalar(Loc::scalar(Place::SP, 32))
            .rearranged(|sp| sp >> self.state.isa.stack_scale.ilog2())
    }

    /// Nothing else is ever above the stack pointer.
    fn outgoing_arguments(&self, _: &Env) -> Range<u64> {
        let sp = self.stack_pointer().bits;
        sp..sp + 0x1000
    }

    fn carries_data(&self, _: Reg) -> bool {
        true
    }

    fn read(&mut self, operand: RegOperand, reader: Reader, out: &mut Vec<Piece>, env: &mut Env) -> Option<()> {
        self.read_operand(operand, reader, out, env)
    }

    fn has_lanes(&self, reg: RegOperand) -> bool {
        self.program
            .loc(self.state.isa, &reg)
            .is_some_and(|loc| loc.file == File::Vector || self.is_generic_mask(reg, loc))
    }

    fn get(&mut self, reg: RegOperand, width: u32, lane: usize, env: &mut Env) -> Option<Bits> {
        self.get_generic(reg, width, lane, env)
    }

    fn put(&mut self, reg: RegOperand, value: &Bits, lane: usize, env: &mut Env) -> Option<()> {
        self.put_generic(reg, value, lane, env)
    }

    fn locate(&self, address_space: u32, lane: usize, address: u64, _: &Env) -> Option<Location> {
        self.locate_generic(address_space, lane, address)
    }

    fn note_access(&mut self, at: Location, size: u32, lane: usize, writes: bool) {
        for from in (0..size).step_by(128).filter(|_| matches!(at.space, Space::Global | Space::Local)) {
            self.state.accesses.record(
                at.space,
                at.address.wrapping_add(from.into()),
                (size - from).min(128),
                lane as u8,
                writes,
            );
        }
    }

    fn aperture(&self, address_space: u32) -> Option<u64> {
        self.aperture_of(address_space)
    }

    fn fence(&mut self, _: Inst, _: Order, env: &mut Env) -> Result<(), Stop> {
        self.state.synchronize(env)
    }

    fn define(
        &mut self,
        inst: Inst,
        def: RegOperand,
        value: &mut dyn FnMut(u32, Option<u16>) -> Word,
        env: &mut Env,
    ) -> Option<()> {
        self.define_result(inst, def, value, env)
    }

    fn receive(
        &mut self,
        def: RegOperand,
        key: u64,
        wanted: Option<&dyn Fn(usize) -> Wanted>,
        env: &mut Env,
    ) -> Option<()> {
        self.receive_result(def, key, wanted, env)
    }

    fn observe_modes(&self, env: &mut Env) {
        env.behaviour.observe(What::Exec, Word::known(self.state.active.mask));
        // A kernel or a shader has no caller that expects the mode back.
        if !self.program.is_entry {
            env.behaviour.observe(What::RoundingMode, self.state.registers.scalar(Loc::MODE));
        }
    }

    fn clobber(&mut self, mask: Option<RegMask>, rounding: Option<u64>, env: &mut Env) {
        mask.into_iter().for_each(|mask| self.clobber_unpreserved(mask, env));
        if let Some(bits) = rounding {
            self.state.set_mode(0, 4, Word::known(bits & low_bits(4)));
        }
    }

    fn is_callee_saved(&self, reg: PhysReg) -> bool {
        !self.program.is_entry && self.state.isa.is_callee_saved(reg)
    }

    fn unrestored(&self, exit: &InstData, env: &Env) -> Option<Vec<Unrestored>> {
        self.unrestored_at(exit, env)
    }

    fn finish(&mut self, env: &Env) -> Result<(), Stop> {
        if env.script.blind_bytes.is_some_and(|bytes| bytes != self.state.blind_bytes) {
            return Err(Stop::Unmodelled("an access to an undefined address that has been given one".into()));
        }
        self.state.synchronize(env)
    }

    fn fingerprint(&self) -> u64 {
        let registers = &self.state.registers;
        let lanes = registers.vectors.iter().flat_map(|vector| vector.bits.map(u64::from));
        registers.scalars.iter().map(|word| word.bits).chain(lanes).fold(0, mix)
    }

    fn show(&self, reg: Reg) -> String {
        let loc = match reg {
            Reg::None => None,
            Reg::Phys(reg) => self.program.locate(self.state.isa, reg),
            Reg::Virt(reg) => self.program.virtuals[reg],
        };
        loc.map_or("?".into(), |loc| self.show_loc(loc))
    }

    fn show_start(&self) -> Vec<(String, String)> {
        let isa = self.state.isa;
        let is_named = |&reg: &_| self.program.locate(isa, reg).is_some();
        let dwords = |reg| isa.place(reg).into_iter().flat_map(Place::dword_numbers).filter_map(|at| isa.dword(at));
        let mut regs = vec![isa.masks.exec];
        for reg in live_ins(self.function) {
            // Of a tuple that the function names only in part, just those parts exist.
            if is_named(&reg) { regs.push(reg) } else { regs.extend(dwords(reg).filter(is_named)) }
        }
        let mut seen = rustc_hash::FxHashSet::default();
        regs.retain(|&reg| seen.insert(reg));
        regs.into_iter().map(|reg| (self.function.reg_text(reg), self.show(reg.into()))).collect()
    }
}

impl Wave<'_> {
    /// One value if the active lanes agree, else each lane's.
    fn show_loc(&self, loc: Loc) -> String {
        let in_lane = |lane: usize| {
            let pieces = loc.pieces(32).rev().map(|(_, piece)| (self.state.registers.lane(piece, lane), piece.bits));
            let digits = |(value, bits): (Word, u32)| value.hex(bits).split_off(2);
            format!("0x{}", pieces.map(digits).collect::<String>())
        };
        let lanes = if loc.file == File::Vector { &self.state.active } else { &Lanes::ONE };
        let values: Vec<(usize, String)> =
            (0..lanes.count).map(|index| (lanes.number(index), in_lane(lanes.number(index)))).collect();
        match values.first() {
            None => "(no active lane)".into(),
            Some((_, first)) if values.iter().all(|other| other.1 == *first) => first.clone(),
            _ => values.iter().map(|(lane, value)| format!("{lane}:{value}")).collect::<Vec<_>>().join(" "),
        }
    }
}
