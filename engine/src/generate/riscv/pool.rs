//! Addresses in the constant pool, which is the only symbol that a function can have without IR.

use super::Generator;
use crate::generate::Choose;
use crate::mir::{Operand, VReg};

pub(super) const DECLARATION: &str = "constants:\n  - { id: 0, value: '[4096 x i64] zeroinitializer', alignment: 8 }\n";

impl Generator<'_, '_> {
    /// The pool's address under either code model, often plus a constant in one of the forms for its size.
    pub(super) fn pool_address(&mut self) -> VReg {
        let names = self.names;
        self.frame.has_pool = true;
        let mut symbol = |flags: &str| Operand::Opaque(self.builder.add_text(&format!("{flags}%const.0")));
        let (whole, high, low) = (symbol(""), symbol("target-flags(riscv-hi) "), symbol("target-flags(riscv-lo) "));
        let base = match (self.u.below(3), names.move_address) {
            (0, _) => self.builder.op(names.local_address, [whole]),
            (1, Some(opcode)) => self.builder.op(opcode, [high, low]),
            _ => {
                let upper = self.builder.op(names.lui, [high]);
                self.builder.op(names.addi, [upper.into(), low])
            }
        };
        let small = self.u.pick(&[8, 512, 2040]);
        match (self.u.below(6), names.sh3add) {
            (0, _) => self.add(base, small),
            (1, _) => {
                let halfway = self.add(base, 2040);
                self.add(halfway, small)
            }
            (2, _) => {
                let mut distance = self.builder.op(names.lui, [self.u.between(1, 2).into()]);
                if self.u.chance(60) {
                    distance = self.add(distance, -small);
                }
                self.builder.op(names.add, [base.into(), distance.into()])
            }
            (3, Some(sh3add)) => {
                let index = self.constant(small);
                self.builder.op(sh3add, [index.into(), base.into()])
            }
            _ => base,
        }
    }
}
