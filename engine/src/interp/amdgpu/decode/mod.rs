//! Turns a function into a [`Program`].

mod alu;
mod control;
mod frame;
mod generic;
mod memory;
mod operands;

use std::ops::Range;

use super::program::{Action, Edges, Program, Step};
use super::registers::{File, Loc, Src};
use crate::interp::Stop;
use crate::isa::amdgpu::{Form, Isa, Kind, Place, Role};
use crate::mir::{Block, Function, Inst, InstData, Operand};
pub(super) use frame::Frame;
pub(super) use operands::{GOT, locate};

struct Decoder<'f> {
    function: &'f Function,
    isa: &'static Isa,
    program: Program,
    spill_lanes: Option<u64>,
}

/// An instruction with the form of its opcode.
#[derive(Clone, Copy)]
struct Decoded<'f> {
    inst: Inst,
    data: &'f InstData,
    form: &'static Form,
}

impl<'f> Decoded<'f> {
    fn operand(self, role: Role) -> Option<&'f Operand> {
        self.form.operand(self.data, role)
    }

    /// 0 where the opcode has no such operand.
    fn imm(self, role: Role) -> Option<i64> {
        self.form.position(role).map_or(Some(0), |position| self.data.imm(position))
    }
}

pub(super) fn decode(function: &Function) -> Result<Program, Stop> {
    let is_entry = machine_info(function, "isEntryFunction:") == Some("true");
    let program =
        Program { scalar_slots: Place::SCALARS.into(), is_entry, frame: Frame::of(function), ..Program::default() };
    let mut decoder = Decoder { function, isa: Isa::of(function.target()), program, spill_lanes: None };
    decoder.program.actions.reserve(2 * function.inst_capacity());
    decoder.program.steps.resize(function.inst_capacity());
    decoder.place_physical_registers();
    let phis = decoder.plan_phis().map_err(|phi| unmodelled(function, phi))?;
    for &block in function.blocks() {
        let start = decoder.program.actions.len();
        let entered = decoder.enter(block, &phis).map_err(|inst| unmodelled(function, inst))?;
        let entering = decoder.since(start);
        for inst in function.insts(block).filter(|&inst| !function.is_phi(inst)) {
            let start = decoder.program.actions.len();
            decoder.instruction(inst, &entered).ok_or_else(|| unmodelled(function, inst))?;
            decoder.program.steps[inst] =
                Step { actions: decoder.since(start), is_terminator: function.is_terminator(inst) };
        }
        let start = decoder.program.actions.len();
        phis.leaving(block).for_each(|(inbox, src)| decoder.copy(inbox, src));
        decoder.program.edges[block] = Edges { entering, leaving: decoder.since(start) };
    }
    Ok(decoder.program)
}

/// The plain value of a key of `machineFunctionInfo`, without the cost of parsing all of it.
fn machine_info<'f>(function: &'f Function, key: &str) -> Option<&'f str> {
    let (_, rest) = function.header.raw("machineFunctionInfo")?.split_once(key)?;
    Some(rest.split(['\n', ',', '}']).next()?.trim_matches([' ', '\'', '"', '$']))
}

fn unmodelled(function: &Function, inst: Inst) -> Stop {
    let name = function.opcode_name(inst);
    let is_known =
        function.generic(inst).is_some() || Isa::of(function.target()).decode(function[inst].opcode).is_some();
    Stop::Unmodelled(if is_known { format!("{name} with such operands").into() } else { name.into() })
}

/// A method that returns `None` has met something that is not modelled.
impl<'f> Decoder<'f> {
    fn since(&self, start: usize) -> Range<usize> {
        start..self.program.actions.len()
    }

    fn emit(&mut self, action: Action) {
        self.program.actions.push(action);
    }

    fn decoded(&self, inst: Inst) -> Option<Decoded<'f>> {
        let data = &self.function[inst];
        Some(Decoded { inst, data, form: self.isa.decode(data.opcode)? })
    }

    fn instruction(&mut self, inst: Inst, entered: &control::Entered) -> Option<()> {
        match self.decoded(inst) {
            None => self.generic(inst)?,
            Some(decoded) => match &decoded.form.row.kind {
                Kind::Alu(alu) => self.alu(decoded, alu)?,
                Kind::Dual(parts) => self.dual(decoded, parts)?,
                Kind::Memory(access) => self.memory(decoded, access)?,
                Kind::Control(control) => self.control(decoded, *control, entered)?,
            },
        }
        self.forget_other_parts(&self.function[inst])
    }

    /// Copies a value of any width. Where the source is narrower, the rest is garbage.
    fn copy(&mut self, dst: Loc, src: Src) {
        if dst.file == File::Boolean || src.is_in(File::Boolean) {
            return self.emit(Action::Move(dst.part(0, 64), src));
        }
        let width = src.loc().map_or(64, |src| src.bits.min(64));
        let moves = dst.pieces(width).map(|(from, piece)| Action::Move(piece, src.part(from, piece.bits)));
        // Physical tuples may overlap.
        if src.loc().is_some_and(|src| src.offset < dst.offset) {
            self.program.actions.extend(moves.rev());
        } else {
            self.program.actions.extend(moves);
        }
    }

    fn exec(&self) -> Loc {
        Loc::scalar(Place::EXEC, self.isa.masks.lanes)
    }

    fn vcc(&self) -> Loc {
        Loc::scalar(Place::VCC, self.isa.masks.lanes)
    }

    fn target(&self, decoded: Decoded) -> Option<Block> {
        decoded.operand(Role::Target)?.block()
    }
}
