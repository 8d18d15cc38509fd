//! Builds tables from an LLVM installation or build tree.

use std::ffi::OsStr;
use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::dump::Dump;
use super::{Arch, pack, store};

const DUMPER: &str = include_str!("dump_tables.cpp");

#[derive(Debug, thiserror::Error)]
pub(crate) enum ImportError {
    #[error("cannot run {program}: {source}")]
    Spawn { program: String, source: std::io::Error },
    #[error("{program} failed:\n{stderr}")]
    Failed { program: String, stderr: String },
    #[error("cannot read what the table dumper printed: {0}")]
    Dump(#[from] serde_json::Error),
    #[error("cannot write the tables: {0}")]
    Write(#[from] std::io::Error),
    #[error("this LLVM has neither the AMDGPU nor the RISC-V backend")]
    NoBackend,
}

/// Compiles the dumper with `cxx` against the LLVM that `llvm_config` describes, and writes a
/// file into `folder` for each backend of `arches` that it has.
pub(crate) fn import(
    llvm_config: &Path,
    cxx: &OsStr,
    arches: &[Arch],
    folder: &Path,
) -> Result<Vec<PathBuf>, ImportError> {
    let ask = |flags: &[&str]| {
        output(Command::new(llvm_config).args(flags)).map(|text| String::from_utf8_lossy(&text).trim().to_owned())
    };
    let built = ask(&["--targets-built"])?.to_lowercase();
    let arches: Vec<_> = arches.iter().filter(|arch| built.split(' ').any(|name| name == arch.name())).collect();
    if arches.is_empty() {
        return Err(ImportError::NoBackend);
    }

    let scratch = tempfile::tempdir()?;
    let (source, dumper) = (scratch.path().join("dump_tables.cpp"), scratch.path().join("dump_tables"));
    std::fs::write(&source, DUMPER)?;
    let flags = shlex::split(&ask(&["--cxxflags", "--ldflags", "--libs", "--system-libs"])?).unwrap_or_default();
    let rpath = format!("-Wl,-rpath,{}", ask(&["--libdir"])?);
    output(Command::new(cxx).arg(&source).args(flags).arg(rpath).arg("-o").arg(&dumper))?;

    std::fs::create_dir_all(folder)?;
    let mut written = Vec::new();
    for &arch in arches {
        let dump: Dump = serde_json::from_slice(&output(Command::new(&dumper).arg(arch.name()))?)?;
        let path = folder.join(store::file_name(arch, dump.major));
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(&pack::pack(arch, dump).encode()?)?;
        file.persist(&path).map_err(|e| e.error)?;
        written.push(path);
    }
    Ok(written)
}

fn output(command: &mut Command) -> Result<Vec<u8>, ImportError> {
    let program = command.get_program().to_string_lossy().into_owned();
    match command.output() {
        Err(source) => Err(ImportError::Spawn { program, source }),
        Ok(done) if done.status.success() => Ok(done.stdout),
        Ok(done) => Err(ImportError::Failed { program, stderr: String::from_utf8_lossy(&done.stderr).into_owned() }),
    }
}
