//! A folder of results. Each file is replaced atomically, so whatever is there is whole.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::finding::{self, Finding};
use super::summary::{self, Summary};
use super::{CampaignError, IrReproducer, format1, report, submission};
use crate::files;

const SUMMARY: &str = "summary.json";
const FINDINGS: &str = "findings";
const RECORD: &str = "finding.json";

pub(crate) struct Folder(PathBuf);

impl Folder {
    /// Makes `path` a folder for results, unless it holds some. The first summary claims it, so
    /// that of two campaigns that start at once, only one gets it.
    pub fn create(path: &Path) -> Result<Folder, CampaignError> {
        if Folder::holds_results(path) {
            return Err(CampaignError::Occupied(path.into()));
        }
        let unwritable = |source| CampaignError::Write { path: path.into(), source };
        std::fs::create_dir_all(path.join(FINDINGS)).map_err(unwritable)?;
        match files::create(&path.join(SUMMARY), json(&Summary::new(0, 0.0))) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
                Err(CampaignError::Occupied(path.into()))
            }
            claimed => claimed.map(|()| Folder(path.into())).map_err(unwritable),
        }
    }

    /// The first of `name`, `name-2`, ... that is free.
    pub fn create_numbered(name: &str) -> Result<Folder, CampaignError> {
        let paths =
            (1..).map(|number| PathBuf::from(if number == 1 { name.to_owned() } else { format!("{name}-{number}") }));
        let mut attempts = paths.filter(|path| !path.exists()).map(|path| Folder::create(&path));
        attempts.find(|attempt| !matches!(attempt, Err(CampaignError::Occupied(_)))).expect("the names do not run out")
    }

    pub fn holds_results(path: &Path) -> bool {
        path.join(SUMMARY).exists() || path.join(FINDINGS).read_dir().is_ok_and(|mut entries| entries.next().is_some())
    }

    /// Whether `path` holds the results of a run that did not finish.
    pub fn is_unfinished(path: &Path) -> bool {
        read_summary(path).is_some_and(|summary| !summary.is_ok_and(|summary| summary.complete))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn finding_path(&self, id: &str) -> PathBuf {
        self.0.join(FINDINGS).join(id)
    }

    /// A new bucket appears whole or not at all.
    pub(super) fn write_finding(&self, finding: &Finding) -> Result<(), CampaignError> {
        let path = self.finding_path(&finding.record.id);
        let is_new = !path.exists();
        let staging = if is_new { self.0.join(".incoming") } else { path.clone() };
        let failed = |source| CampaignError::Write { path: path.clone(), source };
        std::fs::create_dir_all(&staging).map_err(failed)?;
        let program = finding.ir.as_ref().map(IrReproducer::file);
        let issue = submission::issue(finding);
        let files = [
            ("original.mir", Some(&finding.original)),
            ("reduced.mir", Some(&finding.reduced)),
            ("output.mir", finding.output.as_ref()),
            ("test.mir", finding.test.as_ref()),
            (IrReproducer::FILE, program.as_ref()),
            ("test.ll", finding.ir_test.as_ref()),
            ("issue.md", issue.as_ref()),
        ];
        for (name, text) in files {
            match text {
                Some(text) => write_atomically(&staging.join(name), text)?,
                None => drop(std::fs::remove_file(staging.join(name))),
            }
        }
        write_atomically(&staging.join(RECORD), &json(&finding.record))?;
        if is_new {
            std::fs::rename(&staging, &path).map_err(failed)?;
        }
        Ok(())
    }

    pub(super) fn write_summary(&self, summary: &Summary) -> Result<(), CampaignError> {
        write_atomically(&self.0.join(SUMMARY), &json(summary))
    }

    pub(super) fn write_all(&self, summary: &Summary, findings: &[Finding]) -> Result<(), CampaignError> {
        self.write_summary(summary)?;
        findings.iter().try_for_each(|finding| self.write_finding(finding))?;
        write_atomically(&self.0.join("report.html"), &report::html(summary, findings))
    }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("results have only string keys") + "\n"
}

fn write_atomically(path: &Path, text: &str) -> Result<(), CampaignError> {
    files::write(path, text).map_err(|source| CampaignError::Write { path: path.into(), source })
}

