mod edges;
mod host;
mod kernels;
mod known;
mod pipeline;
mod rules;

use super::Wave;
use super::decode::locate;
use super::registers::{File, Loc};
use crate::interp::Settings;
use crate::interp::driver::{self, Machine};
use crate::interp::env::{Env, Role, Start, Stop};
use crate::isa::Word;
use crate::isa::amdgpu::Place;
use crate::mir::Function;

/// A run of the reference from registers that the test chooses.
struct Bench<'f> {
    wave: Wave<'f>,
    env: Env,
}

impl<'f> Bench<'f> {
    fn new(function: &'f Function, exec: u64) -> Result<Bench<'f>, Stop> {
        let (mut wave, mut env) =
            (Wave::new(function)?, Env::new(Role::Reference, Start::new(&Settings::default(), 0)));
        wave.reset(&Wave::inputs(function), &mut env);
        let state = &mut wave.state;
        let exec = exec & state.all_lanes();
        state.registers.set_scalar(Loc::scalar(Place::EXEC, 64), Word::known(exec));
        state.activate(exec);
        (state.at_entry, state.at_block_start, state.ever_active) = (exec, exec, exec);
        Ok(Bench { wave, env })
    }

    fn loc(&self, name: &str) -> Option<Loc> {
        locate(self.wave.state.isa, &self.wave.program, self.wave.function.target().reg(name).unwrap())
    }

    /// Sets each lane of a 32-bit register, if the function names it.
    fn set(&mut self, name: &str, value: impl Fn(usize) -> u32) {
        let (loc, registers) = (self.loc(name), &mut self.wave.state.registers);
        match loc {
            Some(loc) if loc.file == File::Vector => {
                (0..64).for_each(|lane| registers.vectors[loc.slot()].set(lane, Word::known(value(lane).into())));
            }
            Some(loc) => registers.set_scalar(loc, Word::known(value(0).into())),
            None => {}
        }
    }

    fn run(&mut self) -> Result<(), Stop> {
        driver::execute(self.wave.function, &mut self.wave, &mut self.env, 1 << 20, |_, _| {}).map(drop)
    }

    fn get(&self, name: &str, lane: usize) -> Word {
        self.wave.state.registers.lane(self.loc(name).unwrap(), lane)
    }
}
