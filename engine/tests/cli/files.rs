//! Files as users save them, and the messages about those that cannot be used.

use crate::sandbox::{Sandbox, corpus_file, repository};

const HEAD: &str = "# RUN: llc -mtriple=riscv64 -mattr=+v -run-pass=none\n---\nname: f\ntracksRegLiveness: true\n";

fn with_body(body: &str) -> String {
    format!("{HEAD}body: |\n  bb.0:\n    liveins: $x10\n    {body}\n    PseudoRET\n...\n")
}

#[test]
fn the_way_a_file_was_saved_does_not_matter() {
    let sandbox = Sandbox::new();
    let clean = corpus_file("known/riscv/peep-load-sunk-past-call.mir");
    sandbox.write("clean.mir", &clean);
    let expected = sandbox.run("opt -run-pass=none clean.mir").expect(0, "PseudoVMERGE").text;
    let variants = [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.replace("...\n", ""),
        clean.replace("---\n", "").replace("...\n", "").trim_end().to_owned(),
        clean.replace('\n', "  \n\n"),
        clean.replace("    PseudoRET", "    ; CHECK: PseudoRET\n    PseudoRET ; done\n# CHECK-NOT: x"),
    ];
    for variant in variants {
        sandbox.write("variant.mir", &variant);
        assert_eq!(sandbox.run("opt -run-pass=none variant.mir").text, expected, "{variant}");
    }
}

#[test]
fn bad_input_is_refused_with_its_place_and_cause() {
    let nested = format!("{HEAD}stack: {}{}\n", "[".repeat(100), "]".repeat(100));
    let inputs: [(&str, Vec<u8>); 19] = [
        ("empty", "".into()),
        ("llvm-ir", "define void @f() {\n  ret void\n}\n".into()),
        ("x86", "# RUN: llc -mtriple=x86_64 -run-pass=none\n---\nname: f\n".into()),
        ("no-target", "name: f\nbody: |\n  bb.0:\n    RET64\n".into()),
        ("processor", "# RUN: llc -mtriple=amdgcn -mcpu=gfx9000\n---\nname: f\n".into()),
        ("utf-16", b"\xff\xfen\0a\0m\0e\0".into()),
        ("opcode", with_body("%0:gpr = ADDX $x10, 1").into()),
        ("register", with_body("%0:gpr = ADDI $x99, 1").into()),
        ("class", with_body("%0:gpx = ADDI $x10, 1").into()),
        ("comma", with_body("%0:gpr = ADDI $x10 1").into()),
        ("number", with_body("%0:gpr = ADDI $x10, 99999999999999999999").into()),
        ("block", with_body("PseudoBR %bb.7").into()),
        ("memory", with_body("SD $x10, $x10, 0 :: (store (s64), align 3)").into()),
        ("bundle", with_body("BUNDLE {").into()),
        ("two-functions", format!("{HEAD}name: g\n").into()),
        ("alias", format!("{HEAD}stack: [ &a 1, *a ]\n").into()),
        ("nesting", nested.into()),
        ("entries", format!("{HEAD}stack: [{}1]\n", "1,\n  ".repeat(600_000)).into()),
        ("bitcode", b"BC\xc0\xde\x35\x14".into()),
    ];
    let sandbox = Sandbox::new();
    let mut messages = String::new();
    for (name, contents) in inputs {
        sandbox.write(&format!("{name}.mir"), contents);
        messages += &sandbox.run(&format!("verify {name}.mir")).expect(2, &format!("error: {name}.mir:")).text;
    }
    sandbox.write("fine.mir", with_body("%0:gpr = ADDI $x10, 1"));
    let commands = [
        "verify missing.mir",
        "opt fine.mir -run-pass=riscv-fold-mask",
        "opt fine.mir -run-pass=si-i1-copies",
        "check fine.mir --llc ./missing",
        "fuzz -run-pass=si-i1-copies -mtriple=riscv64",
        "fuzz --time soon",
        "fuzz --seed 1 --shard 5/4",
        "replay .",
    ];
    for command in commands {
        messages += &format!("\n$ mirsmith {command}\n{}", sandbox.run(command).expect(2, "error: ").text);
    }
    insta::with_settings!({ snapshot_path => repository("snapshots/errors"), prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("messages", messages);
    });
}

#[test]
fn a_file_past_the_size_limit_is_refused_unread() {
    let sandbox = Sandbox::new();
    std::fs::File::create(sandbox.path("huge.mir")).unwrap().set_len(300 << 20).unwrap();
    sandbox.run("verify huge.mir").expect(2, "larger than the limit of 256 MiB");
}

