//! The machine: it walks a function's control flow, and executes what all backends have in common.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;

use super::backend::{Backend, Flow, Op, Ops, Piece, Reader};
use super::behaviour::EventKind;
use super::env::{Ending, Env};
use super::start::{Start, mix};
use super::stop::Stop;
use crate::mir::{Block, Function, Inst, Operand};
use crate::target::InstFlags;

/// How many instructions the reference may execute, beyond a few for each that it has.
pub(super) const REFERENCE_STEPS: u64 = 20_000;
/// The candidate may take this many times the reference's steps, and [`REFERENCE_STEPS`] more.
const CANDIDATE_FACTOR: u64 = 16;
/// Shorter runs are not searched for a repeated state.
const STEPS_BEFORE_LOOP_CHECKS: u64 = 2_000;

pub(super) struct Machine<'f, B> {
    pub function: &'f Function,
    pub ops: Ops,
    pub backend: B,
    pub env: Env,
    /// How many steps a run of the reference may take.
    pub limit: u64,
    pub has_return: bool,
    /// The blocks that any run has entered.
    pub reached: SecondaryMap<Block, bool>,
    /// Kept between instructions for its capacity.
    pub pieces: Vec<Piece>,
}

impl<'f, B: Backend<'f>> Machine<'f, B> {
    /// Runs the reference, which chooses the contents of memory to suit itself as it first reads them.
    /// A choice may contradict an earlier read, so only a run after [`Machine::settle`] is evidence of a difference.
    pub fn lead(&mut self, start: Start) -> Result<(), Stop> {
        self.env.memory.unsettle();
        self.reset(start);
        self.execute(|_, _| {})
    }

    /// Prepares to run the reference again, in memory that stays as its last run chose it.
    pub fn settle(&mut self) {
        self.env.memory.settle();
        self.reset(self.env.start);
    }

    /// Prepares to run in the world that `reference` has just run in.
    pub fn follow(&mut self, reference: &Machine<'f, B>) {
        let theirs = &reference.env;
        self.env.memory.adopt(&theirs.memory);
        self.env.guesses.is_narrow = theirs.guesses.is_narrow;
        self.env.script = Rc::clone(&theirs.script);
        self.limit = REFERENCE_STEPS + CANDIDATE_FACTOR * theirs.steps;
        self.reset(theirs.start);
    }

    fn reset(&mut self, start: Start) {
        if self.env.is_leading {
            self.env.script = Rc::default();
        }
        self.env.reset(start);
        self.backend.reset(&mut self.env);
    }

    pub fn execute(&mut self, mut after_step: impl FnMut(&B, Inst)) -> Result<(), Stop> {
        let function = self.function;
        let mut block = self.backend.entry().ok_or(Stop::Undefined("the function has no body"))?;
        let mut loops = LoopDetector::default();
        loop {
            let mut jump = None;
            self.reached[block] = true;
            for inst in function.insts(block) {
                let flow = self.step(inst)?;
                after_step(&self.backend, inst);
                match flow {
                    Flow::Next => {}
                    Flow::Jump(target) => {
                        jump = Some(target);
                        break;
                    }
                    Flow::Return => return self.return_unlisted(inst).and_then(|()| self.finish()),
                    Flow::Exit => return self.finish(),
                }
            }
            // No callee throws.
            let is_landing_pad = |block| function.block_attributes(block).is_some_and(|block| block.is_landing_pad);
            if jump.is_none() && function.successors(block).all(is_landing_pad) {
                return self.fall_off(block);
            }
            let next = jump.or_else(|| function.next_block(block));
            let next = next.filter(|&next| function.successors(block).any(|successor| successor == next));
            let next = next.ok_or(Stop::Trap("control leaves a block for one that is not its successor"))?;
            self.backend.enter(block, next, &mut self.env)?;
            self.env.steps += 1;
            if self.env.steps > self.limit || self.env.behaviour.is_full() || self.env.memory.is_full() {
                return Err(Stop::StepLimit);
            }
            let is_back_edge = || function.block_position(next) <= function.block_position(block);
            if !self.env.is_reference() && self.env.steps > STEPS_BEFORE_LOOP_CHECKS && is_back_edge() {
                loops.visit(next, self.env.memory.progress(), || {
                    let draws = mix(mix(self.env.escapes.count(), self.env.probes), self.env.guesses.effects);
                    mix(mix(self.backend.fingerprint(), self.env.memory.fingerprint()), draws)
                })?;
            }
            block = next;
        }
    }

    #[inline]
    fn step(&mut self, inst: Inst) -> Result<Flow, Stop> {
        self.env.steps += 1;
        self.backend.begin(inst, &mut self.env);
        let flow = match self.ops[inst] {
            Op::Nothing => Flow::Next,
            Op::Own => self.backend.step(inst, &mut self.env)?,
            Op::Generic(meaning) => self.generic(inst, meaning)?,
            Op::Lifetime { starts } => self.lifetime(inst, starts).map(|()| Flow::Next)?,
            Op::Call { symbol, address, is_tail } => self.call(inst, symbol, address, is_tail)?,
            Op::Return => self.exit(inst, true).map(|()| Flow::Exit)?,
            Op::End => self.exit(inst, false).map(|()| Flow::Exit)?,
            Op::Probe => self.probe(inst).map(|()| Flow::Next)?,
            Op::Uninterpreted(stand_in) => self.stand_in(inst, stand_in).map(|()| Flow::Next)?,
            Op::Unmodelled => return Err(self.unmodelled(inst)),
        };
        self.backend.end(inst, &mut self.env)?;
        if self.env.frame.allocates_dynamically && self.env.is_reference() {
            let fresh = self.env.frame.follow(self.backend.stack_pointer())?;
            if !fresh.is_empty() {
                self.env.forget(fresh, self.backend.active());
            }
        }
        Ok(flow)
    }

    pub fn has_unreached_effect(&self) -> bool {
        let function = self.function;
        let mut unreached =
            function.blocks().iter().filter(|&&block| !self.reached[block]).flat_map(|&block| function.insts(block));
        unreached.any(|inst| match self.ops[inst] {
            Op::Own | Op::Generic(_) => function.desc(inst).is(InstFlags::MAY_STORE),
            Op::Return | Op::End => function[inst].uses().any(|used| used.is_implicit()),
            op => !matches!(op, Op::Nothing | Op::Lifetime { .. }),
        })
    }

    pub fn unmodelled(&self, inst: Inst) -> Stop {
        Stop::Unmodelled(self.function.opcode_name(inst).into())
    }

    /// Either marker leaves the object's contents undefined.
    fn lifetime(&mut self, inst: Inst, starts: bool) -> Result<(), Stop> {
        let bytes = match self.function[inst].operands.first() {
            Some(&Operand::Frame(object)) => self.env.frame.set_alive(object, self.backend.active(), starts),
            _ => None,
        };
        let bytes = bytes.ok_or_else(|| self.unmodelled(inst))?;
        if self.env.is_reference() {
            self.env.forget(bytes, self.backend.active());
        }
        Ok(())
    }

    /// Ends a run at the end of a block that has neither a successor nor a return.
    fn fall_off(&mut self, block: Block) -> Result<(), Stop> {
        let (function, mut results) = (self.function, Vec::new());
        let is_last = function.next_block(block).is_none();
        if let (Ending::InEpilog(operands), true) = (&self.env.script.ending, is_last) {
            results.clone_from(operands);
        } else if self.env.is_reference() {
            // What follows a call that does not return: the copies of its results, and the end of its call frame.
            let is_idle = |&inst: &Inst| {
                function.is_copy(inst)
                    || matches!(self.ops[inst], Op::Nothing | Op::Lifetime { .. })
                    || function.opcode_name(inst).starts_with("ADJCALLSTACK")
            };
            let last = function.insts(block).rev().find(|inst| !is_idle(inst));
            let ends_in_call = last.is_some_and(|last| function.desc(last).is(InstFlags::CALL));
            self.env.script_mut().ending = if ends_in_call && self.backend.active() != 0 {
                Ending::InCall
            } else if !self.has_return && is_last {
                Ending::FallsOff
            } else {
                // Any other such block comes from `unreachable`, so passes may put anything there.
                return Err(Stop::Undefined("an unreachable block is reached"));
            };
        } else if self.env.script.ending != Ending::FallsOff {
            return Err(Stop::Trap("control runs off the end of a block that has no successor"));
        }
        self.env.behaviour.begin(EventKind::Exit, function.last_inst(block));
        if matches!(self.env.script.ending, Ending::InEpilog(_)) {
            let is_physical = results.iter().all(|result| result.reg.phys().is_some());
            let observed = is_physical.then(|| self.observe_all(results.into_iter(), Reader::Exit, true)).flatten();
            observed.ok_or(Stop::Unmodelled("a return that has lost its virtual registers".into()))?;
        }
        self.finish()
    }

    fn finish(&mut self) -> Result<(), Stop> {
        self.observe_unordered_effects();
        self.backend.finish(&self.env)?;
        // Passes move and repeat invariant loads freely.
        self.env.assume(!self.env.memory.invariant_changed(), "invariant memory changes")
    }
}

/// Brent's cycle detection, on the states at back edges.
#[derive(Default)]
struct LoopDetector {
    /// The block, a cheap summary of the state, and a hash of all of it.
    remembered: Option<(Block, u64, u64)>,
    visits: u64,
}

impl LoopDetector {
    /// Hashing a state is slow, so only this many visits after each remembered one are compared with it.
    const LONGEST_CYCLE: u64 = 1024;

    fn visit(&mut self, block: Block, summary: u64, state: impl Fn() -> u64) -> Result<(), Stop> {
        let is_recent = self.visits.checked_ilog2().is_some_and(|log| self.visits - (1 << log) < Self::LONGEST_CYCLE);
        let repeats = |old: (Block, u64, u64)| (old.0, old.1) == (block, summary) && old.2 == state();
        if is_recent && self.remembered.is_some_and(repeats) {
            return Err(Stop::Loops);
        }
        self.visits += 1;
        if self.visits.is_power_of_two() {
            self.remembered = Some((block, summary, state()));
        }
        Ok(())
    }
}
