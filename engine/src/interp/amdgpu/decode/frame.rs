//! Addresses for the stack objects of a function whose frame is not laid out yet.

use crate::interp::amdgpu::inputs::STACK_TOP;
use crate::mir::{FrameRef, Function, Yaml};

/// Far above whatever the stack pointer reaches.
const LOCAL_BLOCK: u64 = 1 << 22;
const OTHER_OBJECTS: u64 = 1 << 23;

pub(super) struct Frame {
    /// Sorted.
    objects: Vec<(FrameRef, u64)>,
}

impl Frame {
    pub fn of(function: &Function) -> Frame {
        let lists = ["stack", "fixedStack"];
        if !lists.iter().any(|key| function.header.raw(key).is_some_and(|text| text.contains("id"))) {
            return Frame { objects: Vec::new() };
        }
        // Once objects have a `local-offset`, code may reach one from the address of another.
        let stack = function.header.get("stack");
        let local = |entry: &Yaml| Some((entry.value::<u32>("id")?, entry.value::<i64>("local-offset")?));
        let mut locals: Vec<_> = stack.iter().flat_map(Yaml::items).filter_map(local).collect();
        locals.sort_unstable();

        let mut free = OTHER_OBJECTS;
        let mut objects = Vec::new();
        for object in function.stack_objects() {
            let address = match locals.binary_search_by_key(&object.frame.id, |local| local.0) {
                _ if object.frame.fixed => STACK_TOP.wrapping_add_signed(object.offset),
                Ok(at) => LOCAL_BLOCK.wrapping_add_signed(locals[at].1),
                Err(_) => {
                    let address = free.next_multiple_of(object.alignment.clamp(16, LOCAL_BLOCK));
                    free = address + object.size.clamp(1, LOCAL_BLOCK);
                    address
                }
            };
            objects.push((object.frame, address));
        }
        objects.sort_unstable();
        Frame { objects }
    }

    pub fn address(&self, object: FrameRef) -> Option<u64> {
        self.objects.binary_search_by_key(&object, |entry| entry.0).ok().map(|at| self.objects[at].1)
    }
}
