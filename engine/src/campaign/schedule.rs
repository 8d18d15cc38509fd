//! Cuts a campaign into blocks of functions, the same way whatever the number of cores or shards.

use std::ops::Range;
use std::str::FromStr;

use super::attention::Feed;
use super::plan::{Job, Variant};
use crate::subjects::Way;

/// Early blocks are small, so that every pass is seen soon; later ones spread the cost of starting llc.
const FIRST_BLOCK: u64 = 32;
/// One block in this many is also put to llc's other pass manager, and one is run with debug information.
const SECOND_RUN_INTERVAL: u64 = 16;

/// Part `index`, from 1, of `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Shard {
    pub index: u64,
    pub count: u64,
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 1, count: 1 };

    /// Whether piece `number` of the work, from 0, falls to this shard.
    pub fn takes(self, number: u64) -> bool {
        number % self.count + 1 == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    /// Shards may be numbered from 0 or from 1: `0/4` is `4/4`.
    fn from_str(text: &str) -> Result<Shard, &'static str> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        numbers
            .filter(|&(index, count)| index <= count && count > 0)
            .map(|(index, count)| Shard { index: if index == 0 { count } else { index }, count })
            .ok_or("expected I/N, such as 2/4, with I at most N")
    }
}

pub(super) struct Block<'a> {
    /// The job's place among all.
    pub number: usize,
    pub job: &'a Job,
    pub variant: &'a Variant,
    /// Numbers in the sequence of functions for the job's aim and the variant's target.
    pub indices: Range<u64>,
    pub second_way: Option<Way>,
}

impl Block<'_> {
    pub fn feed(&self) -> Feed {
        Feed { job: self.number, is_from_ir: self.variant.from_ir.is_some() }
    }
}

/// A pass that runs alone gets larger blocks, since no other waits for its turn.
fn largest_block(job: &Job, variant: &Variant, is_alone: bool) -> u64 {
    let size = if variant.from_ir.is_some() {
        64
    } else if job.is_range() {
        128
    } else if variant.carry.is_some() || variant.subject.llc().is_none() {
        256
    } else {
        1024
    };
    if is_alone && variant.subject.llc().is_some() { 2 * size } else { size }
}

/// The blocks of `shard`. `count` functions are divided among the jobs; without it there is no end.
pub(super) fn blocks(jobs: &[Job], count: Option<u64>, shard: Shard) -> impl Iterator<Item = Block<'_>> + Send {
    let total = jobs.len() as u64;
    let share = |job: u64| count.map_or(u64::MAX, |count| count / total + u64::from(job < count % total));
    let mut left: Vec<_> = (0..total).map(share).collect();
    let mut next_index: Vec<_> = jobs.iter().map(|job| vec![0; job.variants.len()]).collect();
    let mut turns = (0u64..).flat_map(move |round| (0..jobs.len()).map(move |job| (round, job)));
    std::iter::from_fn(move || {
        while left.iter().any(|&left| left > 0) {
            let (round, number) = turns.next()?;
            let job = &jobs[number];
            let variant = &job.variants[round as usize % job.variants.len()];
            let size =
                (FIRST_BLOCK << (round / 2).min(16)).min(largest_block(job, variant, total == 1)).min(left[number]);
            let sequence = job.variants.iter().position(|other| other.target == variant.target)?;
            let start = next_index[number][sequence];
            next_index[number][sequence] += size;
            left[number] -= size;
            if size > 0 && shard.takes(round + number as u64) {
                return Some(Block {
                    number,
                    job,
                    variant,
                    indices: start..start + size,
                    second_way: match round % SECOND_RUN_INTERVAL {
                        2 => Some(Way::NewManager),
                        6 => Some(Way::WithDebugInfo),
                        _ => None,
                    },
                });
            }
        }
        None
    })
}
