//! The stack frame.
//!
//! Until the frame is lowered each object has an address of our choosing; afterwards the code computes
//! addresses from the stack pointer. Passes may change the layout, so a value that is known to be such an
//! address may be offset and dereferenced, but is undefined wherever the world could see it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::access::Location;
use super::backend::Platform;
use super::stop::Stop;
use super::survey::Survey;
use crate::mir::{FrameObject, FrameRef, Function, MemOperand, ObjectKind, Operand, StackId};
use crate::semantics::{Word, low_bits};

/// The alignment of the stack pointer.
const STACK_ALIGNMENT: u64 = 16;
/// How far a function that is not lowered may move the stack pointer. It starts this far from the caller's.
const DYNAMIC_ROOM: u64 = 1 << 20;
/// The objects of a mirrored layout stay clear of the stack pointer up to this size.
const MIRRORED_ROOM: u64 = 1 << 22;
/// How far outside the frame a base register may point, so that an offset of 12 bits leads back into it.
const OFFSET_REACH: u64 = 0x900;
/// How much of the caller's frame is watched.
const CALLERS_BYTES: u64 = 0x1000;

/// One way to place the frame. The others show what depends on the usual one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Layout {
    shift: u64,
    placement: Placement,
}

/// Where the objects are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Placement {
    /// Far from the stack pointer, and away from the powers of two near which computed values gather.
    Apart,
    /// As far from the end of the stack as they usually are from its start.
    Mirrored,
    /// Next to the caller's frame, where lowering will put them.
    AtCaller,
    /// Without regard to `local-offset`. An llc that starts from MIR does not know that code relies on it.
    Scattered,
    /// This one is at address 0.
    Lowest(FrameRef),
}

impl Layout {
    pub const USUAL: Layout = Layout { shift: 0, placement: Placement::Apart };

    /// Each bit of an address differs from the usual one in one of these. A kernel's frame starts at 0, where a sum has no carry.
    pub fn others(function: &Function) -> impl Iterator<Item = Layout> {
        let shifted = [0x15_5554, 0x0a_aaa8, 0x1e_dcbc].map(|shift| Layout { shift, ..Layout::USUAL });
        let objects = function.frame().objects.iter().filter(|_| function.info().is_entry_function).take(8);
        let lowest = objects.map(|object| Layout { shift: 0x1f_0000, placement: Placement::Lowest(object.id) });
        let moved = [Placement::Mirrored, Placement::AtCaller].map(|placement| Layout { shift: 0, placement });
        shifted.into_iter().chain(moved).chain(lowest)
    }

    /// The layout without a block of locals, if frame lowering did not keep that of `candidate`.
    pub fn without_lost_block(candidate: &Function) -> Option<Layout> {
        let frame = candidate.frame();
        let mut bases = frame.objects.iter().filter_map(|it| Some(it.offset.wrapping_sub(it.local_offset?)));
        let is_lost = frame.stack_size > 0 && bases.next().is_some_and(|first| bases.any(|base| base != first));
        is_lost.then_some(Layout { shift: 0, placement: Placement::Scattered })
    }
}

/// An object during one of its lifetimes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ObjectId(usize, u32);

#[derive(Clone)]
pub(super) struct Object {
    pub id: ObjectId,
    pub bytes: Range<u64>,
    pub is_writable: bool,
    /// What the frame promises. It is 1 where the caller or the code itself places the object.
    pub alignment: u64,
    /// Whether a `LIFETIME_START` names it.
    is_scoped: bool,
    /// The lanes in which it is alive.
    alive: u64,
}

