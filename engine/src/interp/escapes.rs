//! Stack objects whose address a callee knows.
//!
//! The two functions may lay out their frames differently, and a lowered frame has no objects to speak of.
//! So the reference notes how each address reaches the callee, and the candidate takes whatever comes
//! the same way for the address of the same object.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::access::{Location, lanes_of};
use super::behaviour::{Slot, What};
use super::env::Env;
use super::frame::ObjectId;
use super::inputs::Inputs;
use super::memory::Space;
use super::promises::Promise;
use super::start::mix;
use crate::mir::Inst;
use crate::semantics::{Word, low_bits};

/// A callee writes at most this much of an object, or an eighth of it in each of many lanes.
const MOST_BYTES_WRITTEN: u64 = 2048;

/// Where the callee finds an address.
#[derive(Clone, Copy)]
enum Origin {
    Argument(Slot),
    Memory(Location),
    /// At an offset in an earlier region.
    Inside(usize, u64),
    /// The start of the arguments on the stack.
    Stack,
}

/// Bytes of one lane's frame that the callee can reach.
#[derive(Clone, Copy)]
struct Region {
    base: Location,
    size: u64,
    /// `None` for the arguments on the stack, which last for one call.
    object: Option<ObjectId>,
    is_writable: bool,
    alignment: u64,
}

impl Region {
    /// One that stands for no object of this run.
    fn plain(base: Location, size: u64) -> Region {
        Region { base, size, object: None, is_writable: false, alignment: 1 }
    }
}

/// What a callee does with one region.
#[derive(Clone)]
struct Visit {
    region: usize,
    /// The size of the object. It is 0 for the arguments on the stack.
    size: u64,
    is_of_arguments: bool,
    is_dynamic: bool,
    alignment: u64,
    /// Offsets and sizes.
    read: Vec<(u64, u32)>,
    written: Vec<(u64, u32, Word)>,
}

/// What one callee got.
#[derive(Clone)]
pub(super) struct Handover {
    /// The reference's instruction, and what the IR promises of its result.
    pub inst: Inst,
    pub result: Promise,
    /// Each new region, with its lane and how far into it the address points.
    regions: Vec<(Origin, Option<u16>, u64)>,
    /// The arguments that point into a region, each with that region.
    pointers: Vec<(Slot, usize)>,
    visits: Vec<Visit>,
}

/// What a callee may do.
#[derive(Clone)]
pub(super) struct Callee {
    pub inst: Inst,
    pub writes: bool,
    pub result: Promise,
    pub stack_arguments: Range<u64>,
    pub active: u64,
}

#[derive(Default)]
pub(super) struct Escapes {
    handovers: usize,
    regions: Vec<Region>,
    /// Where the reference has stored the address of an object, in order.
    stored: Vec<(Location, ObjectId)>,
    positions: FxHashMap<Location, usize>,
    /// Whether the reference, in another layout, has passed a pointer to another place in its object.
    pub has_shifted: bool,
}

impl Escapes {
    pub fn reset(&mut self) {
        (self.handovers, self.has_shifted) = (0, false);
        self.regions.clear();
        self.stored.clear();
        self.positions.clear();
    }

    /// How many callees have run.
    pub fn count(&self) -> u64 {
        self.handovers as u64
    }
}

impl Env {
    pub(super) fn note_stored_addresses(&mut self, at: Location, size: u32, value: Word) {
        let bytes = self.platform.stack_bits / 8;
        for offset in (0..size / bytes).map(|index| index * bytes) {
            let Some(object) = self.frame.object_at(value.bits >> (8 * offset) & low_bits(8 * bytes)) else { continue };
            let (Escapes { stored, positions, .. }, entry) = (&mut self.escapes, (at.plus(offset.into()), object.id));
            let position = *positions.entry(entry.0).or_insert(stored.len());
            if position == stored.len() { stored.push(entry) } else { stored[position] = entry }
        }
    }

    /// Lets a callee loose on memory. The latest event holds its arguments, and gets the objects that it can read.
    /// Returns the reference's record of the same callee, if it had one.
    pub fn hand_over(&mut self, callee: &Callee) -> Option<(Inst, Promise)> {
        let number = self.escapes.handovers;
        self.escapes.handovers += 1;
        if self.is_leading {
            let regions = self.find_regions(callee);
            let visits = self.plan_visits(callee, self.escapes.regions.len() - regions.len());
            let (pointers, &Callee { inst, result, .. }) = (self.find_pointers(callee), callee);
            self.script_mut().handovers.push(Handover { inst, result, regions, pointers, visits });
        }
        let script = self.script.clone();
        let handover = script.handovers.get(number);
        if let Some(handover) = handover {
            if !self.is_leading {
                handover.regions.iter().for_each(|&region| self.locate_region(region, callee));
            }
            self.observe_addresses(handover, callee);
            handover.visits.iter().for_each(|visit| self.visit(visit));
        }
        if self.is_reference() {
            // The callee owns its arguments.
            self.forget(callee.stack_arguments.clone(), callee.active);
        }
        if self.start.has_writing_callees() {
            self.memory.hand_to_callee(callee.writes);
        }
        handover.map(|handover| (handover.inst, handover.result))
    }

