//! Indirect calls, as they look once instruction selection is finalised.

use super::Generator;
use super::config::Feature;
use super::names::Op;
use super::values::{Kind, VECTOR};
use crate::generate::Choose;
use crate::generate::builder::{def, implicit};
use crate::mir::{Operand, Operands, RegMask, RegOperand};

impl Generator<'_, '_> {
    pub fn call(&mut self) {
        let names = self.names;
        let callee = self.input(names.callee, Kind::Scalar(2));
        let callee = self.fit_to(Op::Call, 1, callee);
        let registers = &names.vector_inputs[..self.u.below(3)];
        let arguments: Vec<_> = registers.iter().map(|_| self.pick(VECTOR)).collect();
        let result = self.u.chance(70).then_some(names.vector_inputs[0]);

        let mut operands = Operands::from_slice(&[def(names.return_address), callee, 0.into(), self.call_mask()]);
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
        self.builder.declare_calls();
        self.declare_stack();
    }

    fn adjust_stack(&mut self, op: Op) {
        let pointer = self.names.stack_pointer;
        let mut inst = self.inst(op, [0.into(), 0.into()]);
        inst.operands.extend([RegOperand::def(pointer), RegOperand::read(pointer)].map(implicit));
        self.append(inst);
    }

    fn call_mask(&mut self) -> Operand {
        let named = self.names.callee_saved.filter(|_| !self.sometimes(Feature::CustomMasks, 70));
        Operand::Mask(named.map(RegMask::Named).unwrap_or_else(|| {
            // The first group is the stack's own registers.
            let groups = self.names.preservable.iter().enumerate().filter(|group| group.0 == 0 || self.u.chance(50));
            self.builder.custom_mask(groups.flat_map(|group| group.1.iter().copied()).collect())
        }))
    }

    /// Names the registers that calls and spills need, which llc cannot infer from MIR.
    pub fn declare_stack(&mut self) {
        const REGISTERS: &str = "machineFunctionInfo:\n  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'\n  \
                                 frameOffsetReg: '$sgpr33'\n  stackPtrOffsetReg: '$sgpr32'\n";
        self.builder.declare(REGISTERS);
    }
}
