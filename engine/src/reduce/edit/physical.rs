//! Repairs reads of physical registers whose definition is gone.
//!
//! The read gets the register's previous value if a flag ended that, else the register becomes a
//! live-in of the block and of the blocks before it. Where neither is allowed, the read is `undef`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::sources::argument_rank;
use super::{Fill, bundle};
use crate::analysis::Cfg;
use crate::mir::{Block, Function, Inst, Operand, Property, RegFlags};
use crate::target::{PhysReg, RegUnit};

/// What a block has done to a unit so far. A unit without a state is as it was on entry: not live.
#[derive(Clone, Copy)]
enum State {
    Live(PhysReg),
    /// By a `killed` or `dead` flag of this instruction.
    Ended(Inst, PhysReg),
    Clobbered,
}

pub(super) fn repair(f: &mut Function, units: &FxHashSet<RegUnit>, fill: Fill) {
    if units.is_empty() || !f.header.is(Property::TracksRegLiveness) {
        return;
    }
    let cfg = Cfg::new(f);
    // While there are PHIs, LLVM allows allocatable live-ins in the entry alone.
    let has_phis = f.header.property(Property::NoPhis).map_or_else(|| f.all_insts().any(|i| f.is_phi(i)), |no| !no);
    let mut pending = f.blocks().to_vec();
    while let Some(block) = pending.pop() {
        let live_ins = f[block].live_ins.len();
        let takes_arguments = f.entry() == Some(block) || (!has_phis && fill == Fill::Defined);
        Walk { f, block, units, takes_arguments, states: FxHashMap::default() }.run();
        if f[block].live_ins.len() > live_ins {
            pending.extend(cfg.predecessors(block));
        }
    }
}

struct Walk<'a> {
    f: &'a mut Function,
    block: Block,
    /// The only units that are followed.
    units: &'a FxHashSet<RegUnit>,
    takes_arguments: bool,
    states: FxHashMap<RegUnit, State>,
}

impl<'a> Walk<'a> {
    fn run(&mut self) {
        for live_in in self.f[self.block].live_ins.clone() {
            self.set(live_in.reg, State::Live(live_in.reg));
        }
        for head in self.f.insts(self.block).filter(|&inst| !self.f[inst].bundled).collect::<Vec<_>>() {
            // The members of a bundle read before any of them writes.
            let members: Vec<_> = bundle(self.f, head).filter(|&inst| !self.f.is_debug(inst)).collect();
            members.iter().for_each(|&inst| self.read(inst));
            members.iter().for_each(|&inst| self.end(inst));
            members.iter().for_each(|&inst| self.write(inst));
        }
        let live_out = self.f.successors(self.block).flat_map(|next| &self.f[next].live_ins);
        for reg in live_out.map(|live_in| live_in.reg).collect::<Vec<_>>() {
            self.revive(reg, true);
        }
    }

    fn followed(&self, reg: PhysReg) -> impl Iterator<Item = RegUnit> + use<'a> {
        let units = self.units;
        self.f.target().units(reg).filter(move |unit| units.contains(unit))
    }

    fn set(&mut self, reg: PhysReg, state: State) {
        self.states.extend(self.followed(reg).map(|unit| (unit, state)));
    }

    fn read(&mut self, inst: Inst) {
        for index in 0..self.f[inst].operands.len() {
            let Some(reg) = self.f[inst].reg(index).filter(|operand| operand.reads()).and_then(|o| o.reg.phys()) else {
                continue;
            };
            let may_enter = self.takes_arguments && argument_rank(self.f.target(), reg).is_some();
            if !self.revive(reg, may_enter)
                && let Some(operand) = self.f[inst].operands[index].reg_mut()
            {
                operand.flags = (operand.flags | RegFlags::UNDEF) - RegFlags::KILL;
            }
        }
    }

    /// Makes `reg` live here, if that can be done.
    fn revive(&mut self, reg: PhysReg, may_enter: bool) -> bool {
        let target = self.f.target();
        for unit in self.followed(reg) {
            match self.states.get(&unit).copied() {
                Some(State::Live(_)) => {}
                Some(State::Ended(inst, ended)) => {
                    let overlaps = |other: PhysReg| target.overlap(other, ended);
                    for operand in self.f[inst].regs_mut().filter(|operand| operand.reg.phys().is_some_and(overlaps)) {
                        operand.flags -= RegFlags::KILL | RegFlags::DEAD;
                    }
                    self.states.insert(unit, State::Live(ended));
                }
                None if may_enter => {
                    if self.f[self.block].live_ins.iter().all(|live_in| live_in.reg != reg) {
                        self.f[self.block].live_ins.push(reg.into());
                    }
                    self.states.insert(unit, State::Live(reg));
                }
                None | Some(State::Clobbered) => return false,
            }
        }
        true
    }

    fn end(&mut self, inst: Inst) {
        for operand in self.f[inst].operands.clone() {
            match operand {
                Operand::Reg(operand) if operand.has(RegFlags::KILL) => {
                    let Some(reg) = operand.reg.phys() else { continue };
                    for unit in self.followed(reg) {
                        if let Some(state @ State::Live(_)) = self.states.get_mut(&unit) {
                            *state = State::Ended(inst, reg);
                        }
                    }
                }
                Operand::Mask(mask) => {
                    for &unit in self.units {
                        let holder = match self.states.get(&unit) {
                            Some(&(State::Live(reg) | State::Ended(_, reg))) => Some(reg),
                            _ => None,
                        };
                        if holder.is_none_or(|reg| !self.f.mask_preserves(mask, reg)) {
                            self.states.insert(unit, State::Clobbered);
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn write(&mut self, inst: Inst) {
        let mut defs: Vec<_> =
            self.f[inst].defs().filter_map(|def| Some((def.has(RegFlags::DEAD), def.reg.phys()?))).collect();
        // Of overlapping definitions, a live one counts.
        defs.sort_by_key(|&(is_dead, _)| !is_dead);
        for (is_dead, reg) in defs {
            self.set(reg, if is_dead { State::Ended(inst, reg) } else { State::Live(reg) });
        }
    }
}
