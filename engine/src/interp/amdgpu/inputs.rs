//! The start state of the registers.

use super::program::{Action, Program};
use super::registers::Vector;
use crate::interp::env::Env;
use crate::interp::inputs::{Choice, Inputs, Uses, Wanted, live_ins};
use crate::interp::start::{Start, mix};
use crate::isa::amdgpu::{Condition, DX10_CLAMP, IEEE, Isa, Place, whole_quads};
use crate::mir::{Block, Function, Inst, Preloaded, Property};
use crate::semantics::{Word, low_bits};
use crate::target::PhysReg;

/// The memory between the pointers of two lanes.
const LANE_BYTES: u64 = 1 << 14;

pub(super) fn mark_live_ins(function: &Function, program: &Program, inputs: &mut Inputs) {
    let (isa, info, registers) = (Isa::of(function.target()), function.info(), &mut inputs.registers);
    let numbers = |reg: PhysReg| isa.place(reg).into_iter().flat_map(Place::dword_numbers);
    if !function.header.is(Property::TracksRegLiveness) {
        registers.iter_mut().for_each(|wanted| wanted.uses |= Uses::LIVE_IN);
    }
    live_ins(function).flat_map(numbers).for_each(|number| registers[number].uses |= Uses::LIVE_IN);
    // Only the prologue of a kernel makes the descriptor of its stack.
    for number in info.scratch_resource.filter(|_| program.is_entry).into_iter().flat_map(numbers) {
        registers[number].uses -= Uses::LIVE_IN;
    }
    for (id, uses) in [
        (Preloaded::WorkItemIdY, Uses::INDEX | Uses::UNIFORM),
        (Preloaded::WorkItemIdZ, Uses::UPPER),
        (Preloaded::WorkItemIdX, Uses::WORK_ITEM),
    ] {
        for number in info.argument(id).and_then(|argument| argument.reg).into_iter().flat_map(numbers) {
            // A test may pass a pointer in the same register.
            if !registers.get(number + 1).is_some_and(|next| next.uses.contains(Uses::ADDRESS_HIGH))
                && !registers[number].uses.contains(Uses::ADDRESS_HIGH)
            {
                registers[number].uses = registers[number].uses & Uses::LIVE_IN | uses;
            }
        }
    }
    for id in [Preloaded::WorkGroupIdX, Preloaded::WorkGroupIdY, Preloaded::WorkGroupIdZ] {
        for number in info.argument(id).and_then(|argument| argument.reg).into_iter().flat_map(numbers) {
            registers[number].uses |= Uses::WORK_ITEM;
        }
    }
    // No wave starts without lanes, but a fragment that tests its incoming exec expects to.
    let may_start_empty = function.entry().is_some_and(|entry| tests_incoming_exec(function, program, entry));
    registers[usize::from(Place::EXEC)].uses.set(Uses::TESTED, may_start_empty);
}

/// The `MODE` register, rounding to nearest.
pub(super) fn mode(function: &Function, isa: &Isa) -> u64 {
    let (mode, is_fixed) = (function.info().mode, isa.generation >= 12);
    let denormals = [
        mode.fp32_input_denormals,
        mode.fp32_output_denormals,
        mode.fp64_fp16_input_denormals,
        mode.fp64_fp16_output_denormals,
    ];
    let others = [(mode.dx10_clamp || is_fixed, DX10_CLAMP), (mode.ieee && !is_fixed, IEEE)];
    denormals.into_iter().zip([16, 32, 64, 128]).chain(others).filter(|bit| bit.0).map(|bit| u64::from(bit.1)).sum()
}

pub(super) fn exec(env: &Env, lanes: u32) -> u64 {
    let may_start_empty = env.inputs.registers[usize::from(Place::EXEC)].uses.contains(Uses::TESTED);
    let (start, random) = (env.start, |key: u64| env.start.random(0xe8ec + key));
    let lane = random(0) % u64::from(lanes);
    let mask = match if start.index < 3 { start.index.into() } else { random(1) % 8 } {
        _ if may_start_empty && start.index % 8 == 3 => return 0,
        0 => u64::MAX,
        1 => random(2),
        2 | 3 => random(2) & random(3) & random(4),
        4 => low_bits(lane as u32),
        // Much code gives the first lane work of its own.
        5 if start.index > 3 && !env.inputs.has_whole_quads => return 1,
        _ => 0,
    };
    let mask = (mask | 1 << lane) & low_bits(lanes);
    if env.inputs.has_whole_quads { whole_quads(mask) } else { mask }
}

fn is_high_dword(uses: Uses) -> bool {
    uses.contains(Uses::ADDRESS_HIGH) && !uses.intersects(Uses::ADDRESS | Uses::INDEX)
}

