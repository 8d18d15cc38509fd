//! `mirsmith replay`.

use std::path::{Path, PathBuf};

use super::flags::LlcOptions;
use super::output::{self, BAD, GOOD, NOTE, styled};
use super::{Exit, Result};
use crate::campaign::{self, Recurrence};

/// Run stored findings again, and say which are fixed
#[derive(clap::Args)]
#[command(
    after_help = "Without --llc, each finding runs on the llc that it was found with.\n\nExample:\n  mirsmith replay last-night --llc build/bin/llc"
)]
pub(super) struct Args {
    /// Result folders, or single findings in them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    llc: LlcOptions,
}

pub(super) fn run(args: Args) -> Result {
    let cancel = super::cancel_on_interrupt()?;
    let llcs = args.llc.open_all(&cancel)?;
    let (mut failing, mut fixed, mut unknown) = (0, 0, 0);
    for path in &args.paths {
        let folder = if path.is_file() {
            path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(".".as_ref())
        } else {
            path
        };
        let findings = campaign::stored_findings(folder)?;
        if findings.is_empty() && !campaign::Folder::holds_results(folder) {
            return Err(format!("{} holds no results; `mirsmith check` runs plain .mir files", folder.display()).into());
        }
        if findings.is_empty() && campaign::Folder::is_unfinished(folder) {
            output::line(format_args!(
                "{}: {}",
                folder.display(),
                styled(NOTE, "its run did not finish, and stored no finding")
            ));
            unknown += 1;
        }
        for (path, finding) in findings {
            let own = finding
                .own_llc()
                .filter(|_| llcs.is_empty())
                .map(|program| args.llc.open(program, &cancel))
                .transpose();
            let fate = match own {
                Ok(own) => finding.replay(llcs.first().or(own.as_ref()), &args.llc.options())?,
                Err(error) => Recurrence::CouldNotTell(error.to_string()),
            };
            let (count, text) = match &fate {
                Recurrence::Passes => (&mut fixed, styled(GOOD, "fixed")),
                Recurrence::CouldNotTell(_) => (&mut unknown, styled(NOTE, &fate)),
                Recurrence::Fails => (&mut failing, styled(BAD, "still fails")),
                Recurrence::FailsOtherwise(_) => (&mut failing, styled(BAD, &fate)),
            };
            *count += 1;
            output::line(format_args!("{}: {text}", path.display()));
        }
    }
    output::line(format_args!("{failing} still failing, {fixed} fixed, {unknown} unknown"));
    Ok(Exit::of(failing > 0, unknown == 0))
}
