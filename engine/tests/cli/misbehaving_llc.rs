//! An llc that is not well. The stand-ins are shell scripts, so these tests need no LLVM.

use crate::sandbox::{Sandbox, signal, wait_until};

const FUZZ: &str = "fuzz --llc './fake llc' -mtriple=riscv64 -run-pass=some-pass --seed 1 --out out";

/// An llc that answers the opening questions, and does `action` with the functions in `$input`.
fn fake(action: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let body = format!(
        r#"case "$*" in
  --version) printf 'LLVM version 22.1.0\n  riscv64 - 64-bit RISC-V\n'; exit;;
  *debug-pass*) echo 'Pass Arguments: -riscv-isel -finalize-isel -machineverifier -some-pass -machineverifier -detect-dead-lanes -machineverifier' >&2; exit;;
  *-passes=*) exit 1;;
esac
input=$(cat)
[ -z "$input" ] && exit
{action}"#
    );
    sandbox.script("fake llc", &body);
    sandbox
}

/// An action for the functions that hold `word`. The others are printed unchanged.
fn on(word: &str, action: &str) -> String {
    format!(
        r#"name=$(printf '%s\n' "$input" | awk '/^name:/ {{ name = $2 }} /{word}/ {{ print name; exit }}')
case "$name$*" in f*some-pass*) echo "2. Running pass 'Some Pass' on function '@$name'" >&2; {action};; esac
printf '%s\n' "$input""#
    )
}

#[test]
fn something_that_is_no_llc_or_lacks_the_backend_is_an_error() {
    let sandbox = fake("");
    sandbox.run("fuzz --llc true").expect(2, "is not an llc");
    sandbox.run("fuzz --llc './fake llc' -run-pass=si-i1-copies").expect(2, "built without the amdgpu backend");
}

#[test]
fn garbage_a_flood_and_a_kill_each_get_a_message_and_a_valid_summary() {
    let cases = [
        ("echo hello", "does not print the functions as MIR"),
        ("yes", "floods its output"),
        ("yes >&2", "floods its output"),
        (r#"printf '%s\n' "$input" | sed '$d'"#, "its output is cut short"),
        ("kill -9 $$", "was killed from outside"),
    ];
    for (action, message) in cases {
        let sandbox = fake(action);
        sandbox.run(&format!("{FUZZ} --count 4")).expect(2, message);
        assert_eq!(sandbox.json("out/summary.json")["complete"], false);
    }
}

#[test]
fn a_crash_is_isolated_and_the_rest_of_its_batch_is_checked() {
    let sandbox = fake(&on("PHI", "kill -SEGV $$"));
    let with_phi = sandbox
        .run("gen -mtriple=riscv64 -run-pass=some-pass --seed 1 --count 32")
        .text
        .split("---")
        .filter(|text| text.contains("PHI"))
        .count();
    sandbox.run(&format!("{FUZZ} --count 32")).expect(1, "crash in some-pass");
    let summary = sandbox.json("out/summary.json");
    assert_eq!(summary["findings"][0]["hits"], with_phi);
    assert_eq!(summary["compared"].as_u64().unwrap() + summary["inconclusive"].as_u64().unwrap(), 32 - with_phi as u64);
}

#[test]
fn a_hang_is_a_finding() {
    let sandbox = fake(&on("PseudoRET", "exec sleep 600"));
    sandbox.write("f.mir", sandbox.run("gen -mtriple=riscv64").text);
    sandbox
        .run("check --llc './fake llc' -run-pass=some-pass --llc-timeout 2s f.mir")
        .expect(1, "hang: over its time limit");
}

#[test]
fn a_campaign_gives_up_on_a_block_that_keeps_hanging() {
    // Each start of the pass is logged, and the reducer's candidates, which come later, are let through.
    let sandbox = fake(&on("PseudoRET", "echo >> starts; [ $(wc -l < starts) -gt 5 ] || exec sleep 600"));
    sandbox.run(&format!("{FUZZ} --count 32 --llc-timeout 2s --jobs 1"));
    let summary = sandbox.json("out/summary.json");
    assert_eq!((&summary["failed"], &summary["inconclusive"]), (&2.into(), &30.into()), "{summary}");
}

#[test]
fn an_llc_whose_child_is_over_the_memory_limit_is_stopped() {
    let sandbox = fake(&on("PseudoRET", r#"awk 'BEGIN { s = "x"; while (n++ < 26) s = s s; system("sleep 600") }'"#));
    sandbox.write("f.mir", sandbox.run("gen -mtriple=riscv64").text);
    sandbox
        .run("check --llc './fake llc' -run-pass=some-pass --llc-memory 40 --llc-timeout 5m f.mir")
        .expect(1, "hang: over its memory limit");
}

#[test]
fn a_finding_names_its_llc_from_any_folder() {
    let sandbox = fake(&on("PseudoRET", "kill -SEGV $$"));
    sandbox.run(&format!("{FUZZ} --count 1")).expect(1, "crash in some-pass");
    let finding = sandbox.json(&format!("out/findings/{}/finding.json", sandbox.buckets("out")[0].0));
    let program = std::path::Path::new(finding["llc"]["program"].as_str().unwrap());
    assert!(program.is_absolute() && program.ends_with("fake llc"), "{program:?}");
}

#[test]
fn ctrl_c_leaves_a_summary_and_no_child() {
    let sandbox = fake("echo $$ > pid.new; mv pid.new pid; exec sleep 600");
    let mut campaign = sandbox.start(&format!("{FUZZ} --time 10m --jobs 1 --llc-timeout 10m"));
    wait_until(|| sandbox.path("pid").exists());
    signal(&campaign, "INT");
    assert_eq!(campaign.wait().unwrap().code(), Some(3));
    assert_eq!(sandbox.json("out/summary.json")["complete"], false);
    assert!(!is_alive(&sandbox.read("pid")));
}

/// A process that has ended may wait a while to be collected.
fn is_alive(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
fn no_child_of_llc_outlives_a_kill() {
    let sandbox = fake("sleep 600 & echo $! > pid.new; mv pid.new pid; wait");
    let mut campaign = sandbox.start(&format!("{FUZZ} --time 10m --jobs 1 --llc-timeout 10m --junit junit.xml"));
    wait_until(|| sandbox.path("pid").exists());
    sandbox.run(&format!("{FUZZ} --count 1")).expect(2, "already holds results");
    signal(&campaign, "KILL");
    campaign.wait().unwrap();
    wait_until(|| !is_alive(&sandbox.read("pid")));
    assert!(sandbox.read("junit.xml").contains("<error message=\"the run did not finish"));
    sandbox.run("triage out --out merged").expect(3, "was interrupted");
}

#[test]
fn an_error_of_a_pass_is_a_finding_and_one_of_the_reader_is_not() {
    let complaint = "echo 'error: <unknown>:0:0: ran out of registers' >&2; exit 1";
    let in_pass = fake(&format!(r#"case "$*" in *some-pass*) {complaint};; esac; printf '%s\n' "$input""#));
    in_pass.run(&format!("{FUZZ} --count 2")).expect(1, "crash in some-pass: error: ran out of registers");
    fake(complaint).run(&format!("{FUZZ} --count 2")).expect(3, "rejected: error: ran out of registers");
}

#[test]
fn a_finding_that_cannot_be_written_is_printed() {
    // The stand-in spoils the folder, as a full disk would.
    let sandbox = fake(&on("PHI", "rm -rf out/findings; : > out/findings; kill -SEGV $$"));
    sandbox.run(&format!("{FUZZ} --count 16")).expect(2, "cannot write").expect(2, "PHI");
}
