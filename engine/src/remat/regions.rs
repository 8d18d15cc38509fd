//! Scheduling regions.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::{Refusal, Rematerializer};
use crate::faults;
use crate::mir::{Block, Function, Inst};

/// A run of instructions in one block, between terminators, PHIs and bundles. It is not empty at
/// first, but may become empty and be filled again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region(u32);
crate::mir::public_index!(Region);

/// A place for an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Position {
    /// Just before an instruction of a region.
    Before(Inst),
    /// After the last instruction of a region.
    End(Region),
}

/// A [`Position`] that has been checked.
#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub region: Region,
    pub block: Block,
    /// `None` at the end of the block.
    pub before: Option<Inst>,
}

/// A region is bounded by instructions outside it, which never move, so no edit has to mend it.
#[derive(Clone, Copy)]
struct Bounds {
    block: Block,
    after: Option<Inst>,
    before: Option<Inst>,
}

pub(super) struct Regions {
    bounds: PrimaryMap<Region, Bounds>,
    /// Also for an instruction that has been deleted.
    pub of: SecondaryMap<Inst, Option<Region>>,
}

impl Regions {
    pub fn new(function: &Function) -> Regions {
        let mut regions = Regions { bounds: PrimaryMap::new(), of: SecondaryMap::new() };
        for &block in function.blocks() {
            let (mut open, mut in_terminators) = (None, false);
            for inst in function.insts(block) {
                let starts_bundle = function.next_inst(inst).is_some_and(|next| function[next].bundled);
                in_terminators |= function.is_terminator(inst);
                if in_terminators || function.is_phi(inst) || function[inst].bundled || starts_bundle {
                    if let Some(region) = open.take().filter(|_| !faults::planted("remat-region-past-terminator")) {
                        regions.bounds[region].before = Some(inst);
                    }
                } else {
                    let bounds = Bounds { block, after: function.previous_inst(inst), before: None };
                    regions.of[inst] = Some(*open.get_or_insert_with(|| regions.bounds.push(bounds)));
                }
            }
        }
        regions
    }

    pub fn point(&self, region: Region, before: Option<Inst>) -> Point {
        Point { region, block: self.bounds[region].block, before }
    }
}

impl Rematerializer {
    /// The regions, in layout order.
    pub fn regions(&self) -> impl DoubleEndedIterator<Item = Region> + ExactSizeIterator + use<> {
        (0..self.regions.bounds.len() as u32).map(Region)
    }

    /// The block that holds `region`.
    pub fn block(&self, region: Region) -> Block {
        self.regions.bounds[region].block
    }

    /// The instructions of `region`, in order.
    pub fn insts(&self, region: Region) -> impl Iterator<Item = Inst> {
        let Bounds { block, after, before } = self.regions.bounds[region];
        let first = after.map_or(self.function.first_inst(block), |after| self.function.next_inst(after));
        std::iter::successors(first, |&inst| self.function.next_inst(inst))
            .take_while(move |&inst| Some(inst) != before)
    }

    /// The region that holds `inst`, if any.
    pub fn region_of(&self, inst: Inst) -> Option<Region> {
        self.function.block_of(inst).and(self.regions.of[inst])
    }

    pub(super) fn resolve(&self, position: Position) -> Result<Point, Refusal> {
        let point = match position {
            Position::Before(inst) => self.regions.point(self.region_of(inst).ok_or(Refusal::BadPosition)?, Some(inst)),
            Position::End(region) => self.regions.point(region, self.regions.bounds[region].before),
        };
        if self.intervals.cfg().is_reachable(point.block) { Ok(point) } else { Err(Refusal::BadPosition) }
    }
}
