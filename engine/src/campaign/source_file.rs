//! The text of a user's file, be it MIR, IR or bitcode.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::llvm::Llc;
use crate::mir::text::MAX_FILE_BYTES;

/// Why a file cannot be used, with its name and, where there is one, the place in it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct FileError(pub(super) String);

pub(crate) struct SourceFile {
    pub path: PathBuf,
    pub name: String,
    pub text: String,
}

impl SourceFile {
    /// `-` is standard input. Bitcode needs an llc to turn it into text, with the flags that name its target.
    pub fn read(path: &Path, llc: Option<(&Llc, &[String])>) -> Result<SourceFile, FileError> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "<stdin>".into() } else { path.display().to_string() };
        let failed = |why: String| FileError(format!("{name}: {why}"));
        let too_large = || failed(format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20));
        if !is_stdin && path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES as u64) {
            return Err(too_large());
        }
        let source = if is_stdin {
            Ok(Box::new(std::io::stdin()) as Box<dyn Read>)
        } else {
            std::fs::File::open(path).map(|file| Box::new(file) as _)
        };
        let mut bytes = Vec::new();
        source
            .and_then(|source| source.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| failed(error.to_string()))?;
        if bytes.len() > MAX_FILE_BYTES {
            return Err(too_large());
        }
        let text = match llc {
            _ if !bytes.starts_with(b"BC\xc0\xde") => String::from_utf8(bytes).map_err(|error| {
                let line =
                    1 + memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count();
                FileError(format!("{name}:{line}: the file is not UTF-8 text"))
            })?,
            Some((llc, flags)) => llc.disassemble(&bytes, flags).map_err(|error| failed(error.to_string()))?,
            None => return Err(failed("this is LLVM bitcode, not MIR; `mirsmith check --llc LLC` compiles it".into())),
        };
        Ok(SourceFile { path: path.into(), name, text })
    }
}
