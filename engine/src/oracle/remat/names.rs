//! Turns an operation of a script into a request about the function as it is now.

use crate::generate::remat::{Instance, Mention, Operation, Place};
use crate::mir::{Inst, VReg, VRegName};
use crate::remat::{Candidate, Choice, Position, Region, Rematerializer};

pub(super) enum Request {
    CopyInto(Candidate, Region, Choices),
    CopyAt(Candidate, Position, Choices),
    TransferUser(Candidate, Candidate, Inst),
    TransferRegion(Candidate, Candidate, Region),
    Move(Inst, Position),
    Update,
    Attach,
    Rollback(usize),
    Detach(usize),
}

/// Each dependency that is not to be copied, with what to read instead.
pub(super) struct Choices(Vec<(Candidate, Candidate)>);

impl Choices {
    pub fn of(&self, dependency: Candidate) -> Choice {
        match self.0.iter().find(|pair| pair.0 == dependency) {
            None => Choice::Copy,
            Some(&(_, same)) if same == dependency => Choice::Reuse,
            Some(&(_, other)) => Choice::Use(other),
        }
    }
}

pub(super) struct Names<'a> {
    pub remat: &'a Rematerializer,
    pub rollbackers: usize,
}

/// Item `nth`, counting round.
fn round<T: Copy>(items: impl Iterator<Item = T>, nth: u32) -> Option<T> {
    let items: Vec<T> = items.collect();
    Some(items[(nth as usize).checked_rem(items.len())?])
}

impl Names<'_> {
    pub fn request(&self, operation: &Operation) -> Option<Request> {
        Some(match *operation {
            Operation::CopyInto { root, block, ref kept } => {
                Request::CopyInto(self.instance(root)?, self.region(block)?, self.choices(kept))
            }
            Operation::CopyAt { root, place, ref kept } => {
                Request::CopyAt(self.instance(root)?, self.position(place)?, self.choices(kept))
            }
            Operation::TransferUser { from, to, user } => {
                let (from, to) = self.pair(from, to)?;
                let is_user = |inst: &Inst| self.remat.users(from).any(|user| user.1 == *inst);
                Request::TransferUser(from, to, round(self.remat.function().all_insts().filter(is_user), user)?)
            }
            Operation::TransferRegion { from, to, block } => {
                let (from, to) = self.pair(from, to)?;
                Request::TransferRegion(from, to, self.region(block)?)
            }
            Operation::Move { inst, place } => Request::Move(self.mention(inst)?, self.position(place)?),
            Operation::Update => Request::Update,
            Operation::Attach => Request::Attach,
            Operation::Rollback(nth) => Request::Rollback(round(0..self.rollbackers, nth)?),
            Operation::Detach(nth) => Request::Detach(round(0..self.rollbackers, nth)?),
        })
    }

    /// Whether `reg` is `%number` or a copy of it.
    fn descends_from(&self, reg: VReg, number: u32) -> bool {
        let original = self.remat.candidate(reg).map_or(reg, |copy| self.remat.register(self.remat.origin(copy)));
        self.remat.function()[original].name == VRegName::Number(number)
    }

    fn instances(&self, number: u32) -> impl Iterator<Item = Candidate> {
        let live = self.remat.candidates().filter(|&candidate| self.remat.definition(candidate).is_some());
        live.filter(move |&candidate| self.descends_from(self.remat.register(candidate), number))
    }

    fn instance(&self, instance: Instance) -> Option<Candidate> {
        round(self.instances(instance.reg), instance.nth)
    }

    fn pair(&self, from: Instance, to: u32) -> Option<(Candidate, Candidate)> {
        let first = self.instance(from)?;
        Some((first, round(self.instances(from.reg).filter(|&other| other != first), to)?))
    }

    fn choices(&self, kept: &[Instance]) -> Choices {
        let chosen = kept.iter().filter_map(|&instance| Some((instance.reg, self.instance(instance)?)));
        Choices(chosen.flat_map(|(number, chosen)| self.instances(number).map(move |any| (any, chosen))).collect())
    }

    fn mention(&self, Mention { reg: number, nth }: Mention) -> Option<Inst> {
        let function = self.remat.function();
        let regs = |inst: Inst| function[inst].regs().filter_map(|operand| operand.reg.virt());
        round(function.all_insts().filter(|&inst| regs(inst).any(|reg| self.descends_from(reg, number))), nth)
    }

    fn region(&self, block: u32) -> Option<Region> {
        self.remat.regions().rfind(|&region| self.remat.function()[self.remat.block(region)].number == block)
    }

    fn position(&self, place: Place) -> Option<Position> {
        match place {
            Place::Before(mention) => self.mention(mention).map(Position::Before),
            Place::StartOf(block) => {
                let region = self.region(block)?;
                Some(self.remat.insts(region).next().map_or(Position::End(region), Position::Before))
            }
            Place::EndOf(block) => self.region(block).map(Position::End),
        }
    }
}
