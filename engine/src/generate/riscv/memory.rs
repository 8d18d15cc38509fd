//! Addresses, memory operands and stack objects.
//!
//! Pointers never mix with data. Every address is aligned to its access, and lies near one of the
//! pointer arguments, so a function can also run on real memory.

use super::Generator;
use super::config::Feature;
use super::emit::Draft;
use super::operation::Pending;
use super::value::{Value, Want};
use crate::generate::Choose;
use crate::generate::builder::StackObject;
use crate::isa::riscv::{ScalarInst, ScalarMeaning, Sew};
use crate::mir::{FrameRef, MemFlags, MemOperand, MemType, Operand, VReg};
use crate::target::InstFlags;

/// How far a loop advances its pointers on each trip.
pub(super) const LOOP_STEP: i64 = 256;
/// The room in the output for each vector register stored. Results overlap at a VLEN above 256.
const REGISTER_BYTES: i64 = 32;
/// Offsets stay below this, to fit in 12 bits.
const OFFSET_LIMIT: i64 = 2048;
/// The size of an unused stack object that keeps others away from the stack and frame pointers.
const PADDING: u32 = 4104;
/// Which argument points to the constants.
const CONSTANTS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Region {
    /// Each result has its own place here. It may be undefined.
    Output,
    /// Holds only defined values.
    Input,
    /// Is never written.
    Constants,
    /// An offset within a stack object.
    Stack(FrameRef, i64),
}

#[derive(Default)]
pub(super) struct Frame {
    pub has_calls: bool,
    pub has_pool: bool,
    /// The size of each object, and whether it is in units of VLEN / 64.
    objects: Vec<(u32, bool)>,
    /// How much of the output is taken.
    pub output_end: i64,
}

impl Generator<'_, '_> {
    pub(super) fn region_to_load(&mut self, want: Want) -> Region {
        if self.applies(Feature::Invariant) {
            Region::Constants
        } else if !want.must_be_defined && self.u.chance(8) {
            Region::Output
        } else {
            Region::Input
        }
    }

    /// A store of a value that meets `want`.
    pub(super) fn draft_store(&mut self, want: Want, region: Region) -> Option<Draft> {
        let candidates = self.catalog.stores(want.ty);
        let is_free = region == Region::Output && self.u.chance(45);
        let store = is_free.then(|| self.any_entry(candidates, want)).flatten().or(candidates.plain)?;
        Some(self.draft(store, want, region, &[]).draft)
    }

    /// A value that is stored in a new stack object and loaded again.
    pub(super) fn through_stack(&mut self, want: Want) -> Option<Value> {
        let load = self.catalog.makers(want.ty).plain?;
        let size = if want.ty.is_scalar() { self.u.pick(&[8, 8, 16, 64, 2040]) } else { 8 * want.ty.registers() };
        if self.frame.objects.is_empty() && self.applies(Feature::LargeFrame) {
            self.frame.objects.push((PADDING, false));
        }
        let frame = FrameRef { fixed: false, id: self.frame.objects.len() as u32 };
        self.frame.objects.push((size, !want.ty.is_scalar()));
        if frame.id == 1 && self.applies(Feature::LargeFrame) {
            self.frame.objects.push((PADDING, false));
        }
        let places = if want.ty.is_scalar() { size / 8 } else { 1 };
        let region = Region::Stack(frame, 8 * self.u.below(places as usize) as i64);
        let store = self.draft_store(Want { seed: None, ..want }, region)?;
        self.builder.emit(&store);
        if self.u.chance(50) {
            self.interruption(want.deeper().depth);
        }
        Some(self.instantiate(load, Want::new(want.ty, want.avl, 0), region))
    }

    /// The base of a scalar or whole-register access, and the offset if it has one.
    pub(super) fn scalar_address(&mut self, inst: &ScalarInst, pending: &mut Pending) -> (Operand, Option<i64>) {
        let (ScalarMeaning::Load { bytes, .. } | ScalarMeaning::Store { bytes }) = inst.meaning else {
            return (self.vector_address(Sew::E64, pending).into(), None);
        };
        self.describe_access(MemType::Scalar(8 * bytes), None, pending);
        let (base, offset) = self.place(bytes.into(), 8, pending);
        (base, Some(offset))
    }

