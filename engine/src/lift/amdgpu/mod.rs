//! AMDGPU's instructions, as one lane sees them.
//!
//! A lane mask is an `i1`, and so is exec, which starts out true. A value in an SGPR is `inreg`.

mod alu;
mod control;
mod float;
mod integer;
mod memory;

use super::Lifter;
use super::builder::Builder;
use super::registers::Content;
use super::value::{Ty, Value};
use crate::isa::amdgpu::{Bank, Form, Isa, Kind, Lanewise, Place, Role};
use crate::mir::{Function, InstData, Reg, RegOperand};
use crate::target::{Arch, PhysReg, Target};

/// An address in a lane's stack.
pub(super) const PRIVATE: Ty = Ty::pointer(5, 32);

fn place(function: &Function, reg: Reg) -> Option<Place> {
    let target = function.target();
    (target.arch() == Arch::Amdgpu).then(|| Isa::of(target).place(reg.phys()?)).flatten()
}

fn starts_at(function: &Function, reg: Reg, first: u16) -> bool {
    place(function, reg).is_some_and(|place| (place.bank, place.first) == (Bank::Sgpr, first))
}

pub(super) fn is_exec(function: &Function, reg: Reg) -> bool {
    starts_at(function, reg, Place::EXEC)
}

/// Whether `reg` is exec or `$vcc`. In wave32 the low half stands for all of it.
pub(super) fn is_mask(function: &Function, reg: Reg) -> bool {
    is_exec(function, reg) || starts_at(function, reg, Place::VCC)
}

pub(super) fn is_uniform(function: &Function, reg: Reg) -> bool {
    Isa::of(function.target()).bank(function, reg) == Some(Bank::Sgpr)
}

pub(super) fn whole_type(function: &Function, reg: Reg) -> Ty {
    let bits = match (reg.virt(), place(function, reg)) {
        _ if starts_at(function, reg, Place::SCC) => Some(1),
        (Some(reg), _) => function[reg].class().map(|class| function.target().class_bits(class)),
        (None, place) => place.map(|place| if place.half.is_some() { 16 } else { 32 * u32::from(place.dwords) }),
    };
    Ty::int(bits.unwrap_or(32).max(1))
}

/// A lane mask as a number.
pub(super) fn ballot(ir: &mut Builder, target: Target, bit: Value) -> Value {
    ir.intrinsic("amdgcn.ballot", Ty::int(Isa::of(target).masks.lanes), &[bit])
}

/// An instruction with the roles of its operands.
#[derive(Clone, Copy)]
struct Decoded<'a> {
    data: &'a InstData,
    form: &'static Form,
}

impl Decoded<'_> {
    fn at(self, role: Role) -> Option<usize> {
        self.form.position(role)
    }

    fn imm(self, role: Role) -> Option<i64> {
        self.data.imm(self.at(role)?)
    }

    fn is_set(self, role: Role) -> bool {
        self.imm(role).is_some_and(|value| value != 0)
    }
}

impl Lifter<'_> {
    pub(super) fn amdgpu(&mut self, data: &InstData) -> Option<()> {
        let inst = Decoded { data, form: Isa::of(self.target).decode(data.opcode)? };
        match inst.form.row.kind {
            Kind::Alu(alu) => self.alu(inst, &alu),
            Kind::Memory(access) => self.access(inst, access),
            Kind::Control(control) => self.control(inst, control),
            Kind::Lanewise(Lanewise::WholeWave) => self.lane_intrinsic(inst, "strict.wwm"),
            Kind::Lanewise(Lanewise::WholeQuad) => self.lane_intrinsic(inst, "wqm"),
            Kind::Lanewise(Lanewise::SetInactive) => self.lane_intrinsic(inst, "set.inactive"),
            Kind::Lanewise(Lanewise::SwapHalves) => self.lane_intrinsic(inst, "permlane64"),
            Kind::Lanewise(_) | Kind::Dual(_) => None,
        }
    }

    fn role(&mut self, inst: Decoded, role: Role, ty: Ty) -> Option<Value> {
        self.read(inst.data, inst.at(role)?, ty)
    }

    /// An intrinsic that takes the sources of `inst` as they are.
    fn lane_intrinsic(&mut self, inst: Decoded, name: &str) -> Option<()> {
        let roles = [Role::Src(0), Role::Src(1), Role::Old].into_iter();
        let sources: Vec<_> = roles.filter_map(|role| self.role(inst, role, Ty::I32)).collect();
        let value = self.ir.intrinsic(&format!("amdgcn.{name}"), Ty::I32, &sources);
        self.define(inst.data, inst.at(Role::Dst)?, value)
    }

    /// SCC, or the lane's bit of `$vcc` or exec.
    fn flag(&mut self, reg: PhysReg) -> Value {
        let content = self.content(&RegOperand::read(reg));
        self.typed(content, Ty::BOOL)
    }

    fn set_flag(&mut self, reg: PhysReg, value: Value) {
        self.write(&RegOperand::def(reg), Content::Known(value));
    }
}
