//! Runs a whole wave.
//!
//! `decode` turns the function into a [`Program`] of actions on register slots, once for all start
//! states; [`State`] executes them. Where passes are free to change a value that hardware would keep
//! (an inactive lane, say), the shadow says "undefined" and the bits stay what hardware has.
//! `docs/amdgpu.md` has the rules.

mod compute;
mod conflicts;
mod decode;
mod events;
mod inputs;
mod program;
mod registers;
mod state;
#[cfg(test)]
mod tests;
mod transfer;

use std::cell::OnceCell;

use super::driver::{Flow, Machine};
use super::env::{Env, Stop, mix};
use crate::isa::Word;
use crate::isa::amdgpu::{Isa, Place};
use crate::mir::{Block, Function, Inst, Reg};
use crate::target::InstFlags;
use inputs::Inputs;
use program::Program;
use registers::{File, Lanes, Loc};
use state::{Site, State};

pub(super) struct Wave<'f> {
    function: &'f Function,
    program: Program,
    state: State,
    /// Exec as it was before the current block's first terminator.
    leaving: Option<u64>,
    /// Where the block goes, once that is decided.
    jump: Option<Block>,
}

impl<'f> Machine<'f> for Wave<'f> {
    /// Inferred from the reference's program at its first reset, so that it is decoded only once.
    type Inputs = OnceCell<Inputs>;

    fn inputs(_: &Function) -> Self::Inputs {
        OnceCell::new()
    }

    fn new(function: &'f Function) -> Result<Self, Stop> {
        let program = decode::decode(function)?;
        let state = State::new(Isa::of(function.target()), &program);
        Ok(Wave { function, program, state, leaving: None, jump: None })
    }

    fn reset(&mut self, inputs: &Self::Inputs, env: &mut Env) {
        let inputs = inputs.get_or_init(|| Inputs::infer(self.function, &self.program));
        self.state.reset(&self.program, inputs, env);
        (self.leaving, self.jump) = (None, None);
    }

    fn step(&mut self, inst: Inst, env: &mut Env) -> Result<Flow, Stop> {
        let Wave { function, program, state, .. } = self;
        let step = &program.steps[inst];
        if step.is_terminator {
            self.leaving.get_or_insert(state.active.mask);
        }
        for action in &program.actions[step.actions.clone()] {
            match state.execute(action, Site { function, program, inst }, env)? {
                Flow::Next => {}
                Flow::Jump(target) => self.jump = Some(target),
                Flow::Exit => return Ok(Flow::Exit),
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

    fn fingerprint(&self) -> u64 {
        let registers = &self.state.registers;
        let lanes = registers.vectors.iter().flat_map(|vector| vector.bits.map(u64::from));
        registers.scalars.iter().map(|word| word.bits).chain(lanes).fold(self.state.probes, mix)
    }

    fn show(&self, reg: Reg) -> String {
        let loc = match reg {
            Reg::None => None,
            Reg::Phys(reg) => decode::locate(self.state.isa, &self.program, reg),
            Reg::Virt(reg) => self.program.virtuals[reg],
        };
        loc.map_or("?".into(), |loc| self.show_loc(loc))
    }

    fn show_start(&self) -> Vec<(String, String)> {
        let isa = self.state.isa;
        let is_named = |&reg: &_| decode::locate(isa, &self.program, reg).is_some();
        let dwords = |reg| isa.place(reg).into_iter().flat_map(Place::dword_numbers).filter_map(|at| isa.dword(at));
        let mut regs = vec![isa.masks.exec];
        for reg in inputs::live_ins(self.function) {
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
