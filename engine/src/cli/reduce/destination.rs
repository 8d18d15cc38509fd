//! Where the best module so far is kept.

use std::path::{Path, PathBuf};

use crate::cli::{Result, output};
use crate::files;

const DEFAULT_OUTPUT: &str = "reduced.mir";
/// What marks the folder of a stored finding, whose reproducer has the name of the default output.
const FINDING_RECORD: &str = "finding.json";

pub(super) enum Destination {
    /// Replaced in one step, so that it is whole whenever the process ends.
    File(PathBuf),
    /// The same for the input, with what it held at first.
    Input(PathBuf, Vec<u8>),
    /// A device or a pipe, which gets only the result.
    Stream(PathBuf),
    Stdout,
}

fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

impl Destination {
    /// `chosen` is the value of `-o`. `test` has the words of the test's command.
    pub fn new<'a>(
        chosen: Option<&Path>,
        input: &Path,
        mut test: impl Iterator<Item = &'a Path>,
    ) -> Result<Destination> {
        let path = chosen.unwrap_or(Path::new(DEFAULT_OUTPUT));
        let refuse = |why: &str| Err(format!("the output {} {why}", path.display()).into());
        match path.metadata() {
            _ if is_standard(path) => Ok(Destination::Stdout),
            Err(_) => Ok(Destination::File(path.into())),
            Ok(file) if file.is_dir() => Err(format!("cannot write {}: it is a folder", path.display()).into()),
            Ok(file) if !file.is_file() => Ok(Destination::Stream(path.into())),
            _ if files::is_same(path, if is_standard(input) { Path::new("/dev/stdin") } else { input }) => {
                refuse("is the input: pass another with -o, or --in-place")
            }
            _ if test.any(|word| files::is_same(path, word)) => refuse("is part of the test: pass another with -o"),
            _ if chosen.is_none() && path.canonicalize()?.with_file_name(FINDING_RECORD).exists() => {
                refuse("is the reproducer of a stored finding: pass another with -o")
            }
            _ => Ok(Destination::File(path.into())),
        }
    }

    pub fn in_place(input: &Path) -> Result<Destination> {
        if is_standard(input) || !input.is_file() {
            return Err("--in-place needs the input to be a regular file".into());
        }
        let original = std::fs::read(input).map_err(|error| format!("cannot read {}: {error}", input.display()))?;
        Ok(Destination::Input(input.into(), original))
    }

    pub fn is_input(&self) -> bool {
        matches!(self, Destination::Input(..))
    }

    pub fn name(&self) -> String {
        match self {
            Destination::File(path) | Destination::Input(path, _) | Destination::Stream(path) => {
                path.display().to_string()
            }
            Destination::Stdout => "standard output".into(),
        }
    }

    /// Saves the unreduced module, which shows at once whether saving works. An input keeps its own text.
    pub fn begin(&self, text: &str) -> Result<()> {
        if self.is_input() { Ok(()) } else { self.update(text) }
    }

    pub fn update(&self, text: &str) -> Result<()> {
        let (Destination::File(path) | Destination::Input(path, _)) = self else { return Ok(()) };
        self.write(path, text.as_bytes())
    }

    /// Hands the last module to a destination that takes only one.
    pub fn end(&self, text: &str) -> Result<()> {
        match self {
            Destination::File(_) | Destination::Input(..) => Ok(()),
            Destination::Stream(path) => self.write(path, text.as_bytes()),
            Destination::Stdout => output::data(text),
        }
    }

    /// Gives an input its own text back.
    pub fn restore(&self) -> Result<()> {
        if let Destination::Input(path, original) = self { self.write(path, original) } else { Ok(()) }
    }

    fn write(&self, path: &Path, contents: &[u8]) -> Result<()> {
        files::write(path, contents).map_err(|error| format!("cannot write {}: {}", self.name(), error.kind()).into())
    }
}
