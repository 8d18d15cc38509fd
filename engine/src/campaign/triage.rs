//! Sorts a heap of failing files, and merges campaigns.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::buckets::{Hit, Rationing};
use super::case_file::{CaseFile, States};
use super::engine::{self, Examined, Observer, Setup};
use super::fuzz_target::{FuzzTarget, is_artifact};
use super::summary::{Category, PassCounts, SetAside, Summary};
use super::{CampaignError, Investigator, Recurrence, folder};
use crate::llvm::{Llc, LlcError};
use crate::mir::text::LlcFlags;
use crate::oracle::{Case, Cause, Status, Subject};

pub(crate) struct Triage {
    pub paths: Vec<PathBuf>,
    /// Override those in the files.
    pub flags: LlcFlags,
    pub llvm: Option<u32>,
    pub llc: Option<Arc<Llc>>,
    pub states: States,
}

enum Item {
    File(PathBuf),
    Finding(PathBuf),
}

impl Triage {
    pub fn run(&self, setup: &Setup, observer: &mut dyn Observer) -> Result<Summary, CampaignError> {
        let mut summary = Summary::new(self.states.seed.unwrap_or(0));
        let items = self.gather(setup.folder.path(), &mut summary)?;
        let examine = |item| match item {
            Item::File(path) => self.examine_file(&path),
            Item::Finding(path) => self.examine_finding(&path, &setup.investigator),
        };
        engine::run(setup, summary, Rationing::Unlimited, items.into_iter(), examine, observer)
    }

    /// Walks the paths, and adds the counts of the campaigns among them to `summary`.
    fn gather(&self, out: &Path, summary: &mut Summary) -> Result<Vec<Item>, CampaignError> {
        let mut items = Vec::new();
        let mut seen: rustc_hash::FxHashSet<_> = out.canonicalize().into_iter().collect();
        let mut pending: Vec<_> = self.paths.iter().rev().map(|path| (path.clone(), true)).collect();
        while let Some((path, is_named)) = pending.pop() {
            match path.canonicalize() {
                Err(error) if is_named => return Err(CampaignError::Read { path, why: error.to_string() }),
                Ok(real) if !seen.insert(real.clone()) => continue,
                _ => {}
            }
            if folder::is_finding(&path) {
                items.push(Item::Finding(path));
            } else if path.is_dir() {
                match folder::read_summary(&path) {
                    Some(Ok(campaign)) => summary.absorb(campaign),
                    Some(Err(error)) => summary.set_aside.push(aside(&path, Category::Unreadable, error)),
                    None => {}
                }
                match folder::entries(&path) {
                    Ok(entries) => pending.extend(entries.into_iter().rev().map(|entry| (entry, false))),
                    Err(error) => summary.set_aside.push(aside(&path, Category::Unreadable, error)),
                }
            } else if is_named || is_artifact(&path) || path.extension().is_some_and(|extension| extension == "mir") {
                items.push(Item::File(path));
            }
        }
        Ok(items)
    }

    /// A stored finding is reduced already. With an llc to ask, one that is fixed is set aside.
    fn examine_finding(&self, path: &Path, investigator: &Investigator) -> Result<Examined, LlcError> {
        let mut finding = match folder::read_finding(path) {
            Ok(finding) => finding,
            Err(error) => return Ok(only_aside(path, Category::Unreadable, error)),
        };
        if let Some(llc) = &self.llc
            && finding.record.llc.is_some()
            && finding.replay(Some(llc))? == Recurrence::Passes
        {
            return Ok(only_aside(path, Category::NoLongerFailing, format!("{} passes it", llc.name())));
        }
        investigator.ask_about(&mut finding)?;
        Ok(Examined { stored: vec![finding], ..Examined::default() })
    }

    fn load(&self, path: &Path) -> Result<(Subject, Vec<Case>), String> {
        if is_artifact(path) {
            let target = FuzzTarget::of_artifact(path)
                .ok_or("a libFuzzer artifact must be in a folder with its fuzz target's name")?;
            let mut checks = target.checks(&std::fs::read(path).map_err(|error| error.to_string())?);
            let fails = |(subject, case): &(Subject, Case)| {
                subject.check_one(case).is_ok_and(|verdict| verdict.failure().is_some())
            };
            checks.drain(..checks.iter().position(fails).unwrap_or(0));
            return checks
                .into_iter()
                .next()
                .map(|(subject, case)| (subject, vec![case]))
                .ok_or("it is not MIR, and the reader says so without a panic".into());
        }
        let file = CaseFile::read(path, &self.flags, self.llvm).map_err(|error| error.to_string())?;
        let subject = file.subject(self.llc.as_ref()).map_err(|error| error.to_string())?;
        Ok((subject, file.cases(self.states).map_err(|error| error.to_string())?))
    }

    fn examine_file(&self, path: &Path) -> Result<Examined, LlcError> {
        let (subject, cases) = match self.load(path) {
            Ok(loaded) => loaded,
            Err(why) => return Ok(only_aside(path, Category::Unreadable, why)),
        };
        let mut examined = Examined::default();
        let mut counts = PassCounts::new(subject.name(), cases[0].function.target().arch());
        let mut fate = (Category::Inconclusive, String::new());
        let verdicts = match subject.check(&cases) {
            Err(error @ LlcError::Misbehaves { .. }) => return Ok(only_aside(path, Category::Inconclusive, error)),
            verdicts => verdicts?,
        };
        for (case, verdict) in cases.into_iter().zip(verdicts) {
            counts.add(&verdict);
            match &verdict.status {
                Status::Failed(_) if Cause::of(&case, &verdict) == Cause::of(&case, &subject.check_one(&case)?) => {
                    let origin = format!("{} in {}", case.function.name(), path.display());
                    examined.hits.extend(Hit::new(&subject, case, verdict, origin));
                }
                Status::Failed(_) => fate = (Category::Flaky, "two runs gave different results".into()),
                _ if fate.0 != Category::Inconclusive => {}
                Status::Compared => fate = (Category::NoLongerFailing, "every oracle holds".into()),
                Status::Rejected(why) => fate.1 = format!("rejected: {why}"),
                Status::Inconclusive(why) => fate.1.clone_from(why),
            }
        }
        examined.counts.push(counts);
        if examined.hits.is_empty() || fate.0 == Category::Flaky {
            examined.set_aside.push(aside(path, fate.0, fate.1));
        }
        Ok(examined)
    }
}

fn aside(path: &Path, category: Category, why: impl ToString) -> SetAside {
    SetAside {
        input: path.display().to_string(),
        category,
        why: why.to_string().lines().next().unwrap_or_default().to_owned(),
    }
}

fn only_aside(path: &Path, category: Category, why: impl ToString) -> Examined {
    Examined { set_aside: vec![aside(path, category, why)], ..Examined::default() }
}