    fn address_from(&self, origin: Origin, callee: &Callee) -> u64 {
        let load = |at: Location| self.memory.load(at.space, at.key(), self.platform.stack_bits / 8).bits;
        let address = match origin {
            Origin::Argument(slot) => {
                self.behaviour.latest().iter().find(|value| value.0 == slot).map_or(0, |value| value.1.bits)
            }
            Origin::Memory(at) => load(at),
            Origin::Inside(region, offset) => load(self.escapes.regions[region].base.plus(offset)),
            Origin::Stack => callee.stack_arguments.start,
        };
        address & low_bits(self.platform.stack_bits)
    }

    fn locate_region(&mut self, (origin, lane, offset): (Origin, Option<u16>, u64), callee: &Callee) {
        let address = self.address_from(origin, callee);
        let base = Location::in_frame(lane, address.wrapping_sub(offset));
        // Code that aligns a buffer by hand does that.
        self.escapes.has_shifted |= self.is_reference()
            && !matches!(origin, Origin::Stack)
            && self.frame.object_at(address).is_some_and(|object| object.bytes.start != base.address);
        self.escapes.regions.push(Region::plain(base, 0));
    }

    /// The arguments that point into an object, in the first lane that calls.
    fn find_pointers(&self, callee: &Callee) -> Vec<(Slot, usize)> {
        let lane = lanes_of(callee.active, self.platform.has_lanes).next().flatten();
        let pointer = |&(slot, value): &(Slot, Word)| {
            let is_argument = matches!(slot.what, What::Register(_)) && (slot.lane.is_none() || slot.lane == lane);
            (is_argument && self.frame.may_hold_address(value)).then_some(())?;
            let object = self.frame.object_at(value.bits & low_bits(self.platform.stack_bits))?;
            let is_same = |region: &Region| region.object == Some(object.id) && region.base.lane == lane;
            Some((slot, self.escapes.regions.iter().rposition(is_same)?))
        };
        self.behaviour.latest().iter().filter_map(pointer).collect()
    }

    /// Addresses may differ between the two functions, but what a callee can tell from comparing them may not.
    fn observe_addresses(&mut self, handover: &Handover, callee: &Callee) {
        for (&(slot, region), part) in handover.pointers.iter().zip(0..) {
            let address = self.address_from(Origin::Argument(slot), callee);
            let offset = address.wrapping_sub(self.escapes.regions[region].base.address);
            let slot = Slot { what: What::Offset(region as u32), part, lane: None };
            self.behaviour.observe(slot, Word::known(offset & low_bits(self.platform.stack_bits)));
        }
        let (regions, lane) =
            (&self.escapes.regions, lanes_of(callee.active, self.platform.has_lanes).next().flatten());
        let objects = || {
            let visits = handover.visits.iter().map(|visit| (visit.region, regions[visit.region].base, visit.size));
            let visits = visits.filter(|&(_, base, size)| size > 0 && base.lane == lane);
            visits.map(|(region, base, size)| (region, base.address..base.address.saturating_add(size)))
        };
        for (region, bytes) in objects().filter(|object| object.0 + handover.regions.len() >= regions.len()) {
            let mut others = objects().filter(|other| other.0 != region);
            let is_clear = others.all(|(_, other)| other.end <= bytes.start || bytes.end <= other.start);
            // What lies beyond the stack pointer is the callee's.
            let visit = handover.visits.iter().find(|visit| visit.region == region);
            let (is_dynamic, alignment) = visit.map_or((false, 1), |visit| (visit.is_dynamic, visit.alignment));
            let sp = callee.stack_arguments.start;
            let is_allocated = if self.platform.stack_grows_up { bytes.end <= sp } else { sp <= bytes.start };
            let is_placed = is_clear && (is_allocated || !is_dynamic) && self.platform.stack.contains(&bytes.start);
            let is_aligned = bytes.start.is_multiple_of(alignment.max(1));
            for (what, holds) in
                [(What::Placement(region as u32), is_placed), (What::Alignment(region as u32), is_aligned)]
            {
                self.behaviour.observe(what, Word::known_unless(holds.into(), !holds && self.is_leading));
            }
        }
    }

