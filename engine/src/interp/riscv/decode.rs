//! Finds out once what executing each instruction means.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use super::registers::{F0, Place, Registers, Source, VL, VTYPE, ZERO};
use super::vector;
use crate::interp::backend::{Op, Ops};
use crate::interp::copies::{self, Copier, Phis};
use crate::interp::env::Env;
use crate::interp::symbols;
use crate::isa::riscv::{Csr, Decoded, Isa, ScalarInst, ScalarMeaning, ScalarRole, VectorFamily};
use crate::mir::{Function, Inst, MiFlags, OUTLINED, Operand, Reg, RegFlags, RegOperand};
use crate::target::{Generic, SubRegIdx};

#[derive(Clone)]
pub(super) enum Action {
    /// These of [`Program::moves`].
    Moves(Range<usize>),
    Scalar(&'static ScalarInst),
    Vector(vector::Plan),
    /// A tail call to the routine that restores this many registers.
    Restore(usize),
    Trap(&'static str),
}

pub(super) struct Program {
    pub actions: SecondaryMap<Inst, Action>,
    pub moves: Vec<(Place, Source)>,
    pub phis: Phis<Place, Source>,
    pub uses_vectors: bool,
    pub uses_floats: bool,
}

struct Decoder<'a> {
    regs: &'a mut Registers,
    moves: Vec<(Place, Source)>,
    moves_vectors: bool,
}

pub(super) fn decode(function: &Function, regs: &mut Registers, env: &Env) -> (Program, Ops) {
    let isa = Isa::of(function.target());
    let mut decoder = Decoder { regs, moves: Vec::new(), moves_vectors: false };
    let (mut ops, mut actions) = (Ops::new(), SecondaryMap::with_default(Action::Moves(0..0)));
    ops.resize(function.inst_capacity());
    actions.resize(function.inst_capacity());
    let phis = copies::plan_phis(&mut decoder, function, &mut ops);
    let (mut uses_vectors, mut uses_floats) = (false, false);
    for inst in function.all_insts().filter(|&inst| !function.is_phi(inst)) {
        let first_move = decoder.moves.len();
        ops[inst] = match isa.decode(function[inst].opcode).or_else(|| expanded_fill(function, isa, inst)) {
            _ if decoder.names_absent_register(function, inst) => {
                actions[inst] = Action::Trap("an instruction names a register that the base set lacks");
                Op::Own
            }
            Some(Decoded::Scalar(row)) => {
                let mut roles = row.result.iter().chain(&row.sources);
                uses_vectors |= roles.any(|role| matches!(role, ScalarRole::Vectors(_) | ScalarRole::VType));
                uses_floats |=
                    row.sources.contains(&ScalarRole::Rounding) || row.meaning == ScalarMeaning::Swap(Csr::Frm);
                let own = decoder.tail_call_to_own_code(function, inst, row);
                let op = if own.is_some() { Op::Own } else { scalar_op(row) };
                actions[inst] = own.unwrap_or(Action::Scalar(row));
                op
            }
            Some(Decoded::Vector(row)) => {
                (uses_vectors, uses_floats) = (true, uses_floats || row.family.is_float());
                actions[inst] = Action::Vector(vector::Plan::new(function, inst, row));
                Op::Own
            }
            None if undefines_frame_register(function, inst, decoder.regs) => Op::Nothing,
            None => match copies::decode(&mut decoder, function, inst) {
                Some(op) => {
                    function[inst].defs().for_each(|def| decoder.forget_other_parts(def));
                    actions[inst] = Action::Moves(first_move..decoder.moves.len());
                    op
                }
                None => Op::without_model(function, inst, decoder.is_self_contained(function, inst), env),
            },
        };
    }
    uses_vectors |= decoder.moves_vectors;
    (Program { actions, moves: decoder.moves, phis, uses_vectors, uses_floats }, ops)
}

/// A frame or base pointer is reserved, so no liveness is tracked for it, and an `IMPLICIT_DEF` does not end its value.
fn undefines_frame_register(function: &Function, inst: Inst, regs: &Registers) -> bool {
    let slot = |inst: Inst| regs.architecture.slot(function[inst].defs().next()?.reg);
    let sets_it_up = |other: Inst| function[other].flags.contains(MiFlags::FRAME_SETUP) && slot(other) == slot(inst);
    function.generic(inst) == Some(Generic::ImplicitDef)
        && slot(inst).is_some_and(super::abi::is_saved_slot)
        && function.all_insts().any(sets_it_up)
}

fn scalar_op(row: &ScalarInst) -> Op {
    let (symbol, address) =
        if row.sources.first() == Some(&ScalarRole::Symbol) { (Some(0), None) } else { (None, Some(0)) };
    match row.meaning {
        ScalarMeaning::Call => Op::Call { symbol, address, is_tail: false },
        ScalarMeaning::TailCall => Op::Call { symbol, address, is_tail: true },
        ScalarMeaning::Return => Op::Return,
        _ => Op::Own,
    }
}

/// `vmset` and `vmclr` end the pipeline as logic on one register twice. All other vector pseudos outlive it.
fn expanded_fill(function: &Function, isa: &'static Isa, inst: Inst) -> Option<Decoded> {
    let family = match function.opcode_name(inst) {
        "VMXNOR_MM" => "VMSET_M",
        "VMXOR_MM" => "VMCLR_M",
        _ => return None,
    };
    let &(_, pseudo) = isa.variants(VectorFamily::named(family)?).first()?;
    isa.decode(pseudo).filter(|_| function[inst].reg(1).map(|a| a.reg) == function[inst].reg(2).map(|b| b.reg))
}

impl Decoder<'_> {
    fn names_absent_register(&self, function: &Function, inst: Inst) -> bool {
        let architecture = self.regs.architecture;
        let named = function[inst].explicit().iter().filter_map(Operand::reg);
        let mut slots = named.filter_map(|operand| architecture.slot(operand.reg));
        architecture.is_embedded && !function.is_debug(inst) && slots.any(|slot| (16..F0).contains(&slot))
    }

