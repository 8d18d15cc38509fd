mod edges;
mod host;
mod kernels;
mod known;
mod pipeline;
mod real_code;
mod rules;
mod waits;

use super::Wave;
use super::registers::{File, Loc};
use crate::interp::frame::Layout;
use crate::interp::machine::Machine;
use crate::interp::setup::Setup;
use crate::interp::{Settings, Stop};
use crate::isa::amdgpu::Place;
use crate::mir::Function;
use crate::semantics::Word;

/// A run of the reference from registers that the test chooses.
struct Bench<'f> {
    machine: Machine<'f, Wave<'f>>,
}

impl<'f> Bench<'f> {
    fn new(function: &'f Function, exec: u64) -> Result<Bench<'f>, Stop> {
        let mut machine = Setup::new::<Wave>(function, None, &Settings::default()).reference::<Wave>(Layout::USUAL)?;
        machine.limit = 1 << 20;
        machine.settle();
        let state = &mut machine.backend.state;
        let exec = exec & state.all_lanes();
        state.registers.set_scalar(Loc::scalar(Place::EXEC, 64), Word::known(exec));
        state.activate(exec);
        (state.at_entry, state.at_block_start, state.ever_active) = (exec, exec, exec);
        Ok(Bench { machine })
    }

    fn loc(&self, name: &str) -> Option<Loc> {
        let wave = &self.machine.backend;
        wave.program.locate(wave.state.isa, wave.function.target().reg(name).unwrap())
    }

    /// Sets each lane of a 32-bit register, if the function names it.
    fn set(&mut self, name: &str, value: impl Fn(usize) -> u32) {
        let (loc, registers) = (self.loc(name), &mut self.machine.backend.state.registers);
        match loc {
            Some(loc) if loc.file == File::Vector => {
                (0..64).for_each(|lane| registers.vectors[loc.slot()].set(lane, Word::known(value(lane).into())));
            }
            Some(loc) => registers.set_scalar(loc, Word::known(value(0).into())),
            None => {}
        }
    }

    fn run(&mut self) -> Result<(), Stop> {
        self.machine.execute(|_, _| {})
    }

    fn get(&self, name: &str, lane: usize) -> Word {
        self.machine.backend.state.registers.lane(self.loc(name).unwrap(), lane)
    }
}