#[derive(Default)]
pub(super) struct Frame {
    /// Whether the prologue and the epilogue are there.
    pub has_epilogue: bool,
    /// Whether the function must restore the callee-saved registers.
    pub must_restore: bool,
    /// Whether a pass lays out this frame, so that only its objects may be accessed.
    pub is_private: bool,
    pub allocates_dynamically: bool,
    /// Where the caller left the stack pointer, and where it starts in this function.
    pub caller_sp: u64,
    pub start_sp: u64,
    grows_up: bool,
    /// How much of a dynamic allocation may be there only to align it.
    dynamic_padding: u64,
    bits: u32,
    /// In address order up to `static_count`, and then those that are allocated dynamically.
    objects: Vec<Object>,
    static_count: usize,
    positions: FxHashMap<FrameRef, usize>,
    /// The addresses that frame lowering will replace.
    provisional: Range<u64>,
    /// All the values that are taken for addresses in the frame.
    addresses: Vec<Range<u64>>,
    /// It contains those, and all objects.
    hull: Range<u64>,
    argument_bytes: u64,
    /// The stack pointer after the latest instruction, and how many lifetimes have started.
    last_sp: u64,
    lifetimes: u32,
}

impl Frame {
    pub fn of(function: &Function, survey: &Survey, platform: &Platform, layout: Layout) -> Result<Frame, Stop> {
        let (info, stack, grows_up) = (function.frame(), &platform.stack, platform.stack_grows_up);
        let is_said = info.stack_size > 0 || (platform.saves_registers_once && info.is_callee_saved_info_valid);
        let has_epilogue = !survey.has_frame_indices && (survey.has_frame_code || is_said);
        let shift = layout.shift / STACK_ALIGNMENT * STACK_ALIGNMENT;
        let caller_sp = if grows_up { stack.start + 0x1_3000 + shift } else { stack.end - 0x1_f010 - shift };
        // Before lowering, the stack pointer points at outgoing arguments, clear of the incoming ones.
        let dynamic = info.objects.iter().filter(|object| object.kind == ObjectKind::VariableSized);
        let allocates_dynamically = !has_epilogue && dynamic.clone().next().is_some();
        let room = if survey.has_frame_indices || allocates_dynamically { DYNAMIC_ROOM } else { 0 };
        let is_argument =
            |object: &&FrameObject| object.id.fixed && object.kind == ObjectKind::Default && object.offset >= 0;
        let argument_ends =
            info.objects.iter().filter(is_argument).map(|object| object.size.saturating_add(object.offset as u64));
        let mut frame = Frame {
            has_epilogue,
            must_restore: has_epilogue,
            is_private: survey.has_frame_indices,
            allocates_dynamically,
            caller_sp,
            start_sp: if grows_up { caller_sp + room } else { caller_sp - room },
            grows_up,
            dynamic_padding: dynamic
                .map(|object| object.alignment)
                .filter(|&it| it > STACK_ALIGNMENT)
                .max()
                .unwrap_or(0),
            bits: platform.stack_bits,
            argument_bytes: argument_ends.max().unwrap_or(0).min(0x1_0000),
            ..Frame::default()
        };
        frame.place_objects(function, survey, platform, layout)?;
        if layout != Layout::USUAL {
            // Only the concrete bits of such a run count.
            return Ok(frame);
        }
        let near = |sp: u64, reach: u64| if grows_up { sp..sp + reach } else { sp - reach..sp + OFFSET_REACH };
        // Realignment and scalable vectors move the stack pointer further than the stated size.
        let unstated = info.objects.iter().map(|object| match object.stack_id {
            StackId::ScalableVector => object.size.saturating_mul(u64::from(platform.vlen / 64)),
            _ => object.alignment,
        });
        let depth = unstated.fold(info.stack_size, u64::saturating_add).min(DYNAMIC_ROOM) + OFFSET_REACH;
        frame.addresses = match () {
            // No number gets there by chance.
            () if platform.stack_bits == 64 => vec![stack.clone()],
            // These addresses are small, and too like other numbers.
            () if grows_up => vec![frame.provisional.clone()],
            () => vec![frame.provisional.clone(), near(caller_sp, depth)],
        };
        frame.addresses.extend(frame.allocates_dynamically.then(|| near(frame.start_sp, 0x1_0000)));
        let ranges = frame.addresses.iter().chain(frame.objects.iter().map(|object| &object.bytes));
        let hull =
            ranges.filter(|range| !range.is_empty()).cloned().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        frame.hull = hull.map_or(0..0, |hull| hull.start..hull.end + 1);
        Ok(frame)
    }

