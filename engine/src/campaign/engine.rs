//! The workers that campaigns, checks and triage share.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::buckets::{Buckets, Budget, Task};
use super::counts::{Counts, PassCounts, RunLines};
use super::hits::Sifted;
use super::investigate::{Conclusion, Investigator};
use super::summary::{SetAside, Summary};
use super::{CampaignError, Finding, Folder, Report};
use crate::llvm::LlcError;
use crate::subjects::counterpart;
use crate::target::Target;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const SUMMARY_INTERVAL: Duration = Duration::from_secs(5);
/// After the last function, how many more rounds of reductions run before the rest is stored as it is.
const CLOSING_ROUNDS: u32 = 6;
/// How many reductions share one worker and its llc processes.
const MAX_SHARERS: usize = 24;

pub(crate) struct Setup {
    /// Without one, nothing is written.
    pub folder: Option<Folder>,
    pub workers: usize,
    pub investigator: Investigator,
}

pub(crate) struct Results {
    pub summary: Summary,
    pub findings: Vec<Finding>,
}

pub(crate) struct Progress {
    /// How many of the user's files are done.
    pub files: usize,
    pub counts: Counts,
    pub findings: usize,
    pub elapsed: Duration,
}

pub(crate) trait Observer {
    /// Hears how many files there are, if the work is files.
    fn expect(&mut self, files: usize);

    fn progress(&mut self, progress: &Progress);

    /// Hears of a target that functions are checked for, and of what stands for it in the baseline.
    fn target(&mut self, target: Target, baseline: Option<Target>);

    /// Called in the order of the inputs.
    fn report(&mut self, report: Report);

    /// Called once for each bucket, when its files are on disk.
    fn found(&mut self, finding: &Finding);
}

/// What one piece of work showed.
#[derive(Default)]
pub(super) struct Examined {
    pub counts: Vec<PassCounts>,
    pub sifted: Sifted,
    pub reports: Vec<Report>,
    pub run_lines: RunLines,
    pub target: Option<Target>,
    pub files: usize,
    pub is_from_ir: bool,
    pub stored: Vec<Finding>,
    pub set_aside: Vec<SetAside>,
}

struct State<I> {
    /// `None` once it has ended.
    work: Option<std::iter::Enumerate<I>>,
    /// Results that came before their turn.
    early: BTreeMap<usize, Examined>,
    next_to_take: usize,
    tasks: VecDeque<Task>,
    busy: usize,
    closing_rounds: u32,
    finished: bool,
    summary: Summary,
    buckets: Buckets,
    /// Findings that the observer has not heard of.
    news: Vec<Finding>,
    announced: FxHashSet<String>,
    reports: Vec<Report>,
    targets: Vec<Target>,
    files: usize,
    error: Option<CampaignError>,
}

struct Engine<'a, I> {
    setup: &'a Setup,
    state: Mutex<State<I>>,
    changed: Condvar,
    started: Instant,
}

/// Examines all of `work`, and leaves the results in the folder, also after an error or an interruption.
pub(super) fn run<W, I: Iterator<Item = W> + Send>(
    setup: &Setup,
    summary: Summary,
    budget: Budget,
    work: I,
    examine: impl Fn(W) -> Result<Examined, LlcError> + Sync,
    observer: &mut dyn Observer,
) -> Result<Results, CampaignError> {
    let state = State {
        work: Some(work.enumerate()),
        early: BTreeMap::new(),
        next_to_take: 0,
        tasks: VecDeque::new(),
        busy: 0,
        closing_rounds: 0,
        finished: false,
        summary,
        buckets: Buckets::new(budget),
        news: Vec::new(),
        announced: FxHashSet::default(),
        reports: Vec::new(),
        targets: Vec::new(),
        files: 0,
        error: None,
    };
    let engine = Engine { setup, state: Mutex::new(state), changed: Condvar::new(), started: Instant::now() };
    engine.write_summary(&engine.lock())?;
    std::thread::scope(|scope| {
        for _ in 0..setup.workers.max(1) {
            scope.spawn(|| engine.work(&examine));
        }
        engine.watch(observer);
    });
    engine.close(observer)
}

