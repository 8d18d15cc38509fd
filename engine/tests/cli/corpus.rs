//! Replays `corpus/`. Each file's header says which releases fail on it, and how.

use std::path::PathBuf;

use crate::sandbox::{Sandbox, repository};

const BUILT_IN: [&str; 3] = ["riscv-fold-masks", "si-i1-copies", "si-optimize-exec-masking-pre-ra"];

struct Entry {
    /// Quoted for a command line.
    path: String,
    text: String,
}

impl Entry {
    fn field(&self, key: &str) -> &str {
        let value = self
            .text
            .lines()
            .find_map(|line| line.strip_prefix(['#', ';'])?.trim_start().strip_prefix(key)?.strip_prefix(':'));
        value.unwrap_or_else(|| panic!("{} has no `# {key}:` line", self.path)).trim()
    }
}

fn entries(wanted: &str) -> Vec<Entry> {
    let (mut entries, mut pending): (_, Vec<PathBuf>) = (Vec::new(), vec![repository("corpus")]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == wanted) {
            entries.push(Entry {
                text: std::fs::read_to_string(&path).unwrap(),
                path: shlex::try_quote(path.to_str().unwrap()).unwrap().into(),
            });
        }
    }
    assert!(!entries.is_empty());
    entries
}

#[test]
fn every_case_verifies_prints_back_and_is_handled_rightly_by_the_built_in_passes() {
    let (sandbox, entries) = (Sandbox::new(), entries("mir"));
    let all: Vec<_> = entries.iter().map(|entry| entry.path.as_str()).collect();
    sandbox.run(&format!("verify {}", all.join(" "))).expect(0, "ok");
    sandbox.run(&format!("check -run-pass=roundtrip {}", all.join(" "))).expect(0, " 0 failed");
    for pass in BUILT_IN {
        // LLVM's vector peephole pass is the successor of riscv-fold-masks.
        let is_for_pass = |entry: &&Entry| {
            entry.text.replace("riscv-vector-peephole", BUILT_IN[0]).contains(&format!("-run-pass={pass}"))
        };
        let paths: Vec<_> = entries.iter().filter(is_for_pass).map(|entry| entry.path.as_str()).collect();
        let ran = sandbox.run(&format!("check -run-pass={pass} {}", paths.join(" "))).expect(0, "ok");
        assert!(!ran.text.contains(": inconclusive") && !ran.text.contains(": rejected"), "{}", ran.text);
    }
}

#[test]
#[ignore = "needs llc-19 and llc-22"]
fn each_release_fails_as_the_header_says() {
    let sandbox = Sandbox::new();
    let mut wrong = Vec::new();
    for entry in entries("mir") {
        // A case from `known/amdgpu` is valid in both releases, so the one without the bug is a control.
        for release in ["19", "22"] {
            let has_bug = entry.field("llc").split(' ').any(|listed| listed == release);
            if has_bug || entry.path.contains("known/amdgpu") {
                let ran = sandbox.run(&format!("check --llc llc-{release} {}", entry.path));
                let expected = if has_bug { (1, format!(": {}: ", entry.field("kind"))) } else { (0, ": ok".into()) };
                if ran.code != expected.0 || !ran.text.lines().next().unwrap_or_default().contains(&expected.1) {
                    wrong.push(format!(
                        "llc-{release}, wanted {expected:?}: {}",
                        ran.text.lines().next().unwrap_or_default()
                    ));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs llc-22"]
fn each_program_is_pinned_on_the_pass_in_its_header() {
    let sandbox = Sandbox::new();
    for entry in entries("ll") {
        let timeout = if entry.field("kind") == "hang" { "--llc-timeout 2s" } else { "" };
        let ran = sandbox.run(&format!("check --llc llc-22 {timeout} {}", entry.path));
        ran.expect(1, &format!(" x {} in {}: ", entry.field("kind"), entry.field("pass")));
    }
}