    fn place_objects(
        &mut self,
        function: &Function,
        survey: &Survey,
        platform: &Platform,
        layout: Layout,
    ) -> Result<(), Stop> {
        let (info, stack) = (function.frame(), &platform.stack);
        let room = (stack.end - stack.start) / 4;
        let size = |object: &FrameObject| match object.stack_id {
            // It is given for 8 bytes to a vector register.
            StackId::ScalableVector => object.size.max(8).saturating_mul(u64::from(platform.vlen / 64)),
            _ if is_sized_in_bits(function, object) => object.size / 8,
            _ => object.size,
        };
        let extent = |object: &FrameObject| {
            let offset = if object.id.fixed { object.offset } else { object.local_offset.unwrap_or(0) };
            [size(object), object.alignment, offset.unsigned_abs(), 0x80].into_iter().fold(0, u64::saturating_add)
        };
        let total = info.objects.iter().map(extent).fold(0, u64::saturating_add).max(info.stack_size);
        if total > room {
            return Err(Stop::Unmodelled("a frame of this size".into()));
        }
        let first = match layout.placement {
            Placement::Mirrored if total <= MIRRORED_ROOM => stack.end - 0x9e_0000,
            Placement::AtCaller if total <= DYNAMIC_ROOM / 2 && self.grows_up => self.caller_sp + self.argument_bytes,
            Placement::AtCaller if total <= DYNAMIC_ROOM / 2 => self.caller_sp - total,
            Placement::Lowest(id) if info.object(id).is_some_and(|object| object.local_offset.is_some()) => 0,
            _ => stack.start + 0x9d_0000 + layout.shift,
        };
        let least_alignment = if layout == Layout::USUAL { STACK_ALIGNMENT } else { 1 };
        // Once objects have a `local-offset`, code may reach one from the address of another.
        let locals = || info.objects.iter().filter_map(|object| Some((object.local_offset?, object)));
        let below = locals().map(|local| local.0.min(0).unsigned_abs()).max().unwrap_or(0);
        let block =
            (first + below).next_multiple_of(locals().map(|local| local.1.alignment).fold(least_alignment, u64::max));
        let mut free = locals().map(|local| block.wrapping_add_signed(local.0) + size(local.1)).fold(block, u64::max);
        // A lowered frame lists where its objects are, but not how realignment or vectors move them.
        let is_plain =
            |object: &FrameObject| object.stack_id != StackId::ScalableVector && object.alignment <= STACK_ALIGNMENT;
        let has_offsets = self.has_epilogue && info.objects.iter().all(is_plain) && !function.info().is_entry_function;
        let mut placed = Vec::new();
        for object in info.objects.iter().filter(|object| object.kind != ObjectKind::VariableSized) {
            let is_listed = has_offsets && object.kind == ObjectKind::Default && (self.grows_up || object.offset < 0);
            let start = match object.local_offset.filter(|_| layout.placement != Placement::Scattered) {
                _ if !survey.has_frame_indices && !is_listed => continue,
                _ if object.id.fixed || is_listed => self.caller_sp.wrapping_add_signed(object.offset),
                None if layout.placement == Placement::Lowest(object.id) => 0,
                Some(offset) => block.wrapping_add_signed(offset),
                None => {
                    let start =
                        (free + 0x40 + layout.shift % 0x20).next_multiple_of(object.alignment.max(least_alignment));
                    free = start + size(object);
                    start
                }
            };
            placed.push((start, start.saturating_add(size(object)), object));
        }
        placed.sort_by_key(|entry| (entry.0, entry.1));
        for (position, (start, end, object)) in placed.into_iter().enumerate() {
            let (id, is_writable) = (ObjectId(position, 0), !object.is_immutable);
            let alignment = if object.id.fixed { 1 } else { object.alignment };
            self.objects.push(Object { id, bytes: start..end, is_writable, alignment, is_scoped: false, alive: 0 });
            self.positions.insert(object.id, position);
        }
        self.static_count = self.objects.len();
        if survey.has_frame_indices {
            self.provisional = block - below..free + 1;
            for inst in function.all_insts() {
                if let [Operand::Frame(object)] = function[inst].operands[..]
                    && let Some(&position) = self.positions.get(&object)
                {
                    self.objects[position].is_scoped |= function.opcode_name(inst) == "LIFETIME_START";
                }
            }
        }
        Ok(())
    }

