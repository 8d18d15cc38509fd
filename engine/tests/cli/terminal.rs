//! What the command says around its results.

use crate::sandbox::Sandbox;

#[test]
fn help_has_examples_and_completions_know_the_flags() {
    let sandbox = Sandbox::new();
    sandbox.run("fuzz --help").expect(0, "Examples:");
    for shell in ["bash", "zsh", "fish"] {
        sandbox.run(&format!("completions {shell}")).expect(0, "run-pass");
    }
}

#[test]
fn output_is_plain_off_a_terminal_and_under_no_color() {
    let sandbox = Sandbox::new();
    let is_coloured = |variables: &[&str]| {
        let mut command = sandbox.command("fuzz --count 5 --seed 3");
        let output = command.env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1"))).output().unwrap();
        [output.stdout, output.stderr].concat().iter().any(|byte| b"\x1b\r".contains(byte))
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn doubtful_flags_are_pointed_out_at_the_start() {
    let sandbox = Sandbox::new();
    sandbox.run("gen -mtriple=riscv64 -mattr=+vv").expect(0, "no feature `vv`");
    let ran =
        sandbox.run("fuzz --count 5 --junit no/such.xml --out 'some results'").expect(2, "cannot write no/such.xml");
    assert!(!ran.text.contains("no findings"));
    sandbox.run("fuzz --count 5 --seed 3 --out 'some results'").expect(0, "no findings");
}
