use super::*;

/// For each llc command, its pass and the lines of its input that are no comments, or why it is skipped.
fn read(test: &str) -> Vec<String> {
    let describe = |command: Command| match command.input {
        Ok(input) => {
            let text = input.text("t.mir".as_ref(), test, None).map_or_else(|error| error.to_string(), Into::into);
            let lines: Vec<_> = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
            format!("{}: {}", command.flags.unwrap().invocation().passes.name(), lines.join(" "))
        }
        Err(skip) => skip.to_string(),
    };
    commands(test, Features::default()).into_iter().map(describe).collect()
}

#[test]
fn text_is_followed_through_pipes_and_files() {
    let test = r#"# RUN: mkdir -p %t && llc -run-pass=a %s -o - 2>&1 | FileCheck %s
# RUN: sed -e 's/X\(L*\)/\1&/g' -e '/^drop/d' %s \
# RUN:   | llc -run-pass b -x mir -o %t.out
# RUN: cat %s > %t.x; echo 'one more' >> %t.x
# RUN: env A=1 mirsmith check -run-pass=c<%t.x
# RUN: llc-22 -run-pass=d %t.out
XLL X
drop
"#;
    let needs_llc = "d: its input is made by an LLVM tool, which needs --llc";
    assert_eq!(read(test), ["a: XLL X drop", "b: LLXLL X", "c: XLL X drop one more", needs_llc]);
    assert_eq!(read(&test.replace('\n', "\r\n"))[..2], read(test)[..2]);
}

#[test]
fn parts_are_cut_out_and_keep_their_line_numbers() {
    let test = "# RUN: split-file %s %t\n# RUN: llc -run-pass=a %t/b.mir\n# RUN: cd %t && llc a.mir\n#--- a.mir\none\n#--- b.mir\ntwo\n";
    assert_eq!(read(test), ["a: two", "pipeline: one"]);
    let input = commands(test, Features::default()).remove(0).input.unwrap();
    assert_eq!(input.text("t".as_ref(), test, None).unwrap().lines().position(|line| line == "two"), Some(6));
}

#[test]
fn conditions_and_definitions_are_expanded() {
    let test = "# DEFINE: %{pass} = a\n# DEFINE: %{run} = llc -run-pass=%{pass} %s\n# RUN: %{run}\n# REDEFINE: %{pass} = b\n\
                # RUN: %if !asserts && (x || riscv-registered-target) %{ %if asserts %{ no %} %else %{ %{run} %} %}\n\
                # RUN: %if asserts %{ llc -run-pass=c %s %}\nx\n";
    assert_eq!(read(test), ["a: x", "b: x"]);
    assert_eq!(commands(test, Features { asserts: true }).len(), 2);
}

#[test]
fn what_is_not_run_is_named() {
    let rows = [
        ("not --crash llc %s", "llc is expected to fail"),
        ("llc %s\n# XFAIL: *", "llc is expected to fail"),
        ("awk 1 %s | llc", "its input passes through `awk`"),
        ("llc $(touch x) %s", "the shell syntax `$(` is not supported"),
        ("timeout 10 /usr/bin/llc-22 %s", "llc is run by `timeout`"),
        ("%llc_dwarf %s", "the substitution `%llc_dwarf` is not known"),
        ("true\n# TODO(x) RUN: %{llc} %s", "the substitution `%{llc}` is not known"),
        ("sh -c 'llc %s'", "llc is run by `sh`"),
        ("sed 'w /tmp/x' %s | llc", "the sed script `w /tmp/x` is not supported"),
        ("llc -mcpu=%{cpu} %s", "the substitution `%{cpu}` is not known"),
        ("llc %t.ll", "no RUN line that is understood makes its input `%t.ll`"),
        ("opt -load-pass-plugin=x.so %s | llc", "`-load-pass-plugin=x.so` could load code"),
        (&("cp %s %t;".to_owned() + &"cat %t %t > %t;".repeat(99) + "llc %t"), "it is too long"),
    ];
    for (line, expected) in rows {
        let found = read(&format!("# RUN: {line}\n"));
        assert!(matches!(&found[..], [only] if only.starts_with(expected)), "{line}: {found:?}");
    }
}