/// `first`, and the waiting tasks that can share its llc processes.
fn with_sharers(first: Task, waiting: &mut VecDeque<Task>) -> Vec<Task> {
    let mut tasks = vec![first];
    for task in std::mem::take(waiting) {
        if tasks.len() < MAX_SHARERS && tasks[0].hit.shares_llc_with(&task.hit) {
            tasks.push(task);
        } else {
            waiting.push_back(task);
        }
    }
    tasks
}

/// Wakes everyone if a worker panics, so that the panic ends the program instead of hanging it.
struct PanicGuard<'e, 'a, I>(&'e Engine<'a, I>);

impl<I> Drop for PanicGuard<'_, '_, I> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.lock().finished = true;
            self.0.changed.notify_all();
        }
    }
}

impl<I> Engine<'_, I> {
    fn lock(&self) -> MutexGuard<'_, State<I>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<W, I: Iterator<Item = W>> Engine<'_, I> {
    fn stopping(&self) -> bool {
        self.setup.investigator.cancel.requested()
    }

    fn work(&self, examine: &impl Fn(W) -> Result<Examined, LlcError>) {
        let _guard = PanicGuard(self);
        let mut state = self.lock();
        while !state.finished && !self.stopping() {
            if let Some(task) = state.tasks.pop_front() {
                let tasks = with_sharers(task, &mut state.tasks);
                let (hits, conclusions): (Vec<_>, _);
                hits = tasks.iter().map(|task| &*task.hit).collect();
                (state, conclusions) = self.unlocked(state, || self.setup.investigator.investigate(&hits));
                for (task, (conclusion, error)) in tasks.iter().zip(conclusions) {
                    self.conclude(&mut state, task, conclusion);
                    error.into_iter().for_each(|error| self.fail(&mut state, error.into()));
                }
            } else if let Some((number, piece)) = state.work.as_mut().and_then(Iterator::next) {
                let result;
                (state, result) = self.unlocked(state, || examine(piece));
                match result {
                    Ok(examined) => self.take_in_order(&mut state, number, examined),
                    Err(error) => self.fail(&mut state, error.into()),
                }
            } else if state.work.take().is_none() && state.busy > 0 {
                state = self.changed.wait_timeout(state, PROGRESS_INTERVAL).unwrap_or_else(PoisonError::into_inner).0;
                continue;
            } else if state.busy == 0 {
                state.closing_rounds += 1;
                state.tasks = state.buckets.unexplained().into();
                if state.tasks.is_empty() {
                    state.tasks = state.buckets.second_opinions().into();
                }
                // Only a reduced case can be told from a known one.
                let may_give_up = self.setup.investigator.known.is_empty();
                state.finished = state.tasks.is_empty() || may_give_up && state.closing_rounds > CLOSING_ROUNDS;
            }
            self.changed.notify_all();
        }
    }

    fn unlocked<'s, T>(
        &'s self,
        mut state: MutexGuard<'s, State<I>>,
        job: impl FnOnce() -> T,
    ) -> (MutexGuard<'s, State<I>>, T) {
        state.busy += 1;
        drop(state);
        let result = job();
        let mut state = self.lock();
        state.busy -= 1;
        (state, result)
    }

    fn take_in_order(&self, state: &mut State<I>, number: usize, examined: Examined) {
        state.early.insert(number, examined);
        while let Some(examined) = state.early.remove(&state.next_to_take) {
            state.next_to_take += 1;
            self.take(state, examined);
        }
    }

    fn take(&self, state: &mut State<I>, examined: Examined) {
        examined.counts.into_iter().for_each(|counts| state.summary.add_pass(counts));
        examined.sifted.hits.into_iter().for_each(|hit| state.buckets.add(hit));
        state.summary.add_hidden(examined.sifted.old);
        state.summary.set_aside.extend(examined.set_aside);
        state.summary.run_lines.merge(examined.run_lines);
        state.summary.is_from_ir |= examined.is_from_ir;
        state.reports.extend(examined.reports);
        state.targets.extend(examined.target);
        state.files += examined.files;
        for finding in examined.stored {
            let better = state.buckets.add_stored(finding).cloned();
            self.store(state, better);
        }
        let due = state.buckets.due(state.summary.counts.functions);
        state.tasks.extend(due);
    }

    fn conclude(&self, state: &mut State<I>, task: &Task, conclusion: Conclusion) {
        let better = state.buckets.conclude(task, conclusion).cloned();
        self.store(state, better);
    }

    fn store(&self, state: &mut State<I>, finding: Option<Finding>) {
        let Some(finding) = finding else { return };
        let written = self.setup.folder.iter().try_for_each(|folder| folder.write_finding(&finding));
        match written.and_then(|()| self.write_summary(state)) {
            Ok(()) => state.news.extend(state.announced.insert(finding.record.id.clone()).then_some(finding)),
            Err(error) => {
                // The error message is then the only place left for the reproducer.
                let error = Box::new(state.error.take().unwrap_or(error));
                self.fail(state, CampaignError::Unsaved { error, reproducer: finding.reproducer().1 });
            }
        }
    }

    /// Keeps the first error and stops all work. An interruption is no error.
    fn fail(&self, state: &mut State<I>, error: CampaignError) {
        if !matches!(error, CampaignError::Llc(LlcError::Cancelled)) {
            state.error.get_or_insert(error);
        }
        self.setup.investigator.cancel.request();
    }

    fn summary(&self, state: &State<I>) -> Summary {
        let mut summary = state.summary.clone();
        summary.seconds += self.started.elapsed().as_millis() as f64 / 1000.0;
        let hidden;
        (summary.findings, hidden) = state.buckets.entries();
        summary.add_hidden(hidden);
        summary.set_aside.extend(state.buckets.flaky());
        summary.doubts = summary.find_doubts().iter().map(ToString::to_string).collect();
        summary
    }

    fn write_summary(&self, state: &State<I>) -> Result<(), CampaignError> {
        self.setup.folder.iter().try_for_each(|folder| folder.write_summary(&self.summary(state)))
    }

    fn tell(&self, observer: &mut dyn Observer, targets: Vec<Target>, reports: Vec<Report>) {
        let in_baseline = |target| counterpart(target, self.setup.investigator.baseline.as_ref()?).ok();
        targets.into_iter().for_each(|target| observer.target(target, in_baseline(target)));
        reports.into_iter().for_each(|report| observer.report(report));
    }

    fn watch(&self, observer: &mut dyn Observer) {
        let (mut findings, mut last_summary) = (0, Instant::now());
        let mut state = self.lock();
        while !state.finished && !self.stopping() {
            if last_summary.elapsed() > SUMMARY_INTERVAL {
                last_summary = Instant::now();
                if let Err(error) = self.write_summary(&state) {
                    self.fail(&mut state, error);
                }
            }
            let (news, counts) = (std::mem::take(&mut state.news), state.summary.counts);
            let (reports, files) = (std::mem::take(&mut state.reports), state.files);
            let targets = std::mem::take(&mut state.targets);
            drop(state);
            self.tell(observer, targets, reports);
            findings += news.len();
            news.iter().for_each(|finding| observer.found(finding));
            observer.progress(&Progress { files, counts, findings, elapsed: self.started.elapsed() });
            let waited = self.changed.wait_timeout_while(self.lock(), PROGRESS_INTERVAL, |state| !state.finished);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Stores every failure that is still in memory, as far as it got.
    fn close(&self, observer: &mut dyn Observer) -> Result<Results, CampaignError> {
        let state = &mut *self.lock();
        std::mem::take(&mut state.early).into_values().for_each(|examined| self.take(state, examined));
        self.tell(observer, std::mem::take(&mut state.targets), std::mem::take(&mut state.reports));
        loop {
            while let Some(task) = state.tasks.pop_front() {
                self.conclude(state, &task, self.setup.investigator.unfinished(&task.hit, &task.hit.failing));
            }
            state.tasks = state.buckets.unexplained().into();
            if state.tasks.is_empty() {
                break;
            }
        }
        state.news.drain(..).for_each(|finding| observer.found(&finding));
        state.summary.complete = !self.stopping() && !state.summary.has_incomplete_part;
        let (summary, findings) = (self.summary(state), state.buckets.findings());
        let written = self.setup.folder.iter().try_for_each(|folder| folder.write_all(&summary, &findings));
        state.error.take().map_or(written, Err).map(|()| Results { summary, findings })
    }
}
