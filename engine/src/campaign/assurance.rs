//! Whether a run without findings has earned exit code 0.

use std::fmt;

use super::counts::Counts;
use super::summary::{Category, Summary};

/// The usual values of `--min-compared`.
pub(crate) const FOR_FILES: f64 = 100.0;
pub(crate) const FOR_CAMPAIGNS: f64 = 75.0;

/// A reason why the lack of findings proves little.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Doubt {
    CutShort,
    MissingShards { missing: Vec<u64>, count: u64 },
    NothingChecked,
    NothingChanged,
    TooLittle { unchecked: u64, of: u64, needed: f64 },
    Unjudged { category: Category, count: usize },
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Doubt::CutShort => f.write_str("the run, or one that was merged into it, was interrupted"),
            Doubt::MissingShards { missing, count } => {
                let numbers: Vec<_> = missing.iter().map(u64::to_string).collect();
                write!(f, "of {count} shards, these are missing: {}", numbers.join(", "))
            }
            Doubt::NothingChecked => f.write_str("nothing could be compared"),
            Doubt::NothingChanged => f.write_str("the pass changed no function, so it was not tested"),
            Doubt::TooLittle { unchecked, of, needed } => write!(
                f,
                "{unchecked} of the {of} functions that were changed, or may have been, were not compared; --min-compared asks for {needed}%"
            ),
            Doubt::Unjudged { category, count } => {
                write!(f, "{count} of the inputs could not be judged ({})", category.name())
            }
        }
    }
}

impl Counts {
    /// The doubt, if less than `needed` percent of what was changed has been judged.
    pub fn too_little(&self, needed: f64) -> Option<Doubt> {
        let judged = self.changed_compared.max(self.failed);
        let of = judged + self.unchecked;
        (100.0 * (judged as f64) < needed * of as f64).then_some(Doubt::TooLittle {
            unchecked: self.unchecked,
            of,
            needed,
        })
    }
}

impl Summary {
    pub(super) fn find_doubts(&self) -> Vec<Doubt> {
        let set_aside = |category| self.set_aside.iter().filter(|entry| entry.category == category).count();
        let Counts { functions, changed, failed, .. } = self.counts;
        let has_result = functions > 0
            || !self.hidden.is_empty()
            || !self.findings.is_empty()
            || set_aside(Category::NoLongerFailing) > 0;
        let unjudged = [Category::Unreadable, Category::Skipped, Category::Flaky].map(|category| {
            Some(set_aside(category)).filter(|&count| count > 0).map(|count| Doubt::Unjudged { category, count })
        });
        let doubts = [
            (!self.complete).then_some(Doubt::CutShort),
            self.missing_shards().filter(|_| self.is_merge),
            (!has_result).then_some(Doubt::NothingChecked),
            (self.expects_changes && functions > 0 && changed + failed == 0).then_some(Doubt::NothingChanged),
            self.counts.too_little(self.min_compared),
        ];
        doubts.into_iter().chain(unjudged).flatten().collect()
    }

    fn missing_shards(&self) -> Option<Doubt> {
        const LISTED: usize = 32;
        self.shards.iter().map(|shard| shard.count).find_map(|count| {
            let is_missing =
                |index: &u64| !self.shards.iter().any(|shard| (shard.index, shard.count) == (*index, count));
            let missing: Vec<_> = (1..=count).filter(is_missing).take(LISTED).collect();
            (!missing.is_empty()).then_some(Doubt::MissingShards { missing, count })
        })
    }
}
