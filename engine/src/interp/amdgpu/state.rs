//! The state of a wave, and the actions that move values and lanes.

use super::conflicts::Accesses;
use super::inputs;
use super::program::{Action, Program};
use super::registers::{File, Lanes, Loc, Registers, Src, Vector};
use super::waits::{Publisher, Waits};
use crate::interp::backend::Flow;
use crate::interp::behaviour::EventKind;
use crate::interp::env::Env;
use crate::interp::stop::Stop;
use crate::isa::amdgpu::{Column, Condition, Isa, Place};
use crate::mir::{Block, Inst, InstData};
use crate::semantics::{Word, low_bits};

pub(super) struct State {
    pub isa: &'static Isa,
    pub registers: Registers,
    /// The lanes of exec.
    pub active: Lanes,
    pub at_block_start: u64,
    pub at_entry: u64,
    /// The lanes that have been active at any time.
    pub ever_active: u64,
    /// The physical registers at entry, if the function returns.
    pub initial: Registers,
    pub accesses: Accesses,
    pub waits: Waits,
    /// The lanes that have not been killed.
    pub alive: u64,
    /// How many bytes were stored to undefined addresses, or loaded from them as volatile.
    pub blind_bytes: u64,
    /// Room for three sources and two results.
    pub columns: Box<[Column; 5]>,
}

impl State {
    pub fn new(isa: &'static Isa, program: &Program) -> State {
        let scalars = vec![Word::default(); program.scalar_slots];
        State {
            isa,
            registers: Registers { scalars, vectors: Vec::with_capacity(program.vector_slots) },
            active: Lanes::ONE,
            at_block_start: 0,
            at_entry: 0,
            ever_active: 0,
            initial: Registers::default(),
            accesses: Accesses::default(),
            waits: Waits::default(),
            alive: 0,
            blind_bytes: 0,
            columns: Box::new([Column::ZERO; 5]),
        }
    }

    pub fn reset(&mut self, program: &Program, env: &mut Env) {
        let exec = inputs::exec(env, self.isa.masks.lanes);
        let Registers { scalars, vectors } = &mut self.registers;
        vectors.clear();
        for dword in &program.physical {
            match dword.loc.file {
                File::Vector => vectors.push(inputs::vector(dword.number, env, exec, self.isa)),
                _ => scalars[dword.number] = inputs::scalar(dword.number, env, exec, self.isa),
            }
        }
        if program.returns {
            self.initial.scalars.clone_from(scalars);
            self.initial.vectors.clone_from(vectors);
        }
        scalars[Place::SCALARS.into()..].fill_with(|| env.garbage().zero_extend(32));
        vectors.resize_with(program.vector_slots, || Vector::splat(env.garbage()));
        self.registers.set_scalar(Loc::scalar(Place::EXEC, 64), Word::known(exec));
        self.activate(exec);
        (self.at_block_start, self.at_entry, self.ever_active) = (exec, exec, exec);
        (self.alive, self.blind_bytes) = (exec, 0);
        self.accesses.clear();
        self.waits.reset(env.inputs.must_wait[env.start.index as usize % 2][env.role as usize]);
    }

    pub fn activate(&mut self, mask: u64) {
        if self.active.mask != mask {
            self.active = Lanes::new(mask);
        }
    }

    pub fn all_lanes(&self) -> u64 {
        low_bits(self.isa.masks.lanes)
    }

    fn exec(&self) -> Word {
        Word::known(self.active.mask)
    }

    fn exec_loc(&self) -> Loc {
        Loc::scalar(Place::EXEC, self.isa.masks.lanes)
    }

    pub fn set_exec(&mut self, mask: Word) {
        self.registers.set_scalar(self.exec_loc(), mask);
    }

    /// Any action may have written exec, which is a scalar register like the others.
    fn follow_exec(&mut self, env: &Env) -> Result<(), Stop> {
        let exec = env.decide(self.registers.scalar(self.exec_loc()), "exec has undefined bits")?;
        self.ever_active |= exec;
        self.activate(exec);
        Ok(())
    }

    pub fn scalar(&self, src: Src, env: &mut Env) -> Word {
        self.registers.value(src, 0, env)
    }

