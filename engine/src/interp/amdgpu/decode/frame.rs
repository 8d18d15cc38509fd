//! Addresses for the stack objects of a function whose frame is not laid out yet.

use std::ops::Range;

use crate::interp::amdgpu::inputs::STACK_TOP;
use crate::isa::{Word, low_bits};
use crate::mir::{FrameRef, Function, Operand, Yaml};

/// Far above whatever the stack pointer reaches, and away from the powers of two near which computed values gather.
const LOCAL_BLOCK: u64 = 0x35_0000;
const OTHER_OBJECTS: u64 = 0x9d_0000;

/// No size or alignment counts as more.
const LARGEST: u64 = 1 << 22;

#[derive(Default)]
pub(in crate::interp::amdgpu) struct Frame {
    /// Sorted.
    objects: Vec<(FrameRef, u64)>,
    /// The addresses that frame lowering will replace: those of the local block, and of the other objects.
    provisional: [Range<u64>; 2],
}

impl Frame {
    pub fn of(function: &Function) -> Frame {
        let lists = ["stack", "fixedStack"];
        let has_objects = lists.iter().any(|key| function.header.raw(key).is_some_and(|text| text.contains("id")));
        // A lowered frame still lists its objects, but no instruction names them.
        let mut operands = function.all_insts().flat_map(|inst| &function[inst].operands);
        if !has_objects || !operands.any(|operand| matches!(operand, Operand::Frame(_))) {
            return Frame::default();
        }
        // Once objects have a `local-offset`, code may reach one from the address of another.
        let stack = function.header.get("stack");
        let local = |entry: &Yaml| Some((entry.value::<u32>("id")?, entry.value::<i64>("local-offset")?));
        let mut locals: Vec<_> = stack.iter().flat_map(Yaml::items).filter_map(local).collect();
        locals.sort_unstable();

        let declared = function.stack_objects();
        let alignment = declared.iter().map(|object| object.alignment).max().unwrap_or(1);
        let local_block = LOCAL_BLOCK.next_multiple_of(alignment.clamp(1, LARGEST));
        let (mut local_end, mut free) = (local_block, OTHER_OBJECTS);
        let mut objects = Vec::new();
        for object in declared {
            let address = match locals.binary_search_by_key(&object.frame.id, |local| local.0) {
                _ if object.frame.fixed => STACK_TOP.wrapping_add_signed(object.offset),
                Ok(at) => {
                    let address = local_block.wrapping_add_signed(locals[at].1);
                    local_end = local_end.max(address.saturating_add(object.size).min(OTHER_OBJECTS));
                    address
                }
                Err(_) => {
                    let address = free.next_multiple_of(object.alignment.clamp(16, LARGEST));
                    free = address + object.size.clamp(1, LARGEST);
                    address
                }
            };
            objects.push((object.frame, address));
        }
        objects.sort_unstable();
        Frame { objects, provisional: [local_block..local_end, OTHER_OBJECTS..free] }
    }

    pub fn is_provisional(&self) -> bool {
        self.provisional.iter().any(|range| !range.is_empty())
    }

    /// `value` as the world may rely on it: a dword that points into an object is undefined.
    pub fn without_addresses(&self, mut value: Word) -> Word {
        for range in self.provisional.iter().filter(|range| !range.is_empty()) {
            for from in [0, 32] {
                if (range.start..=range.end).contains(&(value.bits >> from & low_bits(32))) {
                    value.undef |= low_bits(32) << from;
                }
            }
        }
        value
    }

    pub fn address(&self, object: FrameRef) -> Option<u64> {
        self.objects.binary_search_by_key(&object, |entry| entry.0).ok().map(|at| self.objects[at].1)
    }
}