    /// Adds the regions that this callee is the first to reach.
    fn find_regions(&mut self, callee: &Callee) -> Vec<(Origin, Option<u16>, u64)> {
        let (first, mut found) = (self.escapes.regions.len(), Vec::new());
        let has_lanes = self.platform.has_lanes;
        let (start, size) = (callee.stack_arguments.start, callee.stack_arguments.end - callee.stack_arguments.start);
        for lane in lanes_of(callee.active, has_lanes).filter(|_| size > 0) {
            let base = Location::in_frame(lane, start);
            if self.written_parts(base, size).next().is_some() {
                self.escapes.regions.push(Region::plain(base, size));
                found.push((Origin::Stack, lane, 0));
            }
        }
        let arguments = self.behaviour.latest().iter().filter(|value| matches!(value.0.what, What::Register(_)));
        let addresses: Vec<_> =
            arguments.filter(|value| self.frame.may_hold_address(value.1)).map(|value| value.0).collect();
        for slot in addresses {
            for lane in lanes_of(slot.lane.map_or(callee.active, |lane| 1 << lane), has_lanes) {
                found.extend(self.add_region(Origin::Argument(slot), lane, None, callee));
            }
        }
        // An object that escapes takes with it those whose addresses it holds.
        let mut known = None;
        while known.replace(found.len()) != Some(found.len()) {
            for position in 0..self.escapes.stored.len() {
                let (at, object) = self.escapes.stored[position];
                let holds = |(index, region): (usize, &Region)| {
                    let offset = at.address.wrapping_sub(region.base.address);
                    let is_inside = region.base.lane == at.lane && offset < region.size;
                    (is_inside && self.is_reachable(index, first)).then_some(Origin::Inside(index, offset))
                };
                let origin = match at.space {
                    Space::Frame => self.escapes.regions.iter().enumerate().rev().find_map(holds),
                    _ => Some(Origin::Memory(at)),
                };
                found.extend(origin.and_then(|origin| self.add_region(origin, at.lane, Some(object), callee)));
            }
        }
        found
    }

    /// `first` is the first of the regions that the current callee added.
    fn is_reachable(&self, region: usize, first: usize) -> bool {
        let Region { object, base, .. } = self.escapes.regions[region];
        object.map_or(region >= first, |object| self.frame.is_alive(object, base.lane))
    }

    fn add_region(
        &mut self,
        origin: Origin,
        lane: Option<u16>,
        expected: Option<ObjectId>,
        callee: &Callee,
    ) -> Option<(Origin, Option<u16>, u64)> {
        let address = self.address_from(origin, callee);
        let object = self.frame.object_at(address).filter(|object| expected.is_none_or(|id| id == object.id))?;
        let is_same = |region: &Region| region.object == Some(object.id) && region.base.lane == lane;
        if !self.frame.is_alive(object.id, lane) || self.escapes.regions.iter().rev().any(is_same) {
            return None;
        }
        let (base, size) = (Location::in_frame(lane, object.bytes.start), object.bytes.end - object.bytes.start);
        // Each selector decides the alignment of its own temporaries.
        let alignment = if self.selection.is_some() { 1 } else { object.alignment };
        self.escapes.regions.push(Region {
            base,
            size,
            object: Some(object.id),
            is_writable: object.is_writable,
            alignment,
        });
        Some((origin, lane, address - base.address))
    }

    fn plan_visits(&self, callee: &Callee, first: usize) -> Vec<Visit> {
        let most = MOST_BYTES_WRITTEN / u64::from(callee.active.count_ones().clamp(1, 8));
        let is_active = |region: &Region| callee.active >> region.base.lane.unwrap_or(0) & 1 != 0;
        let regions = self.escapes.regions.iter().enumerate();
        let visit = |(number, region): (usize, &Region)| {
            let size =
                if callee.writes && region.is_writable && !self.start.is_plain { region.size.min(most) } else { 0 };
            let write = |offset: u64| {
                let size = (size - offset).min(8) as u32;
                let old = self.memory.load(Space::Frame, region.base.plus(offset).key(), size);
                let key = mix(mix(self.escapes.count(), number as u64), offset);
                // In half of the states it fills in only what was never set, so that the rest must survive the call.
                (self.start.has_writing_callees() || !old.is_defined())
                    .then(|| (offset, size, Word::known(Inputs::left_by_callee(&self.start, key, &self.platform))))
            };
            Visit {
                region: number,
                size: region.object.map_or(0, |_| region.size),
                is_of_arguments: region.object.is_none(),
                is_dynamic: region.object.is_some_and(|object| self.frame.is_dynamic(object)),
                alignment: region.alignment,
                read: self.written_parts(region.base, region.size).collect(),
                written: (0..size).step_by(8).filter_map(write).collect(),
            }
        };
        regions.filter(|&(number, region)| self.is_reachable(number, first) && is_active(region)).map(visit).collect()
    }

    fn visit(&mut self, visit: &Visit) {
        let Region { base, .. } = self.escapes.regions[visit.region];
        for &(offset, size) in &visit.read {
            let value = self.frame.without_addresses(self.memory.load(Space::Frame, base.plus(offset).key(), size));
            let slot = Slot { what: What::Object(visit.region as u32), part: offset as u32, lane: base.lane };
            self.behaviour.observe(slot, value);
            // The callee owns its arguments, and the next one must get them anew.
            if visit.is_of_arguments && !self.is_reference() && !self.start.is_plain {
                let garbage = self.garbage();
                self.memory.store(Space::Frame, base.plus(offset).key(), size, garbage, None);
            }
        }
        for &(offset, size, value) in &visit.written {
            self.memory.store(Space::Frame, base.plus(offset).key(), size, value, None);
        }
        self.steps += (visit.read.len() + visit.written.len()) as u64 / 32;
    }
}
