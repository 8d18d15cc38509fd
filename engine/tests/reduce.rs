//! `mirsmith reduce` as a user runs it.
#![cfg(feature = "cli")]

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

const INPUT: &str = "\
# RUN: llc -mtriple=riscv64 -mattr=+m %s
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10
    %0:gpr = COPY $x10
    %1:gpr = ADDI %0, 5
    %2:gpr = MUL %1, %0
    SD %2, %0, 0
    SW %1, %0, 8
    PseudoRET
";

/// A folder with `in.mir` and `test.sh`.
struct Folder(TempDir);

impl Folder {
    fn with_test(script: &str) -> Folder {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("in.mir"), INPUT).unwrap();
        std::fs::write(folder.path().join("test.sh"), script).unwrap();
        Folder(folder)
    }

    /// The shell reads the script, because a file just written may still be open in another thread's child.
    fn command(&self, flags: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mirsmith"));
        command.arg("reduce").args(flags.replace("TEST", "--test sh --test-arg test.sh").split(' '));
        command.current_dir(self.0.path());
        command
    }

    /// The exit code and standard error.
    fn run(&self, flags: &str) -> (i32, String) {
        let output = self.command(flags).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    fn refuses(&self, flags: &str, message: &str) {
        let (code, stderr) = self.run(flags);
        assert!(code == 2 && stderr.contains(message), "{code}: {stderr}");
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

#[test]
fn the_result_is_the_same_at_any_number_of_jobs() {
    let folder = Folder::with_test("grep -q MUL $1");
    assert_eq!(folder.run("TEST in.mir -x=mir -simplify-mir").0, 0);
    assert_eq!(folder.run("TEST in.mir -j 3 -o parallel.mir").0, 0);
    let result = folder.read("reduced.mir");
    assert!(result.contains("bb.0:\n    %0:gpr = MUL undef %1:gpr, undef %1:gpr\n    PseudoRET\n"), "{result}");
    assert_eq!((folder.read("parallel.mir"), folder.read("in.mir")), (result, INPUT.into()));
}

#[test]
fn the_input_changes_only_in_place() {
    let folder = Folder::with_test("grep -q MUL $1");
    folder.refuses("TEST in.mir -o ./in.mir", "is the input");
    assert_eq!(folder.read("in.mir"), INPUT);
    let input = folder.0.path().join("in.mir");
    std::fs::set_permissions(&input, PermissionsExt::from_mode(0o600)).unwrap();
    assert_eq!(folder.run("TEST in.mir --in-place --delta-passes=effects").0, 0);
    assert!(!folder.read("in.mir").contains("SW"));
    assert_eq!(input.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn the_default_output_replaces_no_finding_and_no_output_replaces_an_input() {
    let folder = Folder::with_test("grep -q MUL $1");
    let path = |name| folder.0.path().join(name);
    folder.refuses("TEST in.mir -o test.sh", "is part of the test");
    std::fs::write(path("reduced.mir"), INPUT).unwrap();
    let piped = folder.command("TEST -").stdin(std::fs::File::open(path("reduced.mir")).unwrap()).output().unwrap();
    assert!(String::from_utf8_lossy(&piped.stderr).contains("is the input"), "{piped:?}");
    std::fs::write(path("finding.json"), "{}").unwrap();
    folder.refuses("TEST in.mir", "a stored finding");
    assert_eq!(folder.read("reduced.mir"), INPUT);
    assert_eq!(folder.run("TEST in.mir -o reduced.mir --delta-passes=effects").0, 0);
    assert_ne!(folder.read("reduced.mir"), INPUT);
}

#[test]
fn a_flaky_test_does_not_cost_the_input_its_failure() {
    // The first two runs are on the input. The third is on a candidate without the `MUL`.
    let wrong_on =
        |runs| Folder::with_test(&format!("echo >>runs; case $(wc -l <runs) in {runs}) exit;; esac; grep -q MUL $1"));
    let once = wrong_on("3");
    let (code, stderr) = once.run("TEST in.mir --in-place --delta-passes=effects");
    assert!(code == 0 && stderr.contains("the test is flaky"), "{stderr}");
    assert!(once.read("in.mir").contains("MUL") && !once.read("in.mir").contains("SW"));
    let twice = wrong_on("3|4");
    twice.refuses("TEST in.mir --in-place --delta-passes=effects", "in.mir is as it was");
    assert_eq!(twice.read("in.mir"), INPUT);
}

#[test]
fn every_flag_of_llvm_reduce_is_accepted() {
    let folder = Folder::with_test("grep -q MUL $1");
    let flags = "-j 0 --abort-on-invalid-reduction --aggressive-named-md-reduction --color --delta-passes=effects,yaml \
        --ir-passes=sroa --max-pass-iterations=1 -mtriple=riscv64 --output-bitcode --preserve-debug-environment \
        --print-invalid-reduction-machine-verifier-errors --reduce-callsite-inline-threshold -1 --print-options \
        --skip-delta-passes=operands-zero,yaml --skip-verify-interesting-after-counting-chunks=false --print-all-options \
        --starting-granularity-level=0 --verbose -v -write-tmp-files-as-bitcode -x=mir --o=out.mir";
    let (code, stderr) = folder.run(&format!("TEST in.mir {flags}"));
    assert!(code == 0 && !folder.read("out.mir").contains("SW"), "{stderr}");
    for flag in ["--version", "-h", "--help-hidden", "--help-list", "--help-list-hidden", "--print-delta-passes"] {
        assert_eq!(folder.run(flag).0, 0, "{flag}");
    }
    folder.refuses("TEST in.mir --skip-delta-passes=operands-two", "no delta pass has this name");
    folder.refuses("TEST in.mir --delta-passes=operands-zero", "works on IR");
    folder.refuses("TEST in.mir -x ir", "llvm-reduce reduces IR");
}

#[test]
fn no_test_outlives_a_kill() {
    // The pipe ends when the script and its child, which hold it open, are both gone.
    let folder = Folder::with_test("exec >alive; sleep 60; echo survived");
    let alive = folder.0.path().join("alive");
    assert!(Command::new("mkfifo").arg(&alive).status().unwrap().success());
    let mut child = folder.command("TEST in.mir").env("TMPDIR", folder.0.path()).spawn().unwrap();
    let pipe = std::fs::File::open(alive).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(std::io::read_to_string(pipe).unwrap(), "");
}

#[test]
fn bad_tests_are_named() {
    Folder::with_test("echo no DIV; false").refuses("TEST in.mir", "in.mir is not interesting");
    Folder::with_test("mkdir once").refuses("TEST in.mir", "the test is flaky");
    Folder::with_test("echo >>runs; [ $(wc -l <runs) -le 3 ]").refuses("TEST in.mir", "the test is flaky");
    Folder::with_test("true").refuses("--test test.sh in.mir", "cannot run the test");
    Folder::with_test("sleep 60").refuses("TEST in.mir --timeout 100ms", "time limit");
}

#[test]
fn an_interrupt_leaves_the_best_file_so_far() {
    // It hangs on the first candidate after the one that drops the second store alone.
    let script =
        "if [ -e improved ]; then echo >waiting; sleep 60; fi; grep -q SD $1 || exit; grep -q SW $1 || touch improved";
    let folder = Folder::with_test(script);
    let waiting = folder.0.path().join("waiting");
    assert!(Command::new("mkfifo").arg(&waiting).status().unwrap().success());
    let child = folder.command("TEST in.mir").stderr(Stdio::piped()).spawn().unwrap();
    std::fs::read(waiting).unwrap();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let stderr = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert!(stderr.contains("interrupted"), "{stderr}");
    let best = folder.read("reduced.mir");
    assert!(best.contains("SD") && !best.contains("SW"), "{best}");
}

#[test]
#[ignore = "needs llc-22"]
fn a_failure_is_kept_without_a_script() {
    let folder = Folder::with_test("");
    folder.refuses("--llc llc-22 -run-pass=machine-cse in.mir", "no function fails");
    let known = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpus/known/riscv/peep-load-sunk-past-call.mir");
    std::fs::copy(known, folder.0.path().join("in.mir")).unwrap();
    assert_eq!(folder.run("--llc llc-22 in.mir").0, 0);
    let result = folder.read("reduced.mir");
    assert!(result.contains("PseudoCALL") && !result.contains("ADDI") && !result.contains("undef"), "{result}");
    let (code, stderr) = folder.run("--llc llc-22 reduced.mir -o again.mir");
    assert!(code == 0 && stderr.contains("keeping the miscompile"), "{stderr}");
    assert_eq!(folder.read("again.mir"), result);
}
