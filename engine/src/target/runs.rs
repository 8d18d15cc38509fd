//! A set of small numbers, stored as the runs that register classes and masks mostly consist of.

use serde::{Deserialize, Serialize};

/// Sorted, disjoint, inclusive ranges.
#[derive(Serialize, Deserialize, Clone, PartialEq, Eq, Hash)]
pub(super) struct Runs(Vec<(u16, u16)>);

impl Runs {
    pub fn new(mut numbers: Vec<u16>) -> Runs {
        numbers.sort_unstable();
        let runs = numbers.chunk_by(|a, b| b - a <= 1);
        Runs(runs.map(|run| (run[0], run[run.len() - 1])).collect())
    }

    pub fn contains(&self, number: u16) -> bool {
        let at = self.0.partition_point(|run| run.1 < number);
        self.0.get(at).is_some_and(|run| run.0 <= number)
    }

    pub fn iter(&self) -> impl Iterator<Item = u16> + Clone + '_ {
        self.0.iter().flat_map(|run| run.0..=run.1)
    }
}
