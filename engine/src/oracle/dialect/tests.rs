use super::*;
use crate::generate::{Form, Recipe, Shape};
use crate::interp::{self, Settings};
use crate::testing;

fn targets(llvm: u32) -> [Target; 3] {
    let with_branches = Target::new("riscv64", "", "+v,+m,+d,+zbb,+short-forward-branch-ialu", 22).unwrap();
    [with_branches, testing::amdgpu("gfx900", 22), testing::amdgpu("gfx1030", 22)]
        .map(|target| target.counterpart(llvm.into()).unwrap())
}

/// The memory that `function` leaves, with `?` for what is undefined.
fn stored(function: &Function) -> Option<Vec<String>> {
    let observed = interp::run(function, &Settings::default(), false).outcome.ok()?;
    Some(observed.into_iter().filter(|line| line.starts_with("memory")).collect())
}

#[test]
fn translated_functions_verify_and_do_the_same() {
    let pairs = [19, 20, 21, 23].into_iter().flat_map(|llvm| targets(22).into_iter().zip(targets(llvm)));
    let (mut tried, mut compared) = (0, 0);
    for (from, to) in pairs.flat_map(|(one, other)| [(one, other), (other, one)]) {
        for index in 0..testing::count(20) as u64 {
            tried += 1;
            let function = Recipe { target: from, pass: "", form: Form::Ssa, shape: Shape::Pipeline }.nth(1, index);
            let Ok(moved) = translate(&function, to) else { continue };
            let Some((before, after)) = stored(&function).zip(stored(&moved)) else { continue };
            let agree =
                |(a, b): (&String, &String)| a.chars().zip(b.chars()).all(|(a, b)| a == b || a == '?' || b == '?');
            assert!(before.len() == after.len() && before.iter().zip(&after).all(agree), "{function}{moved}");
            compared += 1;
        }
    }
    assert!(compared * 10 >= tried * 8, "only {compared} of {tried} were translated and compared");
}

const PREDICATED: &str = "\
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10, $x11, $x12
    ; CHECK: PseudoCCSUB
    $x12 = PseudoCCSUB $x10, $x11, 2, $x12, $x11, $x10
    PseudoRET implicit $x12
";

#[test]
fn a_condition_becomes_the_branch_that_skips() {
    let (old, new) = (testing::riscv(22), testing::riscv(23));
    let function = testing::parse(old, PREDICATED);
    let moved = translate(&function, new).unwrap();
    let skip = new.opcode("BGE").unwrap().index();
    assert!(moved.to_string().contains(&format!("PseudoCCSUB $x12, $x11, $x10, {skip}, $x10, $x11")), "{moved}");
    assert_eq!(translate(&moved, old).unwrap().to_string(), function.to_string());
}

const NEWEST: &str = "\
name: f
isSSA: false
frameInfo:
  framePointerPolicy: none
  stackSize: 16
  savePoint:
    - point: '%bb.0'
body: |
  bb.0:
    frame-setup CFI_INSTRUCTION llvm_register_pair $pc_reg, $sgpr30, 32, $sgpr31, 32
    $vgpr0 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec :: (\"amdgpu-thread-private\" load (s32))
    S_ENDPGM 0
";

#[test]
fn an_older_release_gets_only_the_syntax_that_it_reads() {
    let function = testing::parse(testing::amdgpu("gfx900", 23), NEWEST);
    let text = translate(&function, testing::amdgpu("gfx900", 19)).unwrap().to_string();
    for gone in ["isSSA", "framePointerPolicy", "CFI_INSTRUCTION", "thread-private", "point:"] {
        assert!(!text.contains(gone), "{text}");
    }
    assert!(["stackSize: 16", "savePoint: '%bb.0'", "(load (s32))"].iter().all(|kept| text.contains(kept)), "{text}");
}

#[test]
fn mir_of_another_release_is_named_with_its_line() {
    let found = |text: &str, target| other_release(text, target).map(|other| (other.llvm, other.line));
    assert_eq!(found(PREDICATED, testing::riscv(23)), Some((22, 7)));
    assert_eq!(found(&format!("\u{feff}{}", PREDICATED.replace('\n', "\r\n")), testing::riscv(23)), Some((22, 7)));
    // This one differs only in the meaning of its operands.
    let conditional_move =
        PREDICATED.replace("CCSUB $x10, $x11, 2, $x12, $x11, $x10", "CCMOVGPR $x12, $x11, 2, $x12, $x10");
    assert_eq!(found(&conditional_move, testing::riscv(23)), Some((22, 7)));
    assert_eq!(found(NEWEST, testing::amdgpu("gfx900", 22)), Some((23, 4)));
    let renamed = "name: f\nbody: |\n  bb.0:\n    $v0 = PseudoVMXOR_MM_MF4 $v0, $v0, -1, 0\n";
    assert_eq!(found(renamed, testing::riscv(22)), Some((19, 4)));
    assert_eq!(found(PREDICATED, testing::riscv(22)), None);
    assert_eq!(found(&PREDICATED.replace("CCSUB", "CCSUBB"), testing::riscv(23)), None);
}

#[test]
fn what_llc_cannot_read_back_is_dropped() {
    let printed = |id| {
        let text = format!(
            "name: f\nstack:\n  - {{ id: {id}, size: 4 }}\nmachineFunctionInfo:\n  scavengeFI: '%stack.{id}'\n  occupancy: 8\n\
             body: |\n  bb.0:\n    CFI_INSTRUCTION llvm_def_aspace_cfa <badreg>, 0, 6\n    CFI_INSTRUCTION undefined $vgpr0\n"
        );
        let mut function = testing::parse(testing::amdgpu("gfx900", 23), &text);
        make_rereadable(&mut function);
        ["<badreg>", "undefined $vgpr0", "scavengeFI", "occupancy"].map(|part| function.to_string().contains(part))
    };
    assert_eq!([printed(0), printed(3)], [[false, true, true, true], [false, true, false, true]]);
}

#[test]
fn new_instruction_flags_are_read() {
    let text = |flag| format!("name: f\nbody: |\n  bb.0:\n    $x10 = {flag} COPY $x11\n");
    let split = testing::parse(testing::riscv(23), &text("lr-split"));
    assert!(split.to_string().contains("lr-split COPY"));
    assert!(translate(&split, testing::riscv(22)).unwrap().to_string().contains("= COPY"));
    let is_read = |llvm| crate::mir::Module::parse(&text("not-yet-invented"), testing::riscv(llvm)).is_ok();
    assert_eq!([is_read(23), is_read(99)], [false, true]);
}

#[test]
fn named_waits_become_the_numbers_that_llc_23_prints_so() {
    for (cpu, named, number) in [
        ("gfx900", "S_WAITCNT .Lgkmcnt_0", 49279),
        ("gfx900", "S_WAITCNT .Vmcnt_7_Lgkmcnt_3", 887),
        ("gfx1030", "S_WAITCNT_soft .Vmcnt_1_Lgkmcnt_15", 3953),
        ("gfx1100", "S_WAITCNT .Vmcnt_0", 1015),
        ("gfx1100", "S_WAITCNT .AllOff", 0xfff7),
        ("gfx1100", "S_WAITCNT_DEPCTR .VaVdst_0_SaSdst_0", 0x0f9e),
    ] {
        let moved = translate(&testing::function(testing::amdgpu(cpu, 23), named), testing::amdgpu(cpu, 22)).unwrap();
        assert_eq!(moved[moved.all_insts().next().unwrap()].imm(0), Some(number), "{named}");
    }
}
