//! Groups failures by cause, and decides which are worth reducing.
//!
//! Every failure gets a cause at once, from the unreduced function. Only the first failure with
//! each such cause is reduced; its reduced cause names the bucket for all of them. A bug that shows
//! under many unreduced causes cannot take over the campaign, because reductions of like causes are
//! limited by a budget. A failure that was not reduced is counted under a bucket if it contains all
//! of that bucket's edits.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::investigate::Conclusion;
use super::summary::{Category, FindingEntry, Hidden, HiddenEntry, SetAside};
use super::{Finding, Hit};
use crate::oracle::{Aspect, Cause};

/// Reductions that each family of causes gets at once, and how many checked functions earn another.
const FREE_REDUCTIONS: u64 = 24;
const FUNCTIONS_PER_REDUCTION: u64 = 4000;
/// Past this many waiting failures, one whose rewrite includes a waiting one's counts toward that.
const MAX_WAITING: usize = 256;
/// How many further failures of a group a campaign keeps, in case its first is flaky.
const MAX_SPARES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Budget {
    ByFunctions,
    /// Every miscompile is reduced, since only then is its rewrite free of accidents.
    Unlimited,
}

/// The failures with one unreduced cause.
struct Group {
    hits: u64,
    family: usize,
    state: State,
    /// A first failure that is flaky does not speak for these.
    spares: Vec<Hit>,
}

enum State {
    Waiting(Arc<Hit>),
    Reducing,
    InBucket(String),
    Flaky(SetAside),
}

/// The groups with one pass, kind and rule.
#[derive(Default)]
struct Family {
    reductions: u64,
    waiting: Vec<usize>,
    /// For each aspect of a rewrite, how many of the reductions began with it.
    tried: FxHashMap<Aspect, u32>,
    /// The buckets that its groups led to.
    buckets: BTreeMap<String, Cause>,
}

enum Bucket {
    Shown(Box<Finding>),
    Known,
}

/// A failure of a group that is to be investigated.
pub(super) struct Task {
    group: usize,
    pub hit: Arc<Hit>,
}

pub(super) struct Buckets {
    budget: Budget,
    groups: Vec<Group>,
    group_by_key: FxHashMap<String, usize>,
    families: Vec<Family>,
    family_by_key: FxHashMap<String, usize>,
    buckets: BTreeMap<String, Bucket>,
}

