//! How many functions were changed, compared and so on, and why the others were not.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::oracle::{Agreement, Reason, Status, Verdict};
use crate::target::Arch;

/// How many distinct reasons a pass keeps. The rest are counted together.
const MAX_REASONS: usize = 256;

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
    /// The pass changed it or may have, and no oracle could tell whether that was right.
    pub unchecked: u64,
}

impl Counts {
    pub fn add(&mut self, verdict: &Verdict) {
        let changed = verdict.rewritten.is_some();
        self.functions += 1;
        self.rejected += u64::from(matches!(verdict.status, Status::Rejected(_)));
        self.inconclusive += u64::from(matches!(verdict.status, Status::Inconclusive(_) | Status::Unknown(_)));
        self.unchecked += u64::from(verdict.is_unchecked());
        self.changed += u64::from(changed);
        self.compared += u64::from(verdict.is_compared());
        self.changed_compared += u64::from(changed && verdict.is_compared());
        self.failed += u64::from(verdict.failure().is_some());
    }

    pub(super) fn merge(&mut self, other: &Counts) {
        self.unchecked += other.unchecked;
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
    /// Why functions were unchecked.
    pub reasons: BTreeMap<String, u64>,
    /// For each opcode without a model, how many of the unchecked functions hold it.
    #[serde(default)]
    pub unmodelled: BTreeMap<String, u64>,
    /// Why functions were checked with an oracle left out.
    #[serde(default)]
    pub caveats: BTreeMap<String, u64>,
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
            unmodelled: BTreeMap::new(),
            caveats: BTreeMap::new(),
            both_managers: 0,
            against: None,
        }
    }

    pub fn add(&mut self, verdict: &Verdict) {
        self.counts.add(verdict);
        verdict.caveat.iter().for_each(|caveat| *self.caveats.entry(caveat.to_string()).or_default() += 1);
        match &verdict.status {
            _ if !verdict.is_unchecked() => {}
            Status::Inconclusive(Reason::Unmodelled(opcodes)) => {
                opcodes.iter().for_each(|opcode| *self.unmodelled.entry(opcode.clone()).or_default() += 1);
                self.add_reason("opcodes without a model".into(), 1);
            }
            _ => self.add_reason(verdict.obstacle().unwrap_or_default(), 1),
        }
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

    pub fn merge(&mut self, other: PassCounts) {
        other.unmodelled.into_iter().for_each(|(opcode, count)| *self.unmodelled.entry(opcode).or_default() += count);
        other.caveats.into_iter().for_each(|(caveat, count)| *self.caveats.entry(caveat).or_default() += count);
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

/// The commonest first.
pub(crate) fn by_count(counts: &BTreeMap<String, u64>) -> Vec<(&str, u64)> {
    let mut rows: Vec<_> = counts.iter().map(|(text, &count)| (text.as_str(), count)).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.1));
    rows
}

/// What became of the llc commands in RUN lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RunLines {
    pub run: u64,
    /// The same input and flags as an earlier one in its file.
    pub repeated: u64,
    pub expected_failure: u64,
    pub other_backend: u64,
    /// Not understood.
    pub skipped: u64,
    /// The tests in folders whose RUN lines never call llc.
    pub files_without_llc: u64,
}

impl RunLines {
    pub(super) fn merge(&mut self, other: RunLines) {
        self.run += other.run;
        self.repeated += other.repeated;
        self.expected_failure += other.expected_failure;
        self.other_backend += other.other_backend;
        self.files_without_llc += other.files_without_llc;
        self.skipped += other.skipped;
    }
}
