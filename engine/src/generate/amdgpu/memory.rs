//! Loads and stores.
//!
//! Each lane has memory of its own, because passes may reorder accesses that cannot alias within
//! one lane: the bytes behind a VGPR pointer, or a stretch that its lane number selects. Scalar
//! loads read only memory that nothing writes, because the scalar cache does not see stores.

use super::Generator;
use super::config::Feature;
use super::names::{MAX_WORDS, Op};
use super::values::{Kind, SCALAR, VECTOR, Value};
use crate::generate::Choose;
use crate::generate::builder::def;
use crate::isa::amdgpu::{Access, Direction, Form, Isa, Role, Segment};
use crate::mir::{MemFlags, MemOperand, MemType, Operand};

/// Statements use the bytes below, and observers those from here on, each its own.
const FIRST_RESULT: i64 = 128;
const BYTES_PER_POINTER: i64 = 256;

/// Distances from a VGPR pointer around the reach of an offset field.
const FAR: [i64; 5] = [1792, 2048, 4096, 6144, 8192];

/// The logarithm of the distance between the stretches of two lanes.
const LANE_SHIFT: i64 = 10;

/// The memory instructions of one processor.
#[derive(Default)]
pub(super) struct Accesses {
    /// Indexed by whether they need a lane's offset, then by whether they store.
    vector: [[Vec<&'static Form>; 2]; 2],
    scalar: Vec<&'static Form>,
    /// Global accesses of whole words through a VGPR pointer, by whether they store, then by width.
    plain: [[Option<&'static Form>; MAX_WORDS as usize]; 2],
}

impl Accesses {
    pub fn of(isa: &'static Isa) -> Accesses {
        let mut accesses = Accesses::default();
        for (form, access) in isa.forms().filter_map(|form| Some((form, form.row.access()?))) {
            let (stores, has_base) = (access.direction == Direction::Store, form.position(Role::SAddr).is_some());
            let list = match access.segment {
                Segment::Scalar => &mut accesses.scalar,
                Segment::Global | Segment::Flat => &mut accesses.vector[usize::from(has_base)][usize::from(stores)],
                Segment::Lds => &mut accesses.vector[1][usize::from(stores)],
                _ => continue,
            };
            // Passes merge and fold accesses of one or two words most.
            let is_common =
                matches!(access.bytes, 4 | 8) && access.pair_stride.is_none() && access.segment != Segment::Flat;
            list.extend(std::iter::repeat_n(form, if is_common { 64 / usize::from(access.bytes) } else { 1 }));
            if access.segment == Segment::Global && !has_base && access.bytes >= 4 {
                accesses.plain[usize::from(stores)][usize::from(access.bytes / 4 - 1)] = Some(form);
            }
        }
        accesses
    }
}

#[derive(Default)]
pub(super) struct Addresses {
    /// Where each lane's stretch starts.
    lane_offset: Option<Value>,
    result_bytes: i64,
}

/// Where an access goes: which of the two pointers, and how far from it.
#[derive(Clone, Copy)]
struct Location {
    pointer: usize,
    offset: i64,
}

fn words_of(access: &Access) -> u8 {
    access.bytes.div_ceil(4)
}

fn alignment_of(access: &Access) -> i64 {
    access.bytes.next_power_of_two().into()
}

impl Generator<'_, '_> {
    /// Computes the offset that LDS accesses and accesses with a scalar base need. It must dominate them all.
    pub fn compute_lane_offset(&mut self) {
        let mut lane = self.define(VECTOR, Op::CountLowLanes, [(-1).into(), 0.into()]);
        if !self.names.target.is_wave32() {
            lane = self.define(VECTOR, Op::CountHighLanes, [(-1).into(), self.read(lane)]);
        }
        self.addresses.lane_offset =
            Some(self.define(VECTOR, Op::VectorShiftLeft, [LANE_SHIFT.into(), self.read(lane)]));
    }

    fn vector_form(&mut self, direction: Direction) -> Option<&'static Form> {
        let by_lane = self.addresses.lane_offset.is_some() && self.u.chance(75);
        self.u.pick_any(&self.catalog.accesses.vector[usize::from(by_lane)][usize::from(direction == Direction::Store)])
    }

    /// Mostly near the start, so that accesses overlap.
    fn location(&mut self, form: &Form) -> Location {
        let alignment = form.row.access().map_or(1, alignment_of);
        let end = if self.u.chance(25) { FIRST_RESULT / 2 } else { 16 };
        Location { pointer: usize::from(self.u.chance(20)), offset: self.u.between(0, end - 1) / alignment * alignment }
    }

    pub fn access_statement(&mut self, direction: Direction) {
        let Some(form) = self.vector_form(direction) else { return };
        let location = self.location(form);
        let loaded = self.access(form, location, None);
        self.values.extend(loaded);
    }

    pub fn scalar_load_statement(&mut self) {
        let Some(form) = self.u.pick_any(&self.catalog.accesses.scalar) else { return };
        let location = self.location(form);
        let loaded = self.access(form, location, None);
        self.values.extend(loaded);
    }

    /// A few accesses of one kind to adjacent memory, in either order, perhaps with something between them.
    pub fn neighbouring_accesses(&mut self) {
        let form = match self.u.below(5) {
            0 | 1 => self.vector_form(Direction::Load),
            2 | 3 => self.vector_form(Direction::Store),
            _ => self.u.pick_any(&self.catalog.accesses.scalar),
        };
        let Some(form) = form else { return };
        let (start, step) = (self.location(form), form.row.access().map_or(1, alignment_of));
        let count = self.u.between(2, 4).min(FIRST_RESULT / 2 / step);
        let (first, stride) = (self.u.between(0, count - 1), self.u.pick(&[1, 1, count - 1]));
        for index in 0..count {
            let offset = start.offset + step * ((first + stride * index) % count);
            let loaded = self.access(form, Location { offset, ..start }, None);
            self.values.extend(loaded);
            if self.sometimes(Feature::Interruptions, 25) {
                let direction = self.u.pick(&[Direction::Store, Direction::Load]);
                self.access_statement(direction);
            }
            self.interrupt();
        }
    }

    /// A load of `kind` that no pass can recompute more cheaply. `index` tells it from others.
    pub fn load_of(&mut self, kind: Kind, index: i64) -> Option<Value> {
        let (accesses, words) = (&self.catalog.accesses, kind.words());
        let is_wanted = |form: &&Form| form.row.access().is_some_and(|access| words_of(access) == words);
        let form = match kind {
            Kind::Vector(_) => accesses.plain[0][usize::from(words - 1)]?,
            _ => accesses.scalar.iter().copied().find(is_wanted)?,
        };
        let offset = index * 4 * i64::from(words);
        let pointer = (offset / BYTES_PER_POINTER % 2) as usize;
        self.access(form, Location { pointer, offset: offset % BYTES_PER_POINTER }, None)
    }

    /// Stores a vector where nothing overwrites it. Returns whether there was room.
    pub fn store_result(&mut self, value: Value) -> bool {
        let bytes = 4 * i64::from(value.kind.words().next_power_of_two());
        let offset = (FIRST_RESULT + self.addresses.result_bytes + bytes - 1) / bytes * bytes;
        let form = self.catalog.accesses.plain[1][usize::from(value.kind.words() - 1)];
        let Some(form) = form.filter(|_| offset + bytes <= BYTES_PER_POINTER) else { return false };
        self.addresses.result_bytes = offset + bytes - FIRST_RESULT;
        self.access(form, Location { pointer: 0, offset }, Some(value));
        true
    }

    /// Emits one access, and returns what it loads. It leaves SCC and VCC alone.
    fn access(&mut self, form: &'static Form, mut location: Location, data: Option<Value>) -> Option<Value> {
        let access = form.row.access()?;
        let (mut loaded, offset) = (None, location.offset);
        let mut inst = form.build(self.names.target, |role, class| {
            let value = match role {
                Role::Dst => {
                    let words = words_of(access) * if access.pair_stride.is_some() { 2 } else { 1 };
                    let kind = self.catalog.result_kind(class, words);
                    let target = self.names.target;
                    let class = match words {
                        ..=MAX_WORDS => self.narrowed_class(kind, class),
                        _ => target.subclasses(class?).find(|&class| target.is_allocatable(class))?,
                    };
                    return Some(def(loaded.insert(Value::new(self.builder.new_vreg(class), kind)).reg));
                }
                Role::Offset(index) => return Some(self.offset_field(access, location, index)),
                Role::Data(_) | Role::Old => data.unwrap_or_else(|| self.pick(Kind::Vector(words_of(access)))),
                Role::SAddr => {
                    let pointer = self.names.scalar_pointers[usize::from(access.segment != Segment::Scalar)];
                    self.input(pointer, Kind::Scalar(2))
                }
                Role::SOffset => self.constant(SCALAR, std::mem::take(&mut location.offset)),
                Role::VAddr if access.segment == Segment::Lds || form.position(Role::SAddr).is_some() => {
                    self.addresses.lane_offset?
                }
                Role::VAddr => self.vector_address(&mut location),
                _ => return None,
            };
            Some(self.fit(value, class))
        });
        let mut memory_operand = self.memory_operand(access);
        // Both pointers are aligned, and IR often knows that.
        let alignment = 1 << (offset | 16).trailing_zeros();
        memory_operand.align = (alignment > memory_operand.alignment() && self.u.chance(40)).then_some(alignment);
        // A merged LDS access lists the memory operands of its parts, but equal ones only once.
        if access.segment == Segment::Lds && offset != 0 {
            memory_operand.pointer = Some(self.builder.add_text(&format!("unknown-address + {offset}")));
        }
        inst.memory.extend(std::iter::repeat_n(memory_operand, if access.pair_stride.is_some() { 2 } else { 1 }));
        self.append(inst);
        loaded.map(|value| match value.kind.words() {
            words if words > MAX_WORDS => {
                value.part(self.u.below((words / MAX_WORDS).into()) as u8 * MAX_WORDS, MAX_WORDS)
            }
            _ => value,
        })
    }

    /// The two offsets of a pair count in strides, and must differ.
    fn offset_field(&self, access: &Access, location: Location, index: u8) -> Operand {
        access
            .pair_stride
            .map_or(location.offset, |stride| location.offset / i64::from(stride) + i64::from(index))
            .into()
    }

    /// A pointer, to which some of the offset may have been added.
    fn vector_address(&mut self, location: &mut Location) -> Value {
        let pointer = self.input(self.names.vector_pointers[location.pointer], Kind::Vector(2));
        if self.config.mixes_banks || !self.sometimes(Feature::AddressSums, 50) {
            return pointer;
        }
        let distance = if self.u.chance(30) { self.u.pick(&FAR) } else { 0 };
        let offset = self.constant(SCALAR, std::mem::take(&mut location.offset) + distance);
        let [low, high, carry, unused] = [VECTOR, VECTOR, Kind::Mask, Kind::Mask].map(|kind| {
            let class = if kind == VECTOR { self.class(kind) } else { self.names.mask_classes[1] };
            Value::new(self.builder.new_vreg(class), kind)
        });
        let (halves, zero) = ([0, 1].map(|word| self.read(pointer.part(word, 1))), Operand::Imm(0));
        self.emit(Op::VectorAddCarryOut, [def(low.reg), def(carry.reg), halves[0], self.read(offset), zero]);
        self.emit(Op::VectorAddCarry, [def(high.reg), def(unused.reg), halves[1], zero, self.read(carry), zero]);
        self.concatenate(Kind::Vector(2), &[low, high])
    }

    fn memory_operand(&mut self, access: &Access) -> MemOperand {
        let mut flags = if access.direction == Direction::Load { MemFlags::LOAD } else { MemFlags::STORE };
        if access.segment != Segment::Scalar {
            flags.set(MemFlags::VOLATILE, self.sometimes(Feature::Volatile, 30));
        } else if !self.has(Feature::Calls) && self.u.chance(70) {
            flags |= MemFlags::DEREFERENCEABLE | MemFlags::INVARIANT;
        }
        let address_space = match access.segment {
            Segment::Global => Some(1),
            Segment::Lds => Some(3),
            Segment::Scalar => Some(if flags.contains(MemFlags::INVARIANT) { 4 } else { 1 }),
            _ => None,
        };
        MemOperand { address_space, ..MemOperand::new(flags, MemType::Scalar(8 * u32::from(access.bytes))) }
    }
}
