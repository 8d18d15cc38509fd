//! Instructions without a model, and inline assembly.

use super::Verdict::{Differs, Refines, Rewritten};
use super::check;

#[test]
fn an_unmodelled_instruction_may_move_and_must_keep_its_operands() {
    check("mv T, B; pure A, T; addi A, A, 1; ret A", "pure T, B; addi A, T, 1; ret A", Refines);
    check("pure A, B; ret A", "pure A, A; ret A", Differs);
}

#[test]
fn a_rewrite_that_may_use_its_meaning_decides_nothing() {
    check("pure A, B; ret A", "other A, B; ret A", Rewritten);
    check("pure A, B; ret A", "mv A, B; ret A", Rewritten);
    // It may give a small result, and it may ignore the high bits of its source.
    check("pure A, B; andi A, A, 255; ret A", "pure A, B; ret A", Rewritten);
    check("andi B, B, 255; pure A, B; ret A", "pure A, B; ret A", Rewritten);
    check("pure B, B; pure A, B; ret A", "pure A, B; ret A", Rewritten);
}

#[test]
fn a_bug_next_to_an_unmodelled_instruction_is_found() {
    let code = |constant| format!("pure T, B; store T, P, 0; addi A, A, {constant}; ret A");
    check(&code(1), &code(2), Differs);
}

#[test]
fn an_unmodelled_effect_is_never_ignored() {
    check("effect; ret A", "effect; ret A", Refines);
    check("effect; ret A", "ret A", Rewritten);
    check("amo A, P; ret B", "amo B, P; ret B", Differs);
    check("amo A, P; load A, Q, 0; ret A", "load T, Q, 0; amo A, P; mv A, T; ret A", Rewritten);
}

#[test]
fn inline_assembly_reads_its_inputs_and_defines_its_outputs() {
    check("asm x, 1, T, B; mv A, T; ret A", "asm x, 1, A, B; ret A", Refines);
    check("asm x, 1, T, B; ret A", "asm x, 1, T, A; ret A", Differs);
    check("asm x, 1, T, B; ret A", "ret A", Differs);
    // Without side effects it is a function like any other.
    check("asm x, 0, T, B; asm x, 0, A, B; ret A", "asm x, 0, A, B; ret A", Refines);
    check("asm x, 0, A, B; ret A", "asm y, 0, A, B; ret A", Differs);
}
