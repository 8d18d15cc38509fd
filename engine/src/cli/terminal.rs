//! What the user sees while a run goes on: progress, verdicts and findings.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::flags::{self, TargetFlags};
use super::output::{self, BAD, counted, percent, styled};
use super::show;
use crate::campaign::{Finding, Folder, Observer, Progress, Report};
use crate::target::Target;

const PLAIN_PROGRESS_INTERVAL: Duration = Duration::from_secs(10);
/// The first findings are shown in full; later ones get a line.
const SHOWN_IN_FULL: usize = 3;

pub(super) struct Terminal<'a> {
    folder: Option<&'a Folder>,
    target: &'a TargetFlags,
    shows_findings: bool,
    /// `None` when standard error is no terminal.
    bar: Option<ProgressBar>,
    next_plain: Duration,
    files: Option<usize>,
    /// How often each cause has been shown.
    shown: BTreeMap<String, usize>,
    /// For each file that the user named, whether any of its commands ran, and why others did not.
    named: BTreeMap<String, (bool, Vec<String>)>,
}

impl<'a> Terminal<'a> {
    pub fn new(folder: Option<&'a Folder>, target: &'a TargetFlags, shows_findings: bool) -> Terminal<'a> {
        let style = || ProgressStyle::with_template("{spinner} {wide_msg}").expect("the template is valid");
        let bar = std::io::stderr().is_terminal().then(|| ProgressBar::new_spinner().with_style(style()));
        let (shown, named) = Default::default();
        Terminal { folder, target, shows_findings, bar, next_plain: PLAIN_PROGRESS_INTERVAL, files: None, shown, named }
    }

    /// Says whether a file that the user named could not be run at all.
    pub fn finish(self) -> bool {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
        let unusable: Vec<_> = self.named.into_values().filter(|file| !file.0).collect();
        unusable.iter().flat_map(|file| file.1.first()).for_each(output::error);
        !unusable.is_empty()
    }

    fn print(&self, print: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    /// Whether something of this sort is still to be shown in full.
    fn has_room(&mut self, sort: String) -> bool {
        let count = self.shown.entry(sort).or_default();
        *count += 1;
        *count <= SHOWN_IN_FULL
    }
}

impl Observer for Terminal<'_> {
    fn expect(&mut self, files: usize) {
        self.files = Some(files);
    }

    fn progress(&mut self, Progress { files, counts, findings, elapsed }: &Progress) {
        let rate = counts.functions as f64 / elapsed.as_secs_f64().max(0.1);
        let (changed, compared) =
            (percent(counts.changed, counts.functions), percent(counts.compared, counts.functions));
        let (functions, findings) = (counted(counts.functions, "function"), counted(*findings, "finding"));
        let files = self.files.map_or(String::new(), |all| format!("{files} of {}, ", counted(all, "file")));
        let line = format!(
            "{}s: {files}{functions} ({rate:.0}/s), {changed} changed, {compared} compared, {findings}",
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

    fn target(&mut self, target: Target, baseline: Option<Target>) {
        self.print(|| {
            self.target.note_doubts(target);
            if let Some(other) = baseline.filter(|other| other.spec().cpu != target.spec().cpu) {
                flags::note_once(format!("the baseline has no {}, so it gets {}", target.spec().cpu, other.spec().cpu));
            }
        });
    }

    fn report(&mut self, report: Report) {
        match report {
            Report::Sound { place, is_changed, obstacle, caveat } => {
                self.print(|| show::sound(&place, is_changed, obstacle, caveat))
            }
            Report::Failed { place, hit, is_bisected } => {
                let in_full = self.has_room(hit.id(&hit.failing.cause));
                self.print(|| {
                    show::failure(&place, is_bisected.then(|| hit.subject.stage()).as_ref(), &hit.failing, in_full);
                    hit.baseline.iter().for_each(|fate| output::line(format_args!("  baseline: {fate}")));
                });
            }
            Report::Against { place, other, agreement, outputs } => self.print(|| {
                output::line(format_args!("{place}: against {other}: {agreement}"));
                outputs.iter().for_each(|(ours, theirs)| show::text_diff(ours, theirs));
            }),
            Report::Command { file, problem } => {
                let (has_run, problems) = self.named.entry(file).or_default();
                *has_run |= problem.is_none();
                problems.extend(problem);
            }
        }
    }

    fn found(&mut self, finding: &Finding) {
        if !self.shows_findings {
            return;
        }
        let (in_full, record) = (self.has_room(String::new()), &finding.record);
        let path = self.folder.map(|folder| folder.finding_path(&record.id).join(finding.reproducer().0));
        self.print(|| {
            let place = path.map_or(record.origin.clone(), |path| path.display().to_string());
            output::line(format_args!(
                "{} in {}: {}\n  {place}",
                styled(BAD, record.kind),
                record.pass,
                record.explanation()
            ));
            record.baseline.iter().for_each(|fate| output::line(format_args!("  baseline: {fate}")));
            record.releases.iter().for_each(|(llc, fate)| output::line(format_args!("  {}: {fate}", llc.program)));
            record
                .ir_releases
                .iter()
                .for_each(|(llc, fate)| output::line(format_args!("  {} from IR: {fate}", llc.program)));
            if in_full {
                record.witness.iter().for_each(show::first_difference);
                finding.output.iter().for_each(|output| show::text_diff(&finding.reduced, output));
                record.witness.iter().for_each(show::witness_state);
                show::detail(&record.detail);
            }
        });
    }
}
