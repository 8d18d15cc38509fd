//! What is sent to LLVM: the text of an issue, and lit tests under lit itself.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::corpus::entries;
use crate::sandbox::{Sandbox, corpus_file};

/// One of each sort of test: checks from a fixed release, from a skipped pass, against the faulty code, and by exit code.
const SAMPLE: [&str; 5] = [
    "found/amdgpu/fold-or-minus-one.ll",
    "found/amdgpu/pei-cselect-clobbers-scc.ll",
    "found/amdgpu/i1-phi-input-not-merged.mir",
    "found/riscv/peep-vmv-reduction-tail.mir",
    "known/riscv/peep-vmerge-avl-after-true.mir",
];

/// The names of the `tests` that pass under lit, where `llc` is this shell command.
fn passing(tests: &[(String, String)], llc: &str) -> Vec<String> {
    let path = std::env::var_os("PATH").unwrap();
    let file_check = std::env::split_paths(&path).find_map(|folder| folder.join("FileCheck-22").canonicalize().ok());
    let tools: PathBuf = file_check.expect("FileCheck-22 is on PATH").parent().unwrap().into();
    // lit does not quote `%s`, so this folder has no space in its name.
    let suite = tempfile::tempdir().unwrap();
    tests.iter().for_each(|(name, text)| std::fs::write(suite.path().join(name), text).unwrap());
    let config = format!(
        "import lit.formats, os\nconfig.name = 'findings'\nconfig.suffixes = ['.mir', '.ll']\n\
         config.test_format = lit.formats.ShTest()\nconfig.substitutions.append((' llc ', ' timeout 10 {llc} '))\n\
         config.environment['PATH'] = {tools:?} + os.pathsep + os.environ['PATH']\n\
         config.environment['LLVM_DISABLE_SYMBOLIZATION'] = '1'\n"
    );
    std::fs::write(suite.path().join("lit.cfg"), config).unwrap();
    let output = Command::new(tools.join("lit")).arg("--show-all").arg(suite.path()).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    let named = |prefix| text.lines().filter_map(move |line| line.strip_prefix(prefix)?.split(' ').next());
    assert_eq!(named("PASS: findings :: ").chain(named("FAIL: findings :: ")).count(), tests.len(), "{output:?}");
    named("PASS: findings :: ").map(String::from).collect()
}

/// With `MIRSMITH_WHOLE_CORPUS` set, every file of the corpus is taken.
#[test]
#[ignore = "needs llc-22, llc-23, lit and FileCheck-22"]
fn lit_tests_fail_while_the_bug_is_there_and_pass_once_it_is_fixed() {
    let (sandbox, is_whole) = (Sandbox::new(), std::env::var_os("MIRSMITH_WHOLE_CORPUS").is_some());
    for entry in entries("mir").into_iter().chain(entries("ll")) {
        if is_whole && entry.field("llc").contains("22") || SAMPLE.contains(&&*entry.name) {
            sandbox.write(&format!("in/{}", entry.name), entry.text);
        }
    }
    sandbox.run("triage in --llc llc-22 --llc llc-23 --out out").expect(1, " findings in ");
    let (mut tests, mut fixed, mut skippable) = (Vec::new(), Vec::new(), Vec::new());
    for (id, _) in sandbox.buckets("out") {
        let has = |name: &str| Path::exists(&sandbox.path(&format!("out/findings/{id}/{name}")));
        // Some IR is miscompiled under all flags, so that there is no right output to try a test on.
        assert!(has("test.mir") || has("test.ll") || is_whole && has("program.ll"), "{id} has no test");
        assert!(is_whole || has("program.ll") == has("test.ll"), "{id}");
        let record = sandbox.json(&format!("out/findings/{id}/finding.json"));
        for file in ["test.mir", "test.ll"].into_iter().filter(|file| has(file)) {
            let answers = if file == "test.ll" && has("test.mir") { "ir_releases" } else { "releases" };
            let is_fixed = record[answers][0][1] == "passes";
            let test = (format!("{id}-{file}"), sandbox.read(&format!("out/findings/{id}/{file}")));
            fixed.extend((is_fixed && !test.1.contains("does not read this MIR")).then(|| test.clone()));
            skippable.extend(test.1.contains("when the pass is skipped").then(|| test.clone()));
            tests.push(test);
        }
    }
    assert_eq!(passing(&tests, "llc-22"), [""; 0]);
    for (tests, llc) in [(fixed, "llc-23"), (skippable, "llc-22 -opt-bisect-limit=0")] {
        let passed = passing(&tests, llc);
        let failed: Vec<_> = tests.iter().map(|test| &test.0).filter(|name| !passed.contains(name)).collect();
        assert!(!passed.is_empty() && failed.is_empty(), "with {llc}: {failed:#?}");
    }
    let refusing: Vec<_> =
        tests.into_iter().filter(|test| test.0.ends_with(".ll") && test.0.contains("prologepilog-mis")).collect();
    assert!(!passing(&refusing, "llc-22 -O0").is_empty());
}

