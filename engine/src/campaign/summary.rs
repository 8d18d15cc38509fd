//! `summary.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Shard;
use crate::llvm::known;
use crate::oracle::{Agreement, Kind, Reason, Status, Verdict};
use crate::passes::transformations;
use crate::target::Arch;

pub(super) const FORMAT: u32 = 2;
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
}

impl RunLines {
    pub(super) fn merge(&mut self, other: RunLines) {
        self.run += other.run;
        self.repeated += other.repeated;
        self.expected_failure += other.expected_failure;
        self.other_backend += other.other_backend;
        self.skipped += other.skipped;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Hidden {
    #[serde(rename = "known")]
    Known,
    #[serde(rename = "the baseline fails too")]
    Baseline,
}

impl std::fmt::Display for Hidden {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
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
    pub why: Hidden,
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
    /// A RUN line that is not understood.
    Skipped,
    Inconclusive,
}

impl Category {
    pub fn name(self) -> &'static str {
        match self {
            Category::Unreadable => "unreadable",
            Category::Skipped => "skipped",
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
    /// Whether these results should hold every shard.
    #[serde(skip)]
    pub is_merge: bool,
    /// The share of the changed functions, in percent, that must be compared for a clean result.
    pub min_compared: f64,
    /// Whether it is a campaign on one pass, which shows nothing unless that changes functions.
    #[serde(default)]
    pub expects_changes: bool,
    /// Whether functions were compiled from IR.
    #[serde(default)]
    pub is_from_ir: bool,
    /// The parts of a divided run that these results hold.
    #[serde(default)]
    pub shards: Vec<Shard>,
    /// Why the lack of findings would be no assurance. It is worked out anew from the rest.
    #[serde(default)]
    pub doubts: Vec<String>,
    #[serde(default)]
    pub run_lines: RunLines,
    #[serde(flatten)]
    pub counts: Counts,
    pub findings: Vec<FindingEntry>,
    pub hidden: Vec<HiddenEntry>,
    pub set_aside: Vec<SetAside>,
    pub passes: Vec<PassCounts>,
}

impl Summary {
    pub fn new(seed: u64, min_compared: f64) -> Summary {
        Summary {
            format: FORMAT,
            seed,
            seconds: 0.0,
            complete: false,
            has_incomplete_part: false,
            is_merge: false,
            min_compared,
            expects_changes: false,
            is_from_ir: false,
            shards: Vec::new(),
            doubts: Vec::new(),
            run_lines: RunLines::default(),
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
        self.min_compared = self.min_compared.max(other.min_compared);
        self.is_merge = true;
        self.expects_changes |= other.expects_changes;
        self.is_from_ir |= other.is_from_ir;
        self.shards.extend(other.shards);
        self.run_lines.merge(other.run_lines);
        self.has_incomplete_part |= !other.complete;
        self.set_aside.extend(other.set_aside);
        self.add_hidden(other.hidden);
    }

    /// What the passes that ran are there for, as far as the oracle cannot see it.
    pub fn blind_spots(&self) -> Vec<String> {
        let names = self.passes.iter().flat_map(|pass| transformations(&pass.pass));
        let mut by_purpose = BTreeMap::<_, std::collections::BTreeSet<_>>::new();
        for (name, purpose) in names.filter_map(|name| Some((name, known::facts(name).unseen?))) {
            by_purpose.entry(purpose).or_default().insert(name);
        }
        let sentence = |(purpose, names)| {
            format!(
                "the oracle does not see {purpose}, so it cannot tell whether {} did its job",
                Vec::from_iter(names).join(" or ")
            )
        };
        let from_ir = "IR passes and instruction selection are checked only for crashes and verifier errors; waits and hazards are not checked";
        by_purpose.into_iter().map(sentence).chain(self.is_from_ir.then(|| from_ir.into())).collect()
    }

    pub fn add_hidden(&mut self, entries: Vec<HiddenEntry>) {
        for entry in entries {
            match self.hidden.iter_mut().find(|own| own.id == entry.id && own.why == entry.why) {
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