fn read(path: &Path) -> Result<String, CampaignError> {
    std::fs::read_to_string(path).map_err(|error| CampaignError::Read { path: path.into(), why: error.to_string() })
}

/// The format is checked first, so that a newer file is called that rather than malformed.
fn read_json<T: DeserializeOwned>(
    path: &Path,
    format: u32,
    upgrade: fn(&mut serde_json::Value),
) -> Result<T, CampaignError> {
    let unreadable = |why: String| CampaignError::Read { path: path.into(), why };
    let mut value: serde_json::Value =
        serde_json::from_str(read(path)?.trim_start_matches('\u{feff}')).map_err(|e| unreadable(e.to_string()))?;
    if value["format"] == 1 {
        upgrade(&mut value);
        value["format"] = format.into();
    } else if value["format"] != format {
        return Err(unreadable(format!(
            "it has format {}, and this mirsmith reads formats 1 to {format}",
            value["format"]
        )));
    }
    serde_json::from_value(value).map_err(|error| unreadable(error.to_string()))
}

pub(super) fn read_summary(folder: &Path) -> Option<Result<Summary, CampaignError>> {
    let path = folder.join(SUMMARY);
    path.exists().then(|| read_json(&path, summary::FORMAT, format1::upgrade_summary))
}

pub(super) fn is_finding(folder: &Path) -> bool {
    folder.join(RECORD).exists()
}

pub(super) fn read_finding(folder: &Path) -> Result<Finding, CampaignError> {
    let optional = |name| Some(folder.join(name)).filter(|path| path.exists()).map(|path| read(&path)).transpose();
    let record: finding::Record = read_json(&folder.join(RECORD), finding::FORMAT, format1::upgrade_record)?;
    // The id becomes a path when folders are merged.
    if record.id.is_empty() || !record.id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        return Err(CampaignError::Read { path: folder.join(RECORD), why: "its id is not a bucket's name".into() });
    }
    let (original, reduced) = (read(&folder.join("original.mir"))?, read(&folder.join("reduced.mir"))?);
    let (output, test, ir_test) = (optional("output.mir")?, optional("test.mir")?, optional("test.ll")?);
    let ir = optional(IrReproducer::FILE)?.as_deref().map(IrReproducer::parse);
    Ok(format1::with_cause(Finding { record, original, reduced, output, test, ir, ir_test }))
}

/// The entries of a folder, sorted, without hidden ones.
pub(super) fn entries(folder: &Path) -> Result<Vec<PathBuf>, CampaignError> {
    let unreadable = |error: std::io::Error| CampaignError::Read { path: folder.into(), why: error.to_string() };
    let mut paths = folder
        .read_dir()
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>())
        .map_err(unreadable)?;
    paths.retain(|path| path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
    paths.sort();
    Ok(paths)
}

/// The findings anywhere under `path`, each with its folder.
pub(crate) fn stored_findings(path: &Path) -> Result<Vec<(PathBuf, Finding)>, CampaignError> {
    let (mut found, mut pending) = (Vec::new(), vec![path.to_owned()]);
    while let Some(folder) = pending.pop() {
        if is_finding(&folder) {
            found.push((folder.clone(), read_finding(&folder)?));
        } else {
            pending.extend(entries(&folder)?.into_iter().rev().filter(|entry| entry.is_dir() && !entry.is_symlink()));
        }
    }
    Ok(found)
}

/// Whether a file in a folder is taken for an input, going by its name.
pub(super) fn is_input(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["mir", "ll", "bc"].iter().any(|known| extension == *known))
}

/// The MIR and IR files anywhere under `path`, or `path` itself if it is a file. `enters` chooses the folders.
pub(crate) fn input_files(path: &Path, enters: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>, CampaignError> {
    let (mut found, mut pending) = (Vec::new(), vec![path.to_owned()]);
    while let Some(path) = pending.pop() {
        if path.is_file() {
            found.push(path);
        } else if enters(&path) {
            let is_wanted = |entry: &PathBuf| if entry.is_dir() { !entry.is_symlink() } else { is_input(entry) };
            pending.extend(entries(&path)?.into_iter().rev().filter(is_wanted));
        }
    }
    Ok(found)
}
