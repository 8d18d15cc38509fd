//! How far back the bits of inactive lanes must be kept.
//!
//! In structured code, a lane becomes inactive only by being parked at a divergent branch, and
//! comes back at that branch's other successor. It can miss a write and still read the value in two ways:
//!
//! - It was parked at one predecessor of a PHI, and the wave went on to another. The bits must be
//!   kept from the PHI's immediate dominator.
//! - It left a loop that the wave went on turning. The bits must be kept from before the outermost
//!   such loop, unless every reader is inside it. Several back edges to one header may be nested
//!   loops in disguise, so there only a reader in the writer's own block counts as inside.
//!
//! If exec is written in any other way, or a cycle is no loop, every bit is kept from the entry.

use cranelift_entity::SecondaryMap;

use crate::analysis::{Cfg, Dominators, Loop, Loops, Site};
use crate::faults;
use crate::isa::amdgpu::{Control, Isa};
use crate::mir::{Block, Function, Operand};

/// Where a value's earlier bits start to matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Scope {
    /// It dominates every write. Whenever it is entered, all bits are undefined.
    pub top: Block,
}

/// The smallest place that holds every read of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Readers {
    Nowhere,
    Block(Block),
    Loop(Loop),
    Anywhere,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Parking {
    #[default]
    None,
    /// `SI_IF` or `SI_ELSE`.
    Branch,
    /// `SI_LOOP`, with its target. The parked lanes do not go there.
    Latch(Option<Block>),
}

pub(super) struct Lifetimes<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    loops: &'a Loops,
    /// What the end of each block does.
    parking: SecondaryMap<Block, Parking>,
    /// By header: whether lanes can leave the loop at different times.
    divergent: SecondaryMap<Block, bool>,
    /// By header.
    latches: SecondaryMap<Block, u32>,
    /// The entry, if the function is not structured.
    everywhere: Option<Scope>,
}

impl<'a> Lifetimes<'a> {
    pub fn new(function: &Function, cfg: &'a Cfg, dominators: &'a Dominators, loops: &'a Loops) -> Self {
        let isa = Isa::of(function.target());
        let (mut parking, mut divergent, mut latches) = (SecondaryMap::new(), SecondaryMap::new(), SecondaryMap::new());
        let mut is_structured = loops.is_reducible();
        for &block in cfg.reverse_post_order() {
            for inst in function.insts(block).filter(|&inst| isa.writes_exec(function, inst)) {
                match isa.control(function, inst) {
                    Some(Control::If | Control::Else) => parking[block] = Parking::Branch,
                    Some(Control::Loop) => {
                        parking[block] = Parking::Latch(function[inst].operands.iter().find_map(Operand::block));
                    }
                    Some(Control::EndCf) => {}
                    _ => is_structured = false,
                }
            }
            for next in function.successors(block) {
                latches[next] += u32::from(dominators.dominates(next, block));
                if parking[block] != Parking::None {
                    let left = loops.around(block).take_while(|&around| !loops.contains(around, next));
                    left.for_each(|left| divergent[left.header] = true);
                }
            }
        }
        let everywhere = function.entry().filter(|_| !is_structured).map(|top| Scope { top });
        Lifetimes { cfg, dominators, loops, parking, divergent, latches, everywhere }
    }

    pub fn is_loop_header(&self, block: Block) -> bool {
        self.latches[block] > 0
    }

    /// A PHI reads at the end of its predecessor.
    pub fn readers(&self, function: &Function, uses: &[Site]) -> Readers {
        let vreg_1 = Isa::of(function.target()).masks.vreg_1;
        let blocks = uses.iter().filter_map(|site| {
            let operands = &function[site.inst].operands;
            let is_lane_phi = function.is_phi(site.inst)
                && operands[0].vreg().is_some_and(|reg| function[reg].class() == Some(vreg_1));
            let from = operands.get(site.operand as usize + 1).and_then(Operand::block).filter(|_| is_lane_phi);
            from.or(function.block_of(site.inst))
        });
        blocks.fold(Readers::Nowhere, |readers, block| self.and(readers, block))
    }

    fn and(&self, readers: Readers, block: Block) -> Readers {
        let inside = match readers {
            Readers::Nowhere => return Readers::Block(block),
            Readers::Block(only) if only == block => return readers,
            Readers::Block(inside) | Readers::Loop(Loop { header: inside }) => inside,
            Readers::Anywhere => return readers,
        };
        self.loops
            .around(inside)
            .find(|&around| self.loops.contains(around, block))
            .map_or(Readers::Anywhere, Readers::Loop)
    }

    /// The scope of a value written in `block` alone. `None` if no lane can miss the write.
    pub fn of_copy(&self, block: Block, readers: Readers) -> Option<Scope> {
        let inside = match readers {
            Readers::Nowhere => return None,
            _ if !self.cfg.is_reachable(block) => return None,
            _ if self.everywhere.is_some() => return self.everywhere,
            Readers::Block(only) if only == block => return None,
            Readers::Block(inside) | Readers::Loop(Loop { header: inside }) => Some(inside),
            Readers::Anywhere => None,
        };
        let mut escaped = self.loops.around(block).filter(|&around| {
            let holds_readers = inside.is_some_and(|inside| self.loops.contains(around, inside));
            self.latches[around.header] > 1 || (self.divergent[around.header] && !holds_readers)
        });
        let outermost = if faults::planted("i1-only-inner-loop") { escaped.next() } else { escaped.last() };
        self.dominators.parent(outermost?.header).map(|top| Scope { top })
    }

    /// The scope of a PHI in `join`. `None` if all its lanes arrive at once.
    pub fn of_phi(&self, join: Block, inputs: impl Iterator<Item = Block>, readers: Readers) -> Option<Scope> {
        let nearest = Scope { top: self.dominators.parent(join)? };
        let readers = self.and(readers, join);
        let scopes = inputs.flat_map(|from| {
            let parks = match self.parking[from] {
                Parking::None => false,
                Parking::Branch => !faults::planted("i1-branch-phi-unmerged"),
                Parking::Latch(target) => target != Some(join),
            };
            [parks.then_some(nearest), self.of_copy(from, readers)]
        });
        let wider = |a: Scope, b: Scope| if self.dominators.dominates(b.top, a.top) { b } else { a };
        scopes.flatten().map(|scope| wider(nearest, scope)).reduce(wider)
    }
}
