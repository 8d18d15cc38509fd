//! What the instructions of both backends share: operands, results, memory, the frame, calls and copies.

use super::registers::Content;
use super::style::Constants;
use super::value::{Shape, Ty, Value};
use super::{Lifter, amdgpu};
use crate::mir::{Block, FrameRef, Inst, InstData, MemFlags, Operand, RegOperand, StackId};
use crate::semantics::{AtomicOp, FloatOp, IntOp};
use crate::target::{Arch, Generic, InstFlags};

impl Lifter<'_> {
    pub(super) fn lift(&mut self, inst: Inst) {
        let function = self.function;
        let data = &function[inst];
        self.ir.flags = data.flags;
        let lifted = match (function.generic(inst), self.target.arch()) {
            (Some(generic), _) => self.generic(inst, generic),
            _ if function.desc(inst).is(InstFlags::CALL) => self.call(data),
            _ if function.desc(inst).is(InstFlags::RETURN) => self.observe_implicit_uses(data),
            (None, Arch::Amdgpu) => self.amdgpu(data),
            (None, Arch::Riscv) => self.riscv(data),
        };
        if lifted.is_none() {
            self.left_out.insert(function.opcode_name(inst));
            self.clobber(data);
        }
    }

    fn generic(&mut self, inst: Inst, generic: Generic) -> Option<()> {
        let data = &self.function[inst];
        let Some(result) = data.reg(0).filter(|operand| operand.is_def()) else { return Some(()) };
        let whole = self.whole_type(result.reg);
        let with_part = |lifter: &mut Self, rest, part: &Operand, index: &Operand| {
            let (Operand::SubIndex(index), part) = (index, lifter.operand(part)?) else { return None };
            Some(Content::Known(lifter.with_part(rest, whole, part, lifter.target.sub_bits(*index))))
        };
        let content = match (generic, data.explicit()) {
            (Generic::Phi, _) => self.phi(inst, result.reg),
            (Generic::Copy | Generic::Kill, [_, source, ..]) => self.operand(source)?,
            (Generic::ImplicitDef, _) => Content::Known(whole.poison()),
            (Generic::InsertSubreg, [_, rest, part, index]) => {
                let rest = self.operand(rest)?;
                with_part(self, rest, part, index)?
            }
            (Generic::SubregToReg, [.., part, index]) => with_part(self, Content::Known(whole.poison()), part, index)?,
            (Generic::RegSequence, [_, parts @ ..]) => parts
                .chunks_exact(2)
                .try_fold(Content::Known(whole.poison()), |rest, pair| with_part(self, rest, &pair[0], &pair[1]))?,
            (Generic::Bundle, _) => return Some(()),
            _ => return None,
        };
        self.write(result, content);
        if result.reg.virt().is_some() && !self.is_read(result) {
            self.observe(content);
        }
        Some(())
    }

    /// Gives each result an unknown value.
    fn clobber(&mut self, data: &InstData) {
        for result in data.defs().filter(|result| !amdgpu::is_exec(self.function, result.reg)) {
            let content = self.unknown(result.reg);
            self.write(result, content);
        }
    }

    /// Any callee will do to clobber registers and memory.
    fn call(&mut self, data: &InstData) -> Option<()> {
        self.observe_implicit_uses(data);
        self.ir.kept(Ty::I32, self.ir.call(Ty::I32, "small", &[Ty::I32.constant(0)]));
        self.clobber(data);
        Some(())
    }

    pub(super) fn observe_implicit_uses(&mut self, data: &InstData) -> Option<()> {
        let is_data = |operand: &&RegOperand| operand.reg.phys().is_none_or(|reg| !self.target.is_reserved(reg));
        for operand in data.uses().filter(|operand| operand.is_implicit()).filter(is_data).collect::<Vec<_>>() {
            let content = self.content(operand);
            self.observe(content);
        }
        Some(())
    }

    /// Keeps a value from being dead, and shows it to the interpreter.
    pub(super) fn observe(&mut self, content: Content) {
        let value = self.natural(content);
        if value.is_computed() {
            let value = if value.ty == Ty::BOOL { self.ir.resize(value, 32, false) } else { value };
            self.store_out(value);
        }
    }

    pub(super) fn store_out(&mut self, value: Value) {
        let out = self.ir.out();
        self.ir.effect(format_args!("store volatile {value}, {out}"));
    }

    /// Makes `value` the result in operand `index`. A pass sees a dead instruction, but instruction selection drops it.
    pub(super) fn define(&mut self, data: &InstData, index: usize, value: Value) -> Option<()> {
        let result = data.reg(index)?;
        self.write(result, Content::Known(value));
        let is_discarded = result.reg.phys().is_some_and(|reg| self.target.is_constant(reg));
        if self.style.keeps_results || is_discarded || !self.is_read(result) {
            self.observe(Content::Known(value));
        }
        Some(())
    }

    /// The same for a carry or the like, which may stay dead because the first result keeps its instruction.
    pub(super) fn define_second(&mut self, data: &InstData, index: usize, value: Value) -> Option<()> {
        if self.style.keeps_results {
            return self.define(data, index, value);
        }
        data.reg(index).map(|result| self.write(result, Content::Known(value)))
    }

    /// [`Lifter::define`] for an instruction that may be the move of a constant.
    pub(super) fn define_scalar(&mut self, data: &InstData, index: usize, value: Value) -> Option<()> {
        let hides = matches!(self.style.constants, Constants::Hidden | Constants::AllHidden);
        let value = if hides { self.hidden(value) } else { value };
        self.define(data, index, value)
    }

    /// `value`, in a form that instruction selection does not take for a constant.
    fn hidden(&mut self, value: Value) -> Value {
        match self.target.arch() {
            _ if value.constant().is_none() => value,
            Arch::Amdgpu => self.ir.intrinsic("amdgcn.readfirstlane", value.ty, &[value]),
            // This is how constant hoisting hides one.
            Arch::Riscv => self.ir.cast("bitcast", value, value.ty),
        }
    }

    /// `None` for what is no value, such as a block.
    pub(super) fn operand(&mut self, operand: &Operand) -> Option<Content> {
        Some(match operand {
            Operand::Reg(operand) => self.content(operand),
            Operand::Imm(number) => Content::Known(Ty::int(64).constant(*number)),
            Operand::Frame(object) => Content::Known(self.object(*object)?),
            Operand::Opaque(_) => Content::Known(self.ir.parameter(self.ir.global, false)),
            _ => return None,
        })
    }

    pub(super) fn read(&mut self, data: &InstData, index: usize, ty: Ty) -> Option<Value> {
        let content = self.operand(data.operands.get(index)?)?;
        Some(self.typed(content, ty))
    }

    /// The same for a source of arithmetic, whose immediate the style may replace.
    pub(super) fn source(&mut self, data: &InstData, index: usize, ty: Ty) -> Option<Value> {
        let value = self.read(data, index, ty)?;
        Some(match (self.style.constants, self.target.arch()) {
            _ if data.imm(index).is_none() => value,
            (Constants::Literal | Constants::Hidden, _) => value,
            (Constants::AllHidden, _) => self.hidden(value),
            (Constants::Unknown, Arch::Amdgpu) => self.ir.parameter(ty, true),
            // Unlike a parameter, this also keeps its reader from being hoisted.
            (Constants::Unknown, Arch::Riscv) => {
                let out = self.ir.out();
                self.ir.emit(ty, format_args!("load volatile {ty}, {out}"))
            }
        })
    }

    /// The address of a stack object.
    fn object(&mut self, id: FrameRef) -> Option<Value> {
        if let Some(&address) = self.objects.get(&id) {
            return Some(address);
        }
        let object = self.function.frame().object(id)?;
        let size = u32::try_from(object.size).ok()?.max(1);
        let ty = match object.stack_id {
            StackId::ScalableVector => Ty::int(8).shaped(Shape::Scalable(size)).to_string(),
            _ => format!("[{size} x i8]"),
        };
        let (pointer, space) = match self.target.arch() {
            Arch::Amdgpu => (amdgpu::PRIVATE, ", addrspace(5)"),
            Arch::Riscv => (self.ir.global, ""),
        };
        let address = self.ir.fresh(pointer);
        self.ir.lead(0, address, format_args!("alloca {ty}, align {}{space}", object.alignment.max(1)));
        self.objects.insert(id, address);
        Some(address)
    }

    /// An object that no instruction names still shapes the frame. It is used in the block that has the prologue.
    pub(super) fn use_idle_objects(&mut self, block: Block) {
        let (function, frame) = (self.function, self.function.frame());
        if frame.save_points.first().map_or(function.entry() != Some(block), |&point| point != function[block].number) {
            return;
        }
        for object in frame.objects.iter().filter(|object| !object.id.fixed) {
            let is_named =
                function.all_insts().any(|inst| function[inst].operands.contains(&Operand::Frame(object.id)));
            if let Some(address) = self.object(object.id).filter(|_| !is_named) {
                self.ir.effect(format_args!("store volatile i8 0, {address}"));
            }
        }
    }

    pub(super) fn load(&mut self, data: &InstData, ty: Ty, address: Value) -> Value {
        let (volatile, align) = access(data, ty);
        self.ir.emit(ty, format_args!("load {volatile}{ty}, {address}, align {align}"))
    }

    pub(super) fn store(&mut self, data: &InstData, value: Value, address: Value) {
        let (volatile, align) = access(data, value.ty);
        self.ir.effect(format_args!("store {volatile}{value}, {address}, align {align}"));
    }

    /// An atomic read-modify-write. It returns the old value.
    pub(super) fn update(&mut self, op: AtomicOp, address: Value, value: Value) -> Option<Value> {
        use IntOp::*;
        #[rustfmt::skip]
        let name = match op {
            AtomicOp::Exchange => "xchg", AtomicOp::Int(Add) => "add", AtomicOp::Int(Sub) => "sub",
            AtomicOp::Int(And) => "and", AtomicOp::Int(Nand) => "nand", AtomicOp::Int(Or) => "or",
            AtomicOp::Int(Xor) => "xor", AtomicOp::Int(Min) => "min", AtomicOp::Int(Max) => "max",
            AtomicOp::Int(MinU) => "umin", AtomicOp::Int(MaxU) => "umax", AtomicOp::Float(FloatOp::Add) => "fadd",
            AtomicOp::IncrementWrapping => "uinc_wrap", AtomicOp::DecrementWrapping => "udec_wrap",
            _ => return None,
        };
        let value = if name == "fadd" { self.ir.convert(value, Ty::float(value.ty.bits)) } else { value };
        Some(self.ir.kept(value.ty, format_args!("atomicrmw {name} {address}, {value} monotonic")))
    }
}

pub(super) fn is_volatile(data: &InstData) -> bool {
    data.memory.iter().any(|memory| memory.flags.contains(MemFlags::VOLATILE))
}

/// The keyword and the alignment of an access. One that is less aligned than its elements would be split.
fn access(data: &InstData, ty: Ty) -> (&'static str, u64) {
    let natural = 1 << (ty.bits / 8).max(1).trailing_zeros();
    let stated = data.memory.first().map_or(1, |memory| memory.alignment()).next_power_of_two();
    (if is_volatile(data) { "volatile " } else { "" }, stated.max(natural))
}
