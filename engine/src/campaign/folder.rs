//! A folder of results. Each file is replaced atomically, so whatever is there is whole.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::finding::{self, Finding};
use super::summary::{self, Summary};
use super::{CampaignError, report};

const SUMMARY: &str = "summary.json";
const FINDINGS: &str = "findings";
const RECORD: &str = "finding.json";

pub(crate) struct Folder(PathBuf);

impl Folder {
    /// Makes `path` a folder for results, unless it holds some.
    pub fn create(path: &Path) -> Result<Folder, CampaignError> {
        if Folder::holds_results(path) {
            return Err(CampaignError::Occupied(path.into()));
        }
        std::fs::create_dir_all(path.join(FINDINGS))
            .map_err(|source| CampaignError::Write { path: path.into(), source })?;
        Ok(Folder(path.into()))
    }

    /// The first of `name`, `name-2`, ... that is free.
    pub fn create_numbered(name: &str) -> Result<Folder, CampaignError> {
        let paths =
            (1..).map(|number| PathBuf::from(if number == 1 { name.to_owned() } else { format!("{name}-{number}") }));
        Folder::create(&paths.into_iter().find(|path| !path.exists()).unwrap_or_default())
    }

    pub fn holds_results(path: &Path) -> bool {
        path.join(SUMMARY).exists() || path.join(FINDINGS).read_dir().is_ok_and(|mut entries| entries.next().is_some())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn finding_path(&self, id: &str) -> PathBuf {
        self.0.join(FINDINGS).join(id)
    }

    /// Says whether the bucket is new in this folder. A new one appears whole or not at all.
    pub(super) fn write_finding(&self, finding: &Finding) -> Result<bool, CampaignError> {
        let path = self.finding_path(&finding.record.id);
        let is_new = !path.exists();
        let staging = if is_new { self.0.join(".incoming") } else { path.clone() };
        let failed = |source| CampaignError::Write { path: path.clone(), source };
        std::fs::create_dir_all(&staging).map_err(failed)?;
        let files = [
            ("original.mir", Some(&finding.original)),
            ("reduced.mir", Some(&finding.reduced)),
            ("output.mir", finding.output.as_ref()),
            ("test.mir", finding.test.as_ref()),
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
        Ok(is_new)
    }

    pub(super) fn write_summary(&self, summary: &Summary) -> Result<(), CampaignError> {
        write_atomically(&self.0.join(SUMMARY), &json(summary))
    }

    pub(super) fn write_all(&self, summary: &Summary, findings: &[Finding]) -> Result<(), CampaignError> {
        self.write_summary(summary)?;
        findings.iter().try_for_each(|finding| self.write_finding(finding).map(drop))?;
        write_atomically(&self.0.join("report.html"), &report::html(summary, findings))
    }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("results have only string keys") + "\n"
}

fn write_atomically(path: &Path, text: &str) -> Result<(), CampaignError> {
    let write = || {
        let permissions = std::fs::Permissions::from_mode(0o666);
        let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(path.parent().unwrap_or(path))?;
        file.write_all(text.as_bytes())?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|source| CampaignError::Write { path: path.into(), source })
}

fn read(path: &Path) -> Result<String, CampaignError> {
    std::fs::read_to_string(path).map_err(|error| CampaignError::Read { path: path.into(), why: error.to_string() })
}

/// The format is checked first, so that a newer file is called that rather than malformed.
fn read_json<T: DeserializeOwned>(path: &Path, format: u32) -> Result<T, CampaignError> {
    let unreadable = |why: String| CampaignError::Read { path: path.into(), why };
    let value: serde_json::Value =
        serde_json::from_str(read(path)?.trim_start_matches('\u{feff}')).map_err(|e| unreadable(e.to_string()))?;
    if value["format"] != format {
        return Err(unreadable(format!("it has format {}, and this mirsmith reads format {format}", value["format"])));
    }
    serde_json::from_value(value).map_err(|error| unreadable(error.to_string()))
}

pub(super) fn read_summary(folder: &Path) -> Option<Result<Summary, CampaignError>> {
    let path = folder.join(SUMMARY);
    path.exists().then(|| read_json(&path, summary::FORMAT))
}

pub(super) fn is_finding(folder: &Path) -> bool {
    folder.join(RECORD).exists()
}

pub(super) fn read_finding(folder: &Path) -> Result<Finding, CampaignError> {
    let optional = |name| Some(folder.join(name)).filter(|path| path.exists()).map(|path| read(&path)).transpose();
    let record: finding::Record = read_json(&folder.join(RECORD), finding::FORMAT)?;
    // The id becomes a path when folders are merged.
    if record.id.is_empty() || !record.id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        return Err(CampaignError::Read { path: folder.join(RECORD), why: "its id is not a bucket's name".into() });
    }
    let (original, reduced) = (read(&folder.join("original.mir"))?, read(&folder.join("reduced.mir"))?);
    Ok(Finding { record, original, reduced, output: optional("output.mir")?, test: optional("test.mir")? })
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

/// The `.mir` files anywhere under `path`, or `path` itself if it is a file.
pub(crate) fn mir_files(path: &Path) -> Result<Vec<PathBuf>, CampaignError> {
    let (mut found, mut pending) = (Vec::new(), vec![path.to_owned()]);
    while let Some(path) = pending.pop() {
        if path.is_file() {
            found.push(path);
        } else {
            let is_wanted = |entry: &PathBuf| {
                if entry.is_dir() {
                    !entry.is_symlink()
                } else {
                    entry.extension().is_some_and(|extension| extension == "mir")
                }
            };
            pending.extend(entries(&path)?.into_iter().rev().filter(is_wanted));
        }
    }
    Ok(found)
}
