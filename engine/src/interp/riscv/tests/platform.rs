//! The liberties of the hardware, RV32, and what lies outside the instructions.

use super::{function, function_with, symptom};
use crate::interp::{self, Equivalence, Settings, Stop, Symptom};
use crate::target::Target;
use crate::testing;

/// On enough states for the hardware to take its liberties.
fn differs_sometimes(before: &str, after: &str) -> bool {
    match interp::refines(&function(before), &function(after), &Settings { states: 32, ..Settings::default() }) {
        Equivalence::Inconclusive(stop) => panic!("{stop}"),
        verdict => matches!(verdict, Equivalence::Differs(_)),
    }
}

#[test]
fn an_unordered_sum_may_add_in_any_order() {
    let sum =
        |order| format!("$v8 = PseudoVFRED{order}SUM_VS_M1_E32 $noreg, $v8, $v8, 7, 4, 5, 0; PseudoRET implicit $v8");
    assert_eq!([differs_sometimes(&sum('O'), &sum('U')), differs_sometimes(&sum('U'), &sum('O'))], [true, false]);
}

#[test]
fn below_twice_vlmax_the_hardware_chooses_the_length() {
    let store = |avl| format!("PseudoVSE32_V_M1 $v8, $x11, {avl}, 5");
    assert_eq!([5, 4, 8].map(|avl| differs_sometimes(&store(-1), &store(avl))), [true, false, false]);
}

#[test]
fn a_fault_only_first_load_may_stop_early() {
    let length = "%v:vr, %n:gpr = PseudoVLE8FF_V_M1 $noreg, $x11, 8, 3, 0; $x10 = COPY %n";
    assert!(differs_sometimes(length, "$x10 = ADDI $x0, 8"));
}

#[test]
fn rv32_computes_in_32_bits() {
    let result = |code: &str| {
        let target = Target::new("riscv32", "", "+m,+zbb", 22).unwrap();
        let body = format!("$x5 = LUI 524288\n$x6 = ADDI $x0, -1\n$x10 = {code}\nPseudoRET implicit $x10");
        let lines = interp::run(&testing::function(target, &body), &Settings::default(), false).outcome.unwrap();
        u32::from_str_radix(&lines[1][lines[1].len() - 8..], 16).unwrap()
    };
    let cases = [
        ("ADD $x5, $x6", 0x7fff_ffff),
        ("SRLI $x5, 31", 1),
        ("SLL $x6, $x6", 0x8000_0000),
        ("MULHU $x6, $x6", 0xffff_fffe),
        ("DIV $x5, $x6", 0x8000_0000),
        ("DIVU $x6, $x5", 1),
        ("CLZ $x0", 32),
        ("REV8_RV32 $x5", 0x80),
        ("RORI $x5, 4", 0x0800_0000),
    ];
    cases.into_iter().for_each(|(code, expected)| assert_eq!(result(code), expected, "{code}"));
}

#[test]
fn constant_pools_and_jump_tables_have_their_contents() {
    let pooled = |id, value| {
        let header = format!("constants:\n  - {{ id: {id}, value: 'i64 {value}', alignment: 8 }}");
        function_with(&header, &format!("$x5 = PseudoLLA %const.{id}; $x10 = LD $x5, 0"))
    };
    assert_eq!(symptom(&pooled(0, 7), &function("$x10 = ADDI $x0, 7")), None);
    assert_eq!([pooled(1, 7), pooled(0, 8)].map(|after| symptom(&pooled(0, 7), &after)), [None, Some(Symptom::Value)]);

    let switch = |blocks| {
        let header = format!("jumpTable:\n  kind: custom32\n  entries:\n    - {{ id: 0, blocks: [ {blocks} ] }}");
        let code = "successors: %bb.1, %bb.2; $x5 = PseudoLLA %jump-table.0; $x5 = LW $x5, 4; PseudoBRIND $x5, 0; \
            bb.1:; $x10 = ADDI $x0, 1; PseudoRET implicit $x10; bb.2:; $x10 = ADDI $x0, 2; PseudoRET implicit $x10";
        function_with(&header, code)
    };
    let two = function("$x10 = ADDI $x0, 2");
    assert_eq!(symptom(&switch("'%bb.1', '%bb.2'"), &two), None);
    assert_eq!(symptom(&switch("'%bb.2', '%bb.1'"), &two), Some(Symptom::Value));
}

#[test]
fn the_abi_says_how_much_of_a_float_register_is_preserved() {
    let clobbering = |abi: &str| {
        let ir = format!(
            "--- |\n  define void @f() {{ ret void }}\n  !llvm.module.flags = !{{!0}}\n  !0 = !{{i32 1, !\"target-abi\", !\"{abi}\"}}\n...\n---\n"
        );
        let body = "bb.0:\n    liveins: $x10\n    $f8_d = FMV_D_X $x10\n    PseudoRET implicit $x10";
        let [before, after] = [false, true].map(|is_lowered| {
            let text = format!("{ir}name: f\nframeInfo:\n  isCalleeSavedInfoValid: {is_lowered}\nbody: |\n  {body}\n");
            testing::parse(testing::riscv(22), &text)
        });
        symptom(&before, &after)
    };
    assert_eq!(["lp64", "lp64f", "lp64d"].map(clobbering), [None, Some(Symptom::Value), Some(Symptom::Value)]);
}

