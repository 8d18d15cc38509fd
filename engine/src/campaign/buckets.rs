//! Groups failures by cause, and decides which are worth reducing.
//!
//! Every failure gets a cause at once, from the unreduced function. Only the first failure with
//! each such cause is reduced; its reduced cause names the bucket for all of them. A bug that shows
//! under many unreduced causes cannot take over the campaign, because reductions of like causes are
//! rationed. Those that never get their turn join a bucket whose rewrite is part of theirs.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::finding::{Finding, bucket_id};
use super::investigate::{Conclusion, Hidden};
use super::summary::{Category, FindingEntry, HiddenEntry, SetAside};
use crate::oracle::{Case, Cause, Reduced, Subject, Verdict};

/// Reductions that each family of causes gets at once, and how many checked functions earn another.
const FREE_REDUCTIONS: u64 = 24;
const FUNCTIONS_PER_REDUCTION: u64 = 4000;
/// Past this many waiting failures, one whose rewrite includes a waiting one's counts toward that.
const MAX_WAITING: usize = 256;
/// How many further failures of a group a campaign keeps, in case its first is flaky or in the baseline.
const MAX_SPARES: usize = 16;

/// One failure.
pub(super) struct Hit {
    pub subject: Subject,
    pub failing: Reduced,
    pub origin: String,
}

impl Hit {
    /// `None` unless `verdict` is a failure.
    pub fn new(subject: &Subject, case: Case, verdict: Verdict, origin: String) -> Option<Hit> {
        let cause = Cause::of(&case, &verdict)?;
        Some(Hit { subject: subject.clone(), failing: Reduced { case, verdict, cause }, origin })
    }

