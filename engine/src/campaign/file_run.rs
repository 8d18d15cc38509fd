//! Runs a user's files, for `check` and `triage`. Triage also takes libFuzzer's artifacts and merges results.

use std::path::{Path, PathBuf};

use super::buckets::Budget;
use super::engine::{self, Examined, Observer, Results, Setup};
use super::file_command::{Other, Report, Source};
use super::fuzz_target::{FuzzTarget, is_artifact};
use super::source_file::FileError;
use super::summary::{Category, Hidden, HiddenEntry, SetAside, Summary};
use super::units::{Loaded, Loader, Unit, UnitError};
use super::{CampaignError, FOR_FILES, Investigator, Recurrence, Shard, folder};
use crate::llvm::{LlcError, lit};
use crate::oracle::Case;
use crate::subjects::AnySubject;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// The files are expected to be right.
    Check,
    /// The files are expected to fail, so those that do not are listed.
    Triage,
}

pub(crate) struct FileRun {
    pub paths: Vec<PathBuf>,
    pub loader: Loader,
    pub purpose: Purpose,
    pub others: Vec<Other>,
    pub shard: Option<Shard>,
    pub min_compared: Option<f64>,
}

enum Entry {
    File { path: PathBuf, is_named: bool },
    Finding(PathBuf),
}

enum Piece {
    Unit {
        unit: Box<Unit>,
        is_named: bool,
        has_siblings: bool,
    },
    Artifact(PathBuf),
    Finding(PathBuf),
    /// What is known of a file without running it.
    Done(Box<Examined>),
}

impl FileRun {
    pub fn run(&self, setup: &Setup, observer: &mut dyn Observer) -> Result<Results, CampaignError> {
        let mut summary = Summary::new(self.loader.states.seed.unwrap_or(0), 0.0);
        summary.shards.extend(self.shard);
        let entries = self.gather(setup, &mut summary)?;
        let has_files = entries.iter().any(|entry| matches!(entry, Entry::File { .. }));
        summary.min_compared = self.min_compared.unwrap_or(if has_files { FOR_FILES } else { summary.min_compared });
        let shard = self.shard.unwrap_or(Shard::WHOLE);
        let entries: Vec<_> = (0..).zip(entries).filter(|entry| shard.takes(entry.0)).map(|entry| entry.1).collect();
        observer.expect(entries.len());

        let examine = |piece| match piece {
            Piece::Unit { unit, is_named, has_siblings } => {
                let line = unit.line.filter(|_| has_siblings).map_or(String::new(), |line| format!(":{line}"));
                let source = Source {
                    place: format!("{}{line}", unit.file.name),
                    file: &unit.file.name,
                    is_named,
                    has_run_line: unit.line.is_some(),
                };
                self.examine(self.loader.load(&unit), &source, &setup.investigator)
            }
            Piece::Artifact(path) => {
                let file = &path.display().to_string();
                self.examine(
                    artifact(&path),
                    &Source { place: file.clone(), file, is_named: false, has_run_line: false },
                    &setup.investigator,
                )
            }
            Piece::Finding(path) => self.examine_finding(&path, &setup.investigator),
            Piece::Done(examined) => Ok(*examined),
        };
        let budget = if self.purpose == Purpose::Triage { Budget::Unlimited } else { Budget::ByFunctions };
        engine::run(setup, summary, budget, entries.into_iter().flat_map(|entry| self.pieces(entry)), examine, observer)
    }

    /// Walks the paths, and adds the counts of the campaigns among them to `summary`.
    fn gather(&self, setup: &Setup, summary: &mut Summary) -> Result<Vec<Entry>, CampaignError> {
        let (mut entries, merges) = (Vec::new(), self.purpose == Purpose::Triage);
        let mut seen: rustc_hash::FxHashSet<_> =
            setup.folder.iter().flat_map(|out| out.path().canonicalize()).collect();
        let mut pending: Vec<_> = self.paths.iter().rev().map(|path| (path.clone(), true)).collect();
        while let Some((path, is_named)) = pending.pop() {
            if path.canonicalize().is_ok_and(|real| !seen.insert(real)) {
                continue;
            }
            if folder::is_finding(&path) && merges {
                entries.push(Entry::Finding(path));
            } else if folder::is_finding(&path) {
                let name = folder::read_finding(&path)?.reproducer().0;
                entries.push(Entry::File { path: path.join(name), is_named });
            } else if path.is_dir() && !is_named && !merges && path.ends_with("Inputs") {
                // As in lit, these files are not tests but what tests read.
            } else if path.is_dir() {
                match folder::read_summary(&path).filter(|_| merges) {
                    Some(Ok(campaign)) => summary.absorb(campaign),
                    Some(Err(error)) => {
                        summary.set_aside.push(SetAside::new(path.display(), Category::Unreadable, error))
                    }
                    None => {}
                }
                match folder::entries(&path) {
                    Ok(inside) => pending.extend(inside.into_iter().rev().map(|entry| (entry, false))),
                    Err(error) => summary.set_aside.push(SetAside::new(path.display(), Category::Unreadable, error)),
                }
            } else if is_named || folder::is_input(&path) || merges && is_artifact(&path) {
                entries.push(Entry::File { path, is_named: is_named && !merges });
            }
        }
        Ok(entries)
    }