#[test]
fn an_access_that_only_a_lowered_frame_would_put_below_the_stack_pointer_is_undefined() {
    let target = Target::new("riscv32", "", "", 22).unwrap();
    let stray = "$x5 = LUI 16\n    $x5 = SUB $x2, $x5\n    SW $x0, $x5, 0\n    $x10 = ADDI $x0, 1";
    let text = format!(
        "name: f\nstack:\n  - {{ id: 0, size: 4 }}\nbody: |\n  bb.0:\n    SW $x0, %stack.0, 0\n    {stray}\n    PseudoRET implicit $x10"
    );
    let verdict = interp::is_comparable(&testing::parse(target, &text), &Settings::default());
    assert!(matches!(verdict, Equivalence::Inconclusive(Stop::Undefined(_))), "{verdict:?}");
}

#[test]
fn an_implicit_def_leaves_a_base_pointer_its_value() {
    let with = |line| {
        format!("$x9 = frame-setup ADDI $x2, 0; SW $x10, $x9, 0; {line}; $x10 = LW $x9, 0; PseudoRET implicit $x10")
    };
    assert!(!differs_sometimes(&with(""), &with("$x9_w = IMPLICIT_DEF")));
}

#[test]
fn a_far_jump_names_its_block_behind_target_flags() {
    let returning = |jump: &str, value| {
        let text = format!(
            "name: f\nbody: |\n  bb.0:\n    {jump} %bb.2\n  bb.1:\n    PseudoRET\n  \
             bb.2:\n    $x10 = ADDI $x0, {value}\n    PseudoRET implicit $x10"
        );
        testing::parse(testing::riscv(22), &text)
    };
    let far = |value| returning("dead $x11 = PseudoJump target-flags(riscv-call)", value);
    assert_eq!(crate::verify::verify(&far(1), crate::verify::Rules::Strict), []);
    assert_eq!([1, 2].map(|value| symptom(&returning("PseudoBR", 1), &far(value))), [None, Some(Symptom::Value)]);
}

#[test]
fn a_large_realigned_frame_is_followed_on_rv32() {
    let target = Target::new("riscv32", "", "+m", 22).unwrap();
    let text = "name: f
tracksRegLiveness: true
frameInfo: { stackSize: 20480 }
stack:
  - { id: 0, offset: -20480, size: 20000, alignment: 4096 }
body: |
  bb.0:
    liveins: $x10
    $x7 = frame-setup ADDI $x2, 0
    $x5 = frame-setup LUI 5
    $x2 = frame-setup SUB $x2, $x5
    $x6 = frame-setup SRLI $x2, 12
    $x2 = frame-setup SLLI $x6, 12
    $x6 = ADD $x2, $x5
    SW $x10, $x6, -488
    $x10 = LW $x6, -488
    $x2 = frame-destroy ADDI $x7, 0
    PseudoRET implicit $x10
";
    let [right, wrong] = [text, &text.replace("LW $x6, -488", "LW $x6, -484")].map(|it| testing::parse(target, it));
    assert_eq!([&right, &wrong].map(|after| symptom(&right, after).is_some()), [false, true]);
}

#[test]
fn an_input_that_leaves_the_stack_pointer_moved_excuses_no_other_register() {
    let strays = "$x2 = ADDI $x2, -16";
    let framed = format!("$x2 = frame-setup ADDI $x2, -16; {strays}; $x9 = ADDI $x0, 1");
    let verdict = interp::refines(&function(strays), &function(&framed), &Settings::default());
    assert!(matches!(&verdict, Equivalence::Inconclusive(why) if why.to_string().contains("without saying so")));
}

#[test]
fn a_conditional_store_may_fail_and_must_then_be_tried_again() {
    let atomic = |code: &str| {
        let body = format!(
            "bb.0:\n  liveins: $x10, $x11\nbb.1:\n  liveins: $x10, $x11\n  {}\nbb.2:\n  liveins: $x12\n  PseudoRET implicit $x12",
            code.replace("; ", "\n  ")
        );
        testing::function(Target::new("riscv32", "", "+a", 22).unwrap(), &body)
    };
    let swap = atomic("$x12 = AMOSWAP_W $x11, $x10");
    let is_wrong = |status: &str, retry: &str| {
        let after =
            atomic(&format!("$x12 = LR_W $x10; {status} = SC_W $x11, $x10; {}", retry.replace("STATUS", status)));
        matches!(
            interp::refines(&swap, &after, &Settings { states: 32, ..Settings::default() }),
            Equivalence::Differs(_)
        )
    };
    let retry = "BNE STATUS, $x0, %bb.1";
    assert_eq!([is_wrong("$x13", retry), is_wrong("$x13", ""), is_wrong("$x11", retry)], [false, true, true]);
}

#[test]
fn a_pointer_that_is_rounded_down_may_have_low_bits() {
    let byte = |shift| format!("$x5 = ANDI $x11, -4; $x5 = LW $x5, 0; $x6 = ANDI $x11, 3; $x10 = SRL $x5, {shift}");
    assert!(differs_sometimes(&byte("$x6"), &byte("$x0")));
}

#[test]
fn the_low_part_of_a_symbols_address_counts() {
    let load = |low| format!("$x5 = LUI target-flags(riscv-hi) &a; $x10 = LW $x5, {low}");
    assert!(differs_sometimes(&load("target-flags(riscv-lo) &a"), &load("0")));
}

#[test]
fn an_allocation_of_negative_size_decides_nothing() {
    let header = "stack:\n  - { id: 0, type: variable-sized }";
    let outcome = |by| {
        let function = function_with(header, &format!("$x2 = ADDI $x2, {by}"));
        interp::run(&function, &Settings::default(), false).outcome.err()
    };
    assert_eq!([-16, 16].map(outcome), [None, Some(Stop::Undefined("a dynamic allocation has a negative size"))]);
}
