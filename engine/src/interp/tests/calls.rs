//! Calls, returns and frames.

use super::Verdict::{Differs, Refines};
use super::{Context, check};

const OBJECTS: Context =
    Context { ir: "", keys: "stack:\n  - { id: 0, size: 8, alignment: 8 }\n  - { id: 1, size: 8, alignment: 8 }" };

#[test]
fn a_callee_reads_an_object_whose_address_it_gets() {
    let passing = |store| format!("{store}; addi A, %stack.0, 0; call @g; ret A");
    OBJECTS.check(&passing("spill B, %stack.0, 4"), &passing(""), Differs);
    OBJECTS.check(&passing("spill B, %stack.1, 4"), &passing(""), Refines);
    let lowered = |offset| format!("enter; local A, 8; spill B, A, {offset}; call @g; leave; ret A");
    OBJECTS.check(&passing("spill B, %stack.0, 4"), &lowered(4), Refines);
    OBJECTS.check(&passing("spill B, %stack.0, 4"), &lowered(0), Differs);
}

#[test]
fn a_callee_writes_an_object_that_escaped_earlier_or_through_another() {
    let escapes = ["addi A, %stack.0, 0", "addi A, %stack.0, 0; spillp A, %stack.1, 0; addi A, %stack.1, 0"];
    for escape in escapes {
        let code = |end| format!("{escape}; call @g; li T, 7; spill T, %stack.0, 0; call @h; {end}; ret A");
        OBJECTS.check(&code("reload A, %stack.0, 0"), &code("reload A, %stack.0, 0"), Refines);
        OBJECTS.check(&code("reload A, %stack.0, 0"), &code("li A, 7"), Differs);
    }
}

#[test]
fn a_callee_can_compare_the_addresses_that_it_gets() {
    let twice = |second| format!("addi A, %stack.0, 0; call @g; addi A, {second}; call @h; ret A");
    let lowered = |second| format!("enter; local A, 8; call @g; local A, {second}; call @h; leave; ret A");
    OBJECTS.check(&twice("%stack.0, 4"), &lowered(12), Refines);
    OBJECTS.check(&twice("%stack.0, 4"), &lowered(16), Differs);
    OBJECTS.check(&twice("%stack.0, 0"), &twice("%stack.1, 0"), Differs);
    OBJECTS.check(&twice("%stack.1, 0"), &lowered(16), Refines);
    OBJECTS.check(&twice("%stack.1, 0"), &lowered(12), Differs);
}

#[test]
fn an_epilogue_leaves_the_callers_frame_alone() {
    let code = |offset| format!("enter; local T, {offset}; spill B, T, 0; leave; ret A");
    check("ret A", &code(8), Refines);
    // The stack grows down on one backend and up on the other, so one of these stores is in the caller's frame.
    check("ret A", "enter; local T, 40; spill B, T, 0; local T, -8; spill B, T, 0; leave; ret A", Differs);
}

#[test]
fn a_call_goes_to_the_same_offset_from_its_symbol() {
    check("call @g; ret A", "call @g + 8; ret A", Differs);
}

#[test]
fn objects_may_share_a_slot_only_outside_their_lifetimes() {
    let code = |end, second| {
        format!(
            "LIFETIME_START %stack.0; addi A, %stack.0, 0; call @g; {end}
            ; spill A, {second}, 0; call @h; reload A, {second}, 0; ret A"
        )
    };
    OBJECTS.check(&code("LIFETIME_END %stack.0", "%stack.1"), &code("", "%stack.0"), Refines);
    OBJECTS.check(&code("", "%stack.1"), &code("", "%stack.0"), Differs);
}

#[test]
fn a_dynamic_object_escapes_like_any_other() {
    let dynamic = Context { keys: "stack:\n  - { id: 0, type: variable-sized, alignment: 1 }", ..Context::default() };
    let code = |store| format!("alloca A; {store}; call @g; ret A");
    dynamic.check(&code("spill B, A, 4"), &code("spill B, A, 4"), Refines);
    dynamic.check(&code("spill B, A, 4"), &code(""), Differs);
    dynamic.check(&code(""), &code("").replace("alloca", "beyond"), Differs);
}

#[test]
fn arguments_on_the_stack_are_compared_and_defined() {
    check("argument B; call @g; ret A", "argument B; call @g; ret A", Refines);
    check("argument B; call @g; ret A", "argument A; call @g; ret A", Differs);
    let incoming = Context { keys: "fixedStack:\n  - { id: 0, offset: 0, size: 8 }", ..Context::default() };
    incoming.check("reload A, %fixed-stack.0, 0; ret A", "reload A, %fixed-stack.0, 4; ret A", Differs);
}

