//! Widens register classes as far as the operands allow.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::faults;
use crate::mir::{Constraint, Function, Inst, VReg};
use crate::target::{Generic, RegClass, SubRegIdx, Target};

/// What one operand asks of its register's class.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Demand {
    class: Option<RegClass>,
    sub: Option<SubRegIdx>,
}

impl Demand {
    fn is_met_by(self, target: Target, candidate: RegClass) -> bool {
        let part = match self.sub {
            Some(sub) if !target.class_has_sub(candidate, sub) => return false,
            Some(sub) => target.sub_class(candidate, sub),
            None => Some(candidate),
        };
        self.class.is_none_or(|class| part.is_some_and(|part| target.is_subclass(part, class)))
    }
}

/// How many operands make each demand on each register. A register has few distinct ones, however
/// many operands it has, so asking again after every rewrite stays cheap.
pub(super) struct Demands(SecondaryMap<VReg, SmallVec<[(Demand, i32); 2]>>);

impl Demands {
    pub fn new(function: &Function) -> Demands {
        let mut demands = Demands(SecondaryMap::with_capacity(function.vregs().len()));
        function.all_insts().filter(|&inst| !function.is_debug(inst)).for_each(|inst| demands.add(function, inst));
        demands
    }

    pub fn add(&mut self, function: &Function, inst: Inst) {
        self.count(function, inst, 1);
    }

    pub fn withdraw(&mut self, function: &Function, inst: Inst) {
        self.count(function, inst, -1);
    }

    fn count(&mut self, function: &Function, inst: Inst, change: i32) {
        // Inline assembly has its own encoding of constraints: its registers keep their classes.
        let is_asm = matches!(function.generic(inst), Some(Generic::InlineAsm | Generic::InlineAsmBr));
        for (index, operand) in function[inst].operands.iter().enumerate() {
            let Some((operand, reg)) = operand.reg().zip(operand.vreg()) else { continue };
            let demand = match is_asm {
                true => Demand { class: function[reg].class(), sub: None },
                false => {
                    Demand { class: function.target().operand_class(function[inst].opcode, index), sub: operand.sub }
                }
            };
            match self.0[reg].iter_mut().find(|row| row.0 == demand) {
                Some(row) => row.1 += change,
                None => self.0[reg].push((demand, change)),
            }
        }
    }

    /// Gives `reg` the largest legal class that meets every demand.
    pub fn widen(&self, function: &mut Function, reg: VReg) {
        let target = function.target();
        let Some(old) = function[reg].class() else { return };
        let fits = |&class: &RegClass| {
            let mut demands = self.0[reg].iter().filter(|row| row.1 > 0);
            demands.all(|row| row.0.is_met_by(target, class)) || faults::planted("fold-masks-class-too-wide")
        };
        let largest = target.largest_legal_superclass(old);
        let mut candidates = std::iter::once(largest).chain(target.subclasses(largest));
        if let Some(class) = candidates.find(fits).filter(|&class| target.is_subclass(old, class)) {
            function[reg].constraint = Constraint::Class(class);
        }
    }
}