impl Buckets {
    pub fn new(budget: Budget) -> Buckets {
        let (group_by_key, family_by_key) = Default::default();
        Buckets {
            budget,
            groups: Vec::new(),
            group_by_key,
            families: Vec::new(),
            family_by_key,
            buckets: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, hit: Hit) {
        let key = hit.id(&hit.failing.cause);
        if let Some(&group) = self
            .group_by_key
            .get(&key)
            .filter(|_| self.budget == Budget::ByFunctions || hit.failing.cause.rewrite.is_empty())
        {
            let is_settled = matches!(self.groups[group].state, State::InBucket(_));
            let group = &mut self.groups[group];
            group.hits += 1;
            if !is_settled && group.spares.len() < MAX_SPARES {
                group.spares.push(hit);
            }
            return;
        }
        let (group, family_key) =
            (self.groups.len(), hit.id(&Cause { rewrite: Default::default(), ..hit.failing.cause.clone() }));
        let family = *self.family_by_key.entry(family_key).or_insert_with(|| {
            self.families.push(Family::default());
            self.families.len() - 1
        });
        let waiting = &self.families[family].waiting;
        let covers = |other: usize| matches!(&self.groups[other].state, State::Waiting(first) if first.failing.cause.is_part_of(&hit.failing.cause));
        if self.budget == Budget::ByFunctions
            && waiting.len() >= MAX_WAITING
            && let Some(other) = waiting.iter().copied().find(|&other| covers(other))
        {
            self.groups[other].hits += 1;
            return;
        }
        self.group_by_key.insert(key, group);
        self.groups.push(Group { hits: 1, family, state: State::Waiting(Arc::new(hit)), spares: Vec::new() });
        self.families[family].waiting.push(group);
    }

    /// Adds a finding that is reduced already, with the hits that it records.
    pub fn add_stored(&mut self, finding: Finding) -> Option<&Finding> {
        let (id, hits) = (finding.record.id.clone(), finding.record.hits);
        self.groups.push(Group { hits, family: usize::MAX, state: State::InBucket(id), spares: Vec::new() });
        self.file(finding)
    }

    /// The groups whose turn has come after `functions` functions.
    pub fn due(&mut self, functions: u64) -> Vec<Task> {
        let allowed = if self.budget == Budget::Unlimited {
            u64::MAX
        } else {
            FREE_REDUCTIONS + functions / FUNCTIONS_PER_REDUCTION
        };
        let mut tasks = Vec::new();
        for family in 0..self.families.len() {
            while self.families[family].reductions < allowed {
                let Some(task) = self.start_next(family) else { break };
                tasks.push(task);
            }
        }
        tasks
    }

    /// Starts the waiting group with the least tried aspect, and of those the one with the plainest rewrite.
    fn start_next(&mut self, family: usize) -> Option<Task> {
        let family = &mut self.families[family];
        let hit =
            |group: usize| if let State::Waiting(hit) = &self.groups[group].state { Some(hit.clone()) } else { None };
        let priority = |hit: Arc<Hit>| {
            let rewrite = &hit.failing.cause.rewrite;
            (rewrite.iter().map(|aspect| family.tried.get(aspect).copied()).min(), rewrite.len())
        };
        let position = (0..family.waiting.len()).min_by_key(|&at| hit(family.waiting[at]).map(priority))?;
        let group = family.waiting.remove(position);
        let hit = hit(group)?;
        family.reductions += 1;
        hit.failing.cause.rewrite.iter().for_each(|aspect| *family.tried.entry(aspect.clone()).or_default() += 1);
        self.groups[group].state = State::Reducing;
        Some(Task { group, hit })
    }

    /// When no reduction is running and no more functions come: files the waiting groups that an
    /// existing bucket explains, and returns the next unexplained one of each family.
    pub fn unexplained(&mut self) -> Vec<Task> {
        for family in &mut self.families {
            family.waiting.retain(|&group| {
                let State::Waiting(hit) = &self.groups[group].state else { return false };
                let explaining = family.buckets.iter().filter(|bucket| bucket.1.is_part_of(&hit.failing.cause));
                let closest = explaining.max_by_key(|bucket| bucket.1.rewrite.len());
                closest.map(|bucket| self.groups[group].state = State::InBucket(bucket.0.clone())).is_none()
            });
        }
        (0..self.families.len()).filter_map(|family| self.start_next(family)).collect()
    }

    /// One spare of each group whose failure was flaky. The others follow it, to be counted or tried in their turn.
    pub fn second_opinions(&mut self) -> Vec<Task> {
        let mut tasks = Vec::new();
        for index in 0..self.groups.len() {
            let flaky = &mut self.groups[index];
            let Some(hit) = flaky.spares.pop().filter(|_| matches!(flaky.state, State::Flaky(_))) else { continue };
            let (hits, spares) = (std::mem::replace(&mut flaky.hits, 1) - 1, std::mem::take(&mut flaky.spares));
            let group = Group { hits, family: flaky.family, state: State::Reducing, spares };
            tasks.push(Task { group: self.groups.len(), hit: Arc::new(hit) });
            self.groups.push(group);
        }
        tasks
    }

    /// Returns the bucket's finding if it is new or has been replaced by a better one.
    pub fn conclude(&mut self, task: &Task, conclusion: Conclusion) -> Option<&Finding> {
        let group = &mut self.groups[task.group];
        let (id, cause) = match &conclusion {
            Conclusion::New(finding) => (&finding.record.id, &finding.record.cause),
            Conclusion::Known { id, cause } => (id, cause),
            Conclusion::Flaky => {
                let Hit { subject, failing, input, .. } = &*task.hit;
                let why = format!(
                    "{} failed once in {} ({}), but not again",
                    failing.case.function.name(),
                    subject.name(),
                    failing.cause
                );
                group.state = State::Flaky(SetAside { input: input.clone(), category: Category::Flaky, why });
                return None;
            }
        };
        (group.state, group.spares) = (State::InBucket(id.clone()), Vec::new());
        self.families[group.family].buckets.insert(id.clone(), cause.clone());
        match conclusion {
            Conclusion::New(finding) => return self.file(*finding),
            Conclusion::Known { id, .. } => drop(self.buckets.entry(id).or_insert(Bucket::Known)),
            Conclusion::Flaky => {}
        }
        None
    }

    fn file(&mut self, finding: Finding) -> Option<&Finding> {
        let bucket = self.buckets.entry(finding.record.id.clone()).or_insert(Bucket::Known);
        if matches!(bucket, Bucket::Shown(old) if old.rank() <= finding.rank()) {
            return None;
        }
        *bucket = Bucket::Shown(Box::new(finding));
        if let Bucket::Shown(finding) = bucket { Some(finding) } else { None }
    }

    fn hits(&self) -> FxHashMap<&str, u64> {
        let mut hits = FxHashMap::default();
        for group in &self.groups {
            if let State::InBucket(id) = &group.state {
                *hits.entry(id.as_str()).or_default() += group.hits;
            }
        }
        hits
    }

    /// The findings, with their hits up to date.
    pub fn findings(&self) -> Vec<Finding> {
        let hits = self.hits();
        let shown = self
            .buckets
            .values()
            .filter_map(|bucket| if let Bucket::Shown(finding) = bucket { Some((**finding).clone()) } else { None });
        shown
            .map(|mut finding| {
                finding.record.hits = hits[finding.record.id.as_str()];
                finding
            })
            .collect()
    }

    pub fn entries(&self) -> (Vec<FindingEntry>, Vec<HiddenEntry>) {
        let (hits, mut shown, mut hidden) = (self.hits(), Vec::new(), Vec::new());
        for (id, bucket) in &self.buckets {
            let (id, hits) = (id.clone(), hits[id.as_str()]);
            match bucket {
                Bucket::Known => hidden.push(HiddenEntry { id, hits, why: Hidden::Known }),
                Bucket::Shown(finding) => {
                    let (record, reproducer) = (&finding.record, format!("findings/{id}/{}", finding.reproducer().0));
                    shown.push(FindingEntry {
                        id,
                        kind: record.kind,
                        pass: record.pass.clone(),
                        hits,
                        reproducer,
                        cause: record.explanation(),
                        harm: Some(finding.harm()),
                        is_from_ir: finding.ir.is_some(),
                    });
                }
            }
        }
        (shown, hidden)
    }

    pub fn flaky(&self) -> impl Iterator<Item = SetAside> {
        self.groups.iter().filter_map(|group| match &group.state {
            State::Flaky(entry) => Some(entry.clone()),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::interp::Settings;
    use crate::mir::Function;
    use crate::oracle::{Case, Failure, Reduced, Rule, Verdict};
    use crate::subjects::Tool;
    use crate::target::DEFAULT_LLVM;
    use crate::testing;

    fn hit() -> Hit {
        let case = Case::new(Function::new(testing::riscv(DEFAULT_LLVM), "f"), Settings::default());
        let failing = Reduced::new(case, Verdict::without_output(Failure::new(Rule::ManagersDiffer, ""))).unwrap();
        Hit { subject: Arc::new(Tool::Roundtrip), failing, input: String::new(), ir: None, baseline: None }
    }

    #[test]
    fn a_flaky_first_failure_does_not_speak_for_its_group() {
        let mut buckets = Buckets::new(Budget::ByFunctions);
        (0..3).for_each(|_| buckets.add(hit()));
        let first = buckets.due(0).remove(0);
        buckets.conclude(&first, Conclusion::Flaky);
        let second = buckets.second_opinions().remove(0);
        buckets.conclude(&second, Conclusion::Known { id: "id".into(), cause: hit().failing.cause });
        assert!(buckets.second_opinions().is_empty());
        assert_eq!((buckets.flaky().count(), buckets.hits()["id"]), (1, 2));
    }
}