    pub fn reset(&mut self) {
        self.objects.truncate(self.static_count);
        self.objects.iter_mut().for_each(|object| object.alive = if object.is_scoped { 0 } else { u64::MAX });
        self.last_sp = self.start_sp;
    }

    pub fn address(&self, object: FrameRef) -> Option<u64> {
        Some(self.objects[*self.positions.get(&object)?].bytes.start)
    }

    /// What the caller has filled. Where the stack grows down, variadic arguments may follow.
    pub fn incoming_arguments(&self) -> Range<u64> {
        self.caller_sp
            ..self.caller_sp + self.argument_bytes + if self.grows_up || self.argument_bytes == 0 { 0 } else { 0x100 }
    }

    /// The nearest part of the caller's frame, apart from the arguments that it passes.
    pub fn callers(&self) -> Range<u64> {
        match self.grows_up {
            true => self.caller_sp - CALLERS_BYTES..self.caller_sp,
            false => (self.caller_sp + self.argument_bytes).next_multiple_of(8)..self.caller_sp + CALLERS_BYTES,
        }
    }

    /// Every address that a function which is not lowered may mean for its caller's frame.
    pub fn callers_from_start(&self) -> Range<u64> {
        if self.grows_up { self.callers() } else { self.start_sp..self.callers().end }
    }

    pub fn tail_call_arguments(&self) -> Range<u64> {
        self.caller_sp..self.caller_sp + self.argument_bytes
    }

    /// Whether `bits` depends on the layout, as far as its value tells.
    #[inline]
    pub fn is_address(&self, bits: u64) -> bool {
        let bits = bits & low_bits(self.bits);
        self.hull.contains(&bits) && self.addresses.iter().any(|range| range.contains(&bits))
    }

    /// A quick test: whether `value`, or a half of it, is anywhere near the frame.
    #[inline]
    pub fn may_hold_address(&self, value: Word) -> bool {
        self.hull.contains(&(value.bits & low_bits(self.bits)))
            || (self.bits == 32 && self.hull.contains(&(value.bits >> 32)))
    }

    /// Eight bytes of memory, as far as they are the same in every layout.
    #[inline]
    pub fn without_addresses(&self, mut value: Word) -> Word {
        if self.may_hold_address(value) {
            for from in (0..64).step_by(self.bits as usize).filter(|&from| self.is_address(value.bits >> from)) {
                value.undef |= low_bits(self.bits) << from;
            }
        }
        value
    }

    /// The object that `address` points into, or just behind.
    pub fn object_at(&self, address: u64) -> Option<Object> {
        self.find(address).filter(|object| object.alive != 0).cloned()
    }

    fn find(&self, address: u64) -> Option<&Object> {
        let (fixed, dynamic) = self.objects.split_at(self.static_count);
        let nearest = fixed[..fixed.partition_point(|object| object.bytes.start <= address)].last();
        let inside = dynamic.iter().rev().find(|object| object.bytes.contains(&address));
        inside.or(nearest.filter(|object| address <= object.bytes.end))
    }

    pub fn is_dynamic(&self, id: ObjectId) -> bool {
        id.0 >= self.static_count
    }

    pub fn is_alive(&self, id: ObjectId, lane: Option<u16>) -> bool {
        self.objects.get(id.0).is_some_and(|object| object.id == id && object.alive >> lane.unwrap_or(0) & 1 != 0)
    }

