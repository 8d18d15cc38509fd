//! `summary.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Counts, Harm, PassCounts, RunLines, Shard};
use crate::llvm::{LlcPasses, known};
use crate::oracle::Kind;
use crate::passes::transformations;

pub(super) const FORMAT: u32 = 2;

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
    /// Absent in older results.
    #[serde(default)]
    pub harm: Option<Harm>,
    #[serde(default)]
    pub is_from_ir: bool,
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

impl SetAside {
    /// Keeps the first line of `why`, without the name of the input's file if that leads it.
    pub(super) fn new(input: impl ToString, category: Category, why: impl ToString) -> SetAside {
        let (input, why) = (input.to_string(), why.to_string());
        let why = why.lines().next().unwrap_or_default();
        let why = why.split_once(": ").filter(|parts| input.starts_with(parts.0)).map_or(why, |parts| parts.1);
        SetAside { why: why.to_owned(), input, category }
    }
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
        let is_shielded = !self.hidden.is_empty() && self.passes.iter().any(|pass| pass.pass == LlcPasses::PIPELINE);
        let shielded = "a function on which a hidden bug ends llc is not checked in the passes after it";
        let from_ir = "the assembly and the encodings that llc emits are checked only for crashes";
        by_purpose
            .into_iter()
            .map(sentence)
            .chain(self.is_from_ir.then(|| from_ir.into()))
            .chain(is_shielded.then(|| shielded.into()))
            .collect()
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