    pub(super) fn vector_address(&mut self, element: Sew, pending: &mut Pending) -> VReg {
        self.describe_access(MemType::UnknownSize, Some(element.bytes().into()), pending);
        let (base, offset) = self.place(8, REGISTER_BYTES * i64::from(pending.want.ty.registers()), pending);
        base.vreg().filter(|_| offset == 0).unwrap_or_else(|| self.builder.op(self.names.addi, [base, offset.into()]))
    }

    fn is_store(&self, pending: &Pending) -> bool {
        self.builder.target().desc(pending.draft.opcode).is(InstFlags::MAY_STORE)
    }

    fn describe_access(&mut self, ty: MemType, align: Option<u64>, pending: &mut Pending) {
        let flags = if self.is_store(pending) { MemFlags::STORE } else { MemFlags::LOAD };
        let mut memory = MemOperand { align, ..MemOperand::new(flags, ty) };
        match pending.region {
            Region::Constants => memory.flags |= MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE,
            Region::Stack(frame, offset) => {
                let offset = if offset == 0 { String::new() } else { format!(" + {offset}") };
                memory.pointer = Some(self.builder.add_text(&format!("%stack.{}{offset}", frame.id)));
            }
            Region::Input | Region::Output if self.applies(Feature::Volatile) => memory.flags |= MemFlags::VOLATILE,
            Region::Input | Region::Output => {}
        }
        if !matches!(pending.region, Region::Input | Region::Constants) {
            pending.defined = None;
        }
        pending.draft.memory = Some(memory);
    }

    /// A base and an offset for an access that takes `size` bytes.
    fn place(&mut self, align: i64, size: i64, pending: &Pending) -> (Operand, i64) {
        let near = |this: &mut Self| if this.u.chance(55) { align * this.u.between(0, 64 / align) } else { 0 };
        let (base, offset) = match pending.region {
            Region::Stack(frame, offset) => return (Operand::Frame(frame), offset),
            Region::Output if self.is_store(pending) => {
                let start = Some(self.frame.output_end).filter(|&end| end < OFFSET_LIMIT).unwrap_or(0);
                self.frame.output_end = start + size;
                (self.bases[0], start)
            }
            Region::Output => (self.bases[0], (self.frame.output_end - size).clamp(0, OFFSET_LIMIT - 8)),
            Region::Input => (self.bases[1], near(self)),
            Region::Constants if self.applies(Feature::ConstantPool) => {
                return (self.pool_address().into(), near(self));
            }
            Region::Constants => (self.argument(CONSTANTS), near(self)),
        };
        let base = if self.applies(Feature::ComputedAddresses) { self.displaced(base) } else { base };
        (base.into(), offset)
    }

    /// `base` plus a constant, a scaled index, or both.
    fn displaced(&mut self, mut base: VReg) -> VReg {
        let kind = self.u.below(4);
        if kind < 2 {
            let distance = self.u.pick(&[8, 16, -8, 512, 2040, -2048]);
            base = self.add(base, distance);
        }
        if kind == 0 {
            return base;
        }
        let any = self.defined_scalar();
        let mut index = self.low_bits(any, 7);
        if kind == 2 {
            let distance = self.u.pick(&[1, -1, 4, 255, 256, -256]);
            index = self.add(index, distance);
        }
        match self.names.sh3add.filter(|_| self.u.chance(50)) {
            Some(sh3add) => self.builder.op(sh3add, [index.into(), base.into()]),
            None => {
                let scaled = self.builder.op(self.names.slli, [index.into(), 3.into()]);
                self.builder.op(self.names.add, [base.into(), scaled.into()])
            }
        }
    }

    /// A small multiple of the size of an element.
    pub(super) fn stride(&mut self, element: Sew) -> VReg {
        let bytes = i64::from(element.bytes());
        if self.u.chance(30) {
            let any = self.defined_scalar();
            return self.low_bits(any, 3 * bytes);
        }
        let elements = self.u.pick(&[2, 1, 3, 0, -1]);
        self.constant(elements * bytes)
    }

    /// Writes the header's keys for calls, constants and stack objects.
    pub(super) fn declare_frame(&mut self) {
        if self.frame.has_calls {
            self.builder.declare_calls();
        }
        if self.frame.has_pool {
            self.builder.declare(super::pool::DECLARATION);
        }
        for &(size, is_scalable) in &self.frame.objects {
            let is_overaligned = self.u.chance(self.features.rate(Feature::Overaligned));
            let alignment = if is_overaligned { self.u.pick(&[16, 32, 64]) } else { 8 };
            self.builder.add_stack_object(StackObject { size, alignment, is_scalable });
        }
    }
}
