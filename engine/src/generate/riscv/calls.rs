//! Calls, returns, and other values in physical registers.

use smallvec::SmallVec;

use super::Generator;
use super::config::Feature::{Calls, TypedCalls};
use super::emit::Draft;
use super::value::{Ty, Value, Want};
use crate::generate::Choose;
use crate::generate::builder::implicit;
use crate::mir::{InstData, Operand, RegFlags, RegMask, RegOperand, VReg};
use crate::target::{NamedMask, Opcode, PhysReg};

/// The one function that is called. It takes up to three integers and one other value.
const CALLEE: &str = "target-flags(riscv-call) &callee";

/// What a call passes, each with its register, and what the callee preserves.
struct Signature {
    arguments: SmallVec<[(PhysReg, VReg); 4]>,
    preserved: NamedMask,
}

impl Generator<'_, '_> {
    /// A call, and its result if `returns`.
    pub(super) fn call(&mut self, want: Want, returns: bool) -> Option<Value> {
        let mut signature = self.signature(want);
        if returns && !want.ty.is_scalar() {
            signature.preserved = self.names.vector_callee_saved;
        }
        let result = returns.then(|| self.names.convention(want.ty));
        self.call_sequence(&signature, result);
        result.map(|reg| Value::defined(self.builder.copy(self.names.class(want.ty), reg), want.ty))
    }

    fn signature(&mut self, want: Want) -> Signature {
        let (names, want) = (self.names, Want { depth: want.depth.min(2), ..want });
        let integers = names.arguments[..self.u.below(4)].iter();
        let arguments = integers.map(|&reg| (reg, self.value(want.other(Ty::Int)).reg)).collect();
        let mut signature = Signature { arguments, preserved: names.callee_saved };
        if let Some(ty) = self.applies(TypedCalls).then(|| self.any_type()).filter(|&ty| ty != Ty::Int) {
            signature.arguments.push((names.convention(ty), self.value(want.other(ty)).reg));
            if !ty.is_scalar() {
                signature.preserved = names.vector_callee_saved;
            }
        }
        signature
    }

    fn call_sequence(&mut self, signature: &Signature, result: Option<PhysReg>) {
        let [before, after] = self.names.call_frame.map(|opcode| Draft::new(opcode, [0.into(), 0.into()]));
        self.frame.has_calls = true;
        self.builder.emit(&before);
        let mut call = self.transfer(self.names.call, signature);
        call.operands.extend([self.names.sp].into_iter().chain(result).map(implicit_def));
        self.builder.push(call);
        self.builder.emit(&after);
    }

    /// Copies the arguments into place, and returns the call that takes them.
    fn transfer(&mut self, opcode: Opcode, signature: &Signature) -> InstData {
        let callee = Operand::Opaque(self.builder.add_text(CALLEE));
        let mut call = InstData::build(self.builder.target(), opcode, [callee]);
        call.operands.insert(1, Operand::Mask(RegMask::Named(signature.preserved)));
        call.regs_mut().filter(|reg| reg.reg == self.names.ra.into()).for_each(|reg| reg.flags |= RegFlags::DEAD);
        for &(reg, value) in &signature.arguments {
            self.builder.copy_to(reg, value);
            call.operands.push(implicit_use(reg));
        }
        call
    }

    /// Ends the block with a return or a tail call.
    pub(super) fn leave(&mut self) {
        let (names, want) = (self.names, Want::new(Ty::Int, self.avl, 1));
        let exit = if self.applies(Calls) {
            let signature = self.signature(want);
            self.transfer(names.tail_call, &signature)
        } else if self.u.chance(15) {
            let ty = if self.applies(TypedCalls) { self.any_type() } else { Ty::Int };
            let result = self.value(Want { ty, ..want });
            self.builder.copy_to(names.convention(ty), result.reg);
            InstData::new(names.ret, [implicit_use(names.convention(ty))])
        } else {
            InstData::new(names.ret, [])
        };
        self.builder.push(exit);
    }

    /// A vector that is copied to any physical register, alone or as a part of a group, and read
    /// from there, often after a call that preserves it.
    pub(super) fn pinned(&mut self, want: Want) -> Option<Value> {
        let (names, target) = (self.names, self.builder.target());
        let (whole, part) = self.whole_around(want);
        let members: SmallVec<[_; 32]> = target.class_members(names.class(whole.ty)).collect();
        let place = self.u.pick(&members);
        let source = part.map_or(Some(place), |part| target.sub_reg(place, part))?;
        // The allocator cannot remove a copy between two physical registers.
        let first = if self.u.chance(50) { self.u.pick(&members) } else { place };
        self.builder.copy_to(first, whole.reg);
        if first != place {
            self.builder.copy_to(place, first);
        }
        if target.mask_preserves(names.vector_callee_saved, source) && self.u.chance(70) {
            self.call_sequence(&Signature { arguments: SmallVec::new(), preserved: names.vector_callee_saved }, None);
        }
        // With a later use, the allocator cannot simply compute the value in that register.
        self.values.push(whole);
        Some(Value { reg: self.builder.copy(names.class(want.ty), source), ty: want.ty, defined: None })
    }
}

fn implicit_use(reg: PhysReg) -> Operand {
    implicit(RegOperand::read(reg))
}

fn implicit_def(reg: PhysReg) -> Operand {
    implicit(RegOperand::def(reg))
}
