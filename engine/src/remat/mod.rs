//! Recomputes values near their users instead of keeping them in registers, with rollback.
//!
//! A [`Rematerializer`] cuts a function into [`Region`]s and finds its [`Candidate`]s: the registers
//! whose definition can be repeated elsewhere. It then copies them on request, together with the
//! candidates that they depend on, hands users over to the copies, and deletes what loses its last
//! user. A request that could change a value is a [`Refusal`], and changes nothing.
//!
//! ```
//! use mirsmith::remat::{Choice, Rematerializer};
//! use mirsmith::{Module, Target};
//!
//! let text = "
//! name: f
//! tracksRegLiveness: true
//! body: |
//!   bb.0:
//!     %0:gpr = LUI 1
//!     %1:gpr = ADDI %0, 2
//!   bb.1:
//!     $x10 = COPY %1
//!     PseudoRET implicit $x10
//! ";
//! let module = Module::parse(text, Target::new("riscv64", "", "", 22)?)?;
//! let mut remat = Rematerializer::new(module.functions()[0].clone());
//! let regions: Vec<_> = remat.regions().collect();
//! let sum = remat.candidates().last().unwrap();
//!
//! let rollbacker = remat.attach_rollbacker();
//! let copy = remat.rematerialize_to_region(sum, regions[1], |_| Choice::Copy)?;
//! assert_eq!(remat.origin(copy), sum);
//! assert_eq!(remat.insts(regions[0]).count(), 0);
//! assert_eq!(remat.insts(regions[1]).count(), 3);
//!
//! remat.rollback(&rollbacker);
//! assert_eq!(remat.finish().to_string(), module.functions()[0].to_string());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The function should pass the machine verifier. A handle means something only to the
//! rematerializer that gave it out; another may panic on it.

mod availability;
mod candidates;
mod copy;
mod edits;
mod lanes;
mod moves;
mod regions;
mod rollback;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

pub use copy::Choice;
pub use edits::Event;
pub use regions::{Position, Region};
pub use rollback::Rollbacker;

use crate::analysis::{Cfg, Dominators, LiveIntervals};
use crate::mir::{Block, Function, Inst, VReg};
use lanes::Lanes;
use regions::Regions;
use rollback::Journal;

/// A register that can be rematerialized: an original or a copy. It stays valid after deletion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Candidate(u32);

/// Why a request was turned down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The candidate has been deleted.
    #[error("the register has been deleted")]
    Deleted(Candidate),
    /// The position is in no region, is unreachable, or is not in the region of the instruction to move.
    #[error("no instruction can be put there")]
    BadPosition,
    /// The two candidates are the same one, or have different origins.
    #[error("the registers are not copies of each other")]
    Unrelated,
    /// The instruction or region does not use the candidate.
    #[error("there is no such user")]
    NoSuchUser,
    /// The register is not defined where it would be read, or holds another value there.
    #[error("an operand is not available there")]
    Unavailable(VReg),
    /// The register changes in a loop that lanes leave at different times, and does not keep each lane's value.
    #[error("an operand would be carried out of a divergent loop")]
    LeavesDivergentLoop(VReg),
    /// The register is a copy that was computed under another value of `$exec`.
    #[error("the copy may not cover the lanes that are active there")]
    OtherLanes(VReg),
    /// The instruction to move must stay on its side of this one.
    #[error("the move would reorder instructions that depend on each other")]
    Dependence(Inst),
}

#[derive(Debug)]
struct CandidateData {
    reg: VReg,
    /// Out of the layout while the candidate is deleted.
    def: Inst,
    region: Region,
    origin: Candidate,
    users: BTreeSet<(Region, Inst)>,
    /// The last block, in dominance order, where a value arises that this one is computed from.
    varies_from: Option<Block>,
}

