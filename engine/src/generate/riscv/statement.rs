//! What a function does with its values: stores, calls and returns.

use smallvec::SmallVec;

use super::builder::Draft;
use super::config::Feature::{self, *};
use super::memory::Region;
use super::value::{Avl, Ty, Value, Want};
use super::{DEPTH, Generator};
use crate::generate::Choose;
use crate::isa::riscv::{Lmul, VType};
use crate::mir::{InstData, Operand, RegFlags, RegMask, RegOperand, VReg};
use crate::target::{Opcode, PhysReg};

/// The weight of a store to the output among statements.
const PLAIN: u32 = 100;
/// The one function that is called. It takes up to three integers and returns one.
const CALLEE: &str = "target-flags(riscv-call) &callee";

impl Generator<'_, '_> {
    pub(super) fn statement(&mut self, depth: u8) {
        let weigh =
            |feature: Feature, is_possible: bool| (self.config[feature] * u32::from(is_possible), Some(feature));
        let kinds = [
            (PLAIN, None),
            weigh(Spares, true),
            weigh(Overwrites, true),
            weigh(Calls, true),
            weigh(Branches, depth > 0 && self.can_branch()),
            weigh(Loops, depth > 0 && self.can_loop()),
            weigh(Pressure, depth == DEPTH),
        ];
        let kind = self.u.weighted(&kinds).flatten();
        self.statement_of(kind, depth);
    }

    /// A statement between a producer and its consumer. Those that touch memory matter most there.
    pub(super) fn interruption(&mut self, depth: u8) {
        let kinds =
            [(PLAIN / 4, None), (4 * self.config[Calls], Some(Calls)), (self.config[Overwrites], Some(Overwrites))];
        let kind = self.u.weighted(&kinds).flatten();
        self.statement_of(kind, depth.min(1));
    }

    fn statement_of(&mut self, kind: Option<Feature>, depth: u8) {
        let want = Want::new(self.any_type(), self.avl, depth);
        match kind {
            Some(Spares) => self.spare(),
            // A mask would put its undefined tail there.
            Some(Overwrites) if !matches!(want.ty, Ty::Mask(_)) => {
                self.store(Want { depth: depth.min(2), ..want }.defined(), Region::Input)
            }
            Some(Calls) => _ = self.call(want, false),
            Some(Branches) => _ = self.choice(None),
            Some(Loops) => _ = self.repetition(None),
            Some(Pressure) => self.pressure(want),
            _ => match self.unused_value().filter(|_| self.u.chance(40)) {
                Some(value) => self.observe(value),
                None => {
                    let value = self.value(want);
                    self.observe(value);
                }
            },
        }
    }

    fn store(&mut self, want: Want, region: Region) {
        if let Some(draft) = self.draft_store(want, region) {
            self.builder.emit(&draft);
        }
    }

    /// Stores `value`, sometimes with more elements than usual, to show its tail, or with fewer.
    fn observe(&mut self, value: Value) {
        let avl = match self.u.below(10) {
            0..=5 => self.avl,
            6 if !value.ty.is_scalar() && self.config[OtherLengths] > 0 => self.new_length(self.vtype),
            _ => Avl::Max,
        };
        self.store(Want { seed: Some(value), ..Want::new(value.ty, avl, 0) }, Region::Output);
    }

    fn unused_value(&self) -> Option<Value> {
        self.values.iter().rev().find(|value| !self.builder.is_used(value.reg)).copied()
    }

    /// Computes a value for later code to use, or to sink, or to leave dead.
    pub(super) fn spare(&mut self) {
        let want = Want::new(self.any_type(), self.avl, 1);
        let value = self.operation(want);
        self.values.extend(value);
    }

    /// Stores most of the values that have no use, and something in any case.
    pub(super) fn observe_rest(&mut self) {
        if self.frame.output_end == 0 {
            self.statement_of(None, 1);
        }
        for index in 0..self.values.len() {
            let value = self.values[index];
            if !self.builder.is_used(value.reg) && self.u.chance(65) {
                self.observe(value);
            }
        }
    }

