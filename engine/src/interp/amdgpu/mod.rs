//! Not built yet.

use super::driver::{Flow, Machine};
use super::env::{Env, Stop};
use crate::mir::{Block, Function, Inst, Reg};

pub(super) enum Wave {}

impl<'f> Machine<'f> for Wave {
    type Inputs = ();
    fn inputs(_: &Function) {}
    fn new(_: &'f Function) -> Result<Self, Stop> {
        Err(Stop::Unmodelled("this target".into()))
    }
    fn reset(&mut self, _: &(), _: &mut Env) {
        match *self {}
    }
    fn step(&mut self, _: Inst, _: &mut Env) -> Result<Flow, Stop> {
        match *self {}
    }
    fn enter(&mut self, _: Block, _: Block, _: &mut Env) -> Result<(), Stop> {
        match *self {}
    }
    fn fingerprint(&self) -> u64 {
        match *self {}
    }
    fn show(&self, _: Reg) -> String {
        match *self {}
    }
    fn show_start(&self) -> Vec<(String, String)> {
        match *self {}
    }
}