    fn key(&self, cause: &Cause) -> String {
        bucket_id(&self.subject, &self.failing.case, cause)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rationing {
    ByFunctions,
    /// Every miscompile is reduced, since only then is its rewrite free of accidents.
    Unlimited,
}

/// The failures with one unreduced cause.
struct Group {
    hits: u64,
    family: usize,
    state: State,
    /// One rule can be broken by an old bug and by a new one, so a first failure that is dismissed does not speak for these.
    spares: Vec<Hit>,
}

enum State {
    Waiting(Arc<Hit>),
    Reducing,
    InBucket(String),
    Flaky(String),
}

/// The groups with one pass, kind and rule.
#[derive(Default)]
struct Family {
    reductions: u64,
    waiting: Vec<usize>,
    /// For each phrase of a rewrite, how many of the reductions began with it.
    tried: FxHashMap<String, u32>,
    /// The buckets that its groups led to.
    buckets: BTreeMap<String, Cause>,
}

enum Bucket {
    Shown(Box<Finding>),
    Hidden(Hidden),
}

/// A failure of a group that is to be investigated.
pub(super) struct Task {
    group: usize,
    pub hit: Arc<Hit>,
    pub is_spare: bool,
}

pub(super) struct Buckets {
    rationing: Rationing,
    groups: Vec<Group>,
    group_by_key: FxHashMap<String, usize>,
    families: Vec<Family>,
    family_by_key: FxHashMap<String, usize>,
    buckets: BTreeMap<String, Bucket>,
}

impl Buckets {
    pub fn new(rationing: Rationing) -> Buckets {
        let (group_by_key, family_by_key) = Default::default();
        Buckets {
            rationing,
            groups: Vec::new(),
            group_by_key,
            families: Vec::new(),
            family_by_key,
            buckets: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, hit: Hit) {
        let key = hit.key(&hit.failing.cause);
        if let Some(&group) = self
            .group_by_key
            .get(&key)
            .filter(|_| self.rationing == Rationing::ByFunctions || hit.failing.cause.rewrite.is_empty())
        {
            let is_settled = matches!(self.groups[group].state, State::InBucket(_)) && !self.is_dismissed(group);
            let group = &mut self.groups[group];
            group.hits += 1;
            if !is_settled && (self.rationing == Rationing::Unlimited || group.spares.len() < MAX_SPARES) {
                group.spares.push(hit);
            }
            return;
        }
        let (group, family_key) =
            (self.groups.len(), hit.key(&Cause { rewrite: Default::default(), ..hit.failing.cause.clone() }));
        let family = *self.family_by_key.entry(family_key).or_insert_with(|| {
            self.families.push(Family::default());
            self.families.len() - 1
        });
        let waiting = &self.families[family].waiting;
        let covers = |other: usize| matches!(&self.groups[other].state, State::Waiting(first) if first.failing.cause.is_part_of(&hit.failing.cause));
        if self.rationing == Rationing::ByFunctions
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

    /// Whether the group's first failure was flaky or is in the baseline too. Only then are its spares of use.
    fn is_dismissed(&self, group: usize) -> bool {
        match &self.groups[group].state {
            State::InBucket(id) => matches!(self.buckets.get(id), Some(Bucket::Hidden(Hidden::Baseline))),
            state => matches!(state, State::Flaky(_)),
        }
    }

    /// Adds a finding that is reduced already, with the hits that it records.
    pub fn add_stored(&mut self, finding: Finding) -> Option<&Finding> {
        let (id, hits) = (finding.record.id.clone(), finding.record.hits);
        self.groups.push(Group { hits, family: usize::MAX, state: State::InBucket(id), spares: Vec::new() });
        self.file(finding)
    }

    /// Counts hits toward a bucket that is not shown.
    pub fn add_hidden(&mut self, id: String, hits: u64, why: Hidden) {
        self.groups.push(Group { hits, family: usize::MAX, state: State::InBucket(id.clone()), spares: Vec::new() });
        self.buckets.entry(id).or_insert(Bucket::Hidden(why));
    }

    /// The groups whose turn has come after `functions` functions.
    pub fn due(&mut self, functions: u64) -> Vec<Task> {
        let allowed = if self.rationing == Rationing::Unlimited {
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

    /// Starts the waiting group with the least tried phrase, and of those the one with the plainest rewrite.
    fn start_next(&mut self, family: usize) -> Option<Task> {
        let family = &mut self.families[family];
        let hit =
            |group: usize| if let State::Waiting(hit) = &self.groups[group].state { Some(hit.clone()) } else { None };
        let priority = |hit: Arc<Hit>| {
            let rewrite = &hit.failing.cause.rewrite;
            (rewrite.iter().map(|phrase| family.tried.get(phrase).copied()).min(), rewrite.len())
        };
        let position = (0..family.waiting.len()).min_by_key(|&at| hit(family.waiting[at]).map(priority))?;
        let group = family.waiting.remove(position);
        let hit = hit(group)?;
        family.reductions += 1;
        hit.failing.cause.rewrite.iter().for_each(|phrase| *family.tried.entry(phrase.clone()).or_default() += 1);
        self.groups[group].state = State::Reducing;
        Some(Task { group, hit, is_spare: false })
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

    /// The spares of the dismissed groups.
    pub fn second_opinions(&mut self) -> Vec<Task> {
        let mut tasks = Vec::new();
        for index in 0..self.groups.len() {
            let is_dismissed = self.is_dismissed(index);
            let spares = std::mem::take(&mut self.groups[index].spares).into_iter().filter(|_| is_dismissed);
            tasks.extend(spares.map(|hit| Task { group: index, hit: Arc::new(hit), is_spare: true }));
        }
        tasks
    }

    /// Returns the bucket's finding if it is new or has been replaced by a better one.
    pub fn conclude(&mut self, task: &Task, conclusion: Conclusion) -> Option<&Finding> {
        let mut index = task.group;
        if task.is_spare {
            if matches!(conclusion, Conclusion::Hidden { why: Hidden::Baseline, .. }) {
                return None;
            }
            self.groups[index].hits -= 1;
            self.groups.push(Group {
                hits: 1,
                family: self.groups[index].family,
                state: State::Reducing,
                spares: Vec::new(),
            });
            index = self.groups.len() - 1;
        }
        let group = &mut self.groups[index];
        let (id, cause) = match &conclusion {
            Conclusion::New(finding) => (&finding.record.id, &finding.record.cause),
            Conclusion::Hidden { id, cause, .. } => (id, cause),
            Conclusion::Flaky => {
                group.state = State::Flaky(format!("{}: {}", task.hit.subject.name(), task.hit.origin));
                return None;
            }
        };
        group.state = State::InBucket(id.clone());
        self.families[group.family].buckets.insert(id.clone(), cause.clone());
        if !matches!(conclusion, Conclusion::Hidden { why: Hidden::Baseline, .. }) {
            group.spares = Vec::new();
        }
        match conclusion {
            Conclusion::New(finding) => return self.file(*finding),
            Conclusion::Hidden { id, why, .. } => drop(self.buckets.entry(id).or_insert(Bucket::Hidden(why))),
            Conclusion::Flaky => {}
        }
        None
    }

    /// A bucket is shown if any of its cases is new, whatever the baseline does with the others.
    fn file(&mut self, finding: Finding) -> Option<&Finding> {
        let bucket = self.buckets.entry(finding.record.id.clone()).or_insert(Bucket::Hidden(Hidden::Known));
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
                Bucket::Hidden(why) => hidden.push(HiddenEntry { id, hits, why: why.to_string() }),
                Bucket::Shown(finding) => {
                    let (record, reproducer) = (&finding.record, format!("findings/{id}/reduced.mir"));
                    shown.push(FindingEntry {
                        id,
                        kind: record.kind,
                        pass: record.pass.clone(),
                        hits,
                        reproducer,
                        cause: record.cause.to_string(),
                    });
                }
            }
        }
        (shown, hidden)
    }

    pub fn flaky(&self) -> impl Iterator<Item = SetAside> {
        self.groups.iter().filter_map(|group| match &group.state {
            State::Flaky(input) => Some(SetAside {
                input: input.clone(),
                category: Category::Flaky,
                why: "it does not fail again on its own".into(),
            }),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::interp::Settings;
    use crate::mir::Function;
    use crate::oracle::{Failure, Kind, Tool};
    use crate::target::DEFAULT_LLVM;
    use crate::testing;

    fn hit() -> Hit {
        let case = Case::new(Function::new(testing::riscv(DEFAULT_LLVM), "f"), Settings::default());
        let verdict = Verdict::without_output(Failure::new(Kind::Invariant, "a rule", String::new()));
        Hit::new(&Subject::Tool(Tool::Roundtrip), case, verdict, String::new()).unwrap()
    }

    #[test]
    fn spares_are_kept_only_for_a_second_opinion() {
        for (why, spares) in [(Hidden::Known, 0), (Hidden::Baseline, 2)] {
            let mut buckets = Buckets::new(Rationing::ByFunctions);
            buckets.add(hit());
            buckets.add(hit());
            let task = buckets.due(0).remove(0);
            buckets.conclude(&task, Conclusion::Hidden { id: "id".into(), cause: hit().failing.cause, why });
            buckets.add(hit());
            assert_eq!(buckets.groups[0].spares.len(), spares);
            assert_eq!(buckets.second_opinions().len(), spares);
            assert_eq!(buckets.hits()["id"], 3);
        }
    }
}
