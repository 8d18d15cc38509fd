//! What the rematerializer should hold, kept in plain lists and searched afresh for every question.
//!
//! From the rematerializer it takes only which registers are candidates at the start, the handles of
//! new copies with their order, and the order within regions after a rollback that kept some moves.

use std::collections::{BTreeMap, BTreeSet};

use super::names::{Choices, Request};
use super::{Broken, Invariant, require};
use crate::analysis::{Cfg, Dominators};
use crate::mir::{Function, Inst, VReg};
use crate::remat::{Candidate, Choice, Event, Position, Region, Rematerializer};

#[derive(Clone)]
pub(super) struct Model {
    /// The candidates that are not deleted, with their definitions.
    live: BTreeMap<Candidate, Inst>,
    origins: BTreeMap<Candidate, Candidate>,
    /// Each instruction with each candidate that it reads.
    reads: BTreeSet<(Inst, Candidate)>,
    regions: BTreeMap<Region, Vec<Inst>>,
}

fn reads_in_function(remat: &Rematerializer) -> BTreeSet<(Inst, Candidate)> {
    let function = remat.function();
    let reads = |inst: Inst| {
        let read = function[inst].uses().filter_map(|operand| remat.candidate(operand.reg.virt()?));
        read.filter(move |&candidate| remat.definition(candidate) != Some(inst)).map(move |candidate| (inst, candidate))
    };
    function.all_insts().filter(|&inst| !function.is_debug(inst)).flat_map(reads).collect()
}

fn regions_in_function(function: &Function) -> Vec<Vec<Inst>> {
    let in_bundle =
        |inst: Inst| function[inst].bundled || function.next_inst(inst).is_some_and(|next| function[next].bundled);
    let mut regions = Vec::new();
    for &block in function.blocks() {
        let body: Vec<_> = function.insts(block).take_while(|&inst| !function.is_terminator(inst)).collect();
        let runs = body.split(|&inst| function.is_phi(inst) || in_bundle(inst));
        regions.extend(runs.filter(|run| !run.is_empty()).map(<[Inst]>::to_vec));
    }
    regions
}

/// Following operations.
impl Model {
    pub fn new(remat: &Rematerializer) -> Model {
        Model {
            live: remat.candidates().filter_map(|candidate| Some((candidate, remat.definition(candidate)?))).collect(),
            origins: remat.candidates().map(|candidate| (candidate, candidate)).collect(),
            reads: reads_in_function(remat),
            regions: remat.regions().zip(regions_in_function(remat.function())).collect(),
        }
    }

    /// Does what `request` asks, which the rematerializer has accepted and answered with `events`.
    pub fn follow(&mut self, request: &Request, events: &[Event], remat: &Rematerializer) -> Result<(), Broken> {
        let heard = self.live_after(events);
        match *request {
            Request::CopyInto(root, region, ref choices) => {
                let users = self.users_in(root, region);
                let position = users.first().map_or(Position::End(region), |&first| Position::Before(first));
                let copy = self.copy(root, position, choices, events, remat)?;
                self.transfer(root, copy, &users);
            }
            Request::CopyAt(root, position, ref choices) => {
                self.copy(root, position, choices, events, remat)?;
            }
            Request::TransferUser(from, to, user) => self.transfer(from, to, &[user]),
            Request::TransferRegion(from, to, region) => self.transfer(from, to, &self.users_in(from, region)),
            Request::Move(inst, position) if position != Position::Before(inst) => {
                self.remove(inst);
                self.insert(inst, position);
            }
            Request::Rollback(_) => return Ok(()),
            Request::Move(..) | Request::Update | Request::Attach | Request::Detach(_) => {}
        }
        self.require_heard(&heard)
    }

    /// Returns to `earlier`. If moves were kept, `reordered` says in which order each region now is.
    pub fn roll_back(
        &mut self,
        earlier: &Model,
        events: &[Event],
        reordered: Option<&Rematerializer>,
    ) -> Result<(), Broken> {
        let heard = self.live_after(events);
        *self = Model { origins: std::mem::take(&mut self.origins), ..earlier.clone() };
        if let Some(remat) = reordered {
            for (&region, insts) in &mut self.regions {
                insts.sort_by_cached_key(|&inst| remat.insts(region).position(|other| other == inst));
            }
        }
        self.require_heard(&heard)
    }

    /// The candidates that a listener takes to exist.
    fn live_after(&self, events: &[Event]) -> BTreeSet<Candidate> {
        let mut live: BTreeSet<_> = self.live.keys().copied().collect();
        for event in events {
            match *event {
                Event::Created { copy: candidate, .. } | Event::Restored(candidate) => live.insert(candidate),
                Event::Deleted(candidate) => live.remove(&candidate),
                Event::Rewritten(_) | Event::Moved(_) => continue,
            };
        }
        live
    }

    fn require_heard(&self, heard: &BTreeSet<Candidate>) -> Result<(), Broken> {
        let complaint = || format!("the events leave {} candidates, and the model {}", heard.len(), self.live.len());
        require(Invariant::Events, (!heard.iter().eq(self.live.keys())).then(complaint))
    }

    fn dependencies(&self, candidate: Candidate) -> Vec<Candidate> {
        self.reads.iter().filter(|read| Some(&read.0) == self.live.get(&candidate)).map(|read| read.1).collect()
    }

    fn users_in(&self, candidate: Candidate, region: Region) -> Vec<Inst> {
        self.regions[&region].iter().copied().filter(|&inst| self.reads.contains(&(inst, candidate))).collect()
    }

