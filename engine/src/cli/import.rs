//! `mirsmith target import`.

use std::path::PathBuf;

use super::{Exit, Result, output};
use crate::target::{self, Arch};

const DETAILS: &str = "\
A small program is compiled against that LLVM with $CXX, or c++. Imported tables take precedence over
the embedded ones of the same release. An llc that has an llvm-config beside it needs no such command:
its tables are imported when it is first used.

Example:
  mirsmith target import --llvm-config build/bin/llvm-config";

/// Build target tables from your own LLVM
#[derive(clap::Args)]
#[command(after_help = DETAILS)]
pub(super) struct Args {
    /// The llvm-config of an installation or a build tree
    #[arg(long, value_name = "PATH", default_value = "llvm-config")]
    llvm_config: PathBuf,
    /// Only this backend [default: both]
    #[arg(long, value_parser = ["amdgpu", "riscv"])]
    backend: Option<String>,
    /// Where to write [default: $MIRSMITH_TABLES, or mirsmith/tables in the user's data folder]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result {
    let folder =
        args.out.or_else(target::import_folder).ok_or("there is no home folder: set MIRSMITH_TABLES or pass --out")?;
    let arches: Vec<_> =
        Arch::ALL.into_iter().filter(|arch| args.backend.as_ref().is_none_or(|name| name == arch.name())).collect();
    for path in target::import(&args.llvm_config, &arches, &folder)? {
        output::line(format_args!("wrote {}", path.display()));
    }
    if target::import_folder().as_ref() != Some(&folder) {
        output::note(format_args!("set MIRSMITH_TABLES={} to use them", folder.display()));
    }
    Ok(Exit::Clean)
}
