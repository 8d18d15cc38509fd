//! Indirect calls, as they look once instruction selection is finalised.

use super::builder::{Builder, def, implicit};
use super::config::Feature;
use super::machine::Op;
use super::values::{Kind, VECTOR};
use crate::generate::Choose;
use crate::mir::{Operand, Operands, RegMask, RegOperand};

impl Builder<'_, '_> {
    pub fn call(&mut self) {
        let machine = self.machine;
        let callee = self.input(machine.callee, Kind::Scalar(2));
        let callee = self.fit_to(Op::Call, 1, callee);
        let registers = &machine.vector_inputs[..self.u.below(3)];
        let arguments: Vec<_> = registers.iter().map(|_| self.pick(VECTOR)).collect();
        let result = self.u.chance(70).then_some(machine.vector_inputs[0]);

        let mut operands = Operands::from_slice(&[def(machine.return_address), callee, 0.into(), self.call_mask()]);
        self.adjust_stack(Op::CallSetup);
        for (&reg, argument) in registers.iter().zip(arguments) {
            self.emit(Op::Copy, [def(reg), self.read(argument)]);
            operands.push(implicit(RegOperand::read(reg)));
        }
        operands.extend(result.map(|reg| implicit(RegOperand::def(reg))));
        self.emit(Op::Call, operands);
        self.adjust_stack(Op::CallDestroy);
        if let Some(reg) = result {
            let value = self.define(VECTOR, Op::Copy, [reg.into()]);
            self.offer(value);
        }
        self.function.header.set_raw("frameInfo:\n  adjustsStack: true\n  hasCalls: true\n".to_owned());
        self.declare_stack();
    }

    fn adjust_stack(&mut self, op: Op) {
        let pointer = self.machine.stack_pointer;
        let inst = self.emit(op, [0.into(), 0.into()]);
        self.function[inst].operands.extend([RegOperand::def(pointer), RegOperand::read(pointer)].map(implicit));
    }

    fn call_mask(&mut self) -> Operand {
        let named = self.machine.callee_saved.filter(|_| !self.sometimes(Feature::CustomMasks, 70));
        Operand::Mask(named.map(RegMask::Named).unwrap_or_else(|| {
            // The first group is the stack's own registers.
            let groups = self.machine.preservable.iter().enumerate().filter(|group| group.0 == 0 || self.u.chance(50));
            RegMask::Custom(self.function.add_mask(groups.flat_map(|group| group.1.iter().copied()).collect()))
        }))
    }

    /// Names the registers that calls and spills need, which llc cannot infer from MIR.
    pub fn declare_stack(&mut self) {
        const REGISTERS: &str = "machineFunctionInfo:\n  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'\n  \
                                 frameOffsetReg: '$sgpr33'\n  stackPtrOffsetReg: '$sgpr32'\n";
        self.function.header.set_raw(REGISTERS.to_owned());
    }
}
