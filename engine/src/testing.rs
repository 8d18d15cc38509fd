//! What unit tests share: targets, parsing, and a plain way to call llc.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::llvm::FileHints;
use crate::mir::{Function, Module};
use crate::target::{DEFAULT_LLVM, Target};

pub(crate) fn riscv(llvm: u32) -> Target {
    Target::new("riscv64", "", "+v,+m,+d,+zba,+zbb", llvm).unwrap()
}

pub(crate) fn amdgpu(cpu: &str, llvm: u32) -> Target {
    Target::new("amdgcn-amd-amdhsa", cpu, "", llvm).unwrap()
}

/// The only function of a whole file.
pub(crate) fn parse(target: Target, text: &str) -> Function {
    let mut module = Module::parse(text, target).unwrap_or_else(|error| panic!("{}", error.render("test")));
    assert_eq!(module.functions.len(), 1);
    module.functions.remove(0)
}

/// A function that tracks liveness, from its body alone. `bb.0:` may be left out.
pub(crate) fn function(target: Target, body: &str) -> Function {
    let label = if body.trim_start().starts_with("bb.") { "" } else { "  bb.0:\n" };
    let body: String = body.lines().map(|line| format!("  {line}\n")).collect();
    parse(target, &format!("name: f\ntracksRegLiveness: true\nbody: |\n{label}{body}"))
}

/// How many cases a sampling test takes: `MIRSMITH_TEST_COUNT`, else `default`.
pub(crate) fn count(default: usize) -> usize {
    std::env::var("MIRSMITH_TEST_COUNT").map_or(default, |count| count.parse().unwrap())
}

/// What `llc-N` prints for `mir`, or its error output. `N` is the target's release.
pub(crate) fn llc(target: Target, flags: &[&str], mir: &str) -> Result<String, String> {
    let input = tempfile::NamedTempFile::with_suffix(".mir").unwrap();
    std::fs::write(input.path(), mir).unwrap();
    let program = format!("llc-{}", target.llvm());
    let mut command = Command::new(&program);
    command
        .args(target.llc_flags())
        .args(flags)
        .args(["-o", "-"])
        .arg(input.path())
        .env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

/// The `.mir` files under `folder`, sorted.
pub(crate) fn mir_files(folder: &Path) -> Vec<PathBuf> {
    files_with_extension(folder, "mir")
}

pub(crate) fn files_with_extension(folder: &Path, wanted: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(files_with_extension(&path, wanted));
        } else if path.extension().is_some_and(|extension| extension == wanted) {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// LLVM's `llvm/test` folder.
pub(crate) fn llvm_test_folder() -> PathBuf {
    std::env::var_os("MIRSMITH_LLVM_TESTS").expect("MIRSMITH_LLVM_TESTS names LLVM's llvm/test folder").into()
}

/// One of LLVM's own tests for one of our backends.
pub(crate) struct LlvmTest {
    pub path: PathBuf,
    pub text: String,
    /// From its first RUN line.
    pub target: Target,
}

/// The tests under `subfolder` of [`llvm_test_folder`].
pub(crate) fn llvm_tests(subfolder: &str) -> impl Iterator<Item = LlvmTest> + use<> {
    mir_files(&llvm_test_folder().join(subfolder)).into_iter().filter_map(|path| {
        let text = std::fs::read_to_string(&path).ok()?;
        let target = Target::from_spec(&FileHints::of(&text).flags.spec(DEFAULT_LLVM)?).ok()?;
        Some(LlvmTest { path, text, target })
    })
}

/// A path in the repository.
pub(crate) fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// Compares `text` with `snapshots/<area>/<name>.snap`. `INSTA_UPDATE=always` rewrites the file.
pub(crate) fn snapshot(area: &str, name: &str, text: &str) {
    insta::with_settings!({ snapshot_path => repository("snapshots").join(area), prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}
