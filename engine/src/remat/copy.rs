//! Copying candidates, and handing users over. Each request is checked whole before anything changes.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::regions::Point;
use super::{Candidate, CandidateData, Position, Refusal, Region, Rematerializer};
use crate::faults;
use crate::mir::{Inst, RegFlags};

/// What the copies of a request read in place of one dependency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Choice {
    /// A new copy of it, whose own dependencies are chosen in turn.
    Copy,
    /// The dependency itself.
    Reuse,
    /// An existing candidate with the same origin.
    Use(Candidate),
}

/// A request that has passed its checks.
struct Plan {
    point: Point,
    /// What to copy, dependencies first. The last is the root.
    sources: Vec<Candidate>,
    /// What stands in for each dependency.
    substitutes: FxHashMap<Candidate, Candidate>,
}

impl Rematerializer {
    /// Copies `root` to `position`, and returns the copy, which has no users yet. `choose` is asked
    /// once about each dependency of what is copied.
    pub fn rematerialize_at(
        &mut self,
        root: Candidate,
        position: Position,
        choose: impl FnMut(Candidate) -> Choice,
    ) -> Result<Candidate, Refusal> {
        let plan = self.plan(root, self.resolve(position)?, choose)?;
        Ok(self.carry_out(plan))
    }

    /// Copies `root` to just before its first user in `region`, and hands that region's users to the
    /// copy. Without such users, the copy goes to the end of the region.
    pub fn rematerialize_to_region(
        &mut self,
        root: Candidate,
        region: Region,
        choose: impl FnMut(Candidate) -> Choice,
    ) -> Result<Candidate, Refusal> {
        let users = self.users_in(root, region);
        let first = users.iter().copied().reduce(|a, b| if self.intervals.slots().precedes(a, b) { a } else { b });
        let point = self.resolve(first.map_or(Position::End(region), Position::Before))?;
        users.iter().try_for_each(|&user| self.check_lanes(root, point, self.regions.point(region, Some(user))))?;
        let plan = self.plan(root, point, choose)?;
        let copy = self.carry_out(plan);
        self.hand_over(root, copy, &users);
        Ok(copy)
    }

    /// Makes `user` read `to` instead of `from`. If that was its last user, `from` is deleted, and so
    /// is every candidate that only deleted ones used.
    pub fn transfer_user(&mut self, from: Candidate, to: Candidate, user: Inst) -> Result<(), Refusal> {
        let is_user = self.region_of(user).is_some_and(|region| self.candidates[from].users.contains(&(region, user)));
        self.transfer(from, to, is_user.then_some(user).as_slice())
    }

    /// [`transfer_user`](Self::transfer_user) for all users in `region`, or for none of them.
    pub fn transfer_region_users(&mut self, from: Candidate, to: Candidate, region: Region) -> Result<(), Refusal> {
        self.transfer(from, to, &self.users_in(from, region))
    }

    fn users_in(&self, candidate: Candidate, region: Region) -> Vec<Inst> {
        let from_here = self.candidates[candidate].users.range((region, Inst::new(0))..);
        from_here.take_while(|user| user.0 == region).map(|user| user.1).collect()
    }

    fn transfer(&mut self, from: Candidate, to: Candidate, users: &[Inst]) -> Result<(), Refusal> {
        self.live_definition(from)?;
        if from == to || self.origin(from) != self.origin(to) {
            return Err(Refusal::Unrelated);
        }
        if users.is_empty() {
            return Err(Refusal::NoSuchUser);
        }
        users.iter().try_for_each(|&user| self.check_readable(to, self.resolve(Position::Before(user))?))?;
        self.hand_over(from, to, users);
        Ok(())
    }

    fn hand_over(&mut self, from: Candidate, to: Candidate, users: &[Inst]) {
        let (old, new) = (self.register(from), self.register(to));
        self.clear_flags(new);
        for &user in users {
            self.rewrite(user, |operand| {
                if operand.reg == old.into() {
                    operand.reg = new.into();
                    operand.flags -= RegFlags::KILL;
                }
            });
        }
        let mut suspects = Vec::from_iter(users.first().and(Some(from)));
        while let Some(candidate) = suspects.pop() {
            if self.candidates[candidate].users.is_empty() && self.definition(candidate).is_some() {
                self.delete(candidate);
                suspects.extend(self.dependencies(candidate));
            }
        }
    }

    fn plan(
        &self,
        root: Candidate,
        point: Point,
        mut choose: impl FnMut(Candidate) -> Choice,
    ) -> Result<Plan, Refusal> {
        self.live_definition(root)?;
        let mut plan = Plan { point, sources: Vec::new(), substitutes: FxHashMap::default() };
        let mut seen = FxHashSet::default();
        let mut stack = vec![(root, self.dependencies(root))];
        while let Some((source, dependencies)) = stack.last_mut() {
            let Some(dependency) = dependencies.find(|&dependency| seen.insert(dependency)) else {
                self.check_operands(*source, point)?;
                plan.sources.push(*source);
                stack.pop();
                continue;
            };
            let substitute = match choose(dependency) {
                Choice::Copy => {
                    stack.push((dependency, self.dependencies(dependency)));
                    continue;
                }
                Choice::Reuse => dependency,
                Choice::Use(other) if self.origin(other) == self.origin(dependency) => other,
                Choice::Use(_) => return Err(Refusal::Unrelated),
            };
            self.check_readable(substitute, point)?;
            plan.substitutes.insert(dependency, substitute);
        }
        if faults::planted("remat-order-with-several-paths") {
            plan.sources = self.reversed_discovery_order(root, &plan.sources);
        }
        Ok(plan)
    }

    /// The planted fault's order, which is right for a tree and wrong where two paths meet.
    fn reversed_discovery_order(&self, root: Candidate, sources: &[Candidate]) -> Vec<Candidate> {
        let mut order = vec![root];
        for next in 0..sources.len() {
            let found: Vec<_> =
                self.dependencies(order[next]).filter(|c| sources.contains(c) && !order.contains(c)).collect();
            order.extend(found);
        }
        order.reverse();
        order
    }

    fn carry_out(&mut self, Plan { point, sources, mut substitutes }: Plan) -> Candidate {
        for source in sources {
            let CandidateData { reg: old, def, origin, varies_from, .. } = self.candidates[source];
            let reg = self.function.new_vreg(self.function[old].class().expect("a candidate has a class"));
            let mut data = self.function[def].clone();
            // A label or a debug number must stay unique.
            data.trailer = None;
            for operand in data.regs_mut() {
                operand.flags -= RegFlags::KILL | RegFlags::DEAD;
                let Some(named) = operand.reg.virt() else { continue };
                let substitute = self.candidate_of[named].and_then(|dependency| substitutes.get(&dependency));
                let renamed = if named == old { reg } else { substitute.map_or(named, |&other| self.register(other)) };
                operand.reg = renamed.into();
                self.clear_flags(renamed);
            }
            let origin = if faults::planted("remat-origin-is-source") { source } else { origin };
            let def = self.function.make_inst(data);
            let data = CandidateData { reg, def, region: point.region, origin, users: BTreeSet::new(), varies_from };
            substitutes.insert(source, self.create(data, source, point));
        }
        Candidate::new(self.candidates.len() - 1)
    }
}