    fn pieces(&self, entry: Entry) -> Vec<Piece> {
        let mut rest = Examined { files: 1, ..Examined::default() };
        let mut pieces = match entry {
            Entry::Finding(path) => vec![Piece::Finding(path)],
            Entry::File { path, .. } if self.purpose == Purpose::Triage && is_artifact(&path) => {
                vec![Piece::Artifact(path)]
            }
            Entry::File { path, is_named } => match self.loader.plan(&path) {
                Ok(mut plan) => {
                    // A folder of tests also holds those of other tools, whose IR need not be fit for llc.
                    if !is_named && self.purpose == Purpose::Check && self.loader.flags.selected_passes().is_none() {
                        let units = plan.units.len();
                        plan.units.retain(|unit| unit.line.is_some() || !lit::has_run_lines(&unit.file.text));
                        plan.run_lines.files_without_llc = (units - plan.units.len()) as u64;
                    }
                    let skipped = plan.skipped.iter().map(|(line, skip)| {
                        SetAside::new(format!("{}:{line}", path.display()), Category::Skipped, skip)
                    });
                    (rest.set_aside, rest.run_lines) = (skipped.collect(), plan.run_lines);
                    let has_siblings = plan.units.len() > 1;
                    plan.units
                        .into_iter()
                        .map(|unit| Piece::Unit { unit: unit.into(), is_named, has_siblings })
                        .collect()
                }
                Err(error) => {
                    let file = path.display().to_string();
                    rest.set_aside.push(SetAside::new(&file, Category::Unreadable, &error));
                    rest.reports.extend(is_named.then(|| Report::Command { file, problem: Some(error.to_string()) }));
                    Vec::new()
                }
            },
        };
        pieces.push(Piece::Done(rest.into()));
        pieces
    }

    /// A stored finding is reduced already. With an llc to ask, one that is fixed is set aside.
    fn examine_finding(&self, path: &Path, investigator: &Investigator) -> Result<Examined, LlcError> {
        let only_aside = |category, why: String| {
            Ok(Examined { set_aside: vec![SetAside::new(path.display(), category, why)], ..Examined::default() })
        };
        let mut finding = match folder::read_finding(path) {
            Ok(finding) => finding,
            Err(error) => return only_aside(Category::Unreadable, error.to_string()),
        };
        if let Some(llc) = &self.loader.llc
            && finding.record.llc.is_some()
            && finding.replay(Some(llc), &self.loader.flags.options)? == Recurrence::Passes
        {
            return only_aside(Category::NoLongerFailing, format!("{} passes it", llc.name()));
        }
        investigator.ask_about(&mut finding)?;
        let mut examined = Examined::default();
        let is_old = investigator.baseline.is_some() && finding.record.baseline == Some(Recurrence::Fails);
        match if investigator.known.has_finding(&finding)? {
            Some(Hidden::Known)
        } else {
            is_old.then_some(Hidden::Baseline)
        } {
            Some(why) => {
                examined.sifted.old.push(HiddenEntry { id: finding.record.id, hits: finding.record.hits, why })
            }
            None => examined.stored.push(finding),
        }
        Ok(examined)
    }
}

/// The first check that fails among those that libFuzzer's bytes stand for.
fn artifact(path: &Path) -> Result<Loaded, UnitError> {
    let unusable = |why: &str| UnitError::from(FileError(format!("{}: {why}", path.display())));
    let target = FuzzTarget::of_artifact(path)
        .ok_or_else(|| unusable("a libFuzzer artifact must be in a folder with its fuzz target's name"))?;
    let mut checks = target.checks(&std::fs::read(path).map_err(|error| unusable(&error.to_string()))?);
    let fails =
        |(subject, case): &(AnySubject, Case)| subject.check_one(case).is_ok_and(|verdict| verdict.failure().is_some());
    checks.drain(..checks.iter().position(fails).unwrap_or(0));
    let (subject, case) =
        checks.into_iter().next().ok_or_else(|| unusable("it is not MIR, and the reader says so without a panic"))?;
    Ok(Loaded::Mir { subject, cases: vec![case], file: None })
}