    pub fn preload(&mut self, actions: &[Action], env: &mut Env) {
        for action in actions {
            if let Action::Move(dst, src) = *action {
                self.copy(dst, src, env);
            }
        }
    }

    /// Executes the moves and restores that belong to no instruction.
    pub fn cross_edge(&mut self, actions: &[Action], env: &mut Env) -> Result<(), Stop> {
        for action in actions {
            match *action {
                Action::Move(dst, src) => self.copy(dst, src, env),
                Action::Restore(mask) => self.restore(mask, env)?,
                _ => {}
            }
        }
        Ok(())
    }

    pub fn execute(&mut self, action: &Action, inst: Inst, data: &InstData, env: &mut Env) -> Result<Flow, Stop> {
        let mut flow = Flow::Next;
        let jump_if = |taken, target| if taken { Flow::Jump(target) } else { Flow::Next };
        match *action {
            Action::Move(dst, src) => self.copy(dst, src, env),
            Action::MoveAllLanes(dst, src) => {
                let vectors = &mut self.registers.vectors;
                dst.slots().zip(src.slots()).for_each(|(dst, src)| vectors[dst] = vectors[src].clone());
            }
            Action::FromScc(dst, value) => {
                self.registers.set_scalar(dst, self.registers.scalar(Loc::SCC).sign_extend(1) & Word::known(value));
            }
            Action::ToScc(a, b) => {
                let any = (self.scalar(a, env) & self.scalar(b, env)).is_nonzero();
                self.registers.set_scalar(Loc::SCC, any);
            }
            Action::Compute(ref compute) => self.compute(compute, env),
            Action::Transfer(ref transfer) => self.transfer(transfer, inst, data, env)?,
            Action::Shuffle(ref shuffle) => self.shuffle(shuffle, env),
            Action::Indexed { tuple, first, index, data } => self.indexed(tuple, first, index, data, env)?,
            Action::Keep(mask) => {
                let kept = self.exec() & self.scalar(mask, env);
                let kept = env.decide(kept, "exec has undefined bits")?;
                self.alive &= kept | !self.active.mask;
                // When the wave ends, and what it then exports, is up to `si-wqm`.
                env.assume(self.alive != 0, "every lane is killed")?;
                self.set_exec(Word::known(kept));
            }
            Action::EndUnlessScc if self.holds(Condition::Scc(true), env)? => {}
            Action::EndUnlessScc => return Err(Stop::Trap("the wave ends early, as if every lane were killed")),
            Action::Release(stores) => self.waits.release(stores),
            Action::ReadLane { dst, src, lane, is_kept } => self.read_lane(dst, src, lane, is_kept, env),
            Action::WriteLane { dst, src, lane, is_kept } => self.write_lane(dst, src, lane, is_kept, env)?,
            Action::Restore(mask) => self.restore(mask, env)?,
            Action::Split { others, mask, skip } => flow = self.split(others, self.scalar(mask, env), skip),
            Action::Flip { others, entered, skip } => flow = self.split(others, !self.registers.scalar(entered), skip),
            Action::Break { dst, condition, left } => {
                let left = (self.scalar(condition, env) & self.exec()) | self.scalar(left, env);
                self.registers.set_scalar(dst, left);
            }
            Action::Repeat { left, header } => {
                let remaining = self.exec() & !self.scalar(left, env);
                self.set_exec(remaining);
                flow = header.map_or(Flow::Next, |header| jump_if(remaining.bits != 0, header));
            }
            Action::Branch(condition, target) => flow = jump_if(self.holds(condition, env)?, target),
            Action::SetMode { from, bits, src } => self.set_mode(from, bits, self.scalar(src, env)),
            Action::Synchronize(barrier) => {
                // Passes may or may not skip code that no lane entered.
                if let Some(barrier) = barrier.filter(|_| self.active.count > 0) {
                    env.behaviour.begin(EventKind::Effect(barrier), Some(inst));
                    self.waits.publish(Publisher::Barrier(self.isa), env)?;
                }
                self.synchronize(env)?;
            }
            Action::Forbidden(reason) => env.assume(false, reason)?,
        }
        self.follow_exec(env).map(|()| flow)
    }

