//! What a backend adds to the machine: its registers, and the instructions that only it has.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use super::access::Location;
use super::atomics::Order;
use super::env::{Env, Unrestored};
use super::generic;
use super::inputs::{Inputs, Wanted};
use super::stand_in::StandIn;
use super::stop::Stop;
use super::symbols::Relocation;
use crate::isa::generic::Meaning;
use crate::mir::{Block, Function, Inst, InstData, Reg, RegMask, RegOperand};
use crate::semantics::{Bits, Word};
use crate::target::{Generic, InstFlags, PhysReg};

/// The numbers in which backends and subtargets differ.
#[derive(Clone)]
pub(super) struct Platform {
    /// The addresses of the function's own frame, in any layout.
    pub stack: Range<u64>,
    pub stack_grows_up: bool,
    /// The width of an address in the frame.
    pub stack_bits: u32,
    pub stack_pointer: Option<PhysReg>,
    /// Whether `isCalleeSavedInfoValid` tells that the frame is lowered.
    pub saves_registers_once: bool,
    /// Where the 1 GiB for symbols starts.
    pub symbols: u64,
    pub has_lanes: bool,
    /// The width of a [`Piece`].
    pub piece_bits: u32,
    /// The bits of a scalable vector register.
    pub vlen: u32,
    /// The slot of the register in which an integer or a pointer is returned.
    pub result_slot: usize,
    pub result_register: Option<PhysReg>,
}

/// What the machine does at an instruction.
#[derive(Clone, Copy, Default)]
pub(super) enum Op {
    #[default]
    Nothing,
    /// [`Backend::step`] executes it.
    Own,
    Generic(&'static Meaning),
    Lifetime {
        starts: bool,
    },
    /// With the positions of the operands that name the callee and that hold its address.
    Call {
        symbol: Option<u8>,
        address: Option<u8>,
        is_tail: bool,
    },
    Return,
    /// The end of a program, which has no caller to restore anything for.
    End,
    /// An instruction that does nothing, with which tests read and define registers.
    Probe,
    Uninterpreted(StandIn),
    Unmodelled,
}

pub(super) type Ops = SecondaryMap<Inst, Op>;

impl Op {
    /// For an instruction that is no copy, and that the backend has no model of its own for.
    /// `is_self_contained` says whether it reaches only the registers that its operands name.
    pub fn without_model(function: &Function, inst: Inst, is_self_contained: bool, env: &Env) -> Op {
        const CONTROL: InstFlags = InstFlags::TERMINATOR.union(InstFlags::CALL);
        let desc = function.desc(inst);
        match (function.generic(inst), function.opcode_name(inst)) {
            (Some(Generic::Bundle | Generic::CfiInstruction | Generic::EhLabel), _) => Op::Nothing,
            (Some(Generic::InlineAsm), _) => {
                StandIn::of_assembly(function, inst).map_or(Op::Unmodelled, Op::Uninterpreted)
            }
            _ if function.is_debug(inst) => Op::Nothing,
            (Some(_), _) => Op::Unmodelled,
            _ if desc.is(InstFlags::GENERIC) || function.opcode_name(inst).starts_with("G_ASSERT_") => {
                generic::decode(function, inst, env)
            }
            (_, "PATCHABLE_FUNCTION_ENTER" | "PATCHABLE_FUNCTION_EXIT") => Op::Nothing,
            // On RISC-V it stands before the call. Elsewhere it wraps the call, and has operands.
            (_, "PATCHABLE_TAIL_CALL") if function[inst].operands.is_empty() => Op::Nothing,
            (_, "LIFETIME_START") => Op::Lifetime { starts: true },
            (_, "LIFETIME_END") => Op::Lifetime { starts: false },
            _ if desc.is(InstFlags::META) && function[inst].defs().next().is_none() => Op::Nothing,
            _ if desc.is(CONTROL) || desc.is(InstFlags::VARIADIC) || !is_self_contained => Op::Unmodelled,
            _ => Op::Uninterpreted(StandIn::of(function, inst)),
        }
    }
}

pub(super) enum Flow {
    Next,
    Jump(Block),
    /// A return by an instruction that does not list the function's results.
    Return,
    Exit,
}

/// A word of a register, in one lane if the register has lanes.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub part: u32,
    pub lane: Option<u16>,
    pub value: Word,
}

/// Who reads a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reader {
    /// A callee, inline assembly or a probe.
    Event,
    Exit,
    /// An uninterpreted instruction, as the operand at this position.
    Instruction(Inst, usize),
}

