//! What `fuzz` and `triage` share: the results folder, the progress line and the closing report.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::flags::LlcOptions;
use super::output::{self, BAD, GOOD, NOTE, counted, styled};
use super::{Exit, Result, show};
use crate::campaign::{self, CampaignError, Finding, Folder, Investigator, Observer, Progress, Setup, Summary};
use crate::llvm::{Cancel, Llc};

const PLAIN_PROGRESS_INTERVAL: Duration = Duration::from_secs(10);
/// The first findings are shown in full; later ones get a line.
const SHOWN_IN_FULL: usize = 3;

#[derive(clap::Args)]
#[command(next_help_heading = "Results")]
pub(super) struct ResultFlags {
    /// The folder for results [default: mirsmith-out, numbered if that exists]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// How many workers [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Hide the bugs that this llc has too
    #[arg(long, value_name = "LLC")]
    baseline: Option<PathBuf>,
    /// Hide the buckets stored under this folder
    #[arg(long, value_name = "DIR")]
    known: Vec<PathBuf>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl ResultFlags {
    /// `llcs` starts with the one under test.
    pub fn setup(&self, options: &LlcOptions, llcs: &[Arc<Llc>], cancel: &Cancel) -> Result<Setup> {
        let baseline = self.baseline.as_ref().map(|program| options.open(program, cancel)).transpose()?;
        let mut known = rustc_hash::FxHashSet::default();
        for folder in &self.known {
            known.extend(campaign::stored_findings(folder)?.into_iter().map(|stored| stored.1.record.id));
        }
        Ok(Setup {
            investigator: Investigator {
                releases: llcs.iter().skip(1).cloned().collect(),
                baseline,
                known,
                cancel: cancel.clone(),
            },
            workers: self.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get),
            folder: self.out.as_deref().map_or_else(|| Folder::create_numbered("mirsmith-out"), Folder::create)?,
        })
    }

    /// Runs a campaign or a triage, and reports it.
    pub fn report(
        &self,
        setup: &Setup,
        run: impl FnOnce(&mut dyn Observer) -> std::result::Result<Summary, CampaignError>,
    ) -> Result {
        let write_junit = |text: String| {
            let write = |path: &PathBuf| {
                std::fs::write(path, &text).map_err(|source| CampaignError::Write { path: path.clone(), source })
            };
            self.junit.iter().try_for_each(write)
        };
        // A path that cannot be written should not show only after a night's work.
        write_junit(String::new())?;
        let bar = std::io::stderr().is_terminal().then(|| {
            ProgressBar::new_spinner()
                .with_style(ProgressStyle::with_template("{spinner} {wide_msg}").expect("the template is valid"))
        });
        let mut terminal = Terminal { folder: &setup.folder, bar, next_plain: PLAIN_PROGRESS_INTERVAL, shown: 0 };
        let summary = run(&mut terminal);
        terminal.bar.iter().for_each(ProgressBar::finish_and_clear);
        let summary = summary?;
        closing(&summary, &setup.folder);
        let reproducer =
            |id: &str| std::fs::read_to_string(setup.folder.finding_path(id).join("reduced.mir")).unwrap_or_default();
        write_junit(campaign::junit(&summary, reproducer))?;
        Ok(Exit::of(!summary.findings.is_empty(), is_conclusive(&summary)))
    }
}

struct Terminal<'a> {
    folder: &'a Folder,
    /// `None` when standard error is no terminal.
    bar: Option<ProgressBar>,
    next_plain: Duration,
    shown: usize,
}

fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

