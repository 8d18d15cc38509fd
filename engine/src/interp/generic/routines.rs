//! Calls that instruction selection puts in place of an operation. They follow RISC-V's calling convention; AMDGPU has none.

use super::memory::Site;
use super::{Shape, Value, Values, map};
use crate::interp::backend::{Backend, Flow};
use crate::interp::machine::Machine;
use crate::interp::stop::Stop;
use crate::isa::generic::{Element, Meaning, Routine};
use crate::mir::{Inst, MiFlags, Operand, RegOperand};
use crate::semantics::Bits;

impl<'f, B: Backend<'f>> Machine<'f, B> {
    /// The width of a register that holds an argument or a result.
    fn register_bits(&self, operand: &RegOperand) -> u32 {
        let is_float = operand.reg.phys().is_some_and(|reg| self.function.target().reg_name(reg).starts_with('f'));
        if is_float { 64 } else { self.env.platform.stack_bits }
    }

    fn arguments(&mut self, inst: Inst, routine: &Routine) -> Option<Values> {
        let xlen = self.env.platform.stack_bits;
        let used: Vec<_> = self.function[inst]
            .uses()
            .filter(|used| used.is_implicit() && self.backend.carries_data(used.reg))
            .collect();
        let mut registers = used.into_iter();
        let argument = |&bits: &u32| {
            // A wider one is passed by its address.
            let (mut value, mut from) =
                (Bits::known(Some(if bits == 0 { xlen } else { bits }).filter(|&bits| bits <= 2 * xlen)?, 0), 0);
            while from < value.width() {
                let register = registers.next()?;
                let part = self.backend.get(*register, self.register_bits(register), 0, &mut self.env)?;
                value.insert(from, &part);
                from += part.width();
            }
            Some(Value::scalar(value))
        };
        routine.parameters.iter().map(argument).collect()
    }

    pub(in crate::interp) fn call_routine(
        &mut self,
        inst: Inst,
        routine: &Routine,
        is_tail: bool,
    ) -> Result<Flow, Stop> {
        let data = &self.function[inst];
        let sources = self.arguments(inst, routine).ok_or_else(|| self.unmodelled(inst))?;
        let (rules, garbage) = (self.float_rules(MiFlags::empty()), self.env.garbage());
        let result = match routine.meaning {
            Meaning::Access(access) => {
                self.env.begin_access(inst, data);
                let done = self.block_operation(Site { inst, lane: 0, racer: 0 }, access, &sources)?;
                self.env.end_access(None);
                done.map(|()| sources[0].bits.clone())
            }
            Meaning::Map(op) => {
                let is_known = |op: &Element| match op {
                    Element::Float(op) => op.fits(&routine.parameters, routine.result),
                    Element::Integer(_) => routine.result <= 2 * self.env.platform.stack_bits,
                };
                let shape = Shape { count: 1, element: routine.result };
                Some(op).filter(is_known).and_then(|op| map(op, &sources, &[shape], &rules, garbage)?.pop())
            }
            _ => None,
        };
        // A float in an integer register is not extended, so nothing right can rely on these bits.
        let result = result.ok_or_else(|| self.unmodelled(inst))?;
        let (width, result) = (result.width(), result.extended(256, true));
        let results = if is_tail {
            self.env.script.results.clone().unwrap_or_default()
        } else {
            let mask = data
                .operands
                .iter()
                .find_map(|operand| if let Operand::Mask(mask) = *operand { Some(mask) } else { None });
            self.backend.clobber(mask, None, &mut self.env);
            let link = &self.function.desc(inst).implicit_defs;
            data.defs().filter(|def| def.reg.phys().is_some_and(|reg| !link.contains(&reg))).copied().collect()
        };
        let mut from = 0;
        for register in results {
            if self.backend.carries_data(register.reg) && from < width {
                let part = result.slice(from, self.register_bits(&register));
                self.backend.put(register, &part, 0, &mut self.env).ok_or_else(|| self.unmodelled(inst))?;
                from += part.width();
            }
        }
        Ok(if is_tail { Flow::Return } else { Flow::Next })
    }
}
