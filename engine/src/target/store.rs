//! Where tables come from: the user's imports first, then those embedded in the binary.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use super::tables::Tables;
use super::{Arch, TargetError};

const EMBEDDED: &[(Arch, u32, &[u8])] = &[
    (Arch::Amdgpu, 22, include_bytes!("../../tables/amdgpu-22.tables")),
    (Arch::Amdgpu, 19, include_bytes!("../../tables/amdgpu-19.tables")),
    (Arch::Riscv, 22, include_bytes!("../../tables/riscv-22.tables")),
    (Arch::Riscv, 19, include_bytes!("../../tables/riscv-19.tables")),
    (Arch::Riscv, 18, include_bytes!("../../tables/riscv-18.tables")),
];

/// The folder that holds imported tables.
pub(crate) fn import_folder() -> Option<PathBuf> {
    let from = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let data = || from("XDG_DATA_HOME").or_else(|| Some(from("HOME")?.join(".local/share")));
    from("MIRSMITH_TABLES").or_else(|| Some(data()?.join("mirsmith/tables")))
}

pub(super) fn file_name(arch: Arch, major: u32) -> String {
    format!("{}-{major}.tables", arch.name())
}

enum Source {
    Imported(PathBuf),
    Embedded(&'static [u8]),
}

fn imported(arch: Arch) -> Vec<(u32, Source)> {
    let entries = import_folder().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    entries
        .filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let major = name.strip_prefix(arch.name())?.strip_prefix('-')?.strip_suffix(".tables")?;
            Some((major.parse().ok()?, Source::Imported(entry.path())))
        })
        .collect()
}

/// The tables nearest to release `major`, read once in a process.
pub(super) fn nearest(arch: Arch, major: u32) -> Result<&'static Tables, TargetError> {
    static LOADED: Mutex<Vec<&'static Tables>> = Mutex::new(Vec::new());

    let embedded = EMBEDDED.iter().filter(|row| row.0 == arch).map(|row| (row.1, Source::Embedded(row.2)));
    let sources = imported(arch).into_iter().chain(embedded);
    let (found, source) = sources.min_by_key(|(other, _)| other.abs_diff(major)).expect("each backend is embedded");

    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(tables) = loaded.iter().find(|tables| tables.arch == arch && tables.major == found) {
        return Ok(tables);
    }
    let tables = match source {
        Source::Embedded(bytes) => Tables::decode(bytes, &file_name(arch, found))?,
        Source::Imported(path) => {
            let origin = path.display().to_string();
            let bytes = std::fs::read(&path)
                .map_err(|e| TargetError::BadTables { origin: origin.clone(), why: e.to_string() })?;
            Tables::decode(&bytes, &origin)?
        }
    };
    let tables = Box::leak(Box::new(tables));
    loaded.push(tables);
    Ok(tables)
}
