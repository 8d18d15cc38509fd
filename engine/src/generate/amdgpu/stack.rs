//! Trips through the function's own stack, which give frame lowering addresses to resolve.
//!
//! Where an object lies is up to the passes, so an address is used only to reach its object.

use super::Generator;
use super::catalog::Group;
use super::names::Op;
use super::sources::Hint;
use super::values::{Kind, SCALAR, VECTOR, Value};
use crate::generate::Choose;
use crate::generate::builder::{StackObject, def};
use crate::isa::amdgpu::{Direction, Form, Isa, Role, Segment};
use crate::mir::{FrameRef, MemFlags, MemOperand, MemType, Operand};
use crate::target::RegClass;

const MOST_OBJECTS: usize = 4;

/// All accesses stay below this offset in their object.
const REACH: i64 = 64;

/// An object behind a large one lies beyond the reach of an offset field.
const SIZES: [i64; 5] = [REACH, REACH, REACH + 16, 4032, 8208];

/// Above 16, the frame is realigned.
const ALIGNMENTS: [i64; 5] = [16, 16, 16, REACH, 256];

/// Where one trip goes. The store and the load each compute the address in their own way.
#[derive(Clone, Copy)]
struct Slot {
    object: usize,
    /// Another object, and the number that decides between the two.
    other: Option<(usize, Value)>,
    /// A further offset, in a register.
    index: Option<Value>,
    offset: i64,
}

impl Slot {
    fn registers(self) -> impl Iterator<Item = Value> {
        self.other.map(|other| other.1).into_iter().chain(self.index)
    }
}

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

fn frame(object: usize) -> Operand {
    Operand::Frame(FrameRef { fixed: false, id: object as u32 })
}

impl Generator<'_, '_> {
    /// Stores a value, and loads all or some of it again, perhaps while SCC is live.
    pub fn stack_statement(&mut self) {
        let slot = self.slot();
        let [loads, stores] = &self.catalog.stack;
        let Some(store) = self.stack_form(stores, slot, u8::MAX) else { return };
        let Some(load) = self.stack_form(loads, slot, bytes_of(store)) else { return };
        self.stack_access(store, slot);
        self.interrupt();
        if self.u.chance(30) {
            self.operate_any(Group::ScalarCompare);
        }
        let loaded = self.stack_access(load, slot);
        self.values.extend(loaded);
        if self.scc_is_set {
            self.operate_any(Group::SccReader);
        }
    }