impl Observer for Terminal<'_> {
    fn progress(&mut self, Progress { counts, findings, elapsed }: &Progress) {
        let rate = counts.functions as f64 / elapsed.as_secs_f64().max(0.1);
        let (changed, compared) =
            (percent(counts.changed, counts.functions), percent(counts.compared, counts.functions));
        let (functions, findings) = (counted(counts.functions, "function"), counted(*findings, "finding"));
        let line = format!(
            "{}s: {functions} ({rate:.0}/s), {changed} changed, {compared} compared, {findings}",
            elapsed.as_secs()
        );
        if let Some(bar) = &self.bar {
            bar.set_message(line);
            bar.tick();
        } else if *elapsed >= self.next_plain {
            self.next_plain = *elapsed + PLAIN_PROGRESS_INTERVAL.max(*elapsed / 20);
            output::status(line);
        }
    }

    fn found(&mut self, finding: &Finding) {
        self.shown += 1;
        let print = || {
            let record = &finding.record;
            let path = self.folder.finding_path(&record.id).join("reduced.mir");
            output::line(format_args!(
                "{} in {}: {}\n  {}",
                styled(BAD, record.kind),
                record.pass,
                record.cause,
                path.display()
            ));
            record.baseline.iter().for_each(|fate| output::line(format_args!("  baseline: {fate}")));
            record.releases.iter().for_each(|(llc, fate)| output::line(format_args!("  {}: {fate}", llc.program)));
            if self.shown <= SHOWN_IN_FULL {
                finding.output.iter().for_each(|output| show::text_diff(&finding.reduced, output));
                record.witness.iter().for_each(show::witness);
                show::detail(&record.detail);
            }
        };
        self.bar.as_ref().map_or_else(print, |bar| bar.suspend(print));
    }
}

fn is_conclusive(summary: &Summary) -> bool {
    (summary.counts.compared > 0 || !summary.hidden.is_empty()) && !summary.lost_a_finding()
}

fn closing(summary: &Summary, folder: &Folder) {
    let width = summary.passes.iter().map(|pass| pass.pass.len()).max().unwrap_or(0).max(4);
    output::line(format_args!(
        "\n{:width$}  target  functions  changed  compared  of changed  rejected  failed",
        "pass"
    ));
    for pass in &summary.passes {
        let counts = &pass.counts;
        let [changed, compared, rejected] =
            [counts.changed, counts.compared, counts.rejected].map(|part| percent(part, counts.functions));
        let of_changed =
            if counts.changed == 0 { "-".into() } else { percent(counts.changed_compared, counts.changed) };
        output::line(format_args!(
            "{:width$}  {:6}  {:9}  {changed:>7}  {compared:>8}  {of_changed:>10}  {rejected:>8}  {:6}",
            pass.pass, pass.target, counts.functions, counts.failed
        ));
        // What kept more than a hundredth of the functions from being checked is worth a line.
        for (reason, count) in pass.top_reasons().into_iter().take(2).filter(|reason| reason.1 * 100 > counts.functions)
        {
            output::line(format_args!("    {count} x {reason}"));
        }
        if let Some(other) = pass.against {
            output::line(format_args!(
                "    against the other subject: {} the same, {} differ in text only, {} in behaviour, {} unknown",
                other.same, other.text, other.behaviour, other.unknown
            ));
        }
    }
    output::line("");
    for entry in &summary.set_aside {
        output::line(format_args!("{}: {}: {}", styled(NOTE, entry.category.name()), entry.input, entry.why));
    }
    for finding in &summary.findings {
        output::line(format_args!(
            "{:>6} x {} in {}: {}",
            finding.hits,
            styled(BAD, finding.kind),
            finding.pass,
            finding.cause
        ));
    }
    let result = match summary.findings.len() {
        0 if is_conclusive(summary) => styled(GOOD, "no findings"),
        0 if summary.lost_a_finding() => styled(NOTE, "inconclusive: a stored finding cannot be read"),
        0 => styled(NOTE, "inconclusive: nothing could be compared"),
        count => styled(BAD, counted(count, "finding")),
    };
    let hidden = if summary.hidden.is_empty() {
        String::new()
    } else {
        format!(" ({} hidden as known or in the baseline)", summary.hidden.len())
    };
    let interrupted = if summary.complete { "" } else { ", interrupted" };
    let (functions, report) = (counted(summary.counts.functions, "function"), folder.path().join("report.html"));
    output::line(format_args!(
        "{result}{hidden} in {functions}, {:.1} s{interrupted}; see {}",
        summary.seconds,
        report.display()
    ));
}
