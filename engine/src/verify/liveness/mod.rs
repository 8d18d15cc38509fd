//! Every register that is read holds a value, as far as definitions, kill flags and dead flags tell.
//!
//! A bundle is one step: all its reads see the state before it, then values end, then values begin.

mod physical;
mod reserved;
mod virtuals;

use smallvec::SmallVec;

use super::checker::{Checker, bundle_members, bundles};
use crate::mir::{Operand, Property, Reg, RegFlags};
use physical::Physical;
pub(super) use reserved::is_always_reserved;
use virtuals::Virtuals;

pub(super) fn check(checker: &mut Checker) {
    let function = checker.function;
    // Without tracking, flags and live-ins mean nothing, but SSA definitions still dominate their uses.
    let tracked = function.header.is(Property::TracksRegLiveness);
    if !(tracked || checker.strict && checker.census.is_ssa) {
        return;
    }
    let ending = if tracked { RegFlags::KILL | RegFlags::DEAD } else { RegFlags::empty() };
    let (mut physical, mut virtuals) = (Physical::new(function), Virtuals::new(function));
    let (mut ends, mut begins) = (SmallVec::<[Operand; 16]>::new(), SmallVec::<[Reg; 16]>::new());
    for &block in function.blocks() {
        physical.enter(block);
        for head in bundles(function, block) {
            for inst in bundle_members(function, head).filter(|&inst| !function.is_debug(inst)) {
                let is_phi = function.is_phi(inst);
                for (index, operand) in function[inst].operands.iter().enumerate() {
                    let Operand::Reg(reg) = operand else {
                        ends.extend(matches!(operand, Operand::Mask(_)).then_some(*operand));
                        continue;
                    };
                    match reg.reg {
                        _ if !reg.reads() => {}
                        Reg::Phys(reg) if tracked => physical.read(checker, inst, reg),
                        Reg::Virt(reg) if is_phi => {
                            let from = function[inst].operands.get(index + 1).and_then(Operand::block);
                            virtuals.read_by_phi(checker, inst, block, reg, from);
                        }
                        Reg::Virt(reg) => virtuals.read(checker, inst, block, reg),
                        _ => {}
                    }
                    if reg.has(ending) && (reg.is_def() || reg.reads()) {
                        ends.push(*operand);
                    } else if reg.is_def() {
                        begins.push(reg.reg);
                    }
                }
            }
            for operand in ends.drain(..) {
                match (operand, operand.reg().map(|reg| reg.reg)) {
                    (Operand::Mask(mask), _) => physical.clobber(mask),
                    (_, Some(Reg::Phys(reg))) => physical.end(reg),
                    (Operand::Reg(operand), Some(Reg::Virt(reg))) => virtuals.end(block, reg, &operand),
                    _ => {}
                }
            }
            for reg in begins.drain(..) {
                match reg {
                    Reg::Phys(reg) => physical.begin(reg),
                    Reg::Virt(reg) => virtuals.begin(block, reg),
                    Reg::None => {}
                }
            }
        }
        if tracked {
            physical.leave(checker, block);
        }
    }
    virtuals.across_blocks(checker);
}
