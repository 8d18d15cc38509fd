//! Finds the tables that describe one llc, and imports them from its build if there are none.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::import::{self, ImportError};
use super::store::{self, Source};
use super::{Arch, Release};

#[derive(Debug, thiserror::Error)]
enum Unavailable {
    #[error("the llvm-config beside it is of LLVM {0}")]
    OtherVersion(String),
    #[error("there is no folder for them: set HOME or XDG_CACHE_HOME")]
    NoCache,
    #[error(transparent)]
    Import(#[from] ImportError),
}

impl Release {
    /// The LLVM of the program `llc`, which says that it is `version` and has `backends`.
    ///
    /// If an `llvm-config` is beside it and no tables match, this imports them, once for each build.
    /// `note` gets a line for the user before that starts, and another if it fails.
    pub fn of_llc(llc: &Path, version: &str, backends: &[Arch], note: &mut dyn FnMut(String)) -> Release {
        let major = version.split('.').next().and_then(|major| major.parse().ok()).unwrap_or(super::DEFAULT_LLVM);
        let sources = Installation::find(llc, version, major, backends).map(|found| found.sources(note));
        let sources = sources.transpose().unwrap_or_else(|why| {
            note(format!("cannot import the tables of {}, so the nearest are used: {why}", llc.display()));
            None
        });
        sources.map_or(major.into(), |sources| Release::with_tables(major, sources))
    }
}

/// An llc with an `llvm-config` beside it.
struct Installation<'a> {
    llc: PathBuf,
    llvm_config: PathBuf,
    version: &'a str,
    major: u32,
    backends: Vec<Arch>,
}

impl<'a> Installation<'a> {
    fn find(llc: &Path, version: &'a str, major: u32, backends: &[Arch]) -> Option<Installation<'a>> {
        let on_path =
            || std::env::split_paths(&std::env::var_os("PATH")?).map(|dir| dir.join(llc)).find(|at| at.is_file());
        let named = if llc.components().count() > 1 { llc.to_owned() } else { on_path()? };
        let llc = named.canonicalize().ok()?;
        // `/usr/bin/llc-22` is a link, and `/usr/bin/llvm-config` may belong to another release.
        let places = [Some(&llc), named.ends_with("llc").then_some(&named)].into_iter().flatten();
        let llvm_config = places.map(|llc| llc.with_file_name("llvm-config")).find(|path| path.is_file())?;
        let backends = Arch::ALL.into_iter().filter(|arch| backends.contains(arch)).collect();
        Some(Installation { llc, llvm_config, version, major, backends })
    }

    fn sources(&self, note: &mut dyn FnMut(String)) -> Result<Vec<(Arch, Source)>, Unavailable> {
        let generated = self.generated_files();
        // Rebuilding llc after a change to a pass leaves TableGen's output alone, and so keeps the tables.
        let identity = identity(if generated.is_empty() { std::slice::from_ref(&self.llc) } else { &generated });
        let folder = store::user_folder("XDG_CACHE_HOME", ".cache")
            .map(|cache| cache.join(format!("mirsmith/builds/{}-{identity:016x}", self.version)));
        let imported = |arch| {
            let mut sources = store::in_folder(folder.as_deref()?, arch).map(|row| row.1);
            sources.find(|source| source.load().is_ok())
        };
        // The sample cannot show a changed operand, so a build tree is never taken to match.
        let matching = |arch| self.matching_source(arch, folder.as_deref());
        let known = |arch| imported(arch).or_else(|| generated.is_empty().then(|| matching(arch)).flatten());
        if let Some(sources) = self.backends.iter().map(|&arch| Some((arch, known(arch)?))).collect() {
            return Ok(sources);
        }

        let other = import::ask(&self.llvm_config, &["--version"])?;
        if other != self.version {
            return Err(Unavailable::OtherVersion(other));
        }
        let folder = folder.as_deref().ok_or(Unavailable::NoCache)?;
        note(format!("importing the target tables of {}, which is done once for this build", self.llc.display()));
        import::import(&self.llvm_config, &self.backends, folder)?;
        Ok(self.backends.iter().filter_map(|&arch| Some((arch, imported(arch)?))).collect())
    }

    /// What TableGen wrote for our backends, if llc is in a build tree.
    fn generated_files(&self) -> Vec<PathBuf> {
        let backends = self.llvm_config.with_file_name("../lib/Target");
        let files = ["AMDGPU", "RISCV"].into_iter().flat_map(|name| {
            ["Instr", "Register", "Subtarget"].map(|part| backends.join(format!("{name}/{name}Gen{part}Info.inc")))
        });
        files.filter_map(|path| path.canonicalize().ok()).collect()
    }

    /// Tables of the same major release that number a sample of opcodes as llc does.
    fn matching_source(&self, arch: Arch, cache: Option<&Path>) -> Option<Source> {
        // A development branch changes too much under one number.
        self.version.chars().all(|c| c.is_ascii_digit() || c == '.').then_some(())?;
        let file = cache.map(|folder| folder.join(format!("{}.sample", arch.name())));
        let stored = file.as_ref().and_then(|file| std::fs::read_to_string(file).ok());
        let listing = stored.filter(|listing| numbered_opcodes(listing).next().is_some()).or_else(|| {
            let listing = self.compile_sample(arch)?;
            // Without a cache, llc is only asked again the next time.
            _ = cache
                .zip(file)
                .map(|(folder, file)| std::fs::create_dir_all(folder).and(std::fs::write(file, &listing)));
            Some(listing)
        })?;
        let agrees = |source: &Source| {
            let Ok(tables) = source.load() else { return false };
            let mut sample = numbered_opcodes(&listing).peekable();
            sample.peek().is_some() && sample.all(|(number, name)| tables.opcode_names.find(name) == Some(number))
        };
        store::available(arch).filter(|row| row.0 == self.major).map(|row| row.1).find(agrees)
    }

    /// Opcodes are numbered alphabetically, pseudos first, so nearly any new one renumbers the `XOR`.
    fn compile_sample(&self, arch: Arch) -> Option<String> {
        let mut input = tempfile::NamedTempFile::with_suffix(".ll").ok()?;
        input.write_all(b"define i64 @f(i64 %a) {\n  %b = xor i64 %a, 1\n  ret i64 %b\n}\n").ok()?;
        let target: &[_] = match arch {
            Arch::Amdgpu => &["-mtriple=amdgcn", "-mcpu=gfx900"],
            Arch::Riscv => &["-mtriple=riscv64"],
        };
        let output = Command::new(&self.llc).args(target).args(["-asm-show-inst", "-o=-"]).arg(input.path()).output();
        String::from_utf8(output.ok()?.stdout).ok()
    }
}

/// Each `<MCInst #16211 XORI` in what `-asm-show-inst` prints.
fn numbered_opcodes(listing: &str) -> impl Iterator<Item = (usize, &str)> {
    listing.lines().filter_map(|line| {
        let mut words = line.split_once("<MCInst #")?.1.split([' ', '>']);
        Some((words.next()?.parse().ok()?, words.next()?))
    })
}

/// Changes when one of `files` is written, or when this mirsmith would dump other facts.
fn identity(files: &[PathBuf]) -> u64 {
    let mut hasher = DefaultHasher::new();
    import::DUMPER.hash(&mut hasher);
    for file in files {
        (file, file.metadata().ok().map(|data| (data.len(), data.modified().ok()))).hash(&mut hasher);
    }
    hasher.finish()
}
