//! The sequence of candidates, as a function of the answers so far.
//!
//! The steps of the delta passes run in turn. A step first changes all its sites at once, then
//! halves, quarters and so on down to single sites, each time from the last site to the first, so
//! that users go before their producers. The search ends once every step has run in full without
//! a change, so a second search from its result finds nothing.
//!
//! Going down to single sites takes as many candidates as there are sites, each as large as the
//! module. So at first a step with many sites gives way after a run of failures, and only when no
//! step gets further like that does each run in full. By then the module is usually small.

use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::deltas::Step;
use super::size::Size;
use super::{Invalid, Options};
use crate::faults;
use crate::mir::Module;
use crate::verify::{Rule, Rules, verify};

/// A step with more sites than this gives way after [`PATIENCE`] failures in a row.
const MANY_SITES: usize = 64;
const PATIENCE: usize = 16;

/// Identifies a module by its text.
pub(super) type Key = (u64, usize);

pub(super) struct Candidate {
    pub module: Module,
    pub key: Key,
    size: Size,
}

fn key_of(text: &str) -> Key {
    let mut hasher = DefaultHasher::new();
    hasher.write(text.as_bytes());
    (hasher.finish(), text.len())
}

/// A point in the search.
#[derive(Clone)]
pub(super) struct Position {
    pub best: Rc<Candidate>,
    /// How many steps have run before this one.
    turn: usize,
    /// The turn at which the search ends unless something changes.
    until: usize,
    /// The number of the step's sites in `best`, once counted.
    sites: Option<usize>,
    /// The width of the chunks, and the end of the next one. `None` before the step's first.
    cursor: Option<(usize, usize)>,
    /// How many chunks the step has tried since it started or last succeeded.
    failures: usize,
    effort: Effort,
}

#[derive(Clone, Copy, PartialEq)]
enum Effort {
    /// Steps may give way, but none has since the last change.
    Quick,
    /// A step has given way since the last change.
    CutShort,
    Full,
}

/// A question for the predicate, and where each answer leads.
pub(super) struct Trial {
    pub pass: &'static str,
    /// Which step of all the passes' steps asks.
    pub step: usize,
    pub is_first_iteration: bool,
    /// Its `best` is the candidate.
    pub if_interesting: Position,
    pub otherwise: Position,
}

pub(super) struct Search {
    steps: Vec<(&'static str, &'static Step)>,
    max_turns: usize,
    starting_granularity: u32,
    /// The rules that the source breaks itself.
    tolerated: FxHashSet<Rule>,
    /// What the predicate said of each candidate.
    pub answers: FxHashMap<Key, bool>,
}

impl Search {
    pub fn new(source: &Module, options: &Options) -> (Search, Position) {
        let steps: Vec<_> =
            options.passes.iter().flat_map(|pass| pass.steps.iter().map(|step| (pass.name, step))).collect();
        let violations = source.functions.iter().flat_map(|function| verify(function, Rules::Strict));
        let text = source.to_string();
        let best = Rc::new(Candidate { module: source.clone(), key: key_of(&text), size: Size::of(source, &text) });
        // A limited number of iterations is spent on whole ones.
        let effort = if options.max_iterations == usize::MAX { Effort::Quick } else { Effort::Full };
        let start = Position { best, turn: 0, until: steps.len(), sites: None, cursor: None, failures: 0, effort };
        let search = Search {
            max_turns: steps.len().saturating_mul(options.max_iterations),
            steps,
            starting_granularity: options.starting_granularity,
            tolerated: violations.map(|violation| violation.broken).collect(),
            answers: FxHashMap::default(),
        };
        (search, start)
    }

    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// The next candidate that is smaller, valid and not known to be uninteresting; `None` at the end.
    pub fn next_trial(&self, mut at: Position, invalid: &mut Vec<Invalid>) -> Option<Trial> {
        while at.turn < at.until.min(self.max_turns) {
            let index = at.turn % self.steps.len();
            let (pass, step) = self.steps[index];
            let Some(chosen) = self.next_chunk(&mut at, step) else {
                at = Position { turn: at.turn + 1, sites: None, cursor: None, failures: 0, ..at };
                if at.turn == at.until && at.effort == Effort::CutShort {
                    (at.until, at.effort) = (at.turn + self.steps.len(), Effort::Full);
                }
                continue;
            };
            let module = step.apply(&at.best.module, chosen);
            let text = module.to_string();
            let (key, size) = (key_of(&text), Size::of(&module, &text));
            if size >= at.best.size || self.answers.get(&key) == Some(&false) {
                continue;
            }
            match self.validate(&module, &text) {
                Ok(module) => {
                    let best = Rc::new(Candidate { module, key, size });
                    let rounds = if faults::planted("reduce-stops-before-fixpoint") { 0 } else { self.steps.len() };
                    let until = at.until.max(at.turn + 1 + rounds);
                    let effort = if at.effort == Effort::Full { Effort::Full } else { Effort::Quick };
                    let if_interesting = Position { best, until, sites: None, failures: 0, effort, ..at };
                    if faults::planted("reduce-mask-shared") && pass == "register-masks" {
                        at = if_interesting.clone();
                    }
                    let is_first_iteration = at.turn < self.steps.len();
                    return Some(Trial { pass, step: index, is_first_iteration, if_interesting, otherwise: at });
                }
                Err(why) if step.is_exact => invalid.push(Invalid { pass, why, text }),
                Err(_) => {}
            }
        }
        None
    }

    /// Moves `at` past the step's next chunk.
    fn next_chunk(&self, at: &mut Position, step: &Step) -> Option<Range<usize>> {
        let sites = *at.sites.get_or_insert_with(|| step.count_sites(&at.best.module));
        let (width, end) = match at.cursor {
            _ if sites == 0 => return None,
            None => (sites.checked_shr(self.starting_granularity).unwrap_or(0).max(1), sites),
            Some((1, 0)) => return None,
            Some((width, 0)) => (width.div_ceil(2).min(sites), sites),
            Some((width, end)) => (width, end.min(sites)),
        };
        if at.effort != Effort::Full && sites > MANY_SITES && at.failures >= PATIENCE {
            at.effort = Effort::CutShort;
            return None;
        }
        at.failures += 1;
        let start = end.saturating_sub(width);
        at.cursor = Some((width, start));
        Some(start..end)
    }

    /// The module as read back from its text, which is what llc will see, and has no garbage in its arenas.
    fn validate(&self, module: &Module, text: &str) -> Result<Module, String> {
        let target = module.functions.first().ok_or("it has no function")?.file_target();
        let module = Module::parse(text, target).map_err(|error| error.to_string())?;
        for function in &module.functions {
            let violations = verify(function, Rules::Strict);
            if let Some(violation) = violations.iter().find(|violation| !self.tolerated.contains(&violation.broken)) {
                return Err(violation.describe(function));
            }
        }
        Ok(module)
    }
}