#[test]
fn what_is_computed_from_a_frame_address_is_up_to_frame_lowering() {
    for number in ["addi A, A, 100", "srli A, A, 5; andi A, A, 1"] {
        let code = |address, end| format!("{address}; {number}; store B, P, 0; {end}; ret A");
        OBJECTS.check(&code("addi A, %stack.0, 0", ""), &code("enter; local A, 8", "leave"), Refines);
    }
}

#[test]
fn a_result_is_in_the_register_that_the_input_names() {
    check("addi A, B, 1; ret A", "addi T, B, 1; ret T", Differs);
}

#[test]
fn the_callers_registers_are_restored_whatever_the_input_did() {
    let before = "mv S, B; mv A, S; ret A";
    check(before, "enter; mv A, B; leave; ret A", Refines);
    check(before, "enter; mv S, B; mv A, S; leave; ret A", Differs);
    check(before, "enter; mv A, B; ret A", Differs);
    check(before, "round 1; mv A, B; ret A", Differs);
}

#[test]
fn arguments_and_results_keep_their_attributes() {
    let cases = [
        ("i8", "signext", "sext8 A, A", Refines),
        ("i8", "zeroext", "andi A, A, 255", Refines),
        ("i32", "range(i32 0, 8)", "andi A, A, 7", Refines),
        ("i8", "zeroext", "sext8 A, A", Differs),
        ("i8", "", "andi A, A, 255", Differs),
    ];
    for (ty, attribute, dropped, expected) in cases {
        let ir = format!("define void @f({ty} {attribute} %a) {{ ret void }}\ndeclare {attribute} {ty} @g()");
        for source in ["", "call @g"] {
            let code = |rewrite| format!("{source}; {rewrite}; la P, @x; store A, P, 0; ret P");
            Context { ir: &ir, keys: "" }.check(&code(dropped), &code(""), expected);
        }
    }
}

#[test]
fn a_callee_touches_the_memory_that_its_attributes_allow() {
    let ir = "define void @f() { ret void }\ndeclare i32 @reads() memory(read)\ndeclare i32 @writes()";
    let context = Context { ir, keys: "" };
    let (load, store) = ("la P, @x; load S, P, 0", "la P, @x; li T, 1; store T, P, 0");
    for (access, callee, expected) in [(load, "reads", Refines), (load, "writes", Differs), (store, "reads", Differs)] {
        let code = |first: &str, second: &str| format!("li S, 0; {first}; {second}; mv A, S; ret A");
        context.check(&code(access, &format!("call @{callee}")), &code(&format!("call @{callee}"), access), expected);
    }
}

#[test]
fn only_in_a_strictfp_function_does_a_callee_change_the_rounding_mode() {
    for (attribute, expected) in [("", Refines), ("strictfp", Differs)] {
        let ir = format!("define void @f() {attribute} {{ ret void }}");
        Context { ir: &ir, keys: "" }.check("round 1; call @g; round 1; ret A", "round 1; call @g; ret A", expected);
    }
}

#[test]
fn nothing_counts_after_a_call_that_does_not_return() {
    let before = "bne A, 3, %bb.2; bb.1:; successors:; call @abort; bb.2:; ret A";
    check(before, "bne A, 3, %bb.2; bb.1:; call @abort; bb.2:; ret A", Refines);
    check(before, "ret A", Differs);
}

#[test]
fn an_escaped_object_keeps_its_alignment() {
    let lowered = |offset| format!("enter; local A, {offset}; call @g; leave; ret A");
    OBJECTS.check("addi A, %stack.0, 0; call @g; ret A", &lowered(8), Refines);
    OBJECTS.check("addi A, %stack.0, 0; call @g; ret A", &lowered(4), Differs);
}

#[test]
fn a_buffer_that_is_aligned_by_hand_gives_no_alarm() {
    let buffer = Context { ir: "", keys: "stack:\n  - { id: 0, size: 24, alignment: 1 }" };
    let code = |address| format!("{address}; addi A, A, 15; andi A, A, -16; call @g");
    let lowered =
        format!("enter; local T, 28; spill B, T, 0; {}; local T, 28; reload A, T, 0; leave; ret A", code("local A, 1"));
    let before = format!("mv S, B; {}; mv A, S; ret A", code("addi A, %stack.0, 0"));
    buffer.check_each(&before, &lowered, |outcome| !matches!(outcome, Some(Differs)));
}

#[test]
fn a_callee_may_overwrite_its_arguments_on_the_stack() {
    let twice = |again| format!("mv S, B; argument S; call @g; {again}; call @g; ret A");
    check(&twice("argument S"), &twice("argument S"), Refines);
    check(&twice("argument S"), &twice(""), Differs);
}
