//! What `fuzz`, `check` and `triage` share: the flags about results, and the exit code.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::flags::{self, LlcOptions, TargetFlags};
use super::output::{self, counted};
use super::terminal::Terminal;
use super::{Exit, Result, closing};
use crate::campaign::{self, CampaignError, Folder, Investigator, Known, Loader, Observer, Results, Setup, Summary};
use crate::files;
use crate::llvm::{Cancel, Llc, LlcFlags};

#[derive(clap::Args)]
#[command(next_help_heading = "Results")]
pub(super) struct ResultFlags {
    /// The folder for results [default: none for `check`, else mirsmith-out, numbered if that exists]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many workers [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Hide each failure that this llc has too, on the same input
    #[arg(long, value_name = "LLC")]
    baseline: Option<PathBuf>,
    /// Hide the bugs of the findings, and of the .mir and .ll files, under this folder
    #[arg(long, value_name = "DIR")]
    known: Vec<PathBuf>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// How much of what was changed must be compared for exit code 0 [default: 100 for files, 75 for a campaign]
    #[arg(long, value_name = "PERCENT", value_parser = flags::percent)]
    pub min_compared: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Command {
    Fuzz,
    Check,
    Triage,
}

pub(super) struct Task<'a> {
    pub command: Command,
    pub target: &'a TargetFlags,
    /// The user's flags, for a known file that has no RUN line.
    pub flags: LlcFlags,
}

impl ResultFlags {
    /// Refuses outputs that are inputs, and replaces the JUnit file of an earlier run. This comes before
    /// anything else that can fail, since a run that fails or is killed must not look clean.
    pub fn begin(&self, inputs: &[PathBuf], options: &LlcOptions) -> Result<()> {
        if let Some(out) = self.out.as_ref().filter(|out| inputs.iter().any(|input| files::is_same(input, out))) {
            return Err(format!("--out {} is also an input; name another folder", out.display()).into());
        }
        let Some(junit) = &self.junit else { return Ok(()) };
        let mut read = inputs.iter().chain(&self.known).chain(options.programs()).chain(&self.baseline);
        if read.any(|input| is_read_from(junit, input)) {
            return Err(format!("--junit {} is also an input; name another file", junit.display()).into());
        }
        if let Some(out) = &self.out {
            if Folder::holds_results(out) && files::is_inside(junit, out) {
                return Err(CampaignError::Occupied(out.clone()).into());
            }
            std::fs::create_dir_all(out).map_err(|source| CampaignError::Write { path: out.clone(), source })?;
            if files::is_inside(junit, out) && !is_xml(junit) {
                return Err(format!("--junit {} is among the results; name a .xml file", junit.display()).into());
            }
        }
        let summary = Summary { doubts: vec!["the run did not finish".into()], ..Summary::new(0, 0.0) };
        Ok(self.write_junit(&Results { summary, findings: Vec::new() })?)
    }

    /// `llcs` starts with the one under test.
    pub fn setup(&self, task: &Task, options: &LlcOptions, llcs: &[Arc<Llc>], cancel: &Cancel) -> Result<Setup> {
        let baseline = self.baseline.as_ref().map(|program| options.open(program, cancel)).transpose()?;
        let (llc, release) = (llcs.first().cloned(), task.target.release(llcs.first()));
        let known = Known::read(&self.known, Loader { llc, release, ..Loader::default() }, &task.flags)?;
        if !self.known.is_empty() {
            output::status(format_args!(
                "known: {} and {}",
                counted(known.findings, "finding"),
                counted(known.files, "file")
            ));
            known.problems.iter().for_each(|problem| output::note(format_args!("this hides nothing: {problem}")));
        }
        if known.files > 0 && llcs.is_empty() {
            output::note("a plain file hides its bug only if it can be run, and LLVM's passes need --llc");
        }

        let folder = match &self.out {
            Some(out) => Some(Folder::create(out)?),
            None => (task.command != Command::Check).then(|| Folder::create_numbered("mirsmith-out")).transpose()?,
        };
        let releases = llcs.iter().skip(1).cloned().collect();
        Ok(Setup {
            investigator: Investigator {
                releases,
                baseline,
                known,
                stores: folder.is_some(),
                cancel: cancel.clone(),
                best: Default::default(),
            },
            workers: self.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get),
            folder,
        })
    }

    fn write_junit(&self, results: &Results) -> std::result::Result<(), CampaignError> {
        let write = |path: &PathBuf| {
            files::write(path, campaign::junit(results))
                .map_err(|source| CampaignError::Write { path: path.clone(), source })
        };
        self.junit.iter().try_for_each(write)
    }

    /// Does the work, and reports it.
    pub fn report(
        &self,
        task: &Task,
        setup: &Setup,
        run: impl FnOnce(&mut dyn Observer) -> std::result::Result<Results, CampaignError>,
    ) -> Result {
        // `check` shows each failure as it comes, unless it must first be told from the known ones.
        let shows_findings = task.command != Command::Check || !setup.investigator.known.is_empty();
        let mut terminal = Terminal::new(setup.folder.as_ref(), task.target, shows_findings);
        let results = run(&mut terminal);
        let has_unusable_file = terminal.finish();
        let mut results = results?;
        results.summary.doubts.extend(has_unusable_file.then(|| "a file that was named could not be run".into()));
        closing::print(task.command, &results, setup.folder.as_ref());
        self.write_junit(&results)?;
        Ok(if has_unusable_file {
            Exit::Error
        } else {
            Exit::of(!results.findings.is_empty(), results.summary.doubts.is_empty())
        })
    }
}

/// Whether `output` is `input`, or a file that would be read from that folder.
fn is_read_from(output: &Path, input: &Path) -> bool {
    files::is_same(output, input) || output.exists() && files::is_inside(output, input) && !is_xml(output)
}

fn is_xml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "xml")
}