#[test]
#[ignore = "needs llc-22 and llc-23"]
fn an_issue_has_the_fewest_flags_a_telling_name_and_the_values() {
    let sandbox = Sandbox::new();
    let text = corpus_file("found/riscv/peep-vmv-reduction-tail.mir");
    sandbox.write("a.mir", text.replace("name: peep_vmv_reduction_tail", "name: f7"));
    sandbox.write("b.ll", corpus_file("found/amdgpu/fold-or-minus-one.ll").replace("or_with_all_ones", "f"));
    sandbox.write("c.mir", corpus_file("known/riscv/sink-undef-copy.mir"));
    sandbox.run("triage a.mir -mattr=+m,+v,+zbb -code-model=medium --llc llc-22 --out a").expect(1, "1 finding");
    let ran = sandbox.run("triage a b.ll c.mir --llc llc-22 --llc llc-23 --out out").expect(1, "3 findings");

    let places = ["reached from IR:\n", "known to emit:\n"].map(|title| ran.text.find(title).unwrap());
    assert!(places.is_sorted(), "{}", ran.text);
    let issue = |pass: &str| {
        let id = sandbox.buckets("out").into_iter().find(|bucket| bucket.0.starts_with(pass)).unwrap().0;
        sandbox.read(&format!("out/findings/{id}/issue.md"))
    };
    let expected = [
        ("riscv", "llc -mtriple=riscv64 -mattr=+v -run-pass=riscv-vector-peephole -verify-machineinstrs reduced.mir"),
        ("riscv", "llc -mtriple=riscv64 -mattr=+v -verify-machineinstrs program.ll"),
        ("riscv", "call <vscale x 2 x i32> @llvm.riscv.vredsum"),
        ("riscv", "name: riscv_vector_peephole_wrong_vredsum\n"),
        ("riscv", "it first goes wrong at `%2 = PseudoVREDSUM_VS_M1_E32`"),
        ("riscv", ", 23."),
        ("si-fold", "define i32 @si_fold_operands_wrong_s_mov("),
        ("si-fold", "Does not fail in 23."),
        ("si-fold", "expected: 0xffffffff\n"),
    ];
    for (pass, phrase) in expected {
        assert!(issue(pass).contains(phrase), "no {phrase:?} in:\n{}", issue(pass));
    }
    sandbox.run("replay out --llc llc-22").expect(1, "");
}

#[test]
#[ignore = "needs llc-22"]
fn no_lit_test_holds_a_command_from_the_input() {
    let sandbox = Sandbox::new();
    let text = corpus_file("known/riscv/peep-load-sunk-past-call.mir");
    sandbox.write("a.mir", text.replace("&scribble", "&\"RUN: false\""));
    sandbox.run("triage a.mir --llc llc-22 --out out").expect(1, "1 finding");
    let folder = format!("out/findings/{}", sandbox.buckets("out")[0].0);
    assert!(sandbox.read(&format!("{folder}/issue.md")).contains("RUN: false"));
    assert!(!sandbox.path(&format!("{folder}/test.mir")).exists());
}

#[test]
#[ignore = "needs llc-22"]
fn a_wrong_selection_has_a_short_cause_and_replays_under_its_new_name() {
    let sandbox = Sandbox::new();
    sandbox.script("llc", r#"llc-22 "$@" | sed 's/= XOR /= OR /'"#);
    let body = "%c = add i64 %a, 7\n%d = shl i64 %c, 3\n%e = xor i64 %d, %b\nret i64 %e";
    sandbox.write("a.ll", format!("define i64 @f(i64 %a, i64 %b) {{\n{body}\n}}\n"));
    let ran = sandbox.run("check a.ll --llc ./llc -mtriple=riscv64 --out out").expect(1, " = OR`\n");
    assert!(!ran.text.contains("is removed"), "{}", ran.text);
    sandbox.run("replay out").expect(1, "still fails");
}
