//! Walks a function's control flow, for the machine of either target.

use cranelift_entity::EntityRef;

use super::env::{Env, Role, Start, Stop, mix};
use super::{Settings, Transcript};
use crate::mir::{Block, Function, Inst, Reg};

/// How many instructions the reference may execute, beyond a few for each that it has.
const REFERENCE_STEPS: u64 = 20_000;
/// The candidate may take this many times the reference's steps, and [`REFERENCE_STEPS`] more.
const CANDIDATE_FACTOR: u64 = 16;
/// Shorter runs are not searched for a repeated state.
const STEPS_BEFORE_LOOP_CHECKS: u64 = 2_000;
/// How many states may be drawn for each that is to be compared.
pub(super) const ATTEMPTS_PER_STATE: u32 = 4;

pub(super) enum Flow {
    Next,
    Jump(Block),
    Exit,
}

/// The registers of one target, executing one function.
pub(super) trait Machine<'f>: Sized {
    /// What the start state must know about the reference, such as which registers are pointers.
    /// Both functions start from the reference's.
    type Inputs;

    fn inputs(reference: &Function) -> Self::Inputs;

    /// Decodes `function`, once for all start states.
    fn new(function: &'f Function) -> Result<Self, Stop>;

    /// Puts the registers into the start state.
    fn reset(&mut self, inputs: &Self::Inputs, env: &mut Env);

    /// Executes an instruction that is not a PHI.
    fn step(&mut self, inst: Inst, env: &mut Env) -> Result<Flow, Stop>;

    /// Takes an edge, and executes the PHIs of `to`.
    fn enter(&mut self, from: Block, to: Block, env: &mut Env) -> Result<(), Stop>;

    /// A hash of the concrete bits of all registers.
    fn fingerprint(&self) -> u64;

    /// The current value of `reg`.
    fn show(&self, reg: Reg) -> String;

    /// Right after [`Machine::reset`]: each register that the function starts from, with its value.
    fn show_start(&self) -> Vec<(String, String)>;
}

pub(super) fn reference_limit(function: &Function) -> u64 {
    REFERENCE_STEPS + 4 * function.inst_capacity() as u64
}

pub(super) fn candidate_limit(reference_steps: u64) -> u64 {
    REFERENCE_STEPS + CANDIDATE_FACTOR * reference_steps
}

/// Runs from the state that `machine` and `env` were reset to, and returns the steps taken.
pub(super) fn execute<'f, M: Machine<'f>>(
    function: &Function,
    machine: &mut M,
    env: &mut Env,
    limit: u64,
    mut after_step: impl FnMut(&M, Inst),
) -> Result<u64, Stop> {
    let mut block = function.entry().ok_or(Stop::Undefined("the function has no body"))?;
    let mut steps = 0;
    let mut loops = LoopDetector::default();
    loop {
        let mut next = function.next_block(block);
        for inst in function.insts(block) {
            steps += 1;
            let flow = if function.is_phi(inst) { Flow::Next } else { machine.step(inst, env)? };
            after_step(machine, inst);
            match flow {
                Flow::Next => {}
                Flow::Jump(target) => {
                    next = Some(target);
                    break;
                }
                Flow::Exit => {
                    return env.assume(!env.memory.invariant_changed(), "invariant memory changes").map(|()| steps);
                }
            }
        }
        if env.role == Role::Reference || env.may_fall_off {
            let is_last = function.next_block(block).is_none() && function.successors(block).len() == 0;
            if is_last && let Some(last) = function.insts(block).next_back() {
                env.behaviour.begin(super::behaviour::EventKind::Exit, last);
                env.may_fall_off = true;
                return Ok(steps);
            }
        }
        let next = next.filter(|&next| function.successors(block).any(|successor| successor == next));
        let next = next.ok_or(Stop::Trap("control leaves a block for one that is not its successor"))?;
        machine.enter(block, next, env)?;
        steps += 1;
        if steps > limit {
            return Err(Stop::StepLimit);
        }
        let is_back_edge = || function.block_position(next) <= function.block_position(block);
        if env.role == Role::Candidate && steps > STEPS_BEFORE_LOOP_CHECKS && is_back_edge() {
            loops.visit(mix(mix(machine.fingerprint(), env.memory.fingerprint()), next.index() as u64))?;
        }
        block = next;
    }
}

/// Brent's cycle detection.
#[derive(Default)]
struct LoopDetector {
    remembered: Option<u64>,
    visits: u64,
}

impl LoopDetector {
    fn visit(&mut self, state: u64) -> Result<(), Stop> {
        if self.remembered == Some(state) {
            return Err(Stop::Loops);
        }
        self.visits += 1;
        if self.visits.is_power_of_two() {
            self.remembered = Some(state);
        }
        Ok(())
    }
}

pub(super) fn transcript<'f, M: Machine<'f>>(function: &'f Function, settings: &Settings, tracing: bool) -> Transcript {
    let mut machine = match M::new(function) {
        Ok(machine) => machine,
        Err(stop) => return Transcript { start: Vec::new(), trace: Vec::new(), outcome: Err(stop) },
    };
    let inputs = M::inputs(function);
    let mut index = 0;
    loop {
        let mut env = Env::new(Role::Reference, Start::new(settings, index));
        machine.reset(&inputs, &mut env);
        let (start, mut trace) = (machine.show_start(), Vec::new());
        let finished = execute(function, &mut machine, &mut env, reference_limit(function), |machine, inst| {
            if tracing {
                let results = function[inst]
                    .defs()
                    .map(|def| format!("\n    {} = {}", function.reg_text(def.reg), machine.show(def.reg)));
                trace.push(function.inst_text(inst) + &results.collect::<String>());
            }
        });
        index += 1;
        let shows_something = finished.is_ok() && super::refinement::has_something_defined(&env);
        if shows_something
            || matches!(finished, Err(Stop::Unmodelled(_)))
            || index >= ATTEMPTS_PER_STATE * settings.states
        {
            return Transcript { start, trace, outcome: finished.map(|_| observations(function, &env)) };
        }
    }
}

fn observations(function: &Function, env: &Env) -> Vec<String> {
    let mut lines = Vec::new();
    for event in env.behaviour.events() {
        lines.push(format!("{}: {}", event.kind.name(), function.inst_text(event.inst)));
        lines.extend(event.values.iter().map(|(slot, value)| format!("    {slot} = {}", value.hex(64))));
    }
    let mut cells: Vec<_> = env.memory.observable().map(|(cell, _)| cell).collect();
    cells.sort_unstable();
    lines.extend(cells.into_iter().map(|cell| format!("{cell} = {}", env.memory.get(cell).hex(64))));
    lines
}
