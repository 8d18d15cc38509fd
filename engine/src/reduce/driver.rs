//! Runs the search in batches.
//!
//! The search is a binary tree of questions. Each round grows the part of that tree which is most
//! likely to be visited until it holds a batch of open questions, asks them all, and then follows
//! the answers as far as they reach.

use std::collections::BinaryHeap;

use super::search::{Candidate, Position, Search, Trial};
use super::{Invalid, Options, Predicate, Stopped};
use crate::faults;
use crate::mir::Module;

/// The smallest interesting module that the delta passes reach from `source`, which must be interesting itself.
pub(crate) fn reduce<P: Predicate>(
    source: &Module,
    predicate: &mut P,
    options: &Options,
) -> Result<Module, Stopped<P::Stop>> {
    let mut driver = Driver::new(source, options);
    loop {
        let outcome = driver.run(predicate);
        let best = driver.at.best.module.clone();
        match outcome.and_then(|()| predicate.simplify_context(&best)) {
            Ok(true) => driver = Driver::new(&best, options),
            Ok(false) => return Ok(best),
            Err(reason) => return Err(Stopped { best, reason }),
        }
    }
}

struct Driver {
    search: Search,
    at: Position,
    /// For each step.
    record: Vec<Record>,
}

enum Progress {
    More,
    Done,
}

/// How a step's candidates have fared lately.
#[derive(Clone, Copy, Default)]
struct Record {
    interesting: f32,
    tested: f32,
}

impl Record {
    fn add(&mut self, interesting: bool) {
        const MEMORY: f32 = 0.8;
        self.interesting = self.interesting * MEMORY + f32::from(u8::from(interesting));
        self.tested = self.tested * MEMORY + 1.0;
    }

    /// The chance that the next is interesting. Little is left to find after the first iteration.
    fn chance(self, is_first_iteration: bool) -> f32 {
        if is_first_iteration { (self.interesting + 0.6) / (self.tested + 2.0) } else { 0.04 }
    }
}

struct Node {
    /// The candidates that were skipped on the way here.
    invalid: Vec<Invalid>,
    /// `None` at the end of the search.
    trial: Option<Trial>,
    /// By answer.
    children: [Option<usize>; 2],
}

impl Trial {
    fn candidate(&self) -> &Candidate {
        &self.if_interesting.best
    }

    fn after(&self, interesting: bool) -> Position {
        if interesting { self.if_interesting.clone() } else { self.otherwise.clone() }
    }
}

impl Driver {
    fn new(source: &Module, options: &Options) -> Driver {
        let (search, at) = Search::new(source, options);
        Driver { record: vec![Record::default(); search.step_count()], search, at }
    }

    fn run<P: Predicate>(&mut self, predicate: &mut P) -> Result<(), P::Stop> {
        while let Progress::More = self.round(predicate)? {}
        Ok(())
    }

    fn round<P: Predicate>(&mut self, predicate: &mut P) -> Result<Progress, P::Stop> {
        let (tree, open) = self.look_ahead(predicate.batch_size().max(1));
        let batch: Vec<_> = open.iter().filter_map(|&node| tree[node].trial.as_ref()).map(Trial::candidate).collect();
        if !batch.is_empty() {
            let answers = predicate.test(&batch.iter().map(|candidate| &candidate.module).collect::<Vec<_>>())?;
            assert!(!answers.is_empty(), "a predicate answers for at least one candidate");
            if !faults::planted("reduce-forgets-answers") || batch.len() == 1 {
                self.search.answers.extend(batch.iter().map(|candidate| candidate.key).zip(answers));
            } else {
                self.search.answers.insert(batch[0].key, answers[0]);
            }
        }

        let mut next = Some(0);
        while let Some(node) = next.map(|index| &tree[index]) {
            let answer = node.trial.as_ref().map(|trial| (trial, self.search.answers.get(&trial.candidate().key)));
            if matches!(answer, Some((_, None))) {
                break;
            }
            node.invalid.iter().try_for_each(|candidate| predicate.invalid(candidate))?;
            let Some((trial, Some(&interesting))) = answer else { return Ok(Progress::Done) };
            self.record[trial.step].add(interesting);
            self.at = trial.after(interesting);
            if interesting {
                predicate.improved(&self.at.best.module, trial.pass)?;
            }
            next = node.children[usize::from(interesting)];
        }
        Ok(Progress::More)
    }

    /// The likeliest part of the tree, root first, and up to `limit` nodes of it with distinct open questions.
    fn look_ahead(&self, limit: usize) -> (Vec<Node>, Vec<usize>) {
        let (mut tree, mut open, mut asked) = (Vec::<Node>::new(), Vec::new(), Vec::new());
        // Each entry is a chance of getting there, whose bits order as it does, and the parent with its answer.
        let mut frontier = BinaryHeap::from([(1f32.to_bits(), None::<(usize, bool)>)]);
        // Branches that meet again ask nothing new, so the tree needs a bound of its own.
        while open.len() < limit && tree.len() < limit.saturating_mul(4) {
            let Some((reach, parent)) = frontier.pop() else { break };
            let index = tree.len();
            let from = parent.and_then(|(parent, answer)| {
                tree[parent].children[usize::from(answer)] = Some(index);
                Some(tree[parent].trial.as_ref()?.after(answer))
            });
            let mut invalid = Vec::new();
            let trial = self.search.next_trial(from.unwrap_or_else(|| self.at.clone()), &mut invalid);
            if let Some(trial) = &trial {
                let key = trial.candidate().key;
                if self.search.answers.contains_key(&key) {
                    frontier.push((reach, Some((index, true))));
                } else {
                    let chance = self.record[trial.step].chance(trial.is_first_iteration);
                    for (answer, chance) in [(true, chance), (false, 1.0 - chance)] {
                        frontier.push(((f32::from_bits(reach) * chance).to_bits(), Some((index, answer))));
                    }
                    if !asked.contains(&key) {
                        asked.push(key);
                        open.push(index);
                    }
                }
            }
            tree.push(Node { invalid, trial, children: [None; 2] });
        }
        (tree, open)
    }
}
