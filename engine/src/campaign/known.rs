//! The bugs that `--known` hides: stored findings, and plain files that fail.
//!
//! A stored id is not always enough. The frame offsets of a crash change with each build of llc, and
//! a plain file has no id at all. So such an example is run on the llc under test, and its id of
//! today is known too. That is done when its pass first fails, since most examples are never needed.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashSet;

use super::finding::usual_names;
use super::hits::Sifted;
use super::units::{Loader, Unit, UnitError};
use super::{CampaignError, Finding, Hit, folder};
use crate::llvm::{Cancel, LlcError, LlcFlags, LlcPasses, header_value};
use crate::oracle::{Cause, Reduced, Rule, reduce_failure};
use crate::subjects::Action;

enum Example {
    Stored(Box<Finding>),
    File(Box<Unit>),
}

#[derive(Default)]
struct State {
    ids: FxHashSet<String>,
    /// Each with its pass, if that is known without running it.
    waiting: Vec<(Option<String>, Example)>,
    /// The failures of plain files that have not been reduced.
    unreduced: Vec<Hit>,
}

pub(crate) struct Known {
    loader: Loader,
    state: Mutex<State>,
    pub findings: usize,
    pub files: usize,
    /// Why some of the files hide nothing.
    pub problems: Vec<String>,
}

impl Known {
    /// `loader` says how to run plain files. One without a RUN line gets `flags`.
    pub fn read(paths: &[PathBuf], loader: Loader, flags: &LlcFlags) -> Result<Known, CampaignError> {
        let mut known = Known { loader, state: Mutex::default(), findings: 0, files: 0, problems: Vec::new() };
        for path in paths {
            if !path.is_file() {
                folder::stored_findings(path)?.into_iter().for_each(|(_, finding)| known.add_finding(finding));
            }
            folder::input_files(path, |folder| !folder::is_finding(folder))?
                .iter()
                .for_each(|file| known.add_file(file, flags));
        }
        Ok(known)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_empty(&self) -> bool {
        self.findings + self.files == 0
    }

    fn add_finding(&mut self, finding: Finding) {
        self.findings += 1;
        let mut state = self.state();
        state.ids.extend(stored_ids(&finding));
        let rule = &finding.record.cause.rule;
        if matches!(rule, Rule::Recorded { .. }) || rule.portable() != *rule {
            state.waiting.push((Some(usual_names(&finding.record.pass)), Example::Stored(finding.into())));
        }
    }

    fn add_file(&mut self, path: &Path, flags: &LlcFlags) {
        let plan = match self.loader.plan(path) {
            Ok(plan) => plan,
            Err(error) => return self.problems.push(error.to_string()),
        };
        self.files += 1;
        for mut unit in plan.units {
            if unit.line.is_none() {
                unit.flags = flags.clone();
            }
            let named = unit
                .flags
                .selected_passes()
                .filter(|passes| !matches!(passes, LlcPasses::Range { .. }) && !passes.name().contains(','));
            let pass = header_value(&unit.file.text, "pass").or(named.as_ref().map(LlcPasses::name)).map(usual_names);
            self.state().waiting.push((pass, Example::File(unit.into())));
        }
    }

    /// Whether a stored finding is one of the known bugs.
    pub(super) fn has_finding(&self, finding: &Finding) -> Result<bool, LlcError> {
        if self.is_empty() {
            return Ok(false);
        }
        let mut state = self.state();
        self.run_examples(&mut state, &finding.record.pass)?;
        Ok(stored_ids(finding).any(|id| state.ids.contains(&id)))
    }

    /// Whether an id has been seen among the known bugs so far. It runs nothing.
    pub(super) fn has_id(&self, id: &str) -> bool {
        self.state().ids.contains(id)
    }

    /// Whether a failure is a known bug, going by its cause as it is.
    pub(super) fn has(&self, hit: &Hit) -> Result<bool, LlcError> {
        let mut state = self.state();
        self.run_examples(&mut state, &hit.subject.name())?;
        Ok(state.ids.contains(&hit.id(&hit.failing.cause)))
    }

    /// The same for `reduced`, the reduction of `hit`. An example that might reduce to the same is reduced too.
    pub(super) fn has_reduced(&self, hit: &Hit, reduced: &Reduced, cancel: &Cancel) -> Result<bool, LlcError> {
        let mut state = self.state();
        let id = hit.id(&reduced.cause);
        let might_match =
            |example: &Hit| example.id(&reduced.cause) == id && reduced.cause.is_part_of(&example.failing.cause);
        while !state.ids.contains(&id)
            && let Some(position) = state.unreduced.iter().position(might_match)
        {
            let example = state.unreduced.remove(position);
            let (smaller, stop) = reduce_failure(&*example.subject, example.failing.clone(), cancel);
            state.ids.insert(example.id(&smaller.cause));
            stop.map_or(Ok(()), Err)?;
        }
        Ok(state.ids.contains(&id))
    }

    fn run_examples(&self, state: &mut State, pass: &str) -> Result<(), LlcError> {
        let pass = usual_names(pass);
        let due: Vec<_> =
            state.waiting.extract_if(.., |(own, _)| own.as_ref().is_none_or(|own| *own == pass)).collect();
        for (_, example) in due {
            match example {
                Example::Stored(finding) => {
                    let today = finding
                        .rerun(self.loader.llc.as_ref(), &[])?
                        .ok()
                        .and_then(|(case, verdict)| Cause::of(&case, &verdict));
                    // If it now fails in another way, that may be a new bug.
                    state.ids.extend(
                        today
                            .filter(|cause| cause.is_like(&finding.record.cause))
                            .and_then(|cause| finding.id_for(&cause)),
                    );
                }
                Example::File(unit) => {
                    let kind = header_value(&unit.file.text, "kind");
                    for hit in self
                        .failures(&unit)?
                        .into_iter()
                        .filter(|hit| kind.is_none_or(|kind| kind == hit.failing.cause.kind.to_string()))
                    {
                        state.ids.insert(hit.id(&hit.failing.cause));
                        state.unreduced.extend(
                            (hit.subject.program().is_none() && !hit.failing.cause.rewrite.is_empty()).then_some(hit),
                        );
                    }
                }
            }
        }
        Ok(())
    }

    fn failures(&self, unit: &Unit) -> Result<Vec<Hit>, LlcError> {
        let mut sifted = Sifted::default();
        let checked = self.loader.load(unit).and_then(|loaded| {
            loaded
                .check(&mut |_, _| {})?
                .into_iter()
                .try_for_each(|(subject, failures)| Ok(sifted.add(&subject, failures, None, "")?))
        });
        match checked {
            Err(UnitError::Llc(error)) if !error.is_about_input() => Err(error),
            // An example for another release or backend is no bug of this llc's.
            _ => Ok(sifted.hits),
        }
    }
}

/// The ids under which a stored finding is known. Between findings of two builds, a crash without
/// symbols is known by its reduced function.
fn stored_ids(finding: &Finding) -> impl Iterator<Item = String> {
    let cause = &finding.record.cause;
    let has_offsets = cause.rule.portable() != cause.rule && !matches!(finding.record.action, Action::Program { .. });
    let by_contents =
        has_offsets.then(|| finding.case().ok()).flatten().map(|case| Cause::by_contents(&cause.rule, &case.function));
    [Some(finding.record.id.clone()), finding.id_for(cause), by_contents.and_then(|cause| finding.id_for(&cause))]
        .into_iter()
        .flatten()
}
