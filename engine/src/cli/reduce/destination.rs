//! Where the best module so far is kept.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::cli::{Result, output};

pub(super) enum Destination {
    /// Replaced in one step, so that it is whole whenever the process ends.
    File {
        name: PathBuf,
        resolved: PathBuf,
        is_input: bool,
    },
    /// A device or a pipe, which gets only the result and must not be replaced.
    Stream(PathBuf),
    Stdout,
}

fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

impl Destination {
    pub fn new(path: &Path, input: &Path) -> Result<Destination> {
        let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        match path.metadata() {
            _ if is_standard(path) => Ok(Destination::Stdout),
            Ok(file) if file.is_dir() => Err(format!("cannot write {}: it is a folder", path.display()).into()),
            Ok(file) if !file.is_file() => Ok(Destination::Stream(path.into())),
            Ok(_) if identity(path) == identity(input) => {
                Err(format!("the output {} is the input: pass another with -o, or --in-place", path.display()).into())
            }
            _ => Ok(Destination::file(path, false)),
        }
    }

    pub fn in_place(input: &Path) -> Result<Destination> {
        if is_standard(input) || !input.is_file() {
            return Err("--in-place needs the input to be a regular file".into());
        }
        Ok(Destination::file(input, true))
    }

    fn file(path: &Path, is_input: bool) -> Destination {
        // A symbolic link stays one.
        Destination::File { name: path.into(), resolved: path.canonicalize().unwrap_or(path.into()), is_input }
    }

    pub fn name(&self) -> String {
        match self {
            Destination::File { name, .. } | Destination::Stream(name) => name.display().to_string(),
            Destination::Stdout => "standard output".into(),
        }
    }

    /// Saves the unreduced module, which shows at once whether saving works. An input keeps its own text.
    pub fn begin(&self, text: &str) -> Result<()> {
        if let Destination::File { is_input: true, .. } = self { Ok(()) } else { self.update(text) }
    }

    pub fn update(&self, text: &str) -> Result<()> {
        let Destination::File { resolved, .. } = self else { return Ok(()) };
        self.checked(replace(resolved, text))
    }

    /// Hands the last module to a destination that takes only one.
    pub fn end(&self, text: &str) -> Result<()> {
        match self {
            Destination::File { .. } => Ok(()),
            Destination::Stream(path) => self.checked(std::fs::write(path, text)),
            Destination::Stdout => output::data(text),
        }
    }

    fn checked(&self, result: std::io::Result<()>) -> Result<()> {
        result.map_err(|error| format!("cannot write {}: {}", self.name(), error.kind()).into())
    }
}

fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let permissions = path.metadata().map_or(Permissions::from_mode(0o666), |file| file.permissions());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.persist(path).map(drop).map_err(|error| error.error)
}
