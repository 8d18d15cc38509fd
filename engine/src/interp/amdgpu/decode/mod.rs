//! Turns a function into a [`Program`].

mod alu;
mod control;
mod copies;
mod generic;
mod intrinsics;
mod lanes;
mod memory;
mod operands;
mod whole_wave;

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::program::{Action, Edges, Program, Step};
use super::registers::{File, Loc, Src};
use crate::interp::backend::{Op, Ops};
use crate::interp::copies::{self as shared, Copier};
use crate::interp::env::Env;
use crate::isa::amdgpu::{Form, Isa, Kind, Place, Role};
use crate::mir::{Block, Function, Inst, InstData, Operand};
use crate::target::InstFlags;
pub(super) use operands::relocate;

type Phis = shared::Phis<Loc, Src>;

struct Decoder<'f> {
    function: &'f Function,
    env: &'f Env,
    isa: &'static Isa,
    program: Program,
    spill_lanes: Option<u64>,
    whole_wave: Option<FxHashSet<Inst>>,
    generic: generic::Survey,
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

pub(super) fn decode(function: &Function, env: &Env) -> (Program, Ops) {
    let is_entry =
        function.info().is_entry_function || function.signature().is_some_and(|own| own.convention.is_entry());
    let program = Program {
        scalar_slots: Place::SCALARS.into(),
        is_entry,
        needs_quads: lanes::needs_quads(function),
        ..Program::default()
    };
    let mut decoder = Decoder {
        function,
        env,
        isa: Isa::of(function.target()),
        program,
        spill_lanes: None,
        whole_wave: None,
        generic: Default::default(),
    };
    let mut ops = Ops::new();
    ops.resize(function.inst_capacity());
    decoder.program.actions.reserve(2 * function.inst_capacity());
    decoder.program.steps.resize(function.inst_capacity());
    decoder.place_physical_registers();
    decoder.survey_generic_code();
    decoder.whole_wave = decoder.whole_wave_code();
    if decoder.whole_wave.as_ref().is_some_and(|code| !code.is_empty()) {
        decoder.program.outer_exec = Some(decoder.allocate(File::Scalar, decoder.isa.masks.lanes));
    }
    let phis = shared::plan_phis(&mut decoder, function, &mut ops);
    for &block in function.blocks() {
        let start = decoder.program.actions.len();
        let entered = decoder.enter(block, &phis);
        let entering = decoder.since(start);
        for inst in function.insts(block).filter(|&inst| !function.is_phi(inst)) {
            let start = decoder.program.actions.len();
            ops[inst] = decoder.instruction(inst, &entered).unwrap_or_else(|| {
                decoder.program.actions.truncate(start);
                Op::without_model(function, inst, decoder.is_self_contained(inst), env)
            });
            if !matches!(ops[inst], Op::Own | Op::Nothing) {
                // The machine will ask for its registers.
                function[inst].regs().for_each(|operand| _ = decoder.loc(operand));
            }
            decoder.program.steps[inst] = Step {
                actions: decoder.since(start),
                is_terminator: function.is_terminator(inst),
                is_whole_wave: decoder.whole_wave.as_ref().is_some_and(|code| code.contains(&inst)),
                drains: matches!(ops[inst], Op::End | Op::Probe),
            };
        }
        let start = decoder.program.actions.len();
        phis.leaving[block].iter().for_each(|&(temporary, src)| decoder.copy(temporary, src));
        decoder.program.edges[block] = Edges { entering, leaving: decoder.since(start) };
    }
    (decoder.program, ops)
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

    fn instruction(&mut self, inst: Inst, entered: &control::Entered) -> Option<Op> {
        let function = self.function;
        let op = match self.decoded(inst) {
            None if function.desc(inst).is(InstFlags::GENERIC) => self.generic_instruction(inst, entered)?,
            None => self.boolean_copy(inst).or_else(|| shared::decode(self, function, inst))?,
            Some(decoded) => match &decoded.form.row.kind {
                Kind::Alu(alu) => self.alu(decoded, alu).map(|()| Op::Own)?,
                Kind::Dual(parts) => self.dual(decoded, parts).map(|()| Op::Own)?,
                Kind::Memory(access) => self.memory(decoded, access).map(|()| Op::Own)?,
                Kind::Lanewise(meaning) => self.lanewise(decoded, *meaning).map(|()| Op::Own)?,
                Kind::Control(control) => self.control(decoded, *control, entered)?,
            },
        };
        self.forget_other_parts(&function[inst]).map(|()| op)
    }

    /// Others write exec, change it for other instructions, or make instructions reach registers that are chosen as the program runs.
    fn is_self_contained(&self, inst: Inst) -> bool {
        let (name, exec) = (self.function.opcode_name(inst), self.isa.masks.exec);
        let is_exec = |reg| self.isa.target.overlap(reg, exec);
        let explicit =
            self.function[inst].explicit().iter().filter_map(Operand::reg).filter(|operand| operand.is_def());
        let mut written =
            explicit.filter_map(|def| def.reg.phys()).chain(self.function.desc(inst).implicit_defs.iter().copied());
        !written.any(is_exec)
            && !["MOVREL", "GPR_IDX", "INDIRECT", "SWAPREL", "_KILL_", "STRICT_WWM", "INACTIVE"]
                .iter()
                .any(|word| name.contains(word))
    }

    fn exec(&self) -> Loc {
        Loc::scalar(Place::EXEC, self.isa.masks.lanes)
    }

    fn vcc(&self) -> Loc {
        Loc::scalar(Place::VCC, self.isa.masks.lanes)
    }

    fn target(&self, decoded: Decoded) -> Option<Block> {
        // Tests may write implicit operands first.
        decoded.data.operands.iter().find_map(Operand::block)
    }
}
