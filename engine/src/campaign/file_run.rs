//! Runs a user's files, for `check` and `triage`. Triage also takes libFuzzer's artifacts and merges results.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::buckets::Budget;
use super::engine::{self, Examined, Observer, Results, Setup};
use super::fuzz_target::{FuzzTarget, is_artifact};
use super::summary::{Category, Hidden, HiddenEntry, PassCounts, SetAside, Summary};
use super::units::{Loaded, Loader, Unit, UnitError};
use super::{CampaignError, FOR_FILES, Hit, Investigator, Recurrence, Shard, folder, plan};
use crate::llvm::{Llc, LlcError};
use crate::oracle::{Agreement, Case, Verdict};
use crate::subjects::AnySubject;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// The files are expected to be right.
    Check,
    /// The files are expected to fail, so those that do not are listed.
    Triage,
}

/// A second subject, to put each function to.
pub(crate) enum Other {
    BuiltIn,
    Llc(Arc<Llc>),
}

impl Other {
    /// The same passes on this side.
    pub fn counterpart(&self, subject: &AnySubject) -> Result<AnySubject, plan::PlanError> {
        if let Other::Llc(llc) = self { Ok(subject.in_llc(llc)) } else { plan::built_in(&subject.name()) }
    }
}

/// What `check` tells the user as it goes. A place is a file, its RUN line if it has several, and a function.
pub(crate) enum Report {
    /// Of a function in a file that the user named.
    Sound {
        place: String,
        is_changed: bool,
        obstacle: Option<String>,
    },
    Failed {
        place: String,
        hit: Box<Hit>,
    },
    /// With both outputs if they differ only in text.
    Against {
        place: String,
        other: String,
        agreement: Agreement,
        outputs: Option<(String, String)>,
    },
    /// A command of a file that the user named has run, or could not for this reason.
    Command {
        file: String,
        problem: Option<String>,
    },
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
        unit: Unit,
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
            } else if path.is_dir() {
                match folder::read_summary(&path).filter(|_| merges) {
                    Some(Ok(campaign)) => summary.absorb(campaign),
                    Some(Err(error)) => summary.set_aside.push(aside(path.display(), Category::Unreadable, error)),
                    None => {}
                }
                match folder::entries(&path) {
                    Ok(inside) => pending.extend(inside.into_iter().rev().map(|entry| (entry, false))),
                    Err(error) => summary.set_aside.push(aside(path.display(), Category::Unreadable, error)),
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
                Ok(plan) => {
                    let skipped = plan
                        .skipped
                        .iter()
                        .map(|(line, skip)| aside(format!("{}:{line}", path.display()), Category::Skipped, skip));
                    (rest.set_aside, rest.run_lines) = (skipped.collect(), plan.run_lines);
                    let has_siblings = plan.units.len() > 1;
                    plan.units.into_iter().map(|unit| Piece::Unit { unit, is_named, has_siblings }).collect()
                }
                Err(error) => {
                    let file = path.display().to_string();
                    rest.set_aside.push(aside(&file, Category::Unreadable, &error));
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
            Ok(Examined { set_aside: vec![aside(path.display(), category, why)], ..Examined::default() })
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

    /// A command that cannot be run is set aside, and stops nothing.
    fn examine(
        &self,
        loaded: Result<Loaded, UnitError>,
        source: &Source,
        investigator: &Investigator,
    ) -> Result<Examined, LlcError> {
        let mut examined = Examined::default();
        let problem = match loaded.and_then(|loaded| self.check(loaded, source, investigator, &mut examined)) {
            Ok(()) => None,
            Err(UnitError::Llc(error @ LlcError::Cancelled)) => return Err(error),
            Err(error) => Some(error),
        };
        match &problem {
            // A folder of tests holds many for other backends.
            Some(UnitError::OtherBackend(_)) if source.has_run_line || self.purpose == Purpose::Check => {
                examined.run_lines.other_backend += u64::from(source.has_run_line);
            }
            problem => {
                examined.run_lines.run += u64::from(source.has_run_line);
                let entry = problem
                    .as_ref()
                    .map(|error| aside(&source.place, Category::Unreadable, error.located(source.file)));
                examined.set_aside.extend(entry);
            }
        }
        let problem = problem.map(|error| error.located(source.file));
        examined.reports.extend(source.is_named.then(|| Report::Command { file: source.file.to_owned(), problem }));
        Ok(examined)
    }

    fn check(
        &self,
        loaded: Loaded,
        source: &Source,
        investigator: &Investigator,
        examined: &mut Examined,
    ) -> Result<(), UnitError> {
        let (subject, target) = loaded.subject();
        let place = |case: &Case| format!("{}: {}", source.place, case.function.name());
        let (mut counts, mut obstacle, mut kept) = (PassCounts::new(&subject.name(), target.arch()), None, Vec::new());
        let mut failures = loaded.check(&mut |case, verdict| {
            counts.add(verdict);
            let why = verdict.obstacle().filter(|_| verdict.is_unchecked());
            if source.is_named && verdict.failure().is_none() {
                examined.reports.push(Report::Sound {
                    place: place(case),
                    is_changed: verdict.rewritten.is_some(),
                    obstacle: why.clone(),
                });
            }
            obstacle = obstacle.take().or(why);
            kept.extend((!self.others.is_empty()).then(|| (case.clone(), verdict.clone())));
        })?;
        (examined.target, examined.is_from_ir) = (Some(target), subject.program().is_some());
        for other in &self.others {
            let other = other.counterpart(&subject)?;
            failures.push((other.clone(), against(&other, &kept, &mut counts, &mut examined.reports, place)?));
        }
        let is_clean = counts.counts.failed == 0;
        examined.counts.push(counts);
        for (subject, failures) in failures {
            examined.sifted.add(&subject, failures, investigator.baseline.as_ref(), &source.place)?;
        }

        if self.purpose == Purpose::Triage && is_clean {
            let fate = obstacle
                .map_or((Category::NoLongerFailing, "every oracle holds".into()), |why| (Category::Inconclusive, why));
            examined.set_aside.push(aside(&source.place, fate.0, fate.1));
        }
        // Whether a failure is known shows only later, when it has been reduced.
        for hit in
            examined.sifted.hits.iter().filter(|_| self.purpose == Purpose::Check && investigator.known.is_empty())
        {
            let mut hit = Box::new(hit.clone());
            hit.subject.complete(&hit.failing.case, &mut hit.failing.verdict)?;
            examined.reports.push(Report::Failed { place: place(&hit.failing.case), hit });
        }
        Ok(())
    }
}

/// Where the functions of a command are from.
struct Source<'a> {
    file: &'a str,
    place: String,
    /// Whether the user wants to hear of every function.
    is_named: bool,
    has_run_line: bool,
}

/// Puts the `checked` functions to `other`, and returns the failures that only it has.
fn against(
    other: &AnySubject,
    checked: &[(Case, Verdict)],
    counts: &mut PassCounts,
    reports: &mut Vec<Report>,
    place: impl Fn(&Case) -> String,
) -> Result<Vec<(Case, Verdict)>, LlcError> {
    let answers = other.second_opinion(&checked.iter().map(|(case, _)| case).collect::<Vec<_>>())?;
    let output = |case: &Case, verdict: &Verdict| verdict.rewritten.as_deref().unwrap_or(&case.function).to_string();
    let (name, mut failures) = (other.llc().map_or("the built-in pass".into(), |llc| llc.name()), Vec::new());
    for ((case, ours), answer) in checked.iter().zip(answers) {
        let answer = answer.ok();
        let agreement = answer
            .as_ref()
            .map_or(Agreement::Unknown, |(case, theirs)| Agreement::of(ours, theirs, case.function.file_target()));
        let outputs = answer
            .as_ref()
            .filter(|_| agreement == Agreement::Text)
            .map(|theirs| (output(case, ours), output(&theirs.0, &theirs.1)));
        counts.add_agreement(agreement);
        reports.push(Report::Against { place: place(case), other: name.clone(), agreement, outputs });
        failures.extend(answer.filter(|_| agreement != Agreement::Same));
    }
    Ok(failures)
}

/// The first check that fails among those that libFuzzer's bytes stand for.
fn artifact(path: &Path) -> Result<Loaded, UnitError> {
    let unusable = |why: &str| UnitError::from(super::source_file::FileError(format!("{}: {why}", path.display())));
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

fn aside(input: impl ToString, category: Category, why: impl ToString) -> SetAside {
    SetAside { input: input.to_string(), category, why: why.to_string().lines().next().unwrap_or_default().to_owned() }
}