    pub fn set_mode(&mut self, from: u32, bits: u32, value: Word) {
        let (field, old) = (Word::known(low_bits(bits) << from), self.registers.scalar(Loc::MODE));
        self.registers.set_scalar(Loc::MODE, field.select(value.rearranged(|value| value << from), old));
    }

    /// Ends a stretch in which the lanes must have kept out of each other's way.
    pub fn synchronize(&mut self, env: &Env) -> Result<(), Stop> {
        let has_race = self.accesses.have_race();
        self.accesses.clear();
        env.assume(!has_race, "one lane writes memory that another uses")
    }

    fn restore(&mut self, mask: Src, env: &mut Env) -> Result<(), Stop> {
        self.set_exec(self.exec() | self.scalar(mask, env));
        self.follow_exec(env)
    }

    fn split(&mut self, others: Loc, mask: Word, skip: Option<Block>) -> Flow {
        let staying = self.exec() & mask;
        self.registers.set_scalar(others, self.exec() & !mask);
        self.set_exec(staying);
        skip.filter(|_| staying.bits == 0).map_or(Flow::Next, Flow::Jump)
    }

    fn holds(&self, condition: Condition, env: &Env) -> Result<bool, Stop> {
        let (register, wanted) = match condition {
            Condition::Always => return Ok(true),
            Condition::Scc(wanted) => (Loc::SCC, wanted),
            Condition::Vcc(wanted) => (Loc::scalar(Place::VCC, self.isa.masks.lanes), wanted),
            Condition::Exec(wanted) => (self.exec_loc(), wanted),
        };
        let any = env.decide(self.registers.scalar(register).is_nonzero(), "a branch depends on undefined bits")?;
        Ok((any != 0) == wanted)
    }

    pub fn copy(&mut self, dst: Loc, src: Src, env: &mut Env) {
        let (exec, count) = (self.exec(), self.active.count);
        let State { registers, active, columns, .. } = self;
        let values = &mut columns[0];
        if dst.file == File::Vector {
            if src.is_in(File::Boolean) {
                active.unpack(registers.value(src, 0, env), values);
                values.update(count, |_, bit| bit.sign_extend(1));
            } else {
                registers.read(src, active, values, env);
            }
            return registers.write(dst, active, values);
        }
        let mut value = if src.is_in(File::Vector) {
            registers.read(src, active, values, env);
            match dst.file {
                File::Boolean => active.pack(|index| values.get(index).is_nonzero()),
                _ => common_value(values, count),
            }
        } else {
            registers.value(src, 0, env)
        };
        if dst.file == File::Boolean {
            value = exec.select(value, registers.scalar(dst));
        } else if src.is_in(File::Boolean) {
            value = exec.select(value, env.garbage());
        }
        registers.set_scalar(dst, value);
    }

    fn lane_number(&self, lane: Src, env: &mut Env) -> Word {
        self.scalar(lane, env) & Word::known(u64::from(self.isa.masks.lanes) - 1)
    }

    fn read_lane(&mut self, dst: Loc, src: Src, lane: Option<Src>, is_kept: bool, env: &mut Env) {
        let lane = lane.map_or(Word::known(self.active.number(0) as u64), |lane| self.lane_number(lane, env));
        let mut value = self.registers.value(src, lane.bits as usize, env);
        if !lane.is_defined() || !(is_kept || self.active.mask >> lane.bits & 1 != 0) {
            value.undef = u64::MAX;
        }
        self.registers.set_scalar(dst, value);
    }

    fn write_lane(&mut self, dst: Loc, src: Src, lane: Src, is_kept: bool, env: &mut Env) -> Result<(), Stop> {
        let lane = self.lane_number(lane, env);
        let lane = env.decide(lane, "a lane number has undefined bits")?;
        // The register allocator may have given that lane of the register to another value.
        env.assume(is_kept || self.active.mask >> lane & 1 != 0, "V_WRITELANE writes an inactive lane")?;
        let value = self.scalar(src, env);
        self.registers.vectors[dst.slot()].set(lane as usize, value);
        Ok(())
    }
}

/// The first value, undefined unless all agree.
fn common_value(values: &Column, count: usize) -> Word {
    let first = values.get(0);
    let agree = count > 0 && (1..count).all(|index| values.get(index) == first);
    if agree { first } else { Word::undefined(first.bits) }
}