pub(super) fn scalar(number: usize, env: &Env, exec: u64, isa: &Isa) -> Word {
    let (wanted, key, start) = (env.inputs.registers[number], number as u64, &env.start);
    let (uses, stack) = (wanted.uses, env.frame.start_sp * u64::from(isa.stack_scale));
    let bits = match number as u16 {
        Place::SP => return Word::known(stack),
        Place::FP | Place::UNASSIGNED_FP => return Word::known(env.frame.caller_sp / 2 * u64::from(isa.stack_scale)),
        number if number == Place::M0 + 1 => return Word::known(env.inputs.mode),
        Place::SCC => start.random(key) & 1,
        _ if !uses.contains(Uses::LIVE_IN) => start.random(key),
        _ if is_high_dword(uses) => 2 + key,
        // The first group has work to do whatever the size of the problem.
        _ if uses.contains(Uses::WORK_ITEM) && start.index % 4 != 1 => 0,
        _ if uses.contains(Uses::MASK) && !uses.contains(Uses::ADDRESS) => match isa.masks.lanes {
            32 => mask(start, key, exec),
            _ => mask(start, key / 2, exec) >> (32 * (key % 2)),
        },
        _ => match env.inputs.choose(wanted, start, key, false) {
            Choice::Pointer => key << 22,
            Choice::Number(number) => number,
            Choice::Any => start.value(key, 32),
        },
    };
    let width = if number == usize::from(Place::SCC) { 1 } else { 32 };
    Word::known_unless(bits, !uses.contains(Uses::LIVE_IN)).zero_extend(width)
}

pub(super) fn vector(number: usize, env: &Env, exec: u64, isa: &Isa) -> Vector {
    let (wanted, key, start) = (env.inputs.registers[number], number as u64, &env.start);
    let uses = wanted.uses;
    if !uses.contains(Uses::LIVE_IN) {
        return Vector::splat(Word::undefined(start.random(key)));
    }
    let mut vector = Vector::splat(Word::known(0));
    let mut fill = |value: &dyn Fn(u64) -> u64| {
        let lanes = vector.bits[..isa.masks.lanes as usize].iter_mut().zip(0u64..);
        lanes.for_each(|(bits, lane)| *bits = wanted.promise.keep(value(lane)) as u32);
    };
    let is_uniform = uses.contains(Uses::UNIFORM);
    let is_counted = uses.contains(Uses::INDEX) && uses.intersects(Uses::BOUND | Uses::TESTED) && start.index % 2 == 1;
    if uses.contains(Uses::WORK_ITEM) || (is_counted && !is_uniform) {
        let first = if start.index % 4 == 3 { isa.masks.lanes.into() } else { 0 };
        fill(&|lane| first + lane);
    } else if uses.contains(Uses::ADDRESS)
        || (uses.contains(Uses::INDEX) && !uses.intersects(Uses::BOUND | Uses::UNIFORM))
    {
        // In one state of four, all of a lane's pointers are equal.
        let base = if start.index % 4 == 2 { 1 << 25 } else { key << 21 };
        let base = if uses.contains(Uses::ADDRESS) { base } else { 0 };
        fill(&|lane| base + if is_uniform { 0 } else { lane * LANE_BYTES });
    } else if uses.contains(Uses::ADDRESS_HIGH) {
        fill(&|_| 1);
    } else if uses.contains(Uses::MASK) {
        fill(&|_| mask(start, key, exec));
    } else if is_uniform || (start.index > 0 && start.random(!key).is_multiple_of(4)) {
        let value = lane_value(wanted, key, 0, env);
        fill(&|_| value);
    } else if uses == Uses::LIVE_IN || matches!(env.inputs.choose(wanted, start, key, false), Choice::Any) {
        fill(&|lane| start.value(key | (lane + 1) << 16, 32));
    } else {
        fill(&|lane| lane_value(wanted, key, lane, env));
    }
    vector
}

/// A dword that suits its use, for one lane.
pub(super) fn lane_value(wanted: Wanted, key: u64, lane: u64, env: &Env) -> u64 {
    let lane = if wanted.uses.contains(Uses::UNIFORM) { 0 } else { lane };
    let own = key ^ (lane + 1) << 16;
    wanted.promise.keep(match env.inputs.choose(wanted, &env.start, own, false) {
        _ if is_high_dword(wanted.uses) => 2,
        Choice::Pointer => Inputs::pointer(&env.start, key, 32) + lane * LANE_BYTES,
        Choice::Number(number) => number,
        Choice::Any => env.start.value(own, 32),
    })
}

/// What matters about a lane mask is how it lies to exec.
fn mask(start: &Start, key: u64, exec: u64) -> u64 {
    let random = start.random(mix(key, 1));
    let choices = [0, u64::MAX, exec, exec | random, exec & random, !exec & random, random, random];
    choices[start.random(mix(key, 2)) as usize % choices.len()]
}

fn tests_incoming_exec(function: &Function, program: &Program, entry: Block) -> bool {
    let isa = Isa::of(function.target());
    let writes_exec = |inst: Inst| {
        function[inst].defs().any(|def| def.reg.phys().is_some_and(|reg| isa.target.overlap(reg, isa.masks.exec)))
    };
    let before_write = function.insts(entry).take_while(|&inst| !writes_exec(inst));
    let mut actions = before_write.flat_map(|inst| &program.actions[program.steps[inst].actions.clone()]);
    actions.any(|action| matches!(action, Action::Branch(Condition::Exec(false), _)))
}
