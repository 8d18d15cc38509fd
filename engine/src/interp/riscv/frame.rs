//! The stack.
//!
//! Until the frame is lowered each object has an address of our choosing; afterwards the code
//! computes addresses from `$x2`. Both lie in one range, so a value in that range is known to depend
//! on the layout, which passes may change. Such a value may be offset and dereferenced. Anything else
//! made from it is undefined.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Step;
use crate::interp::env::{Role, Stop};
use crate::interp::memory::Space;
use crate::isa::Word;
use crate::mir::{FrameRef, Function, MiFlags, Operand, Yaml};

const STACK: Range<u64> = 0x7e57_0000_0000..0x7e58_0000_0000;
/// Where the objects of a frame that is not lowered are.
const OBJECTS: Range<u64> = STACK.start..STACK.start + 0x8000_0000;
/// The block of objects that have a `local-offset`, which code may reach from one another.
const LOCAL_BLOCK: u64 = OBJECTS.start + 0x1000_0000;
const CALLER_SP: u64 = STACK.start + 0xf000_0ff0;
/// The least distance between two other objects, and their alignment.
const GAP: u64 = 0x1000;
const LARGEST_OBJECT: u64 = 1 << 20;

pub(super) fn is_stack_address(bits: u64) -> bool {
    STACK.contains(&bits)
}

/// `value` as far as it is the same under every frame layout.
pub(super) fn layout_independent(value: Word) -> Word {
    if is_stack_address(value.bits) { Word::undefined(value.bits) } else { value }
}

struct Object {
    frame: FrameRef,
    /// Where the text puts it.
    pinned: Option<u64>,
    /// For a scalable object, with 8 bytes to a vector register.
    size: u64,
    scalable: bool,
    /// Whether a `LIFETIME_START` names it.
    scoped: bool,
    bytes: Range<u64>,
    alive: bool,
}

pub(super) struct Frame {
    /// Whether the prologue and the epilogue are there.
    pub lowered: bool,
    /// If so, the integer and floating-point registers at entry.
    pub saved: Option<Vec<Word>>,
    /// In address order.
    objects: Vec<Object>,
    positions: FxHashMap<FrameRef, usize>,
    laid_out_for: Option<u32>,
}

impl Frame {
    pub fn of(function: &Function) -> Frame {
        let (mut has_indices, mut has_prologue, mut scoped) = (false, false, Vec::new());
        for inst in function.all_insts() {
            has_prologue |= function[inst].flags.contains(MiFlags::FRAME_SETUP);
            for operand in &function[inst].operands {
                let Operand::Frame(frame) = *operand else { continue };
                has_indices |= !function.is_debug(inst);
                scoped.extend((function.opcode_name(inst) == "LIFETIME_START").then_some(frame));
            }
        }
        scoped.sort_unstable();
        let says_lowered =
            || function.header.raw("frameInfo").is_some_and(|text| text.contains("isCalleeSavedInfoValid: true"));
        Frame {
            lowered: !has_indices && (has_prologue || says_lowered()),
            objects: if has_indices { objects(function, &scoped) } else { Vec::new() },
            saved: None,
            positions: FxHashMap::default(),
            laid_out_for: None,
        }
    }

    pub fn reset(&mut self, vlen: u32) {
        self.objects.iter_mut().for_each(|object| object.alive = !object.scoped);
        if self.laid_out_for.replace(vlen) == Some(vlen) {
            return;
        }
        let mut next = 2 * LOCAL_BLOCK - OBJECTS.start;
        for object in &mut self.objects {
            let size = if object.scalable { object.size.max(8) * u64::from(vlen / 64) } else { object.size };
            let start = object.pinned.unwrap_or(next);
            object.bytes = start..start.saturating_add(size);
            next += (size + GAP).next_multiple_of(GAP);
        }
        self.objects.sort_by_key(|object| (object.bytes.start, object.bytes.end));
        self.positions = self.objects.iter().enumerate().map(|(position, object)| (object.frame, position)).collect();
    }

    /// Before lowering, `$x2` points at outgoing arguments, clear of the incoming ones.
    pub fn entry_sp(&self) -> u64 {
        if self.lowered { CALLER_SP } else { CALLER_SP - 0x10_0000 }
    }

    pub fn address(&self, frame: FrameRef) -> Option<u64> {
        Some(self.objects[*self.positions.get(&frame)?].bytes.start)
    }

    /// Whether an access that aims at an object is inside one that is alive.
    pub fn permits(&self, address: u64, size: u32) -> bool {
        let before = &self.objects[..self.objects.partition_point(|object| object.bytes.start <= address)];
        let holds = |object: &Object| object.alive && address + u64::from(size) <= object.bytes.end;
        !OBJECTS.contains(&address) || before.last().is_some_and(holds)
    }
}

fn objects(function: &Function, scoped: &[FrameRef]) -> Vec<Object> {
    let list = function.header.get("stack");
    let local_offset = |entry: &Yaml| Some((entry.value::<u32>("id")?, entry.value::<i64>("local-offset")?));
    let local_offsets: FxHashMap<_, _> = list.iter().flat_map(Yaml::items).filter_map(local_offset).collect();
    let sized = function.stack_objects().into_iter().filter(|object| object.size <= LARGEST_OBJECT);
    sized
        .map(|object| Object {
            frame: object.frame,
            pinned: if object.frame.fixed {
                Some(CALLER_SP.wrapping_add_signed(object.offset))
            } else {
                local_offsets.get(&object.frame.id).map(|&offset| LOCAL_BLOCK.wrapping_add_signed(offset))
            },
            size: object.size,
            scalable: object.stack_id == "scalable-vector",
            scoped: scoped.binary_search(&object.frame).is_ok(),
            bytes: 0..0,
            alive: true,
        })
        .collect()
}

impl Step<'_> {
    /// Either marker leaves the object's contents undefined.
    pub(super) fn lifetime(&mut self, starts: bool) -> Result<(), Stop> {
        let position = match self.data.operands.first() {
            Some(Operand::Frame(frame)) => self.frame.positions.get(frame).copied(),
            _ => None,
        };
        let position = position.ok_or_else(|| self.unmodelled())?;
        let object = &mut self.frame.objects[position];
        object.alive = starts;
        if self.env.role == Role::Reference {
            for address in object.bytes.clone().step_by(8) {
                let size = (object.bytes.end - address).min(8) as u32;
                self.env.memory.store(Space::Frame, address, size, Word::undefined(0));
            }
        }
        Ok(())
    }
}
