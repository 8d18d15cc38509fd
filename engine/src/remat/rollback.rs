//! Undoing changes.
//!
//! A rollback undoes every edit in reverse, moves and splits included, so each step finds the
//! function exactly as the edit left it. It then makes the moves and splits again.

use rustc_hash::FxHashMap;

use super::{Candidate, Position, Rematerializer};
use crate::faults;
use crate::mir::{Inst, Operands, VReg};

/// A point to return to. Changes are recorded while any rollbacker is attached.
#[derive(Debug)]
#[must_use = "changes are recorded until it is detached"]
pub struct Rollbacker(usize);

/// An edit, with what it takes to undo it. A place is the next instruction, or `None` for the block's end.
pub(super) enum Change {
    Created(Candidate),
    Deleted {
        candidate: Candidate,
        before: Option<Inst>,
    },
    Rewritten {
        inst: Inst,
        operands: Box<Operands>,
    },
    Moved {
        inst: Inst,
        from: Option<Inst>,
        to: Option<Inst>,
    },
    /// The rewrites that follow split this register.
    Split(VReg),
}

#[derive(Default)]
pub(super) struct Journal {
    changes: Vec<Change>,
    /// Each attached rollbacker, with how many of `changes` came before it.
    marks: Vec<(usize, usize)>,
    next_rollbacker: usize,
}

impl Journal {
    pub fn record(&mut self, change: Change) {
        if !self.marks.is_empty() {
            self.changes.push(change);
        }
    }
}

/// What a rollback does again afterwards.
#[derive(Default)]
struct Redo {
    /// The latest first.
    moves: Vec<(Inst, Option<Inst>)>,
    /// Which of `moves` go before each instruction.
    moves_before: FxHashMap<Option<Inst>, Vec<usize>>,
    splits: Vec<VReg>,
}

impl Redo {
    fn aim(&mut self, index: usize, before: Option<Inst>) {
        self.moves[index].1 = before;
        self.moves_before.entry(before).or_default().push(index);
    }
}

impl Rematerializer {
    /// Marks the present state. Any number of rollbackers can be attached at once.
    pub fn attach_rollbacker(&mut self) -> Rollbacker {
        let journal = &mut self.journal;
        journal.next_rollbacker += 1;
        journal.marks.push((journal.next_rollbacker, journal.changes.len()));
        Rollbacker(journal.next_rollbacker)
    }

    /// Keeps the changes made since `rollbacker` was attached.
    pub fn detach_rollbacker(&mut self, rollbacker: Rollbacker) {
        self.journal.marks.retain(|mark| mark.0 != rollbacker.0);
        if self.journal.marks.is_empty() {
            self.journal.changes.clear();
        }
    }

    /// Returns to the state in which `rollbacker` was attached, so that the function prints the same.
    /// Copies made since then count as deleted. It stays attached, and any that were attached after it
    /// now mark the same state.
    ///
    /// Moves and splits are kept, except those that the restored instructions do not allow.
    pub fn rollback(&mut self, rollbacker: &Rollbacker) {
        // Without marks, the undoing itself is not recorded.
        let mut marks = std::mem::take(&mut self.journal.marks);
        let length = marks.iter().find(|mark| mark.0 == rollbacker.0).expect("the rollbacker is attached").1;
        let mut redo = Redo::default();
        let mut changes = self.journal.changes.split_off(length);
        if faults::planted("remat-rollback-to-deleted-position") {
            changes.iter_mut().for_each(|change| self.forget_deleted_position(change));
        }
        for change in changes.into_iter().rev() {
            self.undo(change, &mut redo);
        }
        marks.iter_mut().for_each(|mark| mark.1 = mark.1.min(length));
        self.journal.marks = marks;

        for (inst, before) in redo.moves.into_iter().rev() {
            if let Some(region) = self.region_of(inst) {
                // A refused move stays undone.
                self.move_to(inst, self.regions.point(region, before)).ok();
            }
        }
        if !redo.splits.is_empty() {
            self.refresh_intervals();
            redo.splits.sort_unstable();
            redo.splits.dedup();
            self.split(redo.splits);
        }
    }

    /// A planted fault: it takes the region's end for a place whose instruction is gone.
    fn forget_deleted_position(&self, change: &mut Change) {
        if let Change::Deleted { candidate, before } = change
            && before.is_some_and(|next| self.function.block_of(next).is_none())
        {
            *before = self.resolve(Position::End(self.candidates[*candidate].region)).map_or(None, |end| end.before);
        }
    }

    fn undo(&mut self, change: Change, redo: &mut Redo) {
        match change {
            Change::Created(copy) => {
                let def = self.candidates[copy].def;
                for index in redo.moves_before.remove(&Some(def)).unwrap_or_default() {
                    redo.aim(index, self.function.next_inst(def));
                }
                self.delete(copy);
            }
            Change::Deleted { candidate, before } => self.restore(candidate, before),
            Change::Rewritten { inst, operands } => self.replace_operands(inst, *operands),
            Change::Moved { inst, from, to } => {
                redo.moves.push((inst, to));
                redo.aim(redo.moves.len() - 1, to);
                self.relocate(inst, from);
            }
            Change::Split(reg) => redo.splits.push(reg),
        }
    }
}