    fn copy(
        &mut self,
        root: Candidate,
        position: Position,
        choices: &Choices,
        events: &[Event],
        remat: &Rematerializer,
    ) -> Result<Candidate, Broken> {
        let (mut sources, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(source) = pending.pop() {
            if sources.insert(source) {
                pending.extend(self.dependencies(source).into_iter().filter(|&next| choices.of(next) == Choice::Copy));
            }
        }
        let created =
            |event: &Event| if let Event::Created { copy, source } = *event { Some((source, copy)) } else { None };
        let copies: BTreeMap<_, _> = events.iter().filter_map(created).collect();
        let complaint = || format!("{} registers were copied, and {} should be", copies.len(), sources.len());
        require(Invariant::Events, (!copies.keys().eq(&sources)).then(complaint))?;

        for (source, copy) in events.iter().filter_map(created) {
            let Some(def) = remat.definition(copy) else { continue };
            for dependency in self.dependencies(source) {
                let read = match choices.of(dependency) {
                    Choice::Copy => copies[&dependency],
                    Choice::Reuse => dependency,
                    Choice::Use(other) => other,
                };
                self.reads.insert((def, read));
            }
            self.live.insert(copy, def);
            self.origins.insert(copy, self.origins[&source]);
            self.insert(def, position);
        }
        Ok(copies[&root])
    }

    fn transfer(&mut self, from: Candidate, to: Candidate, users: &[Inst]) {
        let mut suspects = Vec::new();
        for &user in users {
            self.reads.remove(&(user, from));
            self.reads.insert((user, to));
            suspects.push(from);
        }
        while let Some(candidate) = suspects.pop() {
            if self.reads.iter().all(|read| read.1 != candidate) {
                suspects.extend(self.dependencies(candidate));
                if let Some(def) = self.live.remove(&candidate) {
                    self.reads.retain(|read| read.0 != def);
                    self.remove(def);
                }
            }
        }
    }

    fn insert(&mut self, inst: Inst, position: Position) {
        for (&region, insts) in &mut self.regions {
            if position == Position::End(region) {
                insts.push(inst);
            } else if let Some(index) = insts.iter().position(|&next| position == Position::Before(next)) {
                insts.insert(index, inst);
            }
        }
    }

    fn remove(&mut self, inst: Inst) {
        self.regions.values_mut().for_each(|insts| insts.retain(|&other| other != inst));
    }
}

/// Comparing.
impl Model {
    pub fn compare(&self, remat: &Rematerializer) -> Result<(), Broken> {
        let function = remat.function();
        let name = |candidate| function.reg_text(remat.register(candidate));
        let read_text =
            |&(inst, candidate): &(Inst, Candidate)| format!("{} in `{}`", name(candidate), function.inst_text(inst));
        let actual = reads_in_function(remat);
        require(
            Invariant::Order,
            first_early_read(remat, &actual).map(|read| format!("{} is not defined yet", read_text(&read))),
        )?;

        let listed = remat.candidates().flat_map(|candidate| remat.users(candidate).map(move |user| (user, candidate)));
        let (listed, misfiled): (Vec<_>, Vec<_>) =
            listed.partition(|&((region, inst), _)| remat.region_of(inst) == Some(region));
        let read = |((_, inst), candidate)| (inst, candidate);
        let listed: BTreeSet<_> = listed.into_iter().map(read).collect();
        let dependencies =
            self.live.iter().flat_map(|(&user, &def)| remat.dependencies(user).map(move |read| (def, read)));
        let wrong = (misfiled.into_iter().map(read))
            .chain(listed.symmetric_difference(&actual).copied())
            .chain(self.reads.symmetric_difference(&actual).copied())
            .chain(dependencies.filter(|read| !actual.contains(read)));
        require(Invariant::Users, wrong.map(|read| format!("they disagree about {}", read_text(&read))).next())?;

        let is_known = |candidate| {
            self.origins.get(&candidate) == Some(&remat.origin(candidate))
                && self.live.get(&candidate).copied() == remat.definition(candidate)
        };
        let unknown = remat.candidates().find(|&candidate| !is_known(candidate));
        require(
            Invariant::Origins,
            unknown.map(|candidate| format!("{} has another origin or definition", name(candidate))),
        )?;
        require(Invariant::Regions, self.first_wrong_region(remat))
    }

    fn first_wrong_region(&self, remat: &Rematerializer) -> Option<String> {
        let is_right = |region| {
            let insts = self.regions.get(&region);
            insts.is_some_and(|insts| remat.insts(region).eq(insts.iter().copied()))
                && remat.insts(region).all(|inst| remat.region_of(inst) == Some(region))
        };
        if let Some(region) = remat.regions().find(|&region| !is_right(region)) {
            return Some(format!("a region of bb.{} differs", remat.function()[remat.block(region)].number));
        }
        let filled = self.regions.values().filter(|insts| !insts.is_empty());
        (!filled.eq(&regions_in_function(remat.function()))).then(|| "the regions do not cover the function".into())
    }
}

fn first_early_read(remat: &Rematerializer, reads: &BTreeSet<(Inst, Candidate)>) -> Option<(Inst, Candidate)> {
    let function = remat.function();
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(function, &cfg);
    let mut defined_in = BTreeMap::<VReg, _>::new();
    for &block in cfg.reverse_post_order() {
        for inst in function.insts(block) {
            for reg in function[inst].uses().filter_map(|operand| operand.reg.virt()) {
                let read = remat.candidate(reg).map(|candidate| (inst, candidate)).filter(|read| reads.contains(read));
                if read.is_some() && !defined_in.get(&reg).is_some_and(|&def| dominators.dominates(def, block)) {
                    return read;
                }
            }
            defined_in.extend(function[inst].defs().filter_map(|def| Some((def.reg.virt()?, block))));
        }
    }
    None
}
