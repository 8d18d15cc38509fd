//! What one look at each instruction tells about a function.

use rustc_hash::FxHashMap;

use super::atomics::Order;
use super::backend::Platform;
use super::fast_math::FUSIBLE;
use crate::mir::{Function, Inst, MemFlags, MiFlags, Operand, Reg, Text};
use crate::target::{Generic, InstFlags};

#[derive(Default)]
pub(super) struct Survey {
    pub has_frame_indices: bool,
    pub names_stack_pointer: bool,
    /// Whether an instruction is part of a prologue, or returns to an address in a register.
    pub has_frame_code: bool,
    /// Or an atomic access.
    pub has_volatile: bool,
    /// What the memory operands of atomic accesses promise.
    pub atomics: FxHashMap<Text, Order>,
    /// Whether an instruction has `contract` or `reassoc`.
    pub has_fusible: bool,
    pub has_return: bool,
    /// The greatest that a memory operand promises.
    pub alignment: u64,
    /// The operands that may be symbols.
    pub symbols: Vec<(Inst, Operand)>,
}

impl Survey {
    pub fn of(function: &Function, platform: &Platform) -> Survey {
        let mut survey = Survey::default();
        for inst in function.all_insts().filter(|&inst| !function.is_debug(inst)) {
            let (data, desc) = (&function[inst], function.desc(inst));
            // From LLVM 23 on, `si-lower-sgpr-spills` writes CFI, long before there is a prologue.
            survey.has_frame_code |=
                data.flags.contains(MiFlags::FRAME_SETUP) && function.generic(inst) != Some(Generic::CfiInstruction);
            survey.has_fusible |= data.flags.intersects(FUSIBLE);
            if desc.is(InstFlags::RETURN) {
                survey.has_return = true;
                // A return that names the register with its address is only made after frame lowering.
                let mut named = (0..desc.operands.len()).filter_map(|index| data.reg(index));
                survey.has_frame_code |= !desc.is(InstFlags::CALL)
                    && named
                        .any(|operand| !matches!(operand.reg, Reg::Phys(reg) if function.target().is_constant(reg)));
            }
            for operand in &data.operands {
                match operand {
                    Operand::Reg(reg) => {
                        survey.names_stack_pointer |= !reg.is_implicit() && reg.reg.phys() == platform.stack_pointer;
                    }
                    Operand::Frame(_) => survey.has_frame_indices = true,
                    Operand::Imm(_) | Operand::Block(_) | Operand::Mask(_) | Operand::SubIndex(_) => {}
                    _ => survey.symbols.push((inst, *operand)),
                }
            }
            for promise in &data.memory {
                let order = function.atomic(promise).and_then(Order::of_access);
                survey.has_volatile |= promise.flags.contains(MemFlags::VOLATILE) || order.is_some();
                survey.atomics.extend(promise.atomic.zip(order));
                survey.alignment = survey.alignment.max(promise.alignment());
            }
        }
        survey
    }
}
