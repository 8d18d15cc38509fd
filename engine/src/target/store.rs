//! Where tables come from: embedded in the binary, imported by the user, or imported for one build.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::tables::Tables;
use super::{Arch, TargetError};

macro_rules! embedded {
    ($($arch:ident $name:literal: $($major:literal)*;)*) => {
        &[$($((Arch::$arch, $major, include_bytes!(concat!("../../tables/", $name, "-", $major, ".tables"))),)*)*]
    };
}

const EMBEDDED: &[(Arch, u32, &[u8])] = embedded! {
    Amdgpu "amdgpu": 23 22 21 20 19;
    Riscv "riscv": 23 22 21 20 19 18;
};

/// One set of tables, which need not have been read yet.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    /// An index into [`EMBEDDED`].
    Embedded(usize),
    File(PathBuf),
}

/// The folder that the variable `name` holds, or else `default` in the home folder.
pub(super) fn user_folder(name: &str, default: &str) -> Option<PathBuf> {
    folder_in(name).or_else(|| Some(folder_in("HOME")?.join(default)))
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The folder that holds the tables of `mirsmith target import`.
pub(crate) fn import_folder() -> Option<PathBuf> {
    folder_in("MIRSMITH_TABLES").or_else(|| Some(user_folder("XDG_DATA_HOME", ".local/share")?.join("mirsmith/tables")))
}

pub(super) fn file_name(arch: Arch, major: u32) -> String {
    format!("{}-{major}.tables", arch.name())
}

/// The tables for `arch` in `folder`, each with its major release.
pub(super) fn in_folder(folder: &Path, arch: Arch) -> impl Iterator<Item = (u32, Source)> + use<> {
    folder.read_dir().into_iter().flatten().flatten().filter_map(move |entry| {
        let name = entry.file_name().into_string().ok()?;
        let major = name.strip_prefix(arch.name())?.strip_prefix('-')?.strip_suffix(".tables")?;
        Some((major.parse().ok()?, Source::File(entry.path())))
    })
}

/// Newest first.
pub(super) fn embedded(arch: Arch) -> impl Iterator<Item = (u32, Source)> {
    EMBEDDED.iter().zip(0..).filter(move |(row, _)| row.0 == arch).map(|(row, index)| (row.1, Source::Embedded(index)))
}

/// The user's tables, then the embedded ones.
pub(super) fn available(arch: Arch) -> impl Iterator<Item = (u32, Source)> {
    import_folder().into_iter().flat_map(move |folder| in_folder(&folder, arch)).chain(embedded(arch))
}

/// The first of `sources` that is nearest to release `major`. They include the embedded ones.
pub(super) fn nearest(sources: impl Iterator<Item = (u32, Source)>, major: u32) -> Source {
    sources.min_by_key(|(other, _)| other.abs_diff(major)).expect("each backend is embedded").1
}

impl Source {
    /// Reads the tables, once in a process.
    pub fn load(&self) -> Result<&'static Tables, TargetError> {
        static LOADED: Mutex<Vec<(Source, &'static Tables)>> = Mutex::new(Vec::new());

        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, tables)) = loaded.iter().find(|row| row.0 == *self) {
            return Ok(tables);
        }
        let tables = match self {
            &Source::Embedded(index) => {
                let (arch, major, bytes) = EMBEDDED[index];
                Tables::decode(bytes, &file_name(arch, major))?
            }
            Source::File(path) => {
                let origin = path.display().to_string();
                let bytes = std::fs::read(path)
                    .map_err(|e| TargetError::BadTables { origin: origin.clone(), why: e.to_string() })?;
                Tables::decode(&bytes, &origin)?
            }
        };
        let tables = Box::leak(Box::new(tables));
        loaded.push((self.clone(), tables));
        Ok(tables)
    }
}
