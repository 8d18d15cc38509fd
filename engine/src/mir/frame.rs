//! The stack frame: `frameInfo:`, `fixedStack:`, `stack:` and `calleeSavedRegisters:`.

use super::{FrameRef, Function, Yaml};
use crate::target::{PhysReg, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ObjectKind {
    Default,
    SpillSlot,
    VariableSized,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StackId {
    Default,
    /// Its size and offset are multiplied by `vscale`.
    ScalableVector,
    SgprSpill,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FrameObject {
    pub id: FrameRef,
    /// The `alloca` that it was made for, if that has a name.
    pub name: Option<Box<str>>,
    pub kind: ObjectKind,
    pub stack_id: StackId,
    pub offset: i64,
    /// Its place in the block that `localstackalloc` lays out.
    pub local_offset: Option<i64>,
    pub size: u64,
    pub alignment: u64,
    pub is_immutable: bool,
    pub has_debug_info: bool,
    /// The callee-saved register that the prologue stores in it.
    pub saved_register: Option<PhysReg>,
    /// Whether the epilogue loads that register again.
    pub is_restored: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Frame {
    /// In the order of their ids, those of `stack:` first.
    pub objects: Vec<FrameObject>,
    pub stack_size: u64,
    pub offset_adjustment: i64,
    pub max_alignment: u64,
    /// `None` until it is computed.
    pub max_call_frame_size: Option<u64>,
    pub local_frame_size: u64,
    pub adjusts_stack: bool,
    pub has_calls: bool,
    pub is_frame_address_taken: bool,
    pub is_return_address_taken: bool,
    /// Whether the registers to save have been chosen. As in llc, an object that holds one implies it.
    pub is_callee_saved_info_valid: bool,
    /// The function's own list, which replaces its calling convention's.
    pub callee_saved_registers: Option<Vec<PhysReg>>,
    /// The numbers of the blocks that shrink wrapping chose for the prologue and for the epilogue.
    pub save_points: Vec<u32>,
    pub restore_points: Vec<u32>,
}

impl Frame {
    pub fn object(&self, id: FrameRef) -> Option<&FrameObject> {
        self.position(id).map(|index| &self.objects[index])
    }

    pub(super) fn position(&self, id: FrameRef) -> Option<usize> {
        self.objects.binary_search_by_key(&id, |object| object.id).ok()
    }

    pub(super) fn read(function: &Function) -> Frame {
        let (header, target) = (&function.header, function.target());
        let mut objects = Vec::new();
        for (key, fixed) in [("stack", false), ("fixedStack", true)] {
            objects.extend(header.value(key).items().iter().filter_map(|entry| object(entry, fixed, target)));
        }
        objects.sort_by_key(|object| object.id);
        let (info, saved) = (header.value("frameInfo"), header.value("calleeSavedRegisters"));
        // LLVM 22 has a list of points where earlier releases have one block.
        let points = |key| match info.get(key) {
            Some(Yaml::List(points)) => points.iter().filter_map(|point| point.get("point")?.block_number()).collect(),
            point => point.and_then(Yaml::block_number).into_iter().collect(),
        };
        Frame {
            stack_size: info.value("stackSize").unwrap_or(0),
            offset_adjustment: info.value("offsetAdjustment").unwrap_or(0),
            max_alignment: info.value("maxAlignment").unwrap_or(1).max(1),
            max_call_frame_size: info.value("maxCallFrameSize").filter(|&size| size != u64::from(u32::MAX)),
            local_frame_size: info.value("localFrameSize").unwrap_or(0),
            adjusts_stack: info.is("adjustsStack"),
            has_calls: info.is("hasCalls"),
            is_frame_address_taken: info.is("isFrameAddressTaken"),
            is_return_address_taken: info.is("isReturnAddressTaken"),
            is_callee_saved_info_valid: info.is("isCalleeSavedInfoValid")
                || objects.iter().any(|object| object.saved_register.is_some()),
            callee_saved_registers: matches!(*saved, Yaml::List(_)).then(|| saved.registers(target)),
            save_points: points("savePoint"),
            restore_points: points("restorePoint"),
            objects,
        }
    }
}

fn object(entry: &Yaml, fixed: bool, target: Target) -> Option<FrameObject> {
    let word = |key| entry.get(key).and_then(Yaml::text).filter(|text| !text.is_empty());
    Some(FrameObject {
        id: FrameRef { fixed, id: entry.value("id")? },
        name: word("name").map(Box::from),
        kind: match word("type") {
            Some("spill-slot") => ObjectKind::SpillSlot,
            Some("variable-sized") => ObjectKind::VariableSized,
            _ => ObjectKind::Default,
        },
        stack_id: match word("stack-id") {
            None | Some("default") => StackId::Default,
            Some("scalable-vector") => StackId::ScalableVector,
            Some("sgpr-spill") => StackId::SgprSpill,
            Some(_) => StackId::Other,
        },
        offset: entry.value("offset").unwrap_or(0),
        local_offset: entry.value("local-offset"),
        size: entry.value("size").unwrap_or(0),
        alignment: entry.value("alignment").unwrap_or(1).max(1),
        is_immutable: entry.is("isImmutable"),
        has_debug_info: word("debug-info-variable").is_some(),
        saved_register: entry.get("callee-saved-register").and_then(|reg| reg.register(target)),
        is_restored: entry.value("callee-saved-restored").unwrap_or(true),
    })
}
