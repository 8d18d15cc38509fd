//! Gives each connected part of an interval a register of its own.
//!
//! Two values are connected when they merge, or when the instruction that defines one reads the other.

use rustc_hash::FxHashMap;

use super::{LiveIntervals, Slot};
use crate::analysis::Value;
use crate::mir::{Function, Inst, Operand, Operands, VReg};

impl LiveIntervals {
    pub fn is_connected(&self, function: &Function, reg: VReg) -> bool {
        let mut values = self.interval(reg).main.segments().iter().map(|segment| segment.value);
        let first = values.next();
        values.all(|value| Some(value) == first) || self.components(function, reg).values().all(|&part| part == 0)
    }

    /// Leaves the first part in `reg`, and makes a new register for each other. Returns the new
    /// operands of each instruction, for the caller to pass to [`LiveIntervals::edit`].
    #[must_use]
    pub fn split(&self, function: &mut Function, reg: VReg) -> Vec<(Inst, Operands)> {
        let Some(class) = function[reg].class() else { return Vec::new() };
        let components = self.components(function, reg);
        let mut regs = vec![reg];
        for _ in 0..components.values().copied().max().unwrap_or(0) {
            let part = function.new_vreg(class);
            function[part].flags = function[reg].flags;
            regs.push(part);
        }
        let range = &self.interval(reg).main;
        let mut renamed = Vec::new();
        for &inst in &self.entries[reg].mentions {
            let Some(block) = function.block_of(inst) else { continue };
            let mut operands = function[inst].operands.clone();
            for (index, operand) in operands.iter_mut().enumerate() {
                let Some(operand) = operand.reg_mut().filter(|operand| operand.reg == reg.into()) else { continue };
                let phi_source = function[inst].operands.get(index + 1).and_then(Operand::block);
                let (block, slot) = match phi_source.filter(|_| function.is_phi(inst)) {
                    Some(source) => (source, Slot::Exit),
                    None if operand.is_use() && function.tied_def(inst, index).is_none() => (block, Slot::Use(inst)),
                    None => (block, Slot::Def(inst)),
                };
                let segment = range.at(&self.slots, block, slot).or(range.at(&self.slots, block, Slot::Use(inst)));
                operand.reg = segment.map_or(reg, |segment| regs[components[&segment.value]]).into();
            }
            renamed.push((inst, operands));
        }
        renamed
    }

    /// The part that each value is in, numbered from 0 in the order of the segments.
    fn components(&self, function: &Function, reg: VReg) -> FxHashMap<Value, usize> {
        let range = &self.interval(reg).main;
        let mut neighbours = FxHashMap::<Value, Vec<Value>>::default();
        let mut connect = |a, b| {
            neighbours.entry(a).or_default().push(b);
            neighbours.entry(b).or_default().push(a);
        };
        for segment in range.segments() {
            if let Slot::Def(inst) = segment.start {
                self.value_before(function, range, inst).into_iter().for_each(|read| connect(segment.value, read));
            } else {
                let exits = self.cfg.predecessors(segment.block).iter();
                let incoming = exits.filter_map(|&from| range.at(&self.slots, from, Slot::Exit));
                incoming.for_each(|incoming| connect(segment.value, incoming.value));
            }
        }
        let mut components = FxHashMap::default();
        let mut count = 0;
        for segment in range.segments() {
            if !components.contains_key(&segment.value) {
                let mut stack = vec![segment.value];
                while let Some(value) = stack.pop() {
                    components.insert(value, count);
                    stack.extend(neighbours.remove(&value).unwrap_or_default());
                }
                count += 1;
            }
        }
        components
    }
}
