//! `summary.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::oracle::{Agreement, Kind, Status, Verdict};
use crate::target::Arch;

pub(super) const FORMAT: u32 = 1;
/// How many distinct reasons a pass keeps. The rest are counted together.
const MAX_REASONS: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Counts {
    pub functions: u64,
    /// The subject refused the input.
    pub rejected: u64,
    pub changed: u64,
    /// Both versions ran on a start state with something defined to observe.
    pub compared: u64,
    pub inconclusive: u64,
    /// Both changed and compared.
    pub changed_compared: u64,
    pub failed: u64,
}

impl Counts {
    pub fn add(&mut self, verdict: &Verdict) {
        let changed = verdict.rewritten.is_some();
        self.functions += 1;
        self.rejected += u64::from(matches!(verdict.status, Status::Rejected(_)));
        self.inconclusive += u64::from(matches!(verdict.status, Status::Inconclusive(_)));
        self.changed += u64::from(changed);
        self.compared += u64::from(verdict.is_compared());
        self.changed_compared += u64::from(changed && verdict.is_compared());
        self.failed += u64::from(verdict.failure().is_some());
    }

    fn merge(&mut self, other: &Counts) {
        self.functions += other.functions;
        self.rejected += other.rejected;
        self.inconclusive += other.inconclusive;
        self.changed += other.changed;
        self.compared += other.compared;
        self.changed_compared += other.changed_compared;
        self.failed += other.failed;
    }
}

/// How the outputs of two subjects compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Differences {
    pub same: u64,
    pub text: u64,
    pub behaviour: u64,
    pub unknown: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PassCounts {
    pub pass: String,
    pub target: String,
    #[serde(flatten)]
    pub counts: Counts,
    /// Why functions were rejected or inconclusive.
    pub reasons: BTreeMap<String, u64>,
    /// On how many functions llc's two pass managers printed the same.
    pub both_managers: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<Differences>,
}

impl PassCounts {
    pub fn new(pass: &str, arch: Arch) -> PassCounts {
        let (pass, target) = (pass.to_owned(), arch.name().to_owned());
        PassCounts {
            pass,
            target,
            counts: Counts::default(),
            reasons: BTreeMap::new(),
            both_managers: 0,
            against: None,
        }
    }

    pub fn add(&mut self, verdict: &Verdict) {
        self.counts.add(verdict);
        match &verdict.status {
            Status::Rejected(why) => self.add_reason(format!("rejected: {why}"), 1),
            Status::Inconclusive(why) => self.add_reason(why.clone(), 1),
            _ => {}
        }
    }

    pub fn add_rejected(&mut self, why: &str) {
        self.add(&Verdict::without_output(Status::Rejected(why.to_owned())));
    }

    pub fn add_agreement(&mut self, agreement: Agreement) {
        let differences = self.against.get_or_insert_default();
        *match agreement {
            Agreement::Same => &mut differences.same,
            Agreement::Text => &mut differences.text,
            Agreement::Behaviour => &mut differences.behaviour,
            Agreement::Unknown => &mut differences.unknown,
        } += 1;
    }

    fn add_reason(&mut self, reason: String, count: u64) {
        let has_room = self.reasons.len() < MAX_REASONS || self.reasons.contains_key(&reason);
        *self.reasons.entry(if has_room { reason } else { "other reasons".into() }).or_default() += count;
    }

    /// The commonest first.
    pub fn top_reasons(&self) -> Vec<(&str, u64)> {
        let mut reasons: Vec<_> = self.reasons.iter().map(|(reason, &count)| (reason.as_str(), count)).collect();
        reasons.sort_by_key(|reason| std::cmp::Reverse(reason.1));
        reasons
    }

    fn merge(&mut self, other: PassCounts) {
        self.counts.merge(&other.counts);
        self.both_managers += other.both_managers;
        other.reasons.into_iter().for_each(|(reason, count)| self.add_reason(reason, count));
        if let Some(other) = other.against {
            let own = self.against.get_or_insert_default();
            own.same += other.same;
            own.text += other.text;
            own.behaviour += other.behaviour;
            own.unknown += other.unknown;
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FindingEntry {
    pub id: String,
    pub kind: Kind,
    pub pass: String,
    pub hits: u64,
    pub reproducer: String,
    pub cause: String,
}

/// A bucket that `--known` or `--baseline` hides.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct HiddenEntry {
    pub id: String,
    pub hits: u64,
    pub why: String,
}

/// An input that gave no finding, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SetAside {
    pub input: String,
    pub category: Category,
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Category {
    Unreadable,
    /// It failed once and not again.
    Flaky,
    NoLongerFailing,
    Inconclusive,
}

impl Category {
    pub fn name(self) -> &'static str {
        match self {
            Category::Unreadable => "unreadable",
            Category::Flaky => "flaky",
            Category::NoLongerFailing => "no longer failing",
            Category::Inconclusive => "inconclusive",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub format: u32,
    pub seed: u64,
    pub seconds: f64,
    /// False while the campaign runs, and after it was interrupted.
    pub complete: bool,
    /// Whether a campaign that was merged into this one is not complete.
    #[serde(skip)]
    pub has_incomplete_part: bool,
    #[serde(flatten)]
    pub counts: Counts,
    pub findings: Vec<FindingEntry>,
    pub hidden: Vec<HiddenEntry>,
    pub set_aside: Vec<SetAside>,
    pub passes: Vec<PassCounts>,
}

impl Summary {
    pub fn new(seed: u64) -> Summary {
        Summary {
            format: FORMAT,
            seed,
            seconds: 0.0,
            complete: false,
            has_incomplete_part: false,
            counts: Counts::default(),
            findings: Vec::new(),
            hidden: Vec::new(),
            set_aside: Vec::new(),
            passes: Vec::new(),
        }
    }

    /// Adds the counts of a campaign that is being merged. Its findings are read from their folders.
    pub fn absorb(&mut self, other: Summary) {
        (self.seed, self.seconds) = (other.seed, self.seconds + other.seconds);
        other.passes.into_iter().for_each(|pass| self.add_pass(pass));
        self.has_incomplete_part |= !other.complete;
        self.set_aside.extend(other.set_aside);
        self.add_hidden(other.hidden);
    }

    /// Whether a stored finding could not be read, so that having no findings proves nothing.
    pub fn lost_a_finding(&self) -> bool {
        self.set_aside
            .iter()
            .any(|entry| entry.category == Category::Unreadable && super::folder::is_finding(entry.input.as_ref()))
    }

    pub fn add_hidden(&mut self, entries: Vec<HiddenEntry>) {
        for entry in entries {
            match self.hidden.iter_mut().find(|own| own.id == entry.id) {
                Some(own) => own.hits += entry.hits,
                None => self.hidden.push(entry),
            }
        }
    }

    pub fn add_pass(&mut self, pass: PassCounts) {
        self.counts.merge(&pass.counts);
        match self.passes.iter_mut().find(|own| (&own.pass, &own.target) == (&pass.pass, &pass.target)) {
            Some(own) => own.merge(pass),
            None => self.passes.push(pass),
        }
    }
}