/// The registers of one target, for one function. A method that returns `None` has met a register without a model.
pub(super) trait Backend<'f>: Sized {
    /// How many steps a run may take when no short one finishes.
    const LONG_RUN: u64;

    fn platform(function: &Function, vlen: u32) -> Platform;

    /// What a symbol operand of `inst` contributes to it.
    fn relocate(function: &Function, inst: Inst, relocation: &Relocation) -> Option<u64>;

    /// Decodes `function`, once for all start states.
    fn decode(function: &'f Function, env: &Env) -> (Self, Ops);

    /// Finds what the function uses its inputs for. `other` is what it is compared with, which may be itself.
    fn inputs(&self, ops: &Ops, env: &Env, other: &Function) -> Inputs;

    /// The block in which a run starts.
    fn entry(&self) -> Option<Block>;

    /// Puts the registers into the start state.
    fn reset(&mut self, env: &mut Env);

    /// Called before and after every instruction, whoever executes it.
    fn begin(&mut self, _inst: Inst, _env: &mut Env) {}

    fn end(&mut self, _inst: Inst, _env: &mut Env) -> Result<(), Stop> {
        Ok(())
    }

    /// Executes an instruction whose [`Op`] is `Own`.
    fn step(&mut self, inst: Inst, env: &mut Env) -> Result<Flow, Stop>;

    /// Takes an edge, and executes the PHIs of `to`.
    fn enter(&mut self, from: Block, to: Block, env: &mut Env) -> Result<(), Stop>;

    /// One bit for each active lane. A scalar processor has one lane.
    fn active(&self) -> u64;

    /// The address in each lane's stack at which the frame ends.
    fn stack_pointer(&self) -> Word;

    /// Where a callee finds the arguments that are passed on the stack.
    fn outgoing_arguments(&self, env: &Env) -> Range<u64>;

    /// Whether an implicit operand of a call or a return is an argument or a result.
    fn carries_data(&self, reg: Reg) -> bool;

    fn read(&mut self, operand: RegOperand, reader: Reader, out: &mut Vec<Piece>, env: &mut Env) -> Option<()>;

    /// Whether each lane has its own value of a generic register.
    fn has_lanes(&self, _reg: RegOperand) -> bool {
        false
    }

    /// The low `width` bits of a register, in one lane.
    fn get(&mut self, reg: RegOperand, width: u32, lane: usize, env: &mut Env) -> Option<Bits>;

    /// The bits above the value are undefined.
    fn put(&mut self, reg: RegOperand, value: &Bits, lane: usize, env: &mut Env) -> Option<()>;

    /// Where an address in one of LLVM's address spaces leads.
    fn locate(&self, address_space: u32, lane: usize, address: u64, env: &Env) -> Option<Location>;

    /// Hears of each plain access of a generic instruction in the reference.
    fn note_access(&mut self, _at: Location, _size: u32, _lane: usize, _writes: bool) {}

    /// The high dword of the flat addresses that lead to an address space with narrower ones.
    fn aperture(&self, _address_space: u32) -> Option<u64> {
        None
    }

    fn fence(&mut self, inst: Inst, order: Order, env: &mut Env) -> Result<(), Stop>;

    /// Writes each piece of a result of `inst` with the value for its part and lane.
    fn define(
        &mut self,
        inst: Inst,
        def: RegOperand,
        value: &mut dyn FnMut(u32, Option<u16>) -> Word,
        env: &mut Env,
    ) -> Option<()>;

    /// Gives a result of a call or a probe defined values from `key`. With `wanted`, which knows what each
    /// slot is used for, they also depend on which register it is.
    fn receive(
        &mut self,
        def: RegOperand,
        key: u64,
        wanted: Option<&dyn Fn(usize) -> Wanted>,
        env: &mut Env,
    ) -> Option<()>;

    /// Adds to the latest event what a callee or the caller relies on besides its operands, such as the rounding mode.
    fn observe_modes(&self, env: &mut Env);

    /// Does to the registers what a callee may. With `rounding`, it also sets the rounding mode from those bits.
    fn clobber(&mut self, mask: Option<RegMask>, rounding: Option<u64>, env: &mut Env);

    fn is_callee_saved(&self, reg: PhysReg) -> bool;

    /// The registers that the function's caller relies on and that have changed. Unless the frame
    /// `must_restore` them, those that frame lowering will save are left out. `None` if no epilogue could restore them all.
    fn unrestored(&self, exit: &InstData, env: &Env) -> Option<Vec<Unrestored>>;

    /// Holds the finished run to the promises that only this backend knows.
    fn finish(&mut self, env: &Env) -> Result<(), Stop>;

    /// A hash of the concrete bits of all registers.
    fn fingerprint(&self) -> u64;

    /// The current value of `reg`.
    fn show(&self, reg: Reg) -> String;

    /// Right after [`Backend::reset`]: each register that the function starts from, with its value.
    fn show_start(&self) -> Vec<(String, String)>;
}
