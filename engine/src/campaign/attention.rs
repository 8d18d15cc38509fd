//! Shares the time of a campaign among its passes.
//!
//! A pass gets every turn while it is new or shows new causes. After that it gets turns by the
//! share of its inputs that it changes, since an unchanged function tests next to nothing.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashSet;

use super::{Counts, Hit};
use crate::oracle::Aspect;

/// How many functions a pass gets before it is judged, and after each new cause.
const TRIAL: u64 = 192;
/// The share of its turns that even an idle pass keeps.
const LEAST_WEIGHT: f64 = 1.0 / 12.0;

#[derive(Clone, Default)]
struct Record {
    counts: Counts,
    /// How many functions it had when it last showed something new.
    last_news: u64,
    /// Each rule that was broken, alone and with each aspect of a rewrite.
    seen: FxHashSet<(String, Option<Aspect>)>,
    credit: f64,
}

impl Record {
    fn weight(&self) -> f64 {
        if self.counts.functions < TRIAL + 2 * self.last_news {
            return 1.0;
        }
        (1.5 * self.counts.changed as f64 / self.counts.functions as f64).clamp(LEAST_WEIGHT, 1.0)
    }
}

pub(super) struct Attention(Mutex<Vec<Record>>);

impl Attention {
    pub fn new(jobs: usize) -> Attention {
        Attention(Mutex::new(vec![Record::default(); jobs]))
    }

    fn records(&self) -> MutexGuard<'_, Vec<Record>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the job takes a turn that it is offered.
    pub fn takes_turn(&self, job: usize) -> bool {
        let record = &mut self.records()[job];
        record.credit += record.weight();
        let takes = record.credit >= 1.0;
        record.credit -= f64::from(u8::from(takes));
        takes
    }

    pub fn learn(&self, job: usize, counts: &Counts, hits: &[Hit]) {
        let record = &mut self.records()[job];
        record.counts.merge(counts);
        for cause in hits.iter().map(|hit| &hit.failing.cause) {
            for aspect in cause.rewrite.iter().cloned().map(Some).chain([None]) {
                if record.seen.insert((cause.rule.key(), aspect)) {
                    record.last_news = record.counts.functions;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_that_changes_nothing_gets_few_turns_but_not_none() {
        let attention = Attention::new(3);
        attention.learn(0, &Counts { functions: 1000, changed: 900, ..Counts::default() }, &[]);
        attention.learn(1, &Counts { functions: 1000, ..Counts::default() }, &[]);
        let turns = [0, 1, 2].map(|job| (0..125).filter(|_| attention.takes_turn(job)).count());
        assert_eq!(turns, [125, 10, 125]);
    }
}
