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
