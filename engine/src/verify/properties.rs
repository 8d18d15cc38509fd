//! The function's declared properties, and the declarations of its virtual registers.

use cranelift_entity::SecondaryMap;

use super::checker::{Checker, Place};
use crate::mir::{Constraint, Function, Property, VReg};
use crate::verify::Rule;

/// What llc computes about a function as it reads it, where the header does not say.
pub(super) struct Census {
    pub regs: SecondaryMap<VReg, Mentions>,
    pub is_ssa: bool,
    pub allows_phis: bool,
    has_phis: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Mentions {
    pub any: bool,
    pub defined: bool,
    /// It has a second definition or a partial one.
    pub breaks_ssa: bool,
}

impl Census {
    pub fn new(function: &Function) -> Census {
        let mut regs = SecondaryMap::<VReg, Mentions>::new();
        regs.resize(function.vregs().len());
        let (mut has_phis, mut is_ssa) = (false, true);
        for inst in function.all_insts() {
            has_phis |= function.is_phi(inst);
            for operand in function[inst].regs() {
                let Some(reg) = operand.reg.virt() else { continue };
                let mentions = &mut regs[reg];
                mentions.any = true;
                if operand.is_def() {
                    mentions.breaks_ssa |= mentions.defined || operand.sub.is_some();
                    mentions.defined = true;
                    is_ssa &= !mentions.breaks_ssa;
                }
            }
        }
        for reg in function.header.live_ins.iter().filter_map(|live_in| live_in.1) {
            regs[reg].any = true;
        }
        let is_ssa = function.header.property(Property::IsSsa).unwrap_or(is_ssa);
        let allows_phis = function.header.property(Property::NoPhis).map_or(has_phis, |no_phis| !no_phis);
        Census { regs, is_ssa, allows_phis, has_phis }
    }
}

pub(super) fn check(checker: &mut Checker) {
    let function = checker.function;
    if checker.census.has_phis && !checker.census.allows_phis {
        checker.report(Place::Function, Rule::PhiInNoPhis);
    }
    let is_written = |&property: &Property| function.header.property(property).is_some();
    if !checker.since(20) && [Property::NoPhis, Property::IsSsa, Property::NoVRegs].iter().any(is_written) {
        checker.report(Place::Function, Rule::PropertyTooNew);
    }
    for reg in function.vregs() {
        let (data, mentions) = (&function[reg], checker.census.regs[reg]);
        if !mentions.any && !data.declared {
            continue;
        }
        let broken = |checker: &mut Checker, rule| checker.report_reg(Place::Function, rule, reg);
        if function.header.is(Property::NoVRegs) {
            broken(checker, Rule::VRegInNoVRegs);
        }
        if checker.census.is_ssa && mentions.breaks_ssa {
            broken(checker, Rule::SecondDefinition);
        }
        match data.constraint {
            Constraint::Missing => broken(checker, Rule::NoClass),
            Constraint::Class(class) if !checker.target.is_allocatable(class) => {
                broken(checker, Rule::ClassNotAllocatable);
            }
            _ => {}
        }
    }
}