    /// Whether an access means the same in every layout.
    pub fn permits(&self, at: Location, size: u32) -> bool {
        let holds =
            |object: &Object| self.is_alive(object.id, at.lane) && at.address + u64::from(size) <= object.bytes.end;
        let (start, end) = (self.caller_sp.min(self.start_sp), self.caller_sp.max(self.start_sp));
        let is_near_sp =
            (start - if self.grows_up { 0 } else { 2 * DYNAMIC_ROOM }..end + 2 * DYNAMIC_ROOM).contains(&at.address);
        !self.is_private || is_near_sp || self.find(at.address).is_some_and(holds)
    }

    /// Whether `address` is in no object, and clear of the caller's frame and of the `outgoing` bytes above `sp`.
    /// Where the stack grows down, lowering may put anything there, or leave it below the stack pointer.
    pub fn is_unclaimed(&self, address: u64, sp: u64, outgoing: u64) -> bool {
        let is_argument = (sp..sp.saturating_add(outgoing.max(CALLERS_BYTES))).contains(&address);
        self.is_private && !is_argument && address < self.caller_sp - CALLERS_BYTES && self.find(address).is_none()
    }

    /// Starts or ends a lifetime in these lanes, and returns where the object is.
    pub fn set_alive(&mut self, object: FrameRef, lanes: u64, starts: bool) -> Option<Range<u64>> {
        let object = &mut self.objects[*self.positions.get(&object)?];
        object.alive = if starts { object.alive | lanes } else { object.alive & !lanes };
        self.lifetimes += 1;
        object.id.1 = if starts { self.lifetimes } else { object.id.1 };
        Some(object.bytes.clone())
    }

    /// Makes an object of what the stack pointer has moved over, and returns its bytes.
    pub fn follow(&mut self, sp: Word) -> Result<Range<u64>, Stop> {
        // The output's frame is somewhere else, and may not have as much room.
        if !sp.is_defined() || sp.bits.abs_diff(self.start_sp) > DYNAMIC_ROOM {
            return Err(Stop::Undefined("a dynamic allocation is too large"));
        }
        if sp.bits != self.start_sp && (sp.bits > self.start_sp) != self.grows_up {
            return Err(Stop::Undefined("a dynamic allocation has a negative size"));
        }
        let (sp, last) = (sp.bits, std::mem::replace(&mut self.last_sp, sp.bits));
        let bytes = if self.grows_up { last..sp.max(last) } else { sp.min(last)..last };
        let is_freed = |object: &Object| if self.grows_up { object.bytes.end > sp } else { object.bytes.start < sp };
        let kept = self.objects[self.static_count..].iter().take_while(|object| !is_freed(object)).count();
        self.objects.truncate(self.static_count + kept);
        if !bytes.is_empty() {
            self.lifetimes += 1;
            let id = ObjectId(self.objects.len(), self.lifetimes);
            // Where the stack grows up, the padding comes before the object.
            let padding = if self.grows_up { 0 } else { self.dynamic_padding };
            self.objects.push(Object {
                id,
                bytes: bytes.start..bytes.end.saturating_sub(padding).max(bytes.start + 1),
                is_writable: true,
                alignment: 1,
                is_scoped: false,
                alive: u64::MAX,
            });
        }
        Ok(bytes)
    }
}

/// The IR translator gives the copy of an argument that is passed by its address a byte for each of its bits.
fn is_sized_in_bits(function: &Function, object: &FrameObject) -> bool {
    let fills_it = |promise: &MemOperand| {
        promise.size().is_some_and(|size| 8 * size == object.size)
            && promise.pointer.is_some_and(|pointer| function[pointer] == format!("%stack.{}", object.id.id))
    };
    function.origin.is_translated
        && !object.id.fixed
        && function.all_insts().flat_map(|inst| &function[inst].memory).any(fills_it)
}
