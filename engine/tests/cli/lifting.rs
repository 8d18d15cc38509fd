//! `mirsmith lift`.

use crate::sandbox::{Sandbox, corpus_file};

#[test]
fn it_needs_one_llc() {
    let sandbox = Sandbox::new();
    sandbox.write("bug.mir", corpus_file("found/amdgpu/fold-or-minus-one.mir"));
    sandbox.run("lift bug.mir").expect(2, "--llc");
    sandbox.run("lift --llc a --llc b bug.mir").expect(2, "the one llc");
}

#[test]
#[ignore = "needs llc-22"]
fn the_exit_code_says_whether_there_is_ir() {
    let sandbox = Sandbox::new();
    let bug = corpus_file("found/amdgpu/fold-or-minus-one.mir");
    sandbox.write("bug.mir", &bug);
    let lifted = sandbox.run("lift --llc llc-22 bug.mir").expect(0, "; pass: si-fold-operands\n; kind: miscompile\n");
    sandbox.write("bug.ll", lifted.text);
    sandbox.run("check --llc llc-22 bug.ll").expect(1, "miscompile in si-fold-operands");
    sandbox.run("lift --llc llc-22 bug.ll").expect(2, "is IR already");

    sandbox.write("sound.mir", bug.replace("S_MOV_B32 -1", "S_MOV_B32 5"));
    sandbox.run("lift --llc llc-22 sound.mir").expect(2, "no function fails");
    sandbox.run("lift --llc llc-22 absent.mir").expect(2, "absent.mir");

    // Instruction selection writes no such kill flag.
    sandbox.write("edge.mir", corpus_file("found/riscv/combiner-reassociates-past-kill.mir"));
    sandbox.run("lift --llc llc-22 edge.mir").expect(3, "no IR was found for the verifier failure in machine-combiner");
}
