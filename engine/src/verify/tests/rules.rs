//! One small case for each rule.
//!
//! A case starts with `== TARGET RELEASE: TITLE`. Lines that start with `+ ` go into the header,
//! and the others are the body. A title that starts with `valid` or `strict` says so about llc.

use std::fmt::Write;

use super::through_llc;
use crate::mir::{Function, Property};
use crate::testing;
use crate::verify::{Rules, disconnected_registers, verify};

const GROUPS: [(&str, &str); 7] = [
    ("operands", include_str!("cases/operands.txt")),
    ("header", include_str!("cases/header.txt")),
    ("control", include_str!("cases/control.txt")),
    ("liveness", include_str!("cases/liveness.txt")),
    ("generic", include_str!("cases/generic.txt")),
    ("riscv", include_str!("cases/riscv.txt")),
    ("amdgpu", include_str!("cases/amdgpu.txt")),
];

fn cases(text: &str) -> impl Iterator<Item = (&str, Function)> {
    text.split("== ").skip(1).map(|case| {
        let (heading, lines) = case.split_once('\n').unwrap();
        let (target, title) = heading.split_once(": ").unwrap();
        let target = match target.split_once(' ').unwrap() {
            ("riscv", release) => testing::riscv(release.parse().unwrap()),
            (cpu, release) => testing::amdgpu(cpu, release.parse().unwrap()),
        };
        let header: String = lines.split_inclusive('\n').filter_map(|line| line.strip_prefix("+ ")).collect();
        let body: String =
            lines.lines().filter(|line| !line.starts_with('+')).map(|line| format!("  {line}\n")).collect();
        let label = if body.starts_with("  bb.") { "" } else { "  bb.0:\n" };
        let mut function = testing::parse(target, &format!("name: f\n{header}body: |\n{label}{body}"));
        if function.header.property(Property::TracksRegLiveness).is_none() {
            function.header.set_property(Property::TracksRegLiveness, Some(true));
        }
        (title, function)
    })
}

#[test]
fn each_case_breaks_its_rule() {
    for (group, text) in GROUPS {
        let mut report = String::new();
        for (title, function) in cases(text) {
            let (llvm, strict) = (verify(&function, Rules::Llvm), verify(&function, Rules::Strict));
            assert_eq!(llvm.is_empty(), title.starts_with("valid") || title.starts_with("strict"), "{title}: {llvm:?}");
            assert_eq!(strict.is_empty(), title.starts_with("valid"), "{title}: {strict:?}");
            writeln!(report, "{title}").unwrap();
            for violation in if llvm.is_empty() { strict } else { llvm } {
                writeln!(report, "    {}", violation.describe(&function)).unwrap();
            }
        }
        testing::snapshot("verify", group, &report);
    }
}

#[test]
#[ignore = "needs llc-22 and llc-19"]
fn llc_judges_each_case_as_we_do() {
    let disagrees = |function: &Function| {
        through_llc(std::slice::from_ref(function), &["-run-pass=none"]).1.is_empty()
            != verify(function, Rules::Llvm).is_empty()
    };
    let all = GROUPS.iter().flat_map(|group| cases(group.1));
    assert_eq!(all.filter(|case| disagrees(&case.1)).map(|case| case.0).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_register_is_disconnected_when_its_definitions_share_no_read() {
    let disconnected = |body: &str| {
        let function = testing::function(testing::riscv(22), body);
        disconnected_registers(&function).into_iter().map(|reg| function.reg_text(reg)).collect::<Vec<_>>().join(" ")
    };
    let redefined = |second| format!("%0:gpr = ADDI $x0, 1\n$x10 = COPY %0\n%0 = {second}\nPseudoRET implicit %0");
    assert_eq!(disconnected(&redefined("ADDI $x0, 2")), "%0");
    assert_eq!(disconnected(&redefined("ADDI %0, 2")), "");
    let branches = |exit| {
        format!("bb.0:\n%0:gpr = ADDI $x0, 1\nBEQ %0, $x0, %bb.2\nbb.1:\n%0 = ADDI $x0, 2\nbb.2:\nPseudoRET {exit}")
    };
    assert_eq!(disconnected(&branches("implicit %0")), "");
    assert_eq!(disconnected(&branches("")), "%0");
}

#[test]
fn a_read_that_its_definition_does_not_dominate_is_found_among_many_blocks() {
    let chain = |skip_to: usize| {
        let middle: String = (2..100).map(|number| format!("bb.{number}:\n")).collect();
        let entry = format!("bb.0:\nBEQ $x0, $x0, %bb.{skip_to}\nbb.1:\n");
        let body = format!("{entry}{middle}bb.100:\n%0:gpr = ADDI $x0, 1\nbb.101:\nPseudoRET implicit %0");
        verify(&testing::function(testing::riscv(22), &body), Rules::Llvm).len()
    };
    assert_eq!((chain(100), chain(101)), (0, 1));
}
