//! Trips through the function's own stack, which give frame lowering addresses to resolve.

use super::builder::{Builder, def};
use super::machine::Op;
use super::values::{Kind, SCALAR, VECTOR, Value};
use crate::generate::Choose;
use crate::isa::amdgpu::{Direction, Form, Isa, Role, Segment};
use crate::mir::{FrameRef, MemFlags, MemOperand, MemType, Operand};
use crate::target::RegClass;

/// The second object lies at an offset from the stack pointer, and the third beyond an offset field's reach.
const OBJECTS: [&str; 3] = [
    "  - { id: 0, size: 32, alignment: 16 }\n",
    "  - { id: 1, size: 4096, alignment: 16 }\n",
    "  - { id: 2, size: 32, alignment: 16 }\n",
];

/// The loads, then the stores, that instruction selection uses for the stack on this processor.
pub(super) fn stack_forms(isa: &'static Isa) -> [Vec<&'static Form>; 2] {
    let is_flat = ["architected-flat-scratch", "enable-flat-scratch"].iter().any(|name| isa.target.has_feature(name));
    // A buffer interleaves the lanes word by word.
    let (segment, widest) = if is_flat { (Segment::Scratch, 16) } else { (Segment::Buffer, 4) };
    [Direction::Load, Direction::Store].map(|direction| {
        let is_wanted = |form: &&Form| {
            let has_one_base = form.position(Role::VAddr).is_some() != form.position(Role::SAddr).is_some();
            let access = form.row.access().filter(|access| access.segment == segment && access.direction == direction);
            has_one_base && access.is_some_and(|access| access.bytes <= widest)
        };
        isa.forms().filter(is_wanted).collect()
    })
}

fn bytes_of(form: &Form) -> u8 {
    form.row.access().map_or(0, |access| access.bytes)
}

impl Builder<'_, '_> {
    /// Stores a value, and loads all or some of it again.
    pub fn stack_statement(&mut self) {
        let [loads, stores] = &self.catalog.stack;
        let store = self.u.pick(stores);
        let mut loads = loads.iter().filter(|load| bytes_of(load) <= bytes_of(store));
        let Some(load) = loads.nth(self.u.below(loads.clone().count())) else { return };
        let (object, offset) = (self.u.pick(&[0, 0, 1, 1, 2]), self.u.pick(&[0, 16]));
        self.stack_objects = self.stack_objects.max(object + 1);
        self.function.header.set_raw(format!("stack:\n{}", OBJECTS[..self.stack_objects].concat()));
        self.declare_stack();

        let object = FrameRef { fixed: false, id: object as u32 };
        self.stack_access(store, object, offset);
        self.interrupt();
        let loaded = self.stack_access(load, object, offset);
        self.values.extend(loaded);
    }

    fn stack_access(&mut self, form: &Form, object: FrameRef, mut offset: i64) -> Option<Value> {
        let (kind, mut loaded) = (Kind::Vector(bytes_of(form).div_ceil(4)), None);
        let mut inst = form.build(self.machine.target, |role, class| match role {
            Role::Dst => Some(def(loaded.insert(self.new_value(kind)).reg)),
            Role::Data(_) | Role::Old => {
                let value = self.pick(kind);
                Some(self.fit(value, class))
            }
            Role::VAddr => Some(self.stack_address(VECTOR, class, object, &mut offset)),
            Role::SAddr => Some(self.stack_address(SCALAR, class, object, &mut offset)),
            Role::Resource => Some(self.machine.stack_resource.into()),
            Role::Offset(_) => Some(offset.into()),
            _ => None,
        });
        let flags = if loaded.is_some() { MemFlags::LOAD } else { MemFlags::STORE };
        let promise = MemOperand::new(flags, MemType::Scalar(8 * u32::from(bytes_of(form))));
        inst.memory.push(MemOperand { address_space: Some(5), ..promise });
        self.append(inst);
        loaded
    }

    /// The object itself or its address in a register, to which `offset` may have been moved.
    fn stack_address(&mut self, kind: Kind, class: Option<RegClass>, object: FrameRef, offset: &mut i64) -> Operand {
        let takes_object = kind == SCALAR || self.catalog.stack[0][0].position(Role::Resource).is_some();
        if takes_object && self.u.chance(40) {
            return Operand::Frame(object);
        }
        let is_scalar = kind == SCALAR || self.u.chance(50);
        let (bank, op) = if is_scalar { (SCALAR, Op::ScalarMove) } else { (VECTOR, Op::VectorMove) };
        let mut address = self.define(bank, op, [Operand::Frame(object)]);
        if self.u.chance(60) {
            let addend = self.constant(SCALAR, std::mem::take(offset));
            let operands = [self.read(addend), self.read(address)];
            address = match bank {
                SCALAR => self.define(bank, Op::ScalarAdd, operands),
                _ => self.define(bank, Op::VectorAdd, operands.into_iter().chain([0.into()])),
            };
        }
        let address = self.convert(address, kind);
        self.fit(address, class)
    }
}
