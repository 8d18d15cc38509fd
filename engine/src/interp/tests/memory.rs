//! Aliasing, constants, volatile accesses and start states.

use super::Verdict::{Differs, Refines};
use super::{Context, check};
use crate::interp::{Equivalence, Settings, Stop, is_comparable};

#[test]
fn accesses_may_be_reordered_only_where_the_ir_keeps_them_apart() {
    const METADATA: &str = "!0 = !{!\"root\"}\n!1 = !{!\"int\", !0, i64 0}\n!2 = !{!\"float\", !0, i64 0}
!3 = !{!1, !1, i64 0}\n!4 = !{!2, !2, i64 0}\n!5 = distinct !{!5}\n!6 = distinct !{!6, !5}\n!7 = !{!6}";
    let cases = [
        ("", "", "", Differs),
        ("noalias", "", "", Refines),
        ("", ", !tbaa !3", ", !tbaa !4", Refines),
        ("", ", !tbaa !3", ", !tbaa !3", Differs),
        ("", ", !alias.scope !7", ", !noalias !7", Refines),
    ];
    for (attribute, of_load, of_store, expected) in cases {
        let ir = format!("define void @f(i32 %a, i32 %b, ptr {attribute} %p, ptr %q) {{ ret void }}\n{METADATA}");
        let load = format!("load A, P, 0 :: (load (s32) from %ir.p{of_load})");
        let store = format!("store B, Q, 0 :: (store (s32) into %ir.q{of_store})");
        Context { ir: &ir, keys: "" }.check(
            &format!("{load}; {store}; ret A"),
            &format!("{store}; {load}; ret A"),
            expected,
        );
    }
}

#[test]
fn a_constant_global_has_its_contents() {
    for (kind, value, expected) in [("constant", 7, Refines), ("constant", 5, Differs), ("global", 7, Differs)] {
        let ir = format!("@t = {kind} [2 x i32] [i32 5, i32 7]\n@p = constant ptr @t\ndefine void @f() {{ ret void }}");
        let before = "call @g; la P, @p; loadp P, P; load A, P, 4; ret A";
        Context { ir: &ir, keys: "" }.check(before, &format!("call @g; li A, {value}; ret A"), expected);
    }
}

#[test]
fn an_invariant_load_may_cross_a_call_and_hides_nothing_else() {
    let (load, store) = ("la P, @x; load S, P, 0 :: (invariant load (s32))", "la P, @y; li T, 1; store T, P, 0");
    let before = format!("{store}; call @g; {load}; mv A, S; ret A");
    check(&before, &format!("{load}; {store}; call @g; mv A, S; ret A"), Refines);
    check(&before, &format!("call @g; {store}; {load}; mv A, S; ret A"), Differs);
}

#[test]
fn a_volatile_access_may_lose_its_mark_but_must_happen() {
    let (volatile, bare, plain) =
        ("store A, P, 0 :: (volatile store (s32))", "store A, P, 0", "store A, P, 0 :: (store (s32))");
    let merged = "store A, P, 0 :: (volatile store (s32)), (store (s32))";
    let code = |first: &str, second: &str| format!("{first}; {second}; ret A");
    check(&code(volatile, plain), &code(bare, merged), Refines);
    check(&code(plain, volatile), &code(bare, volatile), Refines);
    check(&code(volatile, volatile), &code(bare, ""), Differs);
    check(&code(volatile, bare), &code(plain, "store A, P, 4"), Differs);
    check(&code(plain, ""), &code(volatile, ""), Differs);
}

#[test]
fn a_loaded_pointer_is_usable() {
    let code = |offset| format!("loadp P, P; loadp P, P; load A, P, {offset} :: (load (s32), align 64); ret A");
    check(&code(0), &code(64), Differs);
    check(&code(0), &code(0), Refines);
}

#[test]
fn a_loaded_loop_bound_is_small_and_a_fixed_one_gets_a_long_run() {
    let count = |bound, step| {
        format!("{bound}; li A, 0; bb.1:; addi A, A, {step}; addi B, B, -1; bne B, 0, %bb.1; bb.2:; ret A")
    };
    for bound in ["la P, @n; load B, P, 0", "li B, 10000"] {
        check(&count(bound, 1), &count(bound, 2), Differs);
    }
}

#[test]
fn an_input_takes_the_constants_that_it_is_compared_with() {
    check("li T, 0; bne A, 1234, %bb.2; bb.1:; li T, 1; bb.2:; mv A, T; ret A", "li A, 0; ret A", Differs);
}

#[test]
fn a_function_whose_stores_are_never_reached_is_not_compared() {
    let target = crate::testing::riscv(22);
    let function =
        Context::default().function("li A, 0; bne A, 1, %bb.2; bb.1:; store A, P, 0; bb.2:; PseudoRET", target);
    assert!(matches!(is_comparable(&function, &Settings::default()), Equivalence::Inconclusive(Stop::Unreached)));
}

#[test]
fn a_fast_math_flag_frees_a_result() {
    let code = |flag, extra| format!("li A, 0; fmul A, {flag}; {extra}; store A, P, 0; ret B");
    check(&code("nsz", ""), &code("nofpexcept", "li A, 1"), Refines);
    // A product is rounded as usual, unless there is another instruction to combine it with.
    let squared = |times, extra| {
        format!(
            "li A, 2047; addi A, A, 2046; {}; {extra}; store A, P, 0; ret B",
            vec!["fmul A, contract"; times].join("; ")
        )
    };
    check(&squared(1, ""), &squared(1, "li A, 1"), Differs);
    check(&squared(2, ""), &squared(2, "li A, 1"), Refines);
    check(&code("nnan", ""), &code("nofpexcept", "li A, 1"), Differs);
}
