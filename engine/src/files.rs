//! Writes files so that a failure or a kill never leaves half of one.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use tempfile::NamedTempFile;

/// Replaces the file at `path` in one step. It keeps its permissions, and a symbolic link stays one.
/// A device or a pipe is written to, since it must not be replaced.
pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    if path.metadata().is_ok_and(|file| !file.is_file()) {
        return std::fs::write(path, contents);
    }
    let path = path.canonicalize().unwrap_or(path.into());
    staged(&path, contents.as_ref())?.persist(&path).map(drop).map_err(|error| error.error)
}

/// Creates the file at `path` in one step, or fails with [`io::ErrorKind::AlreadyExists`].
pub(crate) fn create(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    staged(path, contents.as_ref())?.persist_noclobber(path).map(drop).map_err(|error| error.error)
}

/// Whether both paths lead to one file that exists.
pub(crate) fn is_same(a: &Path, b: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    identity(a).is_some_and(|a| Some(a) == identity(b))
}

/// Whether the file at `path`, which need not exist, is somewhere under `folder`.
pub(crate) fn is_inside(path: &Path, folder: &Path) -> bool {
    let place = path.canonicalize().or_else(|_| parent(path).canonicalize());
    place.ok().zip(folder.canonicalize().ok()).is_some_and(|(place, folder)| place.starts_with(folder))
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn staged(path: &Path, contents: &[u8]) -> io::Result<NamedTempFile> {
    let permissions = path.metadata().map_or(Permissions::from_mode(0o666), |file| file.permissions());
    // The error would name the temporary file, which means nothing to the user.
    let mut file =
        tempfile::Builder::new().permissions(permissions).tempfile_in(parent(path)).map_err(|error| error.kind())?;
    file.as_file_mut().write_all(contents)?;
    Ok(file)
}