/// Holds a function while its registers are rematerialized.
pub struct Rematerializer {
    function: Function,
    regions: Regions,
    candidates: PrimaryMap<Candidate, CandidateData>,
    candidate_of: SecondaryMap<VReg, Option<Candidate>>,
    /// The instructions that define each register.
    defs: SecondaryMap<VReg, SmallVec<[Inst; 2]>>,
    dominators: Dominators,
    lanes: Lanes,
    intervals: LiveIntervals,
    /// Registers whose interval may have fallen apart.
    to_split: Vec<VReg>,
    /// Registers that are known to have no kill flag.
    unflagged: SecondaryMap<VReg, bool>,
    journal: Journal,
    listeners: Vec<edits::Listener>,
}

impl Rematerializer {
    /// Analyses `function`, without changing it.
    pub fn new(function: Function) -> Rematerializer {
        let cfg = Cfg::new(&function);
        let dominators = Dominators::new(&function, &cfg);
        let mut this = Rematerializer {
            regions: Regions::new(&function),
            candidates: PrimaryMap::new(),
            candidate_of: SecondaryMap::new(),
            defs: SecondaryMap::new(),
            lanes: Lanes::new(&function, &cfg, &dominators),
            dominators,
            intervals: LiveIntervals::new(&function, &cfg),
            to_split: function.vregs().collect(),
            unflagged: SecondaryMap::new(),
            journal: Journal::default(),
            listeners: Vec::new(),
            function,
        };
        this.find_candidates();
        this
    }

    /// The function as it is now.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// Updates the live intervals, and gives the function back.
    pub fn finish(mut self) -> Function {
        self.update_live_intervals();
        self.function
    }

    /// Every candidate, deleted ones too: the originals in layout order, then the copies as they were made.
    pub fn candidates(&self) -> impl DoubleEndedIterator<Item = Candidate> + ExactSizeIterator + use<> {
        (0..self.candidates.len() as u32).map(Candidate)
    }

    /// The candidate that `reg` is, if any.
    pub fn candidate(&self, reg: VReg) -> Option<Candidate> {
        self.candidate_of[reg]
    }

    /// The register that `candidate` defines.
    pub fn register(&self, candidate: Candidate) -> VReg {
        self.candidates[candidate].reg
    }

    /// The defining instruction, or `None` while `candidate` is deleted.
    pub fn definition(&self, candidate: Candidate) -> Option<Inst> {
        Some(self.candidates[candidate].def).filter(|&def| self.function.block_of(def).is_some())
    }

    /// The original that `candidate` is, or descends from.
    pub fn origin(&self, candidate: Candidate) -> Candidate {
        self.candidates[candidate].origin
    }

    /// The candidates that the definition reads, each once.
    pub fn dependencies(&self, candidate: Candidate) -> impl Iterator<Item = Candidate> + use<> {
        self.candidates_read(self.candidates[candidate].def).into_iter()
    }

    /// The instructions that read `candidate`, each once, grouped by region.
    pub fn users(&self, candidate: Candidate) -> impl ExactSizeIterator<Item = (Region, Inst)> {
        self.candidates[candidate].users.iter().copied()
    }

    pub(crate) fn intervals(&self) -> &LiveIntervals {
        &self.intervals
    }

    fn candidates_read(&self, inst: Inst) -> SmallVec<[Candidate; 4]> {
        let read = self.function[inst].uses().filter_map(|operand| self.candidate_of[operand.reg.virt()?]);
        // An `undef` passthru may name the instruction's own result.
        let mut read: SmallVec<_> = read.filter(|&candidate| self.candidates[candidate].def != inst).collect();
        read.sort_unstable();
        read.dedup();
        read
    }

    fn live_definition(&self, candidate: Candidate) -> Result<Inst, Refusal> {
        self.definition(candidate).ok_or(Refusal::Deleted(candidate))
    }
}

impl std::fmt::Debug for Rematerializer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Rematerializer").field("function", &self.function.name()).finish_non_exhaustive()
    }
}

crate::mir::public_index!(Candidate);
