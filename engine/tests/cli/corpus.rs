//! Replays `corpus/`. Each file's header says which releases fail on it, and how.

use std::path::PathBuf;

use crate::sandbox::{Sandbox, repository};

const BUILT_IN: [&str; 3] = ["riscv-fold-masks", "si-i1-copies", "si-optimize-exec-masking-pre-ra"];

pub struct Entry {
    /// Quoted for a command line.
    pub path: String,
    /// The path from `corpus/`.
    pub name: String,
    pub text: String,
}

impl Entry {
    pub fn optional(&self, key: &str) -> Option<&str> {
        let mut comments = self.text.lines().filter_map(|line| line.strip_prefix(['#', ';']));
        comments.find_map(|line| Some(line.trim_start().strip_prefix(key)?.strip_prefix(':')?.trim()))
    }

    pub fn field(&self, key: &str) -> &str {
        self.optional(key).unwrap_or_else(|| panic!("{} has no `{key}:` line; see corpus/README.md", self.path))
    }
}

pub fn entries(wanted: &str) -> Vec<Entry> {
    let (mut entries, mut pending): (_, Vec<PathBuf>) = (Vec::new(), vec![repository("corpus")]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == wanted) {
            entries.push(Entry {
                name: path.strip_prefix(repository("corpus")).unwrap().to_str().unwrap().into(),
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

/// Every case is put to the release whose MIR it is, and translated for one of the others in turn.
/// With `MIRSMITH_EVERY_RELEASE` set, it is translated for all of them.
#[test]
#[ignore = "needs llc-19 to llc-23"]
fn each_release_fails_as_the_header_says() {
    let (sandbox, mut wrong, mut entries) = (Sandbox::new(), Vec::new(), entries("mir"));
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    for (index, entry) in entries.iter().enumerate() {
        let listed: Vec<_> = entry.field("llc").split(' ').collect();
        let own = listed[listed.len() - 1];
        let timeout = if entry.field("kind") == "hang" { "--llc-timeout 2s" } else { "" };
        let check = |flags: &str| sandbox.run(&format!("check --llc llc-{own} {timeout} {flags} {}", entry.path));
        let ran = check("");
        if ran.code != 1 || !ran.text.contains(&format!(" x {} in ", entry.field("kind"))) {
            wrong.push(format!("llc-{own} on {}:\n{}", entry.path, ran.text));
        }
        let others = ["19", "20", "21", "22", "23"].into_iter().filter(|&release| release != own).enumerate();
        let is_due = |turn| turn == index % 4 || std::env::var_os("MIRSMITH_EVERY_RELEASE").is_some();
        for (_, other) in others.filter(|other| is_due(other.0)) {
            let ran = check(&format!("--baseline llc-{other}"));
            // Another rule or stack may or may not be the same bug.
            if (ran.code != 1) != listed.contains(&other) && !ran.text.contains("baseline: fails in another way") {
                wrong.push(format!("llc-{other} on {}:\n{}", entry.path, ran.text));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs llc-19 to llc-23"]
fn each_program_is_pinned_on_the_pass_in_its_header() {
    let sandbox = Sandbox::new();
    for entry in entries("ll") {
        let timeout = if entry.field("kind") == "hang" { "--llc-timeout 2s" } else { "" };
        let mut listed = entry.field("llc").split(' ');
        let release = listed.clone().find(|&release| release == "22").or(listed.next_back()).unwrap();
        let ran = sandbox.run(&format!("check --llc llc-{release} {timeout} {}", entry.path));
        ran.expect(1, &format!(" x {} in {}: ", entry.field("kind"), entry.field("pass")));
    }
}

/// A hang is left out, because confirming one takes several time limits.
#[test]
#[ignore = "needs llc-22"]
fn lifting_finds_ir_for_most_bugs_that_have_it() {
    let (sandbox, mut tried, mut missed) = (Sandbox::new(), 0, Vec::new());
    for entry in entries("ll") {
        let mir = entry.path.replace(".ll", ".mir");
        let has_mir =
            entry.path.contains("/found/") && std::path::Path::new(&mir).exists() && entry.field("llc").contains("22");
        if !has_mir || entry.field("kind") == "hang" {
            continue;
        }
        tried += 1;
        let lifted = sandbox.run(&format!("lift --llc llc-22 {mir}"));
        if lifted.code != 0 {
            missed.push(lifted.text);
            continue;
        }
        sandbox.write("lifted.ll", lifted.text);
        let blame = format!(" x {} in {}: ", entry.field("kind"), entry.field("pass"));
        sandbox.run("check --llc llc-22 --states 12 lifted.ll").expect(1, &blame);
    }
    assert!(tried - missed.len() >= 20, "of {tried}:\n{}", missed.concat());
}
