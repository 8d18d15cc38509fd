//! A decoded function: each instruction as a few actions on register slots.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::registers::{File, Loc, Src};
use super::transfer::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::interp::env::Released;
use crate::isa::amdgpu::{Alu, Condition, Half, Isa, Place, Segment, Sel, Ty, Unused, Update};
use crate::mir::{Block, Inst, MiFlags, Reg, RegFlags, RegOperand, VReg};
use crate::semantics::IntOp;
use crate::target::{PhysReg, SubRegIdx};

#[derive(Default)]
pub(super) struct Program {
    /// In layout order.
    pub actions: Vec<Action>,
    pub steps: SecondaryMap<Inst, Step>,
    pub edges: SecondaryMap<Block, Edges>,
    /// The physical dwords that the function names, and those that it may use without naming them.
    pub physical: Vec<Physical>,
    pub virtuals: SecondaryMap<VReg, Option<Loc>>,
    /// The generic booleans that are lane masks by their class.
    pub masks: FxHashSet<VReg>,
    /// The moves that keep, for intrinsics, what registers hold at the entry.
    pub preloads: Range<usize>,
    pub scalar_slots: usize,
    pub vector_slots: usize,
    /// Whether any instruction has a virtual register.
    pub has_virtuals: bool,
    /// Whether it is a kernel or shader, which has no caller.
    pub is_entry: bool,
    /// Whether it returns to a caller anywhere.
    pub returns: bool,
    /// Whether it has instructions that ask for helper lanes.
    pub needs_quads: bool,
    /// Where the exec from outside is kept while a whole-wave step runs.
    pub outer_exec: Option<Loc>,
}

impl Program {
    /// Where a physical register is, if the program has slots for it.
    pub fn locate(&self, isa: &Isa, reg: PhysReg) -> Option<Loc> {
        let place = isa.place(reg)?;
        let numbers = place.dword_numbers();
        let at = self.physical.binary_search_by_key(&numbers.start, |dword| dword.number).ok()?;
        self.physical.get(at + numbers.len() - 1).filter(|last| last.number == numbers.end - 1)?;
        let whole = Loc { bits: 32 * u32::from(place.dwords), ..self.physical[at].loc };
        Some(place.half.map_or(whole, |half| whole.part(if half == Half::High { 16 } else { 0 }, 16)))
    }

    pub fn loc(&self, isa: &Isa, operand: &RegOperand) -> Option<Loc> {
        let whole = match operand.reg {
            Reg::None => return None,
            Reg::Phys(reg) => self.locate(isa, reg)?,
            Reg::Virt(reg) => self.virtuals[reg]?,
        };
        operand.sub.map_or(Some(whole), |sub| sub_loc(isa, whole, sub))
    }

    pub fn source(&self, isa: &Isa, operand: &RegOperand) -> Option<Src> {
        if operand.reg == Reg::None {
            return Some(Src::Garbage);
        }
        let Some(loc) = self.loc(isa, operand) else { return fixed_source(isa, operand.reg.phys()?) };
        Some(match operand.reg {
            Reg::Phys(_) if loc.file == File::Scalar && loc.slot() == usize::from(Place::NULL) => Src::Const(0),
            Reg::Phys(_) if operand.has(RegFlags::UNDEF) => Src::Stale(loc),
            _ if operand.has(RegFlags::UNDEF) => Src::Garbage,
            _ => Src::Reg(loc),
        })
    }
}

pub(super) fn sub_loc(isa: &Isa, whole: Loc, sub: SubRegIdx) -> Option<Loc> {
    let bits = isa.target.sub_bits(sub);
    (!bits.is_empty() && bits.end <= whole.bits).then(|| whole.part(bits.start, bits.end - bits.start))
}

