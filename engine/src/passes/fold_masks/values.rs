//! Which value a virtual register holds, seen through copies.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use crate::analysis::writes_physical;
use crate::mir::{Function, Inst, Reg, RegFlags, RegOperand, VReg};
use crate::target::{PhysReg, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// A result of an instruction that is no copy.
    Def(Inst, VReg),
    /// A physical register, as this copy first read it.
    Physical(PhysReg, Inst),
}

impl Origin {
    pub fn is_same_register(self, other: Origin) -> bool {
        match (self, other) {
            (Origin::Physical(a, _), Origin::Physical(b, _)) => a == b,
            _ => self == other,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Value {
    pub origin: Origin,
    /// The part of the origin. `None` for all of it.
    pub bits: Option<Range<u32>>,
    /// Whether an `undef` operand lies on the way, so that the register may hold anything instead.
    pub is_undef: bool,
}

impl Value {
    fn whole(origin: Origin) -> Value {
        Value { origin, bits: None, is_undef: false }
    }

    /// What `operand` reads from a register that holds this value.
    fn through(self, target: Target, operand: &RegOperand) -> Value {
        let offset = self.bits.as_ref().map_or(0, |bits| bits.start);
        let part = operand.sub.map(|sub| target.sub_bits(sub));
        let bits = part.map(|part| offset.saturating_add(part.start)..offset.saturating_add(part.end)).or(self.bits);
        Value { origin: self.origin, bits, is_undef: self.is_undef || operand.has(RegFlags::UNDEF) }
    }
}

#[derive(Clone, Default)]
enum State {
    /// It has no definition, or is a copy of itself.
    #[default]
    Unknown,
    /// A copy of a virtual register that was not followed yet.
    Copy(RegOperand),
    Known(Value),
}

/// For a function in SSA form.
pub(super) struct Values {
    target: Target,
    states: SecondaryMap<VReg, State>,
}

impl Values {
    pub fn new(function: &Function) -> Values {
        let target = function.target();
        let mut states = SecondaryMap::with_capacity(function.vregs().len());
        // The physical registers that were copied in this block and not written since.
        let mut copied: Vec<(PhysReg, Inst)> = Vec::new();
        for &block in function.blocks() {
            copied.clear();
            for inst in function.insts(block) {
                let source = function[inst].reg(1).filter(|source| function.is_copy(inst) && source.is_use());
                for (index, def) in function[inst].defs().enumerate() {
                    let Some(reg) = def.reg.virt() else { continue };
                    states[reg] = match source.filter(|_| index == 0).map(|source| (source, source.reg)) {
                        Some((source, Reg::Virt(_))) => State::Copy(*source),
                        Some((source, Reg::Phys(from))) => {
                            let earlier = copied.iter().find(|copy| copy.0 == from).map(|copy| copy.1);
                            copied.extend(earlier.is_none().then_some((from, inst)));
                            let origin = Origin::Physical(from, earlier.unwrap_or(inst));
                            State::Known(Value::whole(origin).through(target, source))
                        }
                        _ => State::Known(Value::whole(Origin::Def(inst, reg))),
                    };
                }
                copied.retain(|copy| !writes_physical(function, inst, copy.0));
            }
        }
        Values { target, states }
    }

    /// What a virtual `operand` reads. Each copy is followed only once, over all calls.
    pub fn of(&mut self, operand: &RegOperand) -> Option<Value> {
        let mut reg = operand.reg.virt()?;
        let mut chain = Vec::new();
        while let State::Copy(source) = self.states[reg] {
            self.states[reg] = State::Unknown;
            chain.push((reg, source));
            reg = source.reg.virt()?;
        }
        let State::Known(mut value) = self.states[reg].clone() else { return None };
        for (reg, source) in chain.into_iter().rev() {
            value = value.through(self.target, &source);
            self.states[reg] = State::Known(value.clone());
        }
        Some(value.through(self.target, operand))
    }
}
