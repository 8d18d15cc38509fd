//! Shares the time of a campaign among its passes.
//!
//! A pass gets every turn while it is new or shows new causes. After that it gets turns by the
//! share of its inputs that it changes, since an unchanged function tests next to nothing.
//! Inputs from IR are judged apart from generated MIR, because some passes act on only one of the two.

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

/// One kind of input of one job.
#[derive(Clone, Copy)]
pub(super) struct Feed {
    pub job: usize,
    pub is_from_ir: bool,
}

impl Feed {
    pub fn of_mir(job: usize) -> Feed {
        Feed { job, is_from_ir: false }
    }

    fn index(self) -> usize {
        2 * self.job + usize::from(self.is_from_ir)
    }
}

pub(super) struct Attention(Mutex<Vec<Record>>);

impl Attention {
    pub fn new(jobs: usize) -> Attention {
        Attention(Mutex::new(vec![Record::default(); 2 * jobs]))
    }

    fn records(&self) -> MutexGuard<'_, Vec<Record>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the job takes a turn that it is offered.
    pub fn takes_turn(&self, feed: Feed) -> bool {
        let record = &mut self.records()[feed.index()];
        record.credit += record.weight();
        let takes = record.credit >= 1.0;
        record.credit -= f64::from(u8::from(takes));
        takes
    }

    pub fn learn(&self, feed: Feed, counts: &Counts, hits: &[Hit]) {
        let record = &mut self.records()[feed.index()];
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
        let attention = Attention::new(2);
        attention.learn(Feed::of_mir(0), &Counts { functions: 1000, changed: 900, ..Counts::default() }, &[]);
        attention.learn(Feed::of_mir(1), &Counts { functions: 1000, ..Counts::default() }, &[]);
        let feeds = [Feed::of_mir(0), Feed::of_mir(1), Feed { job: 1, is_from_ir: true }];
        let turns = feeds.map(|feed| (0..125).filter(|_| attention.takes_turn(feed)).count());
        assert_eq!(turns, [125, 10, 125]);
    }
}
