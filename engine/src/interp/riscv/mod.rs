//! One RV64 hart, which runs a function at any stage from instruction selection to emission.
//!
//! `docs/riscv.md` lists what is modelled and where bits are undefined.

mod access;
mod calls;
mod frame;
mod generic;
mod inputs;
mod liveness;
mod pointers;
#[cfg(test)]
mod qemu;
mod registers;
mod scalar;
mod symbols;
#[cfg(test)]
mod tests;
mod vector;

use std::rc::Rc;

use cranelift_entity::SecondaryMap;

use super::driver::{Flow, Machine};
use super::env::{Env, Role, Stop};
use crate::isa::Word;
use crate::isa::riscv::{Decoded, Isa, ScalarInst, VectorFamily};
use crate::mir::{Block, Function, Inst, InstData, Reg, RegOperand};
use crate::target::{Generic, InstFlags};
use access::Accesses;
use frame::Frame;
use inputs::Inputs;
use registers::Registers;

/// What executing an instruction means.
#[derive(Clone, Copy, Default)]
enum Action {
    #[default]
    Unmodelled,
    Nothing,
    Generic(Generic),
    /// `INIT_UNDEF` and its forerunners, which give a register some value.
    Undefine,
    Lifetime {
        starts: bool,
    },
    Scalar(&'static ScalarInst),
    Vector(vector::Plan),
}

impl Action {
    fn of(function: &Function, isa: &'static Isa, inst: Inst) -> Action {
        match isa.decode(function[inst].opcode) {
            Some(Decoded::Scalar(row)) => return Action::Scalar(row),
            Some(Decoded::Vector(row)) => return Action::Vector(vector::Plan::new(function, inst, row)),
            None => {}
        }
        match function.generic(inst) {
            Some(Generic::Bundle | Generic::CfiInstruction | Generic::EhLabel) => Action::Nothing,
            Some(_) if function.is_debug(inst) => Action::Nothing,
            Some(generic) => Action::Generic(generic),
            None => match function.opcode_name(inst) {
                "VMXNOR_MM" => Action::expanded_fill(function, isa, inst, "VMSET_M").unwrap_or_default(),
                "VMXOR_MM" => Action::expanded_fill(function, isa, inst, "VMCLR_M").unwrap_or_default(),
                "LIFETIME_START" => Action::Lifetime { starts: true },
                "LIFETIME_END" => Action::Lifetime { starts: false },
                name if name == "INIT_UNDEF" || name.starts_with("PseudoRVVInitUndef") => Action::Undefine,
                _ if function.desc(inst).is(InstFlags::META) && function[inst].defs().next().is_none() => {
                    Action::Nothing
                }
                _ => Action::Unmodelled,
            },
        }
    }

    /// `vmset` and `vmclr` end the pipeline as logic on one register twice. All other vector pseudos outlive it.
    fn expanded_fill(function: &Function, isa: &'static Isa, inst: Inst, family: &str) -> Option<Action> {
        let &(_, pseudo) = isa.variants(VectorFamily::named(family)?).first()?;
        let (data, row) = (&function[inst], isa.vector(pseudo)?);
        (data.reg(1)?.reg == data.reg(2)?.reg).then(|| Action::Vector(vector::Plan::new(function, inst, row)))
    }
}

pub(super) struct Hart<'f> {
    function: &'f Function,
    actions: SecondaryMap<Inst, Action>,
    inputs: Rc<Inputs>,
    regs: Registers,
    frame: Frame,
    accesses: Accesses,
    /// The contents of a register on their way to another.
    words: Vec<Word>,
    buffers: vector::Buffers,
}

/// A hart in the middle of one instruction.
struct Step<'a> {
    function: &'a Function,
    inst: Inst,
    data: &'a InstData,
    env: &'a mut Env,
    inputs: &'a Inputs,
    regs: &'a mut Registers,
    frame: &'a mut Frame,
    accesses: &'a mut Accesses,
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
}

impl<'f> Machine<'f> for Hart<'f> {
    type Inputs = Rc<Inputs>;

    fn inputs(reference: &Function) -> Rc<Inputs> {
        Rc::new(Inputs::of(reference))
    }

    fn new(function: &'f Function) -> Result<Self, Stop> {
        if !function.target().spec().triple.starts_with("riscv64") {
            return Err(Stop::Unmodelled("RV32".into()));
        }
        let isa = Isa::of(function.target());
        let mut actions = SecondaryMap::with_capacity(function.inst_capacity());
        for inst in function.all_insts() {
            actions[inst] = Action::of(function, isa, inst);
        }
        Ok(Hart {
            function,
            actions,
            inputs: Rc::default(),
            regs: Registers::new(function),
            frame: Frame::of(function),
            accesses: Accesses::of(function),
            words: Vec::new(),
            buffers: vector::Buffers::default(),
        })
    }

    fn reset(&mut self, inputs: &Rc<Inputs>, env: &mut Env) {
        self.inputs = Rc::clone(inputs);
        self.regs.reset(env);
        self.frame.reset(self.regs.vlen());
        self.accesses.reset(inputs, env.role);
        inputs.start(&mut self.regs, self.frame.entry_sp(), env.start);
        self.frame.saved = self.frame.lowered.then(|| self.regs.scalars[..registers::VL].to_vec());
    }

    fn step(&mut self, inst: Inst, env: &mut Env) -> Result<Flow, Stop> {
        let Hart { function, inputs, regs, frame, accesses, words, buffers, actions } = self;
        let mut step = Step { function, inst, data: &function[inst], env, inputs, regs, frame, accesses };
        let mut flow = Flow::Next;
        match &actions[inst] {
            Action::Unmodelled => return Err(step.unmodelled()),
            Action::Nothing => return Ok(flow),
            Action::Generic(generic) => step.generic(*generic, words)?,
            Action::Undefine => step.generic(Generic::ImplicitDef, words)?,
            Action::Lifetime { starts } => step.lifetime(*starts)?,
            Action::Scalar(row) => flow = step.scalar(row, words)?,
            Action::Vector(plan) => step.vector(plan, buffers)?,
        }
        step.record_volatile();
        if step.env.role == Role::Reference {
            liveness::forget_after(step.regs, step.data);
        }
        Ok(flow)
    }

    fn enter(&mut self, from: Block, to: Block, env: &mut Env) -> Result<(), Stop> {
        generic::execute_phis(self.function, from, to, &mut self.regs, &mut self.words, env)?;
        if env.role == Role::Reference {
            liveness::forget_on_entry(&mut self.regs, self.function, to);
        }
        Ok(())
    }

    fn fingerprint(&self) -> u64 {
        self.regs.fingerprint()
    }

    fn show(&self, reg: Reg) -> String {
        self.regs.show(reg)
    }

    fn show_start(&self) -> Vec<(String, String)> {
        let mut start: Vec<_> =
            self.inputs.registers().map(|reg| (self.function.reg_text(reg), self.show(reg.into()))).collect();
        if self.inputs.uses_vectors {
            start.push(("VLEN".into(), self.regs.vlen().to_string()));
        }
        start
    }
}