#[test]
fn exit_codes_tell_the_verdicts_apart() {
    let sandbox = Sandbox::new();
    let storing = |value: &str| with_body(&format!("%0:gpr = {value}\n    SD %0, $x10, 0"));
    sandbox.write("twice.mir", storing("ADD $x10, $x10"));
    sandbox.write("shift.mir", storing("SLLI $x10, 1"));
    sandbox.write("wrong.mir", storing("SLLI $x10, 2"));
    sandbox.write("unmodelled.mir", storing("SHA256SIG0 $x10"));
    sandbox.write("malformed.mir", storing("ADD $x10, $x11"));
    sandbox.run("equiv twice.mir shift.mir").expect(0, "ok");
    sandbox.run("equiv twice.mir wrong.mir").expect(1, "first difference");
    sandbox.run("equiv twice.mir unmodelled.mir").expect(3, "SHA256SIG0");
    sandbox.run("verify twice.mir").expect(0, "ok");
    sandbox.run("verify malformed.mir").expect(1, "$x11");
    sandbox.run("run --trace twice.mir").expect(0, "%0 = 0x");
    sandbox.run("check -run-pass=riscv-fold-masks malformed.mir").expect(3, "rejected");
}

#[test]
fn damaged_imported_tables_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("fine.mir", with_body("%0:gpr = ADDI $x10, 1"));
    sandbox.run("verify fine.mir --llvm 90").expect(0, "those of LLVM 23 are used");
    sandbox.write("tables/riscv-90.tables", "mirsmith-tables\n\x07\0\0\0");
    sandbox.run("verify fine.mir --llvm 90").expect(2, "riscv-90.tables: it has format 7");
}

#[test]
#[ignore = "needs llvm-19-dev and a C++ compiler"]
fn importing_gives_the_embedded_tables() {
    let sandbox = Sandbox::new();
    sandbox.run("target import --llvm-config llvm-config-19 --backend riscv").expect(0, "riscv-19.tables");
    let unpacked = |path| zstd::decode_all(&std::fs::read(path).unwrap()[20..]).unwrap();
    assert!(unpacked(sandbox.path("tables/riscv-19.tables")) == unpacked(repository("engine/tables/riscv-19.tables")));
}

#[test]
fn what_the_ir_and_the_spelling_say_about_a_function_is_respected() {
    let sandbox = Sandbox::new();
    let with_ir = |attributes: &str, body: &str| {
        let ir = format!(
            "--- |\n  @g = external global i64\n  define void @f() #0 {{ ret void }}\n  attributes #0 = {{ {attributes} }}\n...\n---\n"
        );
        with_body(body).replace("---\n", &ir)
    };
    let address =
        |symbol| with_ir("nounwind", &format!("%0:gpr = LUI target-flags(riscv-hi) {symbol}\n    SD %0, $x10, 0"));
    sandbox.write("tight.mir", address("@\"g\"+8"));
    sandbox.write("spaced.mir", address("@g + 8"));
    sandbox.run("equiv tight.mir spaced.mir").expect(0, "ok");

    let vector = "%0:vr = PseudoVMV_V_I_M1 $noreg, 1, -1, 6, 0\n    PseudoVSE64_V_M1 %0, $x10, -1, 6";
    sandbox.write("range.mir", with_ir("vscale_range(4,4)", vector));
    sandbox.run("run range.mir --vlen 512").expect(0, "VLEN = 256");
    sandbox.write("features.mir", with_ir("\"target-features\"=\"+zvl512b\"", vector));
    sandbox.run("run features.mir").expect(0, "VLEN = 512");

    // A constant may be loaded once, whatever is stored in between.
    let load = "LD $x10, 0 :: (load (s64) from constant-pool)";
    let around_a_store = |second: &str| {
        with_body(&format!("%0:gpr = {load}\n    SD $x0, $x10, 0\n    %1:gpr = {second}\n    SD %1, $x10, 8"))
    };
    sandbox.write("twice.mir", around_a_store(load));
    sandbox.write("once.mir", around_a_store("COPY %0"));
    sandbox.run("equiv twice.mir once.mir").expect(3, "invariant memory changes");

    sandbox.write("volatile.mir", with_body("%0:gpr = LW $x10, 0 :: (volatile load (s32))\n    SW $x0, $x10, 8"));
    sandbox.write("dropped.mir", with_body("SW $x0, $x10, 8"));
    sandbox.run("equiv volatile.mir dropped.mir").expect(1, "a volatile access changes");
}

#[test]
fn importing_without_headers_names_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.script("llvm-config", "case $1 in --targets-built) echo RISCV ;; *) echo include ;; esac");
    sandbox.run("target import --llvm-config ./llvm-config").expect(2, "LLVM's headers are not in include");
}