    fn stack_form(&mut self, forms: &[&'static Form], slot: Slot, most_bytes: u8) -> Option<&'static Form> {
        let is_divergent = slot.registers().any(|value| value.kind.is_vector());
        let mut forms = forms
            .iter()
            .copied()
            .filter(|form| bytes_of(form) <= most_bytes && (!is_divergent || form.position(Role::VAddr).is_some()));
        forms.nth(self.u.below(forms.clone().count()))
    }

    fn slot(&mut self) -> Slot {
        let object = self.stack_object();
        let other = self.u.chance(25).then(|| (self.stack_object(), self.any_word()));
        let index = self.u.chance(30).then(|| {
            let word = self.any_word();
            let and = if word.kind == SCALAR { Op::ScalarAnd } else { Op::VectorAnd };
            self.define(word.kind, and, [self.read(word), (REACH / 2).into()])
        });
        Slot { object, other, index, offset: self.u.pick(&[0, REACH / 4]) }
    }

    fn any_word(&mut self) -> Value {
        let kind = self.u.pick(&[SCALAR, VECTOR]);
        self.pick(kind)
    }

    /// One of the objects so far, or a new one.
    fn stack_object(&mut self) -> usize {
        let count = self.builder.stack_objects().len();
        if count == MOST_OBJECTS || (count > 0 && self.u.chance(35)) {
            return self.u.below(count);
        }
        let (size, alignment) = (self.u.pick(&SIZES) as u32, self.u.pick(&ALIGNMENTS) as u32);
        self.builder.add_stack_object(StackObject { size, alignment, is_scalable: false });
        self.declare_stack();
        count
    }

    fn stack_access(&mut self, form: &Form, mut slot: Slot) -> Option<Value> {
        let (kind, mut loaded) = (Kind::Vector(bytes_of(form).div_ceil(4)), None);
        let mut inst = form.build(self.names.target, |role, class| match role {
            Role::Dst => Some(def(loaded.insert(self.new_value(kind)).reg)),
            Role::Data(_) | Role::Old => {
                let value = self.pick(kind);
                Some(self.fit(value, class))
            }
            Role::VAddr => Some(self.stack_address(VECTOR, class, &mut slot)),
            Role::SAddr => Some(self.stack_address(SCALAR, class, &mut slot)),
            Role::Resource => Some(self.names.stack_resource.into()),
            Role::Offset(_) => Some(slot.offset.into()),
            _ => None,
        });
        let flags = if loaded.is_some() { MemFlags::LOAD } else { MemFlags::STORE };
        let memory_operand = MemOperand::new(flags, MemType::Scalar(8 * u32::from(bytes_of(form))));
        inst.memory.push(MemOperand { address_space: Some(5), ..memory_operand });
        self.append(inst);
        loaded
    }

    /// The object itself or its address in a register, to which the slot's offset may have been moved.
    fn stack_address(&mut self, kind: Kind, class: Option<RegClass>, slot: &mut Slot) -> Operand {
        let takes_object = kind == SCALAR || self.catalog.stack[0][0].position(Role::Resource).is_some();
        if takes_object && slot.registers().next().is_none() && self.u.chance(40) {
            return frame(slot.object);
        }
        let (bank, op) =
            if kind == SCALAR || self.u.chance(65) { (SCALAR, Op::ScalarMove) } else { (VECTOR, Op::VectorMove) };
        let mut address = self.define(bank, op, [frame(slot.object)]);
        let mut alignment = i64::from(self.builder.stack_objects()[slot.object].alignment);
        if let Some((other, decider)) = slot.other {
            let other_address = self.define(bank, op, [frame(other)]);
            address = self.either(decider, [address, other_address]);
            alignment = alignment.min(i64::from(self.builder.stack_objects()[other].alignment));
        }
        let constant = self.u.chance(60).then(|| Hint::Number(std::mem::take(&mut slot.offset)));
        let mut addends = [constant, slot.index.map(Hint::Value)];
        addends.rotate_left(self.u.below(2));
        for addend in addends.into_iter().flatten() {
            address = self.displaced(address, addend, alignment >= REACH);
        }
        let address = self.convert(address, kind);
        self.fit(address, class)
    }

    /// The first of `addresses` where `decider` is large, else the second.
    fn either(&mut self, decider: Value, addresses: [Value; 2]) -> Value {
        let test = [self.read(decider), 7.into()];
        let is_large = if decider.kind == SCALAR {
            self.emit(Op::ScalarAbove, test);
            if addresses[0].kind == SCALAR {
                return self.define(SCALAR, Op::ScalarSelect, addresses.map(|address| self.read(address)));
            }
            self.scc_is_set = true;
            self.mask_of_scc()
        } else {
            self.define(Kind::Mask, Op::VectorAbove, test)
        };
        let [large, small] = addresses.map(|address| self.convert(address, VECTOR));
        let (mask, plain) = (self.fit_to(Op::VectorSelect, 5, is_large), Operand::Imm(0));
        self.define(VECTOR, Op::VectorSelect, [plain, self.read(small), plain, self.read(large), mask])
    }

    /// `address` plus `addend`. In an aligned object, an OR does that too.
    fn displaced(&mut self, address: Value, addend: Hint, is_aligned: bool) -> Value {
        let is_scalar = address.kind == SCALAR && !matches!(addend, Hint::Value(index) if index.kind.is_vector());
        let op = match (is_scalar, is_aligned && self.u.chance(50)) {
            (true, true) => Op::ScalarOr,
            (true, false) => Op::ScalarAdd,
            (false, true) => Op::VectorOr,
            (false, false) => self.u.pick(&[Op::VectorAdd, Op::VectorAdd, Op::VectorAddCarryOut]),
        };
        let mut hints = [Hint::Value(address), addend];
        hints.rotate_left(self.u.below(2));
        let sum = self.operate_as(op, &hints);
        self.scc_is_set &= !is_scalar;
        sum.unwrap_or(address)
    }
}
