//! Builds tables from an LLVM installation or build tree.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::dump::Dump;
use super::{Arch, pack, store};

pub(super) const DUMPER: &str = include_str!("dump_tables.cpp");
/// High, because the embedded tables are made here too.
const COMPRESSION: i32 = 19;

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
    #[error("LLVM's headers are not in {0}; a packaged LLVM has them in its development package")]
    NoHeaders(String),
}

/// What `llvm_config` prints for `flags`.
pub(super) fn ask(llvm_config: &Path, flags: &[&str]) -> Result<String, ImportError> {
    output(Command::new(llvm_config).args(flags)).map(|text| String::from_utf8_lossy(&text).trim().to_owned())
}

/// Compiles the dumper with `$CXX`, or `c++`, against the LLVM that `llvm_config` describes, and
/// writes a file into `folder` for each backend of `arches` that it has.
pub(crate) fn import(llvm_config: &Path, arches: &[Arch], folder: &Path) -> Result<Vec<PathBuf>, ImportError> {
    let ask = |flags: &[&str]| ask(llvm_config, flags);
    let built = ask(&["--targets-built"])?.to_lowercase();
    let arches: Vec<_> = arches.iter().filter(|arch| built.split(' ').any(|name| name == arch.name())).collect();
    if arches.is_empty() {
        return Err(ImportError::NoBackend);
    }

    let headers = ask(&["--includedir"])?;
    if !Path::new(&headers).join("llvm/CodeGen").is_dir() {
        return Err(ImportError::NoHeaders(headers));
    }

    let scratch = tempfile::tempdir()?;
    let (source, dumper) = (scratch.path().join("dump_tables.cpp"), scratch.path().join("dump_tables"));
    std::fs::write(&source, DUMPER)?;
    // Only what llc itself links, since a build tree may hold nothing else.
    let query = ["--cxxflags", "--ldflags", "--libs", "--system-libs", "codegen"];
    let query: Vec<_> = query.into_iter().chain(arches.iter().map(|arch| arch.name())).collect();
    let compiler = std::env::var("CXX").ok().and_then(|words| shlex::split(&words)).unwrap_or_default();
    output(
        Command::new(compiler.first().map_or("c++", String::as_str))
            .args(compiler.iter().skip(1))
            .args(arches.iter().map(|arch| format!("-DWITH_{}", arch.name().to_uppercase())))
            .arg(&source)
            .args(shlex::split(&ask(&query)?).unwrap_or_default())
            .arg(format!("-Wl,-rpath,{}", ask(&["--libdir"])?))
            .arg("-o")
            .arg(&dumper),
    )?;

    std::fs::create_dir_all(folder)?;
    let mut written = Vec::new();
    for &arch in arches {
        let dump: Dump = serde_json::from_slice(&output(Command::new(&dumper).arg(arch.name()))?)?;
        let path = folder.join(store::file_name(arch, dump.major));
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(&pack::pack(arch, dump).encode(COMPRESSION)?)?;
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