/// The registers that can only be read. An instruction that writes one has no model.
fn fixed_source(isa: &Isa, reg: PhysReg) -> Option<Src> {
    Some(Src::Const(match isa.target.reg_name(reg) {
        "src_shared_base" => SHARED_APERTURE << 32,
        "src_private_base" => PRIVATE_APERTURE << 32,
        "src_shared_base_lo" | "src_private_base_lo" => 0,
        // From gfx12 on, these hold the numbers of the work-group and of the wave.
        "ttmp6" | "ttmp7" | "ttmp8" => 0,
        "ttmp9" => 1,
        // It stands in until instruction selection has finished.
        "private_rsrc_reg" => return Some(Src::Garbage),
        _ => return None,
    }))
}

#[derive(Clone, Default)]
pub(super) struct Step {
    pub actions: Range<usize>,
    pub is_terminator: bool,
    /// Whether `si-wqm` will turn on all lanes for it.
    pub is_whole_wave: bool,
    /// Whether it reads registers for a test, which `si-insert-waitcnts` need not have waited for.
    pub drains: bool,
}

#[derive(Clone, Default)]
pub(super) struct Edges {
    /// Scalar PHIs, restores of exec, and then the other PHIs. Each PHI takes the value of its own temporary.
    pub entering: Range<usize>,
    /// Fills the temporaries of the PHIs of all successors, under the exec from before the terminators.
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
    Shuffle(Shuffle),
    /// Reads or writes the registers of `tuple` that are `index` dwords behind dword `first`.
    Indexed {
        tuple: Loc,
        first: u32,
        index: Src,
        data: Data,
    },
    /// Ends the active lanes that are not in this mask.
    Keep(Src),
    /// The wave ends early unless SCC is set.
    EndUnlessScc,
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
        skip: Option<Block>,
    },
    /// `SI_ELSE`: turns off the lanes that came into the block, and writes them.
    Flip {
        others: Loc,
        entered: Loc,
        skip: Option<Block>,
    },
    Break {
        dst: Loc,
        condition: Src,
        left: Src,
    },
    Repeat {
        left: Src,
        header: Option<Block>,
    },
    Branch(Condition, Block),
    /// Writes `bits` bits of the `MODE` register from bit `from`.
    SetMode {
        from: u32,
        bits: u32,
        src: Src,
    },
    /// Lets lanes see what others have written. A barrier, with a hash of what it is, is also observed.
    Synchronize(Option<u64>),
    /// A fence that releases these stores.
    Release(Released),
    /// The reference must not get here.
    Forbidden(&'static str),
}

/// Gives each active lane the value of another, or 0, and notes the lanes that are to be written.
pub(super) struct Shuffle {
    pub dst: Loc,
    pub enabled: Loc,
    pub src: Src,
    pub pattern: Pattern,
    /// Whether a lane whose source is missing or inactive is written, with 0.
    pub reads_zero: bool,
    pub reads_inactive: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Pattern {
    /// With the lanes that the row and bank masks leave.
    Dpp {
        control: u32,
        lanes: u64,
    },
    /// Four bits for each lane of a row.
    Select {
        low: Src,
        high: Src,
        crosses_rows: bool,
    },
    SwapHalves,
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
    /// Whether it is a half that is converted to `ty`.
    pub is_widened: bool,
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
    pub omod: u8,
    pub flags: MiFlags,
    /// The operation that flags such as `nsw` speak of, if there are any.
    pub flagged: Option<IntOp>,
}

#[derive(Clone, Copy)]
pub(super) enum Data {
    Load {
        dst: Loc,
        signed: bool,
    },
    Store(Src),
    /// With the value that a compare-and-swap expects.
    Update {
        update: Update,
        value: Src,
        expected: Src,
        dst: Option<Loc>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Wave,
    ActiveLanes,
    AllLanes,
}

pub(super) struct Transfer {
    pub segment: Segment,
    pub reach: Reach,
    pub data: Data,
    pub bytes: u32,
    /// These and `offset` add up to the address.
    pub terms: [Option<Src>; 3],
    pub offset: u64,
    /// What the term at this position is multiplied by.
    pub scale: Option<(usize, u64)>,
    /// A buffer's scalar offset, which counts the bytes of all lanes.
    pub wave_offset: Option<Src>,
    /// What its own ordering releases.
    pub releases: Released,
}
