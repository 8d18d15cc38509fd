//! A decoded function: each instruction as a few actions on register slots.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use super::decode::Frame;
use super::registers::{Loc, Src};
use crate::interp::memory::Space;
use crate::isa::amdgpu::{Alu, Condition, Sel, Ty, Unused};
use crate::mir::{Block, Inst, MiFlags, RegMask, VReg};
use crate::target::PhysReg;

#[derive(Default)]
pub(super) struct Program {
    /// In layout order.
    pub actions: Vec<Action>,
    pub steps: SecondaryMap<Inst, Step>,
    pub edges: SecondaryMap<Block, Edges>,
    /// The physical dwords that the function names, and those that it may use without naming them.
    pub physical: Vec<Physical>,
    pub virtuals: SecondaryMap<VReg, Option<Loc>>,
    pub frame: Frame,
    pub scalar_slots: usize,
    pub vector_slots: usize,
    /// Whether any instruction has a virtual register.
    pub has_virtuals: bool,
    /// Whether it is a kernel or shader, which has no caller.
    pub is_entry: bool,
    /// Whether it returns to a caller anywhere.
    pub returns: bool,
}

#[derive(Clone, Default)]
pub(super) struct Step {
    pub actions: Range<usize>,
    pub is_terminator: bool,
}

#[derive(Clone, Default)]
pub(super) struct Edges {
    /// Scalar PHIs, restores of exec, and then the other PHIs. Each PHI takes the value of its own inbox.
    pub entering: Range<usize>,
    /// Fills the inboxes of the PHIs of all successors, under the exec from before the terminators.
    pub leaving: Range<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Physical {
    pub reg: PhysReg,
    /// Its position among the dwords of all banks.
    pub number: usize,
    pub loc: Loc,
}

pub(super) enum Action {
    /// At most 64 bits, between any two files.
    Move(Loc, Src),
    /// Between vector registers, for all lanes.
    MoveAllLanes(Loc, Loc),
    /// Writes the constant if SCC is set, else 0.
    FromScc(Loc, u64),
    /// Sets SCC to whether any bit that is also set in the second value is.
    ToScc(Src, Src),
    Compute(Compute),
    Transfer(Transfer),
    ReadLane {
        dst: Loc,
        src: Src,
        /// `None` for the first active lane.
        lane: Option<Src>,
        /// Whether passes must keep the lane's value while it is inactive.
        is_kept: bool,
    },
    WriteLane {
        dst: Loc,
        src: Src,
        lane: Src,
        is_kept: bool,
    },
    /// Turns these lanes on.
    Restore(Src),
    /// `SI_IF`: leaves on the lanes of the mask, and writes the others.
    Split {
        others: Loc,
        mask: Src,
        skip: Block,
    },
    /// `SI_ELSE`: turns off the lanes that came into the block, and writes them.
    Flip {
        others: Loc,
        entered: Loc,
        skip: Block,
    },
    Break {
        dst: Loc,
        condition: Src,
        left: Src,
    },
    Repeat {
        left: Src,
        header: Block,
    },
    Branch(Condition, Block),
    Event(Box<Event>),
}

/// One ALU source: `field` of the register, then `ty` of that.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub src: Src,
    /// The lowest bit and the type of an SDWA selection or an `op_sel` half.
    pub field: Option<(u8, Ty)>,
    pub ty: Ty,
    pub abs: bool,
    pub neg: bool,
}

pub(super) struct Compute {
    pub alu: Alu,
    /// In the order that the operation takes them.
    pub sources: [Option<Source>; 3],
    pub flag_in: Option<Src>,
    pub dst: Option<Loc>,
    pub flag_out: Option<Loc>,
    pub clamp: bool,
    /// Which part of the destination takes the result, and where the rest comes from if it is preserved.
    pub placement: Option<(Sel, Unused, Src)>,
    pub promises: MiFlags,
}

#[derive(Clone, Copy)]
pub(super) enum Data {
    Load { dst: Loc, signed: bool },
    Store(Src),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Wave,
    ActiveLanes,
    AllLanes,
}

pub(super) struct Transfer {
    pub space: Space,
    pub reach: Reach,
    pub data: Data,
    pub bytes: u32,
    /// These and `offset` add up to the address.
    pub terms: [Option<Src>; 2],
    pub offset: u64,
    /// A buffer's scalar offset, which counts the bytes of all lanes.
    pub wave_offset: Option<Src>,
    pub is_volatile: bool,
}

/// An instruction at which the world looks at registers, and may write some.
pub(super) struct Event {
    pub kind: EventClass,
    /// `None` holds the position of a register that is not looked at.
    pub reads: Vec<Option<Src>>,
    pub results: Vec<Loc>,
}

pub(super) enum EventClass {
    Probe,
    Call { name: u64, address: Option<Src>, mask: Option<RegMask> },
    EndProgram,
    Return { has_epilogue: bool },
}