    /// Makes more values than there are registers for, and stores them after another statement.
    fn pressure(&mut self, want: Want) {
        let ty = match want.ty {
            Ty::Vector { vtype, .. } => Ty::vector(VType { lmul: self.u.pick(&[Lmul::M8, Lmul::M4]), ..vtype }),
            Ty::Mask(_) => Ty::Int,
            scalar => scalar,
        };
        let crosses_call = self.u.chance(40);
        let registers = if crosses_call { 12 } else { 30 };
        let count = registers / ty.registers().max(1) + self.u.below(4) as u32;
        let want = Want::new(ty, want.avl, 1);
        let live: Vec<_> = (0..count).map(|_| self.operation(want).unwrap_or_else(|| self.leaf(want))).collect();
        self.values.extend(&live);
        let middle = if crosses_call { Calls } else { self.u.pick(&[Spares, Loops, Branches]) };
        self.statement_of(Some(middle), 2);
        live.into_iter().for_each(|value| self.observe(value));
    }

    /// A call, and its result if `returns`.
    pub(super) fn call(&mut self, want: Want, returns: bool) -> Option<Value> {
        let names = self.names;
        let arguments = self.call_arguments(want);
        self.frame.has_calls = true;
        self.adjust_stack(names.call_frame[0]);
        let mut call = self.transfer(names.call, &arguments);
        call.operands.push(implicit_def(names.sp));
        call.operands.extend(returns.then(|| implicit_def(names.arguments[0])));
        self.builder.push(call);
        self.adjust_stack(names.call_frame[1]);
        returns.then(|| Value::defined(self.builder.copy(names.gpr, names.arguments[0]), Ty::Int))
    }

    fn call_arguments(&mut self, want: Want) -> SmallVec<[VReg; 3]> {
        let want = Want { depth: want.depth.min(2), ..want }.other(Ty::Int);
        (0..self.u.below(4)).map(|_| self.value(want).reg).collect()
    }

    fn adjust_stack(&mut self, opcode: Opcode) {
        self.builder.emit(&Draft::new(opcode, [0.into(), 0.into()]));
    }

    /// Copies the `arguments` into place, and returns the call that takes them.
    fn transfer(&mut self, opcode: Opcode, arguments: &[VReg]) -> InstData {
        let names = self.names;
        let callee = Operand::Opaque(self.builder.function.add_text(CALLEE));
        let mut call = InstData::build(self.builder.function.target(), opcode, [callee]);
        call.operands.insert(1, Operand::Mask(RegMask::Named(names.callee_saved)));
        call.regs_mut().filter(|reg| reg.reg == names.ra.into()).for_each(|reg| reg.flags |= RegFlags::DEAD);
        for (&reg, &value) in names.arguments.iter().zip(arguments) {
            self.builder.copy_to(reg, value);
            call.operands.push(implicit_use(reg));
        }
        call
    }

    /// Ends the block with a return or a tail call.
    pub(super) fn leave(&mut self) {
        let (names, want) = (self.names, Want::new(Ty::Int, self.avl, 1));
        let exit = if self.has(Calls) {
            let arguments = self.call_arguments(want);
            self.transfer(names.tail_call, &arguments)
        } else if self.u.chance(15) {
            let result = self.value(want);
            self.builder.copy_to(names.arguments[0], result.reg);
            InstData::new(names.ret, [implicit_use(names.arguments[0])])
        } else {
            InstData::new(names.ret, [])
        };
        self.builder.push(exit);
    }
}

fn implicit_use(reg: PhysReg) -> Operand {
    RegOperand::read(reg).with(RegFlags::IMPLICIT).into()
}

fn implicit_def(reg: PhysReg) -> Operand {
    RegOperand::def(reg).with(RegFlags::IMPLICIT).into()
}