    /// A tail call to a restore routine, or to outlined code that follows it here.
    fn tail_call_to_own_code(&mut self, function: &Function, inst: Inst, row: &ScalarInst) -> Option<Action> {
        let callee = function[inst].operands.first().filter(|_| row.meaning == ScalarMeaning::TailCall)?;
        let name = symbols::name(function, callee)?;
        if name.starts_with(OUTLINED) && function.origin.holds_outlined_code {
            // The assembler builds the address in `t1`, or in `t2` where landing pads are checked.
            let has_pads = ["zicfilp", "experimental-zicfilp"].iter().any(|name| function.target().has_feature(name));
            self.copy(Place::Scalar { slot: if has_pads { 7 } else { 6 }, bits: 64 }, Source::Garbage);
            return Some(Action::Moves(self.moves.len() - 1..self.moves.len()));
        }
        super::saves::routine_registers(name, "__riscv_restore_").map(Action::Restore)
    }

    /// A vector instruction depends on `vtype` and leaves a tail, and pushes and pops reach whole lists of registers.
    fn is_self_contained(&self, function: &Function, inst: Inst) -> bool {
        let is_plain = |operand: &RegOperand| match self.regs.place(*operand) {
            Ok(Place::Scalar { slot, .. }) => ![VL, VTYPE].contains(&slot),
            Ok(Place::Run { .. }) => true,
            Ok(Place::Vector { .. }) => false,
            Err(_) => operand.is_implicit(),
        };
        let moves_stack = function.desc(inst).implicit_defs.contains(&self.regs.architecture.scalars[super::SP]);
        !moves_stack && function[inst].regs().all(is_plain)
    }

    /// After `undef %0.sub_vrm1_0 = ...`, the other registers of the group are undefined.
    fn forget_other_parts(&mut self, def: &RegOperand) {
        let places = def.has(RegFlags::UNDEF).then(|| (self.regs.place(def.with_sub(None)), self.regs.place(*def)));
        if let Some((Ok(Place::Vector { first, count }), Ok(Place::Vector { first: part, count: written }))) = places {
            self.copy(Place::Vector { first, count: part - first }, Source::Garbage);
            self.copy(Place::Vector { first: part + written, count: first + count - part - written }, Source::Garbage);
        }
        if let Some((Ok(Place::Run { slot, .. }), Ok(Place::Scalar { slot: written, .. }))) = places {
            self.copy(Place::Scalar { slot: slot + usize::from(written == slot), bits: 64 }, Source::Garbage);
        }
    }
}

impl Copier for Decoder<'_> {
    type Place = Place;
    type Source = Source;
    const GARBAGE: Source = Source::Garbage;

    fn place(&mut self, operand: &RegOperand) -> Option<Place> {
        self.regs.place(*operand).ok()
    }

    fn part(&self, whole: Place, sub: SubRegIdx) -> Option<Place> {
        self.regs.part(whole, sub)
    }

    fn size(place: Place) -> u32 {
        match place {
            Place::Scalar { bits, .. } => bits,
            Place::Run { count, .. } => 64 * count as u32,
            Place::Vector { count, .. } => count as u32,
        }
    }

    fn temporary(&mut self, like: Place) -> Place {
        self.regs.allocate(like)
    }

    fn contents(place: Place) -> Source {
        Source::Contents(place)
    }

    fn stale(place: Place) -> Source {
        Source::Stale(place)
    }

    fn source(&mut self, operand: &Operand) -> Option<Source> {
        let operand = operand.reg()?;
        if operand.reg == Reg::None {
            return Some(Source::Garbage);
        }
        let place = self.place(operand)?;
        let is_undefined = operand.has(RegFlags::UNDEF) && !matches!(place, Place::Scalar { slot: ZERO, .. });
        Some(if is_undefined { Source::Garbage } else { Source::Contents(place) })
    }

    fn copy(&mut self, to: Place, from: Source) {
        self.moves_vectors |= matches!(to, Place::Vector { .. });
        self.moves.push((to, from));
    }

    fn left_undefined(_: Place) -> Source {
        Source::Garbage
    }
}
